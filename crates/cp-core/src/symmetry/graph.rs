//! A problem as a coloured graph, each automorphism of which maps solutions to solutions.
//!
//! The first vertices are points: the (variable, value) pairs of the free variables. A solution is
//! a set of points, one for each variable. Two points that no solution can hold together are joined
//! by a [`CONFLICT`] edge. Every other vertex stands for a condition that its colour and the labels
//! of its edges describe in full.

use crate::store::VarId;
use std::hash::Hash;
use std::ops::Range;

/// The label of an edge between points that exclude each other. A loop excludes its point.
pub(crate) const CONFLICT: u64 = 0;

pub(crate) struct ColouredGraph {
    pub(crate) colours: Vec<u32>,
    /// By vertex: its neighbours, sorted, with the label of each edge.
    edges: Vec<(u32, u64)>,
    starts: Vec<usize>,
    pub(crate) points: Points,
}

/// The numbering of the points: variable by variable, values ascending.
#[derive(Default)]
pub(crate) struct Points {
    pub(crate) pairs: Vec<(VarId, i64)>,
    /// By variable: its points. A fixed variable has none.
    pub(crate) ranges: Vec<Range<u32>>,
    /// How many points, the first, belong to the variables of interest.
    pub(crate) of_interest: usize,
}

impl Points {
    pub(crate) fn of(&self, var: VarId) -> Range<u32> {
        self.ranges[var.index()].clone()
    }

    pub(crate) fn value(&self, point: u32) -> i64 {
        self.pairs[point as usize].1
    }

    pub(crate) fn find(&self, var: VarId, value: i64) -> Option<u32> {
        let Range { start, end } = self.of(var);
        let place = self.pairs[start as usize..end as usize].binary_search(&(var, value)).ok()?;
        Some(start + place as u32)
    }
}

impl ColouredGraph {
    /// Repeated conflicts count once; other edges as often as they are given.
    pub(crate) fn new(points: Points, colours: Vec<u32>, joined: &[(u32, u32, u64)]) -> Self {
        let mut ends = vec![0; colours.len() + 1];
        joined.iter().flat_map(|&(a, b, _)| [a, b]).for_each(|end| ends[end as usize + 1] += 1);
        (1..ends.len()).for_each(|vertex| ends[vertex] += ends[vertex - 1]);
        let mut edges = vec![(0, 0); 2 * joined.len()];
        for (from, to, label) in
            joined.iter().flat_map(|&(a, b, label)| [(a, b, label), (b, a, label)])
        {
            edges[ends[from as usize]] = (to, label);
            ends[from as usize] += 1;
        }
        let (mut starts, mut kept, mut start) = (vec![0], 0, 0);
        for &end in &ends[..colours.len()] {
            edges[start..end].sort_unstable();
            let first = kept;
            for place in start..end {
                if kept == first || edges[place] != edges[kept - 1] || edges[place].1 != CONFLICT {
                    edges[kept] = edges[place];
                    kept += 1;
                }
            }
            starts.push(kept);
            start = end;
        }
        edges.truncate(kept);
        Self { colours, edges, starts, points }
    }

    /// Tells apart the points that have different marks.
    pub(crate) fn colour_by<Mark: Eq + Hash>(&mut self, mark: impl Fn(VarId, i64) -> Option<Mark>) {
        let unused = self.colours.iter().max().map_or(0, |last| last + 1);
        let mut palette = foldhash::HashMap::default();
        for (&(var, value), colour) in self.points.pairs.iter().zip(&mut self.colours) {
            if let Some(mark) = mark(var, value) {
                let next = unused + palette.len() as u32;
                *colour = *palette.entry((*colour, mark)).or_insert(next);
            }
        }
    }

    /// The number of vertices and edges: what one pass costs.
    pub(crate) fn size(&self) -> usize {
        self.colours.len() + self.edges.len()
    }

    #[inline]
    pub(crate) fn neighbours(&self, vertex: u32) -> &[(u32, u64)] {
        &self.edges[self.starts[vertex as usize]..self.starts[vertex as usize + 1]]
    }

    /// The points of interest that conflict with `point`.
    pub(crate) fn conflicts(&self, point: u32) -> impl Iterator<Item = u32> {
        let near = self.neighbours(point).iter();
        near.map(|edge| edge.0).take_while(|&other| (other as usize) < self.points.of_interest)
    }

    /// The exact test, on which all soundness rests. `images` must be a permutation.
    pub(crate) fn is_automorphism(&self, images: &[u32]) -> bool {
        let mut mapped = Vec::new();
        images.iter().zip(0..).filter(|&(&image, vertex)| image != vertex).all(
            |(&image, vertex)| {
                mapped.clear();
                mapped.extend(
                    self.neighbours(vertex).iter().map(|&(to, label)| (images[to as usize], label)),
                );
                mapped.sort_unstable();
                self.colours[vertex as usize] == self.colours[image as usize]
                    && mapped == self.neighbours(image)
            },
        )
    }
}
