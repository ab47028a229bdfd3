//! Of [`Spare`] values, as many are written out as there are variables to take them. A new variable
//! says how many are taken. Those are then the first, and stand for every set of as many.

use super::super::formula::{Atom, Kind, Marks, Test, UNMARKED};
use super::super::nodes::binomial;
use super::{Extractor, Refusal, weighing};
use crate::algebra::{Algebra, Question};
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;
use crate::structure::spare::Spare;

/// `None` unless a search for each number of values costs less than to write them all out.
pub(in super::super) fn spare(
    engine: &Engine,
    graph: &ConstraintGraph,
    question: &Question,
) -> Option<Spare> {
    Spare::new(engine, graph, question)
        .filter(|spare| spare.len > (spare.vars.len() as u64).pow(2) / 2)
}

impl Extractor<'_> {
    /// Adds that variable, and gives its atoms.
    pub(super) fn add_tally(
        &mut self,
        spare: &Spare,
        algebra: Algebra,
        marks: &mut Marks,
    ) -> Vec<u32> {
        let atom = |taken: u64| match algebra {
            // The greatest weight does not grow with the ways to choose values.
            Algebra::Greatest => Atom::PLAIN,
            _ => Atom {
                mark: marks.times(UNMARKED, &binomial(spare.len, taken).into()),
                ..Atom::PLAIN
            },
        };
        self.formula.add_variable((0..=spare.vars.len() as u64).map(atom), Kind::Counted);
        self.formula.vars[self.formula.vars.len() - 1].atoms.clone().collect()
    }

    pub(super) fn add_spare(&mut self, spare: &Spare, tally: &[u32]) -> Result<(), Refusal> {
        for (at, value) in spare.values.values().take(spare.vars.len()).enumerate() {
            let takers =
                spare.vars.iter().flat_map(|&var| self.atoms_where(var.into(), |own| own == value));
            let (takers, (fewer, more)) = (takers.collect::<Vec<_>>(), tally.split_at(at + 1));
            self.add_rule(fewer, weighing(&takers, 1), Test::at_most(0))?;
            self.add_rule(more, weighing(&takers, -1), Test::at_most(-1))?;
        }
        Ok(())
    }
}
