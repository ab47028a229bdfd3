//! Pictures of Python's arrays. Each is drawn by way of a model that has just that array.

use crate::waiting::exception;
use cp_core::{Fraction, Model, Var};
use cp_output::draw::{self, Drawing, HeatMap, Names, Row};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Each member is its name and its bounds.
fn model_of(shape: &[i64], members: &[(String, i64, i64)]) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let vars: Vec<_> = members.iter().map(|(name, lb, ub)| model.var(name, *lb..=*ub)).collect();
    if !shape.is_empty() {
        model.array("Array", shape.iter().map(|length| 0..=length - 1), &vars);
    }
    (model, vars)
}

fn too_large(error: draw::TooLarge) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The text and the SVG of some arrays of one shape, side by side.
#[pyfunction]
pub(crate) fn draw_values(
    shape: Vec<i64>,
    members: Vec<(String, i64, i64)>,
    arrays: Vec<Vec<i64>>,
) -> PyResult<(String, String)> {
    let (model, vars) = model_of(&shape, &members);
    let mut drawings = Vec::new();
    for values in arrays {
        let fixed = model.solver().assuming(vars.iter().zip(values).map(|(var, to)| var.eq(to)));
        if let Some(solution) = fixed.solutions().map_err(exception)?.next() {
            drawings.push(Drawing::of(&model, &solution.map_err(exception)?).map_err(too_large)?);
        }
    }
    Ok((Vec::from_iter(drawings.iter().map(Drawing::text)).join("\n"), draw::svg(&drawings)))
}

/// The heat map of an array, from each member's values and their shares.
#[pyfunction]
pub(crate) fn draw_shares(
    shape: Vec<i64>,
    members: Vec<(String, i64, i64)>,
    shares: Vec<Vec<(i64, f64)>>,
) -> PyResult<String> {
    let (model, vars) = model_of(&shape, &members);
    let mut rows = Vec::new();
    for (&var, own) in vars.iter().zip(shares) {
        let counts = own.into_iter().map(|(value, share)| Ok((value, share.try_into()?)));
        let counts = counts.collect::<cp_core::Result<_>>().map_err(exception)?;
        rows.push(Row { name: model.var_text(var), counts });
    }
    let has_solution = rows.iter().any(|row| !row.counts.is_empty());
    let total = if has_solution { Fraction::ONE } else { Fraction::ZERO };
    Ok(HeatMap::of_rows(&[model], &rows, &total, &Names::default()).map_err(too_large)?.svg())
}
