//! Propagators for the global constraints.

use super::{Filter, Setup};
use crate::compile::Flat;

/// The filter for `flat`, if it is of this family.
pub(super) fn build(_flat: &Flat, _setup: &mut Setup) -> Option<Box<dyn Filter>> {
    None
}
