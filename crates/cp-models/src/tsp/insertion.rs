//! Tours as independent choices, to count and sample them when every order of the cities is one.
//!
//! Each city in turn is put after one of the cities before it, which builds each tour just once.
//! Under `circuit` the same count takes time exponential in the number of cities.

use super::cities::Cities;
use super::network;
use crate::{Instance, Picture, Value, cycle};
use cp_core::{Model, Solution, Var};
use std::sync::Arc;

pub(super) fn instance(cities: Cities) -> Instance {
    let mut model = Model::new();
    let choice = |city: usize| {
        // The order of the first three cities tells a tour from its reverse.
        let first = if city == 3 && cities.symmetric { 2 } else { 1 };
        model.var(&format!("After{city}"), first..city)
    };
    let after: Arc<[_]> = (2..=cities.count).map(choice).collect();
    model.list("After", &*after);
    model.label(&*after);

    let cities = Arc::new(cities);
    let (named, choices) = (cities.clone(), after.clone());
    Instance::new(model)
        .with_details(move |solution| {
            let next = successors(solution, &choices);
            let names = cycle::order(&next).into_iter().map(|city| named.name(city)).collect();
            let next = next.into_iter().map(Value::Integer).collect();
            vec![("Next", Value::List(next)), ("Tour", Value::List(names))]
        })
        .with_picture(move |solution| {
            Picture::Network(network(&cities, cycle::order(&successors(solution, &after))))
        })
}

/// Each city's successor, from 1.
fn successors(solution: &Solution, after: &[Var]) -> Vec<i64> {
    let mut next = vec![1];
    for (city, &earlier) in (2..).zip(after) {
        let displaced = std::mem::replace(&mut next[solution.value(earlier) as usize - 1], city);
        next.push(displaced);
    }
    next
}
