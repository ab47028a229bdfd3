//! How a model describes its arguments, and how it is given them.

use crate::{Instance, Instances};
use std::ffi::{OsStr, OsString};
use std::num::IntErrorKind;

/// A family of models, such as queens: its arguments, and how to build an instance from them.
#[derive(Debug, Clone, Copy)]
pub struct Recipe {
    /// What the command line calls it.
    pub name: &'static str,
    /// Other spellings of the name.
    pub aliases: &'static [&'static str],
    /// What it does, in one line.
    pub about: &'static str,
    /// Command lines that use it, without the program's name.
    pub examples: &'static [&'static str],
    /// What it takes. The recipe itself reports a missing argument.
    pub arguments: &'static [Argument],
    pub(crate) build: fn(&Request) -> Result<Instances, Error>,
}

impl Recipe {
    /// A model of your own, for `tallyfd::main_with`. `build` is given the values of `arguments`.
    pub const fn new(
        name: &'static str,
        about: &'static str,
        arguments: &'static [Argument],
        build: fn(&Request) -> Result<Instances, Error>,
    ) -> Self {
        Self { name, aliases: &[], about, examples: &[], arguments, build }
    }

    /// Checks the request and reads the files that it names, where `-` is standard input.
    pub fn instances(&self, request: &Request) -> Result<Instances, Error> {
        let is_known = |name: &str| self.arguments.iter().any(|argument| argument.name == name);
        match request.values.iter().find(|(name, _)| !is_known(name)) {
            Some((name, _)) => Err(Error::new(format!("{} takes no {name}", self.name))),
            None => (self.build)(request),
        }
    }
}

/// One argument of a [`Recipe`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Argument {
    /// Its key in a [`Request`], and its long option unless it is positional.
    pub name: &'static str,
    /// Other spellings of the long option.
    pub aliases: &'static [&'static str],
    /// What stands for its value in a usage line.
    pub value_name: &'static str,
    /// What it means, in one line.
    pub help: &'static str,
    /// How it is written.
    pub kind: ArgumentKind,
}

impl Argument {
    /// A size or a range of sizes, which [`Request::each_size`] reads.
    pub const SIZE: Self = Self::new(
        ArgumentKind::Positional,
        "size",
        "N",
        "The size, or a range of sizes such as 4..10",
    );

    /// `--for` can set one that is named or positional, unless its `value_name` is `FILE`.
    pub const fn new(
        kind: ArgumentKind,
        name: &'static str,
        value_name: &'static str,
        help: &'static str,
    ) -> Self {
        Self { name, aliases: &[], value_name, help, kind }
    }

    /// `--colours K`, in both spellings.
    pub(crate) const fn colours(help: &'static str) -> Self {
        Self { aliases: &["colors"], ..Self::new(ArgumentKind::Named, "colours", "K", help) }
    }

    /// The file that holds the instance.
    pub const fn file(help: &'static str) -> Self {
        Self::new(ArgumentKind::Positional, "file", "FILE", help)
    }
}

/// How an [`Argument`] is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// `--name`
    Flag,
    /// `--name VALUE`
    Named,
    /// One value with no name.
    Positional,
    /// Any number of values with no name.
    Rest,
}

/// What a model is wanted for. A recipe may leave out what the task cannot observe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// To count or sample all solutions, whatever their objective.
    Count,
    /// To find one solution, an optimal one if there is an objective.
    Optimum,
    /// To count or list classes of symmetric solutions.
    Classes,
    /// Anything else.
    Other,
    /// As [`Task::Count`], but over the variables that solutions are printed in.
    Marginals,
}

impl Task {
    pub(crate) fn is_counting(self) -> bool {
        matches!(self, Self::Count | Self::Marginals)
    }
}

/// The arguments given to a [`Recipe`].
#[derive(Debug, Clone)]
pub struct Request {
    pub(crate) task: Task,
    values: Vec<(String, OsString)>,
}

