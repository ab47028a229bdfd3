//! Arithmetic on natural numbers as 64-bit limbs, the least significant first.

use crate::Count;

/// Adds to as many limbs, and says whether the sum overflowed.
#[inline(always)]
pub(super) fn add(target: &mut [u64], source: &[u64]) -> bool {
    target.iter_mut().zip(source).fold(false, |carry, (target, &source)| {
        let (partial, first) = target.overflowing_add(source);
        let (sum, second) = partial.overflowing_add(carry.into());
        *target = sum;
        first | second
    })
}

/// Adds `weight` times `source` to as many limbs, and gives what is carried out of them.
#[inline(always)]
pub(super) fn multiply_add(target: &mut [u64], source: &[u64], weight: u64) -> u64 {
    target.iter_mut().zip(source).fold(0, |carry, (target, &source)| {
        let sum = u128::from(source) * u128::from(weight) + u128::from(*target) + u128::from(carry);
        *target = sum as u64;
        (sum >> 64) as u64
    })
}

/// As [`multiply_add`], for a target that may be longer. Says whether the sum fits it.
#[inline(always)]
pub(super) fn multiply_add_into(target: &mut [u64], source: &[u64], weight: u64) -> bool {
    let (low, high) = target.split_at_mut(source.len());
    let mut carry = multiply_add(low, source, weight);
    for limb in high {
        if carry == 0 {
            break;
        }
        let overflows;
        (*limb, overflows) = limb.overflowing_add(carry);
        carry = overflows.into();
    }
    carry == 0
}

pub(super) fn count(limbs: &[u64]) -> Count {
    match *limbs {
        [low] => low.into(),
        [low, high] => (u128::from(high) << 64 | u128::from(low)).into(),
        _ => {
            Count::from_bytes_le(&Vec::from_iter(limbs.iter().flat_map(|limb| limb.to_le_bytes())))
        }
    }
}
