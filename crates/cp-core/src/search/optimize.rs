//! Optimisation of a model's objectives, one after another.

use super::brancher::{Brancher, Halving, Stage, stages_of};
use super::descent::{Descent, Target};
use super::solutions::Order;
use super::walk::{Progress, Walk, assign};
use super::{Solution, SolutionLayout};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::Settings;
use crate::store::{Store, View};
use crate::{Error, Model, Result, Solver, Stats, Var};
use std::sync::Arc;

/// The failures that completing a suggestion may spend.
const SUGGESTION_EFFORT: u64 = 1 << 12;

/// The outcome of [`Solver::optimize`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Optimum {
    /// The best solution found.
    pub best: Option<Solution>,
    /// No solution is better than this in the first objective. `None` if there is no objective or
    /// no solution, or if the run was stopped before it knew a bound.
    pub bound: Option<i64>,
    /// Whether the search finished, so that `best` is optimal or there is no solution.
    pub proven: bool,
}

impl Optimum {
    pub(super) const UNKNOWN: Self = Self { best: None, bound: None, proven: false };
}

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
        Optimizer::new(self, &engine).improve(&mut engine, optimum, on_better)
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
        let mut model = self.model.clone();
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

/// Optimises below any state of one problem. Each method leaves the engine as it found it.
pub(super) struct Optimizer {
    pub(super) targets: Vec<Target>,
    /// The model's stages, then every other variable, and last the objectives that no goal names.
    stages: Vec<Stage<View>>,
    suggestion: Vec<(Var, i64)>,
    layout: Arc<SolutionLayout>,
    settings: Settings,
}

impl Optimizer {
    /// The engine must be at the root.
    pub(super) fn new(solver: &Solver, engine: &Engine) -> Self {
        let (model, settings) = (solver.model, solver.settings.clone());
        let targets = Target::all(model, engine);
        let stages = stages_of(model, settings.labeling);
        let mut stages: Vec<_> = stages.iter().map(|stage| stage.compiled(engine)).collect();
        stages.push(Stage::rest(&engine.store));
        for stage in &mut stages[model.phases.len()..] {
            stage.items.retain(|view| targets.iter().all(|target| target.view.var != view.var));
        }
        stages.extend(targets.iter().map(|target| target.stage()));
        Self {
            targets,
            stages,
            suggestion: model.suggestion.clone(),
            layout: SolutionLayout::new(model),
            settings,
        }
    }

    fn walk(&self, store: &Store) -> Walk {
        Walk::new(
            Brancher::new(self.stages.clone(), store, Halving::Always, self.settings.seed),
            None,
        )
    }

    /// A solution with the values that the model suggests, if one is found soon.
    fn suggested(&self, engine: &mut Engine) -> Option<Solution> {
        if self.suggestion.is_empty() || !assign(engine, self.suggestion.iter().copied()) {
            return None;
        }
        let mut walk = self.walk(&engine.store);
        let found = walk.advance(engine, SUGGESTION_EFFORT) == Progress::Solution;
        let solution = found.then(|| Solution::read(&self.layout, engine));
        walk.reset(engine);
        engine.store.pop();
        solution
    }

    /// The best solution below the engine's state.
    pub(super) fn best(&self, engine: &mut Engine) -> Result<Option<Solution>> {
        let mut optimum = Optimum::UNKNOWN;
        self.improve(engine, &mut optimum, &mut |_| {}).map(|()| optimum.best)
    }

    /// The best solution whose objectives rank after `values`.
    pub(super) fn next_best(
        &self,
        engine: &mut Engine,
        values: &[i64],
    ) -> Result<Option<Solution>> {
        for (rank, target) in self.targets.iter().enumerate().rev() {
            let worse = target.above(target.cost(values[rank]));
            if engine
                .descend(|store| self.fix(store, &values[..rank]).and_then(|()| worse.apply(store)))
            {
                let best = self.best(engine);
                engine.store.pop();
                if !matches!(best, Ok(None)) {
                    return best;
                }
            }
        }
        engine.store.stop.result().map(|()| None)
    }

    /// Gives the first objectives these values.
    pub(super) fn fix(&self, store: &mut Store, values: &[i64]) -> Result<(), crate::Failed> {
        self.targets
            .iter()
            .zip(values)
            .try_for_each(|(target, &value)| store.fix(target.view, value))
    }

    fn improve(
        &self,
        engine: &mut Engine,
        optimum: &mut Optimum,
        on_better: &mut dyn FnMut(&Solution),
    ) -> Result<()> {
        optimum.best = self.suggested(engine).inspect(|first| on_better(first));
        for (rank, &target) in self.targets.iter().enumerate() {
            let nodes_before = engine.nodes;
            let settled = optimum.best.as_ref().map_or(&[][..], |best| &best.objectives[..rank]);
            if (rank > 0 && optimum.best.is_none())
                || !engine.descend(|store| self.fix(store, settled))
            {
                break;
            }
            let mut descent = Descent {
                walk: self.walk(&engine.store),
                target,
                floor: target.least(&engine.store),
                ceiling: optimum.best.as_ref().map(|best| target.cost(best.objectives[rank])),
                best: &mut optimum.best,
                improvements: 0,
                on_better,
                layout: &self.layout,
                settings: &self.settings,
            };
            descent.run(engine);
            engine.store.pop();
            let Descent { floor, ceiling, walk: Walk { failures, .. }, .. } = descent;
            self.settings.record(&Stats {
                nodes: engine.nodes - nodes_before,
                failures,
                ..Stats::default()
            });
            engine.nodes = nodes_before;
            let finished = engine.store.stop.result();
            if rank == 0 {
                let bound = if finished.is_ok() { ceiling } else { Some(floor) };
                optimum.bound = bound.map(|cost| target.value(cost));
            }
            finished?;
        }
        engine.store.stop.result()
    }
}
