//! The faces of a planar graph, by the left-right planarity test of de Fraysseix and Rosenstiehl, in
//! Brandes's linear-time form.
//!
//! A depth-first search orients the edges. Each back edge must then return on the left or the right
//! of the tree, and those that would cross go on opposite sides.

/// For each edge of a simple graph: the faces on its left and on its right, seen from its first end
/// and numbered from zero. Each component has faces of its own. `None` if the graph is not planar.
pub(crate) fn faces(nodes: usize, edges: &[[u32; 2]]) -> Option<Vec<[u32; 2]>> {
    let mut tree = Palm::new(nodes, edges);
    let is_left = Sides::of(&tree)?;
    let depths = &tree.depths;
    let signed = |&edge: &usize| if is_left[edge] { -depths[edge] } else { depths[edge] };
    tree.out.iter_mut().for_each(|own| own.sort_by_key(signed));
    // By tree edge: the back edges from beyond it to its tail, on each side.
    let (mut returns, mut open) = (vec![[Vec::new(), Vec::new()]; edges.len()], vec![0; nodes]);
    for (edge, _) in tree.tour().into_iter().filter(|visit| visit.1) {
        let [tail, head] = tree.arcs[edge];
        match tree.is_tree(edge) {
            true => open[tail] = edge,
            false => returns[open[head]][usize::from(!is_left[edge])].push(edge),
        }
    }
    // An edge has two darts, one from each end. By dart: the next around the node that it leaves.
    let mut turns = vec![0; 2 * edges.len()];
    for (node, out) in tree.out.iter().enumerate() {
        let mut ring = Vec::from_iter(tree.parents[node]);
        for edge in out {
            let [left, right] = &returns[*edge];
            ring.extend(left.iter().rev().chain([edge]).chain(right.iter().rev()));
        }
        let dart = |at: usize| {
            let edge = ring[at % ring.len()];
            2 * edge + usize::from(edges[edge][0] as usize != node)
        };
        (0..ring.len()).for_each(|at| turns[dart(at)] = dart(at + 1));
    }
    let (mut faces, mut count) = (vec![[u32::MAX; 2]; edges.len()], 0);
    for mut dart in 0..turns.len() {
        let is_new = faces[dart / 2][dart % 2] == u32::MAX;
        while faces[dart / 2][dart % 2] == u32::MAX {
            (faces[dart / 2][dart % 2], dart) = (count, turns[dart ^ 1]);
        }
        count += u32::from(is_new);
    }
    // Euler's formula proves the embedding planar.
    let tree_edges = tree.parents.iter().flatten().count();
    (count as usize + tree_edges == edges.len() + tree.roots.len()).then_some(faces)
}

/// A depth-first forest with its back edges: a palm tree.
struct Palm {
    /// The roots of the trees that have an edge.
    roots: Vec<usize>,
    /// By node: its height, the tree edge into it, and the edges out of it by their depths.
    heights: Vec<usize>,
    parents: Vec<Option<usize>>,
    out: Vec<Vec<usize>>,
    /// By edge: its tail and head, the two least heights that it leads back to, and how deeply it is nested.
    arcs: Vec<[usize; 2]>,
    lows: Vec<[usize; 2]>,
    depths: Vec<i64>,
}

impl Palm {
    fn new(nodes: usize, edges: &[[u32; 2]]) -> Self {
        const UNSEEN: usize = usize::MAX;
        let mut waiting = vec![Vec::new(); nodes];
        for (edge, &[a, b]) in edges.iter().enumerate() {
            waiting[a as usize].push((edge, b as usize));
            waiting[b as usize].push((edge, a as usize));
        }
        let mut tree = Self {
            roots: Vec::new(),
            heights: vec![UNSEEN; nodes],
            parents: vec![None; nodes],
            out: vec![Vec::new(); nodes],
            arcs: vec![[UNSEEN; 2]; edges.len()],
            lows: vec![[0; 2]; edges.len()],
            depths: vec![0; edges.len()],
        };
        for root in 0..nodes {
            let mut node = root;
            // The search has emptied the list of each node that it has met.
            if waiting[node].is_empty() {
                continue;
            }
            tree.roots.push(node);
            tree.heights[node] = 0;
            loop {
                let Some((edge, head)) = waiting[node].pop() else {
                    let Some(edge) = tree.parents[node] else { break };
                    tree.finish(edge);
                    node = tree.arcs[edge][0];
                    continue;
                };
                if tree.arcs[edge][0] != UNSEEN {
                    continue;
                }
                let height = tree.heights[node];
                (tree.arcs[edge], tree.lows[edge]) =
                    ([node, head], [height.min(tree.heights[head]), height]);
                if tree.heights[head] == UNSEEN {
                    (tree.parents[head], tree.heights[head], node) = (Some(edge), height + 1, head);
                } else {
                    tree.finish(edge);
                }
            }
        }
        tree.out.iter_mut().for_each(|own| own.sort_by_key(|&edge| tree.depths[edge]));
        tree
    }

