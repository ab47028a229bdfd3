//! Draws marginals as heat maps: each cell shows the percentage of the solutions that have it.

use super::board;
use super::canvas::{Canvas, FAINT, INK, text_width};
use cp_core::Count;
use cp_models::Board;
use num_bigint::BigUint;
use std::collections::{BTreeMap, BTreeSet};

const MOST_CELLS: usize = 250_000;
const CELL: f64 = 44.0;
const MARGIN: f64 = 26.0;
const LABEL_SIZE: f64 = 12.0;
const LABEL_INK: &str = "#616e7c";
/// From the least share to the greatest. Lightness falls steadily, so it reads in grey too.
const RAMP: [[f64; 3]; 3] = [[255.0, 247.0, 224.0], [245.0, 160.0, 70.0], [140.0, 30.0, 40.0]];

/// A variable's marginals.
pub struct Row {
    /// The variable.
    pub name: String,
    /// How many solutions have each value.
    pub counts: BTreeMap<i64, Count>,
}

#[derive(Clone, Copy)]
enum Cell {
    Blocked,
    Never,
    /// A share that is neither 0 nor 1, however near.
    Sometimes(f64),
    Always,
}

/// Shares of the solutions, in rows and columns.
pub struct HeatMap {
    /// Empty if it is the only one.
    title: String,
    columns: Vec<String>,
    rows: Vec<(String, Vec<Cell>)>,
    is_board: bool,
}

impl Cell {
    fn new(count: Option<&Count>, total: &Count) -> Self {
        let Some(count) = count else { return Self::Never };
        if count == total {
            return Self::Always;
        }
        // The counts themselves may be past the range of a float.
        let [count, total] = [count, total].map(|n| BigUint::from_bytes_le(&n.to_bytes_le()));
        let scaled = u64::try_from((count << 52) / total).unwrap_or(0);
        Self::Sometimes(scaled as f64 / (1_u64 << 52) as f64)
    }

    fn share(self) -> Option<f64> {
        match self {
            Self::Blocked | Self::Never => None,
            Self::Sometimes(share) => Some(share),
            Self::Always => Some(1.0),
        }
    }

    fn text(self) -> String {
        match self {
            Self::Blocked => "x".into(),
            Self::Never => ".".into(),
            Self::Sometimes(..0.005) => "<1".into(),
            Self::Sometimes(0.995..) => ">99".into(),
            Self::Sometimes(share) => (share * 100.0).round().to_string(),
            Self::Always => "100".into(),
        }
    }
}

