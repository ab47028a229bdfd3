//! The least of many keys that change a few at a time.

/// The key of a place that takes no part.
pub(crate) const ABSENT: u64 = u64::MAX;

/// A tournament over the places of a long labeling goal, so that choosing a variable costs the
/// changes since the last choice and not the length of the goal.
#[derive(Clone)]
pub(crate) struct Ranking {
    /// Node i holds the lesser of nodes 2i and 2i + 1. The second half holds the places.
    nodes: Vec<(u64, u32)>,
    stale: Vec<u32>,
    is_stale: Vec<bool>,
}

impl Ranking {
    pub(crate) fn new(places: usize) -> Self {
        Self {
            nodes: vec![(ABSENT, 0); 2 * places],
            stale: (0..places as u32).collect(),
            is_stale: vec![true; places],
        }
    }

    /// Notes that the key of `place` may have changed.
    #[inline]
    pub(crate) fn touch(&mut self, place: u32) {
        if !std::mem::replace(&mut self.is_stale[place as usize], true) {
            self.stale.push(place);
        }
    }

    /// The first place with the least key.
    pub(crate) fn least(&mut self, key: impl Fn(usize) -> u64) -> usize {
        let Self { nodes, stale, is_stale } = self;
        let places = is_stale.len();
        let replay_all = stale.len() > places / 8;
        for place in stale.drain(..) {
            is_stale[place as usize] = false;
            let mut node = places + place as usize;
            nodes[node] = (key(place as usize), place);
            while !replay_all && node > 1 {
                node /= 2;
                nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]);
            }
        }
        if replay_all {
            (1..places)
                .rev()
                .for_each(|node| nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]));
        }
        nodes[1].1 as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan() {
        let mut rng = fastrand::Rng::with_seed(1);
        for places in 1..60 {
            let (mut keys, mut ranking) = (vec![9; places], Ranking::new(places));
            for _ in 0..50 {
                for _ in 0..rng.usize(0..6) {
                    let place = rng.usize(..places);
                    keys[place] = rng.u64(0..10);
                    ranking.touch(place as u32);
                }
                let scanned = (0..places).min_by_key(|&place| keys[place]);
                assert_eq!(Some(ranking.least(|place| keys[place])), scanned);
            }
        }
    }
}
