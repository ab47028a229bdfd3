//! Tasks of fixed durations do not overlap.
//!
//! A task that is placed is cut out of the others' domains, which alone enforces the constraint.
//! Detectable precedences and edge-finding then narrow the windows of the tasks not yet placed.

use super::support::{CellSet, remove_span};
use crate::base::Stop;
use crate::engine::{
    Cost, Filter, Flat, Form, Global, Machine, Memory, Outcome, Reading, Relaxation, Setup,
    Signature, State,
};
use crate::pairs;
use crate::store::{Event, Failed, Scratch, Store, View};

/// The rules on windows take quadratic time, so they wait until no more tasks than this are open.
const MOST_TASKS_COMPARED: usize = 256;
/// They also need times and total work within this, so that their sums fit 64 bits.
const HORIZON: i64 = 1 << 60;

struct Serialized {
    tasks: Vec<(View, i64)>,
    /// The tasks not yet cut out of the others.
    open: CellSet,
    windows: Option<Scratch>,
}

/// A task starts at `release` or later, and ends by `deadline`.
#[derive(Clone, Copy)]
struct Span {
    task: usize,
    release: i64,
    deadline: i64,
    duration: i64,
    /// The release that the rules have found.
    raised: i64,
    /// In edge-finding: the work of the set's members from this span on.
    later_work: i64,
}

/// Starts with durations of zero or more. Of any two, one ends by the time the other starts.
pub(crate) fn serialized(tasks: Vec<(View, i64)>) -> Flat {
    let (starts, durations) = tasks.into_iter().unzip();
    Flat::global(starts, Durations(durations))
}

struct Durations(Vec<i64>);

impl Global for Durations {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        pairs(values.len()).all(|(a, b)| {
            Apart([self.0[a], self.0[b]])
                .accepts((i128::from(values[b]) - i128::from(values[a]), 0))
        })
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(items * items)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        build(&items.iter().copied().zip(self.0.iter().copied()).collect::<Vec<_>>(), setup)
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        if items.len() > MOST_TASKS_COMPARED {
            return Form::Opaque(items.to_vec(), Signature::by_address(self));
        }
        let apart = |(a, b): (usize, usize)| {
            Reading::new([items[a], items[b]], Apart([self.0[a], self.0[b]]))
        };
        Form::Machines(pairs(items.len()).map(apart).collect())
    }

    fn relax(&self, items: &[View], relaxation: &mut Relaxation) {
        let tasks = items.iter().zip(&self.0).map(|(&start, &duration)| (start, duration, 1));
        relaxation.disjoint(tasks.collect(), 1);
    }
}

/// Two tasks with these durations do not overlap. The memory is the second start less the first.
struct Apart([i64; 2]);

impl Machine for Apart {
    fn read(&self, (gap, _): Memory, at: usize, start: i64) -> Option<Memory> {
        Some((gap + i128::from(start) * if at == 0 { -1 } else { 1 }, 0))
    }

    fn accepts(&self, (gap, _): Memory) -> bool {
        gap >= self.0[0].into() || -gap >= self.0[1].into()
    }

    fn commutes(&self) -> bool {
        true
    }

    fn bits(&self) -> f64 {
        (self.0[0] as f64 + self.0[1] as f64 + 1.0).log2()
    }

    fn signature(&self) -> Signature {
        Signature("apart", self.0.map(i128::from).into())
    }
}

fn build(tasks: &[(View, i64)], setup: &mut Setup) -> Box<dyn Filter> {
    let work: i128 = tasks.iter().map(|task| i128::from(task.1)).sum();
    let fits = work <= HORIZON.into()
        && tasks
            .iter()
            .all(|task| setup.store.min(task.0) >= -HORIZON && setup.store.max(task.0) <= HORIZON);
    for (tag, &(start, _)) in (0..).zip(tasks) {
        setup.on_fixed(start, tag);
        if fits {
            setup.watch(start, Event::Bounds);
        }
    }
    let (open, windows) =
        (CellSet::full(setup.store, tasks.len()), fits.then(|| setup.store.add_scratch()));
    Box::new(Serialized { tasks: tasks.to_vec(), open, windows })
}

/// A task starts after all those that it cannot precede. The spans are sorted by release.
fn detect_precedences(spans: &mut [Span]) {
    for at in 0..spans.len() {
        let earliest_end = spans[at].release + spans[at].duration;
        let mut busy_until = i64::MIN;
        for (other, span) in spans.iter().enumerate() {
            if other != at && span.deadline - span.duration < earliest_end {
                busy_until = busy_until.max(span.release) + span.duration;
            }
        }
        spans[at].raised = spans[at].raised.max(busy_until);
    }
}

