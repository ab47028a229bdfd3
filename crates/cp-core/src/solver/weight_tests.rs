//! Every question about weights, under every method, against a weighted brute force.

use super::count_tests::{any_solver, seeds};
use super::question_tests::{queens, some_model};
use crate::testing::brute_force;
use crate::*;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// A model with factors, and its solutions with their weights.
struct Case {
    model: Model,
    /// The counted variables, and those of them whose values are small.
    vars: Vec<Var>,
    narrow: Vec<usize>,
    solutions: Vec<(Vec<i64>, Fraction)>,
}

fn any_weight(rng: &mut Rng) -> Fraction {
    match rng.u8(..12) {
        0 => Fraction::ZERO,
        1 => Fraction::new(rng.u128(1..), rng.u64(1..)),
        2 => Fraction::from(rng.u64(1 << 40..)),
        3..6 => Fraction::new(rng.u32(1..9), rng.u32(1..9)),
        _ => Fraction::from(rng.u32(1..4)),
    }
}

impl Case {
    fn new(rng: &mut Rng) -> Self {
        let mut model = some_model(rng);
        model.objectives.clear();
        let (vars, listed) = (model.counted(), brute_force(&model));
        let is_narrow = |at: &usize| {
            let domain = model.declared(vars[*at]);
            domain.size() < 200 && domain.values().all(|value| value.unsigned_abs() < 200)
        };
        let narrow: Vec<_> = (0..vars.len()).filter(is_narrow).collect();
        let mut factors = Vec::<(Vec<usize>, BTreeMap<Vec<i64>, Fraction>)>::new();
        // The same weights on every variable keep some of the model's symmetries.
        if rng.u8(..4) == 0 {
            let rows: BTreeMap<_, _> = (0..3).map(|value| (vec![value], any_weight(rng))).collect();
            factors.extend(narrow.iter().map(|&at| (vec![at], rows.clone())));
        }
        for _ in 0..rng.usize(usize::from(factors.is_empty())..4) {
            let arity = if narrow.is_empty() { 0 } else { [0, 1, 1, 1, 2, 2, 3][rng.usize(..7)] };
            let scope: Vec<_> = (0..arity).map(|_| narrow[rng.usize(..narrow.len())]).collect();
            let row = |_| {
                let value = |&at: &usize| {
                    let values: Vec<_> = model.declared(vars[at]).values().chain([7]).collect();
                    values[rng.usize(..values.len())]
                };
                (scope.iter().map(value).collect(), any_weight(rng))
            };
            let rows = (0..[1, 3, 20][scope.len() % 3]).map(row).collect();
            factors.push((scope, rows));
        }
        for (scope, rows) in &factors {
            model.weight(scope.iter().map(|&at| vars[at]), rows.clone());
        }
        let weighed = listed.into_iter().map(|values| {
            let weights = factors.iter().filter_map(|(scope, rows)| {
                rows.get(&Vec::from_iter(scope.iter().map(|&at| values[at]))).cloned()
            });
            let weight = weights.product();
            (values, weight)
        });
        Self { solutions: weighed.collect(), model, vars, narrow }
    }

    fn total(&self) -> Fraction {
        self.total_where(|_| true)
    }

    fn total_where(&self, holds: impl Fn(&[i64]) -> bool) -> Fraction {
        self.solutions.iter().filter(|own| holds(&own.0)).map(|own| own.1.clone()).sum()
    }

    fn table<K: Ord>(&self, key: impl Fn(&[i64]) -> K) -> BTreeMap<K, Fraction> {
        let mut table = BTreeMap::<K, Fraction>::new();
        for (values, weight) in self.solutions.iter().filter(|own| !own.1.is_zero()) {
            *table.entry(key(values)).or_default() += weight;
        }
        table
    }

