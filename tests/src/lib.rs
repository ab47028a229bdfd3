//! Support code for the end-to-end tests: the built commands, and outside programs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// No command or wait takes this long unless it hangs.
const PATIENCE: Duration = Duration::from_secs(300);

/// The repository's root, where every command is run.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}

/// The folder that holds `tallyfd`, `fzn-tallyfd` and `examples/superqueens`, freshly built.
///
/// Cargo builds no binaries for another package's tests, so the first call asks it to.
pub fn binaries() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let test = env::current_exe().expect("the test knows its path");
        let folder = test.ancestors().nth(2).expect("tests are in TARGET/PROFILE/deps");
        let profile = folder.file_name().filter(|&name| name != "debug");
        // With `--workspace`, features are as in `cargo test`, so no library is built twice.
        let build = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--offline", "--workspace", "--bins"])
            .args(["--example", "superqueens", "--profile"])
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
    let folders =
        [binaries().to_owned(), binaries().join("examples")].into_iter().chain(search_path());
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

    /// The JSON on standard output, of a command that must have ended with this status.
    #[track_caller]
    pub fn json(self, status: i32) -> serde_json::Value {
        assert_eq!(self.status, Some(status), "{self:#?}");
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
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
    command.write_stdin(input.as_ref()).timeout(PATIENCE);
    command.output().expect("the program starts").into()
}

/// Runs `tallyfd` with these arguments.
pub fn tallyfd(arguments: &[&str]) -> Outcome {
    tallyfd_with_input(arguments, "")
}

/// Runs `tallyfd` with the words of this line as its arguments.
pub fn run(line: &str) -> Outcome {
    tallyfd(&line.split_whitespace().collect::<Vec<_>>())
}

/// Runs `tallyfd` with these arguments and this standard input.
pub fn tallyfd_with_input(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut command = program("tallyfd");
    command.args(arguments);
    finish(command, input)
}

/// Starts `tallyfd`, with its output and its errors piped.
pub fn start(arguments: &[&str]) -> Child {
    let mut command = program("tallyfd");
    command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
    // A test that fails must not leave it running for days.
    if !arguments.iter().any(|argument| argument.starts_with("--time-limit")) {
        command.arg(format!("--time-limit={}", PATIENCE.as_secs()));
    }
    command.spawn().expect("tallyfd starts")
}

/// Sends the child a signal, such as `TERM`.
pub fn signal(child: &Child, name: &str) {
    shell(&format!("kill -s {name} {}", child.id())).success();
}

/// Waits until the condition holds.
#[track_caller]
pub fn wait_for(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "the condition never came to hold");
        std::thread::sleep(Duration::from_millis(1) + started.elapsed() / 20);
    }
}

fn bash(line: &str) -> Command {
    let mut command = program("bash");
    command.args(["-o", "pipefail", "-c", line]);
    command
}

/// Runs a line of Bash, in which a pipeline fails if any part does.
pub fn shell(line: &str) -> Outcome {
    finish(bash(line), "")
}

/// Notes why a test cannot run here. With `TALLYFD_REQUIRE_TOOLS` set, that fails it.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(env::var_os("TALLYFD_REQUIRE_TOOLS").is_none(), "{reason}");
    // Not `eprintln!`, whose output the test runner hides.
    let _ = writeln!(std::io::stderr(), "note: a test is skipped: {reason}");
}

/// Whether an outside program is installed. If not, a test that needs it should return: this has
/// called [`skip`].
#[track_caller]
pub fn has_tool(name: &str) -> bool {
    let found = search_path().iter().any(|folder| folder.join(name).is_file());
    if !found {
        skip(&format!("{name} is not installed"));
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

    /// A new folder in which the repository's samples and scripts have their usual paths.
    #[cfg(unix)]
    pub fn with_samples() -> Self {
        let scratch = Self::new();
        for name in ["bench", "cluster", "crates", "docs", "examples", "tests"] {
            std::os::unix::fs::symlink(root().join(name), scratch.path(name))
                .expect("a link is made");
        }
        scratch
    }

    /// As [`shell`], with this folder as both the current one and the home.
    pub fn shell(&self, line: &str) -> Outcome {
        let mut command = bash(line);
        command.current_dir(self.0.path()).env("HOME", self.0.path());
        finish(command, "")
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

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
