//! One thread's way through the subproblems.

use super::Cache;
use super::choice::Chooser;
use super::oracle::{Oracle, Verdict};
use super::subproblem::{Splitter, first_item, live_items};
use crate::algebra::{Question, Value};
use crate::base::costs::{CACHE_KEY_NANOS, CACHE_STORE_NANOS, CACHE_VISIT_NANOS, STEP_NANOS};
use crate::base::{Key, Settings};
use crate::circuit::Recorder;
use crate::engine::Engine;
use crate::kernel::handover::Handover;
use crate::structure::branching::{branch_count, next_branch};
use crate::{Method, Simd, Stats};
use std::ops::Range;

/// The oracle seeks the witnesses of a component that has at least one in so many of all variables.
const ORACLE_SHARE: usize = 16;
/// The kernel remembers nothing, so it is offered subproblems only while the table saves less.
const LEAST_SAVING: f64 = 2.0;

/// What one walk leaves to the next, beside the table.
pub(super) struct Experience {
    pub(super) recorder: Recorder,
    oracle: Oracle,
    chooser: Chooser,
    /// By first item: the total size of the subtrees that were stored, and their number.
    sizes: Vec<(f64, f64)>,
}

impl Experience {
    pub(super) fn new(cache: &Cache, question: &Question) -> Self {
        let sizes = vec![(0.0, 0.0); cache.items.vars.len()];
        Self {
            recorder: Recorder::new(question),
            oracle: Oracle::default(),
            chooser: Chooser::new(cache),
            sizes,
        }
    }
}

/// A subproblem whose branches are being tried.
struct Frame {
    runs: Range<usize>,
    item: usize,
    /// The end of the last branch that was tried.
    last: Option<i64>,
    sum: Value,
    /// How many branches have been descended into, and how many have not failed.
    taken: u32,
    possible: u32,
    /// How long the stacks of runs, of waiting components and of keys were before it.
    heights: [usize; 3],
    /// The engine's steps and the walker's `uncached_nodes` before it.
    began: u64,
    uncached_before: f64,
    /// The product that it is a factor of.
    outer: Value,
}

pub(super) struct Walker<'c> {
    cache: &'c Cache,
    pub(super) experience: Experience,
    splitter: Splitter<'c>,
    handover: Handover,
    frames: Vec<Frame>,
    /// The components that the frames' current branches have still to multiply.
    waiting: Vec<Range<usize>>,
    key: Key,
    /// The keys of the frames.
    keys: Vec<u64>,
    /// The engine's steps at which the walk is abandoned.
    limit: u64,
    /// About how many nodes the walk would have opened without the table.
    pub(super) uncached_nodes: f64,
    hits: u64,
    stores: u64,
    /// How many choices have left several components.
    pub(super) splits: u64,
}

/// A walk ran out of steps or room, or was stopped, with this logarithm of its share of the tree done.
pub(super) struct Abandoned(pub(super) f64);

/// The walk cannot go on.
struct OutOfTime;

impl<'c> Walker<'c> {
    pub(super) fn new(
        cache: &'c Cache,
        experience: Experience,
        settings: &Settings,
        simd: Simd,
    ) -> Self {
        Self {
            cache,
            experience,
            splitter: Splitter::new(&cache.items, cache.separates),
            handover: Handover::new(settings, simd),
            frames: Vec::new(),
            waiting: Vec::new(),
            key: Key::default(),
            keys: Vec::new(),
            limit: 0,
            uncached_nodes: 0.0,
            hits: 0,
            stores: 0,
            splits: 0,
        }
    }

    pub(super) fn is_out_of_room(&self) -> bool {
        self.experience.recorder.bytes() > self.cache.circuit_room
    }

    pub(super) fn stats(&self) -> Stats {
        let mut stats = Stats {
            cache_hits: self.hits,
            cache_stores: self.stores,
            cache_evictions: self.cache.table.take_evictions(),
            ..self.handover.stats.clone()
        };
        stats.used(Method::Cache);
        if self.splits > 0 {
            stats.used(Method::Components);
        }
        stats
    }

    /// The value of the whole graph, unless that takes more than `nanos`. All its time is added to
    /// the engine's steps.
    pub(super) fn walk(&mut self, engine: &mut Engine, nanos: f64) -> Result<Value, Abandoned> {
        let (depth, vars) = (engine.store.depth(), &self.cache.items.vars);
        self.limit = engine.steps.saturating_add((nanos / STEP_NANOS) as u64);
        if let Some(clauses) = &self.cache.clauses {
            let fixed = |(item, &var)| Some(clauses.literal(item, engine.store.value(var)?));
            self.experience.oracle.begin(vars.iter().enumerate().filter_map(fixed));
        }
        self.splitter.split_all(&engine.store, &mut self.waiting);
        let outcome = self.run(engine);
        engine.store.pop_to(depth);
        outcome.map_err(|OutOfTime| self.abandon())
    }

