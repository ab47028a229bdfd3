//! The symmetries that an instance really has, and how a count uses them.
