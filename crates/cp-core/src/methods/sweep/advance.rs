//! The making of a layer from the last by plain steps, and what any way to make one shares.

use super::expand::{Expander, Key, hash, masked};
use super::layer::{Shard, states};
use super::step::Step;
use super::trace::Trace;
use super::workspace::Workspace;
use crate::algebra::{Algebra, Edge, Shape};
use crate::base::Stop;
use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// So many children are made, then merged, and then added up, which overlaps their cache misses.
pub(super) const BATCH: usize = 512;
/// The most states of one shard, so that their numbers and the places of their table fit 32 bits.
pub(super) const MOST_STATES: usize = 1 << 30;
/// With so many bits that a step leaves alone, those are enough to deal states out to threads.
const LEAST_DEALT_BITS: u32 = 10;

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

    /// Takes the bytes by which a shard of so many states has grown from the room.
    pub(super) fn claim(
        &self,
        claimed: &mut usize,
        states: usize,
        bytes: usize,
    ) -> Result<(), Overflow> {
        let growth = bytes.saturating_sub(std::mem::replace(claimed, bytes.max(*claimed)));
        self.room
            .fetch_update(Relaxed, Relaxed, |room| room.checked_sub(growth))
            .or(Err(Overflow))?;
        if states > MOST_STATES || self.stop.poll() { Err(Overflow) } else { Ok(()) }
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
                        space.shard.len,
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
