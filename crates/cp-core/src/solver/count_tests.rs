//! Every method, in every combination, against brute force.

use crate::testing::brute_force;
use crate::testing::random_models::{random_cover, random_flattened_model, random_model};
use crate::*;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::Mutex;

const BIDDERS: [Method; 7] = [
    Method::Cover,
    Method::Sweep,
    Method::Lanes,
    Method::Cache,
    Method::Join,
    Method::Permanent,
    Method::Eliminate,
];
const HELPERS: [Method; 2] = [Method::Components, Method::Symmetry];

/// Set TALLYFD_SEEDS for a longer search.
pub(crate) fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TALLYFD_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

/// Constraints of every kind on runs of nearby variables, so that subproblems repeat.
fn banded(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let (len, stretch) = (rng.usize(5..9), [1, 1, 1, 40][rng.usize(..4)]);
    let domain = |rng: &mut Rng| (0..3).map(|at| rng.i64(0..2) + at * stretch).collect::<Domain>();
    let xs: Vec<_> = (0..len).map(|at| model.var(&format!("X{at}"), domain(rng))).collect();
    for _ in 0..rng.usize(2..7) {
        let start = rng.usize(..len - 2);
        let mut run = xs[start..rng.usize(start + 3..=len.min(start + 5))].to_vec();
        rng.shuffle(&mut run);
        let (a, b, c) = (run[0], run[1], run[2]);
        let relation = [Relation::Eq, Relation::Ne, Relation::Le, Relation::Gt][rng.usize(..4)];
        let weights: Vec<_> = run.iter().map(|_| rng.i64(-2..4)).collect();
        let parity = Automaton::new().source(0).sink(0).arc(0, 0, 0).arc(1, 0, 1).arc(0, 1, 1);
        model.post(match rng.u8(..14) {
            0 | 1 => a.ne(b),
            2 => a.le(b + 1),
            3 | 4 => scalar_product(weights, &run, relation, rng.i64(0..6)),
            5 => all_different(&run[..3]),
            6 => a.eq(1) | b.ne(1) | c.gt(1),
            7 => (a + b).gt(2).iff(c.eq(1)),
            8 => (a * b).ne(c),
            9 => automaton(&run, &parity.arc(1, 1, 0).arc(0, 2, 0).arc(1, 2, 0).arc(0, 3, 1)),
            10 => lex_chain([[a, b], [c, run[run.len() - 1]]]),
            11 => element(a, [b, c, b], run[run.len() - 1]),
            12 => tuples_in([[a, b, c]], (0..30).map(|_| [0; 3].map(|_| rng.i64(0..4)))),
            _ => predicate("odd", &run, |values| values.iter().sum::<i64>() % 2 == 1),
        });
    }
    if rng.u8(..3) == 0 {
        model.label(xs.iter().filter(|_| rng.u8(..4) > 0));
    }
    model
}

/// Permutations with a few rules of their own, tied loosely place by place.
fn layered(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let (layers, len) = [(2, 4), (3, 3), (2, 3)][rng.usize(..3)];
    let grid = model.grid("X", layers, len, 1..=if layers == 2 { 4 } else { 3 });
    for row in grid.rows() {
        model.post(all_different(row));
        model.post((row[0] - row[1]).abs().ne(rng.i64(2..5)));
        model.post(row[rng.usize(..len)].ne(rng.i64(0..6)));
        if rng.bool() {
            model.post((row[0] + row[1]).ne(row[2]));
        }
    }
    for column in grid.columns() {
        match rng.u8(..3) {
            0 => model.post(all_different(&column)),
            1 => model.post((column[0] + column[1]).ne(rng.i64(2..5))),
            _ => model.post(column[0].ne(1) | column[layers - 1].ne(2)),
        }
    }
    model
}

pub(crate) fn any_model(rng: &mut Rng) -> Model {
    [layered, banded, banded, random_cover, random_model, random_flattened_model][rng.usize(..6)](
        rng,
    )
}

/// A method that is forced on a wide domain may try every value.
fn is_narrow(model: &Model) -> bool {
    model.variables.iter().all(|var| var.domain.size() < 200)
}

