//! What a run is told, and where it records what it did.

use super::costs::Costs;
use super::{Stop, locked};
use crate::{Cancel, Count, Labeling, Method, Simd, Stats, Strategy};
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) type ProgressCallback = Arc<dyn Fn(f64) + Send + Sync>;

/// Keeps the state of a unit that cannot be divided, so that a later run can go on from it. The
/// bytes mean something only to the same build, on the same unit of the same model.
///
/// A unit has a state for each of its large components, and `key` tells those apart.
pub trait Snapshots: Send + Sync {
    /// The bytes that were saved last, if they are intact.
    fn load(&self, key: u64) -> Option<Box<dyn Read + '_>>;
    /// Whether it is time to save again.
    fn is_due(&self) -> bool;
    /// Replaces the saved bytes with what `write` writes, unless that fails.
    fn save(&self, key: u64, write: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>);
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) threads: usize,
    /// `None` for the best that the processor has.
    pub(crate) simd: Option<Simd>,
    pub(crate) without: Vec<Method>,
    /// The one method that may bid.
    pub(crate) only: Option<Method>,
    pub(crate) memory: usize,
    pub(crate) labeling: Labeling,
    /// `None` leaves the choice to the solver.
    pub(crate) strategy: Option<Strategy>,
    pub(crate) seed: u64,
    pub(crate) restarts: bool,
    pub(crate) unique: bool,
    pub(crate) optimal: bool,
    pub(crate) float: bool,
    pub(crate) progress: Option<ProgressCallback>,
    pub(crate) snapshots: Option<Arc<dyn Snapshots>>,
    /// A total need only be right modulo this.
    pub(crate) modulus: Option<Count>,
    pub(crate) costs: Costs,
    /// The bits of a key's hash that are kept. Tests clear some, to force collisions.
    pub(crate) hash_mask: u64,
    pub(crate) cancel: Cancel,
    pub(crate) deadline: Option<Instant>,
    pub(crate) stats: Arc<Mutex<Stats>>,
}

impl Settings {
    /// The budget that work units are planned for, so that they are the same on any machine.
    pub(crate) const PLANNED_MEMORY: usize = 768 << 20;

    pub(crate) fn allows(&self, method: Method) -> bool {
        !self.without.contains(&method)
    }

    /// The instructions that vector code uses.
    pub(crate) fn simd(&self) -> Simd {
        self.simd.unwrap_or_else(Simd::best)
    }

    /// The instructions that bids assume.
    pub(crate) fn assumed_simd(&self) -> Simd {
        self.costs.simd.unwrap_or_else(|| self.simd())
    }

    /// These settings, for a plan that must not depend on the processor or the threads.
    pub(crate) fn reproducible(&self) -> Self {
        Self { threads: 1, costs: Costs { simd: Some(Simd::Avx2), ..self.costs }, ..self.clone() }
    }

    /// The stop condition for a new run.
    pub(crate) fn stop(&self) -> Stop {
        Stop::new(self.cancel.clone(), self.deadline)
    }

    /// As `stop`, but it also ends when `time` has passed.
    pub(crate) fn stop_within(&self, time: Duration) -> Stop {
        let deadline = self.deadline.into_iter().chain([Instant::now() + time]).min();
        Stop::new(self.cancel.clone(), deadline)
    }

    /// These settings with no reports of progress, and no snapshots.
    pub(crate) fn quiet(&self) -> Self {
        Self { progress: None, snapshots: None, ..self.clone() }
    }

    /// These settings, for work that `Solver::stats` leaves out.
    pub(crate) fn unrecorded(self) -> Self {
        Self { stats: Arc::default(), ..self }
    }

    /// Adds to what `Solver::stats` reports.
    pub(crate) fn record(&self, stats: &Stats) {
        locked(&self.stats).absorb(stats);
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            simd: None,
            without: Vec::new(),
            only: None,
            memory: *super::memory::DEFAULT,
            labeling: Labeling::new(),
            strategy: None,
            seed: 0,
            restarts: false,
            unique: false,
            optimal: false,
            float: false,
            progress: None,
            snapshots: None,
            modulus: None,
            costs: Costs::NOMINAL,
            hash_mask: u64::MAX,
            cancel: Cancel::new(),
            deadline: None,
            stats: Arc::default(),
        }
    }
}
