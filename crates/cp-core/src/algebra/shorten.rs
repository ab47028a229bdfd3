//! Two ways to keep a tally's exact counts short, where not every digit is needed.
//!
//! A total that is wanted modulo some number needs only residues. A sample needs only the leading
//! limbs: with counts that are rounded up, rejection sampling makes its chance exact again.

use super::{Algebra, Shape, Tally, limbs};
use crate::Count;
use fastrand::Rng;

/// Residues have at least so many bits to grow by before they are reduced again.
const SPARE_BITS: usize = 20;
/// A divisor's leading limbs have over 40 of its bits, so this share of their quotient is not too large.
const QUOTIENT_SHARE: f64 = 1.0 - 1.0 / (1_u64 << 40) as f64;
/// Counts are rounded once the shortest has so many limbs, and that keeps so many.
const LONG_LIMBS: usize = 6;
const KEPT_LIMBS: usize = 2;

fn residue_limbs(modulus: &Count) -> usize {
    (modulus.bits() as usize + SPARE_BITS).div_ceil(64)
}

/// The number in the three highest limbs.
fn leading(limbs: &[u64]) -> f64 {
    let highest = limbs.iter().rev().take(3);
    highest.fold(0.0, |high, &limb| high * 2_f64.powi(64) + limb as f64)
}

impl Tally {
    fn has_exact_counts(&self) -> bool {
        self.shape.algebra == Algebra::Total && !self.shape.is_float
    }

    /// Whether its counts are longer than their residues.
    pub(crate) fn outgrows(&self, modulus: &Count) -> bool {
        self.has_exact_counts() && self.shape.limbs > residue_limbs(modulus)
    }

    /// Takes multiples of the modulus from the counts, by long division, until each is below twice that.
    pub(crate) fn reduce(&mut self, modulus: &Count) {
        if !self.outgrows(modulus) {
            return;
        }
        let (len, old, new) = (self.len(), self.shape.limbs, residue_limbs(modulus));
        let mut divisor = limbs::of(modulus);
        let first = old - divisor.len();
        divisor.resize(new + 1, 0);
        // To add its complement is to subtract it.
        let mut negated = Vec::from_iter(divisor.iter().map(|limb| !limb));
        limbs::multiply_add_into(&mut negated, &[1], 1);
        let (inverse, mut rest) = (QUOTIENT_SHARE / leading(&divisor), vec![0; old + 2]);
        for at in 0..len {
            rest[..old].copy_from_slice(&self.data[at * old..][..old]);
            for place in (0..=first).rev() {
                let window = &mut rest[place..=place + new];
                while let quotient @ 1.. = (leading(window) * inverse) as u64 {
                    limbs::multiply_add(window, &negated, quotient);
                }
            }
            self.data[at * new..][..new].copy_from_slice(&rest[..new]);
        }
        self.shape.limbs = new;
        self.resize(len);
    }

    /// If all its counts are long or zero, divides them by one number and rounds up.
    pub(crate) fn round_up(&mut self) -> Option<Unrounded> {
        if !self.has_exact_counts() || self.shape.limbs < LONG_LIMBS {
            return None;
        }
        let (old, mut shortest) = (self.shape.limbs, self.shape.limbs);
        for top in self.data.chunks(old).filter_map(|cell| cell.iter().rposition(|&limb| limb > 0))
        {
            shortest = shortest.min(top + 1);
            if shortest < LONG_LIMBS {
                return None;
            }
        }
        let dropped = shortest - KEPT_LIMBS;
        let data = self.data.chunks(old).flat_map(|cell| &cell[dropped..]).copied().collect();
        let shape = Shape { limbs: old - dropped, ..self.shape };
        let exact = std::mem::replace(self, Self { shape, data });
        for at in 0..self.len() {
            self.carry(at, 0, (!shape.is_zero(exact.entry(at))).into());
        }
        Some(Unrounded { exact, dropped })
    }
}

/// About how many bits are left of counts that all have so many, once they are rounded.
pub(crate) fn rounded_bits(bits: f64) -> f64 {
    if bits < 64.0 * LONG_LIMBS as f64 { bits } else { 64.0 * KEPT_LIMBS as f64 }
}

/// A tally as it was before so many limbs were dropped from each count.
pub(crate) struct Unrounded {
    exact: Tally,
    dropped: usize,
}

impl Unrounded {
    pub(crate) fn bytes(&self) -> usize {
        self.exact.bytes()
    }

    /// True with the chance that an entry's count is of that count rounded up.
    pub(crate) fn survives(&self, at: usize, rng: &mut Rng) -> bool {
        let (entry, mut divisor) = (self.exact.entry(at), vec![0; self.dropped]);
        divisor.push(1);
        let rounded = limbs::count(&entry[self.dropped..]) + Count::ONE;
        (rounded * limbs::count(&divisor)).random_below(rng) < Some(limbs::count(entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(limbs: usize, data: &[u64]) -> Tally {
        Tally { shape: Shape { limbs, ..Shape::default() }, data: data.to_vec() }
    }

    #[test]
    fn a_reduced_count_keeps_its_residue() {
        let rng = &mut Rng::with_seed(1);
        let mut random = |len: usize| {
            let limb = |_| [0, 1, u64::MAX, rng.u64(..) >> rng.u32(..64)][rng.usize(..6).min(3)];
            Vec::from_iter((0..len).map(limb))
        };
        for turn in 0..5000 {
            let (modulus, data) = (limbs::count(&random(1 + turn % 4)) + Count::ONE, random(16));
            let mut own = tally(8, &data);
            own.reduce(&modulus);
            for (at, old) in data.chunks(8).enumerate() {
                let new = limbs::count(own.entry(at));
                assert!(new.bits() <= modulus.bits() + 1);
                assert_eq!(
                    new.into_big() % modulus.clone().into_big(),
                    limbs::count(old).into_big() % modulus.clone().into_big()
                );
            }
        }
    }

    #[test]
    fn rounding_waits_until_every_count_is_long() {
        let long = [7, 0, 0, 0, u64::MAX, 3];
        assert!(tally(6, &[long, [7, 0, 0, 0, 9, 0]].concat()).round_up().is_none());
        let mut own = tally(6, &long);
        assert_eq!(own.round_up().map(|old| old.exact.data), Some(long.to_vec()));
        assert_eq!(own.data, [0, 4]);
    }

    #[test]
    fn rounding_keeps_zeros_and_the_leading_limbs_of_the_shortest_count() {
        let mut own = tally(8, &[[0; 8], [1, 1, 1, 1, 1, 5, 6, 0], [u64::MAX; 8]].concat());
        assert_eq!(own.round_up().map(|old| old.dropped), Some(5));
        assert_eq!(own.data, [[0; 4], [6, 6, 0, 0], [0, 0, 0, 1]].concat());
    }

    #[test]
    fn rejection_undoes_the_rounding() {
        // One and a half is rounded up to two.
        let own = Unrounded { exact: tally(5, &[0, 0, 0, 1 << 63, 1]), dropped: 4 };
        let rng = &mut Rng::with_seed(1);
        let survivors = (0..4000).filter(|_| own.survives(0, rng)).count();
        assert!((2900..3100).contains(&survivors), "{survivors}");
    }
}
