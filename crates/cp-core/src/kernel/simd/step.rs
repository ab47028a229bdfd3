//! One step of the search: a batch of nodes at one level each take their lowest value.
//!
//! Everything here is inlined into one function for each instruction set.

use super::isa::{BATCH, BLOCK, Bytes, Isa, SHUFFLE_ENTRIES};
use super::program::{Binary, Instruction, Level, Op, Place, Table};
use std::cell::Cell;

/// A bit for each lane of a batch.
pub(super) type LaneSet = [u128; BATCH / BLOCK];

/// The work of one step.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) level: &'a Level,
    pub(super) tables: &'a [u8],
    /// A block of ones, then a block of zeros.
    pub(super) ramp: &'a [Cell<u8>],
    /// By [`Place`], each from the first node of the batch.
    pub(super) rows: &'a [&'a Bytes<BATCH>],
    /// The next level's queue, from its first free place.
    pub(super) children: &'a [Cell<u8>],
    /// Bytes from one of its columns to the next.
    pub(super) stride: usize,
    /// How many nodes the batch has.
    pub(super) count: usize,
    /// The lanes whose children are wanted: all, unless the tree is being sampled.
    pub(super) wanted: LaneSet,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// Parents with values left, now at the start of the batch.
    pub(super) stayed: usize,
    /// Children that passed their checks, and those of them that were wanted and queued.
    pub(super) born: usize,
    pub(super) children: usize,
    pub(super) solutions: u64,
}

