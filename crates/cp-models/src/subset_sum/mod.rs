//! The subsets of a list of weights that have a given sum.

mod read;

use crate::read::{Decimal, Reading, load};
use crate::{Argument, ArgumentKind, Error, Instance, Instances, Recipe, Request, Value};
use cp_core::{Labeling, Model, Relation, ValueOrder, scalar_product};
use read::{read, scaled};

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
struct SubsetSum {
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

fn instance(SubsetSum { weights, target, decimals }: SubsetSum) -> Instance {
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
