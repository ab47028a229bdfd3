//! Asking for a MiniZinc model, and the passes of the compiler that answer.

use super::compiler::{Compiled, Compiler};
use super::counted::{self, Printed};
use super::installation::Installation;
use super::origins::{self, Origins};
use super::sources::Sources;
use super::syntax::{self, Declaration};
use super::{Decoder, Flattening, MiniZinc, Result, enums, faults, optional, statistic, uncached};
use crate::{LoadError, flatzinc};
use cp_core::{Cancel, Group};
use std::path::PathBuf;

/// How MiniZinc writes a model that it finds to have no solution. It keeps nothing else.
const FAILED: &str = "constraint bool_eq(false,true)";

/// The parameter by which MiniZinc leaves out each `symmetry_breaking_constraint`.
const UNBROKEN: &str = "mzn_ignore_symmetry_breaking_constraints";

/// A model with its data, and what will be asked of it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Request {
    /// The model comes first.
    files: Vec<PathBuf>,
    definitions: Vec<String>,
    expressions: Vec<String>,
    assumptions: Vec<String>,
    unique: bool,
    names_every_variable: bool,
    explains: bool,
    needs_counted: bool,
    flattening: Flattening,
    installation: Option<Installation>,
}

impl Request {
    /// The model in this `.mzn` file.
    pub fn new(model: impl Into<PathBuf>) -> Self {
        Self {
            files: vec![model.into()],
            definitions: Vec::new(),
            expressions: Vec::new(),
            assumptions: Vec::new(),
            unique: false,
            names_every_variable: false,
            explains: false,
            needs_counted: true,
            flattening: Flattening::default(),
            installation: None,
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

    /// Adds a constraint in MiniZinc's syntax, such as `q[1] = 2`.
    pub fn assume(mut self, text: impl Into<String>) -> Self {
        self.assumptions.push(text.into());
        self
    }

    /// Prepares the model for a count of [classes](cp_core::Solver::unique), by leaving out each
    /// `symmetry_breaking_constraint`. It is refused if its declared symmetries cannot be used.
    pub fn unique(self, unique: bool) -> Self {
        Self { unique, ..self }
    }

    /// Gives the [cells](MiniZinc::cells) of every counted variable, and the names of enums' values.
    /// It may take a second pass of the compiler.
    pub fn name_every_variable(self, names_every_variable: bool) -> Self {
        Self { names_every_variable, ..self }
    }

    /// Flattens each constraint by itself, for the sake of [`MiniZinc::groups`]. The model may be
    /// slower to count.
    pub fn explain(self, explains: bool) -> Self {
        Self { explains, ..self }
    }

    /// Accepts a model that has variables but counts none, which is otherwise refused. Its count is
    /// 1 or 0.
    pub fn allow_uncounted(self, allows: bool) -> Self {
        Self { needs_counted: !allows, ..self }
    }

    /// Flattens in another way than the default.
    pub fn flattening(self, flattening: Flattening) -> Self {
        Self { flattening, ..self }
    }

    /// Shares with other requests what MiniZinc says about itself, which each would otherwise ask.
    pub fn installation(self, installation: &Installation) -> Self {
        Self { installation: Some(installation.clone()), ..self }
    }

    /// Flattens and reads the model, whether or not tallyfd is installed as a solver. It leaves no
    /// file behind.
    pub fn load(&self, cancel: &Cancel) -> Result<MiniZinc> {
        let paths = self.files.iter().map(PathBuf::as_path);
        let sources = Sources::read(paths, &self.assumptions, &self.expressions)?;
        let mut compiler = self.compiler(&sources, cancel)?;
        let compiled = match self.flattening.cures_faults {
            true => faults::compile(&mut compiler, &sources, &self.definitions)?,
            false => compiler.compile()?,
        };
        let mut warnings = vec![compiled.messages.clone()];
        // An explanation says better where the contradiction is.
        let is_explained = self.explains && compiled.fzn.contains(FAILED);
        warnings.retain(|messages| !messages.is_empty() && !is_explained);
        let loaded = if self.explains {
            let tokens = sources.tokens();
            let model: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
            warnings.extend(origins::leak(&compiled.fzn, &model));
            self.read_groups(&compiler, compiled)?
        } else if compiled.fzn.contains(FAILED) {
            self.read(compiled)?
        } else {
            self.read_counted(&mut compiler, &sources, compiled)?
        };
        match loaded.flatzinc.symmetry_fault() {
            Some(fault) if self.unique => Err(LoadError::Input(format!("--unique: {fault}"))),
            _ => Ok(MiniZinc { warnings, ..loaded }),
        }
    }

    fn compiler<'a>(&'a self, sources: &Sources, cancel: &'a Cancel) -> Result<Compiler<'a>> {
        let installation = self.installation.clone().unwrap_or_default();
        let mut compiler = Compiler::new(&self.files[0], &self.flattening, &installation, cancel)?;
        sources.hand_to(&mut compiler, str::to_owned)?;
        if sources.mention("tallyfd_weights.mzn") {
            // A factor that is posted twice counts twice, so no call that may post one is shared.
            let may_weigh = |function: &Declaration| {
                *function.kind == ["predicate"]
                    || function.definition.contains(&"weight")
                    || uncached::is_harmless(function)
            };
            sources.hand_to(&mut compiler, |text| uncached::calls(text, may_weigh))?;
        }
        for definition in &self.definitions {
            compiler.add("--cmdline-data").add(definition);
        }
        if self.unique && self.mentions(sources, "symmetry_breaking_constraint") {
            let item = if self.mentions(sources, UNBROKEN) {
                format!(
                    "constraint assert({UNBROKEN} = true, \"--unique needs {UNBROKEN} to be true\");"
                )
            } else {
                format!("{UNBROKEN} = true;")
            };
            compiler.include("tallyfd_unique", &item)?;
        }
        if self.explains {
            origins::keep_apart(&mut compiler, sources)?;
        }
        Ok(compiler)
    }

    /// Whether the word is anywhere in the model or its data, even in a comment.
    fn mentions(&self, sources: &Sources, word: &str) -> bool {
        sources.mention(word) || self.definitions.iter().any(|data| data.contains(word))
    }

    /// Reads the model, after compiling it again if the outputs of `first` are not what is counted.
    fn read_counted(
        &self,
        compiler: &mut Compiler<'_>,
        sources: &Sources,
        first: Compiled,
    ) -> Result<MiniZinc> {
        let (tokens, ozn) = (sources.tokens(), first.ozn.clone());
        let model: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
        let printed = Printed::by(&ozn);
        let mut anonymous = counted::anonymous(&model);
        anonymous.retain(|name| !printed.words.contains(name));
        let has_enums = self.names_every_variable && tokens.contains(&"enum");
        let is_misleading = printed.is_computed
            || !anonymous.is_empty()
            || self.mentions(sources, optional::ABSENT_ZERO);
        let is_declared = is_misleading && !self.flattening.counts_flat_outputs
            || self.names_every_variable && (has_enums || !printed.is_direct);
        let mut loaded = if is_declared {
            counted::declare(compiler, &model, &anonymous, &ozn, has_enums)?;
            self.read(compiler.compile()?)?
        } else {
            self.read(first)?
        };

        let has_variables = counted::has_variables(&model) || loaded.flatzinc.counts_nothing();
        if self.needs_counted && has_variables && printed.words.is_empty() && anonymous.is_empty() {
            return Err(LoadError::Input(format!(
                "{} has variables, but none is counted: mark those that tell solutions apart with \
                 `::output`. A variable with a definition, or marked `::no_output`, is not counted",
                self.files[0].display()
            )));
        }
        if self.unique && loaded.flatzinc.symmetry_fault().is_some() {
            // A symmetry may move a variable that a constraint fixes. `-g` keeps it a variable.
            if !is_declared {
                counted::declare(compiler, &model, &anonymous, &ozn, has_enums)?;
            }
            loaded = self.read(compiler.add("-g").compile()?)?;
        }
        Ok(loaded)
    }

    fn read_groups(&self, compiler: &Compiler<'_>, compiled: Compiled) -> Result<MiniZinc> {
        let mut origins = Origins::new(compiler);
        // Nothing is left of a model in which the compiler itself finds a constraint to be false.
        let refuted = origins.contradiction(&compiled.messages);
        let refuted = refuted.filter(|_| compiled.fzn.contains(FAILED));
        let loaded = self.read(compiled)?;
        let groups = match refuted {
            Some(text) => {
                vec![Group { text, constraints: (0..loaded.model().constraint_count()).collect() }]
            }
            None => origins.groups(&loaded.flatzinc.origins),
        };
        Ok(MiniZinc { groups, ..loaded })
    }

    fn read(&self, compiled: Compiled) -> Result<MiniZinc> {
        let Compiled { mut fzn, mut ozn, .. } = compiled;
        if let Some(hoisted) = counted::hoist(&fzn) {
            fzn = hoisted;
        } else if let Some(rewritten) = optional::count_absent_once(&fzn, &ozn) {
            (fzn, ozn) = rewritten;
        }
        let value_names = enums::extract(&mut fzn);
        fzn = optional::tie_objective(&fzn, &ozn).unwrap_or(fzn);
        fzn = statistic::declare(&fzn).unwrap_or(fzn);
        if self.unique && fzn.contains(FAILED) {
            fzn = format!("{FAILED}; solve :: tallyfd_symmetries([]) satisfy;");
        }
        let name = format!("{} (flattened)", self.files[0].display());
        let flatzinc = flatzinc::read(&fzn).map_err(|error| {
            let is_invalid = error.cause().ends_with("is not declared");
            let advice =
                if is_invalid { "\nThis is a fault in MiniZinc: try a newer one." } else { "" };
            LoadError::Input(error.render(&name, &fzn) + advice)
        })?;
        let places = 0..self.expressions.len();
        Ok(MiniZinc {
            expressions: places.map(|place| statistic::find(flatzinc.model(), place)).collect(),
            flatzinc,
            decoder: Decoder::new(&ozn).into(),
            value_names,
            groups: Vec::new(),
            warnings: Vec::new(),
        })
    }
}
