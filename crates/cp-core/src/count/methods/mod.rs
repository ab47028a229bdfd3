//! The counting methods, in the order in which they bid.

mod cache;
mod cover;
mod handover;
mod join;
mod lanes;
mod permanent;
pub(super) mod search;
mod sweep;

use super::method::Bidder;
use crate::Method;

/// Their bids are cheap, or tell whether looking for symmetry is worth its price.
pub(super) const BEFORE_SYMMETRY: &[(Method, Bidder)] = &[
    (Method::Lanes, lanes::bid),
    (Method::Cover, cover::bid),
    (Method::Search, search::bid),
    (Method::Permanent, permanent::bid),
    (Method::Sweep, sweep::bid),
    (Method::Cache, cache::bid),
];

pub(super) const AFTER_SYMMETRY: &[(Method, Bidder)] = &[(Method::Join, join::bid)];

pub(super) fn all() -> impl Iterator<Item = &'static (Method, Bidder)> {
    BEFORE_SYMMETRY.iter().chain(AFTER_SYMMETRY)
}
