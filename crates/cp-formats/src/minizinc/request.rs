//! Asking for a MiniZinc model, and the passes of the compiler that answer.

use super::compiler::{Compiled, Compiler};
use super::counted::{self, Printed};
use super::sources::Sources;
use super::syntax::{self, Declaration};
use super::{Decoder, Flattening, MiniZinc, Result, optional, statistic};
use crate::{LoadError, flatzinc};
use cp_core::Cancel;
use std::path::PathBuf;

/// How MiniZinc writes a model that it finds to have no solution. It keeps nothing else.
const FAILED: &str = "constraint bool_eq(false,true)";

/// A model with its data, and what will be asked of it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Request {
    /// The model comes first.
    files: Vec<PathBuf>,
    definitions: Vec<String>,
    expressions: Vec<String>,
    unique: bool,
    names_every_variable: bool,
    flattening: Flattening,
}

impl Request {
    /// The model in this `.mzn` file.
    pub fn new(model: impl Into<PathBuf>) -> Self {
        Self {
            files: vec![model.into()],
            definitions: Vec::new(),
            expressions: Vec::new(),
            unique: false,
            names_every_variable: false,
            flattening: Flattening::default(),
        }
    }

    /// Adds a `.dzn` or `.json` file of data, or a further `.mzn` file of the model.
    pub fn data(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.push(file.into());
        self
    }

    /// Adds data as `-D` does, such as `n = 8`.
    pub fn define(mut self, assignments: impl Into<String>) -> Self {
        self.definitions.push(assignments.into());
        self
    }

    /// Adds an integer or Boolean expression in MiniZinc's syntax, such as a statistic to count by.
    /// It constrains nothing, and comes back among [`MiniZinc::expressions`].
    pub fn expression(mut self, text: impl Into<String>) -> Self {
        self.expressions.push(text.into());
        self
    }

    /// Prepares the model for a count of [classes](cp_core::Solver::unique), and refuses it if its
    /// declared symmetries cannot be used.
    pub fn unique(self, unique: bool) -> Self {
        Self { unique, ..self }
    }

    /// Names every counted variable after the model's own, as the members of sets otherwise are
    /// not. It may take a second pass of the compiler.
    pub fn name_every_variable(self, names_every_variable: bool) -> Self {
        Self { names_every_variable, ..self }
    }

    /// Flattens in another way than the default.
    pub fn flattening(self, flattening: Flattening) -> Self {
        Self { flattening, ..self }
    }

    /// Flattens and reads the model, whether or not tallyfd is installed as a solver. It leaves no
    /// file behind.
    pub fn load(&self, cancel: &Cancel) -> Result<MiniZinc> {
        let sources = Sources::read(self.files.iter().map(PathBuf::as_path))?;
        let mut compiler = Compiler::new(&self.files[0], &self.flattening, cancel)?;
        sources.hand_to(&mut compiler)?;
        for definition in &self.definitions {
            compiler.add("--cmdline-data").add(definition);
        }
        statistic::add(&mut compiler, &self.expressions)?;
        let mut compiled = compiler.compile()?;
        let mut warnings = Vec::new();
        if !compiled.messages.is_empty() {
            warnings.push(compiled.messages.clone());
        }

        let tokens = sources.tokens();
        let model: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
        let printed = Printed::by(&compiled.ozn);
        let mut anonymous = counted::anonymous(&model);
        anonymous.retain(|name| !printed.words.contains(name));
        if printed.words.is_empty() && anonymous.is_empty() && !compiled.fzn.contains(FAILED) {
            warnings.push(format!(
                "warning: {} has no variable to count, so it has one solution or none",
                self.files[0].display()
            ));
        }
        warnings.extend(optional::fault(&tokens, &compiled.fzn));
        let is_misleading = printed.is_computed
            || !anonymous.is_empty()
            || sources.mention(optional::ABSENT_ZERO)
            || self.definitions.iter().any(|data| data.contains(optional::ABSENT_ZERO));
        if is_misleading && !self.flattening.counts_flat_outputs {
            counted::declare(&mut compiler, &model, &anonymous)?;
            compiled = compiler.compile()?;
        }

        let mut loaded = self.read(compiled)?;
        let flat = loaded.model();
        let is_unnamed = |var| flat.name(var).is_none_or(|name| name.starts_with("X_INTRODUCED"));
        if self.names_every_variable && !is_misleading && flat.counted().into_iter().any(is_unnamed)
        {
            counted::declare(&mut compiler, &model, &anonymous)?;
            loaded = self.read(compiler.compile()?)?;
        } else if self.unique && loaded.flatzinc.symmetry_fault().is_some() {
            // A symmetry may move a variable that a constraint fixes. `-g` keeps it a variable.
            if !is_misleading {
                counted::declare(&mut compiler, &model, &anonymous)?;
            }
            loaded = self.read(compiler.add("-g").compile()?)?;
        }
        match loaded.flatzinc.symmetry_fault() {
            Some(fault) if self.unique => Err(LoadError::Input(format!("--unique: {fault}"))),
            _ => Ok(MiniZinc { warnings, ..loaded }),
        }
    }

    fn read(&self, compiled: Compiled) -> Result<MiniZinc> {
        let Compiled { mut fzn, mut ozn, .. } = compiled;
        if let Some(hoisted) = counted::hoist(&fzn) {
            fzn = hoisted;
        } else if let Some(rewritten) = optional::count_absent_once(&fzn, &ozn) {
            (fzn, ozn) = rewritten;
        }
        fzn = optional::tie_objective(&fzn, &ozn).unwrap_or(fzn);
        fzn = statistic::declare(&fzn).unwrap_or(fzn);
        if self.unique && fzn.contains(FAILED) {
            fzn = format!("{FAILED}; solve :: tallyfd_symmetries([]) satisfy;");
        }
        let name = format!("{} (flattened)", self.files[0].display());
        let flatzinc =
            flatzinc::read(&fzn).map_err(|error| LoadError::Input(error.render(&name, &fzn)))?;
        let places = 0..self.expressions.len();
        Ok(MiniZinc {
            expressions: places.map(|place| statistic::find(flatzinc.model(), place)).collect(),
            flatzinc,
            decoder: Decoder::new(&ozn).into(),
            warnings: Vec::new(),
        })
    }
}
