//! What depends on how MiniZinc flattens: logs and shards.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use tallyfd_tests::{Scratch, has_tool, root, shell, tallyfd};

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

#[test]
fn a_log_refused_after_an_upgrade_names_both_versions() {
    let scratch = Scratch::new();
    scratch.write("m.mzn", "");
    let count = |version: &str, log: &str| {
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
        scratch.shell(&format!("PATH=$PWD:$PATH tallyfd count m.mzn --checkpoint {log}"))
    };
    assert_eq!(count("7", "first").success(), "7\n");
    assert_eq!(count("8", "second").success(), "8\n");
    for outcome in [count("8", "first"), scratch.shell("tallyfd merge first second")] {
        let refusal = outcome.refusal();
        assert!(refusal.contains("MiniZinc has changed from 2.7.0 to 2.8.0"), "{refusal}");
    }
}
