//! Branch and bound.

use super::brancher::{Brancher, Cursor, Halving, Stage, stages_of};
use super::choice::Choice;
use super::frontier::{Frontier, Navigator, Path};
use super::walk::{Progress, Restarts, Walk};
use super::{Solution, SolutionLayout};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::Settings;
use crate::store::{Store, View};
use crate::{Error, Labeling, Model, Relation, Result, Solver, Stats, Strategy, ValueOrder};
use std::sync::Arc;

/// After this many improvements, and again each time they double, the search tries long leaps.
const IMPROVEMENTS_BEFORE_LEAPING: u64 = 16;
/// The failures that a leap may always spend.
const LEAST_LEAP_EFFORT: u64 = 64;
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

/// An objective as a cost to minimise.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) view: View,
    maximize: bool,
}

impl Target {
    pub(super) fn all(model: &Model, engine: &Engine) -> Vec<Self> {
        let objectives = model.objectives.iter().zip(&engine.problem.objectives);
        objectives.map(|(objective, &view)| Self { view, maximize: objective.maximize }).collect()
    }

    /// The least cost that is still possible.
    pub(super) fn least(self, store: &Store) -> i128 {
        let (min, max) = store.bounds(self.view);
        self.cost(if self.maximize { max } else { min })
    }

    pub(super) fn cost(self, value: i64) -> i128 {
        if self.maximize { -i128::from(value) } else { value.into() }
    }

    pub(super) fn value(self, cost: i128) -> i64 {
        (if self.maximize { -cost } else { cost }) as i64
    }

    /// The demand to beat `cost`.
    pub(super) fn below(self, cost: i128) -> Choice {
        let relation = if self.maximize { Relation::Gt } else { Relation::Lt };
        Choice { view: self.view, relation, value: self.value(cost) }
    }

