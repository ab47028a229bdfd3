//! Tells the headings of an edge list from its edges.

use super::edges::{edge_fields, is_bare};
use crate::read::{Decimal, Reading, Row, quoted, refuse};
use std::collections::HashSet;

/// What the two columns of an edge list are commonly headed, without digits.
const FIRST_HEADINGS: [&str; 9] =
    ["source", "src", "from", "node", "vertex", "start", "origin", "tail", "fromnodeid"];
const SECOND_HEADINGS: [&str; 10] =
    ["target", "dst", "dest", "destination", "to", "node", "vertex", "end", "head", "tonodeid"];
/// How many titles may stand above the headings.
const MOST_TITLES: usize = 8;

fn starts_with_any(cell: &str, words: &[&str]) -> bool {
    let word = cell.split([' ', '_']).next().unwrap_or(cell);
    words.contains(&word.to_lowercase().replace(|c: char| !c.is_alphabetic(), "").as_str())
}

/// The places of a pair such as `source` and `target` among the cells.
fn end_columns(cells: &[&str]) -> Option<[usize; 2]> {
    let first = cells.iter().position(|cell| starts_with_any(cell, &FIRST_HEADINGS))?;
    let word = |cell: &str| cell.split([' ', '_']).next().map(str::to_lowercase);
    let is_second = |&at: &usize| {
        starts_with_any(cells[at], &SECOND_HEADINGS)
            && (at == first + 1 || word(cells[at]) != word(cells[first]))
    };
    let second = (first + 1..cells.len()).chain(0..first).find(is_second)?;
    Some([first.min(second), first.max(second)])
}

pub(super) fn is_usual_heading(row: &Row) -> bool {
    end_columns(&row.cells(row.delimiter())).is_some()
}

/// A row such as `id,source,target,note`.
pub(super) struct Heading<'a> {
    /// Its place among the rows.
    pub(super) at: usize,
    row: Row<'a>,
    columns: [usize; 2],
}

impl<'a> Heading<'a> {
    /// The heading, if nothing above it could be an edge and it could be none itself.
    pub(super) fn find(text: &'a str, rows: &[Row<'a>]) -> Option<Self> {
        let is_title = |row: &&Row| {
            row.has_words()
                && row.longest_run() < 2
                && (row.name().is_none() || row.fields.len() == 1)
        };
        let (at, row) = (rows.iter().take(MOST_TITLES).take_while(is_title).enumerate())
            .filter(|(_, row)| row.delimiter().is_some() || row.fields.len() < 5)
            .find(|(_, row)| is_usual_heading(row))?;
        let (delimiter, cells) = (row.delimiter(), row.columns(text, row.delimiter()));
        let columns = end_columns(&cells)?;
        let below = &rows[at + 1..];
        let names: HashSet<_> = below.iter().flat_map(|row| row.cells(delimiter)).collect();
        let is_apart = |row: &Row| !row.cells(delimiter).iter().any(|cell| names.contains(cell));
        let is_like_name = |cell: &str| {
            let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit());
            stem != cell && names.iter().any(|name| name.starts_with(stem))
        };
        // `Roads from Ulm to Bonn` heads nothing.
        let is_sentence = delimiter.is_none()
            && columns != [0, 1]
            && below.iter().any(|row| row.fields.len() != cells.len());
        let is_heading = rows[..=at].iter().all(is_apart)
            && !(below.is_empty() || is_sentence || is_like_name(cells[columns[0]]))
            && cells.iter().all(|cell| cell.is_empty() || cell.contains(char::is_alphanumeric));
        is_heading.then(|| Self { at, row: row.clone(), columns })
    }

    pub(super) fn width(&self) -> usize {
        self.row.cells(self.row.delimiter()).len()
    }

    /// The two ends of each row, unless they are its first cells anyway.
    pub(super) fn pick(
        &self,
        text: &'a str,
        rows: &[Row<'a>],
    ) -> Reading<'a, Option<Vec<Row<'a>>>> {
        let indent = rows.iter().map(|row| row.indent(text)).min().unwrap_or(0);
        if self.columns == [indent, indent + 1] || self.columns == [0, 1] {
            return Ok(None);
        }
        let delimiter = self.row.delimiter();
        let headings = self.row.columns(text, delimiter);
        let pick = |row: &Row<'a>| {
            let cells = row.columns(text, delimiter);
            let end = |column: usize| match cells.get(column).filter(|cell| !cell.is_empty()) {
                Some(&cell) => Ok(cell),
                None => refuse(row.text, format!("this row has no {}", quoted(headings[column]))),
            };
            Ok(Row { fields: vec![end(self.columns[0])?, end(self.columns[1])?], ..*row })
        };
        rows.iter().map(pick).collect::<Reading<_>>().map(Some)
    }
}

/// Whether a row with unusual words heads the columns of the rows `below`.
pub(super) fn is_heading(row: &Row, below: &[Row]) -> bool {
    let ends = &row.fields[..row.fields.len().min(2)];
    let names = || below.iter().flat_map(|row| &row.fields);
    // `City A,City B` and `Node 1,Node 2`, unless the vertices are named that way too.
    let stem = [(" A", " B"), (" 1", " 2")].into_iter().find_map(|(first, second)| {
        ends[0]
            .strip_suffix(first)
            .filter(|&stem| ends.last().and_then(|end| end.strip_suffix(second)) == Some(stem))
    });
    match stem {
        Some(stem) => !below.is_empty() && !names().any(|name| name.starts_with(stem)),
        None => {
            starts_with_any(ends[0], &FIRST_HEADINGS) && !names().any(|name| ends.contains(name))
        }
    }
}

/// What some rows show of their vertices' names.
#[derive(Default)]
pub(super) struct Names<'a> {
    all: HashSet<&'a str>,
    /// Those on lines with no note.
    sure: HashSet<&'a str>,
    shapes: HashSet<[bool; 3]>,
    pub(super) are_weighted: bool,
    /// Whether the rows differ in length.
    pub(super) are_ragged: bool,
    /// Whether several rows all have the same second field.
    pub(super) share_second: bool,
}

fn shape(name: &str) -> [bool; 3] {
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    [name.starts_with(char::is_uppercase), name.chars().count() == 1, has_digit]
}

impl<'a> Names<'a> {
    pub(super) fn of(rows: &[Row<'a>]) -> Self {
        let rows: Vec<_> = rows.iter().map(edge_fields).filter(|row| row.len() > 1).collect();
        let ends = |row: &Vec<&'a str>| [row[0], row[1]];
        let all: HashSet<_> = rows.iter().flat_map(ends).collect();
        Self {
            sure: rows.iter().filter(|row| is_bare(row)).flat_map(ends).collect(),
            shapes: all.iter().map(|name| shape(name)).collect(),
            all,
            are_weighted: rows.iter().any(|row| row.get(2).is_some_and(|f| Decimal::is_like(f))),
            are_ragged: rows.iter().any(|row| row.len() != rows[0].len()),
            share_second: rows.len() > 1 && rows.iter().all(|row| row[1] == rows[0][1]),
        }
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.all.contains(word)
    }

    /// Whether a line with no note has it, if there are such lines.
    pub(super) fn is_sure(&self, word: &str) -> bool {
        self.sure.is_empty() || self.sure.contains(word)
    }

    /// Whether it is written as some name is: with a capital or not, as one letter or more.
    pub(super) fn resemble(&self, word: &str) -> bool {
        self.shapes.contains(&shape(word))
    }
}
