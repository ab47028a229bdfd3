//! Many steps at once, on a layer that is nearly a Kronecker product.
//!
//! A block of steps touches only some of a state's bits. States that agree in the others form a
//! group, whose children are its own, and groups that have the same touched bits form a class. So only
//! one group of each class is taken through the steps. That gives a [`Circuit`] for the whole class.

use super::circuit::{Circuit, Source, ZERO};
use super::expand::{Expander, Key, chain, hash};
use super::layer::{Advance, Overflow, Workspace};
use super::step::{Step, common};
use super::tally::Edge;
use crate::count::costs::{
    SWEEP_EDGE_NANOS, SWEEP_GATE_NANOS, SWEEP_GROUPING_NANOS, SWEEP_LIMB_NANOS, SWEEP_WORK_NANOS,
};
use foldhash::HashMap;
use std::array::from_fn;

/// So many states are sorted into groups at a time, which overlaps their cache misses.
const BATCH: usize = 256;
const LONGEST_BLOCK: usize = 256;
/// The logarithm of the largest group that is aimed at, so that its tallies stay in the cache.
const MOST_GROUP_BITS: f64 = 11.0;
/// A block is not left half way, so it should not widen the layer much.
const MOST_GROWTH_BITS: f64 = 3.0;
/// How many groups a class needs to pay for its circuit, and how many are aimed at.
const LEAST_SHARING: f64 = 3.0;
const SHARING: std::ops::Range<f64> = 24.0..96.0;

