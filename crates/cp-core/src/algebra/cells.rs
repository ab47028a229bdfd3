//! The values of a table, and sums of their products.
//!
//! They are plain doubles with one exponent for all, which vectorise, wherever that loses nothing:
//! no value has a score, exact ones stay below 2^53, and no product of floats can underflow.
//! Otherwise they are packed in a [`Tally`], with as many limbs as their measured sizes call for.

use super::products::Entries;
use super::{Algebra, Float, Number, Product, Shape, Tally, Unrounded, Value};
use crate::base::Stop;
use std::borrow::Cow;

/// The bits of the integers that a double holds exactly.
pub(crate) const EXACT_BITS: i64 = 53;
/// Doubles keep within this power of two of one, either way.
const FARTHEST_POWER: i64 = 900;

#[derive(Clone)]
pub(crate) struct Cells {
    /// The smallest shape of their algebra.
    base: Shape,
    tally: Tally,
    /// If the tally's words are the bits of doubles: the power of two that multiplies them.
    exponent: Option<i64>,
    pub(crate) nonzero: usize,
    /// Each double or exact cell is below `2^top`, and each positive double at least `2^bottom`.
    top: i64,
    bottom: i64,
}

impl Cells {
    /// So many ones.
    pub(crate) fn ones(base: Shape, len: usize) -> Self {
        let tally = Tally { shape: Shape::default(), data: vec![1_f64.to_bits(); len] };
        Self { base, tally, exponent: Some(0), nonzero: len, top: 1, bottom: 0 }
    }

    /// The values must be positive. A polynomial takes a cell for each score up to its greatest.
    pub(crate) fn new(base: Shape, values: &[Value]) -> Self {
        let double = |value: &Value| {
            let number = match value {
                Value::Total(_) if base.algebra == Algebra::Greatest => &Number::ONE,
                Value::Total(number) => number,
                Value::Greatest(number) => number,
                _ => return None,
            };
            let most = if base.is_float { FARTHEST_POWER / 4 } else { EXACT_BITS - 1 };
            let double = number.to_f64();
            (double.log2().abs() < most as f64).then(|| double.to_bits())
        };
        match values.iter().map(double).collect() {
            Some(data) => Self::measured(base, Tally { shape: Shape::default(), data }, Some(0)),
            None => Self::measured(base, Tally::of(base, values), None),
        }
    }

    fn measured(base: Shape, tally: Tally, exponent: Option<i64>) -> Self {
        let mut cells = Self { base, tally, exponent, nonzero: 0, top: 0, bottom: 0 };
        if exponent.is_some() {
            cells.measure_doubles();
        } else {
            cells.measure_packed();
        }
        cells
    }

    fn measure_doubles(&mut self) {
        const LANES: usize = 4;
        let (mut least, mut most, mut zeros) = ([f64::MAX; LANES], [0.0; LANES], [0_u64; LANES]);
        let (whole, rest) = self.tally.data.as_chunks::<LANES>();
        let mut last = [0; LANES];
        last[..rest.len()].copy_from_slice(rest);
        for part in [whole, &[last]] {
            for words in part {
                for lane in 0..LANES {
                    let value = f64::from_bits(words[lane]);
                    let positive = if value == 0.0 { f64::MAX } else { value };
                    least[lane] = if least[lane] < positive { least[lane] } else { positive };
                    most[lane] = if most[lane] > value { most[lane] } else { value };
                    zeros[lane] += u64::from(value == 0.0);
                }
            }
        }
        self.nonzero = (whole.len() + 1) * LANES - zeros.iter().sum::<u64>() as usize;
        if self.nonzero > 0 {
            let power = |value: f64| (value.to_bits() >> 52) as i64 - 1023;
            self.bottom = power(least.into_iter().fold(f64::MAX, f64::min));
            self.top = power(most.into_iter().fold(0.0, f64::max)) + 1;
        }
    }

