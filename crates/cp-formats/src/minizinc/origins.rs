//! From the constraints of the FlatZinc back to those that the user wrote.
//!
//! With `--keep-paths`, each has the compiler's stack at the time. The outer frames are loops and
//! conjunctions, and the first that is neither is the constraint as it was written.

use super::compiler::{Compiler, Input};
use super::sources::Sources;
use super::syntax::Declaration;
use super::{Result, equations, faults, lets, membership, syntax, uncached};
use crate::flatzinc::Origin;
use cp_core::Group;
use std::collections::HashMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// How many characters of a constraint are printed.
const LONGEST: usize = 160;

/// The files of the standard library whose functions only compute. Those of options and sets give
/// a variable its one representation, for which they need their cache.
const COMPUTING: [&str; 7] = [
    "flatzinc_builtins.mzn",
    "stdlib/stdlib_coercion.mzn",
    "stdlib/stdlib_compare.mzn",
    "stdlib/stdlib_internal.mzn",
    "stdlib/stdlib_logic.mzn",
    "stdlib/stdlib_math.mzn",
    "stdlib/stdlib_set.mzn",
];

/// The functions whose constraints belong to a variable, whichever constraint first used it.
const REPRESENTING: [&str; 4] = ["deopt_internal", "opt_internal", "set2bools", "reverse_map"];

/// Has each constraint flattened by itself, so that it neither leans on another nor hides in one.
pub(super) fn keep_apart(compiler: &mut Compiler<'_>, sources: &Sources) -> Result<()> {
    // `-g` posts a constraint where a domain would be narrowed.
    compiler.add("-g").add("--keep-paths");
    if compiler.has_standard_library() {
        for file in COMPUTING {
            compiler.edit(file, |text| uncached::calls(text, |_| true))?;
        }
    }
    compiler.include("tallyfd_equations", equations::DEFINITIONS)?;
    sources.hand_to(compiler, |text| equations::wrap(&uncached::calls(text, uncached::is_harmless)))
}

/// A warning if MiniZinc has given a declared variable a value, or made it one with another, in
/// spite of [`keep_apart`]. The constraint that did so is then missing from any conflict.
pub(super) fn leak(fzn: &str, model: &[Declaration<'_, '_>]) -> Option<String> {
    let assigned = fzn.lines().filter(|line| line.starts_with("var ") && line.contains("\") = "));
    let declared = assigned.filter(|line| !line.contains("var_is_introduced"));
    let mut names: Vec<_> = declared
        .filter_map(|line| line.split_once("|id|")?.1.split(';').next())
        .filter(|name| Declaration::find(model, name).is_some_and(|one| one.definition.is_empty()))
        .collect();
    names.sort_unstable();
    names.dedup();
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "warning: MiniZinc has fixed or merged variables of `{}` by itself, so a conflict may lack \
         the constraints from which it did so",
        names.join("`, `")
    ))
}

/// A line and a column, from 1.
type Place = (usize, usize);

/// One step of a path, such as `/m.mzn|5|12|5|30|ca|forall`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame<'p> {
    file: &'p str,
    span: RangeInclusive<Place>,
    /// The kind of expression and its name, or a loop variable with its value.
    step: &'p str,
}

impl<'p> Frame<'p> {
    fn parse(text: &'p str) -> Option<Self> {
        let mut fields = text.splitn(6, '|');
        let file = fields.next()?;
        let mut number = || fields.next()?.parse().ok();
        let span = (number()?, number()?)..=(number()?, number()?);
        Some(Self { file, span, step: fields.next()? })
    }

    fn is_binding(&self) -> bool {
        self.step.contains('=') && !self.step.contains('|')
    }

    fn is_conjunction(&self) -> bool {
        matches!(self.step, "ca|forall" | "ac" | r"bin|'/\\'")
    }

    /// Whether `next` is in the body of what this calls, and not in an argument.
    fn leads_into(&self, next: &Self) -> bool {
        let is_inside = next.file == self.file && self.span.contains(next.span.start());
        self.step.starts_with("ca|") && !is_inside && next.is_conjunction()
    }
}