#[inline(always)]
fn block_of(row: &Bytes<BATCH>, block: usize) -> &Bytes<BLOCK> {
    &row.as_chunks().0[block]
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub(super) fn run<I: Isa>(self, isa: I) -> Outcome {
        let (level, blocks) = (self.level, self.blocks());
        let mut outcome = Outcome::default();
        // The loop over one or two planes unrolls, and its values then fit the registers.
        let more = match level.branch_planes {
            0 => LaneSet::default(),
            1 => self.choose(isa, 1),
            2 => self.choose(isa, 2),
            planes => self.choose(isa, planes),
        };
        for instruction in &level.instructions {
            self.execute(isa, instruction);
        }
        let mut survivors = LaneSet::default();
        for (block, survivors) in survivors[..blocks].iter_mut().enumerate() {
            let alive = self.check(isa, block);
            if let Some(tally) = level.tally {
                let counts = self.read(isa, tally, block);
                let lost = isa.and(counts, isa.where_zero(alive));
                outcome.solutions += isa.sum(isa.xor(counts, lost));
            } else {
                let lanes = isa.nonzero(alive);
                outcome.born += lanes.count_ones() as usize;
                *survivors = lanes & self.wanted[block];
            }
        }
        // Children first: they copy the parents' unchanged columns.
        for (block, &lanes) in survivors[..blocks].iter().enumerate().filter(|each| *each.1 != 0) {
            let (selection, mut to) = (isa.select(lanes), outcome.children);
            for &place in &level.passed {
                let column = self.children[to..to + BLOCK].try_into().expect("it is one block");
                isa.pack(&selection, block_of(self.row(place), block), column);
                to += self.stride;
            }
            outcome.children += lanes.count_ones() as usize;
        }
        for (block, &lanes) in more[..blocks].iter().enumerate().filter(|each| *each.1 != 0) {
            if (outcome.stayed, lanes) != (block * BLOCK, u128::MAX) {
                let (selection, stayed) = (isa.select(lanes), outcome.stayed.min(BATCH - BLOCK));
                for row in &self.rows[..level.columns] {
                    let to =
                        row[stayed..].first_chunk().expect("a block fits behind those that stayed");
                    isa.pack(&selection, block_of(row, block), to);
                }
            }
            outcome.stayed += lanes.count_ones() as usize;
        }
        outcome
    }

    #[inline(always)]
    fn blocks(&self) -> usize {
        self.count.div_ceil(BLOCK).min(BATCH / BLOCK)
    }

    #[inline(always)]
    fn row(&self, place: Place) -> &'a Bytes<BATCH> {
        self.rows[usize::from(place.0)]
    }

    #[inline(always)]
    fn read<I: Isa>(&self, isa: I, place: Place, block: usize) -> I::Block {
        isa.load(block_of(self.row(place), block))
    }

    /// All ones in the lanes of a block that hold a node.
    #[inline(always)]
    fn occupied<I: Isa>(&self, isa: I, block: usize) -> I::Block {
        let empty = (BLOCK * (block + 1)).saturating_sub(self.count);
        isa.load(self.ramp[empty..].first_chunk().expect("a block has some node"))
    }

    /// Takes the lowest value out of each node's branching domain, and puts its index in the
    /// first temporary row. Returns the nodes that have values left.
    #[inline(always)]
    fn choose<I: Isa>(&self, isa: I, planes: usize) -> LaneSet {
        let mut more = LaneSet::default();
        for (block, more) in more[..self.blocks()].iter_mut().enumerate() {
            let (mut index, mut left, mut borrow) = (isa.splat(0), isa.splat(0), isa.splat(!0));
            // Subtracting one, plane by plane, clears the lowest bit and sets those below it.
            for plane in &self.rows[..planes] {
                let bytes = block_of(plane, block);
                let values = isa.load(bytes);
                let less = isa.add(values, borrow);
                let rest = isa.and(values, less);
                isa.store(bytes, rest);
                left = isa.or(left, rest);
                index = isa.add(index, isa.count_ones(isa.xor(less, rest)));
                borrow = isa.and(borrow, isa.where_zero(values));
            }
            isa.store(block_of(self.rows[self.level.columns], block), index);
            *more = isa.nonzero(isa.and(left, self.occupied(isa, block)));
        }
        more
    }

    /// Not zero in the lanes that pass every check of the level.
    #[inline(always)]
    fn check<I: Isa>(&self, isa: I, block: usize) -> I::Block {
        let (mut alive, mut checks) = (self.occupied(isa, block), self.level.checks.iter());
        while let Some(&([a, b], mut ends_check)) = checks.next() {
            let mut any = isa.or(self.read(isa, a, block), self.read(isa, b, block));
            while !ends_check && let Some(&([a, b], is_last)) = checks.next() {
                any = isa.or(any, isa.or(self.read(isa, a, block), self.read(isa, b, block)));
                ends_check = is_last;
            }
            alive = isa.min(alive, any);
        }
        alive
    }

    #[inline(always)]
    fn table(&self, table: Table) -> &'a [u8; SHUFFLE_ENTRIES] {
        self.tables[table.start as usize..].first_chunk().expect("the tables end with padding")
    }

    #[inline(always)]
    fn execute<I: Isa>(&self, isa: I, instruction: &Instruction) {
        let (args, out, blocks) = (&instruction.args[..], self.row(instruction.out), self.blocks());
        // Stores the body's value in each block, with the named arguments loaded.
        macro_rules! each_block {
            ($block:ident $(, $arg:ident = $at:literal)* => $body:expr) => {{
                $(let $arg = self.row(args[$at]);)*
                for $block in 0..blocks {
                    $(let $arg = isa.load(block_of($arg, $block));)*
                    isa.store(block_of(out, $block), $body);
                }
            }};
        }
        match instruction.op {
            Op::Constant(byte) => each_block!(block => isa.splat(byte)),
            Op::Given(table) => each_block!(block => isa.splat(self.table(table)[0])),
            Op::Lookup(table) | Op::LookupGiven(table) => {
                let (entries, len) = (self.table(table), table.len as usize);
                each_block!(block, index = 0 => isa.lookup(entries, len, index));
            }
            // The commonest operation by far gets a loop that knows its table is short.
            Op::Narrow(table) if table.len <= 16 => {
                let entries = self.table(table);
                each_block!(block, set = 0, index = 1 => isa.and(set, isa.lookup(entries, 16, index)));
            }
            Op::Narrow(table) => {
                let (entries, len) = (self.table(table), table.len as usize);
                each_block!(block, set = 0, index = 1 => isa.and(set, isa.lookup(entries, len, index)));
            }
            Op::Gather { table, stride } => {
                let entries = &self.tables[table.range()];
                gather(entries, stride, self.row(args[0]), self.row(args[1]), &out[..self.count]);
            }
            Op::Binary(Binary::And) => each_block!(block, a = 0, b = 1 => isa.and(a, b)),
            Op::Binary(Binary::Add) => each_block!(block, a = 0, b = 1 => isa.add(a, b)),
            Op::Binary(Binary::Monus) => each_block!(block, a = 0, b = 1 => isa.monus(a, b)),
            Op::Binary(Binary::Min) => each_block!(block, a = 0, b = 1 => isa.min(a, b)),
            Op::Binary(Binary::AddCarry) => each_block!(block, a = 0, b = 1 => {
                isa.add(a, isa.min(isa.monus(b, isa.splat(127)), isa.splat(1)))
            }),
            Op::Replace => each_block!(block, value = 0, old = 1, new = 2 => {
                isa.xor(value, isa.and(isa.where_zero(isa.xor(value, old)), isa.xor(value, new)))
            }),
            Op::Exclude => each_block!(block, set = 0, others = 1, spare = 2 => {
                let is_tight = isa.where_zero(isa.monus(spare, isa.splat(1)));
                isa.xor(set, isa.and(isa.and(set, others), is_tight))
            }),
            Op::Union => each_block!(block => {
                let mut union = isa.splat(0);
                for &arg in args {
                    union = isa.or(union, self.read(isa, arg, block));
                }
                union
            }),
            Op::Size { beyond } => each_block!(block => {
                let mut size = isa.splat(0);
                for &arg in args {
                    size = isa.add(size, isa.count_ones(self.read(isa, arg, block)));
                }
                isa.monus(size, isa.splat(beyond))
            }),
            Op::Lowest => each_block!(block => {
                let (mut index, mut borrow) = (isa.splat(0), isa.splat(!0));
                for &arg in args {
                    let values = self.read(isa, arg, block);
                    let less = isa.add(values, borrow);
                    index = isa.add(index, isa.count_ones(isa.xor(less, isa.and(values, less))));
                    borrow = isa.and(borrow, isa.where_zero(values));
                }
                index
            }),
            Op::Choice => unreachable!("the step makes the choice itself"),
        }
    }
}

/// A lookup in a table too large for shuffles, a lane at a time.
fn gather(entries: &[u8], stride: u16, rows: &[Cell<u8>], columns: &[Cell<u8>], out: &[Cell<u8>]) {
    for ((out, row), column) in out.iter().zip(rows).zip(columns) {
        let at = usize::from(row.get()) * usize::from(stride) + usize::from(column.get());
        // A lane that has failed a check may hold any index.
        out.set(entries[at.min(entries.len() - 1)]);
    }
}
