//! A count as a weighted sum of smaller counts, one for each set of symmetric subproblems.
//!
//! 1. Take the variable with the most conflicts, and the orbit of its most conflicting value.
//! 2. Of the ways in which a solution can hold some of that orbit, keep one of each symmetric set,
//!    and weight it by the set's size.
//! 3. Go on in each part with the symmetries that it still has. The part that holds none of the
//!    orbit has them all.
//!
//! While the group is too large to list, step 2 branches on one variable, and one value stands for
//! all in its orbit. Where an orbit can be held in too many ways, a subgroup takes the group's place.

use super::automorphisms::Finder;
use super::encode::{Focus, encode};
use super::graph::ColouredGraph;
use super::group::Group;
use super::region::{Divider, Region};
use crate::engine::{Engine, Role};
use crate::store::{VarId, View};
use crate::{Count, Domain, Model, Var};

/// The steps that building the graph may take, and how many times more the search of it may.
const GRAPH_BUDGET: usize = 1 << 17;
const SEARCH_FACTOR: usize = 64;
/// How many times more is spent on a model that declares a symmetry.
const DECLARED_FACTOR: usize = 16;
const DIVISION_BUDGET: usize = 1 << 24;
/// A region with less of the work that is left is not worth dividing.
const LEAST_SHARE: f64 = 1.0 / 128.0;

/// The total is the sum of each part's weight times the count under its restrictions.
pub(crate) struct Split {
    pub(crate) parts: Vec<(Vec<(Var, Domain)>, Count)>,
    pub(crate) group_size: u64,
    /// Roughly how much of a plain enumeration the parts take together.
    pub(crate) share: f64,
}

/// Permutations that are proven to map the solutions of an engine's state to each other.
pub(crate) struct Symmetries {
    graph: ColouredGraph,
    group: Group,
    order: f64,
    /// By `VarId`: a counted variable of the model that stands for it.
    handles: Vec<Option<(Var, View)>>,
}

impl Symmetries {
    /// The symmetries that keep the `mark` of each (variable, value) pair. With `within`, they also map
    /// those variables among themselves, and splits restrict no others. What is found depends on the
    /// engine's state alone, unless the run is stopped.
    pub(crate) fn keeping<Mark: Eq + std::hash::Hash>(
        model: &Model,
        engine: &Engine,
        within: Option<&[VarId]>,
        mark: impl Fn(VarId, i64) -> Option<Mark>,
    ) -> Option<Self> {
        let budget = GRAPH_BUDGET * if model.symmetries.is_empty() { 1 } else { DECLARED_FACTOR };
        if engine.store.variable_count() > budget {
            return None;
        }
        let mut handles = vec![None; engine.store.variable_count()];
        for var in model.counted() {
            let view = engine.problem.views[var.id()];
            handles[view.var.index()].get_or_insert((var, view));
        }
        let mut of_interest = vec![within.is_none(); handles.len()];
        within.into_iter().flatten().for_each(|var| of_interest[var.index()] = true);
        of_interest.iter_mut().zip(&handles).for_each(|(flag, own)| *flag &= own.is_some());
        // The presolve may count a variable that has no name in the model.
        let is_counted = |(&role, own): (&Role, &Option<_>)| role == Role::Counted || own.is_some();
        let counted = engine.problem.roles.iter().zip(&handles).map(is_counted).collect();
        let mut graph =
            encode(engine, &Focus { counted, of_interest, widest_scattered: 40 }, budget)?;
        graph.colour_by(mark);
        let (generators, order) =
            Finder::new(&graph, SEARCH_FACTOR * budget, &engine.store.stop).generators();
        (!generators.is_empty()).then_some(Self {
            graph,
            group: Group::Generated(generators, order),
            order,
            handles,
        })
    }

    /// The orbits of the (variable, value) pairs of the variables that splits may restrict.
    pub(crate) fn orbits(&self) -> Vec<Vec<(VarId, i64)>> {
        let points = &self.graph.points;
        let mut orbits = vec![Vec::new(); points.of_interest];
        for (&pair, least) in points.pairs.iter().zip(self.group.orbit_minima(points.of_interest)) {
            orbits[least as usize].push(pair);
        }
        orbits.retain(|orbit| !orbit.is_empty());
        orbits
    }

    /// At most `most_parts` parts, or `None` if that many save nothing.
    pub(crate) fn split(&self, most_parts: usize) -> Option<Split> {
        let mut divider = Divider::new(&self.graph);
        let (mut open, mut done) = (vec![divider.whole(self.group.clone())], Vec::new());
        let mut total_share = 1.0;
        while let Some(largest) =
            (0..open.len()).max_by(|&a, &b| open[a].share.total_cmp(&open[b].share))
            && open[largest].share >= LEAST_SHARE * total_share
            && divider.work < DIVISION_BUDGET
        {
            let mut region = open.swap_remove(largest);
            let room = most_parts.saturating_sub(open.len() + done.len());
            let Some(parts) = divider.divide(&mut region, room) else {
                done.push(region);
                continue;
            };
            for part in parts {
                if part.group.is_trivial() {
                    done.push(part);
                } else {
                    open.push(part);
                }
            }
            total_share = open.iter().chain(&done).map(|region| region.share).sum();
        }
        done.append(&mut open);
        done.sort_by(|a, b| b.share.total_cmp(&a.share));
        let saves = done.is_empty() || done.iter().any(|region| region.weight != Count::ONE);
        let sum = |worth: fn(&Region) -> f64| done.iter().map(worth).sum::<f64>();
        let share =
            sum(|region| region.share) / sum(|region| region.share * region.weight.to_f64());
        saves.then(|| Split {
            share: if share.is_normal() {
                share
            } else {
                self.order.recip().max(f64::MIN_POSITIVE)
            },
            parts: done
                .into_iter()
                .map(|region| (self.restrictions(&region), region.weight))
                .collect(),
            group_size: self.order as u64,
        })
    }

    fn restrictions(&self, region: &Region) -> Vec<(Var, Domain)> {
        let points = &self.graph.points;
        let mut narrowed: Vec<_> =
            region.refused.ones().map(|point| points.pairs[point].0).collect();
        narrowed.dedup();
        let restriction = |var: VarId| {
            let (handle, view) = self.handles[var.index()]?;
            let alive = points.of(var).filter(|&point| region.alive[point as usize]);
            Some((handle, alive.map(|point| view.of(points.value(point))).collect()))
        };
        narrowed.into_iter().filter_map(restriction).collect()
    }
}
