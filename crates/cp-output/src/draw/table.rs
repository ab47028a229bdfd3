//! Cells in rows and columns, as text and as SVG.

use super::canvas::{Canvas, FAINT, INK, text_width};
use super::{Names, TooLarge};
use std::collections::BTreeSet;

const MOST_CELLS: usize = 250_000;
const CELL: f64 = 44.0;
/// The height of a row that is no board's.
const LINE: f64 = 24.0;
/// More rows than this are dealt into columns, side by side.
const MOST_LINES: usize = 40;
const MARGIN: f64 = 26.0;
const LABEL_SIZE: f64 = 12.0;
const VALUE_SIZE: f64 = 18.0;
const LABEL_INK: &str = "#616e7c";
const EMPTY: &str = "#e4e7eb";
const CHOSEN: &str = "#0072b2";
/// From the least share to the greatest. Lightness falls steadily, so it reads in grey too.
const RAMP: [[f64; 3]; 3] = [[255.0, 247.0, 224.0], [245.0, 160.0, 70.0], [140.0, 30.0, 40.0]];

#[derive(Debug, Clone)]
pub(super) enum Cell {
    Blocked,
    Never,
    /// A share that is neither 0 nor 1, however near.
    Sometimes(f64),
    Always,
    /// The value that a solution gives the row's variable.
    Mark,
    Value(String),
    /// A 1 among Booleans.
    One,
}

#[derive(Debug, Clone)]
pub(super) struct Table {
    /// Empty if it is the only one.
    pub(super) title: String,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<(String, Vec<Cell>)>,
    /// A board's cells are square, and its text has no headings.
    pub(super) is_board: bool,
}

impl Cell {
    pub(super) fn share(&self) -> Option<f64> {
        match *self {
            Self::Sometimes(share) => Some(share),
            Self::Always => Some(1.0),
            _ => None,
        }
    }

    fn text(&self) -> String {
        match *self {
            Self::Blocked => "x".into(),
            Self::Never => ".".into(),
            Self::Sometimes(..0.005) => "<1".into(),
            Self::Sometimes(0.995..) => ">99".into(),
            Self::Sometimes(share) => (share * 100.0).round().to_string(),
            Self::Always => "100".into(),
            Self::Mark => "*".into(),
            Self::Value(ref value) => value.clone(),
            Self::One => "1".into(),
        }
    }

