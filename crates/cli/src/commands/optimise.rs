//! `tallyfd solve` on a model with an objective: the best solution, proven or not.

use super::listing::{Listing, NO_SOLUTION};
use super::searching::OTHER_LABELING;
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::messages::{note, status};
use crate::output;
use crate::progress::{REDRAW, duration};
use crate::session::Session;
use cp_core::{Solution, Solver};
use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

pub(super) fn optimise(
    solver: &Solver,
    listing: &Listing,
    stats: bool,
    session: &Session,
) -> Result<()> {
    let on_terminal = io::stderr().is_terminal();
    let mut next_save = Instant::now();
    let found = Mutex::new(String::from("no solution yet; --labeling may help"));
    let found = || found.lock().unwrap_or_else(PoisonError::into_inner);
    let improved = |better: &Solution| {
        let now = Instant::now();
        if stats || on_terminal {
            let (value, time) =
                (objectives(listing, better), (now - session.started).as_secs_f64());
            let report = format!("found objective {value} after {time:.3} s");
            if stats {
                note(&report);
            }
            *found() = report;
        }
        // In case the solver is too slow to stop. It may take a twentieth of the time.
        if now >= next_save {
            let _ = outcome(listing, Some(better), None, false).and_then(output::if_stopped);
            next_save = now + 20 * now.elapsed();
        }
    };
    let redraw = || {
        if on_terminal {
            let time = duration(session.started.elapsed().as_secs_f64());
            status(&format!("searching for {time}: {}", found()));
        }
    };
    let optimum = cp_output::every(REDRAW, redraw, || solver.optimize(improved))?;
    status("");
    let text = outcome(listing, optimum.best.as_ref(), optimum.bound, optimum.proven)?;
    if optimum.proven {
        if optimum.best.is_none() {
            note(NO_SOLUTION);
        }
        return output::conclude(&text);
    }
    let verdict = optimum.best.map(|best| verdict(listing, &best, optimum.bound, false));
    let none = || format!("No solution was found yet. {OTHER_LABELING}");
    session.advise(verdict.map_or_else(none, |v| format!("The best found has {v}.")));
    output::if_stopped(text)?;
    Err(Failure::Stopped)
}

fn objectives(listing: &Listing, solution: &Solution) -> String {
    match solution.objectives() {
        [only] => listing.objective(*only).to_string(),
        several => format!("{several:?}"),
    }
}

fn verdict(listing: &Listing, best: &Solution, bound: Option<i64>, proven: bool) -> String {
    let standing = match bound {
        _ if proven => "proven optimal".into(),
        Some(bound) => format!("unproven; the bound is {}", listing.objective(bound)),
        None => "unproven".into(),
    };
    format!("objective {}, {standing}", objectives(listing, best))
}

/// All that is printed about an optimisation that ended in this way.
fn outcome(
    listing: &Listing,
    best: Option<&Solution>,
    bound: Option<i64>,
    proven: bool,
) -> Result<String> {
    let mut listing = listing.clone();
    let mut text = best.map_or(Ok(String::new()), |best| listing.add(best))?;
    if let Some(best) = best.filter(|_| listing.is_text()) {
        text += &format!("% {}\n", verdict(&listing, best, bound, proven));
    }
    let summary = listing
        .with_objectives(Object::new(), best.map_or(&[], Solution::objectives))
        .with_json(
            "bound",
            bound.map_or("null".into(), |bound| listing.objective(bound).to_string()),
        )
        .with("complete", proven);
    Ok(text + &listing.ending(&summary))
}
