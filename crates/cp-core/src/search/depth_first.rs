//! Depth-first search on an explicit stack, which can pause and go on.

use super::brancher::{Brancher, Cursor, Halving, Pick, Stage};
use super::choice::Choice;
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Branching, Relation, Var};

/// Under a ranking, a level with more changes than this is not reused: it would be read again.
const MOST_CHANGES_REREAD: usize = 32;

/// Why [`Walk::advance`] returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// Every variable is fixed.
    Solution,
    /// The limit on failures was reached, or a subtree was taken over.
    Paused,
    /// Nothing is left, or the run was stopped. The engine is as it was before the walk.
    Finished,
}

/// A node whose second branch is still to come.
struct Frame {
    pick: Pick,
    choice: Choice,
    cursor: Cursor,
    depth: usize,
    /// How many of the counted variables were known to be fixed here.
    counted_fixed: usize,
}

pub(crate) struct Walk {
    pub(crate) brancher: Brancher,
    frames: Vec<Frame>,
    /// The engine's depth before the walk, once that has begun.
    base: Option<usize>,
    /// If given, solutions that agree in these variables may be skipped.
    counted: Option<Vec<VarId>>,
    /// Imposed on every node. It may only get tighter.
    pub(crate) bound: Option<Choice>,
    pub(crate) failures: u64,
}

impl Walk {
    pub(crate) fn new(brancher: Brancher, counted: Option<Vec<VarId>>) -> Self {
        Self { brancher, frames: Vec::new(), base: None, counted, bound: None, failures: 0 }
    }

    /// Gives up the walk, so that the next one starts from the state that the engine has then.
    pub(crate) fn reset(&mut self, engine: &mut Engine) {
        self.frames.clear();
        if let Some(base) = self.base.take() {
            self.brancher.pop_to(&mut engine.store, base);
        }
    }

    /// Searches on to the next solution, or until `failures` reaches `failure_limit`.
    pub(crate) fn advance(&mut self, engine: &mut Engine, failure_limit: u64) -> Progress {
        self.advance_offering(engine, failure_limit, |_, _, _| false)
    }

    /// As [`Walk::advance`], but first shows `offer` each node at which a counted variable is free:
    /// its state, how many open nodes are above it, and its first branch. If `offer` answers true, it
    /// has seen to the node's whole subtree, and the walk pauses.
    pub(crate) fn advance_offering(
        &mut self,
        engine: &mut Engine,
        failure_limit: u64,
        mut offer: impl FnMut(&Engine, usize, Choice) -> bool,
    ) -> Progress {
        let (mut cursor, mut counted_fixed) = (Cursor::default(), 0);
        let mut consistent = false;
        if self.base.is_none() {
            self.base = Some(engine.store.depth());
            engine.store.push();
            consistent = self.impose(engine, None);
        }
        loop {
            let mut same_variable = None;
            while !consistent {
                if self.frames.is_empty() || engine.store.stop.result().is_err() {
                    self.reset(engine);
                    return Progress::Finished;
                }
                let Some(frame) = self.frames.pop_if(|_| self.failures < failure_limit) else {
                    return Progress::Paused;
                };
                consistent = self.second_branch(engine, &frame);
                (cursor, counted_fixed) = (frame.cursor, frame.counted_fixed);
                let enumerating = frame.pick.branching == Branching::Enumerate
                    && frame.choice.relation == Relation::Eq;
                same_variable = enumerating.then_some(frame.pick);
            }
            let store = &engine.store;
            self.brancher.notice(store, store.depth());
            if let Some(counted) = &self.counted {
                let fixed = counted[counted_fixed..].iter().take_while(|&&var| store.is_fixed(var));
                counted_fixed += fixed.count();
            }
            let same_variable = same_variable.filter(|pick| !store.is_fixed(pick.view));
            let Some(pick) = same_variable.or_else(|| self.brancher.pick(engine, &mut cursor))
            else {
                self.forget_other_witnesses();
                return Progress::Solution;
            };
            let choice = self.brancher.choose(store, pick);
            let is_open = self.counted.as_ref().is_some_and(|all| counted_fixed < all.len());
            if is_open && offer(engine, self.frames.len(), choice) {
                return Progress::Paused;
            }
            self.frames.push(Frame { pick, choice, cursor, depth: store.depth(), counted_fixed });
            engine.store.push();
            engine.nodes += 1;
            consistent = self.impose(engine, Some(choice));
        }
    }

