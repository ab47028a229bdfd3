//! From a solution of the FlatZinc back to the variables that the MiniZinc model declares.
//!
//! Flattening turns sets into Booleans and enums into integers, and drops the variables that it
//! can fix. Only MiniZinc knows the way back, so one process is kept to translate each solution.

use super::Result;
use super::{cannot_start, counted, minizinc};
use crate::LoadError;
use crate::child::no_scratch_space;
use serde_json::{Map, Value};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use tempfile::NamedTempFile;

const SEPARATOR: &str = "----------";

#[derive(Debug)]
pub(super) struct Decoder {
    /// The `.ozn` file that flattening wrote.
    specification: String,
    translator: Option<Translator>,
    /// Why MiniZinc could not translate. It is not asked again.
    failure: Option<LoadError>,
}

#[derive(Debug)]
struct Translator {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    messages: File,
    /// Kept until the first answer shows that it has been read.
    specification: Option<NamedTempFile>,
}

/// A solution in the model's own variables, as MiniZinc's JSON with each array made flat.
/// It prints as `X = 1, S = {1, 3}, C = [red, blue]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignments(Map<String, Value>);

impl Decoder {
    pub(super) fn new(specification: &str) -> Self {
        // MiniZinc 2.6 declares an enum constructor's helper as '_0@...' but calls it as '\0@...'.
        let specification = specification.replace("++'\\", "++'_");
        // It also tests whether an option occurs with a builtin that it cannot evaluate.
        let specification = specification.replace("= int_ne(", "= '!='(");
        Self { specification, translator: None, failure: None }
    }

    /// Translates what [`FlatZinc::solution`](crate::flatzinc::FlatZinc::solution) prints.
    pub(super) fn decode(&mut self, solution: impl Display) -> Result<Assignments> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.translate(solution).inspect_err(|failure| self.failure = Some(failure.clone()))
    }

    fn translate(&mut self, solution: impl Display) -> Result<Assignments> {
        let translator = match &mut self.translator {
            Some(translator) => translator,
            absent => absent.insert(Translator::start(self.specification.as_bytes())?),
        };
        let answer = translator.ask(&format!("{solution}{SEPARATOR}\n"));
        translator.specification = None;
        let answer = answer.map_err(|_| translator.failure())?;
        let values = serde_json::from_str(&answer).map_err(|error| {
            LoadError::Other(format!("minizinc printed a solution that is not JSON: {error}"))
        })?;
        Ok(Assignments::new(values))
    }
}

impl Translator {
    fn start(specification: &[u8]) -> Result<Self> {
        let scratch = || -> io::Result<_> {
            let mut file = tempfile::Builder::new().suffix(".ozn").tempfile()?;
            file.write_all(specification)?;
            let messages = tempfile::tempfile()?;
            Ok((file, messages.try_clone()?, messages))
        };
        let (file, log, messages) = scratch().map_err(no_scratch_space)?;
        let mut command = minizinc();
        command.arg("--ozn-file").arg(file.path()).arg("--non-unique");
        // It must outlive Ctrl-C, to translate the best solution found. It ends with its input.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
        let mut process = command.spawn().map_err(cannot_start)?;
        let input = process.stdin.take().expect("it is piped");
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        Ok(Self { process, input, output, messages, specification: Some(file) })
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

impl Assignments {
    /// The value of each variable, by name, in order of declaration.
    pub fn values(&self) -> &Map<String, Value> {
        &self.0
    }

    /// Names become Prolog variables, as in `show`.
    fn new(values: Map<String, Value>) -> Self {
        let mut named = Map::new();
        for (name, value) in values {
            let mut stem = name.replacen(counted::ALIAS, "", 1);
            if let Some(first) = stem.get_mut(..1) {
                first.make_ascii_uppercase();
            }
            let (mut name, mut uses) = (stem.clone(), 1);
            while named.contains_key(&name) {
                uses += 1;
                name = format!("{stem}_{uses}");
            }
            named.insert(name, flat(value));
        }
        Self(named)
    }
}

fn flat(value: Value) -> Value {
    let Value::Array(rows) = value else { return value };
    let members = rows.into_iter().flat_map(|row| match flat(row) {
        Value::Array(members) => members,
        member => vec![member],
    });
    members.collect()
}

impl Display for Assignments {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return out.write_str("true");
        }
        out.write_str(&joined(
            self.0.iter().map(|(name, value)| format!("{name} = {}", text(value))),
        ))
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

/// A value as a MiniZinc model would write it.
fn text(value: &Value) -> String {
    let bare = |value: &Value| value.as_str().map_or_else(|| text(value), str::to_owned);
    let member = |member: &Value| match member.as_array().map(Vec::as_slice) {
        Some([lo, hi]) => match lo.as_i64().zip(hi.as_i64()) {
            Some((lo, hi)) => joined((lo..=hi).map(|value| value.to_string())),
            None => format!("{}..{}", text(lo), text(hi)),
        },
        _ => text(member),
    };
    match value {
        Value::Null => "<>".into(),
        Value::Array(members) => format!("[{}]", joined(members.iter().map(text))),
        Value::Object(fields) => match ["set", "e", "c", "i"].map(|key| fields.get(key)) {
            [Some(Value::Array(members)), ..] => {
                format!("{{{}}}", joined(members.iter().map(member)))
            }
            [_, Some(inner), Some(Value::String(constructor)), _] => {
                format!("{constructor}({})", bare(inner))
            }
            [_, Some(Value::String(kind)), _, Some(index)] => format!("to_enum({kind}, {index})"),
            [_, Some(Value::String(name)), ..] if fields.len() == 1 => name.clone(),
            _ => {
                let fields = fields.iter().map(|(name, value)| format!("{name}: {}", text(value)));
                format!("({})", joined(fields))
            }
        },
        plain => plain.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_print_as_minizinc_writes_them() {
        let json = r#"{"x": [[1, 2], [3, 4]], "X": true, "o": null, "s": {"set": [[1, 3], 7]},
            "c": [{"e": "red"}, {"c": "Node", "e": 2}, {"e": "Id", "i": 1}], "r": {"c": 2, "e": 1}}"#;
        assert_eq!(
            Assignments::new(serde_json::from_str(json).unwrap()).to_string(),
            "X = [1, 2, 3, 4], X_2 = true, O = <>, S = {1, 2, 3, 7}, \
             C = [red, Node(2), to_enum(Id, 1)], R = (c: 2, e: 1)"
        );
    }
}
