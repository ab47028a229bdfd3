//! The engine's numbers as Python's.

use cp_core::{Count, Fraction};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt};
use std::collections::BTreeMap;

/// Values, each with its [`tally`].
pub(crate) type Table<'py> = Vec<(i64, Bound<'py, PyAny>)>;

/// By way of bytes, since Python limits the digits that it reads.
fn integer<'py>(py: Python<'py>, count: &Count) -> PyResult<Bound<'py, PyAny>> {
    let bytes = PyBytes::new(py, &count.to_bytes_le());
    py.get_type::<PyInt>().call_method1("from_bytes", (bytes, "little"))
}

/// An `int` if it is whole, and otherwise a `Fraction`.
pub(crate) fn tally<'py>(py: Python<'py>, total: &Fraction) -> PyResult<Bound<'py, PyAny>> {
    let size = integer(py, &total.numerator())?;
    let numerator = if total.is_negative() { size.neg()? } else { size };
    let denominator = total.denominator();
    if denominator == 1 {
        return Ok(numerator);
    }
    py.import("fractions")?.getattr("Fraction")?.call1((numerator, integer(py, &denominator)?))
}

pub(crate) fn table<'py>(
    py: Python<'py>,
    totals: &BTreeMap<i64, Fraction>,
) -> PyResult<Table<'py>> {
    totals.iter().map(|(&value, total)| Ok((value, tally(py, total)?))).collect()
}