    /// Labels the objective from its good end.
    pub(super) fn stage(self) -> Stage<View> {
        let order = if self.maximize { ValueOrder::Down } else { ValueOrder::Up };
        Stage { items: vec![self.view], labeling: Labeling::new().order(order) }
    }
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
            let settings = Settings::clone(&self.settings);
            let mut solutions = Solver::with(self.model, settings).optimal(false).solutions()?;
            optimum.best = solutions.next().transpose()?.inspect(|first| on_better(first));
            return Ok(());
        }
        let stop = self.settings.stop();
        let Ok(mut engine) = Engine::new(self.problem(Purpose::OPTIMIZE, &stop)?, &stop) else {
            return stop.result();
        };
        let layout = SolutionLayout::new(self.model);
        optimum.best = self.suggested(&mut engine, &layout).inspect(|first| on_better(first));
        self.optimize_below(&mut engine, &layout, optimum, on_better)
    }

    /// A solution with the values that the model suggests, if one is found soon.
    fn suggested(&self, engine: &mut Engine, layout: &Arc<SolutionLayout>) -> Option<Solution> {
        let (suggestion, problem) = (&self.model.suggestion, engine.problem.clone());
        let follow = |store: &mut Store| {
            suggestion
                .iter()
                .try_for_each(|(var, value)| store.fix(problem.views[var.id()], *value))
        };
        if suggestion.is_empty() || !engine.descend(follow) {
            return None;
        }
        let mut walk = self.walk_towards(&Target::all(self.model, engine), engine);
        let found = walk.advance(engine, SUGGESTION_EFFORT) == Progress::Solution;
        let solution = found.then(|| Solution::read(layout, engine));
        walk.reset(engine);
        engine.store.pop();
        solution
    }

    /// Follows the model's stages and then takes every other variable. Objectives that no goal
    /// names come last.
    fn walk_towards(&self, targets: &[Target], engine: &Engine) -> Walk {
        let stages = stages_of(self.model, self.settings.labeling);
        let mut stages: Vec<_> = stages.iter().map(|stage| stage.compiled(engine)).collect();
        stages.push(Stage::rest(&engine.store));
        for stage in &mut stages[self.model.phases.len()..] {
            stage.items.retain(|view| targets.iter().all(|target| target.view.var != view.var));
        }
        stages.extend(targets.iter().map(|target| target.stage()));
        Walk::new(Brancher::new(stages, &engine.store, Halving::Always, self.settings.seed), None)
    }

    /// Improves `optimum` in each objective in turn, and fixes them at the engine's level.
    pub(super) fn optimize_below(
        &self,
        engine: &mut Engine,
        layout: &Arc<SolutionLayout>,
        optimum: &mut Optimum,
        on_better: &mut dyn FnMut(&Solution),
    ) -> Result<()> {
        let (targets, stop) = (Target::all(self.model, engine), engine.store.stop.clone());
        for (rank, &target) in targets.iter().enumerate() {
            let mut descent = Descent {
                walk: self.walk_towards(&targets, engine),
                target,
                floor: target.least(&engine.store),
                ceiling: optimum.best.as_ref().map(|best| target.cost(best.objectives[rank])),
                best: &mut optimum.best,
                improvements: 0,
                on_better,
                layout,
                settings: &self.settings,
            };
            descent.run(engine);
            let Descent { floor, ceiling, walk: Walk { failures, .. }, .. } = descent;
            let nodes = std::mem::take(&mut engine.nodes);
            self.settings.record(&Stats { nodes, failures, ..Stats::default() });
            let finished = stop.result();
            if rank == 0 {
                let bound = if finished.is_ok() { ceiling } else { Some(floor) };
                optimum.bound = bound.map(|cost| target.value(cost));
            }
            finished?;
            let Some(cost) = ceiling.filter(|_| rank + 1 < targets.len()) else { break };
            let fixed = engine.store.fix(target.view, target.value(cost));
            if fixed.and_then(|()| engine.propagate()).is_err() {
                break;
            }
        }
        stop.result()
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

/// The search for the least cost of one objective.
struct Descent<'a> {
    walk: Walk,
    target: Target,
    /// No solution costs less.
    floor: i128,
    /// What the best solution costs.
    ceiling: Option<i128>,
    best: &'a mut Option<Solution>,
    improvements: u64,
    on_better: &'a mut dyn FnMut(&Solution),
    layout: &'a Arc<SolutionLayout>,
    settings: &'a Settings,
}

