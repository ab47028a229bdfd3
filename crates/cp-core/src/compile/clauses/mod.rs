//! Presolve for counting, on a problem's clauses (after Lagniez, Lonca and Marquis's B+E).
//!
//! [`definitions`] finds the uncounted variables that the counted ones determine, and [`resolution`]
//! removes variables where that keeps the count and makes the clauses no more. Before most of that, the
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
    let (mut formula, mut known) = (Formula::take(presolver), Known::default());
    // The SAT solver's work grows with the square of the formula, so idle gates go first. Resolving
    // others now would hide the equivalences and the gates that the backbone brings out.
    formula = formula.resolved(presolver, uses, &mut known, Reach::Idle, stop);
    // The backbone's budget goes further in a formula that has shrunk.
    let mut size = usize::MAX;
    while formula.size() < size / 2 && !presolver.infeasible {
        size = formula.size();
        formula = formula.with_backbone(presolver, stop);
        formula = formula.resolved(presolver, uses, &mut known, Reach::All, stop);
    }
    let was_known = formula.marks(presolver, known.with(&uses.counted));
    let mut is_known = was_known.clone();
    definitions::add_by_padoa(&formula, &mut is_known, stop);
    if is_known != was_known {
        known.determined.extend(formula.views_of(&is_known, &was_known));
        formula = formula.resolved(presolver, uses, &mut known, Reach::All, stop);
    }
    formula.put_back(presolver);
    known
}

impl Known {
    /// All that are known, given those that the model counts.
    fn with<'v>(&'v self, counted: &'v [View]) -> impl Iterator<Item = &'v View> {
        counted.iter().chain(&self.counted).chain(&self.determined)
    }
}

impl Formula {
    /// The presolver stays frozen until they are put back.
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
                presolver.infeasible |= clause.is_empty();
                formula.clauses.extend((!clause.is_empty()).then_some(clause));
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

    /// The same clauses, without the variables that the presolver has since fixed or merged.
    fn refreshed(mut self, presolver: &mut Presolver) -> Self {
        if !presolver.is_stale() {
            return self;
        }
        self.put_back(presolver);
        Self::take(presolver)
    }

    /// The same solutions, without the backbone, and with one literal for each set of equivalent ones.
    fn with_backbone(self, presolver: &mut Presolver, stop: &Stop) -> Self {
        match backbone::backbone(&self, stop) {
            Some(literals) => literals.into_iter().for_each(|own| presolver.fix(self.view(own), 1)),
            None => presolver.infeasible = true,
        }
        let formula = self.refreshed(presolver);
        if formula.merge_equivalent(presolver) { formula.refreshed(presolver) } else { formula }
    }

    /// The same count, without the variables that resolution removes. They are fixed.
    fn resolved(
        mut self,
        presolver: &mut Presolver,
        uses: &Uses,
        known: &mut Known,
        reach: Reach,
        stop: &Stop,
    ) -> Self {
        let mut is_needed = self.marks(presolver, &uses.needed);
        for flat in &presolver.constraints {
            flat.for_each_var(|var| {
                if let Some(flag) = is_needed.get_mut(self.numbers[var.index()] as usize) {
                    *flag = true;
                }
            });
        }
        let was_counted = self.marks(presolver, uses.counted.iter().chain(&known.counted));
        let was_known = self.marks(presolver, known.with(&uses.counted));
        let (mut is_counted, mut is_known) = (was_counted.clone(), was_known.clone());
        definitions::add_gates(&self, &mut is_known, stop);
        let dropped =
            resolution::simplify(&mut self, &mut is_counted, &is_known, &is_needed, reach, stop);
        known.counted.extend(self.views_of(&is_counted, &was_counted));
        known.determined.extend(self.views_of(&is_known, &was_known));
        dropped.into_iter().for_each(|var| presolver.fix(self.views[var], 0));
        self.refreshed(presolver)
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
