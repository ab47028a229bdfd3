//! Conjugacy classes, as the orbits of a group acting on itself.
//!
//! No element is stored. Each is known by its rank in the stabiliser chain and conjugated through
//! the images of the base alone, so a group takes one bit an element.

use super::chain::Chain;
use super::permutation::Permutation;
use crate::Result;
use crate::base::Stop;
use fixedbitset::FixedBitSet;

/// The largest order whose elements are gone through.
pub(crate) const LARGEST_ORDER: usize = 1 << 29;

/// One element of each class with the class's size, the identity first, unless there are more
/// than `most`. The generators must be those of the chain.
pub(crate) fn conjugacy_classes(
    chain: &Chain,
    generators: &[Permutation],
    most: usize,
    stop: &Stop,
) -> Result<Option<Vec<(Permutation, usize)>>> {
    let ranking = Ranking::new(chain);
    let bases: Vec<_> = chain.levels.iter().map(|level| level.base).collect();
    // The conjugate of g by h takes the base point b to h(g(h⁻¹(b))).
    let sources = generators.iter().map(Permutation::inverse);
    let sources: Vec<Vec<_>> =
        sources.map(|back| bases.iter().map(|&b| back[b]).collect()).collect();
    let mut seen = FixedBitSet::with_capacity(chain.order());
    let (mut classes, mut waiting, mut images) = (Vec::new(), Vec::new(), bases);
    for first in 0..chain.order() {
        if seen.put(first) {
            continue;
        }
        if classes.len() == most {
            return Ok(None);
        }
        let mut size = 0;
        waiting.push(first as u32);
        while let Some(rank) = waiting.pop() {
            if size % 4096 == 0 {
                stop.check()?;
            }
            size += 1;
            for (generator, sources) in generators.iter().zip(&sources) {
                images.copy_from_slice(sources);
                ranking.apply(rank, &mut images);
                images.iter_mut().for_each(|point| *point = generator[*point]);
                let conjugate = ranking.rank(&mut images);
                if !seen.put(conjugate as usize) {
                    waiting.push(conjugate);
                }
            }
        }
        let mut element: Vec<_> = (0..chain.points as u32).collect();
        ranking.apply(first as u32, &mut element);
        classes.push((element.into_iter().collect(), size));
    }
    Ok(Some(classes))
}

/// Numbers the elements in a mixed radix: a digit for each level says which coset to take.
struct Ranking<'a> {
    chain: &'a Chain,
    /// By level and then by the image of its base: the digit, and the element that leads back.
    cosets: Vec<Vec<Option<(u32, &'a Permutation)>>>,
}

impl<'a> Ranking<'a> {
    fn new(chain: &'a Chain) -> Self {
        let cosets = chain.levels.iter().map(|level| {
            let mut cosets = vec![None; chain.points];
            for (element, digit) in level.outward.iter().zip(0..) {
                let image = element[level.base];
                cosets[image as usize] = Some((digit, &level.homeward[&image]));
            }
            cosets
        });
        Self { chain, cosets: cosets.collect() }
    }

    /// Moves the points by the element of this rank.
    fn apply(&self, mut rank: u32, points: &mut [u32]) {
        for level in self.chain.levels.iter().rev() {
            let radix = level.outward.len() as u32;
            let factor = &level.outward[(rank % radix) as usize];
            rank /= radix;
            points.iter_mut().for_each(|point| *point = factor[*point]);
        }
    }

    /// The rank of the element that takes the base to `images`, by sifting them.
    fn rank(&self, images: &mut [u32]) -> u32 {
        let mut rank = 0;
        for (depth, (level, cosets)) in self.chain.levels.iter().zip(&self.cosets).enumerate() {
            let (digit, home) = cosets[images[depth] as usize].expect("it is in the group");
            rank = rank * level.outward.len() as u32 + digit;
            images[depth + 1..].iter_mut().for_each(|point| *point = home[*point]);
        }
        rank
    }
}

#[cfg(test)]
mod tests {
    use super::super::permutation::elements;
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn the_classes_are_those_found_by_conjugating_with_every_element() {
        let (mut rng, stop) = (fastrand::Rng::with_seed(1), Stop::default());
        for _ in 0..60 {
            let points = rng.usize(..7);
            let shuffled = |_| {
                let mut images: Vec<_> = (0..points as u32).collect();
                let start = rng.usize(..=points / 2);
                rng.shuffle(&mut images[start..]);
                images.into_iter().collect()
            };
            let generators: Vec<Permutation> = (0..2).map(shuffled).collect();
            let chain = Chain::new(&generators, points, None, &stop).unwrap();
            let classes = conjugacy_classes(&chain, &generators, 99, &stop).unwrap().unwrap();
            let (group, mut met) = (elements(&generators, points, 720).unwrap(), HashSet::new());
            for (element, size) in &classes {
                let before = met.len();
                met.extend(group.iter().map(|by| by.inverse().then(element).then(by)));
                assert_eq!(met.len() - before, *size);
            }
            assert_eq!(met, group.into_iter().collect());
            assert!(classes[0].0.is_identity());
            let fewer = conjugacy_classes(&chain, &generators, classes.len() - 1, &stop);
            assert!(fewer.unwrap().is_none());
        }
    }
}
