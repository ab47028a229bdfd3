//! Constraints between two variables: forbidden differences, and any relation as bit masks.

use super::ByRules;
use crate::engine::{Cost, Filter, Masks, Outcome, Setup, State};
use crate::store::{Event, Store, VarId, ones};
use smallvec::SmallVec;

/// `x - y` is none of `gaps`. It waits until one of them is fixed.
pub(super) fn differ(x: VarId, y: VarId, gaps: &[i64], setup: &mut Setup) -> Box<dyn Filter> {
    if setup.store.is_small(x) && setup.store.is_small(y) {
        setup.clash(y, x, gaps.iter().map(|&gap| gap.into()));
        setup.clash(x, y, gaps.iter().map(|&gap| -i128::from(gap)));
        return Box::new(ByRules);
    }
    setup.on_fixed(x, 0);
    setup.on_fixed(y, 1);
    Box::new(WideDiffer { vars: [x, y], gaps: gaps.into() })
}

struct WideDiffer {
    vars: [VarId; 2],
    gaps: SmallVec<[i64; 3]>,
}

impl Filter for WideDiffer {
    fn propagate(&self, _: &mut Store) -> Outcome {
        Ok(State::Stable)
    }

    fn fixed(&self, store: &mut Store, side: u32) -> Outcome {
        let (value, other) = (store.min(self.vars[side as usize]), self.vars[1 - side as usize]);
        for &gap in &self.gaps {
            if let Some(taken) =
                if side == 0 { value.checked_sub(gap) } else { value.checked_add(gap) }
            {
                store.remove(other, taken)?;
            }
        }
        Ok(State::Entailed)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn is_absorbed(&self) -> bool {
        true
    }
}

/// Keeps the values that have a support.
pub(super) fn masks(masks: Masks, setup: &mut Setup) -> Box<dyn Filter> {
    if let [Some(first), Some(second)] = [0, 1].map(|side| two_classes(&masks, side, setup.store)) {
        // As in `X = 1 ⇒ Y = 2`: only a variable's settling on one class of values matters.
        for (side, classes) in [first, second].into_iter().enumerate() {
            for (members, supports) in classes {
                setup.rule(masks.vars[side], !members, masks.vars[1 - side], supports);
            }
        }
        return Box::new(ByRules);
    }
    masks.vars.iter().for_each(|&var| setup.watch(var, Event::Any));
    Box::new(Supports(masks))
}

/// The values of one side grouped by their supports, if that makes two groups that each have some.
fn two_classes(masks: &Masks, side: usize, store: &Store) -> Option<[(u64, u64); 2]> {
    let (own, other) = (store.bits(masks.vars[side]), store.bits(masks.vars[1 - side]));
    let row = |bit: usize| masks.supports[side][bit] & other;
    let class_of_first = |bits: u64| {
        let supports = ones(bits).next().map(row).filter(|&supports| supports != 0)?;
        Some((
            ones(bits).filter(|&bit| row(bit) == supports).fold(0, |all, bit| all | 1 << bit),
            supports,
        ))
    };
    let first = class_of_first(own)?;
    let second = class_of_first(own & !first.0)?;
    (first.0 | second.0 == own).then_some([first, second])
}

struct Supports(Masks);

impl Filter for Supports {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let Masks { vars, supports } = &self.0;
        let bits = [store.bits(vars[0]), store.bits(vars[1])];
        let side = usize::from(bits[1].count_ones() < bits[0].count_ones());
        let (rows, other) = (&supports[side], bits[1 - side]);
        let (mut kept, mut reached, mut common) = (0, 0, other);
        for bit in ones(bits[side]) {
            let row = rows[bit] & other;
            kept |= u64::from(row != 0) << bit;
            reached |= row;
            common &= if row == 0 { u64::MAX } else { row };
        }
        store.keep_bits(vars[side], kept)?;
        store.keep_bits(vars[1 - side], reached)?;
        Ok(if common == reached { State::Entailed } else { State::Stable })
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn is_absorbed(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::Domain;
    use crate::engine::{Flat, Masks};
    use crate::store::Store;
    use crate::testing::{Sketch, check_flats};

    fn domain(sketch: &mut Sketch, reach: i64) -> Domain {
        let base = sketch.rng.i64(-70..70);
        (0..5).map(|_| base + sketch.rng.i64(0..3) + sketch.rng.i64(0..2) * reach).collect()
    }

    #[test]
    fn differences() {
        check_flats(400, |sketch| {
            let reach = [3, 61, 200][sketch.rng.usize(..3)];
            let domains = [domain(sketch, reach), domain(sketch, 61)];
            let mut gap = || {
                let [a, b] =
                    domains.each_ref().map(|d| sketch.rng.choice(Vec::from_iter(d.values())));
                a.unwrap() - b.unwrap()
            };
            let gaps = vec![gap(), gap(), gap() + 1, i64::MIN];
            let [x, y] = domains.map(|domain| sketch.var(domain));
            Flat::Differ { x, y, gaps }
        });
    }

    #[test]
    fn any_relation() {
        check_flats(300, |sketch| {
            sketch.expect_domain_consistency();
            let (mut store, salt) = (Store::default(), sketch.rng.i64(1..99));
            let vars = [3, 61].map(|reach| {
                let domain = domain(sketch, reach);
                store.add_variable(&domain);
                sketch.var(domain)
            });
            Flat::Masks(Masks::tabulate(&store, vars, |a, b| match salt % 3 {
                1 => (a % 2 == 0) == (b % 3 == 0),
                0 => (a * salt + b * b) % 3 == 0,
                _ => a % 2 == 0 || b % 3 == 0,
            }))
        });
    }
}
