//! The counting methods, in the order in which they bid.

pub(crate) mod bid;
mod cache;
mod cover;
mod join;
mod lanes;
mod permanent;
pub(crate) mod search;
mod sweep;

use crate::Method;
use bid::Bidder;

pub(crate) const BIDDERS: &[(Method, Bidder)] = &[
    (Method::Permanent, permanent::bid),
    (Method::Lanes, lanes::bid),
    (Method::Cover, cover::bid),
    (Method::Search, search::bid),
    (Method::Join, join::bid),
    (Method::Sweep, sweep::bid),
    (Method::Cache, cache::bid),
];

/// Its bid depends on the symmetries, so it waits for them.
pub(crate) const AFTER_SYMMETRY: Method = Method::Join;
/// Where enumeration looks hopeless, its bid limits what the others spend on theirs.
pub(crate) const FIRST_IF_VAST: Method = Method::Sweep;
