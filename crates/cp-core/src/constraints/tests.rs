//! Counts that only finish quickly if equal subproblems get equal keys, or need more than a word.

use crate::*;

/// Counts by the cache alone, and checks how many choices that took.
#[track_caller]
fn cached_count(model: &Model, most_nodes: u64) -> String {
    let solver = model.solver().threads(1).only(Method::Cache).without(Method::Symmetry);
    let count = solver.count().unwrap();
    assert!(solver.stats().nodes <= most_nodes, "{:?}", solver.stats());
    count.to_string()
}

#[test]
fn a_roster_is_counted_date_by_date() {
    let (day, night, off) = (1, 2, 3);
    let mut rules = Automaton::new().source(0).arc(0, day, 0);
    for nights in 0..4 {
        rules = rules.sink(nights).arc(nights, off, 0);
        if nights < 3 {
            rules = rules.arc(nights, night, nights + 1);
        }
    }
    let mut model = Model::new();
    let shifts = model.grid("S", 6, 28, 1..=3);
    shifts.rows().for_each(|row| model.post(automaton(row, &rules)));
    for date in shifts.columns() {
        model.post(global_cardinality(date, [(day, 1), (night, 1), (off, 4)]));
    }
    assert_eq!(cached_count(&model, 100_000), "1411897240153769531250000000000000000000");
}

#[test]
fn the_cycles_of_a_grid_are_counted_along_a_frontier() {
    // The second has more nodes than a word has bits.
    for (width, height, both_ways) in [(8_i64, 8, "9277152"), (3, 40, "1048576")] {
        let mut model = Model::new();
        let cells = 0..width * height;
        let successor = |a: i64| {
            let distance = |b: &i64| (a / width - b / width).abs() + (a % width - b % width).abs();
            let neighbours = cells.clone().filter(|b| distance(b) == 1).map(|b| b + 1);
            model.var(&format!("N{a}"), neighbours.collect::<Domain>())
        };
        let next: Vec<_> = cells.clone().map(successor).collect();
        model.post(circuit(next));
        assert_eq!(cached_count(&model, 200_000), both_ways);
    }
}

#[test]
fn a_lone_all_different_needs_no_search() {
    let mut model = Model::new();
    let seats = model.vars("Xs", 16, 1..=16);
    model.post(all_different(&seats));
    for (seat, own) in seats.iter().zip(1..) {
        model.post(seat.ne(own) & seat.ne(own % 16 + 1));
    }
    let solver = model.solver().without(Method::Symmetry);
    assert_eq!(solver.count().unwrap(), 2_649_391_469_058_u64);
    let Stats { methods, nodes, lane_nodes, .. } = solver.stats();
    assert_eq!((&methods[..], lane_nodes), (&[Method::Permanent][..], 0));
    assert!(nodes <= 50_000, "the trials of its rivals took {nodes} nodes");
}

#[test]
fn lists_may_be_longer_than_a_word() {
    let mut model = Model::new();
    let bits = model.vars("Bs", 100, 0..=1);
    model.post(global_cardinality(&bits, [(0, 97), (1, 3)]));
    assert_eq!(cached_count(&model, 50_000), "161700");

    // Moving each place by at most one gives a Fibonacci number.
    for strong in [false, true] {
        let mut model = Model::new();
        let place = |at: i64| model.var(&format!("X{at}"), (at - 1).max(1)..=(at + 1).min(80));
        let places: Vec<_> = (1..=80).map(place).collect();
        model.post(if strong { all_distinct(places) } else { all_different(places) });
        assert_eq!(cached_count(&model, 50_000), "37889062373143906");
    }

    let mut model = Model::new();
    let lists = model.grid("B", 2, 40, 0..=1);
    model.post(lex_chain(lists.rows()));
    assert_eq!(cached_count(&model, 50_000), ((1_u128 << 39) * ((1 << 40) + 1)).to_string());
}
