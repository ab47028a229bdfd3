//! `tallyfd count`

use super::figures::{Figures, json};
use super::terms::{self, Term};
use super::{by, checkpoint, mcc};
use crate::args::{self, CountFormat};
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::loading::Purpose;
use crate::messages::note;
use crate::output;
use crate::progress::{self, Progress};
use crate::session::Session;
use cp_core::{Count, Estimate};
use cp_models::Task;
use cp_output::log::{Checkpoint, Shard};

pub(super) fn count(options: &args::Count, session: &Session) -> Result<()> {
    let args::Count { common, solving, .. } = options;
    options.order.check_strategy(solving.optimal, "--optimal")?;
    let task = if options.unique {
        Task::Classes
    } else if options.by.is_empty() {
        Task::Count
    } else {
        // A statistic is over the model that `show` prints.
        Task::Other
    };
    let purpose = Purpose { expressions: &options.by, ..Purpose::solving(task, solving) };
    let stopped = |size| match options.format {
        Some(CountFormat::Mcc) => mcc::UNKNOWN.into(),
        None if common.json => json(size, "count", None).line(),
        None => String::new(),
    };
    if let Some(log) = &options.checkpoint {
        session.advise("Run the same command again to resume.");
        output::if_stopped(stopped(None))?;
        let (checkpoint, source) = checkpoint::load(log, common, purpose, session)?;
        let term = Term { source, size: None, started: session.started };
        return count_one(options, &term, Some(checkpoint), session);
    }
    terms::each(common, options.sequence.as_ref(), purpose, session, stopped, |term| {
        let is_plain = options.by.is_empty() && options.at_most.is_none();
        if term.size.is_none() && is_plain && !options.estimate && !options.unique {
            session.advise("With --checkpoint LOG, a count keeps its work and can be resumed.");
        }
        count_one(options, term, None, session)
    })
}

/// Refuses the options that this model rules out.
fn check(options: &args::Count, term: &Term) -> Result<()> {
    if term.size.is_some() && options.format.is_some() {
        let cause = "--format and a range of sizes do not combine: give one size";
        return Err(Failure::Input(cause.into()));
    }
    let unweighted = [
        ("--estimate", options.estimate),
        ("--at-most", options.at_most.is_some()),
        ("--unique", options.unique),
    ];
    match unweighted.into_iter().find(|&(_, is_given)| is_given) {
        Some((option, _)) if term.source.has_weights() => Err(Failure::Input(format!(
            "{option} is about a number of solutions, and this model has weights"
        ))),
        _ => Ok(()),
    }
}

fn count_one(
    options: &args::Count,
    term: &Term,
    checkpoint: Option<Checkpoint>,
    session: &Session,
) -> Result<()> {
    let args::Count { common, solving, order, .. } = options;
    check(options, term)?;
    let (progress, figures) = (Progress::new(), Figures::new(solving, term.source));
    let configure = |solver| order.apply(solver).unique(options.unique);
    let all = progress.follow(&solving.alternatives(common, term.source, session, configure)?);
    common.measured(&all, term.started, || {
        if options.estimate {
            let estimate = all.estimate()?;
            if common.json {
                return term.print(&estimate_json(&estimate, term.size).line());
            }
            return term.print(&estimate_text(&estimate, &term.prefix()));
        }
        if !options.by.is_empty() {
            return term.print(&progress.during(|| by::table(options, &all, term))?);
        }
        let shard = options.shard.unwrap_or(Shard::WHOLE);
        let total = match (checkpoint, &options.at_most) {
            (Some(log), _) => checkpoint::count(log.shard(shard), &all, session, &progress)?,
            (None, Some(limit)) => progress.during(|| all.count_up_to(limit))?.into(),
            (None, None) => progress.during(|| all.weighted_count())?,
        };
        if shard != Shard::WHOLE {
            // Nothing but the total is ever printed as a bare number.
            let part = json(None, "count", None).with("shard", shard);
            let part = part.with("shard_count", figures.text(&total));
            term.print(&if common.json { part.line() } else { String::new() })?;
            note(format_args!(
                "Shard {shard} is finished. `tallyfd merge` adds up the logs of all shards."
            ));
            return Ok(());
        }
        term.print(&match options.format {
            Some(CountFormat::Mcc) => mcc::lines(term.source, &all, &total, figures.is_float)?,
            None if common.json => json(term.size, "count", Some(figures.text(&total))).line(),
            None => format!("{}{}\n", term.prefix(), figures.text(&total)),
        })
    })
}

fn estimate_json(estimate: &Estimate, size: Option<i64>) -> Object {
    let is_known = estimate.exact.is_some() || estimate.count > 0.0;
    let guess = Object::new()
        .with("count", is_known.then_some(estimate.count))
        .with("seconds", estimate.seconds)
        .with("found", estimate.count > 0.0);
    json(size, "count", estimate.exact.as_ref().map(Count::to_string)).with_json("estimate", guess)
}

fn estimate_text(estimate: &Estimate, prefix: &str) -> String {
    let count = match (&estimate.exact, estimate.count) {
        (Some(exact), _) => format!("exactly {exact}"),
        (None, 0.0) => "unknown, since no sample held a solution".into(),
        (None, count @ ..1e3) => format!("about {:.0}", count.max(1.0)),
        (None, count) if count.is_finite() => format!("about {count:.2e}"),
        (None, _) => "more than 1e308".into(),
    };
    let time = match estimate.seconds {
        seconds if seconds.is_finite() => format!("about {}", progress::duration(seconds)),
        _ => "more than 1e300 years".into(),
    };
    format!("{prefix}estimated count: {count}\n{prefix}estimated time: {time}\n")
}
