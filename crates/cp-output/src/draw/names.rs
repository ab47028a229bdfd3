//! What a model calls its values.

use super::canvas::printable;
use std::collections::{BTreeMap, HashMap};

/// Names to draw in place of values, as an enum has them.
#[derive(Debug, Clone, Default)]
pub struct Names(HashMap<String, Naming>);

/// The names of one variable's values. A value with none goes by its number.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Naming(BTreeMap<i64, String>);

impl Names {
    /// Names the values of the variable, or of the whole list, that prints as `owner`.
    pub fn insert(&mut self, owner: impl Into<String>, names: &BTreeMap<i64, String>) {
        let name = |(&value, name): (&i64, &String)| (value, name.chars().map(printable).collect());
        self.0.entry(owner.into()).or_insert_with(|| Naming(names.iter().map(name).collect()));
    }

    /// A member such as `Xs[2]` has the naming of its list.
    pub(super) fn of(&self, owner: &str) -> Option<&Naming> {
        self.0.get(owner.split_once('[').map_or(owner, |(list, _)| list))
    }

    /// The naming that all these have, since they share a table's headings.
    pub(super) fn shared<'o>(&self, mut owners: impl Iterator<Item = &'o str>) -> Naming {
        let first = owners.next().and_then(|owner| self.of(owner));
        first.filter(|_| owners.all(|owner| self.of(owner) == first)).cloned().unwrap_or_default()
    }
}

impl Naming {
    pub(super) fn text(&self, value: i64) -> String {
        self.0.get(&value).cloned().unwrap_or_else(|| value.to_string())
    }
}
