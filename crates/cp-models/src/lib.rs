//! Queens, colouring, tours and other classic models, written on `cp_core`'s public API.
//!
//! Each has a type that takes its data and gives its [`Model`](cp_core::Model). As with any model,
//! building never fails: a mistake, such as a cell off the board, comes back when it is solved.
//!
//! ```
//! let board = cp_models::Queens::new(6).block(0, 1).model();
//! assert_eq!(board.count()?, 3);
//! # Ok::<(), cp_core::Error>(())
//! ```
//!
//! Each is also a [`Recipe`] in the [`registry`], which reads files. A recipe describes its
//! arguments as plain data, so that a program can offer every model without naming any.
//!
//! ```
//! use cp_models::{Request, Task, registry};
//!
//! let queens = registry().iter().find(|recipe| recipe.name == "queens").unwrap();
//! let mut request = Request::new(Task::Count);
//! request.add("size", "6");
//! let instance = queens.instances(&request)?.next().unwrap();
//! assert!(instance.model().to_string().starts_with("Qs = [Q1, Q2, Q3, Q4, Q5, Q6],"));
//! # Ok::<(), cp_models::Error>(())
//! ```

mod colouring;
mod cycle;
mod graph;
mod hamiltonian;
mod instance;
mod knapsack;
mod picture;
mod queens;
mod read;
mod recipe;
mod subset_sum;
mod tsp;

pub use colouring::Colouring;
pub use hamiltonian::Hamiltonian;
pub use instance::{Instance, Instances, Value};
pub use knapsack::Knapsack;
pub use picture::{Board, Network, Picture};
pub use queens::Queens;
pub use recipe::{Argument, ArgumentKind, Error, Recipe, Request, Task};
pub use subset_sum::SubsetSum;
pub use tsp::Tsp;

/// Every model.
pub fn registry() -> &'static [Recipe] {
    &[
        queens::RECIPE,
        colouring::RECIPE,
        hamiltonian::RECIPE,
        subset_sum::RECIPE,
        knapsack::RECIPE,
        tsp::RECIPE,
    ]
}
