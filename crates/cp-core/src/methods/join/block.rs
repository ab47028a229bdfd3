//! A block of variables, whose solutions the kernel lists in loads that fit the memory.

use super::bundles::Bundles;
use super::conflicts::Conflicts;
use super::rows::{CELLS, Rows, VALUES, Word};
use crate::Simd;
use crate::base::costs::{ALONE_NANOS, REPORTED_TASK_NANOS};
use crate::base::{Stop, locked, unwrapped};
use crate::engine::{Engine, Form};
use crate::kernel::{Batch, Lanes, Lister};
use crate::store::{VarId, ones};
use crate::structure::threads::share_jobs;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

/// A long list is divided into so many parts for each thread.
const PARTS_PER_THREAD: usize = 32;
/// A thread's queues in the kernel take about a megabyte, which must be small beside a load.
const BYTES_PER_THREAD: usize = 4 << 20;

pub(super) struct Block {
    pub(super) members: Vec<usize>,
    pub(super) vars: Vec<VarId>,
    pub(super) bundles: Bundles,
    /// Each of its pairs, with each pair of another block that it excludes.
    pub(super) clashes: Vec<(usize, usize)>,
    lanes: Lanes,
    simd: Simd,
    /// By variable and the kernel's index: the number of the value.
    numbers: Vec<[u8; VALUES]>,
    planned: Vec<u64>,
    /// The rows of the planned state, if they are wanted again and again and fit the memory.
    kept: OnceLock<Option<Vec<Word>>>,
}

/// What one piece of work may use.
#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    pub(super) bytes: usize,
    pub(super) threads: usize,
    /// The bytes for each block to keep its rows for later tasks.
    pub(super) kept_bytes: usize,
    pub(super) stop: &'a Stop,
}

/// A state whose rows are wanted, and which of the lists of a load they join.
pub(super) struct State {
    pub(super) domains: Vec<u64>,
    pub(super) class: usize,
}

