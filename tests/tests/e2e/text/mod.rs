//! Printing and reading CLP(FD) text, against brute force and against SWI-Prolog.

mod cases;
mod fuzzed;
mod library;
mod prolog;
mod random;
mod reference;
mod round_trip;
mod rust_forms;
mod tutorial;

use cp_core::Model;

#[track_caller]
fn read(text: &str) -> Model {
    cp_formats::clpfd::read(text)
        .unwrap_or_else(|error| panic!("{}\n{text}", error.render("text", text)))
}

#[track_caller]
fn count(model: &Model) -> String {
    model.solver().threads(1).count().unwrap_or_else(|error| panic!("{error}\n{model}")).to_string()
}
