//! Tree decompositions, from greedy elimination orders with random restarts.
//!
//! Eliminating a vertex ties its neighbours together, and those are its *separator*. A vertex with
//! its separator is a bag, and the bag's parent is that of the separator's first vertex to go.

use super::elimination::{Elimination, Heuristic};
use super::graph::ConstraintGraph;
use crate::base::Stop;
use crate::engine::Engine;
use fastrand::Rng;

/// A wider constraint gets a vertex of its own, and does not tie each pair of its variables.
const WIDEST_CLIQUE: usize = 64;
/// No table and no cache has a use for a separator of more vertices.
const WIDEST_SEPARATOR: usize = 400;

/// All but `order` are listed by vertex.
#[derive(Clone)]
pub(crate) struct Decomposition {
    /// The vertices as they are eliminated, so each is before its parent.
    pub(crate) order: Vec<u32>,
    /// So many at the end of the order were too dear to eliminate. They share one bag, and stand
    /// in a chain with empty separators, the one with the most neighbours at the root.
    pub(crate) core: usize,
    /// Each is in the order of elimination.
    pub(crate) separators: Vec<Vec<u32>>,
    pub(crate) parents: Vec<Option<u32>>,
    /// The assignments of all bags together. It may be infinite.
    pub(crate) cells: f64,
}

impl Decomposition {
    /// The best that about `nanos` find. Vertex `i` is the graph's variable `i`, and any further
    /// ones stand for wide constraints.
    pub(crate) fn new(engine: &Engine, graph: &ConstraintGraph, nanos: f64) -> Self {
        let mut sizes: Vec<_> =
            graph.vars.iter().map(|&var| engine.store.size(var) as f64).collect();
        let mut spokes = Vec::new();
        for scope in graph.scopes.iter().filter(|scope| scope.len() > WIDEST_CLIQUE) {
            spokes.extend(scope.iter().map(|&var| [var, sizes.len() as u32]));
            sizes.push(2.0);
        }
        let narrow = graph.scopes.iter().filter(|scope| scope.len() <= WIDEST_CLIQUE);
        let cliques = narrow.map(|scope| &scope[..]).chain(spokes.iter().map(|spoke| &spoke[..]));
        let start = Elimination::new(sizes, cliques, WIDEST_SEPARATOR);
        let mut decomposer = Decomposer::new(start, nanos, &engine.store.stop);
        decomposer.improve(nanos - decomposer.spent, &engine.store.stop);
        decomposer.best
    }

    fn of(elimination: Elimination) -> Self {
        let (cells, mut core) = (elimination.cells_with_rest(), elimination.rest());
        let Elimination { mut order, mut separators, .. } = elimination;
        let (eliminated, core_len) = (order.len(), core.len());
        order.append(&mut core);
        let mut places = vec![0; order.len()];
        order.iter().zip(0_u32..).for_each(|(&vertex, place)| places[vertex as usize] = place);
        for separator in &mut separators {
            separator.sort_unstable_by_key(|&vertex| places[vertex as usize]);
        }
        let mut parents: Vec<_> = separators.iter().map(|own| own.first().copied()).collect();
        order[eliminated..].windows(2).for_each(|pair| parents[pair[0] as usize] = Some(pair[1]));
        Self { order, core: core_len, separators, parents, cells }
    }

    /// By vertex: how many maximal bags lie between its nearest one and the centroid, which
    /// leaves no part of the tree with more than half of the vertices. A core is the centroid.
    pub(crate) fn levels(&self) -> Vec<u32> {
        let Self { order, separators, parents, core, .. } = self;
        let (mut sizes, mut is_above) = (vec![1; order.len()], vec![false; order.len()]);
        for &vertex in order {
            let size = sizes[vertex as usize];
            parents[vertex as usize].iter().for_each(|&parent| sizes[parent as usize] += size);
        }
        let is_heavy = |&vertex: &u32| *core == 0 && 2 * sizes[vertex as usize] > order.len();
        // An edge of the tree is a step, unless one bag holds the other.
        let step = |child: u32, parent: u32| {
            u32::from(separators[child as usize].len() <= separators[parent as usize].len())
        };
        let (mut bags, mut at) = (vec![0; order.len()], order.iter().copied().find(is_heavy));
        while let Some(child) = at {
            is_above[child as usize] = true;
            at = parents[child as usize];
            at.iter().for_each(|&up| bags[up as usize] = bags[child as usize] + step(child, up));
        }
        for &vertex in order.iter().rev().skip(*core).filter(|&&own| !is_above[own as usize]) {
            if let Some(parent) = parents[vertex as usize] {
                bags[vertex as usize] = bags[parent as usize] + step(vertex, parent);
            }
        }
        let mut levels = bags.clone();
        for (separator, &bag) in separators.iter().zip(&bags) {
            separator.iter().for_each(|&own| levels[own as usize] = bag.min(levels[own as usize]));
        }
        levels
    }

    /// The size of the largest bag, less one.
    pub(crate) fn width(&self) -> usize {
        self.separators.iter().map(Vec::len).fold(self.core.saturating_sub(1), usize::max)
    }
}

