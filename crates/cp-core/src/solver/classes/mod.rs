//! The group under which solutions fall into classes.

mod burnside;
mod kept;
mod leaders;

pub(super) use burnside::count_classes;
pub(super) use leaders::Leaders;

use crate::compile::Purpose;
use crate::model::Mapping;
use crate::solver::solutions::Order;
use crate::symmetry::LeastTest;
use crate::symmetry::declared::{Move, Universe};
use crate::symmetry::permutation::Permutation;
use crate::{
    Automaton, Constraint, Error, Model, Result, Solutions, Solver, Symmetry, Var, automaton,
};
use kept::Judge;
use std::collections::BTreeSet;

/// The part of the declared group that an instance keeps.
pub(crate) struct Classes(pub(super) Kept);

pub(super) enum Kept {
    /// Every permutation of `values`, in all of `vars` at once. They may also take `others`.
    Values {
        vars: Vec<Var>,
        values: Vec<i64>,
        others: Vec<i64>,
    },
    Generated {
        universe: Universe,
        generators: Vec<Permutation>,
    },
}

impl Model {
    /// An error unless the model is well formed and declares a symmetry.
    pub(crate) fn expect_symmetries(&self) -> Result<()> {
        self.validate()?;
        if self.symmetries.is_empty() {
            let cause = "the model declares no symmetry, so its solutions have no classes";
            return Err(Error::Unsupported(cause.into()));
        }
        Ok(())
    }
}

impl Classes {
    /// `None` if propagation shows that there is no solution.
    pub(crate) fn new(solver: &Solver) -> Result<Option<Self>> {
        let (model, stop) = (&solver.model, solver.settings.stop());
        model.expect_symmetries()?;
        let Some(engine) = solver.root(Purpose::COUNT, &stop)? else { return Ok(None) };
        let mut moves = Vec::new();
        for symmetry in &model.symmetries {
            moves.extend(Move::generating(&symmetry.0)?);
        }
        let universe = Universe::new(model, &engine, &moves)?;
        let permutations = |moves: &[Move]| {
            moves.iter().map(|step| universe.permutation(step)).collect::<Vec<_>>()
        };
        let mut judge = Judge::new(solver, &universe, engine.clone());
        if let [Symmetry(Mapping::Interchangeable { values, .. })] = &model.symmetries[..] {
            // What happens to values that no solution uses makes no difference to the classes.
            let is_live = |&value: &i64| {
                universe
                    .vars
                    .iter()
                    .any(|var| engine.store.contains(engine.problem.views[var.id()], value))
            };
            let met: BTreeSet<_> = universe.pairs.iter().map(|pair| pair.1).collect();
            let (values, others): (Vec<_>, _) =
                met.into_iter().filter(is_live).partition(|&value| values.contains(value));
            if judge.keeps_all(&permutations(&Move::interchanging(&universe.vars, &values)))? {
                return Ok(Some(Self(Kept::Values {
                    vars: universe.vars.clone(),
                    values,
                    others,
                })));
            }
        }
        let generators = judge.kept_subgroup(permutations(&moves))?;
        Ok(Some(Self(Kept::Generated { universe, generators })))
    }

    /// The least member of each class.
    pub(crate) fn least_members(self, solver: &Solver, order: Order) -> Result<Solutions> {
        match self.0 {
            Kept::Generated { universe, generators } => solver
                .list(order, Some(LeastTest::new(universe, generators, solver.settings.stop()))),
            Kept::Values { vars, values, others } => {
                let mut model = Model::clone(&solver.model);
                model.post(precedence(&vars, &values, &others));
                solver.plainly(&model).list(order, None)
            }
        }
    }
}

/// Each of `values` may appear only after all that come before it have. The automaton's state is
/// how many have, and it reads `others` in any state.
fn precedence(vars: &[Var], values: &[i64], others: &[i64]) -> Constraint {
    let mut reader = Automaton::new().source(0);
    for seen in 0..=values.len().min(vars.len()) {
        let stay = values[..seen].iter().chain(others).map(|&value| (value, seen));
        let arcs = stay.chain(values.get(seen).map(|&value| (value, seen + 1)));
        reader =
            arcs.fold(reader.sink(seen), |reader, (value, next)| reader.arc(seen, value, next));
    }
    automaton(vars, &reader)
}
