//! Dividing a count into parts that add up to it.

use super::branching::branches;
use super::graph::ConstraintGraph;
use super::threads::share_jobs;
use crate::base::costs::{ALONE_NANOS, ENTERING_NANOS};
use crate::base::locked;
use crate::engine::Engine;
use crate::store::{VarId, View};
use crate::symmetry::Symmetries;
use crate::{Count, Domain, Var};
use std::collections::BinaryHeap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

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

    /// The size of the task that the engine is in. A search takes about the root of its domains' product.
    fn size(engine: &Engine, graph: &ConstraintGraph) -> i64 {
        (graph.space(engine) / 2.0 * Self::STEPS_PER_BIT) as i64
    }

    fn push(&mut self, task: Task, size: i64) {
        self.order.push((size, std::cmp::Reverse(self.tasks.len())));
        self.tasks.push(Some(task));
    }

    fn pop(&mut self) -> Option<Task> {
        self.tasks[self.order.pop()?.1.0].take()
    }

    /// Up to `most` of the tasks that are at least half as large as the largest.
    fn pop_large(&mut self, most: usize) -> Vec<Task> {
        let least = self.order.peek().map_or(0, |top| top.0) - Self::STEPS_PER_BIT as i64;
        let mut tasks = Vec::new();
        while tasks.len() < most && self.order.peek().is_some_and(|top| top.0 >= least) {
            tasks.extend(self.pop());
        }
        tasks
    }

    /// Whether the largest task is at most a few times its share of `target` equal ones.
    fn is_even(&self, target: usize) -> bool {
        let largest = self.order.peek().map_or(0, |top| top.0);
        let share = |task: &(i64, _)| ((task.0 - largest) as f64 / Self::STEPS_PER_BIT).exp2();
        self.order.iter().map(share).sum::<f64>() * 4.0 >= target as f64
    }
}

/// Divides the largest of `tasks` until there are about `target`, and returns them largest first,
/// less those that fail at once. `choose` names a counted variable to divide a state by. Where tasks
/// take long to enter, so many `threads` share that work.
pub(crate) fn divide(
    engine: &mut Engine,
    graph: &ConstraintGraph,
    tasks: Vec<Task>,
    target: usize,
    threads: usize,
    choose: impl Fn(&Engine) -> Option<VarId> + Sync,
) -> Vec<Task> {
    if tasks.len() >= target * 8 || target <= 1 {
        return tasks;
    }
    let (mut pile, mut leaves) = (Pile::default(), Vec::new());
    let most = tasks.len() + target * 3 / 2;
    let threads_for = |tasks: usize| {
        threads.min(((tasks * graph.size()) as f64 * ENTERING_NANOS / ALONE_NANOS) as usize)
    };
    let size = |engine: &mut Engine, _: &Task| Pile::size(engine, graph);
    for (task, size) in in_each(engine, threads_for(tasks.len()), tasks, size) {
        pile.push(task, size);
    }
    let parts = |engine: &mut Engine, task: &Task| {
        let (var, mut parts) = (choose(engine)?, Vec::new());
        for (lo, hi) in branches(&engine.store, var) {
            if engine.descend(|store| store.set_bounds(var, lo, hi)) {
                let cuts = [&task.cuts[..], &[(var, lo, hi)]].concat();
                let (given, weight) = (task.given.clone(), task.weight.clone());
                parts.push((Task { given, cuts, weight, ..*task }, Pile::size(engine, graph)));
                engine.store.pop();
            }
        }
        Some(parts)
    };
    let (mut next_look, mut divided, mut made) = (target, 0, 0);
    while divided < target * 4 {
        let count = pile.order.len() + leaves.len();
        if count >= next_look {
            if count >= most || pile.is_even(target) {
                break;
            }
            next_look = count + target / 16;
        }
        // As many as should bring the count to the next look, if threads can share them.
        let wanted = (next_look - count) * divided / made.max(1);
        let tasks = pile.pop_large(if threads_for(wanted) > 1 { wanted } else { 1 });
        if tasks.is_empty() {
            break;
        }
        divided += tasks.len();
        for (task, parts) in in_each(engine, threads_for(tasks.len()), tasks, parts) {
            let Some(parts) = parts else {
                leaves.push(task);
                continue;
            };
            made += parts.len();
            parts.into_iter().for_each(|(part, size)| pile.push(part, size));
        }
    }
    std::iter::from_fn(|| pile.pop()).chain(leaves).collect()
}

/// What `look` finds in the state of each task that does not fail. A stopped run leaves some out.
pub(crate) fn in_each<T: Send>(
    engine: &mut Engine,
    threads: usize,
    tasks: Vec<Task>,
    look: impl Fn(&mut Engine, &Task) -> T + Sync,
) -> Vec<(Task, T)> {
    let mut found: Vec<Option<T>> = tasks.iter().map(|_| None).collect();
    let mut forks: Vec<Engine> = (1..threads.min(tasks.len())).map(|_| engine.fork()).collect();
    let (threads, jobs) = (forks.len() + 1, Mutex::new(tasks.iter().zip(&mut found)));
    let Ok(()) = share_jobs(threads, forks.iter_mut().chain([engine]), |engine| {
        for (task, found) in std::iter::from_fn(|| locked(&jobs).next()) {
            if !engine.store.stop.poll() && task.enter(engine) {
                *found = Some(look(engine, task));
                engine.store.pop();
            }
        }
        Ok::<(), Infallible>(())
    });
    tasks.into_iter().zip(found).filter_map(|(task, found)| Some((task, found?))).collect()
}

#[cfg(test)]
mod tests {
    use crate::{Method, Model, Relation, sum};

    /// Its sums are long enough for threads to share the dividing.
    #[test]
    fn tasks_that_threads_divide_add_up() {
        let mut model = Model::new();
        let xs = model.vars("Xs", 300, 0..=1);
        for left_out in 0..40 {
            let others = xs.iter().enumerate().filter(|own| own.0 != left_out).map(|own| *own.1);
            model.post(sum(others, Relation::Le, 1));
        }
        let mut solver = model.solver().only(Method::Cover).without(Method::Symmetry).threads(4);
        solver.settings.costs.overhead = 1e-4;
        assert_eq!(solver.count().unwrap(), 301_usize);
    }
}
