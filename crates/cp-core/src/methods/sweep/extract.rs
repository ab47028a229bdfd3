//! From the forms of a component's constraints to a [`Network`].

use super::builder::Builder;
use super::connectivity;
use super::linear::{Linear, System, Unknown};
use super::network::{Network, Refusal, STOPPED};
use super::pools;
use crate::Relation;
use crate::algebra::{Algebra, Goal, Question};
use crate::engine::{self, Connectivity, Engine, Flat, Form, Role, Worth};
use crate::store::{VarId, View};
use crate::structure::distinct;
use crate::structure::graph::ConstraintGraph;
use crate::structure::images::{Image, images};
use foldhash::{HashMap, HashSet};

/// The most options of all variables.
pub(super) const MOST_POINTS: u64 = 1 << 21;
/// A relation between variables of at most so many values is stated by its clashes.
pub(super) const SMALL: u64 = 64;

/// The constraints of a component, with the linear ones and the disequalities set apart.
pub(super) struct Constraints<'e> {
    pub(super) engine: &'e Engine,
    pub(super) graph: &'e ConstraintGraph,
    pub(super) question: &'e Question,
    /// Lists of items that differ, however that was spelled.
    pub(super) distinct: Vec<Vec<View>>,
    /// By their places in the graph.
    linear: Vec<(usize, Linear)>,
    graphs: Vec<(usize, Connectivity<'e>)>,
    others: Vec<usize>,
}

impl<'e> Constraints<'e> {
    pub(super) fn new(
        engine: &'e Engine,
        graph: &'e ConstraintGraph,
        question: &'e Question,
    ) -> Self {
        let ((distinct, rest), (linear, graphs, others)) =
            (distinct::lists(engine, graph), Default::default());
        let mut all = Self { engine, graph, question, distinct, linear, graphs, others };
        for at in rest {
            match (engine.form(graph.constraints[at]), &graph.scopes[at][..]) {
                (Form::Sums(sums), _) if sums.len() == 1 => match all.as_linear(&sums[0]) {
                    Some(linear) => all.linear.push((at, linear)),
                    None => all.others.push(at),
                },
                (Form::Connectivity(form), [_, _, _, ..]) => all.graphs.push((at, form)),
                _ => all.others.push(at),
            }
        }
        all
    }

    fn size(&self, member: u32) -> u64 {
        self.engine.store.size(self.graph.vars[member as usize])
    }

    /// The constraints other than the lists that differ, by their places in the graph.
    pub(super) fn rest(&self) -> impl Iterator<Item = usize> {
        let linear = self.linear.iter().map(|linear| linear.0);
        linear.chain(self.graphs.iter().map(|graph| graph.0)).chain(self.others.iter().copied())
    }

