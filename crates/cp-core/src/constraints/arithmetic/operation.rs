//! Products, quotients, remainders, powers and the bitwise functions.

use super::binary;
use crate::base::{Interval, Operator};
use crate::constraints::support::shares_variable;
use crate::engine::{Cost, Filter, Masks, Outcome, Setup, State};
use crate::store::{Event, Failed, Store, View};

/// With the result and one operand fixed, the other's values are tried if there are this few.
const MOST_VALUES_TRIED: u64 = 1 << 10;

pub(super) fn build(operator: Operator, views: [View; 3], setup: &mut Setup) -> Box<dyn Filter> {
    let store = &*setup.store;
    let mut free: Vec<_> =
        views.iter().map(|view| view.var).filter(|&v| !store.is_fixed(v)).collect();
    free.sort_unstable();
    free.dedup();
    if let [first, second] = free[..]
        && free.iter().all(|&var| store.is_small(var))
    {
        let holds = |a, b| {
            let value = |var| {
                if var == first {
                    a
                } else if var == second {
                    b
                } else {
                    store.min(var)
                }
            };
            let [x, y, result] = views.map(|view| view.of(value(view.var)));
            operator.apply(x, y) == Some(result)
        };
        return binary::masks(Masks::tabulate(store, [first, second], holds), setup);
    }
    let is_shared = shares_variable(store, views);
    setup.watch_all(&views, Event::Bounds);
    Box::new(Operation { operator, views, is_shared })
}

/// `x operator y = result`, by bounds.
struct Operation {
    operator: Operator,
    views: [View; 3],
    is_shared: bool,
}

impl Operation {
    #[inline(always)]
    fn bounds(&self, store: &Store) -> [(i64, i64); 3] {
        [store.bounds(self.views[0]), store.bounds(self.views[1]), store.bounds(self.views[2])]
    }

    fn square_natural(&self, store: &mut Store, (min, max): (i64, i64)) -> Result<(), Failed> {
        let [x, _, result] = self.views;
        store.set_bounds(result, min * min, max * max)?;
        let (least, most) = store.bounds(result);
        if max * max > most {
            store.set_max(x, most.isqrt())?;
        }
        if min * min < least { store.set_min(x, (least - 1).isqrt() + 1) } else { Ok(()) }
    }

    /// The remainder of a natural number. It gives the state where that is plain.
    fn reduce_natural(&self, store: &mut Store, divisor: i64) -> Result<Option<State>, Failed> {
        let [x, _, result] = self.views;
        let (min, max) = store.bounds(x);
        let (first, last) = (min % divisor, max % divisor);
        let is_one_period = max - min == last - first;
        if is_one_period {
            store.set_bounds(result, first, last)?
        } else {
            store.set_bounds(result, 0, divisor - 1)?
        }
        let (least, most) = store.bounds(result);
        let up = if first > most { divisor - first + least } else { (least - first).max(0) };
        let down = if last < least { divisor + last - most } else { (last - most).max(0) };
        store.set_bounds(x, min + up, max - down)?;
        let is_far_from_done = max - down - (min + up) > divisor + MOST_VALUES_TRIED as i64
            && store.size(x) > MOST_VALUES_TRIED;
        let is_stable = !self.is_shared && divisor > 1 && store.bounds(x) == (min + up, max - down);
        Ok((is_stable && is_far_from_done).then_some(State::Stable))
    }

    /// The usual case of a product, in 64-bit arithmetic.
    fn multiply_naturals(&self, store: &mut Store, bounds: [(i64, i64); 3]) -> Result<(), Failed> {
        let ([x, y, result], [of_x, of_y, _]) = (self.views, bounds);
        store.set_bounds(result, of_x.0 * of_y.0, of_x.1 * of_y.1)?;
        let (least, most) = store.bounds(result);
        for (factor, own, other) in [(x, of_x, of_y), (y, of_y, of_x)] {
            if own.1 * other.0 > most {
                store.set_max(factor, most / other.0)?;
            }
            if own.0 * other.1 < least {
                store.set_min(factor, (least - 1) / other.1 + 1)?;
            }
        }
        Ok(())
    }

    fn narrow(&self, store: &mut Store, bounds: [(i64, i64); 3]) -> Result<(), Failed> {
        let [x, y, result] = self.views;
        let (of_x, of_y) = (Interval::from(bounds[0]), Interval::from(bounds[1]));
        let results = of_x.apply(self.operator, of_y);
        store.set_wide_bounds(result, results.lo, results.hi)?;
        let (of_x, of_y) = Interval::from(store.bounds(result)).operands(self.operator, of_x, of_y);
        store.set_wide_bounds(x, of_x.lo, of_x.hi)?;
        store.set_wide_bounds(y, of_y.lo, of_y.hi)?;
        match self.operator {
            Operator::Quotient | Operator::FloorQuotient => store.remove(y, 0),
            Operator::Mod | Operator::Rem => store.remove(y, 0).and_then(|()| self.align(store)),
            _ => Ok(()),
        }
    }

