//! The subsets of a list of weights that have a given sum.

use crate::read::{
    Decimal, Fault, Reading, Row, after_titles, check_decimal_marks, common_scale, load, refuse,
    rows,
};
use crate::{Argument, ArgumentKind, Error, Instance, Instances, Recipe, Request, Value};
use cp_core::{Labeling, Model, Relation, ValueOrder, scalar_product};

const MOST_WEIGHTS: usize = 1_000_000;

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

/// Every number in the file, after any title.
fn read<'a>(text: &'a str, warnings: &mut Vec<Fault<'a>>) -> Reading<'a, Vec<Decimal<'a>>> {
    let rows: Vec<_> = rows(text).collect();
    let rows = after_titles(&rows, Row::is_title, warnings);
    if rows.is_empty() {
        return Err(Fault::after(text, "there are no weights"));
    }
    // A column of numbers is told from rows of them by the lines that hold just one.
    let is_column = rows.iter().rev().skip(1).any(|row| row.fields.len() == 1)
        || rows.len() == 2 && rows[1].fields.len() == 1;
    for row in rows.iter().filter(|row| !row.text.contains([';', '"'])) {
        let is_one_number = row.fields.len() == 2 && Decimal::is_like(row.text);
        let has_group = |field: &&str| field.len() == 3 && field.starts_with('0');
        if row.fields.iter().any(|field| field.contains(','))
            || is_one_number && (is_column || rows.len() > 2)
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
    fn bad_weights_get_their_line_and_cause() {
        assert_refusals(
            |text, _| sum(text),
            &[
                ("Weights\n", 1, "there are no weights"),
                ("1 2\n3 four", 2, "expected a number, found `four`"),
                ("12\n1,234\n7", 2, "ambiguous"),
                ("1,5\n2,5\n3,5", 1, "ambiguous"),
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