impl Request {
    /// A request with no arguments yet.
    pub fn new(task: Task) -> Self {
        Self { task, values: Vec::new() }
    }

    /// Gives the argument `name` a value, or one more. Any value sets a flag.
    pub fn add(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.values.push((name.to_owned(), value.into()));
        self
    }

    /// What the model is wanted for.
    pub fn task(&self) -> Task {
        self.task
    }

    /// Every value of the argument `name`.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &OsStr> {
        self.values.iter().filter(move |given| given.0 == name).map(|given| given.1.as_os_str())
    }

    /// The value of the argument `name`, if it was given. That of a flag is empty.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.all(name).last()
    }

    /// The value of the argument `name`, which must be a whole number from 0 to `most`.
    pub fn number(&self, name: &str, most: usize) -> Result<Option<usize>, Error> {
        self.get(name).map(|text| bounded(&text.to_string_lossy(), name, most)).transpose()
    }

    /// What `build` makes of the value of [`Argument::SIZE`], or of each size if that is a range.
    /// It gives a [`Model`](cp_core::Model) or an [`Instance`]. A size past `most` is refused.
    pub fn each_size<T: Into<Instance>>(
        &self,
        most: usize,
        build: impl Fn(usize) -> T + Send + 'static,
    ) -> Result<Instances, Error> {
        let text =
            self.get("size").ok_or_else(|| Error::new("give a size, or a range such as 4..10"))?;
        Ok(Sizes::read(&text.to_string_lossy(), most)?.build(move |size| build(size).into()))
    }

    /// The value of [`Argument::file`]. The error asks for a file that holds `content`.
    pub fn file(&self, content: &str) -> Result<&OsStr, Error> {
        self.get("file").ok_or_else(|| {
            Error::new(format!("give the FILE that holds {content}, or - for standard input"))
        })
    }

    /// The value of [`Argument::colours`].
    pub(crate) fn colours(&self, most: usize) -> Result<Option<usize>, Error> {
        self.get("colours")
            .map(|text| bounded(&text.to_string_lossy(), "--colours", most))
            .transpose()
    }
}

/// One size, or a range of them.
pub(crate) struct Sizes {
    /// `None` if it is no range.
    first: Option<usize>,
    pub(crate) last: usize,
}

impl Sizes {
    pub(crate) fn read(text: &str, most: usize) -> Result<Self, Error> {
        let size = |text: &str| bounded(text, "the size", most);
        let Some((first, last)) = text.split_once("..") else {
            return Ok(Self { first: None, last: size(text)? });
        };
        let (first, last) = (size(first)?, size(last.trim_start_matches('='))?);
        if first > last {
            return Err(Error::new(format!("{text} is empty: write {last}..{first}")));
        }
        Ok(Self { first: Some(first), last })
    }

    pub(crate) fn build(self, build: impl Fn(usize) -> Instance + Send + 'static) -> Instances {
        match self.first {
            None => Instances::one(build(self.last)),
            Some(first) => Instances::range(first..=self.last, build),
        }
    }
}

/// An argument that is a whole number from 0 to `most`.
pub(crate) fn bounded(text: &str, what: &str, most: usize) -> Result<usize, Error> {
    match text.trim().parse::<usize>() {
        Ok(number) if number <= most => Ok(number),
        Err(error) if *error.kind() != IntErrorKind::PosOverflow => {
            Err(Error::new(format!("{what} must be a whole number, 0 or more, and not {text:?}")))
        }
        _ => Err(Error::new(format!("{what} is {text}, past the limit of {most}"))),
    }
}

/// The number, unless it is past the limit.
pub(crate) fn at_most(number: usize, what: &str, most: usize) -> Result<usize, Error> {
    bounded(&number.to_string(), what, most)
}

/// Bad arguments or a bad file. It prints the cause and, for a file, the place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    /// An error that prints this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}
