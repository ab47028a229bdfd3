//! A model with the work on it that its questions share.

use super::assumptions::Memo;
use crate::base::{Stop, locked};
use crate::compile::{Purpose, compile};
use crate::engine::Problem;
use crate::{Model, Result};
use std::borrow::Cow;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) struct Compiled<'m> {
    model: Cow<'m, Model>,
    problems: Mutex<Vec<(Purpose, Arc<Problem>)>>,
    /// Set once its factors are known to weigh only what a solution determines.
    pub(super) has_sound_factors: OnceLock<()>,
    pub(super) memo: Mutex<Memo>,
}

impl<'m> Compiled<'m> {
    pub(super) fn new(model: Cow<'m, Model>) -> Self {
        let (problems, has_sound_factors, memo) = Default::default();
        Self { model, problems, has_sound_factors, memo }
    }

    /// The compiled model, made once for each purpose.
    pub(super) fn problem(&self, purpose: Purpose, stop: &Stop) -> Result<Arc<Problem>> {
        let purpose = Purpose { weights: purpose.weights && self.has_weights(), ..purpose };
        let mut problems = locked(&self.problems);
        if let Some((_, problem)) = problems.iter().find(|known| known.0 == purpose) {
            return Ok(problem.clone());
        }
        let problem = Arc::new(compile(&self.model, purpose, stop)?);
        stop.result()?;
        problems.push((purpose, problem.clone()));
        Ok(problem)
    }
}

impl Deref for Compiled<'_> {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}
