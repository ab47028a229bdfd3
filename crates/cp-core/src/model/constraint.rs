//! Constraints as plain data, and the connectives between them.

use super::custom::{Predicate, Propagator};
use super::expr::{MAX_NESTING, TOO_DEEP, Term};
use super::globals::Global;
use super::sequence::Explorer;
use super::{Expr, Var};
use crate::{Domain, Relation};
use std::sync::Arc;
use std::{fmt, ops};

/// A constraint, which does nothing until it is [posted](super::Model::post).
///
/// Comparisons, sums, `is_in`, `tuples_in`, small closures and 0/1 variables combine with `!`, `&`,
/// `|`, `^`, [`implies`](Self::implies) and [`iff`](Self::iff). Each is also an [`Expr`] that is 1
/// when it holds, and 0 otherwise.
#[derive(Clone)]
#[must_use = "a constraint does nothing until it is posted"]
pub struct Constraint {
    pub(crate) goal: Goal,
    pub(super) depth: u16,
}

#[derive(Clone)]
pub(crate) enum Goal {
    Truth(bool),
    /// The variable is 0 or 1 wherever this appears, and true when it is 1.
    Holds(Var),
    Compare(Expr, Relation, Expr),
    In(Expr, Domain),
    Not(Box<Constraint>),
    /// A chain of two or more, grouped to the left.
    Chain(Junction, Vec<Constraint>),
    Connect(Connective, Box<[Constraint; 2]>),
    Global(Box<Global>),
    Predicate(Arc<Predicate>),
    Custom(Arc<dyn Propagator>),
    /// Posting makes it an automaton, so no model holds one.
    Sequence(Vec<Expr>, Arc<Explorer>),
    /// Why the constraint could not be built. A model that holds one is refused.
    Invalid(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Junction {
    And,
    Or,
    Xor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Connective {
    Implies,
    ImpliedBy,
    Iff,
}

impl Relation {
    /// The constraint that compares `left` with `right` in this way.
    pub fn between(self, left: impl Into<Expr>, right: impl Into<Expr>) -> Constraint {
        Constraint::new(Goal::Compare(left.into(), self, right.into()))
    }
}

impl Constraint {
    pub(crate) fn new(goal: Goal) -> Self {
        Self { goal, depth: 0 }
    }

    pub(super) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(Goal::Invalid(cause.into()))
    }

    fn nested(goal: Goal, depth: u16) -> Self {
        if usize::from(depth) > MAX_NESTING {
            Self::invalid(TOO_DEEP)
        } else {
            Self { goal, depth }
        }
    }

    /// The constraints and the expressions directly within it.
    pub(super) fn operands(&mut self) -> (&mut [Self], Vec<&mut Expr>) {
        match &mut self.goal {
            Goal::Not(inner) => (std::slice::from_mut(&mut **inner), Vec::new()),
            Goal::Chain(_, parts) => (parts, Vec::new()),
            Goal::Connect(_, sides) => (&mut sides[..], Vec::new()),
            Goal::Compare(left, _, right) => (&mut [], vec![left, right]),
            Goal::In(expr, _) => (&mut [], vec![expr]),
            Goal::Global(global) => (&mut [], global.arguments_mut()),
            Goal::Sequence(items, _) => (&mut [], items.iter_mut().collect()),
            Goal::Truth(_)
            | Goal::Holds(_)
            | Goal::Predicate(_)
            | Goal::Custom(_)
            | Goal::Invalid(_) => (&mut [], Vec::new()),
        }
    }

    /// How deeply the deepest expression in it is nested.
    pub(super) fn expr_depth(&mut self) -> u16 {
        let (parts, exprs) = self.operands();
        let depths = parts.iter_mut().map(Self::expr_depth);
        depths.chain(exprs.iter().map(|expr| expr.depth)).max().unwrap_or(0)
    }

    fn chained(self, junction: Junction, right: Self) -> Self {
        let left = self;
        let right_depth = right.depth + 1;
        match left.goal {
            Goal::Chain(same, mut parts) if same == junction => {
                parts.push(right);
                Self::nested(Goal::Chain(junction, parts), left.depth.max(right_depth))
            }
            _ => {
                let depth = right_depth.max(left.depth + 1);
                Self::nested(Goal::Chain(junction, vec![left, right]), depth)
            }
        }
    }

    fn connected(self, connective: Connective, other: Self) -> Self {
        let depth = self.depth.max(other.depth) + 1;
        Self::nested(Goal::Connect(connective, Box::new([self, other])), depth)
    }

    /// `self #==> other`
    pub fn implies(self, other: impl Into<Constraint>) -> Self {
        self.connected(Connective::Implies, other.into())
    }

    /// `self #<== other`
    pub fn implied_by(self, other: impl Into<Constraint>) -> Self {
        self.connected(Connective::ImpliedBy, other.into())
    }

    /// `self #<==> other`
    pub fn iff(self, other: impl Into<Constraint>) -> Self {
        self.connected(Connective::Iff, other.into())
    }

    /// Visits every term, and returns the first reason why the constraint is malformed.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Term)) -> Result<(), &str> {
        match &self.goal {
            Goal::Truth(_) => {}
            Goal::Holds(var) => visit(&Term::Var(*var)),
            Goal::Compare(left, _, right) => [left, right].iter().for_each(|side| side.walk(visit)),
            Goal::In(expr, _) => expr.walk(visit),
            Goal::Not(inner) => inner.walk(visit)?,
            Goal::Chain(_, parts) => parts.iter().try_for_each(|part| part.walk(visit))?,
            Goal::Connect(_, sides) => sides.iter().try_for_each(|side| side.walk(visit))?,
            Goal::Global(global) => global.arguments().iter().for_each(|expr| expr.walk(visit)),
            Goal::Predicate(test) => test.scope.iter().for_each(|&var| visit(&Term::Var(var))),
            Goal::Custom(custom) => custom.scope().iter().for_each(|&var| visit(&Term::Var(var))),
            Goal::Sequence(items, _) => items.iter().for_each(|item| item.walk(visit)),
            Goal::Invalid(cause) => return Err(cause),
        }
        Ok(())
    }

    /// Visits the variables that stand as truth values, which makes them 0 or 1.
    pub(crate) fn for_each_truth_variable(&self, visit: &mut impl FnMut(Var)) {
        match &self.goal {
            Goal::Holds(var) => visit(*var),
            Goal::Not(inner) => inner.for_each_truth_variable(visit),
            Goal::Chain(_, parts) => parts.iter().for_each(|p| p.for_each_truth_variable(visit)),
            Goal::Connect(_, sides) => sides.iter().for_each(|s| s.for_each_truth_variable(visit)),
            _ => {}
        }
    }

    /// The variables that the constraint mentions, each once, in declaration order.
    pub(crate) fn variables(&self) -> Vec<Var> {
        let mut vars = Vec::new();
        // A malformed constraint never gets into a model.
        let _ = self.walk(&mut |term| {
            if let Term::Var(var) = term {
                vars.push(*var);
            }
        });
        vars.sort_unstable_by_key(|var| var.index);
        vars.dedup_by_key(|var| var.index);
        vars
    }
}

/// All of the constraints hold: `A #/\ B #/\ ...`. True if there are none.
///
/// Where it is posted outright, any constraint may be among them.
pub fn all(parts: impl IntoIterator<Item: Into<Constraint>>) -> Constraint {
    parts.into_iter().map(Into::into).reduce(|a, b| a & b).unwrap_or(true.into())
}

/// At least one of the constraints holds: `A #\/ B #\/ ...`. False if there are none.
pub fn any(parts: impl IntoIterator<Item: Into<Constraint>>) -> Constraint {
    parts.into_iter().map(Into::into).reduce(|a, b| a | b).unwrap_or(false.into())
}

impl From<bool> for Constraint {
    fn from(truth: bool) -> Self {
        Self::new(Goal::Truth(truth))
    }
}

impl From<Var> for Constraint {
    fn from(var: Var) -> Self {
        var.is_true()
    }
}

impl From<&Var> for Constraint {
    fn from(var: &Var) -> Self {
        var.is_true()
    }
}

impl ops::Not for Constraint {
    type Output = Self;
    fn not(self) -> Self {
        let depth = self.depth + 1;
        Self::nested(Goal::Not(Box::new(self)), depth)
    }
}

impl ops::Not for Var {
    type Output = Constraint;
    fn not(self) -> Constraint {
        !self.is_true()
    }
}

macro_rules! junctions {
    ($($trait:ident $method:ident $junction:ident),*) => {$(
        impl<T: Into<Constraint>> ops::$trait<T> for Constraint {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.chained(Junction::$junction, other.into())
            }
        }
        impl<T: Into<Constraint>> ops::$trait<T> for Var {
            type Output = Constraint;
            fn $method(self, other: T) -> Constraint {
                self.is_true().$method(other)
            }
        }
    )*};
}
junctions!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl fmt::Debug for Constraint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Constraint").field("variables", &self.variables()).finish_non_exhaustive()
    }
}
