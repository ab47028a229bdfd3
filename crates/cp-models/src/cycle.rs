//! What Hamiltonian cycles and tours share: a successor for each vertex, from 1.

use cp_core::{Model, Var};

/// Keeps one direction of each cycle: `start` goes on to a lower vertex than it is reached from.
///
/// One small constraint for each neighbour, and no variable for the predecessor, leaves the
/// constraint graph as narrow as the graph itself.
pub(crate) fn post_one_direction(
    model: &mut Model,
    next: &[Var],
    start: usize,
    neighbours: impl IntoIterator<Item = usize>,
) {
    for last in neighbours {
        model.post(next[last].eq(start + 1).implies(next[start].lt(last + 1)));
    }
}

/// The vertices in the order visited, from vertex 0.
pub(crate) fn order(next: &[i64]) -> Vec<usize> {
    let step = |&vertex: &usize| Some(next[vertex] as usize - 1);
    std::iter::successors(Some(0), step).take(next.len()).collect()
}
