//! The constraints on a subgraph. The solver library numbers their nodes from 1.

use super::arguments::{Built, Call};
use cp_core::{Constraint, Expr, connected, dag, dconnected, dreachable, path, tree};

type Edge = (usize, usize, Expr);

impl Call<'_, '_> {
    /// Posts the constraint on a subgraph called `name`, and says whether there is one.
    pub(super) fn on_graph(&mut self, name: &str) -> Built<bool> {
        let constraint = match name {
            "tallyfd_dag" => self.graph(4).map(|(nodes, edges)| dag(nodes, edges))?,
            "tallyfd_dconnected" => self.graph(4).map(|(nodes, edges)| dconnected(nodes, edges))?,
            "tallyfd_dreachable" => {
                let (nodes, edges) = self.graph(5)?;
                dreachable(nodes, edges, self.expr(4)?)
            }
            "tallyfd_tree" => self.graph(4).map(|(nodes, edges)| tree(nodes, edges))?,
            "tallyfd_path" => {
                let (nodes, edges) = self.graph(6)?;
                path(nodes, edges, self.expr(4)?, self.expr(5)?)
            }
            _ => return Ok(false),
        };
        self.add(constraint);
        Ok(true)
    }

    /// It alone may be reified.
    pub(super) fn connected(&self) -> Built<Constraint> {
        self.graph(4).map(|(nodes, edges)| connected(nodes, edges))
    }

    /// `(from, to, nodes, edges, ...)`, with so many arguments in all.
    fn graph(&self, arguments: usize) -> Built<(Vec<Expr>, Vec<Edge>)> {
        self.takes(arguments)?;
        let (from, to, nodes, edges) =
            (self.ints(0)?, self.ints(1)?, self.exprs(2)?, self.exprs(3)?);
        self.same_lengths(&[from.len(), to.len(), edges.len()])?;
        let (name, len) = (self.name, nodes.len());
        let node = |end: i64| {
            let node = usize::try_from(end).ok().filter(|node| (1..=len).contains(node));
            node.ok_or_else(|| format!("{name} has an edge to node {end}, outside 1..{len}"))
        };
        let edges = from.into_iter().zip(to).zip(edges);
        let edges = edges.map(|((a, b), chosen)| Ok((node(a)?, node(b)?, chosen)));
        Ok((nodes, edges.collect::<Built<_>>()?))
    }
}
