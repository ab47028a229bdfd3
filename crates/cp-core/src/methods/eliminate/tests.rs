//! Models that are too large for brute force, and so reach slices, sparse joins, packed numbers and
//! patterns. The cache, which shares none of that, gives their answers.

use super::network::Network;
use super::pass::{Course, Pass};
use super::schedule::Schedule;
use crate::algebra::{Goal, Question};
use crate::base::{Settings, Stop};
use crate::compile::{Purpose, compile};
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;
use crate::*;
use fastrand::Rng;

/// Each variable is tied to a few of those just before it.
fn edges(len: usize, reach: usize, rng: &mut Rng) -> Vec<[usize; 2]> {
    let pairs = (1..len).flat_map(|late| [late; 2]);
    pairs.map(|late| [rng.usize(late.saturating_sub(reach)..late), late]).collect()
}

/// A Markov network whose weights may be zero, past 64 bits, or too far apart for doubles.
fn network(rng: &mut Rng) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let xs: Vec<_> = (0..13).map(|at| model.var(&format!("X{at}"), 0..rng.i64(2..4))).collect();
    let rare: Fraction = ["1", "1e-12", "1e25", "1e-200"][rng.usize(..4)].parse().unwrap();
    for [a, b] in edges(xs.len(), 6, rng) {
        let weight = |rng: &mut Rng| match rng.u8(..30) {
            0 => Fraction::ZERO,
            1 => rare.clone(),
            small => Fraction::from(u32::from(small)),
        };
        let rows: Vec<_> = (0..9).map(|row| ([row / 3, row % 3], weight(rng))).collect();
        model.weight([xs[a], xs[b]], rows);
    }
    (model, xs)
}

/// Few of the combinations of its wide domains are allowed.
fn sparse_relations(rng: &mut Rng) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let xs = model.vars("Xs", 9, 0..40);
    let solutions: Vec<_> = (0..60).map(|_| [0; 9].map(|_| rng.i64(0..40))).collect();
    for start in 0..9 {
        let scope = [start, (start + 1) % 9, (start + rng.usize(2..5)) % 9];
        let rows = solutions.iter().map(|values| scope.map(|at| values[at]));
        model.post(tuples_in([scope.map(|at| xs[at])], rows));
    }
    model.weight([xs[0]], (0..40).map(|value| ([value], rng.u64(1..))));
    (model, xs)
}

/// Its colours are interchangeable, unless one rule tells them apart.
fn colouring(rng: &mut Rng) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let xs = model.vars("Xs", 9, 0..rng.i64(6..9));
    edges(xs.len(), 4, rng).into_iter().for_each(|[a, b]| model.post(xs[a].ne(xs[b])));
    model.post(all_different(&xs[2..6]));
    if rng.u8(..4) == 0 {
        model.post(xs[1].le(xs[3]));
    }
    (model, xs)
}

/// Sums and clauses that become chains, with some witnesses.
fn chains(rng: &mut Rng) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let mut xs = model.vars("Xs", 14, 0..=1);
    let factors: Vec<_> = (0..11).map(|_| rng.i64(-2..4)).collect();
    model.post(scalar_product(factors, &xs[..11], Relation::Le, rng.i64(2..6)));
    model.post(any(xs[3..].iter().map(|x| x.eq(rng.i64(0..2)))));
    edges(xs.len(), 3, rng).into_iter().step_by(3).for_each(|[a, b]| model.post(xs[a].le(xs[b])));
    xs.retain(|_| rng.u8(..8) > 0);
    model.label(&xs);
    (model, xs)
}

fn is_near(found: &Fraction, expected: &Fraction) -> bool {
    !expected.is_zero() && ((found.clone() / expected).to_f64() - 1.0).abs() < 1e-12
}

