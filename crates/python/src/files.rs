//! A model that the command line's loader has read.

use crate::numbers::{Table, table, tally};
use crate::query::{Found, Query};
use crate::settings::Settings;
use crate::waiting::{exception, run};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use tallyfd::embedding::{self, Host};

type ValueNames = Option<BTreeMap<i64, String>>;

/// The total, each variable's name with its table and the names of its values, and any picture.
type Marginals<'py> = (Bound<'py, PyAny>, Vec<(String, Table<'py>, ValueNames)>, Option<String>);

#[pyclass(frozen, module = "_tallyfd.native")]
pub(crate) struct File(embedding::File);

#[pymethods]
impl File {
    #[new]
    fn new(
        py: Python<'_>,
        files: Vec<PathBuf>,
        goal: Option<String>,
        settings: Settings,
    ) -> PyResult<Self> {
        run(py, settings.seconds_left, None, move |worker| {
            embedding::File::open(&files, goal, worker).map(Self)
        })
    }

    fn asked(
        &self,
        py: Python<'_>,
        assumptions: Vec<String>,
        expressions: Vec<String>,
        settings: Settings,
    ) -> PyResult<Self> {
        let file = self.0.clone();
        run(py, settings.seconds_left, None, move |worker| {
            file.asked(assumptions, &expressions, worker).map(Self)
        })
    }

    fn query(&self) -> Query {
        Query { solvers: self.0.solvers.clone(), expressions: self.0.expressions.clone() }
    }

    #[getter]
    fn implies_float(&self) -> bool {
        self.0.implies_float()
    }

    #[getter]
    fn has_objective(&self) -> bool {
        self.0.has_objective()
    }

    fn value_names(&self, place: usize) -> ValueNames {
        self.0.value_names(place).cloned()
    }

    fn arrays(&self) -> Vec<(String, Vec<usize>, Vec<String>)> {
        self.0.arrays().into_iter().map(|array| (array.name, array.shape, array.members)).collect()
    }

    fn marginals<'py>(
        &self,
        py: Python<'py>,
        of: Vec<String>,
        settings: Settings,
    ) -> PyResult<Marginals<'py>> {
        let file = self.0.clone();
        let found = self.query().ask(py, settings, move |all| file.marginals(all, &of))?;
        let rows = found.rows.into_iter();
        let rows = rows.map(|(row, names)| Ok((row.name, table(py, &row.counts)?, names)));
        let picture = found.picture.map(|picture| picture.svg());
        Ok((tally(py, &found.total)?, rows.collect::<PyResult<_>>()?, picture))
    }

    fn json(&self, py: Python<'_>, found: &Found) -> String {
        py.detach(|| self.0.json(found.place, &found.solution))
    }

    fn svg(&self, solutions: Vec<PyRef<'_, Found>>) -> PyResult<String> {
        let solutions = solutions.iter().map(|found| (found.place, found.solution.clone()));
        self.0.svg(&Vec::from_iter(solutions)).map_err(exception)
    }

    /// The constraints of a minimal conflict, as they were written.
    fn why(&self, py: Python<'_>, settings: Settings) -> PyResult<Option<Vec<String>>> {
        let file = self.0.clone();
        run(py, settings.seconds_left, None, move |worker| {
            let file = file.for_conflicts(worker)?;
            let all = settings.apply(file.solvers.iter().cloned(), worker.cancel())?;
            let conflicts = file.conflicts(&all)?;
            Ok(conflicts.map(|all| all.iter().flat_map(|own| own.goals()).cloned().collect()))
        })
    }

    fn __str__(&self) -> String {
        Vec::from_iter(self.0.solvers.iter().map(|solver| solver.model().to_string())).join("\n")
    }
}
