//! The search: a sum over branches of products over parts, with a table of the parts that are known.
//!
//! No one way of branching suits every model, so a search for each takes turns on the one table.

use super::branches::{Branch, Policy, branches};
use super::condition::{Conditioned, Residue};
use super::congruences::System;
use super::extract::{Extraction, Refusal, extract};
use super::formula::{Formula, Kind, Marks, UNMARKED};
use super::labelling::Labeller;
use super::nodes::shuffles;
use super::prepare::{Statistic, drop_slack, set_dues};
use crate::algebra::{Algebra, Question, Value};
use crate::base::Stop;
use crate::base::costs::{LIFTED_BRANCH_NANOS, LIFTED_WORK_NANOS};
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;
use crate::{Count, Stats};
use fastrand::Rng;
use foldhash::HashMap;

/// How many times as long as its rivals together the search that is expected to finish first may run.
const LEAD: f64 = 1.5;
/// So may any search until it has spent so many times what its first descent took.
const FIRST_DESCENTS: f64 = 4.0;
/// The searches take turns of this share of the time so far.
const TURN_SHARE: f64 = 0.02;
/// A forecast goes by the progress made since the time spent was this many times less.
const WINDOW: f64 = 8.0;
/// Formulas are highly symmetric if refinement leaves so many atoms to a cell.
const LIKE_ATOMS: usize = 3;
/// The bytes of an entry in the table beside its key and value, and of a formula by its size.
const ENTRY_BYTES: usize = 96;
const FORMULA_BYTES: usize = 16;

/// What all the searches for one question share.
pub(super) struct Table {
    marks: Marks,
    known: HashMap<Box<[u64]>, Value>,
    labeller: Labeller,
    rng: Rng,
    /// Those of the table.
    bytes: usize,
    pub(super) stats: Stats,
}

/// A formula whose branches are being added up.
#[derive(Clone, Default)]
struct Frame {
    formula: Formula,
    key: Box<[u64]>,
    branches: Vec<Branch>,
    sum: Value,
    /// The branch in hand: the product so far, and the parts that are still to come.
    product: Value,
    parts: Vec<Formula>,
}

struct Search {
    policy: Policy,
    /// The first has the whole problem as its branch.
    stack: Vec<Frame>,
    /// Those of the stack.
    bytes: usize,
    spent: f64,
    /// What it had spent when it first finished a formula.
    first_descent: f64,
    /// The atoms of all the formulas that it has looked up, and their cells.
    atoms: usize,
    cells: usize,
    /// The space of the largest formula that it had finished, each time that grew, and the time spent.
    records: Vec<(f64, f64)>,
}

/// The searches for one state of the engine.
pub(super) struct Searches {
    all: Vec<Search>,
    statistic: Option<Statistic>,
    is_order: bool,
    /// The space of the largest part, and about how much of that one branch takes away.
    space: f64,
    step: f64,
}

impl Table {
    pub(super) fn new(question: &Question) -> Self {
        let (known, labeller, stats) = Default::default();
        let (marks, rng) = (Marks::new(question.valuation.algebra), Rng::with_seed(0));
        Self { marks, known, labeller, rng, bytes: 0, stats }
    }

    /// The value of a part that needs no search.
    fn closed_form(&self, part: &Formula, stop: &Stop) -> Option<Value> {
        if !part.rules.is_empty() {
            return System::new(part).map(|system| system.count(stop).into());
        }
        let atoms = match part.vars[0].kind {
            Kind::Counted | Kind::Determined => &part.atoms[..],
            Kind::Witness | Kind::Ranked | Kind::Acyclic => &part.atoms[..1],
            Kind::Rooted => &[],
        };
        let mut sum = Value::ZERO;
        atoms.iter().for_each(|atom| sum.add(self.marks.value(atom.mark, atom.score), stop));
        Some(sum)
    }

    /// Makes what is left the frame's branch in hand.
    fn begin(&self, frame: &mut Frame, residue: Option<Residue>, times: Count, stop: &Stop) {
        let Some(Residue { marks, score, mut parts }) = residue else { return };
        frame.product = (times * shuffles(&parts)).into();
        marks.iter().for_each(|&mark| frame.product.multiply(&self.marks.value(mark, 0), stop));
        if score > 0 {
            frame.product.multiply(&self.marks.value(UNMARKED, score), stop);
        }
        // A small part may have no solution, and save the others.
        parts.sort_by_key(|part| std::cmp::Reverse(part.size()));
        frame.parts = parts;
    }
}

impl Search {
    fn progress(&self) -> f64 {
        self.records.last().map_or(0.0, |record| record.0)
    }

    /// Takes one step, and gives the sum if that was the last.
    fn step(&mut self, table: &mut Table, stop: &Stop) -> Option<Value> {
        let frame = self.stack.last_mut()?;
        if let Some(part) = frame.parts.pop().filter(|_| !frame.product.is_zero()) {
            self.look_up(part, table, stop);
            return None;
        }
        frame.parts.clear();
        frame.sum.add(std::mem::take(&mut frame.product), stop);
        if !frame.sum.is_zero()
            && !frame.key.is_empty()
            && frame.formula.vars.iter().all(|var| matches!(var.kind, Kind::Witness | Kind::Rooted))
        {
            (frame.sum, frame.branches) = (Value::ONE, Vec::new());
        }
        if let Some(branch) = frame.branches.pop() {
            let mut work = 2 * frame.formula.size();
            let residue = branch.residue(&frame.formula, &mut work);
            self.spent += work as f64 * LIFTED_WORK_NANOS + LIFTED_BRANCH_NANOS;
            table.stats.nodes += 1;
            table.begin(frame, residue, branch.times, stop);
            return None;
        }
        let Frame { formula, key, sum, .. } = self.stack.pop()?;
        let Some(parent) = self.stack.last_mut() else { return Some(sum) };
        parent.product.multiply(&sum, stop);
        self.first_descent = self.first_descent.min(self.spent);
        self.bytes -= formula.size() * FORMULA_BYTES;
        if formula.space() > self.progress() && !sum.is_zero() {
            self.records.push((formula.space(), self.spent));
        }
        // A stopped run's values mean nothing.
        if stop.result().is_ok() {
            table.bytes += size_of_val(&*key) + sum.heap_size() + ENTRY_BYTES;
            table.stats.cache_stores += 1;
            table.known.insert(key, sum);
        }
        None
    }