    /// With a fixed divisor, moves the dividend's bounds to where the remainder fits.
    fn align(&self, store: &mut Store) -> Result<(), Failed> {
        let [x, y, result] = self.views;
        let Some(divisor) = store.value(y) else { return Ok(()) };
        let (period, dividends) = (i128::from(divisor).abs(), Interval::from(store.bounds(x)));
        let remainders = Interval::from(store.bounds(result));
        let slack = remainders.hi - remainders.lo;
        let step = |past: i128| {
            Some(past.rem_euclid(period)).filter(|&p| p > slack).map_or(0, |p| period - p)
        };
        let lo = dividends.lo + step(dividends.lo - remainders.lo);
        store.set_wide_bounds(x, lo, dividends.hi - step(remainders.hi - dividends.hi))
    }
}

impl Filter for Operation {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let [x, y, result] = self.views;
        let bounds = self.bounds(store);
        let [of_x, of_y, of_result] = bounds;
        if of_x.0 == of_x.1 && of_y.0 == of_y.1 {
            store.fix(result, self.operator.apply(of_x.0, of_y.0).ok_or(Failed)?)?;
            return Ok(State::Entailed);
        }
        if self.operator == Operator::Times && (of_x == (0, 0) || of_y == (0, 0)) {
            return store.fix(result, 0).map(|()| State::Entailed);
        }
        let is_natural = |(min, max): (i64, i64)| min >= 0 && max < 1 << 31;
        let constant = (of_y.0 == of_y.1).then_some(of_y.0);
        match (self.operator, constant) {
            _ if !is_natural(of_x) || !is_natural(of_y) => self.narrow(store, bounds)?,
            (Operator::Times, _) => self.multiply_naturals(store, bounds)?,
            (Operator::Power, Some(2)) => self.square_natural(store, of_x)?,
            (Operator::Quotient | Operator::FloorQuotient, Some(divisor @ 1..)) => {
                store.set_bounds(result, of_x.0 / divisor, of_x.1 / divisor)?;
                let (least, most) = store.bounds(result);
                store.set_bounds(x, least * divisor, most * divisor + divisor - 1)?;
            }
            (Operator::Mod | Operator::Rem, Some(divisor @ 1..)) => {
                if let Some(state) = self.reduce_natural(store, divisor)? {
                    return Ok(state);
                }
            }
            _ => self.narrow(store, bounds)?,
        }
        if self.bounds(store) != bounds {
            return Ok(State::Active);
        }
        if of_result.0 < of_result.1 {
            return Ok(State::Stable);
        }
        let (all_x, all_y) = (Interval::from(of_x), Interval::from(of_y));
        if all_x.is_total(self.operator, all_y)
            && all_x.apply(self.operator, all_y).value().is_some()
        {
            return Ok(State::Entailed);
        }
        let last = if store.is_fixed(x) { y } else { x };
        let is_last = store.is_fixed(x) || store.is_fixed(y) || self.is_shared;
        if !is_last || store.size(last) > MOST_VALUES_TRIED {
            return Ok(State::Stable);
        }
        store.retain(last.var, |store, value| {
            let [a, b] = [x, y].map(|view| store.value(view).unwrap_or(view.of(value)));
            self.operator.apply(a, b) == Some(of_result.0)
        })?;
        Ok(State::Entailed)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }
}

#[cfg(test)]
mod tests {
    use crate::base::Operator::{self, *};
    use crate::engine::Flat;
    use crate::testing::{at_root, check_flats};

    fn check(operator: Operator) {
        check_flats(400, |sketch| {
            let least = if sketch.rng.bool() { 0 } else { -4 };
            let x = sketch.view(least, 6);
            let constant = sketch.rng.i64(1..=3);
            let y =
                if sketch.rng.bool() { sketch.constant(constant) } else { sketch.view(least, 4) };
            Flat::Arithmetic { operator, x, y, result: sketch.view(-5, 9) }
        });
    }

    #[test]
    fn products_and_powers() {
        [Times, Power].into_iter().for_each(check);
    }

    #[test]
    fn quotients_and_remainders() {
        [Quotient, FloorQuotient, Rem, Mod].into_iter().for_each(check);
    }

    #[test]
    fn bitwise_functions() {
        Operator::BITWISE.into_iter().for_each(check);
    }

    #[test]
    fn minima_and_maxima() {
        [Min, Max].into_iter().for_each(check);
    }

    #[test]
    fn remainders_of_many_values() {
        check_flats(12, |sketch| {
            let (x, divisor) = (sketch.var(3..=1200).into(), sketch.rng.i64(1..=7));
            let result = sketch.var(divisor / 2..=divisor / 2 + 1).into();
            Flat::Arithmetic { operator: Mod, x, y: sketch.constant(divisor), result }
        });
    }

    #[test]
    fn a_fixed_remainder_moves_the_bounds_of_a_huge_dividend() {
        let flat = |v: Vec<_>| Flat::Arithmetic { operator: Mod, x: v[0], y: v[1], result: v[2] };
        let engine = at_root([0..=1_000_000_000, 1000..=1000, 7..=7], flat).unwrap();
        assert_eq!(engine.store.bounds(crate::store::VarId(0)), (7, 999_999_007));
    }
}
