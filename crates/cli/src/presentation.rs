//! A solution in the terms of its source: as text, as JSON and as a picture.
//!
//! `place` is that of the alternative that the solution is of.

use crate::failure::Result;
use crate::json::{self, Object};
use crate::messages::note;
use crate::source::Source;
use cp_core::{Binding, Solution};
use cp_formats::minizinc::Assignments;
use cp_models::Value;
use cp_output::draw::{Drawing, Names};
use std::fmt::Write;
use std::sync::Once;

impl Source {
    /// The solution in a MiniZinc model's own variables, if that is what it solves.
    fn decoded(&self, solution: &Solution) -> Option<Assignments> {
        static WARNING: Once = Once::new();
        let Self::MiniZinc(minizinc) = self else { return None };
        // A solution in flattened names is better than none.
        let warn = |cause: &_| {
            WARNING.call_once(|| {
                note(format_args!("warning: the flattened variables are shown, as {cause}"));
            });
        };
        minizinc.decode(solution).inspect_err(warn).ok()
    }

    /// The goal's variables, if it is a Prolog program's.
    fn shown(&self, place: usize, solution: &Solution) -> Option<Vec<(&str, String)>> {
        if let Self::Prolog(program) = self {
            Some(program.bindings(place, solution))
        } else {
            None
        }
    }

    pub(crate) fn drawing(
        &self,
        place: usize,
        solution: &Solution,
        names: &Names,
    ) -> Result<Drawing> {
        match self.instance().and_then(|instance| instance.picture(solution)) {
            Some(picture) => Ok(picture.into()),
            None => Ok(Drawing::with_names(&self.models()[place], solution, names)?),
        }
    }

    fn details(&self, solution: &Solution) -> Vec<(&'static str, Value)> {
        self.instance().map(|instance| instance.details(solution)).unwrap_or_default()
    }

    pub(crate) fn bindings(&self, place: usize, solution: &Solution) -> String {
        if let Some(shown) = self.shown(place, solution) {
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

    pub(crate) fn object(&self, place: usize, solution: &Solution) -> Object {
        if let Some(shown) = self.shown(place, solution) {
            let add = |object: Object, (name, term)| object.with_json(name, json::term(term));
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
}