    pub(super) fn flat(&self, at: usize) -> &'e Flat {
        &self.engine.problem.constraints[self.graph.constraints[at] as usize]
    }

    fn as_linear(&self, sum: &engine::Sum) -> Option<Linear> {
        if sum.guard.is_some() || sum.relation == Relation::Ne {
            return None;
        }
        let (mut terms, mut hi, mut least) = (Vec::new(), sum.rhs, 0);
        for (item, worth) in &sum.terms {
            let &Worth::Times(factor) = worth else { return None };
            let (factor, member) = (i128::from(factor), self.graph.number(item.var));
            let fixed = if member.is_some() { item.offset } else { self.engine.store.min(*item) };
            hi -= factor * i128::from(fixed);
            least += worth.bounds(self.engine.store.bounds(*item)).0 - factor * i128::from(fixed);
            terms
                .extend(member.map(|member| (member, if item.negated { -factor } else { factor })));
        }
        Some(Linear::new(terms, if sum.relation == Relation::Eq { hi } else { least }, hi))
    }

    /// The network in which a variable with more than `widest` values is taken by its binary
    /// digits, if its constraints are all linear.
    pub(super) fn network(&self, widest: u64) -> Result<Network, Refusal> {
        let (graph, store) = (self.graph, &self.engine.store);
        let (folded, rest): (Vec<_>, Vec<_>) =
            self.others.iter().partition(|&&at| self.folded(at, widest).is_some());
        let readers = self.linear.iter().map(|sum| sum.0);
        let images = images(self.engine, graph, self.question, &rest, readers);
        let is_pair = |at: usize| {
            let suits = |member: &u32| {
                self.size(*member) <= widest.min(SMALL) && !images.contains_key(member)
            };
            graph.scopes[at].len() == 2 && graph.scopes[at].iter().all(suits)
        };
        let (pairs, linear): (Vec<_>, Vec<_>) = self.linear.iter().partition(|sum| is_pair(sum.0));
        let mut others: Vec<_> = rest.into_iter().chain(pairs.iter().map(|sum| sum.0)).collect();
        let mut system = System {
            unknowns: graph.vars.iter().map(|&var| self.unknown(var)).collect(),
            linears: linear.into_iter().map(|sum| sum.1.clone()).collect(),
        };
        for (x, offset, size) in folded.into_iter().filter_map(|at| self.folded(at, widest)) {
            system.keep_sign(x, offset, size);
        }
        let in_lists = self.distinct.iter().flatten().filter_map(|item| graph.number(item.var));
        let scopes = others.iter().chain(self.graphs.iter().map(|graph| &graph.0));
        for member in scopes.flat_map(|&at| &graph.scopes[at]).copied().chain(in_lists) {
            system.unknowns[member as usize].is_plain = false;
        }
        for (&member, image) in &images {
            let is_witness = system.unknowns[image.of as usize].is_witness;
            let own = &mut system.unknowns[member as usize];
            (own.is_gone, own.is_witness) = (true, is_witness);
        }
        let definitions: HashSet<_> = images.values().map(|image| image.definition).collect();
        others.retain(|at| !definitions.contains(at));
        system.simplify();
        for member in self.spared(&images, &definitions) {
            system.unknowns[member as usize].is_gone = true;
        }
        let mut builder = Builder::new(store, graph, images);
        builder.add_variables(&system, widest)?;
        builder.add_linears(&system)?;
        builder.add_marks(&self.question.valuation)?;
        if self.question.goal == Goal::Samples {
            builder.add_images();
        }
        self.distinct.iter().for_each(|items| builder.add_distinct(items));
        for at in others {
            store.stop.check().or(Err(STOPPED))?;
            builder.add(self.flat(at), &graph.scopes[at])?;
        }
        self.graphs.iter().try_for_each(|graph| builder.add_graph(graph.1, self.question))?;
        builder.network.check_scores()?;
        // The greatest weight does not grow with the ways to choose a value.
        if !builder.network.infeasible && self.question.valuation.algebra != Algebra::Greatest {
            pools::merge_values(&mut builder.network);
        }
        Ok(builder.network)
    }

    /// If the constraint is `size = |x + offset|` on a wide `x` that nothing else reads, those three. The
    /// size and a sign then stand for `x`, and their constraints are linear.
    fn folded(&self, at: usize, widest: u64) -> Option<(u32, i64, u32)> {
        let &Flat::Abs { x, result } = self.flat(at) else { return None };
        let (member, size) = (self.graph.number(x.var)?, self.graph.number(result.var)?);
        let (own, (min, max)) = (self.unknown(x.var), self.engine.store.bounds(x));
        let (least, most) = self.engine.store.bounds(result);
        let suits = own.is_plain
            && own.may_go
            && self.size(member) > widest
            && self.graph.incident[member as usize].len() == 1
            && self.question.goal != Goal::Samples
            && result == result.var.into()
            && member != size
            && !own.is_witness
            && !self.unknown(result.var).is_witness
            && min < 0
            && max > 0
            && least >= 0
            && most.unsigned_abs() <= min.unsigned_abs().max(max.unsigned_abs());
        suits.then_some((member, if x.negated { -x.offset } else { x.offset }, size))
    }

    /// The variables that only one item of a graph reads, beside images that nothing reads, and that
    /// its rule can do without.
    fn spared(&self, images: &HashMap<u32, Image>, definitions: &HashSet<usize>) -> Vec<u32> {
        let (engine, graph, mut spared) = (self.engine, self.graph, Vec::new());
        if self.graphs.is_empty() {
            return spared;
        }
        let mut uses = vec![0; graph.len()];
        for at in (0..graph.constraints.len()).filter(|at| !definitions.contains(at)) {
            self.flat(at).for_each_var(|var| {
                if let Some(member) = graph.number(var) {
                    uses[images.get(&member).map_or(member, |image| image.of) as usize] += 1;
                }
            });
        }
        let marked = images
            .iter()
            .filter(|own| self.question.valuation.is_marked(graph.vars[*own.0 as usize]));
        let has_marked_image: HashSet<_> = marked.map(|own| own.1.of).collect();
        let is_witness = |&member: &u32| engine.problem.is_witness(graph.vars[member as usize]);
        for (_, form) in
            self.graphs.iter().filter(|own| !graph.scopes[own.0].iter().any(is_witness))
        {
            let items = connectivity::spared(*form, &engine.store).into_iter();
            let mut members: Vec<_> = items.filter_map(|item| graph.number(item.var)).collect();
            let var = |member: &u32| graph.vars[*member as usize];
            let is_lone = |member: &u32| uses[*member as usize] == 1;
            let is_told = |member: &u32| self.question.tells(var(member));
            match form {
                Connectivity::Subgraph(_) => members.retain(|own| {
                    !is_told(own)
                        && self.unknown(var(own)).may_go
                        && !has_marked_image.contains(own)
                }),
                // Edges without a direction can tell successors only in the plane.
                Connectivity::Circuit(items) | Connectivity::Subcircuit(items) => {
                    let is_plane = || {
                        members.iter().all(is_lone)
                            && connectivity::embedding(items, &engine.store).is_some()
                    };
                    if members.iter().any(is_told) && !is_plane() {
                        members.retain(|own| !is_told(own));
                    }
                }
            }
            spared.extend(members.into_iter().filter(is_lone));
        }
        spared
    }

    fn unknown(&self, var: VarId) -> Unknown {
        let (store, role) = (&self.engine.store, self.engine.problem.roles[var.index()]);
        let (min, max) = store.bounds(var);
        let (valuation, is_wanted) = (&self.question.valuation, self.question.wants(var));
        let may_go = !is_wanted && !valuation.is_marked(var);
        let needs_values = is_wanted
            || valuation.is_weighted(var)
            || valuation.score(var, min) > valuation.score(var, max);
        let is_plain = max.abs_diff(min).checked_add(1) == Some(store.size(var)) && !needs_values;
        Unknown {
            min,
            max,
            is_witness: role == Role::Witness,
            is_defined: role == Role::Determined,
            is_plain,
            may_go,
            is_gone: false,
        }
    }

    /// Whether some variable would be taken by digits at `narrow`, and is not at [`SMALL`].
    pub(super) fn has_middling_values(&self, narrow: u64) -> bool {
        let mut members = self.linear.iter().flat_map(|sum| &self.graph.scopes[sum.0]);
        members.any(|&at| (narrow + 1..=SMALL).contains(&self.size(at)))
    }
}
