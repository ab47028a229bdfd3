//! Many values of one algebra, packed in words, and their arithmetic in batches.
//! Their limbs grow when one overflows.

use super::limbs::{self, add, add_products, multiply_add};
use super::{Algebra, Float, Label, Number, Shape, Value, Weight};
use crate::base::Stop;
use smallvec::SmallVec;

/// It adds an entry of one tally, times a label, to an entry of another.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edge {
    pub(crate) parent: u32,
    pub(crate) child: u32,
    /// Its place in a list of labels.
    pub(crate) label: u32,
}

/// What sums have carried out of their limbs, each with the place of its cell.
type Carries = Vec<(usize, u64)>;

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub(crate) shape: Shape,
    pub(crate) data: Vec<u64>,
}

/// The runs of `stride` words at these places.
pub(crate) fn gather(words: &[u64], stride: usize, places: &[u32]) -> Vec<u64> {
    fn of<const N: usize>(words: &[u64], places: &[u32]) -> Vec<u64> {
        let runs = words.as_chunks::<N>().0;
        Vec::from_iter(places.iter().map(|&at| runs[at as usize])).into_flattened()
    }
    // With its length known, a run is copied without a call.
    match stride {
        1 => of::<1>(words, places),
        2 => of::<2>(words, places),
        3 => of::<3>(words, places),
        4 => of::<4>(words, places),
        _ => {
            let mut all = Vec::with_capacity(places.len() * stride);
            places
                .iter()
                .for_each(|&at| all.extend_from_slice(&words[at as usize * stride..][..stride]));
            all
        }
    }
}

impl Tally {
    /// So many zeros.
    pub(crate) fn zeros(shape: Shape, len: usize) -> Self {
        Self { shape, data: vec![0; len * shape.stride()] }
    }

    /// One entry, which is one.
    pub(crate) fn one(shape: Shape) -> Self {
        let mut tally = Self::zeros(shape, 1);
        match shape.is_float {
            true => Float::from(1).write(&mut tally.data),
            false => tally.data[0] = 1,
        }
        tally
    }

    /// These positive values, in the smallest shape from `base` on that holds them.
    pub(super) fn of(base: Shape, values: &[Value]) -> Self {
        let mut tally = Self::zeros(base, 0);
        let terms = |value: &Value| match base.algebra {
            Algebra::Dual => (0..).zip(value.clone().into_dual()).collect(),
            Algebra::Greatest => vec![(0, value.greatest().clone())],
            _ => value.clone().into_terms(),
        };
        let all: Vec<Vec<(u64, Number)>> = values.iter().map(terms).collect();
        for (score, number) in all.iter().flatten() {
            if base.algebra == Algebra::Polynomial {
                tally.shape.cells = tally.shape.cells.max(*score as usize + 1);
            }
            if let (Number::Exact(count), false) = (number, base.is_float) {
                tally.shape.limbs = tally.shape.limbs.max(limbs::of(count).len());
            }
        }
        tally.resize(values.len());
        let Shape { limbs, algebra, is_float, .. } = tally.shape;
        for (entry, terms) in tally.data.chunks_exact_mut(tally.shape.stride()).zip(all) {
            for (mut place, number) in terms {
                if algebra == Algebra::Best {
                    entry[limbs] = std::mem::take(&mut place);
                }
                let cell = &mut entry[place as usize * limbs..][..limbs];
                if is_float {
                    number.to_float().write(cell);
                } else {
                    let own = limbs::of(&number.into_count());
                    cell[..own.len()].copy_from_slice(&own);
                }
            }
        }
        tally
    }

