//! End-to-end tests of the commands, one topic a module.

mod checkpoint;
mod cluster;
mod counting;
mod manual;
mod models;
mod solving;
mod stopping;
mod text;
mod usage;
