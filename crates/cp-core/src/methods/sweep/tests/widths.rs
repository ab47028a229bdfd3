//! Models whose layers stay narrow only if one of the sweep's devices works.

use crate::*;
use fastrand::Rng;

fn swept(model: &Model, widest: u64) -> String {
    let solver = model.solver().only(Method::Sweep).without(Method::Symmetry);
    let count = solver.count().unwrap();
    assert!(solver.stats().widest_layer <= widest, "{:?}", solver.stats());
    count.to_string()
}

#[test]
fn values_that_only_have_to_differ_are_one_counter() {
    let mut model = Model::new();
    let days = model.vars("Days", 23, 1..=365);
    pairs(23).for_each(|(a, b)| model.post(days[a].ne(days[b])));
    assert_eq!(swept(&model, 2), (343..=365_u32).map(Count::from).product::<Count>().to_string());
}

#[test]
fn wide_variables_leave_only_their_carries() {
    let (mut model, pence) = (Model::new(), 1_000_000_000_000_i64);
    let coins = model.vars("Coins", 3, 0..=pence);
    model.post(scalar_product([2, 3, 1], &coins, Relation::Eq, pence));
    // The partitions of n into parts of at most 3 are the integer nearest to (n + 3)² / 12.
    assert_eq!(swept(&model, 200), (((pence as u128 + 3).pow(2) + 6) / 12).to_string());
}

#[test]
fn alike_sums_are_sorted() {
    let mut model = Model::new();
    let grid = model.grid("X", 10, 10, 0..=1);
    grid.rows().for_each(|row| model.post(sum(row, Relation::Eq, 5)));
    grid.columns().for_each(|column| model.post(sum(column, Relation::Eq, 5)));
    // OEIS A058527.
    assert_eq!(swept(&model, 10_000), "6736218287430460752");
}

#[test]
fn truth_values_of_one_variable_become_weights() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 12, 1..=10);
    (1..=10).for_each(|value| model.post(any(xs.iter().map(|x| x.eq(value)))));
    // 10! times the Stirling number S(12, 10).
    assert_eq!(swept(&model, 20), (3_628_800_u64 * 1705).to_string());
}

#[test]
fn a_poset_is_swept_by_its_down_sets() {
    let mut model = Model::new();
    let grid = model.grid("T", 2, 16, 1..=32);
    model.post(all_different(grid.rows().flatten()));
    grid.rows().for_each(|row| model.post(chain(row, Relation::Lt)));
    grid.columns().for_each(|column| model.post(column[0].lt(column[1])));
    // The sixteenth Catalan number.
    assert_eq!(swept(&model, 20), "35357670");
}

#[test]
fn a_shuffled_grid_is_swept_row_by_row() {
    let (mut model, side) = (Model::new(), 10);
    let mut cells = model.vars("Cells", side * side, 0..=1);
    Rng::with_seed(0).shuffle(&mut cells);
    for (a, b) in pairs(side * side).filter(|&(a, b)| b == a + side || b == a + 1 && b % side > 0) {
        model.post((cells[a] + cells[b]).le(1));
    }
    // OEIS A006506. A diagonal cut would have 1,024 states.
    assert_eq!(swept(&model, 250), "2030049051145980050");
}

#[test]
fn symmetry_fixes_what_it_can_before_the_sweep() {
    let mut model = Model::new();
    let grid = model.grid("X", 3, 9, 1..=9);
    grid.rows().for_each(|row| model.post(all_different(row)));
    grid.columns().for_each(|column| model.post(all_different(column)));
    let solver = model.solver().only(Method::Sweep);
    // 9! times OEIS A000186.
    assert_eq!(solver.count().unwrap(), 362_880 * 5_792_853_248_u64);
    assert!(solver.stats().symmetries > Some(1), "{:?}", solver.stats());
}

#[test]
fn truth_values_wait_for_what_defines_them() {
    let (mut model, side) = (Model::new(), 5);
    let cells = model.vars("Cells", side * side, 0..=1);
    for (at, &cell) in cells.iter().enumerate() {
        let gap = |other: usize| {
            (other / side).abs_diff(at / side).max((other % side).abs_diff(at % side))
        };
        let around = model.var(&format!("Around{at}"), 0..=8);
        let neighbours = (0..side * side).filter(|&other| gap(other) == 1);
        model.post(sum(neighbours.map(|other| cells[other]), Relation::Eq, around));
        model.post(cell.eq(0) | around.is_in(2..=3));
        model.post(cell.eq(1) | around.ne(3));
    }
    model.label(&cells);
    let searched = model.solver().only(Method::Search).count().unwrap();
    assert_eq!(swept(&model, 1 << (2 * side + 2)), searched.to_string());
}
