//! Branch and bound on one objective.
//!
//! It runs on one thread, so that it is repeatable. Wide domains and objectives are halved, not
//! stepped through. With restarts, the best solution's values are tried first.

use super::brancher::{Brancher, Cursor, Stage};
use super::choice::Choice;
use super::depth_first::{Progress, Restarts, Walk};
use super::frontier::{Frontier, Navigator, Path};
use super::{Solution, SolutionLayout};
use crate::base::Settings;
use crate::engine::Engine;
use crate::store::{Store, View};
use crate::{Labeling, Model, Relation, Strategy, ValueOrder};
use std::sync::Arc;

/// After this many improvements, and again each time they double, the search tries long leaps.
const IMPROVEMENTS_BEFORE_LEAPING: u64 = 16;
/// The failures that a leap may always spend.
const LEAST_LEAP_EFFORT: u64 = 64;
const FAILURES_BETWEEN_LOOKS: u64 = 16;

/// An objective as a cost to minimise.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) view: View,
    maximize: bool,
}

impl Target {
    pub(crate) fn all(model: &Model, engine: &Engine) -> Vec<Self> {
        let objectives = model.objectives.iter().zip(&engine.problem.objectives);
        objectives.map(|(objective, &view)| Self { view, maximize: objective.maximize }).collect()
    }

    /// The least cost that is still possible.
    pub(crate) fn least(self, store: &Store) -> i128 {
        let (min, max) = store.bounds(self.view);
        self.cost(if self.maximize { max } else { min })
    }

    pub(crate) fn cost(self, value: i64) -> i128 {
        if self.maximize { -i128::from(value) } else { value.into() }
    }

    pub(crate) fn value(self, cost: i128) -> i64 {
        (if self.maximize { -cost } else { cost }) as i64
    }

    /// The demand to beat `cost`.
    pub(crate) fn below(self, cost: i128) -> Choice {
        let relation = if self.maximize { Relation::Gt } else { Relation::Lt };
        Choice { view: self.view, relation, value: self.value(cost) }
    }

    /// The demand to do worse than `cost`.
    pub(crate) fn above(self, cost: i128) -> Choice {
        let relation = if self.maximize { Relation::Lt } else { Relation::Gt };
        Choice { view: self.view, relation, value: self.value(cost) }
    }

    /// Labels the objective from its good end.
    pub(crate) fn stage(self) -> Stage<View> {
        let order = if self.maximize { ValueOrder::Down } else { ValueOrder::Up };
        Stage { items: vec![self.view], labeling: Labeling::new().order(order) }
    }
}

/// The search for the least cost of one objective.
pub(crate) struct BranchAndBound<'a> {
    pub(crate) walk: Walk,
    pub(crate) target: Target,
    /// No solution costs less.
    pub(crate) floor: i128,
    /// What the best solution costs.
    pub(crate) ceiling: Option<i128>,
    pub(crate) best: &'a mut Option<Solution>,
    pub(crate) improvements: u64,
    pub(crate) on_better: &'a mut dyn FnMut(&Solution),
    /// Is told the engine's steps now and then, and ends a depth-first search by saying yes.
    pub(crate) is_overtaken: &'a mut dyn FnMut(u64) -> bool,
    pub(crate) layout: &'a Arc<SolutionLayout>,
    pub(crate) settings: &'a Settings,
}

impl BranchAndBound<'_> {
    /// The engine is as it was afterwards.
    pub(crate) fn run(&mut self, engine: &mut Engine) {
        let depth = engine.store.depth();
        let root = Root { depth, brancher: self.walk.brancher.clone() };
        self.walk.bound = self.ceiling.map(|cost| self.target.below(cost));
        match self.settings.strategy.unwrap_or(Strategy::DepthFirst) {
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
        while self.can_improve(self.floor) && !(self.is_overtaken)(engine.steps) {
            let pause = self.walk.failures + FAILURES_BETWEEN_LOOKS;
            match restarts.advance_until(&mut self.walk, engine, pause) {
                Progress::Finished => break,
                Progress::Paused => continue,
                Progress::Solution if restarts.are_on() => self.walk.brancher.prefer(&engine.store),
                Progress::Solution => {}
            }
            self.found(engine, root);
        }
        self.walk.reset(engine);
    }

    /// Halves the gap between the floor and the ceiling with short searches from the root, so that
    /// a wide objective is not walked down one unit at a time.
    fn leap(&mut self, engine: &Engine, root: &Root) {
        let mut scout = engine.clone();
        scout.store.pop_to(root.depth);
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
