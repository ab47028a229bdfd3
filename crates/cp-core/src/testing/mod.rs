//! Checks constraints and models against brute force.
//!
//! [`check_propagator`] checks your own [`Propagator`](crate::Propagator), [`check_constraint`]
//! checks that a constraint means what you think, and [`brute_force`] solves a small model without
//! the engine. All are deterministic, and meant for a few variables with a few values each.
//!
//! ```
//! use cp_core::{Domains, Failed, Propagator, Status, Var, testing};
//!
//! struct Below(Var, Var);
//!
//! impl Propagator for Below {
//!     fn scope(&self) -> Vec<Var> {
//!         vec![self.0, self.1]
//!     }
//!     fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
//!         domains.set_max(self.0, domains.max(self.1) - 1)?;
//!         domains.set_min(self.1, domains.min(self.0) + 1)?;
//!         let settled = domains.max(self.0) < domains.min(self.1);
//!         Ok(if settled { Status::Entailed } else { Status::Active })
//!     }
//!     fn check(&self, values: &[i64]) -> bool {
//!         values[0] < values[1]
//!     }
//!     fn goal(&self, names: &[&str]) -> String {
//!         format!("below({}, {})", names[0], names[1])
//!     }
//! }
//!
//! testing::check_propagator([-2..=2, 0..=3], |xs| Below(xs[0], xs[1]))?;
//! # Ok::<(), testing::Fault>(())
//! ```

mod brute_force;
mod cases;
mod evaluate;
#[cfg(test)]
mod flats;
mod graphs;
mod harness;
#[cfg(test)]
pub(crate) mod random_graphs;
#[cfg(test)]
pub(crate) mod random_models;
#[cfg(test)]
mod tests;

pub use brute_force::brute_force;
#[cfg(test)]
pub(crate) use evaluate::try_holds;
#[cfg(test)]
pub(crate) use flats::{Sketch, at_root, check_flats, residue_after, residue_of};
pub use harness::{Fault, check_constraint, check_propagator};
