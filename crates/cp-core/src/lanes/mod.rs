//! The lane kernel: many search nodes at once, one to a SIMD lane.
