//! The travelling salesman: the shortest tour through every city.
//!
//! The model is `circuit` and `element`. Branch and bound starts from a tour found by local search,
//! and removes roads by the Held-Karp 1-tree bound and, if asymmetric, the assignment bound.

mod assignment;
mod bound;
mod cities;
mod insertion;
mod local_search;
mod one_tree;
mod tsplib;

use crate::graph::check_edges;
use crate::instance::model_of;
use crate::read::{Fault, Reading, Tsplib, lines, load, regrouped};
use crate::recipe::at_most;
use crate::{
    Argument, Error, Instance, Instances, Network, Picture, Recipe, Request, Task, Value, cycle,
};
use assignment::Assignment;
use bound::TourBound;
use cities::{Cities, LONGEST, MOST_CITIES};
use cp_core::{
    Domain, Labeling, Model, Outlook, Relation, Selection, Var, circuit, custom, element, sum,
};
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

/// The shortest tour through some cities, which are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Tsp {
    distances: Vec<Vec<i64>>,
    closed: Vec<(usize, usize)>,
    fixed: Vec<(usize, usize)>,
}

impl Tsp {
    /// The distances from each city to every other; the diagonal is ignored. If they are
    /// symmetric, a tour and its reverse are one tour.
    pub fn new(distances: impl IntoIterator<Item: AsRef<[i64]>>) -> Self {
        let distances = distances.into_iter().map(|row| row.as_ref().into()).collect();
        Self { distances, closed: Vec::new(), fixed: Vec::new() }
    }

    /// Closes the road in this direction. Close both to keep the distances symmetric.
    pub fn forbid(mut self, from: usize, to: usize) -> Self {
        self.closed.push((from, to));
        self
    }

    /// Keeps only the tours that take this road: either way, if the distances are symmetric.
    pub fn require(mut self, from: usize, to: usize) -> Self {
        self.fixed.push((from, to));
        self
    }

    /// The model. Its first variables are the successor, from 1, of each city.
    pub fn model(&self) -> Model {
        model_of(self.cities().map(|cities| instance(Arc::new(cities), Task::Other)))
    }

    fn cities(&self) -> Result<Cities, Error> {
        let count = at_most(self.distances.len(), "the number of cities", MOST_CITIES)?;
        if count == 0 || self.distances.iter().any(|row| row.len() != count) {
            return Err(Error::new("the distances must be a square matrix of at least one city"));
        }
        check_edges(count, &[&self.closed[..], &self.fixed].concat())?;
        let mut distances = Vec::from_iter(self.distances.iter().flatten().copied().map(Some));
        self.closed.iter().for_each(|(from, to)| distances[from * count + to] = None);
        let cities = Cities { fixed: self.fixed.clone(), ..Cities::new(count, distances) };
        match cities.distances.iter().flatten().find(|d| !(-LONGEST..=LONGEST).contains(*d)) {
            Some(far) => {
                Err(Error::new(format!("the distance {far} is past the limit of {LONGEST}")))
            }
            None => Ok(cities),
        }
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
    if !task.is_counting() {
        post_length(&mut model, &next, &cities);
    }
    model.labeling(Labeling::new().select(Selection::FirstFail), &*next);

    let (named, successors) = (cities.clone(), next.clone());
    let (guided, worded, vars) = (cities.clone(), cities.clone(), next.clone());
    Instance::new(model)
        .with_guide(move |values| outlook(&guided, &vars, values))
        .with_wording(move |node| cycle::reword(node, |city| worded.name(city).label()))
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

/// The path so far, with its length. That of a whole tour is its objective.
fn outlook(cities: &Cities, next: &[Var], values: &[Option<i64>]) -> Outlook {
    let start = (cities.symmetric && cities.count > 2).then_some(0);
    let mut outlook =
        cycle::outlook(next, values, start, |from| cities.roads(from).map(|road| road.0));
    let successors = Vec::from_iter(next.iter().map(|var| values[var.id()].or(outlook.rest)));
    if successors.contains(&None) || outlook.dead_end.is_some() {
        let leg = |(from, to): (usize, Option<i64>)| cities.distance(from, to? as usize - 1);
        outlook.totals.push(("length", successors.into_iter().enumerate().filter_map(leg).sum()));
    }
    outlook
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
