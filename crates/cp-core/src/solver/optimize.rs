//! Optimisation, and the model of the optimal solutions.

use super::solutions::Order;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::search::Optimizer;
use crate::{Error, Model, Optimum, Result, Solution, Solver};

impl Model {
    /// The proven optimum: [`Solver::optimize`] with the default settings.
    pub fn optimize(&self) -> Result<Optimum> {
        self.solver().optimize(|_| {})
    }
}

impl Solver<'_> {
    /// Finds the best solution by branch and bound, and calls `on_better` with each solution that
    /// beats those before it. A stopped run is no error: it gives what it has, unproven.
    ///
    /// With no objective, the first solution is the best.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let (x, y) = (model.var("X", 0..=9), model.var("Y", 0..=9));
    /// model.post((x + y).eq(9));
    /// model.maximize(x * y);
    /// let optimum = model.solver().optimize(|better| eprintln!("{better}"))?;
    /// assert_eq!(optimum.best.unwrap().objectives(), [20]);
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn optimize(&self, mut on_better: impl FnMut(&Solution)) -> Result<Optimum> {
        let mut optimum = Optimum::UNKNOWN;
        match self.improve(&mut optimum, &mut on_better) {
            Ok(()) => optimum.proven = true,
            Err(Error::Stopped) => {}
            Err(error) => return Err(error),
        }
        Ok(optimum)
    }

    fn improve(&self, optimum: &mut Optimum, on_better: &mut dyn FnMut(&Solution)) -> Result<()> {
        if !self.model.has_objective() {
            let mut solutions = self.distinct(Order::Labeling)?;
            optimum.best = solutions.next().transpose()?.inspect(|first| on_better(first));
            return Ok(());
        }
        let stop = self.settings.stop();
        let Ok(mut engine) = Engine::new(self.problem(Purpose::OPTIMIZE, &stop)?, &stop) else {
            return stop.result();
        };
        Optimizer::new(&self.model, &self.settings, &engine).improve(
            &mut engine,
            optimum,
            on_better,
        )
    }

    /// The optimal value of each objective, or `None` if there is no solution.
    pub(super) fn optimal_values(&self) -> Result<Option<Vec<i64>>> {
        self.model.validate()?;
        if !self.model.has_objective() {
            let cause = "the model has no objective, so no solution is more optimal than another";
            return Err(Error::Unsupported(cause.into()));
        }
        let mut optimum = Optimum::UNKNOWN;
        self.improve(&mut optimum, &mut |_| {})?;
        Ok(optimum.best.map(|best| best.objectives))
    }

    /// The model with its objectives fixed at the optimum, or `None` if there is no solution.
    pub(crate) fn optimal_model(&self) -> Result<Option<Model>> {
        Ok(self.optimal_values()?.map(|optimum| self.model_at(&optimum)))
    }

    pub(super) fn model_at(&self, optimum: &[i64]) -> Model {
        let mut model = Model::clone(&self.model);
        for (objective, &value) in std::mem::take(&mut model.objectives).into_iter().zip(optimum) {
            model.post(objective.expr.eq(value));
        }
        // Counting drops redundant constraints, but these are the bounds that make optima cheap.
        if !self.settings.unique {
            model.constraints.iter_mut().for_each(|posted| posted.redundant = false);
        }
        model
    }
}
