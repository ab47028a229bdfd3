//! Running jobs never demand more than a limit: time-tabling.
//!
//! A job surely runs from its latest start to its earliest end. Those parts add up to a profile,
//! and no job may run where the profile leaves it no room. Once that prunes no more, [`energy`]
//! looks for stretches that are too full.

mod energy;
mod resource;

pub(crate) use resource::{Job, cumulative};

use super::support::{CellSet, FirstRun, remove_span, write_if_fixed};
use crate::base::Key;
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Event, Failed, Scratch, Store, VarId};
use energy::Span;
use smallvec::SmallVec;

/// Edge-finding takes quadratic time, and two jobs or three are settled as quickly by search.
const JOBS_FOR_EDGE_FINDING: std::ops::RangeInclusive<usize> = 4..=256;

/// Sums of times and of demands may leave 64 bits.
type Wide = i128;

/// A load over time, as the times when it changes, each with the load from then on.
#[derive(Default)]
struct Profile(SmallVec<[(Wide, Wide); 32]>);

/// A stretch of time with one load.
#[derive(Clone, Copy, PartialEq)]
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
        let changes = &mut self.0[..];
        changes.sort_unstable_by_key(|change| change.0);
        let (mut load, mut peak, mut kept) = (0, 0, 0);
        for at in 0..changes.len() {
            let time = changes[at].0;
            load += changes[at].1;
            if changes.get(at + 1).is_none_or(|next| next.0 != time) {
                changes[kept] = (time, load);
                (kept, peak) = (kept + 1, peak.max(load));
            }
        }
        self.0.truncate(kept);
        peak
    }

    /// The load summed over all time before `time`. Everything must be within `energy::LARGEST`.
    fn work_before(&self, time: i64) -> i64 {
        let earlier = self.0.windows(2).take_while(|pair| (pair[0].0 as i64) < time);
        earlier.map(|pair| (time.min(pair[1].0 as i64) - pair[0].0 as i64) * pair[0].1 as i64).sum()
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
    /// The jobs that are not placed, each with its part of the profile.
    unplaced: Vec<(usize, Block)>,
    profile: Profile,
    spans: Vec<Span>,
}

struct Cumulative {
    jobs: Vec<Job>,
    limit: Wide,
    /// All but the placed jobs that are known to fit, and end before any other can start.
    current: CellSet,
    /// Whether the numbers are small enough for edge-finding.
    is_modest: bool,
    first_run: FirstRun,
    work: Scratch,
}

