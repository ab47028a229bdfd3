//! Running `swipl`.

use super::Query;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{cause, note};
use crate::session::Session;
use crate::source::Purpose;
use cp_formats::child::{no_scratch_space, private_folder, wait};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const SOURCES: [(&str, &str); 8] = [
    ("answer.pl", include_str!("answer.pl")),
    ("interpreter.pl", include_str!("interpreter.pl")),
    ("main.pl", include_str!("main.pl")),
    ("messages.pl", include_str!("messages.pl")),
    ("predicates.pl", include_str!("predicates.pl")),
    ("record.pl", include_str!("record.pl")),
    ("report.pl", include_str!("report.pl")),
    ("unlabelled.pl", include_str!("unlabelled.pl")),
];

/// How long Prolog may search by itself before the user is told why it does.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs the goal, and gives the text of its answers. It leaves no file behind.
pub(super) fn run(query: &Query, purpose: Purpose, session: &Session) -> Result<String> {
    check_readable(&query.program)?;
    let scratch = private_folder()?;
    let folder = scratch.path();
    for (name, text) in SOURCES.into_iter().chain([("goal", query.goal.as_str())]) {
        fs::write(folder.join(name), text).map_err(no_scratch_space)?;
    }
    let mut command = Command::new("swipl");
    command.args(["-q", "-f", "none", "--no-tty", "-g", "tallyfd_main:main", "-t", "halt"]);
    command.arg(folder.join("main.pl")).args(["--", "run"]).arg(folder).arg(&query.program);
    command.arg(purpose.explains.to_string()).arg(purpose.enough.to_string());
    if let Some((name, value)) = &query.setting {
        command.arg(name).arg(value.to_string());
    }
    // Under another locale, swipl cannot start with a file name that is not ASCII.
    command.env("LC_ALL", "C.UTF-8").stdin(Stdio::null()).stdout(io::stderr());
    let child = command.spawn().map_err(cannot_start)?;

    let message = |name| fs::read_to_string(folder.join(name)).ok().filter(|text| !text.is_empty());
    let mut is_explained = false;
    let explain = || {
        if !is_explained && let Some(reason) = message("slow") {
            note(format_args!("warning: Prolog labels by itself, which is slow, since {reason}"));
            is_explained = true;
        }
    };
    let status = cp_output::every(PATIENCE, explain, || wait(child, session.interrupt.cancel()));
    let status = status.inspect_err(|_| {
        session.advise(
            "Prolog was still running the goal. It does any labeling by itself that stands within \
             findall, once or a condition, so give the goal that they call.",
        );
    })?;
    if let Some(error) = message("error") {
        return Err(Failure::Input(error));
    }
    match (message("answers"), status.code()) {
        (Some(text), _) if text.ends_with("\nend\n") => Ok(text),
        (Some(_), Some(_)) => Err(Failure::Input(format!(
            "{} calls halt, so the goal's answers cannot be counted",
            query.program.display()
        ))),
        _ => Err(Failure::Other(format!("swipl failed ({status}); version 9 or later is needed"))),
    }
}

fn check_readable(program: &Path) -> Result<()> {
    let refuse = |why: &str| Failure::Input(format!("cannot read {}: {why}", input::name(program)));
    let kind = File::open(program).and_then(|file| file.metadata());
    if kind.map_err(|error| refuse(&cause(&error)))?.is_dir() {
        return Err(refuse("it is a folder"));
    }
    Ok(())
}

fn cannot_start(error: io::Error) -> Failure {
    if error.kind() != io::ErrorKind::NotFound {
        return Failure::Other(format!("cannot run swipl: {}", cause(&error)));
    }
    let advice = "--goal needs the `swipl` program, which is not on the PATH. Install SWI-Prolog \
        with `apt install swi-prolog-nox`, `brew install swi-prolog` or from \
        https://www.swi-prolog.org. A file of one goal and no clauses works without it.";
    Failure::Input(advice.into())
}
