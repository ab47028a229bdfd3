//! MiniZinc models: through `tallyfd`, and through `minizinc --solver tallyfd`.

use std::fs;
use tallyfd_tests::{Outcome, Scratch, finish, has_tool, program, tallyfd};

const QUEENS: &str = r#"include "globals.mzn";
int: n;
array[1..n] of var 1..n: q;
constraint all_different(q);
constraint all_different(i in 1..n)(q[i] + i) /\ all_different(i in 1..n)(q[i] - i);
solve :: int_search(q, input_order, indomain_min) satisfy;
output ["first: \(q[1])\n"];
"#;

/// Runs a command in `scratch`, which is also its home and holds its temporary files.
fn run(scratch: &Scratch, name: &str, arguments: &[&str]) -> Outcome {
    fs::create_dir_all(scratch.path("tmp")).unwrap();
    let mut command = program(name);
    command.args(arguments).current_dir(scratch.path(""));
    command.env("HOME", scratch.path("")).env("TMPDIR", scratch.path("tmp"));
    let outcome = finish(command, "");
    assert_eq!(fs::read_dir(scratch.path("tmp")).unwrap().count(), 0, "files were left behind");
    outcome
}

/// Runs `tallyfd` with these arguments on a model.
fn on_model(model: &str, arguments: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("model.mzn", model);
    run(&scratch, "tallyfd", &[arguments, &["model.mzn"]].concat())
}

#[test]
fn a_count_needs_no_install_and_ignores_the_output_item() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("-my $model;.mzn", QUEENS);
    scratch.write("-8 \"queens\".dzn", "n = 8;");
    scratch.write("six.json", r#"{"n": 6}"#);
    let count = |data: &[&str]| run(&scratch, "tallyfd", &[&["count"], data].concat());
    let outcome = count(&["--", "-my $model;.mzn", "-8 \"queens\".dzn"]);
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.success(), "92\n");
    assert_eq!(count(&["./-my $model;.mzn", "six.json"]).success(), "4\n");
    assert_eq!(count(&["./-my $model;.mzn", "-D", "n = 2 + 3; % $(exit)"]).success(), "10\n");
}

#[test]
fn counts_are_over_the_models_own_variables() {
    if !has_tool("minizinc") {
        return;
    }
    let models = [
        ("var 1..3: x :: add_to_output; var 1..3: y; constraint x <= y;", "3\n"),
        ("var set of 1..5: s; constraint card(s) = 2;", "10\n"),
        ("var opt 0..2: x; var opt 1..2: y; var opt bool: b;", "36\n"),
        (
            "array[1..2] of var opt bool: b; var opt bool: c; constraint absent(c) /\\ b[1] = b[2];",
            "3\n",
        ),
        // Here the value of an absent `b` is tied to `p`.
        (
            "var opt bool: b; var bool: p; var bool: q; constraint [b] = [p | i in 1..1 where q];",
            "4\n",
        ),
        // Its decomposition has Booleans that many solutions leave free.
        (
            "include \"lex_lesseq.mzn\"; array[1..3] of var 0..1: x; array[1..3] of var 0..1: y;
             constraint lex_lesseq(x, y) \\/ x[1] = 2 * y[1] + 1;",
            "52\n",
        ),
        ("var 1..3: x; constraint x > 3;", "0\n"),
    ];
    for (model, count) in models {
        assert_eq!(on_model(model, &["count"]).success(), count, "{model}");
    }
}

#[test]
fn solutions_show_sets_enums_and_variables_that_flattening_fixed() {
    if !has_tool("minizinc") {
        return;
    }
    let model = "enum Colour = {red, green};
        var set of 1..3: s; array[1..2] of var Colour: c; var 4..4: fixed; var opt 1..2: o;
        constraint card(s) = 2 /\\ c[1] > c[2] /\\ absent(o);
        solve maximize sum(i in s)(i);";
    let text = on_model(model, &["solve"]).success();
    assert!(text.starts_with("S = {2, 3}, C = [green, red], Fixed = 4, O = <>\n"), "{text}");
    let json = on_model(model, &["solve", "--json"]).success();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&json["solutions"][0]["Fixed"], &json["objective"]), (&4.into(), &5.into()));

    let model = "enum Place = Room(1..2); var Place: p; var opt bool: b; constraint p = Room(2);";
    let text = on_model(model, &["solve", "--all"]).success();
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["<>", "false", "true"].map(|b| format!("P = Room(2), B = {b}")));

    let all = on_model(QUEENS, &["solve", "--all", "-D", "n = 4"]).success();
    assert_eq!(all, "Q = [2, 4, 1, 3]\nQ = [3, 1, 4, 2]\n");
    let samples = on_model("var 1..2: x; constraint x * x > x;", &["sample", "--limit", "2"]);
    assert_eq!(samples.success(), "X = 2\nX = 2\n");
}