impl Descent<'_> {
    /// The engine is as it was afterwards.
    fn run(&mut self, engine: &mut Engine) {
        let depth = engine.store.depth();
        let root = Root { depth, brancher: self.walk.brancher.clone() };
        self.walk.bound = self.ceiling.map(|cost| self.target.below(cost));
        match self.settings.strategy {
            Strategy::DepthFirst => self.depth_first(engine, &root),
            strategy => self.by_frontier(engine, &root, strategy),
        }
        self.walk.brancher.pop_to(&mut engine.store, depth);
    }

    fn can_improve(&self, cost: i128) -> bool {
        self.ceiling.is_none_or(|ceiling| cost.max(self.floor) < ceiling)
    }

    fn accept(&mut self, solved: &Engine) {
        let cost = self.target.least(&solved.store);
        self.ceiling = Some(cost);
        self.walk.bound = Some(self.target.below(cost));
        (self.on_better)(self.best.insert(Solution::read(self.layout, solved)));
    }

    fn found(&mut self, solved: &Engine, root: &Root) {
        self.accept(solved);
        self.improvements += 1;
        if self.improvements >= IMPROVEMENTS_BEFORE_LEAPING && self.improvements.is_power_of_two() {
            self.leap(solved, root);
        }
    }

    /// Searches all that lies below the engine's state.
    fn depth_first(&mut self, engine: &mut Engine, root: &Root) {
        let mut restarts = Restarts::new(self.settings.restarts, &self.walk);
        while self.can_improve(self.floor) && restarts.advance(&mut self.walk, engine) {
            if restarts.are_on() {
                self.walk.brancher.prefer(&engine.store);
            }
            self.found(engine, root);
        }
        self.walk.reset(engine);
    }

    /// Halves the gap between the floor and the ceiling with short searches from the root, so that
    /// a wide objective is not walked down one unit at a time.
    fn leap(&mut self, engine: &Engine, root: &Root) {
        let mut scout = engine.clone();
        while scout.store.depth() > root.depth {
            scout.store.pop();
        }
        let mut walk = Walk::new(root.brancher.clone(), None);
        let effort = LEAST_LEAP_EFFORT + self.walk.failures / 64;
        let mut hopeless = self.floor;
        while let Some(ceiling) = self.ceiling.filter(|ceiling| ceiling - hopeless > 1) {
            let aim = hopeless + (ceiling - hopeless) / 2;
            walk.bound = Some(self.target.below(aim));
            match walk.advance(&mut scout, walk.failures + effort) {
                _ if scout.store.stop.result().is_err() => return,
                Progress::Solution => self.accept(&scout),
                Progress::Paused => hopeless = aim,
                Progress::Finished => (hopeless, self.floor) = (aim, aim),
            }
            walk.reset(&mut scout);
        }
    }

    /// Once the waiting nodes fill the memory budget, each is searched depth first in its turn.
    fn by_frontier(&mut self, engine: &mut Engine, root: &Root, strategy: Strategy) {
        let (mut frontier, mut navigator) = (Frontier::new(strategy), Navigator::new(engine));
        frontier.push(self.floor, (Path::default(), Cursor::default()));
        while let Some((cost, (path, cursor))) = frontier.pop() {
            if self.can_improve(cost) && navigator.visit(engine, &mut self.walk.brancher, &path) {
                if frontier.bytes() + navigator.bytes() > self.settings.memory {
                    self.depth_first(engine, root);
                } else {
                    let mut children = self.expand(engine, root, cursor);
                    if strategy == Strategy::BestFirst {
                        children.reverse();
                    }
                    for (cost, choice, cursor) in children.into_iter().flatten() {
                        frontier.push(cost, (navigator.extend(&path, choice), cursor));
                    }
                }
            }
            if engine.store.stop.result().is_err() {
                let least =
                    frontier.least_cost().into_iter().chain(self.ceiling).fold(cost, i128::min);
                self.floor = self.floor.max(least);
                return;
            }
        }
    }

    /// The branches of the engine's state that may hold a better solution, with their costs.
    fn expand(
        &mut self,
        engine: &mut Engine,
        root: &Root,
        mut cursor: Cursor,
    ) -> [Option<Child>; 2] {
        if !self.descend(engine, None) {
            return [None; 2];
        }
        let Some(pick) = self.walk.brancher.pick(engine, &mut cursor) else {
            self.found(engine, root);
            return [None; 2];
        };
        let first = self.walk.brancher.choose(&engine.store, pick);
        [first, first.opposite()].map(|choice| {
            let depth = engine.store.depth();
            self.descend(engine, Some(choice)).then(|| {
                let cost = self.target.least(&engine.store);
                self.walk.brancher.pop_to(&mut engine.store, depth);
                (cost, choice, cursor)
            })
        })
    }

    /// Opens a level with the choice and the current bound, unless they fail.
    fn descend(&mut self, engine: &mut Engine, choice: Option<Choice>) -> bool {
        let mut choices = choice.into_iter().chain(self.walk.bound);
        let consistent = engine.descend(|store| choices.try_for_each(|choice| choice.apply(store)));
        if consistent {
            self.walk.brancher.notice(&engine.store, engine.store.depth());
        } else {
            self.walk.failures += 1;
            self.walk.brancher.learn(engine);
        }
        consistent
    }
}

type Child = (i128, Choice, Cursor);

/// What it takes to start another search at the top.
struct Root {
    depth: usize,
    brancher: Brancher,
}
