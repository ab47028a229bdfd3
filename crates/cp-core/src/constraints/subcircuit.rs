//! The nodes that are not their own successors form at most one cycle.
//!
//! The fixed arcs form paths. A node that cannot stay by itself is on the cycle, so no path may
//! close without it, and the cycle lies in its strongly connected component.

use super::all_different::Elimination;
use super::support::Backoff;
use crate::base::{Digraph, Key, Stop};
use crate::engine::{Connectivity, Cost, Filter, Flat, Form, Global, Known, Outcome, Setup, State};
use crate::model::is_subcircuit;
use crate::store::{Cell, Event, Failed, Scratch, Store, VarId, View};

/// Successors from 1. It includes that they all differ.
pub(crate) fn subcircuit(successors: Vec<View>) -> Flat {
    Flat::global(successors, AtMostOneCycle)
}

struct AtMostOneCycle;

impl Global for AtMostOneCycle {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        let place = |&next: &i64| usize::try_from(next).ok()?.checked_sub(1);
        is_subcircuit(&values.iter().map(place).collect::<Vec<_>>())
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(2 + items / 2)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Any);
        Box::new(Subcircuit {
            successors: Elimination::new(items, None, setup),
            other_ends: setup.store.add_cells(0..items.len() as i64),
            long_paths: setup.store.add_cells([0]),
            backoff: Backoff::new(setup.store),
            work: setup.store.add_scratch(),
        })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Connectivity(Connectivity::Subcircuit(items))
    }

    fn determined(&self, items: &[View], known: &Known) -> Vec<VarId> {
        known.last_unknown(items)
    }
}

/// Nodes are numbered from 0 here, and from 1 in the successors' values.
struct Subcircuit {
    /// Its open items are the last nodes of the paths, a lone node being a path too.
    successors: Elimination,
    /// For the first node of a path, its last, and for the last, its first.
    other_ends: Cell,
    /// How many paths have an arc.
    long_paths: Cell,
    backoff: Backoff,
    work: Scratch,
}

impl Subcircuit {
    fn other_end(&self, store: &Store, node: usize) -> usize {
        store.cell(self.other_ends.at(node)) as usize
    }

    /// `lasts` are the open nodes, and `arcs` gets a node for each node.
    fn prune(&self, store: &mut Store, (lasts, arcs): &mut (Vec<usize>, Digraph)) -> Outcome {
        let Elimination { items, open, .. } = &self.successors;
        lasts.clear();
        lasts.extend(open.iter(store));
        lasts.iter().try_for_each(|&last| store.set_bounds(items[last], 1, items.len() as i64))?;
        // The rules below expect every fixed arc to have joined its paths.
        if lasts.iter().any(|&last| store.is_fixed(items[last])) {
            return Ok(State::Active);
        }
        arcs.clear();
        items
            .iter()
            .for_each(|&item| arcs.add_node(store.values(item).map(|next| next as u32 - 1)));
        let components = arcs.components();
        let is_needed = |&last: &usize| !store.contains(items[last], last as i64 + 1);
        let needed: Vec<usize> = lasts.iter().copied().filter(is_needed).take(2).collect();
        for &last in &*lasts {
            let (item, first) = (items[last], self.other_end(store, last));
            store.retain(item, |_, next| components[next as usize - 1] == components[last])?;
            if needed.first().is_some_and(|&node| components[node] != components[last]) {
                store.fix(item, last as i64 + 1)?;
            } else if first != last && needed.iter().any(|&node| node != last) {
                store.remove(item, first as i64 + 1)?;
            }
        }
        Ok(if lasts.is_empty() { State::Entailed } else { State::Active })
    }
}

impl Filter for Subcircuit {
    fn propagate(&self, store: &mut Store) -> Outcome {
        // Only in a sparse graph are single entries seen where they arise.
        let may_skip = self.successors.open_if_sparse(store).is_some_and(|open| open > 0);
        let nodes = if may_skip { self.successors.items.len() } else { 0 };
        let prune = |store: &mut Store, work: &mut _| self.prune(store, work);
        self.backoff.run(store, nodes, |store| store.with_scratch(self.work, prune))
    }

    fn fixed(&self, store: &mut Store, node: u32) -> Outcome {
        let (node, Elimination { items, open, .. }) = (node as usize, &self.successors);
        let next = store.min(items[node]);
        if !(1..=items.len() as i64).contains(&next) {
            return Err(Failed);
        }
        let next = next as usize - 1;
        let (first, last) = (self.other_end(store, node), self.other_end(store, next));
        let long_paths = store.cell(self.long_paths);
        if first == next && next != node {
            if long_paths > 1 {
                return Err(Failed);
            }
            let others: Vec<usize> = open.iter(store).filter(|&other| other != node).collect();
            for other in others {
                store.fix(items[other], other as i64 + 1)?;
            }
            return Ok(State::Entailed);
        }
        self.successors.close(store, node)?;
        store.set_cell(self.other_ends.at(first), last as i64);
        store.set_cell(self.other_ends.at(last), first as i64);
        let joined = i64::from(first != node) + i64::from(last != next);
        store.set_cell(self.long_paths, long_paths + i64::from(next != node) - joined);
        self.successors.fix_single_takers(store, node, first as i64 + 1)?;
        Ok(State::Active)
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }

    fn extra_steps(&self) -> u32 {
        2 * self.successors.items.len() as u32
    }

    /// Where the path that ends at each free node starts.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        for last in self.successors.open.iter(store) {
            let first = self.other_end(store, last);
            key.number(if first == last { 0 } else { first as u64 + 1 });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Domain;
    use crate::store::VarId;
    use crate::testing::{at_root, check_flats};

    #[test]
    fn keeps_the_contract() {
        check_flats(300, |sketch| {
            let (nodes, lo) = (sketch.rng.i64(0..=5), sketch.rng.i64(0..=1));
            super::subcircuit(sketch.views(nodes as usize, lo, nodes.max(1)))
        });
    }

    #[test]
    fn keeps_the_contract_on_sparse_graphs() {
        check_flats(200, |sketch| {
            let successors = (1..=7).map(|node| {
                let mut nexts = vec![sketch.rng.i64(1..=7), sketch.rng.i64(1..=7)];
                nexts.push(if sketch.rng.u8(..6) == 0 { node % 7 + 1 } else { node });
                sketch.var(Domain::from(nexts)).into()
            });
            super::subcircuit(successors.collect())
        });
    }

    #[test]
    fn keeps_the_contract_on_graphs_that_are_seldom_read() {
        check_flats(40, |sketch| {
            // Seven nodes have a choice, and a long path runs from the eighth to the first.
            let successors = (1..=300).map(|node| {
                let [a, b] = [(); 2].map(|()| sketch.rng.i64(2..=8));
                let nexts = if node < 8 { vec![node, a, b] } else { vec![node % 300 + 1] };
                sketch.var(Domain::from(nexts)).into()
            });
            super::subcircuit(successors.collect())
        });
    }

    #[test]
    fn nodes_with_no_way_back_stay_by_themselves() {
        let engine =
            at_root([2..=6, 1..=6, 1..=6, 4..=6, 4..=6, 4..=6], super::subcircuit).unwrap();
        assert_eq!(engine.store.domain(VarId(0)), [2, 3].into());
        assert_eq!(engine.store.value(VarId(4)), Some(5));
    }
}
