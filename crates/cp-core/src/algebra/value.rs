//! The sum of a set of solutions, in any of the algebras.

use super::{Algebra, Number};
use crate::base::Stop;
use crate::{Count, Error, Result};
use std::cmp::Ordering;

/// The most values of one variable in marginals, and of one statistic.
const MOST_VALUES: u128 = 1 << 20;

pub(crate) fn check_size(values: u128) -> Result<()> {
    let cause = "a variable or statistic takes more values than the limit of 1,048,576";
    if values > MOST_VALUES { Err(Error::Unsupported(cause.into())) } else { Ok(()) }
}

/// A score, and the weight of the solutions that have it.
type Term = (u64, Number);

/// A value says which algebra it is in, except that a `Total` also stands in any other for solutions
/// without marks. So a method may count those as it always does. Only a `Total` is ever zero.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Total(Number),
    /// Ascending, and no weight is zero.
    Polynomial(Vec<Term>),
    Best(Box<Term>),
    /// The total and the moment.
    Dual(Box<[Number; 2]>),
    Greatest(Box<Number>),
    /// The value of this gate of a circuit, whose recorder does the arithmetic.
    Gate(u32),
}

impl Value {
    pub(crate) const ZERO: Self = Self::Total(Number::ZERO);
    pub(crate) const ONE: Self = Self::Total(Number::ONE);

    /// One solution, or one value of a variable.
    pub(crate) fn term(algebra: Algebra, weight: Number, score: u64) -> Self {
        match algebra {
            _ if weight.is_zero() => Self::ZERO,
            Algebra::Greatest => Self::Greatest(weight.into()),
            _ if score == 0 => Self::Total(weight),
            Algebra::Total => Self::Total(weight),
            Algebra::Polynomial => Self::Polynomial(vec![(score, weight)]),
            Algebra::Best => Self::Best((score, weight).into()),
            Algebra::Dual => Self::Dual([weight.clone(), weight.times(&score.into())].into()),
        }
    }

