//! The subsets of a list of weights that have a given sum.

mod read;

use crate::instance::model_of;
use crate::read::{Decimal, load};
use crate::recipe::at_most;
use crate::{Argument, ArgumentKind, Error, Instance, Instances, Recipe, Request, Value};
use cp_core::{Labeling, Model, Outlook, Relation, ValueOrder, scalar_product};
use read::{listed, read, scaled};
use std::borrow::Borrow;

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

/// The subsets of some weights that add up to a target.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct SubsetSum {
    weights: Vec<i64>,
    target: i64,
    /// The others are in units of ten to the power `-decimals`.
    decimals: u32,
}

impl SubsetSum {
    /// Weights may be zero or negative. Equal ones at different places give different solutions.
    pub fn new(weights: impl IntoIterator<Item: Borrow<i64>>, target: i64) -> Self {
        Self { weights: weights.into_iter().map(|it| *it.borrow()).collect(), target, decimals: 0 }
    }

    /// The model. Its variables are 1 for each weight that is taken, and 0 for the others.
    pub fn model(&self) -> Model {
        let checked = at_most(self.weights.len(), "the number of weights", MOST_WEIGHTS);
        model_of(checked.map(|_| instance(self.clone())))
    }
}

fn build(request: &Request) -> Result<Instances, Error> {
    let target = request.get("target").ok_or_else(|| Error::new("give the sum with --target T"))?;
    let target = target.to_string_lossy();
    let target = Decimal::read(target.trim()).map_err(|fault| fault.in_argument("--target"))?;
    let given = Vec::from_iter(request.all("weights").map(|weight| weight.to_string_lossy()));
    let given = given.join(" ");
    let (sum, warnings) = match (request.get("file"), request.get("weights").is_none()) {
        (None, true) => return Err(Error::new("give the weights, or --file FILE")),
        (Some(_), false) => {
            return Err(Error::new("give the weights or --file FILE, but not both"));
        }
        (Some(path), true) => load(path, |text, _| scaled(&read(text)?, target))?,
        (None, false) => {
            let sum = listed(&given).and_then(|weights| scaled(&weights, target));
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

    let guided = weights.clone();
    Instance::new(model).with_guide(move |taken| outlook(&guided, target, taken)).with_details(
        move |solution| {
            let chosen = xs.iter().zip(&weights).filter(|(x, _)| solution.value(**x) == 1);
            let chosen = chosen.map(|(_, &weight)| Value::scaled(weight, decimals));
            vec![("Subset", Value::List(chosen.collect()))]
        },
    )
}

/// The textbook's bounding: the sum so far must not pass the target, nor fall short of it with
/// all that is left.
fn outlook(weights: &[i64], target: i64, taken: &[Option<i64>]) -> Outlook {
    let those = |state| {
        weights.iter().zip(taken).filter(move |it| *it.1 == state).map(|it| i128::from(*it.0))
    };
    let (sum, target): (i128, i128) = (those(Some(1)).sum(), target.into());
    let least = sum + those(None).filter(|&weight| weight < 0).sum::<i128>();
    let most = sum + those(None).filter(|&weight| weight > 0).sum::<i128>();
    let totals = [("sum", sum), ("left", those(None).sum())];
    let dead_end = if least > target {
        Some(format!("the sum is over {target}"))
    } else {
        (most < target).then(|| format!("the sum cannot reach {target}"))
    };
    Outlook {
        totals: totals
            .into_iter()
            .filter_map(|(name, it)| Some((name, it.try_into().ok()?)))
            .collect(),
        dead_end,
        rest: (sum == target && those(None).all(|weight| weight > 0)).then_some(0),
        ..Outlook::default()
    }
}
