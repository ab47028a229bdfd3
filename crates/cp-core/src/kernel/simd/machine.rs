//! The queues of waiting nodes, one for each level, and the order in which they are served.

use super::Backend;
use super::isa::{BATCH, BLOCK, Bytes};
use super::program::{Input, Level, Place, Program};
use super::step::{LaneSet, Outcome, Step};
use crate::Simd;
use crate::base::Stop;

use smallvec::SmallVec;
use std::cell::Cell;

const CACHE_LINE: usize = 64;
/// A program with many columns gets smaller batches, to keep its queues within so many nodes' bytes.
const MOST_BATCH_BYTES: usize = 1 << 21;
const LEAST_BATCH: usize = 2 * BLOCK;
/// How many steps pass between two pauses, in which the run may be stopped.
const PAUSE_INTERVAL: u64 = 1 << 5;
/// Keeps estimates finite.
const MAX_WEIGHT: f64 = 1e250;
const EVERY_LANE: LaneSet = [u128::MAX; BATCH / BLOCK];

/// Some solutions of a listing program.
pub(crate) struct Batch<'a> {
    columns: &'a [u8],
    stride: usize,
    pub(crate) len: usize,
}

impl Batch<'_> {
    /// The index of one variable's value in each solution.
    pub(crate) fn column(&self, slot: usize) -> &[u8] {
        &self.columns[slot * self.stride..][..self.len]
    }
}

/// One thread's memory for running a program. Its size depends on the program alone.
pub(crate) struct Machine<'a> {
    program: &'a Program,
    backend: Backend,
    /// The program's tables, with the inputs filled in.
    tables: Vec<u8>,
    /// The ramp, the temporary rows and the queues.
    arena: Vec<u8>,
    /// Where the arena's first cache line starts.
    origin: usize,
    /// The most nodes of a step, and the bytes from one column of a queue to the next.
    batch: usize,
    stride: usize,
    /// Where each level's queue starts. One more holds what the last level passes on.
    queues: Vec<usize>,
    waiting: Vec<usize>,
    /// No node waits above `top`, and no full batch below `depth`.
    top: usize,
    depth: usize,
    steps: u64,
    /// How many values have been tried.
    pub(crate) nodes: u64,
    /// Its counts give up once this is negative.
    pub(crate) nanos_left: f64,
    /// A step adds under 2^18, so no run lasts long enough to overflow this.
    pub(crate) solutions: u128,
}

impl<'a> Machine<'a> {
    /// Falls back to portable code if the processor lacks `simd`.
    pub(crate) fn new(program: &'a Program, simd: Simd) -> Self {
        let mut columns = 0;
        let queue = |width: usize| {
            columns += width;
            columns - width
        };
        let queues = widths(program).map(queue).collect();
        Self::with_queues(program, simd, queues, columns, BATCH)
    }

    /// [`Machine::sample`] on a machine of its own. A sample finishes each level before it begins
    /// the next, so two short queues serve, and planning touches little memory.
    pub(crate) fn sample_once(
        program: &'a Program,
        domains: &[u64],
        crowd: usize,
        random: &mut fastrand::Rng,
    ) -> Vec<f64> {
        let widest = widths(program).max().unwrap_or(0);
        let queues = (0..=program.levels.len()).map(|depth| depth % 2 * widest).collect();
        let batch = (2 * crowd).next_power_of_two().clamp(LEAST_BATCH, BATCH);
        Self::with_queues(program, Simd::best(), queues, 2 * widest, batch)
            .sample(domains, crowd, random)
    }

