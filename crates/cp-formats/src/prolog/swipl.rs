//! Running `swipl`.

use super::conversation::{self, Ending};
use super::{Program, Query, Warning};
use crate::LoadError;
use crate::child::{no_scratch_space, private_folder, wait_unless};
use crate::file::{cause, name};
use cp_core::Cancel;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

macro_rules! sources {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!($name))),*] };
}

const SOURCES: &[(&str, &str)] = sources![
    "answer.pl",
    "channel.pl",
    "dialects.pl",
    "engine.pl",
    "graphs.pl",
    "interpreter.pl",
    "labeling.pl",
    "main.pl",
    "messages.pl",
    "predicates.pl",
    "record.pl",
    "repairs.pl",
    "report.pl",
    "script.pl",
    "stated.pl",
    "unlabelled.pl",
    "weights.pl",
];

/// Runs the goal. It leaves no file and no process behind.
pub(super) fn run(
    query: &Query,
    on_warning: &mut dyn FnMut(&Warning),
) -> Result<Program, LoadError> {
    check_readable(&query.program)?;
    let scratch = private_folder()?;
    let folder = scratch.path();
    for (name, text) in SOURCES.iter().chain(&[("goal", query.goal.as_str())]) {
        fs::write(folder.join(name), text).map_err(no_scratch_space)?;
    }
    let mut child = command(query, folder).spawn().map_err(cannot_start)?;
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

fn command(query: &Query, folder: &Path) -> Command {
    let mut command = Command::new("swipl");
    command.args(["-q", "-f", "none", "--no-tty", "-g", "tallyfd_main:main", "-t", "halt"]);
    command.arg(folder.join("main.pl")).args(["--", "run"]).arg(folder).arg(&query.program);
    command.arg(query.keeps_failure.to_string()).arg(query.enough.to_string());
    for (name, value) in &query.settings {
        command.arg(name).arg(value.to_string());
    }
    // Under another locale, swipl cannot start with a file name that is not ASCII.
    command.env("LC_ALL", "C.UTF-8").stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

fn check_readable(program: &Path) -> Result<(), LoadError> {
    let refuse = |why: &str| LoadError::Input(format!("cannot read {}: {why}", name(program)));
    let kind = File::open(program).and_then(|file| file.metadata());
    if kind.map_err(|error| refuse(&cause(&error)))?.is_dir() {
        return Err(refuse("it is a folder"));
    }
    Ok(())
}

fn cannot_start(error: io::Error) -> LoadError {
    if error.kind() != io::ErrorKind::NotFound {
        return LoadError::Other(format!("cannot run swipl: {}", cause(&error)));
    }
    let advice = "--goal needs the `swipl` program, which is not on the PATH. Install SWI-Prolog \
        with `apt install swi-prolog-nox`, `brew install swi-prolog` or from \
        https://www.swi-prolog.org. A file of one goal and no clauses works without it.";
    LoadError::Input(advice.into())
}
