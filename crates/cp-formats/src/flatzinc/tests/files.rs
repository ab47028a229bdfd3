//! Whole files: declarations, output, search annotations and faults.

use crate::flatzinc::read;

const SAMPLE: &str = r#"predicate fzn_all_different_int(array [int] of var int: xs);
predicate other(array [int,int] of var 1..3: a, var set of {1,3}: s, 0.5..1.5: f, set of int: t);
int: limit = 0x3;
float: unused = -1.5e-3;
set of int: odd = {1,3};
array [1..2] of int: weights = [1,-1];
array [1..2] of set of int: sets = [1..2,{}];
var 1..3: X_INTRODUCED_0_;
var 1..3: X_INTRODUCED_1_ :: mzn_path("a \"quoted\" ; path");
var bool: low :: output_var :: is_defined_var;
var bool: X_INTRODUCED_2_ :: var_is_introduced;
array [1..4] of var int: q :: output_array([0..1,1..2]) = [X_INTRODUCED_0_,7,X_INTRODUCED_1_,0o7];
constraint fzn_all_different_int([X_INTRODUCED_0_,q[3]]) :: domain;
constraint int_lin_le(weights,[X_INTRODUCED_0_,X_INTRODUCED_1_],limit) :: unknown([a(1..2,2.5),"s"]);
constraint set_in(X_INTRODUCED_0_,odd);
constraint int_le_reif(X_INTRODUCED_1_,1,low) :: defines_var(low);
solve :: restart_luby(5) :: seq_search([int_search(q,first_fail,indomain_max,complete)]) satisfy;"#;

/// Every solution, each on one line.
fn solutions(text: &str) -> Vec<String> {
    let flatzinc = read(text).unwrap();
    let solutions = flatzinc.model().solutions().unwrap().map(Result::unwrap);
    let lines = solutions.map(|each| flatzinc.solution(|var| each.value(var)).to_string());
    lines.map(|text| text.trim_end().replace('\n', " ")).collect()
}

fn count(text: &str) -> String {
    read(text).unwrap().model().count().unwrap().to_string()
}

#[test]
fn solutions_follow_the_search_annotation_and_ignore_free_auxiliaries() {
    let expected = [
        "low = false; q = array2d(0..1, 1..2, [3, 7, 2, 7]);",
        "low = true; q = array2d(0..1, 1..2, [3, 7, 1, 7]);",
        "low = false; q = array2d(0..1, 1..2, [1, 7, 3, 7]);",
        "low = false; q = array2d(0..1, 1..2, [1, 7, 2, 7]);",
    ];
    assert_eq!(solutions(SAMPLE), expected);
    assert_eq!(count(SAMPLE), "4");
}

