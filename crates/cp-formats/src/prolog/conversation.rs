//! What Prolog says on its standard output, and the replies on its standard input.
//!
//! Each line is `tallyfd` and a word, and then fields, all after tabs. In a TEXT, a tab stands for
//! a line break.
//!
//! | Line | Meaning |
//! |---|---|
//! | `start`, `end` | The first line, and the last of a goal that has run to its end. |
//! | `error TEXT` | The last line of any other. |
//! | `slow TEXT`, `unlabelled`, `failed` | A [`Warning`]. |
//! | `min`, `max` | The next model's next objective goes this way. |
//! | `shown NAME HOLES TERM` | A variable of the goal, in the next model: see [`Shown`]. |
//! | `model [GOALS]` | An alternative. |
//! | `list ID [GOALS]`, `more ID` | Asks for the first solution of a model, or further ones. |
//! | `drop ID` | No more of them will be asked for. |
//!
//! Only `list` and `more` have a reply, which [`Listings`] describes.

use super::listings::Listings;
use super::{Program, Query, Shown, Warning};
use crate::{LoadError, clpfd};
use cp_core::Model;
use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::mem;

/// Sets our lines apart from the output of any command that the program runs.
const TAG: &str = "tallyfd\t";

/// How Prolog left off.
pub(super) enum Ending {
    Finished(Program),
    NeverStarted,
    CutShort,
}

pub(super) fn hold(
    query: &Query,
    from_prolog: impl BufRead,
    mut to_prolog: impl Write,
    on_warning: &mut dyn FnMut(&Warning),
) -> Result<Ending, LoadError> {
    let mut listings = Listings::new(&query.cancel);
    let mut gathered = Gathered::default();
    let mut ending = Ending::NeverStarted;
    for line in from_prolog.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let (printed, said) = line.split_once(TAG).unwrap_or((&line, ""));
        if !printed.is_empty() {
            let _ = writeln!(io::stderr(), "{printed}");
        }
        let (word, rest) = said.split_once('\t').unwrap_or((said, ""));
        // If Prolog has died, its output ends too, and its status says why.
        let mut reply = |text: String| drop(to_prolog.write_all(text.as_bytes()));
        match word {
            "" => {}
            "start" => ending = Ending::CutShort,
            "end" => return Ok(Ending::Finished(gathered.program)),
            "error" => return Err(LoadError::Input(rest.replace('\t', "\n"))),
            "slow" => gathered.warn(Warning::Slow(rest.replace('\t', "\n")), on_warning),
            "unlabelled" => gathered.warn(Warning::Unlabelled, on_warning),
            "failed" => gathered.warn(Warning::Failed, on_warning),
            "min" | "max" => gathered.maximizes.push(word == "max"),
            "shown" => gathered.shown.push(rest.into()),
            "model" => gathered.add(model(rest, query)?)?,
            "list" => {
                let (id, goals) = field(rest)?;
                reply(listings.start(id, &goal_text(goals))?);
            }
            "more" => reply(listings.more(rest)?),
            "drop" => listings.forget(rest),
            _ => return Err(garbled()),
        }
    }
    Ok(ending)
}

/// The alternatives so far, and what has been said of the next.
#[derive(Default)]
struct Gathered {
    program: Program,
    maximizes: Vec<bool>,
    shown: Vec<String>,
}

impl Gathered {
    fn warn(&mut self, warning: Warning, on_warning: &mut dyn FnMut(&Warning)) {
        if !self.program.warnings.contains(&warning) {
            on_warning(&warning);
            self.program.warnings.push(warning);
        }
    }

    fn add(&mut self, model: Model) -> Result<(), LoadError> {
        let vars: HashMap<_, _> =
            model.variables().filter_map(|var| Some((model.name(var)?, var))).collect();
        let mut shown = Vec::new();
        for line in self.shown.drain(..) {
            let (name, rest) = field(&line)?;
            let (holes, term) = field(rest)?;
            let holes = holes.split_whitespace().map(|hole| vars.get(hole).copied());
            shown.push(Shown::new(name, term, holes));
        }
        let (program, maximizes) = (&mut self.program, mem::take(&mut self.maximizes));
        if program.models.is_empty() {
            program.maximizes = maximizes;
        } else if program.maximizes != maximizes {
            program.maximizes.clear();
        }
        program.shown.push(shown);
        program.models.push(model);
        Ok(())
    }
}

/// The first field, and the rest.
fn field(text: &str) -> Result<(&str, &str), LoadError> {
    text.split_once('\t').ok_or_else(garbled)
}

fn garbled() -> LoadError {
    LoadError::Other("swipl's answers are garbled".into())
}

/// A list of goals as one goal.
fn goal_text(list: &str) -> String {
    format!("{} .", list.strip_prefix('[').and_then(|l| l.strip_suffix(']')).unwrap_or(list))
}

fn model(list: &str, query: &Query) -> Result<Model, LoadError> {
    let text = goal_text(list);
    clpfd::read(&text).map_err(|error| {
        let name = format!("{} (as posted)", query.program.display());
        LoadError::Input(error.render(&name, &text))
    })
}
