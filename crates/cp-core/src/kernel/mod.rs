//! The lane kernel: many search nodes at once, one to a SIMD lane.
//!
//! [`network`] restates a subproblem over small value indexes, [`order`] and [`plan`] choose the
//! order of its variables, [`emit`] writes straight-line code for each level of the search tree,
//! and [`simd`] runs that code on batches of nodes. [`counter`] and [`lister`] feed it states.
//!
//! # Nodes are columns of bytes
//!
//! The order is fixed, so all the nodes at one depth have the same shape. They wait in that level's
//! queue, which has a *column* for each byte of a node. A value is a one-byte index, and a set of
//! values is cut into *planes* of eight. So one lane width serves every domain size, and any table
//! lookup is a byte shuffle. A step takes a batch from a queue, and never branches on one node:
//!
//! 1. Take the lowest value out of each node's branching domain.
//! 2. Run the level's instructions, each over the whole batch. The commonest is
//!    `plane &= table[index]`, which narrows a later domain.
//! 3. Keep the children that have a bit in each checked set, such as every narrowed domain.
//! 4. Pack those onto the next queue, and pack the parents with values left in place.
//!
//! The last level queues nothing: it adds up the sizes of the last variable's domains. A variable
//! that earlier ones determine, such as `D #= X-Y`, is computed within a level. One program serves
//! every state below the one that it was planned at, since the state's domains are its input.
//!
//! # What constraints become
//!
//! - Any on two free variables, and `serialized` by pairs: for each value of one, the set left to
//!   the other.
//! - All-different: such sets, or one set of the values still free. Sampling chooses.
//! - Linear `=` and `<=`, clauses, cardinality: what is left of the bound, in one byte, which
//!   prunes the next variable. Past 255 it takes more bytes, up to eight, and is only checked.
//! - `cumulative`, with fixed durations and demands and 128 start times: a sum for each time.
//! - `circuit`: for each open end, where its path starts.
//! - Tables, `element`, arithmetic, reified and `!=` linears, disjunction, parity, maximum: a
//!   decision diagram in the search's order, of 256 states a layer and from 16,384 rows at most.
//! - Automata of up to 127 states, and `lex`: such a diagram in the constraint's own order.
//! - Any other: a table, by trying up to 16,384 assignments.
//!
//! A new constraint needs its sums or its `Kind` of fold in `network/decompose.rs`, and a case in
//! `tests/problems.rs`. A new instruction set needs the `Isa` trait and a `Backend`.

mod bitsets;
mod counter;
mod emit;
pub(crate) mod handover;
mod lister;
mod network;
mod order;
mod plan;
mod price;
mod simd;
#[cfg(test)]
mod tests;

pub(crate) use bitsets::{Tile, count_each, count_left, count_taken};
pub(crate) use counter::Counter;
pub(crate) use lister::Lister;
pub(crate) use price::price;
pub(crate) use simd::Batch;

use crate::Simd;
use crate::base::Stop;
use crate::engine::Engine;
use crate::store::{Store, VarId};
use crate::structure::branching::is_loose;
use emit::Output;
use network::{Network, Outsiders};
use order::Source;
use plan::Plan;

/// A subproblem compiled for the kernel. It serves every state at or below the one planned at.
pub(crate) struct Lanes {
    network: Network,
    /// Absent if there is plainly no solution.
    plan: Option<Plan>,
    order: Vec<VarId>,
}

impl Lanes {
    /// The free variables among `vars` that a count depends on, unless one of them is a witness.
    pub(crate) fn counted(
        engine: &Engine,
        vars: impl Iterator<Item = VarId>,
    ) -> Option<Vec<VarId>> {
        let is_witness = |var: VarId| engine.problem.is_witness(var);
        let matters = |&var: &VarId| {
            !(engine.store.is_fixed(var) || is_witness(var) && is_loose(engine, var))
        };
        vars.filter(matters).map(|var| (!is_witness(var)).then_some(var)).collect()
    }

    /// Plans the count of `vars`, none of which is a witness, at a fixpoint.
    ///
    /// `None` if they do not fit the kernel, or an active constraint ties them to other free
    /// variables. It tries more than one order only if the count is long.
    pub(crate) fn plan(engine: &Engine, vars: &[VarId]) -> Option<Self> {
        Self::plan_for(
            Network::extract(engine, vars, &|_| false, Outsiders::Refuse)?,
            Output::Count,
        )
    }

