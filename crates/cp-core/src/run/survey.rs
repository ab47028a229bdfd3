//! Ways to learn more of a component than its count, which marginals and distributions share.
//!
//! A component can be asked task by task, its solutions can be listed, and it can be counted again
//! with one variable restricted.

use super::job::Job;
use super::threads::{divided, run};
use crate::base::Settings;
use crate::base::costs::{LISTED_VALUE_NANOS, QUICK_NANOS, STEP_NANOS, SYMMETRY_SEARCH_NANOS};
use crate::engine::Engine;
use crate::methods::bid::Parts;
use crate::methods::search::count_plainly;
use crate::planner::{Component, Request};
use crate::store::VarId;
use crate::structure::branching::{is_loose, next_branch};
use crate::structure::tasks::{Task, Workload};
use crate::structure::threads::on_threads;
use crate::symmetry::Symmetries;
use crate::{Count, Error, Method, Result, Stats};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// How many solutions have each key. Keys that none has are left out.
pub(crate) type Tally<K> = BTreeMap<K, Count>;

/// The most values of one variable or statistic.
const MOST_VALUES: u128 = 1 << 20;
const MOST_SYMMETRIC_PARTS: usize = 2048;

pub(super) fn check_size(values: u128) -> Result<()> {
    let cause = "a variable or statistic takes more values than the limit of 1,048,576";
    if values > MOST_VALUES { Err(Error::Unsupported(cause.into())) } else { Ok(()) }
}

pub(super) struct Survey<'j, 'm> {
    pub(super) job: &'j mut Job<'m>,
    pub(super) component: Component,
    /// Only the main component uses symmetry and reports progress.
    is_main: bool,
    pub(super) settings: Settings,
}

impl<'j, 'm> Survey<'j, 'm> {
    pub(super) fn new(job: &'j mut Job<'m>, vars: Vec<VarId>, is_main: bool) -> Self {
        let (steps, settings) = (job.engine.steps, &job.planner.settings);
        let settings = if is_main { settings.clone() } else { settings.quiet() };
        let mut component = match is_main {
            true => job.plan_with_symmetry(vars, Request::MAIN),
            false => job.planner.plan(&mut job.engine, vars, Request::MINOR),
        };
        if component.known.is_some() {
            // To count again takes about as long as the trials did.
            component.cost = (job.engine.steps - steps) as f64 * STEP_NANOS;
        }
        Self { job, component, is_main, settings }
    }

    pub(super) fn total(&mut self) -> Result<Count> {
        let total = self.job.total(&self.component, &self.settings.quiet())?;
        Ok(self.component.known.insert(total).clone())
    }

    /// Whether the plan counts the component in one go.
    pub(super) fn is_whole(&self) -> bool {
        self.component.plan.parts() == Parts::Repeating
    }

    /// The symmetries of the engine's state that keep the total of `terms`.
    pub(super) fn symmetries(&self, terms: &[(i64, VarId)]) -> Option<Symmetries> {
        let Job { model, engine, .. } = &*self.job;
        let pays = self.component.cost > QUICK_NANOS * self.settings.testing.fixed_costs;
        (pays && self.is_main && self.settings.allows(Method::Symmetry)).then_some(())?;
        Symmetries::keeping(model, engine, Some(&self.component.graph.vars), terms)
    }

    /// Tasks over which anything adds up that these symmetries leave as it is.
    pub(super) fn workload(&self, symmetries: Option<&Symmetries>) -> Workload {
        let pays = matches!(self.component.plan.parts(), Parts::Apart(_));
        let workload =
            Workload::split(&self.job.engine, symmetries.filter(|_| pays), MOST_SYMMETRIC_PARTS);
        if let symmetries @ Some(_) = workload.group_size {
            self.settings.record(&Stats { symmetries, ..Stats::of(Method::Symmetry) });
        }
        workload
    }