#[test]
fn faults_in_a_model_are_explained() {
    if !has_tool("minizinc") {
        return;
    }
    let faults = [
        ("var 1..3: x;\nconstraint x > y;", "model.mzn:2"),
        ("int: n; var 1..n: x;", "`n' must be defined"),
        ("var 0.0..1.0: f;", "floats are not supported"),
        ("var int: x; constraint x > 0;", "X is unbounded"),
    ];
    for (model, cause) in faults {
        let refusal = on_model(model, &["count"]).refusal();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(tallyfd(&["count", "absent.mzn"]).refusal().contains("absent.mzn"));
}

#[test]
fn after_an_install_minizinc_runs_the_solver() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("queens.mzn", QUEENS);
    scratch.write("best.mzn", "var 1..9: x; constraint x mod 4 = 0; solve maximize x;");
    run(&scratch, "tallyfd", &["minizinc", "install"]).success();
    let solve = |arguments: &[&str]| {
        let outcome = run(&scratch, "minizinc", &[&["--solver", "tallyfd"], arguments].concat());
        assert_eq!(outcome.stderr, "");
        outcome.success()
    };
    assert_eq!(
        solve(&["-a", "queens.mzn", "-D", "n = 4"]),
        "first: 2\n----------\nfirst: 3\n----------\n==========\n"
    );
    assert_eq!(solve(&["queens.mzn", "-D", "n = 3"]), "=====UNSATISFIABLE=====\n");
    let best = solve(&["best.mzn", "-f", "-p", "2", "-r", "1", "-s", "--time-limit", "200000"]);
    assert!(best.contains("x = 8;\n----------\n==========\n"), "{best}");
    assert!(best.contains("%%%mzn-stat: objective=8\n"), "{best}");
}

#[test]
fn an_install_can_go_into_any_folder() {
    let scratch = Scratch::new();
    let folder = scratch.path("new \"solvers\" é");
    tallyfd(&["minizinc", "install", "--dir", &folder]).success();
    let blocked = tallyfd(&["minizinc", "install", "--dir", &scratch.write("file", "")]);
    assert!(blocked.status == Some(1) && blocked.stderr.contains("cannot install"), "{blocked:?}");
    if has_tool("minizinc") {
        let mut command = program("minizinc");
        command.env("MZN_SOLVER_PATH", folder).env("HOME", scratch.path(""));
        command.args(["--solver", "tallyfd", &scratch.write("m.mzn", "var 2..3: x;")]);
        assert_eq!(finish(command, "").success(), "x = 2;\n----------\n");
    }
}

/// Runs `tallyfd` with nothing on the PATH but `scratch`.
fn isolated(scratch: &Scratch, arguments: &[&str]) -> Outcome {
    let mut command = program("tallyfd");
    command.args(arguments).env("PATH", scratch.path(""));
    finish(command, "")
}

#[test]
fn without_minizinc_flatzinc_works_and_a_model_says_what_to_install() {
    let scratch = Scratch::new();
    let flat = scratch.write("m.fzn", "var 1..3: x :: output_var; solve satisfy;");
    assert_eq!(isolated(&scratch, &["count", &flat]).success(), "3\n");
    let outcome = isolated(&scratch, &["count", &scratch.write("m.mzn", "var 1..3: x;")]);
    assert!(outcome.refusal().contains("apt install minizinc"));
}

/// Runs `tallyfd` on a model, with a shell script in the place of `minizinc`.
#[cfg(unix)]
fn with_stand_in(script: &str, arguments: &[&str]) -> Outcome {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    let stand_in = scratch.write("minizinc", format!("#!/bin/sh\nPATH=/bin:/usr/bin\n{script}\n"));
    fs::set_permissions(stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    isolated(&scratch, &[arguments, &[&scratch.write("m.mzn", "")]].concat())
}

#[cfg(unix)]
#[test]
fn a_time_limit_stops_flattening() {
    let outcome = with_stand_in("exec sleep 1000", &["count", "--time-limit", "200ms"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(3), ""), "{outcome:?}");
}

#[cfg(unix)]
#[test]
fn solutions_that_minizinc_cannot_translate_are_still_printed() {
    let script = r#"while [ $# -gt 0 ]; do
        case $1 in
        --fzn) echo 'var 1..2: x :: output_var; solve satisfy;' > "$2" ;;
        --ozn) : > "$2" ;;
        --ozn-file) echo 'syntax error' >&2; exit 1 ;;
        esac
        shift
    done"#;
    let outcome = with_stand_in(script, &["solve", "--all"]);
    assert_eq!(outcome.stderr.matches("syntax error").count(), 1, "{outcome:?}");
    assert_eq!(outcome.success(), "X = 1\nX = 2\n");
}
