//! Shrinking a conflict by QuickXplain (Junker), with the planner to decide each subset.

use super::rotation::{Rotation, Standing};
use crate::base::Settings;
use crate::model::Posted;
use crate::{Domain, Error, Model, Result, Solver};
use std::time::{Duration, Instant};

/// An unbounded variable is looked for within these distances of zero, the nearest first.
const WINDOWS: [i64; 4] = [1 << 6, 1 << 15, 1 << 30, 1 << 61];
/// The time allowed for each. In a wide one, even propagation alone may never end.
const WINDOW_TIME: Duration = Duration::from_millis(500);
/// The least time allowed for listing one solution, which only saves later work.
const LISTING_TIME: Duration = Duration::from_millis(200);

/// Whether there is a solution, by whichever method the planner finds quickest.
pub(super) fn is_satisfiable(solver: Solver<'_>) -> Result<bool> {
    if solver.model.has_weights() {
        let mut plain = solver.model().clone();
        plain.factors.clear();
        return is_satisfiable(Solver::with(&plain, solver.settings));
    }
    Ok(!solver.optimal(false).unique(false).count_up_to(1)?.is_zero())
}

/// The value of each variable in the first solution.
pub(super) fn any_solution(solver: &Solver<'_>) -> Result<Option<Vec<i64>>> {
    let solution = solver.solutions()?.next().transpose()?;
    Ok(solution.map(|found| solver.model().variables().map(|var| found.value(var)).collect()))
}

enum Verdict {
    Conflict,
    Solution,
    Undecided,
}

/// Shrinks a conflict, by deciding whether subsets of it have a solution.
///
/// A constraint here is a list of posted ones, which stand or fall together.
pub(super) struct QuickXplain<'m> {
    model: &'m Model,
    members: &'m [Vec<usize>],
    /// How many constraints, at the start, may be dropped.
    suspects: usize,
    settings: Settings,
    /// The model's variables, with whichever constraints were tried last.
    subset: Model,
    /// By constraint. Those that are not dropped have no solution.
    standings: Vec<Standing>,
    rotation: Rotation<'m>,
    /// Whether some subset was taken to have a solution without one being found.
    undecided: bool,
    /// Is told of each smaller conflict.
    report: &'m mut dyn FnMut(Vec<usize>),
}

impl<'m> QuickXplain<'m> {
    pub(super) fn new(
        solver: &'m Solver<'_>,
        members: &'m [Vec<usize>],
        suspects: usize,
        report: &'m mut dyn FnMut(Vec<usize>),
    ) -> Self {
        let model = solver.model();
        let mut subset = model.clone();
        subset.objectives.clear();
        subset.factors.clear();
        subset.phases.clear();
        subset.symmetries.clear();
        subset.label(subset.counted());
        let mut standings = vec![Standing::Needed; members.len()];
        standings[..suspects].fill(Standing::Suspect);
        Self {
            model,
            members,
            suspects,
            settings: Settings { optimal: false, unique: false, ..solver.settings.clone() },
            subset,
            standings,
            rotation: Rotation::new(model, members),
            undecided: false,
            report,
        }
    }

    /// Drops every constraint that it can, and says whether the rest were all shown to be needed.
    pub(super) fn shrink(&mut self) -> Result<bool> {
        let all = self.conflict();
        (self.report)(all.clone());
        if self.suspects < self.members.len() && self.try_to_drop(&all)? {
            return Ok(true);
        }
        // A constraint that is wrongly called redundant may be the very cause.
        let is_redundant = |&at: &usize| self.model.constraints[at].redundant;
        let mut redundant = all;
        redundant.retain(|&index| self.members[index].iter().all(is_redundant));
        self.try_to_drop(&redundant)?;
        self.explain(&self.conflict())?;
        Ok(!self.undecided || self.confirm()?)
    }