/// Take the set of tasks due by some deadline. Another task that cannot be done with them by then
/// starts after them all. The spans are sorted by release.
fn find_edges(spans: &mut [Span]) -> Result<(), Failed> {
    for due in 0..spans.len() {
        let deadline = spans[due].deadline;
        let (mut work, mut set_end) = (0, i64::MIN);
        for span in spans.iter_mut().rev() {
            if span.deadline <= deadline {
                work += span.duration;
                set_end = set_end.max(span.release + work);
            }
            span.later_work = work;
        }
        if set_end > deadline {
            return Err(Failed);
        }
        let mut earlier_end = i64::MIN;
        for span in spans.iter_mut() {
            let end = earlier_end.max(span.release + span.later_work);
            if span.deadline <= deadline {
                earlier_end = end;
            } else if end + span.duration > deadline {
                span.raised = span.raised.max(set_end);
            }
        }
    }
    Ok(())
}

impl Serialized {
    fn narrow(&self, store: &mut Store, spans: &mut Vec<Span>) -> Outcome {
        spans.clear();
        spans.extend(self.open.iter(store).map(|task| {
            let ((release, latest), duration) =
                (store.bounds(self.tasks[task].0), self.tasks[task].1);
            Span {
                task,
                release,
                deadline: latest + duration,
                duration,
                raised: release,
                later_work: 0,
            }
        }));
        spans.sort_unstable_by_key(|span| span.release);
        if spans.is_sorted_by(|a, b| a.deadline <= b.release) {
            return Ok(State::Entailed);
        }
        if spans.len() > MOST_TASKS_COMPARED {
            let end =
                spans.iter().fold(i64::MIN, |end, span| end.max(span.release) + span.duration);
            let has_room = spans.iter().any(|span| end <= span.deadline);
            return if has_room { Ok(State::Stable) } else { Err(Failed) };
        }
        detect_precedences(spans);
        find_edges(spans)?;
        // The same rules, with time reversed, lower the deadlines.
        for span in spans.iter_mut() {
            store.set_min(self.tasks[span.task].0, span.raised)?;
            (span.release, span.deadline) = (-span.deadline, -span.raised);
            span.raised = span.release;
        }
        spans.sort_unstable_by_key(|span| span.release);
        detect_precedences(spans);
        find_edges(spans)?;
        for span in spans {
            store.set_max(self.tasks[span.task].0, -span.raised - span.duration)?;
        }
        Ok(State::Active)
    }
}

impl Filter for Serialized {
    fn propagate(&self, store: &mut Store) -> Outcome {
        match self.windows {
            Some(scratch) => store.with_scratch(scratch, |store, spans| self.narrow(store, spans)),
            None => Ok(State::Stable),
        }
    }

    fn fixed(&self, store: &mut Store, task: u32) -> Outcome {
        let (start, duration) = self.tasks[task as usize];
        let start = i128::from(store.min(start));
        let end = start + i128::from(duration);
        self.open.remove(store, task as usize);
        self.open.try_for_each(store, |store, other| {
            let (other, duration) = self.tasks[other];
            remove_span(store, other, start - i128::from(duration) + 1, end - 1)
        })?;
        Ok(if self.open.len(store) > 1 { State::Active } else { State::Entailed })
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }

    fn is_absorbed(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::store::VarId;
    use crate::testing::{at_root, check_flats};

    #[test]
    fn keeps_the_contract() {
        check_flats(900, |sketch| {
            let origin = sketch.rng.choice([0, 0, 0, -4, i64::MAX - 20, i64::MIN]).unwrap();
            let tasks = (0..sketch.rng.usize(0..=5)).map(|_| {
                let release = origin + sketch.rng.i64(0..=6);
                let latest = release + sketch.rng.i64(0..=7);
                let duration = sketch.rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 1, 2, i64::MAX]);
                (sketch.view(release, latest), duration.unwrap())
            });
            super::serialized(tasks.collect())
        });
    }

    #[test]
    fn a_task_that_fits_nowhere_among_others_follows_them() {
        let post = |starts: Vec<_>| super::serialized(starts.into_iter().map(|x| (x, 3)).collect());
        let engine = at_root([0..=8, 0..=8, 0..=8, 0..=100], post).unwrap();
        assert_eq!(engine.store.bounds(VarId(3)), (9, 100));
        assert!(at_root(vec![0..=8; 4], post).is_err());
        assert!(at_root(vec![0..=896; 300], post).is_err());
        assert!(at_root(vec![0..=897; 300], post).is_ok());
    }
}