    /// Nothing comes back to a node after its second branch, so that shares the node's level.
    /// Stepping through a billion values then needs no more memory than stepping through two.
    fn second_branch(&mut self, engine: &mut Engine, frame: &Frame) -> bool {
        let store = &mut engine.store;
        self.brancher.pop_to(store, frame.depth);
        if self.brancher.is_ranked()
            && store.changed_from(frame.depth).nth(MOST_CHANGES_REREAD).is_some()
        {
            store.push();
        }
        engine.nodes += 1;
        self.impose(engine, Some(frame.choice.opposite()))
    }

    #[inline]
    fn impose(&mut self, engine: &mut Engine, choice: Option<Choice>) -> bool {
        let mut choices = choice.into_iter().chain(self.bound);
        let chosen = choices.try_for_each(|choice| choice.apply(&mut engine.store));
        let consistent = chosen.and_then(|()| engine.propagate()).is_ok();
        if !consistent {
            self.failures += 1;
            self.brancher.learn(engine);
        }
        consistent
    }

    /// Drops the branches that could only complete the same counted values in another way.
    fn forget_other_witnesses(&mut self) {
        if let Some(counted) = &self.counted {
            while self.frames.pop_if(|frame| frame.counted_fixed == counted.len()).is_some() {}
        }
    }
}

/// The failures allowed before each restart. They grow without end, so the search stays complete.
pub(crate) struct Restarts {
    allowance: Option<u64>,
    failure_limit: u64,
}

impl Restarts {
    const FIRST_ALLOWANCE: u64 = 128;

    /// Restarts if they are wanted and the brancher would not just repeat itself.
    pub(crate) fn new(wanted: bool, walk: &Walk) -> Self {
        let allowance = (wanted && walk.brancher.varies()).then_some(Self::FIRST_ALLOWANCE);
        Self { allowance, failure_limit: allowance.map_or(u64::MAX, |more| walk.failures + more) }
    }

    pub(crate) fn are_on(&self) -> bool {
        self.allowance.is_some()
    }

    /// As [`Walk::advance`], but starts over instead of pausing. Says whether it found a solution.
    pub(crate) fn advance(&mut self, walk: &mut Walk, engine: &mut Engine) -> bool {
        self.advance_until(walk, engine, u64::MAX) == Progress::Solution
    }

    /// As [`Walk::advance`], with restarts on the way.
    pub(crate) fn advance_until(
        &mut self,
        walk: &mut Walk,
        engine: &mut Engine,
        failure_limit: u64,
    ) -> Progress {
        loop {
            match walk.advance(engine, self.failure_limit.min(failure_limit)) {
                Progress::Paused if walk.failures >= self.failure_limit => walk.reset(engine),
                progress => return progress,
            }
            if let Some(allowance) = &mut self.allowance {
                *allowance = allowance.saturating_add(*allowance / 2);
                self.failure_limit = walk.failures.saturating_add(*allowance);
            }
        }
    }
}

/// Opens a level in which variables of the model have these values, unless that fails.
pub(crate) fn assign(engine: &mut Engine, values: impl IntoIterator<Item = (Var, i64)>) -> bool {
    let views = engine.problem.views.clone();
    engine.descend(|store| {
        values.into_iter().try_for_each(|(var, value)| store.fix(views[var.id()], value))
    })
}

/// Looks for any solution. On success every variable is fixed, with levels open for the caller to
/// pop. Otherwise the engine is as it was; a stopped run fails too.
pub(crate) fn find_witness(engine: &mut Engine) -> bool {
    let rest = Stage::rest(&engine.store);
    if rest.items.is_empty() {
        return true;
    }
    let mut walk = Walk::new(Brancher::new(vec![rest], &engine.store, Halving::Always, 0), None);
    Restarts::new(true, &walk).advance(&mut walk, engine)
}
