//! What planning takes, and which subproblems it would refuse, both known before it is done.

use super::network::{EFFORT_PER_MENTION, MAX_EFFORT, MAX_SLOTS, MAX_VALUES};
use crate::Relation;
use crate::base::costs::{
    KERNEL_DIAGRAM_NANOS, KERNEL_MENTION_NANOS, KERNEL_PLAN_NANOS, KERNEL_SLOT_NANOS,
    KERNEL_TEST_NANOS,
};
use crate::engine::{Connectivity, Engine, Form, Sum};
use crate::store::VarId;

/// The nanoseconds that a first plan for `vars` takes. `None` if they plainly do not fit the kernel.
pub(crate) fn price(engine: &Engine, vars: &[VarId]) -> Option<f64> {
    let store = &engine.store;
    if vars.len() > MAX_SLOTS || vars.iter().any(|&var| store.size(var) > MAX_VALUES as u64) {
        return None;
    }
    let mut mentions = Vec::new();
    for &var in vars {
        let active = engine.problem.constraints_of[var.index()].iter();
        let active = active.filter(|&&constraint| !engine.is_entailed(constraint));
        mentions.extend(active.map(|&constraint| (constraint, store.size(var) as u32)));
    }
    mentions.sort_unstable();
    let scopes = || mentions.chunk_by(|a, b| a.0 == b.0);
    let in_rules: usize = scopes().map(<[_]>::len).filter(|&len| len > 2).sum();
    if in_rules * EFFORT_PER_MENTION > MAX_EFFORT {
        return None;
    }
    let is_plain = |sum: &Sum| sum.relation != Relation::Ne && sum.guard.is_none();
    let extra = |scope: &[(u32, u32)]| match (engine.form(scope[0].0), scope) {
        (Form::Binary(_) | Form::AllDifferent(_), _) | (_, [_]) => 0.0,
        (Form::Connectivity(Connectivity::Circuit(_)), _) => 0.0,
        (_, [x, y]) => f64::from(x.1 * y.1) * KERNEL_TEST_NANOS,
        (Form::Sums(sums), _) if sums.iter().all(is_plain) => 0.0,
        _ => scope.len() as f64 * KERNEL_DIAGRAM_NANOS,
    };
    let plain =
        vars.len() as f64 * KERNEL_SLOT_NANOS + mentions.len() as f64 * KERNEL_MENTION_NANOS;
    Some(KERNEL_PLAN_NANOS + plain + scopes().map(extra).sum::<f64>())
}
