//! The user's files of a model, with those that they include.

use super::Result;
use super::compiler::{Compiler, Input, mirrored};
use super::{statistic, syntax};
use crate::LoadError;
use crate::child::no_scratch_space;
use crate::file;
use crate::file::cause;
use crate::flatzinc::MAX_BYTES;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(super) struct Sources {
    files: Vec<Source>,
    /// How many of them, at the start, were on the command line.
    given: usize,
}

struct Source {
    path: PathBuf,
    text: String,
    /// Whether MiniZinc would refuse or misread the file as it was saved.
    is_recoded: bool,
}

impl Source {
    fn read(path: &Path) -> Result<Self> {
        let bytes = file::read(path, MAX_BYTES as u64).map_err(LoadError::Input)?;
        let text = crate::decode(&bytes)
            .map_err(|error| LoadError::Input(error.render(&file::name(path), "")))?;
        // MiniZinc takes any bytes in comments and strings, and CRLF.
        let saved = bytes.iter().copied().filter(|&byte| byte != b'\r' && byte.is_ascii());
        let is_recoded = bytes.starts_with("\u{feff}".as_bytes())
            || !saved.eq(text.bytes().filter(u8::is_ascii));
        Ok(Self { path: path.to_owned(), text: text.into_owned(), is_recoded })
    }

    fn is_model(&self) -> bool {
        matches!(kind(&self.path), None | Some("mzn"))
    }

    /// The included files that are beside this one or in the current folder, and so in no library.
    fn included(&self) -> Vec<PathBuf> {
        let names = includes(if self.is_model() { &self.text } else { "" });
        let found = names.into_iter().filter_map(|name| {
            [self.path.with_file_name(name), name.into()].into_iter().find(|path| path.is_file())
        });
        found.collect()
    }
}

impl Sources {
    /// Each assumption and expression is one more file of the model, and is cured and quoted as one.
    pub(super) fn read<'a>(
        paths: impl Iterator<Item = &'a Path>,
        assumptions: &[String],
        expressions: &[String],
    ) -> Result<Self> {
        let files = paths.map(|path| Source::read(&file_argument(path)?));
        let mut files = files.collect::<Result<Vec<_>>>()?;
        for file in &mut files {
            // MiniZinc knows no `.MZN`, and a pipe has now been emptied.
            let usual = file.path.with_extension(kind(&file.path).unwrap_or_default());
            file.is_recoded |= usual != file.path || !file.path.is_file();
            file.path = usual;
        }
        for (number, assumption) in (1..).zip(assumptions) {
            let text = format!("constraint {};", statistic::enclosed(assumption)?);
            let path = format!("(assumption {number}).mzn").into();
            files.push(Source { path, text, is_recoded: true });
        }
        for (place, expression) in expressions.iter().enumerate() {
            let path = format!("(expression {}).mzn", place + 1).into();
            files.push(Source {
                path,
                text: statistic::items(place, expression)?,
                is_recoded: true,
            });
        }
        let given = files.len();
        let mut known: Vec<_> = files.iter().map(|file| file.path.canonicalize().ok()).collect();
        let mut next = 0;
        while let Some(file) = files.get(next) {
            for path in file.included() {
                let identity = path.canonicalize().ok();
                if !known.contains(&identity) {
                    known.push(identity);
                    files.push(Source::read(&path)?);
                }
            }
            next += 1;
        }
        Ok(Self { files, given })
    }

    /// The tokens of all files but the data.
    pub(super) fn tokens(&self) -> Vec<&str> {
        syntax::joined(self.files.iter().filter(|file| file.is_model()).map(|file| &*file.text))
    }

    /// The text of each file that may hold expressions, as a `.dzn` file may.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|file| kind(&file.path) != Some("json")).map(|file| &*file.text)
    }

    /// Whether the word is anywhere in a file, even in a comment.
    pub(super) fn mention(&self, word: &str) -> bool {
        self.files.iter().any(|file| file.text.contains(word))
    }

    /// Gives MiniZinc the files, with `edit` made after any earlier ones. If it cannot read one, or
    /// a model's text has changed, it gets plain copies of all in the same layout.
    pub(super) fn hand_to(
        &self,
        compiler: &mut Compiler<'_>,
        edit: impl Fn(&str) -> String,
    ) -> Result<()> {
        let text = |(at, file): (usize, &Source)| {
            let so_far = compiler.inputs().get(at).map_or(&file.text, |input| &input.text);
            if file.is_model() { edit(so_far) } else { so_far.clone() }
        };
        let texts: Vec<_> = self.files.iter().enumerate().map(text).collect();
        let mut pairs = self.files.iter().zip(&texts);
        let is_copied = pairs.any(|(file, text)| file.is_recoded || file.text != *text);
        let mut inputs = Vec::new();
        for (at, (file, mut text)) in self.files.iter().zip(texts).enumerate() {
            let mut path = file.path.clone();
            if is_copied {
                let folder = compiler.copies();
                if file.is_model() {
                    text = self.including_copies(&text, &folder).map_err(no_scratch_space)?;
                }
                path = copy(&path, &text, &folder).map_err(no_scratch_space)?;
            }
            inputs.push(Input {
                path,
                name: file::name(&file.path),
                text,
                is_given: at < self.given,
            });
        }
        compiler.set_inputs(inputs);
        Ok(())
    }

    /// The text, with the copy in `folder` in place of each file that it includes by a full path.
    fn including_copies(&self, text: &str, folder: &Path) -> io::Result<String> {
        let mut edits = Vec::new();
        for name in includes(text).into_iter().filter(|name| Path::new(name).is_absolute()) {
            let Ok(identity) = fs::canonicalize(name) else { continue };
            let is_it = |file: &&Source| file.path.canonicalize().is_ok_and(|own| own == identity);
            if let Some(file) = self.files.iter().find(is_it) {
                let copy = mirrored(&file.path, folder)?.to_string_lossy().into_owned();
                edits.push((name, copy.replace('\\', "\\\\").replace('"', "\\\"")));
            }
        }
        Ok(syntax::edited(text, edits))
    }
}

/// The name in each `include` item.
fn includes(text: &str) -> Vec<&str> {
    let tokens = syntax::tokens(text);
    let items = tokens.windows(2).filter(|two| two[0] == "include");
    items.map(|two| two[1].trim_matches('"')).collect()
}

/// Writes `text` to where `original` would be if `folder` were the root.
fn copy(original: &Path, text: &str, folder: &Path) -> io::Result<PathBuf> {
    let copy = mirrored(original, folder)?;
    fs::create_dir_all(copy.parent().unwrap_or(folder))?;
    fs::write(&copy, text).map(|()| copy)
}

fn kind(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    ["mzn", "dzn", "json"].into_iter().find(|kind| extension.eq_ignore_ascii_case(kind))
}

/// A readable file's path in a form that MiniZinc cannot take for an option.
fn file_argument(path: &Path) -> Result<PathBuf> {
    let refuse = |why: &str| LoadError::Input(format!("cannot read {}: {why}", path.display()));
    if kind(path).is_none() {
        return Err(refuse("MiniZinc takes only files that end in .mzn, .dzn or .json"));
    }
    if fs::metadata(path).map_err(|error| refuse(&cause(&error)))?.is_dir() {
        return Err(refuse("it is a folder"));
    }
    let looks_like_option = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    Ok(if looks_like_option { Path::new(".").join(path) } else { path.to_owned() })
}
