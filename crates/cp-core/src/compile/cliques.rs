//! Finds the all-different constraints that were posted as disequalities, pair by pair.
//!
//! Only those with no value to spare are worth stating: then each value needs a place, which no
//! single disequality can see.

use crate::engine::{Flat, Parts};
use crate::store::VarId;
use crate::{Domain, constraints};
use foldhash::HashSet;

/// In a smaller clique the disequalities find as much, almost as soon.
const LEAST_MEMBERS: usize = 4;
/// The work allowed for each disequality, in tests of adjacency.
const BUDGET_PER_EDGE: usize = 64;

/// Adds a redundant `AllDifferent` for each such clique that a greedy search finds.
pub(super) fn add_all_different(parts: &mut Parts) {
    let is_narrow = |var: &VarId| parts.domains[var.index()].size() <= 64;
    let edges = parts.constraints.iter().filter_map(|flat| match flat {
        Flat::Differ { x, y, gaps } if gaps[..] == [0] && is_narrow(x) && is_narrow(y) => {
            Some((*x, *y))
        }
        _ => None,
    });
    let mut edges: Vec<_> = edges.flat_map(|(x, y)| [(x, y), (y, x)]).collect();
    edges.sort_unstable();
    let (mut covered, mut budget) = (HashSet::default(), BUDGET_PER_EDGE * edges.len());
    for star in edges.chunk_by(|a, b| a.0 == b.0).filter(|star| star.len() + 1 >= LEAST_MEMBERS) {
        for &(x, y) in star.iter().filter(|edge| edge.0 < edge.1) {
            if covered.contains(&(x, y)) {
                continue;
            }
            let mut members = vec![x, y];
            for &(_, other) in star {
                let is_adjacent = |member: &&VarId| edges.binary_search(&(**member, other)).is_ok();
                let adjacent = members[1..].iter().take_while(is_adjacent).count();
                let Some(left) = budget.checked_sub(adjacent + 1) else { return };
                budget = left;
                if adjacent + 1 == members.len() {
                    members.push(other);
                }
            }
            members.sort_unstable();
            covered.extend(crate::pairs(members.len()).map(|(a, b)| (members[a], members[b])));
            let ranges = members.iter().flat_map(|var| parts.domains[var.index()].pairs()).copied();
            if members.len() >= LEAST_MEMBERS
                && Domain::from_pairs(ranges).size() <= members.len() as u128
            {
                let items = members.into_iter().map(Into::into).collect();
                parts.constraints.push(constraints::all_different(items, false));
            }
        }
    }
}