    /// `queues` has the first column of each queue.
    fn with_queues(
        program: &'a Program,
        simd: Simd,
        mut queues: Vec<usize>,
        columns: usize,
        most_batch: usize,
    ) -> Self {
        let temporaries = program.levels.iter().map(|level| level.temporaries).max().unwrap_or(0);
        let batch = (MOST_BATCH_BYTES / columns.next_power_of_two()).clamp(LEAST_BATCH, most_batch);
        let start = 2 * BLOCK + temporaries * (batch + CACHE_LINE);
        // A queue holds less than two batches. The extra line keeps columns from sharing cache sets.
        let stride = 2 * batch + CACHE_LINE;
        queues.iter_mut().for_each(|queue| *queue = start + *queue * stride);
        // A step sees each column as a row of the greatest length.
        let mut arena = vec![0; start + (columns + 1) * stride + BATCH + CACHE_LINE];
        let origin = arena.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        arena[origin..][..BLOCK].fill(u8::MAX);
        Self {
            program,
            backend: Backend::detect(simd).unwrap_or(Backend::Portable),
            tables: program.tables.clone(),
            arena,
            origin,
            batch,
            stride,
            waiting: vec![0; queues.len()],
            queues,
            top: 0,
            depth: 0,
            steps: 0,
            nodes: 0,
            nanos_left: f64::INFINITY,
            solutions: 0,
        }
    }

    /// Takes the result of [`Program::settings`]. No node may be waiting.
    pub(crate) fn configure(&mut self, mut settings: &[u8]) {
        for Input::Plane { table, .. } | Input::Meets { table, .. } in &self.program.inputs {
            let (entries, rest) = settings.split_at(table.len as usize);
            self.tables[table.range()].copy_from_slice(entries);
            settings = rest;
        }
    }

