//! `marginals`, `count --by` and `count --at-most`

use serde_json::json;
use tallyfd_tests::{Scratch, has_tool, run, tallyfd, tallyfd_with_input};

const ORDERED: &str = "Xs = [X, Y], Xs ins -1..1, X #< Y.";

fn ask(arguments: &[&str]) -> tallyfd_tests::Outcome {
    tallyfd_with_input(arguments, ORDERED)
}

#[test]
fn marginals_are_listed_and_drawn() {
    assert_eq!(ask(&["marginals", "-"]).success(), "X -1 2\nX 0 1\nY 0 1\nY 1 2\n");
    assert_eq!(
        ask(&["marginals", "-", "--json"]).json(0),
        json!({"count": "3", "complete": true,
            "marginals": {"X": {"-1": "2", "0": "1"}, "Y": {"0": "1", "1": "2"}}})
    );
    let map = ask(&["marginals", "-", "--format", "board"]).success();
    assert_eq!(map, "  -1  0  1\nX 67 33  .\nY  . 33 67\n");
    let board = " . 50 50  .\n50  .  . 50\n50  .  . 50\n . 50 50  .\n";
    let boards = run("marginals queens 4 --colours 2 --format board").success();
    assert_eq!(boards, format!("White\n{board}\nBlack\n{board}"));
    assert_eq!(run("marginals queens 4 --format svg").success().matches(">50%<").count(), 8);
    assert_eq!(run("marginals queens 3").success(), "");
}

#[test]
fn the_marginals_of_a_tour_are_its_successors() {
    let names =
        |text: String| -> Vec<_> { text.lines().map(|line| line[..4].to_owned()).collect() };
    let scratch = Scratch::new();
    let file = scratch.write("three.txt", "0 1 2\n3 0 4\n5 6 0\n");
    assert_eq!(names(tallyfd(&["marginals", "tsp", &file]).success()), ["Next"; 6]);
}

#[test]
fn an_expression_is_read_over_the_printed_names() {
    for (by, lines) in [
        ("sum(Xs)", "-1 1\n0 1\n1 1\n"),
        ("-X", "0 1\n1 2\n"),
        ("sum([X, 2*Y]) // Y", "1 1\n2 1\n"),
        ("(X #= 0) + (Y #= 0)", "0 1\n1 2\n"),
    ] {
        assert_eq!(ask(&["count", "-", "--by", by]).success(), lines, "{by}");
    }
    assert_eq!(
        ask(&["count", "-", "--by", "1 // X", "--json"]).json(0),
        json!({"count": "3", "complete": true, "by": {"-1": "2"}})
    );
    for (by, cause) in [
        ("Z", "the model has no Z"),
        ("sum(Zs)", "the model has no Zs"),
        ("Xs", "write sum(Xs)"),
        ("sum(X)", "expected a list"),
        ("X +", "--by:1:"),
    ] {
        assert!(ask(&["count", "-", "--by", by]).refusal().contains(cause), "{by}");
    }
}

#[test]
fn the_options_combine_or_are_refused_by_name() {
    assert_eq!(run("count queens --for n=3..4 --by Q1").success(), "4 2 1\n4 3 1\n");
    assert_eq!(run("count queens 3..5 --at-most 3").success(), "3 0\n4 2\n5 3\n");
    assert_eq!(run("count queens 60 --at-most 2").success(), "2\n");
    assert_eq!(run("count queens 8 --unique --at-most 20").success(), "12\n");
    assert_eq!(run("count queens 8 --unique --at-most 5").success(), "5\n");
    for (line, cause) in [
        ("count queens 8 --by Q1 --at-most 2", "--at-most"),
        ("count queens 8 --by Q1 --estimate", "--estimate"),
        ("count queens 8 --at-most 2 --checkpoint log", "--checkpoint"),
        ("count queens 8 --at-most two", "is not a count"),
        ("marginals queens 8 --unique", "--unique is no option of marginals"),
        ("marginals queens 4..8", "give one size"),
    ] {
        assert!(run(line).refusal().contains(cause), "{line}");
    }
}

#[test]
fn a_stopped_question_gives_no_number() {
    for question in ["marginals", "count --by Q1", "count --at-most 99999999999999999999"] {
        let outcome = run(&format!("{question} queens 28 --time-limit 200ms --json"));
        assert_eq!(outcome.json(3), json!({"count": null, "complete": false}));
    }
}

#[test]
fn the_alternatives_of_a_program_add_up() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    let text = ":- use_module(library(clpfd)).
        p(N, Xs) :- between(1, 2, N), length(Xs, N), Xs ins 1..2, chain(Xs, #<), label(Xs).";
    let file = scratch.write("p.pl", text);
    let ask = |words: &[&str]| tallyfd(&[words, &[&file, "--goal", "p(N, Xs)"]].concat());
    assert_eq!(ask(&["marginals"]).success(), "X1 1 2\nX1 2 1\nN 1 2\nN 2 1\nX2 2 1\n");
    assert_eq!(ask(&["count", "--by", "sum(Xs) - N"]).success(), "0 1\n1 2\n");
    assert!(ask(&["count", "--by", "X2"]).refusal().contains("alternative 1 of 2"));
    assert_eq!(ask(&["count", "--at-most", "2"]).success(), "2\n");
    assert_eq!(ask(&["count", "--at-most", "4"]).success(), "3\n");
}

#[test]
fn a_minizinc_model_keeps_its_own_syntax_and_names() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.write("m.mzn", "var set of 1..2: s; constraint card(s) < 2;");
    assert_eq!(tallyfd(&["count", &file, "--by", "card(s)"]).success(), "0 1\n1 2\n");
    assert_eq!(tallyfd(&["marginals", &file]).success(), "S1 0 2\nS1 1 1\nS2 0 2\nS2 1 1\n");
}

#[test]
fn lines_that_do_not_divide_the_classes_say_so() {
    let varying = run("count queens 6 --unique --by Q1");
    assert!(varying.stderr.contains("add up to 4, and the number of classes is 1"), "{varying:?}");
    assert_eq!(varying.success(), "2 1\n3 1\n4 1\n5 1\n");
    let constant = run("count queens 6 --unique --by sum(Qs)");
    assert_eq!((&*constant.stdout, &*constant.stderr), ("21 1\n", ""));
}
