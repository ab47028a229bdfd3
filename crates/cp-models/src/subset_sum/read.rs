//! Reads weights: a column of a table, a named list, or every number in the file.

use super::{MOST_WEIGHTS, SubsetSum};
use crate::read::{
    Decimal, Fault, Kind, Reading, Row, check_decimal_marks, check_one_list, check_total,
    common_scale, counts_up, is_sum, quoted, refuse, rows, rows_below, several, split_titles,
};

/// Headings of columns that stand beside the weights.
const LABELS: [&str; 8] = ["id", "item", "name", "no", "nr", "index", "label", "value"];
const UNITS: [&str; 8] = ["kg", "g", "t", "lb", "lbs", "grams", "in kg", "in grams"];
/// Labels of a table's rows that are no items.
const SUMMARIES: [&str; 4] = ["average", "mean", "target", "capacity"];
/// What lines such as `target = 20` are about, which are no weights.
const SETTINGS: [&str; 9] =
    ["n", "count", "items", "size", "target", "t", "sum", "total", "capacity"];

pub(super) fn scaled<'a>(weights: &[Decimal<'a>], target: Decimal) -> Reading<'a, SubsetSum> {
    if let Some(extra) = weights.get(MOST_WEIGHTS) {
        return refuse(extra.field, format!("this is past the limit of {MOST_WEIGHTS} weights"));
    }
    check_decimal_marks(weights.iter().copied())?;
    let decimals = common_scale(weights.iter().copied()).max(common_scale([target]));
    let target = target.scaled(decimals).map_err(|_| {
        let finest = weights.iter().max_by_key(|&&weight| common_scale([weight]));
        let cause = "the target needs more than 64 bits once it is scaled to these decimals";
        Fault::new(finest.map_or("", |weight| weight.field), cause)
    })?;
    let weights = weights.iter().map(|weight| weight.scaled(decimals)).collect::<Reading<_>>()?;
    Ok(SubsetSum { weights, target, decimals })
}

/// The weights on a command line.
pub(super) fn listed(text: &str) -> Reading<'_, Vec<Decimal<'_>>> {
    let words =
        text.split(|c: char| c.is_whitespace() || c == ';').map(|word| word.trim_matches(','));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    // In `1,5 2` something else separates, and in `1,050` no weight would start with 0.
    let is_ambiguous = |word: &&&str| {
        words.len() > 1 && word.contains(',') && Decimal::is_like(word)
            || word.split(',').skip(1).any(is_thousands_group)
    };
    if let Some(word) = words.iter().find(is_ambiguous) {
        return refuse(word, format!("in {}, {AMBIGUOUS_COMMA}", quoted(word)));
    }
    let fields = words.iter().flat_map(|word| word.split(','));
    fields.filter(|field| !field.is_empty()).map(Decimal::read).collect()
}

const AMBIGUOUS_COMMA: &str = "the comma is ambiguous: put a space after it to separate weights, \
    write decimals with a point, and write thousands with no mark";

fn is_thousands_group(field: &str) -> bool {
    field.len() == 3 && field.starts_with('0') && !field.contains('.')
}

fn is_weight_heading(cell: &str) -> bool {
    let is_weight = |word| matches!(word, "w" | "wt" | "weight" | "weights");
    cell.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(is_weight)
}

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.trim_end_matches('.').eq_ignore_ascii_case(word))
}

