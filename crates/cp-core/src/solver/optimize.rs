//! Optimisation, and the model of the optimal solutions.
//!
//! Branch and bound races a fold of all the solutions in the algebra of the best. The search pauses
//! at times that grow, and each time a fold may run if the planner finds one that is quick enough.

use super::solutions::Order;
use super::statistic::Statistics;
use crate::algebra::{Algebra, Goal};
use crate::base::Settings;
use crate::base::costs::{
    BOUNDING_GROWTH, BOUNDING_NANOS_PER_CONSTRAINT, FIRST_BOUNDING_NANOS, FOLDING_FACTOR,
    FOLDING_TRIAL_SHARE, STEP_NANOS,
};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::planner::Request;
use crate::search::{Optimizer, SolutionLayout, assign, find_witness};
use crate::{Count, Error, Labeling, Method, Model, Optimum, Result, Solution, Solver, Var};
use std::cell::LazyCell;

/// What a fold has found of the best solutions.
enum Folded {
    NoSolution,
    /// The value of each objective, and how many solutions have those.
    Count(Vec<i64>, Count),
    /// The values of the counted variables in one.
    Solution(Vec<(Var, i64)>),
}

impl Model {
    /// The proven optimum: [`Solver::optimize`] with the default settings.
    pub fn optimize(&self) -> Result<Optimum> {
        self.solver().optimize(|_| {})
    }
}

