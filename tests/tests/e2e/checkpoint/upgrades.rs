//! Logs that another release began.

use super::{COLOURINGS_14, assert_refused_untouched, changed, count, merge, text};
use serde_json::{Value, json};
use std::fs;
use tallyfd_tests::{Scratch, has_tool, root, tallyfd};

/// The log as another release might have begun it: its model in other words, and no unit done.
fn reworded(log: &str, from: &str, to: &str) {
    let whole = text(log);
    let lines: Vec<_> = whole.split_inclusive('\n').filter(|l| !l.starts_with("{\"done")).collect();
    let stored: Value = serde_json::from_str(lines[1]).unwrap();
    let stored = stored["text"].as_str().unwrap();
    assert!(stored.contains(from), "{stored}");
    let header = changed(lines[0], "model", json!("0"));
    let model = changed(lines[1], "text", json!(stored.replace(from, to)));
    fs::write(log, [header, model, lines[2..].concat()].concat()).unwrap();
}

#[test]
fn a_log_outlives_a_change_in_how_its_model_is_built_or_printed() {
    let scratch = Scratch::new();
    let (log, board) = (scratch.path("log"), scratch.write("board", "1111\n1111\n1111\n1111\n"));
    let model = format!("queens --board {board}");
    count(&model, &log).success();
    reworded(&log, "all_different", "all_distinct");
    assert_eq!(count(&model, &log).success(), "2\n");
    scratch.write("board", "1011\n1111\n1111\n1111\n");
    assert_refused_untouched(&model, &log, "has changed");

    // Standard input has no digest, but the stored text still prints as the model does.
    let piped =
        |text: &str| scratch.shell(&format!("echo '{text}' | tallyfd count - --checkpoint piped"));
    piped("X in 1..9, X #> 2.").success();
    reworded(&scratch.path("piped"), "X #> 2", "(X #> 2)");
    assert!(piped("X in 1..9, X #> 3.").refusal().contains("another model"));
    assert_eq!(piped("X in 1..9, X #> 2.").success(), "7\n");
}

#[test]
fn a_program_that_gives_another_model_resumes_only_after_an_upgrade() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write(
        "p.pl",
        ":- use_module(library(clpfd)).
         p(X) :- getenv('MOST', Text), atom_number(Text, N), X in 1..N, label([X]).",
    );
    let count = |most: u32| {
        scratch.shell(&format!("MOST={most} tallyfd count p.pl --goal 'p(X)' --checkpoint log"))
    };
    assert_eq!(count(5).success(), "5\n");
    assert!(count(6).refusal().contains("another model"));
    let whole = text(&scratch.path("log"));
    let (header, rest) = whole.split_once('\n').unwrap();
    scratch.write("log", changed(header, "interpreter", json!("SWI-Prolog 8")) + rest);
    assert_eq!(count(6).success(), "5\n");
}

/// Each was half finished by the release that began its format. None may be made anew: a
/// refusal here means that a model prints differently, and that users' logs of it are stranded.
#[test]
fn the_logs_of_every_format_can_be_finished() {
    let scratch = Scratch::new();
    let cases = [
        ("queens", "queens 8", 92),
        ("board", "queens --colours 2 --board @/board.txt", 24),
        ("colouring", "colouring @/graph.col --colours 4", 24),
        ("hamiltonian", "hamiltonian @/graph.col", 3),
        ("subset-sum", "subset-sum --target 4 1 2 3 4 -1", 4),
        ("knapsack", "knapsack @/items.txt", 12),
        ("tsp", "tsp @/cities.txt", 3),
        ("optimal", "tsp @/cities.txt --optimal", 3),
        ("text", "@/model.pl", 75),
        ("flatzinc", "@/model.fzn", 12),
    ];
    for (name, model, total) in cases {
        let old =
            fs::read_to_string(root().join(format!("tests/logs/format-1/{name}.log"))).unwrap();
        let log = scratch.write(name, &old);
        assert!(tallyfd(&["merge", &log]).refusal().contains("unfinished"));
        let model = model.replace('@', "tests/logs/format-1");
        assert_eq!(count(&model, &log).success(), format!("{total}\n"), "{name}");
        assert!(text(&log).starts_with(&old));
    }
}

/// As above, for what release 0.2 added: a goal's alternatives, and its own flattening.
#[test]
fn the_logs_of_a_program_and_of_a_minizinc_model_can_be_finished() {
    let scratch = Scratch::new();
    let cases = [
        ("swipl", "program", "program.pl --goal subset(Xs)", "50\n"),
        ("minizinc", "trees", "model.mzn", "96\n"),
    ];
    for (_, name, model, total) in cases.into_iter().filter(|case| has_tool(case.0)) {
        let old = fs::read_to_string(root().join(format!("tests/logs/0.2/{name}.log"))).unwrap();
        let log = scratch.write(name, &old);
        assert!(tallyfd(&["merge", &log]).refusal().contains("unfinished"));
        let resumed = count(&format!("tests/logs/0.2/{model}"), &log);
        if !resumed.stderr.contains("MiniZinc has changed from 2.6.4") {
            assert_eq!(resumed.success(), total);
            assert!(text(&log).starts_with(&old));
        }
    }
}

fn log_of_0_3(name: &str) -> String {
    fs::read_to_string(root().join(format!("tests/logs/0.3/{name}.log"))).unwrap()
}

/// As above, for version 2, whose logs hold their model's text and a digest of its inputs.
#[test]
fn the_logs_of_release_0_3_can_be_finished_and_merged() {
    let scratch = Scratch::new();
    let cases = [
        (None, "queens", "queens 7", "40\n"),
        (None, "digits", "@/digits.pl", "38\n"),
        (None, "formula", "@/formula.cnf", "22\n"),
        (None, "weighted", "@/weighted.pl", "275/12\n"),
        (Some("minizinc"), "menage", "@/menage.mzn -D n=6", "80\n"),
        (Some("swipl"), "subsets", "@/subsets.pl --goal rising(Xs)", "41\n"),
    ];
    for (_, name, model, total) in cases.into_iter().filter(|case| case.0.is_none_or(has_tool)) {
        let (model, old) = (model.replace('@', "tests/logs/0.3"), log_of_0_3(name));
        // With another fingerprint, it is as if an upgrade had changed what the inputs give.
        let (header, rest) = old.split_once('\n').unwrap();
        let header = changed(&changed(header, "model", json!("0")), "release", json!("0.0.0"));
        for old in [&old, &(header + rest)] {
            let log = scratch.write(name, old);
            assert!(tallyfd(&["merge", &log]).refusal().contains("unfinished"));
            assert_eq!(count(&model, &log).success(), total, "{name}");
            assert!(text(&log).starts_with(old));
            assert_eq!(tallyfd(&["merge", &log]).success(), total, "{name}");
        }
    }
}

#[test]
fn the_residues_of_release_0_3_can_be_finished_and_merged() {
    let scratch = Scratch::new();
    let logs = ["grid-1", "grid-2"].map(|name| scratch.write(name, log_of_0_3(name)));
    assert!(merge(&logs).refusal().contains("unfinished: shard 2/2"));
    count("colouring tests/logs/0.3/grid.txt --colours 3 --shard 2/2", &logs[1]).success();
    assert!(text(&logs[1]).starts_with(&log_of_0_3("grid-2")));
    assert_eq!(merge(&logs).success(), COLOURINGS_14);
}