    /// The darkest cells have the share `most`.
    fn draw(&self, canvas: &mut Canvas, (x, y): (f64, f64), size: (f64, f64), most: f64) {
        let heat = self.share().map(|share| share / most);
        let fill = match (self, heat) {
            (_, Some(heat)) => fill(heat),
            (Self::Mark | Self::One, _) => CHOSEN.into(),
            _ => EMPTY.into(),
        };
        canvas.rectangle((x, y), size, 0.0, &format!(r##"fill="{fill}" stroke="#fff""##));
        match (self, heat) {
            (_, Some(heat)) => {
                let ink = if heat > 0.7 { "#fff" } else { INK };
                canvas.text((x, y), LABEL_SIZE, ink, &format!("{}%", self.text()));
            }
            (Self::Value(_), _) => canvas.text((x, y), VALUE_SIZE, INK, &self.text()),
            (Self::One, _) => canvas.text((x, y), VALUE_SIZE, "#fff", &self.text()),
            (Self::Blocked, _) => {
                let (x, y) = (x - CELL / 2.0, y - CELL / 2.0);
                canvas.add(format_args!(r##"<use xlink:href="#blocked" x="{x:.1}" y="{y}"/>"##));
            }
            _ => {}
        }
    }
}

impl Table {
    /// A row for each name and a column for each value. `cell` is given the row's place.
    pub(super) fn against_values(
        names: Vec<String>,
        values: &BTreeSet<i64>,
        names_of_values: &Names,
        cell: impl Fn(usize, i64) -> Cell,
    ) -> Result<Self, TooLarge> {
        TooLarge::check(names.len(), values.len())?;
        let naming = names_of_values.shared(names.iter().map(String::as_str));
        let row = |(row, name)| (name, values.iter().map(|&value| cell(row, value)).collect());
        Ok(Self {
            title: String::new(),
            columns: values.iter().map(|&value| naming.text(value)).collect(),
            rows: names.into_iter().enumerate().map(row).collect(),
            is_board: false,
        })
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.rows.iter().flat_map(|row| &row.1)
    }

    pub(super) fn text(&self) -> String {
        let headings = self.columns.iter().filter(|_| !self.is_board);
        let texts = self.cells().map(Cell::text).chain(headings.cloned());
        let width = texts.map(|text| text.chars().count()).max().unwrap_or(0);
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
    pub(super) fn panel(&self, most: f64) -> Canvas {
        let room = |text: &String| text_width(text, LABEL_SIZE) + 10.0;
        let values = self.cells().filter(|cell| matches!(cell, Cell::Value(_)));
        let values = values.map(|cell| text_width(&cell.text(), VALUE_SIZE) + 10.0);
        let wide = self.columns.iter().map(room).chain(values).fold(CELL, f64::max);
        let left = self.rows.iter().map(|row| room(&row.0)).fold(MARGIN, f64::max);
        if self.is_board {
            return self.block(&self.rows, left, (wide, CELL), most).titled(&self.title);
        }
        // Enough columns of rows to make the whole about as wide as it is tall.
        let width = left + wide * self.columns.len() as f64 + MARGIN;
        let square = (self.rows.len() as f64 * width / LINE).sqrt() as usize;
        let count = self.rows.len().div_ceil(square.max(MOST_LINES)).max(1);
        let chunks = self.rows.chunks(self.rows.len().div_ceil(count).max(1));
        let blocks: Vec<_> =
            chunks.map(|rows| self.block(rows, left, (wide, LINE), most)).collect();
        Canvas::in_columns(&blocks, count)
    }

    fn block(
        &self,
        rows: &[(String, Vec<Cell>)],
        left: f64,
        size: (f64, f64),
        most: f64,
    ) -> Canvas {
        let (wide, high) = size;
        let (width, height) = (wide * self.columns.len() as f64, high * rows.len() as f64);
        let mut canvas = Canvas::new(left + width + MARGIN, height + 2.0 * MARGIN);
        let across = |column: usize| left + wide * (column as f64 + 0.5);
        for (column, heading) in self.columns.iter().enumerate() {
            canvas.text((across(column), MARGIN / 2.0), LABEL_SIZE, LABEL_INK, heading);
        }
        for (row, (name, cells)) in rows.iter().enumerate() {
            let y = MARGIN + high * (row as f64 + 0.5);
            canvas.text((left / 2.0, y), LABEL_SIZE, LABEL_INK, name);
            for (column, cell) in cells.iter().enumerate() {
                cell.draw(&mut canvas, (across(column), y), size, most);
            }
        }
        let centre = (left + width / 2.0, MARGIN + height / 2.0);
        canvas.rectangle(centre, (width, height), 0.0, &format!(r#"stroke="{FAINT}""#));
        canvas
    }
}

impl TooLarge {
    pub(super) fn check(variables: usize, values: usize) -> Result<(), Self> {
        if variables.saturating_mul(values) > MOST_CELLS {
            return Err(Self(format!(
                "a picture holds at most {MOST_CELLS} cells, and this has {variables} variables and \
                 {values} values"
            )));
        }
        Ok(())
    }
}

/// The colour of a heat from 0 to 1.
fn fill(heat: f64) -> String {
    let (from, along) = if heat < 0.5 { (0, heat * 2.0) } else { (1, heat * 2.0 - 1.0) };
    let [r, g, b] = [0, 1, 2].map(|at| RAMP[from][at] * (1.0 - along) + RAMP[from + 1][at] * along);
    format!("#{:02x}{:02x}{:02x}", r as u8, g as u8, b as u8)
}
