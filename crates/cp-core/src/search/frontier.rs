//! The nodes that wait their turn in branch and bound.

use super::brancher::Brancher;
use super::choice::Choice;
use crate::Strategy;
use crate::engine::Engine;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

/// The choices that lead to a node. Nodes share what their paths have in common.
#[derive(Clone, Default)]
pub(crate) struct Path(Option<Rc<Edge>>);

struct Edge {
    parent: Path,
    choice: Choice,
    depth: usize,
    /// Its number of owners is the number of edges alive.
    _census: Rc<()>,
}

impl Path {
    fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |edge| edge.depth)
    }
}

/// A loop, because dropping a long path by recursion would overflow the stack.
impl Drop for Path {
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut edge) = next.and_then(Rc::into_inner) {
            next = edge.parent.0.take();
        }
    }
}

/// Waiting nodes, in the order of a strategy.
pub(crate) struct Frontier<T> {
    strategy: Strategy,
    /// What to take first is greatest; then comes the node's slot.
    queue: BinaryHeap<(Reverse<i128>, i64, usize)>,
    slots: Vec<Option<(i128, T)>>,
    free_slots: Vec<usize>,
    arrivals: i64,
}

impl<T> Frontier<T> {
    pub(crate) fn new(strategy: Strategy) -> Self {
        let (slots, free_slots) = (Vec::new(), Vec::new());
        Self { strategy, queue: BinaryHeap::new(), slots, free_slots, arrivals: 0 }
    }

    /// Adds a node with the least cost that a solution below it can have.
    pub(crate) fn push(&mut self, cost: i128, node: T) {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some((cost, node));
        self.arrivals += 1;
        self.queue.push(match self.strategy {
            Strategy::DepthFirst => (Reverse(0), self.arrivals, slot),
            // Of equal bounds the newest is deepest, and so nearest to a solution.
            Strategy::BestFirst => (Reverse(cost), self.arrivals, slot),
            Strategy::Fifo => (Reverse(0), -self.arrivals, slot),
        });
    }

    pub(crate) fn pop(&mut self) -> Option<(i128, T)> {
        let (.., slot) = self.queue.pop()?;
        self.free_slots.push(slot);
        self.slots[slot].take()
    }

    pub(crate) fn least_cost(&self) -> Option<i128> {
        self.slots.iter().flatten().map(|node| node.0).min()
    }

    /// With room for the vectors to double.
    pub(crate) fn bytes(&self) -> usize {
        let each = size_of::<(i128, i64, usize)>() + size_of::<(i128, T)>() + size_of::<usize>();
        2 * each * self.queue.len()
    }
}

/// Moves an engine from node to node, redoing only the choices in which their paths differ.
pub(crate) struct Navigator {
    /// One for each level that is open above `base`.
    taken: Vec<Rc<Edge>>,
    to_take: Vec<Rc<Edge>>,
    base: usize,
    census: Rc<()>,
}

impl Navigator {
    pub(crate) fn new(engine: &Engine) -> Self {
        let base = engine.store.depth();
        Self { taken: Vec::new(), to_take: Vec::new(), base, census: Rc::new(()) }
    }

    pub(crate) fn extend(&self, path: &Path, choice: Choice) -> Path {
        let (parent, depth) = (path.clone(), path.depth() + 1);
        Path(Some(Rc::new(Edge { parent, choice, depth, _census: self.census.clone() })))
    }

    /// The memory that all paths take.
    pub(crate) fn bytes(&self) -> usize {
        Rc::strong_count(&self.census) * (size_of::<Edge>() + 4 * size_of::<usize>())
    }

    /// Goes to the end of `path`, and says whether it is consistent. Levels that others have
    /// opened on top are closed.
    pub(crate) fn visit(
        &mut self,
        engine: &mut Engine,
        brancher: &mut Brancher,
        path: &Path,
    ) -> bool {
        let mut shared = path;
        while let Some(edge) = &shared.0
            && !self.taken.get(edge.depth - 1).is_some_and(|taken| Rc::ptr_eq(taken, edge))
        {
            self.to_take.push(edge.clone());
            shared = &edge.parent;
        }
        self.taken.truncate(shared.depth());
        brancher.pop_to(&mut engine.store, self.base + shared.depth());
        while let Some(edge) = self.to_take.pop() {
            if !engine.descend(|store| edge.choice.apply(store)) {
                brancher.learn(engine);
                self.to_take.clear();
                return false;
            }
            brancher.notice(&engine.store, engine.store.depth());
            self.taken.push(edge);
        }
        true
    }
}
