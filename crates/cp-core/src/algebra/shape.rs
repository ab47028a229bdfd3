//! A value packed in words, and arithmetic on that form.
//!
//! A number in an entry is a *cell*: a float's two words, or limbs. An entry whose words are all
//! zero is zero.

use super::limbs::{add, multiply_add, multiply_add_into};
use super::{Algebra, Float, Label, Valuation, Weight};
use smallvec::SmallVec;

/// How an entry is laid out: its cells in turn, and then the score of the best, in that algebra.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub(crate) algebra: Algebra,
    pub(crate) is_float: bool,
    /// The words of a cell.
    pub(crate) limbs: usize,
    /// The coefficients of a polynomial, the two parts of a dual number, or else one.
    pub(crate) cells: usize,
}

/// Adds a total and its moment in floating point, which gain a score and are then weighted.
#[inline(always)]
fn add_float_dual(target: &mut [u64], source: &[u64], weight: Float, score: Float) {
    let total = Float::read(source);
    let moment = Float::read(&source[2..]).multiply_add(total, score);
    Float::read(target).multiply_add(total, weight).write(target);
    Float::read(&target[2..]).multiply_add(moment, weight).write(&mut target[2..]);
}

impl Default for Shape {
    fn default() -> Self {
        Self::new(&Valuation::default())
    }
}

impl Shape {
    /// The smallest.
    pub(crate) fn new(valuation: &Valuation) -> Self {
        let Valuation { algebra, is_float, .. } = *valuation;
        let cells = 1 + usize::from(algebra == Algebra::Dual);
        Self { algebra, is_float, limbs: 1 + usize::from(is_float), cells }
    }

    /// The smallest that holds the entries of both.
    pub(crate) fn widest(self, other: Self) -> Self {
        Self { limbs: self.limbs.max(other.limbs), cells: self.cells.max(other.cells), ..self }
    }

    /// The words of an entry.
    #[inline(always)]
    pub(crate) fn stride(self) -> usize {
        self.limbs * self.cells + usize::from(self.algebra == Algebra::Best)
    }

    /// Whether its cells are limbs, and a label only scales and shifts them.
    #[inline(always)]
    pub(super) fn is_linear(self) -> bool {
        !self.is_float && matches!(self.algebra, Algebra::Total | Algebra::Polynomial)
    }

    #[inline(always)]
    pub(super) fn is_zero(self, cell: &[u64]) -> bool {
        if self.is_float { Float::read(cell).is_zero() } else { cell.iter().all(|&limb| limb == 0) }
    }

    /// Adds `weight` times one cell to another, and says whether the sum fits.
    #[inline(always)]
    pub(super) fn add_cell(self, target: &mut [u64], source: &[u64], weight: Weight) -> bool {
        if self.is_float {
            Float::read(target).multiply_add(Float::read(source), weight.to_float()).write(target);
            return true;
        }
        multiply_add_into(target, source, weight.0.mantissa)
    }

    /// Adds an entry of the shape `from`, times a label, to one of this shape, which is no smaller.
    /// Says whether the sum fits. A polynomial's terms that are shifted out must be zero.
    #[inline(always)]
    pub(super) fn add_entry(
        self,
        target: &mut [u64],
        from: Self,
        source: &[u64],
        label: &Label,
    ) -> bool {
        let (limbs, first) = (self.limbs, &source[..from.limbs]);
        match self.algebra {
            Algebra::Total | Algebra::Polynomial => {
                let targets = target[label.score as usize * limbs..].chunks_exact_mut(limbs);
                let mut cells = targets.zip(source.chunks_exact(from.limbs));
                cells.all(|(target, source)| self.add_cell(target, source, label.weight))
            }
            Algebra::Best => {
                let (cell, least) = target.split_at_mut(limbs);
                let score = source[from.limbs] + label.score;
                if from.is_zero(first) {
                    return true;
                }
                if score < least[0] || self.is_zero(cell) {
                    cell.fill(0);
                    least[0] = score;
                }
                score > least[0] || self.add_cell(cell, first, label.weight)
            }
            Algebra::Dual if self.is_float => {
                add_float_dual(target, source, label.weight.to_float(), label.score.into());
                true
            }
            Algebra::Dual => {
                let (total, moment) = target.split_at_mut(limbs);
                let mut gain = SmallVec::<[u64; 8]>::from_slice(&source[from.limbs..]);
                gain.resize(limbs, 0);
                (label.score == 0 || self.add_cell(&mut gain, first, Weight::word(label.score)))
                    && self.add_cell(moment, &gain, label.weight)
                    && self.add_cell(total, first, label.weight)
            }
            Algebra::Greatest => {
                let mut rival = SmallVec::<[u64; 8]>::from_elem(0, limbs);
                let fits = self.add_cell(&mut rival, first, label.weight);
                self.keep_greater(target, &rival);
                fits
            }
        }
    }

