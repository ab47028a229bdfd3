use super::*;

#[test]
fn the_posted_constraints_are_plain() {
    let text = dimacs(4, &[(0, 1), (0, 2), (0, 3), (1, 2), (2, 3)]);
    insta::assert_snapshot!("diamond", from_text("hamiltonian", Task::Other, &text, &[]).model());
}

#[test]
fn cycles_agree_with_brute_force() {
    let mut rng = fastrand::Rng::with_seed(2);
    for round in 0..80 {
        let size = round % 8;
        let (edges, text) = random_graph(&mut rng, size);
        let mut expected = round_trips(size);
        expected.retain(|order| {
            size > 2
                && order[1] < order[size - 1]
                && legs(order).all(|(a, b)| edges.contains(&(a.min(b), a.max(b))))
        });
        let instance = from_text("hamiltonian", Task::Other, &text, &[]);
        assert_count(instance.model(), false, expected.len());

        let cycle = |solution: cp_core::Result<Solution>| {
            let mut vertices = listed(&instance, &solution.unwrap());
            if vertices[1] > vertices[size - 1] {
                vertices[1..].reverse();
            }
            Vec::from_iter(vertices.into_iter().map(|vertex| vertex as usize - 1))
        };
        let mut found: Vec<_> = instance.model().solutions().unwrap().map(cycle).collect();
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn grids_have_their_known_counts() {
    for (side, cycles) in [(4, 6), (5, 0), (6, 1_072)] {
        let is_edge = |&(a, b): &(usize, usize)| b == a + side || b == a + 1 && b % side > 0;
        let edges: Vec<_> = cp_core::pairs(side * side).filter(is_edge).collect();
        let instance = from_text("hamiltonian", Task::Count, &dimacs(side * side, &edges), &[]);
        assert_count(instance.model(), false, cycles);
    }
}
