//! A canonical labelling of a formula's atoms, by individualisation and refinement as in nauty.
//!
//! It follows only the first path of nauty's tree. So two isomorphic formulas may, rarely, get
//! different keys, which costs time. Two that get the same key are always isomorphic.

use super::formula::{Atom, Formula, GUARD, Kind, OPEN, Test};
use crate::base::Key;
use fastrand::Rng;
use std::ops::Range;

/// Rounds of hashing that colour the vertices before the partition is refined, which costs more.
const HASHING_ROUNDS: usize = 2;

/// Its vertices are the atoms, and then the groups of atoms: the variables and the rules.
#[derive(Default)]
pub(super) struct Labeller {
    atoms: usize,
    /// Where each vertex's arcs begin, and each arc's other end and weight.
    starts: Vec<u32>,
    arcs: Vec<(u32, i32)>,
    colours: Vec<u64>,
    /// The coarsest equitable partition, and the one that is being made discrete.
    equitable: Partition,
    partition: Partition,
    /// The order of the canonical labelling.
    canonical: Vec<u32>,
    /// By vertex: what its arcs to the splitter add up to. By cell: how many of its vertices have any.
    sums: Vec<u64>,
    counts: Vec<u32>,
    queue: Vec<u32>,
    is_queued: Vec<bool>,
    touched: Vec<u32>,
    /// Buffers for a key.
    cursors: Vec<u32>,
    members: Vec<(u32, i32)>,
    key: Key,
    /// How many arcs and vertices it has looked at.
    pub(super) work: usize,
}

/// An ordered partition. A cell is named by its first place.
#[derive(Default)]
struct Partition {
    order: Vec<u32>,
    /// By vertex.
    places: Vec<u32>,
    cells: Vec<u32>,
    /// By cell.
    ends: Vec<u32>,
    atom_cells: usize,
}

impl Partition {
    fn copy(&mut self, other: &Self) {
        self.order.clone_from(&other.order);
        self.places.clone_from(&other.places);
        self.cells.clone_from(&other.cells);
        self.ends.clone_from(&other.ends);
        self.atom_cells = other.atom_cells;
    }

    #[inline]
    fn put(&mut self, vertex: u32, place: u32) {
        let (old, other) = (self.places[vertex as usize], self.order[place as usize]);
        (self.order[old as usize], self.places[other as usize]) = (other, old);
        (self.order[place as usize], self.places[vertex as usize]) = (vertex, place);
    }
}

