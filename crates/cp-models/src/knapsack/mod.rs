//! The 0/1 knapsack: the most valuable set of items that fits.

mod bound;
mod fractional;
mod loads;
mod read;

use crate::instance::model_of;
use crate::recipe::at_most;
use crate::{Argument, Error, Instance, Instances, Recipe, Request, Task, Value};
use bound::ValueBound;
use cp_core::{Labeling, Model, Outlook, Relation, ValueOrder, custom, scalar_product};
use fractional::{Filling, by_density};
use std::borrow::Borrow;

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

/// The most valuable set of items that fits.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Knapsack {
    items: Vec<Item>,
    capacity: i64,
    value_decimals: u32,
    weight_decimals: u32,
}

impl Knapsack {
    /// Each item is (value, weight). No number may be negative.
    pub fn new(items: impl IntoIterator<Item: Borrow<(i64, i64)>>, capacity: i64) -> Self {
        let items = items.into_iter().map(|item| *item.borrow());
        let items = items.map(|(value, weight)| Item { value, weight }).collect();
        Self { items, capacity, value_decimals: 0, weight_decimals: 0 }
    }

    /// The model. Its first variables are 1 for each item that is taken, and 0 for the others.
    pub fn model(&self) -> Model {
        model_of(self.check().map(|()| instance(self.clone(), Task::Other)))
    }

    fn check(&self) -> Result<(), Error> {
        at_most(self.items.len(), "the number of items", MOST_ITEMS)?;
        if self.capacity < 0 || self.items.iter().any(|item| item.value.min(item.weight) < 0) {
            return Err(Error::new("no value, weight or capacity may be negative"));
        }
        let add = |(value, weight): (i64, i64), item: &Item| {
            value.checked_add(item.value).zip(weight.checked_add(item.weight))
        };
        let totals = self.items.iter().try_fold((0, 0), add);
        totals.map(drop).ok_or_else(|| Error::new("the items add up to more than 64 bits hold"))
    }
}

fn build(request: &Request) -> Result<Instances, Error> {
    let (knapsack, warnings) =
        crate::read::load(request.file("the items")?, |text, _| read::read(text))?;
    Ok(Instances::one(instance(knapsack, request.task).with_warnings(warnings)))
}

fn instance(knapsack: Knapsack, task: Task) -> Instance {
    let Knapsack { items, capacity, value_decimals, weight_decimals } = knapsack;
    let mut model = Model::new();
    let xs = model.vars("Xs", items.len(), 0..=1);
    model.post(scalar_product(items.iter().map(|item| item.weight), &xs, Relation::Le, capacity));
    if task.is_counting() {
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

    let guided = items.clone();
    let instance = Instance::new(model).with_guide(move |taken| outlook(&guided, capacity, taken));
    instance.with_decimals(value_decimals).with_details(move |solution| {
        let chosen: Vec<_> = (0..xs.len()).filter(|&at| solution.value(xs[at]) == 1).collect();
        let weight = chosen.iter().map(|&at| items[at].weight).sum();
        vec![
            ("Items", Value::List(chosen.into_iter().map(Value::position).collect())),
            ("Weight", Value::scaled(weight, weight_decimals)),
        ]
    })
}

/// The textbook's bounding: the items must fit, and the rest add at most what they would if one
/// could be taken in part.
fn outlook(items: &[Item], capacity: i64, taken: &[Option<i64>]) -> Outlook {
    let those = |state| items.iter().zip(taken).filter(move |it| *it.1 == state).map(|it| *it.0);
    let (weight, value) = those(Some(1)).fold((0, 0), |(w, v), it| (w + it.weight, v + it.value));
    let mut open = Vec::from_iter(those(None));
    open.sort_by(by_density);
    let fits = weight <= capacity;
    Outlook {
        totals: vec![("weight", weight), ("value", value)],
        bound: fits.then(|| value + Filling::new(open, capacity - weight).value()),
        dead_end: (!fits).then(|| format!("the weight is over {capacity}")),
        ..Outlook::default()
    }
}
