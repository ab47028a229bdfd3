mod problems;

use super::Lanes;
use super::emit::{Foresight, Output, emit};
use super::network::{Network, Outsiders};
use super::order::Structure;
use super::simd::Machine;
use crate::base::Stop;
use crate::engine::{Engine, Flat, Linear, Parts};
use crate::store::{VarId, View};
use crate::{Cancel, Count, Domain, Relation, Simd, constraints, pairs};
use fastrand::Rng;
use problems::{brute_force, engine, random_problem};

fn levels() -> impl Iterator<Item = Simd> {
    [Simd::Portable, Simd::Avx2, Simd::Avx512].into_iter().filter(|simd| simd.is_available())
}

fn free_vars(engine: &Engine) -> Vec<VarId> {
    engine.store.variables().filter(|&var| !engine.store.is_fixed(var)).collect()
}

fn plan(engine: &Engine) -> Option<Lanes> {
    Lanes::plan(engine, &free_vars(engine))
}

fn count(lanes: &Lanes, engine: &Engine, simd: Simd) -> Count {
    let mut counter = lanes.counter(simd);
    counter.add(engine, 1);
    counter.finish()
}

/// Removes a few values at random. False if that leaves no solution.
fn restrict(engine: &mut Engine, rng: &mut Rng) -> bool {
    (0..rng.usize(1..4)).all(|_| {
        let Some(var) = rng.choice(free_vars(engine)) else { return true };
        let value = rng.choice(engine.store.values(var).collect::<Vec<_>>()).unwrap();
        let fix = rng.bool();
        engine.descend(|store| if fix { store.fix(var, value) } else { store.remove(var, value) })
    })
}

/// Checks the count in random orders, with each foresight and instruction set. False if none fit.
fn check_orders(engine: &Engine, expected: usize, rng: &mut Rng, case: u64) -> bool {
    let vars = free_vars(engine);
    let Some(network) = Network::extract(engine, &vars, &|_| false, Outsiders::Refuse) else {
        return false;
    };
    if network.infeasible {
        assert_eq!(expected, 0, "case {case}");
        return true;
    }
    let (structure, domains) = (Structure::new(&network), network.domains());
    let mut priority: Vec<usize> = (0..vars.len()).collect();
    let mut fitted = false;
    for foresight in [Foresight::FreeSet, Foresight::Masks, Foresight::Places] {
        rng.shuffle(&mut priority);
        let turns = structure.turns(priority.iter().copied());
        let Some(program) = emit(&network, &turns, foresight, Output::Count) else { continue };
        let root: Vec<u8> = program.root(&domains).collect();
        let run = |simd| {
            let mut machine = Machine::new(&program, simd);
            machine.configure(&program.settings(&domains));
            assert!(machine.count([&root[..]].into_iter(), &Stop::default()));
            assert_eq!(
                machine.solutions, expected as u128,
                "case {case}, {simd}, {foresight:?}, {turns:?}"
            );
            let sample = machine.sample(&domains, 16, &mut Rng::with_seed(case));
            assert_eq!(
                sample,
                Machine::sample_once(&program, &domains, 16, &mut Rng::with_seed(case))
            );
            (machine.nodes, sample)
        };
        let runs: Vec<_> = levels().map(run).collect();
        assert!(
            runs.iter().all(|run| *run == runs[0]),
            "case {case}: the instructions changed the search"
        );
        fitted = true;
    }
    fitted
}

/// Checks one plan on several states below its own, counted together with different weights.
fn check_states(root: &Engine, solutions: &[Vec<i64>], rng: &mut Rng, case: u64) {
    let Some(lanes) = plan(root) else { return };
    let mut counters: Vec<_> = levels().map(|simd| lanes.counter(simd)).collect();
    // This one divides every state and gives it a program of its own, whenever it may.
    counters.push(lanes.counter(Simd::best()));
    counters.last_mut().unwrap().refit_threshold = 10.0;
    let mut expected = Count::ZERO;
    for _ in 0..6 {
        let (mut state, weight) = (root.clone(), rng.choice([1, 1, 8, u64::MAX]).unwrap());
        if restrict(&mut state, rng) {
            let store = &state.store;
            let within = |values: &&Vec<i64>| {
                store.variables().all(|var| store.contains(var, values[var.index()]))
            };
            expected += Count::from(solutions.iter().filter(within).count()) * Count::from(weight);
            counters.iter_mut().for_each(|counter| counter.add(&state, weight));
        }
    }
    for counter in &mut counters {
        assert_eq!(counter.finish(), expected, "case {case}");
        counter.add(root, 1);
        assert_eq!(counter.finish(), solutions.len(), "case {case}");
    }
}

