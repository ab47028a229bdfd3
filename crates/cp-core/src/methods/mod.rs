//! The methods, a folder or a file each. None names another, or the planner.
//!
//! The sweep and the cache are *compilers*: they make sums and products, and so serve any algebra.
//! The others are *enumerators*, which count, and for more than that [`listing`] folds their solutions.

pub(crate) mod bid;
mod cache;
mod cover;
mod join;
mod lanes;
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
    (Method::Sweep, sweep::bid),
    (Method::Cache, cache::bid),
];

/// The method of [`last_resort`].
pub(crate) const LAST_RESORT: Method = Method::Search;
