//! Weights and what-if questions, on each kind of model.

use serde_json::json;
use tallyfd_tests::{Outcome, Scratch, has_tool};

/// Its solutions are 1 2, 1 3 and 2 3, and weigh 1/2, 3/2 and 3/4.
const TEXT: &str = "Vs = [X, Y], Vs ins 1..3, X #< Y,
    weight([X], [[1, 0.5], [2, 25e-2]]), weight([Y], [[3, 6/2]]).";

const PROGRAM: &str = "coin(C) :- C in 0..1, weight([C], [[1, 3]]).
    either(X) :- X in 1..2, weight([X], [[1, 1r2], [2, 0.25]]).
    either(X) :- X = 3, weight([X], [[3, 7/3]]).
    either(4).";

fn on(name: &str, model: &str, line: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write(name, model);
    scratch.shell(&line.replace("{}", name))
}

#[track_caller]
fn check(name: &str, model: &str, cases: &[(&str, &str)]) {
    for (arguments, answer) in cases {
        let printed = on(name, model, &format!("tallyfd {arguments}")).success();
        assert_eq!(printed.trim_end().replace('\n', "; "), *answer, "{arguments}");
    }
}

#[test]
fn every_question_honours_the_weights() {
    let cases = [
        ("count {}", "11/4"),
        ("count {} --float", "2.75000000000e0"),
        ("show {} | tallyfd count -", "11/4"),
        ("count {} --format mcc | tail -1", "c s exact arb frac 11/4"),
        ("count {} --by X --by 'Y - X'", "1 1 1/2; 1 2 3/2; 2 1 3/4"),
        ("count {} --by Y --shares", "2 2/11; 3 9/11"),
        ("marginals {}", "X 1 2; X 2 3/4; Y 2 1/2; Y 3 9/4"),
        ("marginals {} --of Y --shares", "Y 2 2/11; Y 3 9/11"),
        ("marginals {} --of X --format board | tail -1 | xargs", "X 73 27"),
        ("mean {} --of 'sum(Vs)'", "45/11"),
        ("mean {} --of 'X #= 1' --assume 'Y #= 3'", "2/3"),
        ("solve {} --likeliest", "Vs = [1, 3]; % weight 3/2"),
        ("sample {} --limit 50 --assume 'X #> 1' | uniq", "Vs = [2, 3]"),
    ];
    check("m.pl", TEXT, &cases);
    let best = TEXT.replace("]]).", "]]), labeling([max(Y)], Vs).");
    check("m.pl", &best, &[("count {} --optimal", "9/4"), ("mean {} --of X --optimal", "4/3")]);
}

