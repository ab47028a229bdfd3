//! Many steps at once, on a layer that is nearly a Kronecker product.
//!
//! A block of steps touches only some of a state's bits, so the children of one of the layer's
//! [`Groups`] are its own. Only one group of each class is taken through the steps. That gives a
//! [`Circuit`] for the whole class.

use super::advance::{Advance, Overflow};
use super::circuit::{Circuit, Source, ZERO};
use super::expand::{Expander, Key, chain, masked, union};
use super::groups::{Class, Groups, Slice};
use super::layer::Shard;
use super::step::{Step, common};
use super::trace::{BlockTrace, ClassTrace, Trace};
use super::workspace::Workspace;
use crate::algebra::Edge;
use crate::base::costs::{
    SWEEP_EDGE_NANOS, SWEEP_GATE_NANOS, SWEEP_GROUPING_NANOS, SWEEP_LIMB_NANOS, SWEEP_WORK_NANOS,
};
use crate::structure::threads::share_jobs;
use std::array::from_fn;

/// So many children are merged at a time, and so many states are placed by one job.
const BATCH: usize = 256;
const JOB: usize = 1 << 14;
const LONGEST_BLOCK: usize = 256;
/// The logarithm of the largest group that is aimed at, so that its tallies stay in the cache.
const MOST_GROUP_BITS: f64 = 11.0;
/// A block is not left half way, so it should not widen the layer much.
const MOST_GROWTH_BITS: f64 = 3.0;
/// A block may touch so many times the bits, if that takes it to the end.
const STRETCH: f64 = 1.2;
/// How many groups a class needs to pay for its circuit, and how many are aimed at.
const LEAST_SHARING: f64 = 3.0;
const SHARING: std::ops::Range<f64> = 24.0..96.0;

/// Chooses the lengths of blocks from how the earlier ones went.
#[derive(Clone, Default)]
pub(super) struct Pacer {
    /// By how many bits groups are made smaller than they would be in a true product.
    caution: f64,
    /// No block begins before this step, and each failure puts that further off.
    next: usize,
    pause: usize,
}

impl Pacer {
    /// How many steps from `at` to take as a block, if that may pay on so many states.
    pub(super) fn length(
        &self,
        steps: &[Step],
        at: usize,
        states: usize,
        overhead: f64,
    ) -> Option<usize> {
        let (bits, before) = ((states as f64).log2(), &steps[at.checked_sub(1)?]);
        let group = (bits - SHARING.end.log2() * overhead).min(MOST_GROUP_BITS) - self.caution;
        let most = f64::from(common(&before.live, &before.live)) * group / bits;
        let first = steps.get(at).filter(|_| at >= self.next && most >= 2.0 * overhead)?;
        let within = |most: f64| {
            let mut touched = first.touched.clone();
            let suits = |step: &&Step| {
                touched.iter_mut().zip(&step.touched).for_each(|(all, own)| *all |= own);
                let bits = common(&touched, &before.live)
                    .max(common(&touched, &step.live).saturating_sub(2));
                !step.is_witness
                    && f64::from(bits) <= most
                    && step.width < before.width + MOST_GROWTH_BITS
            };
            steps[at..].iter().take(LONGEST_BLOCK).take_while(suits).count()
        };
        let rest = steps.len() - at;
        let length = if rest <= LONGEST_BLOCK && within(most * STRETCH) == rest {
            rest
        } else {
            within(most)
        };
        (length as f64 > chain(&steps[at..], false) as f64 * overhead).then_some(length)
    }

    /// Allows blocks from this step on, and none before it.
    pub(super) fn begin_at(&mut self, at: usize) {
        self.next = at;
    }

    /// Takes note of a block from `at` that had so many groups to a class, or that failed.
    pub(super) fn learn(&mut self, at: usize, sharing: Option<f64>) {
        self.pause = sharing.map_or(self.pause * 2 + 1, |_| 0);
        self.next = at + self.pause;
        self.caution += match sharing {
            None => 1.0,
            Some(sharing) if sharing < SHARING.start => 0.5,
            Some(sharing) if sharing > SHARING.end * 2.0 => -0.5,
            Some(_) => 0.0,
        };
        self.caution = self.caution.clamp(-2.0, 4.0);
    }
}

/// The buffers that blocks keep.
#[derive(Default)]
pub(super) struct Scratch {
    slices: Vec<Slice>,
    /// The layer's states by class, group and rank.
    sources: Vec<Source>,
}

/// What the steps do to the groups of one class.
#[derive(Clone, Default)]
struct Effect<const W: usize> {
    circuit: Circuit,
    /// The touched bits of each output.
    keys: Vec<Key<W>>,
}

