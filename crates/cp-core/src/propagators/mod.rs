//! Propagators, one family a file.

mod arithmetic;
mod filter;
mod globals;
mod opaque;
mod rules;
mod watchers;

pub(crate) use filter::{Cost, Filter, Outcome, State};
pub(crate) use watchers::{Setup, Watchers};

use crate::compile::Flat;

pub(crate) fn build(flat: &Flat, setup: &mut Setup) -> Box<dyn Filter> {
    arithmetic::build(flat, setup)
        .or_else(|| globals::build(flat, setup))
        .unwrap_or_else(|| Box::new(opaque::ForwardCheck::new(flat, setup)))
}
