//! The sweep against brute force and against plain dynamic programs, and the widths of its layers.

mod any_order;
mod long_numbers;
mod models;
mod samples;
mod snapshots;
mod transfer_matrices;
mod widths;
