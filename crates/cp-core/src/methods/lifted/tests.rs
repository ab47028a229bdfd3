//! Models that are alike up to renaming but for a few flaws, against brute force.

use super::extract::{MOST_SIZE, TOO_LARGE, extract};
use super::formula::Marks;
use crate::algebra::{Algebra, Question};
use crate::base::Stop;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::count_tests::{any_model, seeds};
use crate::structure::graph::ConstraintGraph;
use crate::testing::brute_force;
use crate::testing::random_graphs::random_graph_model;
use crate::*;
use fastrand::Rng;
use std::collections::BTreeMap;

fn truths(constraints: impl Iterator<Item = Constraint>) -> Expr {
    constraints.map(Expr::from).sum()
}

/// Values that are only told apart, only compared, or used as indices, and sums modulo a number.
fn nearly_symmetric(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let kind = rng.u8(..14);
    let (len, top) = match kind {
        7 => [(9, 2), (6, 3), (5, 4)][rng.usize(..3)],
        8 => (10, 2),
        9 => (12, 2),
        10 => (rng.usize(4..6), 6),
        _ => (rng.usize(4..6), rng.i64(4..6)),
    };
    let xs = model.vars("Xs", len, if (7..10).contains(&kind) { 0..=top - 1 } else { 1..=top });
    let relation = [Relation::Eq, Relation::Le, Relation::Ge, Relation::Ne][rng.usize(..4)];
    let some: Vec<_> =
        pairs(len).filter(|_| rng.u8(..4) > 0).map(|(a, b)| (xs[a], xs[b])).collect();
    match kind {
        0 => model.post_all(some.iter().map(|&(x, y)| x.ne(y))),
        1 => {
            for value in 1..=top {
                model.post(truths(xs.iter().map(|x| x.eq(value))).le(2));
            }
            model.post(relation.between(truths(some.iter().map(|&(x, y)| x.eq(y))), 1));
        }
        2 => {
            // Brute force also tries the values of the images.
            let which = rng.u8(..if (len, top) == (4, 4) { 6 } else { 2 });
            for (&x, at) in xs.iter().zip(1..) {
                let others: Domain = (1..=top).filter(|&own| own != at).collect();
                let image = match which {
                    0 => Expr::from(x),
                    1 => Expr::from(at),
                    _ => model.var(&format!("Image{at}"), others).into(),
                };
                model.post(element(x, &xs, image));
            }
        }
        3 => {
            for least in 1..top {
                model.post(truths(xs.iter().map(|x| x.le(least))).ge(least));
            }
        }
        4 => {
            let inversions = truths(some.iter().map(|&(x, y)| x.gt(y)));
            model.post(relation.between(inversions, rng.i64(2..5)));
        }
        5 => {
            for (a, b) in pairs(len) {
                model.post_all(xs[b + 1..].iter().map(|x| !(x.lt(xs[a]) & xs[a].lt(xs[b]))));
            }
        }
        6 => model
            .post_all(xs.windows(3).map(|run| max(run[0], run[1]).ne(run[2]) | run[0].eq(run[1]))),
        7 => {
            for _ in 0..rng.usize(1..6) {
                let total: Expr = xs.iter().map(|&x| rng.i64(0..top) * x).sum();
                model.post((total % top).eq(rng.i64(0..top)));
            }
        }
        9 => {
            let arcs = pairs(4).flat_map(|(a, b)| [(a + 1, b + 1), (b + 1, a + 1)]);
            let arcs: Vec<_> = arcs.zip(&xs).map(|((a, b), x)| (a, b, x)).collect();
            let which = rng.u8(1..8);
            model.post_all((which & 1 > 0).then(|| dag([1; 4], arcs.clone())));
            model.post_all((which & 2 > 0).then(|| dreachable([1; 4], arcs.clone(), 2)));
            model.post_all((which & 4 > 0).then(|| dconnected([1; 4], arcs.clone())));
            model.post_all(rng.bool().then(|| sum(&xs, relation, rng.i64(3..7))));
        }
        10 => {
            model.post(all_different(&xs));
            model.post_all(some.iter().filter(|_| rng.u8(..4) == 0).map(|&(x, y)| x.lt(y)));
            let peaks = xs.windows(3).map(|run| run[0].lt(run[1]) & run[1].gt(run[2]));
            model.post_all(rng.bool().then(|| relation.between(truths(peaks), 1)));
        }
        11 => {
            model.post(if rng.bool() { all_different(&xs) } else { circuit(&xs) });
            let moves = xs.iter().zip(1..).map(|(&x, at)| (x - Expr::from(at)).abs());
            let rises = truths(xs.iter().zip(1..).map(|(x, at)| x.gt(at)));
            model.post(relation.between(if rng.bool() { moves.sum() } else { rises * 2 }, 6));
        }
        12 | 13 => {
            model.post_all(rng.bool().then(|| xs[0].eq(1)));
            for end in 1..len {
                let most = xs[1..end].iter().fold(Expr::from(xs[0]), |most, &x| max(most, x));
                model.post(if kind == 12 { xs[end].le(most + 1) } else { most.gt(end as i64) });
            }
            model.post(relation.between(truths(xs.iter().map(|x| x.eq(2))), 2));
        }
        _ => {
            let edges = pairs(5).zip(&xs).map(|((a, b), x)| (a + 1, b + 1, x));
            model.post(if rng.bool() { tree([1; 5], edges) } else { connected([1; 5], edges) });
            if rng.bool() {
                model.post(sum(&xs, relation, rng.i64(4..7)));
            }
        }
    }
    if (2..6).contains(&kind) && rng.bool() {
        model.post(all_different(&xs));
    }
    let mut any = || xs[rng.usize(..len)];
    let flaws = [
        any().ne(1),
        any().le(any()),
        (any() + any()).ne(any() + 1),
        any().eq(1).implies(any().eq(1)),
    ];
    flaws.into_iter().filter(|_| rng.u8(..5) == 0).for_each(|flaw| model.post(flaw));
    let hidden = if rng.u8(..4) == 0 { rng.usize(1..3) } else { 0 };
    model.label(&xs[hidden..]);
    model
}

