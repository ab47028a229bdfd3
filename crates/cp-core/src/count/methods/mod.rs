//! The counting methods.

pub(crate) mod cache;
pub(crate) mod join;
pub(crate) mod lanes;
pub(crate) mod permanent;
pub(crate) mod search;
