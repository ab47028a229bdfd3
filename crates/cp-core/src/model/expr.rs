//! Variables and integer expressions.

use super::{Constraint, Goal};
use crate::base::Operator;
use crate::{Domain, Relation};
use std::ops;

/// How deeply expressions and connectives may nest. A chain of `+` and `-`, of `&` or of `|`
/// is one level, however long.
pub const MAX_NESTING: usize = 256;

pub(super) const TOO_DEEP: &str = "it is nested more than 256 levels deep";

/// A handle to a variable of one [`Model`](super::Model).
///
/// It has no `==`, so that `a.ne(b)` always builds a constraint. [`Var::id`] gives a key.
#[derive(Debug, Clone, Copy)]
pub struct Var {
    pub(crate) index: u32,
    /// Which model declared it, so that a stray handle is an error and not another variable.
    pub(crate) owner: u32,
}

/// An integer expression, kept as it was written.
///
/// `/` and `%` truncate, as Rust's own and Prolog's `//` and `rem` do.
#[derive(Debug, Clone)]
#[must_use]
pub struct Expr {
    pub(crate) term: Term,
    pub(super) depth: u16,
}

#[derive(Debug, Clone)]
pub(crate) enum Term {
    Int(i64),
    Var(Var),
    Neg(Box<Expr>),
    Abs(Box<Expr>),
    /// A chain of `+` and `-`, grouped to the left. The first sign is always plus.
    Sum(Vec<(Sign, Expr)>),
    Binary(Operator, Box<[Expr; 2]>),
    /// Posting gives it an auxiliary variable, so no model holds one.
    Defined(Box<Definition>),
    /// Why the expression could not be built. A model that holds one is refused.
    Invalid(&'static str),
}

#[derive(Debug, Clone)]
pub(crate) enum Definition {
    Truth(Constraint),
    /// An index from 1, and the items.
    Element(Expr, Vec<Expr>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Plus,
    Minus,
}

impl Var {
    /// The variable's position among its model's variables, from 0.
    pub fn id(self) -> usize {
        self.index as usize
    }

    /// The variable as a truth value: it is 0 or 1, and the constraint holds when it is 1.
    pub fn is_true(self) -> Constraint {
        Constraint::new(Goal::Holds(self))
    }

    /// `self #==> other`, where the variable is 0 or 1.
    pub fn implies(self, other: impl Into<Constraint>) -> Constraint {
        self.is_true().implies(other)
    }

    /// `self #<== other`, where the variable is 0 or 1.
    pub fn implied_by(self, other: impl Into<Constraint>) -> Constraint {
        self.is_true().implied_by(other)
    }

    /// `self #<==> other`, where the variable is 0 or 1.
    pub fn iff(self, other: impl Into<Constraint>) -> Constraint {
        self.is_true().iff(other)
    }
}

impl Expr {
    fn leaf(term: Term) -> Self {
        Self { term, depth: 0 }
    }

    pub(super) fn invalid(cause: &'static str) -> Self {
        Self::leaf(Term::Invalid(cause))
    }

    /// Cutting a deep tree off here keeps every later walk, and its drop, within the stack.
    fn nested(term: Term, depth: u16) -> Self {
        if usize::from(depth) > MAX_NESTING {
            return Self::leaf(Term::Invalid(TOO_DEEP));
        }
        Self { term, depth }
    }

    fn wrapped(self, wrap: fn(Box<Expr>) -> Term) -> Self {
        let depth = self.depth + 1;
        Self::nested(wrap(Box::new(self)), depth)
    }

    pub(super) fn binary(self, operator: Operator, right: Self) -> Self {
        let depth = self.depth.max(right.depth) + 1;
        Self::nested(Term::Binary(operator, Box::new([self, right])), depth)
    }

    fn extended(self, sign: Sign, right: Self) -> Self {
        let right_depth = right.depth + 1;
        match self.term {
            Term::Sum(mut terms) => {
                terms.push((sign, right));
                Self::nested(Term::Sum(terms), self.depth.max(right_depth))
            }
            _ => {
                let depth = right_depth.max(self.depth + 1);
                Self::nested(Term::Sum(vec![(Sign::Plus, self), (sign, right)]), depth)
            }
        }
    }

    /// The variable, if the expression is nothing more.
    pub fn as_var(&self) -> Option<Var> {
        if let Term::Var(var) = self.term { Some(var) } else { None }
    }

