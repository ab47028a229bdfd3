//! A graph whose chosen edges must connect all its nodes. Each node is a rule that lists its edges, so
//! an edge is an atom that stands in two. A chosen edge is contracted. A formula has at most one graph.

use super::formula::{Entry, Formula, Rule, Test};
use crate::base::UnionFind;
use std::collections::BTreeMap;

pub(super) struct Graph {
    pub(super) is_tree: bool,
    nodes: usize,
    /// Each edge's atom and nodes, ascending.
    edges: Vec<(Entry, [u32; 2])>,
}

impl Graph {
    pub(super) fn new(is_tree: bool, nodes: usize, mut edges: Vec<(Entry, [u32; 2])>) -> Self {
        edges.sort_unstable_by_key(|edge| edge.0.atom);
        Self { is_tree, nodes, edges }
    }

    pub(super) fn of(formula: &Formula) -> Option<Self> {
        let is_node = |rule: &&Rule| matches!(rule.test, Test::Node { .. });
        let nodes: Vec<_> = formula.rules.iter().filter(is_node).collect();
        let is_tree = nodes.first()?.test == Test::Node { is_tree: true };
        let mut ends = Vec::new();
        for (rule, node) in nodes.iter().zip(0..) {
            ends.extend(formula.entries(rule).iter().map(|&entry| (entry, node)));
        }
        ends.sort_unstable_by_key(|end| end.0.atom);
        let edges = ends.chunks(2).map(|both| (both[0].0, [both[0].1, both[1].1]));
        Some(Self::new(is_tree, nodes.len(), edges.collect()))
    }

    /// Contracts the edges that are taken and drops those that are refused. Gives the atoms that have
    /// become loops, or `None` if the graph can no longer be as it must.
    pub(super) fn contract(
        &mut self,
        is_taken: impl Fn(&Entry) -> Option<bool>,
    ) -> Option<Vec<u32>> {
        let (mut groups, mut loops) = (UnionFind::new(self.nodes), Vec::new());
        for (_, [a, b]) in self.edges.iter().filter(|edge| is_taken(&edge.0) == Some(true)) {
            if groups.union(*a, *b).is_none() && self.is_tree {
                return None;
            }
        }
        let (mut numbers, mut nodes) = (vec![0; self.nodes], 0);
        for root in (0..self.nodes as u32).filter(|&node| groups.find(node) == node) {
            (numbers[root as usize], nodes) = (nodes, nodes + 1);
        }
        self.nodes = nodes as usize;
        self.edges.retain(|edge| is_taken(&edge.0).is_none());
        self.edges.retain_mut(|(entry, ends)| {
            *ends = ends.map(|end| numbers[groups.find(end) as usize]);
            if ends[0] == ends[1] {
                loops.push(entry.atom);
            }
            ends[0] != ends[1]
        });
        let mut parts = UnionFind::new(self.nodes);
        let joins = self.edges.iter().filter(|(_, [a, b])| parts.union(*a, *b).is_some()).count();
        (joins + 1 == self.nodes).then_some(loops)
    }

    /// It must have been contracted.
    pub(super) fn write(&self, formula: &mut Formula) {
        let mut lists = vec![Vec::new(); self.nodes];
        for (entry, ends) in &self.edges {
            ends.iter().for_each(|&end| lists[end as usize].push(*entry));
        }
        for list in lists.into_iter().filter(|list| !list.is_empty()) {
            formula.add_rule(Test::Node { is_tree: self.is_tree }, None, list.into_iter());
        }
    }

    /// The edge to decide next. It stays with the node that has grown by contraction, and takes that
    /// node's parallel edges evenly, so that the other nodes stay alike.
    pub(super) fn next_edge(&self) -> Option<u32> {
        // By node and neighbour: the atoms of their edges.
        let mut bundles = vec![BTreeMap::<u32, Vec<u32>>::new(); self.nodes];
        for &(entry, [a, b]) in &self.edges {
            bundles[a as usize].entry(b).or_default().push(entry.atom);
            bundles[b as usize].entry(a).or_default().push(entry.atom);
        }
        let excess =
            |own: &BTreeMap<u32, Vec<u32>>| own.values().map(|all| all.len() - 1).sum::<usize>();
        let node = bundles.iter().min_by_key(|own| (std::cmp::Reverse(excess(own)), own.len()))?;
        Some(node.values().max_by_key(|atoms| atoms.len())?[0])
    }
}
