//! End-to-end tests of the commands, one topic a module.

mod checkpoint;
mod cluster;
mod cnf;
mod counting;
mod flatzinc_solver;
mod manual;
mod minizinc;
mod minizinc_counted;
mod minizinc_faults;
mod minizinc_graphs;
mod minizinc_library;
mod minizinc_logs;
mod minizinc_names;
mod minizinc_random;
mod minizinc_symmetry;
mod models;
mod own_models;
mod pictures;
mod programs;
mod questions;
mod scripts;
mod sequences;
mod solving;
mod stopping;
mod text;
mod usage;
