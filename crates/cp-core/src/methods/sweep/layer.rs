//! A layer of packed states with their tallies, and the making of the next from it.

use super::expand::{Expander, Key, hash, masked};
use super::step::Step;
use super::trace::Trace;
use crate::algebra::{Algebra, Edge, Shape, Tally, gather};
use crate::base::Stop;
use bytemuck::Pod;
use std::array::from_fn;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// So many children are made, then merged, and then added up, which overlaps their cache misses.
pub(super) const BATCH: usize = 512;
/// With so many bits that a step leaves alone, those are enough to deal states out to threads.
const LEAST_DEALT_BITS: u32 = 10;

/// The states of a layer that one thread made.
#[derive(Clone, Default)]
pub(super) struct Shard {
    pub(super) keys: Vec<u64>,
    /// Empty, unless a state is a set of keys. Then it says where each state's words end.
    pub(super) ends: Vec<usize>,
    pub(super) tally: Tally,
    pub(super) len: usize,
}

impl Shard {
    pub(super) fn bytes(&self) -> usize {
        (self.keys.len() + self.ends.len()) * size_of::<u64>() + self.tally.bytes()
    }

    /// Where a state's keys lie, if each has so many words.
    #[inline]
    pub(super) fn words_of(&self, state: usize, words: usize) -> Range<usize> {
        match self.ends.get(state) {
            Some(&end) => state.checked_sub(1).map_or(0, |before| self.ends[before])..end,
            None => state * words..(state + 1) * words,
        }
    }

    /// The keys of a state.
    pub(super) fn members<const W: usize>(&self, state: usize) -> &[Key<W>] {
        self.keys[self.words_of(state, W)].as_chunks().0
    }

    pub(super) fn shrink(&mut self) {
        self.keys.shrink_to_fit();
        self.tally.data.shrink_to_fit();
    }

    /// A copy of some of its states.
    pub(super) fn selection(&self, states: &[u32], words: usize) -> Self {
        let tally = self.tally.selection(states);
        let mut own = Self { tally, len: states.len(), ..Self::default() };
        if self.ends.is_empty() {
            own.keys = gather(&self.keys, words, states);
        } else {
            for &state in states {
                own.keys.extend_from_slice(&self.keys[self.words_of(state as usize, words)]);
                own.ends.push(own.keys.len());
            }
        }
        own
    }

    /// Adds another's states after its own, on the way to so many in all.
    pub(super) fn append(&mut self, other: &Self, words: usize, all: usize) {
        if !self.ends.is_empty() || !other.ends.is_empty() {
            self.ends.extend((self.ends.len()..self.len).map(|state| (state + 1) * words));
            let first = self.keys.len();
            self.ends.extend((0..other.len).map(|state| first + other.words_of(state, words).end));
        }
        self.keys.reserve((all - self.len) * words);
        self.keys.extend_from_slice(&other.keys);
        self.tally.append(&other.tally, all);
        self.len += other.len;
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Shape { limbs, cells, .. } = self.tally.shape;
        write_list(out, &[self.len, limbs, cells])?;
        write_list(out, &self.ends)?;
        write_list(out, &self.keys)?;
        write_list(out, &self.tally.data)
    }

    /// What [`Shard::write`] wrote, in the algebra of `shape`.
    pub(super) fn read(from: &mut dyn Read, shape: Shape) -> io::Result<Self> {
        let [len, limbs, cells] = read_array(from)?;
        let (ends, keys, data) = (read_list(from)?, read_list(from)?, read_list(from)?);
        Ok(Self { keys, ends, tally: Tally { shape: Shape { limbs, cells, ..shape }, data }, len })
    }
}

/// Writes a list after its length, as it lies in memory. Only the same build reads it.
pub(super) fn write_list<T: Pod>(out: &mut dyn Write, list: &[T]) -> io::Result<()> {
    out.write_all(&list.len().to_ne_bytes())?;
    out.write_all(bytemuck::cast_slice(list))
}

pub(super) fn read_list<T: Pod>(from: &mut dyn Read) -> io::Result<Vec<T>> {
    let mut len = 0_usize;
    from.read_exact(bytemuck::bytes_of_mut(&mut len))?;
    let mut list = vec![T::zeroed(); len];
    from.read_exact(bytemuck::cast_slice_mut(&mut list)).map(|()| list)
}

