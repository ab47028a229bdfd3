//! Values that are far more than the variables, and that no constraint tells apart. A solution takes
//! only a few, so only a few are written out, and they stand for every set of as many.

use super::super::formula::{Atom, Kind, Marks, Test, UNMARKED};
use super::super::nodes::binomial;
use super::{Extractor, Refusal, weighing};
use crate::algebra::{Algebra, Question};
use crate::engine::{Binary, Engine, Form, Sum, Worth};
use crate::store::{Failed, Store, VarId, View};
use crate::structure::graph::ConstraintGraph;
use crate::{Domain, Relation};

/// Fewer values are cheap enough as they are.
const LEAST_VALUES: u64 = 32;

pub(in super::super) struct Spare {
    /// The variables that have them all. No other is compared with one.
    vars: Vec<VarId>,
    kept: Vec<i64>,
    dropped: Domain,
    /// Whether the answer grows with the number of solutions.
    has_multiples: bool,
}

impl Spare {
    pub(in super::super) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
    ) -> Option<Self> {
        let store = &engine.store;
        let widest = graph.vars.iter().map(|&var| store.size(var)).max()?;
        let is_wide = |var: VarId| store.size(var) > widest / 2;
        let vars: Vec<_> = graph.vars.iter().copied().filter(|&var| is_wide(var)).collect();
        // A search for each number of values that are taken must cost less than the dropped values do.
        let least = LEAST_VALUES.max((vars.len() as u64).pow(2) / 2);
        let is_apart =
            |&var: &VarId| engine.problem.is_witness(var) || question.valuation.is_marked(var);
        if widest < least || vars.iter().any(is_apart) {
            return None;
        }
        let mut class = Class { store, widest, values: Domain::all() };
        vars.iter().for_each(|&var| class.values = class.values.intersection(&store.domain(var)));
        for (&constraint, scope) in graph.constraints.iter().zip(&graph.scopes) {
            if scope.iter().any(|&member| is_wide(graph.vars[member as usize])) {
                class.keep_alike(engine.form(constraint))?;
            }
        }
        if !(least.into()..u64::MAX.into()).contains(&class.values.size()) {
            return None;
        }
        let kept: Vec<_> = class.values.values().take(vars.len()).collect();
        let dropped = class.values.intersection(&Domain::from(&kept).complement());
        let has_multiples = question.valuation.algebra != Algebra::Greatest;
        Some(Self { vars, kept, dropped, has_multiples })
    }

    /// How many values a variable is left.
    pub(in super::super) fn size(&self, store: &Store, var: VarId) -> u64 {
        store.size(var) - if self.vars.contains(&var) { self.dropped.size() as u64 } else { 0 }
    }

    pub(super) fn restrict(&self, store: &mut Store) -> Result<(), Failed> {
        let left = self.dropped.complement();
        self.vars.iter().try_for_each(|&var| store.restrict(var, &left))
    }
}

/// The values that are still interchangeable.
struct Class<'s> {
    store: &'s Store,
    widest: u64,
    values: Domain,
}

impl Class<'_> {
    fn is_wide(&self, item: View) -> bool {
        self.store.size(item) > self.widest / 2
    }

    /// Keeps the values that a constraint treats alike. `None` if it may tell all apart.
    fn keep_alike(&mut self, form: Form) -> Option<()> {
        match form {
            Form::AllDifferent(items) => self.equate(items),
            Form::Binary(Binary::Gaps([x, y], [0])) => self.equate(&[x.into(), y.into()]),
            Form::Sums(sums) => sums.iter().try_for_each(|sum| self.add_up(sum)),
            _ => None,
        }
    }

    /// For items of which it only matters whether they are equal.
    fn equate(&mut self, items: &[View]) -> Option<()> {
        for &item in items {
            if !self.is_wide(item) {
                self.values = self.values.intersection(&self.store.domain(item).complement());
            } else if item != item.var.into() {
                return None;
            }
        }
        Some(())
    }

    fn add_up(&mut self, sum: &Sum) -> Option<()> {
        if let [(x, Worth::Times(a)), (y, Worth::Times(b))] = sum.terms[..]
            && (i128::from(a) + i128::from(b), sum.rhs) == (0, 0)
            && sum.relation != Relation::Le
        {
            return self.equate(&[x, y]);
        }
        for (item, worth) in &sum.terms {
            match worth {
                _ if !self.is_wide(*item) => {}
                Worth::Within(inside, _) if *item == item.var.into() => {
                    let sides =
                        [&**inside, &inside.complement()].map(|own| own.intersection(&self.values));
                    self.values = sides.into_iter().max_by_key(Domain::size)?;
                }
                _ => return None,
            }
        }
        Some(())
    }
}

impl Extractor<'_> {
    /// Adds a variable that says how many of the kept values are taken. They are then the first.
    pub(super) fn add_tally(&mut self, spare: &Spare, marks: &mut Marks) {
        let all = spare.kept.len() as u64 + spare.dropped.size() as u64;
        let atom = |taken: u64| match spare.has_multiples {
            true => {
                Atom { mark: marks.times(UNMARKED, &binomial(all, taken).into()), ..Atom::PLAIN }
            }
            false => Atom::PLAIN,
        };
        self.formula.add_variable((0..=spare.kept.len() as u64).map(atom), Kind::Counted);
    }

    /// `tally` is the first atom of that variable.
    pub(super) fn add_spare(&mut self, spare: &Spare, tally: u32) -> Result<(), Refusal> {
        let tallies: Vec<_> = (tally..).take(spare.kept.len() + 1).collect();
        for (at, &value) in spare.kept.iter().enumerate() {
            let takers =
                spare.vars.iter().flat_map(|&var| self.atoms_where(var.into(), |own| own == value));
            let (takers, (fewer, more)) = (takers.collect::<Vec<_>>(), tallies.split_at(at + 1));
            self.add_rule(fewer, weighing(&takers, 1), Test::at_most(0))?;
            self.add_rule(more, weighing(&takers, -1), Test::at_most(-1))?;
        }
        Ok(())
    }
}
