//! Marginals, distributions, capped counts and assumptions, against brute force.

use super::count_tests::{any_model, any_solver, seeds};
use crate::testing::brute_force;
use crate::*;
use fastrand::Rng;
use std::collections::BTreeMap;

/// Layers of queens that share no cell, which keep some of the board's symmetries.
pub(super) fn queens(len: usize, layers: usize, blocked: &[(usize, usize)]) -> Model {
    let mut model = Model::new();
    let grid = model.grid("Q", layers, len, 1..=len);
    for row in grid.rows() {
        model.post(all_different(row));
        model.post_all(pairs(len).map(|(a, b)| (row[a] - row[b]).abs().ne(b - a)));
        model.post_all(blocked.iter().map(|&(at, value)| row[at].ne(value + 1)));
    }
    model.post_all(grid.columns().map(|column| all_different(&column)));
    model
}

pub(super) fn some_model(rng: &mut Rng) -> Model {
    match rng.u8(..12) {
        0 => queens(5, rng.usize(1..4), &[(0, 0), (2, 2)][..rng.usize(..3)]),
        1 => {
            let (mut model, len) = (Model::new(), rng.usize(4..7));
            let colours = model.vars("Cs", len, 1..=rng.i64(3..5));
            model.post_all((0..len).map(|at| colours[at].ne(colours[(at + 1) % len])));
            model.label(&colours[rng.usize(..2)..]);
            model
        }
        2 => {
            // A hidden variable that compilation keeps, and nothing ties.
            let mut model = Model::new();
            let (spare, xs) = (model.hidden(0..=2), model.vars("Xs", 5, 0..=3));
            model.post_all(xs.windows(2).map(|pair| pair[0].le(pair[1])));
            model.branch_on(Labeling::new(), [spare]);
            model
        }
        _ => any_model(rng),
    }
}

fn tally(values: impl Iterator<Item = i64>) -> BTreeMap<i64, Count> {
    let mut tally = BTreeMap::<_, Count>::new();
    values.for_each(|value| *tally.entry(value).or_default() += Count::ONE);
    tally
}

#[test]
fn marginals_agree_with_brute_force() {
    let mut all = Stats::default();
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let model = some_model(rng);
        let solutions = brute_force(&model);
        for _ in 0..5 {
            let solver = any_solver(&model, rng);
            let (marginals, stats) = (solver.marginals().unwrap(), solver.stats());
            assert_eq!(*marginals.count(), solutions.len(), "seed {seed}, {stats:?}:\n{model}");
            for (at, var) in model.counted().into_iter().enumerate() {
                let expected = tally(solutions.iter().map(|values| values[at]));
                assert_eq!(*marginals.values(var), expected, "seed {seed}, {stats:?}:\n{model}");
            }
            all.absorb(&stats);
        }
    }
    for method in [Method::Sweep, Method::Lanes, Method::Cache, Method::Join, Method::Symmetry] {
        assert!(all.methods.contains(&method), "{method} was never used");
    }
}

/// An expression over any of the model's narrow variables, which may add a definition to it.
fn statistic(model: &mut Model, rng: &mut Rng) -> Expr {
    let is_narrow = |var: &Var| model.declared(*var).values().all(|value| value.abs_diff(0) < 200);
    let mut vars: Vec<_> = model.variables().filter(is_narrow).map(Expr::from).collect();
    vars.push(1.into());
    let [a, b] = [0; 2].map(|_| vars[rng.usize(..vars.len())].clone());
    let weighted: Expr = vars.iter().map(|var| var.clone() * rng.i64(-2..3)).sum();
    match rng.u8(..8) {
        0 => a,
        1 => a / b,
        2 => weighted - a * b,
        3 => vars.iter().map(|var| Expr::from(var.clone().eq(1))).sum(),
        4 => vars.into_iter().sum(),
        5 => {
            let total =
                if rng.bool() { model.hidden(-9..=30) } else { model.var("Total", -9..=30) };
            model.post(sum(vars, Relation::Eq, total));
            3 - total * 2
        }
        _ => weighted,
    }
}

#[test]
fn distributions_agree_with_brute_force() {
    for seed in seeds(150) {
        let rng = &mut Rng::with_seed(seed);
        let mut model = some_model(rng);
        let expr = statistic(&mut model, rng);
        // Listing every variable's values leaves the expression to the evaluator alone.
        let mut whole = model.clone();
        whole.minimize(expr.clone());
        let resolved = whole.objectives.pop().unwrap().expr;
        whole.phases.clear();
        whole.label(whole.variables());
        let counted = model.counted();
        let valued = brute_force(&whole).into_iter().filter_map(|values| {
            let value = i64::try_from(resolved.value(&values).ok()?).unwrap();
            Some((value, Vec::from_iter(counted.iter().map(|var| values[var.id()]))))
        });
        let expected = tally(std::collections::BTreeSet::from_iter(valued).iter().map(|one| one.0));
        for _ in 0..5 {
            let solver = any_solver(&model, rng);
            let (counts, stats) = (solver.count_by(expr.clone()).unwrap(), solver.stats());
            let text = whole.expr_text(&resolved);
            assert_eq!(counts, expected, "seed {seed}, {text}, {stats:?}:\n{model}");
        }
    }
}