    /// The integer, if the expression is nothing more.
    pub fn as_int(&self) -> Option<i64> {
        if let Term::Int(value) = self.term { Some(value) } else { None }
    }

    /// Visits this expression and every term in it, also those of a constraint or `element_of`.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Term)) {
        visit(&self.term);
        match &self.term {
            Term::Int(_) | Term::Var(_) | Term::Invalid(_) => {}
            Term::Defined(definition) => match &**definition {
                // A malformed constraint is refused when the expression is posted.
                Definition::Truth(constraint) => _ = constraint.walk(visit),
                Definition::Element(index, items) => {
                    index.walk(visit);
                    items.iter().for_each(|item| item.walk(visit));
                }
            },
            Term::Neg(inner) | Term::Abs(inner) => inner.walk(visit),
            Term::Sum(terms) => terms.iter().for_each(|(_, term)| term.walk(visit)),
            Term::Binary(_, sides) => sides.iter().for_each(|side| side.walk(visit)),
        }
    }
}

/// The smaller of two expressions.
pub fn min(a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
    a.into().binary(Operator::Min, b.into())
}

/// The larger of two expressions.
pub fn max(a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
    a.into().binary(Operator::Max, b.into())
}

/// The least of some expressions. A model that uses the least of none is refused.
pub fn min_of(items: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    balanced(Operator::Min, exprs(items))
}

/// The greatest of some expressions. A model that uses the greatest of none is refused.
pub fn max_of(items: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    balanced(Operator::Max, exprs(items))
}

/// The item at `index`, counting from 1. It is undefined where the index is out of range.
pub fn element_of(index: impl Into<Expr>, items: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    let (index, items) = (index.into(), exprs(items));
    let Some(deepest) = items.iter().map(|item| item.depth).max() else {
        return Expr::invalid("element_of has no items");
    };
    let depth = deepest.max(index.depth) + 1;
    Expr::nested(Term::Defined(Box::new(Definition::Element(index, items))), depth)
}

fn balanced(operator: Operator, mut items: Vec<Expr>) -> Expr {
    if items.len() > 1 {
        let right = items.split_off(items.len().div_ceil(2));
        return balanced(operator, items).binary(operator, balanced(operator, right));
    }
    items.pop().unwrap_or(Expr::leaf(Term::Invalid("an empty list has no minimum or maximum")))
}

pub(super) fn exprs(items: impl IntoIterator<Item: Into<Expr>>) -> Vec<Expr> {
    items.into_iter().map(Into::into).collect()
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Self::leaf(Term::Var(var))
    }
}

/// 1 when the constraint holds, and 0 when it does not.
impl From<Constraint> for Expr {
    fn from(mut constraint: Constraint) -> Self {
        // Each such level takes several frames to post.
        let depth = constraint.depth + constraint.expr_depth() + 4;
        Self::nested(Term::Defined(Box::new(Definition::Truth(constraint))), depth)
    }
}

impl<T: Clone + Into<Expr>> From<&T> for Expr {
    fn from(item: &T) -> Self {
        item.clone().into()
    }
}

macro_rules! expr_from_integers {
    ($($int:ty),*) => {$(
        impl From<$int> for Expr {
            fn from(value: $int) -> Self {
                let too_large = Term::Invalid("an integer in it needs more than 64 bits");
                Self::leaf(i64::try_from(value as i128).map_or(too_large, Term::Int))
            }
        }
    )*};
}
expr_from_integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl<T: Into<Expr>> std::iter::Sum<T> for Expr {
    fn sum<I: Iterator<Item = T>>(items: I) -> Self {
        items.map(Into::into).reduce(|total, item| total + item).unwrap_or(0.into())
    }
}

impl<T: Into<Expr>> std::iter::Product<T> for Expr {
    fn product<I: Iterator<Item = T>>(items: I) -> Self {
        // Short runs print without brackets, and a long product still nests little.
        let (mut items, mut runs) = (items.map(Into::into), Vec::new());
        while let Some(run) = items.by_ref().take(32).reduce(|all: Self, item| all * item) {
            runs.push(run);
        }
        if runs.is_empty() { 1.into() } else { balanced(Operator::Times, runs) }
    }
}