    fn run(&mut self, engine: &mut Engine) -> Result<Value, OutOfTime> {
        let stop = engine.store.stop.clone();
        // That of the last frame's current branch, so far.
        let mut product = self.settle(engine, 0);
        loop {
            let floor = self.frames.last().map_or(0, |frame| frame.heights[1]);
            if self.waiting.len() > floor
                && !product.is_zero()
                && let Some(runs) = self.waiting.pop()
            {
                if let Some(value) = self.known(engine, runs.clone())? {
                    self.experience.recorder.multiply(&mut product, value, &stop);
                    continue;
                }
                self.open(engine, runs, product);
            } else {
                self.waiting.truncate(floor);
                let Some(frame) = self.frames.last_mut() else { return Ok(product) };
                engine.store.pop();
                self.experience.recorder.add(&mut frame.sum, product, &stop);
            }
            let branch = self.next_branch(engine);
            if engine.steps > self.limit || stop.result().is_err() || self.is_out_of_room() {
                return Err(OutOfTime);
            }
            product = match branch {
                Some(settled) => settled,
                None => self.close(engine)?,
            };
        }
    }

    /// After a split that began with so many components waiting: the product of the variables that
    /// it settled.
    fn settle(&mut self, engine: &mut Engine, floor: usize) -> Value {
        let (recorder, mut product) = (&mut self.experience.recorder, Value::ONE);
        // A small component is the quickest to show that there is no solution.
        self.waiting[floor..].reverse();
        self.splits += u64::from(self.waiting.len() > floor + 1);
        for &var in &self.splitter.settled {
            if recorder.minds(var) || !engine.store.is_fixed(var) {
                let factor = recorder.factor(engine, var);
                recorder.multiply(&mut product, factor, &engine.store.stop);
            }
        }
        let nanos = std::mem::take(&mut self.splitter.visits) as f64 * CACHE_VISIT_NANOS
            + (self.waiting.len() - floor) as f64 * CACHE_KEY_NANOS;
        engine.steps += (nanos / STEP_NANOS) as u64;
        product
    }

    /// A component's value, if the table, the oracle or the kernel has it. It leaves its key in `key`.
    fn known(
        &mut self,
        engine: &mut Engine,
        runs: Range<usize>,
    ) -> Result<Option<Value>, OutOfTime> {
        let (items, runs) = (&self.cache.items, &self.splitter.runs[runs]);
        let (first, depth) = (first_item(runs), self.frames.len());
        self.key.clear();
        items.write_key(engine, runs, &mut self.key);
        if let Some(value) = self.cache.table.get(first, self.key.finish()) {
            let (total, number) = self.experience.sizes[first];
            self.hits += 1;
            self.uncached_nodes += total / number.max(1.0);
            return Ok(Some(value));
        }
        let value = match &self.cache.clauses {
            // Witnesses lie below all other variables in the pseudo-tree.
            Some(_) if !engine.problem.is_witness(items.vars[first]) => None,
            Some(_) if items.count_vars(runs) * ORACLE_SHARE < items.vars.len() => None,
            Some(_) => match self.ask(engine, depth)? {
                None => Some(Value::ONE),
                Some(refuted) => return self.back_out(engine, refuted).map(|()| Some(Value::ZERO)),
            },
            None if self.uncached_nodes > LEAST_SAVING * self.stores as f64 => None,
            None if !self.handover.is_due(depth) => None,
            None => {
                let vars = || live_items(runs).map_while(|item| items.vars.get(item).copied());
                let (rival, before) = (self.handover.recent(depth), self.handover.kernel_nanos);
                let is_plain = !vars().any(|var| self.experience.recorder.minds(var));
                let count = is_plain.then(|| self.handover.count(depth, engine, vars(), rival));
                engine.steps += ((self.handover.kernel_nanos - before) / STEP_NANOS) as u64;
                count.flatten().map(Value::from)
            }
        };
        if engine.store.stop.result().is_err() {
            return Err(OutOfTime);
        }
        value.iter().for_each(|value| self.cache.table.insert(first, self.key.finish(), value));
        Ok(value)
    }

    fn open(&mut self, engine: &Engine, runs: Range<usize>, outer: Value) {
        let (vars, chooser) = (&self.cache.items.vars, &self.experience.chooser);
        let first = first_item(&self.splitter.runs[runs.clone()]);
        let item = match chooser.unfinished.get(self.frames.len()) {
            Some((key, item)) if key[0] == first as u64 && key[1..] == *self.key.finish() => *item,
            _ => chooser.choose(self.cache, engine, &mut self.splitter, runs.clone()),
        };
        self.frames.push(Frame {
            runs,
            item,
            last: None,
            sum: Value::ZERO,
            taken: 0,
            possible: branch_count(&engine.store, vars[item]),
            heights: [self.splitter.runs.len(), self.waiting.len(), self.keys.len()],
            began: engine.steps,
            uncached_before: self.uncached_nodes,
            outer,
        });
        self.keys.extend(self.key.finish());
        self.uncached_nodes += 1.0;
    }

