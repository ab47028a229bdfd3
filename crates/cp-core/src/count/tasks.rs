//! Dividing a count into parts that add up to it.

use super::Count;
use super::branching::branches;
use super::graph::Graph;
use crate::engine::Engine;
use crate::store::{VarId, View};
use crate::{Domain, Var};
use std::collections::BinaryHeap;

/// The count under some restrictions, times a weight.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) restrictions: Vec<(View, Domain)>,
    pub(super) weight: Count,
    /// Which result it adds to.
    pub(super) origin: usize,
}

impl Task {
    pub(super) fn whole() -> Self {
        Self { restrictions: Vec::new(), weight: Count::ONE, origin: 0 }
    }

    pub(super) fn new(
        engine: &Engine,
        restrictions: &[(Var, Domain)],
        weight: Count,
        origin: usize,
    ) -> Self {
        let views = &engine.problem.views;
        let restrictions =
            restrictions.iter().map(|(var, domain)| (views[var.id()], domain.clone()));
        Self { restrictions: restrictions.collect(), weight, origin }
    }

    pub(super) fn vars(&self) -> impl Iterator<Item = VarId> {
        self.restrictions.iter().map(|restriction| restriction.0.var)
    }

    /// Opens a level with the restrictions, unless they fail.
    pub(super) fn enter(&self, engine: &mut Engine) -> bool {
        engine.descend(|store| {
            self.restrictions.iter().try_for_each(|(view, domain)| store.restrict(*view, domain))
        })
    }
}

/// Divides the largest of `tasks` until there are about `target`, and returns them largest first.
/// `choose` names a counted variable to divide a state by.
pub(super) fn divide(
    engine: &mut Engine,
    graph: &Graph,
    tasks: Vec<Task>,
    target: usize,
    choose: impl Fn(&Engine) -> Option<VarId>,
) -> Vec<Task> {
    if tasks.len() >= target * 8 || target <= 1 {
        return tasks;
    }
    // Sizes are logarithms in fixed point. A search takes about the root of its domains' product.
    let fixed = |bits: f64| (bits * 64.0) as i64;
    let (mut waiting, mut finished, mut all) = (BinaryHeap::new(), Vec::new(), Vec::new());
    for task in tasks {
        if task.enter(engine) {
            waiting.push((fixed(graph.space(engine) / 2.0), !all.len()));
            engine.store.pop();
            all.push(Some(task));
        }
    }
    let largest = waiting.peek().map_or(0, |top| top.0);
    let total: f64 = waiting.iter().map(|task| ((task.0 - largest) as f64 / 64.0).exp2()).sum();
    let small_enough = largest + fixed((total * 3.0 / target as f64).log2());
    let mut divisions = target * 4;
    while let Some((size, place)) = waiting.pop() {
        let Some(task) = all[!place].take() else { continue };
        divisions = divisions.saturating_sub(1);
        let is_enough = size <= small_enough && waiting.len() + finished.len() >= target / 2;
        if is_enough || divisions == 0 || engine.store.stop.poll() {
            finished.push(task);
            continue;
        }
        if !task.enter(engine) {
            continue;
        }
        match choose(engine) {
            None => finished.push(task),
            Some(var) => {
                let branches = branches(&engine.store, var);
                for &(lo, hi) in &branches {
                    let mut part = task.clone();
                    part.restrictions.push((var.into(), (lo..=hi).into()));
                    waiting.push((size - fixed((branches.len() as f64).log2()), !all.len()));
                    all.push(Some(part));
                }
            }
        }
        engine.store.pop();
    }
    finished
}
