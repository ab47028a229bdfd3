//! A MiniZinc count is over what the user meant, or is refused.

use std::fs;
use tallyfd_tests::{Outcome, Scratch, has_tool, tallyfd, tallyfd_with_input};

fn on_model(model: impl AsRef<[u8]>, arguments: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    tallyfd(&[arguments, &[&scratch.write("model.mzn", model)]].concat())
}

/// Checks that each model has this count, and lists as many different solutions, with no warning.
fn check(cases: &[(usize, &str)]) {
    if !has_tool("minizinc") {
        return;
    }
    for &(count, model) in cases {
        assert_eq!(on_model(model, &["count"]).success(), format!("{count}\n"), "{model}");
        let shown = on_model(model, &["show"]).success();
        let read_back = tallyfd_with_input(&["count", "-"], shown).success();
        assert_eq!(read_back, format!("{count}\n"), "{model}");
        let listed = on_model(model, &["solve", "--all"]);
        let mut lines: Vec<_> = listed.stdout.lines().collect();
        assert_eq!((lines.len(), &*listed.stderr), (count, ""), "{model}");
        lines.sort_unstable();
        assert!(lines.windows(2).all(|two| two[0] != two[1]), "{model}");
    }
}

const SUM: &str = "var 1..3: x; var 1..3: y; var int: z ::add_to_output = x + y;";

#[test]
fn a_defined_output_is_counted_and_not_its_operands() {
    check(&[
        (5, SUM),
        (2, "var 1..3: x ::no_output; var 1..3: y ::no_output; var bool: z ::output = x < y;"),
        (
            5,
            "var 1..3: x; var 1..3: y; function var int: f() = x + y; var int: 'my z' ::add_to_output; 'my z' = f(); string: s ::add_to_output = \"\";",
        ),
        (4, "array[1..2, 1..2] of var 1..2: x; any: z ::add_to_output = x[1, ..];"),
        (7, "array[1..3] of var 0..1: x; any: z ::add_to_output = [x[i] + x[i+1] | i in 1..2];"),
        (1, "var 1..3: x; var int: z ::add_to_output = x div 5;"),
        (
            4,
            "enum C = {r, g}; enum D = {a, b}; array[C, D] of var C: x;
             array[C, D] of var C: z ::add_to_output = array2d(C, D, [x[c, a] | c in C, d in D]);",
        ),
    ]);
}

#[test]
fn so_are_sets_and_options() {
    check(&[
        (
            4,
            "var set of 1..2: s; var set of 1..2: t; var set of 1..2: u ::add_to_output;
             constraint u = s union t;",
        ),
        (
            4,
            "var set of 1..2: u;
             constraint let { var set of 1..2: s; var set of 1..2: t } in u = s union t;",
        ),
        (
            9,
            "var set of 1..2: s; var set of 1..2: t;
             any: u ::add_to_output = [s union t, s intersect t];",
        ),
        (5, "var opt 1..3: x; var opt 1..2: y; var opt int: z ::add_to_output = x ~+ y;"),
        (9, "array[1..3] of var opt bool: b; any: z ::add_to_output = b[1..2];"),
        (12, "mzn_absent_zero = false; var opt 1..3: x; var opt bool: b;"),
        (
            3,
            "array[1..2] of var opt 1..3: x; var opt int: z ::add_to_output = max(x); solve minimize z;",
        ),
        (
            15,
            "array[1..2] of var opt 1..3: x; var opt 1..3: z ::output = min(x); solve maximize z;",
        ),
    ]);
}

#[test]
fn an_anonymous_cell_is_a_variable_like_any_other() {
    check(&[
        (
            9,
            "array[1..3] of int: given = [1, 0, 0];
             array[1..3] of var 1..3: x = [if given[i] > 0 then given[i] else _ endif | i in 1..3];
             output [show(x)];",
        ),
        (18, "var bool: b; array[1..2, 1..2] of var 1..3: x = array2d(1..2, 1..2, [1, _, _, 2]);"),
        (
            3,
            "function var int: cell(int: g) = if g > 0 then g else _ endif;
             array[1..2] of var 1..3: x = [cell(g) | g in [1, 0]];",
        ),
        (4, "array[1..2] of var set of 1..2: x = array1d([_, {1}]);"),
        (2, "var bool: b; array[1..2] of var 1..3: x ::no_output = array1d([_, 1]);"),
        (2, "var bool: b ::add_to_output; array[1..2] of var 1..3: x = array1d([_, 1]);"),
    ]);
}

#[test]
fn samples_are_uniform_over_a_defined_output() {
    if !has_tool("minizinc") {
        return;
    }
    let samples = on_model(SUM, &["sample", "--limit", "1000", "--seed", "1"]).success();
    for sum in 2..=6 {
        assert!((160..240).contains(&samples.matches(&format!("Z = {sum}\n")).count()), "{sum}");
    }
}

#[test]
fn a_model_counts_alike_however_its_files_were_saved() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("sub")).unwrap();
    let utf16 = "\u{feff}n = 3;".encode_utf16().flat_map(u16::to_le_bytes);
    scratch.write("n.dzn", utf16.collect::<Vec<_>>());
    scratch.write("cells.mzn", "% cells\rarray[1..2] of var 1..n: x = array1d([_, 1]);\r");
    let model = "\u{feff}% two digits\rint: n; include \"../cells.mzn\"; var 1..n: y;\rconstraint x[1] < y;";
    scratch.write("sub/m.mzn", model);
    assert_eq!(scratch.shell("tallyfd count sub/m.mzn n.dzn").success(), "3\n");

    assert_eq!(tallyfd(&["count", &scratch.write("M.MZN", "var 1..2: x;")]).success(), "2\n");

    let broken = scratch.write("broken.mzn", "% one\rvar 1..3: x;\rconstraint x < y;\r");
    let refusal = tallyfd(&["count", &broken]).refusal();
    assert!(refusal.contains(&format!("\n{broken}:3")), "{refusal}");
}

#[test]
fn a_count_that_would_not_be_what_was_meant_is_refused() {
    let scratch = Scratch::new();
    let flat = scratch.write("m.fzn", "var 1..3: x; solve satisfy;");
    assert!(tallyfd(&["count", &flat]).refusal().contains("none is counted"));
    tallyfd(&["solve", &flat]).success();
    if !has_tool("minizinc") {
        return;
    }
    let late = "int: z ::add_to_output ::output_only = fix(x) div 2;";
    for (model, cause) in [
        ("var 1..3: x ::no_output;", "none is counted"),
        ("array[1..3] of var int: y = [let { var 0..1: x } in x | i in 1..3];", "none is counted"),
        ("constraint let { var 0..1: x; var 0..1: y } in x + y = 1;", "none is counted"),
        (&format!("var 1..3: x; {late}"), "`z` cannot"),
    ] {
        assert!(on_model(model, &["count"]).refusal().contains(cause), "{model}");
    }
    check(&[(1, ""), (1, "var 2..2: x;"), (3, &format!("var 1..3: x ::add_to_output; {late}"))]);
    assert_eq!(on_model("var 1..3: x; constraint x > 3;", &["count"]).success(), "0\n");
}

#[test]
fn a_variable_that_each_case_bounds_is_bounded() {
    check(&[
        (2, "var bool: b; var int: p; constraint if b then p = 4 else p = 5 endif;"),
        (
            3,
            "var 1..3: k; var int: p; constraint if k = 1 then p = 4 elseif k = 2 then p = k else p = -k endif;",
        ),
        (5, "var int: p; constraint p in 1..2 \\/ p in 7..9;"),
    ]);
}
