//! The methods, a folder or a file each. None names another, or the planner.
//!
//! The sweep, elimination and the cache are *compilers*: their sums and products serve any algebra.
//! The others are *enumerators*, which count, and for more than that [`listing`] folds their solutions.

pub(crate) mod bid;
mod cache;
mod clique;
mod cover;
mod eliminate;
mod join;
mod lanes;
mod lifted;
mod listing;
mod permanent;
mod search;
mod sweep;

pub(crate) use search::last_resort;

use crate::Method;
use bid::Bidder;

/// Their order is only that of a plan's lines.
pub(crate) const BIDDERS: &[(Method, Bidder)] = &[
    (Method::Permanent, permanent::bid),
    (Method::Lanes, lanes::bid),
    (Method::Cover, cover::bid),
    (Method::Search, search::bid),
    (Method::Join, join::bid),
    (Method::Clique, clique::bid),
    (Method::Sweep, sweep::bid),
    (Method::Eliminate, eliminate::bid),
    (Method::Cache, cache::bid),
    (Method::Lifted, lifted::bid),
];

/// The method of [`last_resort`].
pub(crate) const LAST_RESORT: Method = Method::Search;
