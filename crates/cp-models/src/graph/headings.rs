//! Tells the headings of an edge list from its edges.

use crate::read::{Reading, Row, quoted, refuse};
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

fn is_usual_heading(row: &Row) -> bool {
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
            && !(is_sentence || is_like_name(cells[columns[0]]))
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

/// Whether the row is like `City A,City B`, above vertices that are not named that way.
pub(super) fn is_lettered_heading(row: &Row, below: &[Row]) -> bool {
    let [first, second, ..] = row.fields[..] else { return false };
    let stem = [(" A", " B"), (" 1", " 2")].into_iter().find_map(|(a, b)| {
        first.strip_suffix(a).filter(|&stem| second.strip_suffix(b) == Some(stem))
    });
    let mut names = below.iter().flat_map(|row| &row.fields);
    stem.is_some_and(|stem| !below.is_empty() && !names.any(|name| name.starts_with(stem)))
}
