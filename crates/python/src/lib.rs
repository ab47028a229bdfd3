//! The native half of the Python package. `python/_tallyfd/native.pyi` has its types, and
//! `python/tallyfd` is what users call.

#![cfg(feature = "extension")]

mod building;
mod files;
mod numbers;
mod pictures;
mod query;
mod settings;
mod terms;
mod waiting;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs `tallyfd` or `fzn-tallyfd`, which ends the process. `library` is the file of this module.
#[pyfunction]
fn command(words: Vec<OsString>, library: PathBuf, is_flatzinc: bool) -> u8 {
    tallyfd::embedding::run_by_script(words);
    cp_output::log::built_into(library);
    if is_flatzinc {
        tallyfd::flatzinc_main();
    }
    u8::from(tallyfd::main() != ExitCode::SUCCESS)
}

#[pymodule]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<building::Built>()?;
    module.add_class::<files::File>()?;
    module.add_class::<query::Found>()?;
    module.add_class::<query::Query>()?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(pictures::draw_shares, module)?)?;
    module.add_function(wrap_pyfunction!(pictures::draw_values, module)?)
}