/// A solver with some methods off, which uses the others even on a small model.
pub(super) fn any_solver<'m>(model: &'m Model, rng: &mut Rng) -> Solver<'m> {
    let levels = [Simd::Portable, Simd::Avx2, Simd::Avx512];
    let simd = Some(levels[rng.usize(..3)]).filter(|simd| simd.is_available());
    let mut solver = model.solver().threads(rng.usize(1..4)).simd(simd.unwrap_or(Simd::Portable));
    solver.settings.without.extend(HELPERS.iter().filter(|_| rng.u8(..5) < 2));
    solver.settings.hash_mask = [0, 3, u64::MAX][rng.usize(..3)];
    let mut solver = solver.memory([0, 600, 1 << 20, 1 << 20][rng.usize(..4)]);
    if is_narrow(model) {
        solver.settings.costs.overhead = [1.0, 1e-3, 1e-5, 1e-5][rng.usize(..4)];
        solver.settings.costs.longest_trial = [0.0, 2e3, f64::INFINITY][rng.usize(..3)];
        // Mostly one method bids, and otherwise several race.
        let (only, is_race) = (BIDDERS[rng.usize(..BIDDERS.len())], rng.u8(..4) == 0);
        let all = BIDDERS.into_iter().chain([Method::Search]);
        let is_off = |method: &Method| if is_race { rng.u8(..5) < 2 } else { *method != only };
        solver.settings.without.extend(all.filter(is_off));
        // The permanent seldom bids, so lifted counting and cliques share its turns.
        if !solver.settings.allows(Method::Permanent) {
            solver.settings.without.extend([Method::Lifted, Method::Clique]);
        }
    }
    solver
}

#[test]
fn every_combination_of_methods_agrees_with_brute_force() {
    let mut all = Stats::default();
    for seed in seeds(400) {
        let rng = &mut Rng::with_seed(seed);
        let model = any_model(rng);
        let expected = brute_force(&model).len();
        let mut solvers: Vec<_> = (0..8).map(|_| any_solver(&model, rng)).collect();
        // The cache is one bidder of many, and few models repeat their subproblems.
        let cached = [600, 1 << 20].map(|bytes| any_solver(&model, rng).memory(bytes));
        for mut solver in cached.into_iter().filter(|_| is_narrow(&model)) {
            solver.settings.without.retain(|method| HELPERS.contains(method));
            solvers.push(solver.only(Method::Cache));
        }
        for solver in solvers {
            let (count, stats) = (solver.count().unwrap(), solver.stats());
            assert_eq!(count, expected, "seed {seed}, {stats:?}:\n{model}");
            assert!(stats.methods.iter().all(|&method| solver.settings.allows(method)));
            all.absorb(&stats);
        }
    }
    assert!(all.cache_hits > 1000 && all.cache_evictions > 1000, "{all:?}");
    for method in BIDDERS.into_iter().chain(HELPERS).chain([Method::Lifted]) {
        assert!(all.methods.contains(&method), "{method} was never used");
    }
}

pub(super) fn unit_counts(solver: &Solver<'_>, units: &[WorkUnit]) -> Vec<Count> {
    let counts = Mutex::new(BTreeMap::new());
    let done =
        |at, count: &Count| assert!(counts.lock().unwrap().insert(at, count.clone()).is_none());
    solver.count_units(units, done).unwrap();
    let counts = counts.into_inner().unwrap();
    assert_eq!(counts.len(), units.len());
    counts.into_values().collect()
}

#[test]
fn units_add_up_whoever_counts_them() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let model = any_model(rng);
        let units = model.solver().work_units().unwrap();
        let other =
            model.solver().threads(7).memory(1).without(Method::Lanes).work_units().unwrap();
        assert_eq!(format!("{units:?}"), format!("{other:?}"));
        let shards = units.chunks(units.len().div_ceil(3));
        let total: Count =
            shards.flat_map(|shard| unit_counts(&any_solver(&model, rng), shard)).sum();
        assert_eq!(total, brute_force(&model).len(), "seed {seed}:\n{model}");
    }
}

/// At some of these sizes, `lifted` begins with forecasts far below the kernel's bid.
#[test]
fn long_enumerations_get_many_units_and_their_symmetry() {
    for size in 18..=22 {
        let units = super::question_tests::queens(size, 1, &[]).solver().work_units().unwrap();
        assert!(units.len() >= 256, "{size} queens have {} units", units.len());
        assert!(units.iter().any(|unit| *unit.weight() == 8_usize), "{size} queens");
    }
}

/// The cache's first forecasts are far too low here, and a sweep would repeat its work in each unit.
#[test]
fn long_sweeps_get_one_unit() {
    for size in [20, 24] {
        let mut model = Model::new();
        let xs = model.vars("Xs", size * size, 0..=1);
        for (a, b) in pairs(size * size) {
            if (a / size).abs_diff(b / size) <= 1 && (a % size).abs_diff(b % size) <= 1 {
                model.post((xs[a] + xs[b]).le(1));
            }
        }
        assert_eq!(model.solver().work_units().unwrap().len(), 1, "{size}");
    }
}

