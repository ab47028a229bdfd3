//! Running `swipl`.

use super::conversation::{self, Ending};
use super::{Program, Query, Warning, runtime};
use crate::LoadError;
use crate::child::{no_scratch_space, private_folder, wait_unless};
use crate::file::{cause, name};
use cp_core::Cancel;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

/// Runs the goal. It leaves no file and no process behind.
pub(super) fn run(
    query: &Query,
    on_warning: &mut dyn FnMut(&Warning),
) -> Result<Program, LoadError> {
    check_readable(&query.program)?;
    let scratch = private_folder()?;
    let folder = scratch.path();
    fs::write(folder.join("goal"), &query.goal).map_err(no_scratch_space)?;
    let mut child = command(query, folder)?.spawn().map_err(cannot_start)?;
    let to_prolog = child.stdin.take().expect("the input is piped");
    let from_prolog = BufReader::new(child.stdout.take().expect("the output is piped"));

    let over = Cancel::new();
    let (ending, status) = thread::scope(|scope| {
        // Reading blocks, so another thread ends Prolog when the run is stopped or has failed.
        let is_stopped = || query.cancel.is_cancelled() || over.is_cancelled();
        let waiter = scope.spawn(move || wait_unless(child, is_stopped));
        let ending = conversation::hold(query, from_prolog, to_prolog, on_warning);
        if ending.is_err() {
            over.cancel();
        }
        (ending, waiter.join().expect("waiting does not panic"))
    });
    let (ending, status) = (ending?, status?);
    match (ending, status.code()) {
        (Ending::Finished(program), _) => Ok(program),
        (Ending::CutShort, Some(_)) => Err(LoadError::Input(format!(
            "{} calls halt, so the goal's answers cannot be counted",
            query.program.display()
        ))),
        _ => {
            Err(LoadError::Other(format!("swipl failed ({status}); version 9 or later is needed")))
        }
    }
}

fn command(query: &Query, folder: &Path) -> Result<Command, LoadError> {
    let saved = query.runtime.as_ref().and_then(|runtime| runtime.command(&query.cancel));
    let mut command = saved.map_or_else(|| runtime::from_sources(folder, "main"), Ok)?;
    command.args(["--", "run"]).arg(folder).arg(&query.program);
    command.arg(query.keeps_failure.to_string()).arg(query.enough.to_string());
    for (name, value) in &query.settings {
        command.arg(name).arg(value.to_string());
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(command)
}

pub(super) fn swipl() -> Command {
    let mut command = Command::new("swipl");
    // Under another locale, swipl cannot start with a file name that is not ASCII.
    command.env("LC_ALL", "C.UTF-8");
    command
}

/// What `swipl --version` prints, which is nothing if there is no `swipl` on the `PATH`.
pub fn version() -> String {
    let answer = swipl().arg("--version").stdin(Stdio::null()).output();
    String::from_utf8_lossy(&answer.map(|answer| answer.stdout).unwrap_or_default()).trim().into()
}

fn check_readable(program: &Path) -> Result<(), LoadError> {
    let refuse = |why: &str| LoadError::Input(format!("cannot read {}: {why}", name(program)));
    let kind = File::open(program).and_then(|file| file.metadata());
    if kind.map_err(|error| refuse(&cause(&error)))?.is_dir() {
        return Err(refuse("it is a folder"));
    }
    Ok(())
}

pub(super) fn cannot_start(error: io::Error) -> LoadError {
    if error.kind() != io::ErrorKind::NotFound {
        return LoadError::Other(format!("cannot run swipl: {}", cause(&error)));
    }
    let advice = "--goal needs the `swipl` program, which is not on the PATH. Install SWI-Prolog \
        with `apt install swi-prolog-nox`, `brew install swi-prolog` or from \
        https://www.swi-prolog.org. A file of one goal and no clauses works without it.";
    LoadError::Input(advice.into())
}
