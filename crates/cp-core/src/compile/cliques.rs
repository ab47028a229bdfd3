//! Finds the all-different constraints that were posted as disequalities, pair by pair.
//!
//! Only those with no value to spare are worth stating: then each value needs a place, which no
//! single disequality can see.

use crate::base::cliques;
use crate::engine::{Flat, Parts};
use crate::store::VarId;
use crate::{Domain, constraints};

/// In a smaller clique the disequalities find as much, almost as soon.
const LEAST_MEMBERS: usize = 4;

/// Adds a redundant `AllDifferent` for each such clique that a greedy search finds.
pub(super) fn add_all_different(parts: &mut Parts) {
    let is_narrow = |var: &VarId| parts.domains[var.index()].size() <= 64;
    let edges = parts.constraints.iter().filter_map(|flat| match flat {
        Flat::Differ { x, y, gaps } if gaps[..] == [0] && is_narrow(x) && is_narrow(y) => {
            Some((x.0, y.0))
        }
        _ => None,
    });
    for clique in cliques(edges).into_iter().filter(|clique| clique.len() >= LEAST_MEMBERS) {
        let ranges = clique.iter().flat_map(|&var| parts.domains[var as usize].pairs()).copied();
        if Domain::from_pairs(ranges).size() <= clique.len() as u128 {
            let items = clique.into_iter().map(|var| VarId(var).into()).collect();
            parts.constraints.push(constraints::all_different(items, false));
        }
    }
}
