//! The constraints on graphs that `library(clpfd)` lacks. They mean what MiniZinc's do.

use super::expr::exprs;
use super::{Constraint, Expr, Global};

/// A graph with a 0/1 term for each node and each edge, which says if it is chosen.
#[derive(Debug, Clone)]
pub(crate) struct Subgraph {
    pub(crate) demand: Demand,
    pub(crate) nodes: Vec<Expr>,
    pub(crate) edges: Vec<Expr>,
    /// Of each edge, as places in `nodes`, from 0.
    pub(crate) ends: Vec<[u32; 2]>,
    /// The two end nodes of a path or the root of `dreachable`, from 1, or else nothing.
    pub(crate) terminals: Vec<Expr>,
}

/// What the chosen nodes and edges must be.
#[derive(Debug, Clone)]
pub(crate) enum Demand {
    Connected,
    Tree,
    Path,
    /// From here on, an edge leads from its first node to its second.
    Dag,
    Reachable,
    SomeRoot,
}

impl Demand {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Connected => "connected",
            Self::Tree => "tree",
            Self::Path => "path",
            Self::Dag => "dag",
            Self::Reachable => "dreachable",
            Self::SomeRoot => "dconnected",
        }
    }

    pub(crate) fn is_directed(&self) -> bool {
        matches!(self, Self::Dag | Self::Reachable | Self::SomeRoot)
    }

    fn on<E: Into<Expr>>(
        self,
        nodes: Vec<Expr>,
        edges: impl IntoIterator<Item = (usize, usize, E)>,
        terminals: Vec<Expr>,
    ) -> Constraint {
        let mut graph =
            Subgraph { demand: self, nodes, edges: Vec::new(), ends: Vec::new(), terminals };
        let (name, len) = (graph.demand.name(), graph.nodes.len());
        for (a, b, chosen) in edges {
            if let Some(end) = [a, b].into_iter().find(|end| !(1..=len).contains(end)) {
                return Constraint::invalid(format!(
                    "{name} has an edge to node {end}, but its {len} nodes count from 1"
                ));
            }
            graph.ends.push([a as u32 - 1, b as u32 - 1]);
            graph.edges.push(chosen.into());
        }
        Global::Subgraph(graph).into_constraint()
    }
}

/// The chosen nodes and edges of an undirected graph are connected, and some node is chosen.
///
/// Each node is a term that is 1 if it is chosen and 0 if not. An edge `(a, b, chosen)` joins the
/// nodes at `a` and `b`, counting from 1, and can only be chosen with both. Loops and parallel edges
/// are allowed. Over variables and integers, it may stand under a connective.
pub fn connected<E: Into<Expr>>(
    nodes: impl IntoIterator<Item: Into<Expr>>,
    edges: impl IntoIterator<Item = (usize, usize, E)>,
) -> Constraint {
    Demand::Connected.on(exprs(nodes), edges, Vec::new())
}

/// As [`connected`], and the chosen edges form no cycle.
///
/// ```
/// use cp_core::{Model, pairs, tree};
/// let mut model = Model::new();
/// let edges = model.vars("Es", 10, 0..=1);
/// model.post(tree([1; 5], pairs(5).zip(&edges).map(|((a, b), edge)| (a + 1, b + 1, edge))));
/// assert_eq!(model.count()?, 125);
/// # Ok::<(), cp_core::Error>(())
/// ```
pub fn tree<E: Into<Expr>>(
    nodes: impl IntoIterator<Item: Into<Expr>>,
    edges: impl IntoIterator<Item = (usize, usize, E)>,
) -> Constraint {
    Demand::Tree.on(exprs(nodes), edges, Vec::new())
}

/// As [`connected`], and they form a simple path whose ends are the nodes `from` and `to`, counting
/// from 1. If those are equal, it is that node alone.
pub fn path<E: Into<Expr>>(
    nodes: impl IntoIterator<Item: Into<Expr>>,
    edges: impl IntoIterator<Item = (usize, usize, E)>,
    from: impl Into<Expr>,
    to: impl Into<Expr>,
) -> Constraint {
    Demand::Path.on(exprs(nodes), edges, vec![from.into(), to.into()])
}

/// The chosen edges of a directed graph form no cycle. An edge `(a, b, chosen)` leads from `a` to `b`,
/// and is otherwise as in [`connected`]. No node need be chosen.
///
/// ```
/// use cp_core::{Model, dag, pairs};
/// let mut model = Model::new();
/// let arcs = pairs(4).flat_map(|(a, b)| [(a + 1, b + 1), (b + 1, a + 1)]);
/// let chosen = model.vars("Es", 12, 0..=1);
/// model.post(dag([1; 4], arcs.zip(&chosen).map(|((a, b), arc)| (a, b, arc))));
/// assert_eq!(model.count()?, 543);
/// # Ok::<(), cp_core::Error>(())
/// ```
pub fn dag<E: Into<Expr>>(
    nodes: impl IntoIterator<Item: Into<Expr>>,
    edges: impl IntoIterator<Item = (usize, usize, E)>,
) -> Constraint {
    Demand::Dag.on(exprs(nodes), edges, Vec::new())
}

/// In a directed graph as for [`dag`], the node `root` is chosen, and the chosen edges lead from it to
/// every chosen node.
pub fn dreachable<E: Into<Expr>>(
    nodes: impl IntoIterator<Item: Into<Expr>>,
    edges: impl IntoIterator<Item = (usize, usize, E)>,
    root: impl Into<Expr>,
) -> Constraint {
    Demand::Reachable.on(exprs(nodes), edges, vec![root.into()])
}

/// As [`dreachable`], from some root.
pub fn dconnected<E: Into<Expr>>(
    nodes: impl IntoIterator<Item: Into<Expr>>,
    edges: impl IntoIterator<Item = (usize, usize, E)>,
) -> Constraint {
    Demand::SomeRoot.on(exprs(nodes), edges, Vec::new())
}

/// Item i is the successor of node i, counting from 1. The nodes that are not their own successors,
/// if there are any, form one cycle.
pub fn subcircuit(successors: impl IntoIterator<Item: Into<Expr>>) -> Constraint {
    Global::Subcircuit(exprs(successors)).into_constraint()
}
