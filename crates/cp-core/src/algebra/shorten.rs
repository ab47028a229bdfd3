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
/// Rounding takes so many limbs from each count, and leaves each at least so many.
const DROPPED_LIMBS: usize = 4;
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

    /// If all its counts are long, divides them by one number and rounds up. It then gives them as
    /// they were, for [`Self::survives_rounding`].
    pub(crate) fn round_up(&mut self) -> Option<Self> {
        let (old, least) = (self.shape.limbs, DROPPED_LIMBS + KEPT_LIMBS);
        let is_long = |cell: &[u64]| cell[least - 1..].iter().any(|&limb| limb > 0);
        if !self.has_exact_counts() || old < least || !self.data.chunks(old).all(is_long) {
            return None;
        }
        let rounded: Vec<_> = (0..self.len()).map(|at| self.rounded(at).into()).collect();
        Some(std::mem::replace(self, Self::of(Shape { limbs: 1, ..self.shape }, &rounded)))
    }

    fn rounded(&self, at: usize) -> Count {
        limbs::count(&self.entry(at)[DROPPED_LIMBS..]) + Count::ONE
    }

    /// True with the chance that an entry's count is of that count rounded up.
    pub(crate) fn survives_rounding(&self, at: usize, rng: &mut Rng) -> bool {
        let mut divisor = [0; DROPPED_LIMBS + 1];
        divisor[DROPPED_LIMBS] = 1;
        let rank = (self.rounded(at) * limbs::count(&divisor)).random_below(rng);
        rank < Some(limbs::count(self.entry(at)))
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
        assert_eq!(own.round_up().map(|old| old.data), Some(long.to_vec()));
        assert_eq!(own.data, [0, 4]);
    }

    #[test]
    fn rejection_undoes_the_rounding() {
        // One and a half is rounded up to two.
        let (own, rng) = (tally(5, &[0, 0, 0, 1 << 63, 1]), &mut Rng::with_seed(1));
        let survivors = (0..4000).filter(|_| own.survives_rounding(0, rng)).count();
        assert!((2900..3100).contains(&survivors), "{survivors}");
    }
}