/// A log of another release may restrict any counted variables, in any way.
#[test]
fn arbitrary_units_get_their_own_counts() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let model = any_model(rng);
        let (counted, solutions) = (model.counted(), brute_force(&model));
        let (mut units, mut expected) = (Vec::new(), Vec::new());
        for weight in 1..12_usize {
            let places: Vec<_> = (0..counted.len()).filter(|_| rng.u8(..4) == 0).collect();
            let allowed = |at| (at, Domain::from([rng.i64(0..4)]).complement());
            let allowed: Vec<_> = places.into_iter().map(allowed).collect();
            let suits =
                |values: &&Vec<i64>| allowed.iter().all(|(at, to)| to.contains(values[*at]));
            expected.push(Count::from(weight * solutions.iter().filter(suits).count()));
            let restrictions = allowed.into_iter().map(|(at, domain)| (counted[at], domain));
            units.push(WorkUnit::new(restrictions.collect(), weight.into()));
        }
        assert_eq!(
            unit_counts(&any_solver(&model, rng), &units),
            expected,
            "seed {seed}:\n{model}"
        );
    }
}

#[test]
fn samples_are_uniform() {
    let mut checked = 0;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let model = any_model(rng);
        let solutions = brute_force(&model);
        if solutions.len() > 60 {
            continue;
        }
        let (each, counted) = (40, model.counted());
        let mut seen: BTreeMap<_, _> =
            solutions.iter().map(|values| (values.clone(), 0.0)).collect();
        let mut samples = any_solver(&model, rng).seed(seed).samples().unwrap();
        for sample in samples.by_ref().take(each * solutions.len()) {
            *seen.get_mut(&sample.unwrap().values(&counted)).expect("a sample is a solution") +=
                1.0;
        }
        assert_eq!(samples.next().is_none(), solutions.is_empty());
        let chi_square: f64 = seen.values().map(|n| (n - each as f64).powi(2) / each as f64).sum();
        let freedom = solutions.len() as f64;
        assert!(chi_square <= freedom + 6.0 * (2.0 * freedom).sqrt(), "seed {seed}:\n{model}");
        checked += usize::from(solutions.len() > 5);
    }
    assert!(checked > 20);
}

fn coloured_path(len: usize) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let colours = model.vars("Cs", len, 1..=3);
    colours.windows(2).for_each(|pair| model.post(pair[0].ne(pair[1])));
    (model, colours)
}

#[test]
fn a_long_path_needs_no_deep_stack_and_little_memory() {
    let (model, _) = coloured_path(20_000);
    let expected = Count::from(3_u32) * Count::product_of(vec![2_u32.into(); 19_999]);
    let solver = model.solver().only(Method::Cache).memory(1 << 20);
    assert_eq!(solver.count(), Ok(expected));
    assert!(solver.stats().cache_evictions > 0);
}

#[test]
fn samples_of_a_huge_count_repeat_by_seed_and_spread_evenly() {
    let (model, colours) = coloured_path(200);
    let draw = |solver: Solver<'_>| -> Vec<_> {
        solver.samples().unwrap().take(300).map(|sample| sample.unwrap().values(&colours)).collect()
    };
    let samples = draw(model.solver().seed(5).threads(1));
    assert_eq!(samples, draw(model.solver().seed(5).threads(3)));
    assert_ne!(samples, draw(model.solver().seed(6)));
    for place in [0, 100, 199] {
        assert!((65..135).contains(&samples.iter().filter(|values| values[place] == 1).count()));
    }
}

#[test]
fn a_model_with_nothing_to_choose_has_one_unit() {
    let model = Model::new();
    assert_eq!(unit_counts(&model.solver(), &model.solver().work_units().unwrap()), [Count::ONE]);
}

#[test]
fn a_satisfied_clause_has_another_key_than_an_open_one() {
    let mut model = Model::new();
    let bits = model.vars("Bs", 4, 0..=1);
    model.post(any(bits.iter().map(|bit| bit.is_true())));
    let solver = model.solver().only(Method::Cache).without(Method::Symmetry);
    assert_eq!(solver.count().unwrap(), 15);
    assert!(solver.stats().cache_stores > 0);
}

#[test]
fn the_whole_64_bit_range_is_counted_exactly() {
    let mut model = Model::new();
    model.vars("Xs", 2, i64::MIN..=i64::MAX);
    assert_eq!(model.count().unwrap().to_string(), "340282366920938463463374607431768211456");
}

