//! The contraction of dense tables.
//!
//! The least significant axes make a *block*. Each operand is a series of blocks of its own axes, and
//! one that lacks some is spread out to them all. So the inner loop runs over three plain arrays.

use super::table::{Axis, Contraction, assignments};
use crate::algebra::{Operands, Product};
use crate::base::Stop;
use crate::structure::threads::share_jobs;

/// A block takes axes until it has the first number of cells, and then while it stays within the second.
const BLOCK_CELLS: (usize, usize) = (48, 512);
/// How many spread blocks an operand remembers. It is prime, so that no stride defeats it.
const SLOTS: usize = 61;
/// So many terms are summed apart, which keeps the rounding of a long sum small.
const TERMS_PER_PARTIAL_SUM: usize = 1024;
const BLOCKS_PER_POLL: usize = 256;
const PARTS_PER_THREAD: usize = 8;

/// An axis outside the block.
#[derive(Clone, Copy)]
struct Wheel {
    size: usize,
    /// By how many of its blocks each operand moves.
    steps: [usize; 2],
    digit: usize,
}

/// Goes through the assignments of some axes, the least significant first.
#[derive(Clone, Default)]
struct Odometer {
    wheels: Vec<Wheel>,
    blocks: [usize; 2],
}

impl Odometer {
    /// Goes from the first assignment to this one.
    fn seek(&mut self, mut index: usize) {
        for wheel in &mut self.wheels {
            (wheel.digit, index) = (index % wheel.size, index / wheel.size);
            self.blocks = [0, 1].map(|side| self.blocks[side] + wheel.digit * wheel.steps[side]);
        }
    }

    /// Says whether there was a next one. If not, it is at the first again.
    #[inline]
    fn advance(&mut self) -> bool {
        for Wheel { size, steps, digit } in &mut self.wheels {
            if *digit + 1 < *size {
                *digit += 1;
                self.blocks = [self.blocks[0] + steps[0], self.blocks[1] + steps[1]];
                return true;
            }
            self.blocks = [self.blocks[0] - *digit * steps[0], self.blocks[1] - *digit * steps[1]];
            *digit = 0;
        }
        false
    }
}

struct Loops {
    /// For each cell of the block, its place in the blocks of the operands and of the result.
    block: Vec<Product>,
    /// The cells of those three blocks.
    lens: [usize; 3],
    kept: Odometer,
    summed: Odometer,
}

impl Loops {
    fn new(contraction: &Contraction) -> Self {
        let Contraction { operands: [left, right], union, kept, .. } = contraction;
        let tables: [&[Axis]; 3] = [&left.axes, &right.axes, kept];
        let mut axes = union.iter().rev().peekable();
        let (mut block, mut lens) = (vec![Product::default()], [1; 3]);
        while let Some(axis) = axes.next_if(|axis| {
            block.len() < BLOCK_CELLS.0 || block.len() * axis.size as usize <= BLOCK_CELLS.1
        }) {
            let [left, right, sum] = steps(axis, tables, &mut lens).map(|step| step as u32);
            let inner = block.len();
            for at in 0..inner * (axis.size as usize - 1) {
                let own = block[at];
                let (left, right, sum) = (own.left + left, own.right + right, own.sum + sum);
                block.push(Product { left, right, sum });
            }
        }
        let (mut kept, mut summed, mut blocks) = (Odometer::default(), Odometer::default(), [1; 3]);
        for axis in axes {
            let [left, right, sum] = steps(axis, tables, &mut blocks);
            let wheel = Wheel { size: axis.size as usize, steps: [left, right], digit: 0 };
            if sum > 0 { &mut kept } else { &mut summed }.wheels.push(wheel);
        }
        Self { block, lens, kept, summed }
    }

    /// Fills blocks of the result, from the one with this number on.
    fn fill(&self, operands: &Operands, first: usize, sums: &mut [u64], stop: &Stop) {
        let (mut kept, mut summed) = (self.kept.clone(), self.summed.clone());
        kept.seek(first);
        let mut doubles = Doubles::new(self, operands);
        let mut done = 0;
        for target in sums.chunks_exact_mut(self.lens[2] * operands.stride()) {
            target.fill(0);
            let mut has_more = true;
            while has_more {
                let blocks = [kept.blocks[0] + summed.blocks[0], kept.blocks[1] + summed.blocks[1]];
                has_more = summed.advance();
                if let Some(doubles) = &mut doubles {
                    doubles.add(self, blocks, target, !has_more);
                } else {
                    let firsts = [0, 1].map(|side| blocks[side] * self.lens[side]);
                    operands.add_products(target, firsts, &self.block, stop);
                }
                done += 1;
                if done % BLOCKS_PER_POLL == 0 && stop.poll() {
                    return;
                }
            }
            kept.advance();
        }
    }
}

/// The step of an axis in each table, given the `lens` of the less significant ones, which it joins.
fn steps(axis: &Axis, tables: [&[Axis]; 3], lens: &mut [usize; 3]) -> [usize; 3] {
    [0, 1, 2].map(|at| {
        if !tables[at].contains(axis) {
            return 0;
        }
        lens[at] *= axis.size as usize;
        lens[at] / axis.size as usize
    })
}