#[test]
fn it_prints_as_clpfd() {
    insta::assert_snapshot!(read(SAMPLE).unwrap().model(), @r#"
    Q0_1 in 1..3,
    Q1_1 in 1..3,
    Low in 0..1,
    _4 in 0..1,
    Q = [Q0_1, 7, Q1_1, 7],
    all_distinct([Q0_1, Q1_1]),
    Q0_1-Q1_1 #=< 3,
    Q0_1 in 1\/3,
    Low #<==> Q1_1 #=< 1,
    label([Low, Q0_1, Q1_1]).
    %! branch_on([ff, down], [Q0_1, Q1_1]).
    "#);
}

#[test]
fn layout_does_not_matter() {
    let spaced =
        SAMPLE.replace(';', " ; % note\n").replace(" ; % note\n path", "").replace('(', "\t( ");
    let pasted = format!("\u{feff}/* title */\u{a0}{SAMPLE}\n\n");
    for text in [SAMPLE.replace('\n', "\r\n"), SAMPLE.replace('\n', ""), spaced, pasted] {
        assert_eq!(solutions(&text), solutions(SAMPLE));
    }
}

#[test]
fn only_output_variables_are_counted() {
    assert_eq!(count("solve satisfy;"), "1");
    assert_eq!(count("constraint bool_eq(false,true); solve satisfy;"), "0");
    assert_eq!(count("var 1..5: x; solve satisfy"), "1");
    assert_eq!(count("var 1..0: x; solve satisfy;"), "0");
    assert_eq!(count("var 1..5: x; var 1..3: y :: output_var; solve satisfy;"), "3");
    let guided = "var 1..5: x; var 1..2: y :: output_var;
        solve :: int_search([x, y], input_order, indomain_min, complete) satisfy;";
    assert_eq!(solutions(guided), ["y = 1;", "y = 2;"]);
}

#[test]
fn aliases_and_arrays_keep_their_declared_domains() {
    let alias = "var 1..5: x; var 2..3: y :: output_var = x; var int: z :: output_var = 9;";
    assert_eq!(solutions(&format!("{alias} solve satisfy;")), ["y = 2; z = 9;", "y = 3; z = 9;"]);
    let x = "var 1..5: x :: output_var;";
    assert_eq!(count(&format!("{x} var {{2,9}}: y = x; solve satisfy;")), "1");
    assert_eq!(count(&format!("{x} var 1..2: y = 3; solve satisfy;")), "0");
    assert_eq!(count(&format!("{x} array [1..2] of var 4..9: a = [x, 4]; solve satisfy;")), "2");
    let late =
        format!("{x} constraint int_ne(x, 5); array [1..1] of var 4..9: a = [x]; solve satisfy;");
    assert_eq!(count(&late), "1");
}

#[test]
fn arrays_may_be_empty_or_unlisted() {
    let text = "array [1..0] of var int: e :: output_array([1..0, 1..3]) = [];
        array [1..2] of var 1..2: xs :: output_array([1..2]);
        constraint int_lt(xs[1], xs[2]); solve satisfy;";
    assert_eq!(solutions(text), ["e = array2d(1..0, 1..3, []); xs = array1d(1..2, [1, 2]);"]);
}

#[test]
fn names_that_collide_in_prolog_are_told_apart() {
    let text = "var 1..2: x :: output_var; var 1..2: X :: output_var; var 1..2: x_2 :: output_var;
        var 1..2: q1 :: output_var; var 1..2: _; var 1..2: X_INTRODUCED_0_;
        array [1..1] of var int: q :: output_array([1..1]) = [X_INTRODUCED_0_]; solve satisfy;";
    let flatzinc = read(text).unwrap();
    let model = flatzinc.model();
    let names: Vec<_> = model.variables().filter_map(|var| model.name(var)).collect();
    assert_eq!(names, ["X", "X_2", "X_2_2", "Q1", "V_", "Q1_2"]);
    assert_eq!(count(text), "32");
}

#[test]
fn similar_names_stay_distinct() {
    let numbered = ["1", "01", "", "99999999999999999999"].map(|n| format!("X_INTRODUCED_{n}_"));
    let names = numbered.into_iter().chain((15..18).map(|length| "x".repeat(length)));
    let (mut text, mut expected) = (String::new(), Vec::new());
    let names: Vec<_> = names.collect();
    for (value, name) in names.iter().enumerate() {
        text += &format!("int: {name} = {value};");
        expected.push(value);
    }
    let list = names.join(",");
    text +=
        &format!("array [1..7] of var int: a :: output_array([1..7]) = [{list}]; solve satisfy;");
    assert_eq!(solutions(&text), [format!("a = array1d(1..7, {expected:?});")]);
}

#[test]
fn an_unbounded_variable_is_bounded_by_its_constraints_or_refused() {
    let text = "var int: x :: output_var; constraint int_le(5000000000, x);";
    assert_eq!(count(&format!("{text} constraint int_le(x, 5000000009); solve satisfy;")), "10");
    let refusal = read(&format!("{text} solve satisfy;")).unwrap().model().count();
    assert_eq!(refusal, Err(cp_core::Error::Unbounded("X".into())));
}

#[test]
fn a_variable_that_each_case_bounds_is_bounded() {
    let case = |at: usize| {
        format!(
            "constraint int_eq_reif(k, {at}, on[{at}]); constraint int_eq_reif(p, {at}00, is[{at}]);
             constraint bool_clause([is[{at}]], [on[{at}]]);"
        )
    };
    let model = |cases: usize| {
        let cases: String = (1..=cases).map(case).collect();
        format!(
            "var 1..3: k :: output_var; var int: p :: output_var;
             var bool: a; var bool: b; var bool: c; var bool: d; var bool: e; var bool: f;
             array [1..3] of var bool: on = [a, b, c]; array [1..3] of var bool: is = [d, e, f];
             {cases} solve satisfy;"
        )
    };
    assert_eq!(count(&model(3)), "3");
    let refusal = read(&model(2)).unwrap().model().count();
    assert_eq!(refusal, Err(cp_core::Error::Unbounded("P".into())));
}

#[test]
fn integers_reach_both_ends_of_64_bits() {
    let text = "var {-9223372036854775808, 9223372036854775807}: x :: output_var; solve satisfy;";
    assert_eq!(solutions(text), ["x = -9223372036854775808;", "x = 9223372036854775807;"]);
}

#[test]
fn objectives_are_optimised() {
    for (goal, best) in [("minimize x", 2), ("maximize x", 9), ("maximize 4", 4)] {
        let flatzinc = read(&format!("var 2..9: x :: output_var; solve {goal};")).unwrap();
        let optimum = flatzinc.model().solver().optimize(|_| {}).unwrap();
        assert_eq!((optimum.best.unwrap().objectives(), optimum.proven), (&[best][..], true));
        assert_eq!(flatzinc.model().count().unwrap(), 8);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_at_its_last_line() {
    // Only the last `;` may be missing.
    for end in 0..SAMPLE.len() - 1 {
        let cut = &SAMPLE[..end];
        let error = read(cut).expect_err(cut);
        assert_eq!(error.line(), cut.trim_end().lines().count().max(1), "{error}\n{cut}");
    }
}

#[test]
fn faults_have_a_place_and_a_cause() {
    let deep = format!("constraint int_eq(x, 1) :: {}", "f(".repeat(100_000));
    let faults = [
        "constraint int_eq(x, y);",
        "constraint int_eq(x);",
        "constraint int_eq_reif(x, 1);",
        "constraint int_eq_reif(x, 1, x);",
        "constraint int_eq(x, 1)",
        "constraint int_eq(x 1);",
        "constraint int_eq(x, 1.5);",
        "constraint int_eq(x, 9223372036854775808);",
        "constraint int_eq(x, 12ab);",
        "constraint int_lin_eq([1, 2], [x], 3);",
        "constraint int_lin_eq([x], [x], 3);",
        "constraint bool_clause([x], []);",
        "constraint tallyfd_table([x, x], [1, 2, 3]);",
        "constraint gecode_circuit(1, [x]);",
        "constraint float_eq(1.0, 2.0);",
        "var float: f;",
        "var 0.0..1.0: f;",
        "var set of 1..3: s;",
        "var 1..3: x;",
        "var bool: b = x;",
        "int: n;",
        "array [1..3] of int: a = [1, 2];",
        "array [0..1] of int: a = [1, 2];",
        "array [1..1] of int: a = [1]; constraint int_eq(x, a[2]);",
        "array [1..1] of var int: a :: output_array([1..2]) = [x];",
        "array [1..1000000000] of var 1..2: a;",
        "include \"globals.mzn\";",
        "/* open",
        "solve satisfy;",
        "solve optimise x;",
        &deep,
    ];
    let report = faults.map(|fault| {
        let error = read(&format!("var 1..3: x;\n{fault}\nsolve satisfy;\n")).unwrap_err();
        format!("{}\n  {error}\n", &fault[..fault.len().min(60)])
    });
    insta::assert_snapshot!(report.concat(), @r#"
    constraint int_eq(x, y);
      line 2, column 22: `y` is not declared
    constraint int_eq(x);
      line 2, column 12: int_eq takes 2 arguments, not 1
    constraint int_eq_reif(x, 1);
      line 2, column 12: int_eq_reif takes 3 arguments, not 2
    constraint int_eq_reif(x, 1, x);
      line 2, column 12: argument 3 of int_eq_reif must be a Boolean, but it is an integer variable
    constraint int_eq(x, 1)
      line 2, column 24: expected `;`, found `solve`
    constraint int_eq(x 1);
      line 2, column 21: expected `,` or `)`, found `1`
    constraint int_eq(x, 1.5);
      line 2, column 12: argument 2 of int_eq must be an integer, but it is a float
    constraint int_eq(x, 9223372036854775808);
      line 2, column 22: this integer needs more than 64 bits
    constraint int_eq(x, 12ab);
      line 2, column 22: this is neither a number nor a name
    constraint int_lin_eq([1, 2], [x], 3);
      line 2, column 12: the arrays of int_lin_eq must be equally long, but have 2 and 1 members
    constraint int_lin_eq([x], [x], 3);
      line 2, column 12: argument 1 of int_lin_eq must be an array of fixed integers, but it holds an integer variable
    constraint bool_clause([x], []);
      line 2, column 12: argument 1 of bool_clause must be an array of Booleans, but it holds an integer variable
    constraint tallyfd_table([x, x], [1, 2, 3]);
      line 2, column 12: the 3 entries of tallyfd_table do not make rows of 2
    constraint gecode_circuit(1, [x]);
      line 2, column 12: the predicate gecode_circuit is not supported: give tallyfd the .mzn file
    constraint float_eq(1.0, 2.0);
      line 2, column 12: floats are not supported: tallyfd solves integer and Boolean models; scale them to integers
    var float: f;
      line 2, column 1: floats are not supported: tallyfd solves integer and Boolean models; scale them to integers
    var 0.0..1.0: f;
      line 2, column 1: floats are not supported: tallyfd solves integer and Boolean models; scale them to integers
    var set of 1..3: s;
      line 2, column 1: set variables must be turned into Booleans first: give tallyfd the .mzn file
    var 1..3: x;
      line 2, column 11: the name `x` is in use already
    var bool: b = x;
      line 2, column 11: the type of `b` cannot hold an integer variable
    int: n;
      line 2, column 7: expected `=` and the parameter's value, found `;`
    array [1..3] of int: a = [1, 2];
      line 2, column 22: `a` should have 3 members, not 2
    array [0..1] of int: a = [1, 2];
      line 2, column 8: a FlatZinc array's indices must be 1..n
    array [1..1] of int: a = [1]; constraint int_eq(x, a[2]);
      line 2, column 52: `a` has the indices 1..1, not 2
    array [1..1] of var int: a :: output_array([1..2]) = [x];
      line 2, column 26: the index sets of `a` do not fit its 1 members
    array [1..1000000000] of var 1..2: a;
      line 2, column 36: `a` passes the limit of 10000000 variables
    include "globals.mzn";
      line 2, column 1: expected a FlatZinc item or type, found `include`
    /* open
      line 2, column 1: this comment is never closed
    solve satisfy;
      line 3, column 1: expected the end of the file after the `solve` item, found `solve`
    solve optimise x;
      line 2, column 7: expected `satisfy`, `minimize` or `maximize`, found `optimise`
    constraint int_eq(x, 1) :: f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f
      line 2, column 230: annotations may nest at most 100 levels deep
    "#);
}

#[test]
fn a_small_file_cannot_ask_for_a_huge_model() {
    let zeros = "0,".repeat(100_000);
    let inverse = "constraint tallyfd_inverse(a, 1, a, 1);";
    for items in [inverse, &format!("solve :: hint([{}])", "a,".repeat(600))] {
        let error =
            read(&format!("array [1..100000] of int: a = [{zeros}];\n{items}")).unwrap_err();
        assert!(
            error.line() == 2 && error.cause().contains("limit of 50000000 members"),
            "{error}"
        );
    }
}

#[test]
fn a_damaged_file_never_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..3000 {
        let mut text = SAMPLE.to_owned();
        let at = rng.usize(..text.len() - 3);
        let insert = rng.choice(["", "-", "0", "[", ")", ",", "\"", "é", "..", "q", "\\", "\0"]);
        text.replace_range(at..at + rng.usize(..4), insert.unwrap());
        refused += usize::from(read(&text).is_err());
    }
    assert!(refused > 1500, "{refused}");
}

#[test]
fn counted_variables_replace_the_outputs_which_still_print() {
    let text = |counted: &str| {
        format!(
            "var 1..3: x :: output_var; var 1..3: y :: output_var; var 2..6: X_INTRODUCED_1_;
             constraint tallyfd_counted_int({counted});
             constraint int_plus(x, y, X_INTRODUCED_1_); solve satisfy;"
        )
    };
    let file = read(&text("\"z\", [0..1], [7, X_INTRODUCED_1_]")).unwrap();
    let model = file.model();
    assert_eq!(model.count().unwrap(), 5);
    assert_eq!(Vec::from_iter(model.counted().iter().map(|&var| model.name(var))), [Some("Z1")]);
    assert_eq!(file.solution(|_| 1).to_string(), "x = 1;\ny = 1;\n");
    for wrong in ["\"z\", [], [x, y]", "\"é\", [], [x]", "z, [], [x]", "\"z\", [], x"] {
        assert!(read(&text(wrong)).is_err(), "{wrong}");
    }
}
