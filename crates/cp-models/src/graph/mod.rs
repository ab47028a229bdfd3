//! Undirected graphs, and the files that hold them.

mod dimacs;
mod edges;
mod headings;
mod lists;
mod plain;
#[cfg(test)]
mod tests;
mod vertices;

use crate::read::{Fault, Reading, Row, Tsplib, check_total, edge_list, lines, refuse, regrouped};
use crate::recipe::at_most;
use crate::{Argument, ArgumentKind, Error, Network, Request, Value};

const MOST_VERTICES: usize = 1_000_000;
/// What a title such as `n=5` may call the number of vertices.
const SIZE_KEYS: [&str; 3] = ["vertices", "nodes", "n"];

pub(crate) const FILE: Argument =
    Argument::file("A graph: DIMACS .col, an edge list, adjacency lists or a matrix");

pub(crate) const IGNORE_LOOPS: Argument = Argument::new(
    ArgumentKind::Flag,
    "ignore-loops",
    "",
    "Drop each edge from a vertex to itself, which is otherwise refused",
);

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
    pub(crate) fn load(
        request: &Request,
        ignore_loops: bool,
    ) -> Result<(Self, Vec<String>), Error> {
        crate::read::load(request.file("the graph")?, |text, warnings| {
            read(text, ignore_loops, warnings)
        })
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

/// A graph as a reader finds it.
struct Found<'a> {
    graph: Graph,
    /// The first datum, above which a title or a comment may give totals.
    start: &'a str,
    /// How many edges are written, with loops and repeats.
    written: usize,
    first_loop: Option<&'a str>,
}

impl<'a> Found<'a> {
    /// From the ends of each edge, and its place.
    fn new(size: usize, edges: &[(usize, usize, &'a str)], start: &'a str) -> Self {
        let graph = Graph::new(size, edges.iter().map(|&(a, b, _)| (a, b)));
        let first_loop = edges.iter().find(|(a, b, _)| a == b).map(|edge| edge.2);
        Self { graph, start, written: edges.len(), first_loop }
    }

    /// What a file may give as its number of edges: some list each edge from both ends.
    fn edge_totals(&self) -> [usize; 2] {
        [self.written, self.graph.edges().count()]
    }
}

fn read<'a>(
    text: &'a str,
    ignore_loops: bool,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let lines = lines(text)?;
    let found = if dimacs::is_like(text, &lines) {
        dimacs::read(text, &lines, warnings)?
    } else if Tsplib::is_like(&lines) {
        read_hcp(text, lines, warnings)?
    } else {
        let rows = regrouped(text, lines)?;
        let found = match lists::is_like(&rows) {
            true => lists::read(&rows, warnings)?,
            false => plain::read(text, rows, warnings)?,
        };
        vertices::check_comments(text, &found.graph)?;
        check_total(text, found.start, &SIZE_KEYS, &[found.graph.size()])?;
        check_total(text, found.start, &["edges", "m"], &found.edge_totals())?;
        found
    };
    match found.first_loop {
        Some(place) if !ignore_loops => refuse(
            place,
            "this edge joins a vertex to itself, so there is no colouring: remove it, or drop all \
             such edges with --ignore-loops",
        ),
        _ => Ok(found.graph),
    }
}

fn read_hcp<'a>(
    text: &'a str,
    lines: Vec<Row<'a>>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Found<'a>> {
    let file = Tsplib::read(text, lines, &["EDGE_DATA_SECTION", "FIXED_EDGES_SECTION"], warnings)?;
    file.choice("TYPE", &[("HCP", ())])?;
    let size = file.dimension(MOST_VERTICES)?;
    let (place, edges) = (file.required("EDGE_DATA_SECTION")?.place, file.edge_data(size)?);
    let edges = Vec::from_iter(edges.into_iter().flatten().map(|(a, b)| (a, b, place)));
    let mut found = Found::new(size, &edges, place);
    let graph = &mut found.graph;
    if let Some(part) = file.part("FIXED_EDGES_SECTION") {
        graph.fixed = edge_list(part, size)?;
        if let Some((a, b)) = graph.fixed.iter().find(|(a, b)| !graph.neighbours[*a].contains(b)) {
            let cause = format!("the fixed edge {} {} is not in EDGE_DATA_SECTION", a + 1, b + 1);
            return refuse(part.place, cause);
        }
    }
    Ok(found)
}