#[test]
fn capped_counts_and_assumptions_agree_with_brute_force() {
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let model = some_model(rng);
        let solutions = brute_force(&model);
        let count = solutions.len();
        for limit in [0, 1, 2, count / 2, count.saturating_sub(1), count, count + 1] {
            let capped = any_solver(&model, rng).count_up_to(limit).unwrap();
            assert_eq!(capped, count.min(limit), "seed {seed}, limit {limit}:\n{model}");
        }
        let (Some(&var), Some(first)) = (model.counted().first(), solutions.first()) else {
            continue;
        };
        let solver = any_solver(&model, rng);
        assert_eq!(solver.count().unwrap(), count);
        let solver = solver.assuming([var.ne(first[0])]);
        let left = solutions.iter().filter(|values| values[0] != first[0]).count();
        assert_eq!(solver.count().unwrap(), left, "seed {seed}:\n{model}");
        assert_eq!(solver.marginals().unwrap().of(var, first[0]), 0);
    }
}

#[test]
fn the_join_tallies_rows_across_tiles() {
    let mut model = Model::new();
    let grid = model.grid("X", 2, 7, 1..=7);
    for row in grid.rows() {
        model.post(all_different(row));
        model.post(row[0].lt(row[1]));
    }
    model.post_all(grid.columns().map(|column| column[0].ne(column[1])));
    let by = |method| model.solver().only(method).without(Method::Symmetry);
    let (joined, swept) = (by(Method::Join).marginals(), by(Method::Sweep).marginals());
    let (joined, swept) = (joined.unwrap(), swept.unwrap());
    assert!(model.variables().all(|var| joined.values(var) == swept.values(var)));
    let expr = grid[(0, 0)] + grid[(1, 3)] * 2;
    assert_eq!(by(Method::Join).count_by(expr.clone()), by(Method::Sweep).count_by(expr));
}

#[test]
fn a_sum_is_carried_and_ties_nothing() {
    let mut model = Model::new();
    let bits = model.vars("Bs", 100, 0..=1);
    model.post_all(bits.chunks(2).map(|pair| (pair[0] + pair[1]).le(1)));
    let total = model.hidden(..);
    model.post(sum(&bits, Relation::Eq, total));
    let solver = model.solver();
    let counts = solver.count_by(total).unwrap();
    assert_eq!(
        (counts.len(), &counts[&1], &counts[&50]),
        (51, &100_u32.into(), &(1_u64 << 50).into())
    );
    assert!(solver.stats().methods.contains(&Method::Components));
}

#[test]
fn a_capped_count_stops_as_soon_as_it_knows() {
    assert_eq!(queens(40, 1, &[]).count_up_to(2).unwrap(), 2);
    let mut model = Model::new();
    let bits = model.vars("Bs", 200, 0..=1);
    model.post_all(bits.windows(2).map(|pair| (pair[0] + pair[1]).le(1)));
    assert_eq!(model.count_up_to(u128::MAX).unwrap(), u128::MAX);
    assert!(matches!(model.count_up_to(-1), Err(Error::Invalid(_))));
}

#[test]
fn a_stopped_question_gives_no_number() {
    let (model, cancel) = (queens(8, 1, &[]), Cancel::new());
    cancel.cancel();
    let solver = model.solver().cancel_with(&cancel);
    assert_eq!(solver.count_up_to(2), Err(Error::Stopped));
    assert_eq!(solver.count_by(model.counted()[0]), Err(Error::Stopped));
    assert_eq!(solver.marginals().unwrap_err(), Error::Stopped);
}

#[test]
fn wide_variables_are_halved_or_refused() {
    let mut model = Model::new();
    let (x, y) = (model.var("X", 1..=300), model.var("Y", 0..=1_000_000_000));
    model.post(y.eq(x * x * x));
    let mut solver = model.solver();
    solver.settings.costs.overhead = 1e-5;
    assert_eq!(*solver.marginals().unwrap().values(y), tally((1..=300).map(|x| x * x * x)));
    let stray = Model::new().var("X", 0..=1);
    assert!(model.count_by(stray).unwrap_err().to_string().starts_with("the statistic: it uses"));
    model.var("Z", 0..=1_000_000_000);
    assert!(model.marginals().unwrap_err().to_string().contains("limit"));
}
