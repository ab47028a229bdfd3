//! `tallyfd count --checkpoint`

use crate::args::{Common, ModelChoice};
use crate::failure::{Failure, Result};
use crate::loading::{self, Loaded, Purpose};
use crate::messages::note;
use crate::progress::Progress;
use crate::recipes;
use crate::session::Session;
use crate::source::Source;
use cp_core::{Alternatives, Fraction};
use cp_output::log::{Checkpoint, Event, Inputs};
use std::path::Path;

/// The log, and what to count into it: the model, or the one that the log was begun with.
pub(super) fn load(
    log: &Path,
    common: &Common,
    purpose: Purpose,
    session: &Session,
) -> Result<(Checkpoint, &'static Source)> {
    let Common { model: choice, assume, .. } = common;
    let about = assume.iter().fold(choice.about(), |all, text| format!("{all} --assume {text}"));
    let mut checkpoint = Checkpoint::new(log).about(about);
    if let Some(inputs) = inputs(choice) {
        let add = |inputs: Inputs, text| inputs.word("--assume").word(text);
        checkpoint = checkpoint.inputs(assume.iter().fold(inputs, add));
    }
    if let ModelChoice::MiniZinc { model, data, definitions } = choice {
        checkpoint =
            checkpoint.minizinc(loading::minizinc_request(model, data, definitions, assume));
    }
    let loaded = match loading::load(choice, assume, purpose, session) {
        Ok(Loaded::Range(_)) => {
            return Err(Failure::Input("a log holds one count: give --checkpoint one size".into()));
        }
        Ok(Loaded::One(source)) => Ok(source),
        Err(failure) => Err(failure),
    };
    let current = match &loaded {
        Ok(source) => Ok(source.models()),
        Err(Failure::Input(cause) | Failure::Other(cause)) => Err(cause.as_str()),
        Err(stop) => return Err(stop.clone()),
    };
    let source = match checkpoint.earlier_models(current, session.interrupt.cancel())? {
        Some(earlier) => {
            earlier.warning.iter().for_each(|warning| note(format_args!("warning: {warning}")));
            Box::new(Source::Logged(earlier.models))
        }
        None => loaded?,
    };
    // Freeing the model would only delay the exit.
    Ok((checkpoint, Box::leak(source)))
}

/// All that the model depends on, if that is known.
fn inputs(choice: &ModelChoice) -> Option<Inputs> {
    Some(match choice {
        // The code of a program's own model may have changed.
        ModelChoice::BuiltIn { recipe, .. } if !recipes::is_built_in(recipe) => return None,
        ModelChoice::BuiltIn { recipe, values } => {
            let add = |inputs: Inputs, (argument, value): &(&cp_models::Argument, _)| {
                let inputs = inputs.word(argument.name);
                if argument.value_name == "FILE" { inputs.file(value) } else { inputs.word(value) }
            };
            values.iter().fold(Inputs::new(recipe.name), add)
        }
        ModelChoice::Text(path) => Inputs::new("text").file(path),
        ModelChoice::FlatZinc(path) => Inputs::new("FlatZinc").file(path),
        ModelChoice::Uai { network, evidence } => {
            evidence.iter().fold(Inputs::new("UAI").file(network), Inputs::file)
        }
        ModelChoice::Prolog(query) => Inputs::new("Prolog")
            .code_file(&query.program)
            .code(&query.goal)
            .run_by(cp_formats::prolog::version()),
        ModelChoice::MiniZinc { model, data, definitions } => {
            let inputs =
                data.iter().fold(Inputs::new("MiniZinc").code_file(model), Inputs::code_file);
            definitions.iter().fold(inputs, Inputs::word)
        }
    })
}

/// Counts into the log, and keeps the progress line and the advice on a stop up to date.
pub(super) fn count(
    checkpoint: Checkpoint,
    all: &Alternatives,
    session: &Session,
    progress: &Progress,
) -> Result<Fraction> {
    let (session, shown) = (session.clone(), progress.clone());
    let checkpoint = checkpoint.on_event(move |event| match event {
        Event::Begun { done, units } | Event::Recorded { done, units } => {
            if let Event::Begun { .. } = event {
                shown.resume(done as f64 / units.max(1) as f64);
            }
            session.advise(format!(
                "The log has {done} of its {units} units. Run the same command again to resume."
            ));
        }
        Event::Warning(warning) => note(format_args!("warning: {warning}")),
        Event::Failing(error) => session.abort(error.into()),
        _ => {}
    });
    Ok(progress.during(|| checkpoint.count(all.iter()))?)
}
