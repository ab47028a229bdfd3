//! How many solutions have each value of each counted variable.

use crate::algebra::{Goal, Number, Scale};
use crate::base::Settings;
use crate::compile::Purpose;
use crate::{Count, Error, Fraction, Model, Result, Solver, Var};
use foldhash::HashMap;
use std::borrow::Borrow;
use std::collections::BTreeMap;

/// For some variables and each of their values, how many solutions have it, or what those weigh.
#[derive(Debug, Clone)]
pub struct Marginals<T = Count> {
    count: T,
    /// By `Var::id`.
    tallies: BTreeMap<usize, (Var, BTreeMap<i64, T>)>,
}

impl<T: Clone + Default> Marginals<T> {
    /// The number or the weight of all solutions, which the marginals of each variable add up to.
    pub fn count(&self) -> &T {
        &self.count
    }

    /// The number or the weight of the solutions that give `var` this value.
    ///
    /// # Panics
    ///
    /// If `var` was not asked for. By default, the [counted](Model::counted) variables are.
    pub fn of(&self, var: Var, value: i64) -> T {
        self.values(var).get(&value).cloned().unwrap_or_default()
    }

    /// The values of `var` whose marginals are not zero.
    ///
    /// # Panics
    ///
    /// As [`Marginals::of`].
    pub fn values(&self, var: Var) -> &BTreeMap<i64, T> {
        let own = self.tallies.get(&var.id()).filter(|own| own.0.owner == var.owner);
        &own.expect("only the variables that were asked for have marginals").1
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
        self.refuse_weights("weighted_marginals")?;
        self.marginals_as(self.model.counted(), false, |total, _| total.clone().into_count())
    }

    /// For each of these variables and each value, the [`weighted_count`](Self::weighted_count) of
    /// the solutions that have it. A variable must be counted, or [determined](Self::determines).
    pub fn weighted_marginals(
        &self,
        vars: impl IntoIterator<Item: Borrow<Var>>,
    ) -> Result<Marginals<Fraction>> {
        let vars: Vec<Var> = vars.into_iter().map(|var| *var.borrow()).collect();
        let counted = self.model.counted_flags();
        let is_counted = |var: &&Var| self.model.is_own(**var) && counted[var.id()];
        let others: Vec<_> = vars.iter().filter(|var| !is_counted(var)).copied().collect();
        let weight = |total: &Number, scale: &Scale| scale.apply(total);
        if others.is_empty() {
            return self.marginals_as(vars, self.settings.float, weight);
        }
        for &var in &others {
            if !self.determines(var)? {
                let name = self.model.var_text(var);
                let cause = format!(
                    "{name} has no marginals, since the counted variables don't determine it"
                );
                return Err(Error::Unsupported(cause));
            }
        }
        let mut model = Model::clone(&self.model);
        model.label(model.counted().into_iter().chain(others));
        Solver::with(&model, self.settings.clone()).marginals_as(vars, self.settings.float, weight)
    }

    fn marginals_as<T: Clone + Default>(
        &self,
        vars: Vec<Var>,
        float: bool,
        convert: impl Fn(&Number, &Scale) -> T,
    ) -> Result<Marginals<T>> {
        self.refuse_unique("given marginals")?;
        let empty = vars.iter().map(|&var| (var.id(), (var, BTreeMap::new())));
        let mut marginals = Marginals { count: T::default(), tallies: empty.collect() };
        self.on_counted_model((), |solver| {
            let settings = Settings { float, ..solver.settings.clone() };
            let Some((mut job, scale)) = solver.weighted_job(Purpose::COUNT, settings)? else {
                return Ok(());
            };
            let views = job.engine.problem.views.clone();
            let mut wanted: Vec<_> = vars.iter().map(|var| views[var.id()].var).collect();
            wanted.sort_unstable();
            job.question.goal = Goal::Marginals(wanted.into());
            let answer = job.answer()?;
            if answer.total.is_zero() {
                return Ok(());
            }
            let mut by_var = HashMap::<_, Vec<_>>::default();
            for (&(var, value), total) in answer.marginals.iter().filter(|own| !own.1.is_zero()) {
                by_var.entry(var).or_default().push((value, convert(total, &scale)));
            }
            marginals.count = convert(answer.total.number(), &scale);
            for (var, values) in marginals.tallies.values_mut() {
                let view = views[var.id()];
                let own = by_var.get(&view.var).into_iter().flatten();
                values.extend(own.map(|(value, total)| (view.of(*value), total.clone())));
                if let Some(value) = job.engine.store.value(view) {
                    values.insert(value, marginals.count.clone());
                }
            }
            Ok(())
        })?;
        Ok(marginals)
    }
}
