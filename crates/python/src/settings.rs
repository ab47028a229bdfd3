//! The options of a question.

use cp_core::{Alternatives, Cancel, Method, Solver};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tallyfd::embedding::{BIDDERS, METHODS};

/// The attributes of Python's `Settings`.
pub(crate) struct Settings {
    pub(crate) seconds_left: Option<f64>,
    optimal: bool,
    threads: Option<usize>,
    memory: Option<usize>,
    is_float: bool,
    seed: u64,
    only: Option<Method>,
    without: Vec<Method>,
}

fn method(word: &str, choices: &[Method]) -> PyResult<Method> {
    choices.iter().copied().find(|choice| choice.to_string() == word).ok_or_else(|| {
        let words = Vec::from_iter(choices.iter().map(Method::to_string)).join(", ");
        PyValueError::new_err(format!("{word:?} is none of the methods {words}"))
    })
}

impl FromPyObject<'_, '_> for Settings {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let only: Option<String> = object.getattr("only")?.extract()?;
        let without: Vec<String> = object.getattr("without")?.extract()?;
        Ok(Self {
            seconds_left: object.getattr("seconds_left")?.extract()?,
            optimal: object.getattr("optimal")?.is_truthy()?,
            threads: object.getattr("threads")?.extract()?,
            memory: object.getattr("memory")?.extract()?,
            is_float: object.getattr("is_float")?.is_truthy()?,
            seed: object.getattr("seed")?.extract()?,
            only: only.map(|word| method(&word, BIDDERS)).transpose()?,
            without: without.iter().map(|word| method(word, METHODS)).collect::<PyResult<_>>()?,
        })
    }
}

impl Settings {
    /// The sum of these solvers, with the settings.
    pub(crate) fn apply<'m>(
        &self,
        solvers: impl IntoIterator<Item = Solver<'m>>,
        cancel: &Cancel,
    ) -> cp_core::Result<Alternatives<'m>> {
        let each = solvers.into_iter().map(|solver| {
            let solver = solver.cancel_with(cancel).float(self.is_float).seed(self.seed);
            let solver = self.threads.into_iter().fold(solver, Solver::threads);
            let solver = self.memory.into_iter().fold(solver, Solver::memory);
            let solver = self.only.into_iter().fold(solver, Solver::only);
            self.without.iter().copied().fold(solver, Solver::without)
        });
        let all: Alternatives = each.collect();
        match &all[..] {
            _ if !self.optimal => Ok(all),
            [alone] => Ok([alone.clone().optimal(true)].into_iter().collect()),
            _ => all.optimal(),
        }
    }
}
