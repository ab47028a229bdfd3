//! Reading the terms that `_translation.py` writes: an integer, or a tuple of a name and arguments.

use cp_core::{Automaton, Constraint, Expr, Relation, Task, Var};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

pub(crate) type Term<'py> = Bound<'py, PyAny>;

/// The variables that `("var", place)` stands for.
pub(crate) struct Reader<'v>(pub(crate) &'v [Var]);

fn unknown(name: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("the engine has no {name}"))
}

fn each<'py, T>(list: &Term<'py>, read: impl Fn(&Term<'py>) -> PyResult<T>) -> PyResult<Vec<T>> {
    list.try_iter()?.map(|item| read(&item?)).collect()
}

impl Reader<'_> {
    pub(crate) fn var(&self, place: usize) -> PyResult<Var> {
        self.0.get(place).copied().ok_or_else(|| unknown(format_args!("variable {place}")))
    }

    pub(crate) fn exprs(&self, list: &Term) -> PyResult<Vec<Expr>> {
        each(list, |item| self.expr(item))
    }

    pub(crate) fn constraints(&self, list: &Term) -> PyResult<Vec<Constraint>> {
        each(list, |item| self.constraint(item))
    }

    pub(crate) fn expr(&self, term: &Term) -> PyResult<Expr> {
        let Ok(term) = term.cast::<PyTuple>() else { return Ok(term.extract::<i64>()?.into()) };
        let expr = |place| self.expr(&term.get_item(place)?);
        let exprs = |place| self.exprs(&term.get_item(place)?);
        Ok(match term.get_item(0)?.cast::<PyString>()?.to_str()? {
            "var" => self.var(term.get_item(1)?.extract()?)?.into(),
            "sum" => exprs(1)?.into_iter().sum(),
            "min" => cp_core::min_of(exprs(1)?),
            "max" => cp_core::max_of(exprs(1)?),
            "-" => -expr(1)?,
            "abs" => expr(1)?.abs(),
            "sub" => expr(1)? - expr(2)?,
            "mul" => expr(1)? * expr(2)?,
            "div" => expr(1)? / expr(2)?,
            "mod" => expr(1)? % expr(2)?,
            "pow" => expr(1)?.pow(expr(2)?),
            _ => self.constraint(term)?.into(),
        })
    }

    pub(crate) fn constraint(&self, term: &Term) -> PyResult<Constraint> {
        let Ok(term) = term.cast::<PyTuple>() else { return Ok(term.is_truthy()?.into()) };
        let at = |place| term.get_item(place);
        let part = |place| self.constraint(&at(place)?);
        let parts = || self.constraints(&at(1)?);
        let (expr, exprs) = (|place| self.expr(&at(place)?), |place| self.exprs(&at(place)?));
        let compare = |relation: Relation| PyResult::Ok(relation.between(expr(1)?, expr(2)?));
        Ok(match at(0)?.cast::<PyString>()?.to_str()? {
            "var" => self.var(at(1)?.extract()?)?.into(),
            "==" => compare(Relation::Eq)?,
            "!=" => compare(Relation::Ne)?,
            "<" => compare(Relation::Lt)?,
            "<=" => compare(Relation::Le)?,
            ">" => compare(Relation::Gt)?,
            ">=" => compare(Relation::Ge)?,
            "in" => expr(1)?.is_in(at(2)?.extract::<Vec<i64>>()?),
            "not" => !part(1)?,
            "and" => cp_core::all(parts()?),
            "or" => cp_core::any(parts()?),
            "xor" => parts()?.into_iter().reduce(|a, b| a ^ b).unwrap_or(false.into()),
            "->" => part(1)?.implies(part(2)?),
            "iff" => part(1)?.iff(part(2)?),
            "all_different" => cp_core::all_different(exprs(1)?),
            "circuit" => cp_core::circuit(exprs(1)?),
            "element" => cp_core::element(expr(1)?, exprs(2)?, expr(3)?),
            "tuples_in" => cp_core::tuples_in([exprs(1)?], at(2)?.extract::<Vec<Vec<i64>>>()?),
            "lex_chain" => cp_core::lex_chain(each(&at(1)?, |list| self.exprs(list))?),
            "serialized" => cp_core::serialized(exprs(1)?, at(2)?.extract::<Vec<i64>>()?),
            "global_cardinality" => {
                let keys: Vec<i64> = at(2)?.extract()?;
                cp_core::global_cardinality(exprs(1)?, keys.into_iter().zip(exprs(3)?))
            }
            "cumulative" => {
                let tasks = exprs(1)?.into_iter().zip(exprs(2)?).zip(exprs(3)?);
                let task = |((start, duration), demand)| Task::new(start, duration, demand);
                cp_core::cumulative(tasks.map(task), at(4)?.extract()?)
            }
            "automaton" => cp_core::automaton(exprs(1)?, &automaton(&at(2)?, &at(3)?)?),
            name => return Err(unknown(name)),
        })
    }
}

/// It starts in state 0.
fn automaton(arcs: &Term, sinks: &Term) -> PyResult<Automaton> {
    let (arcs, sinks): (Vec<(u32, i64, u32)>, Vec<u32>) = (arcs.extract()?, sinks.extract()?);
    let ends = sinks.into_iter().fold(Automaton::new().source(0), Automaton::sink);
    Ok(arcs.into_iter().fold(ends, |all, (from, symbol, to)| all.arc(from, symbol, to)))
}
