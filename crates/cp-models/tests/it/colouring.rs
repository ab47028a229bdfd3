use super::*;
use insta::assert_snapshot;

fn proper_colourings(size: usize, edges: &[(usize, usize)], colours: usize) -> usize {
    let colour = |code: usize, vertex: usize| code / colours.pow(vertex as u32) % colours;
    let is_proper = |&code: &usize| edges.iter().all(|&(a, b)| colour(code, a) != colour(code, b));
    (0..colours.pow(size as u32)).filter(is_proper).count()
}

#[test]
fn the_posted_constraints_are_plain() {
    let kite = dimacs(4, &[(0, 1), (0, 2), (1, 2), (2, 3)]);
    assert_snapshot!(
        "given",
        from_text("colouring", Task::Other, &kite, &[("colours", "3")]).model()
    );
    assert_snapshot!("fewest", from_text("colouring", Task::Other, &kite, &[]).model());
}

#[test]
fn counts_and_chromatic_numbers_agree_with_brute_force() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..70 {
        let (size, colours) = (round % 7, rng.usize(0..5));
        let (edges, text) = random_graph(&mut rng, size);
        let ways = |colours| proper_colourings(size, &edges, colours);
        let given =
            |task| from_text("colouring", task, &text, &[("colours", &colours.to_string())]);
        assert_count(given(Task::Count).model(), false, ways(colours));
        assert_count(given(Task::Other).model(), false, ways(colours));
        let first = |task| optimum(&given(task)).map(|solution| solution.to_string());
        assert_eq!(first(Task::Optimum).is_some(), ways(colours) > 0, "{text}");
        assert_eq!(first(Task::Optimum), first(Task::Other), "{text}");

        let fewest = (0..).find(|&colours| ways(colours) > 0).unwrap();
        let best = optimum(&from_text("colouring", Task::Optimum, &text, &[])).unwrap();
        assert_eq!(best.objectives(), [fewest as i64], "{text}");
        let open = from_text("colouring", Task::Other, &text, &[]);
        assert_count(open.model(), true, ways(fewest));
        let classes = open.model().solver().optimal(true).unique(true).count().unwrap();
        assert_eq!(classes, (ways(fewest) / (1..=fewest).product::<usize>()) as u64, "{text}");
    }
}

#[test]
fn an_optimum_far_above_the_clique_is_proven() {
    // Mycielski's construction adds a colour and no triangle; two steps from a 5-cycle need five.
    let (mut size, mut edges) =
        (5, Vec::from_iter((0..5).map(|vertex| (vertex, (vertex + 1) % 5))));
    for _ in 0..2 {
        let shadows: Vec<_> =
            edges.iter().flat_map(|&(a, b)| [(a, size + b), (b, size + a)]).collect();
        edges.extend(shadows.into_iter().chain((size..2 * size).map(|shadow| (shadow, 2 * size))));
        size = 2 * size + 1;
    }
    let best = optimum(&from_text("colouring", Task::Optimum, &dimacs(size, &edges), &[]));
    assert_eq!(best.unwrap().objectives(), [5]);
}
