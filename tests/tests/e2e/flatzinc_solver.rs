//! `fzn-tallyfd`: the flags and markers of the FlatZinc specification.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use tallyfd_tests::{Outcome, Scratch, finish, program, shell};

const THREE: &str = "var 1..3: x :: output_var; solve satisfy;";
const CLIMB: &str = "var 1..3: x :: output_var;
    solve :: int_search([x], input_order, indomain_min, complete) maximize x;";

fn run(flags: &[&str], text: &str) -> Outcome {
    let mut command = program("fzn-tallyfd");
    command.args(flags).arg("-");
    finish(command, text)
}

fn solutions(values: &[u8]) -> String {
    values.iter().map(|x| format!("x = {x};\n----------\n")).collect()
}

/// `x = 1` is easy, but `x = 2` asks for a subset of 64 huge weights with a given sum.
fn hard(least: u8, goal: &str) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let weights: Vec<_> = (0..64).map(|_| rng.i64(1 << 54..1 << 55)).collect();
    let half = weights.iter().sum::<i64>() / 2;
    let declarations: String = (0..64).map(|i| format!("var 0..1: b{i};\n")).collect();
    let bits: String = (0..64).map(|i| format!("b{i}, ")).collect();
    let weights: String = weights.iter().map(|weight| format!("{weight}, ")).collect();
    format!(
        "var {least}..2: x :: output_var; {declarations}
         constraint int_lin_eq([{weights} -{half}], [{bits} x], -{half});
         solve :: int_search([x], input_order, indomain_min, complete) {goal};"
    )
}

#[test]
fn satisfaction_prints_as_many_solutions_as_asked() {
    let all = solutions(&[1, 2, 3]) + "==========\n";
    assert_eq!(run(&[], THREE).success(), solutions(&[1]));
    assert_eq!(run(&["-n", "2"], THREE).success(), solutions(&[1, 2]));
    assert_eq!(run(&["-a", "-n", "2"], THREE).success(), solutions(&[1, 2]));
    for flags in
        [&["-a"][..], &["-n", "9"], &["-n", "0"], &["-a", "-f", "-p", "2", "-r", "-7", "-t", "0"]]
    {
        assert_eq!(run(flags, THREE).success(), all, "{flags:?}");
    }
}

#[test]
fn optimisation_prints_the_best_or_every_improvement() {
    assert_eq!(run(&[], CLIMB).success(), solutions(&[3]) + "==========\n");
    assert_eq!(run(&["-f"], CLIMB).success(), solutions(&[3]) + "==========\n");
    for flag in ["-a", "-i"] {
        assert_eq!(run(&[flag], CLIMB).success(), solutions(&[1, 2, 3]) + "==========\n");
    }
}

#[test]
fn no_solution_and_no_variable() {
    for goal in ["satisfy", "minimize x"] {
        let text = format!("var 1..3: x; constraint int_lt(x, 1); solve {goal};");
        assert_eq!(run(&[], &text).success(), "=====UNSATISFIABLE=====\n");
    }
    assert_eq!(run(&["-a"], "solve satisfy;").success(), "----------\n==========\n");
}

#[test]
fn statistics_are_comments_and_the_log_is_on_standard_error() {
    let outcome = run(&["-s", "-v"], CLIMB);
    assert!(outcome.stderr.contains("% objective 3 after"), "{outcome:?}");
    let stdout = outcome.success();
    let block = stdout.strip_prefix(&(solutions(&[3]) + "==========\n")).unwrap();
    let block = block.strip_suffix("%%%mzn-stat-end\n").unwrap();
    let pairs = block.lines().map(|line| line.strip_prefix("%%%mzn-stat: ")?.split_once('='));
    let pairs: Vec<_> = pairs.map(Option::unwrap).collect();
    assert!(pairs.iter().all(|pair| pair.1.parse::<f64>().is_ok()), "{pairs:?}");
    assert!(pairs.contains(&("objective", "3")) && pairs.contains(&("objectiveBound", "3")));
    for name in ["nodes", "failures", "initTime", "solveTime"] {
        assert!(pairs.iter().any(|pair| pair.0 == name), "{name}");
    }
}

#[test]
fn the_seed_decides_random_choices() {
    let text = "var 1..50: x :: output_var;
        solve :: int_search([x], input_order, indomain_random, complete) satisfy;";
    let [first, again, other] =
        ["1", "1", "2"].map(|seed| run(&["-a", "-r", seed], text).success());
    assert_eq!(first, again);
    assert_ne!(first, other);
    assert_eq!(other.matches("x = ").count(), 50);
}

#[test]
fn a_time_limit_with_no_solution_is_unknown() {
    assert_eq!(run(&["-t", "100"], &hard(2, "satisfy")).success(), "=====UNKNOWN=====\n");
}

/// Sends SIGTERM after the first solution has been found, and gives standard output.
fn terminated(flags: &[&str], goal: &str) -> String {
    let scratch = Scratch::new();
    let mut command = program("fzn-tallyfd");
    command.args(flags).arg(scratch.write("hard.fzn", hard(1, goal)));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    let mut text = String::new();
    if flags.contains(&"-v") {
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().starts_with("% objective 1")));
    } else {
        stdout.read_line(&mut text).unwrap();
    }
    shell(&format!("kill -TERM {}", child.id())).success();
    stdout.read_to_string(&mut text).unwrap();
    assert!(child.wait().unwrap().success());
    text
}

#[test]
fn sigterm_prints_the_best_solution_and_claims_no_proof() {
    assert_eq!(terminated(&["-v"], "maximize x"), solutions(&[1]));
}

#[test]
fn solutions_appear_while_the_search_goes_on() {
    assert_eq!(terminated(&["-a"], "satisfy"), solutions(&[1]));
    assert_eq!(terminated(&["-i"], "maximize x"), solutions(&[1]));
}

#[test]
fn an_unbounded_variable_gives_solutions_but_no_false_proof() {
    let x = "var int: x :: output_var;";
    let outcome = run(&[], &format!("{x} constraint int_lt(5000, x); solve satisfy;"));
    assert!(outcome.stderr.contains("X is unbounded"), "{outcome:?}");
    assert_eq!(outcome.success(), "x = 5001;\n----------\n");
    let all = run(&["-a"], &format!("{x} constraint int_lt(999, x); solve satisfy;"));
    assert_eq!(all.success(), "x = 1000;\n----------\n");
    let far = run(&[], &format!("{x} constraint int_lt(5000000000, x); solve satisfy;"));
    assert_eq!(far.success(), "=====UNKNOWN=====\n");
    // Beating the first solution bounds `x`, and the optimum lies outside the values tried first.
    let least = run(&[], &format!("{x} constraint int_le(-1002, x); solve minimize x;"));
    assert_eq!(least.success(), "x = -1002;\n----------\n==========\n");
    let endless = run(&[], &format!("{x} solve maximize x;"));
    assert_eq!(endless.success(), "x = 2000000000;\n----------\n");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let text = "var 1..1000000000000: x :: output_var; solve satisfy;";
    let outcome = shell(&format!("echo '{text}' | fzn-tallyfd -a - | head -1"));
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.success(), "x = 1;\n");
}

#[test]
fn bad_input_gets_its_line_and_status_2() {
    let refusal = run(&[], "var 1..3: x;\nvar 0.0..1.0: f;\nsolve satisfy;").refusal();
    assert!(refusal.contains(":2:1: floats are not supported"), "{refusal}");
    assert!(run(&["-n", "many"], THREE).refusal().contains("many"));
}
