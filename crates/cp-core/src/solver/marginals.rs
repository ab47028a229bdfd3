//! How many solutions have each value of each counted variable.

use crate::compile::Purpose;
use crate::{Count, Model, Result, Solver, Var};
use std::collections::BTreeMap;

/// For each [counted](Model::counted) variable and each value, how many solutions have it.
#[derive(Debug, Clone)]
pub struct Marginals {
    count: Count,
    /// By `Var::id`.
    tallies: BTreeMap<usize, (Var, BTreeMap<i64, Count>)>,
}

impl Marginals {
    /// The number of solutions, which the marginals of each variable add up to.
    pub fn count(&self) -> &Count {
        &self.count
    }

    /// How many solutions give `var` this value.
    ///
    /// # Panics
    ///
    /// If `var` is not a counted variable of the model.
    pub fn of(&self, var: Var, value: i64) -> Count {
        self.values(var).get(&value).cloned().unwrap_or_default()
    }

    /// The values that some solution gives `var`, each with the number that do.
    ///
    /// # Panics
    ///
    /// If `var` is not a counted variable of the model.
    pub fn values(&self, var: Var) -> &BTreeMap<i64, Count> {
        let own = self.tallies.get(&var.id()).filter(|own| own.0.owner == var.owner);
        &own.expect("only the model's counted variables have marginals").1
    }
}

impl Model {
    /// [`Solver::marginals`] with the default settings.
    pub fn marginals(&self) -> Result<Marginals> {
        self.solver().marginals()
    }
}

impl Solver<'_> {
    /// For each counted variable and each value, how many solutions have it.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let (x, y) = (model.var("X", 1..=3), model.var("Y", 1..=3));
    /// model.post(x.lt(y));
    /// assert_eq!(model.marginals()?.of(x, 1), 2);
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn marginals(&self) -> Result<Marginals> {
        self.refuse_unique("given marginals")?;
        let empty = self.model.counted().into_iter().map(|var| (var.id(), (var, BTreeMap::new())));
        let mut marginals = Marginals { count: Count::ZERO, tallies: empty.collect() };
        self.on_counted_model((), |solver| {
            let Some(mut job) = solver.job(Purpose::COUNT, solver.settings.clone())? else {
                return Ok(());
            };
            let (count, tally) = job.marginals()?;
            for (var, values) in marginals.tallies.values_mut().filter(|_| !count.is_zero()) {
                let view = job.engine.problem.views[var.id()];
                let own = tally.range((view.var, i64::MIN)..=(view.var, i64::MAX));
                values.extend(own.map(|(pair, count)| (view.of(pair.1), count.clone())));
                values.extend(job.engine.store.value(view).map(|value| (value, count.clone())));
            }
            marginals.count = count;
            Ok(())
        })?;
        Ok(marginals)
    }
}
