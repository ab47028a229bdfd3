//! What the kernel runs: for each level of the tree, straight-line code over rows of bytes.
//!
//! A row holds one byte of each node. A value is its index in its variable's numbering, and a set
//! of values is cut into *planes* of eight.

use crate::base::costs::VECTOR_NANOS;
use smallvec::SmallVec;
use std::ops::Range;

/// A run of [`Program::tables`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Table {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl Table {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    And,
    /// Wraps.
    Add,
    /// Subtraction that stops at zero.
    Monus,
    Min,
    /// Adds the top bit of the second argument to the first.
    AddCarry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(u8),
    /// The table's one entry, which the state being counted supplies.
    Given(Table),
    /// The index of the value that the level branches on.
    Choice,
    /// `table[index]`
    Lookup(Table),
    /// `table[index]`, in a table that the state being counted supplies.
    LookupGiven(Table),
    /// `set & table[index]`
    Narrow(Table),
    /// `table[row * stride + column]`, for a table of any size.
    Gather {
        table: Table,
        stride: u16,
    },
    Binary(Binary),
    /// `if value == old { new } else { value }`
    Replace,
    /// `set` without `others` if `spare` is at most 1, and otherwise `set`.
    Exclude,
    /// The bitwise or of the arguments.
    Union,
    /// How many more than `beyond` bits the arguments have, or zero.
    Size {
        beyond: u8,
    },
    /// The index of the lowest bit in the set whose planes are the arguments.
    Lowest,
}

/// A row of one level: its queue's columns come first, and then the temporary rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(pub(crate) u16);

pub(crate) struct Instruction {
    pub(crate) op: Op,
    pub(crate) args: SmallVec<[Place; 4]>,
    pub(crate) out: Place,
}

/// What happens to the nodes at one depth.
#[derive(Default)]
pub(crate) struct Level {
    /// How many bytes a waiting node has.
    pub(crate) columns: usize,
    /// How many temporary rows it uses. The first holds the index chosen.
    pub(crate) temporaries: usize,
    /// The first columns are the planes of the domain to branch on, which is not empty. The
    /// root level has none, and gives each node one child.
    pub(crate) branch_planes: usize,
    pub(crate) instructions: Vec<Instruction>,
    /// Groups of pairs of rows, the last pair of each marked. A child needs a bit in every group.
    pub(crate) checks: Vec<([Place; 2], bool)>,
    /// The rows that become the next level's columns.
    pub(crate) passed: Vec<Place>,
    /// At the last level of a count, how many solutions each child stands for.
    pub(crate) tally: Option<Place>,
}

impl Level {
    /// About how many nanoseconds one node takes to try one value, with 256-bit vectors.
    pub(crate) fn cost(&self) -> f64 {
        let units = |instruction: &Instruction| match instruction.op {
            Op::Lookup(table) | Op::LookupGiven(table) | Op::Narrow(table) => {
                1 + table.len.div_ceil(16) as usize
            }
            Op::Gather { .. } => 48,
            Op::Size { .. } | Op::Lowest => 3 * instruction.args.len(),
            Op::Union => instruction.args.len().div_ceil(2),
            _ => 1 + instruction.args.len() / 2,
        };
        let per_vector = 30
            + 4 * self.branch_planes
            + self.instructions.iter().map(units).sum::<usize>()
            + 2 * self.checks.len()
            + 3 * (self.columns + self.passed.len());
        per_vector as f64 * VECTOR_NANOS / 32.0
    }
}

/// How the domain of one variable, in the state being counted, reaches the program.
pub(crate) enum Input {
    /// One of its planes, as the table's one entry.
    Plane { slot: usize, plane: usize, table: Table },
    /// Whether it meets each of the sets, as the table's entries.
    Meets { slot: usize, sets: Vec<u64>, table: Table },
}

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) levels: Vec<Level>,
    /// Every table's entries, then padding as long as a shuffle reads.
    pub(crate) tables: Vec<u8>,
    /// The variable and plane in each column of the root level. These may differ within a batch.
    pub(crate) roots: Vec<(usize, usize)>,
    /// Domains that matter only deep in the tree, where carrying them would cost too much.
    /// Only states that agree on them can share a batch.
    pub(crate) inputs: Vec<Input>,
}

impl Program {
    /// The entries that the inputs' tables have for these domains, end to end.
    pub(crate) fn settings(&self, domains: &[u64]) -> Vec<u8> {
        let mut entries = Vec::new();
        for input in &self.inputs {
            match input {
                Input::Plane { slot, plane, .. } => {
                    entries.push(domains[*slot].to_le_bytes()[*plane])
                }
                Input::Meets { slot, sets, .. } => {
                    entries.extend(sets.iter().map(|set| u8::from(set & domains[*slot] != 0)));
                }
            }
        }
        entries
    }

    /// The root node for these domains.
    pub(crate) fn root(&self, domains: &[u64]) -> impl Iterator<Item = u8> {
        self.roots.iter().map(|&(slot, plane)| domains[slot].to_le_bytes()[plane])
    }
}
