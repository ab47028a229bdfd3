//! The pictures that any model has.

use tallyfd_tests::{Scratch, has_tool, run, tallyfd, tallyfd_with_input};

fn draw(command: &str, model: &str) -> String {
    tallyfd_with_input(&[command, "-", "--format", "board"], model).success()
}

#[test]
fn a_list_of_lists_is_a_grid_and_its_transpose_is_not_drawn_again() {
    let model = "R = [[A, -10], [B, C]], T = [[A, B], [-10, C]], Vs = [A, B, C], Vs ins 1..3, \
        chain(Vs, #<), S #= A + B.";
    assert_eq!(draw("solve", model), "  1 -10\n  2   3\nS = 3\n");
    let layers = "L = [[[A, 0]], [[1, B]]], [A, B] ins 5..6, A #< B.";
    assert_eq!(draw("solve", layers), "L[1]\n5 0\nL[2]\n1 6\n");
}

#[test]
fn any_model_like_queens_has_the_board_of_queens() {
    let text = run("show queens 6").success();
    assert_eq!(draw("solve", &text), run("solve queens 6 --format board").success());
    let from_zero = "length(Qs, 3), Qs ins 0..2, chain(Qs, #>).";
    assert_eq!(draw("solve", from_zero), ". . Q\n. Q .\nQ . .\n");
}

#[test]
fn other_variables_are_drawn_against_their_values() {
    assert_eq!(draw("solve", "L = [X, 2], X in 3..4."), "     2 3 4\nX    . * .\nL[2] * . .\n");
    let wide = "X in 5..1000000, Y #= 2 * X.";
    assert_eq!(draw("solve", wide), "   5 10\nX  *  .\nY  .  *\n");
    assert_eq!(draw("solve", "true."), "true\n");
    let many = "length(Xs, 600), Xs ins 1..9999, chain(Xs, #<).";
    let refusal = tallyfd_with_input(&["solve", "-", "--format", "svg"], many).refusal();
    assert!(refusal.contains("600 variables and 600 values: use --format list"), "{refusal}");
}

#[test]
fn marginals_keep_the_shape_of_a_grid() {
    let bits = "M = [[A, 1, B], [0, C, D]], [A, B, C, D] ins 0..1, A + B + C #= 1, D #= 0.";
    assert_eq!(draw("marginals", bits), " 33 100  33\n  .  33   .\n");
    let digits = "M = [[A, B], [B, 3]], [A, B] ins 1..3, A #< B, B #< 3, E in 0..1.";
    assert_eq!(
        draw("marginals", digits),
        "M = 1\n100   .\n  .   .\n\nM = 2\n  . 100\n100   .\n\nM = 3\n  .   .\n  . 100\n\n   0  1\nE 50 50\n"
    );
}

#[test]
fn a_minizinc_array_keeps_its_shape_and_its_fixed_cells() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let model = scratch.write(
        "m.mzn",
        "array[0..1, 1..3] of var bool: mine;
         constraint mine[0, 2] /\\ not mine[1, 1] /\\ mine[1, 2] = mine[0, 1] /\\ sum(mine) = 3;",
    );
    let draw = |command, format| tallyfd(&[command, &model, "--format", format]).success();
    assert_eq!(draw("marginals", "board"), " 50 100  50\n  .  50  50\n");
    assert!(["0 1 1\n0 0 1\n", "1 1 0\n0 1 0\n"].contains(&&*draw("solve", "board")));
    assert_eq!(draw("marginals", "svg").matches(">50%<").count(), 4);
}

#[test]
fn a_minizinc_picture_has_the_names_of_enums_and_every_fixed_variable() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let model = scratch.write(
        "m.mzn",
        "enum C = {red, blue}; array[1..2, 1..2] of var C: g; array[1..2] of var C: p;
         constraint g[1, 1] = red /\\ g[1, 2] = g[2, 1] /\\ g[2, 1] > g[2, 2] /\\ p[1] = blue;",
    );
    let draw = |command| tallyfd(&[command, &model, "--format", "board"]).success();
    assert_eq!(draw("solve"), " red blue\nblue  red\nP = [blue, red]\n");
    assert_eq!(
        draw("marginals"),
        "G = red\n100   .\n  . 100\n\nG = blue\n  . 100\n100   .\n\n    red blue\nP1    .  100\nP2   50   50\n"
    );

    scratch.write(
        "m.mzn",
        "enum C = {r, b}; array[1..3] of var C: p; constraint p[1] = b /\\ p[2] = p[3];",
    );
    assert_eq!(draw("solve"), "     r b\nP[1] . *\nP2   * .\nP[3] * .\n");
}

#[test]
fn a_programs_rows_are_a_grid_unless_its_alternatives_differ_in_shape() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    let program = scratch.write(
        "p.pl",
        ":- use_module(library(clpfd)).
         two([[1, A], [B, 0]]) :- [A, B] ins 0..1, A #< B, label([A, B]).
         either(Rows) :- two(Rows).
         either([[A, 1, 1]]) :- A in 0..1, label([A]).",
    );
    let draw = |command, goal| {
        tallyfd(&[command, &program, "--goal", goal, "--format", "board"]).success()
    };
    assert_eq!(draw("solve", "two(Rows)"), "1 0\n1 0\n");
    assert_eq!(draw("marginals", "two(Rows)"), "100   .\n100   .\n");
    assert!(draw("marginals", "either(Rows)").contains("1_3 "));
}
