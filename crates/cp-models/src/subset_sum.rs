//! The subsets of a list of weights that have a given sum.

use crate::read::{
    Decimal, Fault, Reading, Row, after_titles, check_decimal_marks, common_scale, load, refuse,
    rows, several,
};
use crate::{Argument, ArgumentKind, Error, Instance, Instances, Recipe, Request, Value};
use cp_core::{Labeling, Model, Relation, ValueOrder, scalar_product};

const MOST_WEIGHTS: usize = 1_000_000;
/// Headings of columns that stand beside the weights.
const LABELS: [&str; 8] = ["id", "item", "name", "no", "nr", "index", "label", "value"];
const UNITS: [&str; 8] = ["kg", "g", "t", "lb", "lbs", "grams", "in kg", "in grams"];

pub(crate) const RECIPE: Recipe = Recipe {
    name: "subset-sum",
    aliases: &[],
    about: "Subsets of some weights that add up to a target",
    examples: &[
        "solve subset-sum --target 30 5 10 12 13 15 18 --all",
        "count subset-sum --target 100 --file examples/weights.txt",
    ],
    arguments: &[
        Argument::new(ArgumentKind::Named, "target", "T", "The sum to reach"),
        Argument::new(ArgumentKind::Named, "file", "FILE", "A file of weights, in place of W..."),
        Argument::new(
            ArgumentKind::Rest,
            "weights",
            "W",
            "The weights: zero, repeated or negative too",
        ),
    ],
    build,
};

/// The weights and the target, as integers in units of ten to the power `-decimals`.
#[derive(Debug, PartialEq)]
struct Sum {
    weights: Vec<i64>,
    target: i64,
    decimals: u32,
}

fn build(request: &Request) -> Result<Instances, Error> {
    let target = request.get("target").ok_or_else(|| Error::new("give the sum with --target T"))?;
    let target = target.to_string_lossy();
    let target = Decimal::read(target.trim()).map_err(|fault| fault.in_argument("--target"))?;
    let given: Vec<_> = request.all("weights").map(|weight| weight.to_string_lossy()).collect();
    let (sum, warnings) = match (request.get("file"), given.is_empty()) {
        (None, true) => return Err(Error::new("give the weights, or --file FILE")),
        (Some(_), false) => {
            return Err(Error::new("give the weights or --file FILE, but not both"));
        }
        (Some(path), true) => load(path, |text, warnings| scaled(&read(text, warnings)?, target))?,
        (None, false) => {
            let fields = given.iter().flat_map(|list| list.split([',', ' ', '\t', '\n', ';']));
            let fields = fields.filter(|field| !field.is_empty());
            let weights = fields.map(Decimal::read).collect::<Reading<Vec<_>>>();
            let sum = weights.and_then(|weights| scaled(&weights, target));
            (sum.map_err(|fault| fault.in_argument("the weights"))?, Vec::new())
        }
    };
    Ok(Instances::one(instance(sum).with_warnings(warnings)))
}

fn scaled<'a>(weights: &[Decimal<'a>], target: Decimal) -> Reading<'a, Sum> {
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
    Ok(Sum { weights, target, decimals })
}

fn is_weight_heading(cell: &str) -> bool {
    let is_weight = |word| matches!(word, "w" | "wt" | "weight" | "weights");
    cell.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(is_weight)
}

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.trim_end_matches('.').eq_ignore_ascii_case(word))
}

