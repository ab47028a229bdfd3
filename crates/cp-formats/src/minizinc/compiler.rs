//! Running the `minizinc` on the PATH.

use super::installation::{Installation, Version};
use super::{Flattening, Result, cannot_start, library, minizinc};
use crate::child::{no_scratch_space, private_folder, wait};
use crate::{LoadError, file, flatzinc};
use cp_core::Cancel;
use serde_json::{Map, Value};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Component, Path, PathBuf};
use std::process::Stdio;
use std::{env, io};
use tempfile::TempDir;

/// MiniZinc, set up for one model. Its files are removed when it is dropped.
pub(super) struct Compiler<'a> {
    folder: TempDir,
    model: &'a Path,
    inputs: Vec<Input>,
    arguments: Vec<OsString>,
    /// Files of our own that it reads before the model.
    preludes: Vec<PathBuf>,
    /// How often what it compiles has been changed.
    pub(super) revision: usize,
    pub(super) version: Version,
    /// The folder of the standard library.
    standard: Option<PathBuf>,
    cancel: &'a Cancel,
}

/// One of the user's files, as MiniZinc reads it.
pub(super) struct Input {
    pub(super) path: PathBuf,
    /// How the user knows it.
    pub(super) name: String,
    pub(super) text: String,
    /// False if it is only included.
    pub(super) is_given: bool,
}

/// What one run of the compiler wrote.
#[derive(Default)]
pub(super) struct Compiled {
    pub(super) fzn: String,
    /// How to print a solution.
    pub(super) ozn: String,
    /// MiniZinc's warnings and the model's traces.
    pub(super) messages: String,
}

