//! A graph's automorphisms, by individualisation and refinement, as in nauty.
//!
//! Colours are hashes and the effort is bounded, so some automorphisms may be missed. Each one
//! that is returned has passed [`ColouredGraph::is_automorphism`].

use super::graph::ColouredGraph;
use super::permutation::{Permutation, orbit_minima};
use crate::base::Stop;

/// How many vertices may be singled out at once, which bounds the recursion.
const DEEPEST: usize = 200;

/// A colour for each vertex, such that automorphisms of interest keep colours.
#[derive(Clone)]
struct Colouring {
    of: Vec<u64>,
    /// Each colour with its vertex, sorted, so that the vertices of one colour are adjacent.
    sorted: Vec<(u64, u32)>,
}

impl Colouring {
    fn cells(&self) -> impl Iterator<Item = &[(u64, u32)]> {
        self.sorted.chunk_by(|a, b| a.0 == b.0)
    }

    /// The largest set of like vertices below `end`, if any two are alike.
    fn largest_cell(&self, end: usize) -> Option<&[(u64, u32)]> {
        let cells =
            self.cells().filter(|cell| cell.len() > 1 && (cell[cell.len() - 1].1 as usize) < end);
        cells.max_by_key(|cell| cell.len())
    }

    fn resembles(&self, other: &Self) -> bool {
        self.sorted.iter().zip(&other.sorted).all(|(a, b)| a.0 == b.0)
    }

    /// A map onto `other` that keeps colours, and moves as few vertices as it can.
    fn guess(&self, other: &Self) -> Vec<u32> {
        let mut images: Vec<u32> = (0..self.of.len() as u32).collect();
        let differs = |entry: &&(u64, u32)| self.of[entry.1 as usize] != other.of[entry.1 as usize];
        for (from, to) in
            self.sorted.iter().filter(differs).zip(other.sorted.iter().filter(differs))
        {
            images[from.1 as usize] = to.1;
        }
        images
    }
}

fn mix(word: u64) -> u64 {
    let word =
        (word ^ word >> 31).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (word ^ word >> 29).wrapping_mul(0x94d0_49bb_1331_11eb) ^ word >> 32
}

pub(crate) struct Finder<'g> {
    graph: &'g ColouredGraph,
    /// The steps that are left.
    budget: usize,
    stop: &'g Stop,
}

impl<'g> Finder<'g> {
    pub(crate) fn new(graph: &'g ColouredGraph, budget: usize, stop: &'g Stop) -> Self {
        Self { graph, budget, stop }
    }

    /// Generators of automorphisms, as they act on the points of interest, and their group's order.
    pub(crate) fn generators(&mut self) -> (Vec<Permutation>, f64) {
        let points = self.graph.points.of_interest;
        let mut path: Vec<Colouring> = self.refined(self.first_colours()).into_iter().collect();
        // Half of the budget is kept for the way back up.
        let reserve = self.budget / 2;
        while let Some(last) = path.last().filter(|_| path.len() < DEEPEST && self.budget > reserve)
            && let Some(cell) = last.largest_cell(points)
            && let Some(next) = self.singled_out(last, cell[0].1)
        {
            path.push(next);
        }
        let (mut generators, mut order) = (Vec::new(), 1.0);
        for step in path.windows(2).rev() {
            let cell = step[0].largest_cell(points).unwrap_or_default();
            let (mut minima, mut refuted) = (orbit_minima(&generators, points), vec![cell[0].1]);
            for &(_, rival) in cell {
                if refuted.iter().any(|&known| minima[known as usize] == minima[rival as usize]) {
                    continue;
                }
                let other = self.singled_out(&step[0], rival);
                match other.and_then(|other| self.mapping(&step[1], &other, DEEPEST)) {
                    Some(images) => {
                        generators.push(images[..points].iter().copied().collect());
                        minima = orbit_minima(&generators, points);
                    }
                    None if self.budget == 0 => break,
                    None => refuted.push(rival),
                }
            }
            order *=
                minima.iter().filter(|&&least| least == minima[cell[0].1 as usize]).count() as f64;
        }
        (generators, order)
    }

    /// Whether some automorphism is found that maps the points of interest to these images.
    pub(crate) fn extends(&mut self, images: &[u32]) -> bool {
        let (mut from, mut to) = (self.first_colours(), self.first_colours());
        for (point, &image) in images.iter().enumerate() {
            (from[point], to[image as usize]) = (mix(!(point as u64)), mix(!(point as u64)));
        }
        let colourings = self.refined(from).zip(self.refined(to));
        let found = colourings.and_then(|(from, to)| self.mapping(&from, &to, DEEPEST));
        found.is_some_and(|found| found.starts_with(images))
    }

    fn first_colours(&self) -> Vec<u64> {
        self.graph.colours.iter().map(|&colour| mix(colour.into())).collect()
    }

    /// Pays for one pass over the graph.
    fn spend(&mut self) -> Option<()> {
        const SORTING: usize = 16;
        let cost = self.graph.size() + SORTING * self.graph.colours.len();
        self.budget = if self.stop.poll() { 0 } else { self.budget.saturating_sub(cost) };
        (self.budget > 0).then_some(())
    }

    /// Mixes each vertex's colour with its neighbours' until that tells no more vertices apart.
    fn refined(&mut self, of: Vec<u64>) -> Option<Colouring> {
        let mut colouring = Colouring { of, sorted: Vec::new() };
        let mut cells = 0;
        loop {
            self.spend()?;
            let old = &colouring.of;
            let recoloured = old.iter().zip(0..).map(|(&own, vertex)| {
                let near = self.graph.neighbours(vertex).iter();
                let weighed = near
                    .map(|&(to, label)| old[to as usize].wrapping_mul(2 * label + 1) ^ label << 32);
                mix(weighed.fold(mix(own), u64::wrapping_add))
            });
            colouring.of = recoloured.collect();
            colouring.sorted.clear();
            colouring.sorted.extend(colouring.of.iter().copied().zip(0..));
            colouring.sorted.sort_unstable();
            let before = std::mem::replace(&mut cells, colouring.cells().count());
            if cells <= before || cells == colouring.of.len() {
                return Some(colouring);
            }
        }
    }

    fn singled_out(&mut self, colouring: &Colouring, vertex: u32) -> Option<Colouring> {
        let mut colours = colouring.of.clone();
        colours[vertex as usize] = mix(!colours[vertex as usize]);
        self.refined(colours)
    }

    /// An automorphism that turns one colouring into the other.
    fn mapping(&mut self, from: &Colouring, to: &Colouring, depth_left: usize) -> Option<Vec<u32>> {
        if !from.resembles(to) || depth_left == 0 {
            return None;
        }
        self.spend()?;
        let guess = from.guess(to);
        if self.graph.is_automorphism(&guess) {
            return Some(guess);
        }
        // Where the two colourings already agree, the guess was most likely right.
        let cells = from.cells().filter(|cell| cell.len() > 1);
        let &(colour, vertex) = cells
            .map(|cell| (cell, cell.iter().find(|entry| to.of[entry.1 as usize] != entry.0)))
            .max_by_key(|(cell, unsettled)| (unsettled.is_some(), cell.len()))
            .map(|(cell, unsettled)| unsettled.unwrap_or(&cell[0]))?;
        let from = self.singled_out(from, vertex)?;
        for &(_, rival) in to.sorted.iter().filter(|entry| entry.0 == colour) {
            let to = self.singled_out(to, rival)?;
            if let Some(images) = self.mapping(&from, &to, depth_left - 1) {
                return Some(images);
            }
        }
        None
    }
}
