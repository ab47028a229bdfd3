//! Every network, in random orders, against brute force; and larger models against a plain
//! dynamic program that shares no code with the engine.

use super::extract::{Aim, Constraints, SMALL};
use super::network::Network;
use super::pass::Pass;
use super::program::Program;
use super::width::Outline;
use super::{backward, by_value};
use crate::base::{Settings, Stop};
use crate::compile::Purpose;
use crate::count::graph::Graph;
use crate::engine::Engine;
use crate::solver::count_tests::{any_model, seeds};
use crate::testing::brute_force;
use crate::testing::random_graphs::random_graph_model;
use crate::*;
use fastrand::Rng;
use std::collections::{BTreeMap, HashMap};

/// Line sums, quotas, degrees and different values, each alike but for a few random flaws.
fn nearly_symmetric(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let relation = [Relation::Eq, Relation::Eq, Relation::Le, Relation::Ge][rng.usize(..4)];
    let total = |rng: &mut Rng, usual: i64| usual + i64::from(rng.u8(..5) == 0);
    let xs: Vec<Var> = match rng.u8(..5) {
        0 => {
            let (rows, columns, top) = [(3, 4, 1), (4, 3, 1), (2, 3, 3), (2, 4, 2)][rng.usize(..4)];
            let grid = model.grid("X", rows, columns, 0..=top);
            grid.rows().for_each(|row| model.post(sum(row, relation, total(rng, 2))));
            grid.columns().for_each(|column| model.post(sum(column, Relation::Le, total(rng, 2))));
            grid.rows().flatten().copied().collect()
        }
        1 => {
            let (xs, degrees) = (model.vars("Es", 10, 0..=1), model.vars("Ds", 2, 1..=2));
            for vertex in 0..5 {
                let edges = pairs(5).zip(&xs).filter(|((a, b), _)| [*a, *b].contains(&vertex));
                let degree = degrees.get(vertex).map_or(total(rng, 2).into(), Expr::from);
                model.post(sum(edges.map(|edge| edge.1), relation, degree));
            }
            [xs, degrees].concat()
        }
        2 => {
            let (xs, counts) = (model.vars("Xs", 6, 1..=3), model.vars("Ns", 3, 1..=rng.i64(2..4)));
            if rng.bool() {
                model.post(global_cardinality(&xs, (1..).zip(&counts)));
            } else {
                for (value, count) in (1..).zip(&counts) {
                    let takers: Vec<_> = xs.iter().map(|x| model.reify(x.eq(value))).collect();
                    model.post(sum(takers, relation, count));
                }
                model.label(xs.iter().chain(&counts));
            }
            [xs, counts].concat()
        }
        3 => {
            let xs = model.vars("Xs", 4, 0..=rng.i64(3..8));
            model.post(all_different(&xs));
            for (x, at) in xs.iter().zip(0..).filter(|_| rng.bool()) {
                model.post(!x.is_in(at / 2 * 2..=at / 2 * 2 + 1));
            }
            xs
        }
        _ => {
            let xs = model.vars("Xs", 5, 1..=rng.i64(5..7));
            pairs(5).for_each(|(a, b)| model.post(xs[a].ne(xs[b])));
            for (a, b) in pairs(5).filter(|_| rng.u8(..4) == 0).collect::<Vec<_>>() {
                model.post(
                    [xs[a].lt(xs[b]), xs[a].ge(xs[b] + 2), (xs[a] - xs[b]).abs().ne(1)]
                        [rng.usize(..3)]
                    .clone(),
                );
            }
            xs
        }
    };
    let mut any = || xs[rng.usize(..xs.len())];
    let flaws = [any().le(any()), (any() + 2 * any() - any()).le(2), (any() * any()).ne(any() + 1)];
    flaws.into_iter().filter(|_| rng.u8(..5) == 0).for_each(|flaw| model.post(flaw));
    if rng.u8(..3) == 0 {
        model.label(xs.iter().filter(|_| rng.u8(..3) > 0));
    }
    model
}

