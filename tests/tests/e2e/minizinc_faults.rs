//! Models that some release of MiniZinc flattens wrongly, or that need a newer one than Debian's.

use tallyfd_tests::{Outcome, Scratch, has_tool, shell, tallyfd};

fn on_model(model: &str, arguments: &[&str]) -> Outcome {
    tallyfd(&[arguments, &[&Scratch::new().write("model.mzn", model)]].concat())
}

fn check(cases: &[(u32, &str)]) {
    for (count, model) in cases.iter().filter(|_| has_tool("minizinc")) {
        assert_eq!(on_model(model, &["count"]).success(), format!("{count}\n"), "{model}");
    }
}

fn is_at_least(minor: u32) -> bool {
    let version = shell("minizinc --version").success();
    let (_, rest) = version.split_once("version 2.").unwrap();
    rest.split('.').next().unwrap().parse::<u32>().unwrap() >= minor
}

#[test]
fn booleans_keep_their_meaning_under_negation() {
    check(&[
        (
            8,
            "var bool: alarm; array[1..3] of var bool: a;
             constraint (sum(i in 1..2)(a[i] -> a[i+1]) >= 1) -> alarm;",
        ),
        (
            0,
            "bool: on = true; bool: off = false; var bool: a; var bool: b; var 1..3: k;
             constraint not (not (a xor on) -> ((b -> a) xor off));",
        ),
        (12, "var bool: b; var 0..2: x; var set of 2..3: s; constraint b = (not (x in s));"),
    ]);
}

#[test]
fn an_undefined_value_falsifies_only_the_nearest_boolean() {
    check(&[
        (
            126,
            "predicate near(var int: p, var int: q) = abs(p - q) <= 1;
             array[1..3] of var 1..3: seat; var 1..3: k; var bool: skip;
             constraint k = 3 \\/ near(seat[k+1], 1);
             constraint k = 3 \\/ skip \\/ near(seat[k+1], 1);",
        ),
        (
            4,
            "predicate small(var int: p) = p < 2; function var int: half(var int: p) = 2 div p;
             var 0..2: k; var bool: skip;
             constraint k = 0 \\/ small(half(k)); constraint k = 0 \\/ skip \\/ small(half(k));",
        ),
        (5, "var 0..2: x; var bool: a; constraint a <- [2, 0, 1][x] * 2 >= x;"),
        (4, "var {1,5}: a; var {1,5}: b; constraint (pow(a - b, -1) * 2 = 2) <-> false;"),
        (1, "var {-1, 2}: a; constraint pow(a, -1) = -1;"),
        (3, "var -3..3: x; int: k = -1; constraint x <= pow(k, -1);"),
        (3, "int: k = pow(-1, 2 - 3); var k..1: x;"),
        (4, "float: root = pow(9.0, 0.5); var 1..round(root) + pow(2, 0): x;"),
        (5, "var -3..9: x; int: k = -1; constraint x <= k ^ (-2) + 2 ^ (-1) /\\ x < 2 ^ 62;"),
    ]);
}

#[test]
fn a_scaled_value_stays_undefined_where_its_bounds_decide() {
    check(&[
        (8, "var 0..3: i; array[1..2] of var 1..2: a; constraint not (2 * a[i] > 1);"),
        (1, "var 0..3: i; constraint not (2 * (3 div i) >= 0);"),
        (7, "var set of 1..2: s; var bool: b; constraint 2 * max(s) >= 0 \\/ b;"),
        (6, "enum E = {A, B}; var 0..3: i; var bool: b; constraint 2 * to_enum(E, i) >= 0 \\/ b;"),
    ]);
}

#[test]
fn a_negated_let_keeps_its_constraints() {
    for (count, around) in [
        (6, "not (#)"),
        (6, "(#) -> false"),
        (6, "(#) = false"),
        (3, "not exists([#, b])"),
        (3, "not b; constraint (#) <-> b"),
    ] {
        let rule = around.replace('#', "let { constraint i > 1 } in i > 2");
        check(&[(count, &format!("var 0..3: i; var bool: b; constraint {rule};"))]);
    }
}

#[test]
fn a_let_of_any_type_keeps_its_constraints_to_itself() {
    for (count, rule) in [
        (6, "not forall(let { constraint i < 3 } in [b, i > 0])"),
        (7, "i = 3 \\/ exists(let { constraint i < 3 } in [b, i > 0])"),
        (4, "not (sum(let { constraint i < 3 } in [i, i]) > 1)"),
        (6, "not (i in (let { constraint b } in 1..2))"),
        (6, "not ((let { constraint b } in 2) > i)"),
        (4, "forall(k in 0..3 where not (let { constraint k > 0 } in k < 3))(i != k)"),
    ] {
        check(&[(count, &format!("var 0..3: i; var bool: b; constraint {rule};"))]);
    }
}

#[test]
fn an_undefined_value_is_in_no_set() {
    if !has_tool("minizinc") {
        return;
    }
    let model = |rule| format!("var 0..3: i; array[1..2] of var 1..2: a;\nconstraint {rule};");
    check(&[
        (8, &model("not (a[i] in 0..2)")),
        (12, &model("a[i] + 1 in 1..9 \\/ i = 3")),
        (4, &model("3 div i in 0..9 -> false")),
        (8, &model("not ({a[i]} subset 0..2)")),
    ]);
    let by = on_model(&model("true"), &["count", "--by", "a[i] in 1..2"]);
    assert_eq!(by.success(), "0 8\n1 8\n");
    let why = on_model(&model("a[i] in 1..2;\nconstraint i = 0"), &["why"]).success();
    assert!(why.contains("model.mzn:2: a[i] in 1..2\n"), "{why}");
}

