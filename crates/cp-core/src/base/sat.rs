//! A SAT solver (the `batsat` library), under budgets that are the same on every machine.

use super::Stop;
use super::costs::{SAT_CONFLICT_NANOS, SAT_PROPAGATION_NANOS};
use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use smallvec::SmallVec;

/// A Boolean variable's number twice, and one more for its negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Literal(pub(crate) u32);

pub(crate) type Clause = SmallVec<[Literal; 4]>;

impl Literal {
    /// The literal that says that `var` is `truth`.
    pub(crate) fn new(var: usize, truth: bool) -> Self {
        Self(2 * var as u32 + u32::from(!truth))
    }

    pub(crate) fn var(self) -> usize {
        self.0 as usize / 2
    }

    pub(crate) fn truth(self) -> bool {
        self.0 & 1 == 0
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    fn foreign(self) -> Lit {
        Lit::new(batsat::Var::unsafe_from_idx(self.var() as u32), self.truth())
    }
}

impl std::ops::Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

struct Budget {
    conflicts: u64,
    stop: Stop,
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            let is_stopped = self.conflicts.is_multiple_of(64) && self.stop.poll();
            self.conflicts = if is_stopped { 0 } else { self.conflicts.saturating_sub(1) };
        }
    }

    fn stop(&self) -> bool {
        self.conflicts == 0
    }
}

pub(crate) struct Sat {
    solver: batsat::Solver<Budget>,
    buffer: Vec<Lit>,
}

impl Sat {
    /// If `is_varied`, its solutions differ from one another as much as chance makes them.
    pub(crate) fn new(vars: usize, is_varied: bool, stop: &Stop) -> Self {
        let options =
            SolverOpts { rnd_pol: is_varied, min_learnts_lim: 1000, ..Default::default() };
        let mut solver = batsat::Solver::new(options, Budget { conflicts: 0, stop: stop.clone() });
        (0..vars).for_each(|_| _ = solver.new_var_default());
        Self { solver, buffer: Vec::new() }
    }

    pub(crate) fn add(&mut self, clause: impl IntoIterator<Item = Literal>) {
        self.buffer.clear();
        self.buffer.extend(clause.into_iter().map(Literal::foreign));
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    /// Whether the clauses and the assumptions can hold, unless that takes more conflicts than
    /// about `nanos` allow, or the run is stopped.
    pub(crate) fn solve(&mut self, assumptions: &[Literal], nanos: f64) -> Option<bool> {
        if self.solver.cb().stop.poll() {
            return None;
        }
        self.buffer.clear();
        self.buffer.extend(assumptions.iter().map(|literal| literal.foreign()));
        self.solver.cb_mut().conflicts = ((nanos / self.conflict_nanos()) as u64).max(8);
        match self.solver.solve_limited(&self.buffer) {
            answer if answer == lbool::UNDEF => None,
            answer => Some(answer == lbool::TRUE),
        }
    }

    /// What a conflict may take, with the propagation that leads to it.
    fn conflict_nanos(&self) -> f64 {
        SAT_CONFLICT_NANOS + SAT_PROPAGATION_NANOS * f64::from(self.solver.num_vars()) / 16.0
    }

    pub(crate) fn conflicts(&self) -> u64 {
        self.solver.num_conflicts()
    }

    /// The nominal time that it has taken.
    pub(crate) fn nanos(&self) -> f64 {
        let steps = self.solver.num_propagations() + self.solver.num_decisions();
        steps as f64 * SAT_PROPAGATION_NANOS + self.conflicts() as f64 * SAT_CONFLICT_NANOS
    }

    /// Whether the literal holds in the solution that has just been found.
    pub(crate) fn holds(&self, literal: Literal) -> bool {
        self.solver.value_lit(literal.foreign()) == lbool::TRUE
    }

    /// Whether the clauses alone have been shown to imply the literal.
    pub(crate) fn is_proven(&self, literal: Literal) -> bool {
        self.solver.value_lvl_0(literal.foreign()) == lbool::TRUE
    }

    /// Whether the refutation that has just been found needs this assumption.
    pub(crate) fn blames(&self, assumption: Literal) -> bool {
        self.solver.unsat_core_contains_var(assumption.foreign().var())
    }
}
