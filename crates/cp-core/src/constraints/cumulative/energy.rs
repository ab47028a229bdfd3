//! Time-table edge-finding: the work that must be done in a stretch of time has to fit there.
//!
//! That work is the profile's, and the rest of each job whose whole window lies in the stretch.

use crate::store::Failed;

/// Times and demands within this keep every sum of work in 64 bits.
pub(super) const LARGEST: i64 = 1 << 29;

/// A job at its least duration and demand, which is positive.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) job: usize,
    pub(super) release: i64,
    pub(super) deadline: i64,
    pub(super) duration: i64,
    pub(super) demand: i64,
    /// The room that the profile leaves up to the release and the deadline, from any one origin.
    pub(super) room: (i64, i64),
    /// The release that the rule has found.
    pub(super) raised: i64,
}

impl Span {
    /// The same job with time reversed.
    pub(super) fn mirrored(self) -> Self {
        let (release, deadline) = (-self.deadline, -self.release);
        Self { release, deadline, room: (-self.room.1, -self.room.0), raised: release, ..self }
    }

    /// For how long the profile has it running before `end`.
    #[inline]
    fn sure_time(&self, end: i64) -> i64 {
        (end.min(self.release + self.duration) - (self.deadline - self.duration)).max(0)
    }

    /// The work that it adds to the profile before `end`, if it starts at its release.
    #[inline]
    fn early_work(&self, end: i64) -> i64 {
        self.demand * (self.duration.min(end - self.release) - self.sure_time(end))
    }
}

/// Fails if a stretch from a release to a deadline is overloaded, and delays the job that would
/// overload it most by starting early.
pub(super) fn raise_releases(spans: &mut [Span]) -> Result<(), Failed> {
    spans.sort_unstable_by_key(|span| span.release);
    for due in 0..spans.len() {
        let (end, mut room_to_end) = (spans[due].deadline, spans[due].room.1);
        let (mut intruder, mut intrusion) = (0, 0);
        for at in (0..spans.partition_point(|span| span.release < end)).rev() {
            let work = spans[at].early_work(end);
            if spans[at].deadline <= end {
                room_to_end -= work;
            } else if work > intrusion {
                (intruder, intrusion) = (at, work);
            }
            let room = room_to_end - spans[at].room.0;
            if room < 0 {
                return Err(Failed);
            }
            if room < intrusion {
                let span = &mut spans[intruder];
                span.raised = span.raised.max(end - span.sure_time(end) - room / span.demand);
            }
        }
    }
    Ok(())
}
