//! Things with two coordinates and rules for each pair, against brute force.

use super::{Blocks, Clique, ConstraintGraph, Counter, Engine, Worker};
use crate::compile::{Purpose, compile};
use crate::solver::count_tests::seeds;
use crate::testing::brute_force;
use crate::*;
use fastrand::Rng;

fn pieces(rng: &mut Rng) -> Model {
    let (mut model, len) = (Model::new(), rng.usize(3..5));
    let (xs, ys) = (model.vars("Xs", len, 1..=3), model.vars("Ys", len, 1..=7 - len as i64));
    for (a, b) in pairs(len) {
        let (across, down) = (xs[a] - xs[b], ys[a] - ys[b]);
        model.post(match rng.u8(..4) {
            0 => across.abs().ne(down.abs()),
            1 => (across * down).ne(rng.i64(0..3)),
            2 => across.gt(0) | down.gt(0) | (xs[a] * ys[a]).lt(ys[b]),
            _ => (across * 3 + down).le(rng.i64(0..3)),
        });
    }
    match rng.u8(..4) {
        0 => model.post(all_different(xs.iter().zip(&ys).map(|(&x, &y)| x + y))),
        1 => model.post((xs[0] * ys[0]).ne(2)),
        2 => model.post(xs[0].le(xs[1])),
        _ => {}
    }
    model
}

#[test]
fn counts_and_marginals_agree_with_brute_force() {
    let mut counted = 0;
    for seed in seeds(80) {
        let rng = &mut Rng::with_seed(seed);
        let model = pieces(rng);
        let mut solver = model.solver().only(Method::Clique).threads(rng.usize(1..3));
        solver.settings.costs.overhead = 1e-5;
        // Presolve may leave a variable out of a rule, and so divide a block.
        let Ok(count) = solver.count() else { continue };
        let (solutions, var) = (brute_force(&model), model.counted()[0]);
        assert_eq!(count, solutions.len(), "seed {seed}:\n{model}");
        for (value, count) in solver.marginals().unwrap().values(var) {
            let expected = solutions.iter().filter(|values| values[0] == *value).count();
            assert_eq!(*count, expected, "seed {seed}:\n{model}");
        }
        counted += usize::from(solver.stats().methods.contains(&Method::Clique));
    }
    assert!(counted > 40, "{counted}");
}

#[test]
fn a_block_may_have_more_rows_than_a_tile() {
    let mut model = Model::new();
    let xs: Vec<_> = [5, 1100, 1100]
        .iter()
        .zip(0..)
        .map(|(&top, at)| model.var(&format!("X{at}"), 1..=top))
        .collect();
    model.post_all(pairs(3).map(|(a, b)| xs[a].lt(xs[b])));
    let expected: u64 = (1..=5).map(|least| (1100 - least) * (1099 - least) / 2).sum();
    assert_eq!(model.solver().only(Method::Clique).count().unwrap(), expected);
}

#[test]
fn a_variable_that_two_blocks_define_may_be_restricted() {
    let (mut model, stop) = (Model::new(), Default::default());
    let (xs, total) = (model.vars("Xs", 3, 1..=9), model.var("Total", 2..=18));
    model.post_all(pairs(3).map(|(a, b)| (xs[a] * xs[b]).ne(6)));
    model.post(total.eq(xs[0] + xs[1]));
    model.label(&xs);
    let problem = compile(&model, Purpose::SAMPLE, &stop).unwrap();
    let Ok(mut engine) = Engine::new(problem.into(), &stop) else { panic!("it has solutions") };
    let free = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
    let graph = ConstraintGraph::new(&engine, free.collect());
    let blocks = Blocks::new(&engine, &graph).unwrap();
    let mut clique = Clique::new(&engine, &graph, blocks, Simd::Portable);
    clique.clashes = clique.tabulate(&engine);
    let mut counter = Counter { clique: &clique, planned: engine.fork() };
    let view = engine.problem.views[total.id()];
    assert!(engine.descend(|store| store.fix(view, 9)));
    let expected = brute_force(&model).iter().filter(|own| own[0] + own[1] == 9).count();
    assert_eq!(counter.answer(&mut engine).unwrap().total.count(), expected);
}
