//! A tree or a connected subgraph on all the nodes, in time that follows the size of each change.
//!
//! The chosen edges are contracted to *groups* of nodes, and no free edge between groups is a bridge.
//! When an edge is refused, a new bridge can only lie between its ends. So two augmenting paths are
//! sought there, as for a maximum flow, from whichever end has the shorter search.

use super::Host;
use super::groups::Groups;
use crate::engine::{Outcome, Setup, State, Topology};
use crate::store::{Cell, Failed, Scratch, Store, View};
use std::collections::VecDeque;

/// The halves that a search from one end may first look at.
const FIRST_BUDGET: usize = 64;

/// An edge has two *halves*, one that leaves each end. Edge `e` has `2e` and `2e + 1`.
pub(super) struct Spanning {
    host: Host,
    edges: Vec<View>,
    groups: Groups,
    /// The halves that leave a group form a ring with its root, which is numbered after the halves.
    rings: Cell,
    group_count: Cell,
    work: Scratch,
}

#[derive(Default)]
struct Work {
    /// By group: the last search that reached it, and the half by which it did.
    reached: Vec<(u64, usize)>,
    queue: Vec<usize>,
    searches: u64,
    /// By half: the last refusal whose first path took it.
    taken: Vec<u64>,
    refusals: u64,
}

impl Spanning {
    /// Unless some node may be left out, or some edge is a loop.
    pub(super) fn new(host: &Host, items: &[View], setup: &mut Setup) -> Option<Self> {
        let ((nodes, edges), store) = (host.split(items), &mut *setup.store);
        if host.topology == Topology::Cycle
            || nodes.is_empty()
            || nodes.iter().any(|&node| store.value(node) != Some(1))
            || edges.iter().any(|&edge| store.min(edge) < 0 || store.max(edge) > 1)
            || host.ends.iter().any(|[a, b]| a == b)
        {
            return None;
        }
        let halves = 2 * edges.len();
        let mut rings = Vec::from_iter(0..(halves + nodes.len()) as i64);
        for (half, &node) in host.ends.as_flattened().iter().enumerate() {
            rings.swap(half, halves + node as usize);
        }
        let new = Self {
            host: host.clone(),
            edges: edges.into(),
            groups: Groups::new(store, nodes.len()),
            rings: store.add_cells(rings),
            group_count: store.add_cells([nodes.len() as i64]),
            work: store.add_scratch(),
        };
        edges.iter().zip(0..).for_each(|(&edge, tag)| setup.on_fixed(edge, tag));
        Some(new)
    }

    /// The group that a half leaves.
    fn tail(&self, store: &Store, half: usize) -> usize {
        self.groups.find(store, self.host.ends[half / 2][half % 2] as usize)
    }

    fn anchor(&self, group: usize) -> usize {
        2 * self.edges.len() + group
    }

    /// The next half in a group's ring that may lead to another group, and that group. It unlinks
    /// whatever it passes.
    fn next_half(&self, store: &mut Store, group: usize, after: usize) -> Option<(usize, usize)> {
        loop {
            let half = store.cell(self.rings.at(after)) as usize;
            if half == self.anchor(group) {
                return None;
            }
            if self.edges.get(half / 2).is_some_and(|&edge| store.max(edge) == 1) {
                let head = self.tail(store, half ^ 1);
                if head != group {
                    return Some((half, head));
                }
            }
            store.set_cell(self.rings.at(after), store.cell(self.rings.at(half)));
        }
    }

    pub(super) fn state(&self, store: &Store) -> State {
        if store.cell(self.group_count) == 1 { State::Entailed } else { State::Active }
    }

    pub(super) fn fixed(&self, store: &mut Store, edge: usize) -> Outcome {
        let ends = [0, 1].map(|side| self.tail(store, 2 * edge + side));
        match (store.min(self.edges[edge]) == 1, ends[0] == ends[1]) {
            (true, true) if self.host.topology == Topology::Tree => return Err(Failed),
            (_, true) => {}
            (true, false) => self.contract(store, edge, ends)?,
            (false, false) => store
                .with_scratch(self.work, |store, work| self.choose_bridges(store, work, ends))?,
        }
        Ok(self.state(store))
    }