#[inline]
fn mix(colour: u64, weight: i32) -> u64 {
    let word = u128::from(colour ^ u64::from(weight as u32) << 16 ^ 0x243f_6a88_85a3_08d3);
    let product = word * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// All that a group says beside its atoms.
fn header(formula: &Formula, group: usize) -> [i64; 3] {
    let Some(rule) = group.checked_sub(formula.vars.len()) else {
        let kind = formula.vars[group].kind;
        return [0, if kind == Kind::Determined { Kind::Counted } else { kind } as i64, 0];
    };
    match formula.rules[rule].test {
        Test::Within(lo, hi) if lo == -OPEN => [1, hi, 0],
        Test::Within(lo, hi) => [2, lo, hi],
        Test::Not(total) => [3, total, 0],
        Test::Congruent { residue, modulus } => [4, residue, modulus],
        Test::Before => [5, 0, 0],
        Test::Reaches => [6, 0, 0],
    }
}

impl Labeller {
    /// Takes up a formula, and finds the atoms that refinement cannot tell apart.
    pub(super) fn read(&mut self, formula: &Formula) {
        self.link(formula);
        let (atoms, len) = (self.atoms, self.starts.len() - 1);
        self.colours.clear();
        self.colours.extend(formula.atoms.iter().map(|atom| mix(atom.score, atom.mark as i32)));
        self.colours.extend((0..len - atoms).map(|group| {
            header(formula, group).iter().fold(0, |colour, &word| mix(colour ^ word as u64, 0))
        }));
        for _ in 0..HASHING_ROUNDS {
            (atoms..len).chain(0..atoms).for_each(|at| self.colours[at] = self.recoloured(at));
        }
        let (colours, Partition { order, places, cells, ends, atom_cells }) =
            (&self.colours, &mut self.partition);
        order.clear();
        order.extend(0..len as u32);
        for list in [&mut *places, cells, ends, &mut self.counts] {
            list.clear();
            list.resize(len, 0);
        }
        self.sums.resize(len, 0);
        self.is_queued.clear();
        self.is_queued.resize(len, false);
        let (mut start, (of_atoms, of_groups)) = (0, order.split_at_mut(atoms));
        *atom_cells = 0;
        for kind in [of_atoms, of_groups] {
            kind.sort_unstable_by_key(|&vertex| colours[vertex as usize]);
            for cell in kind.chunk_by(|&a, &b| colours[a as usize] == colours[b as usize]) {
                for (&vertex, place) in cell.iter().zip(start..) {
                    (places[vertex as usize], cells[vertex as usize]) = (place, start);
                }
                ends[start as usize] = start + cell.len() as u32;
                self.queue.push(start);
                self.is_queued[start as usize] = true;
                *atom_cells += usize::from((start as usize) < atoms);
                start += cell.len() as u32;
            }
        }
        self.work += self.arcs.len() + 2 * len;
        self.refine();
        self.equitable.copy(&self.partition);
    }

    fn link(&mut self, formula: &Formula) {
        let Self { starts, arcs, cursors, .. } = self;
        self.atoms = formula.atoms.len();
        starts.clear();
        starts.resize(self.atoms + 1, 1);
        starts[0] = 0;
        formula.entries.iter().for_each(|entry| starts[entry.atom as usize + 1] += 1);
        (0..self.atoms).for_each(|atom| starts[atom + 1] += starts[atom]);
        cursors.clone_from(starts);
        arcs.clear();
        arcs.resize(starts[self.atoms] as usize, (0, 0));
        for var in &formula.vars {
            arcs.extend(var.atoms.clone().map(|atom| (atom, 0)));
            starts.push(arcs.len() as u32);
        }
        for rule in &formula.rules {
            arcs.extend(formula.entries(rule).iter().map(|entry| (entry.atom, entry.weight)));
            starts.push(arcs.len() as u32);
        }
        for group in self.atoms..starts.len() - 1 {
            for at in starts[group]..starts[group + 1] {
                let (atom, weight) = arcs[at as usize];
                arcs[cursors[atom as usize] as usize] = (group as u32, weight);
                cursors[atom as usize] += 1;
            }
        }
    }

    #[inline]
    fn arcs(&self, vertex: usize) -> Range<usize> {
        self.starts[vertex] as usize..self.starts[vertex + 1] as usize
    }

    /// A hash of a vertex's colour and its neighbours'.
    #[inline]
    fn recoloured(&self, vertex: usize) -> u64 {
        let arcs = self.arcs[self.arcs(vertex)].iter();
        arcs.fold(mix(self.colours[vertex], -1), |sum, &(other, weight)| {
            sum.wrapping_add(mix(self.colours[other as usize], weight))
        })
    }

    /// Splits cells by their arcs to those in the queue, until the partition is equitable or no two
    /// atoms share a cell.
    fn refine(&mut self) {
        let mut next = 0;
        while next < self.queue.len() && self.partition.atom_cells < self.atoms {
            let splitter = self.queue[next] as usize;
            (self.is_queued[splitter], next) = (false, next + 1);
            // Its arcs lead to the other kind of vertex, so its own members stay in their places.
            for place in splitter..self.partition.ends[splitter] as usize {
                let arcs = self.arcs(self.partition.order[place] as usize);
                self.work += arcs.len() + 1;
                for &(vertex, weight) in &self.arcs[arcs] {
                    let cell = self.partition.cells[vertex as usize];
                    let (end, sum) =
                        (self.partition.ends[cell as usize], &mut self.sums[vertex as usize]);
                    if end - cell == 1 {
                        continue;
                    }
                    if *sum == 0 {
                        let count = &mut self.counts[cell as usize];
                        if *count == 0 {
                            self.touched.push(cell);
                        }
                        *count += 1;
                        self.partition.put(vertex, end - *count);
                    }
                    *sum += mix(0, weight) >> 32 | 1;
                }
            }
            self.touched.sort_unstable();
            while let Some(cell) = self.touched.pop() {
                self.split(cell);
            }
        }
        self.queue.drain(..).for_each(|cell| self.is_queued[cell as usize] = false);
    }

    /// Splits a cell by the sums of the vertices at its end. As in Hopcroft's algorithm, the largest
    /// piece need not be a splitter.
    fn split(&mut self, cell: u32) {
        let Self { sums, queue, is_queued, .. } = self;
        let Partition { order, places, cells, ends, atom_cells } = &mut self.partition;
        let end = ends[cell as usize];
        let mut start = end - std::mem::take(&mut self.counts[cell as usize]);
        let touched = &mut order[start as usize..end as usize];
        self.work += touched.len();
        touched.sort_unstable_by_key(|&vertex| sums[vertex as usize]);
        ends[cell as usize] = start;
        for piece in touched.chunk_by(|&a, &b| sums[a as usize] == sums[b as usize]) {
            for (&vertex, place) in piece.iter().zip(start..) {
                (places[vertex as usize], cells[vertex as usize]) = (place, start);
            }
            *atom_cells += usize::from(start != cell && (cell as usize) < self.atoms);
            ends[start as usize] = start + piece.len() as u32;
            start += piece.len() as u32;
        }
        touched.iter().for_each(|&vertex| sums[vertex as usize] = 0);
        let after = |&piece: &u32| Some(ends[piece as usize]).filter(|&next| next < end);
        let pieces = || std::iter::successors(Some(cell), after);
        let spared = match is_queued[cell as usize] {
            true => Some(cell),
            false => pieces().max_by_key(|&piece| ends[piece as usize] - piece),
        };
        for piece in pieces().filter(|&piece| Some(piece) != spared) {
            is_queued[piece as usize] = true;
            queue.push(piece);
        }
    }

    /// Atoms in different cells are in different orbits.
    pub(super) fn cell(&self, atom: u32) -> u32 {
        self.equitable.cells[atom as usize]
    }

    /// How many cells of atoms there are.
    pub(super) fn cells(&self) -> usize {
        self.equitable.atom_cells
    }

    /// How many variables are, as far as it knows, like this one.
    pub(super) fn likes(&self, var: u32) -> u32 {
        let cell = self.equitable.cells[self.atoms + var as usize];
        self.equitable.ends[cell as usize] - cell
    }

    /// Gives the atoms their canonical labels.
    pub(super) fn label(&mut self) {
        self.partition.copy(&self.equitable);
        self.finish(|cell| cell.end - 1);
        self.canonical.clone_from(&self.partition.order);
    }

    pub(super) fn label_at_random(&mut self, rng: &mut Rng) {
        self.partition.copy(&self.equitable);
        self.finish(|cell| rng.u32(cell));
    }

    /// Breaks the first ties by these atoms, and gives their labels. `None` if one of them tells the
    /// later ones apart.
    pub(super) fn label_from(&mut self, atoms: &[u32]) -> Option<Vec<u32>> {
        self.partition.copy(&self.equitable);
        for (at, &atom) in atoms.iter().enumerate() {
            let cells = &self.partition.cells;
            if atoms[at..].iter().any(|&other| cells[other as usize] != cells[atom as usize]) {
                return None;
            }
            self.individualise(atom);
        }
        self.finish(|cell| cell.end - 1);
        Some(atoms.iter().map(|&atom| self.partition.places[atom as usize]).collect())
    }

    /// Breaks every tie. `choose` picks one of a cell's places.
    fn finish(&mut self, mut choose: impl FnMut(Range<u32>) -> u32) {
        let mut cell = 0;
        while self.partition.atom_cells < self.atoms {
            match self.partition.ends[cell as usize] {
                end if end - cell == 1 => cell = end,
                end => self.individualise(self.partition.order[choose(cell..end) as usize]),
            }
        }
    }

    fn individualise(&mut self, atom: u32) {
        let cell = self.partition.cells[atom as usize];
        let end = self.partition.ends[cell as usize];
        if end - cell > 1 {
            self.partition.put(atom, end - 1);
            (self.sums[atom as usize], self.counts[cell as usize]) = (1, 1);
            self.split(cell);
            self.refine();
        }
    }

    pub(super) fn canonical_order(&self) -> &[u32] {
        &self.canonical[..self.atoms]
    }

    /// The atoms by their latest labels.
    pub(super) fn order(&self) -> &[u32] {
        &self.partition.order[..self.atoms]
    }

    /// The whole formula, written with the labels.
    pub(super) fn key(&mut self, formula: &Formula) -> &[u64] {
        let (atoms, len) = (self.atoms, self.starts.len() - 1);
        self.work += self.arcs.len() + len;
        self.cursors.clone_from(&self.starts);
        self.members.resize(self.arcs.len(), (0, 0));
        self.key.clear();
        self.key.number(atoms as u64);
        self.key.number((len - atoms) as u64);
        let mut groups: Vec<_> = (atoms..len).map(|at| (self.colours[at], at)).collect();
        for (&atom, label) in self.partition.order[..atoms].iter().zip(0..) {
            let Atom { mark, score, .. } = formula.atoms[atom as usize];
            self.key.number(u64::from(mark) << 1 | u64::from(score > 0));
            if score > 0 {
                self.key.number(score);
            }
            for &(group, weight) in &self.arcs[self.arcs(atom as usize)] {
                let cursor = &mut self.cursors[group as usize];
                self.members[*cursor as usize] = (label, weight);
                *cursor += 1;
                let hash = &mut groups[group as usize - atoms].0;
                *hash = mix(hash.wrapping_add(label.into()), weight);
            }
        }
        groups.sort_unstable();
        for (_, group) in groups {
            header(formula, group - atoms).iter().for_each(|&word| self.key.signed(word.into()));
            let (members, mut last) = (&self.members[self.arcs(group)], (0, 1));
            self.key.number(members.len() as u64);
            for &(label, weight) in members {
                self.key.number(u64::from(label - last.0) << 1 | u64::from(weight != last.1));
                if weight != last.1 {
                    // This makes a guard's weight short.
                    let code = if weight == GUARD { 0 } else { 2 * i128::from(weight) + 1 };
                    self.key.signed(code);
                }
                last = (label, weight);
            }
        }
        self.key.finish()
    }
}
