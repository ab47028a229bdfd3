//! Disjoint sets: union-find with path halving.

/// Sets of numbers that merge.
#[derive(Clone)]
pub(crate) struct UnionFind(Vec<u32>);

impl UnionFind {
    pub(crate) fn new(len: usize) -> Self {
        Self((0..len as u32).collect())
    }

    pub(crate) fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Puts the set of `member` under the root of `host`, and returns its old root, unless
    /// they were one set already.
    pub(crate) fn union(&mut self, member: u32, host: u32) -> Option<u32> {
        let (old, new) = (self.find(member), self.find(host));
        self.0[old as usize] = new;
        (old != new).then_some(old)
    }
}