    fn contract(&self, store: &mut Store, edge: usize, ends: [usize; 2]) -> Result<(), Failed> {
        let [large, small] = self.groups.by_size(store, ends);
        let is_tree = self.host.topology == Topology::Tree;
        let mut after = self.anchor(small);
        while is_tree && let Some((half, head)) = self.next_half(store, small, after) {
            if head == large && half / 2 != edge {
                store.fix(self.edges[half / 2], 0)?;
            }
            after = half;
        }
        self.groups.join(store, ends);
        let anchors = ends.map(|group| self.rings.at(self.anchor(group)));
        let nexts = anchors.map(|anchor| store.cell(anchor));
        store.set_cell(anchors[0], nexts[1]);
        store.set_cell(anchors[1], nexts[0]);
        store.set_cell(self.group_count, store.cell(self.group_count) - 1);
        Ok(())
    }

    /// Chooses each edge that is on every path between two groups.
    fn choose_bridges(
        &self,
        store: &mut Store,
        work: &mut Work,
        mut ends: [usize; 2],
    ) -> Result<(), Failed> {
        work.reached.resize(self.host.links.len(), (0, 0));
        work.taken.resize(2 * self.edges.len(), 0);
        work.refusals += 1;
        let side = self.connect(store, work, ends).or(Err(Failed))?;
        let (mut path, mut group) = (VecDeque::new(), ends[1 - side]);
        ends = [ends[side], group];
        while group != ends[0] {
            let half = work.reached[group].1;
            path.push_front(half);
            (work.taken[half], group) = (work.refusals, self.tail(store, half));
        }
        while ends[0] != ends[1]
            && let Err(side) = self.connect(store, work, ends)
        {
            // That search has reached the path as far as the bridge.
            let halves =
                std::iter::from_fn(|| if side == 0 { path.pop_front() } else { path.pop_back() });
            let mut heads = halves.map(|half| (half, self.tail(store, half ^ 1 ^ side)));
            let (bridge, beyond) =
                heads.find(|own| work.reached[own.1].0 != work.searches).ok_or(Failed)?;
            store.fix(self.edges[bridge / 2], 1)?;
            (work.taken[bridge ^ 1], ends[side]) = (work.refusals, beyond);
        }
        Ok(())
    }

    /// Searches from both ends in turn, for a path from the first to the second that has no taken
    /// half. Gives the side whose search found one, or as an error the side that has none.
    fn connect(
        &self,
        store: &mut Store,
        work: &mut Work,
        ends: [usize; 2],
    ) -> Result<usize, usize> {
        let (mut side, mut budget) = (0, FIRST_BUDGET);
        loop {
            match self.search(store, work, ends, side, budget) {
                Some(true) => return Ok(side),
                Some(false) => return Err(side),
                None => (side, budget) = (1 - side, 2 * budget),
            }
        }
    }

    /// Whether a breadth-first search from one end reaches the other, if so many halves tell.
    fn search(
        &self,
        store: &mut Store,
        work: &mut Work,
        ends: [usize; 2],
        side: usize,
        mut budget: usize,
    ) -> Option<bool> {
        work.searches += 1;
        work.queue.clear();
        work.queue.push(ends[side]);
        work.reached[ends[side]].0 = work.searches;
        let mut done = 0;
        while let Some(&group) = work.queue.get(done) {
            let mut after = self.anchor(group);
            while let Some((half, head)) = self.next_half(store, group, after) {
                (after, budget) = (half, budget.checked_sub(1)?);
                if work.taken[half ^ side] != work.refusals && work.reached[head].0 != work.searches
                {
                    work.reached[head] = (work.searches, half);
                    if head == ends[1 - side] {
                        return Some(true);
                    }
                    work.queue.push(head);
                }
            }
            done += 1;
        }
        Some(false)
    }
}
