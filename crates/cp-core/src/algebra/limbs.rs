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

/// As [`add`], but the target begins as `other`.
#[inline(always)]
pub(super) fn sum(target: &mut [u64], other: &[u64], source: &[u64]) -> bool {
    target.iter_mut().zip(other).zip(source).fold(false, |carry, ((target, &other), &source)| {
        let (partial, first) = other.overflowing_add(source);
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

/// As few as hold it.
pub(super) fn of(count: &Count) -> Vec<u64> {
    count.clone().into_big().to_u64_digits()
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

/// Adds the sum of the products of two lists of numbers, each with so many limbs. It must fit.
#[inline(always)]
pub(super) fn add_products(
    target: &mut [u64],
    [xs, ys]: [&[u64]; 2],
    [x_limbs, y_limbs]: [usize; 2],
) {
    if xs.len() == x_limbs {
        let limbs = xs.iter().enumerate().filter(|limb| *limb.1 > 0);
        return limbs
            .for_each(|(place, &limb)| _ = multiply_add_into(&mut target[place..], ys, limb));
    }
    // One pair of limbs of every product at a time, so that the sum stays in registers.
    for (i, j) in (0..x_limbs).flat_map(|i| (0..y_limbs).map(move |j| (i, j))) {
        let (mut low, mut high, mut x, mut y) = (0_u128, 0, i, j);
        while x < xs.len() && y < ys.len() {
            let (sum, overflows) = low.overflowing_add(u128::from(xs[x]) * u128::from(ys[y]));
            (low, high, x, y) = (sum, high + u64::from(overflows), x + x_limbs, y + y_limbs);
        }
        multiply_add_into(&mut target[i + j..], &[low as u64, (low >> 64) as u64, high], 1);
    }
}
