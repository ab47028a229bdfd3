//! The variables whose marginals are asked for, under the names that the user gave them.

use crate::expressions;
use crate::failure::{Failure, Result};
use crate::source::Source;
use cp_core::{Alternatives, Expr, Fraction, Model, Var};
use cp_formats::flatzinc::Cell;
use cp_formats::minizinc::ValueNames;
use cp_output::draw::{HeatMap, Row};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) struct Selection<'s> {
    source: &'s Source,
    /// The names of variables and arrays. None stands for all that are counted.
    of: &'s [String],
    cells: Option<Vec<Cell>>,
}

impl<'s> Selection<'s> {
    /// Refuses a name that the model lacks, as a fault in `option`.
    pub(crate) fn new(source: &'s Source, option: &str, of: &'s [String]) -> Result<Self> {
        Ok(Self { source, of, cells: cells(source, option, of)? })
    }

    /// A row for each of the model's own variables, and the total of all solutions.
    pub(crate) fn marginals(&self, all: &Alternatives) -> Result<(Vec<Row>, Fraction)> {
        let sum = all.marginals(|model| match &self.cells {
            _ if self.of.is_empty() => model.counted(),
            Some(cells) => cells.iter().filter_map(|cell| cell.value.as_var()).collect(),
            None => self.of.iter().filter_map(|name| called(model, name)).flatten().collect(),
        })?;
        Ok((sum.rows.into_iter().map(|(name, counts)| Row { name, counts }).collect(), sum.total))
    }

    /// The rows of the variables that the user declared, with any names that their values have.
    /// Flattening may have fixed or merged some.
    pub(crate) fn as_declared(
        &self,
        rows: &[Row],
        total: &Fraction,
    ) -> Vec<(Row, Option<&'s ValueNames>)> {
        let Self { source, cells: Some(cells), .. } = self else {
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
            let names = source.minizinc().and_then(|minizinc| minizinc.value_names(cell));
            declared.push((Row { name: cell.name.clone(), counts }, names));
        }
        declared
    }

    pub(crate) fn heat_map(&self, rows: &[Row], total: &Fraction) -> Result<HeatMap> {
        let source = self.source;
        if let Some(board) = source.instance().and_then(|instance| instance.board())
            && self.of.is_empty()
        {
            return Ok(HeatMap::of_board(board, rows, total));
        }
        Ok(HeatMap::of_rows(source.models(), &self.to_draw(rows, total), total, &source.names())?)
    }

    /// The declared rows. A grid is drawn from the model's own variables, so those stand for its cells.
    fn to_draw(&self, rows: &[Row], total: &Fraction) -> Vec<Row> {
        let in_grids = self.cells.iter().flatten().filter(|cell| cell.indices.len() > 1);
        let in_grids: HashSet<_> = in_grids.map(|cell| &cell.name).collect();
        let declared = self.as_declared(rows, total).into_iter().map(|(row, _)| row);
        let declared = declared.filter(|row| !in_grids.contains(&row.name));
        let mut seen = HashSet::new();
        declared.chain(rows.iter().cloned()).filter(|row| seen.insert(row.name.clone())).collect()
    }
}

/// The variable or the members of the list that has this name.
fn called(model: &Model, name: &str) -> Option<Vec<Var>> {
    match model.list_called(name.trim()) {
        Some(members) => Some(members.iter().filter_map(Expr::as_var).collect()),
        None => model.var_called(name.trim()).map(|var| vec![var]),
    }
}

/// The declared variables of a flattened model, all or those in `of`. Any other model has none,
/// and only has the names checked.
fn cells(source: &Source, option: &str, of: &[String]) -> Result<Option<Vec<Cell>>> {
    let unknown = |name: &str, advice: &str| {
        Failure::Input(format!("{option}: the model has no variable or array {name:?}{advice}"))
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
