//! `tallyfd count`

use super::{by, checkpoint, marginals, mcc};
use crate::alternatives::{self, Alternative};
use crate::args::{self, CountFormat};
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::output::{self, note};
use crate::progress::{self, Progress};
use crate::session::Session;
use crate::source::{self, Loaded, Purpose, Source};
use cp_core::{Count, Estimate, Fraction, Model};
use cp_formats::minizinc::ValueNames;
use cp_models::Task;
use cp_output::log::{Checkpoint, Shard};
use std::collections::BTreeMap;
use std::time::Instant;

enum Answer {
    Total(Count),
    /// A total of weight, and whether it is printed as a decimal.
    Weight(Fraction, bool),
    /// The counts by a statistic, the total if it is printed, and any names of the values.
    By(BTreeMap<i64, Count>, Option<Count>, Option<ValueNames>),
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
    output::if_stopped(stopped(options, None))?;
    let task = match (options.unique, solving.optimal) {
        (true, _) => Task::Classes,
        // A statistic is over the model that `show` prints.
        (false, optimal) if optimal || options.by.is_some() => Task::Other,
        (false, _) => Task::Count,
    };
    let purpose = Purpose { by: options.by.as_deref(), ..Purpose::new(task) };
    if let Some(sequence) = &options.sequence {
        for value in sequence.values.clone() {
            let choice = sequence.set(&common.model, value).map_err(Failure::Input)?;
            let started = begin_term(options, value, session)?;
            let term = || match source::load(&choice, purpose, session)? {
                Loaded::One(source) => {
                    count_one(options, &source, None, Some(value), started, session)
                }
                Loaded::Sweep(_) => Err(Failure::Input(
                    "--for and a range of sizes do not combine: give one size".into(),
                )),
            };
            term().map_err(|failure| sequence.locate(value, failure))?;
        }
        return output::conclude("");
    }
    if let Some(log) = &options.checkpoint {
        let (checkpoint, source) = checkpoint::load(log, &common.model, purpose, session)?;
        return count_one(options, source, Some(checkpoint), None, session.started, session);
    }
    match source::load(&common.model, purpose, session)? {
        Loaded::One(source) => {
            let is_plain = options.by.is_none() && options.at_most.is_none();
            if is_plain && !options.estimate && !options.unique {
                session.advise("With --checkpoint LOG, a count keeps its work and can be resumed.");
            }
            // Freeing the model would only delay the exit.
            count_one(options, Box::leak(source), None, None, session.started, session)
        }
        Loaded::Sweep(_) if options.format.is_some() => Err(Failure::Input(
            "--format and a range of sizes do not combine: give one size".into(),
        )),
        Loaded::Sweep(instances) => {
            let mut started = session.started;
            for instance in instances {
                let size = instance.size().unwrap_or(0) as i64;
                begin_term(options, size, session)?;
                count_one(options, &Source::BuiltIn(instance), None, Some(size), started, session)?;
                started = Instant::now();
            }
            output::conclude("")
        }
    }
}

/// What a count prints if it is stopped.
fn stopped(options: &args::Count, size: Option<i64>) -> String {
    match options.format {
        Some(CountFormat::Mcc) => mcc::UNKNOWN.into(),
        None if options.common.json => json(size, None).line(),
        None => String::new(),
    }
}

/// Prepares for the next count of a sequence, and gives the time.
fn begin_term(options: &args::Count, size: i64, session: &Session) -> Result<Instant> {
    output::if_stopped(stopped(options, Some(size)))?;
    session.advise(format!("To go on, start the range at {size}."));
    session.interrupt.check().map(|()| Instant::now())
}

