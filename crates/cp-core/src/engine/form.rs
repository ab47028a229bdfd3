//! The few forms in which the counting methods and symmetry see every constraint.

use super::{Connectivity, Flat, Linear, Machine, Masks, machines};
use crate::store::{Store, VarId, View};
use crate::{Domain, Relation};
use std::sync::Arc;

/// A constraint restated. It means the same within the domains that it was made for.
///
/// Whatever its form, one with two free variables is also a binary relation, by [`Flat::holds`].
pub(crate) enum Form<'a> {
    Binary(Binary<'a>),
    /// All of them hold.
    Sums(Vec<Sum>),
    AllDifferent(&'a [View]),
    Connectivity(Connectivity<'a>),
    /// The items equal one of the rows, which may repeat and may lie outside the domains.
    Table(&'a [View], &'a [Vec<i64>]),
    /// Each machine accepts its items.
    Machines(Vec<Reading>),
    /// Only [`Flat::holds`] is known. Equal signatures mean the same test of the items.
    Opaque(Vec<View>, Signature),
}

/// A relation between two distinct variables that is quicker to read than to evaluate.
pub(crate) enum Binary<'a> {
    /// The first less the second is none of the gaps.
    Gaps([VarId; 2], &'a [i64]),
    Masks(&'a Masks),
}

/// A name, and the numbers that tell one constraint of that name from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature(pub(crate) &'static str, pub(crate) Vec<i128>);

impl Signature {
    /// For a test that is known only by where it lives.
    pub(crate) fn by_address<T: ?Sized>(test: &T) -> Self {
        Self("address", vec![std::ptr::from_ref(test).addr() as i128])
    }
}

/// A machine with the items that it reads.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) items: Vec<View>,
    pub(crate) machine: Arc<dyn Machine>,
}

impl Reading {
    pub(crate) fn new(items: impl IntoIterator<Item = View>, machine: impl Machine) -> Self {
        Self { items: items.into_iter().collect(), machine: Arc::new(machine) }
    }

    /// Whether the machine accepts when each variable takes `value`.
    pub(crate) fn holds(&self, value: impl Fn(VarId) -> i64) -> bool {
        let read = |memory, (at, item): (usize, &View)| {
            self.machine.read(memory, at, item.of(value(item.var)))
        };
        let end = self.items.iter().enumerate().try_fold(self.machine.start(), read);
        end.is_some_and(|memory| self.machine.accepts(memory))
    }
}

/// `Σ worth(item)  relation  rhs`, where the relation is `Eq`, `Ne` or `Le`.
///
/// Items may share a variable. No partial sum can leave 127 bits.
#[derive(Clone)]
pub(crate) struct Sum {
    pub(crate) terms: Vec<(View, Worth)>,
    pub(crate) relation: Relation,
    pub(crate) rhs: i128,
    pub(crate) guard: Option<Guard>,
}

/// `literal` is 1 exactly when the sum holds or, if `half`, only when it does.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub(crate) literal: View,
    pub(crate) half: bool,
}

/// What an item's value adds to a sum.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Worth {
    Times(i64),
    /// This much for a value in the domain, and nothing for any other.
    Within(Arc<Domain>, i64),
}

impl Worth {
    pub(crate) fn within(values: impl Into<Domain>, worth: i64) -> Self {
        Self::Within(Arc::new(values.into()), worth)
    }

    pub(crate) fn of(&self, value: i64) -> i128 {
        match self {
            Self::Times(factor) => i128::from(*factor) * i128::from(value),
            Self::Within(values, worth) => i128::from(*worth) * i128::from(values.contains(value)),
        }
    }

    /// Bounds on it, for an item with these bounds.
    pub(crate) fn bounds(&self, (min, max): (i64, i64)) -> (i128, i128) {
        let (a, b) = match self {
            Self::Within(_, worth) if min < max => (0, i128::from(*worth)),
            _ => (self.of(min), self.of(max)),
        };
        (a.min(b), a.max(b))
    }
}

impl Sum {
    pub(crate) fn new(
        terms: impl IntoIterator<Item = (View, Worth)>,
        relation: Relation,
        rhs: i128,
    ) -> Self {
        Self { terms: terms.into_iter().collect(), relation, rhs, guard: None }
    }

    fn of_linear(linear: &Linear, guard: Option<Guard>) -> Self {
        let terms = linear.terms.iter().map(|&(factor, var)| (var.into(), Worth::Times(factor)));
        Self { guard, ..Self::new(terms, linear.relation, linear.rhs) }
    }

    /// The same sum as a machine, which reads the guard first.
    pub(crate) fn reading(&self) -> Reading {
        let guard = self.guard.map(|guard| guard.literal);
        Reading::new(guard.into_iter().chain(self.terms.iter().map(|term| term.0)), self.clone())
    }
}

impl Flat {
    pub(crate) fn form(&self, store: &Store) -> Form<'_> {
        let sum = |sum| Form::Sums(vec![sum]);
        match self {
            Self::Linear(linear) => sum(Sum::of_linear(linear, None)),
            Self::Reified { linear, literal, half } => {
                sum(Sum::of_linear(linear, Some(Guard { literal: *literal, half: *half })))
            }
            Self::Member { item, domain, literal } => {
                let terms = [(*item, Worth::within(domain, 1)), (*literal, Worth::Times(-1))];
                sum(Sum::new(terms, Relation::Eq, 0))
            }
            Self::Clause(literals) => {
                let terms = literals.iter().map(|&literal| (literal, Worth::Times(-1)));
                sum(Sum::new(terms, Relation::Le, -1))
            }
            Self::Differ { x, y, gaps } => Form::Binary(Binary::Gaps([*x, *y], gaps)),
            Self::Masks(masks) => Form::Binary(Binary::Masks(masks)),
            Self::Disjunction { literals: items, result } | Self::Maximum { items, result } => {
                Form::Machines(vec![machines::greatest(*result, items, store)])
            }
            Self::Parity(literals) => Form::Machines(vec![machines::odd(literals)]),
            Self::Element { index, items, value } => {
                machines::element(*index, items, *value, store)
            }
            Self::Arithmetic { operator, x, y, result } => {
                Form::Opaque(vec![*x, *y, *result], Signature("operator", vec![*operator as i128]))
            }
            Self::Abs { x, result } => {
                Form::Opaque(vec![*x, *result], Signature("abs", Vec::new()))
            }
            Self::Global(items, global) => global.form(items, store),
        }
    }
}