/// Running totals and other sums over a few wider variables, with negative terms and slack.
fn linear(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let (len, span) = [(3, 17), (4, 7), (7, 2), (2, 80)][rng.usize(..4)];
    let domain = |rng: &mut Rng| (rng.i64(-3..3), rng.i64(span / 2..=span));
    let domains = (0..len).map(|at| (at, domain(rng))).collect::<Vec<_>>();
    let xs: Vec<_> = domains
        .into_iter()
        .map(|(at, (min, span))| model.var(&format!("X{at}"), min..=min + span))
        .collect();
    let weights: Vec<_> = xs.iter().map(|_| [1, 1, 2, 3, -1, -2, 4][rng.usize(..7)]).collect();
    for _ in 0..rng.usize(1..5) {
        let (end, sign) = (rng.usize(2..=len), [1, -1][rng.usize(..2)]);
        let weights = weights[..end].iter().map(|weight| weight * sign);
        let low = rng.i64(-span..2 * span);
        match rng.u8(..5) {
            0 => model.post(scalar_product(weights, &xs[..end], Relation::Eq, low)),
            1 => model.post(scalar_product(weights, &xs[..end], Relation::Le, low)),
            2 => model.post(scalar_product(weights, &xs[..end], Relation::Eq, xs[len - 1])),
            _ => {
                let total: Expr = weights.zip(&xs).map(|(weight, &x)| weight * x).sum();
                model.post(total.is_in(low..=low + rng.i64(1..=span + 2)));
            }
        }
    }
    if rng.u8(..3) == 0 {
        model.label(xs.iter().filter(|_| rng.u8(..3) > 0));
    }
    model
}

/// Calls `check` with each network of some random models, in a few orders.
fn for_each_program(
    count: u64,
    aim: impl for<'a> Fn(&'a [(i64, store::VarId)]) -> Aim<'a>,
    mut check: impl FnMut(&Case, &mut Rng),
) {
    for (seed, is_graph) in seeds(count).flat_map(|seed| [(seed, false), (seed, true)]) {
        let rng = &mut Rng::with_seed(seed);
        let make = [any_model, nearly_symmetric, nearly_symmetric, linear][rng.usize(..4)];
        let model = if is_graph { random_graph_model(rng) } else { make(rng) };
        let stop = Stop::default();
        let Ok(engine) = Engine::new(model.solver().problem(Purpose::COUNT, &stop).unwrap(), &stop)
        else {
            continue;
        };
        let (store, solutions) = (&engine.store, brute_force(&model));
        let graph =
            Graph::new(&engine, store.variables().filter(|&var| !store.is_fixed(var)).collect());
        let views: Vec<_> =
            model.counted().iter().map(|var| engine.problem.views[var.id()]).collect();
        let is_free = |at: &usize| !store.is_fixed(views[*at]) && store.size(views[*at]) < 100;
        let terms: Vec<_> =
            (0..views.len()).filter(is_free).map(|at| (rng.i64(-1..3).min(1), at)).collect();
        let statistic: Vec<_> = terms.iter().map(|&(factor, at)| (factor, views[at].var)).collect();
        let constraints = Constraints::new(&engine, &graph, aim(&statistic));
        let networks = [
            constraints.network(SMALL).ok(),
            constraints.network(3).ok(),
            by_value::network(&constraints),
        ];
        for network in networks.iter().flatten() {
            assert!(!network.infeasible || solutions.is_empty(), "seed {seed}:\n{model}");
            let outlines: Vec<_> =
                network.rules.iter().map(|rule| Outline::new(network, rule)).collect();
            let mut order: Vec<_> = (0..network.vars.len() as u32).collect();
            // Digits of very wide variables in a random order would never end.
            for _ in 0..usize::from(!network.infeasible && order.len() < 40) * 3 {
                let may_sort = matches!(constraints.aim, Aim::Count | Aim::Distribution(_));
                let mut settings = Settings { threads: rng.usize(1..4), ..Settings::default() };
                settings.testing.fixed_costs = [1.0, 1.0, 1e-9][rng.usize(..3)];
                settings.testing.hash_mask = [0, 3 << 62, u64::MAX, u64::MAX][rng.usize(..4)];
                if let Ok(program) = Program::new(network, &outlines, &order, may_sort, &stop) {
                    let context = format!("seed {seed}, order {order:?}:\n{model}");
                    let (engine, solutions, views, terms) =
                        (&engine, &solutions[..], &views[..], &terms[..]);
                    check(
                        &Case {
                            engine,
                            network,
                            program,
                            settings,
                            solutions,
                            views,
                            terms,
                            context,
                        },
                        rng,
                    );
                }
                if !network.is_ordered {
                    rng.shuffle(&mut order);
                }
            }
        }
    }
}

