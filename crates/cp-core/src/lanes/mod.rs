//! The lane kernel: many search nodes at once, one to a SIMD lane.

mod bitsets;

pub(crate) use bitsets::{Tile, count_left};

use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Simd};

pub(crate) struct Lanes;
pub(crate) struct Counter<'l>(&'l Lanes);

impl Lanes {
    pub(crate) fn plan(_: &mut Engine, _: &[VarId]) -> Option<Self> {
        None
    }
    pub(crate) fn cost(&self) -> f64 {
        0.0
    }
    pub(crate) fn order(&self) -> &[VarId] {
        &[]
    }
    pub(crate) fn counter(&self, _: Simd) -> Counter<'_> {
        Counter(self)
    }
}

impl Counter<'_> {
    pub(crate) fn add(&mut self, _: &Engine, _: u64) {}
    pub(crate) fn finish(&mut self) -> Count {
        Count::ZERO
    }
    pub(crate) fn nodes(&self) -> u64 {
        0
    }
}

pub(crate) fn list(
    _: &Engine,
    _: &[VarId],
    _: impl Fn(u32) -> bool,
    _: impl FnMut(&[u8]) -> bool,
) -> Option<()> {
    None
}

impl Simd {
    /// The widest level that this processor has.
    pub fn best() -> Self {
        Self::Portable
    }
    /// Whether this processor has the level.
    pub fn is_available(self) -> bool {
        self == Self::Portable
    }
}
