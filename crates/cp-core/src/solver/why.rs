//! Why a model has no solution.

use crate::base::Settings;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::model::Posted;
use crate::search::find_witness;
use crate::{Domain, Error, Model, Result, Solver, Stats};
use std::fmt;
use std::time::Duration;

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
        if is_solvable(self)? {
            return Ok(None);
        }
        let mut oracle = Oracle::new(self);
        let posted = |redundant: bool| -> Vec<usize> {
            (0..model.constraints.len())
                .filter(|&index| redundant || !model.constraints[index].redundant)
                .collect()
        };
        // A constraint that is wrongly called redundant may be the very cause.
        let (needed, all) = (posted(false), posted(true));
        let suffice = needed.len() == all.len() || oracle.conflict_in(&needed)?;
        let mut constraints =
            oracle.explain(&mut Vec::new(), if suffice { &needed } else { &all })?;
        let minimal = !oracle.undecided || oracle.confirm(&mut constraints)?;
        let goals = constraints.iter().map(|&index| model.goal_text(index)).collect();
        let text = model.excerpt(&constraints).trim_end().to_owned();
        Ok(Some(Conflict { text, constraints, goals, minimal }))
    }
}

fn is_solvable(solver: &Solver) -> Result<bool> {
    let stop = solver.settings.stop();
    let found =
        Engine::new(solver.problem(Purpose::LIST, &stop)?, &stop).is_ok_and(|mut engine| {
            let found = find_witness(&mut engine);
            solver.settings.record(&Stats { nodes: engine.nodes, ..Stats::default() });
            found
        });
    stop.result().map(|()| found)
}

/// Decides whether subsets of a model's constraints have a solution.
struct Oracle<'m> {
    model: &'m Model,
    settings: Settings,
    /// The model's variables, with whichever constraints were tried last.
    subset: Model,
    /// Whether some subset was taken to have a solution without one being found.
    undecided: bool,
}

impl<'m> Oracle<'m> {
    fn new(solver: &'m Solver<'_>) -> Self {
        let mut subset = Model::clone(&solver.model);
        subset.objectives.clear();
        subset.phases.clear();
        Self { model: &solver.model, settings: solver.settings.clone(), subset, undecided: false }
    }

    fn solver(&self) -> Solver<'_> {
        Solver::with(&self.subset, self.settings.clone())
    }

    /// Whether these constraints are proven to have no solution.
    fn conflict_in(&mut self, indices: &[usize]) -> Result<bool> {
        self.settings.stop().check()?;
        let constraint = |&index: &usize| self.model.constraints[index].constraint.clone();
        self.subset.constraints = indices
            .iter()
            .map(|index| Posted { constraint: constraint(index), redundant: false })
            .collect();
        self.set_domains(&Domain::all());
        match is_solvable(&self.solver()) {
            Err(Error::Unbounded(_) | Error::Overflow(_)) => {}
            decided => return decided.map(|solvable| !solvable),
        }
        for reach in WINDOWS {
            self.set_domains(&Domain::from(-reach..=reach));
            match is_solvable(&self.solver().time_limit(WINDOW_TIME)) {
                Ok(true) => return Ok(false),
                Ok(false) | Err(Error::Unbounded(_) | Error::Overflow(_)) => {}
                Err(Error::Stopped) => break,
                Err(error) => return Err(error),
            }
        }
        self.undecided = true;
        self.settings.stop().check().map(|()| false)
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

    /// QuickXplain: the few of `candidates` that conflict with `kept`, given that all of them do
    /// and that `kept` alone has a solution. It recurses only as deep as halving takes.
    fn explain(&mut self, kept: &mut Vec<usize>, candidates: &[usize]) -> Result<Vec<usize>> {
        if candidates.len() <= 1 {
            return Ok(candidates.to_vec());
        }
        let (earlier, later) = candidates.split_at(candidates.len() / 2);
        let of_later = self.explain_with(kept, earlier, later)?;
        let mut conflict = self.explain_with(kept, &of_later, earlier)?;
        conflict.extend(of_later);
        Ok(conflict)
    }

    fn explain_with(
        &mut self,
        kept: &mut Vec<usize>,
        added: &[usize],
        candidates: &[usize],
    ) -> Result<Vec<usize>> {
        kept.extend(added);
        let enough = !added.is_empty() && self.conflict_in(kept)?;
        let needed = if enough { Vec::new() } else { self.explain(kept, candidates)? };
        kept.truncate(kept.len() - added.len());
        Ok(needed)
    }

    /// Drops what an undecided subset left in needlessly, and says whether the rest is all needed.
    fn confirm(&mut self, conflict: &mut Vec<usize>) -> Result<bool> {
        self.undecided = false;
        for place in (0..conflict.len()).rev() {
            let suspect = conflict.remove(place);
            if !self.conflict_in(conflict)? {
                conflict.insert(place, suspect);
            }
        }
        Ok(!self.undecided)
    }
}
