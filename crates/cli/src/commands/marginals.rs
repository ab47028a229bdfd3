//! `tallyfd marginals`

use super::figures::{Figures, json};
use crate::args::{self, SolutionFormat};
use crate::failure::Result;
use crate::json::Object;
use crate::loading::{self, Purpose};
use crate::output;
use crate::progress::Progress;
use crate::selection::Selection;
use crate::session::Session;
use cp_models::Task;

pub(super) fn marginals(options: &args::Marginals, session: &Session) -> Result<()> {
    let args::Marginals { of, format, solving, common, .. } = options;
    common.check_format(*format == SolutionFormat::List)?;
    output::if_stopped(if common.json { json(None, "count", None).line() } else { String::new() })?;
    let purpose = Purpose { prints_names: true, ..Purpose::solving(Task::Marginals, solving) };
    let source = loading::load_one(common, purpose, session)?;
    let (selection, progress) = (Selection::new(source, "--of", of)?, Progress::new());
    let all = progress.follow(&solving.alternatives(common, source, session, |solver| solver)?);
    common.measured(&all, session.started, || {
        let (rows, total) = progress.during(|| selection.marginals(&all))?;
        let totals = Figures::new(solving, source);
        let figures = if options.shares { totals.shares_of(&total)? } else { totals.clone() };
        let tables = || {
            selection.as_declared(&rows, &total).into_iter().map(|(row, names)| {
                let entries = row.counts.into_iter().map(|(value, total)| (vec![value], total));
                (row.name, Vec::from_iter(entries), [names])
            })
        };
        output::conclude(&match format {
            SolutionFormat::List if common.json => {
                let marginals = tables().fold(Object::new(), |all, (name, table, names)| {
                    all.with_json(&name, figures.object(&table, &names))
                });
                json(None, "count", Some(totals.text(&total)))
                    .with_json("marginals", marginals)
                    .line()
            }
            SolutionFormat::List => tables()
                .map(|(name, table, names)| figures.lines(&format!("{name} "), &table, &names))
                .collect(),
            SolutionFormat::Board => selection.heat_map(&rows, &total)?.text(),
            SolutionFormat::Svg => selection.heat_map(&rows, &total)?.svg(),
        })
    })
}
