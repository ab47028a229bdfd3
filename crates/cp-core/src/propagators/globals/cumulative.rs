//! Running jobs never demand more than a limit: time-tabling.
//!
//! A job surely runs from its latest start to its earliest end. Those parts add up to a profile,
//! and no job may run where the profile leaves it no room.

use super::support::{FirstRun, remove_span, write_if_fixed};
use crate::compile::Job;
use crate::count::Key;
use crate::propagators::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Event, Failed, Scratch, Store, VarId};
use smallvec::SmallVec;

/// Sums of times and of demands may leave 64 bits.
type Wide = i128;

/// A load over time, as the times when it changes, each with the load from then on.
#[derive(Default)]
struct Profile(SmallVec<[(Wide, Wide); 32]>);

/// A stretch of time with one load.
#[derive(Clone, Copy)]
struct Block {
    start: Wide,
    end: Wide,
    load: Wide,
}

impl Profile {
    /// Adds the blocks up, and returns the peak.
    fn stack(&mut self, blocks: impl Iterator<Item = Block>) -> Wide {
        self.0.clear();
        for block in blocks.filter(|block| block.start < block.end && block.load > 0) {
            self.0.push((block.start, block.load));
            self.0.push((block.end, -block.load));
        }
        self.0.sort_unstable_by_key(|change| change.0);
        self.0.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        let (mut load, mut peak) = (0, 0);
        for change in &mut self.0 {
            load += change.1;
            (change.1, peak) = (load, peak.max(load));
        }
        peak
    }

    /// The blocks that overlap `start..end`. None straddles an end of a stacked block.
    fn during(&self, start: Wide, end: Wide) -> impl DoubleEndedIterator<Item = Block> + Clone {
        let first = self.0.partition_point(|change| change.0 <= start).saturating_sub(1);
        let after = self.0.partition_point(|change| change.0 < end) + 1;
        let changes = &self.0[first..after.min(self.0.len())];
        changes.windows(2).map(|pair| Block { start: pair[0].0, end: pair[1].0, load: pair[0].1 })
    }
}

#[derive(Default)]
struct Work {
    /// By job, as they were stacked.
    sure_parts: Vec<Block>,
    profile: Profile,
}

struct Cumulative {
    jobs: Vec<Job>,
    limit: Wide,
    first_run: FirstRun,
    work: Scratch,
}

pub(super) fn build(jobs: &[Job], limit: i64, setup: &mut Setup) -> Box<dyn Filter> {
    for job in jobs {
        setup.watch_all(&[job.start, job.duration, job.demand], Event::Bounds);
    }
    let (first_run, work) = (FirstRun::new(setup.store), setup.store.add_scratch());
    Box::new(Cumulative { jobs: jobs.to_vec(), limit: limit.into(), first_run, work })
}

/// What the job uses in every case.
fn sure_part(store: &Store, job: &Job) -> Block {
    let (earliest, latest) = store.bounds(job.start);
    let end = Wide::from(earliest) + Wide::from(store.min(job.duration));
    Block { start: latest.into(), end, load: store.min(job.demand).into() }
}

/// What the job might use.
fn envelope(store: &Store, job: &Job) -> Block {
    let (earliest, latest) = store.bounds(job.start);
    let end = Wide::from(latest) + Wide::from(store.max(job.duration));
    Block { start: earliest.into(), end, load: store.max(job.demand).into() }
}

fn has_fixed_shape(store: &Store, job: &Job) -> bool {
    store.is_fixed(job.duration) && store.is_fixed(job.demand)
}

fn is_placed(store: &Store, job: &Job) -> bool {
    store.is_fixed(job.start) && has_fixed_shape(store, job)
}

impl Cumulative {
    /// Keeps the job out of the blocks that have no room for it. Returns whether any was in reach.
    fn avoid(
        &self,
        store: &mut Store,
        job: &Job,
        own: Block,
        profile: &Profile,
        cut_holes: bool,
    ) -> Result<bool, Failed> {
        let (reach, duration) = (envelope(store, job), Wide::from(store.min(job.duration)));
        let is_own = |block: &Block| own.start <= block.start && block.end <= own.end;
        let blocks = profile.during(reach.start, reach.end);
        let full =
            blocks.clone().filter(|block| block.load + own.load > self.limit && !is_own(block));
        let mut is_contested = false;
        for block in full.clone() {
            is_contested = true;
            if cut_holes || block.start - duration < store.min(job.start).into() {
                remove_span(store, job.start, block.start - duration + 1, block.end - 1)?;
            }
        }
        if is_contested && !cut_holes {
            for block in full.clone().rev() {
                if block.end > store.max(job.start).into() {
                    remove_span(store, job.start, block.start - duration + 1, block.end - 1)?;
                }
            }
        }
        if !has_fixed_shape(store, job) {
            let (earliest, latest) = store.bounds(job.start);
            if let Some(wall) = full.clone().find(|block| block.start >= latest.into()) {
                store.set_wide_bounds(job.duration, 1, wall.start - Wide::from(earliest))?;
            }
            if let Some(peak) = blocks.filter(is_own).map(|block| block.load).max() {
                store.set_wide_bounds(job.demand, 0, self.limit - peak + own.load)?;
            }
        }
        Ok(is_contested)
    }

