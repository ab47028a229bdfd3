//! Counting tasks on all threads.

use crate::Count;
use crate::base::Settings;
use crate::base::costs::{
    ALONE_NANOS, NARROW_NANOS, REPORTED_TASK_NANOS, SMALLEST_TASK_NANOS, TASK_NANOS_PER_VARIABLE,
};
use crate::engine::Engine;
use crate::methods::bid::Parts;
use crate::planner::Component;
use crate::structure::tasks::{Task, divide};
use crate::structure::threads::on_threads;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

const SPARE_TASKS: f64 = 2.0;

/// Counts `tasks`, which together are `share` of the component's work. Calls `done` with each origin
/// from zero to the last, and the weighted sum of its tasks. A stopped run leaves some out.
pub(crate) fn run(
    engine: &mut Engine,
    (component, share): (&Component, f64),
    tasks: Vec<Task>,
    settings: &Settings,
    done: &(dyn Fn(usize, Count) + Sync),
) {
    let origins = tasks.iter().map(|task| task.origin + 1).max().unwrap_or(0);
    if origins == 1
        && let Some(total) = component.plan.total(engine, &tasks, settings)
    {
        return engine.store.stop.result().map_or((), |()| done(0, total));
    }
    let mut sums = vec![(0, Count::ZERO); origins];
    let (mut tasks, threads) = divided(engine, (component, share), tasks, settings);
    arrange(&mut tasks, origins, settings);
    tasks.iter().for_each(|task| sums[task.origin].0 += 1_usize);
    if engine.store.stop.result().is_err() {
        return;
    }
    (0..sums.len())
        .filter(|&origin| sums[origin].0 == 0)
        .for_each(|origin| done(origin, Count::ZERO));

    let (next, state) = (AtomicUsize::new(0), Mutex::new((sums, 0)));
    // A lone task may report its own progress.
    let own_settings = if tasks.len() == 1 { settings.clone() } else { settings.quiet() };
    let work = |engine: &mut Engine| {
        let mut worker = component.worker(&own_settings);
        while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
            let mut count = Count::ZERO;
            if task.enter(engine) {
                count = worker.count(engine, &task.vars().collect::<Vec<_>>()) * &task.weight;
                engine.store.pop();
            }
            if engine.store.stop.result().is_err() {
                break;
            }
            let (sums, finished) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            let (left, sum) = &mut sums[task.origin];
            (*left, *finished) = (*left - 1, *finished + 1_usize);
            *sum += count;
            if *left == 0 {
                done(task.origin, std::mem::take(sum));
            }
            if let Some(report) = &settings.progress {
                report(*finished as f64 / tasks.len() as f64);
            }
            engine.store.stop.poll();
        }
        settings.record(&worker.stats());
    };
    on_threads(engine, threads, settings, &work);
}

/// The tasks, divided as their threads and reports of progress need, and how many threads that is.
pub(super) fn divided(
    engine: &mut Engine,
    (component, share): (&Component, f64),
    tasks: Vec<Task>,
    settings: &Settings,
) -> (Vec<Task>, usize) {
    let cost = component.cost * share;
    let (parts, fixed_costs) = (component.plan.parts(), settings.testing.fixed_costs);
    let is_alone = match parts {
        Parts::Apart(_) => cost < ALONE_NANOS * fixed_costs,
        Parts::Sharing(_) => {
            cost < ALONE_NANOS.max(component.graph.len() as f64 * NARROW_NANOS) * fixed_costs
        }
        Parts::Repeating => true,
    };
    let threads = if is_alone { 1 } else { settings.threads };
    let target = task_target(component, cost, threads, settings);
    let tasks =
        divide(engine, &component.graph, tasks, target, |state| component.choose(state, &mut 0));
    let threads = threads.min(tasks.len());
    (tasks, threads)
}

fn task_target(component: &Component, cost: f64, threads: usize, settings: &Settings) -> usize {
    let (Parts::Apart(each) | Parts::Sharing(each)) = component.plan.parts() else { return 1 };
    let for_threads = if threads > 1 { threads.saturating_mul(each) } else { 1 };
    let for_progress = if settings.progress.is_some() { cost / REPORTED_TASK_NANOS } else { 0.0 };
    let wanted = for_threads.max((for_progress as usize).min(each * 64)).min(1 << 16);
    let smallest = SMALLEST_TASK_NANOS + component.graph.len() as f64 * TASK_NANOS_PER_VARIABLE;
    // An estimate may be too low, and a few small tasks cost little.
    wanted.min((cost * SPARE_TASKS / (smallest * settings.testing.fixed_costs)) as usize)
}

/// Brings the tasks of each origin together, so that it is finished soon after it is begun. In a
/// random order, the share of the tasks that is done estimates the share of the time.
fn arrange(tasks: &mut [Task], origins: usize, settings: &Settings) {
    if settings.progress.is_some() {
        fastrand::Rng::with_seed(0).shuffle(tasks);
    }
    let mut turns = vec![usize::MAX; origins];
    for (turn, task) in tasks.iter().enumerate() {
        turns[task.origin] = turns[task.origin].min(turn);
    }
    tasks.sort_by_key(|task| turns[task.origin]);
}
