//! Handing the subtrees of a list of solutions to the lane kernel.
//!
//! If the labeling's order is fixed, it is the lexicographic order of some variables. So the kernel
//! may list a subtree in any order that suits it, and a sort restores the labeling's. A subtree is
//! offered if the ones before it took long. The kernel gets no more time at once than the list has
//! had so far, which keeps the first solutions quick.

use crate::base::Settings;
use crate::base::costs::{
    KERNEL_GREATEST_GAIN, KERNEL_WORTH_NANOS, LISTED_VALUE_NANOS, LONGEST_SUBTREE_NANOS,
    REFUSED_SUBTREES_SHARE, STEP_NANOS, vector_factor,
};
use crate::engine::Engine;
use crate::kernel::{self, Batch, Lanes};
use crate::search::{Choice, SolutionLayout};
use crate::store::{VarId, View};
use crate::structure::branching::is_loose;
use crate::{Method, Relation, Solution, Stats};
use std::sync::Arc;

/// The most memory for the solutions of one subtree.
const MOST_BYTES: f64 = 8e6;
/// A subtree may take this many times the time and the memory that it is allowed by estimate.
const OVERRUN: f64 = 4.0;

pub(super) struct Subtrees {
    /// The solutions come in ascending order of these, which include every counted variable.
    order: Vec<View>,
    layout: Arc<SolutionLayout>,
    settings: Settings,
    /// The nodes above the walk's own.
    path: Vec<Node>,
    /// The nanoseconds of the kernel, of its plans that came to nothing, and those that the walk
    /// would have needed for its subtrees.
    kernel_nanos: f64,
    wasted_nanos: f64,
    spared_nanos: f64,
    listed: Option<Listed>,
}

/// A node of the walk. Its times are those of a walk with no kernel.
struct Node {
    began: f64,
    /// What its first branch is expected to take, and how many such parts its second has.
    first_nanos: f64,
    other_parts: f64,
}

impl Subtrees {
    /// `None` if the settings rule the kernel out.
    pub(super) fn new(
        order: Vec<View>,
        layout: &Arc<SolutionLayout>,
        settings: &Settings,
    ) -> Option<Self> {
        let is_allowed = settings.allows(Method::Lanes)
            && settings.only.is_none_or(|only| only == Method::Lanes)
            && settings.simd().is_available();
        is_allowed.then(|| Self {
            order,
            layout: layout.clone(),
            settings: settings.clone(),
            path: Vec::new(),
            kernel_nanos: 0.0,
            wasted_nanos: 0.0,
            spared_nanos: 0.0,
            listed: None,
        })
    }

    /// The next solution of the subtree that was taken last.
    pub(super) fn next(&mut self) -> Option<Solution> {
        self.listed.as_mut()?.next()
    }

    /// Is told of each node of the walk, which has `depth` nodes above it and is about to branch on
    /// `choice`. Says whether it has taken the node's subtree.
    pub(super) fn offer(&mut self, engine: &Engine, depth: usize, choice: Choice) -> bool {
        let walked = engine.steps as f64 * STEP_NANOS;
        let now = walked + self.spared_nanos;
        let expected = match self.path.get(depth) {
            // It is the second branch of the last node at its depth.
            Some(Node { began, first_nanos, other_parts }) => {
                let measured = now - began;
                other_parts * measured.max(measured.midpoint(*first_nanos))
            }
            None => self.path.last().map_or(0.0, |parent| parent.first_nanos),
        };
        let parts =
            if choice.relation == Relation::Eq { engine.store.size(choice.view) } else { 2 };
        let parts = parts as f64;
        self.path.truncate(depth);
        self.path.push(Node {
            began: now,
            first_nanos: expected / parts,
            other_parts: parts - 1.0,
        });

        let spent = walked + self.kernel_nanos;
        expected > KERNEL_WORTH_NANOS * self.settings.costs.overhead
            && self.wasted_nanos <= spent * REFUSED_SUBTREES_SHARE
            && self.take(engine, expected, spent.min(LONGEST_SUBTREE_NANOS))
    }

    /// Lists the engine's subtree, if the kernel beats the `rival` within the `allowance`.
    fn take(&mut self, engine: &Engine, rival: f64, allowance: f64) -> bool {
        let (store, overhead) = (&engine.store, self.settings.costs.overhead);
        let order: Vec<View> =
            self.order.iter().copied().filter(|&view| !store.is_fixed(view)).collect();
        let vars = free_variables(engine, &order);
        let price = kernel::price(engine, &vars).map(|price| price * overhead);
        let Some(price) = price.filter(|price| 2.0 * price < rival) else {
            self.wasted_nanos += store.variable_count() as f64 * STEP_NANOS * overhead;
            return false;
        };
        let factor = vector_factor(self.settings.assumed_simd()) * overhead;
        let sorting = |rows: f64| rows * vars.len() as f64 * LISTED_VALUE_NANOS * overhead;
        let time = |lanes: &Lanes| price + lanes.cost() * factor + sorting(lanes.solutions());
        let Some(mut lanes) = Lanes::plan_listing(engine, &vars).filter(|own| time(own) < rival)
        else {
            self.wasted_nanos += price;
            return false;
        };
        let most_rows = MOST_BYTES * overhead / (vars.len() + size_of::<Key>()) as f64;
        let allowance = allowance.max(OVERRUN * price);
        if time(&lanes) > allowance || lanes.solutions() * OVERRUN > most_rows {
            // Its parts are offered next.
            return false;
        }
        lanes.tune(1.0, &store.stop);

        let mut listed = Listed::new(engine, &lanes, &order, &vars, &self.layout);
        let (mut lister, simd) = (lanes.lister(self.settings.simd()), self.settings.simd());
        let nanos = |nodes: u64| price + nodes as f64 * lanes.node_nanos() * factor;
        lister.start(&lanes.domains(store));
        let is_whole = loop {
            let Some(batch) = lister.next_batch() else { break true };
            listed.add(&batch);
            if listed.keys.len() as f64 > most_rows
                || nanos(lister.nodes()) > OVERRUN * allowance
                || store.stop.poll()
            {
                break false;
            }
        };
        self.settings.record(&Stats::of_kernel(simd, lister.nodes()));
        let nanos = nanos(lister.nodes()) + sorting(listed.keys.len() as f64);
        if !is_whole {
            self.wasted_nanos += nanos;
            return false;
        }
        self.kernel_nanos += nanos;
        // A guess that is far too high must not be passed on for ever.
        self.spared_nanos += rival.min(price + (nanos - price) * KERNEL_GREATEST_GAIN);
        listed.sort();
        self.listed = Some(listed);
        true
    }
}