    /// An expression over the counted variables, and the same as a function of their values.
    fn statistic(&self, rng: &mut Rng) -> (Expr, impl Fn(&[i64]) -> i64 + use<>) {
        let (share, is_squared) = (rng.u8(1..5), rng.u8(..5) == 0);
        let terms =
            self.narrow.iter().map(|&at| (rng.i64(-3..4) * i64::from(rng.u8(..4) < share), at));
        let terms: Vec<_> = terms.filter(|term| term.0 != 0).collect();
        let expr = terms.iter().map(|&(factor, at)| factor * self.vars[at]).sum::<Expr>() + 2;
        let value = move |values: &[i64]| {
            let sum = terms.iter().map(|&(factor, at)| factor * values[at]).sum::<i64>() + 2;
            if is_squared { sum.abs() } else { sum }
        };
        (if is_squared { expr.abs() } else { expr }, value)
    }
}

/// Checks each of some random cases with a few random solvers, a third of which round.
fn for_each_solver(count: u64, mut check: impl FnMut(&Case, &Solver, &mut Rng, &str)) -> Stats {
    let mut all = Stats::default();
    for seed in seeds(count) {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng);
        for _ in 0..4 {
            let mut solver = any_solver(&case.model, rng).float(rng.u8(..3) == 0);
            // Without room for two states, a sweep takes every digit of every weight apart.
            if case.model.factors.len() > 4 {
                solver = solver.memory(1 << 20);
            }
            let (without, float) = (&solver.settings.without, solver.settings.float);
            let context =
                format!("seed {seed}, float {float}, without {without:?}:\n{}", case.model);
            check(&case, &solver, rng, &context);
            all.absorb(&solver.stats());
        }
    }
    all
}

#[track_caller]
fn assert_agrees(solver: &Solver, found: &Fraction, expected: &Fraction, context: &str) {
    let is_near =
        || !expected.is_zero() && ((found.clone() / expected).to_f64() - 1.0).abs() < 1e-10;
    let agrees = found == expected || solver.settings.float && is_near();
    assert!(agrees, "{found} is not {expected}: {context}");
}

#[track_caller]
fn assert_tables_agree<K: Ord + std::fmt::Debug>(
    solver: &Solver,
    found: &BTreeMap<K, Fraction>,
    expected: &BTreeMap<K, Fraction>,
    context: &str,
) {
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "{context}");
    found.iter().for_each(|(key, own)| assert_agrees(solver, own, &expected[key], context));
}

#[test]
fn weighted_counts_agree_with_brute_force() {
    let all = for_each_solver(400, |case, solver, _, context| {
        assert_agrees(solver, &solver.weighted_count().unwrap(), &case.total(), context);
    });
    for method in
        [Method::Sweep, Method::Eliminate, Method::Cache, Method::Components, Method::Symmetry]
    {
        assert!(all.methods.contains(&method), "{method} was never used");
    }
}

#[test]
fn weighted_marginals_agree_with_brute_force() {
    for_each_solver(200, |case, solver, rng, context| {
        let places: Vec<_> = (0..case.vars.len()).filter(|_| rng.bool()).collect();
        let found = solver.weighted_marginals(places.iter().map(|&at| case.vars[at])).unwrap();
        assert_agrees(solver, found.count(), &case.total(), context);
        for at in places {
            let expected = case.table(|values| values[at]);
            assert_tables_agree(solver, found.values(case.vars[at]), &expected, context);
        }
    });
}

#[test]
fn joint_tables_agree_with_brute_force() {
    for_each_solver(150, |case, solver, rng, context| {
        let statistics: Vec<_> = (0..rng.usize(1..4)).map(|_| case.statistic(rng)).collect();
        let found = solver.weighted_count_by(statistics.iter().map(|own| own.0.clone())).unwrap();
        let key = |values: &[i64]| Vec::from_iter(statistics.iter().map(|own| own.1(values)));
        assert_tables_agree(solver, &found, &case.table(key), context);
    });
}

#[test]
fn means_agree_with_brute_force() {
    for_each_solver(200, |case, solver, rng, context| {
        let (expr, value) = case.statistic(rng);
        if case.total().is_zero() {
            return assert!(solver.mean(expr).is_err(), "{context}");
        }
        let terms = case.solutions.iter().map(|own| Fraction::from(value(&own.0)) * &own.1);
        let expected = terms.sum::<Fraction>() / case.total();
        assert_agrees(solver, &solver.mean(expr).unwrap(), &expected, context);
    });
}