    pub(crate) fn len(&self) -> usize {
        self.data.len() / self.shape.stride()
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.data[..])
    }

    /// Empties it, and keeps its room.
    pub(crate) fn reset(&mut self, shape: Shape) {
        self.shape = shape;
        self.data.clear();
    }

    /// New entries are zero.
    pub(crate) fn resize(&mut self, len: usize) {
        self.data.resize(len * self.shape.stride(), 0);
    }

    /// A copy of some of its entries.
    pub(crate) fn selection(&self, places: &[u32]) -> Self {
        Self { shape: self.shape, data: gather(&self.data, self.shape.stride(), places) }
    }

    /// Adds another's entries after its own, on the way to so many in all.
    pub(crate) fn append(&mut self, other: &Self, all: usize) {
        let shape = self.shape.widest(other.shape);
        if shape != self.shape {
            *self = self.reshaped(shape);
        }
        self.data.reserve(all * shape.stride() - self.data.len());
        match shape == other.shape {
            true => self.data.extend_from_slice(&other.data),
            false => self.data.extend(other.reshaped(shape).data),
        }
    }

    /// A copy in a shape that is no smaller.
    fn reshaped(&self, shape: Shape) -> Self {
        let mut copy = Self::zeros(shape, self.len());
        let entries = copy.data.chunks_exact_mut(shape.stride()).enumerate();
        entries.for_each(|(at, entry)| self.copy_entry(at, shape, entry));
        copy
    }

    /// Gives these entries the values of another tally's, in turn.
    pub(crate) fn set_entries(&mut self, places: &[u32], from: &Self) {
        while self.shape.limbs < from.shape.limbs {
            self.widen();
        }
        let (shape, stride) = (self.shape, self.shape.stride());
        for (at, &place) in places.iter().enumerate() {
            let target = &mut self.data[place as usize * stride..][..stride];
            if shape == from.shape {
                target.iter_mut().zip(from.entry(at)).for_each(|(to, word)| *to = *word);
            } else {
                from.copy_entry(at, shape, target);
            }
        }
    }

    /// The same totals, with so many in each entry. An edge then adds all of those at once.
    pub(crate) fn in_lanes(mut self, lanes: usize) -> Self {
        self.shape.cells = lanes;
        self
    }

    #[inline(always)]
    pub(super) fn entry(&self, at: usize) -> &[u64] {
        &self.data[at * self.shape.stride()..][..self.shape.stride()]
    }

    /// Writes an entry in a shape with no fewer limbs. The cells that this lacks must be zero.
    pub(crate) fn copy_entry(&self, at: usize, shape: Shape, target: &mut [u64]) {
        let source = self.entry(at);
        let (cells, score) = source.split_at(self.shape.limbs * self.shape.cells);
        target.fill(0);
        target[shape.limbs * shape.cells..].copy_from_slice(score);
        for (to, cell) in target.chunks_exact_mut(shape.limbs).zip(cells.chunks(self.shape.limbs)) {
            to[..cell.len()].copy_from_slice(cell);
        }
    }

    pub(crate) fn get(&self, at: usize) -> Value {
        let (Shape { algebra, is_float, limbs, cells }, entry) = (self.shape, self.entry(at));
        let number = |cell: usize| match is_float {
            true => Number::Float(Float::read(&entry[cell * limbs..])),
            false => limbs::count(&entry[cell * limbs..][..limbs]).into(),
        };
        match algebra {
            Algebra::Polynomial => {
                let terms = (0..cells).map(|cell| (cell as u64, number(cell)));
                Value::from_terms(algebra, terms, &Stop::default())
            }
            Algebra::Dual if !number(0).is_zero() => Value::Dual([number(0), number(1)].into()),
            Algebra::Best => Value::term(algebra, number(0), entry[limbs]),
            _ => Value::term(algebra, number(0), 0),
        }
    }

    /// Its shape, without a polynomial's top terms where they are zero in every entry.
    pub(crate) fn shape_in_use(&self) -> Shape {
        let shape = self.shape;
        if shape.algebra != Algebra::Polynomial {
            return shape;
        }
        let is_used = |&cell: &usize| {
            let mut entries = self.data.chunks(shape.stride());
            entries.any(|entry| !shape.is_zero(&entry[cell * shape.limbs..][..shape.limbs]))
        };
        Shape { cells: (1..shape.cells).rev().find(is_used).map_or(1, |top| top + 1), ..shape }
    }

    /// Adds each edge's parent in `from`, times its label, to its child here. `labels` is `None` if
    /// all are plain. A polynomial's terms that are shifted out must be zero.
    pub(crate) fn add(&mut self, from: &Self, edges: &[Edge], labels: Option<&[Label]>) {
        let label = |edge: &Edge| labels.map_or(&Label::PLAIN, |all| &all[edge.label as usize]);
        // With its length known, the compiler unrolls a cell's loop.
        let carries = match from.shape.limbs {
            _ if !self.shape.is_linear() => return self.add_entries(from, edges, label),
            limbs if limbs != self.shape.limbs => self.add_linear::<0>(from, edges, labels),
            1 => self.add_linear::<1>(from, edges, labels),
            2 => self.add_linear::<2>(from, edges, labels),
            3 => self.add_linear::<3>(from, edges, labels),
            4 => self.add_linear::<4>(from, edges, labels),
            5 => self.add_linear::<5>(from, edges, labels),
            6 => self.add_linear::<6>(from, edges, labels),
            _ => self.add_linear::<0>(from, edges, labels),
        };
        carries.into_iter().for_each(|(cell, carry)| self.carry(cell, from.shape.limbs, carry));
    }

    /// `LIMBS` is that of both tallies, or zero.
    #[inline(never)]
    fn add_linear<const LIMBS: usize>(
        &mut self,
        from: &Self,
        edges: &[Edge],
        labels: Option<&[Label]>,
    ) -> Carries {
        let [limbs, read] =
            [&*self, from].map(|own| if LIMBS == 0 { own.shape.limbs } else { LIMBS });
        let (cells, from_cells) = (self.shape.cells, from.shape.cells);
        let mut carries = Vec::new();
        if LIMBS > 0 && labels.is_none() && cells > 1 && cells == from_cells {
            let (targets, sources) = (&mut self.data[..], &from.data[..]);
            for &Edge { parent, child, .. } in edges {
                let (first, stride) = (child as usize * cells, cells * LIMBS);
                let targets = targets[first * LIMBS..][..stride].chunks_exact_mut(LIMBS);
                let sources = sources[parent as usize * stride..][..stride].chunks_exact(LIMBS);
                for (cell, (target, source)) in targets.zip(sources).enumerate() {
                    if add(target, source) {
                        carries.push((first + cell, 1));
                    }
                }
            }
            return carries;
        }
        let mut add_cell = |cell: usize, source: usize, weight: u64| {
            let target = &mut self.data[cell * limbs..][..read];
            let source = &from.data[source * read..][..read];
            let carry = match weight {
                1 => add(target, source).into(),
                _ => multiply_add(target, source, weight),
            };
            if carry > 0 {
                carries.push((cell, carry));
            }
        };
        if labels.is_none() && cells == 1 && from_cells == 1 {
            edges.iter().for_each(|edge| add_cell(edge.child as usize, edge.parent as usize, 1));
            return carries;
        }
        for &Edge { parent, child, label } in edges {
            let label = labels.map_or(&Label::PLAIN, |all| &all[label as usize]);
            let first = child as usize * cells + label.score as usize;
            for cell in 0..from_cells.min(cells - label.score as usize) {
                add_cell(
                    first + cell,
                    parent as usize * from_cells + cell,
                    label.weight.0.mantissa,
                );
            }
        }
        carries
    }

    fn add_entries<'l>(&mut self, from: &Self, edges: &[Edge], label: impl Fn(&Edge) -> &'l Label) {
        if self.shape.is_float && self.shape.algebra == Algebra::Total && self.shape.cells == 1 {
            let (targets, sources) =
                (self.data.as_chunks_mut::<2>().0, from.data.as_chunks::<2>().0);
            for edge in edges {
                let (target, source) =
                    (&mut targets[edge.child as usize], &sources[edge.parent as usize]);
                self.shape.add_cell(target, source, label(edge).weight);
            }
            return;
        }
        let mut before = SmallVec::<[u64; 8]>::new();
        for edge in edges {
            let source = from.entry(edge.parent as usize);
            loop {
                let (shape, stride) = (self.shape, self.shape.stride());
                let target = &mut self.data[edge.child as usize * stride..][..stride];
                if !shape.is_float {
                    before.clear();
                    before.extend_from_slice(target);
                }
                if shape.add_entry(target, from.shape, source, label(edge)) {
                    break;
                }
                target.copy_from_slice(&before);
                self.widen();
            }
        }
    }

    /// For each of so many choices, the sum over its edges of the parent's entry in `before`, times
    /// the label, times the child's in `after`. It needs the algebra of totals, and adds up [lanes](Self::in_lanes).
    pub(crate) fn flows<'e>(
        [before, after]: [&Self; 2],
        edges: impl Iterator<Item = &'e Edge>,
        labels: &[Label],
        choices: usize,
    ) -> Self {
        let limbs =
            if after.shape.is_float { 2 } else { before.shape.limbs + after.shape.limbs + 2 };
        let mut flows = Self::zeros(Shape { limbs, cells: 1, ..after.shape }, choices);
        let wider = after.shape.limbs + usize::from(!after.shape.is_float);
        let mut weighted = vec![0; wider * after.shape.cells];
        for edge in edges {
            let label = &labels[edge.label as usize];
            let flow = &mut flows.data[label.choice as usize * limbs..][..limbs];
            let (parent, mut child) =
                (before.entry(edge.parent as usize), after.entry(edge.child as usize));
            let mut lengths = [before.shape.limbs, after.shape.limbs];
            if label.weight != Weight::ONE {
                weighted.fill(0);
                for (target, cell) in weighted.chunks_mut(wider).zip(child.chunks(lengths[1])) {
                    after.shape.add_cell(target, cell, label.weight);
                }
                (child, lengths[1]) = (&weighted, wider);
            }
            if after.shape.is_float {
                for (parent, child) in parent.chunks_exact(2).zip(child.chunks_exact(2)) {
                    after.shape.add_cell(flow, child, Weight(Float::read(parent)));
                }
            } else {
                add_products(flow, [parent, child], lengths);
            }
        }
        flows
    }

    /// Adds `carry` to a cell from this limb on.
    pub(super) fn carry(&mut self, cell: usize, mut limb: usize, mut carry: u64) {
        while carry > 0 {
            if limb == self.shape.limbs {
                self.widen();
            }
            let at = cell * self.shape.limbs + limb;
            let (sum, overflows) = self.data[at].overflowing_add(carry);
            (self.data[at], carry, limb) = (sum, overflows.into(), limb + 1);
        }
    }

    /// Gives each cell another limb.
    #[cold]
    pub(crate) fn widen(&mut self) {
        let (len, old) = (self.len(), self.shape);
        self.shape.limbs += 1;
        self.data.reserve_exact(len * old.cells);
        self.resize(len);
        let (mut from, mut to) = (len * old.stride(), self.data.len());
        for _ in 0..len {
            if old.algebra == Algebra::Best {
                (from, to) = (from - 1, to - 1);
                self.data[to] = self.data[from];
            }
            for _ in 0..old.cells {
                (from, to) = (from - old.limbs, to - old.limbs - 1);
                self.data.copy_within(from..from + old.limbs, to);
                self.data[to + old.limbs] = 0;
            }
        }
    }
}