macro_rules! comparisons {
    ($($name:ident $relation:ident $prolog:literal),*) => {$(
        #[doc = concat!("`self ", $prolog, " other`")]
        pub fn $name(self, other: impl Into<Expr>) -> Constraint {
            Relation::$relation.between(self, other)
        }
    )*};
}

macro_rules! bit_methods {
    ($($name:ident $function:ident $prolog:literal),*; $($unary:ident $kind:ident $doc:literal),*) => {
        $(
            #[doc = concat!("`self ", $prolog, " other`, in two's complement of unlimited width.")]
            pub fn $name(self, other: impl Into<Expr>) -> Expr {
                Expr::from(self).binary(Operator::$function, other.into())
            }
        )*
        $(
            #[doc = $doc]
            pub fn $unary(self) -> Expr {
                Expr::from(0).binary(Operator::$kind, self.into())
            }
        )*
    };
}

macro_rules! operator {
    ($operand:ty, $trait:ident, $method:ident, $build:ident, $kind:expr) => {
        impl<T: Into<Expr>> ops::$trait<T> for $operand {
            type Output = Expr;
            fn $method(self, other: T) -> Expr {
                Expr::from(self).$build($kind, other.into())
            }
        }
        // One integer type only, or `(2 * x).eq(y)` could not infer its literal.
        impl ops::$trait<$operand> for i64 {
            type Output = Expr;
            fn $method(self, other: $operand) -> Expr {
                Expr::from(self).$build($kind, other.into())
            }
        }
        impl ops::$trait<$operand> for &i64 {
            type Output = Expr;
            fn $method(self, other: $operand) -> Expr {
                Expr::from(self).$build($kind, other.into())
            }
        }
    };
}

macro_rules! arithmetic {
    ($($operand:ty),*) => {$(
        operator!($operand, Add, add, extended, Sign::Plus);
        operator!($operand, Sub, sub, extended, Sign::Minus);
        operator!($operand, Mul, mul, binary, Operator::Times);
        operator!($operand, Div, div, binary, Operator::Quotient);
        operator!($operand, Rem, rem, binary, Operator::Rem);

        impl ops::Neg for $operand {
            type Output = Expr;
            fn neg(self) -> Expr {
                Expr::from(self).wrapped(Term::Neg)
            }
        }
    )*};
}
arithmetic!(Var, Expr, &Var, &Expr, Constraint);

impl<T: Into<Expr>> ops::AddAssign<T> for Expr {
    fn add_assign(&mut self, other: T) {
        *self = std::mem::replace(self, 0.into()) + other;
    }
}

impl<T: Into<Expr>> ops::SubAssign<T> for Expr {
    fn sub_assign(&mut self, other: T) {
        *self = std::mem::replace(self, 0.into()) - other;
    }
}

macro_rules! methods {
    ($($operand:ty),*) => {$(
        impl $operand {
            comparisons!(eq Eq "#=", ne Ne "#\\=", lt Lt "#<", le Le "#=<", gt Gt "#>", ge Ge "#>=");

            /// `self in domain`
            pub fn is_in(self, domain: impl Into<Domain>) -> Constraint {
                Constraint::new(Goal::In(self.into(), domain.into()))
            }

            /// `abs(self)`
            pub fn abs(self) -> Expr {
                Expr::from(self).wrapped(Term::Abs)
            }

            /// `self ^ exponent`. A negative exponent is undefined unless the base is 1 or -1.
            pub fn pow(self, exponent: impl Into<Expr>) -> Expr {
                Expr::from(self).binary(Operator::Power, exponent.into())
            }

            /// `self div divisor`, which rounds down.
            pub fn div_floor(self, divisor: impl Into<Expr>) -> Expr {
                Expr::from(self).binary(Operator::FloorQuotient, divisor.into())
            }

            /// `self mod divisor`, which takes the divisor's sign.
            pub fn modulo(self, divisor: impl Into<Expr>) -> Expr {
                Expr::from(self).binary(Operator::Mod, divisor.into())
            }

            bit_methods!(
                bit_and And "/\\", bit_or Or "\\/", bit_xor Xor "xor",
                shift_left ShiftLeft "<<", shift_right ShiftRight ">>";
                msb Msb "The place of the highest 1 bit of a positive integer, from 0.",
                lsb Lsb "The place of the lowest 1 bit of a positive integer, from 0.",
                popcount Popcount "The number of 1 bits in an integer of at least 0."
            );
        }
    )*};
}
methods!(Var, Expr);