#[test]
fn the_likeliest_solution_has_the_greatest_weight() {
    for_each_solver(200, |case, solver, _, context| {
        let (found, greatest) =
            (solver.likeliest().unwrap(), case.solutions.iter().map(|own| &own.1).max());
        assert_eq!(found.is_some(), greatest.is_some(), "{context}");
        let Some(((solution, weight), greatest)) = found.zip(greatest) else { return };
        let values: Vec<_> = case.vars.iter().map(|&var| solution[var]).collect();
        assert!(case.solutions.contains(&(values, weight.clone())), "{context}");
        assert_agrees(solver, &weight, greatest, context);
    });
}

#[test]
fn samples_follow_the_weights() {
    let mut checked = 0;
    for_each_solver(100, |case, solver, _, context| {
        let (table, total, draws) = (case.table(<[i64]>::to_vec), case.total(), 600);
        if table.is_empty() {
            return assert!(solver.samples().unwrap().next().is_none(), "{context}");
        }
        if table.len() > 30 {
            return;
        }
        let mut seen = BTreeMap::<_, f64>::new();
        for sample in solver.samples().unwrap().take(draws).map(Result::unwrap) {
            *seen.entry(Vec::from_iter(case.vars.iter().map(|&var| sample[var]))).or_default() +=
                1.0;
        }
        assert!(seen.keys().all(|values| table.contains_key(values)), "{context}");
        for (values, weight) in &table {
            let expected = (weight.clone() / &total).to_f64() * draws as f64;
            let error = seen.get(values).unwrap_or(&0.0) - expected;
            assert!(error.abs() <= 5.0 * expected.sqrt() + 3.0, "{values:?}: {context}");
        }
        checked += 1;
    });
    assert!(checked > 60);
}

#[test]
fn units_add_up_to_the_weighted_count() {
    for_each_solver(100, |case, solver, _, context| {
        let sum = Mutex::new(Count::ZERO);
        let add = |_, count: &Count| *sum.lock().unwrap() += count.clone();
        solver.count_units(&solver.work_units().unwrap(), add).unwrap();
        let found = Fraction::new(sum.into_inner().unwrap(), case.model.weight_denominator());
        assert_eq!(found, case.total(), "{context}");
    });
}

#[test]
fn a_series_of_assumptions_agrees_with_brute_force() {
    let mut with_circuit = 0;
    for_each_solver(100, |case, solver, rng, context| {
        for _ in (0..12).filter(|_| !case.narrow.is_empty()) {
            let bound =
                |_| (case.narrow[rng.usize(..case.narrow.len())], rng.i64(0..4), rng.bool());
            let bounds: Vec<_> = (0..2).map(bound).collect();
            let constraint = |&(at, value, is_most): &(usize, i64, bool)| {
                if is_most { case.vars[at].le(value) } else { case.vars[at].ne(value) }
            };
            let expected =
                case.total_where(|values| {
                    bounds.iter().all(|&(at, value, is_most)| {
                        if is_most { values[at] <= value } else { values[at] != value }
                    })
                });
            let found = solver.assuming(bounds.iter().map(constraint)).weighted_count().unwrap();
            assert_agrees(solver, &found, &expected, context);
        }
        with_circuit += usize::from(solver.model.memo.lock().unwrap().circuit.is_some());
    });
    assert!(with_circuit > 20, "{with_circuit}");
}

