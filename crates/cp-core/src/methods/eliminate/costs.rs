//! What a contraction takes, and what a whole tree of them is expected to.
//!
//! A forecast takes the zeros of two tables to be independent. Dense tables give a bound beside it.

use super::network::{MOST_SCORE, Network};
use super::pairs::HASHED_BYTES;
use super::patterns::{self, MOST_AXES};
use super::table::{Axis, assignments, union};
use super::tree::{Source, Tree};
use crate::algebra::{Algebra, EXACT_BITS, Goal, Shape, rounded_bits};
use crate::base::costs::{
    CONTRACTION_NANOS, DENSE_CELL_NANOS, DOUBLE_PRODUCT_NANOS, FACTOR_ROW_NANOS, FRESH_BYTE_NANOS,
    PACKED_PRODUCT_NANOS, SPARSE_ENTRY_NANOS, SPARSE_PAIR_NANOS, WORD_PRODUCT_NANOS,
};

/// The most assignments that an index can number.
const MOST_ASSIGNMENTS: f64 = (1_u64 << 62) as f64;
/// Few patterns have more blocks, however many values there are.
const USUAL_BLOCKS: f64 = 5.0;
/// A backward pass has two contractions for each of the forward one.
pub(super) const PASSES_FOR_MARGINALS: f64 = 3.0;

/// One product of entries, which takes so many products of words unless they are doubles.
pub(super) fn product_nanos(word_products: Option<f64>) -> f64 {
    word_products
        .map_or(DOUBLE_PRODUCT_NANOS, |words| PACKED_PRODUCT_NANOS + words * WORD_PRODUCT_NANOS)
}

/// The size of a contraction.
pub(super) struct Extent {
    /// The assignments of all its axes, of the result's, and of each operand's.
    pub(super) union: f64,
    pub(super) kept: f64,
    pub(super) operands: [f64; 2],
    pub(super) nonzero: [f64; 2],
    /// The words of a sum.
    pub(super) stride: f64,
    pub(super) product_nanos: f64,
}

impl Extent {
    /// How many products are likely not to be zero.
    fn pairs(&self) -> f64 {
        self.union * (self.nonzero[0] / self.operands[0]) * (self.nonzero[1] / self.operands[1])
    }

    pub(super) fn dense_nanos(&self) -> f64 {
        self.union * self.product_nanos + self.kept * self.stride * DENSE_CELL_NANOS
    }

    pub(super) fn sparse_nanos(&self) -> f64 {
        (self.nonzero[0] + self.nonzero[1]) * SPARSE_ENTRY_NANOS
            + self.pairs() * (SPARSE_PAIR_NANOS + self.product_nanos)
    }
}

/// What a table is expected to be like.
#[derive(Clone, Copy)]
struct Profile {
    assignments: f64,
    nonzero: f64,
    /// Of an exact number that is not zero.
    bits: f64,
    /// The cells of an entry, if it is packed whatever its size.
    cells: Option<f64>,
    bytes: f64,
}

impl Profile {
    /// The words of an entry, unless it is a double.
    fn stride(&self, base: Shape) -> Option<f64> {
        let limbs = if base.is_float { 2.0 } else { (self.bits / 64.0).floor() + 1.0 };
        let is_packed =
            self.cells.is_some() || !base.is_float && self.bits + 4.0 > EXACT_BITS as f64;
        is_packed.then(|| limbs * self.cells.unwrap_or(1.0))
    }
}

/// Times are for all slices together.
#[derive(Default)]
pub(super) struct Estimate {
    /// It is infinite if the tree cannot be run.
    pub(super) nanos: f64,
    /// With dense tables throughout.
    pub(super) bound: f64,
    /// The most bytes at once.
    pub(super) peak: f64,
    /// For each node, its bytes, and the share of a slice's time that has passed once it is made.
    pub(super) bytes: Vec<f64>,
    pub(super) shares: Vec<f64>,
}

