use super::*;
use cp_core::{Strategy, pairs};

type Distances = Vec<Vec<Option<i64>>>;

fn matrix(distances: &Distances) -> String {
    let cell = |cell: &Option<i64>| cell.map_or("inf".into(), |distance| distance.to_string());
    let row = |row: &Vec<_>| Vec::from_iter(row.iter().map(cell)).join(" ");
    Vec::from_iter(distances.iter().map(row)).join("\n")
}

fn random_distances(rng: &mut fastrand::Rng, size: usize, symmetric: bool, most: i64) -> Distances {
    let mut cell = |is_diagonal| match is_diagonal {
        true => Some(0),
        false => (rng.u8(..12) > 0).then(|| rng.i64(-most / 4..=most)),
    };
    let mut distances: Distances =
        (0..size).map(|a| (0..size).map(|b| cell(a == b)).collect()).collect();
    pairs(size).filter(|_| symmetric).for_each(|(a, b)| distances[b][a] = distances[a][b]);
    distances
}

fn length(distances: &Distances, order: &[usize]) -> Option<i64> {
    legs(order).map(|(from, to)| distances[from][to]).sum()
}

/// Checks that the optimum is `shortest`, and that the tour reported has that length.
fn assert_shortest(distances: &Distances, strategy: Strategy, shortest: Option<i64>) {
    let text = matrix(distances);
    let instance = from_text("tsp", Task::Optimum, &text, &[]);
    let best = instance.model().solver().strategy(strategy).optimize(|_| ()).unwrap().best;
    assert_eq!(best.as_ref().map(|best| best.objectives()[0]), shortest, "{text}");
    let tour = |best| Vec::from_iter(listed(&instance, best).iter().map(|&city| city as usize - 1));
    assert_eq!(best.as_ref().and_then(|best| length(distances, &tour(best))), shortest, "{text}");
}

#[test]
fn the_posted_constraints_are_plain() {
    let build = |text| from_text("tsp", Task::Other, text, &[]);
    insta::assert_snapshot!("symmetric", build("0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0").model());
    insta::assert_snapshot!("asymmetric", build("0 1 - 3\n7 0 4 5\n2 4 0 6\n3 8 6 0").model());
}

#[test]
fn optima_and_counts_agree_with_brute_force_at_any_magnitude() {
    let mut rng = fastrand::Rng::with_seed(6);
    for round in 0..126 {
        let (size, most) = (1 + round % 7, [4, 100, 1_000_000_000_000][round % 3]);
        let distances = random_distances(&mut rng, size, round % 2 == 0, most);
        let symmetric = pairs(size).all(|(a, b)| distances[a][b] == distances[b][a]);
        let mut tours = round_trips(size);
        tours.retain(|order| !symmetric || size < 3 || order[1] < order[size - 1]);
        let lengths: Vec<_> = tours.iter().filter_map(|order| length(&distances, order)).collect();
        let shortest = lengths.iter().copied().min();

        let strategy = [Strategy::DepthFirst, Strategy::BestFirst, Strategy::Fifo][rng.usize(..3)];
        assert_shortest(&distances, strategy, shortest);
        let build = |task| from_text("tsp", task, &matrix(&distances), &[]);
        let optima = lengths.iter().filter(|&&length| Some(length) == shortest).count();
        assert_count(build(Task::Count).model(), false, lengths.len());
        assert_count(build(Task::Other).model(), false, lengths.len());
        assert_count(build(Task::Other).model(), true, optima);
    }
}

#[test]
fn larger_optima_agree_with_dynamic_programming() {
    let mut rng = fastrand::Rng::with_seed(7);
    for round in 0..24 {
        let size = 12;
        let distances = random_distances(&mut rng, size, round % 2 == 0, [6, 1000][round / 2 % 2]);
        // For each set of cities and last city: the shortest path from city 0, and how many tie.
        let mut paths = vec![vec![(i64::MAX, 0); size]; 1 << size];
        paths[0][0] = (0, 1);
        for (set, from, to) in
            (0..(size * size) << size).map(|at| (at / size / size, at / size % size, at % size))
        {
            let (so_far, ways) = paths[set][from];
            let is_new = set >> to & 1 == 0 && (to > 0 || set == (1 << size) - 2);
            if let Some(distance) = distances[from][to].filter(|_| ways > 0 && is_new) {
                let best = &mut paths[set | 1 << to][to];
                if so_far + distance < best.0 {
                    *best = (so_far + distance, 0);
                }
                best.1 += if so_far + distance == best.0 { ways } else { 0 };
            }
        }
        let (shortest, ways) = paths[(1 << size) - 1][0];
        assert_shortest(&distances, Strategy::DepthFirst, Some(shortest));
        let instance = from_text("tsp", Task::Other, &matrix(&distances), &[]);
        let optima = instance.model().solver().threads(1).optimal(true).count().unwrap();
        assert_eq!(optima, if round % 2 == 0 { ways / 2 } else { ways } as u64);
    }
}

#[test]
fn fixed_edges_are_in_every_tour() {
    for kind in ["TSP", "ATSP"] {
        let text = format!(
            "TYPE: {kind}\nDIMENSION: 5\nEDGE_WEIGHT_TYPE: MAN_2D\nFIXED_EDGES_SECTION\n3 1\n-1\n\
             NODE_COORD_SECTION\n1 0 0\n2 5 0\n3 5 5\n4 0 5\n5 0 2\n"
        );
        let instance = from_text("tsp", Task::Other, &text, &[]);
        assert_count(instance.model(), false, 6);
        assert_eq!(optimum(&instance).unwrap().objectives(), [30]);
    }
}

#[test]
fn the_model_for_counting_has_each_tour_once() {
    for (symmetric, corner) in [(true, 1), (false, 2)] {
        let mut distances = vec![vec![Some(1); 6]; 6];
        distances[0][5] = Some(corner);
        let instance = from_text("tsp", Task::Count, &matrix(&distances), &[]);
        let tour = |solution: cp_core::Result<Solution>| {
            let next = listed(&instance, &solution.unwrap());
            let step = |&city: &usize| Some(next[city] as usize - 1);
            let mut order: Vec<_> = std::iter::successors(Some(0), step).take(6).collect();
            if symmetric && order[1] > order[5] {
                order[1..].reverse();
            }
            order
        };
        let mut found: Vec<_> = instance.model().solutions().unwrap().map(tour).collect();
        let mut expected = round_trips(6);
        expected.retain(|order| !symmetric || order[1] < order[5]);
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
    }
}