impl<'a> Compiler<'a> {
    /// `model` is for messages: the files to compile are its [inputs](Self::set_inputs).
    pub(super) fn new(
        model: &'a Path,
        flattening: &Flattening,
        installation: &Installation,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let folder = private_folder()?;
        let solver = library::write(folder.path(), &flattening.library, "fzn-tallyfd");
        let mut arguments = vec!["--solver".into(), solver.map_err(no_scratch_space)?.into()];
        arguments.extend(flattening.flags.iter().map(OsString::from));
        let (version, standard) = installation.ask();
        Ok(Self {
            folder,
            model,
            inputs: Vec::new(),
            arguments,
            preludes: Vec::new(),
            revision: 0,
            version,
            standard,
            cancel,
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A folder for copies of the user's files. It is left out of their paths in messages.
    pub(super) fn copies(&self) -> PathBuf {
        self.path("copies")
    }

    pub(super) fn add(&mut self, argument: impl Into<OsString>) -> &mut Self {
        self.arguments.push(argument.into());
        self.revision += 1;
        self
    }

    pub(super) fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    pub(super) fn set_inputs(&mut self, inputs: Vec<Input>) {
        self.inputs = inputs;
        self.revision += 1;
    }

    /// Adds a file of our own to the model, in place of any earlier one of this name. MiniZinc warns
    /// if the current folder has a file of the same name.
    pub(super) fn include(&mut self, name: &str, text: &str) -> Result<()> {
        let path = self.write(name, text)?.into_os_string();
        if !self.arguments.contains(&path) {
            self.arguments.push(path);
        }
        Ok(())
    }

    /// Adds a file before the model's, since only such a one can replace a built-in function.
    pub(super) fn include_first(&mut self, name: &str, text: &str) -> Result<()> {
        let path = self.write(name, text)?;
        self.preludes.push(path);
        Ok(())
    }

    fn write(&mut self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.path(name).with_extension("mzn");
        fs::write(&path, text).map_err(no_scratch_space)?;
        self.revision += 1;
        Ok(path)
    }

    /// Whether there are files to [edit](Self::edit). A build for WebAssembly holds its own within,
    /// and names a folder that may hold an older release's.
    pub(super) fn has_standard_library(&self) -> bool {
        let witness = if self.version < Version([2, 7, 1]) {
            "stdlib.mzn"
        } else {
            "redefinitions-2.7.1.mzn"
        };
        self.standard.as_ref().is_some_and(|folder| folder.join(witness).is_file())
    }

    /// Has MiniZinc read an edited copy of a file of its standard library.
    pub(super) fn edit(&mut self, name: &str, edit: impl Fn(&str) -> String) -> Result<()> {
        let copy = self.path(library::FOLDER).join(name);
        let original = match &self.standard {
            _ if copy.exists() => copy.clone(),
            Some(standard) => standard.join(name),
            None => return Err(LoadError::Input("its standard library cannot be found".into())),
        };
        let text = edit(&read(&original)?);
        self.revision += 1;
        let folder = copy.parent().expect("the copy is in the library");
        fs::create_dir_all(folder).and_then(|()| fs::write(&copy, text)).map_err(no_scratch_space)
    }

    pub(super) fn compile(&self) -> Result<Compiled> {
        self.compile_with(&[])
    }

    /// The FlatZinc that these further flags give, or nothing if the compiler fails with them.
    pub(super) fn probe(&self, flags: &[&str]) -> Result<String> {
        match self.compile_with(flags) {
            Err(LoadError::Stopped) => Err(LoadError::Stopped),
            compiled => Ok(compiled.unwrap_or_default().fzn),
        }
    }

    /// As [`Self::probe`], with these texts in place of some files of the standard library, which
    /// `edit` makes from theirs. Later compilations are as before.
    pub(super) fn probe_edited(
        &self,
        flags: &[&str],
        names: &[&str],
        edit: impl Fn(&str, &str) -> String,
    ) -> Result<String> {
        let Some(standard) = self.standard.as_ref().filter(|_| self.has_standard_library()) else {
            return self.probe(flags);
        };
        let folder = self.path("probe");
        for name in names {
            let (copy, text) = (folder.join(name), edit(name, &read(&standard.join(name))?));
            let made = fs::create_dir_all(copy.parent().unwrap_or(&folder));
            made.and_then(|()| fs::write(&copy, text)).map_err(no_scratch_space)?;
        }
        match self.probe(&[flags, &["-I", &folder.to_string_lossy()]].concat())? {
            fzn if fzn.is_empty() => self.probe(flags),
            fzn => Ok(fzn),
        }
    }

    fn compile_with(&self, flags: &[&str]) -> Result<Compiled> {
        const KEEP_PATHS: &str = "--keep-paths";
        let [fzn, ozn, paths] = ["flat.fzn", "flat.ozn", "flat.paths"].map(|name| self.path(name));
        let mut task = vec!["--compile".as_ref(), "--fzn".as_ref(), &*fzn, "--ozn".as_ref(), &*ozn];
        if flags.contains(&KEEP_PATHS) || self.arguments.iter().any(|flag| flag == KEEP_PATHS) {
            // By default, MiniZinc writes that file beside the user's model.
            task.extend(["--output-paths-to-file".as_ref(), &*paths]);
        }
        let messages = self.run(task.into_iter().chain(flags.iter().map(Path::new)))?;
        Ok(Compiled { fzn: read(&fzn)?, ozn: read(&ozn)?, messages })
    }

    /// The type of each output variable, by name.
    pub(super) fn outputs(&self) -> Result<Map<String, Value>> {
        #[derive(serde::Deserialize)]
        struct Interface {
            output: Map<String, Value>,
        }
        let answer = self.run(["--model-interface-only".as_ref()])?;
        // Warnings may stand around it.
        let mut objects = answer.match_indices('{').map(|(at, _)| &answer[at..]);
        let found = objects.find_map(|text| {
            serde_json::Deserializer::from_str(text).into_iter::<Interface>().next()?.ok()
        });
        found.map(|interface| interface.output).ok_or_else(|| {
            LoadError::Other(format!("minizinc did not list the model's outputs:\n{answer}"))
        })
    }

    /// Gives all that MiniZinc printed.
    fn run<'p>(&self, task: impl IntoIterator<Item = &'p Path>) -> Result<String> {
        let log = self.path("log");
        let messages = File::create(&log).map_err(no_scratch_space)?;
        let given = self.inputs.iter().filter(|input| input.is_given).map(|input| &input.path);
        let mut command = minizinc();
        command
            .args(task)
            .args(&self.preludes)
            .args(given)
            .args(&self.arguments)
            .stdin(Stdio::null());
        // MiniZinc warns of a file that has a namesake in the current folder, as a copy would.
        let mirror = env::current_dir().and_then(|here| mirrored(&here, &self.copies()));
        if self.copies().exists()
            && let Ok(mirror) = mirror
        {
            fs::create_dir_all(&mirror).map_err(no_scratch_space)?;
            command.current_dir(mirror);
        }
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

/// Where `original` would be if `folder` were the root.
pub(super) fn mirrored(original: &Path, folder: &Path) -> io::Result<PathBuf> {
    let mut mirror = folder.to_owned();
    for part in path::absolute(original)?.components() {
        match part {
            Component::Normal(name) => mirror.push(name),
            Component::ParentDir if mirror != folder => _ = mirror.pop(),
            _ => {}
        }
    }
    Ok(mirror)
}

fn read(path: &Path) -> Result<String> {
    let bytes = file::read(path, flatzinc::MAX_BYTES as u64).map_err(LoadError::Input)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
