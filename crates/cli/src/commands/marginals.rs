//! `tallyfd marginals`

use super::count::json;
use crate::alternatives::{self, Alternative};
use crate::args::{self, SolutionFormat};
use crate::failure::Result;
use crate::json::Object;
use crate::output;
use crate::progress::Progress;
use crate::session::Session;
use crate::source::{self, Purpose};
use cp_core::Count;
use cp_models::Task;
use cp_output::draw::{HeatMap, Row};
use std::collections::{BTreeMap, HashMap};

pub(super) fn marginals(options: &args::Marginals, session: &Session) -> Result<()> {
    let args::Marginals { format, solving, common } = options;
    common.check_format(*format == SolutionFormat::List)?;
    output::if_stopped(if common.json { json(None, None).line() } else { String::new() })?;
    let task = if solving.optimal { Task::Other } else { Task::Marginals };
    let purpose = Purpose { prints_names: true, ..Purpose::new(task) };
    let source = source::load_one(&common.model, purpose, session)?;
    let (models, progress, mut places) = (source.models(), Progress::new(), 0..);
    let all = alternatives::of(models, |model| {
        let solver = solving.apply(common.solver(model, session))?;
        Ok(progress.follow(solver, places.next().unwrap_or(0), models.len()))
    })?;
    common.measured(&all, session.started, || {
        let (total, rows) = progress.during(|| sum(&all))?;
        let maps = || match source.instance().and_then(|instance| instance.board()) {
            Some(board) => Ok(HeatMap::of_board(board, &rows, &total)),
            None => HeatMap::of_rows(models, &rows, &total, &Default::default()),
        };
        output::conclude(&match format {
            SolutionFormat::List if common.json => {
                let add = |all: Object, row: &Row| all.with_json(&row.name, counts(&row.counts));
                let marginals = rows.iter().fold(Object::new(), add);
                json(None, Some(&total)).with_json("marginals", marginals).line()
            }
            SolutionFormat::List => {
                rows.iter().map(|row| lines(&format!("{} ", row.name), &row.counts)).collect()
            }
            SolutionFormat::Board => maps()?.text(),
            SolutionFormat::Svg => maps()?.svg(),
        })
    })
}

/// The count, and a row for each name that some alternative counts.
fn sum(all: &[Alternative]) -> Result<(Count, Vec<Row>)> {
    let (mut total, mut rows, mut places) = (Count::ZERO, Vec::<Row>::new(), HashMap::new());
    for Alternative { model, solver } in all {
        let marginals = solver.marginals()?;
        total += marginals.count();
        for var in model.counted() {
            let place = *places.entry(model.var_text(var)).or_insert_with_key(|name| {
                rows.push(Row { name: name.clone(), counts: BTreeMap::new() });
                rows.len() - 1
            });
            for (&value, count) in marginals.values(var) {
                *rows[place].counts.entry(value).or_default() += count;
            }
        }
    }
    Ok((total, rows))
}

/// A line for each value, with its count.
pub(super) fn lines(prefix: &str, counts: &BTreeMap<i64, Count>) -> String {
    counts.iter().map(|(value, count)| format!("{prefix}{value} {count}\n")).collect()
}

/// A member for each value.
pub(super) fn counts(counts: &BTreeMap<i64, Count>) -> Object {
    let add = |all: Object, (value, count): (&i64, &Count)| {
        all.with(&value.to_string(), count.to_string())
    };
    counts.iter().fold(Object::new(), add)
}
