//! The lists of items that differ, however that was spelled.

use super::graph::ConstraintGraph;
use crate::base::cliques;
use crate::engine::{Binary, Engine, Form};
use crate::store::View;
use foldhash::HashSet;

/// Fewer variables that must differ are no worse off with their own pairs, unless they are wide.
const LEAST_CLIQUE: usize = 4;
const WIDE: u64 = 64;

/// The lists, and by their places in the graph the constraints that say more than these.
pub(crate) fn lists(engine: &Engine, graph: &ConstraintGraph) -> (Vec<Vec<View>>, Vec<usize>) {
    let (mut lists, mut rest, mut unequal) = (Vec::new(), Vec::new(), Vec::new());
    for (at, &constraint) in graph.constraints.iter().enumerate() {
        match (engine.form(constraint), &graph.scopes[at][..]) {
            (Form::AllDifferent(items), _) => lists.push(items.to_vec()),
            (Form::Binary(Binary::Gaps(_, gaps)), &[a, b]) if gaps.contains(&0) => {
                unequal.push(((a, b), at, gaps.len() == 1));
            }
            _ => rest.push(at),
        }
    }
    let is_wide = |&member: &u32| engine.store.size(graph.vars[member as usize]) > WIDE;
    let mut covered = HashSet::default();
    for clique in cliques(unequal.iter().map(|edge| edge.0)) {
        if clique.len() >= LEAST_CLIQUE || clique.iter().any(is_wide) {
            covered.extend(crate::pairs(clique.len()).map(|(a, b)| (clique[a], clique[b])));
            lists.push(clique.iter().map(|&at| graph.vars[at as usize].into()).collect());
        }
    }
    for (pair, at, says_no_more) in unequal {
        if !says_no_more || !covered.contains(&pair) {
            rest.push(at);
        }
    }
    (lists, rest)
}
