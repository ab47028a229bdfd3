//! What a FlatZinc expression stands for.

use cp_core::Domain;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// A variable's position among the file's variables.
pub(super) type VarIndex = u32;

#[derive(Debug, Clone)]
pub(super) enum Value {
    Bool(bool),
    Int(i64),
    BoolVar(VarIndex),
    IntVar(VarIndex),
    Set(Rc<Domain>),
    /// A float, which only a weight may be. A set of floats, which a file may declare, has no value.
    Float(Option<f64>),
    /// Its members are never arrays.
    Array(Rc<[Value]>),
}

impl Value {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a Boolean",
            Self::Int(_) => "an integer",
            Self::BoolVar(_) => "a Boolean variable",
            Self::IntVar(_) => "an integer variable",
            Self::Set(_) => "a set",
            Self::Float(_) => "a float",
            Self::Array(_) => "an array",
        }
    }

    pub(super) fn term(&self) -> Option<Term> {
        match *self {
            Self::Bool(truth) => Some(Term::Fixed(truth.into())),
            Self::Int(value) => Some(Term::Fixed(value)),
            Self::BoolVar(index) | Self::IntVar(index) => Some(Term::Var(index)),
            _ => None,
        }
    }

    /// The ranges that this lists.
    pub(super) fn index_sets(&self) -> Option<Vec<RangeInclusive<i64>>> {
        let Self::Array(sets) = self else { return None };
        let range = |set: &Self| match set {
            Self::Set(set) if set.ranges().count() < 2 => {
                Some(set.ranges().next().unwrap_or(RangeInclusive::new(1, 0)))
            }
            _ => None,
        };
        sets.iter().map(range).collect()
    }

    pub(super) fn is_boolean(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::BoolVar(_))
    }
}

/// An integer or a Boolean, where a variable may stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Fixed(i64),
    Var(VarIndex),
}

pub(super) const NO_FLOATS: &str =
    "floats are not supported: tallyfd solves integer and Boolean models; scale them to integers";

pub(super) const NO_SET_VARIABLES: &str =
    "set variables must be turned into Booleans first: give tallyfd the .mzn file";
