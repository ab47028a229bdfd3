//! End-to-end tests of the commands, one topic a module.

mod usage;
