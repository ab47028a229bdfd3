//! Greedy elimination of a graph's vertices, with the fill of each kept up to date.
//!
//! A vertex's *fill* is the number of edges that its elimination would add: the pairs of its
//! neighbours, less the triangles that it is in.

use super::vertex_set::{VertexSet, members};
use crate::base::Stop;
use crate::base::costs::{ELIMINATION_STEP_NANOS, STEPS_PER_RANKING};
use fastrand::Rng;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Which vertex goes next. The number is how much chance may add to a score, as a share of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heuristic {
    /// Only those that any good order takes first: with no fill, or two neighbours.
    Fringe,
    MinFill(f32),
    /// The least fill for each neighbour.
    MeanFill(f32),
    /// The bag with the fewest assignments.
    MinWeight(f32),
    /// Breadth first from a far vertex. It suits meshes, where the others leave holes that meet.
    Sweep,
}

#[derive(Clone, Default)]
struct Vertex {
    neighbours: VertexSet,
    degree: u32,
    triangles: u64,
    /// The logarithm of the assignments of its bag.
    bits: f64,
    is_gone: bool,
    is_late: bool,
    is_touched: bool,
}

impl Vertex {
    fn fill(&self) -> u64 {
        u64::from(self.degree) * u64::from(self.degree.saturating_sub(1)) / 2 - self.triangles
    }
}

/// A graph, some of whose vertices have been eliminated.
#[derive(Clone)]
pub(crate) struct Elimination {
    pub(super) order: Vec<u32>,
    pub(super) separators: Vec<Vec<u32>>,
    vertices: Vec<Vertex>,
    /// The logarithm of each vertex's number of values.
    bits: Vec<f64>,
    /// The vertices whose rank may have changed.
    touched: Vec<u32>,
    /// Whether the triangles have been counted.
    is_counted: bool,
    /// The most neighbours of a vertex that may go.
    widest: usize,
    cells: f64,
    steps: u64,
}

