//! Where a count branches. Any order gives the same total, so this is only about speed.

use super::graph::ConstraintGraph;
use crate::engine::{Engine, Role};
use crate::store::{Store, VarId};
use crate::{Model, Selection};

/// A variable with more values than this is halved, since a whole half may fail or be entailed.
const MOST_BRANCHES: u64 = 64;
/// Ranks make each choice look at every variable, so only so many get them.
const MOST_RANKED: usize = 64;

/// How early each of the engine's variables should be branched on.
pub(crate) struct Priorities {
    /// By variable: its tier, and its place in the tier. Witnesses come last.
    places: Vec<(u32, u32)>,
    /// The model's own choice for each of its labeling goals, which are the first tiers.
    hints: Vec<Selection>,
}

impl Priorities {
    pub(crate) fn new(model: &Model, engine: &Engine) -> Self {
        let (problem, goals) = (&engine.problem, model.phases.len() as u32);
        let tier = |role| match role {
            Role::Counted => goals,
            Role::Determined => goals + 1,
            Role::Witness => goals + 2,
        };
        let mut places: Vec<_> = problem.roles.iter().map(|&role| (tier(role), u32::MAX)).collect();
        // A goal that only guides the search knows better than one that names what to count.
        let mut phases: Vec<_> = model.phases.iter().collect();
        phases.sort_by_key(|phase| phase.counts);
        for (phase, goal) in phases.iter().zip(0..) {
            for (var, place) in phase.vars.iter().zip(0..) {
                let var = problem.views[var.id()].var;
                let tier = if problem.is_witness(var) { goals + 2 } else { goal };
                places[var.index()] = places[var.index()].min((tier, place));
            }
        }
        let hints = phases.iter().map(|phase| {
            let unset = if phase.counts { Selection::FirstFail } else { Selection::Leftmost };
            phase.labeling.selection.unwrap_or(unset)
        });
        Self { places, hints: hints.collect() }
    }

    /// The graph of `vars`, numbered by priority.
    pub(crate) fn graph(&self, engine: &Engine, mut vars: Vec<VarId>) -> ConstraintGraph {
        vars.sort_by_key(|var| (self.places[var.index()], *var));
        ConstraintGraph::new(engine, vars)
    }

    /// The model's own heuristic.
    pub(crate) fn hinted(&self, graph: &ConstraintGraph) -> Heuristic {
        Heuristic::new(graph.vars.iter().map(|var| {
            let tier = self.places[var.index()].0;
            (tier, self.hints.get(tier as usize).copied().unwrap_or(Selection::FirstFail))
        }))
    }

    /// The heuristics worth comparing on `graph`, the model's own first.
    pub(crate) fn heuristics(&self, graph: &ConstraintGraph) -> Vec<Heuristic> {
        let goals = self.hints.len() as u32;
        let tiers = || graph.vars.iter().map(|var| self.places[var.index()].0);
        let tightest = Heuristic::new(tiers().map(|tier| (tier.max(goals), Selection::FirstFail)));
        let declared = Heuristic::new(tiers().map(|tier| (tier, Selection::Leftmost)));
        let mut heuristics = vec![self.hinted(graph)];
        for heuristic in [tightest, declared] {
            if !heuristics.contains(&heuristic) {
                heuristics.push(heuristic);
            }
        }
        heuristics
    }
}

/// Chooses among the variables of a graph that is numbered by priority.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Heuristic {
    /// By variable: where its tier ends, and how to choose within the tier.
    tiers: Vec<(u32, Selection)>,
    /// By `VarId`: which of two equally small domains goes first. If it is empty, the earlier does.
    ranks: Vec<u8>,
}

impl Heuristic {
    pub(crate) fn leftmost(graph: &ConstraintGraph) -> Self {
        Self::new(graph.vars.iter().map(|_| (0, Selection::Leftmost)))
    }

    fn new(tiers: impl Iterator<Item = (u32, Selection)>) -> Self {
        let marked: Vec<_> = tiers.collect();
        let mut tiers = Vec::with_capacity(marked.len());
        for tier in marked.chunk_by(|a, b| a.0 == b.0) {
            let end = tiers.len() + tier.len();
            tiers.resize(end, (end as u32, tier[0].1));
        }
        Self { tiers, ranks: Vec::new() }
    }

    /// Lets first-fail break ties by impact (Refalo): how much a variable's values prune. This is
    /// for a small graph in which a choice narrows most domains, so that no order is more local
    /// than another. It costs a node for each value.
    pub(crate) fn rank_by_impact(&mut self, graph: &ConstraintGraph, engine: &mut Engine) {
        let is_small = |&var: &VarId| engine.store.size(var) <= MOST_BRANCHES;
        if graph.len() > MOST_RANKED || !graph.vars.iter().all(is_small) {
            return;
        }
        let (mut spaces, mut narrowed, mut tried, nodes) = (Vec::new(), 0, 0, engine.nodes);
        let sizes: Vec<_> = graph.vars.iter().map(|&var| engine.store.size(var)).collect();
        for (&var, &size) in graph.vars.iter().zip(&sizes) {
            let mut left = 0.0;
            for (lo, hi) in branches(&engine.store, var) {
                if engine.descend(|store| store.set_bounds(var, lo, hi)) {
                    let now = graph.vars.iter().map(|&var| engine.store.size(var));
                    narrowed += now.zip(&sizes).filter(|(now, before)| now < before).count();
                    (left, tried) = (left + graph.space(engine), tried + 1);
                    engine.store.pop();
                }
            }
            // Rounded, so that variables that are alike keep their order.
            spaces.push(((left / size as f64 * 64.0).round() as u64, var));
        }
        engine.nodes = nodes;
        if 2 * narrowed > tried * graph.len() && spaces.iter().any(|own| own.0 != spaces[0].0) {
            spaces.sort_by_key(|space| space.0);
            self.ranks = vec![0; engine.store.variable_count()];
            spaces.iter().zip(0..).for_each(|(space, rank)| self.ranks[space.1.index()] = rank);
        }
    }

