//! Greedy elimination of a graph's vertices, with the fill of each kept up to date.
//!
//! A vertex's *fill* is the number of edges that its elimination would add: the pairs of its
//! neighbours, less the triangles that it is in.

use crate::base::Stop;
use crate::base::costs::{ELIMINATION_STEP_NANOS, STEPS_PER_RANKING};
use fastrand::Rng;
use foldhash::HashSet;
use smallvec::SmallVec;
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
    /// It may still list some that are gone.
    neighbours: SmallVec<[u32; 8]>,
    degree: u32,
    triangles: u64,
    /// The logarithm of the assignments of its bag.
    bits: f64,
    is_gone: bool,
    is_late: bool,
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
    edges: HashSet<u64>,
    /// Whether the triangles have been counted.
    is_counted: bool,
    /// The most neighbours of a vertex that may go.
    widest: usize,
    cells: f64,
    steps: u64,
}

fn edge(a: u32, b: u32) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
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
            edges: HashSet::default(),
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
        self.steps += (self.edges.len() + self.vertices.len() * 4) as u64;
        if !self.count_triangles(nanos) {
            return true;
        }
        let levels = if heuristic == Heuristic::Sweep { self.levels(rng) } else { Vec::new() };
        let mut touched: Vec<_> = self.left().collect();
        // A vertex's entries in the heap are stale, but for that of the last round to rank it.
        let mut rounds = vec![u32::MAX; self.vertices.len()];
        let mut waiting = BinaryHeap::new();
        let mut round = 0;
        loop {
            round += 1;
            for vertex in touched.drain(..) {
                if std::mem::replace(&mut rounds[vertex as usize], round) != round {
                    let level = levels.get(vertex as usize).copied().unwrap_or(0);
                    waiting.push(Reverse((
                        self.rank(vertex, heuristic, level, rng),
                        vertex,
                        round,
                    )));
                    self.steps += STEPS_PER_RANKING;
                }
            }
            let mut ranked = std::iter::from_fn(|| waiting.pop());
            let next =
                ranked.find(|Reverse((_, vertex, round))| rounds[*vertex as usize] == *round);
            let Some(Reverse((_, vertex, _))) = next else { return false };
            let own = &self.vertices[vertex as usize];
            if (heuristic == Heuristic::Fringe && own.degree > 2 && own.fill() > 0)
                || own.degree as usize > self.widest
                || self.cells + own.bits.exp2() > most_cells
                || self.nanos() > nanos
                || (round % 256 == 255 && stop.poll())
            {
                return self.nanos() > nanos;
            }
            self.eliminate(vertex, &mut touched);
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
                for &to in &self.vertices[from as usize].neighbours {
                    if !self.vertices[to as usize].is_gone && levels[to as usize] == u32::MAX {
                        levels[to as usize] = levels[from as usize] + 1;
                        queue.push(to);
                    }
                }
            }
            self.steps += self.edges.len() as u64;
        }
        levels
    }

    /// Does so once, if that leaves the work below `nanos`, and says whether it has been done.
    fn count_triangles(&mut self, nanos: f64) -> bool {
        if self.is_counted {
            return true;
        }
        let ends = |edge: u64| [(edge >> 32) as u32, edge as u32];
        let price = |&edge: &u64| ends(edge).map(|end| self.vertices[end as usize].degree);
        let steps: u64 = self.edges.iter().map(price).map(|[a, b]| u64::from(a.min(b))).sum();
        if self.nanos() + steps as f64 * ELIMINATION_STEP_NANOS > nanos {
            return false;
        }
        let mut common = Vec::new();
        for [a, b] in Vec::from_iter(self.edges.iter().copied().map(ends)) {
            self.common_neighbours(a, b, &mut common);
            common.drain(..).for_each(|third| self.vertices[third as usize].triangles += 1);
        }
        self.is_counted = true;
        true
    }

    /// Says whether the edge is new.
    fn link(&mut self, a: u32, b: u32) -> bool {
        self.steps += 2;
        let is_new = self.edges.insert(edge(a, b));
        if is_new {
            for (own, other) in [(a, b), (b, a)] {
                let own = &mut self.vertices[own as usize];
                own.neighbours.push(other);
                own.degree += 1;
                own.bits += self.bits[other as usize];
            }
        }
        is_new
    }

    /// Appends them. It reads the shorter list, so that a hub costs nothing.
    fn common_neighbours(&mut self, a: u32, b: u32, common: &mut Vec<u32>) {
        let degree = |vertex: u32| self.vertices[vertex as usize].degree;
        let (few, many) = if degree(a) < degree(b) { (a, b) } else { (b, a) };
        self.steps += u64::from(degree(few));
        self.tidy(few);
        let neighbours = self.vertices[few as usize].neighbours.iter();
        common.extend(neighbours.filter(|&&third| self.edges.contains(&edge(third, many))));
    }

    /// Drops the neighbours that are gone.
    fn tidy(&mut self, vertex: u32) {
        let own = &mut self.vertices[vertex as usize];
        if own.neighbours.len() > own.degree as usize {
            let mut neighbours = std::mem::take(&mut own.neighbours);
            neighbours.retain(|other| !self.vertices[*other as usize].is_gone);
            self.vertices[vertex as usize].neighbours = neighbours;
        }
    }

    /// `touched` gets the vertices whose rank may have changed.
    fn eliminate(&mut self, vertex: u32, touched: &mut Vec<u32>) {
        self.tidy(vertex);
        let separator = self.vertices[vertex as usize].neighbours.to_vec();
        for (at, &a) in separator.iter().enumerate() {
            if self.vertices[vertex as usize].fill() == 0 {
                break;
            }
            for &b in &separator[..at] {
                if self.link(a, b) {
                    let known = touched.len();
                    self.common_neighbours(a, b, touched);
                    for &third in &touched[known..] {
                        [a, b, third]
                            .iter()
                            .for_each(|&v| self.vertices[v as usize].triangles += 1);
                    }
                }
            }
        }
        for &other in &separator {
            self.edges.remove(&edge(vertex, other));
            let other = &mut self.vertices[other as usize];
            other.degree -= 1;
            other.triangles -= separator.len() as u64 - 1;
            other.bits -= self.bits[vertex as usize];
        }
        touched.retain(|&other| other != vertex);
        touched.extend(&separator);
        let own = &mut self.vertices[vertex as usize];
        (own.is_gone, own.neighbours) = (true, SmallVec::new());
        self.cells += own.bits.exp2();
        self.order.push(vertex);
        self.separators[vertex as usize] = separator;
    }
}