impl Solver<'_> {
    /// Finds the best solution, and calls `on_better` with each solution that
    /// beats those before it. A stopped run is no error: it gives what it has, unproven.
    ///
    /// Branch and bound races the counting methods, unless a [strategy](Solver::strategy), a
    /// [labeling](Solver::labeling) or [restarts](Solver::restarts) say how to search.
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
        match self.improve(&mut optimum, &mut on_better, &Goal::Samples) {
            Ok(_) => optimum.proven = true,
            Err(Error::Stopped) => {}
            Err(error) => return Err(error),
        }
        Ok(optimum)
    }

    /// Puts the optimum in `optimum`, unless a fold for a total finishes first and is returned instead.
    fn improve(
        &self,
        optimum: &mut Optimum,
        on_better: &mut dyn FnMut(&Solution),
        goal: &Goal,
    ) -> Result<Option<Folded>> {
        if !self.model.has_objective() {
            let mut solutions = self.distinct(Order::Labeling)?;
            optimum.best = solutions.next().transpose()?.inspect(|first| on_better(first));
            return Ok(None);
        }
        let (settings, stop) = (&self.settings, self.settings.stop());
        let Some(mut engine) = self.root(Purpose::OPTIMIZE, &stop)? else { return Ok(None) };
        let (mut next, mut folded) = (self.first_pause(&engine), None);
        let statistics = LazyCell::new(|| Statistics::of_objectives(self));
        let mut is_overtaken = |steps: u64| {
            let nanos = steps as f64 * STEP_NANOS;
            if folded.is_none() && nanos >= next {
                let allowed =
                    if settings.only.is_some() { f64::INFINITY } else { nanos * FOLDING_FACTOR };
                // Branch and bound goes on alone after any error but a stop.
                let outcome = self.fold(&statistics, goal, allowed);
                let is_too_slow = matches!(outcome, Err(Error::Stopped)) && allowed.is_finite();
                next = if is_too_slow { nanos * BOUNDING_GROWTH } else { f64::INFINITY };
                folded = outcome.ok().flatten();
            }
            folded.is_some()
        };
        let optimizer = Optimizer::new(&self.model, settings, &engine);
        let searched = optimizer.improve(&mut engine, optimum, on_better, &mut is_overtaken);
        let Some(Folded::Solution(values)) = folded else {
            return if folded.is_some() { Ok(folded) } else { searched.map(|()| None) };
        };
        if !(assign(&mut engine, values) && find_witness(&mut engine)) {
            stop.result()?;
            return Err(Error::Invalid("a propagator contradicts its own check".into()));
        }
        let best = Solution::read(&SolutionLayout::new(&self.model), &engine);
        optimum.bound = Some(best.objectives[0]);
        if optimum.best.as_ref().is_none_or(|known| known.objectives != best.objectives) {
            on_better(optimum.best.insert(best));
        }
        Ok(None)
    }

    /// The nanoseconds of branch and bound after which a fold is first tried.
    fn first_pause(&self, engine: &Engine) -> f64 {
        let Settings { strategy, labeling, restarts, only, costs, .. } = self.settings;
        match only {
            _ if strategy.is_some() || labeling != Labeling::new() || restarts => f64::INFINITY,
            Some(Method::Search) => f64::INFINITY,
            Some(_) => 0.0,
            None => {
                let compiling =
                    BOUNDING_NANOS_PER_CONSTRAINT * engine.problem.constraints.len() as f64;
                engine.steps as f64 * STEP_NANOS
                    + (FIRST_BOUNDING_NANOS + compiling) * costs.overhead
            }
        }
    }

    /// Folds the solutions in the algebra of the best. It gives [`Error::Stopped`] unless the fold looks
    /// quicker than `nanos`, and `None` if the objectives cannot be scores.
    fn fold(&self, statistics: &Statistics, goal: &Goal, nanos: f64) -> Result<Option<Folded>> {
        let mut settings = Settings { float: false, ..self.settings.clone().unrecorded() };
        if *goal == Goal::Samples {
            settings = settings.reproducible().quiet();
        }
        let Some((mut job, _)) = statistics.job(Algebra::Best, settings.clone())? else {
            return Ok(Some(Folded::NoSolution));
        };
        let Some(scoring) = statistics.score(&mut job) else { return Ok(None) };
        job.question.goal = goal.clone();
        job.request = Request { rival: nanos, rival_share: FOLDING_TRIAL_SHARE, ..Request::MAIN };
        let folded = if *goal == Goal::Samples {
            let read = |engine: &mut Engine| {
                let value = |var: Var| (var, engine.store.min(engine.problem.views[var.id()]));
                Some(Folded::Solution(self.model.counted().into_iter().map(value).collect()))
            };
            job.sampler(self.settings.threads)?
                .map_or(Ok(Folded::NoSolution), |mut own| own.draw(read))?
        } else {
            let best = job.answer()?.total.into_terms().pop();
            drop(job);
            let Some((score, count)) = best else { return Ok(Some(Folded::NoSolution)) };
            let Some(costs) = scoring.values(score) else { return Ok(None) };
            let signed = costs.into_iter().zip(&self.model.objectives);
            let values = signed
                .map(|(cost, own)| i64::try_from(if own.maximize { -cost } else { cost }).ok());
            let Some(values) = values.collect() else { return Ok(None) };
            Folded::Count(values, count.into_count())
        };
        self.settings.record(&Solver::with(&self.model, settings).stats());
        Ok(Some(folded))
    }

    /// The optimal value of each objective, and how many solutions have them if that came with them.
    /// `None` if there is no solution.
    fn optimum(&self) -> Result<Option<(Vec<i64>, Option<Count>)>> {
        self.model.validate()?;
        if !self.model.has_objective() {
            let cause = "the model has no objective, so no solution is more optimal than another";
            return Err(Error::Unsupported(cause.into()));
        }
        let mut optimum = Optimum::UNKNOWN;
        Ok(match self.improve(&mut optimum, &mut |_| {}, &Goal::Total)? {
            Some(Folded::Count(values, count)) => Some((values, Some(count))),
            _ => optimum.best.map(|best| (best.objectives, None)),
        })
    }

    /// The optimal value of each objective, or `None` if there is no solution.
    pub(super) fn optimal_values(&self) -> Result<Option<Vec<i64>>> {
        Ok(self.optimum()?.map(|optimum| optimum.0))
    }

    pub(super) fn count_optima(&self) -> Result<Count> {
        match self.optimum()? {
            None => Ok(Count::ZERO),
            Some((_, Some(count))) => Ok(count),
            Some((values, None)) => self.plainly(&self.model_at(&values)).count(),
        }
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
