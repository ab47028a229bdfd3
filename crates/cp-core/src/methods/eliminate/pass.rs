//! Running a tree of contractions: forward for the total, and backward for marginals.

use super::costs::{self, Extent, PASSES_FOR_MARGINALS};
use super::network::Network;
use super::schedule::Schedule;
use super::table::{Axes, Contraction, Halt, Keys, Table, assignments, union};
use super::tree::Source;
use super::{dense, patterns, sparse};
use crate::algebra::{Answer, Cells, Goal, Number, Operands, Unrounded, Value};
use crate::base::costs::{ALONE_NANOS, CONTRACTION_NANOS, DENSE_CELL_NANOS, FRESH_BYTE_NANOS};
use crate::base::{Settings, Stop};
use std::borrow::Cow;

/// A smaller table's words are not kept for a later one.
const LEAST_SPARE_WORDS: usize = 1 << 13;
const MOST_SPARES: usize = 4;

/// What a pass works on.
#[derive(Clone, Copy)]
pub(super) struct Course<'a> {
    pub(super) network: &'a Network,
    pub(super) schedule: &'a Schedule,
    pub(super) goal: &'a Goal,
    pub(super) settings: &'a Settings,
    pub(super) stop: &'a Stop,
}

/// It can be left between two forward contractions, and taken up again.
#[derive(Default)]
pub(super) struct Pass {
    /// The nanoseconds so far.
    pub(super) spent: f64,
    /// The sum of the slices that are done, and for samples the total of each.
    answer: Answer,
    pub(super) totals: Vec<Value>,
    finished: u64,
    /// The slice that is in hand, and its digits by rank.
    slice: u64,
    digits: Vec<u32>,
    /// Its tables so far, by node. For a total, each is dropped once it has been used.
    tables: Vec<Option<Table>>,
    /// The nodes whose tables were rounded, each with its counts before that.
    pub(super) rounded: Vec<(usize, Unrounded)>,
    bytes: usize,
    /// The words of dropped tables. Fresh pages cost more than the arithmetic in them.
    spares: Vec<Vec<u64>>,
}

impl Pass {
    /// The share of the expected time that has passed.
    pub(super) fn share(&self, Schedule { tree, estimate, .. }: &Schedule) -> f64 {
        let made = self.tables.len().checked_sub(1).filter(|_| self.slice == self.finished);
        (self.finished as f64 + made.map_or(0.0, |node| estimate.shares[node])) / tree.slices
    }

    /// Goes on until it has the answer, or would pass `limit` nanoseconds in all. For samples, the
    /// total may be scaled down.
    pub(super) fn advance(&mut self, course: Course, limit: f64) -> Result<Answer, Halt> {
        let Course { network, schedule, goal, stop, .. } = course;
        while (self.finished as f64) < schedule.tree.slices {
            self.enter(course, self.finished);
            let total = self.forward(course, limit)?;
            if matches!(goal, Goal::Marginals(_)) && !total.is_zero() {
                // The backward pass drops tables and adds marginals as it goes, so a halt loses all.
                self.add_marginals(course, total.number())
                    .inspect_err(|_| *self = Self { spent: self.spent, ..Self::default() })?;
            } else if *goal == Goal::Samples {
                self.totals.push(total.clone());
            }
            self.answer.total.add(total, stop);
            self.finished += 1;
        }
        self.spares.clear();
        let mut answer = self.answer.clone();
        answer.total.multiply(&network.constant, stop);
        answer.marginals.values_mut().for_each(|own| *own *= network.constant.number());
        Ok(answer)
    }

    /// Makes the tables of a slice, and gives its digits.
    pub(super) fn revisit(&mut self, course: Course, slice: u64) -> Result<&[u32], Halt> {
        self.enter(course, slice);
        self.forward(course, f64::INFINITY)?;
        Ok(&self.digits)
    }

    fn enter(&mut self, course: Course, slice: u64) {
        let tree = &course.schedule.tree;
        self.digits.resize(tree.order.len(), 0);
        if std::mem::replace(&mut self.slice, slice) != slice {
            std::mem::take(&mut self.tables).into_iter().for_each(|table| self.release(table));
        }
        let mut rest = slice;
        for axis in &tree.sliced {
            self.digits[axis.rank as usize] = (rest % u64::from(axis.size)) as u32;
            rest /= u64::from(axis.size);
        }
    }

    pub(super) fn table(&self, node: usize) -> &Table {
        self.tables[node].as_ref().expect("a table is kept until its last use")
    }

