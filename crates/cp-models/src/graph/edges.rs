//! Reads an edge list: on each line two vertices, and perhaps a weight, a note or attributes.

use super::headings::{Heading, is_lettered_heading};
use super::vertices::{check_connected, from_ends, starts_with_totals};
use super::{Found, MOST_VERTICES, SIZE_KEYS};
use crate::read::{
    DELIMITERS, Decimal, Fault, Kind, Reading, Row, check_one_list, counts_up, is_sum, offset,
    quoted, refuse, rows_below, several, split_titles, whole,
};
use std::collections::HashSet;

/// How the heading of a third column starts, if the first two are surely the ends.
const WEIGHT_HEADINGS: [&str; 6] = ["weight", "cost", "dist", "len", "km", "cap"];

/// The two numbers of `1-2`.
fn joined(field: &str) -> Option<[&str; 2]> {
    let ends = <[_; 2]>::from(field.split_once('-')?);
    ends.iter().all(|end| end.parse::<u64>().is_ok()).then_some(ends)
}

/// The fields of an edge, which may be written `1 -- 2` or `1-2`.
fn edge_fields<'a>(row: &Row<'a>) -> Vec<&'a str> {
    match row.fields[..] {
        [only] if !Decimal::is_like(only) => only.split('-').filter(|f| !f.is_empty()).collect(),
        _ => row.fields.iter().copied().filter(|&field| field != "--" && field != "-").collect(),
    }
}

/// Whether the fields are two ends and at most a weight.
fn is_bare(fields: &[&str]) -> bool {
    matches!(fields, [_, _]) || matches!(fields, [_, _, weight] if Decimal::is_like(weight))
}

/// The row up to attributes such as `{'weight': 7}`.
pub(super) fn without_attributes<'a>(row: &Row<'a>) -> Option<Row<'a>> {
    let at = row.gaps().skip(1).position(|gap| gap.contains('{') && !gap.contains('}'))?;
    Some(row.part(..at + 2))
}

