//! The search that the flags ask for.

use super::Flags;
use super::report::{self, record, seconds};
use crate::failure::{Failure, Result};
use crate::messages::note;
use cp_core::{Cancel, Constraint, Error, Labeling, Model, Selection, Solution, Solver};
use cp_formats::flatzinc::FlatZinc;
use std::time::Instant;

/// The magnitudes to which unbounded variables are confined, in turn.
const MAGNITUDES: [i64; 3] = [1_000, 1_000_000, 2_000_000_000];

pub(super) struct Search<'a> {
    flags: &'a Flags,
    flatzinc: &'a FlatZinc,
    cancel: &'a Cancel,
    started: Instant,
    found: u64,
    best: Option<i64>,
    nodes: u64,
    failures: u64,
    /// Why a solution could not be printed.
    fault: Option<Failure>,
}

impl<'a> Search<'a> {
    pub(super) fn new(flags: &'a Flags, flatzinc: &'a FlatZinc, cancel: &'a Cancel) -> Self {
        let started = Instant::now();
        Self {
            flags,
            flatzinc,
            cancel,
            started,
            found: 0,
            best: None,
            nodes: 0,
            failures: 0,
            fault: None,
        }
    }

    /// Says whether the search was complete.
    pub(super) fn run(mut self) -> Result<bool> {
        let outcome = match self.solve(self.flatzinc.model(), true) {
            Err(Error::Unbounded(name)) => self.solve_confined(&name),
            outcome => outcome,
        };
        record("nodes", self.nodes);
        record("failures", self.failures);
        record("solveTime", seconds(self.started));
        self.flags.log(format_args!("searched {} nodes", self.nodes), self.started);
        self.fault.map_or(outcome.map_err(Failure::from), Err)
    }

    /// Looks for solutions with small values. That proves nothing, unless the need to beat the best
    /// of them bounds every variable.
    fn solve_confined(&mut self, name: &str) -> cp_core::Result<bool> {
        for magnitude in MAGNITUDES {
            note(format_args!(
                "warning: {name} is unbounded, so only values within -{magnitude}..{magnitude} are \
                 tried: give it a finite domain"
            ));
            let limits =
                self.flatzinc.unbounded().iter().map(|var| var.is_in(-magnitude..=magnitude));
            let best_before = self.best;
            match self.solve(&self.model_with(limits), false) {
                Err(Error::Overflow(_)) if self.found > 0 => break,
                outcome => outcome?,
            };
            if self.best != best_before {
                match self.solve(&self.model_with([]), true) {
                    Err(Error::Unbounded(_) | Error::Overflow(_)) => {}
                    outcome => return outcome,
                }
            } else if self.found > 0 {
                break;
            }
        }
        Ok(false)
    }

    /// The model with these constraints, and without the solutions that are no better than the best.
    fn model_with(&self, constraints: impl IntoIterator<Item = Constraint>) -> Model {
        let mut model = self.flatzinc.model().clone();
        let better = self.best.and_then(|best| self.flatzinc.better_than(best));
        constraints.into_iter().chain(better).for_each(|constraint| model.post(constraint));
        model
    }

    /// Searches `model`, which is `whole` if it has every solution that is still wanted.
    fn solve(&mut self, model: &Model, whole: bool) -> cp_core::Result<bool> {
        let mut solver = (model.solver().threads(self.flags.parallel))
            .seed(self.flags.random_seed as u64)
            .cancel_with(self.cancel);
        if self.flags.free_search {
            solver = solver.labeling(Labeling::new().select(Selection::DomWdeg)).restarts(true);
        }
        let outcome =
            if model.has_objective() { self.optimize(&solver, whole) } else { self.list(&solver) };
        let stats = solver.stats();
        self.nodes += stats.nodes;
        self.failures += stats.failures;
        outcome
    }

    fn list(&mut self, solver: &Solver<'_>) -> cp_core::Result<bool> {
        let wanted = match (self.flags.num_solutions, self.flags.all_solutions) {
            (Some(0), _) | (None, true) => u64::MAX,
            (number, _) => number.unwrap_or(1),
        };
        for solution in solver.solutions()? {
            self.report(&solution?, true);
            if self.found == wanted || self.fault.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn optimize(&mut self, solver: &Solver<'_>, whole: bool) -> cp_core::Result<bool> {
        let at_once = self.flags.all_solutions || self.flags.intermediate;
        let optimum = solver.optimize(|solution| {
            self.report(solution, at_once);
            self.best = solution.objectives().first().copied();
            if let Some(best) = self.best {
                record("objective", best);
                self.flags.log(format_args!("objective {best}"), self.started);
            }
        })?;
        if let Some(bound) =
            if optimum.proven { self.best } else { optimum.bound }.filter(|_| whole)
        {
            record("objectiveBound", bound);
        }
        if optimum.proven { Ok(true) } else { Err(Error::Stopped) }
    }

    fn report(&mut self, solution: &Solution, at_once: bool) {
        self.found += 1;
        let lines = self.flatzinc.solution(|var| solution.value(var));
        if let Err(fault) = report::solution(lines, at_once) {
            self.fault = Some(fault);
            self.cancel.cancel();
        }
    }
}