    fn measure_packed(&mut self) {
        self.nonzero = (0..self.len()).filter(|&at| !self.is_zero(at)).count();
        let shape = self.tally.shape;
        if shape.is_float {
            return;
        }
        for limb in (0..shape.limbs).rev() {
            let entries = self.tally.data.chunks_exact(shape.stride());
            let of_entry = |all, entry: &[u64]| {
                (0..shape.cells).fold(all, |all, cell| all | entry[cell * shape.limbs + limb])
            };
            if let Some(bit) = entries.fold(0, of_entry).checked_ilog2() {
                self.top = limb as i64 * 64 + i64::from(bit) + 1;
                return;
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.tally.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.tally.bytes()
    }

    pub(crate) fn into_words(self) -> Vec<u64> {
        self.tally.data
    }

    /// The bits of the greatest exact number.
    pub(crate) fn bits(&self) -> i64 {
        self.top
    }

    /// The shape of its entries, unless they are doubles.
    pub(crate) fn packed_shape(&self) -> Option<Shape> {
        self.exponent.is_none().then_some(self.tally.shape)
    }

    #[inline]
    pub(crate) fn is_zero(&self, at: usize) -> bool {
        if self.exponent.is_some() {
            return self.tally.data[at] == 0;
        }
        let shape = self.tally.shape;
        let entry = &self.tally.data[at * shape.stride()..][..shape.limbs * shape.cells];
        entry.chunks_exact(shape.limbs).all(|cell| shape.is_zero(cell))
    }

    pub(crate) fn get(&self, at: usize) -> Value {
        let Some(exponent) = self.exponent else { return self.tally.get(at) };
        let double = f64::from_bits(self.tally.data[at]);
        let number = match self.base.is_float {
            true => Number::Float(Float::new(double, exponent)),
            false => (double as u64).into(),
        };
        Value::term(self.base.algebra, number, 0)
    }

    /// So many values, which are zero but where one of these is copied from a place to a place.
    pub(crate) fn moved(&self, len: usize, moves: impl Iterator<Item = (usize, usize)>) -> Self {
        let (mut tally, stride) = (Tally::zeros(self.tally.shape, len), self.tally.shape.stride());
        let mut nonzero = 0;
        for (from, to) in moves {
            tally.data[to * stride..][..stride]
                .copy_from_slice(&self.tally.data[from * stride..][..stride]);
            nonzero += usize::from(!self.is_zero(from));
        }
        Self { tally, nonzero, ..*self }
    }

    /// As [`Tally::round_up`]. Doubles are too short for that.
    pub(crate) fn round_up(&mut self) -> Option<Unrounded> {
        self.tally.round_up().inspect(|_| self.measure_packed())
    }

    /// Each of these values times each of the factors, which change the quicker.
    pub(crate) fn times_each(&self, factors: &[Value], stop: &Stop) -> Self {
        let (factors, each) = (Self::new(self.base, factors), factors.len() as u32);
        let operands = Operands::new([self, &factors], 1.0, false);
        let product = |sum| Product { left: sum / each, right: sum % each, sum };
        let products: Vec<_> = (0..self.len() as u32 * each).map(product).collect();
        let mut sums = vec![0; products.len() * operands.stride()];
        operands.add_products(&mut sums, [0, 0], &products, stop);
        operands.finish(sums)
    }

    fn packed(&self) -> Cow<'_, Tally> {
        let Some(exponent) = self.exponent else { return Cow::Borrowed(&self.tally) };
        let mut tally = Tally::zeros(self.base, self.len());
        for (entry, &word) in tally.data.chunks_exact_mut(self.base.stride()).zip(&self.tally.data)
        {
            match self.base.is_float {
                true => Float::new(f64::from_bits(word), exponent).write(entry),
                false => entry[0] = f64::from_bits(word) as u64,
            }
        }
        Cow::Owned(tally)
    }
}

/// Two tables, in the form in which their products are summed.
pub(crate) struct Operands<'c> {
    cells: [&'c Cells; 2],
    /// Unless they are doubles: the shape of the sums, and the operands.
    packed: Option<(Shape, [Cow<'c, Tally>; 2])>,
    /// Sums of doubles are multiplied by two to this power, so that floats stay near one.
    shift: i64,
    /// Whether a sum of doubles is its greatest term.
    pub(crate) takes_greatest: bool,
}

impl<'c> Operands<'c> {
    /// No sum has more than so many terms. If it `only_tests`, all values are zero or one, and so are
    /// the sums.
    pub(crate) fn new(cells: [&'c Cells; 2], terms: f64, only_tests: bool) -> Self {
        let [left, right] = cells;
        let packed =
            Self::shape(cells, terms, only_tests).map(|sum| (sum, cells.map(Cells::packed)));
        let shift = if packed.is_none() && left.base.is_float { -left.top - right.top } else { 0 };
        let takes_greatest = only_tests || left.base.algebra == Algebra::Greatest;
        Self { cells, packed, shift, takes_greatest }
    }

    /// The shape of the sums, unless they are doubles.
    fn shape([left, right]: [&Cells; 2], terms: f64, only_tests: bool) -> Option<Shape> {
        let (top, bottom) = (left.top + right.top, left.bottom + right.bottom);
        let bits = |terms: f64| top + if only_tests { 0 } else { terms.log2().ceil() as i64 };
        let mut shape = left.base;
        let fit_doubles = match shape.is_float {
            true => top.max(0) - bottom.min(0) < FARTHEST_POWER,
            false => bits(terms) <= EXACT_BITS,
        };
        if fit_doubles && left.exponent.is_some() && right.exponent.is_some() {
            return None;
        }
        let [a, b] = [left, right].map(|own| own.packed_shape().unwrap_or(own.base).cells);
        if shape.algebra == Algebra::Polynomial {
            shape.cells = a + b - 1;
        }
        if !shape.is_float {
            shape.limbs = (bits(terms * a.min(b) as f64).max(1) as usize).div_ceil(64);
        }
        Some(shape)
    }

    /// Without packing anything: the words of a sum, and the products of words in one product of
    /// entries, unless they are doubles.
    pub(crate) fn sizes(
        cells: [&Cells; 2],
        terms: f64,
        only_tests: bool,
    ) -> (usize, Option<usize>) {
        let [a, b] = cells.map(|own| own.packed_shape().unwrap_or(own.base).stride());
        Self::shape(cells, terms, only_tests).map_or((1, None), |sum| (sum.stride(), Some(a * b)))
    }

    /// The words of a sum.
    pub(crate) fn stride(&self) -> usize {
        self.packed.as_ref().map_or(1, |packed| packed.0.stride())
    }

    /// As in [`Self::sizes`].
    pub(crate) fn word_products(&self) -> Option<usize> {
        let (_, [left, right]) = self.packed.as_ref()?;
        Some(left.shape.stride() * right.shape.stride())
    }

    /// If they are doubles: their bits, and the factor that each sum needs.
    pub(crate) fn doubles(&self) -> Option<([&'c [u64]; 2], f64)> {
        let scale = f64::from_bits(((1023 + self.shift) as u64) << 52);
        self.packed.is_none().then(|| (self.cells.map(|cells| &cells.tally.data[..]), scale))
    }

    /// The places of the operands count from `firsts`.
    pub(crate) fn add_products(
        &self,
        sums: &mut [u64],
        firsts: [usize; 2],
        products: &[Product],
        stop: &Stop,
    ) {
        if let Some((shape, tallies)) = &self.packed {
            let entries = [0, 1].map(|side| {
                let Tally { shape, data } = &*tallies[side];
                let exact = (self.cells[side].top as usize).div_ceil(64);
                let used = if shape.is_float { shape.limbs } else { exact };
                Entries { shape: *shape, used, words: &data[firsts[side] * shape.stride()..] }
            });
            shape.add_products(sums, entries, products, stop);
        } else if let Some(([left, right], scale)) = self.doubles() {
            for product in products {
                let term = f64::from_bits(left[firsts[0] + product.left as usize])
                    * f64::from_bits(right[firsts[1] + product.right as usize])
                    * scale;
                let word = &mut sums[product.sum as usize];
                let sum = f64::from_bits(*word);
                *word = if self.takes_greatest { sum.max(term) } else { sum + term }.to_bits();
            }
        }
    }

    pub(crate) fn finish(self, data: Vec<u64>) -> Cells {
        let [left, right] = self.cells;
        if let Some((shape, _)) = self.packed {
            return Cells::measured(left.base, Tally { shape, data }, None);
        }
        let exponent = left.exponent.zip(right.exponent).map(|(a, b)| a + b - self.shift);
        Cells::measured(left.base, Tally { shape: Shape::default(), data }, exponent)
    }
}