/// The column of weights, if the rows are a table whose headings name one.
fn weight_column<'a>(text: &'a str, rows: &[Row<'a>]) -> Reading<'a, Option<Vec<Decimal<'a>>>> {
    for (at, row) in rows.iter().enumerate().take_while(|(_, row)| row.has_words()) {
        let (delimiter, body) = (row.delimiter(), &rows[at + 1..]);
        let headings = row.cells(delimiter);
        let mut named = (0..headings.len()).filter(|&at| is_weight_heading(headings[at]));
        let (Some(column), None) = (named.next(), named.next()) else { continue };
        if row.longest_run() > 1 || row.labelled().is_some_and(|(_, rest)| rest.has_number()) {
            continue;
        }
        let has = |words| headings.iter().any(|cell| is_among(cell, words));
        // `Weights, kg` and `Item weights` are titles.
        let is_heading = match delimiter {
            Some(_) => headings.len() > 2 || !has(&UNITS),
            None => has(&LABELS) && !has(&["weights"]),
        };
        // If a column is empty throughout, the others must not be taken for the weights.
        let marks = |row: &Row<'a>| delimiter.map(|mark| row.line(text).matches(mark).count());
        let full = marks(row).filter(|_| has(&LABELS));
        let fits = |row: &Row<'a>| {
            row.cells(delimiter).len() == headings.len()
                || full.is_some() && row.list.is_none() && marks(row) == full
        };
        if !is_heading || !rows_below(rows, at).iter().any(|row| row.has_number() && fits(row)) {
            continue;
        }
        let weight = |row: &Row<'a>| {
            row.check_filled()?;
            let cells = row.cells(delimiter);
            if cells.len() != headings.len() {
                let (found, width) = (several(cells.len(), "value"), headings.len());
                return refuse(row.text, format!("this row has {found}, under {width} headings"));
            }
            Decimal::read(cells[column])
        };
        let weights = body.iter().map(weight).collect::<Reading<_>>()?;
        return without_total(body, weights).map(Some);
    }
    Ok(None)
}

/// Whether the last of several weights is the sum of the others.
fn ends_with_sum(weights: &[Decimal], least: usize) -> bool {
    let decimals = common_scale(weights.iter().copied());
    let scaled = |weight: &Decimal| weight.scaled(decimals).ok().map(i128::from);
    matches!(weights, [others @ .., last] if others.len() >= least
        && scaled(last) == others.iter().map(scaled).sum())
}

const MAY_BE_TOTAL: &str =
    "this may be a total, and no weight: remove it, or else rename it and move it up";

/// The weights of a table's rows, but for a last one that is called their total, and is.
fn without_total<'a>(
    rows: &[Row<'a>],
    mut weights: Vec<Decimal<'a>>,
) -> Reading<'a, Vec<Decimal<'a>>> {
    let has_label = |row: &Row, is_label: fn(&str) -> bool| {
        row.cells(row.delimiter()).into_iter().any(is_label)
    };
    let last = &rows[rows.len() - 1];
    if has_label(last, is_sum) && ends_with_sum(&weights, 1) {
        weights.pop();
    } else if ends_with_sum(&weights, 2) && last.has_words() {
        return refuse(last.text, MAY_BE_TOTAL);
    }
    let is_summary = |cell: &str| is_sum(cell) || is_among(cell, &SUMMARIES);
    match rows[..weights.len()].iter().find(|row| has_label(row, is_summary)) {
        Some(row) => refuse(row.text, MAY_BE_TOTAL),
        None => Ok(weights),
    }
}