/// Chooses the lengths of blocks from how the earlier ones went.
#[derive(Default)]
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
        fixed_costs: f64,
    ) -> Option<usize> {
        let (bits, before) = ((states as f64).log2(), &steps[at.checked_sub(1)?]);
        let group = (bits - SHARING.end.log2() * fixed_costs).min(MOST_GROUP_BITS) - self.caution;
        let most = f64::from(common(&before.live, &before.live)) * group / bits;
        let mut touched =
            steps.get(at).filter(|_| at >= self.next && most >= 2.0 * fixed_costs)?.touched.clone();
        let suits = |step: &&Step| {
            touched.iter_mut().zip(&step.touched).for_each(|(all, own)| *all |= own);
            let bits =
                common(&touched, &before.live).max(common(&touched, &step.live).saturating_sub(2));
            !step.is_hidden
                && f64::from(bits) <= most
                && step.width < before.width + MOST_GROWTH_BITS
        };
        let length = steps[at..].iter().take(LONGEST_BLOCK).take_while(suits).count();
        (length as f64 > chain(&steps[at..]) as f64 * fixed_costs).then_some(length)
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

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Scratch {
    /// The untouched bits of each group, and the states of one group of each class.
    groups: Workspace,
    layers: [Workspace; 2],
    /// For each of the thread's states: its shard as the label, and its group as the child.
    members: Vec<Edge>,
    /// Each member's place among its circuit's inputs, and the members in that order, group by group.
    places: Vec<u32>,
    sources: Vec<Source>,
    registers: Vec<u64>,
}

/// The groups that share a circuit.
struct Class<const W: usize> {
    groups: Vec<u32>,
    circuit: Circuit,
    /// The touched bits of each output.
    keys: Vec<Key<W>>,
}

fn masked<const W: usize>(key: &Key<W>, mask: &Key<W>) -> Key<W> {
    from_fn(|word| key[word] & mask[word])
}

fn union<const W: usize>(a: &Key<W>, b: &Key<W>) -> Key<W> {
    from_fn(|word| a[word] | b[word])
}

impl Advance<'_> {
    /// Makes the shard of one thread, and notes how many groups a class had. It also gives up if
    /// they are too few.
    pub(super) fn fill_by_block<const W: usize>(
        &self,
        thread: usize,
        space: &mut Workspace,
    ) -> Result<(), Overflow> {
        let mut scratch = space.scratch.take().unwrap_or_default();
        let outcome = self.block::<W>(thread, space, &mut scratch);
        // The plain step that follows a failure may need the room.
        space.scratch = outcome.is_ok().then_some(scratch);
        outcome
    }

    fn block<const W: usize>(
        &self,
        thread: usize,
        space: &mut Workspace,
        scratch: &mut Scratch,
    ) -> Result<(), Overflow> {
        let (touched, mut claimed) = (self.touched::<W>(), 0);
        let states: usize = self.layer.iter().map(|shard| shard.len).sum();
        let mut bytes = states / self.threads * size_of::<(Edge, u32, Source)>();
        self.claim(&mut claimed, bytes)?;
        let signatures = self.group(thread, &touched, scratch);
        let (mut numbers, mut classes, mut reduced) = (HashMap::default(), Vec::new(), 0);
        for (group, &(signature, size)) in (0..).zip(&signatures) {
            let class = *numbers.entry(signature & self.hash_mask).or_insert_with(|| {
                classes.push(Class { groups: vec![], circuit: Circuit::default(), keys: vec![] });
                reduced += size;
                classes.len() - 1
            });
            classes[class].groups.push(group);
        }
        let members = scratch.members.len() as f64;
        space.sharing = members / reduced.max(1) as f64;
        space.nanos += members * SWEEP_GROUPING_NANOS / 3.0;
        if space.sharing < LEAST_SHARING * self.fixed_costs {
            return Err(Overflow);
        }
        let inputs = self.arrange(&touched, &mut classes, scratch);
        space.nanos += self
            .compile(inputs, &mut classes, scratch, |own| self.claim(&mut claimed, bytes + own))?;
        self.prepare(&mut space.shard);
        let (shard, groups) = (&mut space.shard, scratch.groups.shard.keys.as_chunks::<W>().0);
        shard.len = classes.iter().map(|class| class.groups.len() * class.keys.len()).sum();
        if shard.len as f64 > members * (MOST_GROWTH_BITS + 1.0).exp2() {
            return Err(Overflow);
        }
        bytes = claimed + shard.len * (W + shard.tally.stride() + 1) * size_of::<u64>();
        self.claim(&mut claimed, bytes)?;
        shard.keys.clear();
        shard.keys.reserve(shard.len * W);
        shard.tally.data.reserve(shard.len * shard.tally.stride());
        let tallies: Vec<_> = self.layer.iter().map(|shard| &shard.tally).collect();
        let (mut sources, mut gates) = (&scratch.sources[..], 0);
        for Class { groups: own, circuit, keys } in &classes {
            for &group in own {
                let rest = &groups[group as usize];
                shard.keys.extend(keys.iter().flat_map(|key| union(key, rest)));
            }
            let (inputs, later) = sources.split_at(own.len() * circuit.inputs.len());
            circuit.run((&tallies, inputs), &mut shard.tally, &mut scratch.registers);
            (sources, gates) = (later, gates + own.len() * circuit.gates());
        }
        let count = SWEEP_LIMB_NANOS * shard.tally.stride() as f64;
        space.nanos += (members + shard.len as f64) * (SWEEP_GROUPING_NANOS / 3.0 + count)
            + gates as f64 * (SWEEP_GATE_NANOS + count / 2.0);
        Ok(())
    }

    /// Finds the thread's states and their groups. For each group: a hash of its set of touched
    /// bits, and its size.
    fn group<const W: usize>(
        &self,
        thread: usize,
        touched: &Key<W>,
        Scratch { groups, members, .. }: &mut Scratch,
    ) -> Vec<(u64, usize)> {
        let (untouched, mut signatures) = (touched.map(|word| !word), Vec::new());
        let (mut rests, mut edges) = ([[0; W]; BATCH], [Edge::default(); BATCH]);
        groups.restart::<W>(groups.shard.len * 2, self.hash_mask);
        members.clear();
        for (label, shard) in (0..).zip(self.layer) {
            let keys = &shard.keys.as_chunks::<W>().0[..shard.len];
            for (first, batch) in (0..).step_by(BATCH).zip(keys.chunks(BATCH)) {
                let mut own = 0;
                for (parent, key) in (first..).zip(batch) {
                    let rest = masked(key, &untouched);
                    (rests[own], edges[own]) = (rest, Edge { parent, child: 0, label });
                    own += usize::from(self.threads == 1 || self.owner(&rest) == thread);
                }
                groups.merge(&rests[..own], &mut edges[..own], self.hash_mask);
                signatures.resize(groups.shard.len, (0_u64, 0));
                for edge in &edges[..own] {
                    let (signature, size) = &mut signatures[edge.child as usize];
                    let hash = hash(&masked(&keys[edge.parent as usize], touched));
                    (*signature, *size) = (signature.wrapping_add(hash ^ hash >> 29), *size + 1);
                }
                members.extend(&edges[..own]);
            }
        }
        signatures
    }

    /// Makes a layer of each class's touched bits beside the rest of its first group, and lists the
    /// inputs of each group. Gives the class and the value of each state of that layer.
    ///
    /// Hashes only choose who shares a circuit. If two collide, a group has zeros for the other's states.
    fn arrange<const W: usize>(
        &self,
        touched: &Key<W>,
        classes: &mut [Class<W>],
        Scratch { groups, layers: [layer, _], members, places, sources, .. }: &mut Scratch,
    ) -> Vec<(u32, u32)> {
        let rests = groups.shard.keys.as_chunks::<W>().0;
        let mut firsts = vec![([0; W], 0); groups.shard.len];
        for (class, Class { groups, .. }) in (0..).zip(&*classes) {
            groups.iter().for_each(|&at| firsts[at as usize] = (rests[groups[0] as usize], class));
        }
        layer.restart::<W>(layer.shard.len * 2, self.hash_mask);
        let (mut keys, mut edges) = ([[0; W]; BATCH], [Edge::default(); BATCH]);
        let mut values = Vec::new();
        places.clear();
        for batch in members.chunks(BATCH) {
            for (key, member) in keys.iter_mut().zip(batch) {
                let own = &self.layer[member.label as usize].keys.as_chunks::<W>().0;
                let (own, first) = (&own[member.parent as usize], &firsts[member.child as usize]);
                *key = union(&masked(own, touched), &first.0);
            }
            layer.merge(&keys[..batch.len()], &mut edges, self.hash_mask);
            for (edge, member) in edges.iter().zip(batch) {
                if edge.child as usize == values.len() {
                    let class = firsts[member.child as usize].1;
                    values.push((class, classes[class as usize].circuit.input()));
                }
            }
            places
                .extend(edges[..batch.len()].iter().map(|edge| values[edge.child as usize].1 - 1));
        }
        let (mut starts, mut end) = (vec![0; firsts.len()], 0);
        for Class { groups, circuit, .. } in &*classes {
            for &group in groups {
                (starts[group as usize], end) = (end, end + circuit.inputs.len());
            }
        }
        sources.clear();
        sources.resize(end, Source::NONE);
        for (member, &place) in members.iter().zip(&*places) {
            sources[starts[member.child as usize] + place as usize] =
                Source { shard: member.label, state: member.parent };
        }
        values
    }

    /// Takes the arranged layer through the steps, and gives the nanoseconds that this took.
    fn compile<const W: usize>(
        &self,
        mut values: Vec<(u32, u32)>,
        classes: &mut [Class<W>],
        Scratch { layers: [layer, next], members, .. }: &mut Scratch,
        mut claim: impl FnMut(usize) -> Result<(), Overflow>,
    ) -> Result<f64, Overflow> {
        let (mut steps, mut children, mut edges) = (self.steps, Vec::new(), Vec::new());
        let (mut followed, mut work, touched) = (0, 0, self.touched::<W>());
        while !steps.is_empty() {
            let own;
            (own, steps) = steps.split_at(chain(steps));
            let (mut expander, mut sums) = (Expander::<W>::new(own, values.len(), true), vec![]);
            let unread = expander.read.map(|word| !word);
            next.restart::<W>(values.len(), self.hash_mask);
            for (parent, key) in (0..).zip(&layer.shard.keys.as_chunks::<W>().0[..values.len()]) {
                let ((start, end), kept) = (expander.expand(key), masked(key, &unread));
                for label in start..end {
                    children
                        .push(from_fn(|word| kept[word] ^ expander.outcomes[label as usize][word]));
                    edges.push(Edge { parent, child: 0, label });
                }
                if children.len() < BATCH && (parent as usize) < values.len() - 1 {
                    continue;
                }
                next.merge::<W>(&children, &mut edges, self.hash_mask);
                sums.resize(next.shard.len, (0, ZERO));
                followed += edges.len();
                for Edge { parent, child, label } in edges.drain(..) {
                    let ((class, term), sum) = (values[parent as usize], &mut sums[child as usize]);
                    let circuit = &mut classes[class as usize].circuit;
                    *sum = (class, circuit.add(sum.1, term, expander.labels[label as usize]));
                }
                children.clear();
                if sums.len() > members.len() {
                    return Err(Overflow);
                }
                expander.tidy();
                claim(followed * Circuit::GATE_BYTES + sums.len() * 4 * size_of::<Key<W>>())?;
            }
            (values, work) = (sums, work + expander.work);
            std::mem::swap(layer, next);
        }
        for (key, (class, value)) in layer.shard.keys.as_chunks::<W>().0.iter().zip(values) {
            classes[class as usize].keys.push(masked(key, &touched));
            classes[class as usize].circuit.outputs.push(value);
        }
        classes.iter_mut().for_each(|class| class.circuit.allocate());
        Ok(followed as f64 * 1.5 * SWEEP_EDGE_NANOS + work as f64 * SWEEP_WORK_NANOS)
    }
}