    /// The weighted sum of what `ask` makes of each task, on all threads, unless it fails for one.
    pub(super) fn gather<K: Ord + Send>(
        &mut self,
        workload: &Workload,
        ask: impl Fn(&Component, &Settings, &mut Engine) -> Option<Tally<K>> + Sync,
    ) -> Result<Option<Tally<K>>> {
        let (component, settings, engine) = (&self.component, &self.settings, &mut self.job.engine);
        let (tasks, threads) =
            divided(engine, (component, workload.share), workload.tasks.clone(), settings);
        let own_settings = if tasks.len() == 1 { settings.clone() } else { settings.quiet() };
        let (next, state) = (AtomicUsize::new(0), Mutex::new((Some(Tally::new()), 0_usize)));
        on_threads(engine, threads, settings, &|engine| {
            while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
                let mut part = Some(Tally::new());
                if task.enter(engine) {
                    part = ask(component, &own_settings, engine);
                    engine.store.pop();
                }
                let (sum, finished) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
                let (Some(whole), Some(part), false) = (&mut *sum, part, engine.store.stop.poll())
                else {
                    *sum = None;
                    return;
                };
                for (key, count) in part {
                    *whole.entry(key).or_default() += count * &task.weight;
                }
                *finished += 1;
                if let Some(report) = &settings.progress {
                    report(*finished as f64 / tasks.len() as f64);
                }
            }
        });
        engine.store.stop.result()?;
        Ok(state.into_inner().unwrap_or_else(PoisonError::into_inner).0)
    }

    /// As [`Self::gather`], by listing, unless that takes longer than so many `counts`. For each
    /// task, `visit` gets a new `T` and each solution's values, and `finish` gets that `T`.
    pub(super) fn list<T: Default, K: Ord + Send>(
        &mut self,
        workload: &Workload,
        counts: f64,
        visit: impl Fn(&mut T, &[i64]) + Sync,
        finish: impl Fn(T) -> Tally<K> + Sync,
    ) -> Result<Option<Tally<K>>> {
        let nanos =
            counts * (self.component.cost + QUICK_NANOS * self.settings.testing.fixed_costs);
        if self.total()?.to_f64() * self.component.graph.len() as f64 * LISTED_VALUE_NANOS > nanos {
            return Ok(None);
        }
        let steps = AtomicU64::new((nanos * workload.share / STEP_NANOS) as u64);
        self.gather(workload, |component, _, engine| {
            let mut seen = T::default();
            let visit = &mut |values: &[i64]| visit(&mut seen, values);
            component
                .plan
                .list(&component.graph, engine, visit)
                .or_else(|| search(component, engine, &steps, visit))?;
            Some(finish(seen))
        })
    }

    /// The count with a counted variable within each of the ranges.
    pub(super) fn count_within(&mut self, var: VarId, ranges: &[(i64, i64)]) -> Result<Vec<Count>> {
        let (min, max) = self.job.engine.store.bounds(var);
        let (mut tasks, mut share) = (Vec::new(), 0.0);
        for (origin, &(lo, hi)) in ranges.iter().enumerate() {
            let own = (hi.abs_diff(lo) as f64 + 1.0) / (max.abs_diff(min) as f64 + 1.0);
            let mut workload = Workload::whole();
            // The restricted state keeps some of the symmetries.
            if self.component.workload.group_size.is_some()
                && self.component.cost * own
                    > SYMMETRY_SEARCH_NANOS * self.settings.testing.fixed_costs
                && self.job.engine.descend(|store| store.set_bounds(var, lo, hi))
            {
                workload = self.workload(self.symmetries(&[]).as_ref());
                self.job.engine.store.pop();
            }
            share += own * workload.share;
            let restricted = |task| Task { cuts: vec![(var, lo, hi)], origin, ..task };
            tasks.extend(workload.tasks.into_iter().map(restricted));
        }
        let counts = Mutex::new(vec![Count::ZERO; ranges.len()]);
        let done = |origin: usize, count| {
            counts.lock().unwrap_or_else(PoisonError::into_inner)[origin] = count;
        };
        run(&mut self.job.engine, (&self.component, share), tasks, &self.settings.quiet(), &done);
        self.job.engine.store.stop.result()?;
        Ok(counts.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// As [`Plan::list`](crate::methods::bid::Plan::list), by depth-first search while the `steps` last.
fn search(
    component: &Component,
    engine: &mut Engine,
    steps: &AtomicU64,
    visit: &mut dyn FnMut(&[i64]),
) -> Option<()> {
    let (vars, depth, mut paid) = (&component.graph.vars, engine.store.depth(), engine.steps);
    let (mut frames, mut values) = (Vec::<(VarId, Option<i64>)>::new(), Vec::new());
    loop {
        let free = || vars.iter().copied().filter(|&var| !engine.store.is_fixed(var));
        let next = component.choose(engine, &mut 0);
        match next.or_else(|| free().find(|&var| !engine.problem.is_witness(var))) {
            Some(var) => frames.push((var, None)),
            None => {
                let is_solved = free().all(|var| is_loose(engine, var));
                if is_solved || !count_plainly(engine, &component.graph).is_zero() {
                    values.clear();
                    values.extend(vars.iter().map(|&var| engine.store.min(var)));
                    visit(&values);
                }
            }
        }
        loop {
            let Some(level) = frames.len().checked_sub(1) else {
                engine.store.pop_to(depth);
                return Some(());
            };
            let due = engine.steps - std::mem::replace(&mut paid, engine.steps);
            let pay = |left: u64| left.checked_sub(due + vars.len() as u64 / 8);
            if steps.fetch_update(Relaxed, Relaxed, pay).is_err() {
                engine.store.pop_to(depth);
                return None;
            }
            engine.store.pop_to(depth + level);
            let (var, last) = &mut frames[level];
            let branch = next_branch(&engine.store, *var, *last);
            let Some((lo, hi)) = branch.filter(|_| engine.store.stop.result().is_ok()) else {
                frames.pop();
                continue;
            };
            *last = Some(hi);
            if engine.descend(|store| store.set_bounds(*var, lo, hi)) {
                break;
            }
        }
    }
}
