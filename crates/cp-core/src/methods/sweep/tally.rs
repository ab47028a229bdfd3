//! What is summed for each state of a layer: a count, or a count for each value of a statistic.
//!
//! Counts have a fixed number of 64-bit limbs, which grows when one overflows.

use super::step::Label;
use crate::Count;
use num_bigint::BigUint;

/// A move from a state of one layer to a state of the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    pub(super) parent: u32,
    pub(super) child: u32,
    /// Its place in a list of labels.
    pub(super) label: u32,
}

impl Edge {
    fn weight_and_score(&self, labels: Option<&[Label]>) -> (u64, usize) {
        let label = labels.map(|labels| labels[self.label as usize]);
        label.map_or((1, 0), |label| (label.weight, label.score as usize))
    }
}

/// What sums have carried out of their limbs, each with the place of its count.
type Carries = Vec<(usize, u64)>;

#[derive(Clone)]
pub(super) struct Tally {
    pub(super) limbs: usize,
    /// The coefficients of a state's polynomial, whose exponent is the statistic.
    pub(super) terms: usize,
    pub(super) data: Vec<u64>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { limbs: 1, terms: 1, data: Vec::new() }
    }
}

impl Tally {
    /// One state, reached in one way.
    pub(super) fn one() -> Self {
        Self { data: vec![1], ..Self::default() }
    }

    pub(super) fn stride(&self) -> usize {
        self.limbs * self.terms
    }

    pub(super) fn states(&self) -> usize {
        self.data.len() / self.stride()
    }

    pub(super) fn bytes(&self) -> usize {
        self.data.len() * size_of::<u64>()
    }

    /// Empties it, and keeps its room.
    pub(super) fn reset(&mut self, limbs: usize, terms: usize) {
        (self.limbs, self.terms) = (limbs, terms);
        self.data.clear();
    }

    /// New states start from zero.
    pub(super) fn resize(&mut self, states: usize) {
        self.data.resize(states * self.stride(), 0);
    }

    pub(super) fn split_off(&mut self, state: usize) -> Self {
        let data = self.data.split_off(state * self.stride());
        Self { data, ..*self }
    }

    pub(super) fn limbs_of(&self, state: usize, term: usize) -> &[u64] {
        &self.data[state * self.stride() + term * self.limbs..][..self.limbs]
    }

    pub(super) fn get(&self, state: usize, term: usize) -> Count {
        Count::from_big(number(self.limbs_of(state, term)))
    }

    /// How many terms are left without those at the top that are zero in every state.
    pub(super) fn terms_in_use(&self) -> usize {
        let is_used = |&term: &usize| {
            self.data
                .chunks(self.stride())
                .any(|own| own[term * self.limbs..][..self.limbs].iter().any(|&limb| limb > 0))
        };
        (1..self.terms).rev().find(is_used).map_or(1, |top| top + 1)
    }

    /// Adds the first `terms` of each edge's parent to its child. `labels` is `None` if they all
    /// weigh one and score nothing.
    pub(super) fn add(
        &mut self,
        from: &Self,
        terms: usize,
        edges: &[Edge],
        labels: Option<&[Label]>,
    ) {
        // With its length known, the compiler unrolls a count's loop.
        let carries = match from.limbs {
            _ if from.limbs != self.limbs => self.add_limbs(from, terms, edges, labels),
            1 => self.add_fixed::<1>(from, terms, edges, labels),
            2 => self.add_fixed::<2>(from, terms, edges, labels),
            3 => self.add_fixed::<3>(from, terms, edges, labels),
            4 => self.add_fixed::<4>(from, terms, edges, labels),
            5 => self.add_fixed::<5>(from, terms, edges, labels),
            6 => self.add_fixed::<6>(from, terms, edges, labels),
            _ => self.add_limbs(from, terms, edges, labels),
        };
        carries.into_iter().for_each(|(count, carry)| self.carry(count, from.limbs, carry));
    }