/// `listed` are vertices that the file lists apart from its edges.
pub(super) fn read<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    listed: &[&'a str],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Found<'a>> {
    let heading = Heading::find(text, rows);
    let (above, below) = rows.split_at(heading.as_ref().map_or(0, |heading| heading.at + 1));
    let picked = match &heading {
        Some(heading) => heading.pick(text, below)?,
        None => None,
    };
    let is_picked = picked.is_some();
    let below = picked.unwrap_or_else(|| recut(below));

    let is_numbered = |row: &&Row| edge_fields(row).first().is_some_and(|f| Decimal::is_like(f));
    let numbered = 2 * below.iter().filter(is_numbered).count() >= below.len()
        || below.last().filter(is_numbered).is_some();
    let mut is_headed = heading.is_some();
    let (titles, mut rows) = split_titles(&below, |at, row| {
        let below = rows_below(&below, at);
        if numbered { among_numbers(row, below) } else { among_names(row, below, &mut is_headed) }
    })?;
    let titles = [above, titles].concat();
    check_one_list(rows)?;

    // A line with the number of vertices, and perhaps one with the number of edges.
    let mut size = None;
    if let [first, rest @ ..] = rows
        && let [field] = edge_fields(first)[..]
        && first.name().is_none()
    {
        size = Some(whole(field, "the number of vertices", MOST_VERTICES)?);
        let is_total =
            |row: &Row| matches!(row.fields[..], [total] if total.parse() == Ok(rest.len() - 1));
        rows = if rest.first().is_some_and(is_total) { &rest[1..] } else { rest };
    } else if rows.is_empty() {
        return Err(Fault::after(text, "there is no graph: expected a line `U V` for each edge"));
    }

    let columns = heading.as_ref().map_or(0, Heading::width);
    if !is_picked {
        check_ends_filled(text, rows, columns)?;
    }
    let mut ends = ends(text, rows, numbered, columns, warnings)?;
    if let [others @ .., label, number] = &ends[..]
        && is_sum(label)
        && Decimal::is_like(number)
        && !others.contains(label)
    {
        return refuse(label, "this may be a total, and no edge: remove it, or swap its ends");
    }
    let is_plain = !is_headed && rows.first().is_some_and(|row| row.name().is_none());
    if is_plain && numbered {
        check_third_column(titles.last(), rows)?;
        if size.is_none() && starts_with_totals(&ends)? {
            size = Some(whole(ends[0], "the number of vertices", MOST_VERTICES)?);
            ends.drain(..2);
        }
    } else if is_plain && rows[0].list.is_none() {
        check_connected(&ends, 2, "put `from,to` above it")?;
    }
    ends.extend(listed.iter().flat_map(|&vertex| [vertex, vertex]));
    from_ends(&ends, numbered, &titles, size, warnings)
}

/// What a line with words is, above edges between numbers.
fn among_numbers(row: &Row, below: &[Row]) -> Kind {
    let labelled = row.labelled().map(|(_, rest)| rest.fields).unwrap_or_default();
    let fields = [edge_fields(row), vec![""], labelled].concat();
    let number = |field: &str| field.parse::<u64>().ok();
    let pairs = fields.windows(2).map(|pair| [pair[0], pair[1]]);
    let pairs = pairs.chain(fields.iter().filter_map(|field| joined(field)));
    let least = pairs.filter_map(|[a, b]| Some(number(a)?.max(number(b)?))).min();
    let highest = || below.iter().flat_map(edge_fields).filter_map(number).max().unwrap_or(0);
    match fields[..] {
        [a, b, ..] if number(a).and(number(b)).is_some() => Kind::Data,
        _ => Kind::doubtful_if(least.is_some_and(|end| end <= highest().saturating_add(2))),
    }
}

/// What a line is, above edges between names.
fn among_names(row: &Row, below: &[Row], is_headed: &mut bool) -> Kind {
    let fields = edge_fields(row);
    if row.setting(&SIZE_KEYS).is_some() && row.text.contains(['=', ':']) && row.longest_run() < 2 {
        return Kind::Title;
    }
    if fields.len() > 1 && (*is_headed || row.name().is_some()) {
        return Kind::Data;
    }
    if is_lettered_heading(row, below) {
        *is_headed = true;
        return Kind::Title;
    } else if is_bare(&fields) {
        return Kind::Data;
    }
    let names: HashSet<_> = below.iter().flat_map(|row| &row.fields).collect();
    let is_name = |word: &&str| names.contains(word);
    if fields.len() > 2 && row.delimiter_of_cells().is_some() {
        // Words above the weights head their column.
        let is_weighted =
            |row: &Row| row.fields.get(2).is_some_and(|third| Decimal::is_like(third));
        *is_headed = fields.len() == 3
            && below.last().is_some_and(is_weighted)
            && !fields.iter().any(is_name)
            && !row.has_number();
        return if *is_headed { Kind::Title } else { Kind::Data };
    }
    // `Bonn Jena ferry` could be an edge, but the `A` of `A small graph` is an article.
    let words = Vec::from_iter(row.text.split_whitespace());
    let articles = usize::from(matches!(words[..], ["A", next, ..] if next.len() > 1));
    Kind::doubtful_if(words.len() > 1 && words[articles..].iter().any(is_name))
}

/// Refuses rows of whole numbers, under no known heading, whose ends may not be their first two.
fn check_third_column<'a>(title: Option<&Row<'a>>, rows: &[Row<'a>]) -> Reading<'a, ()> {
    let is_whole = |field: &&str| field.parse::<u64>().is_ok();
    let is_triple = |row: &&Row| row.fields.len() > 2 && row.fields[..3].iter().all(is_whole);
    let Some(triple) = rows.iter().find(is_triple) else { return Ok(()) };
    let headings = title.map(|title| title.cells(triple.delimiter())).unwrap_or_default();
    let is_doubtful = if headings.len() == triple.fields.len() {
        let third = headings[2].to_lowercase();
        third != "w" && !WEIGHT_HEADINGS.iter().any(|word| third.starts_with(word))
    } else {
        // The rows are numbered, unless they follow a path; or some list more neighbours.
        let column = |at| Vec::from_iter(rows.iter().filter_map(|row| row.fields.get(at).copied()));
        let is_path = column(0)[1..].iter().zip(column(1)).all(|(&next, to)| next == to);
        counts_up(&column(0)) && !is_path || rows.iter().any(|row| row.fields.len() == 2)
    };
    if is_doubtful {
        let cause = "which numbers are the ends? Head the columns, as in `from,to,weight` or \
                     `id,from,to`, or write a vertex and its neighbours as `1: 2 3`";
        return refuse(triple.text, cause);
    }
    Ok(())
}

/// Refuses an empty cell among the ends, into whose place a weight or a note would slip.
fn check_ends_filled<'a>(text: &'a str, rows: &[Row<'a>], columns: usize) -> Reading<'a, ()> {
    let has_extras = columns > 2 || rows.iter().any(|row| edge_fields(row).len() > 2);
    let has_notes = columns > 2 || !rows.iter().all(|row| is_bare(&edge_fields(row)));
    let least_indent = rows.iter().map(|row| row.indent(text)).min();
    for row in rows {
        let [_, to, ref extras @ ..] = edge_fields(row)[..] else { continue };
        row.before(offset(row.text, to) + to.len()).check_filled()?;
        // Elsewhere, several tabs only line up the columns.
        let has_hole =
            extras.is_empty() && row.text.contains("\t\t") && (has_notes || Decimal::is_like(to));
        if has_extras && (has_hole || Some(row.indent(text)) > least_indent) {
            return refuse(row.text, "a cell is empty: fill it, or remove its separator");
        }
    }
    Ok(())
}

/// The two ends of each edge in turn. A heading above the rows has so many `columns`.
fn ends<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    numbered: bool,
    columns: usize,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Vec<&'a str>> {
    let (mut ends, mut weight, mut note) = (Vec::new(), None, None);
    for row in rows {
        let fields = edge_fields(row);
        let wrong_length = |advice: &str| {
            let found = several(fields.len(), "value");
            refuse(row.text, format!("an edge has two ends, but this line has {found}{advice}"))
        };
        if fields.first().is_some_and(|from| from.ends_with(':')) {
            return refuse(row.text, "this is a list of neighbours, among lines that are edges");
        }
        let joints = row.fields.iter().filter(|&&field| field == "--" || field == "-").count();
        if joints > 1 || row.fields.len() == 1 && fields.len() > 2 {
            return refuse(row.text, "this is a chain of edges: give each a line of its own");
        }
        let [from, to, ref extras @ ..] = fields[..] else {
            let is_cut = row.line(text).contains(['#', '%']);
            let advice =
                " before its comment: if that is a part of the name, put the name in quotes";
            return wrong_length(if is_cut { advice } else { "" });
        };
        if from.matches('(').count() > from.matches(')').count()
            && to.contains(')')
            && !to.contains('(')
        {
            return refuse(row.text, "write just the two ends, with no word before the bracket");
        }
        match extras {
            [] => {}
            _ if !to.contains(char::is_alphanumeric) => return wrong_length(""),
            [extra] if Decimal::is_like(extra) => weight = weight.or(Some(*extra)),
            _ if fields.len() > columns && !is_note(row, extras, numbered) => {
                return wrong_length(": if the rest is a note, use commas, under `from,to,note`");
            }
            [extra, ..] => note = note.or(Some(*extra)),
        }
        ends.extend([from, to]);
    }
    warnings.extend(weight.map(|place| Fault::new(place, "weights are ignored")));
    warnings.extend(note.map(|place| {
        Fault::new(place, format!("{}, like all that follows an edge, is ignored", quoted(place)))
    }));
    Ok(ends)
}

/// Whether what follows the first two fields cannot be more of the graph.
fn is_note(row: &Row, extras: &[&str], numbered: bool) -> bool {
    if row.gaps().any(|gap| gap.contains([')', ']', '}']) && gap.contains(['(', '[', '{'])) {
        return false;
    }
    if numbered {
        let has_pair = extras.windows(2).any(|pair| pair.iter().all(|f| Decimal::is_like(f)));
        return !has_pair && extras.iter().all(|field| joined(field).is_none());
    }
    // A word might be another neighbour, or a part of a name.
    let is_amount = extras[0].split(' ').next().is_some_and(Decimal::is_like);
    row.list.is_none() && (is_amount || extras[0].contains('='))
}

/// The rows cut at their tabs, semicolons or commas alone, if that is how they separate names.
fn recut<'a>(rows: &[Row<'a>]) -> Vec<Row<'a>> {
    let is_numbers = |row: &Row| edge_fields(row).iter().take(2).all(|f| Decimal::is_like(f));
    let Some(last) = rows.last().filter(|row| !is_numbers(row)) else { return rows.into() };
    let lines = rows.iter().filter(|row| row.fields.len() > 1).count();
    let is_usual = |&delimiter: &char| {
        let count = rows.iter().filter(|row| row.is_cut_by(delimiter)).count();
        2 * count + usize::from(last.is_cut_by(delimiter)) > lines
    };
    let Some(delimiter) = DELIMITERS.into_iter().find(is_usual) else { return rows.into() };
    let cut = |row: &Row<'a>| Row { fields: row.cells(Some(delimiter)), ..*row };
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
    recut
}
