//! Draws marginals as heat maps: each cell shows the percentage of the solutions that have it.

use super::canvas::Canvas;
use super::planes::{Plane, planes};
use super::table::{Cell, Table};
use super::{Names, TooLarge, board};
use cp_core::{Expr, Fraction, Marginals, Model};
use cp_models::Board;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::slice;

/// A variable's marginals.
#[derive(Debug, Clone)]
pub struct Row {
    /// The variable, as [`Model::var_text`] gives it.
    pub name: String,
    /// The number or the weight of the solutions that have each value.
    pub counts: BTreeMap<i64, Fraction>,
}

/// Shares of the solutions, ready to be drawn as [text](HeatMap::text) or as [SVG](HeatMap::svg).
#[derive(Debug, Clone)]
pub struct HeatMap {
    tables: Vec<Table>,
    has_solution: bool,
}

fn share(count: Option<&Fraction>, total: &Fraction) -> Cell {
    let Some(count) = count.filter(|count| !count.is_zero()) else { return Cell::Never };
    if count == total {
        return Cell::Always;
    }
    Cell::Sometimes((count.clone() / total).to_f64())
}

impl HeatMap {
    /// Each two-dimensional array keeps its shape: Booleans make one map, of how often they are 1,
    /// and other values make a map each. The remaining variables are drawn against their values.
    ///
    /// # Panics
    /// If the marginals are of another model.
    pub fn of<T: Clone + Default + Into<Fraction>>(
        model: &Model,
        marginals: &Marginals<T>,
    ) -> Result<Self, TooLarge> {
        let counts =
            |var| marginals.values(var).iter().map(|(&value, n)| (value, n.clone().into()));
        let row = |var| Row { name: model.var_text(var), counts: counts(var).collect() };
        let rows: Vec<_> = model.counted().into_iter().map(row).collect();
        Self::of_rows(
            slice::from_ref(model),
            &rows,
            &marginals.count().clone().into(),
            &Names::default(),
        )
    }

    /// As [`HeatMap::of`], for some of the variables, or for rows that add up several `models`. An
    /// array keeps its shape if it is the same in every model, and each of its variables has a row.
    pub fn of_rows(
        models: &[Model],
        rows: &[Row],
        total: &Fraction,
        names: &Names,
    ) -> Result<Self, TooLarge> {
        let by_name: HashMap<_, _> = rows.iter().map(|row| (&*row.name, &row.counts)).collect();
        let (mut tables, mut drawn) = (Vec::new(), HashSet::new());
        for plane in shared_planes(models, |name| by_name.contains_key(name)) {
            let counts = |member: &Expr| match member.as_var() {
                Some(var) => by_name[&*models[0].var_text(var)].clone(),
                None => member.as_int().map(|value| (value, total.clone())).into_iter().collect(),
            };
            let cells: Vec<_> = plane.cells.iter().map(counts).collect();
            let mut values: BTreeSet<_> = cells.iter().flat_map(BTreeMap::keys).copied().collect();
            let naming = names.of(&plane.array);
            let is_boolean = naming.is_none() && values.iter().all(|value| matches!(value, 0 | 1));
            if is_boolean {
                values = [1].into();
            }
            TooLarge::check(cells.len(), values.len())?;
            for value in values {
                let (name, text) =
                    (&plane.name, naming.map_or(value.to_string(), |all| all.text(value)));
                let title = if is_boolean { name.clone() } else { format!("{name} = {text}") };
                tables.push(plane.table(title, cells.iter().map(|c| share(c.get(&value), total))));
            }
            drawn.extend(plane.vars().map(|var| models[0].var_text(var)));
        }
        let rest: Vec<_> = rows.iter().filter(|row| !drawn.contains(&row.name)).collect();
        if !rest.is_empty() {
            let values = rest.iter().flat_map(|row| row.counts.keys()).copied().collect();
            let labels = rest.iter().map(|row| row.name.clone()).collect();
            let cell = |row: usize, value| share(rest[row].counts.get(&value), total);
            tables.push(Table::against_values(labels, &values, names, cell)?);
        }
        if let [only] = &mut tables[..]
            && !only.title.contains('=')
        {
            only.title.clear();
        }
        Ok(Self { tables, has_solution: !total.is_zero() })
    }

    /// A map for each colour of queens. `rows` has the column, from 1, of each row's queen, colour
    /// after colour.
    pub fn of_board(board: &Board, rows: &[Row], total: &Fraction) -> Self {
        let table = |(colour, queens): (usize, &[Row])| {
            let cells = |row: &Row| {
                let cell = |column| share(row.counts.get(&column), total);
                (1..=board.size as i64).map(cell).collect::<Vec<_>>()
            };
            let numbers = || (1..=board.size).map(|number| number.to_string());
            let mut rows: Vec<_> = numbers().zip(queens.iter().map(cells)).collect();
            board.blocked.iter().for_each(|&(row, column)| rows[row].1[column] = Cell::Blocked);
            let title = match board.layers.len() {
                1 => String::new(),
                2 => ["White", "Black"][colour].into(),
                _ => format!("Colour {}", colour + 1),
            };
            Table { title, columns: numbers().collect(), rows, is_board: true }
        };
        let tables = rows.chunks(board.size.max(1)).enumerate().map(table).collect();
        Self { tables, has_solution: !total.is_zero() }
    }

    /// The maps, with a blank line between them.
    pub fn text(&self) -> String {
        Vec::from_iter(self.tables.iter().map(Table::text)).join("\n")
    }

    /// One document, with the maps on one scale.
    pub fn svg(&self) -> String {
        if !self.has_solution || self.tables.is_empty() {
            return Canvas::note("no value has a solution").document("");
        }
        let cells = || self.tables.iter().flat_map(Table::cells);
        let most = cells().filter_map(Cell::share).reduce(f64::max).unwrap_or(1.0);
        let panels = |is_board| {
            let tables = self.tables.iter().filter(move |table| table.is_board == is_board);
            Vec::from_iter(tables.map(|table| table.panel(most)))
        };
        let (boards, mut sheet) = (panels(true), panels(false));
        if !boards.is_empty() {
            sheet.insert(0, Canvas::tiled(&boards));
        }
        let has_blocked = cells().any(|cell| matches!(cell, Cell::Blocked));
        Canvas::stacked(sheet).document(if has_blocked { board::DEFINITIONS } else { "" })
    }
}

/// The first model's planes that every other has too, with the same names and integers.
fn shared_planes(models: &[Model], has_row: impl Fn(&str) -> bool) -> Vec<Plane> {
    let planes_of = |model: &Model| planes(model, |var| has_row(&model.var_text(var)));
    let Some((first, others)) = models.split_first() else { return Vec::new() };
    let mut shared = planes_of(first);
    for other in others {
        let own: Vec<_> = planes_of(other).iter().map(|plane| plane.spelled(other)).collect();
        shared.retain(|plane| own.contains(&plane.spelled(first)));
    }
    shared
}
