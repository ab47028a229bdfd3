//! `tallyfd count`

use crate::args;
use crate::checkpoint::{self, Job, Shard};
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::output::{self, note};
use crate::progress::{self, Progress};
use crate::session::Session;
use crate::source::{self, Loaded, Purpose};
use cp_core::{Count, Estimate, Model};
use cp_models::Task;
use std::time::Instant;

enum Answer {
    Total(Count),
    Estimate(Estimate),
    /// One shard's part of the total.
    Part(Shard, Count),
}

pub(super) fn count(options: &args::Count, session: &Session) -> Result<()> {
    let args::Count { common, solving, .. } = options;
    options.order.check_strategy(solving.optimal, "--optimal")?;
    if options.checkpoint.is_some() {
        session.advise("Run the same command again to resume.");
    }
    let stopped = |size| if common.json { json(size, None).line() } else { String::new() };
    output::if_stopped(stopped(None))?;
    let task = match (options.unique, solving.optimal) {
        (true, _) => Task::Classes,
        (false, true) => Task::Other,
        (false, false) => Task::Count,
    };
    match source::load(&common.model, Purpose { task, prints_solutions: false }, session)? {
        Loaded::One(source) => {
            if options.checkpoint.is_none() && !options.estimate && !options.unique {
                session.advise("With --checkpoint LOG, a count keeps its work and can be resumed.");
            }
            count_one(options, source.model(), None, session.started, session)
        }
        Loaded::Sweep(_) if options.checkpoint.is_some() => {
            Err(Failure::Input("a log holds one count: give --checkpoint one size".into()))
        }
        Loaded::Sweep(instances) => {
            let mut started = session.started;
            for instance in instances {
                let size = instance.size();
                output::if_stopped(stopped(size))?;
                session.advise(format!("To go on, start the range at {}.", size.unwrap_or(0)));
                session.interrupt.check()?;
                count_one(options, instance.model(), size, started, session)?;
                started = Instant::now();
            }
            output::conclude("")
        }
    }
}

fn count_one(
    options: &args::Count,
    model: &Model,
    size: Option<usize>,
    started: Instant,
    session: &Session,
) -> Result<()> {
    let args::Count { common, solving, order, .. } = options;
    let progress = Progress::new();
    let solver = order.apply(solving.apply(common.solver(model, session))?);
    let solver = progress.follow(solver.unique(options.unique));
    let answer = || match &options.checkpoint {
        None if options.estimate => Ok(Answer::Estimate(solver.estimate()?)),
        None => Ok(Answer::Total(progress.during(|| solver.count())?)),
        Some(log) => {
            let shard = options.shard.unwrap_or(Shard::WHOLE);
            let job = Job { model, about: &common.model.about(), optimal: solving.optimal, shard };
            let count =
                progress.during(|| checkpoint::count(&job, log, &solver, session, &progress))?;
            Ok::<_, Failure>(match shard {
                Shard::WHOLE => Answer::Total(count),
                _ => Answer::Part(shard, count),
            })
        }
    };
    common.measured((model, &solver), started, || {
        let answer = answer()?;
        let line = if common.json { answer.json(size).line() } else { answer.text(size) };
        match size {
            Some(_) => output::print_part(&line, String::new())?,
            None => output::conclude(&line)?,
        }
        if let Answer::Part(shard, _) = answer {
            note(format_args!(
                "Shard {shard} is finished. `tallyfd merge` adds up the logs of all shards."
            ));
        }
        output::flush()
    })
}

/// The members that every count's object starts with.
pub(super) fn json(size: Option<usize>, count: Option<&Count>) -> Object {
    let object = size.into_iter().fold(Object::new(), |object, size| object.with("size", size));
    object.with("count", count.map(Count::to_string)).with("complete", count.is_some())
}

impl Answer {
    fn json(&self, size: Option<usize>) -> Object {
        match self {
            Self::Total(count) => json(size, Some(count)),
            Self::Estimate(estimate) => {
                let guess =
                    Object::new().with("count", estimate.count).with("seconds", estimate.seconds);
                json(size, estimate.exact.as_ref()).with_json("estimate", guess)
            }
            Self::Part(shard, count) => {
                json(size, None).with("shard", shard).with("shard_count", count.to_string())
            }
        }
    }

    /// Nothing but the total is ever printed as a bare number.
    fn text(&self, size: Option<usize>) -> String {
        let size = size.map(|size| format!("{size} ")).unwrap_or_default();
        match self {
            Self::Total(count) => format!("{size}{count}\n"),
            Self::Estimate(estimate) => {
                let count = match (&estimate.exact, estimate.count) {
                    (Some(exact), _) => format!("exactly {exact}"),
                    (None, count @ ..1e3) => format!("about {count:.0}"),
                    (None, count) if count.is_finite() => format!("about {count:.2e}"),
                    (None, _) => "more than 1e308".into(),
                };
                let time = match estimate.seconds {
                    seconds if seconds.is_finite() => {
                        format!("about {}", progress::duration(seconds))
                    }
                    _ => "more than 1e300 years".into(),
                };
                format!("{size}estimated count: {count}\n{size}estimated time: {time}\n")
            }
            Self::Part(..) => String::new(),
        }
    }
}
