//! A MiniZinc model's own names: of its variables, its enums' values and its constraints.

use tallyfd_tests::{Outcome, Scratch, has_tool};

fn on_model(model: &str, arguments: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("m.mzn", model);
    scratch.shell(&format!("tallyfd {arguments} m.mzn"))
}

fn one_line(model: &str, arguments: &str) -> String {
    on_model(model, arguments).success().trim_end().replace('\n', "; ")
}

#[test]
fn marginals_keep_the_variables_that_flattening_fixed_or_merged() {
    let scratch = Scratch::new();
    let flat = "var 0..1: a; array[1..3] of var int: m :: output_array([1..3]) = [1, a, a];";
    scratch.write("m.fzn", format!("{flat} solve satisfy;"));
    let lines = scratch.shell("tallyfd marginals m.fzn").success();
    assert_eq!(lines, "M1 1 2\nM2 0 1\nM2 1 1\nM3 0 1\nM3 1 1\n");
    if !has_tool("minizinc") {
        return;
    }
    let mines = "array[1..4] of var 0..1: m;
        constraint m[1] = 1; constraint m[1] + m[2] = 1; constraint sum(m) = 2;";
    assert_eq!(one_line(mines, "marginals"), "M1 1 2; M2 0 2; M3 0 1; M3 1 1; M4 0 1; M4 1 1");
    let car = "var 0..1: sunroof; var 0..1: rails; var 0..1: sport;
        constraint sunroof = rails; constraint sport = 1;";
    let expected = "Sunroof 0 1; Sunroof 1 1; Rails 0 1; Rails 1 1; Sport 1 2";
    assert_eq!(one_line(car, "marginals"), expected);
    let solved = "array[1..2] of var 0..1: m; constraint m[1] = 1 /\\ m[2] = 0;";
    assert_eq!(one_line(solved, "marginals"), "M1 1 1; M2 0 1");
}

#[test]
fn the_values_of_enums_print_by_name() {
    if !has_tool("minizinc") {
        return;
    }
    let model = "enum C = {red, green, blue}; enum Id = Seat(1..2);
        array[1..2] of var C: c; var opt Id: id; var 1..2: i;
        constraint c[1] < c[2] /\\ i = 1 /\\ id != Seat(1);";
    assert_eq!(
        one_line(model, "marginals"),
        "C1 red 4; C1 green 2; C2 green 2; C2 blue 4; Id_occurs 0 3; Id_occurs 1 3; Id <> 3; \
         Id Seat(2) 3; I 1 6"
    );
    assert_eq!(one_line(model, "count --by 'c[i]'"), "red 4; green 2");
    assert_eq!(one_line(model, "count --by 'c[1] = red'"), "0 2; 1 4");
    assert_eq!(on_model(model, "count --by 'c[2]' --json").json(0)["by"]["blue"], "4");
    let tree = one_line(model, "tree");
    assert!(tree.contains(": C1 = red") && tree.contains("C = [green, blue]"), "{tree}");
}

#[test]
fn why_quotes_the_constraints_as_they_were_written_and_named() {
    if !has_tool("minizinc") {
        return;
    }
    let square = "include \"all_different.mzn\"; array[1..3, 1..3] of var 1..3: x;
        array[1..3, 1..3] of int: clue = [| 1, 0, 0 | 0, 2, 0 | 1, 0, 0 |];
        constraint :: \"clués\" forall(i, j in 1..3 where clue[i, j] > 0)(x[i, j] = clue[i, j]);
        predicate latin(array[int, int] of var int: y) = forall(k in 1..3)(
          all_different(y[k, ..]) /\\ all_different(y[.., % a column
            k]) :: \"column \\(k)\");
        constraint latin(x);";
    assert_eq!(
        on_model(square, "why").success(),
        "m.mzn:3: \"clués\": x[i, j] = clue[i, j] with i = 1, j = 1\n\
         m.mzn:3: \"clués\": x[i, j] = clue[i, j] with i = 3, j = 1\n\
         m.mzn:5: \"column 1\": all_different(y[.., k]) with k = 1, called by m.mzn:7: latin(x)\n"
    );
    let declared = "array[1..2] of var 2..3: x; var 0..5: total = sum(x);\nconstraint x[1] = x[2];
        constraint x[1] > 2;";
    let conflict = "m.mzn:1: var 0..5: total; m.mzn:2: x[1] = x[2]; m.mzn:3: x[1] > 2";
    assert_eq!(one_line(declared, "why"), conflict);
    let fixed = "array[1..2] of var 1..2: x = [1, 1];\nconstraint x[1] != x[2];";
    assert_eq!(one_line(fixed, "why"), "m.mzn:2: x[1] != x[2]");
}

#[test]
fn why_blames_no_constraint_for_what_it_shares_with_another() {
    // Flattening each apart needs the files of the standard library, which 2.10 for npm hides.
    if !has_tool("minizinc") || !Scratch::new().shell("minizinc --version").stdout.contains(" 2.6")
    {
        return;
    }
    let model = "var 1..2: x; var bool: b;\nconstraint b \\/ x = 1;\nconstraint x > 1;
        constraint x < 2;";
    assert_eq!(one_line(model, "why"), "m.mzn:3: x > 1; m.mzn:4: x < 2");
}

#[test]
fn a_stopped_why_prints_the_conflict_so_far() {
    // Without its last constraint this asks for a prime's factors, which takes for ever.
    let goal = "[X, Y] ins 2..2000000000, Z in 1..2, X*Y #= 2305843009213693951, X #< Y, Z #> 2.";
    let scratch = Scratch::new();
    scratch.write("m.pl", goal);
    let stopped = scratch.shell("tallyfd why m.pl --time-limit 1 --json").json(3);
    assert_eq!((&stopped["satisfiable"], &stopped["minimal"]), (&false.into(), &false.into()));
    assert!(stopped["text"].as_str().unwrap().contains("Z #> 2"), "{stopped}");
}

#[test]
fn why_leaves_no_file_beside_the_model() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("m.mzn", "array[1..2] of var 1..3: x; constraint sum(x) > 2;");
    assert_eq!(
        scratch.shell("tallyfd why m.mzn && ls").success(),
        "The model has a solution.\nm.mzn\n"
    );
}

/// Only some solutions are put to MiniZinc, unless it computes a variable, as it does a set.
#[test]
fn every_solution_prints_as_minizinc_translates_it() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let model = "enum C = {red, green, blue}; enum N = Node(1..2); set of int: I = -1..1;
        array[1..2, 0..0] of var C: c; var N: n; var bool: b; array[1..3] of var I: x;
        array[1..0] of var I: none; var 4..4: k; array[1..2] of var bool: bs;
        constraint x[2] = 0 /\\ x[1] != x[3] /\\ c[1, 0] != c[2, 0] /\\ bs[1];";
    let solutions = |name: &str, more: &str| {
        let file = scratch.write(name, format!("{model}{more}"));
        let all = tallyfd_tests::tallyfd(&["solve", "--all", &file]).success();
        all.lines().map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    let spelled = solutions("plain.mzn", "");
    let translated = solutions("set.mzn", "var set of 1..1: s;");
    let translated = translated.iter().filter_map(|line| line.strip_suffix(", S = {}"));
    assert_eq!(spelled.len(), 6 * 2 * 2 * 6 * 2);
    assert!(spelled.iter().eq(translated));
}
