//! Printing a variable of the goal.

use cp_core::{Solution, Var};

/// How `report.pl` writes the place of an integer.
const HOLE: &str = "_Hole_of_tallyfd";

/// A variable's name, and its value as Prolog writes it, with holes that a solution fills.
#[derive(Debug, Clone)]
pub(super) struct Shown {
    pub(super) name: String,
    term: String,
    /// A variable that no constraint mentions is not in the model.
    holes: Vec<Option<Var>>,
}

impl Shown {
    pub(super) fn new(name: &str, term: &str, holes: impl Iterator<Item = Option<Var>>) -> Self {
        Self { name: name.into(), term: term.into(), holes: holes.collect() }
    }

    pub(super) fn text(&self, solution: &Solution) -> String {
        let mut pieces = self.term.split(HOLE);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (piece, hole) in pieces.zip(&self.holes) {
            let value = hole.map_or("_".into(), |var| solution.value(var).to_string());
            // `1- -2` is a pair, and `1--2` is no term.
            if value.starts_with('-') && text.ends_with(|last| "+-*/\\^<>=~:.?@#&$".contains(last))
            {
                text.push(' ');
            }
            text.extend([&value, piece]);
        }
        text
    }
}