/// Where the path negates an operator on options by taking its opposite, if it does. Both hold of
/// an absent operand, so that is wrong.
pub(super) fn negated_weak_operator(path: &str) -> Option<String> {
    let frames: Vec<_> = path.trim_start_matches('"').split(';').map_while(Frame::parse).collect();
    let mut is_negated = false;
    for (written, called) in frames.iter().zip(frames.iter().skip(1)) {
        is_negated |= written.step == "un|'not'";
        let is_wrong = match (written.step, called.step) {
            ("bin|'<'" | "bin|'>'", "ca|'<='" | "ca|'>='") => true,
            ("bin|'<='" | "bin|'>='", "ca|'<'" | "ca|'>'") => true,
            (_, r"ca|'/\\'" | r"ca|'\\/'" | "ca|'<->'" | "ca|'xor'") => is_negated,
            _ => false,
        };
        if is_wrong {
            let (line, column) = written.span.start();
            let file = Path::new(written.file).file_name()?.display();
            return Some(format!("{file}:{line}:{column}"));
        }
    }
    None
}

/// A constraint as it was written, and what was made of it.
struct Found<'p> {
    /// The way to it from its item.
    frames: Vec<Frame<'p>>,
    name: Option<&'p str>,
    constraints: Vec<usize>,
}

/// Finds the user's text at a place.
pub(super) struct Origins<'a> {
    inputs: HashMap<PathBuf, &'a Input>,
    /// By the name that MiniZinc gives a file.
    known: HashMap<String, Option<&'a Input>>,
    copies: PathBuf,
}

impl<'a> Origins<'a> {
    pub(super) fn new(compiler: &'a Compiler<'_>) -> Self {
        let inputs = compiler.inputs().iter();
        let inputs = inputs.filter_map(|input| Some((fs::canonicalize(&input.path).ok()?, input)));
        Self { inputs: inputs.collect(), known: HashMap::new(), copies: compiler.copies() }
    }

