//! Larger models against plain dynamic programs that share no code with the engine.

use super::super::candidates::Candidates;
use crate::algebra::{Algebra, Question, Valuation};
use crate::base::{Settings, Stop};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::count_tests::seeds;
use crate::structure::graph::ConstraintGraph;
use crate::*;
use fastrand::Rng;
use num_bigint::BigUint;
use std::collections::HashMap;

/// Random tests on windows of three, and one weighted sum over everything, declared in a random
/// order. A transfer matrix over the last two values and the total counts the same.
#[test]
fn middling_models_agree_with_a_transfer_matrix() {
    let mut middling = 0;
    for seed in seeds(25) {
        let rng = &mut Rng::with_seed(seed);
        let len = rng.usize(12..22);
        let mut places: Vec<usize> = (0..len).collect();
        rng.shuffle(&mut places);
        let mut model = Model::new();
        let declared = model.vars("Xs", len, 0..=3);
        let xs: Vec<_> = places.iter().map(|&place| declared[place]).collect();
        let (weights, target): (Vec<_>, _) =
            ((0..len).map(|_| rng.i64(-2..4)).collect(), rng.i64(5..20));
        model.post(scalar_product(weights.clone(), &xs, Relation::Eq, target));
        let mut ways = HashMap::from([((0, 0, 0), 1_u128)]);
        for (at, weight) in weights.into_iter().enumerate() {
            let (kind, limit) = (if at < 2 { 9 } else { rng.u8(..6) }, rng.i64(2..7));
            let [x, y, z] = [at.saturating_sub(2), at.saturating_sub(1), at].map(|at| xs[at]);
            let spellings = [
                (x + y + z).le(limit + 1),
                all_different([x, y, z]),
                y.ne(z) | x.lt(y),
                (x * y).ne(z),
                max(x, z).ge(y),
            ];
            spellings
                .into_iter()
                .nth(kind.into())
                .into_iter()
                .for_each(|constraint| model.post(constraint));
            let holds = |a: i64, b: i64, c: i64| {
                let truths = [
                    a + b + c <= limit + 1,
                    a != b && b != c && a != c,
                    b != c || a < b,
                    a * b != c,
                    a.max(c) >= b,
                ];
                truths.get(usize::from(kind)).is_none_or(|&truth| truth)
            };
            for ((a, b, total), count) in std::mem::take(&mut ways) {
                (0..4)
                    .filter(|&c| holds(a, b, c))
                    .for_each(|c| *ways.entry((b, c, total + weight * c)).or_default() += count);
            }
        }
        let expected: u128 = ways.iter().filter(|way| way.0.2 == target).map(|way| way.1).sum();
        assert_eq!(model.count().unwrap(), expected, "seed {seed}:\n{model}");
        assert_eq!(
            model.solver().only(Method::Sweep).count().unwrap(),
            expected,
            "seed {seed}:\n{model}"
        );
        middling += usize::from((10_000..1_000_000_000).contains(&expected));
    }
    assert!(middling > 10);
}

