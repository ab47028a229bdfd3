//! `tallyfd show` and `tallyfd why`, which like `tallyfd tree` print one text about the model.

use crate::args::{Common, Show};
use crate::failure::Result;
use crate::json::Object;
use crate::loading::{self, Purpose};
use crate::messages::note;
use crate::output;
use crate::session::Session;
use crate::source::Source;
use cp_core::{Alternatives, Conflict, Solver};
use cp_formats::minizinc::MiniZinc;
use cp_models::Task;
use std::slice;

/// Loads the model, and prints the text or the JSON that `answer` makes of it. A stopped run's
/// JSON has the same `members`, all null.
pub(super) fn inspect(
    common: &Common,
    purpose: Purpose,
    members: &[&str],
    session: &Session,
    configure: impl Fn(Solver<'static>) -> Solver<'static>,
    answer: impl FnOnce(&[Solver], &Source) -> Result<String>,
) -> Result<()> {
    if common.json {
        let unknown =
            members.iter().fold(Object::new(), |object, name| object.with_json(name, "null"));
        output::if_stopped(unknown.with("complete", false).line())?;
    }
    let purpose = Purpose { explains: true, ..purpose };
    let source = loading::load_one(common, purpose, session)?;
    let solvers = source.models().iter().map(|model| configure(common.solver(model, session)));
    let all: Alternatives = solvers.collect();
    common.measured(&all, session.started, || output::conclude(&answer(&all, source)?))
}

pub(super) fn complete(object: Object) -> String {
    object.with("complete", true).line()
}

fn ended(mut text: String) -> String {
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// The text of each alternative, under a heading if there are several.
pub(super) fn headed(texts: Vec<String>, all: usize) -> String {
    let head = |(text, number)| match all {
        1 => ended(text),
        _ => format!("% alternative {number} of {all}\n{}", ended(text)),
    };
    texts.into_iter().zip(1..).map(head).collect::<Vec<_>>().join("\n")
}

pub(super) fn show(options: &Show, session: &Session) -> Result<()> {
    let answer = |all: &[Solver], _: &Source| {
        let text = |solver: &Solver| {
            Ok(if options.propagated { solver.propagated()? } else { solver.model().to_string() })
        };
        let text = headed(all.iter().map(text).collect::<Result<_>>()?, all.len());
        Ok(if options.common.json { complete(Object::new().with("text", text)) } else { text })
    };
    inspect(&options.common, Purpose::new(Task::Other), &["text"], session, |solver| solver, answer)
}

pub(super) fn why(options: &Common, session: &Session) -> Result<()> {
    let answer = |all: &[Solver], source: &Source| {
        let groups = source.minizinc().map(MiniZinc::groups);
        let mut conflicts = Vec::new();
        // A sum has no solution only if each alternative has a conflict.
        for (number, alternative) in (1..).zip(all) {
            let report = |so_far: &Conflict| {
                if number == all.len() {
                    let conflicts = [&conflicts[..], slice::from_ref(so_far)].concat();
                    session.advise("The constraints above conflict, but fewer of them may.");
                    // If standard output is closed, the conclusion will say so.
                    let _ = output::if_stopped(refutation(&conflicts, options.json, false));
                }
            };
            match alternative.explain(groups, report)? {
                Some(conflict) => conflicts.push(conflict),
                None if options.json => {
                    let verdict = Object::new().with("satisfiable", true);
                    return Ok(complete(verdict.with_json("conflict", "null")));
                }
                None => return Ok("The model has a solution.\n".into()),
            }
        }
        if !conflicts.iter().all(Conflict::is_minimal) {
            note(
                "warning: the set may not be minimal, since some of its subsets leave a variable unbounded",
            );
        }
        Ok(refutation(&conflicts, options.json, true))
    };
    let purpose = Purpose { prints_conflict: true, ..Purpose::new(Task::Other) };
    inspect(options, purpose, &["satisfiable", "conflict"], session, |solver| solver, answer)
}

/// The conflict of each alternative.
fn refutation(conflicts: &[Conflict], is_json: bool, is_complete: bool) -> String {
    let text = headed(conflicts.iter().map(Conflict::to_string).collect(), conflicts.len());
    if !is_json {
        return text;
    }
    let goals: Vec<_> = conflicts.iter().flat_map(Conflict::goals).collect();
    let verdict = Object::new().with("satisfiable", false).with("conflict", goals);
    let minimal = conflicts.iter().all(Conflict::is_minimal);
    verdict.with("minimal", minimal).with("text", text).with("complete", is_complete).line()
}
