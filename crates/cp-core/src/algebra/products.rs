//! Products of packed values.

use super::limbs::multiply_add_into;
use super::{Algebra, Float, Shape};
use crate::base::Stop;
use smallvec::SmallVec;

/// A product of two entries with so many pairs of words is long enough to poll within.
const LONG_PRODUCT: usize = 1 << 12;

/// It adds an entry of one operand, times an entry of the other, to an entry of the result.
#[derive(Clone, Copy, Default)]
pub(crate) struct Product {
    pub(crate) left: u32,
    pub(crate) right: u32,
    pub(crate) sum: u32,
}

/// Entries of one shape, whose cells use only their first limbs.
#[derive(Clone, Copy)]
pub(super) struct Entries<'w> {
    pub(super) shape: Shape,
    pub(super) used: usize,
    pub(super) words: &'w [u64],
}

impl<'w> Entries<'w> {
    #[inline(always)]
    fn cell(self, entry: u32, cell: usize) -> &'w [u64] {
        &self.words[entry as usize * self.shape.stride() + cell * self.shape.limbs..][..self.used]
    }

    #[inline(always)]
    fn score(self, entry: u32) -> u64 {
        self.words[entry as usize * self.shape.stride() + self.shape.limbs]
    }
}

impl Shape {
    /// Adds the products to `sums`, which have this shape and must hold them.
    pub(super) fn add_products(
        self,
        sums: &mut [u64],
        [left, right]: [Entries; 2],
        products: &[Product],
        stop: &Stop,
    ) {
        if self.algebra == Algebra::Total && !self.is_float {
            // With their lengths known, the compiler unrolls the loops over limbs.
            match (left.used, right.used, self.limbs) {
                (1, 1, 1) => return add_short::<1, 1, 1>(sums, left, right, products),
                (1, 1, 2) => return add_short::<1, 1, 2>(sums, left, right, products),
                (1, 2, 2) => return add_short::<1, 2, 2>(sums, left, right, products),
                (2, 1, 2) => return add_short::<2, 1, 2>(sums, left, right, products),
                _ => {}
            }
        }
        let is_long = left.shape.stride() * right.shape.stride() > LONG_PRODUCT;
        let (limbs, stride) = (self.limbs, self.stride());
        for product in products {
            let target = &mut sums[product.sum as usize * stride..][..stride];
            let a = |cell| left.cell(product.left, cell);
            let b = |cell| right.cell(product.right, cell);
            match self.algebra {
                Algebra::Total if !is_long => self.add_product(target, a(0), b(0)),
                Algebra::Total | Algebra::Polynomial => {
                    for low in (0..left.shape.cells).filter(|&low| !self.is_zero(a(low))) {
                        if is_long && stop.poll() {
                            return;
                        }
                        let targets = target[low * limbs..].chunks_exact_mut(limbs);
                        for (target, high) in targets.zip(0..right.shape.cells) {
                            self.add_product(target, a(low), b(high));
                        }
                    }
                }
                _ if self.is_zero(a(0)) || self.is_zero(b(0)) => {}
                Algebra::Dual => {
                    let (total, moment) = target.split_at_mut(limbs);
                    self.add_product(total, a(0), b(0));
                    self.add_product(moment, a(0), b(1));
                    self.add_product(moment, a(1), b(0));
                }
                Algebra::Best => {
                    let (cell, least) = target.split_at_mut(limbs);
                    let score = left.score(product.left) + right.score(product.right);
                    if score < least[0] || self.is_zero(cell) {
                        cell.fill(0);
                        least[0] = score;
                    }
                    if score == least[0] {
                        self.add_product(cell, a(0), b(0));
                    }
                }
                Algebra::Greatest => {
                    let mut rival = SmallVec::<[u64; 8]>::from_elem(0, limbs);
                    self.add_product(&mut rival, a(0), b(0));
                    self.keep_greater(target, &rival);
                }
            }
        }
    }

    /// Adds the product of two cells to a third.
    #[inline(always)]
    fn add_product(self, target: &mut [u64], a: &[u64], b: &[u64]) {
        if self.is_float {
            Float::read(target).multiply_add(Float::read(a), Float::read(b)).write(target);
        } else {
            add_natural_product(target, a, b);
        }
    }
}

/// The sum fits, so the limbs of the longer factor that lie beyond the target are zero.
#[inline(always)]
fn add_natural_product(target: &mut [u64], a: &[u64], b: &[u64]) {
    let (shorter, longer) = if a.len() < b.len() { (a, b) } else { (b, a) };
    for (place, &limb) in shorter.iter().enumerate().filter(|limb| *limb.1 > 0) {
        let Some(target) = target.get_mut(place..) else { return };
        let within = longer.len().min(target.len());
        multiply_add_into(target, &longer[..within], limb);
    }
}

#[inline(never)]
fn add_short<const LEFT: usize, const RIGHT: usize, const SUM: usize>(
    sums: &mut [u64],
    left: Entries,
    right: Entries,
    products: &[Product],
) {
    let sums = sums.as_chunks_mut::<SUM>().0;
    for product in products {
        let a = &left.words[product.left as usize * left.shape.limbs..][..LEFT];
        let b = &right.words[product.right as usize * right.shape.limbs..][..RIGHT];
        let target = &mut sums[product.sum as usize];
        let sum = wide(target).wrapping_add(wide(a).wrapping_mul(wide(b)));
        target.copy_from_slice(&[sum as u64, (sum >> 64) as u64][..SUM]);
    }
}

#[inline(always)]
fn wide(limbs: &[u64]) -> u128 {
    u128::from(limbs[0]) | u128::from(limbs.get(1).copied().unwrap_or(0)) << 64
}