    /// Descends into the last frame's next branch that propagation accepts, if one is still needed.
    /// Gives the product of the variables that are settled there.
    fn next_branch(&mut self, engine: &mut Engine) -> Option<Value> {
        let (depth, frame) = (self.frames.len() - 1, self.frames.last_mut()?);
        let var = self.cache.items.vars[frame.item];
        if engine.problem.is_witness(var) && !frame.sum.is_zero() {
            return None;
        }
        while engine.store.stop.result().is_ok() {
            let (lo, hi) = next_branch(&engine.store, var, frame.last)?;
            frame.last = Some(hi);
            if !engine.descend(|store| store.set_bounds(var, lo, hi)) {
                frame.possible -= 1;
                self.experience.chooser.note_failure(self.cache, engine, frame.item);
                continue;
            }
            frame.taken += 1;
            if let Some(clauses) = &self.cache.clauses {
                self.experience.oracle.choose(depth, clauses.literal(frame.item, lo));
            }
            let [runs, floor, _] = frame.heights;
            self.splitter.runs.truncate(runs);
            self.splitter.split(&engine.store, frame.runs.clone(), &mut self.waiting);
            return Some(self.settle(engine, floor));
        }
        None
    }

    /// Remembers the last frame's sum, and gives the product that it is a factor of.
    fn close(&mut self, engine: &mut Engine) -> Result<Value, OutOfTime> {
        let Frame { runs, sum, heights, began, uncached_before, mut outer, .. } =
            self.frames.pop().expect("a frame is open");
        let (first, depth) = (first_item(&self.splitter.runs[runs]), self.frames.len());
        self.cache.table.insert(first, &self.keys[heights[2]..], &sum);
        self.keys.truncate(heights[2]);
        self.stores += 1;
        engine.steps += (CACHE_STORE_NANOS / STEP_NANOS) as u64;
        let (total, number) = &mut self.experience.sizes[first];
        *total = (*total + self.uncached_nodes - uncached_before).min(1e200);
        *number += 1.0;
        let steps = (engine.steps - began) as f64;
        if self.cache.clauses.is_none() {
            self.handover.note(depth, steps * STEP_NANOS);
        } else if sum.is_zero() && self.frames.last().is_some_and(|parent| parent.sum.is_zero()) {
            // A dead end that took as long as a call of the oracle may lie in a larger one.
            let price = self.experience.oracle.price();
            let price = price.unwrap_or(8.0 * self.cache.items.vars.len() as f64);
            if steps >= price * self.handover.overhead {
                self.back_out(engine, depth)?;
            }
        }
        self.experience.recorder.multiply(&mut outer, sum, &engine.store.stop);
        Ok(outer)
    }

    /// If the oracle finds no solution after the first `choices`: after how few there is none.
    fn ask(&mut self, engine: &mut Engine, choices: usize) -> Result<Option<usize>, OutOfTime> {
        let clauses = self.cache.clauses.as_ref().expect("only clauses have an oracle");
        match self.experience.oracle.ask(clauses, choices, engine, self.limit) {
            Verdict::Satisfiable => Ok(None),
            Verdict::Refuted(choices) => Ok(Some(choices)),
            Verdict::Unknown => Err(OutOfTime),
        }
    }

    /// There is no solution after the first `refuted` choices. Drops frames until the last one's
    /// choice is to blame, so that its branch is worth zero. Theirs may not be, since the fault may
    /// lie in another component, so nothing is remembered of them.
    fn back_out(&mut self, engine: &mut Engine, mut refuted: usize) -> Result<(), OutOfTime> {
        while refuted > 0
            && let Some(fewer) = self.ask(engine, refuted - 1)?
        {
            refuted = fewer;
        }
        if let Some(highest) = self.frames.get(refuted) {
            self.keys.truncate(highest.heights[2]);
        }
        self.frames.drain(refuted..).for_each(|_| engine.store.pop());
        Ok(())
    }

    #[cold]
    fn abandon(&mut self) -> Abandoned {
        let unfinished = &mut self.experience.chooser.unfinished;
        unfinished.clear();
        for frame in self.frames.iter().rev() {
            let first = first_item(&self.splitter.runs[frame.runs.clone()]) as u64;
            let key = [first].into_iter().chain(self.keys.drain(frame.heights[2]..));
            unfinished.push((key.collect(), frame.item));
        }
        unfinished.reverse();
        // The share is `done` times two to the `scale`, since it may be too small for a float.
        let (mut done, mut scale) = (1.0, 0.0_f64);
        for frame in self.frames.drain(..).rev() {
            if frame.taken > 1 {
                (done, scale) = (f64::from(frame.taken - 1) + done * scale.exp2(), 0.0);
            }
            scale -= f64::from(frame.possible.max(1)).log2();
        }
        self.waiting.clear();
        Abandoned(scale + f64::log2(done))
    }
}
