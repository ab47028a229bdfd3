//! Counts engine states: small ones together in batches, and a large one with a program of its
//! own if the values that it has lost leave it fewer planes to carry.

use super::Lanes;
use super::plan::Plan;
use super::simd::Machine;
use crate::base::Stop;
use crate::base::costs::REFIT_NANOS;
use crate::engine::Engine;
use crate::{Count, Simd};
use std::collections::BTreeMap;

/// The most states that wait to be counted together.
const MAX_WAITING: usize = 2048;
/// How many nodes of a level stand for it when a state's cost is estimated.
const CROWD: usize = 32;
/// The least share of the planes that it must shed, so that programs nest only a few deep.
const LEAST_SAVING: f64 = 0.12;
/// A state this many times as costly as a refit is divided, in case its parts can have one.
const DIVISION_FACTOR: f64 = 200.0;

/// One thread's use of a [`Lanes`]. After a stop its result means nothing.
pub(crate) struct Counter<'a> {
    lanes: &'a Lanes,
    pub(crate) simd: Simd,
    /// Absent if no state has a solution.
    kernel: Option<(&'a Plan, Machine<'a>)>,
    /// The least saving, in nanoseconds, for which a state gets its own program.
    pub(super) refit_threshold: f64,
    /// The root nodes of the states that wait, by their weight and the program's settings.
    waiting: BTreeMap<(u64, Vec<u8>), Vec<Vec<u8>>>,
    waiting_count: usize,
    stop: Option<Stop>,
    total: Count,
    refitted_nodes: u64,
}

impl<'a> Counter<'a> {
    pub(super) fn new(lanes: &'a Lanes, simd: Simd) -> Self {
        Self {
            lanes,
            simd,
            kernel: lanes.plan.as_ref().map(|plan| (plan, Machine::new(&plan.program, simd))),
            refit_threshold: REFIT_NANOS * lanes.order.len() as f64,
            waiting: BTreeMap::new(),
            waiting_count: 0,
            stop: None,
            total: Count::ZERO,
            refitted_nodes: 0,
        }
    }

    /// Adds `weight` times the solutions of a fixpoint at or below the planned one.
    pub(crate) fn add(&mut self, engine: &Engine, weight: u64) {
        let Some((plan, _)) = self.kernel else { return };
        let domains = self.lanes.domains(&engine.store);
        if domains.contains(&0)
            || self.nanos_left() < 0.0
            || self.add_if_large(engine, &domains, weight)
        {
            return;
        }
        self.stop.get_or_insert_with(|| engine.store.stop.clone());
        let batch = self.waiting.entry((weight, plan.program.settings(&domains))).or_default();
        batch.push(plan.program.root(&domains).collect());
        self.waiting_count += 1;
        if self.waiting_count == MAX_WAITING {
            self.flush();
        }
    }

    /// The total since the last call.
    pub(crate) fn finish(&mut self) -> Count {
        self.flush();
        std::mem::take(&mut self.total)
    }

    /// Lets it work for about so many more nanoseconds, with 256-bit vectors.
    pub(crate) fn allow(&mut self, nanos: f64) {
        self.kernel.iter_mut().for_each(|kernel| kernel.1.nanos_left = nanos);
    }

    /// What is left of that. If it is negative, the last total means nothing.
    pub(crate) fn nanos_left(&self) -> f64 {
        self.kernel.as_ref().map_or(f64::INFINITY, |kernel| kernel.1.nanos_left)
    }

    /// How many values have been tried since this counter was made.
    pub(crate) fn nodes(&self) -> u64 {
        self.refitted_nodes + self.kernel.as_ref().map_or(0, |(_, machine)| machine.nodes)
    }

    fn flush(&mut self) {
        self.waiting_count = 0;
        let (Some((_, machine)), Some(stop)) = (&mut self.kernel, self.stop.take()) else { return };
        for ((weight, settings), roots) in std::mem::take(&mut self.waiting) {
            machine.configure(&settings);
            let finished = machine.count(roots.iter().map(Vec::as_slice), &stop);
            self.total += Count::from(std::mem::take(&mut machine.solutions)) * Count::from(weight);
            if !finished {
                break;
            }
        }
    }

    /// Counts the state by refitting or dividing it, or says that neither would pay.
    fn add_if_large(&mut self, engine: &Engine, domains: &[u64], weight: u64) -> bool {
        let (lanes, threshold) = (self.lanes, self.refit_threshold);
        let Some((plan, machine)) = &mut self.kernel else { return false };
        let saving = saving(lanes, plan, domains);
        // A refit of the planned state itself would give the same program, without end.
        let is_lower =
            lanes.network.slots.iter().zip(domains).any(|(slot, &domain)| slot.domain != domain);
        let may_refit = is_lower && saving >= LEAST_SAVING && saving * plan.cost > threshold;
        // Only a set with a few values over whole planes is likely to shrink by a plane.
        let is_ragged = |len: usize| len > 8 && (1..=4).contains(&(len % 8));
        let may_divide = plan.cost > DIVISION_FACTOR * threshold
            && lanes
                .network
                .slots
                .iter()
                .any(|slot| !slot.is_auxiliary && is_ragged(slot.values.len()));
        if !may_refit && !may_divide {
            return false;
        }
        let tried = machine.sample(domains, CROWD, &mut fastrand::Rng::with_seed(0));
        let cost: f64 =
            plan.program.levels.iter().zip(tried).map(|(level, tried)| tried * level.cost()).sum();
        if may_refit
            && saving * cost > threshold
            && let Some(own) = lanes.refit(engine)
        {
            let mut counter = own.counter(self.simd);
            counter.refit_threshold = threshold;
            counter.allow(self.nanos_left());
            counter.add(engine, weight);
            self.total += counter.finish();
            self.allow(counter.nanos_left().min(self.nanos_left()));
            self.refitted_nodes += counter.nodes();
            return true;
        }
        may_divide && cost > DIVISION_FACTOR * threshold && self.divide(engine, weight)
    }

    /// Adds a state for each value of the next variable, if there is one.
    fn divide(&mut self, engine: &Engine, weight: u64) -> bool {
        let Some(&var) = self.lanes.order.iter().find(|&&var| !engine.store.is_fixed(var)) else {
            return false;
        };
        let mut part = engine.clone();
        for value in engine.store.values(var).take_while(|_| !engine.store.stop.poll()) {
            if part.descend(|store| store.fix(var, value)) {
                self.add(&part, weight);
                part.store.pop();
            }
        }
        true
    }
}

/// The share of the planes carried that a numbering for just these domains would save.
fn saving(lanes: &Lanes, plan: &Plan, domains: &[u64]) -> f64 {
    let slots = &lanes.network.slots;
    let mut in_use = vec![0_u64; slots.len()];
    for (slot, domain) in slots.iter().zip(domains).filter(|each| each.1.count_ones() > 1) {
        in_use[slot.family] |= domain;
    }
    let (mut before, mut after) = (f64::MIN_POSITIVE, 0.0);
    for ((slot, domain), burden) in slots.iter().zip(domains).zip(&plan.burdens) {
        before += burden * slot.planes() as f64;
        if domain.count_ones() > 1 {
            after += burden * f64::from(in_use[slot.family].count_ones().div_ceil(8));
        }
    }
    if after == 0.0 { 0.0 } else { 1.0 - after / before }
}
