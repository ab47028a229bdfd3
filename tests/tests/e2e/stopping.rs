//! Time limits and signals, in every phase of a run.
#![cfg(unix)]

use serde_json::json;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use tallyfd_tests::{
    Outcome, Scratch, finish, has_tool, program, run, signal, start, tallyfd_with_input, wait_for,
};

/// Pigeons in one hole too few, for so many that no search ends. Each shuns some holes at random,
/// so that no symmetry helps.
fn pigeons(holes: usize, ending: &str) -> String {
    let pigeons: Vec<_> = (0..=holes).map(|index| format!("P{index}")).collect();
    let mut text = format!("Ps = [{}], Ps ins 1..{holes}, Spare in 0..1,\n", pigeons.join(", "));
    for (i, j) in cp_core::pairs(holes + 1) {
        text += &format!("P{i} #\\= P{j} #\\/ Spare #= 1,\n");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for pigeon in &pigeons {
        for hole in (1..=holes).filter(|_| random.u8(..4) == 0) {
            text += &format!("{pigeon} #\\= {hole},\n");
        }
    }
    text + ending + "."
}

#[test]
fn a_stopped_count_prints_no_number() {
    for options in [
        "",
        "--without lanes",
        "--without lanes,cover",
        "--without symmetry",
        "--colours 2",
        "--unique",
        "--estimate",
    ] {
        let outcome = run(&format!("count queens 30 --time-limit 30ms {options}"));
        assert_eq!((outcome.status, &*outcome.stdout), (Some(3), ""), "{options}: {outcome:?}");
        assert!(outcome.stderr.starts_with("Stopped by the time limit."));
    }
    let outcome = run("count queens 30 --time-limit 0 --json");
    assert_eq!(outcome.json(3), json!({"count": null, "complete": false}));
}

#[test]
fn a_limit_that_is_not_reached_changes_nothing() {
    assert_eq!(run("count queens 8 --time-limit 1h").success(), "92\n");
}

#[test]
fn a_signal_stops_a_sweep_and_keeps_its_finished_sizes() {
    for name in ["INT", "TERM", "HUP", "XCPU"] {
        let mut child = start(&["count", "queens", "8..40", "--json", "--threads", "1"]);
        let (mut lines, mut output) = (String::new(), BufReader::new(child.stdout.take().unwrap()));
        output.read_line(&mut lines).unwrap();
        signal(&child, name);
        output.read_to_string(&mut lines).unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert_eq!(outcome.status, Some(3));
        assert!(
            outcome.stderr.starts_with(&format!("Stopped by SIG{name}. To go on")),
            "{outcome:?}"
        );
        assert!(lines.starts_with("{\"size\": 8, \"count\": \"92\""));
    }
}

#[test]
fn a_stopped_listing_is_still_one_json_object() {
    let mut child = start(&["solve", "queens", "20", "--all", "--json", "--labeling", "ff"]);
    let (mut text, mut output) = (vec![0], child.stdout.take().unwrap());
    output.read_exact(&mut text).unwrap();
    signal(&child, "INT");
    output.read_to_end(&mut text).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    let answer: serde_json::Value = serde_json::from_slice(&text).unwrap();
    assert_eq!(answer["complete"], false);
    assert_eq!(answer["solutions"][0]["Qs"].as_array().unwrap().len(), 20);
}

#[test]
fn a_stopped_optimisation_gives_its_best_as_unproven() {
    let scratch = Scratch::new();
    let model =
        scratch.write("m.pl", pigeons(20, "labeling([down, min(Spare)], [Spare]), label(Ps)"));
    for json in [false, true] {
        let mut child =
            start(&["solve", &model, "--stats", if json { "--json" } else { "--threads=1" }]);
        let (mut notes, mut errors) = (String::new(), BufReader::new(child.stderr.take().unwrap()));
        errors.read_line(&mut notes).unwrap();
        assert!(notes.starts_with("found objective 1"), "{notes}");
        signal(&child, "TERM");
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        if json {
            let answer = outcome.json(3);
            assert_eq!([&answer["objective"], &answer["bound"]], [1, 0]);
            assert_eq!(answer["complete"], false);
        } else {
            assert_eq!(outcome.status, Some(3));
            assert!(
                outcome.stdout.ends_with("Spare = 1\n% objective 1, unproven; the bound is 0\n")
            );
        }
    }
}

#[test]
fn a_search_that_finds_nothing_stops() {
    let why = json!({"satisfiable": null, "conflict": null, "complete": false});
    for (command, expected) in
        [("solve", json!({"solutions": [], "complete": false})), ("why", why)]
    {
        let arguments = [command, "-", "--json", "--time-limit", "50ms"];
        let model = pigeons(20, "Spare #= 1 #==> P0 #= P0*P1 + Spare, label(Ps)");
        assert_eq!(tallyfd_with_input(&arguments, model).json(3), expected);
    }
    assert_eq!(run("sample queens 40 --json --time-limit 50ms").json(3)["solutions"], json!([]));
}

#[test]
fn a_run_that_waits_for_its_input_stops() {
    let mut command = program("tallyfd");
    command.args(["count", "-", "--json", "--time-limit", "10ms"]).stdin(Stdio::piped());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!(outcome.json(3), json!({"count": null, "complete": false}));
}

#[test]
fn a_run_whose_reader_takes_nothing_stops() {
    let mut child =
        start(&["solve", "queens", "20", "--all", "--labeling=ff", "--time-limit=300ms"]);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn flattening_stops_and_leaves_no_file() {
    if !has_tool("minizinc") {
        return;
    }
    let (scratch, temporary) = (Scratch::new(), Scratch::new());
    let model = "var 0..sum(i in 1..1000)(sum(j in 1..1000)(sum(k in 1..1000)(i * j mod k))): x;";
    let mut command = program("tallyfd");
    command.args(["count", &scratch.write("slow.mzn", model), "--time-limit", "200ms"]);
    command.env("TMPDIR", temporary.path(""));
    assert_eq!(finish(command, "").status, Some(3));
    assert_eq!(std::fs::read_dir(temporary.path("")).unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_ends_with_a_message_and_status_1() {
    let outcome = tallyfd_tests::shell("ulimit -v 150000; tallyfd show queens 1500 --pairwise");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{outcome:?}");
    assert!(outcome.stderr.starts_with("memory allocation of"), "{outcome:?}");
}

#[test]
fn an_abort_does_not_pass_for_exhausted_memory() {
    let script = "ulimit -c 0; tallyfd count queens 8..40 --time-limit 1m > sizes &
        until [ -s sizes ]; do sleep 0.01; done; kill -s ABRT $!; wait $!; kill -l $?";
    assert_eq!(Scratch::new().shell(script).success(), "ABRT\n");
}

#[test]
fn a_hangup_under_nohup_stops_nothing() {
    let script = "nohup tallyfd count queens 8..40 --time-limit 1s > sizes &
        until [ -s sizes ]; do sleep 0.01; done; kill -s HUP $!; wait $!";
    let outcome = Scratch::new().shell(script);
    assert!(outcome.stderr.starts_with("Stopped by the time limit."), "{outcome:?}");
}

/// A goal that writes the id of its process to `pid`, and never ends.
const SPINNING: &str = "spin(_) :- current_prolog_flag(pid, Id), open(pid, write, Out), \
    writeln(Out, Id), close(Out), repeat, fail.";

#[test]
fn a_signal_leaves_no_folder_and_no_child() {
    if !has_tool("swipl") {
        return;
    }
    for name in ["HUP", "XCPU", "TERM"] {
        let (scratch, temporary) = (Scratch::new(), Scratch::new());
        let mut command = program("tallyfd");
        command.args(["count", &scratch.write("p.pl", SPINNING), "--goal", "spin(X)"]);
        command.arg("--time-limit=1m").env("TMPDIR", temporary.path("")).stderr(Stdio::null());
        let mut parent = command.current_dir(scratch.path("")).spawn().unwrap();
        let child = || std::fs::read_to_string(scratch.path("pid")).unwrap_or_default();
        wait_for(|| child().ends_with('\n'));
        assert_eq!(temporary.shell("find . -mindepth 1 -maxdepth 1 ! -perm 700").success(), "");
        signal(&parent, name);
        assert_eq!(parent.wait().unwrap().code(), Some(3), "{name}");
        assert_eq!(temporary.shell("ls -A").success(), "", "{name}");
        assert_ne!(scratch.shell("kill -0 $(cat pid)").status, Some(0), "{name}");
    }
}

#[test]
fn a_child_that_runs_out_of_processor_time_is_a_stop() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("p.pl", SPINNING);
    let outcome =
        scratch.shell("ulimit -S -c 0 -t 1; tallyfd count p.pl --goal 'spin(X)' --time-limit 1m");
    assert_eq!(outcome.status, Some(3), "{outcome:?}");
    assert!(outcome.stderr.contains("Stopped by the limit on processor time."), "{outcome:?}");
}

#[test]
fn an_estimate_that_samples_no_solution_gives_no_number() {
    let model = pigeons(40, "Spare #= 1 #==> P0 #= P0*P1 + Spare, label(Ps)");
    let text = tallyfd_with_input(&["count", "-", "--estimate"], model).success();
    assert!(text.starts_with("estimated count: unknown"), "{text}");
}