    fn finish(&mut self, edge: usize) {
        let (tail, [low, second]) = (self.arcs[edge][0], self.lows[edge]);
        self.depths[edge] = 2 * low as i64 + i64::from(second < self.heights[tail]);
        self.out[tail].push(edge);
        if let Some(parent) = self.parents[tail] {
            let [own, own_second] = self.lows[parent];
            let others =
                [low, second, own, own_second].into_iter().filter(|&other| other > low.min(own));
            self.lows[parent] = [low.min(own), others.min().unwrap_or(own_second).min(own_second)];
        }
    }

    fn is_tree(&self, edge: usize) -> bool {
        self.parents[self.arcs[edge][1]] == Some(edge)
    }

    /// Each edge as a search enters it, with true, and as that leaves it.
    fn tour(&self) -> Vec<(usize, bool)> {
        let entries = |node: usize| self.out[node].iter().rev().map(|&edge| (edge, true));
        let (mut waiting, mut tour) =
            (Vec::from_iter(self.roots.iter().copied().flat_map(entries)), Vec::new());
        while let Some((edge, is_entry)) = waiting.pop() {
            tour.push((edge, is_entry));
            if is_entry {
                waiting.push((edge, false));
                if self.is_tree(edge) {
                    waiting.extend(entries(self.arcs[edge][1]));
                }
            }
        }
        tour
    }
}

/// Back edges that must all be on one side: the one that returns lowest, and the highest.
type Interval = Option<(usize, usize)>;

/// Decides the side of each edge, at first relative to that of another.
struct Sides<'t> {
    tree: &'t Palm,
    /// Pairs of intervals that must be on opposite sides, the left one first.
    conflicts: Vec<[Interval; 2]>,
    references: Vec<Option<usize>>,
    is_opposite: Vec<bool>,
}

impl<'t> Sides<'t> {
    /// Whether each edge is on the left.
    fn of(tree: &'t Palm) -> Option<Vec<bool>> {
        let len = tree.arcs.len();
        let mut sides = Self {
            tree,
            conflicts: Vec::new(),
            references: vec![None; len],
            is_opposite: vec![false; len],
        };
        let (mut bottoms, mut lowest) = (vec![0; len], Vec::from_iter(0..len));
        for (edge, is_entry) in tree.tour() {
            let tail = tree.arcs[edge][0];
            if is_entry {
                bottoms[edge] = sides.conflicts.len();
                if !tree.is_tree(edge) {
                    sides.conflicts.push([None, Some((edge, edge))]);
                }
                continue;
            }
            if tree.is_tree(edge) {
                sides.leave(edge);
            }
            match tree.parents[tail].filter(|_| sides.low(edge) < tree.heights[tail]) {
                Some(parent) if tree.out[tail][0] == edge => lowest[parent] = lowest[edge],
                Some(parent) => sides.constrain(edge, bottoms[edge], lowest[parent])?,
                None => {}
            }
        }
        let Self { mut references, mut is_opposite, .. } = sides;
        for edge in 0..len {
            let chain: Vec<_> =
                std::iter::successors(Some(edge), |&own| references[own].take()).collect();
            chain.windows(2).rev().for_each(|pair| is_opposite[pair[0]] ^= is_opposite[pair[1]]);
        }
        Some(is_opposite)
    }

    fn low(&self, edge: usize) -> usize {
        self.tree.lows[edge][0]
    }

