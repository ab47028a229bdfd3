//! The lazy list of a model's solutions.
//!
//! If uncounted variables are branched on first, the list remembers its solutions so as to repeat
//! none. Once that outgrows the memory budget, or repeats abound, the counted variables go first.

use super::classes::Classes;
use super::subtrees::Subtrees;
use crate::base::Settings;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::search::{
    Brancher, Halving, Optimizer, Progress, Restarts, SolutionLayout, Stage, Walk, stages_of,
};
use crate::store::{Store, VarId, View};
use crate::symmetry::LeastTest;
use crate::{Model, Result, Solution, Solver, Stats};
use std::sync::Arc;

/// Roughly what a hash set spends on an entry, beside its values.
const ENTRY_OVERHEAD: usize = 48;
/// The repeats put up with before the first solution, and for each further one.
const FIRST_REPEATS: u64 = 1 << 12;
const REPEATS_PER_SOLUTION: u64 = 16;

/// The solutions of a model in labeling order, each found when it is asked for.
///
/// A run that is stopped gives one error and then ends.
#[must_use = "solutions are found only when they are asked for"]
pub struct Solutions {
    /// `None` once there are no more.
    search: Option<Box<Listing>>,
}

impl Solutions {
    const NONE: Self = Self { search: None };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Labeling,
    /// By the objectives, and where they tie by the labeling.
    BestFirst,
}

/// Solutions come in tiers that tie in the objectives, the best first.
struct Tiers {
    optimizer: Optimizer,
    /// If uncounted variables can put a solution in several tiers, this finds its best.
    scout: Option<Engine>,
    /// Whether the engine's first level fixes the objectives.
    is_open: bool,
}

struct Listing {
    engine: Engine,
    walk: Walk,
    /// The kernel's help, if the order is fixed and each solution is reached once.
    subtrees: Option<Subtrees>,
    counted: Vec<VarId>,
    /// Taken by the first solution, which starting over after that would repeat.
    restarts: Option<Restarts>,
    repeats: Option<Repeats>,
    tiers: Option<Tiers>,
    least: Option<LeastTest>,
    layout: Arc<SolutionLayout>,
    /// The objectives' values in the solutions being listed.
    objectives: Vec<i64>,
    settings: Settings,
    recorded: (u64, u64),
}

/// Branching on an uncounted variable before the counted ones are fixed can reach a solution twice.
struct Repeats {
    listed: foldhash::HashSet<Box<[i64]>>,
    met: u64,
    /// An order that repeats nothing, to finish with once remembering costs too much.
    fallback: Option<Vec<Stage<View>>>,
}

impl Model {
    /// The solutions in labeling order: [`Solver::solutions`] with the default settings.
    pub fn solutions(&self) -> Result<Solutions> {
        self.solver().solutions()
    }
}

