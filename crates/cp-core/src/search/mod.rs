//! Labeling, the solution iterator, and branch and bound.
