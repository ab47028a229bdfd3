//! Classic problems as models, built on the public API of `cp_core` alone.