/// The column of weights, if the rows are a table whose headings name one.
fn weight_column<'a>(rows: &[Row<'a>]) -> Reading<'a, Option<Vec<Decimal<'a>>>> {
    for (at, row) in rows.iter().enumerate().take_while(|(_, row)| row.is_title()) {
        let (delimiter, body) = (row.delimiter(), &rows[at + 1..]);
        let headings = row.cells(delimiter);
        let mut named = (0..headings.len()).filter(|&at| is_weight_heading(headings[at]));
        let (Some(column), None) = (named.next(), named.next()) else { continue };
        let has = |words| headings.iter().any(|cell| is_among(cell, words));
        // `Weights, kg` and `Item weights` are titles.
        let is_heading = match delimiter {
            Some(_) => headings.len() > 2 || !has(&UNITS),
            None => has(&LABELS) && !has(&["weights"]),
        };
        let fits = |row: &Row| row.cells(delimiter).len() == headings.len();
        if !is_heading || !body.iter().any(|row| row.has_number() && fits(row)) {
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
    let counts_from =
        |first: usize| (first..).zip(rows).all(|(n, row)| row.fields[0].parse() == Ok(n));
    let is_table = width > 1 && rows.len() > 1 && rows.iter().all(|row| row.fields.len() == width);
    if is_table && (heading.is_some() || counts_from(0) || counts_from(1)) {
        let cause = "every column is read as weights; to take one, head them as in `id,weight`";
        warnings.push(Fault::new(rows[0].text, cause));
    }
    Ok(())
}

/// The column that is headed as the weights, or else every number in the file after any title.
fn read<'a>(text: &'a str, warnings: &mut Vec<Fault<'a>>) -> Reading<'a, Vec<Decimal<'a>>> {
    let all: Vec<_> = rows(text).collect();
    if let Some(weights) = weight_column(&all)? {
        return Ok(weights);
    }
    let titles = all.iter().take_while(|row| row.is_title()).count();
    let rows = after_titles(&all, titles, Row::has_number, warnings);
    if rows.is_empty() {
        return Err(Fault::after(text, "there are no weights"));
    }
    rows.iter().try_for_each(Row::check_filled)?;
    check_columns(all[..titles].last(), rows, warnings)?;
    let is_one_number = |row: &Row| row.fields.len() == 2 && Decimal::is_like(row.text);
    // A column of numbers is told from rows of them by the lines that hold just one.
    let is_column = rows.iter().rev().skip(1).any(|row| row.fields.len() == 1)
        || rows.len() == 2 && (rows[1].fields.len() == 1 || rows.iter().all(is_one_number));
    for row in rows.iter().filter(|row| !row.text.contains([';', '"'])) {
        let has_group = |field: &&str| field.len() == 3 && field.starts_with('0');
        if row.fields.iter().any(|field| field.contains(','))
            || is_one_number(row) && (is_column || rows.len() > 2)
            || row.text.contains(',') && row.fields[1..].iter().any(has_group)
        {
            let cause = "this comma is ambiguous: put a space after it to separate weights, \
                         write decimals with a point, and write thousands with no mark";
            return refuse(row.text, cause);
        }
    }
    rows.iter().flat_map(|row| &row.fields).map(|field| Decimal::read(field)).collect()
}

fn instance(Sum { weights, target, decimals }: Sum) -> Instance {
    let mut model = Model::new();
    let xs = model.vars("Xs", weights.len(), 0..=1);
    model.post(scalar_product(weights.iter().copied(), &xs, Relation::Eq, target));
    // Taking a weight before leaving it lists the subsets in the textbook's order.
    model.labeling(Labeling::new().order(ValueOrder::Down), &xs);

    Instance::new(model).with_details(move |solution| {
        let chosen = xs.iter().zip(&weights).filter(|(x, _)| solution.value(**x) == 1);
        let chosen = chosen.map(|(_, &weight)| Value::scaled(weight, decimals));
        vec![("Subset", Value::List(chosen.collect()))]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::assert_refusals;

    fn sum(text: &str) -> Reading<'_, Sum> {
        scaled(&read(text, &mut Vec::new())?, Decimal::read("3").unwrap())
    }

    #[test]
    fn weights_are_read_however_they_are_separated() {
        let expected = Sum { weights: vec![10, -25, 0, 10], target: 30, decimals: 1 };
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
        assert_eq!(warnings.len(), 1);
    }

    #[test]
    fn bad_weights_get_their_line_and_cause() {
        assert_refusals(
            |text, _| sum(text),
            &[
                ("Weights\n", 1, "there are no weights"),
                ("1 2\n3 four", 2, "expected a number, found `four`"),
                ("12\n1,234\n7", 2, "ambiguous"),
                ("1,5\n2,5\n3,5", 1, "ambiguous"),
                ("1,5\n2,5\n", 1, "ambiguous"),
                ("id;amount\n1;5\n2;7", 1, "which column"),
                ("id;weight\n1;5\n2;\n3;4", 3, "1 value, under 2 headings"),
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
