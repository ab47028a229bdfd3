//! Presolve for counting, on a problem's clauses (after Lagniez, Lonca and Marquis's B+E).
//!
//! [`definitions`] finds the uncounted variables that the counted ones determine, and [`resolution`]
//! removes variables where that keeps the count and adds no clauses. Before most of that, the
//! [`backbone`] is fixed and equivalent literals are merged, which keeps every solution.

mod backbone;
mod definitions;
mod resolution;
#[cfg(test)]
mod tests;

use super::Uses;
use super::presolver::{Presolver, ZERO, constant};
use crate::base::sat::{Clause, Literal};
use crate::base::{Digraph, Stop};
use crate::engine::Flat;
use crate::store::View;
use resolution::Reach;

/// Fewer clauses are counted in less time than this presolve takes.
const FEWEST_CLAUSES: usize = 8;
const UNNUMBERED: u32 = u32::MAX;

/// The clauses that were taken out of a presolver, over variables numbered from zero.
struct Formula {
    /// Each ascends, and has no variable twice.
    clauses: Vec<Clause>,
    /// By variable: its positive literal.
    views: Vec<View>,
    /// By `VarId`.
    numbers: Vec<u32>,
}

/// Whether there is nothing but clauses, and enough of them for this presolve.
pub(super) fn are_all(presolver: &Presolver) -> bool {
    presolver.constraints.len() >= FEWEST_CLAUSES
        && presolver.constraints.iter().all(|flat| matches!(flat, Flat::Clause(_)))
}

/// Views that the model does not count, and that are no witnesses.
#[derive(Default)]
pub(super) struct Known {
    /// These are counted in place of some that were dropped.
    pub(super) counted: Vec<View>,
    pub(super) determined: Vec<View>,
}

pub(super) fn presolve(presolver: &mut Presolver, uses: &Uses, stop: &Stop) -> Known {
    let clauses = presolver.constraints.iter().filter(|flat| matches!(flat, Flat::Clause(_)));
    if presolver.infeasible || clauses.count() < FEWEST_CLAUSES {
        return Known::default();
    }
    let formula = Formula::take(presolver);
    Simplifier { presolver, uses, stop, formula, known: Known::default() }.run()
}

/// Works on the clauses, while the presolver keeps the other constraints and the domains.
struct Simplifier<'a> {
    presolver: &'a mut Presolver,
    uses: &'a Uses,
    stop: &'a Stop,
    formula: Formula,
    known: Known,
}

impl Simplifier<'_> {
    /// Resolution follows each step that may let it remove more.
    fn run(mut self) -> Known {
        // The SAT solver's work grows with the square of the formula, so unread gates go first.
        // Resolving others now would hide the equivalences and gates that the backbone brings out.
        self.resolve(Reach::Unread);
        // The backbone's budget goes further in a formula that has shrunk.
        let mut size = usize::MAX;
        while self.formula.size() < size / 2 && !self.presolver.infeasible {
            size = self.formula.size();
            self.fix_backbone();
            self.resolve(Reach::All);
        }
        if self.find_determined() {
            self.resolve(Reach::All);
        }
        self.formula.put_back(self.presolver);
        self.known
    }

    /// Takes out of the clauses the variables that the presolver has since fixed or merged.
    fn refresh(&mut self) {
        if self.presolver.is_stale() {
            self.formula.put_back(self.presolver);
            self.formula = Formula::take(self.presolver);
        }
    }

    /// By variable of the formula: whether it is counted, or known to be a function of counted ones.
    fn known_marks(&mut self) -> Vec<bool> {
        let Known { counted, determined } = &self.known;
        self.formula
            .marks(self.presolver, self.uses.counted.iter().chain(counted).chain(determined))
    }

    /// Fixes the backbone, and merges equivalent literals. That keeps every solution.
    fn fix_backbone(&mut self) {
        match backbone::backbone(&self.formula, self.stop) {
            Some(literals) => {
                for literal in literals {
                    self.presolver.fix(self.formula.view(literal), 1);
                }
            }
            None => self.presolver.infeasible = true,
        }
        self.refresh();
        if self.formula.merge_equivalent(self.presolver) {
            self.refresh();
        }
    }

    /// Says whether Padoa's method found more variables that the counted ones determine.
    fn find_determined(&mut self) -> bool {
        let was_known = self.known_marks();
        let mut is_known = was_known.clone();
        definitions::add_by_padoa(&self.formula, &mut is_known, self.stop);
        self.known.determined.extend(self.formula.views_of(&is_known, &was_known));
        is_known != was_known
    }

    /// Resolves variables away, and fixes them. That keeps the count.
    fn resolve(&mut self, reach: Reach) {
        let was_known = self.known_marks();
        let Self { presolver, uses, stop, formula, known } = self;
        let mut is_needed = formula.marks(presolver, &uses.needed);
        for flat in &presolver.constraints {
            flat.for_each_var(|var| {
                if let Some(flag) = is_needed.get_mut(formula.numbers[var.index()] as usize) {
                    *flag = true;
                }
            });
        }
        let was_counted = formula.marks(presolver, uses.counted.iter().chain(&known.counted));
        let (mut is_counted, mut is_known) = (was_counted.clone(), was_known.clone());
        definitions::add_gates(formula, &mut is_known, stop);
        let dropped =
            resolution::simplify(formula, &mut is_counted, &is_known, &is_needed, reach, stop);
        known.counted.extend(formula.views_of(&is_counted, &was_counted));
        known.determined.extend(formula.views_of(&is_known, &was_known));
        dropped.into_iter().for_each(|var| presolver.fix(formula.views[var], 0));
        self.refresh();
    }
}

