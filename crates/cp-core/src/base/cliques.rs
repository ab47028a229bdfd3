//! A greedy cover of a graph's edges by cliques, which recovers "all of these" from its pairs.

use super::pairs;

/// The work allowed for each edge, in tests of adjacency.
const BUDGET_PER_EDGE: usize = 128;

/// Maximal cliques of three or more vertices, each ascending. One is grown from each edge that no
/// earlier clique holds, until the work passes a fixed multiple of the number of edges.
///
/// Edges may repeat and may point either way. Loops are ignored.
pub(crate) fn cliques(edges: impl IntoIterator<Item = (u32, u32)>) -> Vec<Vec<u32>> {
    let edges = edges.into_iter().filter(|(x, y)| x != y);
    let mut arcs: Vec<_> = edges.flat_map(|(x, y)| [(x, y), (y, x)]).collect();
    arcs.sort_unstable();
    arcs.dedup();
    let star = |vertex: u32| {
        let start = arcs.partition_point(|arc| arc.0 < vertex);
        start..start + arcs[start..].partition_point(|arc| arc.0 == vertex)
    };
    let (mut found, mut is_covered) = (Vec::new(), vec![false; arcs.len()]);
    let mut budget = BUDGET_PER_EDGE * arcs.len() / 2;
    for (at, &(x, y)) in arcs.iter().enumerate().filter(|(_, (x, y))| x < y) {
        if is_covered[at] {
            continue;
        }
        let fewer = std::cmp::min_by_key(star(x), star(y), ExactSizeIterator::len);
        // Descending, so that the least is taken next.
        let mut candidates: Vec<u32> = arcs[fewer].iter().rev().map(|arc| arc.1).collect();
        let (mut members, mut checked) = (vec![x, y], 0);
        while let Some(&member) = members.get(checked) {
            let Some(left) = budget.checked_sub(candidates.len()) else { return found };
            let neighbours = &arcs[star(member)];
            candidates.retain(|&other| neighbours.binary_search(&(member, other)).is_ok());
            (budget, checked) = (left, checked + 1);
            if checked == members.len() {
                members.extend(candidates.pop());
            }
        }
        if members.len() > 2 {
            members.sort_unstable();
            for (a, b) in pairs(members.len()) {
                is_covered[arcs.partition_point(|&arc| arc < (members[a], members[b]))] = true;
            }
            found.push(members);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cliques_are_maximal_and_hold_every_edge_of_a_triangle() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let edges: Vec<_> = (0..rng.u8(..60)).map(|_| (rng.u32(..9), rng.u32(..9))).collect();
            let joins = |x, y| x != y && (edges.contains(&(x, y)) || edges.contains(&(y, x)));
            let extends = |set: &[u32]| (0..9).any(|z| set.iter().all(|&x| joins(x, z)));
            let found = cliques(edges.iter().copied());
            for clique in &found {
                assert!(clique.len() > 2 && clique.is_sorted() && !extends(clique));
                assert!(pairs(clique.len()).all(|(a, b)| joins(clique[a], clique[b])));
            }
            for &(x, y) in edges.iter().filter(|(x, y)| x != y) {
                let is_held = found.iter().any(|clique| clique.contains(&x) && clique.contains(&y));
                assert_eq!(is_held, extends(&[x, y]), "seed {seed}");
            }
        }
    }

    #[test]
    fn the_lines_of_a_grid_are_found_under_any_numbering() {
        let mut names: Vec<u32> = (0..400).map(|cell| cell * 1_000_003).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut names);
        let in_line = pairs(400).filter(|(a, b)| a / 20 == b / 20 || a % 20 == b % 20);
        let found = cliques(in_line.map(|(a, b)| (names[a], names[b])));
        assert_eq!(found.iter().map(Vec::len).collect::<Vec<_>>(), [20; 40]);
    }
}
