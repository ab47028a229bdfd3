//! From a model as it was posted to flat constraints over the engine's variables.

mod flat;
mod holds;
mod problem;

pub(crate) use flat::{Check, Flat, Job, Linear, Masks};
pub(crate) use problem::{Parts, Problem, Role};

use crate::stop::Stop;
use crate::{Error, Model, Result};

/// What to compile beside the constraints that define the solutions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Purpose {
    pub(crate) objectives: bool,
    pub(crate) redundant: bool,
}

impl Purpose {
    /// Redundant constraints would only tie components together.
    pub(crate) const COUNT: Self = Self { objectives: false, redundant: false };
    pub(crate) const LIST: Self = Self { objectives: false, redundant: true };
    pub(crate) const OPTIMIZE: Self = Self { objectives: true, redundant: true };
}

pub(crate) fn compile(model: &Model, _purpose: Purpose, _stop: &Stop) -> Result<Problem> {
    model.validate()?;
    Err(Error::Unsupported("compilation is not written yet".into()))
}