/// Refuses rows that look like a table, not all of whose numbers may be weights.
fn check_columns<'a>(title: Option<&Row<'a>>, rows: &[Row<'a>]) -> Reading<'a, ()> {
    let width = rows[0].fields.len();
    let is_table = width > 1 && rows.iter().all(|row| row.fields.len() == width);
    let is_heading = |row: &&Row| {
        let has_label = row.fields.iter().any(|field| is_among(field, &LABELS[..6]));
        row.cells(rows[0].delimiter()).len() == width
            && (is_table && rows.len() > 1
                || has_label && (is_table || width == 1) && !is_weight_heading(row.text))
    };
    let steps = |fields: &[&str]| {
        let numbers = fields.iter().map(|field| field.parse::<u64>().ok());
        let first = numbers.clone().next().flatten().filter(|_| fields.len() > 2);
        counts_up(fields)
            || first
                .is_some_and(|first| numbers.eq((first..=u64::MAX).map(Some).take(fields.len())))
    };
    let is_numbered = is_table
        && rows.len() > 1
        && (0..width).any(|at| steps(&Vec::from_iter(rows.iter().map(|row| row.fields[at]))));
    let is_numbered_across = is_table
        && width > 2
        && rows.len() == 2
        && counts_up(&rows[0].fields)
        && rows[1].fields[0].parse() != Ok(width + 1);
    match title.filter(is_heading).or(rows.first().filter(|_| is_numbered || is_numbered_across)) {
        Some(row) => refuse(
            row.text,
            "which column has the weights? Head just that one `weight`, as in `id,weight`, or put \
             all the weights on one line",
        ),
        None => Ok(()),
    }
}

/// Refuses a first or last number that may be about the others.
fn check_ends<'a>(is_headed: bool, rows: &[Row<'a>], weights: &[Decimal<'a>]) -> Reading<'a, ()> {
    let (first, last) = (&rows[0], &rows[rows.len() - 1]);
    let width = first.fields.len();
    let is_apart = rows.len() > 1 && (width == 1 || width == 2 && rows[1].fields.len() != 2);
    if is_apart && !is_headed && first.fields[0].parse() == Ok(weights.len() - width) {
        let cause = "this may be the number of weights: remove the line, or put `weight` above it";
        return refuse(first.text, cause);
    } else if rows.len() == weights.len() && ends_with_sum(weights, 3) {
        return refuse(last.text, MAY_BE_TOTAL);
    }
    Ok(())
}

/// The weights in a line such as `Weights: 4 9` or `weights,4,9`.
fn after_label<'a>(row: &Row<'a>) -> Option<Row<'a>> {
    let (label, rest) = match row.labelled() {
        Some(labelled) => labelled,
        None if row.longest_run() > 1 && is_weight_heading(row.fields[0]) => {
            (row.fields[0], row.part(1..))
        }
        None => return None,
    };
    let is_numbers =
        rest.fields.iter().all(|field| unit_apart(field).is_some() || is_among(field, &UNITS));
    let is_list = is_weight_heading(label) || rest.longest_run() > 1 && !is_among(label, &SETTINGS);
    (is_numbers && is_list && rest.fields.iter().any(|f| unit_apart(f).is_some())).then_some(rest)
}

/// What a line with words is, above the weights.
fn kind(row: &Row) -> Kind {
    let starts_as_weight = match row.fields[..] {
        [number, unit, ..] if is_among(unit, &UNITS) => Decimal::is_like(number),
        _ => unit_apart(row.fields[0]).is_some_and(|(_, unit)| !unit.is_empty()),
    };
    if starts_as_weight || row.name().is_some() && row.has_number() || after_label(row).is_some() {
        return Kind::Data;
    }
    // `5 apples`, `5oz` and `first 5`, but not `2024 orders`, `3rd try` or `1. Exercise`.
    let is_amount = |field: &&str| {
        Decimal::is_like(field.trim_matches(|c: char| !c.is_ascii_digit()))
            && !field.starts_with(char::is_alphabetic)
            && !matches!(field.parse(), Ok(2001..2100))
            && !["st", "nd", "rd", "th", "."].iter().any(|ending| field.ends_with(ending))
    };
    let rest = row.labelled().map_or_else(|| row.clone(), |(_, rest)| rest);
    Kind::doubtful_if(rest.fields.iter().any(is_amount) || row.longest_run() > 1)
}

/// The number and the unit of `5kg`, or of `5`, which has none.
fn unit_apart(field: &str) -> Option<(&str, &str)> {
    let (number, unit) = field.split_at(field.trim_end_matches(char::is_alphabetic).len());
    (Decimal::is_like(number) && (unit.is_empty() || is_among(unit, &UNITS)))
        .then_some((number, unit))
}

/// Drops the unit after the weights, which must be the same throughout.
fn without_units(mut rows: Vec<Row<'_>>) -> Reading<'_, Vec<Row<'_>>> {
    let mut first = None;
    for row in &mut rows {
        let mut numbers = Vec::new();
        for &field in &row.fields {
            let (number, unit) = match unit_apart(field) {
                _ if is_among(field, &UNITS) && !numbers.is_empty() => (None, field),
                Some((number, unit)) => (Some(number), unit),
                None => (Some(field), ""),
            };
            numbers.extend(number);
            if !unit.is_empty() && !first.get_or_insert(unit).eq_ignore_ascii_case(unit) {
                let cause =
                    format!("{} is not the unit of the weights above: use just one", quoted(unit));
                return refuse(unit, cause);
            }
        }
        if numbers != row.fields {
            *row = Row { text: row.span(&numbers), fields: numbers, list: row.list };
        }
    }
    Ok(rows)
}

