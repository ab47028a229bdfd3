//! Printing solutions one by one, in each format.

use crate::args::{Common, SolutionFormat};
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::output;
use crate::source::Source;
use cp_core::Solution;
use cp_models::Value;
use cp_output::draw::{self, Drawing, Names};
use std::sync::Arc;

/// One SVG document holds every picture, so they are all kept in memory.
const MOST_PICTURES: usize = 10_000;

pub(super) const NO_SOLUTION: &str = "The model has no solution.";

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
                format!(
                    "{}{}",
                    if is_first { JSON_OPENING } else { ", " },
                    self.source.object(self.place, solution)
                )
            }
            Form::Drawn(SolutionFormat::List) => self.source.bindings(self.place, solution) + "\n",
            Form::Drawn(SolutionFormat::Board) => {
                let board = self.source.drawing(self.place, solution, &self.names)?.text();
                if is_first { board } else { format!("\n{board}") }
            }
            Form::Drawn(SolutionFormat::Svg) if self.length > MOST_PICTURES => {
                return Err(Failure::Input(format!(
                    "an SVG holds at most {MOST_PICTURES} solutions: ask for fewer with --limit"
                )));
            }
            Form::Drawn(SolutionFormat::Svg) => {
                self.pictures.push(self.source.drawing(self.place, solution, &self.names)?);
                String::new()
            }
        })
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
