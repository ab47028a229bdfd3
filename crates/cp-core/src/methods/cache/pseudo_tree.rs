//! The pseudo-tree that a variable order gives: below a variable, parts that share no constraint go
//! their own ways. So the variables of any one constraint lie on one path from a root.

use crate::base::UnionFind;
use crate::structure::graph::ConstraintGraph;

pub(super) const NO_PARENT: u32 = u32::MAX;

/// Nodes are numbered in preorder, so a subtree is a range and ancestors have lower numbers.
pub(super) struct PseudoTree {
    /// The graph's variable at each node.
    pub(super) members: Vec<u32>,
    /// The node of each of the graph's variables.
    pub(super) nodes: Vec<u32>,
    pub(super) parents: Vec<u32>,
}

impl PseudoTree {
    /// Without `separate` the tree is one chain.
    pub(super) fn new(graph: &ConstraintGraph, order: &[u32], separate: bool) -> Self {
        let len = order.len();
        let mut parents = vec![NO_PARENT; len];
        if separate {
            let mut subtrees = UnionFind::new(len);
            let mut below = vec![None; graph.constraints.len()];
            for &var in order.iter().rev() {
                for &constraint in &graph.incident[var as usize] {
                    let later = below[constraint as usize].replace(var);
                    if let Some(child) = later.and_then(|later| subtrees.union(later, var)) {
                        parents[child as usize] = var;
                    }
                }
            }
        } else {
            order.windows(2).for_each(|pair| parents[pair[1] as usize] = pair[0]);
        }
        Self::numbered(order, &parents)
    }

    fn numbered(order: &[u32], parent_of: &[u32]) -> Self {
        let len = order.len();
        let mut sizes = vec![1; len];
        for &var in order.iter().rev().filter(|&&var| parent_of[var as usize] != NO_PARENT) {
            sizes[parent_of[var as usize] as usize] += sizes[var as usize];
        }
        let zeros = || vec![0; len];
        let mut tree = Self { members: zeros(), nodes: zeros(), parents: zeros() };
        // By variable: the number for its next child. The last entry serves the roots.
        let mut next = vec![0; len + 1];
        // The largest subtree comes first.
        let mut order = order.to_vec();
        order.sort_by_key(|&var| std::cmp::Reverse(sizes[var as usize]));
        for var in order {
            let (parent, size) = (parent_of[var as usize] as usize, sizes[var as usize]);
            let node = next[parent.min(len)];
            next[parent.min(len)] += size;
            next[var as usize] = node + 1;
            tree.nodes[var as usize] = node;
            tree.members[node as usize] = var;
            tree.parents[node as usize] = tree.nodes.get(parent).copied().unwrap_or(NO_PARENT);
        }
        tree
    }

    /// The nodes from `bottom` up to its ancestor `top`, which is left out.
    pub(super) fn climb(&self, bottom: u32, top: u32) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(bottom), |&node| self.parents.get(node as usize).copied())
            .take_while(move |&node| node != top)
            .map(|node| node as usize)
    }

    /// The highest and the deepest node of some variables that lie on one path.
    pub(super) fn span(&self, vars: &[u32]) -> (u32, u32) {
        let nodes = vars.iter().map(|&var| self.nodes[var as usize]);
        nodes.fold((u32::MAX, 0), |(top, bottom), node| (top.min(node), bottom.max(node)))
    }
}