impl Elimination {
    /// Each vertex has so many values, and each clique's vertices are distinct.
    pub(crate) fn new<'c>(
        sizes: Vec<f64>,
        cliques: impl Iterator<Item = &'c [u32]>,
        widest: usize,
    ) -> Self {
        let bits: Vec<_> = sizes.into_iter().map(f64::log2).collect();
        let mut graph = Self {
            order: Vec::new(),
            separators: vec![Vec::new(); bits.len()],
            vertices: bits.iter().map(|&bits| Vertex { bits, ..Vertex::default() }).collect(),
            bits,
            touched: Vec::new(),
            is_counted: false,
            widest,
            cells: 0.0,
            steps: 0,
        };
        for clique in cliques {
            for (at, &a) in clique.iter().enumerate() {
                for &b in &clique[..at] {
                    graph.link(a, b);
                }
            }
        }
        graph
    }

    /// Keeps a vertex until all that are not kept so have gone.
    pub(crate) fn postpone(&mut self, vertex: u32) {
        self.vertices[vertex as usize].is_late = true;
    }

    /// The work so far.
    pub(super) fn nanos(&self) -> f64 {
        self.steps as f64 * ELIMINATION_STEP_NANOS
    }

    fn left(&self) -> impl Iterator<Item = u32> {
        (0..self.vertices.len() as u32).filter(|&vertex| !self.vertices[vertex as usize].is_gone)
    }

    /// The vertices that are left, those with the fewest neighbours first.
    pub(super) fn rest(&self) -> Vec<u32> {
        let mut rest: Vec<_> = self.left().collect();
        rest.sort_by_key(|&vertex| self.vertices[vertex as usize].degree);
        rest
    }

    /// The assignments of the bags so far, and of one more for all that is left.
    pub(super) fn cells_with_rest(&self) -> f64 {
        self.cells + self.left().map(|vertex| self.bits[vertex as usize]).sum::<f64>().exp2()
    }

    /// Eliminates until its work in all reaches `nanos`, or its bags have `most_cells`. Says whether
    /// it ran out of time.
    pub(super) fn run(
        &mut self,
        heuristic: Heuristic,
        rng: &mut Rng,
        nanos: f64,
        most_cells: f64,
        stop: &Stop,
    ) -> bool {
        self.steps += self.vertices.len() as u64 * 4;
        if !self.count_triangles(nanos) {
            return true;
        }
        let levels = if heuristic == Heuristic::Sweep { self.levels(rng) } else { Vec::new() };
        Vec::from_iter(self.left()).into_iter().for_each(|vertex| self.touch(vertex));
        // By vertex. An entry of the heap with another rank is stale.
        let mut ranks = vec![u64::MAX; self.vertices.len()];
        let mut waiting = BinaryHeap::new();
        loop {
            while let Some(vertex) = self.touched.pop() {
                let (at, level) = (vertex as usize, levels.get(vertex as usize));
                self.vertices[at].is_touched = false;
                ranks[at] = self.rank(vertex, heuristic, level.copied().unwrap_or(0), rng);
                waiting.push(Reverse((ranks[at], vertex)));
                self.steps += STEPS_PER_RANKING;
            }
            let is_fresh = |&Reverse((rank, vertex)): &Reverse<(u64, u32)>| {
                ranks[vertex as usize] == rank && !self.vertices[vertex as usize].is_gone
            };
            let next = std::iter::from_fn(|| waiting.pop()).find(is_fresh);
            let Some(Reverse((_, vertex))) = next else { return false };
            let own = &self.vertices[vertex as usize];
            if (heuristic == Heuristic::Fringe && own.degree > 2 && own.fill() > 0)
                || own.degree as usize > self.widest
                || self.cells + own.bits.exp2() > most_cells
                || self.nanos() > nanos
                || (self.order.len() % 256 == 255 && stop.poll())
            {
                return self.nanos() > nanos;
            }
            self.eliminate(vertex);
        }
    }

    /// The least goes first.
    fn rank(&self, vertex: u32, heuristic: Heuristic, level: u32, rng: &mut Rng) -> u64 {
        let own = &self.vertices[vertex as usize];
        let (fill, bits) = (own.fill() as f32, own.bits as f32);
        let score = match heuristic {
            _ if own.degree as usize > self.widest => f32::MAX,
            _ if fill == 0.0 => 0.0,
            Heuristic::Fringe => own.degree as f32,
            Heuristic::MinFill(noise) => fill * (1.0 + noise * rng.f32()),
            Heuristic::MeanFill(noise) => fill / own.degree as f32 * (1.0 + noise * rng.f32()),
            Heuristic::MinWeight(noise) => bits + 2.0 * noise * rng.f32(),
            Heuristic::Sweep => 1.0 + level as f32,
        };
        // The bits of floats that are not negative are ordered as the floats are.
        u64::from(own.is_late) << 63
            | u64::from(score.abs().to_bits()) << 32
            | u64::from(bits.abs().to_bits())
    }

    /// Each vertex's distance from one that is far from a random one.
    fn levels(&mut self, rng: &mut Rng) -> Vec<u32> {
        let left: Vec<_> = self.left().collect();
        let (mut levels, mut queue) = (Vec::new(), Vec::from_iter(rng.choice(left)));
        for _ in 0..3 {
            levels = vec![u32::MAX; self.vertices.len()];
            queue = Vec::from_iter(queue.pop());
            queue.iter().for_each(|&start| levels[start as usize] = 0);
            let mut next = 0;
            while let Some(&from) = queue.get(next) {
                next += 1;
                self.steps += u64::from(self.vertices[from as usize].degree);
                for to in self.vertices[from as usize].neighbours.iter() {
                    if levels[to as usize] == u32::MAX {
                        levels[to as usize] = levels[from as usize] + 1;
                        queue.push(to);
                    }
                }
            }
        }
        levels
    }

    /// Does so once, if that leaves the work below `nanos`, and says whether it has been done.
    fn count_triangles(&mut self, nanos: f64) -> bool {
        if self.is_counted {
            return true;
        }
        let vertices = &self.vertices;
        let edges = |a: usize| {
            let own = &vertices[a].neighbours;
            own.iter().map(move |b| (own, &vertices[b as usize].neighbours))
        };
        let all = (0..vertices.len()).flat_map(edges);
        let steps: u64 = all.map(|(a, b)| a.words().min(b.words()) as u64).sum();
        if self.nanos() + steps as f64 * ELIMINATION_STEP_NANOS > nanos {
            return false;
        }
        // Each triangle is seen from both of a vertex's edges in it.
        let twice = |a: usize| -> u64 {
            let common = edges(a).flat_map(|(a, b)| a.intersection(b));
            common.map(|word| u64::from(word.1.count_ones())).sum()
        };
        let triangles = Vec::from_iter((0..vertices.len()).map(|a| twice(a) / 2));
        self.vertices.iter_mut().zip(triangles).for_each(|(own, count)| own.triangles = count);
        (self.steps, self.is_counted) = (self.steps + steps, true);
        true
    }

    fn link(&mut self, a: u32, b: u32) {
        self.steps += 2;
        for (own, other) in [(a, b), (b, a)] {
            let own = &mut self.vertices[own as usize];
            if own.neighbours.insert(other) {
                own.degree += 1;
                own.bits += self.bits[other as usize];
            }
        }
    }

    fn touch(&mut self, vertex: u32) {
        if !std::mem::replace(&mut self.vertices[vertex as usize].is_touched, true) {
            self.touched.push(vertex);
        }
    }

    /// Adds an edge that is missing, and the triangles that it closes. `common` is scratch.
    fn fill_in(&mut self, a: u32, b: u32, common: &mut Vec<(u32, u64)>) {
        let [first, second] = [a, b].map(|end| &self.vertices[end as usize].neighbours);
        common.extend(first.intersection(second));
        let (words, mut closed) = (common.len() as u64, 0);
        for third in common.drain(..).flat_map(members) {
            self.vertices[third as usize].triangles += 1;
            self.touch(third);
            closed += 1;
        }
        [a, b].into_iter().for_each(|end| self.vertices[end as usize].triangles += closed);
        self.steps += words + closed / 4;
        self.link(a, b);
    }

    fn eliminate(&mut self, vertex: u32) {
        let neighbours = self.vertices[vertex as usize].neighbours.clone();
        let separator = Vec::from_iter(neighbours.iter());
        let (mut strangers, mut common) = (Vec::new(), Vec::new());
        for &a in &separator {
            if self.vertices[vertex as usize].fill() == 0 {
                break;
            }
            strangers.extend(neighbours.difference(&self.vertices[a as usize].neighbours));
            self.steps += strangers.len() as u64;
            for b in strangers.drain(..).flat_map(members).filter(|&b| b != a) {
                self.fill_in(a, b, &mut common);
            }
        }
        for &other in &separator {
            self.touch(other);
            let other = &mut self.vertices[other as usize];
            other.neighbours.remove(vertex);
            other.degree -= 1;
            other.triangles -= separator.len() as u64 - 1;
            other.bits -= self.bits[vertex as usize];
        }
        let own = &mut self.vertices[vertex as usize];
        (own.is_gone, own.neighbours) = (true, VertexSet::default());
        self.cells += own.bits.exp2();
        self.order.push(vertex);
        self.separators[vertex as usize] = separator;
    }
}
