//! The goals of our own on graphs.

use super::Reading;
use super::goals::Builder;
use super::terms::Term;
use cp_core::{Constraint, Expr};

type Edge = (usize, usize, Expr);

impl Builder<'_> {
    /// The constraint, if there is one on graphs of this name that takes so many arguments.
    pub(super) fn on_graph(
        &mut self,
        name: &str,
        arguments: &[Term],
    ) -> Reading<Option<Constraint>> {
        Ok(Some(match (name, arguments) {
            ("subcircuit", &[items]) => cp_core::subcircuit(self.exprs(items)?),
            ("connected", &[nodes, edges]) => {
                let (nodes, edges) = self.subgraph(nodes, edges)?;
                cp_core::connected(nodes, edges)
            }
            ("tree", &[nodes, edges]) => {
                let (nodes, edges) = self.subgraph(nodes, edges)?;
                cp_core::tree(nodes, edges)
            }
            ("path", &[nodes, edges, from, to]) => {
                let (nodes, edges) = self.subgraph(nodes, edges)?;
                cp_core::path(nodes, edges, self.expr(from)?, self.expr(to)?)
            }
            ("dag", &[nodes, edges]) => {
                let (nodes, edges) = self.subgraph(nodes, edges)?;
                cp_core::dag(nodes, edges)
            }
            ("dconnected", &[nodes, edges]) => {
                let (nodes, edges) = self.subgraph(nodes, edges)?;
                cp_core::dconnected(nodes, edges)
            }
            ("dreachable", &[nodes, edges, root]) => {
                let (nodes, edges) = self.subgraph(nodes, edges)?;
                cp_core::dreachable(nodes, edges, self.expr(root)?)
            }
            _ => return Ok(None),
        }))
    }

    fn subgraph(&mut self, nodes: Term, edges: Term) -> Reading<(Vec<Expr>, Vec<Edge>)> {
        let nodes = self.exprs(nodes)?;
        let edges = self.each(edges, |builder, edge| {
            let Some(("edge", &[a, b, chosen])) = builder.terms.functor(edge) else {
                return builder.expected("edge(Node, Node, Chosen)", edge);
            };
            let node = |end: Term| match usize::try_from(builder.integer(end)?) {
                Ok(node) if (1..=nodes.len()).contains(&node) => Ok(node),
                _ => builder.expected(&format!("a node from 1 to {}", nodes.len()), end),
            };
            Ok((node(a)?, node(b)?, builder.expr(chosen)?))
        })?;
        Ok((nodes, edges))
    }
}
