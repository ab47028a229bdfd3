//! Counts that record their finished work, to be resumed or merged. The manual's page on long
//! runs describes the log's format.
//!
//! ```
//! use cp_output::log::{Checkpoint, merge};
//!
//! let model = cp_models::Queens::new(8).model();
//! let folder = tempfile::tempdir()?;
//! let logs = [folder.path().join("1.log"), folder.path().join("2.log")];
//! for (log, shard) in logs.iter().zip(["1/2", "2/2"]) {
//!     // If the log is there already, this goes on from where it stopped.
//!     Checkpoint::new(log).about("queens 8").shard(shard.parse()?).count([&model.solver()])?;
//! }
//! assert_eq!(merge(&logs, &cp_core::Cancel::new())?.total, Ok(92_u32.into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
mod identity;
mod inputs;
mod layer;
mod line;
mod merge;
mod plan;
mod read;
mod record;
mod residues;
mod resume;
mod shard;
mod version1;

pub use identity::Earlier;
pub use inputs::Inputs;
pub use layer::built_into;
pub use merge::{Gaps, Merged, merge};
pub use shard::Shard;

use cp_formats::minizinc::Request;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_BYTES: u64 = 1 << 30;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Why a log was not finished or merged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is no log of this count, or cannot be used. It was left as it was.
    #[error("{0}")]
    Refused(String),
    /// The work could not be recorded, as on a full disk. What was recorded before is kept.
    #[error("{0}")]
    Unrecorded(String),
    /// The solver refused the model, or was stopped.
    #[error(transparent)]
    Solver(#[from] cp_core::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// What happens while a [`Checkpoint`] counts.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Counting begins, with `done` of the shard's `units` left by earlier runs.
    #[allow(missing_docs)]
    Begun { done: usize, units: usize },
    /// The log now has `done` of the shard's `units`.
    #[allow(missing_docs)]
    Recorded { done: usize, units: usize },
    /// Something that the user should know. The count goes on.
    Warning(String),
    /// The solver is being cancelled, and the count will end with this error.
    Failing(Error),
}

type Observer = Arc<dyn Fn(Event) + Send + Sync>;

/// A count that keeps its work in a log.
#[derive(Clone)]
#[must_use]
pub struct Checkpoint {
    path: PathBuf,
    about: String,
    inputs: Option<Inputs>,
    minizinc: Option<Request>,
    shard: Shard,
    observer: Observer,
}

impl Checkpoint {
    /// The whole count, in the log at `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let (about, observer) = (String::new(), Arc::new(|_| {}));
        Self {
            path: path.into(),
            about,
            inputs: None,
            minizinc: None,
            shard: Shard::WHOLE,
            observer,
        }
    }

    /// Names the model, for people who read the log and for messages.
    pub fn about(self, about: impl Into<String>) -> Self {
        Self { about: about.into(), ..self }
    }

    /// Records what the model was made from, so that [`Checkpoint::earlier_models`] knows the count
    /// again after an upgrade.
    pub fn inputs(self, inputs: Inputs) -> Self {
        Self { inputs: Some(inputs), ..self }
    }

    /// Says that the model came from MiniZinc. The log records its version, and a log of release
    /// 0.1 or 0.2 needs the model flattened again.
    pub fn minizinc(self, request: Request) -> Self {
        Self { minizinc: Some(request), ..self }
    }

    /// Counts only this share of the units, for [`merge`] to add up.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Calls `observer` with each event, from any of the counting threads.
    pub fn on_event(self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { observer: Arc::new(observer), ..self }
    }
}
