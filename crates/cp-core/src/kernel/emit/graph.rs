//! Expressions over rows of bytes, simplified as they are built.

use crate::kernel::simd::{Binary, Input, Op, SHUFFLE_ENTRIES, Table};
use foldhash::HashMap;
use smallvec::SmallVec;

/// Lookups up to this long are cheaper to repeat at a deeper level than to carry there.
const CHEAP_LOOKUP: u32 = 32;

/// The result of a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Row(pub(super) u32);

pub(super) type Rows = SmallVec<[Row; 4]>;

pub(super) struct Node {
    pub(super) op: Op,
    pub(super) args: Rows,
    /// The level that computes it, from 1. The columns of a root node are at 0.
    pub(super) level: usize,
}

#[derive(Default)]
pub(super) struct Stage {
    pub(super) branch: Rows,
    /// A child needs a bit set in each of these.
    pub(super) checks: Vec<Rows>,
}

#[derive(Default)]
pub(super) struct Graph {
    /// Arguments come before their users. Many nodes are never needed.
    pub(super) nodes: Vec<Node>,
    pub(super) stages: Vec<Stage>,
    pub(super) tables: Vec<u8>,
    /// The slot and plane of each node at level 0.
    pub(super) roots: Vec<(Row, usize, usize)>,
    pub(super) inputs: Vec<Input>,
    /// The nodes of the current level.
    known: HashMap<(Op, Rows), Row>,
    known_tables: HashMap<Vec<u8>, Table>,
}

impl Graph {
    /// Opens a level that branches on a set, and returns the index chosen.
    pub(super) fn open_level(&mut self, branch: &[Row]) -> Row {
        let branch = branch.iter().map(|&plane| self.here(plane)).collect();
        self.stages.push(Stage { branch, checks: Vec::new() });
        self.known.clear();
        self.push(Op::Choice, Rows::new())
    }

    /// If the last level branches and checks nothing, removes it and returns its set.
    pub(super) fn drop_idle_level(&mut self) -> Option<Rows> {
        let stage =
            self.stages.pop_if(|stage| stage.checks.is_empty() && !stage.branch.is_empty())?;
        self.known.clear();
        Some(stage.branch)
    }

    /// Lets only those children live that have a bit set in one of the rows.
    pub(super) fn require(&mut self, any: &[Row]) {
        if any.iter().all(|&row| self.value(row).is_none_or(|byte| byte == 0)) {
            let mut any: Rows =
                any.iter().copied().filter(|&row| self.value(row).is_none()).collect();
            if any.is_empty() {
                any.push(self.constant(0));
            }
            let any = any.into_iter().map(|row| self.here(row)).collect();
            self.stages.last_mut().expect("a level is open").checks.push(any);
        }
    }

    pub(super) fn node(&self, row: Row) -> &Node {
        &self.nodes[row.0 as usize]
    }

    pub(super) fn value(&self, row: Row) -> Option<u8> {
        match self.node(row).op {
            Op::Constant(byte) => Some(byte),
            _ => None,
        }
    }

    fn push(&mut self, op: Op, args: Rows) -> Row {
        self.nodes.push(Node { op, args, level: self.stages.len() });
        Row(self.nodes.len() as u32 - 1)
    }

    /// Applies an operation as it is, unless this level has done so already.
    pub(super) fn apply(&mut self, op: Op, args: &[Row]) -> Row {
        let key = (op, args.iter().map(|&arg| self.here(arg)).collect::<Rows>());
        self.known.get(&key).copied().unwrap_or_else(|| {
            let row = self.push(op, key.1.clone());
            self.known.insert(key, row);
            row
        })
    }

    /// The same bytes, computed again at this level if that is cheap.
    pub(super) fn here(&mut self, row: Row) -> Row {
        let node = self.node(row);
        let cheap = match node.op {
            Op::Constant(_) | Op::Given(_) => true,
            Op::Lookup(table) => table.len <= CHEAP_LOOKUP,
            _ => false,
        };
        if cheap && node.level < self.stages.len() {
            self.apply(node.op, &node.args.clone())
        } else {
            row
        }
    }

    fn new_table(&mut self, entries: &[u8]) -> Table {
        let table = Table { start: self.tables.len() as u32, len: entries.len() as u32 };
        self.tables.extend(entries);
        table
    }

    fn table(&mut self, entries: &[u8]) -> Table {
        self.known_tables.get(entries).copied().unwrap_or_else(|| {
            let table = self.new_table(entries);
            self.known_tables.insert(entries.to_vec(), table);
            table
        })
    }

    pub(super) fn constant(&mut self, byte: u8) -> Row {
        self.apply(Op::Constant(byte), &[])
    }

    /// A plane of a slot's domain in the state being counted, carried from the root.
    pub(super) fn root(&mut self, slot: usize, plane: usize) -> Row {
        let row = self.push(Op::Choice, Rows::new());
        self.nodes[row.0 as usize].level = 0;
        self.roots.push((row, slot, plane));
        row
    }

