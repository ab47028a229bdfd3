//! Rewrites, as it is posted, what Rust can say and CLP(FD) cannot, in the way that a person would.
//!
//! A constraint or an `element_of` within an expression gets an auxiliary variable. Under a
//! connective, a sum becomes a comparison and a closure a table. A `sequence` becomes an automaton.
//! So no later layer meets any of these.

use super::narrow::Bounds;
use super::{Constraint, Definition, Expr, Goal, Junction, Model, Term, Var};
use super::{automaton, element, max, min};
use crate::base::{Interval, Operator};
use crate::{Domain, Failed};

/// Where a constraint stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Standing {
    /// Whether it is under no connective.
    pub(super) is_alone: bool,
    /// Whether it holds in every solution, so that its terms may be forced to be defined.
    pub(super) must_hold: bool,
}

const OPERAND: Standing = Standing { is_alone: false, must_hold: false };

/// The declared domains.
struct Declared<'m>(&'m Model);

impl Bounds for Declared<'_> {
    fn get(&self, var: Var) -> Interval {
        Interval::around(&self.0.declared(var))
    }

    fn keep(&mut self, _: Var, _: Interval) -> Result<(), Failed> {
        Ok(())
    }
}

impl Constraint {
    /// Whether Prolog takes it only as a goal of its own, or as several.
    pub(super) fn needs_goal(&self) -> bool {
        match &self.goal {
            Goal::Chain(Junction::And, parts) => parts.iter().any(Self::needs_goal),
            Goal::Global(global) => !global.is_reifiable(),
            Goal::Predicate(_) | Goal::Custom(_) | Goal::Sequence(..) => true,
            _ => false,
        }
    }
}

impl Model {
    /// A foreign variable is refused later, with the constraint that holds it.
    pub(crate) fn declared(&self, var: Var) -> Domain {
        if self.is_own(var) { self.variables[var.id()].domain.clone() } else { Domain::from([0]) }
    }

    pub(super) fn resolve(&mut self, constraint: &mut Constraint, standing: Standing) {
        let is_conjunction = matches!(constraint.goal, Goal::Chain(Junction::And, _));
        let within = Standing { must_hold: standing.must_hold && is_conjunction, ..OPERAND };
        let (parts, exprs) = constraint.operands();
        parts.iter_mut().for_each(|part| self.resolve(part, within));
        exprs.into_iter().for_each(|expr| self.resolve_expr(expr, standing.must_hold));

        let refused = |name: &str| {
            Constraint::invalid(format!(
                "{name} cannot stand under a connective: only comparisons, sums, `in`, 0/1 \
                 variables, small closures, and tuples_in and connected over variables can"
            ))
        };
        *constraint = match &constraint.goal {
            Goal::Sequence(items, explore) if standing.is_alone => {
                let domain = |item: &Expr| match item.as_var() {
                    Some(var) => self.declared(var),
                    None => Declared(self).range(item).domain(),
                };
                let built = explore(&Vec::from_iter(items.iter().map(domain)));
                built.map_or_else(Constraint::invalid, |built| automaton(items, &built))
            }
            _ if standing.is_alone => return,
            Goal::Global(global) if !global.is_reifiable() => {
                global.as_comparison().unwrap_or_else(|| refused(global.name()))
            }
            Goal::Predicate(predicate) => predicate.table(self).unwrap_or_else(|| {
                refused(&format!("{}, with over 65,536 combinations of values,", predicate.name))
            }),
            Goal::Custom(_) => refused("a custom constraint"),
            Goal::Sequence(..) => refused("sequence"),
            _ => return,
        };
    }

    pub(super) fn resolve_expr(&mut self, expr: &mut Expr, must_hold: bool) {
        match &mut expr.term {
            Term::Int(_) | Term::Var(_) | Term::Invalid(_) => {}
            Term::Neg(inner) | Term::Abs(inner) => self.resolve_expr(inner, must_hold),
            Term::Sum(terms) => {
                terms.iter_mut().for_each(|t| self.resolve_expr(&mut t.1, must_hold))
            }
            Term::Binary(_, sides) => {
                sides.iter_mut().for_each(|s| self.resolve_expr(s, must_hold))
            }
            Term::Defined(definition) => {
                *expr = match std::mem::replace(&mut **definition, Definition::Truth(true.into())) {
                    Definition::Truth(constraint) => self.truth_of(constraint).into(),
                    Definition::Element(index, items) => self.item_of(index, items, must_hold),
                }
            }
        }
    }

    /// What must hold for the expression to be defined, where the domains leave that in doubt.
    pub(super) fn conditions_of(&self, expr: &Expr) -> Vec<Constraint> {
        let mut conditions = Vec::new();
        expr.walk(&mut |term| {
            let Term::Binary(operator, sides) = term else { return };
            let [left, right] = &**sides;
            if Declared(self).range(left).is_total(*operator, Declared(self).range(right)) {
                return;
            }
            conditions.push(match operator {
                Operator::Quotient | Operator::FloorQuotient | Operator::Rem | Operator::Mod => {
                    right.clone().ne(0)
                }
                _ => {
                    let whole = left.clone().binary(*operator, right.clone());
                    whole.clone().eq(whole)
                }
            });
        });
        conditions
    }

    fn truth_of(&mut self, constraint: Constraint) -> Var {
        let name = self.fresh_name("_B");
        self.reify_as(&name, constraint)
    }

    fn item_of(&mut self, mut index: Expr, mut items: Vec<Expr>, must_hold: bool) -> Expr {
        items.iter_mut().chain([&mut index]).for_each(|expr| self.resolve_expr(expr, must_hold));
        let (mut is_total, len) = (true, items.len());
        let places = Declared(self).evaluate(&index, &mut is_total);
        let ranges = items.iter().map(|item| Declared(self).evaluate(item, &mut is_total));
        let range = ranges.fold(Interval::EMPTY, Interval::hull);
        if !is_total && !must_hold {
            return Expr::invalid(
                "element_of may have no undefined argument under a connective or in an objective",
            );
        }
        let name = self.fresh_name("_V");
        let value = self.hidden_as(&name, range.domain());
        if must_hold || places.meet(Interval::new(1, len as i128)) == places {
            self.post(element(index, items, value));
            return value.into();
        }
        // An index out of range must leave the term undefined, as a zero divisor does.
        self.post(element(max(1, min(&index, len)), items, value));
        value / self.truth_of(index.is_in(1..=len))
    }

    /// Numbered on their own, so that to declare a variable renames none of these.
    fn fresh_name(&mut self, stem: &'static str) -> String {
        let count = self.auxiliaries.entry(stem).or_default();
        loop {
            *count += 1;
            let name = format!("{stem}{count}");
            if !self.names.contains(name.as_str()) {
                return name;
            }
        }
    }
}
