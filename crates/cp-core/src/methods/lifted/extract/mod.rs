//! From a component's constraints to a [`Formula`], in words that keep their symmetries: what only
//! asks whether two values are equal becomes a rule for each value, and never a difference.

mod constraints;
mod sums;

use super::formula::{Atom, Entry, Formula, GUARD, LAST_TURN, Marks, Test, UNMARKED};
use super::order::order;
use crate::algebra::{Algebra, Question};
use crate::engine::{Engine, Role};
use crate::store::{Store, VarId, View};
use crate::structure::distinct;
use crate::structure::graph::ConstraintGraph;
use crate::structure::images::images;
use foldhash::HashSet;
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
    work: usize,
    /// The literal that the constraint in hand defines, and all that have been defined.
    defines: Option<u32>,
    defined: HashSet<u32>,
    has_graph: bool,
}

/// The formula, and which of its atoms are possible.
pub(super) fn extract(
    engine: &Engine,
    graph: &ConstraintGraph,
    question: &Question,
    marks: &mut Marks,
) -> Result<(Formula, Vec<bool>), Refusal> {
    let (lists, mut rest) = distinct::lists(engine, graph);
    let (store, valuation) = (&engine.store, &question.valuation);
    let mut images = images(engine, graph, question, &rest, 0..graph.scopes.len());
    let mut is_definition = vec![false; graph.scopes.len()];
    images.values().for_each(|image| is_definition[image.definition] = true);
    rest.retain(|&at| !is_definition[at]);

    let role = |var: VarId| engine.problem.roles[var.index()];
    let source = |member: &u32| images.get(member).map_or(*member, |image| image.of);
    let scopes = rest.iter().map(|&at| graph.scopes[at].iter().map(source).collect());
    let members = |list: &Vec<View>| {
        list.iter().filter_map(|item| Some(source(&graph.number(item.var)?))).collect()
    };
    let is_defined: Vec<_> = graph.vars.iter().map(|&var| role(var) != Role::Counted).collect();
    let sizes: Vec<_> = graph.vars.iter().map(|&var| store.size(var)).collect();
    let order = order(scopes.chain(lists.iter().map(members)).collect(), &is_defined, &sizes);

    let (mut formula, mut columns) = (Formula::default(), vec![Column::default(); graph.len()]);
    let atom = |turn| Atom { var: 0, mark: UNMARKED, turn };
    formula.add_variable([atom(LAST_TURN)].into_iter(), false);
    let has_turns = |var: VarId| role(var) == Role::Counted && store.size(var) > 2;
    let wide = graph.vars.iter().filter(|&&var| has_turns(var));
    let least = wide.map(|&var| store.min(var)).min().unwrap_or(0);
    for member in order.into_iter().filter(|member| !images.contains_key(member)) {
        let var = graph.vars[member as usize];
        let values: Vec<_> = store.values(var).collect();
        let turn = |value: &i64| match has_turns(var) {
            true => u32::try_from(value.abs_diff(least)).unwrap_or(LAST_TURN),
            false => LAST_TURN,
        };
        formula.add_variable(values.iter().map(turn).map(atom), role(var) == Role::Witness);
        columns[member as usize] = Column { var: formula.vars.len() as u32 - 1, values };
    }
    for (member, image) in images.drain() {
        columns[member as usize] =
            Column { var: columns[image.of as usize].var, values: image.values };
    }
    for (&var, column) in graph.vars.iter().zip(&columns).filter(|own| valuation.is_marked(*own.0))
    {
        for (atom, &value) in formula.vars[column.var as usize].atoms.clone().zip(&column.values) {
            let has_scores = valuation.algebra != Algebra::Total;
            let score = if has_scores { valuation.score(var, value) } else { 0 };
            let mark = &mut formula.atoms[atom as usize].mark;
            *mark = marks.times(*mark, valuation.weight(var, value), score);
        }
    }

    let is_live = vec![true; formula.atoms.len()];
    let mut extractor = Extractor {
        store,
        graph,
        columns,
        formula,
        is_live,
        work: 0,
        defines: None,
        defined: HashSet::default(),
        has_graph: false,
    };
    lists.iter().try_for_each(|items| extractor.add_distinct(items))?;
    for at in rest {
        store.stop.check().or(Err("the run was stopped"))?;
        let flat = &engine.problem.constraints[graph.constraints[at] as usize];
        extractor.add(flat, &graph.scopes[at])?;
    }
    Ok((extractor.formula, extractor.is_live))
}

fn weighing(atoms: &[u32], weight: i32) -> impl Iterator<Item = (u32, i32)> {
    atoms.iter().map(move |&atom| (atom, weight))
}

fn of_value(atoms: &Atoms, value: i64) -> &[u32] {
    atoms.get(&value).map_or(&[], Vec::as_slice)
}

impl Extractor<'_> {
    fn spend(&mut self, work: usize) -> Result<(), Refusal> {
        self.work = self.work.saturating_add(work);
        if self.work > MOST_SIZE { Err(TOO_LARGE) } else { Ok(()) }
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
