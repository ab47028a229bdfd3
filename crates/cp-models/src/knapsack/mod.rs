//! The 0/1 knapsack: the most valuable set of items that fits.

mod bound;
mod fractional;
mod loads;
mod read;

use crate::{Argument, Error, Instance, Instances, Recipe, Request, Task, Value};
use bound::ValueBound;
use cp_core::{Labeling, Model, Relation, ValueOrder, custom, scalar_product};

const MOST_ITEMS: usize = 1_000_000;

pub(crate) const RECIPE: Recipe = Recipe {
    name: "knapsack",
    aliases: &[],
    about: "The most valuable set of items that fits in a knapsack",
    examples: &["solve knapsack examples/knapsack.txt", "count knapsack examples/knapsack.txt"],
    arguments: &[Argument::file("A line `n capacity`, then a line `value weight` for each item")],
    build,
};

/// Neither is negative, and the totals over all items fit in 64 bits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Item {
    value: i64,
    weight: i64,
}

#[derive(Debug, PartialEq, Eq)]
struct Knapsack {
    items: Vec<Item>,
    capacity: i64,
    value_decimals: u32,
    weight_decimals: u32,
}

fn build(request: &Request) -> Result<Instances, Error> {
    let (knapsack, warnings) = crate::read::load(request.file("the items")?, read::read)?;
    Ok(Instances::one(instance(knapsack, request.task).with_warnings(warnings)))
}

fn instance(knapsack: Knapsack, task: Task) -> Instance {
    let Knapsack { items, capacity, value_decimals, weight_decimals } = knapsack;
    let mut model = Model::new();
    let xs = model.vars("Xs", items.len(), 0..=1);
    model.post(scalar_product(items.iter().map(|item| item.weight), &xs, Relation::Le, capacity));
    if task == Task::Count {
        model.label(&xs);
    } else {
        let values = || items.iter().map(|item| item.value);
        let value = model.var("Value", 0..=values().sum::<i64>());
        model.post(scalar_product(values(), &xs, Relation::Eq, value));
        model.maximize(value);
        let bound = ValueBound::new(&xs, &items, capacity, value);
        model.labeling(Labeling::new().order(ValueOrder::Down), bound.densest_first());
        model.suggest(bound.good_choice());
        model.post_redundant(custom(bound));
    }

    Instance::new(model).with_decimals(value_decimals).with_details(move |solution| {
        let chosen: Vec<_> = (0..xs.len()).filter(|&at| solution.value(xs[at]) == 1).collect();
        let weight = chosen.iter().map(|&at| items[at].weight).sum();
        vec![
            ("Items", Value::List(chosen.into_iter().map(Value::position).collect())),
            ("Weight", Value::scaled(weight, weight_decimals)),
        ]
    })
}