fn build(jobs: &[Job], limit: i64, setup: &mut Setup) -> Box<dyn Filter> {
    for job in jobs {
        setup.watch_all(&[job.start, job.duration, job.demand], Event::Bounds);
    }
    let (first_run, work) = (FirstRun::new(setup.store), setup.store.add_scratch());
    let reaches = jobs.iter().map(|job| envelope(setup.store, job));
    let mut numbers = reaches.flat_map(|reach| [reach.start, reach.end]).chain([limit.into()]);
    let is_modest = numbers.all(|number| number.abs() <= energy::LARGEST.into());
    let (current, limit) = (CellSet::full(setup.store, jobs.len()), limit.into());
    Box::new(Cumulative { jobs: jobs.to_vec(), limit, current, is_modest, first_run, work })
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

    /// The profile must be up to date.
    fn find_edges(&self, store: &mut Store, work: &mut Work) -> Result<(), Failed> {
        let Work { unplaced, profile, spans } = work;
        let room = |time: i64| self.limit as i64 * time - profile.work_before(time);
        spans.clear();
        spans.extend(unplaced.iter().filter(|(_, own)| own.load > 0).map(|&(job, own)| {
            let (release, latest) = store.bounds(self.jobs[job].start);
            let (duration, demand) = (store.min(self.jobs[job].duration), own.load as i64);
            let deadline = latest + duration;
            let room = (room(release), room(deadline));
            Span { job, release, deadline, duration, demand, room, raised: release }
        }));
        energy::raise_releases(spans)?;
        for span in spans.iter_mut() {
            store.set_min(self.jobs[span.job].start, span.raised)?;
            *span = span.mirrored();
        }
        energy::raise_releases(spans)?;
        spans.iter().try_for_each(|span| {
            store.set_max(self.jobs[span.job].start, -span.raised - span.duration)
        })
    }

    /// Stacks the profile, lists the unplaced jobs, and returns the peak.
    fn build_profile(&self, store: &mut Store, work: &mut Work) -> Result<Wide, Failed> {
        work.unplaced.clear();
        let peak = work.profile.stack(self.current.iter(store).map(|at| {
            let own = sure_part(store, &self.jobs[at]);
            if !is_placed(store, &self.jobs[at]) {
                work.unplaced.push((at, own));
            }
            own
        }));
        if peak > self.limit {
            return Err(Failed);
        }
        if let Some(now) = work.unplaced.iter().map(|job| store.min(self.jobs[job.0].start)).min() {
            self.current.try_for_each(store, |store, at| {
                if sure_part(store, &self.jobs[at]).end <= now.into() {
                    self.current.remove(store, at);
                }
                Ok(())
            })?;
        }
        Ok(peak)
    }

    fn filter(&self, store: &mut Store, work: &mut Work) -> Outcome {
        let peak = self.build_profile(store, work)?;
        match work.unplaced[..] {
            [] => return Ok(State::Entailed),
            [(last, own)] if has_fixed_shape(store, &self.jobs[last]) => {
                self.avoid(store, &self.jobs[last], own, &work.profile, true)?;
                return Ok(State::Entailed);
            }
            _ => {}
        }
        let (mut is_contested, mut worst_load) = (false, peak);
        for &(at, own) in &work.unplaced {
            let job = &self.jobs[at];
            let demand = Wide::from(store.max(job.demand));
            worst_load += demand;
            if peak + demand > self.limit {
                // A hole in a wide domain costs more than it saves.
                let cut_holes = store.is_small(job.start.var);
                is_contested |= self.avoid(store, job, own, &work.profile, cut_holes)?;
            }
        }
        if worst_load <= self.limit {
            return Ok(State::Entailed);
        }
        if work.unplaced.iter().any(|&(at, own)| sure_part(store, &self.jobs[at]) != own) {
            return Ok(State::Active);
        }
        if self.is_modest && JOBS_FOR_EDGE_FINDING.contains(&work.unplaced.len()) {
            self.find_edges(store, work)?;
        }
        let envelopes = self.current.iter(store).map(|at| envelope(store, &self.jobs[at]));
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
    use super::Job;
    use crate::Domain;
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
            super::cumulative(jobs.collect(), limit)
        });
    }

    #[test]
    fn edge_finding_keeps_the_contract_on_a_crowded_resource() {
        check_flats(500, |sketch| {
            let jobs = (0..sketch.rng.usize(4..=6)).map(|_| {
                let (release, slack) = (sketch.rng.i64(-3..=1), sketch.rng.i64(1..=4));
                let (duration, demand) = (sketch.rng.i64(1..=3), sketch.rng.i64(1..=2));
                let start = sketch.view(release, release + slack);
                Job { start, duration: sketch.constant(duration), demand: sketch.constant(demand) }
            });
            super::cumulative(jobs.collect(), sketch.rng.i64(2..=3))
        });
    }

    #[test]
    fn a_job_stays_out_of_a_stretch_that_others_fill() {
        let beside_four = |last| {
            let engine = at_root([0..=2, 0..=2, 0..=2, 0..=2, last, 2..=2], |x| {
                let job = |&start| Job { start, duration: x[5], demand: x[5] };
                super::cumulative(x[..5].iter().map(job).collect(), 4)
            });
            engine.ok().map(|engine| engine.store.bounds(VarId(4)))
        };
        assert_eq!(beside_four(0..=50), Some((4, 50)));
        assert_eq!(beside_four(-50..=2), Some((-50, -2)));
        assert_eq!(beside_four(0..=2), None);
    }

    #[test]
    fn the_last_job_is_settled_without_walking_its_domain() {
        let far = 1_i64 << 60;
        let engine = at_root([10..=10, 0..=far, 3..=3], |x| {
            let job = |start| Job { start, duration: x[2], demand: x[2] };
            super::cumulative(vec![job(x[0]), job(x[1])], 5)
        });
        let engine = engine.unwrap();
        assert_eq!(engine.store.domain(VarId(1)), Domain::from_ranges([0..=7, 13..=far]));
        assert!(engine.is_entailed(0));
    }
}