    /// The sum of solutions with these distinct scores and their total weights.
    pub(crate) fn from_terms(
        algebra: Algebra,
        terms: impl Iterator<Item = Term>,
        stop: &Stop,
    ) -> Self {
        let mut terms: Vec<_> = terms.filter(|term| !term.1.is_zero()).collect();
        terms.sort_unstable_by_key(|term| term.0);
        if algebra == Algebra::Polynomial && !terms.is_empty() {
            return Self::Polynomial(terms);
        }
        let mut sum = Self::ZERO;
        terms
            .into_iter()
            .for_each(|(score, weight)| sum.add(Self::term(algebra, weight, score), stop));
        sum
    }

    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        matches!(self, Self::Total(number) if number.is_zero())
    }

    #[inline]
    pub(crate) fn is_one(&self) -> bool {
        matches!(self, Self::Total(Number::Exact(count)) if *count == Count::ONE)
    }

    /// The weight of a value in the algebra of totals.
    pub(crate) fn number(&self) -> &Number {
        match self {
            Self::Total(number) => number,
            _ => unreachable!("only a question of totals has one number"),
        }
    }

    /// The count, in the algebra of exact totals.
    pub(crate) fn count(&self) -> Count {
        self.number().clone().into_count()
    }

    /// The weight of each score, in the algebra of polynomials or of the best.
    pub(crate) fn into_terms(self) -> Vec<Term> {
        match self {
            Self::Polynomial(terms) => terms,
            Self::Best(best) => vec![*best],
            total if total.is_zero() => Vec::new(),
            total => vec![(0, total.number().clone())],
        }
    }

    /// The total and the moment, in the dual algebra.
    pub(crate) fn into_dual(self) -> [Number; 2] {
        match self {
            Self::Dual(parts) => *parts,
            total => [total.number().clone(), Number::ZERO],
        }
    }

    /// The score and the weight of a positive value, in the algebra of the best.
    fn best(&self) -> (u64, &Number) {
        if let Self::Best(best) = self { (best.0, &best.1) } else { (0, self.number()) }
    }

    /// The greatest weight in a positive value. Solutions without marks weigh one.
    pub(super) fn greatest(&self) -> &Number {
        if let Self::Greatest(weight) = self { weight } else { &Number::ONE }
    }

    /// A polynomial with too many terms stops the run.
    #[inline]
    pub(crate) fn add(&mut self, other: Self, stop: &Stop) {
        match (&mut *self, &other) {
            (Self::Total(sum), Self::Total(term)) if !sum.is_zero() => *sum += term,
            _ => *self = std::mem::take(self).plus(other, stop),
        }
    }

    fn plus(self, other: Self, stop: &Stop) -> Self {
        match (self, other) {
            (zero, other) | (other, zero) if zero.is_zero() => other,
            (a @ Self::Polynomial(_), b) | (b, a @ Self::Polynomial(_)) => {
                Self::Polynomial(merged(a.into_terms(), b.into_terms(), stop))
            }
            (Self::Best(mut best), other) | (other, Self::Best(mut best)) => {
                match best.0.cmp(&other.best().0) {
                    Ordering::Less => {}
                    Ordering::Equal => best.1 += other.best().1,
                    Ordering::Greater => return other,
                }
                Self::Best(best)
            }
            (Self::Dual(mut parts), other) | (other, Self::Dual(mut parts)) => {
                parts.iter_mut().zip(other.into_dual()).for_each(|(sum, term)| *sum += &term);
                Self::Dual(parts)
            }
            (a, b) if a.greatest() >= b.greatest() => a,
            (_, b) => b,
        }
    }

    /// A product of polynomials is long, and means nothing once the run is stopped.
    #[inline]
    pub(crate) fn multiply(&mut self, other: &Self, stop: &Stop) {
        match (&mut *self, other) {
            (Self::Total(product), Self::Total(factor)) => *product *= factor,
            _ if other.is_one() => {}
            _ => *self = std::mem::take(self).times(other.clone(), stop),
        }
    }

    fn times(self, other: Self, stop: &Stop) -> Self {
        match (self, other) {
            (a, b) if a.is_zero() || b.is_zero() => Self::ZERO,
            (a @ Self::Polynomial(_), b) | (b, a @ Self::Polynomial(_)) => {
                Self::Polynomial(convolution(a.into_terms(), b.into_terms(), stop))
            }
            (Self::Best(mut best), other) | (other, Self::Best(mut best)) => {
                best.0 += other.best().0;
                best.1 *= other.best().1;
                Self::Best(best)
            }
            (Self::Dual(mut parts), other) | (other, Self::Dual(mut parts)) => {
                let ([total, moment], [other_total, other_moment]) =
                    (&mut *parts, other.into_dual());
                *moment *= &other_total;
                *moment += &total.times(&other_moment);
                *total *= &other_total;
                Self::Dual(parts)
            }
            (a, b) => Self::Greatest(a.greatest().times(b.greatest()).into()),
        }
    }

    pub(crate) fn sum_of(terms: &[Self], stop: &Stop) -> Self {
        let mut sum = Self::ZERO;
        terms.iter().for_each(|term| sum.add(term.clone(), stop));
        sum
    }

    /// Multiplies neighbours first, which keeps a long product from taking quadratic time.
    pub(crate) fn product_of(mut factors: Vec<Self>, stop: &Stop) -> Self {
        while factors.len() > 1 {
            let mut rest = std::mem::take(&mut factors).into_iter();
            while let Some(mut product) = rest.next() {
                product.multiply(&rest.next().unwrap_or(Self::ONE), stop);
                factors.push(product);
            }
        }
        factors.pop().unwrap_or(Self::ONE)
    }

    /// The chance, as a weight, that a sample of `sum` comes from this term of it. Samples follow
    /// the weights, and in the algebras of the best and the greatest they are optimal.
    pub(crate) fn share_of(&self, sum: &Self) -> &Number {
        match (self, sum) {
            _ if self.is_zero() => &Number::ZERO,
            (Self::Greatest(_), _) | (_, Self::Greatest(_)) => {
                if self.greatest() >= sum.greatest() { &Number::ONE } else { &Number::ZERO }
            }
            _ if self.best().0 == sum.best().0 => self.best().1,
            _ => &Number::ZERO,
        }
    }

    /// Roughly the bytes that it holds on the heap.
    pub(crate) fn heap_size(&self) -> usize {
        let size = |number: &Number| size_of::<Term>() + number.heap_size();
        match self {
            Self::Total(number) => number.heap_size(),
            Self::Polynomial(terms) => terms.iter().map(|term| size(&term.1)).sum(),
            Self::Best(best) => size(&best.1),
            Self::Dual(parts) => parts.iter().map(size).sum(),
            Self::Greatest(weight) => size(weight),
            Self::Gate(_) => 0,
        }
    }
}

fn merged(a: Vec<Term>, b: Vec<Term>, stop: &Stop) -> Vec<Term> {
    let (mut terms, shorter) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let overlaps = terms.last().zip(shorter.first()).is_some_and(|(a, b)| a.0 >= b.0);
    terms.extend(shorter);
    if overlaps {
        // The stable sort merges two runs in linear time.
        terms.sort_by_key(|term| term.0);
        terms.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += &next.1).is_some());
    }
    if let Err(error) = check_size(terms.len() as u128) {
        stop.raise(error);
    }
    terms
}

fn convolution(a: Vec<Term>, b: Vec<Term>, stop: &Stop) -> Vec<Term> {
    let (longer, shorter) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut product = Vec::new();
    for (place, (shift, factor)) in shorter.iter().enumerate() {
        if place % 64 == 63 && stop.poll() || stop.result().is_err() {
            break;
        }
        let shifted = longer.iter().map(|(score, weight)| (score + shift, weight.times(factor)));
        product = merged(product, shifted.collect(), stop);
    }
    product
}

impl Default for Value {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<T: Into<Number>> From<T> for Value {
    #[inline]
    fn from(total: T) -> Self {
        Self::Total(total.into())
    }
}