#[test]
fn every_question_has_the_answer_of_the_cache() {
    for seed in 0..48 {
        let rng = &mut Rng::with_seed(seed);
        let (model, xs) = [network, sparse_relations, colouring, chains][seed as usize % 4](rng);
        let other = model.solver().threads(1).only(Method::Cache);
        let is_float = rng.bool();
        let mut solver = model.solver().threads(rng.usize(1..4)).only(Method::Eliminate);
        solver.settings.costs.overhead = 1e-3;
        let solver = solver.float(is_float).without(Method::Symmetry);
        let check = |found: &Fraction, expected: &Fraction| {
            assert!(found == expected || is_float && is_near(found, expected), "seed {seed}");
        };
        let total = other.weighted_count().unwrap();
        check(&solver.weighted_count().unwrap(), &total);
        if total.is_zero() {
            continue;
        }
        let statistic = || xs[1] + 2 * xs[4];
        check(&solver.mean(statistic()).unwrap(), &other.mean(statistic()).unwrap());
        let [found, expected] =
            [&solver, &other].map(|own| own.weighted_count_by([statistic()]).unwrap());
        assert!(found.keys().eq(expected.keys()), "seed {seed}");
        found.iter().for_each(|(key, weight)| check(weight, &expected[key]));
        let [found, expected] = [&solver, &other].map(|own| own.likeliest().unwrap().unwrap().1);
        check(&found, &expected);
        let [found, expected] = [&solver, &other].map(|own| own.weighted_marginals(&xs).unwrap());
        for (&x, value) in xs.iter().flat_map(|x| (0..40).map(move |value| (x, value))) {
            check(&found.of(x, value), &expected.of(x, value));
        }
    }
}

/// The independent sets of the graph that joins each of `side` vertices to each of as many others.
fn bipartite(side: usize) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let xs = model.vars("Xs", 2 * side, 0..=1);
    for a in 0..side {
        (side..2 * side).for_each(|b| model.post((xs[a] + xs[b]).le(1)));
    }
    (model, xs)
}

#[test]
fn slices_keep_the_total_the_marginals_and_the_chances() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 7, 0..3);
    for (a, b) in base::pairs(7) {
        model.weight([xs[a], xs[b]], [([0, 0], 2), ([1, 2], 1 + (a + b) as u32 % 3)]);
    }
    let solver = |bytes| model.solver().only(Method::Eliminate).memory(bytes);
    let expected = model.solver().only(Method::Search).weighted_marginals(&xs).unwrap();
    // The first table alone would take 5,832 bytes.
    assert_eq!(&solver(1000).weighted_count().unwrap(), expected.count());
    let found = solver(5800).weighted_marginals(&xs).unwrap();
    xs.iter().for_each(|&x| assert_eq!(found.values(x), expected.values(x)));
    let samples: Vec<_> = solver(5800).samples().unwrap().take(600).map(Result::unwrap).collect();
    for &x in &xs {
        let chance = (expected.of(x, 0) / expected.count()).to_f64();
        let share = samples.iter().filter(|sample| sample[x] == 0).count() as f64 / 600.0;
        assert!((share - chance).abs() < 0.08, "{share} is not {chance}");
    }
}

/// A trial has only a part of the memory while another method leads.
#[test]
fn a_pass_that_ran_out_of_room_finds_the_marginals_with_more() {
    let stop = &Stop::default();
    let problem = compile(&bipartite(5).0, Purpose::SAMPLE, stop).unwrap();
    let Ok(engine) = Engine::new(problem.into(), stop) else { panic!("it has solutions") };
    let free = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
    let graph = ConstraintGraph::new(&engine, free.collect());
    let goal = &Goal::Marginals(graph.vars[..].into());
    let question = Question { goal: goal.clone(), ..Question::default() };
    let network = &Network::new(&engine, &graph, &question, f64::INFINITY).unwrap();
    let order = Vec::from_iter(0..network.vertices.len() as u32);
    let schedule = &Schedule::new(network, &order, None, goal);
    let advance = |pass: &mut Pass, memory| {
        let settings = &Settings { memory, ..Settings::default() };
        pass.advance(Course { network, schedule, goal, settings, stop }, f64::INFINITY).ok()
    };
    for memory in (0..).step_by(100) {
        let pass = &mut Pass::default();
        let has_room = advance(pass, memory).is_some();
        let marginals = advance(pass, usize::MAX).unwrap().marginals;
        for &var in &graph.vars {
            let found = [0, 1].map(|value| marginals[&(var, value)].clone().into_count());
            assert_eq!(found, [47_u32, 16].map(Count::from), "{memory} bytes");
        }
        if has_room {
            break;
        }
    }
}

