//! Why a model has no solution: a minimal conflict, by QuickXplain and model rotation.

mod rotation;
#[cfg(test)]
mod tests;

use crate::base::Settings;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::model::Posted;
use crate::search::find_witness;
use crate::{Domain, Error, Model, Result, Solver, Stats};
use rotation::{Rotation, Standing};
use std::fmt;
use std::time::{Duration, Instant};

/// An unbounded variable is looked for within these distances of zero, the nearest first.
const WINDOWS: [i64; 4] = [1 << 6, 1 << 15, 1 << 30, 1 << 61];
/// The time allowed for each. In a wide one, even propagation alone may never end.
const WINDOW_TIME: Duration = Duration::from_millis(500);

/// Posted constraints that cannot hold together, though any fewer of them can.
///
/// It prints as one CLP(FD) goal: the domains of their variables, and then the constraints.
#[derive(Debug, Clone)]
pub struct Conflict {
    text: String,
    constraints: Vec<usize>,
    goals: Vec<String>,
    minimal: bool,
}

impl Conflict {
    /// The places of the constraints in posting order, from 0. None if a domain is empty.
    pub fn constraints(&self) -> &[usize] {
        &self.constraints
    }

    /// Each constraint as CLP(FD) text.
    pub fn goals(&self) -> &[String] {
        &self.goals
    }

    /// Whether each constraint was shown to be needed. One may be kept on suspicion, if without it
    /// a variable is unbounded and no solution was found.
    pub fn is_minimal(&self) -> bool {
        self.minimal
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Model {
    /// Why there is no solution: [`Solver::why`] with the default settings.
    pub fn why(&self) -> Result<Option<Conflict>> {
        self.solver().why()
    }
}

impl Solver<'_> {
    /// A minimal set of posted constraints that has no solution, or `None` if the model has one.
    /// Where there are several, it prefers the constraints that were posted first.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let (x, y) = (model.var("X", 1..=5), model.var("Y", 1..=5));
    /// model.post(x.lt(y));
    /// model.post(x.ne(3));
    /// model.post(y.lt(x));
    /// assert_eq!(model.why()?.unwrap().goals(), ["X #< Y", "Y #< X"]);
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn why(&self) -> Result<Option<Conflict>> {
        let model = &*self.model;
        model.validate()?;
        if let Some(empty) =
            model.variables().find(|var| model.variables[var.id()].domain.is_empty())
        {
            let text = format!("{} in {}.", model.var_text(empty), Domain::empty());
            return Ok(Some(Conflict {
                text,
                constraints: Vec::new(),
                goals: Vec::new(),
                minimal: true,
            }));
        }
        if any_solution(self)?.is_some() {
            return Ok(None);
        }
        let mut oracle = Oracle::new(self);
        // A constraint that is wrongly called redundant may be the very cause.
        let mut redundant = oracle.conflict();
        redundant.retain(|&index| model.constraints[index].redundant);
        oracle.try_to_drop(&redundant)?;
        oracle.explain(&oracle.conflict())?;
        let minimal = !oracle.undecided || oracle.confirm()?;
        let constraints = oracle.conflict();
        let goals = constraints.iter().map(|&index| model.goal_text(index)).collect();
        let text = model.excerpt(&constraints).trim_end().to_owned();
        Ok(Some(Conflict { text, constraints, goals, minimal }))
    }
}

/// The value of each variable in some solution.
fn any_solution(solver: &Solver) -> Result<Option<Vec<i64>>> {
    let stop = solver.settings.stop();
    let engine = Engine::new(solver.problem(Purpose::LIST, &stop)?, &stop);
    let solution = engine.ok().and_then(|mut engine| {
        let found = find_witness(&mut engine);
        solver.settings.record(&Stats { nodes: engine.nodes, ..Stats::default() });
        found.then(|| engine.problem.views.iter().map(|&view| engine.store.min(view)).collect())
    });
    stop.result().map(|()| solution)
}

enum Verdict {
    Conflict,
    Solution(Vec<i64>),
    Undecided,
}

/// Shrinks a conflict, by deciding whether subsets of it have a solution.
struct Oracle<'m> {
    model: &'m Model,
    settings: Settings,
    /// The model's variables, with whichever constraints were tried last.
    subset: Model,
    /// By constraint. Those that are not dropped have no solution.
    standings: Vec<Standing>,
    rotation: Rotation<'m>,
    /// Whether some subset was taken to have a solution without one being found.
    undecided: bool,
}

impl<'m> Oracle<'m> {
    fn new(solver: &'m Solver<'_>) -> Self {
        let model = solver.model();
        let mut subset = model.clone();
        subset.objectives.clear();
        subset.phases.clear();
        subset.label(subset.counted());
        Self {
            model,
            settings: solver.settings.clone(),
            subset,
            standings: vec![Standing::Suspect; model.constraints.len()],
            rotation: Rotation::new(model),
            undecided: false,
        }
    }

    fn solver(&self) -> Solver<'_> {
        Solver::with(&self.subset, self.settings.clone())
    }

    fn conflict(&self) -> Vec<usize> {
        (0..self.standings.len()).filter(|&at| self.standings[at] != Standing::Dropped).collect()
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
            (Verdict::Solution(values), &[broken]) => {
                self.standings[broken] = Standing::Needed;
                // A find saves a search, so it is worth as much time.
                let (patience, stop) = (began.elapsed(), self.settings.stop());
                if self.rotation.spread(broken, values, &mut self.standings, patience, &stop) {
                    self.try_to_drop_every_suspect()?;
                }
            }
            (Verdict::Solution(_), _) => {}
        }
        Ok(false)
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
        let posted = self.model.constraints.iter().zip(&standings);
        self.subset.constraints = posted
            .filter(|(_, standing)| **standing != Standing::Dropped)
            .map(|(posted, _)| Posted { redundant: false, ..posted.clone() })
            .collect();
        let verdict = self.decide()?;
        if let Verdict::Conflict = verdict {
            self.standings = standings;
        }
        Ok(verdict)
    }

    fn decide(&mut self) -> Result<Verdict> {
        self.settings.stop().check()?;
        self.set_domains(&Domain::all());
        match any_solution(&self.solver()) {
            Err(Error::Unbounded(_) | Error::Overflow(_)) => {}
            decided => return Ok(decided?.map_or(Verdict::Conflict, Verdict::Solution)),
        }
        for reach in WINDOWS {
            self.set_domains(&Domain::from(-reach..=reach));
            match any_solution(&self.solver().time_limit(WINDOW_TIME)) {
                Ok(Some(values)) => return Ok(Verdict::Solution(values)),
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
