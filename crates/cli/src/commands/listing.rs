//! Printing solutions one by one, in each format.

use crate::args::{Common, SolutionFormat};
use crate::failure::{Failure, Result};
use crate::json::{self, Object};
use crate::output;
use crate::prolog;
use crate::source::Source;
use cp_core::{Binding, Solution};
use cp_formats::minizinc::Assignments;
use cp_models::Value;
use cp_output::draw::{self, Drawing, Names};
use std::fmt::Write;
use std::sync::Arc;
use std::sync::Once;

/// One SVG document holds every picture, so they are all kept in memory.
const MOST_PICTURES: usize = 10_000;

const JSON_OPENING: &str = r#"{"solutions": ["#;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Json,
    Drawn(SolutionFormat),
}

#[derive(Clone)]
pub(super) struct Listing<'s> {
    source: &'s Source,
    form: Form,
    /// The place of the alternative that the next solution is of.
    pub(super) place: usize,
    pub(super) length: usize,
    pictures: Vec<Drawing>,
    names: Arc<Names>,
}

/// What `--json` prints if the run is stopped before it has a solution.
pub(super) fn prepare_to_stop(common: &Common) -> Result<()> {
    let object = Object::new().with_json("solutions", "[]").with("complete", false);
    output::if_stopped(if common.json { object.line() } else { String::new() })
}

impl<'s> Listing<'s> {
    pub(super) fn new(source: &'s Source, format: SolutionFormat, json: bool) -> Self {
        let form = if json { Form::Json } else { Form::Drawn(format) };
        let names = if format == SolutionFormat::List { Names::default() } else { source.names() };
        let names = Arc::new(names);
        Self { source, form, place: 0, length: 0, pictures: Vec::new(), names }
    }

    /// Prints a solution. From then on, JSON is closed properly however the run ends.
    pub(super) fn print(&mut self, solution: &Solution) -> Result<()> {
        let text = self.add(solution)?;
        if self.form == Form::Json && self.length == 1 {
            output::open(&text, self.ending(&Object::new().with("complete", false)))
        } else {
            output::print(text)
        }
    }

    /// The text that adds a solution to the listing.
    pub(super) fn add(&mut self, solution: &Solution) -> Result<String> {
        let is_first = self.length == 0;
        self.length += 1;
        Ok(match self.form {
            Form::Json => {
                format!("{}{}", if is_first { JSON_OPENING } else { ", " }, self.object(solution))
            }
            Form::Drawn(SolutionFormat::List) => self.bindings(solution) + "\n",
            Form::Drawn(SolutionFormat::Board) => {
                let board = self.drawing(solution)?.text();
                if is_first { board } else { format!("\n{board}") }
            }
            Form::Drawn(SolutionFormat::Svg) if self.length > MOST_PICTURES => {
                return Err(Failure::Input(format!(
                    "an SVG holds at most {MOST_PICTURES} solutions: ask for fewer with --limit"
                )));
            }
            Form::Drawn(SolutionFormat::Svg) => {
                self.pictures.push(self.drawing(solution)?);
                String::new()
            }
        })
    }

    /// The solution in a MiniZinc model's own variables, if that is what it solves.
    fn decoded(&self, solution: &Solution) -> Option<Assignments> {
        static WARNING: Once = Once::new();
        let Source::MiniZinc(minizinc) = self.source else { return None };
        // A solution in flattened names is better than none.
        let warn = |cause: &_| {
            WARNING.call_once(|| {
                output::note(format_args!(
                    "warning: the flattened variables are shown, as {cause}"
                ));
            });
        };
        minizinc.decode(solution).inspect_err(warn).ok()
    }

    /// The goal's variables, if it is a Prolog program's.
    fn shown(&self, solution: &Solution) -> Option<Vec<(&str, String)>> {
        if let Source::Prolog(program) = self.source {
            Some(program.bindings(self.place, solution))
        } else {
            None
        }
    }

    fn drawing(&self, solution: &Solution) -> Result<Drawing> {
        match self.source.instance().and_then(|instance| instance.picture(solution)) {
            Some(picture) => Ok(picture.into()),
            None => {
                Ok(Drawing::with_names(&self.source.models()[self.place], solution, &self.names)?)
            }
        }
    }

    fn details(&self, solution: &Solution) -> Vec<(&'static str, Value)> {
        self.source.instance().map(|instance| instance.details(solution)).unwrap_or_default()
    }

    fn bindings(&self, solution: &Solution) -> String {
        if let Some(shown) = self.shown(solution) {
            let each = shown.iter().map(|(name, term)| format!("{name} = {term}"));
            return if shown.is_empty() {
                "true".into()
            } else {
                each.collect::<Vec<_>>().join(", ")
            };
        }
        let mut line =
            self.decoded(solution).map_or_else(|| solution.to_string(), |all| all.to_string());
        for (name, value) in self.details(solution) {
            let _ = write!(line, ", {name} = {value}");
        }
        line
    }

    fn object(&self, solution: &Solution) -> Object {
        if let Some(shown) = self.shown(solution) {
            let add = |object: Object, (name, term)| object.with_json(name, prolog::json(term));
            return shown.into_iter().fold(Object::new(), add);
        }
        if let Some(assignments) = self.decoded(solution) {
            return assignments
                .values()
                .iter()
                .fold(Object::new(), |object, (name, value)| object.with(name, value));
        }
        let object =
            solution.bindings().fold(Object::new(), |object, (name, binding)| match binding {
                Binding::Int(value) => object.with(name, value),
                Binding::List(values) => object.with(name, values),
                other => object.with(name, other.to_string()),
            });
        let details = self.details(solution).into_iter();
        details.fold(object, |object, (name, value)| object.with_json(name, json::value(&value)))
    }

    /// The text that ends the listing. JSON gets the `summary`'s members.
    pub(super) fn ending(&self, summary: &Object) -> String {
        match self.form {
            Form::Json => {
                let opening = if self.length == 0 { JSON_OPENING } else { "" };
                format!("{opening}], {}}}\n", summary.members())
            }
            Form::Drawn(SolutionFormat::Svg) if self.length > 0 => draw::svg(&self.pictures),
            Form::Drawn(_) => String::new(),
        }
    }

    pub(super) fn has_objective(&self) -> bool {
        self.source.has_objective()
    }

    /// Whether a line of text may follow the solutions.
    pub(super) fn is_text(&self) -> bool {
        matches!(self.form, Form::Drawn(SolutionFormat::List | SolutionFormat::Board))
    }

    /// A value of the first objective, in the units of the input.
    pub(super) fn objective(&self, value: i64) -> Value {
        self.source.instance().map_or(Value::Integer(value), |instance| instance.objective(value))
    }

    /// Adds to `summary` the objectives of the best solution, which may be none.
    pub(super) fn with_objectives(&self, summary: Object, values: &[i64]) -> Object {
        match values {
            [] if self.source.has_objective() => summary.with_json("objective", "null"),
            [] => summary,
            [only] => summary.with_json("objective", self.objective(*only)),
            [first, ..] => summary.with("objective", first).with("objectives", values),
        }
    }
}