/// The column that is headed as the weights, or else every number in the file after any title.
pub(super) fn read(text: &str) -> Reading<'_, Vec<Decimal<'_>>> {
    let rows = rows(text)?;
    let weights = match weight_column(text, &rows)? {
        Some(weights) => weights,
        None => all_numbers(text, rows)?,
    };
    check_total(
        text,
        weights[0].field,
        &["weights", "n", "count", "items", "size"],
        &[weights.len()],
    )?;
    Ok(weights)
}

fn all_numbers<'a>(text: &'a str, mut all: Vec<Row<'a>>) -> Reading<'a, Vec<Decimal<'a>>> {
    let is_setting = |row: &Row| row.setting(&SETTINGS).is_some() && row.longest_run() == 1;
    if all.iter().any(|row| row.name().is_some()) {
        all.retain(|row| !is_setting(row));
    }
    let (titles, rows) =
        split_titles(&all, |_, row| if is_setting(row) { Kind::Title } else { kind(row) })?;
    check_one_list(rows)?;
    let is_headed = titles
        .last()
        .into_iter()
        .chain(rows.first())
        .any(|row| is_weight_heading(row.text) || row.name().is_some());
    let mut rows = rows.to_vec();
    if let Some(rest) = rows.first().and_then(after_label) {
        if rows.len() > 1 && !is_weight_heading(rows[0].text) {
            let cause = "this line may be data or a title: start it with `Weights:`, or with #";
            return refuse(rows[0].text, cause);
        }
        rows[0] = rest;
    }
    rows.iter().try_for_each(Row::check_filled)?;
    let rows = &without_units(rows)?[..];
    if rows.is_empty() {
        return Err(Fault::after(text, "there are no weights"));
    }
    let is_one_number = |row: &Row| row.fields.len() == 2 && Decimal::is_like(row.text);
    // A column of numbers is told from rows of them by the lines that hold just one.
    let is_column = rows.iter().rev().skip(1).any(|row| row.fields.len() == 1)
        || rows.len() == 2 && (rows[1].fields.len() == 1 || rows.iter().all(is_one_number));
    for row in rows.iter().filter(|row| !row.text.contains([';', '"'])) {
        if row.fields.iter().any(|field| field.contains(','))
            || is_one_number(row) && row.list.is_none() && (is_column || rows.len() > 2)
            || row.text.contains(',')
                && row.fields[1..].iter().any(|field| is_thousands_group(field))
        {
            return refuse(row.text, AMBIGUOUS_COMMA);
        }
    }
    let fields = rows.iter().flat_map(|row| &row.fields);
    let weights = fields.map(|field| Decimal::read(field)).collect::<Reading<Vec<_>>>()?;
    check_columns(titles.last(), rows)?;
    check_ends(is_headed, rows, &weights)?;
    Ok(weights)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::assert_refusals;

    fn sum(text: &str) -> Reading<'_, SubsetSum> {
        scaled(&read(text)?, Decimal::read("3").unwrap())
    }

    #[test]
    fn weights_are_read_however_they_are_separated() {
        let expected = SubsetSum { weights: vec![10, -25, 0, 10], target: 30, decimals: 1 };
        for text in
            ["1 -2.5 0 1", "weight\n1\n-2.5\n\n0\n1.00\n", "[1, -2.5, 0, 1]", "1;-2,5;0;1;;"]
        {
            assert_eq!(sum(text).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn a_comma_on_the_command_line_separates_or_is_refused() {
        for text in ["5 0.5 7", "5,0.5,7", "5, 0.5, 7", "5;0.5;7"] {
            let fields = Vec::from_iter(listed(text).unwrap().iter().map(|weight| weight.field));
            assert_eq!(fields, ["5", "0.5", "7"], "{text}");
        }
        for text in ["1,5 2", "1,5;2,5", "2,500 7", "1,000", "1,000,000"] {
            assert!(listed(text).unwrap_err().locate(text).cause().contains("ambiguous"), "{text}");
        }
    }

    #[test]
    fn a_table_gives_its_column_of_weights() {
        for text in [
            "id;weight\n1;5\n2;7\n3;4\n",
            "Parcels\nWeight (kg),id\n5,1\n7,2\n4,3",
            "id weight\n1 5\n2 7\n3 4",
            "name;weight\nbig box;5,0\nbag;7\ntin 2;4",
            "item,weight\na,5\nb,7\nc,4\nTotal,16",
            "# 3 items\nweight\n5\n7\n4",
            "w1,w2,w3\n5,7,4",
            "Item weights\n5 7\n4",
        ] {
            assert_eq!(sum(text).unwrap().weights, [5, 7, 4], "{text:?}");
        }
    }

    #[test]
    fn a_first_line_with_weights_is_no_title() {
        for text in [
            "weights = [5, 7,\n  4]",
            "n = 3\nw = [5,7,4];\ntarget = 9",
            "Weights: 5 7\n4",
            "Weights:5\n7\n4",
            "Set 1 = 5, 7, 4",
            "weights,5,7,4",
            "{\"weights\": [5, 7, 4]}",
            "5 kg\n7 kg\n4 kg",
            "5kg\n7\n4",
            "2024 orders\n3rd try\n5 7 4",
        ] {
            assert_eq!(sum(text).unwrap().weights, [5, 7, 4], "{text:?}");
        }
    }

    #[test]
    fn bad_weights_get_their_line_and_cause() {
        assert_refusals(
            |text, _| sum(text),
            &[
                ("Weights\n", 1, "there are no weights"),
                ("5 apples\n7\n4", 1, "data or a title"),
                ("first 9\n4\n5", 1, "data or a title"),
                ("Set 1 = 5, 7\n4", 1, "data or a title"),
                ("n = 5\n9 4 5", 1, "says 5 weights, but the file has 3"),
                ("# 4 items\nid,weight\n1,9\n2,4", 1, "says 4 weights"),
                ("3\n9 4 5", 1, "the number of weights"),
                ("3 9\n9\n4\n5", 1, "the number of weights"),
                ("nr gewicht\n7 9\n2 4\n3 5", 1, "which column"),
                ("1;5\n2;7", 1, "which column"),
                ("9 101\n4 102\n5 103", 1, "which column"),
                ("1 2 3\n9 4 5", 1, "which column"),
                ("w = [4, 5, 9]\nn = 4", 2, "says 4 weights"),
                ("id\n1\n2", 1, "which column"),
                ("item,weight\na,5\nb,7\nTotal,13", 4, "may be a total"),
                ("item,weight\na,5\nb,7\nSumme,12", 4, "may be a total"),
                ("item,weight\na,5\nSubtotal,5\nb,7", 3, "may be a total"),
                ("weight\n5\n7\n4\n16", 5, "may be a total"),
                ("5oz\n7", 1, "data or a title"),
                ("Price: 5\n7", 1, "data or a title"),
                ("Prices 5 7\n4", 1, "data or a title"),
                ("5 kg\n700 g", 2, "not the unit"),
                ("1,5 kg\n2 kg", 1, "ambiguous"),
                ("weights = [5, 7]\nvalues = [1, 2]", 2, "more after the list `weights`"),
                ("1 2\n3 four", 2, "expected a number, found `four`"),
                ("12\n1,234\n7", 2, "ambiguous"),
                ("1,5\n2,5\n3,5", 1, "ambiguous"),
                ("1,5\n2,5\n", 1, "ambiguous"),
                ("id;amount\n1;5\n2;7", 1, "which column"),
                ("id;weight\n1;5\n2;\n3;4", 3, "1 value, under 2 headings"),
                ("id,weight\n1,\n2,\n", 2, "1 value, under 2 headings"),
                ("weight;id;value\n;1;5\n;2;7", 2, "2 values, under 3 headings"),
                ("1,,2", 1, "this cell is empty"),
                ("1,5 2", 1, "ambiguous"),
                ("weight\nNaN\n2", 2, "found `NaN`"),
                ("1\n(2)", 2, "found `(2)`"),
                ("1,050,000", 1, "ambiguous"),
                ("1\n99999999999999999999", 2, "64 bits"),
                ("0.001\n9000000000000000000", 2, "64 bits"),
            ],
        );
    }
}
