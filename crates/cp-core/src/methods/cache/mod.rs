//! Search with component caching, guided by a tree decomposition (Korhonen and Järvisalo's
//! sharpSAT-TD). After each choice, what is left falls into components, and each is counted once and
//! remembered by an exact key.

mod bid;
mod choice;
mod oracle;
mod order;
mod pseudo_tree;
mod subproblem;
mod table;
mod walk;
mod width;

pub(crate) use bid::bid;

use crate::Method;
use crate::base::Settings;
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;
use oracle::Clauses;
use order::Layout;
use subproblem::Items;
use table::Table;

/// What the threads share. It serves every state at or below the one that it was made at.
struct Cache {
    items: Items,
    /// If the graph is all clauses.
    clauses: Option<Clauses>,
    /// By item: how far its bag is from the centroid. It is empty if the first item is always chosen.
    levels: Vec<u32>,
    is_narrow: bool,
    table: Table,
    separates: bool,
    /// The bytes that a circuit may take beside the table.
    circuit_room: usize,
}

impl Cache {
    fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        layout: &Layout,
        settings: &Settings,
        is_recording: bool,
    ) -> Self {
        let table_room = Self::table_room(settings.memory, is_recording);
        let items = Items::new(engine, graph, &layout.tree.nodes);
        Self {
            clauses: layout.is_clausal.then(|| Clauses::new(engine, graph, &items)),
            items,
            levels: layout.levels.clone(),
            is_narrow: layout.is_narrow,
            table: Table::new(graph.len(), table_room, settings.hash_mask),
            separates: settings.allows(Method::Components),
            circuit_room: settings.memory - table_room,
        }
    }

    /// The table's share of so many bytes.
    fn table_room(memory: usize, is_recording: bool) -> usize {
        if is_recording { memory / 4 } else { memory }
    }
}
