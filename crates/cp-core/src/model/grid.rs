//! A rectangle of variables.

use super::Var;
use std::ops::Index;

/// Variables in rows and columns, indexed from 0 as `grid[(row, column)]`.
#[derive(Debug, Clone)]
pub struct Grid {
    pub(super) cells: Vec<Var>,
    pub(super) height: usize,
    pub(super) width: usize,
}

impl Grid {
    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Every variable, row after row.
    pub fn cells(&self) -> &[Var] {
        &self.cells
    }

    /// One row. Panics outside the grid, as indexing a slice does.
    pub fn row(&self, row: usize) -> &[Var] {
        &self.cells[row * self.width..][..self.width]
    }

    /// One column. Panics outside the grid, as indexing a slice does.
    pub fn column(&self, column: usize) -> Vec<Var> {
        self.rows().map(|row| row[column]).collect()
    }

    /// Each row, from the top.
    pub fn rows(&self) -> impl Iterator<Item = &[Var]> {
        (0..self.height).map(|row| self.row(row))
    }

    /// Each column, from the left.
    pub fn columns(&self) -> impl Iterator<Item = Vec<Var>> + '_ {
        (0..self.width).map(|column| self.column(column))
    }
}

impl Index<(usize, usize)> for Grid {
    type Output = Var;
    fn index(&self, (row, column): (usize, usize)) -> &Var {
        &self.row(row)[column]
    }
}

/// Every variable, row after row.
impl<'g> IntoIterator for &'g Grid {
    type Item = &'g Var;
    type IntoIter = std::slice::Iter<'g, Var>;
    fn into_iter(self) -> Self::IntoIter {
        self.cells.iter()
    }
}