/// The variables of `order`, and then the other free ones but the witnesses that any value suits.
fn free_variables(engine: &Engine, order: &[View]) -> Vec<VarId> {
    let store = &engine.store;
    let mut is_ordered = vec![false; store.variable_count()];
    order.iter().for_each(|view| is_ordered[view.var.index()] = true);
    let matters = |&var: &VarId| {
        let is_idle = engine.problem.is_witness(var) && is_loose(engine, var);
        !(is_ordered[var.index()] || store.is_fixed(var) || is_idle)
    };
    order.iter().map(|view| view.var).chain(store.variables().filter(matters)).collect()
}

/// A row's first ranks packed into a number, and the row's place.
type Key = (u64, usize);

/// The solutions of one subtree, each a row with the rank of each variable's value.
struct Listed {
    rows: Vec<u8>,
    /// Once they are sorted, the next is last.
    keys: Vec<Key>,
    columns: Vec<Column>,
    /// How many of the columns decide the order. Rows that agree in them are one solution.
    ordered: usize,
    /// It has the values that all the solutions share.
    template: Solution,
    /// Each other variable of the model: its number, its column, and its value for each rank.
    varying: Vec<(usize, usize, Vec<i64>)>,
}

struct Column {
    /// The bits that a rank takes.
    bits: u32,
    /// The bits to flip in the kernel's index to get the rank: all, if the values descend.
    flip: u8,
}

impl Listed {
    fn new(
        engine: &Engine,
        lanes: &Lanes,
        order: &[View],
        vars: &[VarId],
        layout: &Arc<SolutionLayout>,
    ) -> Self {
        let column = |slot: usize| {
            let ranks = lanes.values(slot).len().next_power_of_two();
            let descends = order.get(slot).is_some_and(|view| view.negated);
            Column { bits: ranks.ilog2(), flip: if descends { ranks as u8 - 1 } else { 0 } }
        };
        let columns: Vec<Column> = (0..vars.len()).map(column).collect();
        let slots: foldhash::HashMap<VarId, usize> = vars.iter().copied().zip(0..).collect();
        let (views, store) = (&engine.problem.views, &engine.store);
        let varying = views.iter().enumerate().filter_map(|(id, &view)| {
            let slot = *slots.get(&view.var)?;
            let (Column { bits, flip }, mut values) = (&columns[slot], Vec::new());
            values.resize(1 << bits, 0);
            for (index, &value) in lanes.values(slot).iter().enumerate() {
                if store.contains(view.var, value) {
                    values[index ^ usize::from(*flip)] = view.of(value);
                }
            }
            Some((id, slot, values))
        });
        let least = views.iter().map(|view| view.of(store.min(view.var)));
        let (varying, template) = (varying.collect(), Solution::new(layout, least.collect()));
        Self {
            rows: Vec::new(),
            keys: Vec::new(),
            columns,
            ordered: order.len(),
            template,
            varying,
        }
    }

    fn add(&mut self, batch: &Batch<'_>) {
        let (first, width) = (self.keys.len(), self.columns.len());
        self.keys.extend((first..first + batch.len).map(|row| (0, row * width)));
        self.rows.resize(self.keys.len() * width, 0);
        let mut packed = 0;
        for (slot, &Column { bits, flip }) in self.columns.iter().enumerate() {
            let ranks = || batch.column(slot).iter().map(move |index| index ^ flip);
            let rows = self.rows[first * width..].chunks_exact_mut(width);
            rows.zip(ranks()).for_each(|(row, rank)| row[slot] = rank);
            packed += bits;
            if slot < self.ordered && packed <= u64::BITS {
                for (key, rank) in self.keys[first..].iter_mut().zip(ranks()) {
                    key.0 = key.0 << bits | u64::from(rank);
                }
            }
        }
    }

    fn sort(&mut self) {
        let ranks = |key: &Key| &self.rows[key.1..][..self.ordered];
        self.keys.sort_unstable_by_key(|key| !key.0);
        for tied in self.keys.chunk_by_mut(|a, b| a.0 == b.0) {
            tied.sort_unstable_by(|a, b| ranks(b).cmp(ranks(a)));
        }
        self.keys.dedup_by(|a, b| a.0 == b.0 && ranks(a) == ranks(b));
    }

    fn next(&mut self) -> Option<Solution> {
        let row = &self.rows[self.keys.pop()?.1..];
        let mut solution = self.template.clone();
        for (id, column, values) in &self.varying {
            solution.values[*id] = values[usize::from(row[*column])];
        }
        Some(solution)
    }
}
