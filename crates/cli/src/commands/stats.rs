//! What `--stats` prints. Scripts read these lines, so their names stay as they are.

use crate::args::Common;
use crate::failure::{Failure, Result};
use crate::messages::note;
use crate::output;
use cp_core::{Alternatives, Model, Solver, Stats};
use std::time::Instant;

/// How many of the counted variables are named.
const NAMES_SHOWN: usize = 20;

impl Common {
    /// Runs `work`, and then prints the statistics if they were asked for, even of a stopped run.
    /// The time from `started` until now went into reading the model.
    pub(super) fn measured<T>(
        &self,
        alternatives: &Alternatives,
        started: Instant,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let reading = started.elapsed().as_secs_f64();
        let result = work();
        if self.stats && matches!(result, Ok(_) | Err(Failure::Stopped)) {
            let time = started.elapsed().as_secs_f64();
            output::flush()?;
            let engine = describe(&alternatives.stats());
            let counted = match &alternatives[..] {
                [only] => counted(only.model()),
                all => {
                    let largest = all.iter().map(Solver::model).max_by_key(|m| m.variables().len());
                    format!(
                        "alternatives: {}\n{}",
                        all.len(),
                        largest.map(counted).unwrap_or_default()
                    )
                }
            };
            note(format_args!(
                "{counted}\n{engine}\nreading time: {reading:.3} s\ntime: {time:.3} s"
            ));
        }
        result
    }
}

fn counted(model: &Model) -> String {
    let counted = model.counted();
    let mut names: Vec<_> =
        counted.iter().take(NAMES_SHOWN).map(|&var| model.name(var).unwrap_or("_")).collect();
    if counted.len() > NAMES_SHOWN {
        names.push("...");
    }
    let (names, all) = (names.join(", "), model.variables().len());
    format!("variables: {all}\ncounted variables: {} ({names})", counted.len())
}

fn describe(stats: &Stats) -> String {
    let methods: Vec<_> = stats.methods.iter().map(ToString::to_string).collect();
    let lines = [
        ("methods", if methods.is_empty() { "search".into() } else { methods.join(", ") }),
        ("simd", stats.simd.map_or("none".into(), |level| level.to_string())),
        ("symmetries", stats.symmetries.unwrap_or(1).to_string()),
        ("nodes", stats.nodes.to_string()),
        ("failures", stats.failures.to_string()),
        ("lane nodes", stats.lane_nodes.to_string()),
        ("cache hits", stats.cache_hits.to_string()),
        ("cache stores", stats.cache_stores.to_string()),
        ("cache evictions", stats.cache_evictions.to_string()),
        ("widest layer", stats.widest_layer.to_string()),
    ];
    let plan = stats.plan.iter().map(|line| ("plan", line.clone()));
    let lines = lines.into_iter().chain(plan).map(|(name, value)| format!("{name}: {value}"));
    lines.collect::<Vec<_>>().join("\n")
}
