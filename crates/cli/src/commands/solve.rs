//! `tallyfd solve` and `tallyfd sample`

use super::figures::Figures;
use super::listing::{Listing, NO_SOLUTION, prepare_to_stop};
use super::optimise::optimise;
use super::searching::{OTHER_LABELING, Search, TRY_FF};
use crate::args::{Sample, SolutionFormat, Solve, Solving};
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::loading::{self, Purpose};
use crate::messages::{note, status};
use crate::output;
use crate::session::Session;
use cp_core::{Alternatives, Solution};
use cp_models::Task;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

/// Solutions are buffered for speed, and none waits longer than this to be seen.
const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

pub(super) fn solve(options: &Solve, session: &Session) -> Result<()> {
    let Solve { common, solving, order, .. } = options;
    common.check_format(options.format == SolutionFormat::List)?;
    prepare_to_stop(common)?;
    if solving.float && !options.likeliest {
        return Err(Failure::Input("solve takes --float only with --likeliest".into()));
    }
    let wants_one =
        !options.likeliest && !options.all && options.limit.is_none() && !options.unique;
    let task = if wants_one && order.labeling.is_none() {
        Task::Optimum
    } else if options.unique {
        Task::Classes
    } else {
        Task::Other
    };
    let limit = if options.all { usize::MAX } else { options.limit.unwrap_or(1) };
    let purpose = Purpose {
        enough: if options.likeliest { usize::MAX } else { limit },
        ..drawing(task, solving, options.format)
    };
    let source = loading::load_one(common, purpose, session)?;
    order.check_strategy(source.has_objective(), "a model with an objective")?;
    let mut listing = Listing::new(source, options.format, common.json);
    let configure = |solver| order.apply(solver).unique(options.unique);
    let all = solving.alternatives(common, source, session, configure)?;
    common.measured(&all, session.started, || {
        if options.likeliest {
            return likeliest(&all, listing, &Figures::new(solving, source));
        }
        if wants_one && source.has_objective() {
            if all.len() > 1 {
                listing.place = all.best()?.first().copied().unwrap_or(0);
            }
            return optimise(&all[listing.place], &listing, common.stats, session);
        }
        let has_labeling = order.labeling.is_some();
        session.advise(if has_labeling { OTHER_LABELING } else { TRY_FF });
        let search = Some(Search::new(&all, has_labeling, session.started));
        list(all.solutions(), limit, listing, Object::new(), search, session)
    })
}

fn likeliest(all: &Alternatives, mut listing: Listing, figures: &Figures) -> Result<()> {
    let (mut text, mut weight) = (String::new(), None);
    if let Some((place, solution, greatest)) = all.likeliest()? {
        listing.place = place;
        text = listing.add(&solution)?;
        let greatest = weight.insert(figures.text(&greatest));
        if listing.is_text() {
            text += &format!("% weight {greatest}\n");
        }
    } else {
        note(NO_SOLUTION);
    }
    let summary = Object::new().with("weight", weight).with("complete", true);
    output::conclude(&(text + &listing.ending(&summary)))
}

pub(super) fn sample(options: &Sample, session: &Session) -> Result<()> {
    let Sample { common, solving, .. } = options;
    common.check_format(options.format == SolutionFormat::List)?;
    prepare_to_stop(common)?;
    let source = loading::load_one(common, drawing(Task::Count, solving, options.format), session)?;
    let listing = Listing::new(source, options.format, common.json);
    // Short enough to type, and for any JSON reader to hold exactly.
    let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
    if common.stats {
        note(format_args!("seed: {seed}"));
    }
    let all = solving.alternatives(common, source, session, |solver| solver.seed(seed))?;
    common.measured(&all, session.started, || {
        let mut samples = all.samples()?.peekable();
        if source.has_weights() && samples.peek().is_none() && all.solutions().next().is_some() {
            return Err(Failure::Input("nothing can be drawn: every solution weighs 0".into()));
        }
        list(samples, options.limit, listing, Object::new().with("seed", seed), None, session)
    })
}

/// A picture is labelled with the names of the model's variables.
fn drawing(task: Task, solving: &Solving, format: SolutionFormat) -> Purpose<'static> {
    Purpose { prints_names: format != SolutionFormat::List, ..Purpose::solving(task, solving) }
}

fn list(
    solutions: impl Iterator<Item = cp_core::Result<(usize, Solution)>>,
    limit: usize,
    mut listing: Listing,
    mut summary: Object,
    search: Option<Search>,
    session: &Session,
) -> Result<()> {
    let mut best = Vec::new();
    let print_all = || {
        solutions.take(limit).try_for_each(|found| {
            let solution;
            (listing.place, solution) = found?;
            if listing.length == 0 && listing.has_objective() {
                best = solution.objectives().to_vec();
            }
            search.iter().for_each(Search::found);
            listing.print(&solution)?;
            session.interrupt.check()
        })
    };
    let chore = || {
        search.iter().for_each(Search::redraw);
        output::flush().unwrap_or_else(|failure| session.abort(failure));
    };
    let result = cp_output::every(FLUSH_INTERVAL, chore, print_all);
    status("");
    if !best.is_empty() {
        summary = listing.with_objectives(summary, &best);
    }
    match result {
        Ok(()) => output::conclude(&listing.ending(&summary.with("complete", true)))?,
        Err(Failure::Stopped) => {
            output::if_stopped(listing.ending(&summary.with("complete", false)))?
        }
        Err(_) => {}
    }
    if result.is_ok() && listing.length == 0 && limit > 0 {
        note(NO_SOLUTION);
    }
    result
}