pub(super) fn read_array<T: Pod, const N: usize>(from: &mut dyn Read) -> io::Result<[T; N]> {
    read_list(from)?.try_into().or(Err(io::ErrorKind::InvalidData.into()))
}

pub(super) type Layer = Vec<Shard>;

pub(super) fn bytes(layer: &[Shard]) -> usize {
    layer.iter().map(Shard::bytes).sum()
}

pub(super) fn states(layer: &[Shard]) -> usize {
    layer.iter().map(|shard| shard.len).sum()
}

/// Whether the steps leave enough bits alone to deal the parents out to threads. Only states that
/// agree in those have children in common.
pub(super) fn may_deal(steps: &[Step]) -> bool {
    let untouched = |(word, &live): (usize, &u64)| {
        steps.iter().fold(live, |bits, step| bits & !step.touched[word]).count_ones()
    };
    steps[0].live.iter().enumerate().map(untouched).sum::<u32>() >= LEAST_DEALT_BITS
}

/// What every thread needs to know to make its shard of the next layer.
pub(super) struct Advance<'a> {
    pub(super) steps: &'a [Step],
    pub(super) layer: &'a [Shard],
    /// What holds any of the parents' tallies.
    pub(super) shape: Shape,
    /// The bytes that the new shards may still take together.
    pub(super) room: AtomicUsize,
    pub(super) threads: usize,
    /// Whether the layer may have a state twice.
    pub(super) may_repeat: bool,
    pub(super) hash_mask: u64,
    pub(super) overhead: f64,
    pub(super) stop: &'a Stop,
}

/// The next layer does not fit in memory, or the run was stopped.
pub(super) struct Overflow;

/// One thread's shard under construction, and the table that finds its states.
#[derive(Default)]
pub(super) struct Workspace {
    pub(super) shard: Shard,
    /// By hash, with linear probing: a state's number from 1, or 0.
    table: Vec<u32>,
    /// How many edges have been followed, and how many children worked out.
    pub(super) edges: u64,
    pub(super) work: u64,
}

