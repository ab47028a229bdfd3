//! `tallyfd marginals`

use super::figures::{Figures, json};
use crate::args::{self, SolutionFormat};
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::progress::Progress;
use crate::session::Session;
use crate::source::{self, Purpose, Source};
use crate::{expressions, output};
use cp_core::{Expr, Fraction, Model, Var};
use cp_formats::flatzinc::Cell;
use cp_formats::minizinc::ValueNames;
use cp_models::Task;
use cp_output::draw::{HeatMap, Row};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) fn marginals(options: &args::Marginals, session: &Session) -> Result<()> {
    let args::Marginals { of, format, solving, common, .. } = options;
    common.check_format(*format == SolutionFormat::List)?;
    output::if_stopped(if common.json { json(None, "count", None).line() } else { String::new() })?;
    let task = if solving.optimal { Task::Other } else { Task::Marginals };
    let purpose = Purpose { prints_names: true, ..Purpose::new(task) };
    let source = source::load_one(common, purpose, session)?;
    let (cells, progress) = (cells(source, of)?, Progress::new());
    let vars = |model: &Model| match &cells {
        _ if of.is_empty() => model.counted(),
        Some(cells) => cells.iter().filter_map(|cell| cell.value.as_var()).collect(),
        None => of.iter().filter_map(|name| called(model, name)).flatten().collect(),
    };
    let all = progress.follow(&solving.alternatives(common, source, session, |solver| solver)?);
    common.measured(&all, session.started, || {
        let sum = progress.during(|| all.marginals(vars))?;
        let (total, totals) = (sum.total, Figures::new(solving, source));
        let rows: Vec<_> =
            sum.rows.into_iter().map(|(name, counts)| Row { name, counts }).collect();
        let figures = if options.shares { totals.shares_of(&total)? } else { totals.clone() };
        let maps = || match source.instance().and_then(|instance| instance.board()) {
            Some(board) if of.is_empty() => Ok(HeatMap::of_board(board, &rows, &total)),
            _ => {
                let rows = to_draw(source, cells.as_deref(), &rows, &total);
                HeatMap::of_rows(source.models(), &rows, &total, &source.names())
            }
        };
        let tables = || {
            as_declared(source, cells.as_deref(), &rows, &total).into_iter().map(|(row, names)| {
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
            SolutionFormat::Board => maps()?.text(),
            SolutionFormat::Svg => maps()?.svg(),
        })
    })
}

/// The variable or the members of the list that has this name.
fn called(model: &Model, name: &str) -> Option<Vec<Var>> {
    match model.list_called(name.trim()) {
        Some(members) => Some(members.iter().filter_map(Expr::as_var).collect()),
        None => model.var_called(name.trim()).map(|var| vec![var]),
    }
}

/// The declared variables of a flattened model, all or those of `--of`. Any other model has none,
/// and only has the names checked.
fn cells(source: &Source, of: &[String]) -> Result<Option<Vec<Cell>>> {
    let unknown = |name: &str, advice: &str| {
        Failure::Input(format!("--of: the model has no variable or array {name:?}{advice}"))
    };
    let Some(mut cells) = source.cells() else {
        let has = |model: &Model, name: &str| {
            called(model, name).is_some() || expressions::is_failure(model)
        };
        return match of.iter().find(|name| !source.models().iter().any(|own| has(own, name))) {
            Some(name) => Err(unknown(name, "; `show` prints its names")),
            None => Ok(None),
        };
    };
    let is_called =
        |cell: &Cell, name: &str| cell.output == name.trim() || cell.name == name.trim();
    if let Some(name) = of.iter().find(|name| !cells.iter().any(|cell| is_called(cell, name)))
        && !expressions::is_failure(&source.models()[0])
    {
        return Err(unknown(name, " among those counted; `count --by` takes any expression"));
    }
    let place = |cell: &Cell| of.iter().position(|name| is_called(cell, name));
    cells.retain(|cell| of.is_empty() || place(cell).is_some());
    cells.sort_by_key(place);
    Ok(Some(cells))
}

/// The rows of the variables that the user declared, with any names that their values have.
/// Flattening may have fixed or merged some.
fn as_declared<'s>(
    source: &'s Source,
    cells: Option<&[Cell]>,
    rows: &[Row],
    total: &Fraction,
) -> Vec<(Row, Option<&'s ValueNames>)> {
    let Some(cells) = cells else { return rows.iter().map(|row| (row.clone(), None)).collect() };
    let by_name: HashMap<_, _> = rows.iter().map(|row| (&*row.name, &row.counts)).collect();
    let mut declared = Vec::new();
    for cell in cells {
        let counts = match (cell.value.as_var(), cell.value.as_int()) {
            (Some(var), _) => by_name[&*source.models()[0].var_text(var)].clone(),
            (_, Some(value)) if !total.is_zero() => [(value, total.clone())].into(),
            _ => BTreeMap::new(),
        };
        let names = source.minizinc().and_then(|minizinc| minizinc.value_names(cell));
        declared.push((Row { name: cell.name.clone(), counts }, names));
    }
    declared
}

/// The declared rows. A grid is drawn from the model's own variables, so those stand for its cells.
fn to_draw(source: &Source, cells: Option<&[Cell]>, rows: &[Row], total: &Fraction) -> Vec<Row> {
    let in_grids = cells.into_iter().flatten().filter(|cell| cell.indices.len() > 1);
    let in_grids: HashSet<_> = in_grids.map(|cell| &cell.name).collect();
    let declared = as_declared(source, cells, rows, total).into_iter().map(|(row, _)| row);
    let declared = declared.filter(|row| !in_grids.contains(&row.name));
    let mut seen = HashSet::new();
    declared.chain(rows.iter().cloned()).filter(|row| seen.insert(row.name.clone())).collect()
}