impl Solver<'_> {
    /// The solutions in labeling order, one for each assignment to the counted variables. With an
    /// objective the best come first, as in Prolog.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let xs = model.vars("Xs", 2, 1..=2);
    /// model.post(xs[0].ne(xs[1]));
    /// let first = model.solutions()?.next().transpose()?;
    /// assert_eq!(first.unwrap().to_string(), "Xs = [1, 2]");
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn solutions(&self) -> Result<Solutions> {
        if !self.settings.optimal {
            let order = if self.model.has_objective() { Order::BestFirst } else { Order::Labeling };
            return self.distinct(order);
        }
        let Some(optimum) = self.optimal_values()? else { return Ok(Solutions::NONE) };
        let mut optima = Solver::with(&self.model_at(&optimum), self.settings.clone())
            .distinct(Order::Labeling)?;
        optima.search.iter_mut().for_each(|listing| listing.objectives.clone_from(&optimum));
        Ok(optima)
    }

    /// Every solution or, if classes are asked for, the least of each.
    pub(super) fn distinct(&self, order: Order) -> Result<Solutions> {
        if !self.settings.unique {
            return self.list(order, None);
        }
        Classes::new(self)?
            .map_or(Ok(Solutions::NONE), |classes| classes.least_members(self, order))
    }

    /// Every solution that passes the test, whatever the settings say of classes and optima.
    pub(crate) fn list(&self, order: Order, least: Option<LeastTest>) -> Result<Solutions> {
        let stop = self.settings.stop();
        let purpose = if order == Order::BestFirst { Purpose::OPTIMIZE } else { Purpose::LIST };
        let Some(engine) = self.root(purpose, &stop)? else { return Ok(Solutions::NONE) };
        let views = &engine.problem.views;
        let counted: Vec<_> = self.model.counted().iter().map(|var| views[var.id()].var).collect();
        let stages = stages_of(&self.model, self.settings.labeling);
        let stages: Vec<_> = stages.iter().map(|stage| stage.compiled(&engine)).collect();
        let repeats = witnesses_last(&stages, &counted, &engine).map(|fallback| Repeats {
            listed: foldhash::HashSet::default(),
            met: 0,
            fallback: Some(fallback),
        });
        let tiers = (order == Order::BestFirst).then(|| {
            let optimizer = Optimizer::new(&self.model, &self.settings, &engine);
            let wavers =
                optimizer.targets.iter().any(|target| engine.problem.is_witness(target.view.var));
            Tiers { optimizer, scout: wavers.then(|| engine.clone()), is_open: false }
        });
        let walk = walk_over(stages, &counted, &engine.store, self.settings.seed);
        let layout = SolutionLayout::new(&self.model);
        let may_repeat = repeats.is_some() || tiers.as_ref().is_some_and(|own| own.scout.is_some());
        let subtrees = (walk.brancher.fixed_order(&counted, &engine.store).filter(|_| !may_repeat))
            .and_then(|order| Subtrees::new(order, &layout, &self.settings));
        let listing = Listing {
            subtrees,
            restarts: Some(Restarts::new(self.settings.restarts, &walk)),
            engine,
            walk,
            counted,
            repeats,
            tiers,
            least,
            layout,
            objectives: Vec::new(),
            settings: self.settings.clone(),
            recorded: (0, 0),
        };
        Ok(Solutions { search: Some(Box::new(listing)) })
    }
}

fn walk_over(mut stages: Vec<Stage<View>>, counted: &[VarId], root: &Store, seed: u64) -> Walk {
    stages.push(Stage::rest(root));
    let brancher = Brancher::new(stages, root, Halving::WhereOrderIsKept, seed);
    Walk::new(brancher, Some(counted.to_vec()))
}

/// The stages with their witnesses put off to the end, if any comes before a counted variable.
fn witnesses_last(
    stages: &[Stage<View>],
    counted: &[VarId],
    engine: &Engine,
) -> Option<Vec<Stage<View>>> {
    let mut awaited: foldhash::HashSet<_> =
        counted.iter().copied().filter(|&var| !engine.store.is_fixed(var)).collect();
    let is_witness =
        |view: &View| engine.problem.is_witness(view.var) && !engine.store.is_fixed(*view);
    let too_early = stages.iter().any(|stage| {
        let too_early = !awaited.is_empty() && stage.items.iter().any(is_witness);
        stage.items.iter().for_each(|view| _ = awaited.remove(&view.var));
        too_early
    });
    let without_witnesses = stages.iter().map(|stage| Stage {
        items: stage.items.iter().copied().filter(|view| !is_witness(view)).collect(),
        labeling: stage.labeling,
    });
    too_early.then(|| without_witnesses.chain(stages.iter().cloned()).collect())
}

impl Listing {
    fn next(&mut self) -> Result<Option<Solution>> {
        while self.open_tier()? {
            let found = match self.restarts.take().filter(Restarts::are_on) {
                Some(mut restarts) => (restarts.advance(&mut self.walk, &mut self.engine))
                    .then(|| Solution::read(&self.layout, &self.engine)),
                None => self.advance(),
            };
            self.engine.store.stop.result()?;
            let Some(mut solution) = found else {
                let Some(tiers) = &mut self.tiers else { break };
                tiers.is_open = false;
                self.walk.brancher.pop_to(&mut self.engine.store, 0);
                continue;
            };
            solution.objectives.clone_from(&self.objectives);
            if !self.belongs_to_a_better_tier()?
                && !self.is_repeat()
                && self.least.as_mut().map_or(Ok(true), |least| least.passes(&solution.values))?
            {
                return Ok(Some(solution));
            }
        }
        Ok(None)
    }

