//! The buckets of an elimination order, as a tree of contractions of two tables each.
//!
//! A vertex's bucket has the tables in which it is the first to go. The small ones are multiplied
//! first, and a vertex is summed out as soon as no other table has it. So a bag is seldom stored.

use super::network::Network;
use super::table::{Axes, Axis, assignments, union};
use crate::algebra::Goal;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A bucket's smallest table looks for its partner among so many of the next smallest.
const PARTNERS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Factor(usize),
    Contraction([usize; 2]),
}

pub(super) struct Node {
    pub(super) axes: Axes,
    pub(super) source: Source,
    /// Whether it is in a witness's bucket. Those come first, and have no marks.
    pub(super) only_tests: bool,
}

pub(super) struct Tree {
    /// Each after its children, in an order that keeps few large tables at once.
    pub(super) nodes: Vec<Node>,
    /// The vertex of each rank, and the rank of each vertex.
    pub(super) order: Vec<u32>,
    pub(super) ranks: Vec<u32>,
    /// The axes that no table has. The tree is run for each of their assignments, a *slice*.
    pub(super) sliced: Vec<Axis>,
    pub(super) slices: f64,
    /// The number of values, if its tables are by pattern.
    pub(super) interchangeable: Option<usize>,
    /// For samples: each axis in the order in which it is drawn, and the nodes whose product sums it.
    pub(super) choices: Vec<(Axis, [usize; 2])>,
}

impl Tree {
    pub(super) fn new(
        network: &Network,
        order: &[u32],
        sliced: Vec<Axis>,
        interchangeable: Option<usize>,
        goal: &Goal,
    ) -> Self {
        let mut ranks = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&vertex, rank)| ranks[vertex as usize] = rank);
        let mut builder = Builder {
            nodes: Vec::new(),
            is_used: Vec::new(),
            buckets: vec![Vec::new(); order.len() + 1],
            mentions: vec![0; order.len()],
            witnesses: network.vertices.iter().filter(|vertex| vertex.is_witness).count(),
            // A sample tries every assignment of the axes that a contraction sums.
            sums_one: interchangeable.is_some() || *goal == Goal::Samples,
            filters: vec![Vec::new(); if interchangeable.is_some() { order.len() } else { 0 }],
        };
        for (number, factor) in network.factors.iter().enumerate() {
            let axis = |&v: &u32| Axis { rank: ranks[v as usize], size: network.size(v) as u32 };
            let axes = factor.scope.iter().map(axis).filter(|axis| !sliced.contains(axis));
            let mut axes: Axes = axes.collect();
            axes.sort_unstable();
            if let Some(filters) =
                axes.first().and_then(|a| builder.filters.get_mut(a.rank as usize))
            {
                filters.push(number);
            }
            let node =
                builder.add(Node { axes, source: Source::Factor(number), only_tests: false });
            builder.file(node);
        }
        let mut root = 0;
        for rank in 0..=order.len() {
            root = builder.empty_bucket(rank).unwrap_or(root);
        }
        let (nodes, slices) = (depth_first(builder.nodes, root), assignments(&sliced));
        let choice = |node: &Node| {
            let Source::Contraction(children) = node.source else { return None };
            let mut axes = children.iter().flat_map(|&child| &nodes[child].axes);
            Some((*axes.find(|axis| !node.axes.contains(axis))?, children))
        };
        let drawn = nodes.iter().rev().filter(|node| *goal == Goal::Samples && !node.only_tests);
        let choices = drawn.filter_map(choice).collect();
        Self { nodes, order: order.to_vec(), ranks, sliced, slices, interchangeable, choices }
    }

    /// Whether long counts are [rounded](crate::algebra::Cells::round_up). Samples need only their
    /// ratios, unless slices must be weighed against each other.
    pub(super) fn rounds(&self, goal: &Goal) -> bool {
        *goal == Goal::Samples && self.sliced.is_empty()
    }

    /// Interchangeable values have equal marginals, which need no backward pass.
    pub(super) fn goes_backward(&self, goal: &Goal) -> bool {
        matches!(goal, Goal::Marginals(_)) && self.interchangeable.is_none()
    }
}

struct Builder {
    nodes: Vec<Node>,
    is_used: Vec<bool>,
    /// By rank, and then one for the tables without axes.
    buckets: Vec<Vec<usize>>,
    /// By rank, how many unused tables have it.
    mentions: Vec<u32>,
    /// They have the first ranks.
    witnesses: usize,
    /// Whether a contraction sums only its bucket's own vertex.
    sums_one: bool,
    /// For tables by pattern: the factors of each bucket, which are applied as early as they can be.
    filters: Vec<Vec<usize>>,
}

