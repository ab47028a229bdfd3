//! The solver library, through the real `minizinc`, against MiniZinc's own decompositions.

use tallyfd_tests::{Scratch, finish, has_tool, program, tallyfd};

/// Flattens with `configuration`, and gives the FlatZinc and its count.
fn flatten_and_count(scratch: &Scratch, configuration: &str, model: &str) -> (String, String) {
    let flat = scratch.path("flat.fzn");
    let mut command = program("minizinc");
    command.args(["-c", "--solver", configuration, "--output-mode", "dzn", "--no-output-ozn"]);
    command.args(["--fzn", &flat, model]);
    let outcome = finish(command, "");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    (std::fs::read_to_string(&flat).unwrap(), tallyfd(&["count", &flat]).success())
}

/// Checks that each constraint stays whole under its name, and that all have the standard's count.
///
/// Each gets variables of its own, so that one flattening does, and the count is their product.
fn check(cases: &[(&str, &str)]) {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    tallyfd(&["minizinc", "install", "--dir", &scratch.path("")]).success();
    let plain = r#"{"id": "plain", "name": "plain", "version": "1", "executable": "fzn-tallyfd"}"#;
    let mut model = String::from("include \"globals.mzn\"; include \"nosets.mzn\";\n");
    for (at, (_, constraint)) in cases.iter().enumerate() {
        model += &format!(
            "array[0..3] of var 0..3: x{at}; array[1..2] of var 0..2: y{at};
             array[1..2] of var bool: b{at};
             constraint let {{ any: x = x{at}; any: y = y{at}; any: b = b{at} }} in {constraint};\n"
        );
    }
    let model = scratch.write("model.mzn", model);
    let (flat, count) = flatten_and_count(&scratch, &scratch.path("tallyfd.msc"), &model);
    for (name, constraint) in cases {
        assert!(flat.contains(&format!("constraint {name}(")), "{constraint} gives\n{flat}");
    }
    assert_ne!(count, "0\n");
    assert_eq!(count, flatten_and_count(&scratch, &scratch.write("plain.msc", plain), &model).1);
}

#[test]
fn permutations_keep_their_index_sets() {
    check(&[
        ("fzn_all_different_int", "all_different(x)"),
        ("tallyfd_circuit", "circuit(x) /\\ x[0] < x[2]"),
        ("tallyfd_inverse", "inverse(y, array1d(0..1, [x[0], x[3]])) /\\ y[1] <= x[1]"),
    ]);
}

#[test]
fn tables_and_automata() {
    check(&[
        ("tallyfd_table", "table(y, [| 0, 1 | 2, 2 | 5, 1 |])"),
        ("tallyfd_table", "table(b, [| true, false | true, true |])"),
        ("tallyfd_table_reif", "(b[1] \\/ table(y, [| 0, 1 | 2, 2 |]))"),
        ("tallyfd_regular", "regular(x, 2, 2, [| 1, 2 | 1, 0 |], 1, {1})"),
        ("tallyfd_regular", "regular(x, 2, 0..1, array2d(1..2, 0..1, [1, 2, 1, 0]), 2, 1..2)"),
        ("tallyfd_regular", "regular(x, \"1* 2 (1 | 3)*\")"),
        ("tallyfd_regular_nfa", "regular_nfa(x, 2, 2, [| {1, 2}, {1} | {}, {2} |], 1, {2})"),
    ]);
}

#[test]
fn scheduling_allows_tasks_of_no_length() {
    check(&[
        ("tallyfd_cumulative", "cumulative(array1d(x), [2, y[1], 1, 0], [1, 2, y[2], 9], 3)"),
        ("tallyfd_cumulative", "cumulative(array1d(x), [2, 2, 1, 1], [1, 1, 2, 1], y[1] + 1)"),
        ("fzn_disjunctive", "disjunctive(array1d(x), [2, 0, y[1], y[2]])"),
        ("fzn_disjunctive_strict", "disjunctive_strict(array1d(x), [2, 0, 1, y[1]])"),
        ("int_lin_le_reif", "(b[1] -> cumulative(y, [2, 2], [1, 2], x[0]))"),
    ]);
}

#[test]
fn cardinalities_and_counts() {
    check(&[
        ("fzn_global_cardinality", "global_cardinality(x, [0, 2], y)"),
        ("fzn_global_cardinality_closed", "global_cardinality_closed(x, [0, 2], [y[1], y[2] + 1])"),
        ("fzn_global_cardinality_low_up", "global_cardinality(x, [1, 3], [1, 0], [2, 1])"),
        (
            "fzn_global_cardinality_low_up_closed",
            "global_cardinality_closed(x, [1, 3], [1, 0], [4, 1])",
        ),
        ("fzn_count_eq", "count_eq(x, y[1], y[2])"),
        ("fzn_count_neq", "count_neq(x, y[1], y[2])"),
        ("fzn_count_leq", "count_leq(x, y[1], y[2])"),
        ("fzn_count_lt", "count_lt(x, 1, y[2] + 1)"),
        ("fzn_count_geq", "count_geq(x, y[1], 2)"),
        ("fzn_count_gt", "count_gt(x, y[1], y[2])"),
    ]);
}

#[test]
fn orders_and_extremes() {
    check(&[
        ("fzn_lex_less_int", "lex_less(x, y)"),
        ("fzn_lex_lesseq_int", "lex_lesseq(y, x)"),
        ("fzn_lex_less_bool", "lex_less(b, [x[0] = 1, x[1] = 1])"),
        ("fzn_lex_lesseq_bool", "lex_greatereq(b, [x[0] = 1, x[1] > 1])"),
        ("array_int_maximum", "maximum(y[1], x)"),
        ("array_int_minimum", "minimum(y[1], x)"),
    ]);
}
