//! From a component's constraints to a [`Formula`], in words that keep their symmetries: what only
//! asks whether two values are equal becomes a rule for each value, and never a difference.

mod constraints;
mod graphs;
mod ranks;
mod spare;
mod sums;

pub(super) use spare::spare;

use super::formula::{Atom, Entry, Formula, GUARD, Kind, Marks, Test, indices};
use super::order::order;
use crate::Count;
use crate::algebra::{Algebra, Question, Valuation};
use crate::engine::{Engine, Role};
use crate::store::{Store, VarId, View};
use crate::structure::distinct;
use crate::structure::graph::ConstraintGraph;
use crate::structure::images::images;
use foldhash::HashSet;
use ranks::Ranks;
use std::collections::BTreeMap;

pub(super) type Refusal = &'static str;

pub(super) const TOO_LARGE: Refusal = "its constraints are too large to write out value by value";
/// The most atoms, the most entries, and the most evaluations of constraints.
pub(super) const MOST_SIZE: usize = 1 << 22;
/// The atom of a variable that has no other, on which fixed items stand.
const TRUE: u32 = 0;

/// An engine's variable as one of the formula's, with its value for each atom of that.
#[derive(Clone, Default)]
struct Column {
    var: u32,
    values: Vec<i64>,
}

/// For each value of an item, the atoms that give it.
type Atoms = BTreeMap<i64, Vec<u32>>;

struct Extractor<'e> {
    store: &'e Store,
    graph: &'e ConstraintGraph,
    columns: Vec<Column>,
    formula: Formula,
    is_live: Vec<bool>,
    /// How many more entries and evaluations it may take.
    room: usize,
    /// The literal that the constraint in hand defines, and all that have been defined.
    defines: Option<u32>,
    defined: HashSet<u32>,
    /// The items and the result of each maximum so far.
    maxima: Vec<(HashSet<View>, View)>,
}

pub(super) struct Extraction {
    pub(super) formula: Formula,
    /// Which of its atoms are possible.
    pub(super) is_live: Vec<bool>,
    /// How many solutions each of its own stands for.
    pub(super) times: Count,
}

/// It is too large if it takes more than `room` entries and evaluations.
pub(super) fn extract(
    engine: &Engine,
    graph: &ConstraintGraph,
    question: &Question,
    marks: &mut Marks,
    room: usize,
) -> Result<Extraction, Refusal> {
    let spare = spare(engine, graph, question);
    let narrowed = spare.as_ref().map(|spare| spare.keeping(engine, spare.vars.len()));
    let engine = narrowed.as_ref().unwrap_or(engine);
    let sizes: Vec<_> = graph.vars.iter().map(|&var| engine.store.size(var)).collect();
    // A state below the planned one may have lost the spare values that made the plan small.
    if sizes.iter().copied().fold(0, u64::saturating_add) > MOST_SIZE as u64 {
        return Err(TOO_LARGE);
    }
    let (mut lists, mut rest) = distinct::lists(engine, graph);
    let ranks = match (&lists[..], &spare) {
        ([list], None) => Ranks::new(engine, graph, question, list, &rest),
        _ => None,
    };
    let mut is_read = vec![false; graph.scopes.len()];
    if let Some(ranks) = &ranks {
        lists.clear();
        ranks.constraints().for_each(|at| is_read[at] = true);
        rest.retain(|&at| !is_read[at]);
    }
    let images = images(engine, graph, question, &rest, 0..graph.scopes.len());
    images.values().for_each(|image| is_read[image.definition] = true);
    rest.retain(|&at| !is_read[at]);
    // A maximum then finds those of some of its items.
    rest.sort_by_key(|&at| graph.scopes[at].len());

    let source = |member: &u32| images.get(member).map_or(*member, |image| image.of);
    let scopes = rest.iter().map(|&at| graph.scopes[at].iter().map(source).collect());
    let members = |list: &Vec<View>| {
        list.iter().filter_map(|item| Some(source(&graph.number(item.var)?))).collect()
    };
    let is_defined = |var: &VarId| engine.problem.roles[var.index()] != Role::Counted;
    let is_defined: Vec<_> = graph.vars.iter().map(is_defined).collect();
    let mut order = order(scopes.chain(lists.iter().map(members)).collect(), &is_defined, &sizes);
    let is_ranked =
        |member: &u32| ranks.as_ref().is_some_and(|own| own.places.contains_key(member));
    order.retain(|member| !images.contains_key(member) && !is_ranked(member));

    let mut extractor = Extractor::new(&engine.store, graph, room);
    let algebra = question.valuation.algebra;
    let tally = spare.as_ref().map_or(Vec::new(), |own| extractor.add_tally(own, algebra, marks));
    extractor.add_variables(&order, &engine.problem.roles);
    for (member, image) in images {
        let var = extractor.columns[image.of as usize].var;
        extractor.columns[member as usize] = Column { var, values: image.values };
    }
    extractor.mark(&question.valuation, marks);
    spare.iter().try_for_each(|spare| extractor.add_spare(spare, &tally))?;
    ranks.iter().try_for_each(|ranks| extractor.add_ranks(ranks))?;
    lists.iter().try_for_each(|items| extractor.add_distinct(items))?;
    for at in rest {
        engine.store.stop.check().or(Err("the run was stopped"))?;
        let flat = &engine.problem.constraints[graph.constraints[at] as usize];
        extractor.add(flat, &graph.scopes[at])?;
    }
    let Extractor { formula, is_live, .. } = extractor;
    Ok(Extraction { formula, is_live, times: ranks.map_or(Count::ONE, |ranks| ranks.ways) })
}

