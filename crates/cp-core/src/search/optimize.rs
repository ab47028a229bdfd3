//! Optimisation of a model's objectives, one after another.

use super::branch_and_bound::{BranchAndBound, Target};
use super::brancher::{Brancher, Halving, Stage, stages_of};
use super::depth_first::{Progress, Walk, assign};
use super::{Solution, SolutionLayout};
use crate::base::Settings;
use crate::engine::Engine;
use crate::store::{Store, View};
use crate::{Model, Result, Stats, Var};
use std::sync::Arc;

/// The failures that completing a suggestion may spend.
const SUGGESTION_EFFORT: u64 = 1 << 12;

/// The outcome of [`Solver::optimize`](crate::Solver::optimize).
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
    pub(crate) const UNKNOWN: Self = Self { best: None, bound: None, proven: false };
}

/// Optimises below any state of one problem. Each method leaves the engine as it found it.
pub(crate) struct Optimizer {
    pub(crate) targets: Vec<Target>,
    /// The model's stages, then every other variable, and last the objectives that no goal names.
    stages: Vec<Stage<View>>,
    suggestion: Vec<(Var, i64)>,
    layout: Arc<SolutionLayout>,
    settings: Settings,
}

impl Optimizer {
    /// The engine must be at the root.
    pub(crate) fn new(model: &Model, settings: &Settings, engine: &Engine) -> Self {
        let settings = settings.clone();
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
    pub(crate) fn best(&self, engine: &mut Engine) -> Result<Option<Solution>> {
        let mut optimum = Optimum::UNKNOWN;
        self.improve(engine, &mut optimum, &mut |_| {}, &mut |_| false).map(|()| optimum.best)
    }

    /// The best solution whose objectives rank after `values`.
    pub(crate) fn next_best(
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
    pub(crate) fn fix(&self, store: &mut Store, values: &[i64]) -> Result<(), crate::Failed> {
        self.targets
            .iter()
            .zip(values)
            .try_for_each(|(target, &value)| store.fix(target.view, value))
    }

    /// `is_overtaken` is as in [`BranchAndBound`]. Once it says yes, `optimum` is not the best.
    pub(crate) fn improve(
        &self,
        engine: &mut Engine,
        optimum: &mut Optimum,
        on_better: &mut dyn FnMut(&Solution),
        is_overtaken: &mut dyn FnMut(u64) -> bool,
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
            let mut search = BranchAndBound {
                walk: self.walk(&engine.store),
                target,
                floor: target.least(&engine.store),
                ceiling: optimum.best.as_ref().map(|best| target.cost(best.objectives[rank])),
                best: &mut optimum.best,
                improvements: 0,
                on_better,
                is_overtaken,
                layout: &self.layout,
                settings: &self.settings,
            };
            search.run(engine);
            engine.store.pop();
            let BranchAndBound { floor, ceiling, walk: Walk { failures, .. }, .. } = search;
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