    /// The same, but equal in every lane.
    pub(super) fn given(&mut self, slot: usize, plane: usize) -> Row {
        let table = self.new_table(&[0]);
        let row = self.push(Op::Given(table), Rows::new());
        self.inputs.push(Input::Plane { slot, plane, table });
        row
    }

    /// Whether the slot's domain in the state being counted meets `sets[index]`.
    pub(super) fn meets(&mut self, slot: usize, sets: Vec<u64>, index: Row) -> Row {
        let table = self.new_table(&vec![0; sets.len()]);
        let row = self.apply(Op::LookupGiven(table), &[index]);
        self.inputs.push(Input::Meets { slot, sets, table });
        row
    }

    /// Folds `entries[inner[index]]` into one lookup, unless that makes it longer.
    fn compose(&self, entries: &[u8], index: Row) -> Option<(Vec<u8>, Row)> {
        let Node { op: Op::Lookup(inner), args, level } = self.node(index) else { return None };
        let repeated = *level < self.stages.len() && inner.len <= CHEAP_LOOKUP;
        (repeated || inner.len.div_ceil(16) as usize <= entries.len().div_ceil(16)).then(|| {
            let through = |&at: &u8| *entries.get(usize::from(at)).unwrap_or(&entries[0]);
            (self.tables[inner.range()].iter().map(through).collect(), args[0])
        })
    }

    /// The one value that `entries[index]` can have, if so.
    fn settled(&self, entries: &[u8], index: Row) -> Option<u8> {
        match self.value(index) {
            Some(at) => Some(*entries.get(usize::from(at)).unwrap_or(&entries[0])),
            None => entries.iter().all(|&entry| entry == entries[0]).then_some(entries[0]),
        }
    }

    /// `entries[index]`. In every lane that will pass its checks, the index is in range.
    pub(super) fn lookup(&mut self, entries: &[u8], index: Row) -> Row {
        if let Some(byte) = self.settled(entries, index) {
            self.constant(byte)
        } else if entries.iter().zip(0..=u8::MAX).all(|(&entry, at)| entry == at) {
            index
        } else if let Some((entries, index)) = self.compose(entries, index) {
            self.lookup(&entries, index)
        } else if entries.len() > SHUFFLE_ENTRIES {
            self.gather(entries, 0, index, index)
        } else {
            let table = self.table(entries);
            self.apply(Op::Lookup(table), &[index])
        }
    }

    /// `set & entries[index]`
    pub(super) fn narrow(&mut self, set: Row, entries: &[u8], index: Row) -> Row {
        if let Some(mask) = self.value(set) {
            self.lookup(&entries.iter().map(|entry| entry & mask).collect::<Vec<_>>(), index)
        } else if self.settled(entries, index).is_some() || entries.len() > SHUFFLE_ENTRIES {
            let mask = self.lookup(entries, index);
            self.binary(Binary::And, set, mask)
        } else if let Some((entries, index)) = self.compose(entries, index) {
            self.narrow(set, &entries, index)
        } else {
            let table = self.new_table(entries);
            let args = [set, index].map(|arg| self.here(arg));
            self.push(Op::Narrow(table), args[..].into())
        }
    }

    /// `matrix[row][column]`, where the matrix's rows are equally long.
    pub(super) fn lookup_pair(&mut self, matrix: &[Vec<u8>], row: Row, column: Row) -> Row {
        let stride = matrix[0].len();
        if let Some(at) = self.value(row) {
            return self.lookup(matrix.get(usize::from(at)).unwrap_or(&matrix[0]), column);
        }
        if matrix.iter().all(|entries| *entries == matrix[0]) {
            return self.lookup(&matrix[0], column);
        }
        let entries = matrix.concat();
        if entries.len() > SHUFFLE_ENTRIES {
            return self.gather(&entries, stride as u16, row, column);
        }
        let starts: Vec<u8> = (0..matrix.len()).map(|at| (at * stride) as u8).collect();
        let start = self.lookup(&starts, row);
        let index = self.binary(Binary::Add, start, column);
        self.lookup(&entries, index)
    }

    fn gather(&mut self, entries: &[u8], stride: u16, row: Row, column: Row) -> Row {
        let table = self.new_table(entries);
        self.apply(Op::Gather { table, stride }, &[row, column])
    }

    pub(super) fn binary(&mut self, binary: Binary, a: Row, b: Row) -> Row {
        match (binary, self.value(a), self.value(b)) {
            (Binary::And, Some(x), Some(y)) => self.constant(x & y),
            (Binary::And, _, Some(u8::MAX)) | (Binary::And, Some(0), _) => a,
            (Binary::And, Some(u8::MAX), _) | (Binary::And, _, Some(0)) => b,
            (Binary::Add | Binary::Monus | Binary::AddCarry, _, Some(0)) => a,
            (Binary::Add, Some(0), _) => b,
            _ => self.apply(Op::Binary(binary), &[a, b]),
        }
    }

    /// The operation with a constant as its second argument.
    pub(super) fn binary_with(&mut self, binary: Binary, a: Row, byte: u8) -> Row {
        let b = self.constant(byte);
        self.binary(binary, a, b)
    }
}