fn lifted(model: &Model) -> Solver<'_> {
    let mut solver = model.solver().threads(1).only(Method::Lifted);
    solver.settings.costs.overhead = 1e-5;
    solver
}

#[test]
fn counts_agree_with_brute_force() {
    let (mut all, mut counted) = (Stats::default(), 0);
    for seed in seeds(900) {
        let rng = &mut Rng::with_seed(seed);
        let model = [nearly_symmetric, any_model, random_graph_model][seed as usize % 3](rng);
        let solver = lifted(&model);
        match solver.count() {
            Ok(count) => assert_eq!(count, brute_force(&model).len(), "seed {seed}:\n{model}"),
            Err(error) => assert!(seed % 3 > 0, "seed {seed}, {error}:\n{model}"),
        }
        counted += usize::from(solver.stats().methods.contains(&Method::Lifted));
        all.absorb(&solver.stats());
    }
    assert!(counted > 400 && all.cache_hits > 1000, "{counted}, {all:?}");
}

#[test]
fn values_that_are_not_written_out_agree_with_brute_force() {
    for seed in seeds(40) {
        let (rng, mut model) = (&mut Rng::with_seed(seed), Model::new());
        let (xs, small) = (model.vars("Xs", 3, 1..=36), model.var("Small", 1..=2));
        let equal = truths(pairs(3).map(|(a, b)| xs[a].eq(xs[b])));
        model.post([Relation::Eq, Relation::Le, Relation::Ne][rng.usize(..3)].between(equal, 1));
        let flaws = [
            xs[0].ne(7),
            xs[1].ne(small),
            xs[2].is_in(2..=3).iff(small.eq(1)),
            xs[0].ne(xs[1] + 1),
            xs[0].le(xs[2]),
        ];
        flaws.into_iter().filter(|_| rng.u8(..4) == 0).for_each(|flaw| model.post(flaw));
        let solutions = brute_force(&model);
        assert_eq!(lifted(&model).count().unwrap(), solutions.len(), "seed {seed}:\n{model}");
        model.weight([small], [(vec![2], Fraction::from(3_u32))]);
        let expected: u64 = solutions.iter().map(|own| if own[3] == 2 { 3 } else { 1 }).sum();
        assert_eq!(
            lifted(&model).weighted_count().unwrap(),
            Fraction::from(expected),
            "seed {seed}"
        );
    }
}

#[test]
fn a_state_that_has_lost_its_spare_values_is_refused() {
    let (mut model, stop) = (Model::new(), Stop::default());
    let xs = model.vars("Xs", 3, 1..=1_i64 << 50);
    model.post(all_different(&xs));
    let problem = model.solver().problem(Purpose::COUNT, &stop).unwrap();
    let mut engine = Engine::new(problem, &stop).unwrap();
    let vars: Vec<_> = xs.iter().map(|x| engine.problem.views[x.id()].var).collect();
    let refusal = |engine: &Engine| {
        let (graph, marks) =
            (ConstraintGraph::new(engine, vars.clone()), &mut Marks::new(Algebra::Total));
        extract(engine, &graph, &Question::default(), marks, MOST_SIZE).err()
    };
    assert_eq!(refusal(&engine), None);
    assert!(engine.descend(|store| store.set_bounds(vars[0], 1, 1 << 49)));
    assert_eq!(refusal(&engine), Some(TOO_LARGE));
}

