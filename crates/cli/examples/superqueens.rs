//! Queens that also move as knights, with every command of `tallyfd`.

use cp_core::{Model, pairs};
use cp_models::{Argument, Queens, Recipe};

fn superqueens(n: usize) -> Model {
    let mut model = Queens::new(n).model();
    let qs = model.vars_called("Qs").expect("the queens have this name");
    for (i, j) in pairs(n).filter(|(i, j)| j - i <= 2) {
        model.post((qs[i] - qs[j]).abs().ne(3 - (j - i)));
    }
    model
}

const SUPERQUEENS: Recipe = Recipe::new(
    "superqueens",
    "N queens that also move as knights",
    &[Argument::SIZE],
    |request| request.each_size(1_000, superqueens),
);

fn main() -> std::process::ExitCode {
    tallyfd::main_with(&[SUPERQUEENS])
}
