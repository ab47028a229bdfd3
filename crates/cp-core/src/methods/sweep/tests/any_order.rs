//! Every network, in random orders, against brute force.

use super::super::extract::{Constraints, SMALL};
use super::super::network::Network;
use super::super::pass::Pass;
use super::super::program::Program;
use super::super::tape::Return;
use super::super::width::Outline;
use super::super::{by_value, marginals, samples};
use super::models::{linear, nearly_symmetric, terms};
use crate::algebra::{Algebra, Goal, Question, Valuation};
use crate::base::{Settings, Stop};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::count_tests::{any_model, seeds};
use crate::structure::graph::ConstraintGraph;
use crate::testing::brute_force;
use crate::testing::random_graphs::random_graph_model;
use crate::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

/// Calls `check` with each network of some random models, in a few orders.
fn for_each_program(
    count: u64,
    algebra: Algebra,
    goal: Goal,
    mut check: impl FnMut(&Case, &mut Rng),
) {
    for (seed, is_graph) in seeds(count).flat_map(|seed| [(seed, false), (seed, true)]) {
        let rng = &mut Rng::with_seed(seed);
        let make = [any_model, nearly_symmetric, nearly_symmetric, linear, terms][rng.usize(..5)];
        let model = if is_graph { random_graph_model(rng) } else { make(rng) };
        let stop = Stop::default();
        let Ok(engine) = Engine::new(model.solver().problem(Purpose::COUNT, &stop).unwrap(), &stop)
        else {
            continue;
        };
        let (store, solutions) = (&engine.store, brute_force(&model));
        let graph = ConstraintGraph::new(
            &engine,
            store.variables().filter(|&var| !store.is_fixed(var)).collect(),
        );
        let views: Vec<_> =
            model.counted().iter().map(|var| engine.problem.views[var.id()]).collect();
        let is_free = |at: &usize| !store.is_fixed(views[*at]) && store.size(views[*at]) < 100;
        let (mut valuation, _) = Valuation::new(algebra, false, &engine);
        for at in (0..views.len()).filter(is_free).filter(|_| algebra != Algebra::Total) {
            let ((min, max), var) = (store.bounds(views[at].var), views[at].var);
            if rng.u8(..4) > 0 {
                valuation.set_scores(var, rng.u64(1..3), if rng.bool() { min } else { max });
            }
        }
        let mut question = Question { valuation: valuation.into(), goal: goal.clone() };
        if let Goal::Marginals(_) = goal {
            let wanted = BTreeSet::from_iter(views.iter().map(|view| view.var));
            question.goal = Goal::Marginals(wanted.into_iter().collect());
        }
        let constraints = Constraints::new(&engine, &graph, &question);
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
                let may_sort = goal == Goal::Total;
                let mut settings = Settings { threads: rng.usize(1..4), ..Settings::default() };
                settings.costs.overhead = [1.0, 1.0, 1e-9][rng.usize(..3)];
                settings.hash_mask = [0, 3 << 62, u64::MAX, u64::MAX][rng.usize(..4)];
                if let Ok(program) = Program::new(network, &outlines, &order, may_sort, &stop) {
                    let context = format!("seed {seed}, order {order:?}:\n{model}");
                    let (engine, solutions, views, question) =
                        (&engine, &solutions[..], &views[..], &question);
                    check(
                        &Case {
                            engine,
                            network,
                            program,
                            settings,
                            solutions,
                            views,
                            question,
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
    question: &'a Question,
    context: String,
}

impl Case<'_> {
    /// Its settings, at times with so little memory that layers spill.
    fn short_of_memory(&self, rng: &mut Rng) -> Settings {
        let memory = [0, 2000, 12_000, 1 << 24][rng.usize(..4)];
        let memory = if self.program.steps.len() < 14 { memory } else { memory.max(12_000) };
        Settings { memory, ..self.settings.clone() }
    }

    fn pass(&self, rng: &mut Rng) -> Pass {
        let settings = self.short_of_memory(rng);
        let (mut pass, mut limit) = (Pass::new(&self.program), 100.0);
        while !pass.run(&self.program, &settings, &Stop::default(), limit).unwrap() {
            limit *= 4.0;
        }
        pass
    }
}

#[test]
fn counts_agree_with_brute_force_in_any_order() {
    let (mut sorted, mut pooled, mut by_value, mut with_sets, mut blocks) = (0, 0, 0, 0, 0);
    let mut spilled = 0;
    for_each_program(600, Algebra::Total, Goal::Total, |case, rng| {
        let pass = case.pass(rng);
        blocks += pass.stepper.blocks;
        spilled += usize::from(pass.stepper.spilled > 2);
        assert_eq!(pass.total.count(), case.solutions.len(), "{}", case.context);
        let steps = &case.program.steps;
        sorted += usize::from(steps.iter().any(|step| !step.sorts.is_empty()));
        pooled += usize::from(steps.iter().any(|step| step.largest_pool > 0));
        by_value += usize::from(case.network.is_ordered);
        with_sets +=
            usize::from(steps[..case.program.counted_end].iter().any(|step| step.is_witness));
    });
    assert!([sorted, pooled, by_value, with_sets, blocks, spilled].iter().all(|&cases| cases > 20));
}

#[test]
fn distributions_agree_with_brute_force() {
    for_each_program(200, Algebra::Polynomial, Goal::Total, |case, rng| {
        let mut expected = BTreeMap::<u64, Count>::new();
        for values in case.solutions {
            let pairs = case.views.iter().zip(values);
            let pairs = BTreeSet::from_iter(pairs.map(|(x, &value)| (x.var, x.inverse(value))));
            let scores = pairs.iter().map(|pair| case.question.valuation.score(pair.0, pair.1));
            *expected.entry(scores.sum()).or_default() += Count::ONE;
        }
        let found = (case.pass(rng).total.into_terms().into_iter())
            .map(|(score, total)| (case.network.base_score + score, total.into_count()));
        assert_eq!(found.collect::<BTreeMap<_, _>>(), expected, "{}", case.context);
    });
}

#[test]
fn marginals_agree_with_brute_force_even_from_checkpoints() {
    let mut checkpointed = 0;
    for_each_program(200, Algebra::Total, Goal::Marginals([].into()), |case, rng| {
        let (settings, stop) = (case.short_of_memory(rng), Stop::default());
        let found =
            marginals::marginals(case.network, &case.program, case.question, &settings, &stop)
                .unwrap();
        let (tape, _) = Pass::record(&case.program, &settings, &stop, Return::Sums).unwrap();
        checkpointed += usize::from(tape.segments.len() > 2);
        for (at, view) in
            case.views.iter().enumerate().filter(|view| !case.engine.store.is_fixed(*view.1))
        {
            for value in case.engine.store.values(*view).take(100) {
                let count = found.marginals.get(&(view.var, view.inverse(value)));
                let count = count.cloned().unwrap_or_default().into_count();
                assert_eq!(
                    count,
                    case.solutions.iter().filter(|values| values[at] == value).count(),
                    "{}",
                    case.context
                );
            }
        }
    });
    assert!(checkpointed > 50);
}

#[test]
fn paths_are_uniform_solutions() {
    let (mut checked, mut checkpointed) = (0, 0);
    for_each_program(60, Algebra::Total, Goal::Samples, |case, rng| {
        let (total, each) = (case.solutions.len(), 25);
        if !(2..=40).contains(&total) {
            return;
        }
        let (settings, stop) = (case.short_of_memory(rng), Stop::default());
        let (mut tape, _) = Pass::record(&case.program, &settings, &stop, Return::Walkers).unwrap();
        checkpointed += usize::from(tape.segments.len() > 2);
        let paths = samples::paths(&mut tape, &case.program, each * total, &settings, &stop, rng);
        let (mut seen, mut engine) = (vec![0.0; total], case.engine.clone());
        for path in paths.unwrap() {
            assert!(samples::assign(case.network, &path, &mut engine, rng), "{}", case.context);
            let values: Vec<_> =
                case.views.iter().map(|&view| engine.store.value(view).unwrap()).collect();
            seen[case.solutions.iter().position(|own| *own == values).unwrap()] += 1.0;
            engine.store.pop_to(0);
        }
        let chi_square: f64 = seen.iter().map(|n| (n - each as f64).powi(2) / each as f64).sum();
        assert!(chi_square <= total as f64 + 8.0 * (2.0 * total as f64).sqrt(), "{}", case.context);
        checked += 1;
    });
    assert!(checked > 30 && checkpointed > 5);
}
