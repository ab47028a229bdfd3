//! Compiled models have exactly the solutions that brute force finds.

use super::{Purpose, compile};
use crate::Model;
use crate::base::Stop;
use crate::engine::{Engine, Role};
use crate::testing::brute_force;
use crate::testing::random_models::{random_flattened_model, random_model};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Calls `visit` with every full assignment, but for one choice of witnesses, which may be wide
/// and free. Says whether there was any.
fn search(engine: &mut Engine, visit: &mut impl FnMut(&Engine)) -> bool {
    let open = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
    let open = open.map(|var| (engine.problem.roles[var.index()] == Role::Witness, var));
    let Some((is_witness, var)) = open.min_by_key(|&(is_witness, _)| is_witness) else {
        visit(engine);
        return true;
    };
    let (min, max) = engine.store.bounds(var);
    let (middle, mut found) = (min + (max.abs_diff(min) / 2) as i64, false);
    for (lo, hi) in [(min, middle), (middle + 1, max)] {
        if !(found && is_witness) && engine.descend(|store| store.set_bounds(var, lo, hi)) {
            found |= search(engine, visit);
            engine.store.pop();
        }
    }
    found
}

/// The solutions on the counted variables. Also checks that they determine what they should.
fn solutions(model: &Model, purpose: Purpose) -> Vec<Vec<i64>> {
    let problem =
        compile(model, purpose, &Stop::default()).unwrap_or_else(|e| panic!("{e}\n{model}"));
    let Ok(mut engine) = Engine::new(Arc::new(problem), &Stop::default()) else {
        return Vec::new();
    };
    let (mut found, mut extended, counted) = (BTreeSet::new(), BTreeSet::new(), model.counted());
    search(&mut engine, &mut |Engine { store, problem, .. }| {
        found.insert(Vec::from_iter(counted.iter().map(|var| store.min(problem.views[var.id()]))));
        let visible = store.variables().filter(|var| problem.roles[var.index()] != Role::Witness);
        extended.insert(Vec::from_iter(visible.map(|var| store.min(var))));
        if purpose.every_value {
            let values: Vec<_> = problem.views.iter().map(|&view| store.min(view)).collect();
            let holds = |constraint| crate::testing::try_holds(constraint, &values) == Some(true);
            assert!(model.constraints.iter().all(|posted| holds(&posted.constraint)), "{model}");
        }
    });
    assert_eq!(
        found.len(),
        extended.len(),
        "a variable is wrongly taken as determined in\n{model}"
    );
    found.into_iter().collect()
}

fn check(make: fn(&mut fastrand::Rng) -> Model) {
    let rounds = std::env::var("TALLYFD_SEEDS").map_or(2000, |text| text.parse().unwrap());
    let mut satisfiable = 0;
    for seed in 0..rounds {
        let model = make(&mut fastrand::Rng::with_seed(seed));
        let expected = brute_force(&model);
        for purpose in [Purpose::COUNT, Purpose::LIST] {
            assert_eq!(solutions(&model, purpose), expected, "seed {seed}, {purpose:?}\n{model}");
        }
        let count = model.solver().threads(1).count();
        assert_eq!(count.unwrap(), expected.len() as u64, "seed {seed}\n{model}");
        satisfiable += u64::from(!expected.is_empty());
    }
    assert!(satisfiable * 2 > rounds, "only {satisfiable} models have solutions");
}

#[test]
fn random_models_keep_their_solutions() {
    check(random_model);
}

#[test]
fn flattened_models_keep_their_solutions() {
    check(random_flattened_model);
}