impl HeatMap {
    /// One for each colour. `rows` has the column, from 1, of each row's queen, colour after colour.
    pub fn of_board(board: &Board, rows: &[Row], total: &Count) -> Vec<Self> {
        let map = |(colour, queens): (usize, &[Row])| {
            let cells = |row: &Row| {
                let cell = |column| Cell::new(row.counts.get(&column), total);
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
            Self { title, columns: numbers().collect(), rows, is_board: true }
        };
        rows.chunks(board.size.max(1)).enumerate().map(map).collect()
    }

    /// The variables against every value that one of them takes.
    pub fn of_values(rows: &[Row], total: &Count) -> Result<Self, String> {
        let values: BTreeSet<_> = rows.iter().flat_map(|row| row.counts.keys()).collect();
        if rows.len() * values.len() > MOST_CELLS {
            return Err(format!(
                "a heat map holds at most {MOST_CELLS} cells, and this has {} variables and {} \
                 values: use --format list",
                rows.len(),
                values.len()
            ));
        }
        let row = |Row { name, counts }: &Row| {
            (name.clone(), values.iter().map(|value| Cell::new(counts.get(value), total)).collect())
        };
        Ok(Self {
            title: String::new(),
            columns: values.iter().map(ToString::to_string).collect(),
            rows: rows.iter().map(row).collect(),
            is_board: false,
        })
    }

    fn cells(&self) -> impl Iterator<Item = Cell> {
        self.rows.iter().flat_map(|row| &row.1).copied()
    }

    fn text(&self) -> String {
        let headings = self.columns.iter().filter(|_| !self.is_board);
        let widths = self.cells().map(|cell| cell.text().len()).chain(headings.map(String::len));
        let width = widths.max().unwrap_or(0);
        let indent = self.rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
        let line = |name: &str, cells: Vec<String>| {
            let cells =
                Vec::from_iter(cells.iter().map(|cell| format!("{cell:>width$}"))).join(" ");
            if self.is_board { cells + "\n" } else { format!("{name:indent$} {cells}\n") }
        };
        let mut text = match self.title.as_str() {
            _ if self.columns.is_empty() => return String::new(),
            _ if !self.is_board => line("", self.columns.clone()),
            "" => String::new(),
            title => format!("{title}\n"),
        };
        for (name, cells) in &self.rows {
            text += &line(name, cells.iter().map(|cell| cell.text()).collect());
        }
        text
    }

    /// The darkest cells have the share `most`.
    fn panel(&self, most: f64) -> Canvas {
        let room = |text: &String| text_width(text, LABEL_SIZE) + 10.0;
        let wide = self.columns.iter().map(room).fold(CELL, f64::max);
        let high = if self.is_board { CELL } else { 24.0 };
        let left = self.rows.iter().map(|row| room(&row.0)).fold(MARGIN, f64::max);
        let top = if self.title.is_empty() { MARGIN } else { 2.0 * MARGIN };
        let (width, height) = (wide * self.columns.len() as f64, high * self.rows.len() as f64);
        let mut canvas = Canvas::new(left + width + MARGIN, top + height + MARGIN);
        if !self.title.is_empty() {
            canvas.text((left + width / 2.0, MARGIN * 0.7), 15.0, INK, &self.title);
        }
        let across = |column: usize| left + wide * (column as f64 + 0.5);
        for (column, heading) in self.columns.iter().enumerate() {
            canvas.text((across(column), top - MARGIN / 2.0), LABEL_SIZE, LABEL_INK, heading);
        }
        for (row, (name, cells)) in self.rows.iter().enumerate() {
            let y = top + high * (row as f64 + 0.5);
            canvas.text((left / 2.0, y), LABEL_SIZE, LABEL_INK, name);
            for (column, &cell) in cells.iter().enumerate() {
                let (x, heat) = (across(column), cell.share().map(|share| share / most));
                let fill = heat.map_or("#e4e7eb".into(), fill);
                canvas.rectangle(
                    (x, y),
                    (wide, high),
                    0.0,
                    &format!(r##"fill="{fill}" stroke="#fff""##),
                );
                if let Some(heat) = heat {
                    let ink = if heat > 0.7 { "#fff" } else { INK };
                    canvas.text((x, y), LABEL_SIZE, ink, &format!("{}%", cell.text()));
                } else if let Cell::Blocked = cell {
                    let (x, y) = (x - CELL / 2.0, y - CELL / 2.0);
                    canvas
                        .add(format_args!(r##"<use xlink:href="#blocked" x="{x:.1}" y="{y}"/>"##));
                }
            }
        }
        let centre = (left + width / 2.0, top + height / 2.0);
        canvas.rectangle(centre, (width, height), 0.0, &format!(r#"stroke="{FAINT}""#));
        canvas
    }
}

/// The colour of a heat from 0 to 1.
fn fill(heat: f64) -> String {
    let (from, along) = if heat < 0.5 { (0, heat * 2.0) } else { (1, heat * 2.0 - 1.0) };
    let [r, g, b] = [0, 1, 2].map(|at| RAMP[from][at] * (1.0 - along) + RAMP[from + 1][at] * along);
    format!("#{:02x}{:02x}{:02x}", r as u8, g as u8, b as u8)
}

/// The maps, with a blank line between them.
pub fn heat_text(maps: &[HeatMap]) -> String {
    Vec::from_iter(maps.iter().map(HeatMap::text)).join("\n")
}

/// The maps side by side, on one scale.
pub fn heat_svg(maps: &[HeatMap]) -> String {
    let shares = maps.iter().flat_map(HeatMap::cells).filter_map(Cell::share);
    let Some(most) = shares.reduce(f64::max) else {
        return Canvas::note("no value has a solution").document("");
    };
    let panels: Vec<_> = maps.iter().map(|map| map.panel(most)).collect();
    Canvas::tiled(&panels).document(if maps[0].is_board { board::DEFINITIONS } else { "" })
}
