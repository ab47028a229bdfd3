use super::*;

fn text(items: &[(i64, i64)], capacity: i64) -> String {
    let lines: Vec<_> = items.iter().map(|(value, weight)| format!("{value} {weight}\n")).collect();
    format!("{} {capacity}\n{}", items.len(), lines.concat())
}

#[test]
fn the_posted_constraints_are_plain() {
    let instance = from_text("knapsack", Task::Other, "3 5\n3 4\n2.5 2\n2 3\n", &[]);
    insta::assert_snapshot!("three_items", instance.model());
    let best = optimum(&instance).unwrap();
    assert_eq!(instance.objective(best.objectives()[0]).to_string(), "4.5");
}

#[test]
fn optima_and_counts_agree_with_brute_force_at_any_magnitude() {
    let mut rng = fastrand::Rng::with_seed(4);
    for round in 0..90 {
        let (size, unit) = (round % 10, [1, 1, i64::MAX / 64][round % 3]);
        let items: Vec<_> =
            (0..size).map(|_| (rng.i64(0..7) * unit, rng.i64(0..7) * unit)).collect();
        let capacity = rng.i64(0..20) * unit;
        let load = |chosen: &mut dyn Iterator<Item = usize>| {
            chosen.fold((0, 0), |sum, at| (sum.0 + items[at].0, sum.1 + items[at].1))
        };
        let loads = (0..1 << size).map(|set| load(&mut (0..size).filter(|at| set >> at & 1 == 1)));
        let values: Vec<_> = loads.filter(|load| load.1 <= capacity).map(|load| load.0).collect();
        let most = *values.iter().max().unwrap();

        let build = |task| from_text("knapsack", task, &text(&items, capacity), &[]);
        let full = build(Task::Other);
        assert_count(build(Task::Count).model(), false, values.len());
        assert_count(full.model(), false, values.len());
        assert_count(full.model(), true, values.iter().filter(|&&value| value == most).count());
        let best = optimum(&full).unwrap();
        let (value, weight) = load(&mut listed(&full, &best).into_iter().map(|at| at as usize - 1));
        assert!(best.objectives() == [most] && value == most && weight <= capacity);
    }
}

#[test]
fn strongly_correlated_instances_need_almost_no_search() {
    let mut rng = fastrand::Rng::with_seed(5);
    // The second is too large to tabulate.
    for (size, capacity) in [(200, 1_000), (1_500, 7_500)] {
        let weights = (0..size).map(|_| rng.i64(1..1_000));
        let items: Vec<_> = weights.map(|weight| (weight + 100, weight)).collect();
        let mut best = vec![0; capacity + 1];
        for &(value, weight) in &items {
            for room in (weight as usize..=capacity).rev() {
                best[room] = best[room].max(best[room - weight as usize] + value);
            }
        }
        let instance = from_text("knapsack", Task::Optimum, &text(&items, capacity as i64), &[]);
        let solver = instance.model().solver();
        assert_eq!(solver.optimize(|_| ()).unwrap().bound, Some(best[capacity]));
        assert!(solver.stats().nodes < 1_000);
    }
}
