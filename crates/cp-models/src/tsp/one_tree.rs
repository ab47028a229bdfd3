//! The Held-Karp bound: the cheapest 1-tree, under penalties that push every degree towards two.
//!
//! A 1-tree is a spanning tree of all vertices but the first, and two edges at the first. Every
//! tour is one. An asymmetric problem becomes symmetric when each city is split into a vertex to
//! leave from and one to enter by, with a forced edge between them. The bound is computed in
//! integers, so rounding cannot cut off a tour.

use super::bound::{Proof, Relaxation};
use super::cities::Cities;
use cp_core::Failed;
use std::sync::OnceLock;

/// How many edges may be sorted in all to tune the penalties: at the root, and at any other node.
const ROOT_EFFORT: usize = 20_000_000;
const NODE_EFFORT: usize = 200_000;
/// On a large problem, the root is tuned on each city's nearest roads alone.
const NEAREST_ROADS: usize = 100;

pub(super) struct HeldKarp {
    /// A short tour, to aim the steps at.
    tour: Vec<usize>,
    root: OnceLock<Root>,
}

/// What each node starts from, so that its result depends on its domains alone.
struct Root {
    /// Distances are multiplied by this, so that penalties can be finer than one unit.
    scale: i64,
    most_penalty: i64,
    tour_length: i64,
    penalties: Vec<i64>,
}

#[derive(Clone, Copy)]
struct Edge {
    ends: [u32; 2],
    cost: i64,
    forced: bool,
    /// The cost with its ends' penalties, or `i64::MIN` if forced.
    key: i64,
}

impl Edge {
    fn ends(&self) -> [usize; 2] {
        [self.ends[0] as usize, self.ends[1] as usize]
    }
}

/// The edges left at a node, and their cheapest 1-tree under the penalties last tried.
struct Graph {
    edges: Vec<Edge>,
    degrees: Vec<i64>,
    /// Kruskal's forest, never flattened: each vertex's parent, and the key that joined them.
    links: Vec<(usize, i64)>,
    sizes: Vec<usize>,
    /// The key of the dearer of the first vertex's two edges.
    second_key: i64,
}

impl Graph {
    fn new(cities: &Cities, roads: &[Vec<usize>], scale: i64) -> Self {
        let (n, mut edges) = (cities.count, Vec::new());
        let edge = |a: usize, b: usize, cost, forced| Edge {
            ends: [a as u32, b as u32],
            cost,
            forced,
            key: 0,
        };
        for (from, list) in roads.iter().enumerate() {
            for &to in list {
                let cost = cities.distance(from, to).unwrap_or(0) * scale;
                if !cities.symmetric {
                    edges.push(edge(from, n + to, cost, list.len() == 1));
                } else if from < to || roads[to].binary_search(&from).is_err() {
                    let forced = list.len() == 1 || roads[to] == [from];
                    edges.push(edge(from.min(to), from.max(to), cost, forced));
                }
            }
            if !cities.symmetric {
                edges.push(edge(from, n + from, 0, true));
            }
        }
        let size = if cities.symmetric { n } else { 2 * n };
        let (degrees, links, sizes) = (vec![0; size], vec![(0, 0); size], vec![0; size]);
        Self { edges, degrees, links, sizes, second_key: 0 }
    }

    /// Forces the edges of a vertex that has only two, and moves to `dropped` the other edges of
    /// one that has two forced.
    fn settle_degrees(&mut self, dropped: &mut Vec<Edge>) -> Result<(), Failed> {
        loop {
            let mut counts = vec![(0, 0); self.degrees.len()];
            for edge in &self.edges {
                for end in edge.ends() {
                    counts[end] = (counts[end].0 + 1, counts[end].1 + u32::from(edge.forced));
                }
            }
            if counts.iter().any(|&(all, forced)| all < 2 || forced > 2) {
                return Err(Failed);
            }
            if counts.iter().all(|&(all, forced)| (all == 2) == (forced == 2)) {
                return Ok(());
            }
            dropped.extend(self.edges.extract_if(.., |edge| {
                edge.forced |= edge.ends().iter().any(|&end| counts[end].0 == 2);
                !edge.forced && edge.ends().iter().any(|&end| counts[end].1 == 2)
            }));
        }
    }

