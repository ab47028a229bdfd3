//! Sums, counts and samples whose numbers are longer than a word.

use super::super::network::{Network, Rule, Source, Sum};
use super::super::pass::Pass;
use super::super::program::Program;
use super::super::width::Outline;
use crate::base::{Settings, Stop};
use crate::solver::count_tests::seeds;
use crate::*;
use fastrand::Rng;
use std::sync::Mutex;

#[test]
fn sums_past_a_word_agree_with_brute_force() {
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let (mut model, len) = (Model::new(), rng.usize(4..8));
        let xs = model.vars("Xs", len, 0..=1);
        let factor = |_| {
            (rng.i64(1..5) << 58) * [1, 1, -1][rng.usize(..3)]
                + (rng.i64(-2..3) << 39)
                + rng.i64(-2..3)
        };
        let factors: Vec<_> = (0..len).map(factor).collect();
        let total =
            |set: u32| (0..len).map(|at| factors[at] * i64::from(set >> at & 1)).sum::<i64>();
        let mut bounds = [(); 2].map(|()| total(rng.u32(..1 << len)));
        bounds.sort_unstable();
        let [lo, hi] = [bounds, [bounds[0]; 2], [i64::MIN, bounds[1]]][rng.usize(..3)];
        model.post(scalar_product(factors.clone(), &xs, Relation::Le, hi));
        if lo > i64::MIN {
            model.post(scalar_product(factors.clone(), &xs, Relation::Ge, lo));
        }
        let expected = (0..1 << len).filter(|&set| (lo..=hi).contains(&total(set))).count();
        assert_eq!(
            model.solver().only(Method::Sweep).count().unwrap(),
            expected,
            "seed {seed}:\n{model}"
        );
    }
}

#[test]
fn three_terms_of_any_width_are_counted_by_their_digits() {
    for top in [1_i64 << 58, 1 << 60, (1 << 61) + 12_345] {
        let n = Count::from(top as u64);
        let plus = |more: u32| n.clone() + Count::from(more);
        for (relation, expected) in [
            (Relation::Eq, (plus(1) * plus(2)).divided(&2_u32.into())),
            (Relation::Le, (plus(1) * plus(2) * plus(3)).divided(&6_u32.into())),
        ] {
            let mut model = Model::new();
            let xs = model.vars("Xs", 3, 0..=top);
            model.post(sum(&xs, relation, top));
            assert_eq!(model.solver().only(Method::Sweep).count().unwrap(), expected, "{model}");
        }
    }
}

/// The small pool's variables come last, and sorting has by then given them the large pool's values.
#[test]
fn the_ways_to_draw_on_pools_that_are_sorted_fit_a_word() {
    let (mut network, stop, sizes) = (Network::default(), Stop::default(), [1000, 20]);
    (0..22).for_each(|_| _ = network.add_variable(Source::Auxiliary, vec![0], false));
    for (most, first) in sizes.into_iter().zip([0, 11]) {
        let pool = Sum::clique((first..first + 11).map(|var| (var, 0)), false);
        network.rules.push(Rule::Sum(Sum { most, is_pool: true, ..pool }));
    }
    let outlines: Vec<_> = network.rules.iter().map(|rule| Outline::new(&network, rule)).collect();
    let order: Vec<_> = [0, 11].into_iter().chain(1..11).chain(12..22).collect();
    let program = Program::new(&network, &outlines, &order, true, &stop).unwrap();
    let mut pass = Pass::new(&program);
    assert!(pass.run(&program, &Settings::default(), &stop, f64::INFINITY).unwrap());
    let ways = sizes.iter().flat_map(|&size| (size - 10..=size).map(Count::from));
    assert_eq!(pass.total.count(), Count::product_of(ways.collect()));
}

/// Bits of which no two neighbours are both one.
fn sparse_bits(len: usize) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let xs = model.vars("Xs", len, 0..=1);
    xs.windows(2).for_each(|pair| model.post((pair[0] + pair[1]).le(1)));
    (model, xs)
}

#[test]
fn a_unit_is_right_modulo_its_modulus_and_shorter() {
    let (mut model, xs) = sparse_bits(900);
    model.weight([xs[7]], [([1], Fraction::new(u64::MAX, 3_u32))]);
    let count = |unit: WorkUnit| {
        let found = Mutex::new(Count::ZERO);
        let solver = model.solver().only(Method::Sweep);
        solver.count_units(&[unit], |_, count| *found.lock().unwrap() += count).unwrap();
        found.into_inner().unwrap()
    };
    let unit = WorkUnit::new(Vec::new(), Count::ONE);
    let exact = count(unit.clone());
    for modulus in [1_u128 << 20, 8191_u128.pow(3), u64::MAX.into(), u128::MAX].map(Count::from) {
        for modulus in [modulus.clone(), modulus.clone() * &modulus] {
            let found = count(unit.clone().modulo(modulus.clone()));
            assert!(found.bits() < modulus.bits() + 200);
            let residue = |count: &Count| count.clone().into_big() % modulus.clone().into_big();
            assert_eq!(residue(&found), residue(&exact));
        }
    }
}

#[test]
fn samples_from_rounded_counts_have_the_right_shares() {
    let (model, xs) = sparse_bits(2000);
    for (method, memory) in
        [(Method::Sweep, 1 << 24), (Method::Sweep, 100_000), (Method::Eliminate, 1 << 24)]
    {
        let mut solver = model.solver().only(method).memory(memory);
        solver.settings.costs.overhead = 1e-3;
        let samples: Vec<_> = solver.samples().unwrap().take(100).map(Result::unwrap).collect();
        for part in xs.chunks(200) {
            let ones: i64 = samples.iter().flat_map(|own| part.iter().map(|&x| own[x])).sum();
            // Far from the ends, the share of ones is 1 / (1 + φ²).
            assert!((ones as f64 / 20_000.0 - 0.2764).abs() < 0.01, "{ones}");
        }
    }
}
