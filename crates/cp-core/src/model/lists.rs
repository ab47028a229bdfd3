//! Variables and lists by name, and the shapes of lists.

use super::{Declaration, Expr, Model, Var};
use crate::Domain;
use std::ops::RangeInclusive;

/// A named list of variables and integers, which may stand for an array of several dimensions.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct List<'m> {
    /// The name that it prints under.
    pub name: &'m str,
    /// Its members. The last index changes fastest.
    pub members: Vec<Expr>,
    /// The indices of each dimension. A plain list has one, from 1.
    pub index_sets: Vec<RangeInclusive<i64>>,
}

impl Model {
    /// As [`Model::list`], for an array with these indices, given row after row. It prints as a flat
    /// list, and is drawn in its shape.
    pub fn array(
        &mut self,
        name: &str,
        index_sets: impl IntoIterator<Item = RangeInclusive<i64>>,
        members: impl IntoIterator<Item: Into<Expr>>,
    ) {
        let (index_sets, members) = (Vec::from_iter(index_sets), super::expr::exprs(members));
        let size =
            |set: &RangeInclusive<i64>| i128::from(*set.end()) - i128::from(*set.start()) + 1;
        let cells = index_sets.iter().map(|set| size(set).max(0)).try_fold(1, i128::checked_mul);
        if cells != Some(members.len() as i128) {
            let found = members.len();
            return self.refuse(format!("the indices of {name} do not fit its {found} members"));
        }
        self.list(name, members);
        self.set_shape(name, index_sets);
    }

    pub(super) fn set_shape(&mut self, name: &str, index_sets: Vec<RangeInclusive<i64>>) {
        self.shapes.insert(super::names::prolog_variable(name), index_sets);
    }

    /// Every named list, in order of declaration.
    pub fn lists(&self) -> impl Iterator<Item = List<'_>> {
        self.declarations.iter().filter_map(|declaration| {
            let (name, members): (_, Vec<Expr>) = match declaration {
                Declaration::Single(_) => return None,
                Declaration::Array { name, members } => {
                    (name, members.iter().map(Expr::from).collect())
                }
                Declaration::List { name, members } => (name, members.clone()),
            };
            let flat = || vec![1..=members.len() as i64];
            let index_sets = self.shapes.get(&**name).cloned().unwrap_or_else(flat);
            Some(List { name, members, index_sets })
        })
    }

    /// The members of the list that prints under this name.
    pub fn list_called(&self, name: &str) -> Option<Vec<Expr>> {
        if !self.names.contains(name) {
            return None;
        }
        self.lists().find(|list| list.name == name).map(|list| list.members)
    }

    /// The members of the list that prints under this name, such as `Qs`, if all are variables.
    pub fn vars_called(&self, name: &str) -> Option<Vec<Var>> {
        self.list_called(name)?.iter().map(Expr::as_var).collect()
    }

    /// The variable that prints under this name, such as `Q1`.
    pub fn var_called(&self, name: &str) -> Option<Var> {
        self.variables().find(|&var| self.name(var) == Some(name))
    }

    /// The values that the variable was declared with, or `None` for another model's variable.
    pub fn domain(&self, var: Var) -> Option<&Domain> {
        self.variables.get(var.id()).filter(|_| self.is_own(var)).map(|variable| &variable.domain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_and_lists_are_found_by_their_printed_names() {
        let mut model = Model::new();
        let grid = model.grid("cells", 2, 3, 0..=1);
        model.array("mixed", [0..=0, 1..=2], [grid[(1, 0)].into(), Expr::from(7)]);
        assert_eq!(model.var_called("Cell2_1").map(Var::id), Some(3));
        assert_eq!(model.vars_called("Cells").map(|vars| vars.len()), Some(6));
        assert!(model.vars_called("Mixed").is_none() && model.var_called("Cells").is_none());
        let shapes: Vec<_> = model.lists().map(|list| list.index_sets).collect();
        assert_eq!(shapes, [[1..=2, 1..=3], [0..=0, 1..=2]]);

        model.array("Short", [1..=2, 1..=2], [1, 2, 3]);
        assert!(model.validate().unwrap_err().to_string().contains("its 3 members"));
    }
}
