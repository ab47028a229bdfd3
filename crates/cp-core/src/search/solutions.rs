//! The lazy list of a model's solutions.

use super::brancher::{Brancher, Halving, Stage, stages_of};
use super::walk::{Progress, Restarts, Walk};
use super::{Solution, SolutionLayout};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::Settings;
use crate::store::{VarId, View};
use crate::symmetry::Classes;
use crate::{Model, Result, Solver, Stats};
use std::sync::Arc;

/// Roughly what a hash set spends on an entry, beside its values.
const ENTRY_OVERHEAD: usize = 48;
/// The repeats put up with before the first solution, and for each further one.
const REPEATS_TOLERATED: (u64, u64) = (1 << 12, 16);

/// The solutions of a model in labeling order, each found when it is asked for.
///
/// A run that is stopped gives one error and then ends.
#[must_use = "solutions are found only when they are asked for"]
pub struct Solutions {
    /// `None` once there are no more.
    search: Option<Box<Listing>>,
}

struct Listing {
    engine: Engine,
    walk: Walk,
    counted: Vec<VarId>,
    /// Taken by the first solution, which starting over after that would repeat.
    restarts: Option<Restarts>,
    repeats: Option<Repeats>,
    classes: Option<Classes>,
    layout: Arc<SolutionLayout>,
    optimum: Vec<i64>,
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
    /// The solutions in labeling order, one for each assignment to the counted variables.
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
            return self.list(Vec::new());
        }
        match self.optimal_values()? {
            Some(optimum) => {
                Solver::with(&self.model_at(&optimum), self.settings.clone()).list(optimum)
            }
            None => Ok(Solutions { search: None }),
        }
    }

    fn list(&self, optimum: Vec<i64>) -> Result<Solutions> {
        let classes = self.settings.unique.then(|| Classes::new(self)).transpose()?;
        let stop = self.settings.stop();
        let Ok(engine) = Engine::new(self.problem(Purpose::LIST, &stop)?, &stop) else {
            return stop.result().map(|()| Solutions { search: None });
        };
        let views = &engine.problem.views;
        let counted: Vec<_> = self.model.counted().iter().map(|var| views[var.id()].var).collect();
        let stages = stages_of(self.model, self.settings.labeling);
        let stages: Vec<_> = stages.iter().map(|stage| stage.compiled(&engine)).collect();
        let repeats = witnesses_last(&stages, &counted, &engine).map(|fallback| Repeats {
            listed: foldhash::HashSet::default(),
            met: 0,
            fallback: Some(fallback),
        });
        let walk = walk_over(stages, &counted, &engine, self.settings.seed);
        let listing = Listing {
            restarts: Some(Restarts::new(self.settings.restarts, &walk)),
            engine,
            walk,
            counted,
            repeats,
            classes,
            layout: SolutionLayout::new(self.model),
            optimum,
            settings: self.settings.clone(),
            recorded: (0, 0),
        };
        Ok(Solutions { search: Some(Box::new(listing)) })
    }
}

fn walk_over(mut stages: Vec<Stage<View>>, counted: &[VarId], engine: &Engine, seed: u64) -> Walk {
    stages.push(Stage::rest(&engine.store));
    let brancher = Brancher::new(stages, &engine.store, Halving::WhereOrderIsKept, seed);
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
        loop {
            let found = match self.restarts.take() {
                Some(mut restarts) => restarts.advance(&mut self.walk, &mut self.engine),
                None => self.walk.advance(&mut self.engine, u64::MAX) == Progress::Solution,
            };
            self.engine.store.stop.result()?;
            if !found {
                return Ok(None);
            }
            let mut solution = Solution::read(&self.layout, &self.engine);
            solution.objectives.clone_from(&self.optimum);
            if !self.is_repeat()
                && self.classes.as_ref().is_none_or(|classes| classes.is_least(&solution.values))
            {
                return Ok(Some(solution));
            }
        }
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
        let tolerated = REPEATS_TOLERATED.0 + REPEATS_TOLERATED.1 * listed.len() as u64;
        if let Some(stages) = fallback.take_if(|_| bytes > self.settings.memory || *met > tolerated)
        {
            self.walk.reset(&mut self.engine);
            let failures = self.walk.failures;
            self.walk = walk_over(stages, &self.counted, &self.engine, self.settings.seed);
            self.walk.failures = failures;
        }
        repeated
    }

    fn record(&mut self) {
        let now = (self.engine.nodes, self.walk.failures);
        let before = std::mem::replace(&mut self.recorded, now);
        let (nodes, failures) = (now.0 - before.0, now.1 - before.1);
        self.settings.record(&Stats { nodes, failures, ..Stats::default() });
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