impl Estimate {
    pub(super) fn new(network: &Network, tree: &Tree, goal: &Goal) -> Self {
        let (base, patterns) = (network.base, tree.interchangeable.map(patterns::counts));
        let size = |axes: &[Axis]| match &patterns {
            Some(_) if axes.len() > MOST_AXES => f64::INFINITY,
            Some(counts) => counts[axes.len()],
            None => assignments(axes),
        };
        let (mut all, mut live) = (Self::default(), 0.0);
        let mut profiles = Vec::<Profile>::with_capacity(tree.nodes.len());
        for node in &tree.nodes {
            let kept = size(&node.axes);
            let (profile, nanos, bound) = match node.source {
                Source::Factor(factor) => {
                    let factor = &network.factors[factor];
                    let whole: f64 = factor.scope.iter().map(|&v| network.size(v) as f64).product();
                    let rows = factor.cells.len() as f64;
                    let mut density = rows / whole;
                    if tree.interchangeable.is_some() {
                        density = density.powf((network.size(0) as f64 / USUAL_BLOCKS).max(1.0));
                    }
                    let nonzero = kept * density;
                    let bytes = nonzero * (8.0 + factor.cells.bytes() as f64 / rows.max(1.0));
                    let cells = factor.cells.packed_shape().map(|shape| shape.cells as f64);
                    let bits = factor.cells.bits() as f64 - 1.0;
                    let nanos = rows * FACTOR_ROW_NANOS;
                    (Profile { assignments: kept, nonzero, bits, cells, bytes }, nanos, nanos)
                }
                Source::Contraction(children) => {
                    let [left, right] = children.map(|child| &tree.nodes[child].axes);
                    let union = size(&union(left, right));
                    let operands = children.map(|child| profiles[child]);
                    let (mut profile, extent) = contracted(base, operands, union, kept);
                    if node.only_tests {
                        profile.bits = 0.0;
                    } else if tree.rounds(goal) && base.algebra == Algebra::Total {
                        profile.bits = rounded_bits(profile.bits);
                    }
                    let dense =
                        if patterns.is_some() { f64::INFINITY } else { extent.dense_nanos() };
                    if extent.sparse_nanos() < dense {
                        profile.bytes = profile.nonzero * (HASHED_BYTES + 8.0 * extent.stride);
                    }
                    (profile, dense.min(extent.sparse_nanos()), dense)
                }
            };
            if kept > MOST_ASSIGNMENTS || nanos.is_nan() || profile.cells > Some(MOST_SCORE as f64)
            {
                return Self { nanos: f64::INFINITY, bound: f64::INFINITY, ..Self::default() };
            }
            all.nanos += CONTRACTION_NANOS + nanos;
            all.bound += CONTRACTION_NANOS + bound;
            live += profile.bytes;
            all.peak = all.peak.max(live);
            if let (Source::Contraction(children), Goal::Total) = (node.source, goal) {
                live -= children.iter().map(|&child| profiles[child].bytes).sum::<f64>();
            }
            all.shares.push(all.nanos);
            all.bytes.push(profile.bytes);
            profiles.push(profile);
        }
        all.shares.iter_mut().for_each(|share| *share /= all.nanos);
        let passes = if tree.goes_backward(goal) { PASSES_FOR_MARGINALS } else { 1.0 };
        if passes > 1.0 {
            all.peak += 2.0 * all.bytes.iter().copied().fold(0.0, f64::max);
        }
        // Tables that are freed leave their pages to later ones.
        let fresh =
            all.peak * FRESH_BYTE_NANOS * if *goal == Goal::Total { 1.0 } else { tree.slices };
        all.nanos = all.nanos * passes * tree.slices + fresh;
        all.bound = all.bound * passes * tree.slices + fresh;
        all
    }
}

/// The result, as a dense table, of a contraction with so many assignments in all and kept.
fn contracted(base: Shape, operands: [Profile; 2], union: f64, kept: f64) -> (Profile, Extent) {
    let [left, right] = operands;
    let mut extent = Extent {
        union,
        kept,
        operands: operands.map(|own| own.assignments),
        nonzero: operands.map(|own| own.nonzero),
        stride: 1.0,
        product_nanos: 0.0,
    };
    // A table that is not all zero has a cell, whatever the odds.
    let pairs = extent.pairs().max(1.0);
    let nonzero = if union == kept { pairs } else { -kept * (-pairs / kept).exp_m1() }.min(kept);
    let [a, b] = operands.map(|own| own.cells.unwrap_or(1.0));
    let cells = if base.algebra == Algebra::Polynomial { a + b - 1.0 } else { a.max(b) };
    let cells = left.cells.or(right.cells).and(Some(cells));
    let bits = left.bits + right.bits + (pairs / nonzero).log2();
    let mut profile = Profile { assignments: kept, nonzero, bits, cells, bytes: 0.0 };
    let [a, b] = operands.map(|own| own.stride(base).unwrap_or(1.0));
    extent.stride = profile.stride(base).unwrap_or(1.0);
    extent.product_nanos = product_nanos(profile.stride(base).and(Some(a * b)));
    profile.bytes = kept * extent.stride * 8.0;
    (profile, extent)
}
