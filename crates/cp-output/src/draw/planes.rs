//! The two-dimensional arrays of a model.

use super::table::{Cell, Table};
use cp_core::{Expr, List, Model, Var};
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// A two-dimensional array, or one layer of an array that has more dimensions.
pub(super) struct Plane {
    /// Such as `X`, or `X[2]` for a layer.
    pub(super) name: String,
    /// The array that it is, or is a layer of.
    pub(super) array: String,
    rows: RangeInclusive<i64>,
    columns: RangeInclusive<i64>,
    /// Variables and integers, row after row.
    pub(super) cells: Vec<Expr>,
}

/// The planes whose variables are all `wanted`. An array is left out if it only rearranges the
/// variables of earlier ones, as a transpose does.
pub(super) fn planes(model: &Model, wanted: impl Fn(Var) -> bool) -> Vec<Plane> {
    let (mut planes, mut drawn) = (Vec::new(), HashSet::new());
    for List { name, members, index_sets, .. } in model.lists() {
        let [outer @ .., rows, columns] = &index_sets[..] else { continue };
        let vars: Vec<_> = members.iter().filter_map(Expr::as_var).collect();
        let is_repeat = !vars.is_empty() && vars.iter().all(|var| drawn.contains(&var.id()));
        if members.is_empty() || is_repeat || !vars.iter().all(|&var| wanted(var)) {
            continue;
        }
        drawn.extend(vars.iter().map(|var| var.id()));
        let mut names = vec![name.to_owned()];
        for set in outer {
            let layers =
                |name: &String| Vec::from_iter(set.clone().map(|i| format!("{name}[{i}]")));
            names = names.iter().flat_map(layers).collect();
        }
        let layers = members.chunks(members.len() / names.len());
        planes.extend(names.into_iter().zip(layers).map(|(layer, cells)| Plane {
            name: layer,
            array: name.to_owned(),
            rows: rows.clone(),
            columns: columns.clone(),
            cells: cells.to_vec(),
        }));
    }
    planes
}

impl Plane {
    pub(super) fn vars(&self) -> impl Iterator<Item = Var> {
        self.cells.iter().filter_map(Expr::as_var)
    }

    /// Its name, its shape and its members, by which it is known in another model.
    pub(super) fn spelled(&self, model: &Model) -> String {
        let member = |cell: &Expr| (cell.as_var().map(|var| model.var_text(var)), cell.as_int());
        let members = Vec::from_iter(self.cells.iter().map(member));
        format!("{} {:?} {:?} {members:?}", self.name, self.rows, self.columns)
    }

    /// A table in its shape, with a cell for each of its own.
    pub(super) fn table(&self, title: String, mut cells: impl Iterator<Item = Cell>) -> Table {
        let columns: Vec<_> = self.columns.clone().map(|index| index.to_string()).collect();
        let row = |index: i64| (index.to_string(), cells.by_ref().take(columns.len()).collect());
        let rows = self.rows.clone().map(row);
        Table { title, rows: rows.collect(), columns, is_board: true }
    }
}
