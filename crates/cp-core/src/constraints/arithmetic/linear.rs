//! Linear equations, inequalities and disequations.

use super::sum::{Number, Sum, fits_64_bits};
use super::{binary, boolean_sum, ternary};
use crate::Relation;
use crate::base::Key;
use crate::engine::{Cost, Filter, Linear, Masks, Outcome, Setup};
use crate::store::{Event, Store, VarId};

pub(super) fn build(linear: &Linear, setup: &mut Setup) -> Box<dyn Filter> {
    let store = &*setup.store;
    if !fits_64_bits(linear, store) {
        return ByBounds::<i128>::build(linear, setup);
    }
    if let (&[(a, x), (b, y)], Relation::Eq) = (&linear.terms[..], linear.relation)
        && store.is_small(x)
        && store.is_small(y)
    {
        let holds = |u, v| i128::from(a * u + b * v) == linear.rhs;
        return binary::masks(Masks::tabulate(store, [x, y], holds), setup);
    }
    boolean_sum::build(linear, setup)
        .or_else(|| ternary::build(linear, setup))
        .unwrap_or_else(|| ByBounds::<i64>::build(linear, setup))
}

struct ByBounds<N> {
    sum: Sum<N>,
    relation: Relation,
}

impl<N: Number> ByBounds<N> {
    fn build(linear: &Linear, setup: &mut Setup) -> Box<dyn Filter> {
        let event = if linear.relation == Relation::Ne { Event::Fixed } else { Event::Bounds };
        linear.terms.iter().for_each(|term| setup.watch(term.1, event));
        Box::new(Self { sum: Sum::new(linear), relation: linear.relation })
    }
}

impl<N: Number> Filter for ByBounds<N> {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let extent = self.sum.extent(store);
        match self.relation {
            Relation::Eq => self.sum.zero(store, extent),
            Relation::Ne => self.sum.not_zero(store, extent),
            _ => self.sum.not_positive(store, extent),
        }
    }

    fn cost(&self) -> Cost {
        self.sum.cost()
    }

    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        self.sum.residue(store, key);
    }
}

#[cfg(test)]
pub(super) mod tests {
    use crate::Relation;
    use crate::engine::{Flat, Linear};
    use crate::testing::{Sketch, at_root, check_flats, residue_of};

    /// A constraint over `count` new variables of up to `size` values, near to being met.
    pub(crate) fn random_linear(sketch: &mut Sketch, count: usize, size: i64) -> Linear {
        let (scale, weight) =
            [(1, 1), (1, 1), (1, 5), (40, 3), (1 << 60, 5)][sketch.rng.usize(..5)];
        let scale = if size == 2 { 1 } else { scale };
        let mut rhs = i128::from(sketch.rng.i64(-1..=2) / 2);
        let mut terms = Vec::new();
        for _ in 0..count {
            let base = sketch.rng.i64(-3..2);
            let values: Vec<_> =
                (0..=size).map(|_| (base + sketch.rng.i64(0..size)) * scale).collect();
            let a = sketch.rng.i64(1..=weight) * if sketch.rng.bool() { 1 } else { -1 };
            rhs += i128::from(a) * i128::from(values[0]);
            terms.push((a, sketch.var(values)));
        }
        let relation =
            [Relation::Eq, Relation::Eq, Relation::Ne, Relation::Le][sketch.rng.usize(..4)];
        Linear { terms, relation, rhs }
    }

    #[test]
    fn sums_of_integers() {
        check_flats(900, |sketch| {
            let count = sketch.rng.usize(..6);
            Flat::Linear(random_linear(sketch, count, 5))
        });
    }

    #[test]
    fn the_residue_is_what_remains_of_the_total() {
        let residue = |first: i64, second: i64| {
            let domains = [first..=first, second..=second, 0..=5, 0..=5];
            let terms = |views: Vec<crate::store::View>| views.iter().map(|v| (1, v.var)).collect();
            let flat = |v| Flat::Linear(Linear { terms: terms(v), relation: Relation::Le, rhs: 9 });
            residue_of(&at_root(domains, flat).unwrap())
        };
        assert_eq!(residue(1, 2), residue(3, 0));
        assert_ne!(residue(1, 2), residue(2, 2));
    }
}
