//! Reads weights: a column of a table, a named list, or every number in the file.

use super::{MOST_WEIGHTS, SubsetSum};
use crate::read::{
    Decimal, Fault, Kind, Reading, Row, check_decimal_marks, check_one_list, common_scale,
    counts_up, quoted, refuse, rows, rows_below, several, split_titles, warn_of_titles,
};

/// Headings of columns that stand beside the weights.
const LABELS: [&str; 8] = ["id", "item", "name", "no", "nr", "index", "label", "value"];
const UNITS: [&str; 8] = ["kg", "g", "t", "lb", "lbs", "grams", "in kg", "in grams"];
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
        return body.iter().map(weight).collect::<Reading<_>>().map(Some);
    }
    Ok(None)
}

/// Refuses or warns of rows that look like a table, not all of whose columns may be weights.
fn check_columns<'a>(
    title: Option<&Row<'a>>,
    rows: &[Row<'a>],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, ()> {
    let width = rows[0].fields.len();
    let heading = title.filter(|row| width > 1 && row.cells(row.delimiter()).len() == width);
    if let Some(row) = heading
        && row.delimiter().is_some_and(|delimiter| rows[0].is_cut_by(delimiter))
        && (rows.len() > 1 || row.fields.iter().any(|field| is_among(field, &LABELS)))
    {
        let cause = "which column has the weights? Head just that one `weight`, \
                     or remove this line if all of them do";
        return refuse(row.text, cause);
    }
    let is_numbered = counts_up(&Vec::from_iter(rows.iter().map(|row| row.fields[0])));
    let is_table = width > 1 && rows.len() > 1 && rows.iter().all(|row| row.fields.len() == width);
    if is_table && (heading.is_some() || is_numbered) {
        let cause = "every column is read as weights; to take one, head them as in `id,weight`";
        warnings.push(Fault::new(rows[0].text, cause));
    } else if let Some(row) = title.filter(|row| is_among(row.text, &["id", "no", "nr", "index"])) {
        warnings.push(Fault::new(row.text, "this column is read as weights: is another missing?"));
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
    // `5 apples`, `5oz` and `Price: 5`, but not `Week 12`, `2024 orders`, `3rd try` or `1. Exercise`.
    let first = row.labelled().map_or(row.fields[0], |(_, rest)| rest.fields[0]);
    let number = first.trim_matches(|c: char| !c.is_ascii_digit());
    let is_amount = Decimal::is_like(number)
        && !first.starts_with(char::is_alphabetic)
        && !matches!(first.parse(), Ok(2001..2100))
        && !["st", "nd", "rd", "th", "."].iter().any(|ending| first.ends_with(ending));
    Kind::doubtful_if(is_amount || row.longest_run() > 1)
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
pub(super) fn read<'a>(
    text: &'a str,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Vec<Decimal<'a>>> {
    let mut all = rows(text)?;
    if let Some(weights) = weight_column(text, &all)? {
        return Ok(weights);
    }
    let is_setting = |row: &Row| row.setting(&SETTINGS).is_some() && row.longest_run() == 1;
    let mut skipped = Vec::new();
    if all.iter().any(|row| row.name().is_some()) {
        (skipped, all) = all.into_iter().partition(is_setting);
    }
    let (titles, rows) =
        split_titles(&all, |_, row| if is_setting(row) { Kind::Title } else { kind(row) })?;
    let has_digit =
        |row: &&Row| row.fields.iter().any(|f| f.starts_with(|c: char| c.is_ascii_digit()));
    warn_of_titles(titles.iter().chain(&skipped).filter(has_digit), warnings);
    check_one_list(rows)?;
    let mut rows = rows.to_vec();
    if let Some(rest) = rows.first().and_then(after_label) {
        if !is_weight_heading(rows[0].text) {
            let cause = "this line is read as weights; if it is a title, start it with #";
            warnings.push(Fault::new(rows[0].text, cause));
        }
        rows[0] = rest;
    }
    rows.iter().try_for_each(Row::check_filled)?;
    let rows = &without_units(rows)?[..];
    if rows.is_empty() {
        return Err(Fault::after(text, "there are no weights"));
    }
    check_columns(titles.last(), rows, warnings)?;
    let is_one_number = |row: &Row| row.fields.len() == 2 && Decimal::is_like(row.text);
    // A column of numbers is told from rows of them by the lines that hold just one.
    let is_column = rows.iter().rev().skip(1).any(|row| row.fields.len() == 1)
        || rows.len() == 2 && (rows[1].fields.len() == 1 || rows.iter().all(is_one_number));
    for row in rows.iter().filter(|row| !row.text.contains([';', '"'])) {
        let has_group = |field: &&str| field.len() == 3 && field.starts_with('0');
        if row.fields.iter().any(|field| field.contains(','))
            || is_one_number(row) && row.list.is_none() && (is_column || rows.len() > 2)
            || row.text.contains(',') && row.fields[1..].iter().any(has_group)
        {
            let cause = "this comma is ambiguous: put a space after it to separate weights, \
                         write decimals with a point, and write thousands with no mark";
            return refuse(row.text, cause);
        }
    }
    rows.iter().flat_map(|row| &row.fields).map(|field| Decimal::read(field)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::assert_refusals;

    fn sum(text: &str) -> Reading<'_, SubsetSum> {
        scaled(&read(text, &mut Vec::new())?, Decimal::read("3").unwrap())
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
    fn a_table_gives_its_column_of_weights() {
        for text in [
            "id;weight\n1;5\n2;7\n3;4\n",
            "Parcels\nWeight (kg),id\n5,1\n7,2\n4,3",
            "id weight\n1 5\n2 7\n3 4",
            "name;weight\nbig box;5,0\nbag;7\ntin 2;4",
            "w1,w2,w3\n5,7,4",
            "Item weights\n5 7\n4",
        ] {
            assert_eq!(sum(text).unwrap().weights, [5, 7, 4], "{text:?}");
        }
        let mut warnings = Vec::new();
        assert_eq!(read("1;5\n2;7", &mut warnings).unwrap().len(), 4);
        assert_eq!(read("id\n1\n2", &mut warnings).unwrap().len(), 2);
        assert_eq!(warnings.len(), 2);
    }

    #[test]
    fn a_first_line_with_weights_is_no_title() {
        for text in [
            "weights = [5, 7,\n  4]",
            "n = 3\nw = [5,7,4];\ntarget = 9",
            "Weights: 5 7\n4",
            "Weights:5\n7\n4",
            "Set 1 = 5, 7\n4",
            "weights,5,7,4",
            "{\"weights\": [5, 7, 4]}",
            "5 kg\n7 kg\n4 kg",
            "5kg\n7\n4",
            "2024 orders\nWeek 12\nMay 3, 2024\n5 7 4",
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
