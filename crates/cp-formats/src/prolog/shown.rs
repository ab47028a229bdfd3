//! Printing a variable of the goal.

use cp_core::{Solution, Var};
use std::fmt::Write;

/// How `report.pl` writes the place of an integer.
const HOLE: &str = "_Hole_of_tallyfd";

/// A variable's name, and its value as Prolog writes it, with holes that a solution fills.
#[derive(Debug, Clone)]
pub(super) struct Shown {
    pub(super) name: String,
    /// The text before, between and after the holes.
    pieces: Vec<String>,
    /// A variable that no constraint mentions is not in the model.
    holes: Vec<Option<Var>>,
}

impl Shown {
    pub(super) fn new(name: &str, term: &str, holes: impl Iterator<Item = Option<Var>>) -> Self {
        Self {
            name: name.into(),
            pieces: term.split(HOLE).map(String::from).collect(),
            holes: holes.collect(),
        }
    }

    pub(super) fn text(&self, solution: &Solution) -> String {
        let mut text = self.pieces[0].clone();
        for (piece, hole) in self.pieces[1..].iter().zip(&self.holes) {
            let is_symbol = |last| "+-*/\\^<>=~:.?@#&$".contains(last);
            let _ = match hole.map(|var| solution.value(var)) {
                None => write!(text, "_"),
                // `1- -2` is a pair, and `1--2` is no term.
                Some(value @ ..0) if text.ends_with(is_symbol) => write!(text, " {value}"),
                Some(value) => write!(text, "{value}"),
            };
            text += piece;
        }
        text
    }
}
