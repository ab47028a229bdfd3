//! Tells the names in an edge list from each other, and from the headings above them.

use super::plain::edge_fields;
use crate::read::{DELIMITERS, Decimal, Row};
use std::borrow::Cow;
use std::collections::HashSet;

/// What the two columns of an edge list are commonly headed, without digits.
const FIRST_HEADINGS: [&str; 9] =
    ["source", "src", "from", "node", "vertex", "start", "origin", "tail", "fromnodeid"];
const SECOND_HEADINGS: [&str; 10] =
    ["target", "dst", "dest", "destination", "to", "node", "vertex", "end", "head", "tonodeid"];

/// The rows cut at their tabs, semicolons or commas alone, if that is how they separate names.
pub(super) fn recut<'r, 'a>(rows: &'r [Row<'a>]) -> Cow<'r, [Row<'a>]> {
    let is_numbers = |row: &Row| edge_fields(row).iter().all(|field| Decimal::is_like(field));
    let Some(last) = rows.last().filter(|row| !is_numbers(row)) else { return rows.into() };
    let lines = rows.iter().filter(|row| row.fields.len() > 1).count();
    let is_usual = |&delimiter: &char| {
        let count = rows.iter().filter(|row| row.is_cut_by(delimiter)).count();
        2 * count + usize::from(last.is_cut_by(delimiter)) > lines
    };
    let Some(delimiter) = DELIMITERS.into_iter().find(is_usual) else { return rows.into() };
    let cut = |row: &Row<'a>| Row { text: row.text, fields: row.cells(Some(delimiter)) };
    let mut recut: Vec<_> = rows.iter().map(cut).collect();
    // In `a b;5` the delimiter only sets off the weight.
    let is_weight_apart = |(old, new): (&Row, &Row)| {
        old.fields.len() > 2 && matches!(new.fields[..], [_, weight] if Decimal::is_like(weight))
    };
    let mut numbered = rows.iter().zip(&recut).filter(|(old, _)| old.has_number()).peekable();
    if last.has_number() && numbered.peek().is_some() && numbered.all(is_weight_apart) {
        return rows.into();
    }
    // A line with no delimiter is still an edge if one of its two words is a vertex.
    let delimited = recut.iter().filter(|row| row.fields.len() > 1);
    let names: HashSet<_> = delimited.flat_map(|row| row.fields.iter().copied()).collect();
    for (old, new) in rows.iter().zip(&mut recut).filter(|(_, new)| new.fields.len() == 1) {
        if !names.contains(new.fields[0])
            && matches!(edge_fields(old)[..], [a, b] if names.contains(a) || names.contains(b))
        {
            new.fields.clone_from(&old.fields);
        }
    }
    recut.into()
}

fn starts_with_any(cell: &str, words: &[&str]) -> bool {
    let word = cell.split([' ', '_']).next().unwrap_or(cell);
    words.contains(&word.to_lowercase().replace(|c: char| !c.is_alphabetic(), "").as_str())
}

/// Whether it is a pair such as `source,target`, which can be skipped without a warning.
pub(super) fn is_usual_heading(row: &Row) -> bool {
    starts_with_any(row.fields[0], &FIRST_HEADINGS)
        && row.fields[1..].iter().any(|field| starts_with_any(field, &SECOND_HEADINGS))
}

/// Whether a row that could be an edge heads the columns of the rows `below`.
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
