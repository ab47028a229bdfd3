//! A layer sorted for a block of steps. States that agree in the bits that the block leaves alone
//! form a group, and groups with the same set of touched bits form a class.
//!
//! Hashes only propose the classes. Each state is then looked up in its class's first group.

use super::advance::{Advance, Overflow};
use super::circuit::Source;
use super::expand::{Key, hash, masked, union};
use super::workspace::Workspace;
use crate::algebra::Edge;
use crate::structure::threads::share_jobs;
use foldhash::HashMap;
use std::ops::Range;

/// So many states are looked up at a time, which overlaps their cache misses.
const BATCH: usize = 256;

/// A run of a shard's states, whose groups one thread finds.
#[derive(Default)]
pub(super) struct Slice {
    shard: usize,
    pub(super) states: Range<usize>,
    /// The untouched bits of its groups. For each: the sum of the hashes of its touched bits, its
    /// size, and its number in the whole layer.
    rests: Workspace,
    signatures: Vec<(u64, usize)>,
    numbers: Vec<u32>,
    /// The group of each state.
    members: Vec<u32>,
}

pub(super) struct Class {
    pub(super) groups: Vec<u32>,
    /// How many states each has, and where the first one's begin among the sources.
    pub(super) size: usize,
    pub(super) start: usize,
}

pub(super) struct Groups<const W: usize> {
    touched: Key<W>,
    pub(super) rests: Vec<Key<W>>,
    pub(super) classes: Vec<Class>,
    /// By group: the rest of its class's first group, and where its states begin among the sources.
    places: Vec<(Key<W>, usize)>,
    /// The states of each class's first group. For each: its class, and its rank in that.
    pub(super) firsts: Workspace,
    pub(super) ranks: Vec<(u32, u32)>,
}

impl Slice {
    /// Divides the layer among about as many slices as there are threads.
    pub(super) fn cut(slices: &mut Vec<Self>, advance: &Advance) {
        let runs = advance.runs(usize::MAX);
        slices.resize_with(runs.len(), Self::default);
        slices.iter_mut().zip(runs).for_each(|(slice, run)| (slice.shard, slice.states) = run);
    }

    fn keys<'a, const W: usize>(&self, advance: &Advance<'a>) -> &'a [Key<W>] {
        &advance.layer[self.shard].keys.as_chunks().0[self.states.clone()]
    }

    pub(super) fn find_groups<const W: usize>(&mut self, advance: &Advance) {
        let (touched, keys) = (advance.touched::<W>(), self.keys::<W>(advance));
        let untouched = touched.map(|word| !word);
        let (mut rests, mut edges) = ([[0; W]; BATCH], [Edge::default(); BATCH]);
        self.rests.restart::<W>(self.rests.shard.len * 2, advance.hash_mask);
        self.signatures.clear();
        self.members.clear();
        for batch in keys.chunks(BATCH) {
            rests.iter_mut().zip(batch).for_each(|(rest, key)| *rest = masked(key, &untouched));
            self.rests.merge(&rests[..batch.len()], &mut edges, advance.hash_mask);
            self.signatures.resize(self.rests.shard.len, (0, 0));
            for (key, edge) in batch.iter().zip(&edges) {
                let ((signature, size), hash) =
                    (&mut self.signatures[edge.child as usize], hash(&masked(key, &touched)));
                (*signature, *size) = (signature.wrapping_add(hash ^ hash >> 29), *size + 1);
            }
            self.members.extend(edges[..batch.len()].iter().map(|edge| edge.child));
        }
    }
}