/// The solutions, sorted.
fn list(lanes: &Lanes, engine: &Engine, simd: Simd) -> Vec<Vec<i64>> {
    let (mut lister, mut listed) = (lanes.lister(simd), Vec::<Vec<i64>>::new());
    let domains = lanes.domains(&engine.store);
    // A state that is left half way must not disturb the next.
    lister.start(&domains);
    lister.next_batch();
    lister.start(&domains);
    while let Some(batch) = lister.next_batch() {
        let value = |slot, row: usize| lanes.values(slot)[usize::from(batch.column(slot)[row])];
        let solution = |row| (0..domains.len()).map(|slot| value(slot, row)).collect();
        listed.extend((0..batch.len).map(solution));
    }
    listed.sort();
    listed
}

fn check_listing(engine: &Engine, solutions: &[Vec<i64>], case: u64) {
    let vars: Vec<VarId> = engine.store.variables().collect();
    if let Some(lanes) = Lanes::plan_listing(engine, &vars) {
        levels().for_each(|simd| assert!(list(&lanes, engine, simd) == solutions, "{case} {simd}"));
    }
}

/// Returns how many solutions there are, if the kernel takes the problem.
fn check_all(engine: &Engine, rng: &mut Rng, case: u64) -> Option<usize> {
    let solutions = brute_force(engine);
    check_states(engine, &solutions, rng, case);
    check_listing(engine, &solutions, case);
    check_orders(engine, solutions.len(), rng, case).then_some(solutions.len())
}

/// `TALLYFD_LANE_CASES` asks for a longer or shorter run.
fn cases(usual: u64) -> std::ops::Range<u64> {
    let percent = std::env::var("TALLYFD_LANE_CASES").map_or(100, |text| text.parse().unwrap());
    0..(usual * percent).div_ceil(100)
}

#[test]
fn random_problems_match_brute_force() {
    let mut interesting = 0;
    for case in cases(800) {
        let rng = &mut Rng::with_seed(case);
        let Some(mut engine) = random_problem(rng, if case % 16 == 0 { 30_000 } else { 2_000 })
        else {
            continue;
        };
        if rng.bool() || restrict(&mut engine, rng) {
            interesting += u64::from(check_all(&engine, rng, case).is_some_and(|count| count > 1));
        }
    }
    assert!(interesting >= cases(800).end / 2, "only {interesting} problems tested anything");
}

fn views(vars: std::ops::Range<usize>) -> Vec<View> {
    vars.map(|var| VarId(var as u32).into()).collect()
}

fn distinct(items: Vec<View>) -> Flat {
    constraints::all_different(items, false)
}

#[test]
fn sparse_permutations_and_circuits_match_brute_force() {
    let mut solved = 0;
    for case in cases(120) {
        let rng = &mut Rng::with_seed(case);
        let size = rng.usize(3..7);
        let domain = |at: usize| {
            (1..=size as i64)
                .filter(|&next| next == (at as i64 + 1) % size as i64 + 1 || rng.u8(..3) > 0)
                .collect()
        };
        let domains: Vec<Domain> = (0..size).map(domain).collect();
        let constraint = if case % 2 == 0 {
            constraints::circuit(views(0..size))
        } else {
            distinct(views(0..size))
        };
        let mut engine =
            engine(Parts { domains, constraints: vec![constraint], ..Parts::default() }).unwrap();
        if rng.bool() || restrict(&mut engine, rng) {
            solved += u64::from(check_all(&engine, rng, case).unwrap() > 0);
        }
    }
    assert!(solved >= cases(120).end / 2);
}

fn queens(size: usize) -> Engine {
    let differ = |(i, j): (usize, usize)| {
        let gap = (j - i) as i64;
        Flat::Differ { x: VarId(i as u32), y: VarId(j as u32), gaps: vec![-gap, 0, gap] }
    };
    let domains = vec![Domain::from(1..=size as i64); size];
    engine(Parts { domains, constraints: pairs(size).map(differ).collect(), ..Parts::default() })
        .unwrap()
}

/// A permutation in which no two pairs at one distance have the same difference.
fn costas(size: usize) -> Engine {
    let mut parts =
        Parts { domains: vec![Domain::from(1..=size as i64); size], ..Parts::default() };
    parts.constraints.push(distinct(views(0..size)));
    for distance in 1..size - 1 {
        let first = parts.domains.len();
        for at in 0..size - distance {
            let [x, y, difference] =
                [at + distance, at, parts.domains.len()].map(|var| VarId(var as u32));
            parts.domains.push(Domain::from(1 - size as i64..=size as i64 - 1));
            let terms = vec![(1, x), (-1, y), (-1, difference)];
            parts.constraints.push(Flat::Linear(Linear { terms, relation: Relation::Eq, rhs: 0 }));
        }
        parts.constraints.push(distinct(views(first..parts.domains.len())));
    }
    engine(parts).unwrap()
}

