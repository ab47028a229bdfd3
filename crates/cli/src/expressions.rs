//! The expressions and constraints that options state over a model's names.

use crate::failure::{Failure, Result};
use crate::source::Source;
use cp_core::{Constraint, Expr, Model};
use cp_formats::{ReadError, clpfd};

/// The expressions of `option`, for each alternative. MiniZinc has flattened them with its model.
pub(crate) fn read(source: &Source, option: &str, texts: &[String]) -> Result<Vec<Vec<Expr>>> {
    if let Some(minizinc) = source.minizinc() {
        return Ok(vec![minizinc.expressions().to_vec()]);
    }
    let models = source.models();
    let read = |place, text: &String| {
        let expr = read_over(models, place, option, text, clpfd::read_expression)?;
        Ok(expr.unwrap_or_else(|| 0.into()))
    };
    (0..models.len()).map(|place| texts.iter().map(|text| read(place, text)).collect()).collect()
}

/// Posts each constraint of `--assume` on each alternative.
pub(crate) fn assume(models: &mut [Model], texts: &[String]) -> Result<()> {
    for place in 0..models.len() {
        let constraints = constraints(models, place, "--assume", texts)?;
        models[place].post_all(constraints);
    }
    Ok(())
}

/// The constraints of `option`, for the alternative at `place`.
pub(crate) fn constraints(
    models: &[Model],
    place: usize,
    option: &str,
    texts: &[String],
) -> Result<Vec<Constraint>> {
    let mut all = Vec::new();
    for text in texts {
        let own = read_over(models, place, option, text, clpfd::read_constraints)?;
        all.extend(own.unwrap_or_default());
    }
    Ok(all)
}

/// Whether the model is that of a goal that fails, which has no names.
pub(crate) fn is_failure(model: &Model) -> bool {
    model.variables().len() == 0 && model.count().is_ok_and(|count| count.is_zero())
}

/// `None` if the text cannot be read for want of any names.
fn read_over<T>(
    models: &[Model],
    place: usize,
    option: &str,
    text: &str,
    read: fn(&str, &Model) -> Result<T, ReadError>,
) -> Result<Option<T>> {
    match read(text, &models[place]) {
        Ok(value) => Ok(Some(value)),
        Err(_) if is_failure(&models[place]) => Ok(None),
        Err(error) => {
            let name = match models.len() {
                1 => option.into(),
                len => format!("{option} (in alternative {} of {len})", place + 1),
            };
            Err(Failure::Input(error.render(&name, text)))
        }
    }
}
