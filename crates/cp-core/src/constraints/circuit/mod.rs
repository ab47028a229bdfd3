//! The successors form one cycle through every node.
//!
//! The fixed arcs form paths, a lone node being a path too. No path may close on itself while
//! another is left, and the arcs between paths must still connect them all.

mod large;
mod small;

use super::all_different::Elimination;
use super::support::{Backoff, FirstRun, Window, width_of};
use crate::base::{Key, Stop};
use crate::engine::{Connectivity, Filter, Flat, Form, Global, Known, Outcome, Setup, State};
use crate::store::{Cell, Event, Failed, Scratch, Store, VarId, View};

/// Nodes are numbered from 0 here, and from 1 in the successors' values.
struct Circuit {
    /// Its open items are the last nodes of the paths.
    successors: Elimination,
    /// For the first node of a path, its last, and for the last, its first.
    other_ends: Cell,
    first_run: FirstRun,
    backoff: Backoff,
    work: Scratch,
}

/// Successors from 1. It includes that they all differ.
pub(crate) fn circuit(successors: Vec<View>) -> Flat {
    Flat::global(successors, OneCycle)
}

struct OneCycle;

impl Global for OneCycle {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        let next = |&node: &i64| values.get(usize::try_from(node).ok()?.checked_sub(1)?).copied();
        let mut walk = std::iter::successors(Some(1), next).skip(1).take(values.len());
        walk.position(|node| node == 1) == values.len().checked_sub(1)
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(1 + items / 4)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Any);
        let windows = items.iter().map(|&next| Window::new(setup.store, next, 1)).collect();
        Box::new(Circuit {
            successors: Elimination::new(items, Some(windows), setup),
            other_ends: setup.store.add_cells(0..items.len() as i64),
            first_run: FirstRun::new(setup.store),
            backoff: Backoff::new(setup.store),
            work: setup.store.add_scratch(),
        })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Connectivity(Connectivity::Circuit(items))
    }

    fn determined(&self, items: &[View], known: &Known) -> Vec<VarId> {
        known.last_unknown(items)
    }
}

impl Circuit {
    #[inline]
    fn other_end(&self, store: &Store, node: usize) -> usize {
        store.cell(self.other_ends.at(node)) as usize
    }
}