#[test]
fn expressions_data_and_included_files_are_cured_too() {
    if !has_tool("minizinc") {
        return;
    }
    let model = "var 0..3: i; array[1..2] of var 1..2: a;";
    let by = |expression| on_model(model, &["count", "--by", expression]);
    assert_eq!(by("2 * a[i] > 1").success(), "0 8\n1 8\n");
    assert_eq!(by("0 * a[i]").success(), "0 8\n");
    assert_eq!(by("pow(-1, -1)").success(), "-1 16\n");
    assert!(by("a[i] - a[i]").refusal().contains("a value and itself"));

    let scratch = Scratch::new();
    scratch.write("power.mzn", "int: k; var k..1: x;");
    scratch.write("k.dzn", "k = (-1) ^ (-1);");
    for data in ["k.dzn", "-D 'k = (-1) ^ (-1)'"] {
        let counted = scratch.shell(&format!("tallyfd count power.mzn {data}"));
        assert_eq!((&*counted.stdout, &*counted.stderr), ("3\n", ""));
    }

    let factor = "include \"tallyfd_weights.mzn\"; predicate w(var int: x) = weight(x, [2, 3]);";
    let path = scratch.write("factor.mzn", factor);
    let twice = format!("include {path:?}; var 1..2: x; constraint w(x); constraint w(x);");
    assert_eq!(on_model(&twice, &["count"]).success(), "13\n");
}

#[test]
fn options_count_right() {
    check(&[
        (
            16,
            "array[1..2] of var opt 1..1: a; var 0..2: i; var bool: b;
             constraint b \\/ absent(a[i]);",
        ),
        (
            40,
            "var 1..4: seat; array[1..4] of var opt 7..7: coat;
             constraint exists(step in {-1, 1})(seat + step in 1..4 /\\ absent(coat[seat + step]));",
        ),
        (3, "var opt 0..1: p; var opt 1..2: o; constraint occurs(p); constraint o ~= p;"),
        (
            13,
            "include \"inverse.mzn\";
             array[1..2] of var opt 1..3: seat; array[1..3] of var opt 1..2: guest;
             constraint inverse(seat, guest);",
        ),
        (21, "array[1..3] of var opt bool: vote; constraint vote[1] = true -> vote[3] = true;"),
    ]);
}

#[test]
fn what_has_no_cure_is_refused() {
    if !has_tool("minizinc") {
        return;
    }
    let empty = "int: n = 0; var opt 1..n: pick; var bool: b;";
    if is_at_least(7) {
        check(&[(2, empty)]);
    } else {
        assert!(on_model(empty, &["count"]).refusal().contains("MiniZinc 2.7.0 mends"));
    }
    let options =
        "var opt 1..2: o; var opt 0..1: p; var opt bool: q; var opt bool: r; var bool: a;";
    for negated in ["o > p -> a", "(q \\/ r) -> a"] {
        let refusal = on_model(&format!("{options}\nconstraint {negated};"), &["count"]).refusal();
        assert!(refusal.contains("Here it is at model.mzn:2:"), "{refusal}");
    }
    // The WebAssembly build has no library to mark the second use in.
    if !is_at_least(7) {
        for twice in ["(a -> o <= p) /\\ (o > p -> a)", "(q \\/ r) -> (q \\/ r)"] {
            let outcome = on_model(&format!("{options}\nconstraint {twice};"), &["count"]);
            assert!(outcome.refusal().contains("Here it is at model.mzn:2:"), "{twice}");
        }
    }
    for value in ["a[i]", "(6 div i)"] {
        let model = format!(
            "var 0..3: i; array[1..2] of int: a = [5, 7]; constraint {value} - {value} = 0;"
        );
        assert!(on_model(&model, &["count"]).refusal().contains("a value and itself"));
    }
    check(&[(1, "var 0..3: i; array[1..2] of int: a = [5, 7]; constraint 2 * a[i] - a[i] = 5;")]);
    check(&[(153, &format!("{options} constraint a -> o > p;"))]);
}

#[test]
fn connectivity_can_be_negated() {
    check(&[(
        294,
        "include \"connected.mzn\";
         array[int] of int: a = [1, 2, 4, 5, 7, 8, 1, 2, 3, 4, 5, 6];
         array[int] of int: b = [2, 3, 5, 6, 8, 9, 4, 5, 6, 7, 8, 9];
         array[1..9] of var bool: on;
         constraint not connected(a, b, on, [on[a[e]] /\\ on[b[e]] | e in 1..12]);",
    )]);
}

#[test]
fn aliases_records_and_tuples_count_what_they_hold() {
    if !has_tool("minizinc") || !is_at_least(7) {
        return;
    }
    let hidden = "var 1..3: x :: no_output; var int: h :: output = x div 2;";
    check(&[
        (
            6,
            "type D = var 1..3; var 1..2: z;
             array[1..2] of D: y = [if i = 1 then 1 else _ endif | i in 1..2];",
        ),
        (
            2,
            "var 1..2: z; var 1..2: w :: no_output;
             array[1..2] of var int: y = [w | i in 1..2, _ = i + 1];",
        ),
        (4, &format!("record(var 1..2: a): r; {hidden}")),
        (72, &format!("array[1..2] of tuple(var bool, var opt 1..2): t; {hidden}")),
        (2, "record(var 1..2: a, var 1..3: b): r :: no_output; var int: h :: output = r.a;"),
    ]);
    let solved = on_model("record(var 2..2: c, var 1..1: e): p;", &["solve"]).success();
    assert_eq!(solved, "P = (c: 2, e: 1)\n");
}
