//! Carries bounds along a long chain of constraints in one go.
//!
//! A queue takes quadratic time over `X1 < X2 < ... < Xn`: each pass moves every bound by one.

use crate::engine::{Flat, Problem};
use crate::store::{Failed, Store};
use foldhash::HashSet;

/// Runs the arithmetic filters among `busy` in an order that follows their variables, both ways.
pub(super) fn propagate_along(
    problem: &Problem,
    store: &mut Store,
    busy: &[u32],
) -> Result<(), Failed> {
    let mut unvisited = vec![false; problem.constraints.len()];
    for &filter in busy {
        unvisited[filter as usize] = !store.is_entailed(filter)
            && matches!(
                problem.constraints[filter as usize],
                Flat::Linear(_)
                    | Flat::Reified { .. }
                    | Flat::Maximum { .. }
                    | Flat::Arithmetic { .. }
            );
    }
    let (mut order, mut crossed) = (Vec::new(), HashSet::default());
    let mut stack: Vec<_> = busy.iter().rev().copied().collect();
    while let Some(filter) = stack.pop() {
        if std::mem::take(&mut unvisited[filter as usize]) {
            order.push(filter);
            for &var in problem.scopes[filter as usize].iter().filter(|&&var| crossed.insert(var)) {
                stack.extend(problem.constraints_of[var.index()].iter().rev());
            }
        }
    }
    let there_and_back = order.iter().chain(order.iter().rev());
    for &filter in there_and_back.clone().chain(there_and_back) {
        // Its changes wake it again, so the engine still learns if it is entailed.
        problem.filters[filter as usize].propagate(store)?;
    }
    Ok(())
}
