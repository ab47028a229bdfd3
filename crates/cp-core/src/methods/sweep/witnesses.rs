//! Witnesses, which only need some value.
//!
//! Before the last counted variable, a state is the set of the keys that the witnesses reach,
//! as in the subset construction. After it, a depth-first search with a cache looks for their values.

use super::advance::{Advance, Overflow};
use super::expand::Key;
use super::step::Step;
use super::trace::Trace;
use super::workspace::Workspace;
use crate::algebra::{Edge, Label};
use foldhash::HashMap;
use hashbrown::HashTable;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;

/// How many states pass between two looks at the memory and the clock.
const POLL_INTERVAL: u64 = 1 << 10;

impl Advance<'_> {
    /// Takes sets of keys through one step.
    pub(super) fn fill_with_sets<const W: usize>(
        &self,
        space: &mut Workspace,
        trace: Option<&mut Trace>,
    ) -> Result<(), Overflow> {
        let Workspace { shard: next, edges: followed, work, .. } = space;
        let (step, hasher) = (&self.steps[0], foldhash::fast::FixedState::with_seed(0));
        self.prepare(next);
        next.keys.clear();
        let (mut table, mut claimed, mut children) =
            (HashTable::<u32>::new(), 0, Vec::<(Label, Key<W>)>::new());
        let mut all = Trace::default();
        for shard in self.layer {
            for parent in 0..shard.len {
                children.clear();
                for member in shard.members::<W>(parent) {
                    step.children(member, |child, label| {
                        children.push((if step.is_witness { Label::PLAIN } else { label }, child))
                    });
                }
                children.sort_unstable_by_key(|child| (child.0.choice, child.1));
                children.dedup();
                let before = all.edges.len();
                for set in children.chunk_by(|a, b| a.0.choice == b.0.choice) {
                    next.keys.extend(set.iter().flat_map(|child| child.1));
                    next.ends.push(next.keys.len());
                    let hash = |&state: &u32| {
                        hasher.hash_one(next.members::<W>(state as usize)) & self.hash_mask
                    };
                    let is_same = |&state: &u32| {
                        next.members::<W>(state as usize) == next.members::<W>(next.len)
                    };
                    let child = *table
                        .entry(hash(&(next.len as u32)), is_same, hash)
                        .or_insert(next.len as u32)
                        .get();
                    next.len += usize::from(child as usize == next.len);
                    next.ends.truncate(next.len);
                    next.keys.truncate(next.ends[next.len - 1]);
                    all.edges.push(Edge {
                        parent: parent as u32,
                        child,
                        label: all.labels.len() as u32,
                    });
                    all.labels.push(set[0].0);
                }
                next.tally.resize(next.len);
                next.tally.add(&shard.tally, &all.edges[before..], Some(&all.labels));
                let due = (*work + children.len() as u64 * step.work + 1) / POLL_INTERVAL
                    > *work / POLL_INTERVAL;
                (*followed, *work) = (
                    *followed + (all.edges.len() - before) as u64,
                    *work + children.len() as u64 * step.work + 1,
                );
                if trace.is_none() {
                    all.edges.clear();
                    all.labels.clear();
                }
                if due || parent + 1 == shard.len {
                    self.claim(&mut claimed, next.len, next.bytes() + table.allocation_size())?;
                }
            }
        }
        if next.keys.len() == next.len * W {
            next.ends.clear();
        }
        trace.into_iter().for_each(|trace| *trace = std::mem::take(&mut all));
        Ok(())
    }

    /// Takes each state through all the steps, which are of witnesses, to one state if that can be done.
    /// It gives up when it has made more than `budget` children.
    pub(super) fn fill_with_witnesses<const W: usize>(
        &self,
        space: &mut Workspace,
        trace: Option<&mut Trace>,
        budget: u64,
    ) -> Result<(), Overflow> {
        let Workspace { shard: next, work, .. } = space;
        self.prepare(next);
        (next.len, next.keys) = (1, vec![0; W]);
        next.tally.resize(1);
        let limit = work.saturating_add(budget);
        let mut witnesses = Witnesses { advance: self, known: HashMap::default(), work, limit };
        let mut edges = Vec::new();
        for shard in self.layer {
            edges.clear();
            for parent in 0..shard.len {
                for member in shard.members::<W>(parent) {
                    if witnesses.exists(self.steps, *member)? {
                        edges.push(Edge { parent: parent as u32, child: 0, label: 0 });
                        break;
                    }
                }
            }
            next.tally.add(&shard.tally, &edges, None);
        }
        trace.into_iter().for_each(|trace| {
            *trace =
                Trace { edges: std::mem::take(&mut edges), labels: vec![Label::PLAIN], block: None }
        });
        Ok(())
    }
}

struct Witnesses<'a, const W: usize> {
    advance: &'a Advance<'a>,
    /// Whether a key before a step leads to the end.
    known: HashMap<(u32, Key<W>), bool>,
    work: &'a mut u64,
    limit: u64,
}

impl<const W: usize> Witnesses<'_, W> {
    fn exists(&mut self, steps: &[Step], start: Key<W>) -> Result<bool, Overflow> {
        let (mut path, mut waiting) = (Vec::<Key<W>>::new(), vec![(0, start)]);
        let mut is_found = false;
        while !is_found && let Some((depth, key)) = waiting.pop() {
            // What is left of the path below this key's parent has been searched in vain.
            self.note(&mut path, depth as usize, false);
            match self.known.get(&(depth, key)) {
                Some(&known) => is_found = known,
                None if depth as usize == steps.len() => is_found = true,
                None => {
                    path.push(key);
                    steps[depth as usize]
                        .children(&key, |child, _| waiting.push((depth + 1, child)));
                }
            }
            *self.work += 1;
            if *self.work > self.limit
                || self.work.is_multiple_of(POLL_INTERVAL) && self.advance.stop.poll()
            {
                return Err(Overflow);
            }
        }
        self.note(&mut path, 0, is_found);
        Ok(is_found)
    }

    /// Cuts the path to `depth` keys, and remembers what became of the others.
    fn note(&mut self, path: &mut Vec<Key<W>>, depth: usize, leads_to_the_end: bool) {
        // A table that doubles needs room for three times its entries.
        if self.known.len() * 3 * size_of::<((u32, Key<W>), bool)>()
            > self.advance.room.load(Relaxed)
        {
            self.known.clear();
        }
        for (key, depth) in path.drain(depth..).zip(depth as u32..) {
            self.known.insert((depth, key), leads_to_the_end);
        }
    }
}