    fn add_fixed<const LIMBS: usize>(
        &mut self,
        from: &Self,
        terms: usize,
        edges: &[Edge],
        labels: Option<&[Label]>,
    ) -> Carries {
        let (targets, sources) =
            (self.data.as_chunks_mut::<LIMBS>().0, from.data.as_chunks::<LIMBS>().0);
        let mut carries = Vec::new();
        let mut note = |count: usize, carry: u64| {
            if carry > 0 {
                carries.push((count, carry));
            }
        };
        match (labels, self.terms.max(from.terms)) {
            (None, 1) => {
                for &Edge { parent, child, .. } in edges {
                    note(
                        child as usize,
                        add(&mut targets[child as usize], &sources[parent as usize]).into(),
                    );
                }
            }
            (Some(labels), 1) => {
                for &Edge { parent, child, label } in edges {
                    let (target, weight) =
                        (&mut targets[child as usize], labels[label as usize].weight);
                    note(child as usize, multiply_add(target, &sources[parent as usize], weight));
                }
            }
            _ => {
                for edge in edges {
                    let (weight, score) = edge.weight_and_score(labels);
                    let first = edge.child as usize * self.terms + score;
                    let sources = &sources[edge.parent as usize * from.terms..][..terms];
                    for (count, (target, source)) in
                        (first..).zip(targets[first..].iter_mut().zip(sources))
                    {
                        note(
                            count,
                            if weight == 1 {
                                add(target, source).into()
                            } else {
                                multiply_add(target, source, weight)
                            },
                        );
                    }
                }
            }
        }
        carries
    }

    fn add_limbs(
        &mut self,
        from: &Self,
        terms: usize,
        edges: &[Edge],
        labels: Option<&[Label]>,
    ) -> Carries {
        let (limbs, mut carries) = (from.limbs, Vec::new());
        for edge in edges {
            let (weight, score) = edge.weight_and_score(labels);
            let sources = from.data[edge.parent as usize * from.stride()..][..terms * limbs]
                .chunks_exact(limbs);
            for (source, count) in sources.zip(edge.child as usize * self.terms + score..) {
                let carry =
                    multiply_add(&mut self.data[count * self.limbs..][..limbs], source, weight);
                carries.extend((carry > 0).then_some((count, carry)));
            }
        }
        carries
    }

    /// Adds `carry` to a count from this limb on.
    fn carry(&mut self, count: usize, mut limb: usize, mut carry: u64) {
        while carry > 0 {
            if limb == self.limbs {
                self.widen();
            }
            let at = count * self.limbs + limb;
            let (sum, overflows) = self.data[at].overflowing_add(carry);
            (self.data[at], carry, limb) = (sum, overflows.into(), limb + 1);
        }
    }

    #[cold]
    pub(super) fn widen(&mut self) {
        let (counts, limbs) = (self.data.len() / self.limbs, self.limbs);
        self.data.resize(counts * (limbs + 1), 0);
        for count in (0..counts).rev() {
            self.data.copy_within(count * limbs..(count + 1) * limbs, count * (limbs + 1));
            self.data[count * (limbs + 1) + limbs] = 0;
        }
        self.limbs += 1;
    }
}

/// Says whether the sum overflowed.
#[inline(always)]
pub(super) fn add(target: &mut [u64], source: &[u64]) -> bool {
    target.iter_mut().zip(source).fold(false, |carry, (target, &source)| {
        let (partial, first) = target.overflowing_add(source);
        let (sum, second) = partial.overflowing_add(carry.into());
        *target = sum;
        first | second
    })
}

/// Adds `weight` times `source` to as many limbs, and gives what is carried out.
#[inline(always)]
pub(super) fn multiply_add(target: &mut [u64], source: &[u64], weight: u64) -> u64 {
    target.iter_mut().zip(source).fold(0, |carry, (target, &source)| {
        let sum = u128::from(source) * u128::from(weight) + u128::from(*target) + u128::from(carry);
        *target = sum as u64;
        (sum >> 64) as u64
    })
}

pub(super) fn number(limbs: &[u64]) -> BigUint {
    BigUint::new(limbs.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect())
}