/// A grid in which most neighbours are not both zero, with some zeros scored. Its counts pass 128
/// bits, its other values are weights, and its layers are wide enough for blocks.
#[test]
fn blocks_agree_with_a_broken_profile() {
    for seed in seeds(6).take(60) {
        let (rng, mut model) = (&mut Rng::with_seed(seed), Model::new());
        let (width, len) = (11, 11 * 13);
        let tops: Vec<i64> = (0..len).map(|_| rng.i64(1..4)).collect();
        let xs: Vec<_> = (0..len).map(|at| model.var(&format!("X{at}"), 0..=tops[at])).collect();
        let scored: Vec<_> = (0..len).filter(|&at| tops[at] == 1 && rng.u8(..16) == 0).collect();
        // By the zeros among the last cells, and the score.
        let mut ways = HashMap::from([((0_u32, 0), BigUint::from(1_u8))]);
        for at in 0..len {
            let gaps = [(at % width > 0).then_some(1), (at >= width).then_some(width)];
            let gaps: Vec<_> = gaps.into_iter().flatten().filter(|_| rng.u8(..30) > 0).collect();
            gaps.iter().for_each(|gap| model.post(xs[at].ne(0) | xs[at - gap].ne(0)));
            for ((zeros, score), count) in std::mem::take(&mut ways) {
                let (later, gain) = (zeros << 1 & !(1 << width), scored.contains(&at));
                *ways.entry((later, score + usize::from(gain))).or_default() +=
                    &count * tops[at] as u64;
                if gaps.iter().all(|gap| zeros >> (gap - 1) & 1 == 0) {
                    *ways.entry((later | 1, score)).or_default() += count;
                }
            }
        }
        let mut expected = vec![BigUint::ZERO; scored.len() + 1];
        ways.into_iter().for_each(|((_, score), count)| expected[score] += count);
        let stop = Stop::default();
        let engine = Engine::new(model.solver().problem(Purpose::COUNT, &stop).unwrap(), &stop);
        let (engine, mut settings) = (engine.unwrap(), Settings::default());
        let free = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
        let graph = ConstraintGraph::new(&engine, free.collect());
        let (mut scoring, _) = Valuation::new(Algebra::Polynomial, false, &engine);
        scored
            .iter()
            .for_each(|&at| scoring.set_scores(engine.problem.views[xs[at].id()].var, 1, 0));
        (settings.threads, settings.costs.overhead) = (1 + seed as usize % 3, 0.01);
        // Every other one spills its layers.
        if seed % 2 == 1 {
            (settings.memory, settings.costs.overhead) = (0, 0.002);
        }
        for valuation in [scoring, Valuation::default()] {
            let question = Question { valuation: valuation.into(), ..Question::default() };
            let mut swept = Candidates::new(&engine, &graph, &question, 1e9).unwrap();
            assert!(swept.finish(&settings, &stop, f64::INFINITY, &[]).unwrap());
            let mut totals = vec![BigUint::ZERO; expected.len()];
            for (score, total) in swept.total(&stop).into_terms() {
                totals[score as usize] = total.into_count().into_big();
            }
            assert_eq!(totals.iter().sum::<BigUint>(), expected.iter().sum(), "seed {seed}");
            assert!(question.is_count() || totals == expected, "seed {seed}");
            let stepper = &swept.all[0].begun.as_ref().unwrap().1.stepper;
            assert!([stepper.blocks, stepper.spilled][seed as usize % 2] > 3, "seed {seed}");
        }
    }
}

/// The kings of a board with holes, under weights. Its layers are wide enough for blocks, and each
/// marginal is a count under an assumption.
#[test]
fn blocks_go_backward_for_marginals_and_samples() {
    for seed in seeds(4).take(40) {
        let (rng, mut model) = (&mut Rng::with_seed(seed), Model::new());
        let (side, xs) = (10, model.vars("Xs", 100, 0..=1));
        let touch = |&(a, b): &(usize, usize)| {
            b / side - a / side <= 1 && (a % side).abs_diff(b % side) <= 1
        };
        let edges: Vec<_> = pairs(xs.len()).filter(touch).filter(|_| rng.u8(..20) > 0).collect();
        model.post_all(edges.iter().map(|&(a, b)| (xs[a] + xs[b]).le(1)));
        xs.iter().step_by(3).for_each(|&x| model.weight([x], [([1], rng.u32(1..1000))]));
        let solver = model.solver().only(Method::Sweep).without(Method::Symmetry);
        let mut solver =
            solver.float(seed % 2 == 1).memory([1 << 26, 400_000][seed as usize / 2 % 2]);
        solver.settings.costs.overhead = 0.01;
        let marginals = solver.weighted_marginals(&xs).unwrap();
        let samples: Vec<_> = solver.samples().unwrap().take(400).map(Result::unwrap).collect();
        assert!(samples.iter().all(|own| edges.iter().all(|&(a, b)| own[xs[a]] + own[xs[b]] <= 1)));
        for (x, value) in
            rng.choose_multiple(xs.iter().copied(), 6).into_iter().zip([0, 1].repeat(3))
        {
            let exact = model.solver().assuming([x.eq(value)]).weighted_count().unwrap();
            let found = marginals.of(x, value);
            let is_near = ((found.clone() / &exact).to_f64() - 1.0).abs() < 1e-11;
            assert!(found == exact || solver.settings.float && is_near, "seed {seed}");
            let share = samples.iter().filter(|own| own[x] == value).count() as f64 / 400.0;
            assert!((share - (exact / marginals.count()).to_f64()).abs() < 0.11, "seed {seed}");
        }
    }
}
