//! `tallyfd minizinc install`

use crate::failure::{Failure, Result};
use crate::invocation;
use crate::messages::note;
use cp_formats::file::cause;
use cp_formats::minizinc;
use std::env;
use std::path::{Path, PathBuf};

/// Installs into `folder`, or else the user's solver folder.
pub(super) fn install(folder: Option<&Path>) -> Result<()> {
    let executable = solver_executable()?;
    let executable = executable.to_str().ok_or_else(|| {
        let path = executable.display();
        Failure::Other(format!("MiniZinc cannot run {path}, since its path is not UTF-8"))
    })?;
    let target = folder.map_or_else(user_folder, |folder| Ok(folder.to_owned()))?;
    let configuration = minizinc::install(&target, executable).map_err(|error| {
        Failure::Other(format!("cannot install into {}: {}", target.display(), cause(&error)))
    })?;
    let condition = match folder {
        Some(folder) => format!("With {} in MZN_SOLVER_PATH, run", folder.display()),
        None => "Run".into(),
    };
    note(format_args!(
        "Wrote {}\n{condition}: minizinc --solver tallyfd MODEL.mzn",
        configuration.display()
    ));
    Ok(())
}

/// The `fzn-tallyfd` beside this program, which is of the same release, or else one on the PATH.
fn solver_executable() -> Result<PathBuf> {
    let name = format!("fzn-tallyfd{}", env::consts::EXE_SUFFIX);
    let beside = invocation::program().ok().map(|own| own.with_file_name(&name));
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path).map(|folder| folder.join(&name));
    let found = beside.into_iter().chain(on_path).find(|path| path.is_file());
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        Failure::Other(format!(
            "{name} is neither beside tallyfd nor on the PATH: `cargo install` and \
             `cargo build --release` make both programs"
        ))
    })
}

fn user_folder() -> Result<PathBuf> {
    let reported = minizinc::user_folder();
    if reported.is_none() && minizinc::version() == "unknown" {
        note("warning: `minizinc` is not on the PATH; install it to use the solver");
    }
    reported
        .or_else(|| Some(env::home_dir()?.join(".minizinc").join("solvers")))
        .ok_or_else(|| Failure::Input("there is no home folder: name a folder with --dir".into()))
}
