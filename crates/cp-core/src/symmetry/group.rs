//! The group that a split works with: listed if it is small, and otherwise by its generators.

use super::permutation::{Permutation, elements, most_of_stabiliser, orbit_minima, orbit_of};

/// A group is listed if its elements hold at most this many images in all.
const MOST_IMAGES_LISTED: usize = 1 << 17;

#[derive(Clone)]
pub(crate) enum Group {
    Listed(Vec<Permutation>),
    /// With an order that the group does not exceed.
    Generated(Vec<Permutation>, f64),
}

impl Group {
    /// Some elements that generate the group: all of them, if it is listed.
    pub(crate) fn members(&self) -> &[Permutation] {
        let (Self::Listed(members) | Self::Generated(members, _)) = self;
        members
    }

    pub(crate) fn is_trivial(&self) -> bool {
        self.members().iter().all(Permutation::is_identity)
    }

    pub(crate) fn stabiliser(&self, point: u32, rng: &mut fastrand::Rng) -> Self {
        match self {
            Self::Listed(all) => {
                Self::Listed(all.iter().filter(|g| g[point] == point).cloned().collect())
            }
            Self::Generated(generators, order) => {
                let (generators, orbit) = most_of_stabiliser(generators, point, rng);
                Self::Generated(generators, order / orbit as f64)
            }
        }
    }

    pub(crate) fn list_if_small(&mut self, points: usize) {
        let most = (MOST_IMAGES_LISTED / points).max(16);
        if let Self::Generated(generators, order) = self
            && (*order <= most as f64 || generators.is_empty())
            && let Some(all) = elements(generators, points, most)
        {
            *self = Self::Listed(all);
        }
    }

    /// The least point of each point's orbit.
    pub(crate) fn orbit_minima(&self, points: usize) -> Vec<u32> {
        let Self::Listed(all) = self else { return orbit_minima(self.members(), points) };
        let mut minima = vec![u32::MAX; points];
        for least in 0..points as u32 {
            if minima[least as usize] == u32::MAX {
                all.iter().for_each(|element| minima[element[least] as usize] = least);
            }
        }
        minima
    }

    /// A subgroup in which the orbit of `point` is as long as a greedy choice makes it, up to `most`.
    pub(crate) fn with_shorter_orbit(&self, point: u32, most: usize) -> Option<Self> {
        let Self::Listed(all) = self else { return None };
        let mut by_reach: Vec<_> = all.iter().collect();
        by_reach.sort_by_cached_key(|&element| {
            std::cmp::Reverse(
                orbit_of(std::slice::from_ref(element), point, most).map(|orbit| orbit.len()),
            )
        });
        let (mut generators, mut orbit) = (Vec::new(), vec![point]);
        for element in by_reach {
            generators.push(element.clone());
            match orbit_of(&generators, point, most) {
                Some(longer) if longer.len() > orbit.len() => orbit = longer,
                _ => drop(generators.pop()),
            }
        }
        // Every element that keeps the orbit as it is belongs too.
        let keeps =
            |element: &&Permutation| orbit.iter().all(|&other| orbit.contains(&element[other]));
        Some(Self::Listed(all.iter().filter(keeps).cloned().collect()))
    }
}
