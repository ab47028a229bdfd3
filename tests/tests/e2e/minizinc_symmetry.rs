//! `--unique` on MiniZinc models, by the annotations of `tallyfd_symmetry.mzn`.

use tallyfd_tests::{Outcome, Scratch, has_tool, run, tallyfd};

const QUEENS: &str = "int: n; array[1..n] of var 1..n: q;
    constraint forall(i, j in 1..n where i < j)(q[i] != q[j] /\\ abs(q[i] - q[j]) != j - i);";
const SQUARE: &str = "variable_symmetry(q, reverse(q)) :: inverse_symmetry(q)";

fn on_model(model: &str, annotations: &str, command: &str) -> Outcome {
    let scratch = Scratch::new();
    let text = format!("include \"tallyfd_symmetry.mzn\"; {model} solve :: {annotations} satisfy;");
    let path = scratch.write("m.mzn", text);
    tallyfd(&command.split(' ').chain([&*path]).collect::<Vec<_>>())
}

#[test]
fn each_annotation_gives_the_known_number_of_classes() {
    if !has_tool("minizinc") {
        return;
    }
    for (classes, model, annotations) in [
        // Binary matrices, as Booleans and as sets.
        (
            36,
            "array[1..3, 1..3] of var bool: x;",
            "interchangeable_rows(x) :: interchangeable_columns(x)",
        ),
        (
            36,
            "array[1..3] of var set of 1..3: x;",
            "interchangeable_variables(x) :: interchangeable_values(x, 1..3)",
        ),
        // Partitions of a set, necklaces up to colour, and functions up to renaming.
        (15, "enum C = {a, b, c, d}; array[1..4] of var C: x;", "interchangeable_values(x, C)"),
        (
            8,
            "array[0..5] of var bool: x;",
            "variable_symmetry(x, [x[(i + 1) mod 6] | i in 0..5]) :: value_symmetry(x, [true, false], [false, true])",
        ),
        (
            7,
            "array[1..3] of var 1..3: x; any: p = [|2, 1, 3 | 2, 3, 1|];",
            "symmetries([pair_symmetry([x[i] | i, j in 1..3], [j | i, j in 1..3], [x[p[k, i]] | i, j in 1..3], [p[k, j] | i, j in 1..3]) | k in 1..2])",
        ),
        // Only the symmetries that leave a fixed variable in its place are kept.
        (6, "array[1..3] of var 1..3: x; constraint x[1] = 1;", "interchangeable_variables(x)"),
        (
            5,
            "array[1..3] of var 0..1: x; any: y ::add_to_output = [x[1] + x[2], x[3] + x[2]];",
            "interchangeable_variables(y)",
        ),
    ] {
        let counted = on_model(model, annotations, "count --unique").success();
        assert_eq!(counted, format!("{classes}\n"), "{annotations}");
        let listed = on_model(model, annotations, "solve --unique --all").success();
        assert_eq!(listed.lines().count(), classes, "{annotations}");
    }
}

#[test]
fn queens_have_the_classes_of_the_built_in_model() {
    if !has_tool("minizinc") {
        return;
    }
    let classes = on_model(QUEENS, SQUARE, "count --unique --for n=1..7").success();
    assert_eq!(classes, run("count queens 1..7 --unique").success());
    // No generator keeps this board, but the half turn does.
    let blocked = format!("{QUEENS} constraint q[1] != 2 /\\ q[5] != 4;");
    assert_eq!(on_model(&blocked, SQUARE, "count --unique -D n=5").success(), "4\n");
    assert!(on_model(QUEENS, SQUARE, "show -D n=4").success().contains("%! symmetry(variables("));
}

#[test]
fn unlabelled_graphs_are_counted() {
    if has_tool("minizinc") {
        let counts = run("count examples/graphs.mzn --unique --for n=0..6").success();
        assert_eq!(counts, "0 1\n1 1\n2 2\n3 4\n4 11\n5 34\n6 156\n");
        // These are too many to list: there are 2^36 labelled ones.
        assert_eq!(run("count examples/graphs.mzn --unique -D n=9").success(), "274668\n");
    }
}

#[test]
fn a_declaration_that_flattening_spoils_stops_only_unique() {
    if !has_tool("minizinc") {
        return;
    }
    for (count, rest, annotation, cause) in [
        (9, "= [1, _, _]", "interchangeable_variables(x)", "moves a constant"),
        (9, "; constraint x[1] = x[2]", "interchangeable_variables(x)", "merged"),
        (27, "", "variable_symmetry(x, [x[1], x[1], x[2]])", "no permutation"),
        (27, "", "variable_symmetry(x, [x[1]])", "equally long"),
        (27, "", "interchangeable_variables([x[1] + 1, x[2] + 1])", "not counted"),
    ] {
        let model = format!("array[1..3] of var 1..3: x {rest};");
        let refusal = on_model(&model, annotation, "count --unique").refusal();
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(on_model(&model, annotation, "count").success(), format!("{count}\n"));
    }
}

#[test]
fn classes_ignore_a_constraint_that_breaks_symmetry() {
    if !has_tool("minizinc") {
        return;
    }
    let model = "include \"all_different.mzn\"; array[1..3] of var 1..3: x;
        constraint all_different(x) /\\ symmetry_breaking_constraint(x[1] < x[3]);";
    let symmetry = "interchangeable_values(x, 1..3)";
    assert_eq!(on_model(model, symmetry, "count").success(), "3\n");
    assert_eq!(on_model(model, symmetry, "count --unique").success(), "1\n");
    let own = "count --unique -D mzn_ignore_symmetry_breaking_constraints";
    assert_eq!(on_model(model, symmetry, &format!("{own}=true")).success(), "1\n");
    assert!(on_model(model, symmetry, &format!("{own}=false")).refusal().contains("to be true"));
}