impl Advance<'_> {
    /// Empties a shard, with room for all that its parents can add.
    pub(super) fn prepare(&self, shard: &mut Shard) {
        let top = |step: &Step| step.labels.iter().map(|label| label.score).max().unwrap_or(0);
        let mut shape = self.shape;
        if shape.algebra == Algebra::Polynomial {
            shape.cells += self.steps.iter().map(top).sum::<u64>() as usize;
        }
        shard.tally.reset(shape);
        shard.ends.clear();
        shard.len = 0;
    }

    /// Empties a workspace for plain steps.
    pub(super) fn begin<const W: usize>(&self, space: &mut Workspace) {
        let states = self.states() / self.threads;
        self.prepare(&mut space.shard);
        let Shard { keys, tally, .. } = &mut space.shard;
        for (buffer, words) in [(keys, W), (&mut tally.data, tally.shape.stride())] {
            // To double step by step would leave holes in the heap. Room that is not used is not resident.
            if buffer.capacity() < states * words * 3 / 2 {
                *buffer = Vec::new();
                buffer.reserve_exact(states * words * 2);
            }
        }
        space.restart::<W>(states, self.hash_mask);
    }

    /// Takes the bytes by which a shard has grown from the room.
    pub(super) fn claim(&self, claimed: &mut usize, bytes: usize) -> Result<(), Overflow> {
        let growth = bytes.saturating_sub(std::mem::replace(claimed, bytes.max(*claimed)));
        self.room
            .fetch_update(Relaxed, Relaxed, |room| room.checked_sub(growth))
            .or(Err(Overflow))?;
        if self.stop.poll() { Err(Overflow) } else { Ok(()) }
    }

    /// The bits that any of the steps reads or writes.
    pub(super) fn touched<const W: usize>(&self) -> Key<W> {
        from_fn(|at| self.steps.iter().fold(0, |bits, step| bits | step.touched[at]))
    }

    pub(super) fn states(&self) -> usize {
        states(self.layer)
    }

    /// Whether two moves to one child are one move with the sum of their weights.
    pub(super) fn may_merge(&self) -> bool {
        self.shape.algebra != Algebra::Greatest
    }

    pub(super) fn room(&self) -> usize {
        self.room.load(Relaxed)
    }

    /// The layer as runs of one shard's states, of at most so many, and enough for all the threads.
    pub(super) fn runs(&self, most: usize) -> Vec<(usize, Range<usize>)> {
        let most = 1 + most.min(self.states() * 9 / 8 / self.threads);
        let runs = self.layer.iter().enumerate().flat_map(|(shard, own)| {
            let parts = own.len.div_ceil(most);
            (0..parts).map(move |at| (shard, own.len * at / parts..own.len * (at + 1) / parts))
        });
        runs.collect()
    }

    /// The thread that has the states with these bits.
    #[inline(always)]
    pub(super) fn owner<const W: usize>(&self, key: &Key<W>) -> usize {
        ((hash(key) >> 8 & 0xffff) as usize * self.threads) >> 16
    }

    /// Makes the shard of one thread. A trace is only for a layer of one shard.
    pub(super) fn fill<const W: usize>(
        &self,
        thread: usize,
        space: &mut Workspace,
        mut trace: Option<&mut Trace>,
    ) -> Result<(), Overflow> {
        let states = self.states();
        let mut expander =
            Expander::<W>::new(self.steps, states, trace.is_none() && self.may_merge());
        let touched = self.touched::<W>();
        let (untouched, unread) = (touched.map(|word| !word), expander.read.map(|word| !word));
        self.begin::<W>(space);
        trace.iter_mut().for_each(|trace| trace.edges.reserve(2 * states));
        let (mut claimed, mut batches) = (0, 0_u32);
        let room = BATCH.min(states * 4) + Expander::<W>::PADDING;
        let (mut children, mut edges, mut own) =
            (vec![[0; W]; room], vec![Edge::default(); room], [0; BATCH / 4]);
        for shard in self.layer {
            let parents = &shard.keys.as_chunks::<W>().0[..shard.len];
            let (mut born, mut next) = (0, 0);
            while next < parents.len() {
                let (first, mut chosen) = (next, 0);
                next = parents.len().min(first + own.len());
                for (at, parent) in (first..).zip(&parents[first..next]) {
                    own[chosen] = at as u32;
                    chosen += usize::from(
                        self.threads == 1 || self.owner(&masked(parent, &untouched)) == thread,
                    );
                }
                for &parent in &own[..chosen] {
                    let key = &parents[parent as usize];
                    let ((start, end), kept): (_, Key<W>) =
                        (expander.expand(key), from_fn(|word| key[word] & unread[word]));
                    let count = (end - start) as usize;
                    if born + count + Expander::<W>::PADDING > children.len() {
                        children.resize(2 * (born + count + Expander::<W>::PADDING), [0; W]);
                        edges.resize(children.len(), Edge::default());
                    }
                    // It writes a few too many, since no processor could predict how many there are.
                    let mut done = 0;
                    loop {
                        let outcomes = &expander.outcomes[start as usize + done..][..4];
                        let (children, edges) =
                            (&mut children[born + done..][..4], &mut edges[born + done..][..4]);
                        for at in 0..4 {
                            children[at] = from_fn(|word| kept[word] ^ outcomes[at][word]);
                            edges[at] =
                                Edge { parent, child: 0, label: start + (done + at) as u32 };
                        }
                        done += 4;
                        if done >= count {
                            break;
                        }
                    }
                    born += count;
                }
                if born < BATCH / 2 && next < parents.len() {
                    continue;
                }
                let edges = &mut edges[..born];
                space.follow(&children[..born], edges, &shard.tally, &expander, self.hash_mask);
                match &mut trace {
                    Some(trace) => trace.edges.extend(&*edges),
                    None => expander.tidy(),
                }
                (born, batches) = (0, batches + 1);
                if batches % 16 == 0 || next == parents.len() {
                    // A trace's lists double as they grow.
                    let traced =
                        |trace: &Trace| 2 * (trace.bytes() + size_of_val(&expander.labels[..]));
                    self.claim(
                        &mut claimed,
                        space.bytes::<W>() + trace.as_deref().map_or(0, traced),
                    )?;
                }
            }
        }
        space.shard.keys.truncate(space.shard.len * W);
        space.work += expander.work;
        trace.into_iter().for_each(|trace| trace.labels = std::mem::take(&mut expander.labels));
        Ok(())
    }
}