    /// The total of the slice in hand.
    fn forward(&mut self, course: Course, limit: f64) -> Result<Value, Halt> {
        let Course { network, schedule, goal, settings, stop } = course;
        let tree = &schedule.tree;
        let passes = if tree.goes_backward(goal) { PASSES_FOR_MARGINALS } else { 1.0 };
        while let Some(node) = tree.nodes.get(self.tables.len()) {
            if self.tables.len().is_multiple_of(64) && stop.poll() {
                return Err(Halt::Stopped);
            }
            let (mut table, nanos) = match node.source {
                Source::Factor(factor) => {
                    let (factor, by_pattern) =
                        (&network.factors[factor], tree.interchangeable.is_some());
                    (Table::of(factor, &node.axes, &tree.ranks, &self.digits, by_pattern), 0.0)
                }
                Source::Contraction(children) => {
                    let mut spares = std::mem::take(&mut self.spares);
                    let operands = children.map(|child| self.table(child));
                    let contraction = Contraction {
                        only_tests: node.only_tests,
                        nanos: (limit - self.spent) / passes,
                        ..self.contraction(course, operands, &node.axes)
                    };
                    let made = contract(&contraction, tree.interchangeable, &mut spares)?;
                    self.spares = spares;
                    for child in children.into_iter().filter(|_| *goal == Goal::Total) {
                        let table = self.tables[child].take();
                        self.release(table);
                    }
                    made
                }
            };
            self.spent += (CONTRACTION_NANOS + nanos) * passes;
            if table.cells.nonzero == 0 {
                return Ok(Value::ZERO);
            }
            if tree.rounds(goal)
                && let Some(unrounded) = table.cells.round_up()
            {
                self.bytes += unrounded.bytes();
                self.rounded.push((self.tables.len(), unrounded));
            }
            self.bytes += table.bytes();
            self.tables.push(Some(table));
            if let Some(report) = settings.progress.as_ref().filter(|_| nanos > ALONE_NANOS) {
                report(self.share(schedule).min(1.0));
            }
        }
        Ok(self.table(tree.nodes.len() - 1).cells.get(0))
    }

    fn contraction<'a>(
        &self,
        Course { settings, stop, .. }: Course<'a>,
        operands: [&'a Table; 2],
        kept: &'a Axes,
    ) -> Contraction<'a> {
        let union = union(&operands[0].axes, &operands[1].axes);
        let (nanos, room) = (f64::INFINITY, settings.memory as f64 - self.bytes as f64);
        let (only_tests, wanted) = (false, None);
        Contraction { operands, union, kept, only_tests, wanted, nanos, room, settings, stop }
    }

    fn release(&mut self, table: Option<Table>) {
        let Some(table) = table else { return };
        self.bytes -= table.bytes();
        let words = table.cells.into_words();
        if words.len() >= LEAST_SPARE_WORDS {
            self.spares.push(words);
            self.spares.sort_by_key(|spare| std::cmp::Reverse(spare.capacity()));
            self.spares.truncate(MOST_SPARES);
        }
    }

    /// A table's *outside* is the sum of products of all the others, on its own axes. That of a child
    /// is the contraction of its parent's with its sibling, so nothing is divided.
    fn add_marginals(&mut self, course: Course, total: &Number) -> Result<(), Halt> {
        let Course { network, schedule: Schedule { tree, .. }, .. } = course;
        if let Some(values) = tree.interchangeable {
            let each = total.divided(&values.into());
            for factor in network.factors.iter().filter(|factor| factor.is_wanted) {
                (0..values).for_each(|digit| self.credit(network, factor.scope[0], digit, &each));
            }
            return Ok(());
        }
        let mut is_needed = Vec::new();
        for node in &tree.nodes {
            is_needed.push(match node.source {
                Source::Factor(factor) => network.factors[factor].is_wanted,
                Source::Contraction([left, right]) => is_needed[left] || is_needed[right],
            });
        }
        let one = Table::new(Axes::new(), Keys::Dense, Cells::ones(network.base, 1));
        self.bytes += one.bytes();
        let mut waiting = vec![(tree.nodes.len() - 1, one)];
        while let Some((node, outside)) = waiting.pop() {
            match tree.nodes[node].source {
                Source::Factor(factor) => {
                    let table = self.with_outside(course, &outside, node, node)?;
                    let vertex = network.factors[factor].scope[0];
                    let sliced = self.digits[tree.ranks[vertex as usize] as usize] as usize;
                    for (place, key) in table.entries() {
                        let digit = if table.axes.is_empty() { sliced } else { key as usize };
                        self.credit(network, vertex, digit, table.cells.get(place).number());
                    }
                }
                Source::Contraction([left, right]) => {
                    for (child, sibling) in [(left, right), (right, left)] {
                        if is_needed[child] {
                            let own = self.with_outside(course, &outside, sibling, child)?;
                            self.bytes += own.bytes();
                            waiting.push((child, own));
                        }
                    }
                    for child in
                        [left, right].into_iter().filter(|&child| tree.nodes[child].axes.len() > 1)
                    {
                        let table = self.tables[child].take();
                        self.release(table);
                    }
                }
            }
            self.release(Some(outside));
        }
        Ok(())
    }

    /// Contracts an outside with a node's table, onto the axes of another node.
    fn with_outside(
        &mut self,
        course: Course,
        outside: &Table,
        node: usize,
        onto: usize,
    ) -> Result<Table, Halt> {
        let mut spares = std::mem::take(&mut self.spares);
        let mut kept = union(&outside.axes, &self.table(node).axes);
        kept.retain(|axis| course.schedule.tree.nodes[onto].axes.contains(axis));
        let mut contraction = self.contraction(course, [outside, self.table(node)], &kept);
        // An outside is only ever multiplied by its own table.
        if let Table { keys: Keys::Sparse(keys), axes, .. } = self.table(onto) {
            contraction.wanted = Some(&keys[..]).filter(|_| *axes == kept);
        }
        let made = contract(&contraction, None, &mut spares);
        self.spares = spares;
        Ok(made?.0)
    }

    fn credit(&mut self, network: &Network, vertex: u32, digit: usize, weight: &Number) {
        let vertex = &network.vertices[vertex as usize];
        if let Some(var) = vertex.var {
            *self.answer.marginals.entry((var, vertex.values[digit])).or_default() += weight;
        }
    }
}