    /// Replaces a cell by its rival, if that is greater.
    #[inline(always)]
    pub(super) fn keep_greater(self, cell: &mut [u64], rival: &[u64]) {
        let is_greater = match self.is_float {
            true => Float::read(rival) > Float::read(cell),
            false => rival.iter().rev().gt(cell.iter().rev()),
        };
        if is_greater {
            cell.copy_from_slice(rival);
        }
    }

    /// Adds each of a run of entries, times a label, to the one at its place in another run. Says
    /// whether the sums fit. `LIMBS` is the shape's, so that their loop is unrolled, or zero.
    #[inline(always)]
    pub(crate) fn add_run<const LIMBS: usize>(
        self,
        targets: &mut [u64],
        sources: &[u64],
        label: &Label,
    ) -> bool {
        let (limbs, mut carries) = (if LIMBS == 0 { self.limbs } else { LIMBS }, 0);
        let is_cellwise =
            label.score == 0 && !matches!(self.algebra, Algebra::Best | Algebra::Greatest);
        if is_cellwise && self.is_float {
            let weight = label.weight.to_float();
            for (target, source) in targets.chunks_exact_mut(2).zip(sources.chunks_exact(2)) {
                Float::read(target).multiply_add(Float::read(source), weight).write(target);
            }
        } else if self.is_float && self.algebra == Algebra::Dual {
            let (weight, score) = (label.weight.to_float(), label.score.into());
            for (target, source) in targets.chunks_exact_mut(4).zip(sources.chunks_exact(4)) {
                add_float_dual(target, source, weight, score);
            }
        } else if is_cellwise || self.is_linear() {
            // The terms that a shift moves into the next entry are zero.
            let targets = targets[label.score as usize * limbs..].chunks_exact_mut(limbs);
            let cells = targets.zip(sources.chunks_exact(limbs));
            match label.weight.0.mantissa {
                1 => cells.for_each(|(to, term)| carries |= u64::from(add(to, term))),
                weight => cells.for_each(|(to, term)| carries |= multiply_add(to, term, weight)),
            }
        } else {
            let (shape, stride) = (Self { limbs, ..self }, self.stride());
            let mut entries = targets.chunks_exact_mut(stride).zip(sources.chunks_exact(stride));
            return entries.all(|(target, source)| shape.add_entry(target, shape, source, label));
        }
        carries == 0
    }

    /// As [`Self::add_run`] with a plain label, but `targets` begin as `others`.
    #[inline(always)]
    pub(crate) fn sum_runs<const LIMBS: usize>(
        self,
        targets: &mut [u64],
        others: &[u64],
        sources: &[u64],
    ) -> bool {
        if !self.is_linear() {
            targets.copy_from_slice(others);
            return self.add_run::<LIMBS>(targets, sources, &Label::PLAIN);
        }
        let limbs = if LIMBS == 0 { self.limbs } else { LIMBS };
        let operands = others.chunks_exact(limbs).zip(sources.chunks_exact(limbs));
        let mut overflows = false;
        for (target, (other, source)) in targets.chunks_exact_mut(limbs).zip(operands) {
            overflows |= super::limbs::sum(target, other, source);
        }
        !overflows
    }
}