struct Case<'a> {
    engine: &'a Engine,
    network: &'a Network,
    program: Program,
    settings: Settings,
    /// The values of the counted variables in each solution, and those variables' views.
    solutions: &'a [Vec<i64>],
    views: &'a [store::View],
    /// The statistic: factors and places among the counted variables.
    terms: &'a [(i64, usize)],
    context: String,
}

impl Case<'_> {
    fn totals(&self, rng: &mut Rng) -> Vec<Count> {
        let memory = [0, 2000, 1 << 24, 1 << 24][rng.usize(..4)];
        let settings = Settings {
            memory: if self.program.steps.len() < 14 { memory } else { 1 << 24 },
            ..self.settings.clone()
        };
        let (mut pass, mut limit) = (Pass::new(&self.program), 100.0);
        while !pass.run(&self.program, &settings, &Stop::default(), limit) {
            limit *= 4.0;
        }
        pass.totals
    }
}

#[test]
fn counts_agree_with_brute_force_in_any_order() {
    let (mut sorted, mut pooled, mut by_value, mut with_sets) = (0, 0, 0, 0);
    for_each_program(
        600,
        |_| Aim::Count,
        |case, rng| {
            assert_eq!(
                case.totals(rng).into_iter().sum::<Count>(),
                case.solutions.len(),
                "{}",
                case.context
            );
            let steps = &case.program.steps;
            sorted += usize::from(steps.iter().any(|step| !step.sorts.is_empty()));
            pooled += usize::from(steps.iter().any(|step| step.largest_pool > 0));
            by_value += usize::from(case.network.is_ordered);
            with_sets +=
                usize::from(steps[..case.program.counted_end].iter().any(|step| step.is_hidden));
        },
    );
    assert!([sorted, pooled, by_value, with_sets].iter().all(|&cases| cases > 20));
}

#[test]
fn distributions_agree_with_brute_force() {
    for_each_program(
        200,
        |terms| Aim::Distribution(terms),
        |case, rng| {
            let mut expected = BTreeMap::<i128, Count>::new();
            for values in case.solutions {
                let score: i64 = case
                    .terms
                    .iter()
                    .map(|&(factor, at)| factor * case.views[at].inverse(values[at]))
                    .sum();
                *expected.entry(score.into()).or_default() += Count::ONE;
            }
            let found =
                (case.network.base_score..).zip(case.totals(rng)).filter(|term| !term.1.is_zero());
            assert_eq!(found.collect::<BTreeMap<_, _>>(), expected, "{}", case.context);
        },
    );
}