    fn input(&mut self, file: &str) -> Option<&'a Input> {
        *self.known.entry(file.to_owned()).or_insert_with(|| {
            let copy = self.copies.join(file.trim_start_matches('/'));
            let mut paths = [Path::new(file), &copy].into_iter();
            paths.find_map(|path| self.inputs.get(&fs::canonicalize(path).ok()?).copied())
        })
    }

    /// A group for each constraint as written, and each turn of the loops round it.
    pub(super) fn groups(&mut self, origins: &[Origin]) -> Vec<Group> {
        let (mut found, mut places) = (Vec::<Found>::new(), HashMap::new());
        for Origin { path, name, constraints } in origins {
            if REPRESENTING.iter().any(|function| path.contains(function)) {
                continue;
            }
            let mut frames: Vec<_> = path.split(';').filter_map(Frame::parse).collect();
            let Some(last) = self.written(&frames) else { continue };
            frames.truncate(last + 1);
            let place = *places.entry(frames.clone()).or_insert_with(|| {
                found.push(Found { frames, name: None, constraints: Vec::new() });
                found.len() - 1
            });
            found[place].name = found[place].name.or(name.as_deref());
            found[place].constraints.extend(constraints.clone());
        }
        // The FlatZinc has its reified constraints last.
        found.sort_by_key(|one| (one.frames[0].file, *one.frames[0].span.start()));
        let group = |one: Found<'_>| Group {
            text: self.describe(&one.frames, one.name),
            constraints: one.constraints,
        };
        found.into_iter().map(group).collect()
    }

    /// The place among the frames of the constraint as it was written.
    fn written(&mut self, frames: &[Frame<'_>]) -> Option<usize> {
        let mut last = None;
        for (at, frame) in frames.iter().enumerate() {
            if self.input(frame.file).is_none() {
                break;
            }
            last = Some(at);
            let next = frames.get(at + 1).filter(|next| self.input(next.file).is_some());
            let goes_on = frame.is_conjunction()
                || frame.is_binding()
                || next.is_some_and(|next| frame.leads_into(next))
                || next.is_some_and(|next| next.step == "vd") && !self.is_our_let(frame);
            if !goes_on {
                break;
            }
        }
        last
    }

    fn is_our_let(&mut self, frame: &Frame<'_>) -> bool {
        let text = self.input(frame.file).map_or("", |input| &input.text);
        text[offset(text, *frame.span.start())..].starts_with(membership::OPENING)
    }

    /// Such as `m.mzn:7: "rows": all_different(x[i, ..]) with i = 3`.
    fn describe(&mut self, frames: &[Frame<'_>], name: Option<&str>) -> String {
        let name = name.or_else(|| self.item_name(&frames[0]));
        let bindings = frames.iter().filter(|frame| frame.is_binding());
        let bindings: Vec<_> = bindings.map(|frame| frame.step.replacen('=', " = ", 1)).collect();
        let mut written = frames.iter().rev().filter(|frame| !frame.is_binding());
        let mut text = match written.next() {
            Some(frame) => self.quote(frame, name),
            None => String::new(),
        };
        if !bindings.is_empty() {
            text += &format!(" with {}", bindings.join(", "));
        }
        for call in written.filter(|one| one.step.starts_with("ca|") && !one.is_conjunction()) {
            text += &format!(", called by {}", self.quote(call, None));
        }
        text
    }

    /// The name in `constraint :: "name"` just before the frame, which a reified constraint loses.
    fn item_name(&mut self, frame: &Frame<'_>) -> Option<&'a str> {
        let text = &self.input(frame.file)?.text;
        let before = text[..offset(text, *frame.span.start())]
            .trim_end_matches(['(', ' ', '\t', '\r', '\n']);
        let (item, name) = before.strip_suffix('"')?.rsplit_once('"')?;
        item.trim_end().strip_suffix("::")?.trim_end().ends_with("constraint").then_some(name)
    }

    fn quote(&mut self, frame: &Frame<'_>, name: Option<&str>) -> String {
        let Some(input) = self.input(frame.file) else { return String::new() };
        let name = name.map(|name| format!("\"{name}\": ")).unwrap_or_default();
        let (line, _) = frame.span.start();
        format!("{}:{line}: {name}{}", input.name, excerpt(&input.text, &frame.span))
    }

    /// The constraint in which MiniZinc's `messages` say that it found a contradiction.
    pub(super) fn contradiction(&mut self, messages: &str) -> Option<String> {
        let (_, stack) = messages.split_once("model inconsistency detected")?;
        let (mut frames, mut bindings) = (Vec::new(), Vec::new());
        for line in stack.lines().skip(1).take_while(|line| !line.is_empty()) {
            match (line.trim().strip_prefix("with "), located(line)) {
                (Some(binding), _) => bindings.push(binding),
                (_, Some(frame)) if self.input(frame.file).is_some() => frames.push(frame),
                (_, Some(_)) => break,
                _ => {}
            }
        }
        let name = self.item_name(frames.first()?);
        let mut text = self.quote(frames.last()?, name);
        if !bindings.is_empty() {
            text += &format!(" with {}", bindings.join(", "));
        }
        Some(text)
    }
}

/// The place in a line of a message: `/m.mzn:3.2-43`, `/m.mzn:2.22-3.44` or `/m.mzn:3.2`.
fn located(line: &str) -> Option<Frame<'_>> {
    let (file, span) = line.trim_end_matches(':').rsplit_once(':')?;
    let numbers = span.split(['.', '-']).map(|number| number.parse().ok());
    let span = match numbers.collect::<Option<Vec<_>>>()?[..] {
        [line, column] => (line, column)..=(line, column),
        [line, first, last] => (line, first)..=(line, last),
        [first_line, first, last_line, last] => (first_line, first)..=(last_line, last),
        _ => return None,
    };
    Some(Frame { file, span, step: "" })
}

/// Where the place is in the text, in bytes.
fn offset(text: &str, (line, column): Place) -> usize {
    let start: usize = text.split_inclusive('\n').take(line.max(1) - 1).map(str::len).sum();
    let character = text[start..].char_indices().nth(column.max(1) - 1);
    character.map_or(text.len(), |(at, _)| start + at)
}

/// The text of the span on one line, without comments.
fn excerpt(text: &str, span: &RangeInclusive<Place>) -> String {
    let (last_line, last) = *span.end();
    let (start, end) = (offset(text, *span.start()), offset(text, (last_line, last + 1)));
    let written = text.get(start..end).unwrap_or_default();
    let (mut line, mut end) = (String::new(), 0);
    for token in syntax::tokens(written) {
        if syntax::offset(written, token) > end {
            line.push(' ');
        }
        line += token;
        end = syntax::offset(written, token) + token.len();
    }
    let line = [equations::OPENING, lets::OPENING].into_iter().fold(line, syntax::without_calls);
    let line = membership::unwrap(&line).replace(faults::POWER, "pow");
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}...", &line[..cut]),
        None => line,
    }
}
