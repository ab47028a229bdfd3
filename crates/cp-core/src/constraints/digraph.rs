//! The chosen arcs of a directed graph form no cycle, or lead from its chosen sources to every node.

use crate::base::Stop;
use crate::engine::{
    Connectivity, Cost, Filter, Flat, Form, Global, Outcome, Setup, State, Subgraph, Topology,
};
use crate::store::{Event, Failed, Store, View};
use std::sync::Arc;

/// `topology` is a directed one, and `ends` are those of each arc, as places in `sources`.
pub(crate) fn digraph(
    topology: Topology,
    mut sources: Vec<View>,
    arcs: Vec<View>,
    ends: Vec<[u32; 2]>,
) -> Flat {
    let mut leaving = vec![Vec::new(); sources.len()];
    ends.iter().enumerate().for_each(|(arc, ends)| leaving[ends[0] as usize].push(arc));
    sources.extend(arcs);
    Flat::global(sources, Host { topology, ends: ends.into(), leaving: leaving.into() })
}

/// The graph to choose from. The items are its sources, and then its arcs.
#[derive(Clone)]
struct Host {
    topology: Topology,
    ends: Arc<[[u32; 2]]>,
    /// The arcs that leave each node.
    leaving: Arc<[Vec<usize>]>,
}

impl Host {
    fn len(&self) -> usize {
        self.leaving.len()
    }

    /// The heads of a node's arcs whose items pass the test.
    fn nexts(&self, node: usize, is_used: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let used = self.leaving[node].iter().filter(move |&&arc| is_used(self.len() + arc));
        used.map(|&arc| self.ends[arc][1] as usize)
    }

    /// Gives `stamp` to each node that the used arcs lead to from those that are waiting.
    fn spread(
        &self,
        mut waiting: Vec<usize>,
        is_used: impl Fn(usize) -> bool,
        stamps: &mut [usize],
        stamp: usize,
    ) {
        while let Some(node) = waiting.pop() {
            if std::mem::replace(&mut stamps[node], stamp) != stamp {
                waiting.extend(self.nexts(node, &is_used));
            }
        }
    }

    /// Whether it holds if just the items that pass the test are chosen.
    fn holds_for(&self, is_used: impl Fn(usize) -> bool) -> bool {
        let mut counts = vec![0; self.len()];
        if self.topology == Topology::Rooted {
            let sources = (0..self.len()).filter(|&node| is_used(node)).collect();
            self.spread(sources, is_used, &mut counts, 1);
            return !counts.contains(&0);
        }
        // Kahn's algorithm takes away the nodes that no arc enters, and is left with the cycles.
        (0..self.len()).flat_map(|at| self.nexts(at, &is_used)).for_each(|next| counts[next] += 1);
        let mut waiting: Vec<_> = (0..self.len()).filter(|&node| counts[node] == 0).collect();
        while let Some(node) = waiting.pop() {
            for next in self.nexts(node, &is_used) {
                counts[next] -= 1;
                if counts[next] == 0 {
                    waiting.push(next);
                }
            }
        }
        counts.iter().all(|&count| count == 0)
    }
}

impl Global for Host {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        values.iter().all(|value| matches!(value, 0 | 1)) && self.holds_for(|at| values[at] == 1)
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(4 + items)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Any);
        Box::new(Choice { host: self.clone(), items: items.into() })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        let (nodes, edges) = items.split_at(self.len());
        let graph = Subgraph { topology: self.topology, nodes, edges, ends: &self.ends };
        Form::Connectivity(Connectivity::Subgraph(graph))
    }
}

struct Choice {
    host: Host,
    items: Vec<View>,
}

impl Choice {
    /// An arc that would close a cycle is refused.
    fn refuse_cycles(&self, store: &mut Store, marks: &[Option<i64>]) -> Result<(), Failed> {
        let Host { ends, .. } = &self.host;
        let (len, is_chosen) = (self.host.len(), |at: usize| marks[at] == Some(1));
        let mut open: Vec<_> = (0..ends.len()).filter(|arc| marks[len + arc].is_none()).collect();
        open.sort_unstable_by_key(|&arc| ends[arc][1]);
        let mut stamps = vec![usize::MAX; len];
        for arcs in open.chunk_by(|&a, &b| ends[a][1] == ends[b][1]) {
            let head = ends[arcs[0]][1] as usize;
            self.host.spread(vec![head], is_chosen, &mut stamps, head);
            for &arc in arcs.iter().filter(|&&arc| stamps[ends[arc][0] as usize] == head) {
                store.fix(self.items[len + arc], 0)?;
            }
        }
        Ok(())
    }

    /// The last way into a node is chosen.
    fn keep_entrances(&self, store: &mut Store, marks: &[Option<i64>]) -> Result<(), Failed> {
        let len = self.host.len();
        let arcs = self.host.ends.iter().zip(len..).filter(|([tail, head], _)| tail != head);
        let entrances = (0..len).zip(0..).chain(arcs.map(|(ends, at)| (ends[1] as usize, at)));
        // By node: how many ways in are left, and the item of one.
        let mut left = vec![(0, 0); len];
        for (node, at) in entrances.filter(|&(_, at)| marks[at] != Some(0)) {
            left[node] = (left[node].0 + 1, at);
        }
        left.iter().filter(|own| own.0 == 1).try_for_each(|own| store.fix(self.items[own.1], 1))
    }
}

impl Filter for Choice {
    fn propagate(&self, store: &mut Store) -> Outcome {
        self.items.iter().try_for_each(|&item| store.set_bounds(item, 0, 1))?;
        // All reasoning is on these, so it stays sound where items share a variable.
        let marks: Vec<_> = self.items.iter().map(|&item| store.value(item)).collect();
        let is_rooted = self.host.topology == Topology::Rooted;
        let holds_if_open = |is_chosen: bool| {
            self.host.holds_for(|at| marks[at].map_or(is_chosen, |value| value == 1))
        };
        if !holds_if_open(is_rooted) {
            return Err(Failed);
        }
        if holds_if_open(!is_rooted) {
            return Ok(State::Entailed);
        }
        match is_rooted {
            true => self.keep_entrances(store, &marks)?,
            false => self.refuse_cycles(store, &marks)?,
        }
        Ok(State::Active)
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }

    fn extra_steps(&self) -> u32 {
        self.items.len() as u32 / 3
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check_flats;

    #[test]
    fn keeps_the_contract() {
        for topology in [Topology::Acyclic, Topology::Rooted] {
            check_flats(240, |sketch| {
                let len = sketch.rng.u32(1..=4);
                let ends: Vec<_> =
                    (0..len + 3).map(|_| [(); 2].map(|()| sketch.rng.u32(..len))).collect();
                let arcs = sketch.views(ends.len(), 0, 1);
                let sources =
                    (0..len).map(|_| match topology == Topology::Rooted && sketch.rng.bool() {
                        true => sketch.literal(),
                        false => sketch.constant(0),
                    });
                digraph(topology, sources.collect(), arcs, ends)
            });
        }
    }
}