    /// Searches on to the next solution, and keeps [`Solver::stats`] current on the way.
    fn advance(&mut self) -> Option<Solution> {
        const FAILURES_BETWEEN_RECORDS: u64 = 256;
        loop {
            let Self { walk, engine, subtrees, .. } = self;
            if let Some(solution) = subtrees.as_mut().and_then(Subtrees::next) {
                return Some(solution).filter(|_| !engine.store.stop.poll());
            }
            let pause = walk.failures + FAILURES_BETWEEN_RECORDS;
            let progress = walk.advance_offering(engine, pause, |engine, depth, choice| {
                subtrees.as_mut().is_some_and(|subtrees| subtrees.offer(engine, depth, choice))
            });
            match progress {
                Progress::Paused => self.record(),
                Progress::Solution => return Some(Solution::read(&self.layout, &self.engine)),
                Progress::Finished => return None,
            }
        }
    }

    /// Fixes the objectives at their next best values, if that is due. Says whether any are left.
    fn open_tier(&mut self) -> Result<bool> {
        let Self { engine, objectives, .. } = self;
        let Some(Tiers { optimizer, is_open: is_open @ false, .. }) = &mut self.tiers else {
            return Ok(true);
        };
        let best = if objectives.is_empty() {
            optimizer.best(engine)
        } else {
            optimizer.next_best(engine, objectives)
        };
        let Some(best) = best? else { return Ok(false) };
        *objectives = best.objectives;
        *is_open = engine.descend(|store| optimizer.fix(store, objectives));
        self.walk.brancher.notice(&engine.store, 1);
        engine.store.stop.result().map(|()| *is_open)
    }

    fn belongs_to_a_better_tier(&mut self) -> Result<bool> {
        let Some(Tiers { optimizer, scout: Some(scout), .. }) = &mut self.tiers else {
            return Ok(false);
        };
        let solved = &self.engine.store;
        if !scout.descend(|store| {
            self.counted.iter().try_for_each(|&var| store.fix(var, solved.min(var)))
        }) {
            return solved.stop.result().map(|()| false);
        }
        let best = optimizer.best(scout)?;
        scout.store.pop();
        Ok(best.is_some_and(|best| best.objectives != self.objectives))
    }

    fn is_repeat(&mut self) -> bool {
        let Some(Repeats { listed, met, fallback }) = &mut self.repeats else { return false };
        let key: Box<[i64]> = self.counted.iter().map(|&var| self.engine.store.min(var)).collect();
        if fallback.is_none() {
            return listed.contains(&key);
        }
        let repeated = !listed.insert(key);
        *met += u64::from(repeated);
        let bytes = listed.len() * (size_of::<i64>() * self.counted.len() + ENTRY_OVERHEAD);
        let tolerated = FIRST_REPEATS + REPEATS_PER_SOLUTION * listed.len() as u64;
        if let Some(stages) = fallback.take_if(|_| bytes > self.settings.memory || *met > tolerated)
        {
            self.walk.reset(&mut self.engine);
            let (failures, root) = (self.walk.failures, &self.engine.problem.initial);
            self.walk = walk_over(stages, &self.counted, root, self.settings.seed);
            self.walk.failures = failures;
        }
        repeated
    }

    fn record(&mut self) {
        let now = (self.engine.nodes, self.walk.failures);
        let before = std::mem::replace(&mut self.recorded, now);
        let (nodes, failures) = (now.0 - before.0, now.1 - before.1);
        if now != before {
            self.settings.record(&Stats { nodes, failures, ..Stats::default() });
        }
    }
}

impl Iterator for Solutions {
    type Item = Result<Solution>;

    fn next(&mut self) -> Option<Self::Item> {
        let search = self.search.as_mut()?;
        let next = search.next().transpose();
        search.record();
        if !matches!(next, Some(Ok(_))) {
            self.search = None;
        }
        next
    }
}

impl std::iter::FusedIterator for Solutions {}

impl std::fmt::Debug for Solutions {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Solutions").finish_non_exhaustive()
    }
}
