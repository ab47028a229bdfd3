//! Dividing a count into parts that add up to it.

use super::branching::branches;
use super::graph::ConstraintGraph;
use crate::engine::Engine;
use crate::store::{VarId, View};
use crate::symmetry::Symmetries;
use crate::{Count, Domain, Var};
use std::collections::BinaryHeap;
use std::sync::Arc;

/// The count under some restrictions, times a weight.
#[derive(Clone)]
pub(crate) struct Task {
    /// The restrictions that it began with, which its parts share.
    pub(crate) given: Arc<[(View, Domain)]>,
    /// The bounds that dividing added.
    pub(crate) cuts: Vec<(VarId, i64, i64)>,
    pub(crate) weight: Count,
    /// Which result it adds to.
    pub(crate) origin: usize,
}

impl Task {
    pub(crate) fn whole() -> Self {
        Self { given: [].into(), cuts: Vec::new(), weight: Count::ONE, origin: 0 }
    }

    pub(crate) fn new(
        engine: &Engine,
        restrictions: &[(Var, Domain)],
        weight: Count,
        origin: usize,
    ) -> Self {
        let views = &engine.problem.views;
        let given = restrictions.iter().map(|(var, domain)| (views[var.id()], domain.clone()));
        Self { given: given.collect(), cuts: Vec::new(), weight, origin }
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = VarId> {
        self.given.iter().map(|given| given.0.var).chain(self.cuts.iter().map(|cut| cut.0))
    }

    /// Opens a level with the restrictions, unless they fail.
    pub(crate) fn enter(&self, engine: &mut Engine) -> bool {
        engine.descend(|store| {
            self.given.iter().try_for_each(|(view, domain)| store.restrict(*view, domain))?;
            self.cuts.iter().try_for_each(|&(var, lo, hi)| store.set_bounds(var, lo, hi))
        })
    }
}

/// Tasks that add up to a component's count.
#[derive(Clone)]
pub(crate) struct Workload {
    pub(crate) tasks: Vec<Task>,
    /// The share of the component's plain enumeration that they take.
    pub(crate) share: f64,
    /// The size of the symmetry group behind them.
    pub(crate) group_size: Option<u64>,
}

impl Workload {
    /// The most tasks that symmetry divides an enumeration into.
    pub(crate) const MOST_PARTS: usize = 2048;

    pub(crate) fn whole() -> Self {
        Self { tasks: vec![Task::whole()], share: 1.0, group_size: None }
    }

    /// One task for each class of symmetric subproblems, and at most `most`.
    pub(crate) fn split(engine: &Engine, symmetries: Option<&Symmetries>, most: usize) -> Self {
        let Some(split) = symmetries.and_then(|found| found.split(most)) else {
            return Self::whole();
        };
        // A huge group seldom saves all that it promises, since the last levels of a search are cheap.
        let share = split.share.max(split.share.sqrt() / 4.0);
        let tasks = split.parts.into_iter().map(|part| Task::new(engine, &part.0, part.1, 0));
        Self { tasks: tasks.collect(), share, group_size: Some(split.group_size) }
    }
}

/// Tasks that wait to be divided, the largest first and of equals the oldest.
#[derive(Default)]
struct Pile {
    /// Sizes are logarithms, in fixed point.
    order: BinaryHeap<(i64, std::cmp::Reverse<usize>)>,
    tasks: Vec<Option<Task>>,
}

impl Pile {
    const STEPS_PER_BIT: f64 = 256.0;

    /// Adds the task that the engine is in. A search takes about the root of its domains' product.
    fn push(&mut self, engine: &Engine, graph: &ConstraintGraph, task: Task) {
        let size = (graph.space(engine) / 2.0 * Self::STEPS_PER_BIT) as i64;
        self.order.push((size, std::cmp::Reverse(self.tasks.len())));
        self.tasks.push(Some(task));
    }

    fn pop(&mut self) -> Option<Task> {
        self.tasks[self.order.pop()?.1.0].take()
    }

    /// Whether the largest task is at most a few times its share of `target` equal ones.
    fn is_even(&self, target: usize) -> bool {
        let largest = self.order.peek().map_or(0, |top| top.0);
        let share = |task: &(i64, _)| ((task.0 - largest) as f64 / Self::STEPS_PER_BIT).exp2();
        self.order.iter().map(share).sum::<f64>() * 4.0 >= target as f64
    }
}

/// Divides the largest of `tasks` until there are about `target`, and returns them largest first,
/// less those that fail at once. `choose` names a counted variable to divide a state by.
pub(crate) fn divide(
    engine: &mut Engine,
    graph: &ConstraintGraph,
    tasks: Vec<Task>,
    target: usize,
    choose: impl Fn(&Engine) -> Option<VarId>,
) -> Vec<Task> {
    if tasks.len() >= target * 8 || target <= 1 {
        return tasks;
    }
    let (mut pile, mut leaves) = (Pile::default(), Vec::new());
    let most = tasks.len() + target * 3 / 2;
    for task in tasks {
        if task.enter(engine) {
            pile.push(engine, graph, task);
            engine.store.pop();
        }
    }
    let mut next_look = target;
    for _ in 0..target * 4 {
        let count = pile.order.len() + leaves.len();
        if count >= next_look {
            if count >= most || pile.is_even(target) {
                break;
            }
            next_look = count + target / 16;
        }
        let Some(task) = pile.pop() else { break };
        if engine.store.stop.poll() || !task.enter(engine) {
            continue;
        }
        match choose(engine) {
            None => leaves.push(task),
            Some(var) => {
                for (lo, hi) in branches(&engine.store, var) {
                    if engine.descend(|store| store.set_bounds(var, lo, hi)) {
                        let cuts = [&task.cuts[..], &[(var, lo, hi)]].concat();
                        let (given, weight) = (task.given.clone(), task.weight.clone());
                        pile.push(engine, graph, Task { given, cuts, weight, ..task });
                        engine.store.pop();
                    }
                }
            }
        }
        engine.store.pop();
    }
    std::iter::from_fn(|| pile.pop()).chain(leaves).collect()
}
