//! Equations in three small variables, solved a whole domain at a time by shifting its bits.

use crate::Relation;
use crate::engine::{Cost, Filter, Linear, Outcome, Setup, State};
use crate::store::{Event, Store, VarId, ones};

/// The equation over bit positions, solved for `y`: `y = ±z + offset - step × pivot`.
#[derive(Clone, Copy)]
struct Solved {
    pivot: VarId,
    y: VarId,
    z: VarId,
    /// Whether it is `-z`. Then `z` is read with its bits reversed, as `63 - z`.
    reversed: bool,
    step: i64,
    offset: i64,
}

struct Ternary {
    /// One for each variable whose two partners have the coefficient 1 or -1.
    ways: Box<[Solved]>,
}

/// The filter for a constraint whose sums fit in 64 bits, if it is such an equation.
pub(super) fn build(linear: &Linear, setup: &mut Setup) -> Option<Box<dyn Filter>> {
    let store = &*setup.store;
    let terms: [_; 3] = linear.terms[..].try_into().ok()?;
    let is_small = |&(a, var): &(i64, VarId)| store.is_small(var) && a.unsigned_abs() < 1 << 32;
    if linear.relation != Relation::Eq || !terms.iter().all(is_small) {
        return None;
    }
    let rest = linear.rhs as i64 - terms.iter().map(|&(a, var)| a * store.base(var)).sum::<i64>();
    let solved = |first: usize| {
        let [(a, pivot), (b, y), (c, z)] = [0, 1, 2].map(|turn| terms[(first + turn) % 3]);
        let offset = rest * b.signum() - if b == c { 63 } else { 0 };
        (b.abs() == 1 && c.abs() == 1).then(|| Solved {
            pivot,
            y,
            z,
            reversed: b == c,
            step: a * b,
            offset,
        })
    };
    let ways: Box<[_]> = (0..3).filter_map(solved).collect();
    if ways.is_empty() {
        return None;
    }
    terms.iter().for_each(|term| setup.watch(term.1, Event::Any));
    Some(Box::new(Ternary { ways }))
}

/// `bits` moved up by `distance`, or down if that is negative.
#[inline(always)]
pub(super) fn shifted(bits: u64, distance: i64) -> u64 {
    match distance {
        0..64 => bits << distance,
        -63..0 => bits >> -distance,
        _ => 0,
    }
}

impl Filter for Ternary {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let fewest = self.ways.iter().min_by_key(|way| store.bits(way.pivot).count_ones());
        let Some(&Solved { pivot, y, z, reversed, step, offset }) = fewest else {
            return Ok(State::Stable);
        };
        let orient = |bits: u64| if reversed { bits.reverse_bits() } else { bits };
        let (ys, zs) = (store.bits(y), orient(store.bits(z)));
        let (mut kept, mut kept_y, mut kept_z) = (0_u64, 0_u64, 0);
        for bit in ones(store.bits(pivot)) {
            let distance = offset - step * bit as i64;
            let matched = shifted(zs, distance) & ys;
            kept |= u64::from(matched != 0) << bit;
            kept_y |= matched;
            kept_z |= shifted(matched, -distance);
        }
        store.keep_bits(pivot, kept)?;
        store.keep_bits(y, kept_y)?;
        store.keep_bits(z, orient(kept_z))?;
        Ok(if kept.is_power_of_two() && kept_y.is_power_of_two() {
            State::Entailed
        } else {
            State::Stable
        })
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    /// With one variable fixed, the domains of the other two are images of each other, so they
    /// show the constant between them.
    fn is_absorbed(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::Relation;
    use crate::engine::{Flat, Linear};
    use crate::testing::check_flats;

    #[test]
    fn every_value_left_has_a_support() {
        check_flats(600, |sketch| {
            sketch.expect_domain_consistency();
            let (mut rhs, heavy) = (0, sketch.rng.usize(..5));
            let mut term = |place: usize| {
                let base = sketch.rng.i64(-70..70);
                let values =
                    [(); 7].map(|()| base + sketch.rng.i64(0..5) + 59 * sketch.rng.i64(0..2));
                let a = if place == heavy { 3 } else { 1 } * if sketch.rng.bool() { 1 } else { -1 };
                rhs += i128::from(a * values[0]);
                (a, sketch.var(values))
            };
            let terms = (0..3).map(&mut term).collect();
            Flat::Linear(Linear { terms, relation: Relation::Eq, rhs })
        });
    }
}
