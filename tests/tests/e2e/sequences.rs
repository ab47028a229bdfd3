//! `count --for`

use serde_json::{Value, json};
use tallyfd_tests::{Scratch, has_tool, run, tallyfd};

#[test]
fn a_built_in_model_takes_any_of_its_numbers() {
    for (arguments, lines) in [
        ("queens --for n=4..6", "4 2\n5 10\n6 4\n"),
        ("queens --for size=8 --unique", "8 12\n"),
        ("colouring examples/petersen.col --for k=2..4", "2 0\n3 120\n4 12960\n"),
        ("subset-sum 1 2 3 -1 --for target=-2..0", "-2 0\n-1 1\n0 2\n"),
    ] {
        assert_eq!(run(&format!("count {arguments}")).success(), lines);
    }
    let outcome = run("count queens --for n=4..5 --json --stats");
    assert_eq!(outcome.stderr.matches("counted variables").count(), 2);
    assert_eq!(outcome.success(), run("count queens 4..5 --json").success());
}

#[test]
fn what_cannot_be_set_is_refused_by_name() {
    for (arguments, cause) in [
        ("queens --for m=1..3", "it has size and colours"),
        ("queens 8 --for n=1..3", "sets the size"),
        ("queens 4..5 --for k=1..2", "do not combine"),
        ("queens --for n=-1..3", "--for n=-1: the size must be"),
        ("queens --for n=3..1", "write n=1..3"),
        ("queens --for n=1..3 --checkpoint log", "--checkpoint"),
        ("examples/rectangle.fzn --for n=1..3", "rectangle.fzn has none"),
    ] {
        let refusal = run(&format!("count {arguments}")).refusal();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_stopped_run_keeps_its_finished_lines() {
    let outcome = run("count queens --for n=1..40 --time-limit 500ms --json");
    let lines: Vec<Value> = outcome.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let (last, finished) = lines.split_last().unwrap();
    assert_eq!(outcome.status, Some(3));
    assert_eq!(last, &json!({"size": lines.len(), "count": null, "complete": false}));
    assert!(finished.iter().all(|line| line["complete"] == true));
    assert!(outcome.stderr.contains(&format!("start the range at {}.", lines.len())));
}

#[test]
fn a_minizinc_parameter_is_set_beside_other_data() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let text =
        "int: n; int: k; array[1..n] of var 1..k: x; constraint assert(n < 3, \"too long\");";
    let model = scratch.write("m.mzn", text);
    let count = |range| tallyfd(&["count", &model, "-D", "k = 3 % no semicolon", "--for", range]);
    assert_eq!(count("n=0..2").success(), "0 1\n1 3\n2 9\n");

    let failed = count("n=2..4");
    assert_eq!((failed.status, &*failed.stdout), (Some(2), "2 9\n"));
    assert!(failed.stderr.contains("--for n=3:") && failed.stderr.contains("too long"));
    assert!(count("m=1..2").refusal().contains("`m'"));
    assert!(count("k=1..2").refusal().contains("Declare `int: k;`"));
}

#[test]
fn terms_that_are_flattened_ahead_speak_and_fail_in_their_turn() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    // Each term from 7 on would take days to flatten.
    scratch.write(
        "m.mzn",
        r#"int: n; array[1..n] of var bool: x;
        function bool: long(int: k) = k = 0 \/ forall(i in 1..9)(long(k - 1));
        constraint trace("term \(n)", true) /\ assert(n != 6, "not six");
        constraint if n > 6 then long(20) else true endif;"#,
    );
    let terms: String = (1..=5).map(|n| format!("term {n}\n{n} {}\n", 1 << n)).collect();
    for threads in [1, 4] {
        let outcome = scratch.shell(&format!(
            "mkdir -p tmp; TMPDIR=tmp tallyfd count m.mzn --for n=1..20 --threads {threads} 2>&1"
        ));
        assert_eq!(outcome.status, Some(2));
        assert!(outcome.stdout.starts_with(&format!("{terms}error: --for n=6:")), "{outcome:?}");
        assert_eq!(scratch.shell("ls tmp").success(), "");
    }
    let stopped =
        scratch.shell("TMPDIR=tmp tallyfd count m.mzn --for n=7..20 --threads 4 --time-limit 1");
    assert_eq!((stopped.status, &*stopped.stdout), (Some(3), ""));
    assert!(stopped.stderr.contains("start the range at 7."), "{stopped:?}");
    assert_eq!(scratch.shell("ls tmp").success(), "");
}

#[test]
fn each_term_of_a_program_starts_afresh() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write(
        "p.pl",
        ":- use_module(library(clpfd)).
         :- dynamic seen/1.
         p(N, X) :- assertz(seen(N)), aggregate_all(sum(K), seen(K), Sum), writeln(Sum), X in 1..Sum.",
    );
    let line =
        "mkdir tmp; TMPDIR=tmp tallyfd count p.pl --goal 'p(N, X)' --for n=1..3 2>&1; ls tmp";
    assert_eq!(scratch.shell(line).success(), "1\n1 1\n2\n2 2\n3\n3 3\n");
}