/// The result by the quickest way that has room, and the nanoseconds that it took.
fn contract(
    contraction: &Contraction,
    interchangeable: Option<usize>,
    spares: &mut Vec<Vec<u64>>,
) -> Result<(Table, f64), Halt> {
    if let Some(values) = interchangeable {
        return patterns::contract(contraction, values);
    }
    let Contraction { operands: tables, kept, only_tests, settings, room, .. } = *contraction;
    let cells = tables.map(|table| &table.cells);
    let (stride, word_products) = Operands::sizes(cells, contraction.terms(), only_tests);
    let extent = Extent {
        union: assignments(&contraction.union),
        kept: assignments(kept),
        operands: tables.map(|table| assignments(&table.axes)),
        nonzero: cells.map(|cells| cells.nonzero as f64),
        stride: stride as f64,
        product_nanos: costs::product_nanos(word_products.map(|words| words as f64)),
    };
    // An operand is copied if it is sparse, or has doubles that must be packed.
    let copied = |side: usize| match (&tables[side].keys, cells[side].packed_shape()) {
        (Keys::Dense, Some(_)) => 0.0,
        (Keys::Dense, None) if word_products.is_none() => 0.0,
        (_, shape) => extent.operands[side] * shape.map_or(1, |shape| shape.stride()) as f64,
    };
    let (words, copies) = (extent.kept * extent.stride, copied(0) + copied(1));
    let suits = |spare: &Vec<u64>| (words..=4.0 * words).contains(&(spare.capacity() as f64));
    let fresh = copies + if spares.iter().any(suits) { 0.0 } else { words };
    let nanos = extent.dense_nanos() + copies * DENSE_CELL_NANOS + 8.0 * fresh * FRESH_BYTE_NANOS;
    let spare_words = |spares: &[Vec<u64>]| spares.iter().map(Vec::capacity).sum::<usize>() as f64;
    if extent.sparse_nanos() < nanos || 8.0 * (words + copies) > room {
        spares.clear();
        return sparse::contract(contraction);
    }
    if nanos > contraction.nanos {
        return Err(Halt::Paused(nanos));
    }
    let mut sums = spares.iter().rposition(suits).map_or(Vec::new(), |at| spares.remove(at));
    if 8.0 * (words.max(sums.capacity() as f64) + copies + spare_words(spares)) > room {
        spares.clear();
        sums.truncate(words as usize);
        sums.shrink_to_fit();
    }
    let [left, right]: [Cow<Cells>; 2] = tables.map(Table::dense_cells);
    let operands = Operands::new([&left, &right], contraction.terms(), only_tests);
    let threads = (nanos / ALONE_NANOS / settings.costs.overhead) as usize;
    dense::contract(contraction, &operands, threads.min(settings.threads), &mut sums);
    contraction.stop.result().map_err(|_| Halt::Stopped)?;
    Ok((Table::new(kept.clone(), Keys::Dense, operands.finish(sums)), nanos))
}
