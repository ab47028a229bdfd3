//! The file loader of `cp_formats`, with its errors as bad input.

use crate::failure::{Failure, Result};
use cp_formats::file;
pub(crate) use cp_formats::file::name;
use cp_formats::flatzinc::{self, FlatZinc};
use cp_formats::uai::{self, Network};
use std::path::Path;

pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    file::read(path, limit).map_err(Failure::Input)
}

pub(crate) fn flatzinc(path: &Path) -> Result<FlatZinc> {
    let bytes = read(path, flatzinc::MAX_BYTES as u64)?;
    file::parse(path, &bytes, flatzinc::read).map_err(Failure::Input)
}

pub(crate) fn uai(path: &Path, evidence: Option<&Path>) -> Result<Network> {
    let bytes = read(path, uai::MAX_BYTES as u64)?;
    let mut network = file::parse(path, &bytes, uai::read).map_err(Failure::Input)?;
    if let Some(path) = evidence {
        let bytes = read(path, uai::MAX_BYTES as u64)?;
        file::parse(path, &bytes, |text| network.observe(text)).map_err(Failure::Input)?;
    }
    Ok(network)
}
