//! The cumulative constraint as the engine sees it.

use crate::Relation;
use crate::base::Stop;
use crate::engine::{Filter, Flat, Form, Global, Relaxation, Setup, Signature, Sum, Worth};
use crate::store::{Store, View};

/// The most start times for which the limit is restated as a sum.
const MOST_TIMES: usize = 128;

/// A task of a cumulative resource. Its duration is positive and its demand at least zero.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Job {
    pub(crate) start: View,
    pub(crate) duration: View,
    pub(crate) demand: View,
}

/// At every time when some job runs, the running jobs demand at most `limit`.
pub(crate) fn cumulative(jobs: Vec<Job>, limit: i64) -> Flat {
    let items = jobs.iter().flat_map(|job| [job.start, job.duration, job.demand]);
    Flat::global(items.collect(), Resource { limit })
}

struct Resource {
    limit: i64,
}

fn jobs(items: &[View]) -> Vec<Job> {
    items.chunks(3).map(|job| Job { start: job[0], duration: job[1], demand: job[2] }).collect()
}

impl Resource {
    /// A sum for each time at which a job may start, if only the starts are unknown.
    fn loads(&self, jobs: &[Job], store: &Store) -> Option<Vec<Sum>> {
        let starts = jobs.iter().flat_map(|job| store.values(job.start).take(MOST_TIMES + 1));
        let times = std::collections::BTreeSet::from_iter(starts);
        let load = |&time: &i64| {
            let terms = jobs.iter().map(|job| {
                let earliest = time.saturating_sub(store.value(job.duration)? - 1);
                Some((job.start, Worth::within(earliest..=time, store.value(job.demand)?)))
            });
            Some(Sum::new(terms.collect::<Option<Vec<_>>>()?, Relation::Le, self.limit.into()))
        };
        if times.len() > MOST_TIMES {
            return None;
        }
        times.iter().map(load).collect()
    }
}

impl Global for Resource {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        values.chunks(3).all(|job| {
            let runs = |other: &&[i64]| {
                (0..other[1].into()).contains(&(i128::from(job[0]) - i128::from(other[0])))
            };
            let load = values.chunks(3).filter(runs).map(|other| i128::from(other[2]));
            load.sum::<i128>() <= self.limit.into()
        })
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(items * items)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        super::build(&jobs(items), self.limit, setup)
    }

    fn form<'a>(&'a self, items: &'a [View], store: &Store) -> Form<'a> {
        match self.loads(&jobs(items), store) {
            Some(sums) => Form::Sums(sums),
            None => Form::Opaque(items.to_vec(), Signature("cumulative", vec![self.limit.into()])),
        }
    }

    fn relax(&self, items: &[View], relaxation: &mut Relaxation) {
        let store = relaxation.store;
        let least = |job: Job| (job.start, store.min(job.duration), store.min(job.demand));
        relaxation.disjoint(jobs(items).into_iter().map(least).collect(), self.limit);
    }
}
