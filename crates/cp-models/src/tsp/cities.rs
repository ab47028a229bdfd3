//! The distances of a travelling salesman problem.

use crate::Value;
use crate::read::{
    Decimal, Fault, Matrix, Reading, Row, check_decimal_marks, check_total, common_scale,
    counts_up, is_missing, quoted, refuse,
};
use cp_core::pairs;

pub(super) const MOST_CITIES: usize = 1_000;
/// Leaves the bounds room to scale and add up a thousand distances in 64 bits.
pub(super) const LONGEST: i64 = 1_000_000_000_000;

/// At least one city, numbered from 0.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Cities {
    pub(super) count: usize,
    /// Row after row. `None` where there is no road, and on the diagonal.
    pub(super) distances: Vec<Option<i64>>,
    /// The distances are the true ones times ten to this power.
    pub(super) decimals: u32,
    /// Whether a tour and its reverse are the same tour.
    pub(super) symmetric: bool,
    /// Roads that the tour must take: either way if symmetric, otherwise as given.
    pub(super) fixed: Vec<(usize, usize)>,
    pub(super) positions: Vec<(f64, f64)>,
    pub(super) names: Vec<Value>,
}

impl Cities {
    pub(super) fn new(count: usize, mut distances: Vec<Option<i64>>) -> Self {
        distances.iter_mut().step_by(count + 1).for_each(|diagonal| *diagonal = None);
        let symmetric =
            pairs(count).all(|(a, b)| distances[a * count + b] == distances[b * count + a]);
        Self { count, distances, symmetric, ..Self::default() }
    }

    /// From the cells of a full matrix, whose diagonal may hold anything.
    pub(super) fn from_cells<'a>(count: usize, cells: &[&'a str]) -> Reading<'a, Self> {
        let number = |(at, &cell): (usize, &&'a str)| {
            (at % (count + 1) != 0 && !is_missing(cell)).then(|| Decimal::read(cell)).transpose()
        };
        let numbers = cells.iter().enumerate().map(number).collect::<Reading<Vec<_>>>()?;
        check_decimal_marks(numbers.iter().flatten().copied())?;
        let decimals = common_scale(numbers.iter().flatten().copied());
        let scale = |number: Decimal<'a>| match number.scaled(decimals) {
            Ok(distance) if (-LONGEST..=LONGEST).contains(&distance) => Ok(distance),
            _ => {
                let advice = if decimals > 0 { ": round the distances" } else { "" };
                let cause = format!(
                    "{}, to {decimals} decimals, is past the limit of 12 digits{advice}",
                    quoted(number.field)
                );
                refuse(number.field, cause)
            }
        };
        let distances = numbers.into_iter().map(|number| number.map(scale).transpose());
        Ok(Self { decimals, ..Self::new(count, distances.collect::<Reading<_>>()?) })
    }

    /// From a plain matrix.
    pub(super) fn read<'a>(text: &'a str, rows: &[Row<'a>]) -> Reading<'a, Self> {
        let Matrix { size, cells, names } =
            Matrix::read(text, rows, "the number of cities", MOST_CITIES)?;
        if size == 0 {
            return Err(Fault::after(text, "a tour needs at least one city"));
        }
        check_total(text, cells[0], &["cities", "nodes", "vertices", "n"], &[size])?;
        let first_column = Vec::from_iter(cells.iter().copied().step_by(size));
        if counts_up(&first_column) && cells.iter().step_by(size + 1).any(|&cell| cell != cells[0])
        {
            let cause = "this may be a numbered table, and no matrix: give coordinates in TSPLIB's \
                         format, or put zeros on the diagonal";
            return refuse(cells[0], cause);
        }
        let names = names.into_iter().map(Value::named).collect();
        let cities = Self { names, ..Self::from_cells(size, &cells)? };
        let is_blank = |from, to| cities.distance(from, to) == Some(0);
        let is_triangle =
            pairs(size).all(|(a, b)| is_blank(a, b)) || pairs(size).all(|(a, b)| is_blank(b, a));
        if size > 2 && is_triangle && !cities.symmetric {
            let cause = "one triangle of this matrix is all zeros: leave them out if the distances \
                         are symmetric, or else use TSPLIB's ATSP";
            return refuse(cells[0], cause);
        }
        Ok(cities)
    }

    pub(super) fn distance(&self, from: usize, to: usize) -> Option<i64> {
        self.distances[from * self.count + to]
    }

    /// Each city that can follow `from`, with its distance.
    pub(super) fn roads(&self, from: usize) -> impl Iterator<Item = (usize, i64)> {
        (0..self.count).filter_map(move |to| Some((to, self.distance(from, to)?)))
    }

    /// Whether every order of the cities is a tour.
    pub(super) fn is_unrestricted(&self) -> bool {
        self.fixed.is_empty()
            && self.distances.iter().flatten().count() == self.count * (self.count - 1)
    }

    /// The largest distance, whatever its sign, and at least 1.
    pub(super) fn longest(&self) -> i64 {
        self.distances.iter().flatten().map(|distance| distance.abs()).fold(1, i64::max)
    }

    /// The length of the tour with these successors, from 1, if they make one.
    pub(super) fn length(&self, next: &[i64]) -> Option<i64> {
        let (mut city, mut length) = (0, 0);
        for step in 1..=self.count {
            let to = usize::try_from(next[city] - 1).ok().filter(|&to| to < self.count)?;
            (length, city) = (length + self.distance(city, to)?, to);
            if (city == 0) != (step == self.count) {
                return None;
            }
        }
        Some(length)
    }

    pub(super) fn name(&self, city: usize) -> Value {
        self.names.get(city).cloned().unwrap_or(Value::position(city))
    }
}
