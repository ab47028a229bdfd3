//! What can go wrong when a model is built or solved.

/// Why a model was refused, or why a run gave no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A declaration or constraint is malformed. The text gives its place and the cause.
    #[error("{0}")]
    Invalid(String),
    /// The named variable has no finite bounds, even after propagation.
    #[error("{0} is unbounded: give it a finite domain")]
    Unbounded(String),
    /// The named variable or term would need more than 64 bits.
    #[error("{0} would need more than 64 bits")]
    Overflow(String),
    /// The request makes no sense for this model or processor, or is past a stated limit.
    #[error("{0}")]
    Unsupported(String),
    /// Work that does not fit in memory could not be kept on disk either.
    #[error("{0}")]
    Storage(String),
    /// The run was cancelled or reached its time limit.
    #[error("stopped before the end")]
    Stopped,
}

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
