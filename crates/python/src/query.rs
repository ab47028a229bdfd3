//! The questions that are the same for a file and for a model written in Python.

use crate::numbers::tally;
use crate::settings::Settings;
use crate::waiting::{Worker, exception, run};
use cp_core::{Alternatives, Cancel, Count, Expr, Solution};
use pyo3::prelude::*;
use std::time::Duration;
use tallyfd::embedding::{Failure, Host};

type Object<'py> = Bound<'py, PyAny>;

const SHORT_TRY: Duration = Duration::from_millis(5);

/// A solution, and the place of its alternative.
#[pyclass(frozen, module = "_tallyfd.native")]
pub(crate) struct Found {
    pub(crate) place: usize,
    pub(crate) solution: Solution,
}

#[pymethods]
impl Found {
    #[getter]
    fn objectives(&self) -> Vec<i64> {
        self.solution.objectives().to_vec()
    }
}

/// A sum of models, with the expressions that are asked about in each.
#[pyclass(frozen, module = "_tallyfd.native")]
pub(crate) struct Query {
    pub(crate) solvers: Alternatives<'static>,
    pub(crate) expressions: Vec<Vec<Expr>>,
}

impl Query {
    pub(crate) fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        settings: Settings,
        work: impl FnOnce(&Alternatives) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        self.stream(py, settings, None, move |all, _| work(all))
    }

    /// A check for uniqueness often takes less time than a busy machine needs to wake another
    /// thread. So it has a short try on this one, which sees no signal meanwhile.
    fn count_up_to(&self, py: Python<'_>, limit: Count, settings: Settings) -> PyResult<Count> {
        if settings.seconds_left.is_none_or(|left| left > SHORT_TRY.as_secs_f64()) {
            let hurried = self.solvers.iter().map(|solver| solver.clone().time_limit(SHORT_TRY));
            match py.detach(|| settings.apply(hurried, &Cancel::new())?.count_up_to(&limit)) {
                Err(cp_core::Error::Stopped) => {}
                result => return result.map_err(exception),
            }
        }
        self.ask(py, settings, move |all| Ok(all.count_up_to(&limit)?))
    }

    fn stream<T: Send + 'static>(
        &self,
        py: Python<'_>,
        settings: Settings,
        on_found: Option<&Object>,
        work: impl FnOnce(&Alternatives, &Worker) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        let solvers = self.solvers.clone();
        run(py, settings.seconds_left, on_found, move |worker| {
            work(&settings.apply(solvers.iter().cloned(), worker.cancel())?, worker)
        })
    }
}

fn report_each(
    solutions: impl Iterator<Item = cp_core::Result<(usize, Solution)>>,
    worker: &Worker,
) -> Result<(), Failure> {
    for found in solutions {
        worker.check()?;
        let (place, solution) = found?;
        worker.report(place, solution);
    }
    Ok(())
}

#[pymethods]
impl Query {
    #[getter]
    fn has_weights(&self) -> bool {
        self.solvers.iter().any(|solver| solver.model().has_weights())
    }

    /// The limit comes as bytes, the least significant first.
    fn count<'py>(
        &self,
        py: Python<'py>,
        at_most: Option<&[u8]>,
        settings: Settings,
    ) -> PyResult<Object<'py>> {
        let total = match at_most {
            Some(limit) => self.count_up_to(py, Count::from_bytes_le(limit), settings)?.into(),
            None => self.ask(py, settings, |all| Ok(all.weighted_count()?))?,
        };
        tally(py, &total)
    }

    fn count_by<'py>(
        &self,
        py: Python<'py>,
        settings: Settings,
    ) -> PyResult<Vec<(Vec<i64>, Object<'py>)>> {
        let exprs = self.expressions.clone();
        let table =
            self.ask(py, settings, move |all| Ok(all.weighted_count_by(|at| exprs[at].clone())?))?;
        table.into_iter().map(|(values, total)| Ok((values, tally(py, &total)?))).collect()
    }

    fn mean<'py>(&self, py: Python<'py>, settings: Settings) -> PyResult<Object<'py>> {
        let exprs = self.expressions.clone();
        tally(py, &self.ask(py, settings, move |all| Ok(all.mean(|at| exprs[at][0].clone())?))?)
    }

    fn likeliest<'py>(
        &self,
        py: Python<'py>,
        settings: Settings,
    ) -> PyResult<Option<(Found, Object<'py>)>> {
        let best = self.ask(py, settings, |all| Ok(all.likeliest()?))?;
        best.map(|(place, solution, weight)| Ok((Found { place, solution }, tally(py, &weight)?)))
            .transpose()
    }

    /// Reports each better solution, and the best last. Without an objective, any one is the best.
    fn solve(&self, py: Python<'_>, on_found: &Object, settings: Settings) -> PyResult<()> {
        self.stream(py, settings, Some(on_found), |all, worker| {
            let [solver] = &all[..] else { return report_each(all.solutions().take(1), worker) };
            let solver = solver.clone().restarts(!solver.model().has_objective());
            let mut reported = None;
            let mut report = |better: &Solution| {
                if reported.as_deref() != Some(better.objectives()) {
                    reported = Some(better.objectives().to_vec());
                    worker.report(0, better.clone());
                }
            };
            let optimum = solver.optimize(&mut report)?;
            optimum.best.iter().for_each(report);
            if optimum.proven { Ok(()) } else { Err(Failure::Stopped) }
        })
    }

    fn solutions(
        &self,
        py: Python<'_>,
        limit: Option<usize>,
        on_found: &Object,
        settings: Settings,
    ) -> PyResult<()> {
        self.stream(py, settings, Some(on_found), move |all, worker| {
            report_each(all.solutions().take(limit.unwrap_or(usize::MAX)), worker)
        })
    }

    fn samples(
        &self,
        py: Python<'_>,
        size: usize,
        on_found: &Object,
        settings: Settings,
    ) -> PyResult<()> {
        self.stream(py, settings, Some(on_found), move |all, worker| {
            report_each(all.samples()?.take(size), worker)
        })
    }
}
