//! From a solution of the FlatZinc back to the variables that the MiniZinc model declares.
//!
//! Flattening turns sets into Booleans and enums into integers, and drops the variables that it
//! can fix. Only MiniZinc knows the way back, so one process is kept to translate solutions.
//! It is asked only about those that cannot be [spelled](Spellings) from its earlier answers.

use super::spellings::Spellings;
use super::{Assignments, Result, cannot_start, minizinc};
use crate::LoadError;
use crate::child::{no_scratch_space, private_folder};
use crate::flatzinc::FlatZinc;
use cp_core::Solution;
use serde_json::{Map, Value};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use tempfile::TempDir;

const SEPARATOR: &str = "----------";

#[derive(Debug)]
pub(super) struct Decoder {
    /// The `.ozn` file that flattening wrote.
    specification: String,
    translator: Option<Translator>,
    spellings: Option<Spellings>,
    /// Why MiniZinc could not translate. It is not asked again.
    failure: Option<LoadError>,
}

#[derive(Debug)]
struct Translator {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    messages: File,
    /// It holds the `.ozn` file, until the first answer shows that it has been read.
    folder: Option<TempDir>,
}

impl Decoder {
    pub(super) fn new(specification: &str) -> Self {
        // MiniZinc 2.6 declares an enum constructor's helper as '_0@...' but calls it as '\0@...'.
        let specification = specification.replace("++'\\", "++'_");
        // It also tests whether an option occurs with a builtin that it cannot evaluate.
        let specification = specification.replace("= int_ne(", "= '!='(");
        Self { specification, translator: None, spellings: None, failure: None }
    }

    pub(super) fn decode(
        &mut self,
        flatzinc: &FlatZinc,
        solution: &Solution,
    ) -> Result<Assignments> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if let Some(spelled) = self.spellings.as_ref().and_then(|known| known.spell(solution)) {
            return Ok(spelled);
        }
        let is_first = self.translator.is_none();
        let values = self.translate(flatzinc.solution(|var| solution.value(var)));
        let values = values.inspect_err(|failure| self.failure = Some(failure.clone()))?;
        let names = Vec::from_iter(values.keys().cloned());
        let translated = Assignments::new(values);
        if is_first {
            self.spellings = Spellings::new(&self.specification, flatzinc, &names, &translated);
        }
        if let Some(spellings) = &mut self.spellings {
            spellings.learn(solution, &translated);
        }
        Ok(translated)
    }

    /// Translates what [`FlatZinc::solution`] prints.
    fn translate(&mut self, solution: impl Display) -> Result<Map<String, Value>> {
        let translator = match &mut self.translator {
            Some(translator) => translator,
            absent => absent.insert(Translator::start(self.specification.as_bytes())?),
        };
        let answer = translator.ask(&format!("{solution}{SEPARATOR}\n"));
        translator.folder = None;
        let answer = answer.map_err(|_| translator.failure())?;
        serde_json::from_str(&answer).map_err(|error| {
            LoadError::Other(format!("minizinc printed a solution that is not JSON: {error}"))
        })
    }
}

impl Translator {
    fn start(specification: &[u8]) -> Result<Self> {
        let folder = private_folder()?;
        let file = folder.path().join("flat.ozn");
        fs::write(&file, specification).map_err(no_scratch_space)?;
        let messages = tempfile::tempfile().map_err(no_scratch_space)?;
        let log = messages.try_clone().map_err(no_scratch_space)?;
        let mut command = minizinc();
        command.arg("--ozn-file").arg(file).arg("--non-unique");
        // It must outlive Ctrl-C, to translate the best solution found. It ends with its input.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            use std::os::windows::process::CommandExt;
            command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
        let mut process = command.spawn().map_err(cannot_start)?;
        let input = process.stdin.take().expect("it is piped");
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        Ok(Self { process, input, output, messages, folder: Some(folder) })
    }

    fn ask(&mut self, solution: &str) -> io::Result<String> {
        self.input.write_all(solution.as_bytes())?;
        let mut answer = String::new();
        loop {
            let start = answer.len();
            if self.output.read_line(&mut answer)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if answer[start..].trim_end() == SEPARATOR {
                answer.truncate(start);
                return Ok(answer);
            }
        }
    }

    fn failure(&mut self) -> LoadError {
        let mut messages = String::new();
        let _ = self.messages.rewind().and_then(|()| self.messages.read_to_string(&mut messages));
        LoadError::Other(format!("minizinc cannot print the solutions:\n{}", messages.trim()))
    }
}

impl Drop for Translator {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
