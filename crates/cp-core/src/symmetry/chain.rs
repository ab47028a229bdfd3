//! Stabiliser chains (Schreier-Sims), which hold groups that are too large to list.

use super::permutation::{Permutation, orbit_minima};
use crate::base::Stop;
use crate::{Error, Result};

/// The images that a chain may store, and the levels that it may have.
const MOST_IMAGES: usize = 1 << 26;
const MOST_LEVELS: usize = 256;
/// The elements that the search for a subgroup may look at in vain.
const MOST_REFUTED: usize = 1 << 18;

/// Each level is the subgroup that fixes the bases of the levels before it.
pub(crate) struct Chain {
    pub(crate) levels: Vec<Level>,
    pub(super) points: usize,
    images: usize,
}

pub(crate) struct Level {
    pub(super) base: u32,
    pub(crate) generators: Vec<Permutation>,
    /// For each point of the base's orbit, an element that takes the base there.
    pub(super) outward: Vec<Permutation>,
    /// Their inverses, by that point.
    pub(crate) homeward: foldhash::HashMap<u32, Permutation>,
}

pub(crate) fn too_large() -> Error {
    Error::Unsupported("the declared symmetries are too many to work out their classes".into())
}

impl Chain {
    /// The Schreier-Sims algorithm, beginning with `first_base` if there is one.
    pub(crate) fn new(
        generators: &[Permutation],
        points: usize,
        first_base: Option<u32>,
        stop: &Stop,
    ) -> Result<Self> {
        let mut chain = Self { levels: Vec::new(), points, images: 0 };
        first_base.into_iter().for_each(|base| chain.open_level(base));
        generators.iter().try_for_each(|generator| chain.add(0, generator, stop))?;
        Ok(chain)
    }

    fn open_level(&mut self, base: u32) {
        let identity = Permutation::identity(self.points);
        let homeward = [(base, identity.clone())].into_iter().collect();
        self.levels.push(Level { base, generators: Vec::new(), outward: vec![identity], homeward });
    }

    fn contains(&self, depth: usize, element: &Permutation) -> bool {
        let sifted = self.levels[depth..].iter().try_fold(element.clone(), |rest, level| {
            let image = rest[level.base];
            if image == level.base {
                Some(rest)
            } else {
                Some(rest.then(level.homeward.get(&image)?))
            }
        });
        sifted.is_some_and(|rest| rest.is_identity())
    }

    fn add(&mut self, depth: usize, generator: &Permutation, stop: &Stop) -> Result<()> {
        if self.contains(depth, generator) {
            return Ok(());
        }
        if depth == self.levels.len() {
            self.open_level(
                (0..self.points as u32).find(|&point| generator[point] != point).unwrap_or(0),
            );
        }
        let level = &mut self.levels[depth];
        level.generators.push(generator.clone());
        let mut waiting: Vec<_> =
            (0..level.outward.len()).map(|place| (place, generator.clone())).collect();
        while let Some((place, generator)) = waiting.pop() {
            stop.check()?;
            if self.images > MOST_IMAGES || depth >= MOST_LEVELS {
                return Err(too_large());
            }
            let level = &mut self.levels[depth];
            let element = level.outward[place].then(&generator);
            if let Some(home) = level.homeward.get(&element[level.base]) {
                let fixing_the_base = element.then(home);
                self.add(depth + 1, &fixing_the_base, stop)?;
            } else {
                waiting.extend(
                    level.generators.iter().map(|next| (level.outward.len(), next.clone())),
                );
                level.homeward.insert(element[level.base], element.inverse());
                level.outward.push(element);
                self.images += 2 * self.points;
            }
        }
        Ok(())
    }

    /// The number of elements, or `usize::MAX` if there are more.
    pub(crate) fn order(&self) -> usize {
        self.levels.iter().fold(1, |order, level| order.saturating_mul(level.outward.len()))
    }

    /// Generators of the elements that `accepts`, which must form a group that keeps `colours`.
    pub(crate) fn subgroup(
        &self,
        colours: &[u8],
        accepts: &mut dyn FnMut(&Permutation) -> Result<bool>,
    ) -> Result<Vec<Permutation>> {
        let is_fixed_from = |depth: usize, point: u32| {
            self.levels
                .get(depth)
                .is_none_or(|level| level.generators.iter().all(|g| g[point] == point))
        };
        let settled_by = |depth| {
            (0..self.points as u32).filter(|&point| is_fixed_from(depth + 1, point)).collect()
        };
        let settled = (0..self.levels.len()).map(settled_by).collect();
        let mut search = CosetSearch { chain: self, colours, settled, accepts, refuted: 0 };
        let mut found = Vec::new();
        for (depth, level) in self.levels.iter().enumerate().rev() {
            let mut minima = orbit_minima(&found, self.points);
            for element in &level.outward {
                if minima[element[level.base] as usize] != minima[level.base as usize]
                    && let Some(accepted) = search.member(depth, element)?
                {
                    found.push(accepted);
                    minima = orbit_minima(&found, self.points);
                }
            }
        }
        Ok(found)
    }
}

struct CosetSearch<'a> {
    chain: &'a Chain,
    colours: &'a [u8],
    /// By level: the points that the levels after it leave alone.
    settled: Vec<Vec<u32>>,
    accepts: &'a mut dyn FnMut(&Permutation) -> Result<bool>,
    refuted: usize,
}

impl CosetSearch<'_> {
    /// An accepted element that agrees with `partial` on the bases up to `depth`.
    fn member(&mut self, depth: usize, partial: &Permutation) -> Result<Option<Permutation>> {
        let colour = |point: u32| self.colours[point as usize];
        if self.settled[depth].iter().all(|&point| colour(point) == colour(partial[point])) {
            match self.chain.levels.get(depth + 1) {
                None if (self.accepts)(partial)? => return Ok(Some(partial.clone())),
                None => {}
                Some(level) => {
                    for element in &level.outward {
                        if let Some(accepted) = self.member(depth + 1, &element.then(partial))? {
                            return Ok(Some(accepted));
                        }
                    }
                }
            }
        }
        self.refuted += 1;
        if self.refuted > MOST_REFUTED { Err(too_large()) } else { Ok(None) }
    }
}
