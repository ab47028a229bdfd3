//! Reading what `report.pl` writes. Each line is a word, and then fields after tabs.
//!
//! | Line | Meaning |
//! |---|---|
//! | `min`, `max` | The next model's next objective goes this way. |
//! | `unlabelled` | Prolog may count answers that the next model does not. |
//! | `failed` | The goal has no answer, and the next model is the nearest that it came. |
//! | `shown NAME HOLES TERM` | A variable of the goal, in the next model: see [`Shown`]. |
//! | `model [GOALS]` | An alternative. |
//! | `start`, `end` | The first line and the last. |

use super::{Program, Query, Shown};
use crate::failure::{Failure, Result};
use crate::output::note;
use crate::session::Session;
use cp_core::Model;
use cp_formats::clpfd;
use std::collections::HashMap;
use std::mem;

pub(super) fn read(text: &str, query: &Query, session: &Session) -> Result<Program> {
    let mut program = Program::default();
    let (mut maximizes, mut shown, mut may_differ) = (Vec::new(), Vec::new(), false);
    for line in text.lines() {
        match line.splitn(4, '\t').collect::<Vec<_>>()[..] {
            [sense @ ("min" | "max")] => maximizes.push(sense == "max"),
            ["unlabelled"] => may_differ = true,
            ["failed"] => note("The goal fails while it posts these constraints."),
            ["shown", name, holes, term] => shown.push((name, holes, term)),
            ["model", goals] => {
                session.interrupt.check()?;
                let model = model(goals, query)?;
                let vars: HashMap<_, _> =
                    model.variables().filter_map(|var| Some((model.name(var)?, var))).collect();
                let shown = shown.drain(..).map(|(name, holes, term)| {
                    let holes = holes.split_whitespace().map(|hole| vars.get(hole).copied());
                    Shown::new(name, term, holes)
                });
                program.shown.push(shown.collect());
                let maximizes = mem::take(&mut maximizes);
                if program.models.is_empty() {
                    program.maximizes = maximizes;
                } else if program.maximizes != maximizes {
                    program.maximizes.clear();
                }
                program.models.push(model);
            }
            ["start" | "end"] => {}
            _ => return Err(Failure::Other("swipl's answers are garbled".into())),
        }
    }
    if may_differ {
        note(
            "warning: the goal leaves constrained variables unlabelled. An answer counts only if \
             they can have values. SWI-Prolog does not always check that, so it may count more.",
        );
    }
    Ok(program)
}

fn model(list: &str, query: &Query) -> Result<Model> {
    let text =
        format!("{} .", list.strip_prefix('[').and_then(|l| l.strip_suffix(']')).unwrap_or(list));
    clpfd::read(&text).map_err(|error| {
        let name = format!("{} (as posted)", query.program.display());
        Failure::Input(error.render(&name, &text))
    })
}
