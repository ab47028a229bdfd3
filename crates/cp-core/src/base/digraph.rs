//! A directed graph that is rebuilt in place, and its strongly connected components.

const UNSEEN: u32 = u32::MAX;

/// Nodes are numbered as they are added.
#[derive(Default)]
pub(crate) struct Digraph {
    /// Where each node's arcs end in `targets`.
    ends: Vec<usize>,
    targets: Vec<u32>,
    /// Tarjan's working memory: when each node was found, the earliest that it reaches, the nodes
    /// that have no component yet, and the search's own stack of nodes and arcs taken.
    found: Vec<u32>,
    earliest: Vec<u32>,
    waiting: Vec<u32>,
    path: Vec<(u32, usize)>,
    components: Vec<u32>,
}

impl Digraph {
    pub(crate) fn clear(&mut self) {
        self.ends.clear();
        self.targets.clear();
    }

    pub(crate) fn add_node(&mut self, targets: impl IntoIterator<Item = u32>) {
        self.targets.extend(targets);
        self.ends.push(self.targets.len());
    }

    pub(crate) fn targets(&self, node: usize) -> &[u32] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.targets[start..self.ends[node]]
    }

    /// For each node, one node that stands for its component.
    pub(crate) fn components(&mut self) -> &[u32] {
        for list in [&mut self.found, &mut self.earliest, &mut self.components] {
            list.clear();
            list.resize(self.ends.len(), UNSEEN);
        }
        let mut clock = 0;
        for root in 0..self.ends.len() {
            if self.found[root] == UNSEEN {
                self.path.push((root as u32, 0));
                self.explore(&mut clock);
            }
        }
        &self.components
    }

    fn explore(&mut self, clock: &mut u32) {
        while let Some((node, taken)) = self.path.pop() {
            let at = node as usize;
            if self.found[at] == UNSEEN {
                (self.found[at], self.earliest[at]) = (*clock, *clock);
                *clock += 1;
                self.waiting.push(node);
            }
            let mut earliest = self.earliest[at];
            let unseen = self.targets(at).iter().enumerate().skip(taken).find(|&(_, &target)| {
                if self.components[target as usize] == UNSEEN {
                    earliest = earliest.min(self.earliest[target as usize]);
                }
                self.found[target as usize] == UNSEEN
            });
            if let Some((arc, &target)) = unseen {
                // The same arc is read again on return, for what its target reaches.
                self.path.extend([(node, arc), (target, 0)]);
            } else if earliest == self.found[at] {
                while let Some(member) = self.waiting.pop() {
                    self.components[member as usize] = node;
                    if member == node {
                        break;
                    }
                }
            }
            self.earliest[at] = earliest;
        }
    }
}