    /// As [`Self::plan`], but for a [`Lister`], whose slots are `vars` in their order.
    pub(crate) fn plan_listing(engine: &Engine, vars: &[VarId]) -> Option<Self> {
        Self::plan_for(Network::extract(engine, vars, &|_| false, Outsiders::Refuse)?, Output::List)
    }

    /// As [`Self::plan_listing`], for part of a subproblem. The constraints that are not ignored must
    /// lie within `vars`, or be all-differents, which are then restricted to `vars`.
    pub(crate) fn plan_block(
        engine: &Engine,
        vars: &[VarId],
        ignore: impl Fn(u32) -> bool,
    ) -> Option<Self> {
        Self::plan_for(Network::extract(engine, vars, &ignore, Outsiders::Skip)?, Output::List)
    }

    fn plan_for(network: Network, output: Output) -> Option<Self> {
        let plan = if network.infeasible { None } else { Some(Plan::new(&network, output)?) };
        Some(Self::with(network, plan))
    }

    fn with(network: Network, plan: Option<Plan>) -> Self {
        let order = network.slots.iter().map(|slot| slot.var).collect();
        let mut lanes = Self { network, plan, order };
        lanes.note_order();
        lanes
    }

    /// The same subproblem at a lower state, without the variables and values that are gone.
    fn refit(&self, engine: &Engine) -> Option<Self> {
        let (slots, plan) = (&self.network.slots, self.plan.as_ref()?);
        let vars: Vec<VarId> =
            slots.iter().map(|slot| slot.var).filter(|&var| !engine.store.is_fixed(var)).collect();
        let network = Network::extract(engine, &vars, &|_| false, Outsiders::Refuse)?;
        let priority = self.order.iter().filter_map(|var| vars.iter().position(|free| free == var));
        let plan = if network.infeasible {
            None
        } else {
            Some(plan.inherit(&network, priority.collect(), &engine.store.stop)?)
        };
        Some(Self::with(network, plan))
    }

    /// Looks for a better order, for a few percent of `share` of the cost, and at most 0.2 s.
    pub(crate) fn tune(&mut self, share: f64, stop: &Stop) {
        if let Some(plan) = &mut self.plan {
            plan.tune(&self.network, share, stop);
        }
        self.note_order();
    }

    fn note_order(&mut self) {
        if let Some(plan) = &self.plan {
            let mut turns = plan.turns.clone();
            turns.sort_by_key(|turn| turn.source != Source::Branch);
            self.order = turns.iter().map(|turn| self.network.slots[turn.slot].var).collect();
        }
    }

    /// Estimated nanoseconds to count the planned state. No clock is involved.
    pub(crate) fn cost(&self) -> f64 {
        self.plan.as_ref().map_or(0.0, |plan| plan.cost)
    }

    /// About how many nanoseconds one node takes.
    pub(crate) fn node_nanos(&self) -> f64 {
        let levels = self.plan.as_ref().map_or(&[][..], |plan| &plan.program.levels);
        levels.get(levels.len() / 2).map_or(0.0, |level| level.cost())
    }

    /// About how many solutions the planned state has, if it was planned for listing.
    pub(crate) fn solutions(&self) -> f64 {
        self.plan.as_ref().map_or(0.0, |plan| plan.solutions)
    }

    /// Every variable, in the order in which to branch at the top of the tree.
    pub(crate) fn order(&self) -> &[VarId] {
        &self.order
    }

    pub(crate) fn counter(&self, simd: Simd) -> Counter<'_> {
        Counter::new(self, simd)
    }

    pub(crate) fn lister(&self, simd: Simd) -> Lister<'_> {
        Lister::new(self, simd)
    }

    /// The value that each index of a slot stands for, ascending. Its variable may lack some of them.
    pub(crate) fn values(&self, slot: usize) -> &[i64] {
        &self.network.slots[slot].values
    }

    /// The indexes that each slot has left in a state at or below the planned one.
    pub(crate) fn domains(&self, store: &Store) -> Vec<u64> {
        self.network.slots.iter().map(|slot| slot.read(store)).collect()
    }
}
