//! What the counting methods share of a problem's structure.

pub(crate) mod branching;
pub(crate) mod conflicts;
pub(crate) mod decomposition;
pub(crate) mod diagram;
pub(crate) mod distinct;
pub(crate) mod elimination;
pub(crate) mod graph;
pub(crate) mod hypergraph;
pub(crate) mod images;
pub(crate) mod planar;
pub(crate) mod probe;
pub(crate) mod spare;
pub(crate) mod tasks;
pub(crate) mod threads;
mod vertex_set;
