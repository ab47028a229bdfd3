//! Plain steps on several threads, where no bits of a parent tell which thread owns its children.
//!
//! In each round, every thread expands a run of parents and sorts the children by their owners.
//! Every thread then merges those that are its own.

use super::advance::{Advance, BATCH, Overflow};
use super::expand::{Expander, Key, masked};
use super::workspace::Workspace;
use crate::algebra::Edge;
use crate::structure::threads::share_jobs;
use std::array::from_fn;
use std::ops::Range;

/// About how many children one thread makes in a round.
const ROUND_CHILDREN: usize = 1 << 16;

struct Sender<'p, const W: usize> {
    expander: Expander<'p, W>,
    /// That of its parents.
    shard: usize,
    /// By owner.
    children: Vec<Vec<(Key<W>, Edge)>>,
}

impl Advance<'_> {
    pub(super) fn fill_by_exchange<const W: usize>(
        &self,
        spaces: &mut [Workspace],
    ) -> Result<(), Overflow> {
        let (states, threads) = (self.states(), self.threads);
        let moves = self.steps.iter().filter(|step| !step.is_functional);
        let moves: usize = moves.map(|step| step.labels.len()).product();
        let runs =
            self.runs((2 * ROUND_CHILDREN / moves.max(2)).min(self.room() / 256 / W / threads));
        let sender = |_| Sender::<W> {
            expander: Expander::new(self.steps, states, self.may_merge()),
            shard: 0,
            children: vec![Vec::new(); threads],
        };
        let (mut senders, mut claims) =
            (Vec::from_iter((0..threads).map(sender)), vec![0; threads]);
        for (round, runs) in runs.chunks(threads).enumerate() {
            share_jobs(threads, senders.iter_mut().zip(runs), |(sender, (shard, parents))| {
                self.send(sender, *shard, parents.clone());
                Ok(())
            })?;
            let owners = spaces.iter_mut().zip(&mut claims).enumerate();
            share_jobs(threads, owners, |(owner, (space, claimed))| {
                if round == 0 {
                    self.begin::<W>(space);
                }
                senders[..runs.len()].iter().for_each(|sender| self.receive(sender, owner, space));
                self.claim(claimed, space.shard.len, space.bytes::<W>())
            })?;
        }
        for (space, sender) in spaces.iter_mut().zip(senders) {
            space.shard.keys.truncate(space.shard.len * W);
            space.work += sender.expander.work;
        }
        Ok(())
    }

    fn send<const W: usize>(&self, sender: &mut Sender<W>, shard: usize, parents: Range<usize>) {
        let Sender { expander, children, .. } = sender;
        expander.tidy();
        children.iter_mut().for_each(Vec::clear);
        let (keys, unread) =
            (self.layer[shard].keys.as_chunks().0, expander.read.map(|word| !word));
        for parent in parents {
            let ((start, end), kept) =
                (expander.expand(&keys[parent]), masked(&keys[parent], &unread));
            for label in start..end {
                let child = from_fn(|word| kept[word] ^ expander.outcomes[label as usize][word]);
                children[self.owner(&child)]
                    .push((child, Edge { parent: parent as u32, child: 0, label }));
            }
        }
        sender.shard = shard;
    }

    fn receive<const W: usize>(&self, sender: &Sender<W>, owner: usize, space: &mut Workspace) {
        let (mut keys, mut edges) = (Vec::new(), Vec::new());
        for batch in sender.children[owner].chunks(BATCH) {
            keys.clear();
            keys.extend(batch.iter().map(|child| child.0));
            edges.clear();
            edges.extend(batch.iter().map(|child| child.1));
            let parents = &self.layer[sender.shard].tally;
            space.follow(&keys, &mut edges, parents, &sender.expander, self.hash_mask);
        }
    }
}
