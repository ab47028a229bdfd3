//! One long unit as several: its count modulo powers of primes, from which the Chinese remainder
//! theorem gives it back. A shard that has few of them works with short numbers.

use super::record::Unit;
use cp_core::Count;
use num_bigint::BigUint;
use std::collections::HashMap;

/// The primes are the greatest below this, and each has more than so many bits.
const PRIME_LIMIT: u32 = 1 << 13;
const PRIME_BITS: u64 = 12;
/// A cube leaves a word room to grow between two reductions.
const LEAST_POWER: u64 = 3;
const MOST_MODULI: u64 = 128;

fn big(count: &Count) -> BigUint {
    BigUint::from_bytes_le(&count.to_bytes_le())
}

fn count(big: &BigUint) -> Count {
    Count::from_bytes_le(&big.to_bytes_le())
}

/// Enough to tell a count of so many bits, and a last one that only checks the others.
pub(super) fn moduli(bits: u64) -> Vec<Count> {
    let power = bits.div_ceil(PRIME_BITS * (MOST_MODULI - 1)).max(LEAST_POWER) as u32;
    let is_prime = |&n: &u32| (2..=n.isqrt()).all(|divisor| n % divisor != 0);
    let (mut all, mut told) = (Vec::new(), 0);
    for prime in (2..PRIME_LIMIT).rev().filter(is_prime) {
        let modulus = BigUint::from(prime).pow(power);
        all.push(count(&modulus));
        if told >= bits {
            break;
        }
        told += modulus.bits() - 1;
    }
    all
}

/// What a unit records of a number that is congruent to its count.
pub(super) fn residue(unit: &Unit, congruent: &Count) -> Count {
    unit.modulus.as_ref().map_or(congruent.clone(), |own| count(&(big(congruent) % big(own))))
}

/// The sum of all the units of a count, unless some residues contradict each other.
pub(super) fn total<'u>(
    done: impl Iterator<Item = (&'u Unit, &'u Count)>,
) -> Result<Count, String> {
    let (mut sum, mut divided) = (Count::ZERO, HashMap::<_, Vec<_>>::new());
    for (unit, own) in done {
        match &unit.modulus {
            Some(modulus) => divided.entry(unit.part()).or_default().push((big(own), big(modulus))),
            None => sum += own,
        }
    }
    for residues in divided.into_values() {
        sum += count(&combined(&residues).ok_or("the residues of a count contradict each other")?);
    }
    Ok(sum)
}

/// Garner's algorithm, on pairs of a residue and its modulus. The last must add nothing.
fn combined(residues: &[(BigUint, BigUint)]) -> Option<BigUint> {
    let ((check, last), others) = residues.split_last()?;
    let (mut whole, mut product) = (BigUint::ZERO, BigUint::from(1_u32));
    for (residue, modulus) in others {
        let gap = residue + modulus - &whole % modulus;
        whole += gap * (&product % modulus).modinv(modulus)? % modulus * &product;
        product *= modulus;
    }
    (&whole % last == *check).then_some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn residues_give_any_count_within_the_bound_and_show_a_wrong_one() {
        for bits in [65, 114, 500, 20_000] {
            let (moduli, top) = (moduli(bits), (BigUint::from(1_u32) << bits) - 1_u32);
            assert!((3..=MOST_MODULI as usize).contains(&moduli.len()));
            for whole in [BigUint::ZERO, &top / 7_u32, top] {
                let mut residues: Vec<_> =
                    moduli.iter().map(|own| (&whole % big(own), big(own))).collect();
                assert_eq!(combined(&residues), Some(whole));
                residues[1].0 += 1_u32;
                assert_eq!(combined(&residues), None);
            }
        }
    }
}