impl<const W: usize> Groups<W> {
    /// Joins the slices' groups, and sorts them into classes.
    pub(super) fn new(advance: &Advance, slices: &mut [Slice]) -> Self {
        let (mut all, mut signatures) = (Workspace::default(), Vec::<(u64, usize)>::new());
        for slice in slices {
            let rests = &slice.rests.shard.keys.as_chunks::<W>().0[..slice.signatures.len()];
            let mut edges = vec![Edge::default(); rests.len()];
            all.merge(rests, &mut edges, advance.hash_mask);
            signatures.resize(all.shard.len, (0, 0));
            slice.numbers = edges.iter().map(|edge| edge.child).collect();
            for (&number, own) in slice.numbers.iter().zip(&slice.signatures) {
                let whole = &mut signatures[number as usize];
                *whole = (whole.0.wrapping_add(own.0), whole.1 + own.1);
            }
        }
        let rests = all.shard.keys.as_chunks::<W>().0[..signatures.len()].to_vec();
        let (mut numbers, mut classes) = (HashMap::default(), Vec::new());
        for (group, &(signature, size)) in (0..).zip(&signatures) {
            let class =
                *numbers.entry((signature & advance.hash_mask, size)).or_insert_with(|| {
                    classes.push(Class { groups: Vec::new(), size, start: 0 });
                    classes.len() - 1
                });
            classes[class].groups.push(group);
        }
        let (mut places, mut end) = (vec![([0; W], 0); rests.len()], 0);
        for Class { groups, size, start } in &mut classes {
            *start = end;
            for &group in &*groups {
                (places[group as usize], end) = ((rests[groups[0] as usize], end), end + *size);
            }
        }
        let (touched, firsts, ranks) = (advance.touched(), Workspace::default(), Vec::new());
        Self { touched, rests, classes, places, firsts, ranks }
    }

    /// How many states the classes' first groups have together.
    pub(super) fn reduced(&self) -> usize {
        self.classes.iter().map(|class| class.size).sum()
    }

    /// How many of the classes in turn each of so many threads takes, for equal shares of those states.
    pub(super) fn deal_classes(&self, threads: usize) -> Vec<usize> {
        let (mut lens, mut before, all) = (vec![0; threads], 0, self.reduced());
        for class in &self.classes {
            lens[(before + class.size / 2) * threads / all] += 1;
            before += class.size;
        }
        lens.retain(|&len| len > 0);
        lens
    }

    /// Lists those states. It fails if one is there twice.
    pub(super) fn find_firsts(
        &mut self,
        advance: &Advance,
        slices: &[Slice],
    ) -> Result<(), Overflow> {
        let (mut class_of, mut sizes) = (vec![None; self.rests.len()], vec![0; self.classes.len()]);
        (0..).zip(&self.classes).for_each(|(at, own)| class_of[own.groups[0] as usize] = Some(at));
        let mut found = vec![Vec::new(); slices.len()];
        share_jobs(advance.threads, slices.iter().zip(&mut found), |(slice, found)| {
            let classes: Vec<_> = slice.numbers.iter().map(|&at| class_of[at as usize]).collect();
            for (key, &member) in slice.keys::<W>(advance).iter().zip(&slice.members) {
                if let Some(class) = classes[member as usize] {
                    found.push((*key, class));
                }
            }
            Ok(())
        })?;
        let mut keys = Vec::new();
        for (key, class) in found.into_iter().flatten() {
            keys.push(key);
            self.ranks.push((class, sizes[class as usize]));
            sizes[class as usize] += 1;
        }
        self.firsts.restart::<W>(keys.len() * 2, advance.hash_mask);
        self.firsts.merge(&keys, &mut vec![Edge::default(); keys.len()], advance.hash_mask);
        if self.firsts.shard.len == keys.len() { Ok(()) } else { Err(Overflow) }
    }

    /// Puts some of a slice's states among the sources, each at its rank in its group. It fails if
    /// two different groups had the same hash.
    pub(super) fn place(
        &self,
        advance: &Advance,
        slice: &Slice,
        states: Range<usize>,
        sources: &[Source],
    ) -> Result<(), Overflow> {
        let skipped = states.start - slice.states.start;
        let own = slice.keys::<W>(advance)[skipped..].iter().zip(&slice.members[skipped..]);
        for (state, (key, &member)) in states.zip(own) {
            let (rest, start) = &self.places[slice.numbers[member as usize] as usize];
            let twin = union(&masked(key, &self.touched), rest);
            let twin = self.firsts.find(&twin, advance.hash_mask).ok_or(Overflow)?;
            sources[start + self.ranks[twin].1 as usize].set(slice.shard, state);
        }
        Ok(())
    }
}