#[test]
fn marginals_agree_with_brute_force_even_from_checkpoints() {
    let mut checkpointed = 0;
    for_each_program(
        200,
        |_| Aim::Marginals,
        |case, rng| {
            let settings =
                Settings { memory: [12_000, 1 << 24][rng.usize(..2)], ..case.settings.clone() };
            let Some(found) =
                backward::marginals(case.network, &case.program, &settings, &Stop::default())
            else {
                return assert!(settings.memory < 1 << 24, "{}", case.context);
            };
            checkpointed += usize::from(settings.memory < 1 << 24);
            for (at, view) in
                case.views.iter().enumerate().filter(|view| !case.engine.store.is_fixed(*view.1))
            {
                for value in case.engine.store.values(*view).take(100) {
                    let count =
                        found.get(&(view.var, view.inverse(value))).cloned().unwrap_or_default();
                    assert_eq!(
                        count,
                        case.solutions.iter().filter(|values| values[at] == value).count(),
                        "{}",
                        case.context
                    );
                }
            }
        },
    );
    assert!(checkpointed > 50);
}

#[test]
fn paths_are_uniform_solutions() {
    let mut checked = 0;
    for_each_program(
        60,
        |_| Aim::Sample,
        |case, rng| {
            let (total, each) = (case.solutions.len(), 25);
            if !(2..=40).contains(&total) {
                return;
            }
            let paths = backward::paths(
                &case.program,
                (each * total, &total.into()),
                &case.settings,
                &Stop::default(),
                rng,
            );
            let (mut seen, mut engine) = (vec![0.0; total], case.engine.clone());
            for path in paths.unwrap() {
                assert!(
                    backward::assign(case.network, &path, &mut engine, rng),
                    "{}",
                    case.context
                );
                let values: Vec<_> =
                    case.views.iter().map(|&view| engine.store.value(view).unwrap()).collect();
                seen[case.solutions.iter().position(|own| *own == values).unwrap()] += 1.0;
                engine.store.pop_to(0);
            }
            let chi_square: f64 =
                seen.iter().map(|n| (n - each as f64).powi(2) / each as f64).sum();
            assert!(
                chi_square <= total as f64 + 8.0 * (2.0 * total as f64).sqrt(),
                "{}",
                case.context
            );
            checked += 1;
        },
    );
    assert!(checked > 30);
}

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

/// Cancels the run as soon as it has got further, as a kill would.
#[derive(Default)]
struct Fatal {
    bytes: std::sync::Mutex<Option<Vec<u8>>>,
    cancel: std::sync::Mutex<Cancel>,
}

impl Snapshots for Fatal {
    fn load(&self) -> Option<Vec<u8>> {
        self.bytes.lock().unwrap().clone()
    }

    fn is_due(&self) -> bool {
        true
    }

    fn save(&self, bytes: &[u8]) {
        if self.bytes.lock().unwrap().replace(bytes.to_vec()).is_none_or(|old| old != bytes) {
            self.cancel.lock().unwrap().cancel();
        }
    }
}

#[test]
fn a_sweep_that_is_stopped_again_and_again_goes_on_from_its_snapshots() {
    let mut model = Model::new();
    let grid = model.grid("Cells", 10, 10, 0..=1);
    for line in grid.rows().map(<[_]>::to_vec).chain(grid.columns()) {
        line.windows(2).for_each(|pair| model.post((pair[0] + pair[1]).le(1)));
    }
    let units = model.solver().work_units().unwrap();
    assert_eq!(units.len(), 1);
    let (kept, total) = (std::sync::Arc::new(Fatal::default()), std::sync::Mutex::new(Count::ZERO));
    let run = |threads: &usize| {
        let cancel = Cancel::new();
        *kept.cancel.lock().unwrap() = cancel.clone();
        let mut solver =
            model.solver().only(Method::Sweep).threads(1 + threads % 2).cancel_with(&cancel);
        solver.settings.testing.longest_trial = 0.0;
        solver
            .count_units_with(&units, Some(kept.clone()), |_, count| {
                *total.lock().unwrap() += count
            })
            .is_ok()
    };
    assert!((3..).contains(&(0..1000).find(run).unwrap()));
    assert_eq!(total.into_inner().unwrap(), 2_030_049_051_145_980_050_u64);
}
