//! A Rust model on the command line, through the `superqueens` example.

use tallyfd_tests::{Outcome, Scratch};

fn superqueens(line: &str) -> Outcome {
    Scratch::new().shell(&format!("superqueens {line}"))
}

#[test]
fn it_has_ranges_classes_and_the_other_questions() {
    for (line, answer) in [
        ("count superqueens --for n=9..11", "9 0\n10 4\n11 44\n"),
        ("count superqueens 10..12 --unique", "10 1\n11 6\n12 22\n"),
        ("count superqueens 10 --by Q1", "3 1\n4 1\n7 1\n8 1\n"),
        ("show superqueens 11 | tallyfd count -", "44\n"),
        ("count queens 6", "4\n"),
    ] {
        assert_eq!(superqueens(line).success(), answer, "{line}");
    }
    assert!(superqueens("why superqueens 4").success().contains("abs("));
}

#[test]
fn its_help_and_its_refusals_name_it() {
    assert!(superqueens("--help").success().contains("superqueens  N queens that also"));
    let help = superqueens("count superqueens --help").success();
    assert!(help.contains("Usage: superqueens count superqueens [OPTIONS] [N]"), "{help}");
    for (line, cause) in [
        ("count superqueens", "give a size"),
        ("count superqueens 1001", "past the limit of 1000"),
        ("count superqeens 8", "did you mean 'superqueens'?"),
    ] {
        assert!(superqueens(line).refusal().contains(cause), "{line}");
    }
}

#[test]
fn its_logs_merge_but_do_not_vouch_for_its_code() {
    let scratch = Scratch::new();
    let shards =
        "for i in 1 2; do superqueens count superqueens 11 --shard $i/2 --checkpoint $i; done";
    assert_eq!(scratch.shell(&format!("{shards}; tallyfd merge 1 2")).success(), "44\n");
    assert!(!scratch.shell("head -1 1").success().contains("\"inputs\""));
}
