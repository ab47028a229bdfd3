//! `tallyfd marginals`

use super::count::json;
use crate::alternatives::{self, Alternative};
use crate::args::{self, SolutionFormat};
use crate::failure::Result;
use crate::json::Object;
use crate::output;
use crate::progress::Progress;
use crate::session::Session;
use crate::source::{self, Purpose, Source};
use cp_core::Count;
use cp_formats::minizinc::ValueNames;
use cp_models::Task;
use cp_output::draw::{HeatMap, Row};
use std::collections::{BTreeMap, HashMap, HashSet};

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
            None => {
                HeatMap::of_rows(models, &to_draw(source, &rows, &total), &total, &source.names())
            }
        };
        output::conclude(&match format {
            SolutionFormat::List if common.json => {
                let add = |all: Object, (row, names): (Row, _)| {
                    all.with_json(&row.name, counts(&row.counts, names))
                };
                let marginals =
                    as_declared(source, &rows, &total).into_iter().fold(Object::new(), add);
                json(None, Some(&total)).with_json("marginals", marginals).line()
            }
            SolutionFormat::List => {
                let text =
                    |(row, names): (Row, _)| lines(&format!("{} ", row.name), &row.counts, names);
                as_declared(source, &rows, &total).into_iter().map(text).collect()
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

/// The rows of the variables that the user declared, with any names that their values have.
/// Flattening may have fixed or merged some.
fn as_declared<'s>(
    source: &'s Source,
    rows: &[Row],
    total: &Count,
) -> Vec<(Row, Option<&'s ValueNames>)> {
    let Some(cells) = source.cells() else {
        return rows.iter().map(|row| (row.clone(), None)).collect();
    };
    let by_name: HashMap<_, _> = rows.iter().map(|row| (&*row.name, &row.counts)).collect();
    let mut declared = Vec::new();
    for cell in cells {
        let counts = match (cell.value.as_var(), cell.value.as_int()) {
            (Some(var), _) => by_name[&*source.models()[0].var_text(var)].clone(),
            (_, Some(value)) if !total.is_zero() => [(value, total.clone())].into(),
            _ => BTreeMap::new(),
        };
        let names = source.minizinc().and_then(|minizinc| minizinc.value_names(&cell));
        declared.push((Row { name: cell.name, counts }, names));
    }
    declared
}

/// The declared rows. A grid is drawn from the model's own variables, so those stand for its cells.
fn to_draw(source: &Source, rows: &[Row], total: &Count) -> Vec<Row> {
    let in_grids = source.cells().into_iter().flatten().filter(|cell| cell.indices.len() > 1);
    let in_grids: HashSet<_> = in_grids.map(|cell| cell.name).collect();
    let declared = as_declared(source, rows, total).into_iter().map(|(row, _)| row);
    let declared = declared.filter(|row| !in_grids.contains(&row.name));
    let mut seen = HashSet::new();
    declared.chain(rows.iter().cloned()).filter(|row| seen.insert(row.name.clone())).collect()
}

fn value_text(value: i64, names: Option<&ValueNames>) -> String {
    names.and_then(|names| names.get(&value).cloned()).unwrap_or_else(|| value.to_string())
}

/// A line for each value, with its count.
pub(super) fn lines(
    prefix: &str,
    counts: &BTreeMap<i64, Count>,
    names: Option<&ValueNames>,
) -> String {
    let line = |(&value, count)| format!("{prefix}{} {count}\n", value_text(value, names));
    counts.iter().map(line).collect()
}

/// A member for each value.
pub(super) fn counts(counts: &BTreeMap<i64, Count>, names: Option<&ValueNames>) -> Object {
    let add = |all: Object, (&value, count): (&i64, &Count)| {
        all.with(&value_text(value, names), count.to_string())
    };
    counts.iter().fold(Object::new(), add)
}