    fn root_of(&self, mut vertex: usize) -> usize {
        while self.links[vertex].0 != vertex {
            vertex = self.links[vertex].0;
        }
        vertex
    }

    /// The bound that the cheapest 1-tree under `penalties` gives.
    fn one_tree(&mut self, penalties: &[i64]) -> Result<i64, Failed> {
        for edge in &mut self.edges {
            let [a, b] = edge.ends();
            edge.key = if edge.forced { i64::MIN } else { edge.cost + penalties[a] + penalties[b] };
        }
        self.edges.sort_unstable_by_key(|edge| edge.key);
        self.degrees.fill(0);
        self.sizes.fill(1);
        self.links.iter_mut().enumerate().for_each(|(vertex, link)| *link = (vertex, i64::MAX));
        let (mut cost, mut missing) = (0, self.degrees.len());
        for edge in &self.edges {
            let [a, b] = edge.ends();
            let (mut small, mut large) = (self.root_of(a), self.root_of(b));
            if a == 0 && self.degrees[0] < 2 {
                self.second_key = edge.key;
            } else if a != 0 && small != large {
                if self.sizes[small] > self.sizes[large] {
                    (small, large) = (large, small);
                }
                self.links[small] = (large, edge.key);
                self.sizes[large] += self.sizes[small];
            } else if edge.forced {
                return Err(Failed);
            } else {
                continue;
            }
            self.degrees[a] += 1;
            self.degrees[b] += 1;
            (cost, missing) = (cost + edge.cost, missing - 1);
            if missing == 0 {
                let charges =
                    penalties.iter().zip(&self.degrees).map(|(p, degree)| p * (degree - 2));
                return Ok(cost + charges.sum::<i64>());
            }
        }
        Err(Failed)
    }

    /// The key of the dearest edge of the 1-tree that `edge` could take the place of.
    fn replaced_key(&self, edge: &Edge) -> i64 {
        let [mut a, mut b] = edge.ends();
        if a == 0 {
            return self.second_key;
        }
        // Links get dearer towards the root, so the last one climbed joined the two ends.
        let mut key = i64::MIN;
        while a != b {
            if (self.links[a].1, self.sizes[a]) > (self.links[b].1, self.sizes[b]) {
                (a, b) = (b, a);
            }
            (a, key) = self.links[a];
        }
        key
    }

    /// Moves to `dropped` each edge that would raise the last 1-tree by more than `slack`.
    fn eliminate(&mut self, slack: i64, dropped: &mut Vec<Edge>) {
        let mut edges = std::mem::take(&mut self.edges);
        let is_too_dear = |edge: &mut Edge| {
            !edge.forced && edge.key.saturating_sub(self.replaced_key(edge)) > slack
        };
        dropped.extend(edges.extract_if(.., is_too_dear));
        self.edges = edges;
    }
}

/// How the penalties are tuned.
struct Schedule {
    steps: usize,
    /// The step is halved after this many that bring no gain.
    patience: usize,
    stride: f64,
}

impl Root {
    fn new(cities: &Cities, tour: &[usize]) -> Self {
        let (n, longest) = (cities.count, cities.longest());
        // 2n edges, each with two penalties and two charges, must add up within 64 bits.
        let scale = (i64::MAX / 64 / n as i64 / longest).clamp(1, 1 << 12);
        let nearest = |from| {
            let mut roads: Vec<_> = cities.roads(from).collect();
            roads.sort_by_key(|road| road.1);
            roads.into_iter().take(NEAREST_ROADS).map(|road| road.0).collect()
        };
        let (mut roads, mut tour_length): (Vec<Vec<_>>, _) = ((0..n).map(nearest).collect(), 0);
        for (&from, &to) in tour.iter().zip(tour.iter().cycle().skip(1)) {
            tour_length += cities.distance(from, to).unwrap_or(longest) * scale;
            roads[from].extend(cities.distance(from, to).map(|_| to));
            roads[from].sort_unstable();
            roads[from].dedup();
        }
        let mut graph = Graph::new(cities, &roads, scale);
        let penalties = vec![0; graph.degrees.len()];
        let mut root = Self { scale, most_penalty: 4 * longest * scale, tour_length, penalties };
        let steps = (ROOT_EFFORT / graph.edges.len().max(1)).min(40 * n);
        let schedule = Schedule { steps, patience: (steps / 40).max(5), stride: 1.5 };
        if let Ok(penalties) = root.ascend(&mut graph, tour_length - scale / 2, &schedule) {
            root.penalties = penalties;
        }
        root
    }