impl Formula {
    /// Takes the clauses out of the presolver, which stays frozen until they are put back.
    fn take(presolver: &mut Presolver) -> Self {
        presolver.freeze();
        let numbers = vec![UNNUMBERED; presolver.variable_count()];
        let mut formula = Self { clauses: Vec::new(), views: Vec::new(), numbers };
        for flat in std::mem::take(&mut presolver.constraints) {
            let Flat::Clause(mut views) = flat else {
                presolver.constraints.push(flat);
                continue;
            };
            views.iter_mut().for_each(|view| *view = presolver.resolve(*view));
            if !views.contains(&constant(1)) {
                let free = views.into_iter().filter(|view| view.var != ZERO);
                let mut clause: Clause = free.map(|view| formula.literal(view)).collect();
                clause.sort_unstable();
                if clause.is_empty() {
                    presolver.infeasible = true;
                } else {
                    formula.clauses.push(clause);
                }
            }
        }
        formula
    }

    fn put_back(&mut self, presolver: &mut Presolver) {
        for clause in std::mem::take(&mut self.clauses) {
            presolver.post(Flat::Clause(clause.iter().map(|&own| self.view(own)).collect()));
        }
        presolver.thaw();
    }

    /// The variables that are marked now, and were not before.
    fn views_of(&self, now: &[bool], before: &[bool]) -> impl Iterator<Item = View> {
        (0..now.len()).filter(|&var| now[var] && !before[var]).map(|var| self.views[var])
    }

    fn literal(&mut self, view: View) -> Literal {
        let number = &mut self.numbers[view.var.index()];
        if *number == UNNUMBERED {
            *number = self.views.len() as u32;
            self.views.push(if view.negated { view.opposite() } else { view });
        }
        Literal::new(*number as usize, !view.negated)
    }

    fn view(&self, literal: Literal) -> View {
        let view = self.views[literal.var()];
        if literal.truth() { view } else { view.opposite() }
    }

    /// By variable: whether one of the views stands on it.
    fn marks<'v>(
        &self,
        presolver: &mut Presolver,
        views: impl IntoIterator<Item = &'v View>,
    ) -> Vec<bool> {
        let mut marks = vec![false; self.views.len()];
        for &view in views {
            let number = self.numbers[presolver.resolve(view).var.index()];
            if number != UNNUMBERED {
                marks[number as usize] = true;
            }
        }
        marks
    }

    /// By literal: the clauses that have it.
    fn occurrences(&self) -> Vec<Vec<u32>> {
        let mut occurrences = vec![Vec::new(); 2 * self.views.len()];
        for (clause, at) in self.clauses.iter().zip(0..) {
            clause.iter().for_each(|literal| occurrences[literal.index()].push(at));
        }
        occurrences
    }

    fn size(&self) -> usize {
        self.clauses.iter().map(Clause::len).sum()
    }

    /// Merges the literals on each cycle of implications, and says whether there was one.
    fn merge_equivalent(&self, presolver: &mut Presolver) -> bool {
        let mut implied = vec![Vec::new(); 2 * self.views.len()];
        for clause in &self.clauses {
            if let [a, b] = clause[..] {
                implied[(!a).index()].push(b.0);
                implied[(!b).index()].push(a.0);
            }
        }
        let mut graph = Digraph::default();
        implied.into_iter().for_each(|targets| graph.add_node(targets));
        let pairs = graph.components().iter().zip(0..).filter(|&(&leader, own)| leader != own);
        let pairs: Vec<_> = pairs.map(|(&leader, own)| [leader, own].map(Literal)).collect();
        if pairs.is_empty() {
            return false;
        }
        presolver.thaw();
        pairs.into_iter().for_each(|[a, b]| presolver.unify(self.view(a), self.view(b)));
        presolver.mark_stale();
        true
    }
}