#[test]
fn folds_find_and_count_the_optima() {
    let compilers = [Method::Sweep, Method::Eliminate, Method::Cache];
    let mut all = Stats::default();
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let mut case = Case::new(rng);
        case.model.factors.clear();
        let costs: Vec<_> =
            (0..rng.usize(1..3)).map(|_| (case.statistic(rng), rng.bool())).collect();
        for ((expr, _), is_gain) in &costs {
            if *is_gain {
                case.model.maximize(expr.clone())
            } else {
                case.model.minimize(expr.clone())
            }
        }
        let key = |values: &[i64]| {
            Vec::from_iter(
                costs
                    .iter()
                    .map(|((_, cost), is_gain)| cost(values) * if *is_gain { -1 } else { 1 }),
            )
        };
        let least = case.solutions.iter().map(|own| key(&own.0)).min();
        let optima = case.solutions.iter().filter(|own| Some(key(&own.0)) == least).count();
        for round in 0..4 {
            let (mut solver, model) = (any_solver(&case.model, rng), &case.model);
            // A fold seldom gets its turn, so each compiler is given a try alone.
            if let Some(own) =
                compilers.get(round).filter(|_| solver.settings.costs.overhead < 1e-4)
            {
                solver = solver.memory(1 << 20);
                let others = methods::BIDDERS.iter().map(|bidder| bidder.0);
                solver.settings.without = others.filter(|other| other != own).collect();
            }
            let Optimum { best, proven, .. } = solver.optimize(|_| {}).unwrap();
            let best = best.map(|best| Vec::from_iter(case.vars.iter().map(|&var| best[var])));
            assert!(proven && best.as_deref().map(key) == least, "seed {seed}:\n{model}");
            assert!(best.is_none_or(|best| case.solutions.iter().any(|own| own.0 == best)));
            all.absorb(&solver.stats());
            assert_eq!(solver.optimal(true).count().unwrap(), optima, "seed {seed}:\n{model}");
        }
    }
    assert!(compilers.iter().all(|method| all.methods.contains(method)), "{all:?}");
}

#[test]
fn a_weight_breaks_the_symmetries_that_it_does_not_keep() {
    let mut model = queens(8, 1, &[]);
    model.weight([model.counted()[0]], [([1], 10)]);
    let mut solver = model.solver();
    solver.settings.costs.overhead = 1e-5;
    // Four of the 92 have a queen in that corner.
    assert_eq!(solver.weighted_count().unwrap(), Fraction::from(88 + 4 * 10));
}

#[test]
fn a_factor_weighs_only_what_a_solution_determines() {
    let mut model = Model::new();
    let (x, parity, below) = (model.var("X", 1..=5), model.var("P", 0..=1), model.var("B", 0..=4));
    model.post(parity.eq(x % 2) & below.lt(x));
    model.label([x]);
    model.weight([parity], [([1], "1/2")]);
    assert_eq!(model.weighted_count().unwrap(), Fraction::new(7, 2));
    assert_eq!(model.mean(parity).unwrap(), Fraction::new(3, 7));
    assert!(model.mean(below).unwrap_err().to_string().contains("does not determine"));
    assert!(model.count().unwrap_err().to_string().contains("weighted_count"));
    model.weight([below], [([0], 2)]);
    assert!(model.weighted_count().unwrap_err().to_string().contains("a factor weighs B"));
}

#[test]
fn a_constraint_has_a_mean_only_if_each_solution_determines_its_truth() {
    let mut model = Model::new();
    let (x, y, b) = (model.var("X", 0..=3), model.var("Y", 0..=3), model.var("B", 0..=1));
    model.post(x.le(y));
    model.label([x, b]);
    let hidden_choice = [y.eq(3).into(), x + y.eq(3), Expr::from(element_of(b + 1, [x, y]).eq(3))];
    let not_boolean = [(x | b).into(), Expr::from(Expr::from(!x).eq(b))];
    for expr in hidden_choice.into_iter().chain(not_boolean) {
        assert!(!model.solver().determines(&expr).unwrap(), "{expr:?}");
        assert!(model.mean(expr).unwrap_err().to_string().contains("does not determine"));
    }
    assert_eq!(model.mean(y.ge(x)).unwrap(), 1);
    assert_eq!(model.mean(b | x.eq(0)).unwrap(), Fraction::new(5, 8));
}

#[test]
fn a_float_keeps_its_digits_at_any_exponent() {
    let mut model = Model::new();
    let bits = model.vars("Bs", 3000, 0..=1);
    model.post_all(bits.windows(2).map(|pair| (pair[0] + pair[1]).le(1)));
    bits.iter().for_each(|&bit| model.weight([bit], [([0], "1/1000"), ([1], "1/7000")]));
    let (exact, solver) = (model.weighted_count().unwrap(), model.solver().float(true));
    assert_eq!(exact.to_f64(), 0.0);
    assert_agrees(&solver, &solver.weighted_count().unwrap(), &exact, "a chain");
}