    /// Puts one interval below another.
    fn extend(&mut self, upper: &mut Interval, lower: Interval) {
        match (upper, lower) {
            (Some((low, _)), Some((lowest, high))) => {
                self.references[*low] = Some(high);
                *low = lowest;
            }
            (upper, _) => *upper = upper.or(lower),
        }
    }

    /// Puts an edge's returns, which are the conflicts from `bottom` on, on one side, and those of its
    /// earlier siblings that would cross them on the other. `lowest` is the lowest of all these returns.
    fn constrain(&mut self, edge: usize, bottom: usize, lowest: usize) -> Option<()> {
        let [mut left, mut right] = [None; 2];
        while self.conflicts.len() > bottom {
            let ([Some(own), None] | [None, Some(own)]) = self.conflicts.pop()? else {
                return None;
            };
            match self.low(own.0) > self.low(lowest) {
                true => self.extend(&mut right, Some(own)),
                false => self.references[own.0] = Some(lowest),
            }
        }
        let lows = &self.tree.lows;
        let crosses = |own: &Interval| own.is_some_and(|own| lows[own.1][0] > lows[edge][0]);
        while let Some(mut pair) = self.conflicts.pop_if(|pair| pair.iter().any(crosses)) {
            pair.sort_by_key(|own| !crosses(own));
            if crosses(&pair[1]) {
                return None;
            }
            self.extend(&mut left, pair[0]);
            self.extend(&mut right, pair[1]);
        }
        self.conflicts.extend(left.or(right).map(|_| [left, right]));
        Some(())
    }

    /// Drops the back edges that end at a tree edge's tail, and puts it on the side of its highest return.
    fn leave(&mut self, edge: usize) {
        let (tree, tail) = (self.tree, self.tree.arcs[edge][0]);
        let has_ended = |back: usize| tree.arcs[back][1] == tail;
        while let Some([left, _]) =
            self.conflicts.pop_if(|pair| pair.iter().flatten().all(|own| has_ended(own.0)))
        {
            left.into_iter().for_each(|own| self.is_opposite[own.0] = true);
        }
        let Some(pair) = self.conflicts.last_mut() else { return };
        for side in 0..2 {
            while let Some((low, high)) = pair[side].filter(|own| has_ended(own.1)) {
                pair[side] = self.references[high].filter(|_| high != low).map(|next| (low, next));
                if pair[side].is_none() {
                    (self.references[low], self.is_opposite[low]) =
                        (pair[1 - side].map(|own| own.0), true);
                }
            }
        }
        if tree.lows[edge][0] < tree.heights[tail] {
            self.references[edge] =
                pair.iter().flatten().map(|own| own.1).max_by_key(|&high| tree.lows[high][0]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    /// Some edges of a random triangulation, which grows by a node in one of its triangles.
    fn planar_graph(nodes: u32, rng: &mut Rng) -> Vec<[u32; 2]> {
        let (mut edges, mut triangles) = (vec![[0, 1], [1, 2], [2, 0]], vec![[0, 1, 2]; 2]);
        for new in 3..nodes {
            let [a, b, c] = triangles.swap_remove(rng.usize(..triangles.len()));
            triangles.extend([[a, b, new], [b, c, new], [c, a, new]]);
            edges.extend([[a, new], [new, b], [c, new]]);
        }
        rng.shuffle(&mut edges);
        edges
    }

    #[test]
    fn every_planar_graph_is_embedded_and_no_other() {
        for seed in 0..300 {
            let rng = &mut Rng::with_seed(seed);
            let nodes = rng.u32(5..40);
            let mut edges = planar_graph(nodes, rng);
            assert!(
                faces(nodes as usize, &edges[rng.usize(..edges.len())..]).is_some(),
                "seed {seed}"
            );
            assert!(faces(nodes as usize, &edges).is_some(), "seed {seed}");
            let is_new = |&(a, b): &(usize, usize)| {
                !edges.iter().any(|own| own.contains(&(a as u32)) && own.contains(&(b as u32)))
            };
            let (a, b) = crate::pairs(nodes as usize).find(is_new).unwrap();
            edges.push([a as u32, b as u32]);
            assert!(faces(nodes as usize, &edges).is_none(), "seed {seed}");
        }
        let utilities = Vec::from_iter((0..9).map(|at| [at / 3, 3 + at % 3]));
        assert!(faces(6, &utilities).is_none());
    }
}