impl Filter for Circuit {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let Elimination { items, windows, open, .. } = &self.successors;
        if items.is_empty() {
            return Ok(State::Entailed);
        }
        if self.first_run.take(store) {
            for (node, &next) in (1..).zip(items) {
                store.set_bounds(next, 1, items.len() as i64)?;
                if items.len() > 1 {
                    store.remove(next, node)?;
                }
            }
            // The rules below expect every fixed arc to have joined its paths.
            if open.iter(store).any(|node| store.is_fixed(items[node])) {
                return Ok(State::Active);
            }
        }
        match windows {
            Some(windows) => store.with_scratch(self.work, |store, paths: &mut small::Paths| {
                paths.prune(store, self, windows)
            }),
            None => {
                // Only in a sparse graph are single entries seen where they arise.
                let paths = self.successors.open_if_sparse(store).unwrap_or(0);
                let prune = |store: &mut Store, paths: &mut large::Paths| paths.prune(store, self);
                self.backoff.run(store, paths, |store| store.with_scratch(self.work, prune))
            }
        }
    }

    fn fixed(&self, store: &mut Store, node: u32) -> Outcome {
        let (node, items) = (node as usize, &self.successors.items);
        let next = store.min(items[node]);
        if !(1..=items.len() as i64).contains(&next) {
            return Err(Failed);
        }
        let next = next as usize - 1;
        let (first, last) = (self.other_end(store, node), self.other_end(store, next));
        if first == next {
            let is_whole = self.successors.open.len(store) == 1;
            return if is_whole { Ok(State::Entailed) } else { Err(Failed) };
        }
        if !self.successors.close(store, node)? {
            return store.fix(items[last], first as i64 + 1).map(|()| State::Entailed);
        }
        store.set_cell(self.other_ends.at(first), last as i64);
        store.set_cell(self.other_ends.at(last), first as i64);
        store.remove(items[last], first as i64 + 1)?;
        self.successors.fix_single_takers(store, node, first as i64 + 1)?;
        Ok(State::Active)
    }

    fn extra_steps(&self) -> u32 {
        if self.successors.windows.is_some() { 0 } else { self.successors.items.len() as u32 }
    }

    /// Where the path that ends at each free node starts. Its inner nodes are forgotten.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let width = width_of(self.successors.items.len() - 1);
        for last in self.successors.open.iter(store) {
            let first = self.other_end(store, last);
            if first == last {
                key.flag(false)
            } else {
                key.bits((first as u64) << 1 | 1, width + 1)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Domain;
    use crate::store::VarId;
    use crate::testing::{at_root, check_flats, residue_after};

    #[test]
    fn keeps_the_contract() {
        check_flats(400, |sketch| {
            let (nodes, lo) = (sketch.rng.i64(0..=5), sketch.rng.i64(0..=1));
            super::circuit(sketch.views(nodes as usize, lo, nodes.max(1)))
        });
    }

    /// Some of the nodes of a hidden tour get more arcs, mostly to each other, often both ways.
    fn tour_with_detours(rng: &mut fastrand::Rng, nodes: usize) -> Vec<Domain> {
        let mut order: Vec<usize> = (0..nodes).collect();
        rng.shuffle(&mut order);
        let mut arcs = vec![Vec::new(); nodes];
        (0..nodes).for_each(|at| arcs[order[at]].push(order[(at + 1) % nodes] as i64 + 1));
        let forks = rng.choose_multiple(0..nodes, 8);
        for _ in 0..rng.usize(4..18) {
            let [a, b] = [(); 2].map(|()| forks[rng.usize(..forks.len())]);
            let both_ways = nodes <= 8 && rng.bool();
            for (from, to) in [(a, (b + 1) % nodes), ((b + 1) % nodes, a), ((a + 1) % nodes, a)]
                .into_iter()
                .take(if both_ways { 3 } else { 1 })
            {
                if arcs[order[from]].len() < 3 {
                    arcs[order[from]].push(order[to] as i64 + 1);
                }
            }
        }
        arcs.into_iter().map(Domain::from).collect()
    }

    #[test]
    fn keeps_the_contract_on_sparse_graphs_of_any_size() {
        check_flats(300, |sketch| {
            let nodes = sketch.rng.choice([6, 7, 8, 8, 8, 64, 65, 90]).unwrap();
            let domains = tour_with_detours(&mut sketch.rng, nodes);
            super::circuit(domains.into_iter().map(|domain| sketch.var(domain).into()).collect())
        });
    }

    #[test]
    fn two_cliques_with_no_way_back_fail_at_once() {
        for half in [4, 40] {
            let domains =
                (0..2 * half).map(|node| if node < half { 1..=half } else { 1..=2 * half });
            assert!(at_root(domains, super::circuit).is_err());
        }
    }

    #[test]
    fn a_node_with_two_neighbours_lies_next_to_both() {
        // Nodes 2 and 3 need node 1, which then has no room for 4 or 5.
        let neighbours =
            [&[2, 3, 4, 5][..], &[1, 4], &[1, 5], &[1, 2, 5, 6], &[1, 3, 4, 6], &[4, 5]];
        let engine = at_root(neighbours, super::circuit).unwrap();
        assert_eq!(engine.store.domain(VarId(0)), [2, 3].into());
    }

    #[test]
    fn the_order_inside_a_path_is_forgotten() {
        let engine = at_root(vec![1..=8; 8], super::circuit).unwrap();
        let after =
            |arcs: [(u32, i64); 3]| residue_after(&engine, &arcs.map(|(from, to)| (from - 1, to)));
        assert_eq!(after([(1, 2), (2, 3), (3, 4)]), after([(1, 3), (3, 2), (2, 4)]));
        assert_ne!(after([(1, 2), (2, 4), (3, 5)]), after([(1, 2), (2, 5), (3, 4)]));
    }
}
