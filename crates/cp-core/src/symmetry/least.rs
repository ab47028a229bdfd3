//! Whether a solution is the least of its class, by Linton's smallest-image algorithm.

use super::chain::Chain;
use super::declared::Universe;
use super::permutation::{Permutation, orbit_minima};
use crate::Result;
use crate::base::Stop;

/// Solutions compare by the values of the counted variables, in labeling order.
pub(crate) struct LeastTest {
    universe: Universe,
    generators: Vec<Permutation>,
    /// One for each of the last solution's first pairs, which the next most likely shares.
    steps: Vec<Step>,
    stop: Stop,
}

/// The subgroup that fixes the pairs of the steps before.
struct Step {
    pair: u32,
    minima: Vec<u32>,
    /// By member of the pair's orbit: an element that takes it to the pair.
    homeward: foldhash::HashMap<u32, Permutation>,
    /// Generators of the elements that also fix this pair.
    stabiliser: Vec<Permutation>,
}

impl LeastTest {
    pub(crate) fn new(universe: Universe, generators: Vec<Permutation>, stop: Stop) -> Self {
        Self { universe, generators, steps: Vec::new(), stop }
    }

    /// Takes the value of each of the model's variables.
    pub(crate) fn passes(&mut self, values: &[i64]) -> Result<bool> {
        let held = self.universe.held_by(values);
        // The images of the solution that agree with it so far, less the pairs agreed on.
        let mut rivals = vec![held.clone()];
        for (depth, &pair) in held.iter().enumerate() {
            let Some(step) = self.step(depth, pair)? else {
                return Ok(rivals.iter().all(|rival| rival[..] >= held[depth..]));
            };
            let mut closer = Vec::new();
            for rival in &rivals {
                if rival.iter().any(|&other| step.minima[other as usize] < pair) {
                    return Ok(false);
                }
                for home in rival.iter().filter_map(|other| step.homeward.get(other)) {
                    let image =
                        rival.iter().map(|&other| home[other]).filter(|&other| other != pair);
                    let mut image: Vec<_> = image.collect();
                    image.sort_unstable();
                    closer.push(image);
                }
            }
            closer.sort_unstable();
            closer.dedup();
            rivals = closer;
            if rivals.len() > held.len() {
                self.stop.check()?;
            }
        }
        Ok(true)
    }

    /// `None` once only the identity is left.
    fn step(&mut self, depth: usize, pair: u32) -> Result<Option<&Step>> {
        if self.steps.get(depth).is_none_or(|step| step.pair != pair) {
            self.steps.truncate(depth);
            let generators = self.steps.last().map_or(&self.generators, |step| &step.stabiliser);
            if generators.is_empty() {
                return Ok(None);
            }
            let points = self.universe.pairs.len();
            let minima = orbit_minima(generators, points);
            let mut levels =
                Chain::new(generators, points, Some(pair), &self.stop)?.levels.into_iter();
            let homeward = levels.next().map(|level| level.homeward).unwrap_or_default();
            let stabiliser = levels.next().map(|level| level.generators).unwrap_or_default();
            self.steps.push(Step { pair, minima, homeward, stabiliser });
        }
        Ok(self.steps.get(depth))
    }
}