    /// The variable to branch on in the whole graph, where none before `cursor` needs it.
    pub(crate) fn choose_anywhere(
        &self,
        graph: &ConstraintGraph,
        engine: &Engine,
        cursor: &mut usize,
    ) -> Option<VarId> {
        *cursor += graph.vars[*cursor..].iter().position(|&var| is_tied(engine, var))?;
        Some(self.choose(graph, engine, *cursor as u32, *cursor as u32 + 1..))
    }

    /// The variable to branch on: `first`, which needs it, or one of the `later`, which ascend.
    #[inline]
    pub(crate) fn choose(
        &self,
        graph: &ConstraintGraph,
        engine: &Engine,
        first: u32,
        later: impl Iterator<Item = u32>,
    ) -> VarId {
        let (end, selection) = self.tiers[first as usize];
        let (store, first) = (&engine.store, graph.vars[first as usize]);
        let rivals = later.take_while(|&member| member < end);
        let rivals = rivals.map(|member| graph.vars[member as usize]);
        match selection {
            Selection::Leftmost => first,
            Selection::Min => best(engine, first, rivals, i64::MIN, |var| store.min(var)),
            Selection::Max => best(engine, first, rivals, i64::MIN, |var| !store.max(var)),
            _ if self.ranks.is_empty() => best(engine, first, rivals, 2, |var| store.size(var)),
            _ => best(engine, first, rivals, 2 << 8, |var| {
                store.size(var) << 8 | u64::from(self.ranks[var.index()])
            }),
        }
    }
}

/// The first variable with the lowest score, which cannot be below `ideal`.
#[inline]
fn best<S: Ord>(
    engine: &Engine,
    first: VarId,
    rivals: impl Iterator<Item = VarId>,
    ideal: S,
    score: impl Fn(VarId) -> S,
) -> VarId {
    let mut best = (score(first), first);
    for var in rivals {
        if best.0 <= ideal {
            break;
        }
        if !engine.store.is_fixed(var) && score(var) < best.0 && !is_loose(engine, var) {
            best = (score(var), var);
        }
    }
    best.1
}

/// Whether every constraint on `var` is entailed.
#[inline]
pub(crate) fn is_loose(engine: &Engine, var: VarId) -> bool {
    engine.problem.constraints_of[var.index()].iter().all(|&on| engine.is_entailed(on))
}

/// Whether `var` is free and not loose, so that a search must branch on it.
#[inline]
pub(crate) fn is_tied(engine: &Engine, var: VarId) -> bool {
    !engine.store.is_fixed(var) && !is_loose(engine, var)
}

/// The value that ends the lower half of a free variable's span.
pub(crate) fn middle(store: &Store, var: VarId) -> i64 {
    middle_of(store.min(var), store.max(var))
}

pub(crate) fn middle_of(min: i64, max: i64) -> i64 {
    min.wrapping_add_unsigned(max.abs_diff(min) / 2)
}

/// The bounds of the branch that follows the value `after`, or of the first branch.
#[inline]
pub(crate) fn next_branch(store: &Store, var: VarId, after: Option<i64>) -> Option<(i64, i64)> {
    let lo = after.map_or(Some(store.min(var)), |after| store.next_value(var, after))?;
    Some(match after {
        _ if store.size(var) <= MOST_BRANCHES => (lo, lo),
        None => (lo, middle(store, var)),
        Some(_) => (lo, store.max(var)),
    })
}

#[inline]
pub(crate) fn branch_count(store: &Store, var: VarId) -> u32 {
    if store.size(var) <= MOST_BRANCHES { store.size(var) as u32 } else { 2 }
}

/// The bounds of every branch on `var`.
pub(crate) fn branches(store: &Store, var: VarId) -> Vec<(i64, i64)> {
    let next = |last: &(i64, i64)| next_branch(store, var, Some(last.1));
    std::iter::successors(next_branch(store, var, None), next).collect()
}

#[cfg(test)]
mod tests {
    use crate::{Method, Model, all_different, pairs};

    #[test]
    fn a_dense_search_hardly_depends_on_the_order_of_declaration() {
        let nodes = |order: [usize; 9]| {
            let mut model = Model::new();
            let xs = model.vars("Xs", 9, 1..=9);
            model.post(all_different(&xs));
            pairs(9).for_each(|(a, b)| model.post((xs[a] - xs[b]).abs().ne(b - a)));
            model.label(order.map(|at| xs[at]));
            let mut solver =
                model.solver().only(Method::Search).without(Method::Symmetry).threads(1);
            solver.settings.costs.overhead = 1e-3;
            solver.settings.costs.longest_trial = 0.0;
            assert_eq!(solver.count().unwrap(), 352_usize);
            solver.stats().nodes
        };
        let (worst, best) =
            (nodes([0, 8, 1, 7, 2, 6, 3, 5, 4]), nodes([4, 3, 5, 2, 6, 1, 7, 0, 8]));
        assert!(worst * 10 < best * 11, "{worst} against {best}");
    }
}
