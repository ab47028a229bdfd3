//! The Hamiltonian cycles of an undirected graph, each once whatever its start and direction.

use crate::graph::{self, Graph};
use crate::instance::model_of;
use crate::{Error, Instance, Instances, Network, Picture, Recipe, Request, Value, cycle};
use cp_core::{Domain, Labeling, Model, Selection, circuit};
use std::borrow::Borrow;
use std::sync::Arc;

pub(crate) const RECIPE: Recipe = Recipe {
    name: "hamiltonian",
    aliases: &[],
    about: "Cycles that visit each vertex of a graph once",
    examples: &["count hamiltonian examples/grid.col", "solve hamiltonian examples/grid.col"],
    arguments: &[graph::FILE],
    build,
};

fn build(request: &Request) -> Result<Instances, Error> {
    // No cycle through three or more vertices takes a loop.
    let (graph, warnings) = Graph::load(request, true)?;
    Ok(Instances::one(instance(graph).with_warnings(warnings)))
}

/// The Hamiltonian cycles of an undirected graph. Vertices are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Hamiltonian {
    vertices: usize,
    edges: Vec<(usize, usize)>,
    fixed: Vec<(usize, usize)>,
}

impl Hamiltonian {
    /// Every cycle through all the vertices, whatever its start and direction.
    pub fn new(vertices: usize, edges: impl IntoIterator<Item: Borrow<(usize, usize)>>) -> Self {
        let edges = edges.into_iter().map(|edge| *edge.borrow()).collect();
        Self { vertices, edges, fixed: Vec::new() }
    }

    /// Keeps only the cycles that take this edge.
    pub fn require(mut self, a: usize, b: usize) -> Self {
        self.fixed.push((a, b));
        self
    }

    /// The model. Its variables are the successor, from 1, of each vertex.
    pub fn model(&self) -> Model {
        let checked = graph::check_edges(self.vertices, &self.fixed);
        let graph = checked.and_then(|()| Graph::checked(self.vertices, &self.edges));
        model_of(graph.map(|graph| instance(Graph { fixed: self.fixed.clone(), ..graph })))
    }
}

fn instance(graph: Graph) -> Instance {
    let mut model = Model::new();
    let successor = |(vertex, neighbours): (usize, &Vec<usize>)| {
        let domain: Domain = neighbours.iter().map(|&other| other as i64 + 1).collect();
        model.var(&format!("Next{}", vertex + 1), domain)
    };
    let next: Arc<[_]> = graph.neighbours.iter().enumerate().map(successor).collect();
    model.list("Next", &*next);
    model.post(circuit(&*next));
    for &(a, b) in &graph.fixed {
        model.post(next[a].eq(b + 1) | next[b].eq(a + 1));
    }
    // The fewer neighbours the start has, the sooner the direction is settled.
    let start = (0..graph.size()).min_by_key(|&vertex| graph.degree(vertex));
    match start {
        Some(start) => {
            let neighbours = graph.neighbours[start].iter().copied();
            cycle::post_one_direction(&mut model, &next, start, neighbours);
        }
        None => model.post(false),
    }
    model.labeling(Labeling::new().select(Selection::FirstFail), &*next);

    let graph = Arc::new(graph);
    let (named, successors) = (graph.clone(), next.clone());
    let (guided, worded, vars) = (graph.clone(), graph.clone(), next.clone());
    Instance::new(model)
        .with_guide(move |values| {
            cycle::outlook(&vars, values, start, |at| guided.neighbours[at].iter().copied())
        })
        .with_wording(move |node| cycle::reword(node, |vertex| worded.name(vertex).label()))
        .with_details(move |solution| {
            let names =
                cycle::order(&solution.values(&*successors)).into_iter().map(|v| named.name(v));
            vec![("Cycle", Value::List(names.collect()))]
        })
        .with_picture(move |solution| {
            Picture::Network(Network {
                tour: cycle::order(&solution.values(&*next)),
                ..graph.network()
            })
        })
}