    fn filter(&self, store: &mut Store, work: &mut Work) -> Outcome {
        work.sure_parts.clear();
        work.sure_parts.extend(self.jobs.iter().map(|job| sure_part(store, job)));
        let peak = work.profile.stack(work.sure_parts.iter().copied());
        if peak > self.limit {
            return Err(Failed);
        }
        let mut unplaced = self.jobs.iter().filter(|job| !is_placed(store, job));
        let Some(first) = unplaced.next() else { return Ok(State::Entailed) };
        let is_last = unplaced.next().is_none();
        if is_last && has_fixed_shape(store, first) {
            let own = sure_part(store, first);
            return self.avoid(store, first, own, &work.profile, true).map(|_| State::Entailed);
        }
        let mut is_contested = false;
        for (job, &own) in self.jobs.iter().zip(&work.sure_parts) {
            if !is_placed(store, job) && peak + Wide::from(store.max(job.demand)) > self.limit {
                // A hole in a wide domain costs more than it saves.
                let cut_holes = store.is_small(job.start.var);
                is_contested |= self.avoid(store, job, own, &work.profile, cut_holes)?;
            }
        }
        let envelopes = self.jobs.iter().map(|job| envelope(store, job));
        let always_fits = !is_contested && work.profile.stack(envelopes) <= self.limit;
        Ok(if always_fits { State::Entailed } else { State::Active })
    }
}

impl Filter for Cumulative {
    fn propagate(&self, store: &mut Store) -> Outcome {
        if self.jobs.is_empty() {
            return Ok(State::Entailed);
        }
        if self.first_run.take(store) {
            self.jobs
                .iter()
                .try_for_each(|job| store.set_wide_bounds(job.demand, 0, self.limit))?;
        }
        store.with_scratch(self.work, |store, work| self.filter(store, work))
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }

    /// What is fixed of the unplaced jobs, and the load of the placed ones where those could run.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let (mut start, mut end) = (Wide::MAX, Wide::MIN);
        for job in self.jobs.iter().filter(|job| !is_placed(store, job)) {
            for view in [job.start, job.duration, job.demand] {
                write_if_fixed(store, view, key);
            }
            let reach = envelope(store, job);
            (start, end) = (start.min(reach.start), end.max(reach.end));
        }
        let placed = self.jobs.iter().filter(|job| is_placed(store, job));
        let mut profile = Profile::default();
        profile.stack(placed.map(|job| sure_part(store, job)).map(|part| Block {
            start: part.start.max(start),
            end: part.end.min(end),
            load: part.load,
        }));
        profile.0.dedup_by_key(|change| change.1);
        key.number(profile.0.len() as u64);
        for &(time, load) in &profile.0 {
            key.signed(time - start);
            key.signed(load);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Domain;
    use crate::compile::{Flat, Job};
    use crate::store::VarId;
    use crate::testing::{at_root, check_flats};

    #[test]
    fn keeps_the_contract() {
        check_flats(1200, |sketch| {
            let origin = sketch.rng.choice([0, 0, -3, i64::MAX - 8, i64::MIN]).unwrap();
            let limit = sketch.rng.choice([-1, 0, 1, 2, 3, 3, 4, 4, i64::MAX]).unwrap();
            let unit = if limit == i64::MAX { limit / 2 } else { 0 };
            let jobs = (0..sketch.rng.usize(0..=4)).map(|_| {
                let mut amount = |least: i64| {
                    let least = least + sketch.rng.i64(0..=2);
                    let slack = sketch.rng.choice([0, 0, 0, 1, 2]).unwrap();
                    sketch.within(least, least + slack)
                };
                let (duration, demand) = (amount(1), amount(unit));
                Job { start: sketch.view(origin, origin + 4), duration, demand }
            });
            Flat::Cumulative { jobs: jobs.collect(), limit }
        });
    }

    #[test]
    fn the_last_job_is_settled_without_walking_its_domain() {
        let far = 1_i64 << 60;
        let engine = at_root([10..=10, 0..=far, 3..=3], |x| {
            let job = |start| Job { start, duration: x[2], demand: x[2] };
            Flat::Cumulative { jobs: vec![job(x[0]), job(x[1])], limit: 5 }
        });
        let engine = engine.unwrap();
        assert_eq!(engine.store.domain(VarId(1)), Domain::from_ranges([0..=7, 13..=far]));
        assert!(engine.is_entailed(0));
    }
}