/// An operand of doubles, a block at a time.
struct Spreader<'w> {
    words: &'w [u64],
    len: usize,
    /// For each cell of the block, its place in one of the operand's. Empty if they are the same.
    places: Vec<u32>,
    /// The operand's block that each slot holds, and the slots.
    held: Vec<usize>,
    slots: Vec<u64>,
}

impl<'w> Spreader<'w> {
    fn new(words: &'w [u64], len: usize, places: impl ExactSizeIterator<Item = u32>) -> Self {
        let places: Vec<_> = if places.len() == len { Vec::new() } else { places.collect() };
        let slots = if places.len() > 8 * BLOCK_CELLS.1 { 1 } else { SLOTS.min(words.len() / len) };
        let (held, slots) = (vec![usize::MAX; slots], vec![0; slots * places.len()]);
        Self { words, len, places, held, slots }
    }

    #[inline]
    fn block(&mut self, number: usize) -> &[u64] {
        let own = &self.words[number * self.len..][..self.len];
        if self.places.is_empty() {
            return own;
        }
        let slot = if self.held.len() == 1 { 0 } else { number % SLOTS };
        let spread = &mut self.slots[slot * self.places.len()..][..self.places.len()];
        if std::mem::replace(&mut self.held[slot], number) != number {
            match own {
                [only] => spread.fill(*only),
                _ => {
                    spread.iter_mut().zip(&self.places).for_each(|(to, &at)| *to = own[at as usize])
                }
            }
        }
        spread
    }
}

/// The vectorised loops.
struct Doubles<'w> {
    operands: [Spreader<'w>; 2],
    scale: f64,
    takes_greatest: bool,
    /// For each cell of the block, the sum of the last so many terms.
    partial: Vec<f64>,
    terms: usize,
}

impl<'w> Doubles<'w> {
    fn new(loops: &Loops, operands: &Operands<'w>) -> Option<Self> {
        let ([left, right], scale) = operands.doubles()?;
        let left = Spreader::new(left, loops.lens[0], loops.block.iter().map(|cell| cell.left));
        let right = Spreader::new(right, loops.lens[1], loops.block.iter().map(|cell| cell.right));
        let (partial, takes_greatest) = (vec![0.0; loops.block.len()], operands.takes_greatest);
        Some(Self { operands: [left, right], scale, takes_greatest, partial, terms: 0 })
    }

    /// Adds the product of two blocks. It has reached `target` at the latest when it `is_last`.
    fn add(&mut self, loops: &Loops, blocks: [usize; 2], target: &mut [u64], is_last: bool) {
        if self.takes_greatest {
            self.fold(loops, blocks, target, is_last, |a, b| if a > b { a } else { b });
        } else {
            self.fold(loops, blocks, target, is_last, |a, b| a + b);
        }
    }

    #[inline(always)]
    fn fold(
        &mut self,
        loops: &Loops,
        blocks: [usize; 2],
        target: &mut [u64],
        is_last: bool,
        plus: impl Fn(f64, f64) -> f64,
    ) {
        let Self { operands: [left, right], scale, partial, terms, .. } = self;
        let factors = left.block(blocks[0]).iter().zip(right.block(blocks[1]));
        let products = factors.map(|(&a, &b)| f64::from_bits(a) * f64::from_bits(b));
        let sums = partial.iter_mut().zip(products);
        match terms {
            0 => sums.for_each(|(sum, product)| *sum = product),
            _ => sums.for_each(|(sum, product)| *sum = plus(*sum, product)),
        }
        *terms += 1;
        if !is_last && *terms < TERMS_PER_PARTIAL_SUM {
            return;
        }
        let scale = *scale;
        let add = |to: &mut u64, sum: &f64| *to = plus(f64::from_bits(*to), sum * scale).to_bits();
        *terms = 0;
        if target.len() == partial.len() {
            target.iter_mut().zip(&*partial).for_each(|(to, sum)| add(to, sum));
        } else {
            let cells = loops.block.iter().zip(&*partial);
            cells.for_each(|(cell, sum)| add(&mut target[cell.sum as usize], sum));
        }
    }
}

/// Writes the result's words over `sums`. They are the same on any number of threads.
pub(super) fn contract(
    contraction: &Contraction,
    operands: &Operands,
    threads: usize,
    sums: &mut Vec<u64>,
) {
    let (loops, stop) = (Loops::new(contraction), contraction.stop);
    let cells = assignments(contraction.kept) as usize;
    if sums.capacity() < cells * operands.stride() {
        *sums = vec![0; cells * operands.stride()];
    }
    sums.resize(cells * operands.stride(), 0);
    let blocks = cells / loops.lens[2];
    if threads.min(blocks) <= 1 {
        return loops.fill(operands, 0, sums, stop);
    }
    let each = blocks.div_ceil(threads * PARTS_PER_THREAD);
    let parts = sums.chunks_mut(each * loops.lens[2] * operands.stride()).enumerate();
    // The caller sees for itself whether the run was stopped.
    _ = share_jobs(threads.min(blocks), parts, |(number, part)| {
        loops.fill(operands, number * each, part, stop);
        stop.result()
    });
}
