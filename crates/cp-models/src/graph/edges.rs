//! Reads an edge list: on each line two vertices, and perhaps a weight, a note or attributes.

use super::headings::{Heading, Names, is_heading, is_usual_heading};
use super::vertices::{from_ends, starts_with_totals};
use super::{Graph, MOST_VERTICES, SIZE_KEYS};
use crate::read::{
    DELIMITERS, Decimal, Fault, Kind, Reading, Row, check_one_list, offset, quoted, refuse,
    rows_below, several, split_titles, warn_of_titles, whole,
};
use std::collections::HashSet;

/// The two numbers of `1-2`.
fn joined(field: &str) -> Option<[&str; 2]> {
    let ends = <[_; 2]>::from(field.split_once('-')?);
    ends.iter().all(|end| end.parse::<u64>().is_ok()).then_some(ends)
}

/// The fields of an edge, which may be written `1 -- 2` or `1-2`.
pub(super) fn edge_fields<'a>(row: &Row<'a>) -> Vec<&'a str> {
    match row.fields[..] {
        [only] if !Decimal::is_like(only) => only.split('-').filter(|f| !f.is_empty()).collect(),
        _ => row.fields.iter().copied().filter(|&field| field != "--" && field != "-").collect(),
    }
}

/// Whether the fields are two ends and at most a weight.
pub(super) fn is_bare(fields: &[&str]) -> bool {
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
) -> Reading<'a, Graph> {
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
    let looks_like_edge = |row: &&Row| {
        let has_words = edge_fields(row).len() > 1 || row.text.contains(char::is_whitespace);
        let is_above_heading = above.iter().any(|title| std::ptr::eq(title.text, row.text));
        row.setting(&SIZE_KEYS).is_none()
            && (row.has_number() && !is_usual_heading(row)
                || !numbered && has_words && !is_usual_heading(row) && !is_above_heading)
    };
    warn_of_titles(titles.iter().filter(looks_like_edge), warnings);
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
    let may_be_totals = numbered && size.is_none() && heading.is_none() && rows[0].name().is_none();
    if may_be_totals && starts_with_totals(&ends, warnings)? {
        size = Some(whole(ends[0], "the number of vertices", MOST_VERTICES)?);
        ends.drain(..2);
    }
    let is_first_alone = |ends: &[&str]| ends[2..].iter().all(|end| !ends[..2].contains(end));
    if !numbered
        && heading.is_none()
        && rows.len() > 1
        && rows[0].list.is_none()
        && is_first_alone(&ends)
    {
        let cause = "if it is a title, start it with #";
        if !is_bare(&edge_fields(&rows[0])) {
            let cause =
                format!("this line is ambiguous: {cause}; if not, put `from,to,note` above it");
            return refuse(rows[0].text, cause);
        }
        warnings.push(Fault::new(ends[0], format!("this line is read as an edge; {cause}")));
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
    if is_bare(&fields) {
        *is_headed = is_heading(row, below);
        return if *is_headed { Kind::Title } else { Kind::Data };
    }
    let names = Names::of(below);
    let [from, to, ..] = fields[..] else {
        let words = row.text.split_whitespace().take(2);
        return Kind::doubtful_if(words.filter(|word| names.has(word)).count() == 2);
    };
    let is_shaped = names.resemble(from) && names.resemble(to);
    let could_be_edge = match row.delimiter_of_cells() {
        _ if names.has(from) && names.has(to) => true,
        Some(_) => names.has(from) || names.has(to) || is_shaped && !names.are_weighted,
        None => is_shaped && fields.iter().any(|field| names.has(field)),
    };
    if could_be_edge && !is_heading(row, below) { Kind::Data } else { Kind::Title }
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
    let has_notes = !numbered && !rows.iter().all(|row| is_bare(&edge_fields(row)));
    let names = Names::of(if has_notes { rows } else { &[] });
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
            _ if fields.len() > columns && !is_note(row, &fields, numbered, &names) => {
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
fn is_note(row: &Row, fields: &[&str], numbered: bool, names: &Names) -> bool {
    let (ends, extras) = fields.split_at(2);
    if row.gaps().any(|gap| gap.contains([')', ']', '}']) && gap.contains(['(', '[', '{'])) {
        return false;
    }
    if numbered {
        let has_pair = extras.windows(2).any(|pair| pair.iter().all(|f| Decimal::is_like(f)));
        return !has_pair && extras.iter().all(|field| joined(field).is_none());
    }
    // It might be a list of neighbours, `Ann knows Bob`, or `Ulm New York`.
    let is_neighbour = |field: &&str| names.has(field) || names.are_ragged && names.resemble(field);
    !extras.iter().any(is_neighbour)
        && !names.share_second
        && (row.delimiter_of_cells().is_some()
            || row.text.ends_with(['"', ')'])
            || ends.iter().all(|end| names.is_sure(end)))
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