/// The long jobs come first, and the short ones fill the gaps.
enum Job<'a, const W: usize> {
    /// The classes from the `first` on.
    Compile {
        first: usize,
        effects: &'a mut [Effect<W>],
        trace: Option<&'a mut BlockTrace>,
        nanos: &'a mut f64,
    },
    Place(&'a Slice, std::ops::Range<usize>),
}

impl Advance<'_> {
    /// Makes a shard for each thread, adds the time to `nanos`, and gives the groups to a class.
    /// It also gives up if those are too few. A trace is only for one shard and one thread.
    pub(super) fn fill_by_block<const W: usize>(
        &self,
        spaces: &mut [Workspace],
        Scratch { slices, sources }: &mut Scratch,
        trace: Option<&mut Trace>,
        nanos: &mut f64,
    ) -> Result<f64, Overflow> {
        let (states, threads) = (self.states(), self.threads);
        self.claim(&mut 0, states / threads, states * (size_of::<u32>() + size_of::<Source>()))?;
        Slice::cut(slices, self);
        share_jobs(threads, slices.iter_mut(), |slice| {
            slice.find_groups::<W>(self);
            Ok(())
        })?;
        let mut groups = Groups::<W>::new(self, slices);
        let sharing = states as f64 / groups.reduced() as f64;
        *nanos += states as f64 * SWEEP_GROUPING_NANOS;
        if sharing < LEAST_SHARING * self.overhead {
            return Err(Overflow);
        }
        groups.find_firsts(self, slices)?;
        if self.may_repeat {
            sources.clear();
        }
        sources.resize_with(states, Source::unset);
        let mut effects = vec![Effect::default(); groups.classes.len()];
        let (mut traced, mut times) =
            (trace.is_some().then(BlockTrace::default), vec![0.0; threads]);
        let mut jobs = Vec::new();
        let (mut rest, mut first, mut own_trace) = (&mut effects[..], 0, traced.as_mut());
        for (len, nanos) in groups.deal_classes(threads).into_iter().zip(&mut times) {
            let effects;
            (effects, rest) = rest.split_at_mut(len);
            jobs.push(Job::Compile { first, effects, trace: own_trace.take(), nanos });
            first += len;
        }
        for slice in &*slices {
            let run = |first: usize| Job::Place(slice, first..slice.states.end.min(first + JOB));
            jobs.extend(slice.states.clone().step_by(JOB).map(run));
        }
        let outcome = share_jobs(threads, jobs.into_iter(), |job| match job {
            Job::Compile { first, effects, trace, nanos } => {
                self.compile(&groups, first, effects, trace, nanos)
            }
            Job::Place(slice, states) => groups.place(self, slice, states, sources),
        });
        *nanos += times.iter().sum::<f64>();
        outcome?;
        // A state that is there twice leaves another's place empty.
        if self.may_repeat && !sources.iter().all(Source::is_set) {
            return Err(Overflow);
        }
        let total = |each: fn(&Effect<W>) -> usize| {
            let classes = groups.classes.iter().zip(&effects);
            classes.map(|(class, effect)| class.groups.len() * each(effect)).sum::<usize>()
        };
        let (made, gates) = (total(|own| own.keys.len()), total(|own| own.circuit.gates()));
        if made as f64 > states as f64 * (MOST_GROWTH_BITS + 1.0).exp2() {
            return Err(Overflow);
        }
        spaces.iter_mut().for_each(|space| self.prepare(&mut space.shard));
        let shape = spaces[0].shard.tally.shape;
        let stride = shape.stride();
        self.claim(&mut 0, made / threads, made * (W + stride + shape.cells) * size_of::<u64>())?;
        share_jobs(threads, spaces.iter_mut().enumerate(), |(thread, space)| {
            self.apply(thread, (&groups, &effects, sources), &mut space.shard);
            Ok(())
        })?;
        let count = SWEEP_LIMB_NANOS * stride as f64;
        *nanos += (states + made) as f64 * (SWEEP_GROUPING_NANOS + count)
            + gates as f64 * (SWEEP_GATE_NANOS + count / 2.0);
        if let Some((trace, mut traced)) = trace.zip(traced) {
            traced.sources = sources.iter().map(|source| source.get().1 as u32).collect();
            trace.block = Some(traced.into());
        }
        Ok(sharing)
    }

    /// Takes the first group of some classes through the steps.
    fn compile<const W: usize>(
        &self,
        groups: &Groups<W>,
        first: usize,
        effects: &mut [Effect<W>],
        mut trace: Option<&mut BlockTrace>,
        nanos: &mut f64,
    ) -> Result<(), Overflow> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (key, &(class, _)) in
            groups.firsts.shard.keys.as_chunks::<W>().0.iter().zip(&groups.ranks)
        {
            let class = class.wrapping_sub(first as u32);
            if let Some(effect) = effects.get_mut(class as usize) {
                keys.push(*key);
                values.push((class, effect.circuit.input()));
            }
        }
        let (mut steps, mut children, mut edges) = (self.steps, Vec::new(), Vec::new());
        let (mut next, mut followed, mut claimed) = (Workspace::default(), 0, 0);
        // For a trace: the rank of each state among those of its class.
        let mut ranks: Vec<_> = groups.ranks.iter().map(|own| own.1).collect();
        if let Some(trace) = &mut trace {
            trace.classes.extend(groups.classes.iter().map(|class| {
                let (groups, sizes) = (class.groups.len(), vec![class.size]);
                ClassTrace { groups, start: class.start, sizes, edges: Vec::new() }
            }));
        }
        while !steps.is_empty() {
            let own;
            (own, steps) = steps.split_at(if trace.is_some() { 1 } else { chain(steps, false) });
            let mut expander =
                Expander::<W>::new(own, keys.len(), trace.is_none() && self.may_merge());
            let (mut sums, mut all_edges) = (Vec::new(), Vec::new());
            let unread = expander.read.map(|word| !word);
            next.restart::<W>(keys.len(), self.hash_mask);
            for (parent, key) in (0..).zip(&keys) {
                let ((start, end), kept) = (expander.expand(key), masked(key, &unread));
                for label in start..end {
                    let outcome = &expander.outcomes[label as usize];
                    children.push(from_fn(|word| kept[word] ^ outcome[word]));
                    edges.push(Edge { parent, child: 0, label });
                }
                if children.len() < BATCH && (parent as usize) < keys.len() - 1 {
                    continue;
                }
                next.merge::<W>(&children, &mut edges, self.hash_mask);
                sums.resize(next.shard.len, (0, ZERO));
                followed += edges.len();
                *nanos += edges.len() as f64 * 1.5 * SWEEP_EDGE_NANOS
                    + std::mem::take(&mut expander.work) as f64 * SWEEP_WORK_NANOS;
                if trace.is_some() {
                    all_edges.extend_from_slice(&edges);
                }
                for Edge { parent, child, label } in edges.drain(..) {
                    let ((class, term), sum) = (values[parent as usize], &mut sums[child as usize]);
                    let circuit = &mut effects[class as usize].circuit;
                    *sum = (class, circuit.add(sum.1, term, expander.labels[label as usize]));
                }
                children.clear();
                if trace.is_none() {
                    expander.tidy();
                }
                if sums.len() > self.states() {
                    return Err(Overflow);
                }
                let traced = if trace.is_some() { 3 * size_of::<Edge>() } else { 0 };
                let bytes = followed * (Circuit::GATE_BYTES + traced)
                    + sums.len() * 4 * size_of::<Key<W>>();
                self.claim(&mut claimed, followed, bytes)?;
            }
            keys = next.shard.keys.as_chunks::<W>().0[..sums.len()].to_vec();
            values = sums;
            if let Some(trace) = &mut trace {
                let classes: Vec<_> = values.iter().map(|value| value.0).collect();
                ranks = trace.add_step(&all_edges, expander.labels, &ranks, &classes);
            }
        }
        let touched = self.touched();
        for (key, (class, value)) in keys.iter().zip(values) {
            effects[class as usize].keys.push(masked(key, &touched));
            effects[class as usize].circuit.outputs.push(value);
        }
        effects.iter_mut().for_each(|effect| effect.circuit.allocate());
        Ok(())
    }

    /// Makes the children of one thread's share of each class.
    fn apply<const W: usize>(
        &self,
        thread: usize,
        (groups, effects, sources): (&Groups<W>, &[Effect<W>], &[Source]),
        shard: &mut Shard,
    ) {
        let share = |class: &Class| {
            let end = |thread: usize| class.groups.len() * thread / self.threads;
            end(thread)..end(thread + 1)
        };
        let classes = || groups.classes.iter().zip(effects);
        shard.len = classes().map(|(class, effect)| share(class).len() * effect.keys.len()).sum();
        shard.keys.clear();
        shard.keys.reserve(shard.len * W);
        shard.tally.data.reserve(shard.len * shard.tally.shape.stride());
        let tallies: Vec<_> = self.layer.iter().map(|shard| &shard.tally).collect();
        let mut registers = Vec::new();
        for (class, Effect { circuit, keys }) in classes() {
            let own = share(class);
            for &group in &class.groups[own.clone()] {
                let rest = &groups.rests[group as usize];
                shard.keys.extend(keys.iter().flat_map(|key| union(key, rest)));
            }
            let inputs = &sources[class.start..][own.start * class.size..own.end * class.size];
            circuit.run((&tallies, inputs), &mut shard.tally, &mut registers);
        }
    }
}
