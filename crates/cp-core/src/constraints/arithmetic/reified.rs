//! A literal that says whether a linear constraint holds.

use super::sum::{Extent, Number, Sum, fits_64_bits};
use super::ternary::shifted;
use crate::Relation;
use crate::base::Key;
use crate::engine::{Cost, Filter, Linear, Outcome, Setup, State};
use crate::store::{Event, Store, VarId, View};

/// The literal of an equation or inequality, and the values of it that demand something.
#[derive(Clone, Copy)]
struct Control {
    literal: View,
    demands: [bool; 2],
}

impl Control {
    /// The constraint has been found to be true or false.
    #[inline(always)]
    fn conclude(self, store: &mut Store, truth: bool) -> Outcome {
        if self.demands[usize::from(!truth)] {
            store.fix(self.literal, truth.into())?;
        }
        Ok(State::Entailed)
    }

    fn residue(self, store: &Store, key: &mut Key) {
        if let Some(truth) = store.value(self.literal) {
            key.flag(truth == 1);
        }
    }
}

pub(super) fn build(
    linear: &Linear,
    literal: View,
    half: bool,
    setup: &mut Setup,
) -> Box<dyn Filter> {
    let control = match linear.relation {
        Relation::Ne => Control { literal: literal.opposite(), demands: [true, !half] },
        _ => Control { literal, demands: [!half, true] },
    };
    if half {
        setup.implies(literal.opposite(), literal.opposite());
    }
    let is_equation = linear.relation != Relation::Le;
    let event = if is_equation && linear.terms.len() <= 3 { Event::Any } else { Event::Bounds };
    linear.terms.iter().for_each(|term| setup.watch(term.1, event));
    setup.watch(literal, Event::Fixed);
    let store = &*setup.store;
    if !fits_64_bits(linear, store) {
        return Box::new(Reified::<i128> { sum: Sum::new(linear), is_equation, control });
    }
    if let [(1, x), (-1, y)] = linear.terms[..]
        && is_equation
        && store.is_small(x)
        && store.is_small(y)
    {
        let distance = linear.rhs as i64 + store.base(y) - store.base(x);
        return Box::new(ReifiedShift { x, y, distance, control });
    }
    Box::new(Reified::<i64> { sum: Sum::new(linear), is_equation, control })
}

struct Reified<N> {
    sum: Sum<N>,
    is_equation: bool,
    control: Control,
}

impl<N: Number> Reified<N> {
    #[inline(always)]
    fn truth(&self, store: &Store, extent: Extent<N>) -> Option<bool> {
        if !self.is_equation {
            return (extent.lo.is_positive() || !extent.hi.is_positive())
                .then(|| !extent.hi.is_positive());
        }
        if extent.lo.is_positive() || extent.hi.is_negative() || extent.lo == extent.hi {
            return Some(extent.lo.is_zero() && extent.hi.is_zero());
        }
        let (var, root) = self.sum.last_root(store, extent)?;
        root.is_none_or(|value| !store.contains(var, value)).then_some(false)
    }
}

impl<N: Number> Filter for Reified<N> {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let extent = self.sum.extent(store);
        match (store.value(self.control.literal), self.is_equation) {
            (None, _) => match self.truth(store, extent) {
                Some(truth) => self.control.conclude(store, truth),
                None => Ok(State::Stable),
            },
            (Some(value), _) if !self.control.demands[value as usize] => Ok(State::Entailed),
            (Some(1), true) => self.sum.zero(store, extent),
            (Some(1), false) => self.sum.not_positive(store, extent),
            (Some(_), true) => self.sum.not_zero(store, extent),
            (Some(_), false) => self.sum.positive(store, extent),
        }
    }

    fn cost(&self) -> Cost {
        self.sum.cost()
    }

    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        self.control.residue(store, key);
        self.sum.residue(store, key);
    }
}

/// The equation between small variables that puts the bit of `x` at `distance` above that of `y`.
struct ReifiedShift {
    x: VarId,
    y: VarId,
    distance: i64,
    control: Control,
}

impl Filter for ReifiedShift {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let Self { x, y, distance, control } = *self;
        let common = store.bits(x) & shifted(store.bits(y), distance);
        if common == 0 {
            return control.conclude(store, false);
        }
        match (store.value(control.literal), store.is_fixed(x), store.is_fixed(y)) {
            (_, true, true) => return control.conclude(store, true),
            (None, ..) => return Ok(State::Stable),
            (Some(value), ..) if !control.demands[value as usize] => {}
            (Some(1), ..) => {
                store.keep_bits(x, common)?;
                store.keep_bits(y, shifted(common, -distance))?;
                return Ok(if common.is_power_of_two() { State::Entailed } else { State::Stable });
            }
            (_, true, _) => store.keep_bits(y, !shifted(common, -distance))?,
            (_, _, true) => store.keep_bits(x, !common)?,
            _ => return Ok(State::Stable),
        }
        Ok(State::Entailed)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        self.control.residue(store, key);
        for var in [self.x, self.y].into_iter().filter(|&var| store.is_fixed(var)) {
            key.bits(store.bits(var).trailing_zeros().into(), 6);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::linear::tests::random_linear;
    use crate::engine::Flat;
    use crate::store::View;
    use crate::testing::check_flats;

    #[test]
    fn whole_and_half_reification() {
        check_flats(1500, |sketch| {
            let (literal, count) = (sketch.literal(), [1, 2, 2, 2, 3, 4][sketch.rng.usize(..6)]);
            Flat::Reified {
                linear: random_linear(sketch, count, 4),
                literal,
                half: sketch.rng.bool(),
            }
        });
    }

    #[test]
    fn the_literal_may_be_a_term() {
        check_flats(400, |sketch| {
            let (var, mut linear) = (sketch.var(0..=1), random_linear(sketch, 1, 4));
            linear.terms.push((sketch.rng.i64(1..3) * 2 - 3, var));
            Flat::Reified { linear, literal: View::from(var), half: sketch.rng.bool() }
        });
    }
}
