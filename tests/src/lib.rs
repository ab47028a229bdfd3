//! Support code for the end-to-end tests: the built commands, and outside programs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

/// The repository's root, where every command is run.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}

/// The folder that holds `tallyfd` and `fzn-tallyfd`, freshly built.
///
/// Cargo builds no binaries for another package's tests, so the first call asks it to.
pub fn binaries() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let test = env::current_exe().expect("the test knows its path");
        let folder = test.ancestors().nth(2).expect("tests are in TARGET/PROFILE/deps");
        let profile = folder.file_name().filter(|&name| name != "debug");
        // With `--workspace`, features are as in `cargo test`, so no library is built twice.
        let build = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--offline", "--workspace", "--bins", "--profile"])
            .arg(profile.unwrap_or("dev".as_ref()))
            .arg("--target-dir")
            .arg(folder.parent().expect("the profile's folder is in the target folder"))
            .current_dir(root())
            .output()
            .expect("cargo runs");
        assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        folder.to_owned()
    });
    &FOLDER
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn path_with_binaries() -> OsString {
    let folders = std::iter::once(binaries().to_owned()).chain(search_path());
    env::join_paths(folders).expect("the folders can be on the PATH")
}

/// A program to be run from the repository's root, with our commands first on its `PATH`.
pub fn program(name: impl AsRef<OsStr>) -> Command {
    let ours = binaries().join(name.as_ref());
    let mut command = if ours.is_file() { Command::new(ours) } else { Command::new(name) };
    command.current_dir(root()).env("PATH", path_with_binaries()).stdin(Stdio::null());
    command
}

/// What a finished command did.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status, unless a signal killed it.
    pub status: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Outcome {
    /// Standard output, of a command that must have finished with status 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self.stdout
    }

    /// Standard error, of a command that must have given status 2 and no result.
    #[track_caller]
    pub fn refusal(self) -> String {
        assert_eq!((self.status, self.stdout.as_str()), (Some(2), ""), "{self:#?}");
        self.stderr
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let status = output.status.code();
        Self { status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// Runs the command to its end with this standard input. One that hangs is killed.
pub fn finish(command: Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut command = assert_cmd::Command::from_std(command);
    command.write_stdin(input.as_ref()).timeout(Duration::from_secs(300));
    command.output().expect("the program starts").into()
}

/// Runs `tallyfd` with these arguments.
pub fn tallyfd(arguments: &[&str]) -> Outcome {
    tallyfd_with_input(arguments, "")
}

/// Runs `tallyfd` with these arguments and this standard input.
pub fn tallyfd_with_input(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut command = program("tallyfd");
    command.args(arguments);
    finish(command, input)
}

/// Runs a line of Bash, in which a pipeline fails if any part does.
pub fn shell(line: &str) -> Outcome {
    let mut command = program("bash");
    command.args(["-o", "pipefail", "-c", line]);
    finish(command, "")
}

/// Whether an outside program is installed. A test that needs it returns early if not, and a
/// note is printed. With `TALLYFD_REQUIRE_TOOLS` set, a missing program fails the test.
#[track_caller]
pub fn has_tool(name: &str) -> bool {
    let found = search_path().iter().any(|folder| folder.join(name).is_file());
    if !found {
        assert!(env::var_os("TALLYFD_REQUIRE_TOOLS").is_none(), "{name} is not installed");
        // Not `eprintln!`, whose output the test runner hides.
        let _ = writeln!(std::io::stderr(), "note: {name} is not installed, so a test is skipped");
    }
    found
}

/// A folder for a test's files, removed when it is dropped.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// A new, empty folder.
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder can be made"))
    }

    /// The path that a file of this name has in the folder.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().expect("the path is UTF-8").to_owned()
    }

    /// Writes a file, and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::write(&path, contents).expect("the file can be written");
        path
    }
}
