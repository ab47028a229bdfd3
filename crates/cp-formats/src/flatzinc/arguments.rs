//! A constraint item's arguments, each checked as it is used.

use super::budget::Budget;
use super::value::{Term, Value};
use super::variables::Variables;
use cp_core::{Constraint, Domain, Expr};

/// An error is the cause alone, since the parser knows the place.
pub(super) type Built<T> = Result<T, String>;

pub(super) struct Call<'a, 't> {
    pub(super) name: &'a str,
    pub(super) arguments: &'a [Value],
    /// Whether an annotation asks for domain propagation.
    pub(super) strong: bool,
    pub(super) variables: &'a mut Variables<'t>,
    pub(super) budget: &'a mut Budget,
}

fn as_int(value: &Value) -> Option<i64> {
    if let Some(Term::Fixed(value)) = value.term() { Some(value) } else { None }
}

fn as_boolean(value: &Value) -> Option<Term> {
    value.term().filter(|_| value.is_boolean())
}

fn as_set(value: &Value) -> Option<&Domain> {
    if let Value::Set(set) = value { Some(set) } else { None }
}

impl<'a> Call<'a, '_> {
    /// Checks that there are `count` arguments, which every other method may then index.
    pub(super) fn takes(&self, count: usize) -> Built<()> {
        if self.arguments.len() == count {
            return Ok(());
        }
        let control = usize::from(self.name.ends_with("_reif") || self.name.ends_with("_imp"));
        let (count, given) = (count + control, self.arguments.len() + control);
        Err(format!("{} takes {count} arguments, not {given}", self.name))
    }

    #[cold]
    fn mistyped(&self, at: usize, wanted: &str, found: &str) -> String {
        format!("argument {} of {} must be {wanted}, but it {found}", at + 1, self.name)
    }

    fn one<T>(&self, at: usize, wanted: &str, read: impl Fn(&'a Value) -> Option<T>) -> Built<T> {
        let value = &self.arguments[at];
        read(value).ok_or_else(|| self.mistyped(at, wanted, &format!("is {}", value.kind())))
    }

    fn many<T>(
        &self,
        at: usize,
        wanted: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Built<Vec<T>> {
        let members = self.one(at, wanted, |value| match value {
            Value::Array(members) => Some(members),
            _ => None,
        })?;
        let mut list = Vec::with_capacity(members.len());
        for member in members.iter() {
            let mistyped = || self.mistyped(at, wanted, &format!("holds {}", member.kind()));
            list.push(read(member).ok_or_else(mistyped)?);
        }
        Ok(list)
    }

    pub(super) fn int(&self, at: usize) -> Built<i64> {
        self.one(at, "a fixed integer", as_int)
    }

    pub(super) fn ints(&self, at: usize) -> Built<Vec<i64>> {
        self.many(at, "an array of fixed integers", as_int)
    }

    /// A float is the shortest decimal that stands for it.
    pub(super) fn weights(&self, at: usize) -> Built<Vec<cp_core::Fraction>> {
        self.many(at, "an array of finite numbers", |value| match *value {
            Value::Float(float) => float?.try_into().ok(),
            _ => as_int(value).map(Into::into),
        })
    }

    pub(super) fn set(&self, at: usize) -> Built<&'a Domain> {
        self.one(at, "a fixed set", as_set)
    }

    pub(super) fn sets(&self, at: usize) -> Built<Vec<&'a Domain>> {
        self.many(at, "an array of fixed sets", as_set)
    }

    pub(super) fn term(&self, at: usize) -> Built<Term> {
        self.one(at, "an integer", Value::term)
    }

    pub(super) fn terms(&self, at: usize) -> Built<Vec<Term>> {
        self.many(at, "an array of integers", Value::term)
    }

    pub(super) fn expr(&self, at: usize) -> Built<Expr> {
        Ok(self.variables.expr(self.term(at)?))
    }

    pub(super) fn exprs(&self, at: usize) -> Built<Vec<Expr>> {
        self.many(at, "an array of integers", |value| Some(self.variables.expr(value.term()?)))
    }

    pub(super) fn boolean(&self, at: usize) -> Built<Term> {
        self.one(at, "a Boolean", as_boolean)
    }

    pub(super) fn truth(&self, at: usize) -> Built<Constraint> {
        Ok(self.variables.truth(self.boolean(at)?))
    }

    pub(super) fn truths(&self, at: usize) -> Built<Vec<Constraint>> {
        self.many(at, "an array of Booleans", |value| {
            Some(self.variables.truth(as_boolean(value)?))
        })
    }

    /// Checks that arrays which go together are equally long.
    pub(super) fn same_lengths(&self, lengths: &[usize]) -> Built<()> {
        match lengths.iter().find(|&&length| length != lengths[0]) {
            None => Ok(()),
            Some(other) => Err(format!(
                "the arrays of {} must be equally long, but have {} and {other} members",
                self.name, lengths[0]
            )),
        }
    }

    pub(super) fn add(&mut self, constraint: Constraint) {
        self.variables.model.post(constraint);
    }
}