fn count_one(
    options: &args::Count,
    source: &Source,
    checkpoint: Option<Checkpoint>,
    size: Option<i64>,
    started: Instant,
    session: &Session,
) -> Result<()> {
    let args::Count { common, solving, order, .. } = options;
    let (models, progress) = (source.models(), Progress::new());
    let (mut places, float) = (0.., options.float || source.implies_float());
    let is_weighted = float || models.iter().any(Model::has_weights);
    let all = alternatives::of(models, |model| {
        let solver = order.apply(solving.apply(common.solver(model, session))?).float(float);
        Ok(progress.follow(solver.unique(options.unique), places.next().unwrap_or(0), models.len()))
    })?;
    let counted = || match (&options.by, &options.at_most) {
        (Some(expression), _) => {
            let counts = by::count(&all, expression, source)?;
            let total = common.json.then(|| alternatives::count(&all)).transpose()?;
            let names = source.minizinc().and_then(|minizinc| minizinc.expression_value_names(0));
            Ok(Answer::By(counts, total, names.cloned()))
        }
        (None, Some(limit)) => alternatives::count_up_to(&all, limit).map(Answer::Total),
        (None, None) if is_weighted => {
            Ok(Answer::Weight(alternatives::weighted_count(&all)?, float))
        }
        (None, None) => alternatives::count(&all).map(Answer::Total),
    };
    let answer = || match checkpoint {
        None if options.estimate => Ok(Answer::Estimate(estimate(&all)?)),
        None => progress.during(counted),
        Some(checkpoint) => {
            let shard = options.shard.unwrap_or(Shard::WHOLE);
            let count = checkpoint::count(checkpoint.shard(shard), &all, session, &progress)?;
            Ok::<_, Failure>(match shard {
                Shard::WHOLE => Answer::Total(count),
                _ => Answer::Part(shard, count),
            })
        }
    };
    common.measured(&all, started, || {
        let answer = answer()?;
        let line = match (options.format, &answer) {
            (Some(CountFormat::Mcc), Answer::Total(count)) => {
                mcc::lines(source, &all, &count.into(), false)?
            }
            _ if common.json => answer.json(size).line(),
            _ => answer.text(size),
        };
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

fn estimate(all: &[Alternative]) -> Result<Estimate> {
    let mut total = all[0].solver.estimate()?;
    for alternative in &all[1..] {
        let Estimate { count, seconds, exact, .. } = alternative.solver.estimate()?;
        total.count += count;
        total.seconds += seconds;
        total.exact = total.exact.zip(exact).map(|(total, exact)| total + exact);
    }
    Ok(total)
}

/// The members that every count's object starts with.
pub(super) fn json(size: Option<i64>, count: Option<&Count>) -> Object {
    let object = size.into_iter().fold(Object::new(), |object, size| object.with("size", size));
    object.with("count", count.map(Count::to_string)).with("complete", count.is_some())
}

fn figure(weight: &Fraction, float: bool) -> String {
    if float { format!("{weight:e}") } else { weight.to_string() }
}

impl Answer {
    fn json(&self, size: Option<i64>) -> Object {
        match self {
            Self::Total(count) => json(size, Some(count)),
            Self::Weight(weight, float) => {
                let object =
                    size.into_iter().fold(Object::new(), |all, size| all.with("size", size));
                object.with("count", figure(weight, *float)).with("complete", true)
            }
            Self::By(counts, total, names) => json(size, total.as_ref())
                .with_json("by", marginals::counts(counts, names.as_ref())),
            Self::Estimate(estimate) => {
                let is_known = estimate.exact.is_some() || estimate.count > 0.0;
                let guess = Object::new()
                    .with("count", is_known.then_some(estimate.count))
                    .with("seconds", estimate.seconds)
                    .with("found", estimate.count > 0.0);
                json(size, estimate.exact.as_ref()).with_json("estimate", guess)
            }
            Self::Part(shard, count) => {
                json(size, None).with("shard", shard).with("shard_count", count.to_string())
            }
        }
    }

    /// Nothing but the total is ever printed as a bare number.
    fn text(&self, size: Option<i64>) -> String {
        let size = size.map(|size| format!("{size} ")).unwrap_or_default();
        match self {
            Self::Total(count) => format!("{size}{count}\n"),
            Self::Weight(weight, float) => format!("{size}{}\n", figure(weight, *float)),
            Self::By(counts, _, names) => marginals::lines(&size, counts, names.as_ref()),
            Self::Estimate(estimate) => {
                let count = match (&estimate.exact, estimate.count) {
                    (Some(exact), _) => format!("exactly {exact}"),
                    (None, 0.0) => "unknown, since no sample held a solution".into(),
                    (None, count @ ..1e3) => format!("about {:.0}", count.max(1.0)),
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