/// Permutations in which no neighbours are consecutive: 14! times a share near 1/e².
fn scattered_permutations(len: usize) -> Model {
    let mut model = Model::new();
    let xs = model.vars("Xs", len, 1..=len);
    model.post(all_different(&xs));
    xs.windows(2).for_each(|pair| model.post((pair[0] - pair[1]).abs().ne(1)));
    model
}

#[test]
fn an_estimate_is_near_the_count() {
    let model = scattered_permutations(14);
    let exact = model.count().unwrap();
    assert_eq!(exact, 11_661_506_218_u64);
    let estimate = model.solver().only(Method::Search).estimate().unwrap();
    assert!(estimate.exact.is_none() && (estimate.count / exact.to_f64() - 1.0).abs() < 0.25);
    assert_eq!(scattered_permutations(6).solver().estimate().unwrap().exact, Some(90_u32.into()));
}

#[test]
fn a_cancelled_count_gives_no_number_in_any_method() {
    let model = scattered_permutations(40);
    for method in [Method::Sweep, Method::Cache, Method::Lanes, Method::Search] {
        let solver = model.solver().only(method).time_limit(std::time::Duration::from_millis(50));
        assert_eq!(solver.count(), Err(Error::Stopped));
    }
}

#[test]
fn progress_rises_to_one() {
    let (model, shares) = (scattered_permutations(10), std::sync::Arc::new(Mutex::new(Vec::new())));
    let noted = shares.clone();
    let mut solver = model.solver().only(Method::Search);
    solver.settings.costs.longest_trial = 0.0;
    let solver = solver.on_progress(move |share| noted.lock().unwrap().push(share));
    assert_eq!(solver.count().unwrap(), 479_306);
    let shares = shares.lock().unwrap();
    assert!(shares.len() > 10 && shares.is_sorted() && shares.last() == Some(&1.0));
}

#[test]
fn a_forced_method_counts_or_says_why_it_cannot() {
    let model = scattered_permutations(7);
    for method in [Method::Lanes, Method::Sweep, Method::Cache, Method::Search] {
        let solver = model.solver().only(method).without(Method::Symmetry);
        assert_eq!(solver.count().unwrap(), 646);
        assert!(
            matches!(&solver.stats().plan[..], [line] if line.starts_with(&method.to_string()))
        );
    }
    let refusal = |solver: Solver<'_>| solver.count().unwrap_err().to_string();
    assert!(refusal(model.solver().only(Method::Permanent)).contains("needs one all-different"));
    assert!(refusal(model.solver().only(Method::Symmetry)).contains("cannot count alone"));
    assert!(refusal(model.solver().only(Method::Join).without(Method::Join)).contains("off"));
}

#[test]
fn hidden_variables_with_few_neighbours_leave_the_kernel_its_work() {
    for (spares, top) in [(1, 8), (2, 4), (2, 3)] {
        let mut model = scattered_permutations(7);
        let xs = model.counted();
        model.label(&xs);
        let hidden = model.vars("Hs", spares, 1..=top);
        hidden.iter().for_each(|&spare| xs[..3].iter().for_each(|&x| model.post(spare.ne(x))));
        hidden.windows(2).for_each(|pair| model.post(pair[0].lt(pair[1])));
        let leaves_room = |solution: &Solution| {
            top - solution.values(&xs[..3]).iter().filter(|&&value| value <= top as i64).count()
                >= spares
        };
        let expected = model
            .solutions()
            .unwrap()
            .map(Result::unwrap)
            .inspect(|found| assert!(leaves_room(found)));
        assert_eq!(model.solver().only(Method::Lanes).count().unwrap(), expected.count());
    }
}

#[test]
fn firm_plans_that_overrun_take_turns_and_end() {
    let mut model = Model::new();
    let rows = model.vars("Qs", 12, 1..=12);
    for slope in -1..=1 {
        model.post(all_different(rows.iter().zip(0..).map(|(&row, at)| row + slope * at)));
    }
    for threads in [1, 2] {
        let mut solver = model.solver().threads(threads).without(Method::Symmetry);
        solver.settings.costs.longest_trial = 1e4;
        assert_eq!(solver.count().unwrap(), 14_200_u32);
        let plan = solver.stats().plan.join("\n");
        let lanes = plan.lines().find(|line| line.starts_with("lanes:")).unwrap();
        assert!(lanes.ends_with("after a trial of 0.01 ms"), "{plan}");
    }
}
