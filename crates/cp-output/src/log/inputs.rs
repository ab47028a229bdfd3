//! A digest of what a model was made from, which an upgrade does not change.

use sha2::{Digest, Sha256};
use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// No file has a longer name.
const LONGEST_NAME: usize = 4096;

/// The arguments and files that a model was made from. A log with the same inputs is of the same
/// count, even if they now give a model that prints differently.
///
/// So they must cover all that the model depends on. A model that Rust code builds has none, since
/// the code may have changed.
#[derive(Debug, Clone)]
#[must_use]
pub struct Inputs {
    /// `None` once there is an input that cannot be read a second time, such as a pipe.
    hash: Option<Sha256>,
    scanned: HashSet<PathBuf>,
    pub(super) interpreter: Option<String>,
}

impl Inputs {
    /// No input yet, for a `kind` of model such as `queens` or `MiniZinc`.
    pub fn new(kind: &str) -> Self {
        Self { hash: Some(Sha256::new()), scanned: HashSet::new(), interpreter: None }.word(kind)
    }

    /// Adds an argument.
    pub fn word(mut self, word: impl AsRef<OsStr>) -> Self {
        self.add(word.as_ref().as_encoded_bytes());
        self
    }

    /// Adds what a file holds. Its name does not matter.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.read(path.as_ref());
        self
    }

    /// Adds a file of MiniZinc or Prolog, with every file that it names, and those that they name.
    pub fn code_file(mut self, path: impl AsRef<Path>) -> Self {
        self.scan(vec![path.as_ref().to_owned()]);
        self
    }

    /// As [`Inputs::code_file`], for code that is in no file, such as a goal.
    pub fn code(mut self, text: &str) -> Self {
        self.scan(named_files(text, Path::new("")));
        self.word(text)
    }

    /// Says that the model came from running a program, under this version of its interpreter. A
    /// program may read anything. So its log's own text is counted only after an upgrade, and
    /// without one a different model is taken for different input.
    pub fn run_by(self, interpreter: impl Into<String>) -> Self {
        Self { interpreter: Some(interpreter.into()), ..self }
    }

    pub(super) fn digest(&self) -> Option<String> {
        self.hash.clone().map(|hash| format!("{:x}", hash.finalize()))
    }

    fn add(&mut self, bytes: &[u8]) {
        if let Some(hash) = &mut self.hash {
            hash.update((bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        }
    }

    fn read(&mut self, path: &Path) -> Vec<u8> {
        let is_small_file =
            |found: fs::Metadata| found.is_file() && found.len() <= super::MAX_BYTES;
        if path != Path::new("-")
            && path.metadata().is_ok_and(is_small_file)
            && let Ok(bytes) = fs::read(path)
        {
            self.add(&bytes);
            return bytes;
        }
        self.hash = None;
        Vec::new()
    }

    fn scan(&mut self, mut waiting: Vec<PathBuf>) {
        while let Some(path) = waiting.pop() {
            if self.scanned.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                let bytes = self.read(&path);
                let text = cp_formats::decode(&bytes).unwrap_or_default();
                waiting.extend(named_files(&text, &path));
            }
        }
    }
}

/// The files, beside `source` or in the current folder, that some quoted text or Prolog atom names.
/// One too many does no harm, so this needs no grammar.
fn named_files(text: &str, source: &Path) -> Vec<PathBuf> {
    let quoted = text.split('"').skip(1).chain(text.split('\'').skip(1));
    let atoms = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '/');
    let atoms = atoms.filter(|atom| atom.starts_with(char::is_lowercase));
    let mut names: BTreeSet<_> = quoted.clone().chain(atoms).map(|n| format!("{n}.pl")).collect();
    names.extend(quoted.map(String::from));
    let names = names.iter().filter(|name| name.len() <= LONGEST_NAME);
    let places = names.flat_map(|name| [source.with_file_name(name), name.into()]);
    places.filter(|path| path.is_file()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_covers_the_files_that_code_names_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        write("main.pl", "% It's here.\n:- use_module(rules). :- consult(main).");
        write("rules.pl", "load :- see('my data.txt').");
        write("my data.txt", "1.");
        let digest = || Inputs::new("test").code_file(folder.path().join("main.pl")).digest();
        let before = digest();
        write("other.pl", "");
        assert!(before.is_some() && digest() == before);
        write("my data.txt", "2.");
        assert_ne!(digest(), before);
    }

    #[test]
    fn words_do_not_run_together_and_a_pipe_has_no_digest() {
        let digest = |a, b| Inputs::new("test").word(a).word(b).digest();
        assert_ne!(digest("1", "23"), digest("12", "3"));
        assert_eq!(Inputs::new("test").file("-").word("more").digest(), None);
    }
}