    fn solver(&self) -> Solver<'_> {
        Solver::with(&self.subset, self.settings.clone())
    }

    pub(super) fn conflict(&self) -> Vec<usize> {
        (0..self.suspects).filter(|&at| self.standings[at] != Standing::Dropped).collect()
    }

    /// QuickXplain: drops all that it can of `block`, the latest first, given that the whole of it
    /// cannot go. It recurses only as deep as halving takes.
    fn explain(&mut self, block: &[usize]) -> Result<()> {
        if block.len() <= 1 {
            return Ok(());
        }
        let (earlier, later) = block.split_at(block.len() / 2);
        if self.try_to_drop(later)? {
            return self.explain(earlier);
        }
        self.explain(later)?;
        if self.try_to_drop(earlier)? { Ok(()) } else { self.explain(earlier) }
    }

    /// Drops what an undecided subset left in needlessly, and says whether the rest is all needed.
    fn confirm(&mut self) -> Result<bool> {
        self.undecided = false;
        for suspect in self.conflict().into_iter().rev() {
            self.try_to_drop(&[suspect])?;
        }
        Ok(!self.undecided)
    }

    /// Drops `block` if the rest is proven to conflict without it, and says whether it did.
    fn try_to_drop(&mut self, block: &[usize]) -> Result<bool> {
        let has = |standing| block.iter().any(|&index| self.standings[index] == standing);
        if has(Standing::Needed) || !has(Standing::Suspect) {
            return Ok(!has(Standing::Needed));
        }
        let began = Instant::now();
        match (self.decide_without(block)?, block) {
            (Verdict::Conflict, _) => return Ok(true),
            (Verdict::Undecided, _) => self.undecided = true,
            (Verdict::Solution, &[broken]) => {
                self.standings[broken] = Standing::Needed;
                // A find saves a search, so it is worth as much time.
                self.rotate(broken, began.elapsed())?;
            }
            (Verdict::Solution, _) => {}
        }
        Ok(false)
    }

    /// Looks for more needed constraints near a solution of the last subset, which lacks `broken`.
    fn rotate(&mut self, broken: usize, patience: Duration) -> Result<()> {
        let listed = any_solution(&self.solver().time_limit(LISTING_TIME.max(2 * patience)));
        let stop = self.settings.stop();
        if let Ok(Some(values)) = listed
            && self.rotation.spread(broken, values, &mut self.standings, patience, &stop)
        {
            self.try_to_drop_every_suspect()?;
        }
        Ok(())
    }

    /// If the needed constraints conflict by themselves, one search clears all that lie between.
    fn try_to_drop_every_suspect(&mut self) -> Result<()> {
        let mut suspects = self.conflict();
        suspects.retain(|&index| self.standings[index] == Standing::Suspect);
        if suspects.len() > 1 {
            self.decide_without(&suspects)?;
        }
        Ok(())
    }

    /// Decides the conflict less `block`, which stays dropped if that still conflicts.
    fn decide_without(&mut self, block: &[usize]) -> Result<Verdict> {
        let mut standings = self.standings.clone();
        block.iter().for_each(|&index| standings[index] = Standing::Dropped);
        self.subset.constraints = (self.members.iter().zip(&standings))
            .filter(|(_, standing)| **standing != Standing::Dropped)
            .flat_map(|(places, _)| places.iter().map(|&at| &self.model.constraints[at]))
            .map(|posted| Posted { redundant: false, ..posted.clone() })
            .collect();
        let verdict = self.decide()?;
        if let Verdict::Conflict = verdict {
            self.standings = standings;
            let conflict = self.conflict();
            (self.report)(conflict);
        }
        Ok(verdict)
    }

    fn decide(&mut self) -> Result<Verdict> {
        self.settings.stop().check()?;
        self.set_domains(&Domain::all());
        match is_satisfiable(self.solver()) {
            Err(Error::Unbounded(_) | Error::Overflow(_)) => {}
            decided => return Ok(if decided? { Verdict::Solution } else { Verdict::Conflict }),
        }
        for reach in WINDOWS {
            self.set_domains(&Domain::from(-reach..=reach));
            match any_solution(&self.solver().time_limit(WINDOW_TIME)) {
                Ok(Some(_)) => return Ok(Verdict::Solution),
                Ok(None) | Err(Error::Unbounded(_) | Error::Overflow(_)) => {}
                Err(Error::Stopped) => break,
                Err(error) => return Err(error),
            }
        }
        self.settings.stop().check().map(|()| Verdict::Undecided)
    }

    /// Keeps unbounded variables within `window`, and fixes those that no constraint mentions.
    fn set_domains(&mut self, window: &Domain) {
        self.subset.variables.iter_mut().for_each(|variable| variable.domain = Domain::from([0]));
        for var in self.subset.constraints.iter().flat_map(|posted| posted.constraint.variables()) {
            let declared = &self.model.variables[var.id()].domain;
            self.subset.variables[var.id()].domain = if declared.is_bounded() {
                declared.clone()
            } else {
                declared.intersection(window)
            };
        }
    }
}