    /// The best penalties found by subgradient steps, which end once the bound passes `enough`.
    fn ascend(
        &self,
        graph: &mut Graph,
        enough: i64,
        schedule: &Schedule,
    ) -> Result<Vec<i64>, Failed> {
        let (mut penalties, mut best) =
            (self.penalties.clone(), (i64::MIN, self.penalties.clone()));
        let mut direction = vec![0.0; penalties.len()];
        let (mut stride, mut stalls) = (schedule.stride, 0);
        for _ in 0..schedule.steps {
            let bound = graph.one_tree(&penalties)?;
            if bound > best.0 {
                (best.0, stalls) = (bound, 0);
                best.1.copy_from_slice(&penalties);
            } else if stalls == schedule.patience {
                (stride, stalls) = (stride / 2.0, 0);
            } else {
                stalls += 1;
            }
            let norm: i64 = graph.degrees.iter().map(|degree| (degree - 2).pow(2)).sum();
            if norm == 0 || bound > enough || stride < 0.002 {
                break;
            }
            let aim = self.tour_length.max(best.0 + best.0.abs() / 50).min(enough) + self.scale;
            let step = stride * (aim - best.0) as f64 / norm as f64;
            for ((penalty, along), degree) in
                penalties.iter_mut().zip(&mut direction).zip(&graph.degrees)
            {
                // Keeping some of the last direction damps the zigzag.
                *along = 0.7 * (degree - 2) as f64 + 0.3 * *along;
                let moved = penalty.saturating_add((step * *along).round() as i64);
                *penalty = moved.clamp(-self.most_penalty, self.most_penalty);
            }
        }
        Ok(best.1)
    }
}

impl HeldKarp {
    pub(super) fn new(tour: Vec<usize>) -> Self {
        Self { tour, root: OnceLock::new() }
    }
}

impl Relaxation for HeldKarp {
    const NAME: &str = "held_karp_bound";

    fn prove(&self, cities: &Cities, roads: &[Vec<usize>], limit: i64) -> Result<Proof, Failed> {
        let root = self.root.get_or_init(|| Root::new(cities, &self.tour));
        let most = cities.count as i64 * (root.most_penalty / 4);
        let limit = limit.saturating_mul(root.scale).clamp(-most - 1, most);
        let (mut graph, mut dropped) = (Graph::new(cities, roads, root.scale), Vec::new());
        let mut filter = |graph: &mut Graph, penalties: &[i64]| {
            graph.settle_degrees(&mut dropped)?;
            let bound = graph.one_tree(penalties)?;
            if bound > limit {
                return Err(Failed);
            }
            graph.eliminate(limit - bound, &mut dropped);
            graph.settle_degrees(&mut dropped).map(|()| bound)
        };
        let first = filter(&mut graph, &root.penalties)?;
        let steps = (NODE_EFFORT / graph.edges.len()).min(40);
        let penalties =
            root.ascend(&mut graph, limit, &Schedule { steps, patience: 4, stride: 1.5 })?;
        let bound = filter(&mut graph, &penalties)?.max(first);

        let mut excluded = Vec::new();
        for [a, b] in dropped.iter().map(Edge::ends) {
            if cities.symmetric {
                excluded.extend([(a, b), (b, a)]);
            } else {
                excluded.push((a, b - cities.count));
            }
        }
        Ok(Proof { least: -(-bound).div_euclid(root.scale), excluded })
    }
}
