//! Printed models in real SWI-Prolog.

use super::random::random_model;
use super::{cases, read};
use cp_core::testing::brute_force;
use tallyfd_tests::{Scratch, finish, has_tool};

fn swipl(source: &str, goal: &str, input: &str) -> String {
    let scratch = Scratch::new();
    let mut command = std::process::Command::new("swipl");
    command.args(["-q", "-g", goal, "-t", "halt", &scratch.write("program.pl", source)]);
    finish(command, input).success()
}

/// What SWI-Prolog counts for each text, or the error that it throws.
pub(super) fn prolog_counts(texts: &[String]) -> Vec<String> {
    let output = swipl(include_str!("count.pl"), "main", &texts.concat());
    assert_eq!(output.lines().count(), texts.len(), "{output}");
    output.lines().map(Into::into).collect()
}

#[test]
fn prolog_counts_printed_models_as_brute_force_does() {
    if !has_tool("swipl") {
        return;
    }
    let (mut texts, mut expected) = (Vec::new(), Vec::new());
    for model in (0..200).map(|seed| random_model(seed, true)) {
        texts.extend([model.to_string(), model.solver().propagated().unwrap()]);
        expected.extend([brute_force(&model).len(); 2]);
    }
    for ((text, expected), counted) in texts.iter().zip(expected).zip(prolog_counts(&texts)) {
        assert_eq!(counted, expected.to_string(), "\n{text}");
    }
}

#[test]
fn prolog_runs_the_printed_cases() {
    if !has_tool("swipl") {
        return;
    }
    // SWI-Prolog 9.0.4 miscounts three, creeps through the next one's domains, and has no graphs
    // or weights.
    let beyond = [
        "negated-division",
        "power-zero-to-neg",
        "tuples-same-var",
        "less-than-cycle",
        "0.2-graphs",
        "0.3-digraphs",
        "0.3-weights",
    ];
    let mut goals = [cases::goals("clpfd"), cases::goals("printed")].concat();
    goals.retain(|(name, ..)| !beyond.iter().any(|start| name.starts_with(start)));
    let texts: Vec<_> = goals.iter().map(|(_, text, _)| read(text).to_string()).collect();
    for ((name, _, expected), counted) in goals.iter().zip(prolog_counts(&texts)) {
        assert_eq!(counted, *expected, "{name}");
    }
}