fn weighing(atoms: &[u32], weight: i32) -> impl Iterator<Item = (u32, i32)> {
    atoms.iter().map(move |&atom| (atom, weight))
}

fn of_value(atoms: &Atoms, value: i64) -> &[u32] {
    atoms.get(&value).map_or(&[], Vec::as_slice)
}

impl<'e> Extractor<'e> {
    fn new(store: &'e Store, graph: &'e ConstraintGraph, room: usize) -> Self {
        let (mut formula, columns) = (Formula::default(), vec![Column::default(); graph.len()]);
        formula.add_variable([Atom::PLAIN].into_iter(), Kind::Counted);
        let (is_live, defines, defined, maxima) = Default::default();
        Self { store, graph, columns, formula, is_live, room, defines, defined, maxima }
    }

    /// Gives these members of the graph variables of their own, in this order.
    fn add_variables(&mut self, members: &[u32], roles: &[Role]) {
        let Self { store, graph, .. } = *self;
        let has_turns = |var: VarId| roles[var.index()] == Role::Counted && store.size(var) > 2;
        let wide = graph.vars.iter().filter(|&&var| has_turns(var));
        let least = wide.map(|&var| store.min(var)).min().unwrap_or(0);
        for &member in members {
            let var = graph.vars[member as usize];
            let values: Vec<_> = store.values(var).collect();
            let atom = |value: &i64| match u32::try_from(value.abs_diff(least)) {
                Ok(turn) if has_turns(var) => Atom { turn, ..Atom::PLAIN },
                _ => Atom::PLAIN,
            };
            let kind = match roles[var.index()] {
                Role::Counted => Kind::Counted,
                Role::Determined => Kind::Determined,
                Role::Witness => Kind::Witness,
            };
            self.formula.add_variable(values.iter().map(atom), kind);
            self.columns[member as usize] =
                Column { var: self.formula.vars.len() as u32 - 1, values };
        }
        self.is_live.resize(self.formula.atoms.len(), true);
    }

    /// Gives the atoms their weights and scores.
    fn mark(&mut self, valuation: &Valuation, marks: &mut Marks) {
        let columns = self.graph.vars.iter().zip(&self.columns);
        for (&var, column) in columns.filter(|own| valuation.is_marked(*own.0)) {
            let atoms =
                &mut self.formula.atoms[indices(&self.formula.vars[column.var as usize].atoms)];
            for (atom, &value) in atoms.iter_mut().zip(&column.values) {
                atom.mark = marks.times(atom.mark, valuation.weight(var, value));
                if valuation.algebra != Algebra::Total {
                    atom.score += valuation.score(var, value);
                }
            }
        }
    }

    fn is_witness(&self, atom: u32) -> bool {
        self.formula.vars[self.formula.atoms[atom as usize].var as usize].kind == Kind::Witness
    }

    /// The item's variable, if that has two atoms, and they give it different values.
    fn two_valued(&self, item: View) -> Option<u32> {
        match self.values(item)[..] {
            [(atom, a), (_, b)] if a != b => Some(self.formula.atoms[atom as usize].var),
            _ => None,
        }
    }

    fn spend(&mut self, work: usize) -> Result<(), Refusal> {
        self.room = self.room.checked_sub(work).ok_or(TOO_LARGE)?;
        Ok(())
    }

    /// The item's atoms, ascending, each with the item's value.
    fn values(&self, item: View) -> Vec<(u32, i64)> {
        let Some(member) = self.graph.number(item.var) else {
            return vec![(TRUE, self.store.min(item))];
        };
        let Column { var, values } = &self.columns[member as usize];
        let atoms = self.formula.vars[*var as usize].atoms.clone();
        atoms.zip(values.iter().map(|&value| item.of(value))).collect()
    }

    fn atoms(&self, item: View) -> Atoms {
        let mut atoms = Atoms::new();
        self.values(item)
            .into_iter()
            .for_each(|(atom, value)| atoms.entry(value).or_default().push(atom));
        atoms
    }

    fn atoms_where(&self, item: View, suits: impl Fn(i64) -> bool) -> Vec<u32> {
        self.values(item).into_iter().filter(|own| suits(own.1)).map(|own| own.0).collect()
    }

    /// An atom may come several times.
    fn add_rule(
        &mut self,
        guards: &[u32],
        weights: impl Iterator<Item = (u32, i32)>,
        test: Test,
    ) -> Result<(), Refusal> {
        let mut weights: Vec<_> = weights.collect();
        self.spend(1 + guards.len() + weights.len())?;
        weights.sort_unstable();
        weights.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        let all = weighing(guards, GUARD).chain(weights.into_iter().filter(|own| own.1 != 0));
        let var = |atom: u32| self.formula.atoms[atom as usize].var;
        let entries: Vec<_> =
            all.map(|(atom, weight)| Entry { atom, var: var(atom), weight }).collect();
        self.formula.add_rule(test, self.defines, entries.into_iter());
        Ok(())
    }

    /// Not all of the premises hold, or else one of the conclusions is taken. A premise is some atoms
    /// of one variable.
    fn add_clause(&mut self, premises: &[&[u32]], conclusions: &[u32]) -> Result<(), Refusal> {
        if premises.iter().any(|atoms| atoms.is_empty()) {
            return Ok(());
        }
        let weights = premises.iter().flat_map(|atoms| weighing(atoms, 1));
        let test = Test::at_most(premises.len() as i64 - 1);
        self.add_rule(&[], weights.chain(weighing(conclusions, -1)), test)
    }
}
