//! Permutations of numbered points, and the groups that they generate.

use std::ops::Index;
use std::sync::Arc;

/// Where each point goes. Cloning is cheap.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Permutation(Arc<[u32]>);

impl Permutation {
    pub(crate) fn identity(points: usize) -> Self {
        (0..points as u32).collect()
    }

    pub(crate) fn images(&self) -> &[u32] {
        &self.0
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.0.iter().zip(0..).all(|(&image, point)| image == point)
    }

    /// This permutation followed by `next`.
    pub(crate) fn then(&self, next: &Self) -> Self {
        self.0.iter().map(|&point| next[point]).collect()
    }

    pub(crate) fn inverse(&self) -> Self {
        let mut inverse = vec![0; self.0.len()];
        self.0.iter().zip(0..).for_each(|(&image, point)| inverse[image as usize] = point);
        Self(inverse.into())
    }
}

impl Index<u32> for Permutation {
    type Output = u32;
    fn index(&self, point: u32) -> &u32 {
        &self.0[point as usize]
    }
}

impl FromIterator<u32> for Permutation {
    fn from_iter<I: IntoIterator<Item = u32>>(images: I) -> Self {
        Self(images.into_iter().collect())
    }
}

/// The least point of each point's orbit.
pub(crate) fn orbit_minima(generators: &[Permutation], points: usize) -> Vec<u32> {
    let (mut minima, mut waiting) = (vec![u32::MAX; points], Vec::new());
    for least in 0..points as u32 {
        waiting.push(least);
        while let Some(point) = waiting.pop() {
            if minima[point as usize] == u32::MAX {
                minima[point as usize] = least;
                waiting.extend(generators.iter().map(|generator| generator[point]));
            }
        }
    }
    minima
}

/// The points that `point` can be taken to, unless there are more than `most`.
pub(crate) fn orbit_of(generators: &[Permutation], point: u32, most: usize) -> Option<Vec<u32>> {
    let (mut orbit, mut next) = (vec![point], 0);
    while let Some(&from) = orbit.get(next) {
        for generator in generators {
            if !orbit.contains(&generator[from]) {
                orbit.push(generator[from]);
            }
        }
        next += 1;
        if orbit.len() > most {
            return None;
        }
    }
    Some(orbit)
}

/// Every element of the group, the identity first, unless there are more than `most`.
pub(crate) fn elements(
    generators: &[Permutation],
    points: usize,
    most: usize,
) -> Option<Vec<Permutation>> {
    let mut elements = vec![Permutation::identity(points)];
    let mut known: foldhash::HashSet<_> = elements.iter().cloned().collect();
    let mut needed = Vec::new();
    for generator in generators {
        if known.contains(generator) {
            continue;
        }
        // The larger group is a union of cosets of the one listed so far.
        needed.push(generator);
        let (coset_size, mut coset_start) = (elements.len(), 0);
        while let Some(representative) = elements.get(coset_start).cloned() {
            for step in needed.iter().map(|generator| representative.then(generator)) {
                if !known.contains(&step) {
                    if elements.len() + coset_size > most {
                        return None;
                    }
                    for place in 0..coset_size {
                        let element = elements[place].then(&step);
                        known.insert(element.clone());
                        elements.push(element);
                    }
                }
            }
            coset_start += coset_size;
        }
    }
    Some(elements)
}

/// Generators of a group that fixes `point`, which is most likely all that do, and the size of
/// the point's orbit. They are random Schreier generators.
pub(crate) fn most_of_stabiliser(
    generators: &[Permutation],
    point: u32,
    rng: &mut fastrand::Rng,
) -> (Vec<Permutation>, usize) {
    const SAMPLES: usize = 10;
    let Some(points) = generators.first().map(|generator| generator.images().len()) else {
        return (Vec::new(), 1);
    };
    // By point of the orbit: the generator that first led to it.
    let (mut reached_by, mut orbit) = (vec![None; points], vec![point]);
    let mut next = 0;
    while let Some(&from) = orbit.get(next) {
        for (index, generator) in generators.iter().enumerate() {
            let to = generator[from];
            if to != point && reached_by[to as usize].is_none() {
                reached_by[to as usize] = Some(index);
                orbit.push(to);
            }
        }
        next += 1;
    }
    if orbit.len() == 1 {
        return (generators.to_vec(), 1);
    }
    let inverses: Vec<_> = generators.iter().map(Permutation::inverse).collect();
    let mut wanderer = Permutation::identity(points);
    let samples = (0..SAMPLES).map(|_| {
        for generator in generators.iter().chain(inverses.iter()).filter(|_| rng.bool()) {
            wanderer = wanderer.then(generator);
        }
        let mut sample = wanderer.clone();
        while let Some(index) = reached_by[sample[point] as usize] {
            sample = sample.then(&inverses[index]);
        }
        sample
    });
    (samples.filter(|sample| !sample.is_identity()).collect(), orbit.len())
}
