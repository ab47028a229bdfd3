//! The counted variables under the names that the file outputs them by.
//!
//! Flattening writes a constant for a variable that it can fix, and one variable for several that
//! are equal. So the model has fewer variables than the file has cells.

use super::names::{Names, indices, member_name};
use cp_core::Expr;
use std::ops::RangeInclusive;

/// A counted variable, or one member of a counted array.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cell {
    /// Its name as a Prolog variable: `Q2_3` for `q[2, 3]`.
    pub name: String,
    /// The name of the variable or array in the file: `q`.
    pub output: String,
    /// Its indices in the array, or none.
    pub indices: Vec<i64>,
    /// A counted variable of the model, which other cells may share, or an integer.
    pub value: Expr,
}

/// A variable or an array that is output or counted.
#[derive(Debug, Clone)]
pub(super) struct Cells {
    pub(super) name: String,
    /// A single variable has none.
    pub(super) index_sets: Vec<RangeInclusive<i64>>,
    pub(super) members: Vec<Expr>,
}

/// Names are chosen in the order that the model's are, so a cell has the name of its variable.
pub(super) fn list(all: &[Cells]) -> Vec<Cell> {
    let (mut names, mut stems) = (Names::default(), vec![String::new(); all.len()]);
    let mut order = Vec::from_iter(0..all.len());
    order.sort_by_key(|&at| !all[at].index_sets.is_empty());
    order.into_iter().for_each(|at| stems[at] = names.free(&all[at].name));
    let mut cells = Vec::new();
    for (Cells { name: output, index_sets, members }, stem) in all.iter().zip(stems) {
        for (position, value) in members.iter().enumerate() {
            let indices = indices(index_sets, position);
            let name = match indices.is_empty() {
                true => stem.clone(),
                false => names.free(&member_name(&stem, &indices)),
            };
            cells.push(Cell { name, output: output.clone(), indices, value: value.clone() });
        }
    }
    cells
}
