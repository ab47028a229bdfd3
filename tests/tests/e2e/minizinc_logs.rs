//! What depends on how MiniZinc flattens: logs and shards.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use tallyfd_tests::{Outcome, Scratch, has_tool, root, shell, tallyfd};

/// Release 0.1 wrote the files here, with MiniZinc 2.6.4. None may be made anew.
const RELEASED: &str = "tests/logs/minizinc-0.1";

fn released(name: &str) -> String {
    fs::read_to_string(root().join(RELEASED).join(name)).unwrap()
}

#[test]
fn a_released_log_keeps_the_released_flattening() {
    if !has_tool("minizinc") {
        return;
    }
    let (scratch, model) = (Scratch::new(), format!("{RELEASED}/model.mzn"));
    let (old, new) = (scratch.write("old", released("model.log")), scratch.path("new"));
    let count = |log| tallyfd(&["count", &model, "--checkpoint", log]);
    assert_eq!(count(&new).success(), "13\n");
    assert_eq!(count(&new).success(), "13\n");
    assert!(tallyfd(&["merge", &old, &new]).refusal().contains("the same release"));

    assert!(tallyfd(&["merge", &old]).refusal().contains("unfinished"));
    let resumed = count(&old);
    if !shell("minizinc --version").success().contains("2.6.4") && resumed.status != Some(0) {
        return assert!(resumed.refusal().contains("MiniZinc has been upgraded"));
    }
    assert_eq!((&*resumed.stdout, &*resumed.stderr), ("13\n", ""));
    assert!(fs::read_to_string(&old).unwrap().starts_with(&released("model.log")));
    assert_eq!(tallyfd(&["count", &format!("{RELEASED}/shown.pl")]).success(), "13\n");
}

#[test]
fn shards_merge_although_compressed_chains_would_come_in_any_order() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write(
        "m.mzn",
        "array[1..12, 1..3] of var bool: p;
         constraint forall(i in 1..12)(
           exists(j in 1..3)(p[i,j] /\\ forall(k in 1..3 where k != j)(not p[i,k])));
         constraint forall(i in 2..12)(
           p[i,1] -> not p[i-1,1] /\\ not p[i-1,2] /\\ (p[1,1] <-> p[i,3]));",
    );
    let shards = "for i in 1 2 3 4; do tallyfd count m.mzn --shard $i/4 --checkpoint $i.log; done";
    let merged = scratch.shell(&format!("{shards}; tallyfd merge ?.log")).success();
    assert_eq!(merged, scratch.shell("tallyfd count m.mzn").success());
}

/// Whether the `minizinc` on the PATH is the one that flattened the released logs' models.
fn has_released_minizinc() -> bool {
    has_tool("minizinc") && shell("minizinc --version").success().contains("2.6.4")
}

/// A copy of a log that release 0.2 wrote, and the command that resumes it.
fn resume_released(scratch: &Scratch, name: &str) -> (String, Outcome) {
    let old = fs::read(root().join(format!("tests/logs/0.2/{name}.log"))).unwrap();
    let log = scratch.write(name, old);
    let outcome = tallyfd(&["count", &format!("tests/logs/0.2/{name}.mzn"), "--checkpoint", &log]);
    (log, outcome)
}

/// If this fails, a file of the library has changed: see `log/version1/flattening.rs`.
#[test]
fn a_released_log_that_uses_the_whole_library_can_be_finished_and_merged() {
    if !has_released_minizinc() {
        return;
    }
    let scratch = Scratch::new();
    let (log, outcome) = resume_released(&scratch, "library");
    assert_eq!(outcome.success(), "50771271204864000000\n");
    assert_eq!(fs::read_to_string(&log).unwrap().matches("{\"done\"").count(), 60);
    let merged = tallyfd(&["merge", &log]);
    assert_eq!((&*merged.stdout, &*merged.stderr), ("50771271204864000000\n", ""));
    let elsewhere = scratch.shell("tallyfd merge library");
    assert!(elsewhere.stderr.contains("To have this one checked"), "{elsewhere:?}");
    assert_eq!(elsewhere.success(), "50771271204864000000\n");
}

#[test]
fn a_released_log_of_a_wrong_flattening_is_refused_and_left_as_it_was() {
    if !has_released_minizinc() {
        return;
    }
    let scratch = Scratch::new();
    let (log, outcome) = resume_released(&scratch, "sum");
    let refusal = outcome.refusal();
    assert!(refusal.contains("0.1, whose flattening miscounts"), "{refusal}");
    assert!(refusal.contains("finds 9 solutions where there are 5"), "{refusal}");
    assert_eq!(fs::read(log).unwrap(), fs::read(root().join("tests/logs/0.2/sum.log")).unwrap());

    // This one is finished, so nothing but the check stands between it and a total.
    let (log, resumed) = resume_released(&scratch, "miscounted");
    for refusal in [resumed.refusal(), tallyfd(&["merge", &log]).refusal()] {
        assert!(refusal.contains("finds 16 solutions where there are 8"), "{refusal}");
    }
}

/// Counts `m.mzn` with a stand-in for MiniZinc, which gives x as many values as its version says.
fn count_with(scratch: &Scratch, version: usize, options: &str) -> Outcome {
    let script = format!(
        r#"#!/bin/sh
        while [ $# -gt 0 ]; do
            case $1 in
            --version) echo 'MiniZinc to FlatZinc converter, version 2.{version}.0, build 1' ;;
            --fzn) echo 'var 1..{version}: x :: output_var; solve satisfy;' > "$2" ;;
            --ozn) echo 'output [show(x)]; int: x;' > "$2" ;;
            esac
            shift
        done"#
    );
    let stand_in = scratch.write("minizinc", script);
    fs::set_permissions(stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    scratch.shell(&format!("PATH=$PWD:$PATH tallyfd count m.mzn {options}"))
}

#[test]
fn a_log_outlives_an_upgrade_of_minizinc_but_no_change_of_its_inputs() {
    let scratch = Scratch::new();
    scratch.write("m.mzn", "include \"more.mzn\";");
    scratch.write("more.mzn", "% One.");
    assert_eq!(count_with(&scratch, 17, "--checkpoint first").success(), "17\n");
    let unfinish = || scratch.shell("grep -v '^{\"done' first > cut && mv cut first").success();

    unfinish();
    let resumed = count_with(&scratch, 18, "--checkpoint first");
    assert!(resumed.stderr.contains("the one stored in first is counted"), "{resumed:?}");
    assert_eq!(resumed.success(), "17\n");
    unfinish();
    let alone = "own=$(command -v tallyfd); PATH=/nowhere $own count m.mzn --checkpoint first";
    assert_eq!(scratch.shell(alone).success(), "17\n");

    assert_eq!(count_with(&scratch, 18, "--checkpoint second").success(), "18\n");
    let refusal = scratch.shell("tallyfd merge first second").refusal();
    assert!(refusal.contains("MiniZinc has changed from 2.17.0 to 2.18.0"), "{refusal}");

    let refusal = count_with(&scratch, 18, "--checkpoint first -D n=1").refusal();
    assert!(refusal.contains("another model"), "{refusal}");
    scratch.write("more.mzn", "% Two.");
    let refusal = count_with(&scratch, 18, "--checkpoint first").refusal();
    assert!(refusal.ends_with("has changed since it was begun\n"), "{refusal}");
}
