//! The scripts in cluster/, on the real GNU Parallel and Slurm.
#![cfg(target_os = "linux")]

use std::fs;
use tallyfd_tests::{Outcome, Scratch, finish, has_tool, program, root, skip, wait_for};

/// A name that every careless script would take for something else.
const AWKWARD: &str = "it's {} 100%j $(false) *";

#[test]
fn gnu_parallel_counts_and_resumes() {
    if !has_tool("parallel") {
        return;
    }
    let scratch = Scratch::new();
    let board = scratch.write(&format!("{AWKWARD}.txt"), "111111111\n".repeat(9));
    let folder = scratch.path(AWKWARD);
    let count = |model: &[&str]| {
        let mut command = program(root().join("cluster/parallel-count"));
        command.args(["--jobs=2", &folder, "5"]).args(model).env("HOME", scratch.path(""));
        finish(command, "")
    };
    assert_eq!(count(&["queens", "--board", &board]).success(), "352\n");
    fs::remove_file(format!("{folder}/3-of-5.log")).unwrap();
    assert_eq!(count(&["queens", "--board", &board]).success(), "352\n");
    assert!(count(&["queens", "8"]).refusal().contains("another model"));
}

/// A one-node Slurm, stopped when it is dropped.
struct Slurm(Scratch);

impl Slurm {
    fn start() -> Option<Self> {
        let slurm = Self(Scratch::new());
        let started = slurm.run("cluster/local-slurm", &["start", &slurm.0.path("slurm")]);
        if started.status == Some(4) {
            skip(started.stderr.trim());
            return None;
        }
        started.success();
        Some(slurm)
    }

    fn run(&self, name: &str, arguments: &[&str]) -> Outcome {
        let mut command = program(if name.contains('/') { root().join(name) } else { name.into() });
        command.args(arguments).env("SLURM_CONF", self.0.path("slurm/slurm.conf"));
        finish(command, "")
    }

    fn job(&self, id: &str) -> String {
        self.run("scontrol", &["show", "job", id]).success()
    }

    /// Gives the ids of the array and of the merge job.
    fn submit(&self, arguments: &[&str]) -> (String, String) {
        let ids = self.run("cluster/slurm-count", arguments).success();
        let (array, merge) = ids.trim().split_once(' ').unwrap();
        (array.into(), merge.into())
    }

    fn drain(&self) {
        wait_for(|| {
            std::thread::sleep(std::time::Duration::from_millis(200));
            self.run("squeue", &["--noheader"]).success().is_empty()
        });
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        self.run("cluster/local-slurm", &["stop", &self.0.path("slurm")]);
    }
}

#[test]
fn a_slurm_array_survives_a_requeue_and_is_merged() {
    let Some(slurm) = Slurm::start() else { return };
    let folder = slurm.0.path(AWKWARD);
    let (array, merge) = slurm.submit(&[&folder, "2", "queens", "14", "--without", "lanes"]);
    let (task, log) = (format!("{array}_1"), format!("{folder}/1-of-2.log"));
    wait_for(|| fs::read_to_string(&log).is_ok_and(|text| text.contains("{\"done\"")));

    // This is the signal that Slurm sends when the time limit is near.
    slurm.run("scancel", &["--batch", "--signal=USR1", &task]).success();
    wait_for(|| slurm.job(&task).contains("JobState=PENDING"));
    assert!(slurm.job(&merge).contains("JobState=PENDING"));
    let before = fs::read_to_string(&log).unwrap();
    slurm.drain();

    assert_eq!(fs::read_to_string(format!("{folder}/total")).unwrap(), "365596\n");
    assert!(slurm.job(&task).contains("Restarts=1"));
    assert!(fs::read_to_string(&log).unwrap().starts_with(&before));

    // The logs are now another model's, and their total must not pass for this one's.
    slurm.submit(&[&folder, "2", "queens", "8"]);
    slurm.drain();
    assert!(!fs::exists(format!("{folder}/total")).unwrap());
    assert!(fs::read_to_string(format!("{folder}/2-of-2.out")).unwrap().contains("another model"));
}
