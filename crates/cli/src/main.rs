//! The `tallyfd` command.

fn main() {}