/// The search for the decomposition with the fewest cells, which can go on at any time.
pub(crate) struct Decomposer {
    pub(crate) best: Decomposition,
    /// Nominal nanoseconds.
    pub(crate) spent: f64,
    /// Whether the first order ran out of time.
    pub(crate) is_cut_short: bool,
    /// What every order begins with.
    start: Elimination,
    tries: usize,
    /// The nanoseconds of the longest try.
    longest: f64,
    rng: Rng,
}

impl Decomposer {
    /// Makes one order by min-fill. What is left after `nanos` is its core.
    pub(crate) fn new(mut start: Elimination, nanos: f64, stop: &Stop) -> Self {
        let mut rng = Rng::with_seed(0);
        start.run(Heuristic::Fringe, &mut rng, nanos, f64::INFINITY, stop);
        let mut first = start.clone();
        let is_cut_short = first.run(Heuristic::MinFill(0.0), &mut rng, nanos, f64::INFINITY, stop);
        let (spent, longest) = (first.nanos(), first.nanos() - start.nanos());
        Self { best: Decomposition::of(first), spent, is_cut_short, start, tries: 0, longest, rng }
    }

    /// Tries other orders for at most about `nanos`.
    pub(crate) fn improve(&mut self, nanos: f64, stop: &Stop) {
        let end = self.spent + nanos;
        while self.has_choice() && self.spent + self.longest < end && !stop.poll() {
            let noise = self.rng.f32();
            let heuristic = match self.tries % 8 {
                0 => Heuristic::Sweep,
                1 | 4 | 6 => Heuristic::MeanFill(noise * 0.3),
                3 => Heuristic::MinWeight(noise),
                _ => Heuristic::MinFill(noise),
            };
            self.try_once(heuristic, end - self.spent, stop);
        }
    }

    /// Tries the order that suits a mesh, where min-fill may be far off.
    pub(crate) fn try_sweep(&mut self, nanos: f64, stop: &Stop) {
        if self.has_choice() {
            self.try_once(Heuristic::Sweep, nanos, stop);
        }
    }

    fn has_choice(&self) -> bool {
        self.start.order.len() < self.best.order.len()
    }

    fn try_once(&mut self, heuristic: Heuristic, nanos: f64, stop: &Stop) {
        let (mut trial, begun) = (self.start.clone(), self.start.nanos());
        trial.run(heuristic, &mut self.rng, begun + nanos, self.best.cells, stop);
        self.tries += 1;
        self.spent += trial.nanos() - begun;
        self.longest = self.longest.max(trial.nanos() - begun);
        if trial.cells_with_rest() < self.best.cells {
            self.best = Decomposition::of(trial);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decomposed(len: u32, edges: &[[u32; 2]], nanos: f64) -> Decomposition {
        let start = Elimination::new(vec![2.0; len as usize], edges.iter().map(|e| &e[..]), 100);
        let mut decomposer = Decomposer::new(start, nanos, &Stop::default());
        decomposer.improve(nanos, &Stop::default());
        decomposer.best
    }

    #[test]
    fn every_edge_and_separator_lies_in_a_bag() {
        for seed in 0..200 {
            let mut rng = Rng::with_seed(seed);
            let len = rng.u32(1..30);
            let pairs = (0..rng.u32(0..90)).map(|_| [rng.u32(..len), rng.u32(..len)]);
            let edges: Vec<_> = pairs.filter(|[a, b]| a != b).collect();
            let tree = decomposed(len, &edges, [0.0, 1e4, 3e5][seed as usize % 3]);
            let place = |vertex| tree.order.iter().position(|&own| own == vertex).unwrap();
            let is_in_bag = |owner: u32, vertex: u32| {
                owner == vertex
                    || tree.separators[owner as usize].contains(&vertex)
                    || place(owner).min(place(vertex)) >= len as usize - tree.core
            };
            assert_eq!(tree.order.len(), len as usize);
            for &[a, b] in &edges {
                assert!(if place(a) < place(b) { is_in_bag(a, b) } else { is_in_bag(b, a) });
            }
            for (vertex, parent) in (0..len).zip(&tree.parents) {
                let Some(parent) = *parent else { continue };
                assert!(place(vertex) < place(parent));
                assert!(tree.separators[vertex as usize].iter().all(|&v| is_in_bag(parent, v)));
            }
        }
    }

    #[test]
    fn a_grid_is_as_wide_as_its_side() {
        let across = (0..196).filter(|cell| cell % 14 > 0).map(|cell| [cell - 1, cell]);
        let edges: Vec<_> = across.chain((14..196).map(|cell| [cell - 14, cell])).collect();
        assert_eq!(decomposed(196, &edges, 1e7).width(), 14);
    }

    #[test]
    fn levels_count_from_the_middle_of_a_path() {
        let edges: Vec<_> = (1..101).map(|vertex| [vertex - 1, vertex]).collect();
        let levels = decomposed(101, &edges, 1e7).levels();
        assert_eq!((levels[50], levels.iter().max()), (0, Some(&50)));
    }

    #[test]
    fn a_large_wheel_fits_a_linear_budget() {
        let edges: Vec<_> = (1..100_000).flat_map(|v| [[0, v], [v, v % 99_999 + 1]]).collect();
        assert_eq!(decomposed(100_000, &edges, 2e8).width(), 3);
    }
}
