//! A CLP(FD) constraint engine that counts solutions exactly.
//!
//! ```
//! use cp_core::{Model, all_different, pairs};
//!
//! let n = 8;
//! let mut model = Model::new();
//! let qs = model.vars("Qs", n, 1..=n);
//! model.post(all_different(&qs));
//! for (i, j) in pairs(n) {
//!     model.post((qs[i] - qs[j]).abs().ne(j - i));
//! }
//! assert_eq!(model.count()?, 92);
//! # Ok::<(), cp_core::Error>(())
//! ```
//!
//! Build a [`Model`], print it to see what was posted, and ask it or its [`Solver`] for answers.

// The layers: each uses only those above it. `tests/layers.rs` holds them to that.
mod base;

mod store;

mod model;

mod print;

mod engine;

mod constraints;

mod compile;

mod search;

mod symmetry;

mod algebra;

mod structure;

mod circuit;

mod kernel;

mod methods;

mod planner;

mod run;

mod solver;

pub mod testing;

pub use base::{
    Branching, Cancel, Count, Domain, Error, Fraction, Labeling, Method, Relation, Result,
    Selection, Simd, Snapshots, Stats, Strategy, ValueOrder, pairs,
};
pub use model::{
    Automaton, Constraint, Domains, Expr, Grid, List, MAX_NESTING, Model, Propagator, Status,
    Symmetry, Task, Var, all, all_different, all_distinct, any, automaton, chain, circuit,
    connected, cumulative, custom, dag, dconnected, dreachable, element, element_of,
    global_cardinality, lex_chain, max, max_of, min, min_of, path, predicate, scalar_product,
    sequence, serialized, subcircuit, sum, tree, tuples_in,
};
pub use run::{Estimate, WorkUnit};
pub use search::{Binding, Optimum, Solution};
pub use solver::{
    Alternatives, Conflict, Decision, Group, Marginals, NamedMarginals, NodeKind, Outlook, Samples,
    Solutions, Solver, Tree, TreeNode, TreeOptions,
};
pub use store::Failed;
