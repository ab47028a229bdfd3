//! A model that was written in Python.

use crate::numbers::{Table, table, tally};
use crate::query::{Found, Query};
use crate::settings::Settings;
use crate::terms::{Reader, Term};
use crate::waiting::{exception, run};
use cp_core::{Group, Labeling, Model, Selection, Solver, Var};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::Arc;
use tallyfd::embedding::Host;

/// A name and bounds. An auxiliary has no name, and may leave its bounds to its definition.
type Declaration = (Option<String>, Option<(i64, i64)>);

/// Variables by their places, and rows of values with a weight such as `1/3`.
type Factor = (Vec<usize>, Vec<(Vec<i64>, String)>);

#[pyclass(frozen, module = "_tallyfd.native")]
pub(crate) struct Built {
    solver: Solver<'static>,
    /// By their places in Python. The engine adds others between them.
    vars: Arc<Vec<Var>>,
}

fn declare(model: &mut Model, vars: &mut Vec<Var>, declarations: Vec<Declaration>) {
    vars.extend(declarations.into_iter().map(|declaration| match declaration {
        (Some(name), Some((least, most))) => model.var(&name, least..=most),
        (None, Some((least, most))) => model.hidden(least..=most),
        (_, None) => model.hidden(..),
    }));
}

impl Built {
    fn of(model: Model, vars: Vec<Var>) -> PyResult<Self> {
        model.validate().map_err(exception)?;
        Ok(Self { solver: model.into_solver(), vars: vars.into() })
    }

    fn vars_at(vars: &[Var], places: Vec<usize>) -> PyResult<Vec<Var>> {
        places.into_iter().map(|place| Reader(vars).var(place)).collect()
    }

    fn with(&self, declarations: Vec<Declaration>) -> (Model, Vec<Var>) {
        let (mut model, mut vars) = (self.solver.model().clone(), Vec::clone(&self.vars));
        declare(&mut model, &mut vars, declarations);
        (model, vars)
    }
}

#[pymethods]
impl Built {
    #[new]
    fn new(
        declarations: Vec<Declaration>,
        constraints: &Term,
        counted: Vec<usize>,
        factors: Vec<Factor>,
        minimized: Option<Term>,
        hint: Vec<(usize, i64)>,
    ) -> PyResult<Self> {
        let (mut model, mut vars) = (Model::new(), Vec::new());
        declare(&mut model, &mut vars, declarations);
        let reader = Reader(&vars);
        model.post_all(reader.constraints(constraints)?);
        // CPMpy has no search annotations, so this is MiniZinc's free search.
        model.labeling(Labeling::new().select(Selection::DomWdeg), Self::vars_at(&vars, counted)?);
        for (places, rows) in factors {
            let rows = rows.iter().map(|(values, weight)| (values, weight.as_str()));
            model.weight(Self::vars_at(&vars, places)?, rows);
        }
        if let Some(term) = minimized {
            model.minimize(reader.expr(&term)?);
        }
        let (places, values): (_, Vec<_>) = hint.into_iter().unzip();
        model.suggest(Self::vars_at(&vars, places)?.into_iter().zip(values));
        Self::of(model, vars)
    }

    /// The model with more in it. Constraints alone are assumptions, which share its work.
    fn extended(&self, declarations: Vec<Declaration>, constraints: &Term) -> PyResult<Self> {
        if !declarations.is_empty() {
            let (mut model, vars) = self.with(declarations);
            model.post_all(Reader(&vars).constraints(constraints)?);
            return Self::of(model, vars);
        }
        let solver = self.solver.assuming(Reader(&self.vars).constraints(constraints)?);
        Ok(Self { solver, vars: self.vars.clone() })
    }

    fn query(&self, expressions: &Term) -> PyResult<Query> {
        let expressions = vec![Reader(&self.vars).exprs(expressions)?];
        Ok(Query { solvers: [self.solver.clone()].into_iter().collect(), expressions })
    }

    fn values(&self, found: &Found, places: Vec<usize>) -> PyResult<Vec<i64>> {
        Ok(found.solution.values(Self::vars_at(&self.vars, places)?))
    }

    /// The total, and a table for each of the variables.
    fn marginals<'py>(
        &self,
        py: Python<'py>,
        places: Vec<usize>,
        settings: Settings,
    ) -> PyResult<(Term<'py>, Vec<Table<'py>>)> {
        let vars = Self::vars_at(&self.vars, places)?;
        let (query, wanted) = (self.query(&PyList::empty(py))?, vars.clone());
        let marginals =
            query.ask(py, settings, move |all| Ok(all[0].weighted_marginals(wanted)?))?;
        let tables = vars.iter().map(|&var| table(py, marginals.values(var)));
        Ok((tally(py, marginals.count())?, tables.collect::<PyResult<_>>()?))
    }

    /// The places of some groups of constraints that conflict with the model, and no fewer do.
    fn conflict(
        &self,
        py: Python<'_>,
        declarations: Vec<Declaration>,
        groups: Vec<Term>,
        settings: Settings,
    ) -> PyResult<Option<Vec<usize>>> {
        let (mut model, vars) = self.with(declarations);
        let mut posted = Vec::new();
        for group in groups {
            let first = model.constraint_count();
            model.post_all(Reader(&vars).constraints(&group)?);
            let constraints = (first..model.constraint_count()).collect();
            posted.push(Group { text: String::new(), constraints });
        }
        run(py, settings.seconds_left, None, move |worker| {
            let all = settings.apply([model.solver()], worker.cancel())?;
            let conflict = all[0].explain(Some(&posted), |_| {})?;
            Ok(conflict.map(|conflict| conflict.constraints().to_vec()))
        })
    }

    fn __str__(&self) -> String {
        self.solver.model().to_string()
    }
}