impl Builder {
    fn add(&mut self, node: Node) -> usize {
        node.axes.iter().for_each(|axis| self.mentions[axis.rank as usize] += 1);
        self.nodes.push(node);
        self.is_used.push(false);
        self.nodes.len() - 1
    }

    fn file(&mut self, node: usize) {
        let first = self.nodes[node].axes.first().map(|axis| axis.rank as usize);
        self.buckets[first.unwrap_or(self.mentions.len())].push(node);
    }

    /// Contracts its tables into one without its vertex, and files that.
    fn empty_bucket(&mut self, rank: usize) -> Option<usize> {
        let entry =
            |nodes: &[Node], node: usize| Reverse((assignments(&nodes[node].axes).to_bits(), node));
        let tables = std::mem::take(&mut self.buckets[rank]).into_iter();
        let mut waiting: BinaryHeap<_> = tables.map(|node| entry(&self.nodes, node)).collect();
        loop {
            let mut unused = std::iter::from_fn(|| waiting.pop()).map(|entry| entry.0.1);
            let smallest = unused.find(|&node| !self.is_used[node])?;
            let mut others: Vec<_> =
                unused.filter(|&node| !self.is_used[node]).take(PARTNERS).collect();
            let axes = &self.nodes[smallest].axes;
            let size =
                |&at: &usize| assignments(&union(axes, &self.nodes[others[at]].axes)).to_bits();
            let partner = match (0..others.len()).min_by_key(size) {
                Some(at) => others.swap_remove(at),
                None if axes.first().is_some_and(|axis| axis.rank as usize == rank) => self
                    .add(Node { axes: Axes::new(), source: Source::Factor(0), only_tests: false }),
                None => {
                    self.file(smallest);
                    return Some(smallest);
                }
            };
            let mut product = self.contract([smallest, partner], rank);
            while let Some(filter) = self.filter_within(product) {
                product = self.contract([product, filter], rank);
            }
            others.push(product);
            waiting.extend(others.into_iter().map(|node| entry(&self.nodes, node)));
        }
    }

    /// An unused factor that has only axes of this node.
    fn filter_within(&self, node: usize) -> Option<usize> {
        let axes = &self.nodes[node].axes;
        let filters = axes.iter().filter_map(|axis| self.filters.get(axis.rank as usize)).flatten();
        filters.copied().find(|&filter| {
            !self.is_used[filter] && self.nodes[filter].axes.iter().all(|axis| axes.contains(axis))
        })
    }

    fn contract(&mut self, children: [usize; 2], rank: usize) -> usize {
        for child in children {
            self.is_used[child] = true;
            self.nodes[child].axes.iter().for_each(|axis| self.mentions[axis.rank as usize] -= 1);
        }
        let only_tests = rank < self.witnesses;
        let may_sum = |own: usize| match only_tests {
            true => own < self.witnesses,
            false => own == rank || !self.sums_one,
        };
        let mut axes = union(&self.nodes[children[0]].axes, &self.nodes[children[1]].axes);
        axes.retain(|axis| self.mentions[axis.rank as usize] > 0 || !may_sum(axis.rank as usize));
        self.add(Node { axes, source: Source::Contraction(children), only_tests })
    }
}

/// Sethi and Ullman's order: the child that needs more room beside its result goes first.
fn depth_first(mut nodes: Vec<Node>, root: usize) -> Vec<Node> {
    let sizes: Vec<_> = nodes.iter().map(|node| assignments(&node.axes)).collect();
    let mut needs = sizes.clone();
    for (at, node) in nodes.iter_mut().enumerate() {
        if let Source::Contraction([first, second]) = &mut node.source {
            if needs[*first] - sizes[*first] < needs[*second] - sizes[*second] {
                std::mem::swap(first, second);
            }
            let last = needs[*second].max(sizes[*second] + sizes[at]);
            needs[at] = needs[*first].max(sizes[*first] + last);
        }
    }
    let (mut reversed, mut waiting) = (Vec::new(), vec![root]);
    while let Some(at) = waiting.pop() {
        reversed.push(at);
        if let Source::Contraction(children) = nodes[at].source {
            waiting.extend(children);
        }
    }
    let mut places = vec![0; nodes.len()];
    reversed.iter().rev().enumerate().for_each(|(place, &at)| places[at] = place);
    let moved = reversed.iter().rev().map(|&at| {
        let Node { axes, source, only_tests } = &mut nodes[at];
        if let Source::Contraction(children) = source {
            *children = children.map(|child| places[child]);
        }
        Node { axes: std::mem::take(axes), source: *source, only_tests: *only_tests }
    });
    moved.collect()
}