#[test]
fn statistics_marginals_and_samples_agree_with_brute_force() {
    for seed in seeds(120) {
        let rng = &mut Rng::with_seed(seed);
        let model = nearly_symmetric(rng);
        let (vars, solutions, solver) = (model.counted(), brute_force(&model), lifted(&model));
        let tally = |key: &dyn Fn(&[i64]) -> i64| {
            let mut tally = BTreeMap::<i64, Count>::new();
            solutions
                .iter()
                .for_each(|values| *tally.entry(key(values)).or_default() += Count::ONE);
            tally
        };
        let found = solver.count_by(vars[0] + 2 * vars[1]).unwrap();
        assert_eq!(found, tally(&|values| values[0] + 2 * values[1]), "seed {seed}:\n{model}");
        let found = solver.count_by(Expr::from(vars[0].lt(vars[1]))).unwrap();
        assert_eq!(found, tally(&|values| (values[0] < values[1]).into()), "seed {seed}:\n{model}");
        let marginals = solver.marginals().unwrap();
        for (at, &var) in vars.iter().enumerate() {
            assert_eq!(
                *marginals.values(var),
                tally(&|values| values[at]),
                "seed {seed}:\n{model}"
            );
        }
        for sample in solver.samples().unwrap().take(3) {
            assert!(solutions.contains(&sample.unwrap().values(&vars)), "seed {seed}:\n{model}");
        }
    }
}

#[test]
fn weights_that_a_renaming_would_not_keep_tell_subproblems_apart() {
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let mut model = nearly_symmetric(rng);
        let (vars, solutions) = (model.counted(), brute_force(&model));
        // One value weighs more for most variables, so that some renamings are left.
        let (value, weight) = (rng.i64(1..3), rng.u32(2..4));
        let weighted: Vec<_> = (0..vars.len()).filter(|_| rng.u8(..5) > 0).collect();
        for &at in &weighted {
            model.weight([vars[at]], [(vec![value], Fraction::from(weight))]);
        }
        let weigh = |values: &Vec<i64>| {
            Fraction::from(
                weight.pow(weighted.iter().filter(|&&at| values[at] == value).count() as u32),
            )
        };
        let expected: Fraction = solutions.iter().map(weigh).sum();
        assert_eq!(lifted(&model).weighted_count().unwrap(), expected, "seed {seed}:\n{model}");
    }
}

/// Each count is far beyond enumeration, and needs few subproblems only if they merge.
#[test]
fn renamings_of_values_indices_and_ranks_merge_subproblems() {
    let count = |len: usize, top: usize, post: &dyn Fn(&mut Model, &[Var])| {
        let mut model = Model::new();
        let xs = model.vars("Xs", len, 1..=top);
        post(&mut model, &xs);
        let solver = lifted(&model);
        let count = solver.count().unwrap();
        assert!(solver.stats().cache_stores < 1000, "{:?}", solver.stats());
        count
    };
    let cycle = |model: &mut Model, xs: &[Var]| {
        model.post_all((0..6).map(|at| xs[at].ne(xs[(at + 1) % 6])))
    };
    assert_eq!(count(6, 101, &cycle), 100_u64.pow(6) + 100);
    assert_eq!(count(6, 1_000_001, &cycle), 10_u128.pow(36) + 1_000_000);
    let involution = |model: &mut Model, xs: &[Var]| {
        model.post_all(xs.iter().zip(1..).map(|(&x, at)| element(x, xs, at)))
    };
    assert_eq!(count(20, 20, &involution), 23_758_664_096_u64);
    let parking = |model: &mut Model, xs: &[Var]| {
        model.post_all((1..=12).map(|top| truths(xs.iter().map(|x| x.le(top))).ge(top)))
    };
    assert_eq!(count(12, 12, &parking), 13_u64.pow(11));
    let ascents = |model: &mut Model, xs: &[Var]| {
        model.post(all_different(xs));
        model.post(truths(xs.windows(2).map(|pair| pair[0].lt(pair[1]))).eq(5));
    };
    assert_eq!(count(12, 12, &ascents), 162_512_286);
}

#[test]
fn complete_graphs_have_few_subproblems() {
    let count = |post: &dyn Fn(Vec<(usize, usize, Var)>) -> Constraint| {
        let mut model = Model::new();
        let (arcs, ends) =
            (model.vars("Arcs", 90, 0..=1), pairs(10).flat_map(|(a, b)| [(a, b), (b, a)]));
        model.post(post(ends.zip(arcs).map(|((a, b), arc)| (a + 1, b + 1, arc)).collect()));
        let solver = lifted(&model);
        let count = solver.count().unwrap();
        assert!(solver.stats().cache_stores < 1000, "{:?}", solver.stats());
        count
    };
    assert_eq!(count(&|arcs| dag([1; 10], arcs)), 4_175_098_976_430_598_143_u64);
    // Cayley's trees, with a choice of two parallel edges for each of theirs.
    assert_eq!(count(&|edges| tree([1; 10], edges)), 10_u64.pow(8) << 9);
}
