//! Comparisons and connectives as flat constraints.

use super::presolver::constant;
use super::terms::{Lowering, TooWide};
use crate::base::Interval;
use crate::constraints::{Exact, Test};
use crate::engine::Flat;
use crate::model::{Connective, Global, Goal, Junction, Term};
use crate::store::View;
use crate::{Constraint, Expr, Relation, Result, constraints};
use std::sync::Arc;

/// A part of a formula, and the truth that it should have.
type Signed<'c> = (&'c Constraint, bool);

/// What a connective asks of its parts.
enum Demand<'c> {
    All(Vec<Signed<'c>>),
    Any(Vec<Signed<'c>>),
    /// Whether an odd number of them is true.
    Parity(&'c [Constraint], bool),
}

fn demand(constraint: &Constraint, truth: bool) -> Option<Demand<'_>> {
    let (parts, needs_all) = match &constraint.goal {
        Goal::Not(inner) => (vec![(&**inner, !truth)], true),
        Goal::Chain(Junction::Xor, parts) => return Some(Demand::Parity(parts, truth)),
        Goal::Connect(Connective::Iff, sides) => return Some(Demand::Parity(&sides[..], !truth)),
        Goal::Chain(junction, parts) => (
            parts.iter().map(|part| (part, truth)).collect(),
            (*junction == Junction::And) == truth,
        ),
        Goal::Connect(connective, sides) => {
            let left = (*connective == Connective::ImpliedBy) == truth;
            (vec![(&sides[0], left), (&sides[1], !left)], !truth)
        }
        _ => return None,
    };
    Some(if needs_all { Demand::All(parts) } else { Demand::Any(parts) })
}

impl Lowering<'_> {
    /// Posts one of the model's constraints.
    pub(super) fn post(&mut self, constraint: &Constraint) -> Result<()> {
        constraint.for_each_truth_variable(&mut |var| {
            self.presolver.confine(self.views[var.id()], Interval::new(0, 1));
        });
        match &constraint.goal {
            _ if self.presolver.infeasible => {}
            Goal::Global(global) => return self.post_global(global),
            Goal::Predicate(predicate) => {
                let items = predicate.scope.iter().map(|var| self.views[var.id()]).collect();
                let predicate = predicate.clone();
                let check = Arc::new(move |values: &[i64]| (predicate.test)(values));
                self.presolver.post(constraints::closure(items, check));
            }
            Goal::Custom(propagator) => {
                let items = propagator.scope().iter().map(|var| self.views[var.id()]).collect();
                self.presolver.post(constraints::custom(items, propagator.clone()));
            }
            _ => self.enforce(constraint, true),
        }
        Ok(())
    }

    pub(super) fn enforce(&mut self, constraint: &Constraint, truth: bool) {
        match (demand(constraint, truth), &constraint.goal) {
            (Some(Demand::All(parts)), _) => {
                parts.into_iter().for_each(|(part, truth)| self.enforce(part, truth));
            }
            (Some(Demand::Any(parts)), _) => {
                let literals = self.alternatives(parts);
                self.presolver.post(Flat::Clause(literals));
            }
            (Some(Demand::Parity(parts, odd)), _) => self.parity(parts, constant((!odd).into())),
            (None, Goal::Compare(left, relation, right)) if truth => {
                self.compare(left, *relation, right);
            }
            (None, Goal::In(expr, domain)) if truth => match self.view(expr) {
                Ok(view) => self.presolver.restrict(view, domain),
                Err(TooWide) => self.exact(expr, Test::In(domain.clone()), constant(1)),
            },
            (None, _) => {
                let literal = self.literal(constraint, truth);
                self.presolver.fix(literal, 1);
            }
        }
    }

    pub(super) fn compare(&mut self, left: &Expr, relation: Relation, right: &Expr) {
        if relation == Relation::Ne
            && let (Term::Abs(inner), &Term::Int(size)) | (&Term::Int(size), Term::Abs(inner)) =
                (&left.term, &right.term)
            && size >= 0
        {
            return [-size, size].iter().for_each(|gap| self.compare(inner, relation, &gap.into()));
        }
        match self.difference(left, relation, right) {
            Ok(linear) => self.presolver.post_linear(linear),
            Err(TooWide) => self.exact(left, Test::Compare(relation, right.clone()), constant(1)),
        }
    }

    /// Makes `truth` say whether `subject` passes `test`, whatever the size of the numbers.
    pub(super) fn exact(&mut self, subject: &Expr, test: Test, truth: View) {
        let (exact, vars) = Exact::new(subject, test);
        let items: Vec<_> = vars.iter().map(|var| self.views[var.id()]).chain([truth]).collect();
        self.presolver.post(Flat::global(items, Arc::new(exact)));
        self.went_wide = true;
    }

    /// An odd number is true among `parts` and `extra`.
    fn parity(&mut self, parts: &[Constraint], extra: View) {
        let literals = parts.iter().map(|part| self.literal(part, true)).chain([extra]).collect();
        self.presolver.post(Flat::Parity(literals));
    }

    /// The literals of a disjunction, with nested disjunctions spliced in.
    fn alternatives(&mut self, mut parts: Vec<Signed>) -> Vec<View> {
        let mut literals = Vec::with_capacity(parts.len());
        parts.reverse();
        while let Some((part, truth)) = parts.pop() {
            match demand(part, truth) {
                Some(Demand::Any(inner)) => parts.extend(inner.into_iter().rev()),
                Some(Demand::All(inner)) if inner.len() == 1 => parts.extend(inner),
                _ => literals.push(self.literal(part, truth)),
            }
        }
        literals
    }

    /// A literal that is 1 exactly when the constraint's truth is `truth`.
    fn literal(&mut self, constraint: &Constraint, truth: bool) -> View {
        match demand(constraint, truth) {
            Some(Demand::Any(parts)) => {
                let literals = self.alternatives(parts);
                self.any(literals)
            }
            Some(Demand::All(parts)) => {
                let literals = self.alternatives(parts.into_iter().map(|(p, t)| (p, !t)).collect());
                self.any(literals).opposite()
            }
            Some(Demand::Parity(parts, odd)) => {
                let even = self.presolver.fresh_literal();
                self.parity(parts, even);
                if odd { even.opposite() } else { even }
            }
            None if truth => self.atom(&constraint.goal),
            None => self.atom(&constraint.goal).opposite(),
        }
    }

    fn atom(&mut self, goal: &Goal) -> View {
        match goal {
            Goal::Truth(truth) => constant((*truth).into()),
            Goal::Holds(var) => self.views[var.id()],
            Goal::Compare(left, relation, right) => self.comparison(left, *relation, right),
            Goal::In(expr, domain) => self
                .guarded(|this| this.view(expr).map(|item| this.member(item, domain.clone())))
                .unwrap_or_else(|TooWide| self.exact_literal(expr, Test::In(domain.clone()))),
            Goal::Global(global) => match &**global {
                Global::Subgraph(graph) => self.connected_literal(graph),
                _ => self.table_literal(global),
            },
            // No other goal can be built into a connective.
            _ => constant(0),
        }
    }

    pub(super) fn comparison(&mut self, left: &Expr, relation: Relation, right: &Expr) -> View {
        self.guarded(|this| this.difference(left, relation, right).map(|linear| this.holds(linear)))
            .unwrap_or_else(|TooWide| {
                self.exact_literal(left, Test::Compare(relation, right.clone()))
            })
    }

    fn exact_literal(&mut self, subject: &Expr, test: Test) -> View {
        let truth = self.presolver.fresh_literal();
        self.exact(subject, test, truth);
        truth
    }

    /// The literal that `lower` makes, but 0 where one of its terms is undefined.
    fn guarded(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Result<View, TooWide>,
    ) -> Result<View, TooWide> {
        self.guards = Some(Vec::new());
        let literal = lower(self);
        let mut literals = self.guards.take().unwrap_or_default();
        if literals.is_empty() {
            return literal;
        }
        literals.push(literal?);
        Ok(self.all(literals))
    }
}