    /// Counts the solutions below each root node. False if the run was stopped, or is out of time.
    pub(crate) fn count<'r>(
        &mut self,
        mut roots: impl Iterator<Item = &'r [u8]>,
        stop: &Stop,
    ) -> bool {
        let serve = |machine: &mut Self, drains: bool| {
            while machine.serve(drains) {
                if machine.nanos_left < 0.0 || stop.poll() {
                    return false;
                }
            }
            true
        };
        let is_going = roots.all(|root| {
            self.push_root(root);
            serve(self, false)
        });
        let is_finished = is_going && serve(self, true);
        self.clear();
        is_finished
    }

    /// Runs a listing program until it has a batch of solutions or pauses. `None` once it has ended.
    pub(crate) fn next_batch(&mut self) -> Option<Batch<'_>> {
        if !self.serve(true) {
            return None;
        }
        let last = self.program.levels.len();
        let columns = &self.arena[self.origin + self.queues[last]..];
        Some(Batch { columns, stride: self.stride, len: std::mem::take(&mut self.waiting[last]) })
    }

    /// Drops every waiting node.
    pub(crate) fn clear(&mut self) {
        self.waiting.fill(0);
        (self.top, self.depth) = (0, 0);
    }

    pub(crate) fn push_root(&mut self, root: &[u8]) {
        for (column, &byte) in root.iter().enumerate() {
            self.arena[self.origin + self.queues[0] + column * self.stride + self.waiting[0]] =
                byte;
        }
        self.waiting[0] += 1;
    }

    /// Steps until it is time for a pause or solutions are due, and then answers true. Otherwise it
    /// goes on until no queue has a full batch or, if it `drains`, any node.
    ///
    /// The deepest full batch goes first, which keeps every queue under two batches. A part-filled
    /// one waits until nothing above can fill it.
    fn serve(&mut self, drains: bool) -> bool {
        let levels = &self.program.levels;
        loop {
            let least = if drains && self.depth == self.top { 1 } else { self.batch };
            if self.waiting[self.depth] >= least {
                let Some(level) = levels.get(self.depth) else { return true };
                self.solutions += u128::from(self.expand(self.depth, level, EVERY_LANE).solutions);
                (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
                if self.steps.is_multiple_of(PAUSE_INTERVAL) {
                    self.nanos_left -= PAUSE_INTERVAL as f64 * self.batch as f64 * level.cost();
                    return true;
                }
            } else if self.depth > self.top {
                self.depth -= 1;
            } else if drains && self.top < levels.len() {
                self.top += 1;
                self.depth = self.top;
            } else {
                return false;
            }
        }
    }

    /// Runs one step on the last batch of a queue.
    fn expand(&mut self, depth: usize, level: &Level, wanted: LaneSet) -> Outcome {
        let first = self.waiting[depth].saturating_sub(self.batch).next_multiple_of(CACHE_LINE);
        let count = self.waiting[depth] - first;
        let children = self.queues[depth + 1] + self.waiting[depth + 1];
        let outcome = self.step(level, self.queues[depth] + first, children, count, wanted);
        self.waiting[depth] = first + outcome.stayed;
        self.waiting[depth + 1] += outcome.children;
        self.nodes += count as u64;
        outcome
    }

    fn step(
        &mut self,
        level: &Level,
        parents: usize,
        children: usize,
        count: usize,
        wanted: LaneSet,
    ) -> Outcome {
        let arena = Cell::from_mut(&mut self.arena[self.origin..]).as_slice_of_cells();
        let (ramp, temporaries) = arena.split_at(2 * BLOCK);
        let mut rows =
            SmallVec::<[_; 64]>::from_elem(row_at(arena), level.columns + level.temporaries);
        let (columns, scratch) = rows.split_at_mut(level.columns);
        for (column, row) in columns.iter_mut().enumerate() {
            *row = row_at(&arena[parents + column * self.stride..]);
        }
        for (at, row) in scratch.iter_mut().enumerate() {
            *row = row_at(&temporaries[at * (self.batch + CACHE_LINE)..]);
        }
        let (tables, children, stride) = (&self.tables, &arena[children..], self.stride);
        self.backend.run(&Step {
            level,
            tables,
            ramp,
            rows: &rows,
            children,
            stride,
            count,
            wanted,
        })
    }

    /// Estimates how many values each level tries for these domains, by Knuth's method with a crowd:
    /// whenever a level has more than `crowd` nodes, a random half of them stand for them all.
    /// One more entry has the solutions of a listing program. No instruction set changes the result.
    pub(crate) fn sample(
        &mut self,
        domains: &[u64],
        crowd: usize,
        random: &mut fastrand::Rng,
    ) -> Vec<f64> {
        let (crowd, nodes) = (crowd.min(self.batch / 2), self.nodes);
        let mut half_of = |lanes: LaneSet| lanes.map(|word| word & random.u128(..));
        self.configure(&self.program.settings(domains));
        self.push_root(&self.program.root(domains).collect::<Vec<_>>());
        let mut weight = 1.0;
        let mut tried = Vec::new();
        for (depth, level) in self.program.levels.iter().enumerate() {
            let (before, mut born, mut halvings) = (self.nodes, 0, 0);
            while self.waiting[depth] > 0 {
                let wanted = (0..halvings).fold(EVERY_LANE, |lanes, _| half_of(lanes));
                born += self.expand(depth, level, wanted).born;
                while self.waiting[depth + 1] > crowd {
                    self.thin(depth + 1, level.passed.len(), half_of(EVERY_LANE));
                    halvings += 1;
                }
            }
            tried.push(weight * (self.nodes - before) as f64);
            weight = MAX_WEIGHT.min(weight * born as f64 / self.waiting[depth + 1].max(1) as f64);
        }
        tried.push(weight * self.waiting[self.program.levels.len()] as f64);
        self.clear();
        self.nodes = nodes;
        tried
    }

    /// Keeps only the wanted nodes of a queue that holds at most one batch.
    fn thin(&mut self, depth: usize, columns: usize, wanted: LaneSet) {
        let passed = (0..columns as u16).map(Place).collect();
        let copy = Level { columns, passed, ..Level::default() };
        let (queue, count) = (self.queues[depth], self.waiting[depth]);
        self.waiting[depth] = self.step(&copy, queue, queue, count, wanted).children;
    }
}

/// The columns of each level's queue, and then of what the last level passes on.
fn widths(program: &Program) -> impl Iterator<Item = usize> {
    let listed = program.levels.last().map_or(0, |level| level.passed.len());
    program.levels.iter().map(|level| level.columns).chain([listed])
}

fn row_at(bytes: &[Cell<u8>]) -> &Bytes<BATCH> {
    bytes.first_chunk().expect("rows lie within the arena")
}