#[test]
fn json_has_the_same_figures() {
    let answer = |line: &str| on("m.pl", TEXT, &format!("tallyfd {line} --json")).json(0);
    let by = json!({"1": {"2": "2/11", "3": "6/11"}, "2": {"3": "3/11"}});
    let table = json!({"count": "11/4", "complete": true, "by": by});
    assert_eq!(answer("count {} --by X --by Y --shares"), table);
    assert_eq!(answer("mean {} --of X"), json!({"mean": "14/11", "complete": true}));
    assert_eq!(answer("solve {} --likeliest")["weight"], "3/2");
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    for (arguments, cause) in [
        ("count {} --estimate", "--estimate"),
        ("count {} --at-most 2", "--at-most"),
        ("count {} --unique", "--unique"),
        ("count {} --shares", "--by"),
        ("count {} --by '1 // (X - 1)' --shares", "does not determine"),
        ("mean {} --of '1 // (X - 1)'", "does not determine"),
        ("mean {} --of X --assume 'X #> 2'", "no mean"),
        ("marginals {} --shares --assume 'X #> 2'", "--shares"),
        ("marginals {} --of Z", "\"Z\""),
        ("solve {} --likeliest --all", "--all"),
        ("solve {} --float", "--likeliest"),
        ("why {} --assume 'Z #= 1'", "--assume:1:1: the model has no Z"),
    ] {
        let message = on("m.pl", TEXT, &format!("tallyfd {arguments}")).refusal();
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    for (goals, command, cause) in [
        ("weight([X], [[1, -0.5]])", "count", "negative"),
        ("weight([X], [[1, 1/0]])", "count", "divides by zero"),
        ("weight([X], [[1, 2], [1, 3]])", "count", "repeated"),
        ("weight([X], [[1]])", "count", "2 items, not 1"),
        ("weight([X], [[0.5, 1]])", "count", "0.5, which only a weight can be"),
        ("_H in 0..1, weight([_H], [[1, 2]])", "count", "don't determine"),
        ("weight([X], [[0, 0], [1, 0]])", "sample", "weighs 0"),
    ] {
        let model = format!("X in 0..1, {goals}.");
        let message = on("m.pl", &model, &format!("tallyfd {command} m.pl")).refusal();
        assert!(message.contains(cause), "{goals}: {message}");
    }
}

#[test]
fn an_assumption_reaches_every_command() {
    let cases = [
        ("count queens 5..6 --assume 'Q1 #= 2'", "5 2; 6 1"),
        ("mean queens 4..5 --of Q1 --assume 'Q1 #> 2'", "4 3; 5 4"),
        ("count queens 4 --assume 'Qs ins 1..3.'", "0"),
        ("solve queens 4 --assume 'Q1 #= 3'", "Qs = [3, 1, 4, 2]"),
        ("count {} --assume 'sum(Vs, #>, 3), X #= 1'", "3/2"),
        ("show {} --assume 'X #= 2' | tallyfd count -", "3/4"),
        ("why {} --assume 'Y #= 1' | grep -c 'Y #= 1'", "1"),
        ("tree {} --assume 'X #= 2' | grep -c solution", "1"),
    ];
    check("m.pl", TEXT, &cases);
}

#[test]
fn logs_hold_weights_and_assumptions() {
    let shards = "count {} --checkpoint 1.log --shard 1/2 2> notes &&
        tallyfd count {} --checkpoint 2.log --shard 2/2 2> notes && tallyfd merge 1.log 2.log";
    let twice = "count {} --assume 'X #= 2' --checkpoint log && tallyfd count {} --checkpoint log";
    let resumed = format!("{twice} --assume 'X #= 2'");
    let decimal = format!("{shards} --float");
    check("m.pl", TEXT, &[(shards, "11/4"), (&decimal, "2.75000000000e0"), (&resumed, "3/4; 3/4")]);
    let other = on("m.pl", TEXT, &format!("tallyfd {}", twice.replace("&&", "> total &&")));
    assert!(other.refusal().contains("another model"));
}

#[test]
fn a_program_weighs_its_alternatives() {
    if !has_tool("swipl") {
        return;
    }
    let cases = [
        ("count {} --goal 'either(X)'", "49/12"),
        ("count {} --goal 'either(X)' --checkpoint log && tallyfd merge log", "49/12; 49/12"),
        ("marginals {} --goal 'either(X)'", "X 1 1/2; X 2 1/4; X 3 7/3; X 4 1"),
        ("mean {} --goal 'either(X)' --of X --assume 'X #> 1'", "138/43"),
        ("solve {} --goal 'either(X)' --likeliest", "X = 3; % weight 7/3"),
        ("solve {} --goal 'either(X)' --assume 'X #= 4'", "X = 4"),
        ("count {} --goal 'length(Cs, N), maplist(coin, Cs)' --for n=1..2", "1 4; 2 16"),
        ("count {} --goal 'coin(A), coin(A)'", "10"),
        ("count {} --goal 'coin(A), coin(B), A = 1, B = 1'", "9"),
        ("count {} --goal 'A in 0..1, label([A]), coin(A)'", "4"),
        ("count {} --goal 'findall(C, (between(1, 2, _), coin(C)), Cs)'", "16"),
        (
            "count {} --goal 'findall(C, (between(1, 2, _), coin(C)), Cs), label(Cs), msort(Cs, _)'",
            "16",
        ),
    ];
    check("m.pl", PROGRAM, &cases);
    check("m.pl", "weight(a, 2). weight(b, 5).", &[("count {} --goal 'weight(I, W)'", "2")]);

    let line = "tallyfd sample {} --goal 'either(X)' --limit 4900 --seed 1";
    let samples = on("m.pl", PROGRAM, line).success();
    for (value, expected) in [(1, 600), (2, 300), (3, 2800), (4, 1200)] {
        let drawn = samples.matches(&format!("X = {value}\n")).count();
        assert!(drawn.abs_diff(expected) < 150, "{value} was drawn {drawn} times");
    }
}

#[test]
fn minizinc_keeps_every_factor() {
    if !has_tool("minizinc") {
        return;
    }
    let model = r#"include "tallyfd_weights.mzn"; array[1..2] of var 1..2: d;
        predicate loaded(var int: x) = weight(x, [0.07, 3]);
        constraint forall(x in d)(loaded(x));
        constraint weight(d[1], d[2], [|1, 0|2, 1|]) /\ weight(d, [|1, 1|], [100]);"#;
    let cases = [
        ("count {}", "991/100"),
        ("count {} --assume 'd[1] = 2' --assume 'd[2] = 2'", "9"),
        ("count {} --assume 'd[1] = d[2]'", "949/100"),
        ("count {} --by 'd[1]' --by 'd[2]'", "1 1 49/100; 2 1 21/50; 2 2 9"),
        ("mean {} --of 'sum(d) = 4'", "900/991"),
        ("marginals {} --of D2", "D2 1 91/100; D2 2 9"),
        ("why {} --assume 'd[1] < d[2]' --assume 'd[1] > d[2]' | grep -c assumption", "2"),
        ("solve {} --likeliest", "D = [2, 2]; % weight 9"),
    ];
    check("m.mzn", model, &cases);
    let conditional = format!("{model} constraint d[1] = 1 -> loaded(d[2]);");
    assert!(on("m.mzn", &conditional, "tallyfd count {}").refusal().contains("condition"));
}

#[test]
fn a_sum_in_rust_ranks_the_solutions_of_all_its_alternatives() {
    let models = ["1..2", "2..4", "4..4"].map(|domain| {
        let text = format!("X in {domain}, weight([X], [[4, 1/3]]), labeling([max(X)], [X]).");
        cp_formats::clpfd::read(&text).unwrap()
    });
    let sum: cp_core::Alternatives = models.iter().map(cp_core::Model::solver).collect();
    let listed =
        sum.solutions().map(Result::unwrap).map(|(place, own)| (own.objectives()[0], place));
    assert_eq!(Vec::from_iter(listed), [(4, 1), (4, 2), (3, 1), (2, 0), (2, 1), (1, 0)]);
    assert_eq!(sum.best().unwrap(), [1, 2]);
    assert_eq!(sum.weighted_count().unwrap().to_string(), "14/3");
    assert_eq!(sum.optimal().unwrap().weighted_count().unwrap().to_string(), "2/3");
    assert!(sum.count().is_err());
}