#[test]
fn trees_many_batches_wide_give_the_published_counts() {
    for (engine, expected) in [(queens(10), 724), (costas(7), 200)] {
        let mut lanes = plan(&engine).unwrap();
        lanes.tune(1.0, &Stop::default());
        levels().for_each(|simd| assert_eq!(count(&lanes, &engine, simd), expected));
    }
    assert!(check_orders(&queens(9), 352, &mut Rng::with_seed(0), 0));
}

#[test]
fn many_small_states_add_up() {
    let mut engine = queens(9);
    let lanes = plan(&engine).unwrap();
    fn split(engine: &mut Engine, vars: &[VarId], leaf: &mut dyn FnMut(&Engine)) {
        let Some((&var, rest)) = vars.split_first() else { return leaf(engine) };
        for value in engine.store.values(var).collect::<Vec<_>>() {
            if engine.descend(|store| store.fix(var, value)) {
                split(engine, rest, leaf);
                engine.store.pop();
            }
        }
    }
    let mut counter = lanes.counter(Simd::best());
    // More states than may wait at once.
    for _ in 0..3 {
        split(&mut engine, &lanes.order()[..4], &mut |state| counter.add(state, 2));
    }
    assert_eq!(counter.finish(), 352 * 6);
}

#[test]
fn dividing_and_refitting_a_state_keeps_its_count() {
    let engine = queens(10);
    let lanes = plan(&engine).unwrap();
    let nodes = [f64::INFINITY, 100.0].map(|threshold| {
        let mut counter = lanes.counter(Simd::best());
        counter.refit_threshold = threshold;
        counter.add(&engine, 3);
        assert_eq!(counter.finish(), 724 * 3);
        counter.nodes()
    });
    assert_ne!(nodes[0], nodes[1], "the two runs should have searched differently");
}

#[test]
fn the_cost_follows_the_nodes() {
    let engine = queens(12);
    let lanes = plan(&engine).unwrap();
    let mut counter = lanes.counter(Simd::best());
    counter.add(&engine, 1);
    assert_eq!(counter.finish(), 14_200);
    assert_eq!(lanes.cost(), plan(&engine).unwrap().cost());
    let per_node = lanes.cost() / counter.nodes() as f64;
    assert!((0.5..5.0).contains(&per_node), "{per_node}");
}

#[test]
fn a_cancelled_count_ends() {
    let (mut engine, cancel) = (queens(30), Cancel::new());
    engine.store.stop = Stop::new(cancel.clone(), None);
    let lanes = plan(&engine).unwrap();
    cancel.cancel();
    count(&lanes, &engine, Simd::best());
    assert!(engine.store.stop.result().is_err());
}

#[test]
fn what_does_not_fit_is_refused() {
    let wide = engine(Parts { domains: vec![Domain::from(0..=64)], ..Parts::default() }).unwrap();
    assert!(plan(&wide).is_none() && super::price(&wide, &[VarId(0)]).is_none());
    assert!(Lanes::plan(&queens(6), &[VarId(0), VarId(1)]).is_none());
}

#[test]
fn a_block_restricts_all_different_and_skips_the_ignored() {
    let tie = Flat::Differ { x: VarId(0), y: VarId(3), gaps: vec![1] };
    let constraints = vec![distinct(views(0..4)), tie];
    let engine =
        engine(Parts { domains: vec![Domain::from(1..=5); 4], constraints, ..Parts::default() })
            .unwrap();
    let block = [VarId(0), VarId(1)];
    let len = |ignored: u32| {
        let lanes = Lanes::plan_block(&engine, &block, |constraint| constraint == ignored)?;
        Some(list(&lanes, &engine, Simd::best()).len())
    };
    assert_eq!((len(1), len(0)), (Some(20), None));
}

/// It has more slots than orders are sought for, and so many columns that its batches are small.
#[test]
fn a_large_network_agrees_with_a_list_of_its_solutions() {
    for seed in 0..3 {
        let (rng, len, mut model) = (&mut Rng::with_seed(seed), 200, crate::Model::new());
        let xs = model.vars("Xs", len, 0..=1);
        let weights: Vec<i64> = (0..len / 2).map(|_| rng.i64(1..5)).collect();
        let differ: Vec<_> =
            (0..len / 2).map(|at| model.reify(xs[at].ne(xs[at + len / 2]))).collect();
        model.post(crate::sum(&xs, Relation::Eq, 2));
        model.post(crate::scalar_product(weights.clone(), differ, Relation::Le, 4));
        let holds = |&(a, b): &(usize, usize)| {
            b == a + len / 2 || weights[a % (len / 2)] + weights[b % (len / 2)] <= 4
        };
        let solver = model.solver().only(crate::Method::Lanes).without(crate::Method::Symmetry);
        assert_eq!(solver.count().unwrap(), pairs(len).filter(holds).count(), "seed {seed}");
    }
}
