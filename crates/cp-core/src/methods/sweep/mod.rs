//! The sweep: a transfer matrix for any model, or frontier-based search as in TdZdd.
//!
//! It takes the variables in one order, and holds only the current layer: the distinct states that
//! the earlier variables leave to the later ones, each with the number of ways to reach it.
//! A sum, or a chain of running totals, leaves what remains of one total. Wide variables that stand
//! only in sums may go by binary digits, and then leave just the carries.
//!
//! 1. [`extract`] restates the constraints' forms as a [`network`], through the [`builder`] and
//!    [`linear`], [`marks`], [`pools`] and [`connectivity`]. [`by_value`] may give a second one.
//! 2. [`order`] proposes orders, which [`width`] judges.
//! 3. A [`program`] gives each rule its bits or its [`field`], and sorts those that are [`alike`].
//! 4. A [`pass`] makes each [`layer`] from the last by an [`advance`]: it [`expand`]s the states, and
//!    a [`workspace`] merges equal ones and adds up their tallies. A [`block`] of steps on a wide
//!    layer is compiled to a [`circuit`].
//!    [`witnesses`] make states of sets. A layer that is too large for memory is a [`spill`],
//!    which is read a [`part`] at a time.
//! 5. The best few [`candidates`] race each other. [`marginals`] and [`samples`] go back over the
//!    [`trace`]s on a [`tape`].

mod advance;
mod alike;
mod beam;
mod bid;
mod block;
mod builder;
mod by_value;
mod candidate;
mod candidates;
mod chunk;
mod circuit;
mod connectivity;
mod exchange;
mod expand;
mod extract;
mod field;
mod groups;
mod layer;
mod linear;
mod marginals;
mod marks;
mod network;
mod order;
mod part;
mod pass;
mod pools;
mod program;
mod samples;
mod slots;
mod snapshot;
mod spill;
mod step;
mod stepper;
mod tape;
#[cfg(test)]
mod tests;
mod trace;
mod width;
mod witnesses;
mod workspace;

pub(crate) use bid::bid;
