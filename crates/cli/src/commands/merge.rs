//! `tallyfd merge`

use super::figures::{Figures, json};
use crate::failure::{Failure, Result};
use crate::messages::note;
use crate::session::Session;
use crate::{args, output};
use cp_output::log::{self, Gaps};

pub(super) fn merge(options: &args::Merge, session: &Session) -> Result<()> {
    if options.json {
        output::if_stopped(json(None, "count", None).line())?;
    }
    let merged = log::merge(&options.logs, session.interrupt.cancel())?;
    merged.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    match merged.total.map(|total| Figures::plain(options.float).text(&total)) {
        Ok(count) if options.json => output::conclude(&json(None, "count", Some(count)).line()),
        Ok(count) => output::conclude(&format!("{count}\n")),
        Err(gaps) => {
            if options.json {
                let object = json(None, "count", None).with("shards", gaps.shards);
                let object =
                    object.with("missing", &gaps.missing).with("unfinished", &gaps.unfinished);
                output::conclude(&object.line())?;
            }
            Err(Failure::Input(describe(&gaps)))
        }
    }
}

fn describe(gaps: &Gaps) -> String {
    let Gaps { shards, units, units_done, .. } = gaps;
    if *shards == 0 {
        return "no total yet: the logs are empty".into();
    }
    let mut text = format!("no total yet: {units_done} of {units} units are counted");
    for (state, numbers) in [("missing", &gaps.missing), ("unfinished", &gaps.unfinished)] {
        match numbers[..] {
            [] => {}
            [number] => text += &format!("\n{state}: shard {number}/{shards}"),
            _ => text += &format!("\n{state}: shards {} of {shards}", runs(numbers)),
        }
    }
    text
}

/// Ascending numbers as `sbatch --array` takes them: `2,5-7`.
fn runs(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        short => short.iter().map(usize::to_string).collect::<Vec<_>>().join(","),
    });
    runs.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    #[test]
    fn three_or_more_in_a_row_become_a_range() {
        assert_eq!(super::runs(&[1, 2, 4, 6, 7, 8, 10]), "1,2,4,6-8,10");
    }
}
