//! The one loop over tasks, on all threads.

use crate::algebra::Answer;
use crate::base::costs::{
    ALONE_NANOS, NARROW_NANOS, REPORTED_TASK_NANOS, SMALLEST_TASK_NANOS, TASK_NANOS_PER_VARIABLE,
};
use crate::base::{Settings, locked, unwrapped};
use crate::engine::Engine;
use crate::methods::bid::{Parts, Unfinished, Worker};
use crate::planner::Component;
use crate::structure::tasks::{Task, divide};
use crate::structure::threads::on_threads;
use crate::{Error, Result};
use std::sync::Mutex;

const SPARE_TASKS: f64 = 2.0;

/// Is given each origin, from zero to the last, and the weighted sum of its tasks.
type Done<'a> = &'a (dyn Fn(usize, Answer) + Sync);

/// Tasks of one plan that can be left and taken up again.
pub(super) struct Run {
    /// The next is last.
    waiting: Vec<Task>,
    /// By origin, until it is reported: how many of its tasks are left, and the sum of the others.
    sums: Vec<Option<(usize, Answer)>>,
    finished: usize,
    all: usize,
    threads: usize,
}

impl Run {
    /// `tasks` together are `share` of the component's work.
    pub(super) fn new(
        engine: &mut Engine,
        component: &Component,
        tasks: Vec<Task>,
        share: f64,
        settings: &Settings,
    ) -> Self {
        let origins = tasks.iter().map(|task| task.origin + 1).max().unwrap_or(1);
        let mut sums = vec![Some((0, Answer::default())); origins];
        let is_one_count = origins == 1 && component.planned_question().is_count();
        let (mut waiting, mut threads) = (Vec::new(), 1);
        match is_one_count.then(|| component.plan.count_all(engine, &tasks, settings)).flatten() {
            Some(count) => sums[0] = Some((0, count.into())),
            None => (waiting, threads) = divided(engine, component, tasks, share, settings),
        }
        arrange(&mut waiting, origins, settings);
        waiting.reverse();
        waiting.iter().for_each(|task| sums[task.origin].iter_mut().for_each(|sum| sum.0 += 1));
        Self { all: waiting.len(), waiting, sums, finished: 0, threads }
    }

    /// Runs tasks for totals, whatever that takes. A stopped run leaves some origins out.
    pub(super) fn to_end(
        engine: &mut Engine,
        component: &Component,
        tasks: Vec<Task>,
        share: f64,
        settings: &Settings,
        done: Done,
    ) -> Result<()> {
        let mut run = Self::new(engine, component, tasks, share, settings);
        _ = run.advance(engine, component, None, settings, done);
        match run.sums.iter().all(Option::is_none) {
            true => Ok(()),
            false => engine.store.stop.result().and(Err(Error::Stopped)),
        }
    }

    /// Goes on until all are done or the run is stopped. With a `limit` in nanoseconds, the plan may
    /// also overrun that, or refuse.
    pub(super) fn advance(
        &mut self,
        engine: &mut Engine,
        component: &Component,
        limit: Option<f64>,
        settings: &Settings,
        done: Done,
    ) -> Result<(), Unfinished> {
        if engine.store.stop.result().is_err() {
            return Ok(());
        }
        (0..self.sums.len()).for_each(|origin| self.report(origin, done));
        // A lone task may report its own progress.
        let own_settings = if self.all == 1 { settings.clone() } else { settings.quiet() };
        let (threads, state) = (self.threads, Mutex::new((self, Ok(()))));
        let next = || {
            let (run, outcome) = &mut *locked(&state);
            outcome.is_ok().then(|| run.waiting.pop()).flatten()
        };
        on_threads(engine, threads, settings, &|engine| {
            let mut worker: Box<dyn Worker> = match limit {
                Some(limit) => component.worker(&own_settings, limit / threads as f64),
                None => Box::new(component.sure_worker(&own_settings)),
            };
            while let Some(task) = next() {
                let mut answer = Ok(Answer::default());
                if task.enter(engine) {
                    answer = worker.answer(engine);
                    engine.store.pop();
                }
                if engine.store.stop.result().is_err() {
                    break;
                }
                let (run, outcome) = &mut *locked(&state);
                match answer {
                    Ok(answer) => run.add(&task, answer, engine, settings, done),
                    Err(why) => {
                        run.waiting.push(task);
                        *outcome = Err(why);
                    }
                }
                engine.store.stop.poll();
            }
            settings.record(&worker.stats());
        });
        match unwrapped(state).1 {
            Err(Unfinished::Overran(nanos)) => Err(Unfinished::Overran(nanos * threads as f64)),
            outcome => outcome,
        }
    }

    fn add(
        &mut self,
        task: &Task,
        answer: Answer,
        engine: &Engine,
        settings: &Settings,
        done: Done,
    ) {
        if let Some((left, sum)) = &mut self.sums[task.origin] {
            *left -= 1;
            sum.add(answer, &task.weight, &engine.store.stop);
        }
        self.finished += 1;
        self.report(task.origin, done);
        settings.progress.iter().for_each(|report| report(self.finished as f64 / self.all as f64));
    }

    fn report(&mut self, origin: usize, done: Done) {
        if let Some((_, sum)) = self.sums[origin].take_if(|sum| sum.0 == 0) {
            done(origin, sum);
        }
    }
}

/// The tasks, divided as their threads and reports of progress need, and how many threads that is.
fn divided(
    engine: &mut Engine,
    component: &Component,
    tasks: Vec<Task>,
    share: f64,
    settings: &Settings,
) -> (Vec<Task>, usize) {
    let cost = component.cost * share;
    let (parts, overhead) = (component.plan.parts(), settings.costs.overhead);
    let is_alone = match parts {
        Parts::Apart(_) => cost < ALONE_NANOS * overhead,
        Parts::Sharing(_) => {
            cost < ALONE_NANOS.max(component.graph().len() as f64 * NARROW_NANOS) * overhead
        }
        Parts::Repeating => true,
    };
    let threads = if is_alone { 1 } else { settings.threads };
    let target = task_target(component, cost, threads, settings);
    let tasks = divide(engine, component.graph(), tasks, target, threads, |state| {
        component.choose(state, &mut 0)
    });
    let threads = threads.min(tasks.len());
    (tasks, threads)
}

fn task_target(component: &Component, cost: f64, threads: usize, settings: &Settings) -> usize {
    let (Parts::Apart(each) | Parts::Sharing(each)) = component.plan.parts() else { return 1 };
    // A search that goes back into the race keeps only the tasks that it has finished.
    let may_pause = component.is_rough && matches!(component.plan.parts(), Parts::Apart(_));
    let for_threads = if threads > 1 || may_pause { threads.saturating_mul(each) } else { 1 };
    let for_progress = if settings.progress.is_some() { cost / REPORTED_TASK_NANOS } else { 0.0 };
    let wanted = for_threads.max((for_progress as usize).min(each * 64)).min(1 << 16);
    let smallest = SMALLEST_TASK_NANOS + component.graph().len() as f64 * TASK_NANOS_PER_VARIABLE;
    // An estimate may be too low, and a few small tasks cost little.
    wanted.min((cost * SPARE_TASKS / (smallest * settings.costs.overhead)) as usize)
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
