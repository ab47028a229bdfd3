//! Undirected graphs, and the files that hold them.

mod dimacs;
mod edges;
mod headings;
mod lists;
mod plain;
#[cfg(test)]
mod tests;
mod vertices;

use crate::read::{Fault, Reading, Row, Tsplib, edge_list, lines, refuse, regrouped};
use crate::recipe::at_most;
use crate::{Argument, Error, Network, Request, Value};

const MOST_VERTICES: usize = 1_000_000;
/// What a title such as `n=5` may call the number of vertices.
const SIZE_KEYS: [&str; 3] = ["n", "vertices", "nodes"];

pub(crate) const FILE: Argument =
    Argument::file("A graph: DIMACS .col, an edge list, adjacency lists or a matrix");

/// A graph with no loops and no repeated edges, whose vertices are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Graph {
    /// Each vertex's neighbours, ascending.
    pub(crate) neighbours: Vec<Vec<usize>>,
    /// What the file calls each vertex. Empty if that is 1, 2, 3...
    pub(crate) names: Vec<Value>,
    /// The edges that every Hamiltonian cycle must take.
    pub(crate) fixed: Vec<(usize, usize)>,
}

impl Graph {
    /// Drops loops and repeated edges.
    pub(crate) fn new(size: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut neighbours = vec![Vec::new(); size];
        for (a, b) in edges.into_iter().filter(|(a, b)| a != b) {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        Self { neighbours, names: Vec::new(), fixed: Vec::new() }
    }

    /// As [`Self::new`], for edges that nothing has checked.
    pub(crate) fn checked(size: usize, edges: &[(usize, usize)]) -> Result<Self, Error> {
        at_most(size, "the number of vertices", MOST_VERTICES)?;
        check_edges(size, edges)?;
        Ok(Self::new(size, edges.iter().copied()))
    }

    /// The graph in the request's file, and the warnings about it.
    pub(crate) fn load(request: &Request) -> Result<(Self, Vec<String>), Error> {
        crate::read::load(request.file("the graph")?, read)
    }

    pub(crate) fn size(&self) -> usize {
        self.neighbours.len()
    }

    pub(crate) fn degree(&self, vertex: usize) -> usize {
        self.neighbours[vertex].len()
    }

    /// Each edge once, with its lower end first, in order.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let from =
            |a: usize| self.neighbours[a].iter().filter(move |&&b| a < b).map(move |&b| (a, b));
        (0..self.size()).flat_map(from)
    }

    pub(crate) fn name(&self, vertex: usize) -> Value {
        self.names.get(vertex).cloned().unwrap_or(Value::position(vertex))
    }

    pub(crate) fn network(&self) -> Network {
        let labels = (0..self.size()).map(|vertex| self.name(vertex).label()).collect();
        Network { labels, edges: self.edges().collect(), ..Network::default() }
    }
}

/// Refuses a loop, or an end that is no vertex.
pub(crate) fn check_edges(size: usize, edges: &[(usize, usize)]) -> Result<(), Error> {
    match edges.iter().find(|&&(a, b)| a == b || a.max(b) >= size) {
        Some(edge) => Err(Error::new(format!(
            "the edge {edge:?} must join two of the {size} vertices, which are numbered from 0"
        ))),
        None => Ok(()),
    }
}

fn read<'a>(text: &'a str, warnings: &mut Vec<Fault<'a>>) -> Reading<'a, Graph> {
    let lines = lines(text)?;
    if dimacs::is_like(&lines) {
        return dimacs::read(text, &lines, warnings);
    } else if Tsplib::is_like(&lines) {
        return read_hcp(text, lines, warnings);
    }
    let rows = regrouped(text, lines)?;
    let graph = if lists::is_like(&rows) {
        lists::read(&rows, warnings)?
    } else {
        plain::read(text, rows, warnings)?
    };
    vertices::warn_of_marks(text, &graph, warnings);
    vertices::check_comments(text, &graph).map(|()| graph)
}

fn read_hcp<'a>(
    text: &'a str,
    lines: Vec<Row<'a>>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let file = Tsplib::read(text, lines, &["EDGE_DATA_SECTION", "FIXED_EDGES_SECTION"], warnings)?;
    file.choice("TYPE", &[("HCP", ())])?;
    let size = file.dimension(MOST_VERTICES)?;
    let (place, edges) = (file.required("EDGE_DATA_SECTION")?.place, file.edge_data(size)?);
    let edges = edges.unwrap_or_default();
    warn_of_loops(edges.iter().filter(|(a, b)| a == b).map(|_| place), warnings);
    let mut graph = Graph::new(size, edges);
    if let Some(part) = file.part("FIXED_EDGES_SECTION") {
        graph.fixed = edge_list(part, size)?;
        if let Some((a, b)) = graph.fixed.iter().find(|(a, b)| !graph.neighbours[*a].contains(b)) {
            let cause = format!("the fixed edge {} {} is not in EDGE_DATA_SECTION", a + 1, b + 1);
            return refuse(part.place, cause);
        }
    }
    Ok(graph)
}

/// One warning for all the loops, at the first.
fn warn_of_loops<'a>(mut places: impl Iterator<Item = &'a str>, warnings: &mut Vec<Fault<'a>>) {
    if let Some(first) = places.next() {
        warnings.push(match places.count() {
            0 => Fault::new(first, "dropped a self-loop"),
            more => Fault::new(first, format!("dropped a self-loop here, and {more} more")),
        });
    }
}