impl Workspace {
    pub(super) fn bytes<const W: usize>(&self) -> usize {
        self.shard.len * size_of::<Key<W>>()
            + self.shard.tally.bytes()
            + size_of_val(&self.table[..])
    }

    /// Merges children, and adds their parents' tallies to theirs.
    #[inline(always)]
    pub(super) fn follow<const W: usize>(
        &mut self,
        children: &[Key<W>],
        edges: &mut [Edge],
        parents: &Tally,
        expander: &Expander<W>,
        hash_mask: u64,
    ) {
        self.merge(children, edges, hash_mask);
        let Shard { tally, len, .. } = &mut self.shard;
        tally.resize(*len);
        tally.add(parents, edges, (!expander.is_plain).then_some(&expander.labels));
        self.edges += edges.len() as u64;
    }

    /// Forgets its states, and expects so many.
    pub(super) fn restart<const W: usize>(&mut self, states: usize, hash_mask: u64) {
        self.shard.len = 0;
        self.resize_table::<W>(states, hash_mask);
    }

    /// Makes the table suit so many states, and enters those that the shard has.
    fn resize_table<const W: usize>(&mut self, states: usize, hash_mask: u64) {
        self.table.clear();
        self.table.resize((states * 5 / 2).max(8).next_power_of_two(), 0);
        let (shift, mask) = (64 - self.table.len().ilog2(), self.table.len() - 1);
        for (key, number) in self.shard.keys.as_chunks::<W>().0[..self.shard.len].iter().zip(1..) {
            let mut at = ((hash(key) & hash_mask) >> shift) as usize;
            while self.table[at] != 0 {
                at = (at + 1) & mask;
            }
            self.table[at] = number;
        }
    }

    /// The number of a state that it has.
    #[inline]
    pub(super) fn find<const W: usize>(&self, key: &Key<W>, hash_mask: u64) -> Option<usize> {
        let mut at = ((hash(key) & hash_mask) >> (64 - self.table.len().ilog2())) as usize;
        loop {
            let state = (self.table[at] as usize).checked_sub(1)?;
            if self.shard.keys.as_chunks().0[state] == *key {
                return Some(state);
            }
            at = (at + 1) & (self.table.len() - 1);
        }
    }

    /// Finds or adds each child's state, and notes it in the child's edge.
    pub(super) fn merge<const W: usize>(
        &mut self,
        children: &[Key<W>],
        edges: &mut [Edge],
        hash_mask: u64,
    ) {
        let most = self.shard.len + children.len();
        if most * 2 > self.table.len() {
            self.resize_table::<W>(most, hash_mask);
        }
        if self.shard.keys.len() < most * W {
            self.shard.keys.resize(most * W, 0);
        }
        let (table, keys) = (&mut self.table[..], self.shard.keys.as_chunks_mut::<W>().0);
        let (shift, mask, mut len) =
            (64 - table.len().ilog2(), table.len() - 1, self.shard.len as u32);
        // These loads do not wait for each other, and bring the table's lines into the cache.
        let mut seen = 0;
        for (child, edge) in children.iter().zip(&mut *edges) {
            edge.child = ((hash(child) & hash_mask) >> shift) as u32;
            seen |= table[edge.child as usize & mask];
        }
        std::hint::black_box(seen);
        for (child, edge) in children.iter().zip(edges) {
            // Written in advance, a new state is found like an old one, without a branch.
            keys[len as usize] = *child;
            let mut at = edge.child as usize & mask;
            loop {
                let number = std::hint::select_unpredictable(table[at] == 0, len + 1, table[at]);
                if keys[number as usize - 1] == *child {
                    (table[at], edge.child, len) = (number, number - 1, len.max(number));
                    break;
                }
                at = (at + 1) & mask;
            }
        }
        self.shard.len = len as usize;
    }
}