#[test]
fn threads_share_a_table_and_a_stop_ends_it() {
    let (model, _) = bipartite(13);
    let mut solver = model.solver().only(Method::Eliminate).threads(3);
    solver.settings.costs.overhead = 1e-3;
    assert_eq!(solver.count().unwrap(), (2 << 13) - 1);
    let mut model = Model::new();
    let xs = model.vars("Xs", 18, 0..5);
    base::pairs(18).for_each(|(a, b)| model.post((xs[a] + 2 * xs[b]).ne(1)));
    let solver = model.solver().only(Method::Eliminate);
    let limit = std::time::Duration::from_millis(100);
    assert_eq!(solver.time_limit(limit).count(), Err(Error::Stopped));
}

#[test]
fn joined_tables_give_the_same_floats_on_any_number_of_threads() {
    for seed in 0..12 {
        let (model, _) =
            [sparse_relations, colouring][seed as usize % 2](&mut Rng::with_seed(seed));
        let [alone, shared] = [1, 3].map(|threads| {
            let mut solver = model.solver().only(Method::Eliminate).float(true).threads(threads);
            solver.settings.costs.overhead = 1e-4;
            solver.weighted_count().unwrap()
        });
        let exact = model.solver().only(Method::Cache).weighted_count().unwrap();
        assert!(alone == shared && (alone == exact || is_near(&alone, &exact)), "seed {seed}");
    }
}

#[test]
fn a_clique_of_many_colours_takes_one_pattern() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 14, 1..=30);
    base::pairs(14).for_each(|(a, b)| model.post(xs[a].ne(xs[b])));
    let expected: Count = (17..=30_u32).map(Count::from).product();
    assert_eq!(model.solver().only(Method::Eliminate).count(), Ok(expected));
}

#[test]
fn values_that_are_not_listed_count_as_if_they_were() {
    for seed in 0..20 {
        let (rng, mut model) = (&mut Rng::with_seed(seed), Model::new());
        let xs = model.vars("Xs", 7, 1..=rng.i64(32..40));
        edges(xs.len(), 3, rng).into_iter().for_each(|[a, b]| model.post(xs[a].ne(xs[b])));
        let flaws = [xs[0].ne(3), xs[1].ne(xs[2] + 1), all_different(&xs[2..5])];
        flaws.into_iter().filter(|_| rng.u8(..4) == 0).for_each(|flaw| model.post(flaw));
        let count = |method: Method| model.solver().only(method).count().unwrap();
        assert_eq!(count(Method::Eliminate), count(Method::Sweep), "seed {seed}:\n{model}");
    }
    let mut cycle = Model::new();
    let xs = cycle.vars("Xs", 4, 0..=1_000_000_000);
    cycle.post_all((0..4).map(|at| xs[at].ne(xs[(at + 1) % 4])));
    let count = cycle.solver().only(Method::Eliminate).count().unwrap();
    assert_eq!(count, 10_u128.pow(36) + 10_u128.pow(9));
}

#[test]
fn what_is_too_wide_is_refused_with_the_cause() {
    let refusal = bipartite(70).0.solver().only(Method::Eliminate).count().unwrap_err();
    assert!(refusal.to_string().contains("too wide"), "{refusal}");
}
