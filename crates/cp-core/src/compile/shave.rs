//! Shaving: an end of a domain goes if propagation refutes it. It is tried where that would make
//! a variable fit one word, as the difference of two ordered variables may.

use crate::Domain;
use crate::base::Stop;
use crate::constraints;
use crate::engine::{Engine, Parts, Problem};
use crate::store::VarId;
use std::sync::Arc;

/// The spans worth shaving. A shorter one fits a word.
const SPANS: std::ops::Range<u64> = 64..256;
const MOST_CONSTRAINTS: usize = 1 << 10;
/// The steps of propagation allowed.
const BUDGET: u64 = 1 << 15;

pub(super) fn shave(parts: &mut Parts, stop: &Stop) {
    let is_wide = |domain: &Domain| {
        let pairs = domain.pairs();
        SPANS.contains(&pairs[pairs.len() - 1].1.abs_diff(pairs[0].0))
    };
    if parts.infeasible
        || parts.constraints.len() > MOST_CONSTRAINTS
        || !parts.domains.iter().any(is_wide)
    {
        return;
    }
    let own = Parts {
        domains: parts.domains.clone(),
        views: parts.views.clone(),
        constraints: parts.constraints.clone(),
        ..Parts::default()
    };
    let Ok(mut engine) = Engine::new(Arc::new(Problem::new(own, constraints::build)), stop) else {
        return;
    };
    let limit = engine.steps + BUDGET;
    for (var, domain) in
        engine.store.variables().zip(&mut parts.domains).filter(|own| is_wide(own.1))
    {
        let (min, max) = engine.store.bounds(var);
        let mut refuted = |from_top: bool| refuted(&mut engine, var, from_top, limit);
        let left = domain.intersection(&(min + refuted(false)..=max - refuted(true)).into());
        // A stopped run refutes everything.
        if !left.is_empty() && stop.result().is_ok() {
            *domain = left;
        }
    }
}

/// How many integers at one end of a variable's span are refuted, by bisection. None count unless
/// the rest fit a word.
fn refuted(engine: &mut Engine, var: VarId, from_top: bool, limit: u64) -> i64 {
    let (min, max) = engine.store.bounds(var);
    let mut fails = |count: i64| {
        let (lo, hi) = if from_top { (max - (count - 1), max) } else { (min, min + (count - 1)) };
        if engine.steps >= limit {
            return false;
        }
        let holds = engine.descend(|store| store.set_bounds(var, lo, hi));
        if holds {
            engine.store.pop();
        }
        !holds
    };
    let (mut known, mut most) = (max - min + 1 - SPANS.start as i64, max - min);
    if known <= 0 || !fails(known) {
        return 0;
    }
    while known < most {
        let middle = (known + most + 1) / 2;
        if fails(middle) {
            known = middle;
        } else {
            most = middle - 1;
        }
    }
    known
}

#[cfg(test)]
mod tests {
    use crate::base::Stop;
    use crate::compile::{Purpose, compile};
    use crate::testing::brute_force;
    use crate::{Model, all_different};

    #[test]
    fn differences_of_ordered_variables_fit_a_word_and_keep_their_solutions() {
        for seed in 0..12 {
            let (rng, mut model) = (&mut fastrand::Rng::with_seed(seed), Model::new());
            let xs = model.vars("Xs", 3, 0..=rng.i64(36..42));
            xs.windows(2).for_each(|pair| model.post((pair[0] + rng.i64(0..2)).le(pair[1])));
            let gaps = [(1, 0), (2, 1), (2, 0)]
                .map(|(a, b)| if rng.bool() { xs[a] - xs[b] } else { xs[b] - xs[a] });
            model.post(all_different(gaps));
            let store = compile(&model, Purpose::COUNT, &Stop::default()).unwrap().initial;
            assert!(store.variables().all(|var| store.is_small(var)), "seed {seed}");
            assert_eq!(model.count().unwrap(), brute_force(&model).len(), "seed {seed}");
        }
    }
}
