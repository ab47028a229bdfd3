//! The travelling salesman: the shortest tour through every city.

mod assignment;
mod bound;
mod cities;
mod insertion;
mod local_search;
mod one_tree;
mod tsplib;

use crate::read::{Fault, Reading, Tsplib, lines, load, regrouped};
use crate::{
    Argument, Error, Instance, Instances, Network, Picture, Recipe, Request, Task, Value, cycle,
};
use assignment::Assignment;
use bound::TourBound;
use cities::Cities;
use cp_core::{Domain, Labeling, Model, Relation, Selection, Var, circuit, custom, element, sum};
use one_tree::HeldKarp;
use std::sync::Arc;

pub(crate) const RECIPE: Recipe = Recipe {
    name: "tsp",
    aliases: &[],
    about: "The shortest tour through some cities",
    examples: &["solve tsp examples/cities.tsp", "solve tsp examples/cities.tsp --format svg"],
    arguments: &[Argument::file("The distances: TSPLIB, or a plain matrix")],
    build,
};

fn build(request: &Request) -> Result<Instances, Error> {
    let (cities, warnings) = load(request.file("the distances")?, read)?;
    let instance = match request.task {
        Task::Count if cities.is_unrestricted() => insertion::instance(cities),
        task => instance(Arc::new(cities), task),
    };
    Ok(Instances::one(instance.with_warnings(warnings)))
}

fn read<'a>(text: &'a str, warnings: &mut Vec<Fault<'a>>) -> Reading<'a, Cities> {
    let lines = lines(text)?;
    if Tsplib::is_like(&lines) {
        tsplib::read(text, lines, warnings)
    } else {
        Cities::read(text, &regrouped(text, lines)?)
    }
}

fn instance(cities: Arc<Cities>, task: Task) -> Instance {
    let (mut model, n) = (Model::new(), cities.count);
    let next: Arc<[_]> = model.vars("Next", n, 1..=n).into();
    model.post(circuit(&*next));
    for (from, var) in next.iter().enumerate().filter(|_| n > 1) {
        let roads: Domain = cities.roads(from).map(|(to, _)| to as i64 + 1).collect();
        if cities.roads(from).count() < n - 1 {
            model.post(var.is_in(roads));
        }
    }
    for &(a, b) in &cities.fixed {
        let forwards = next[a].eq(b + 1);
        model.post(if cities.symmetric { forwards | next[b].eq(a + 1) } else { forwards });
    }
    if cities.symmetric && n > 2 {
        cycle::post_one_direction(&mut model, &next, 0, cities.roads(0).map(|(to, _)| to));
    }
    if task != Task::Count {
        post_length(&mut model, &next, &cities);
    }
    model.labeling(Labeling::new().select(Selection::FirstFail), &*next);

    let (named, successors) = (cities.clone(), next.clone());
    Instance::new(model)
        .with_decimals(cities.decimals)
        .with_details(move |solution| {
            let names =
                cycle::order(&solution.values(&*successors)).into_iter().map(|c| named.name(c));
            vec![("Tour", Value::List(names.collect()))]
        })
        .with_picture(move |solution| {
            Picture::Network(network(&cities, cycle::order(&solution.values(&*next))))
        })
}

fn post_length(model: &mut Model, next: &[Var], cities: &Arc<Cities>) {
    let n = cities.count;
    let known = || cities.distances.iter().flatten().copied();
    let (least, most) = (known().min().unwrap_or(0), known().max().unwrap_or(0));
    let legs = model.vars("Ds", n, least..=most);
    let length = model.var("Length", least * n as i64..=most * n as i64);
    for from in 0..n {
        let row = (0..n).map(|to| cities.distance(from, to).unwrap_or(0));
        model.post(element(next[from], row, legs[from]));
    }
    model.post(sum(&legs, Relation::Eq, length));
    model.minimize(length);
    if n < 4 {
        return;
    }

    let tour = local_search::short_tour(cities);
    let steps = tour.iter().zip(tour.iter().cycle().skip(1));
    model.suggest(steps.map(|(&from, &to)| (next[from], to as i64 + 1)));
    if !cities.symmetric {
        model.post_redundant(custom(TourBound::new(next, length, cities, Assignment::default())));
    }
    model.post_redundant(custom(TourBound::new(next, length, cities, HeldKarp::new(tour))));
}

fn network(cities: &Cities, tour: Vec<usize>) -> Network {
    let mut network = Network {
        labels: (0..cities.count).map(|city| cities.name(city).label()).collect(),
        positions: cities.positions.clone(),
        tour,
        directed: !cities.symmetric,
        ..Network::default()
    };
    if network.positions.is_empty() {
        let far = cities.longest();
        network.distances = cities.distances.iter().map(|d| d.unwrap_or(far) as f64).collect();
    }
    network
}