/// Is shown a list for each class, and about which share of all the rows they are.
type Visitor<'a> = &'a mut dyn FnMut(&[Rows<'_>], Range<f64>);

/// A listing that its threads share.
struct Loading<'b> {
    waiting: Vec<State>,
    /// The states that the last load left unfinished, each with its class.
    begun: Vec<(Lister<'b>, usize)>,
    lists: Vec<Vec<Word>>,
    bytes: usize,
}

impl Block {
    /// `None` if it does not fit the kernel. `vars` are those of all the blocks.
    pub(super) fn new(
        engine: &Engine,
        vars: &[VarId],
        conflicts: &Conflicts,
        members: &[usize],
        simd: Simd,
    ) -> Option<Self> {
        let others: Vec<_> = (0..vars.len()).filter(|other| !members.contains(other)).collect();
        let (store, vars) = (&engine.store, Vec::from_iter(members.iter().map(|&at| vars[at])));
        let is_coupling = |constraint: u32| {
            let outside = |var: &VarId| !store.is_fixed(*var) && !vars.contains(var);
            !matches!(engine.form(constraint), Form::AllDifferent(_))
                && engine.problem.scopes[constraint as usize].iter().any(outside)
        };
        let lanes = Lanes::plan_block(engine, &vars, is_coupling)?;
        let numbers = |(slot, &var): (usize, &VarId)| {
            let mut numbers = [0; VALUES];
            for (number, value) in numbers.iter_mut().zip(lanes.values(slot)) {
                *number = store.values(var).position(|own| own == *value).unwrap_or(0) as u8;
            }
            numbers
        };
        Some(Self {
            members: members.to_vec(),
            bundles: Bundles::new(members.iter().map(|&member| conflicts.pairs_of(member).len())),
            clashes: conflicts.clashes(members, &others),
            numbers: vars.iter().enumerate().map(numbers).collect(),
            planned: lanes.domains(store),
            kept: OnceLock::new(),
            vars,
            lanes,
            simd,
        })
    }

    pub(super) fn tune(&mut self, share: f64, stop: &Stop) {
        self.lanes.tune(share, stop);
    }

    /// About how many rows it has.
    pub(super) fn len(&self) -> f64 {
        self.lanes.solutions()
    }

    pub(super) fn state(&self, engine: &Engine, class: usize) -> State {
        State { domains: self.lanes.domains(&engine.store), class }
    }

    /// Shows `visit` the rows of the engine's state, a load at a time.
    pub(super) fn for_each_load(&self, engine: &Engine, room: Room<'_>, visit: Visitor<'_>) {
        let (state, width) = (self.state(engine, 0), self.bundles.width());
        let Some(words) = self.kept(room) else { return self.list(vec![state], room, visit) };
        let places = self.bundles.places(self.members.len());
        let mut is_lost = vec![false; self.bundles.values(places)];
        for (slot, digit) in self.bundles.digits.iter().enumerate() {
            for index in ones(self.planned[slot] & !state.domains[slot]) {
                is_lost[digit.values.start + usize::from(self.numbers[slot][index])] = true;
            }
        }
        let mut tables = vec![[false; CELLS]; places];
        self.bundles.tabulate(&is_lost, &mut tables);
        let tables: Vec<_> = (0..).zip(&tables).filter(|own| own.1.contains(&true)).collect();
        let mut load = Vec::new();
        for part in (Rows { words, width }).parts((room.bytes / size_of::<Word>() / width).max(1)) {
            if room.stop.poll() {
                return;
            }
            load.clear();
            for row in part.words.chunks_exact(width) {
                let cells = row.as_flattened();
                if !tables.iter().any(|&(place, is_lost)| is_lost[usize::from(cells[place])]) {
                    load.extend(row);
                }
            }
            visit(&[Rows { words: &load, width }], 0.0..1.0);
        }
    }

    fn kept(&self, room: Room<'_>) -> Option<&[Word]> {
        let bytes = self.len() * (self.bundles.width() * size_of::<Word>()) as f64;
        if bytes >= room.kept_bytes as f64 {
            return None;
        }
        let keep = || {
            let state = State { domains: self.planned.clone(), class: 0 };
            let room = Room { bytes: room.kept_bytes, ..room };
            let mut loading = self.begin(vec![state], room);
            loading = self.load(loading, room);
            let is_whole = loading.left() == 0 && room.stop.result().is_ok();
            loading.lists.pop().filter(|_| is_whole)
        };
        self.kept.get_or_init(keep).as_deref()
    }

    /// Shows `visit` the rows of the states, a load at a time.
    pub(super) fn list(&self, states: Vec<State>, room: Room<'_>, visit: Visitor<'_>) {
        let (mut loading, width) = (self.begin(states, room), self.bundles.width());
        let all = loading.left() as f64;
        while loading.left() > 0 {
            let before = 1.0 - loading.left() as f64 / all;
            loading = self.load(loading, room);
            if room.stop.poll() {
                return;
            }
            let lists: Vec<_> = loading.lists.iter().map(|words| Rows { words, width }).collect();
            visit(&lists, before..1.0 - loading.left() as f64 / all);
        }
    }

    /// Divides the states, as threads and reports of progress need.
    fn begin(&self, mut states: Vec<State>, room: Room<'_>) -> Loading<'_> {
        let wanted = (self.lanes.cost() / REPORTED_TASK_NANOS) as usize;
        let wanted = wanted.min(room.threads.saturating_mul(PARTS_PER_THREAD));
        for var in self.lanes.order() {
            let slot =
                self.vars.iter().position(|own| own == var).filter(|_| states.len() < wanted);
            let Some(slot) = slot else { break };
            let part = |state: &State, index: usize| {
                let mut domains = state.domains.clone();
                domains[slot] = 1 << index;
                State { domains, class: state.class }
            };
            states = (states.iter())
                .flat_map(|state| ones(state.domains[slot]).map(|index| part(state, index)))
                .collect();
        }
        let classes = states.iter().map(|state| state.class + 1).max().unwrap_or(1);
        Loading { waiting: states, begun: Vec::new(), lists: vec![Vec::new(); classes], bytes: 0 }
    }

    /// Fills the lists anew, until the room is taken or no row is left.
    fn load<'b>(&'b self, mut loading: Loading<'b>, room: Room<'_>) -> Loading<'b> {
        // The same memory serves each load, unless its shares may change.
        match &mut loading.lists[..] {
            [only] => only.clear(),
            several => several.fill(Vec::new()),
        }
        loading.bytes = 0;
        let threads = room.threads.min((self.lanes.cost() / ALONE_NANOS) as usize);
        let threads = threads.min(room.bytes / BYTES_PER_THREAD).max(1);
        let loading = Mutex::new(loading);
        let Ok(()) = share_jobs(threads, 0..threads, |_| {
            self.fill(&loading, room);
            Ok::<(), Infallible>(())
        });
        unwrapped(loading)
    }

    /// One thread's part in a load.
    fn fill<'b>(&'b self, loading: &Mutex<Loading<'b>>, room: Room<'_>) {
        let begun = locked(loading).begun.pop();
        let (mut lister, mut class) = begun.unwrap_or_else(|| (self.lanes.lister(self.simd), 0));
        let mut words = Vec::new();
        while !room.stop.poll() {
            let Some(batch) = lister.next_batch() else {
                let Some(state) = locked(loading).waiting.pop() else { return };
                lister.start(&state.domains);
                class = state.class;
                continue;
            };
            self.encode(&batch, &mut words);
            let mut loading = locked(loading);
            loading.lists[class].extend(&words);
            loading.bytes += size_of_val(&words[..]);
            if loading.bytes > room.bytes {
                loading.begun.push((lister, class));
                break;
            }
        }
    }

    fn encode(&self, batch: &Batch<'_>, words: &mut Vec<Word>) {
        let width = self.bundles.width();
        words.clear();
        words.resize(batch.len * width, Word::default());
        for (slot, (digit, numbers)) in self.bundles.digits.iter().zip(&self.numbers).enumerate() {
            let steps = numbers.map(|number| (usize::from(number) * digit.stride) as u8);
            let rows = words.as_flattened_mut().chunks_exact_mut(width * size_of::<Word>());
            for (row, &index) in rows.zip(batch.column(slot)) {
                row[digit.place] += steps[usize::from(index) % VALUES];
            }
        }
    }
}

impl Loading<'_> {
    /// How many states are not finished.
    fn left(&self) -> usize {
        self.waiting.len() + self.begun.len()
    }
}
