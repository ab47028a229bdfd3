//! The constraints on a subgraph, as goals of our own.

use super::Printer;
use crate::model::Subgraph;

impl Printer<'_> {
    pub(super) fn subgraph(&mut self, graph: &Subgraph) {
        self.list(&graph.nodes);
        self.put(", ");
        self.bracketed(graph.ends.iter().zip(&graph.edges), |printer, ([a, b], chosen)| {
            printer.show(format_args!("edge({}, {}, ", a + 1, b + 1));
            printer.argument(chosen);
            printer.put(")");
        });
        for terminal in &graph.terminals {
            self.put(", ");
            self.argument(terminal);
        }
    }
}
