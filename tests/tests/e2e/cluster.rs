//! The scripts in cluster/, on the real GNU Parallel and Slurm.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use tallyfd_tests::{Outcome, Scratch, binaries, finish, has_tool, program, root, skip, wait_for};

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

/// A folder with the samples, in which `bin` has these shell scripts.
fn with_stand_ins(scripts: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with_samples();
    fs::create_dir(scratch.path("bin")).unwrap();
    for (name, script) in scripts {
        let path = scratch.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    scratch
}

#[test]
fn an_array_fits_the_sites_limit_and_its_options_stay_off_the_merge_job() {
    for (configuration, shards, tasks) in [
        ("", 5000, 1000),
        ("MaxArraySize            = 1001", 20, 20),
        ("MaxArraySize            = 4001", 5000, 4000),
        ("MaxArraySize = 4001\nSchedulerParameters = defer,max_array_tasks=300", 5000, 300),
    ] {
        let scontrol = format!("echo '{configuration}'");
        let scratch =
            with_stand_ins(&[("scontrol", &scontrol), ("sbatch", "echo \"$*\" >> jobs; echo 7")]);
        let submit = "PATH=$PWD/bin:$PATH cluster/slurm-count -dafterok:3 --time=9 --arr=1-9%2";
        assert_eq!(scratch.shell(&format!("{submit} logs {shards} queens 8")).success(), "7 7\n");
        let jobs = fs::read_to_string(scratch.path("jobs")).unwrap();
        let (array, merge) = jobs.split_once('\n').unwrap();
        assert!(array.starts_with(&format!("--array=1-{tasks} ")), "{array}");
        assert!(array.contains("-dafterok:3 --time=9 --arr=1-9%2"), "{array}");
        assert!(array.contains(&format!("--tasks={tasks} logs {shards} ")), "{array}");
        assert!(merge.starts_with("--dependency=afterok:7 "), "{merge}");
        assert!(merge.contains("--parsable --time=9 cluster/merge.sbatch"), "{merge}");
    }
}

#[test]
fn a_task_takes_its_whole_allocation_and_every_shard_that_falls_to_it() {
    let scratch = with_stand_ins(&[("tallyfd", "echo $3 $5")]);
    let task =
        "PATH=$PWD/bin:$PATH SLURM_ARRAY_TASK_ID=2 SLURM_CPUS_ON_NODE=64 bash cluster/shard.sbatch";
    let shared = scratch.shell(&format!("SLURM_CPUS_PER_TASK=4 {task} logs 8 queens 8"));
    assert_eq!(shared.success(), "4 2/8\n");
    let exclusive = scratch.shell(&format!("{task} --tasks=3 logs 8 queens 8"));
    assert_eq!(exclusive.success(), "64 2/8\n64 5/8\n64 8/8\n");
}

#[test]
fn a_requeued_task_waits_for_the_lock_of_its_last_run() {
    let scratch = Scratch::with_samples();
    let log = File::create(scratch.path("1-of-1.log")).unwrap();
    // The commands are built before the wait begins.
    binaries();
    log.lock().unwrap();
    std::thread::scope(|scope| {
        let line = "SLURM_ARRAY_TASK_ID=1 bash cluster/shard.sbatch . 1 queens 8";
        let task = scope.spawn(|| scratch.shell(line));
        // Longer than a count itself waits.
        std::thread::sleep(std::time::Duration::from_secs(1));
        log.unlock().unwrap();
        assert_eq!(task.join().unwrap().success(), "92\n");
    });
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
    // A shard must last for seconds, or it ends before the signal comes.
    let (array, merge) = slurm.submit(&[&folder, "2", "queens", "16", "--without", "lanes,cover"]);
    let (task, log) = (format!("{array}_1"), format!("{folder}/1-of-2.log"));
    wait_for(|| fs::read_to_string(&log).is_ok_and(|text| text.contains("{\"done\"")));

    // This is the signal that Slurm sends when the time limit is near.
    slurm.run("scancel", &["--batch", "--signal=USR1", &task]).success();
    wait_for(|| slurm.job(&task).contains("JobState=PENDING"));
    assert!(slurm.job(&merge).contains("JobState=PENDING"));
    let before = fs::read_to_string(&log).unwrap();
    slurm.drain();

    assert_eq!(fs::read_to_string(format!("{folder}/total")).unwrap(), "14772512\n");
    assert!(slurm.job(&task).contains("Restarts=1"));
    assert!(fs::read_to_string(&log).unwrap().starts_with(&before));

    // The logs are now another model's, and their total must not pass for this one's.
    slurm.submit(&[&folder, "2", "queens", "8"]);
    slurm.drain();
    assert!(!fs::exists(format!("{folder}/total")).unwrap());
    assert!(fs::read_to_string(format!("{folder}/2-of-2.out")).unwrap().contains("another model"));
}
