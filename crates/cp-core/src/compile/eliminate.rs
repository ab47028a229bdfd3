//! Removes variables that nobody reads, keeping the solutions of all the others.
//!
//! This undoes flattening: `T = X - Y, D = |T|, D ≠ 3` becomes one constraint on `X` and `Y`.
//! A counted variable goes only if its one constraint makes it a function of other counted ones.

use super::presolver::{Presolver, ZERO};
use super::{Uses, project, unfold};
use crate::engine::Flat;
use crate::store::VarId;
use smallvec::SmallVec;

/// The work allowed for any model, and for each occurrence of a variable, in evaluations.
const BASE_BUDGET: usize = 1 << 21;
const BUDGET_PER_OCCURRENCE: usize = 64;
/// A variable in more constraints than this stays, unless they are all disequalities.
const MOST_USERS: u32 = 8;
const MOST_DISEQUALITIES: u128 = 256;

struct Eliminator<'a> {
    presolver: &'a mut Presolver,
    /// `None` once removed.
    constraints: Vec<Option<Flat>>,
    scopes: Vec<SmallVec<[VarId; 4]>>,
    /// The constraints on each variable that may go, removed ones too.
    users: Vec<SmallVec<[u32; 2]>>,
    uses: Vec<u32>,
    is_needed: Vec<bool>,
    is_counted: Vec<bool>,
    waiting: Vec<VarId>,
    budget: usize,
}

/// Eliminates what it can of the variables that are not needed.
pub(super) fn eliminate(presolver: &mut Presolver, wanted: &Uses) {
    presolver.freeze();
    let [is_kept, is_counted, is_needed] =
        [&wanted.kept, &wanted.counted, &wanted.needed].map(|views| {
            let mut marks = vec![false; presolver.variable_count()];
            views.iter().for_each(|&view| marks[presolver.resolve(view).var.index()] = true);
            marks[ZERO.index()] = true;
            marks
        });
    let vars = (0..is_kept.len() as u32).map(VarId).filter(|&var| presolver.is_root(var));
    let has_auxiliaries = vars.clone().any(|var| !is_kept[var.index()]);
    let waiting: Vec<_> = vars.filter(|var| !is_needed[var.index()]).collect();
    let may_define =
        |flat: &Flat| !matches!(flat, Flat::Clause(_) | Flat::Differ { .. } | Flat::Global(..));
    let has_definitions = !waiting.is_empty() && presolver.constraints.iter().any(may_define);
    if (has_auxiliaries || has_definitions) && !presolver.infeasible {
        if has_auxiliaries {
            unfold::unfold(presolver, &is_kept);
        }
        let (users, uses) = (vec![SmallVec::new(); is_kept.len()], vec![0; is_kept.len()]);
        let (constraints, scopes) = Default::default();
        let budget = BASE_BUDGET;
        Eliminator {
            presolver,
            constraints,
            scopes,
            users,
            uses,
            is_needed,
            is_counted,
            waiting,
            budget,
        }
        .run();
    }
    presolver.thaw();
}

impl Eliminator<'_> {
    fn run(mut self) {
        self.adopt();
        self.budget += BUDGET_PER_OCCURRENCE * self.scopes.iter().map(SmallVec::len).sum::<usize>();
        while let Some(var) = self.waiting.pop() {
            // Each disequality takes few values, so it is worth a look while they could leave one.
            let most =
                self.presolver.domain(var).size().clamp(MOST_USERS.into(), MOST_DISEQUALITIES);
            if (1..=most).contains(&self.uses[var.index()].into()) && !self.presolver.is_over() {
                self.users[var.index()].retain(|&mut c| self.constraints[c as usize].is_some());
                let users: SmallVec<[_; 8]> =
                    self.users[var.index()].iter().map(|&c| c as usize).collect();
                if self.try_eliminate(var, &users) {
                    users.into_iter().for_each(|constraint| self.remove(constraint));
                    self.adopt();
                    self.presolver.mark_stale();
                }
            }
        }
        self.presolver.constraints = self.constraints.into_iter().flatten().collect();
    }

    /// Takes over what has been posted to the presolver.
    fn adopt(&mut self) {
        for flat in std::mem::take(&mut self.presolver.constraints) {
            let mut scope = SmallVec::<[_; 4]>::new();
            flat.for_each_var(|var| scope.push(var));
            scope.retain(|var| *var != ZERO);
            scope.sort_unstable();
            scope.dedup();
            // Posting may have made an auxiliary of its own. It stays for now.
            for var in scope.iter().filter(|var| self.is_needed.get(var.index()) == Some(&false)) {
                self.users[var.index()].push(self.constraints.len() as u32);
                self.uses[var.index()] += 1;
            }
            self.scopes.push(scope);
            self.constraints.push(Some(flat));
        }
    }

    fn remove(&mut self, constraint: usize) {
        self.constraints[constraint] = None;
        for var in std::mem::take(&mut self.scopes[constraint]) {
            if self.is_needed.get(var.index()) == Some(&false) {
                self.uses[var.index()] -= 1;
                self.waiting.push(var);
            }
        }
    }

    /// Posts what the `users` of `var` demand of the other variables, if that is simple, and says so.
    fn try_eliminate(&mut self, var: VarId, users: &[usize]) -> bool {
        let Self { presolver, constraints, scopes, budget, .. } = self;
        let size: usize = users.iter().map(|&c| scopes[c].len()).sum();
        let flats: SmallVec<[_; 8]> =
            users.iter().filter_map(|&c| constraints[c].as_ref()).collect();
        // Looking at a long constraint for each of its variables would take quadratic time.
        let Some(left) = budget.checked_sub(size / 8) else { return false };
        *budget = left;
        if self.is_counted[var.index()] {
            let is_counted = |other: &VarId| self.is_counted.get(other.index()) == Some(&true);
            let is_dropped = match flats[..] {
                [Flat::Reified { half: true, .. }] => false,
                [only] => {
                    scopes[users[0]].iter().all(is_counted) && presolver.drop_definition(var, only)
                }
                _ => false,
            };
            if is_dropped {
                presolver.fix(var.into(), presolver.span(var).0);
            }
            return is_dropped;
        }
        let taken = flats.iter().map(|flat| match flat {
            Flat::Differ { gaps, .. } => Some(gaps.len() as u128),
            _ => None,
        });
        if taken.sum::<Option<u128>>().is_some_and(|taken| taken < presolver.domain(var).size()) {
            return true;
        }
        if flats.len() > MOST_USERS as usize {
            return false;
        }
        let is_rewritten = match flats[..] {
            [only] => presolver.drop_definition(var, only),
            [a, b] => presolver.substitute(var, a, b) || presolver.substitute(var, b, a),
            _ => false,
        };
        if is_rewritten || presolver.take_best_value(var, &flats) {
            return true;
        }
        let mut neighbours = SmallVec::<[VarId; 2]>::new();
        for &other in users.iter().flat_map(|&c| &scopes[c]) {
            if other != var && !neighbours.contains(&other) {
                if neighbours.len() == 2 {
                    return false;
                }
                neighbours.push(other);
            }
        }
        project::project(presolver, var, &flats, &neighbours, budget)
    }
}
