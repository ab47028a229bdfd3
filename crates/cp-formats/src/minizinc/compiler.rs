//! Running the `minizinc` on the PATH.

use super::Result;
use super::{Flattening, cannot_start, library, minizinc};
use crate::LoadError;
use crate::child::no_scratch_space;
use crate::child::{private_folder, wait};
use crate::file;
use crate::flatzinc;
use cp_core::Cancel;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tempfile::TempDir;

/// MiniZinc, set up for one model. Its files are removed when it is dropped.
pub(super) struct Compiler<'a> {
    folder: TempDir,
    model: &'a Path,
    arguments: Vec<OsString>,
    cancel: &'a Cancel,
}

/// What one run of the compiler wrote.
pub(super) struct Compiled {
    pub(super) fzn: String,
    /// How to print a solution.
    pub(super) ozn: String,
    /// MiniZinc's warnings and the model's traces.
    pub(super) messages: String,
}

impl<'a> Compiler<'a> {
    /// `model` is for messages: the files to compile are still to be [added](Self::add).
    pub(super) fn new(
        model: &'a Path,
        flattening: &Flattening,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let folder = private_folder()?;
        let solver = library::write(folder.path(), &flattening.library, "fzn-tallyfd");
        let mut arguments = vec!["--solver".into(), solver.map_err(no_scratch_space)?.into()];
        arguments.extend(flattening.flags.iter().map(OsString::from));
        Ok(Self { folder, model, arguments, cancel })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A folder for copies of the user's files. It is left out of their paths in messages.
    pub(super) fn copies(&self) -> PathBuf {
        self.path("copies")
    }

    /// Writes a file of our own, and gives its path.
    pub(super) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, text).map_err(no_scratch_space)?;
        Ok(path)
    }

    pub(super) fn add(&mut self, argument: impl Into<OsString>) -> &mut Self {
        self.arguments.push(argument.into());
        self
    }

    pub(super) fn compile(&self) -> Result<Compiled> {
        let [fzn, ozn] = ["flat.fzn", "flat.ozn"].map(|name| self.path(name));
        let messages =
            self.run(["--compile".as_ref(), "--fzn".as_ref(), &fzn, "--ozn".as_ref(), &ozn])?;
        Ok(Compiled { fzn: read(&fzn)?, ozn: read(&ozn)?, messages })
    }

    /// The type of each output variable, by name.
    pub(super) fn outputs(&self) -> Result<Map<String, Value>> {
        #[derive(Deserialize)]
        struct Interface {
            output: Map<String, Value>,
        }
        let answer = self.run(["--model-interface-only".as_ref()])?;
        // Warnings may stand around it.
        let mut objects = answer.match_indices('{').map(|(at, _)| &answer[at..]);
        let found = objects.find_map(|text| {
            Interface::deserialize(&mut serde_json::Deserializer::from_str(text)).ok()
        });
        found.map(|interface| interface.output).ok_or_else(|| {
            LoadError::Other(format!("minizinc did not list the model's outputs:\n{answer}"))
        })
    }

    /// Gives all that MiniZinc printed.
    fn run<const N: usize>(&self, task: [&Path; N]) -> Result<String> {
        let log = self.path("log");
        let messages = File::create(&log).map_err(no_scratch_space)?;
        let mut command = minizinc();
        command.args(task).args(&self.arguments).stdin(Stdio::null());
        command.stdout(messages.try_clone().map_err(no_scratch_space)?).stderr(messages);
        let status = wait(command.spawn().map_err(cannot_start)?, self.cancel)?;

        let messages = fs::read(log).map_err(no_scratch_space)?;
        let (messages, model) = (String::from_utf8_lossy(&messages), self.model.display());
        let messages = messages.trim().replace(&*self.copies().to_string_lossy(), "");
        match status.code() {
            Some(0) => Ok(messages),
            Some(_) => {
                Err(LoadError::Input(format!("minizinc cannot compile {model}:\n{messages}")))
            }
            None => {
                Err(LoadError::Other(format!("minizinc failed on {model} ({status})\n{messages}")))
            }
        }
    }
}

fn read(path: &Path) -> Result<String> {
    let bytes = file::read(path, flatzinc::MAX_BYTES as u64).map_err(LoadError::Input)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// The version of the `minizinc` on the `PATH`, such as `2.6.4`, or `unknown`.
pub fn version() -> String {
    let answer = minizinc().arg("--version").stdin(Stdio::null()).output();
    let text = answer.map(|answer| answer.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let mut words = text.split([' ', ',', '\r', '\n']).skip_while(|&word| word != "version");
    words.nth(1).unwrap_or("unknown").to_owned()
}