    /// Multiplies the branch in hand by a part's value, or else begins to search the part.
    fn look_up(&mut self, part: Formula, table: &mut Table, stop: &Stop) {
        let Some(frame) = self.stack.last_mut() else { return };
        if let Some(value) = table.closed_form(&part, stop) {
            return frame.product.multiply(&value, stop);
        }
        let Table { known, labeller, rng, stats, .. } = table;
        labeller.read(&part);
        labeller.label();
        self.atoms += part.atoms.len();
        self.cells += labeller.cells();
        let key = labeller.key(&part);
        if let Some(value) = known.get(key) {
            stats.cache_hits += 1;
            frame.product.multiply(value, stop);
        } else {
            let key: Box<[u64]> = key.into();
            let branches = branches(&part, self.policy, labeller, &key, rng);
            self.bytes += part.size() * FORMULA_BYTES;
            self.stack.push(Frame { formula: part, key, branches, ..Frame::default() });
        }
        let work = std::mem::take(&mut labeller.work);
        self.spent += work as f64 * LIFTED_WORK_NANOS + LIFTED_BRANCH_NANOS;
    }
}

impl Searches {
    pub(super) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
        table: &mut Table,
        room: usize,
    ) -> Result<Self, Refusal> {
        let Extraction { mut formula, mut is_live, times } =
            extract(engine, graph, question, &mut table.marks, room)?;
        drop_slack(&mut formula, &mut is_live);
        let statistic = match question.valuation.algebra {
            Algebra::Total => Statistic::take(&mut formula),
            _ => None,
        };
        let (mut conditioned, mut root) = (Conditioned::new(&formula), Frame::default());
        (0..).zip(is_live).filter(|own| !own.1).for_each(|own| conditioned.rule_out(own.0));
        table.begin(&mut root, conditioned.residue(), times, &engine.store.stop);
        root.parts.iter_mut().for_each(set_dues);
        let (space, vars) =
            root.parts.first().map_or((0.0, 1), |own| (own.space(), own.vars.len()));
        let policies = root.parts.first().map_or(vec![Policy::Variables], Policy::all_for);
        let search = |policy| Search {
            policy,
            stack: vec![root.clone()],
            bytes: 0,
            spent: 0.0,
            first_descent: f64::INFINITY,
            atoms: 0,
            cells: 0,
            records: Vec::new(),
        };
        let all = policies.into_iter().map(search).collect();
        let is_order = formula.nodes(Kind::Ranked) > 0;
        Ok(Self { all, statistic, is_order, space, step: space / vars as f64 })
    }

    pub(super) fn spent(&self) -> f64 {
        self.all.iter().map(|search| search.spent).sum()
    }

    /// Whether its subproblems are of a kind that often merges.
    pub(super) fn is_promising(&self) -> bool {
        self.is_order || self.all.iter().any(|search| search.atoms > LIKE_ATOMS * search.cells)
    }

    /// Goes on for about `nanos`, and gives the sum if that is then known.
    pub(super) fn run(
        &mut self,
        table: &mut Table,
        nanos: f64,
        memory: usize,
        stop: &Stop,
    ) -> Result<Option<Value>, Refusal> {
        let (limit, mut turn, mut turn_end) = (self.spent() + nanos, 0, 0.0);
        while self.spent() <= limit {
            if self.spent() >= turn_end {
                (turn, turn_end) = (self.next_turn(), self.spent() * (1.0 + TURN_SHARE));
            }
            let sum = self.all[turn].step(table, stop);
            if stop.poll() {
                return Err("the run was stopped");
            }
            if let Some(sum) = sum {
                return Ok(Some(match self.statistic {
                    Some(statistic) => statistic.total(sum),
                    None => sum,
                }));
            }
            if table.bytes + self.all.iter().map(|search| search.bytes).sum::<usize>() > memory {
                return Err("its subproblems do not fit in memory");
            }
        }
        Ok(None)
    }

    fn next_turn(&self) -> usize {
        let least = self.remaining();
        let used = |at: &usize| {
            let search = &self.all[*at];
            let is_new = search.spent < search.first_descent * FIRST_DESCENTS;
            let leads = is_new || self.needs(search) <= least;
            search.spent / if leads { LEAD * self.all.len() as f64 } else { 1.0 }
        };
        (0..self.all.len()).min_by(|a, b| used(a).total_cmp(&used(b))).unwrap_or(0)
    }

    /// The nanoseconds that the best search is expected to need.
    pub(super) fn remaining(&self) -> f64 {
        self.all.iter().map(|search| self.needs(search)).fold(f64::INFINITY, f64::min)
    }

    /// It takes the time to grow with the space of the largest finished formula as it has of late.
    fn needs(&self, search: &Search) -> f64 {
        let earlier = search.records.iter().take_while(|own| own.1 * WINDOW <= search.spent);
        let gain = search.progress() - earlier.last().map_or(0.0, |record| record.0);
        let windows = (self.space - search.progress()) / gain.max(self.step);
        (search.spent + LIFTED_BRANCH_NANOS) * WINDOW.powf(windows)
    }
}
