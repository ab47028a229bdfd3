//! Prolog programs as people post them, and labelings whose values Prolog needs.

use tallyfd_tests::*;

const IMPORT: &str = ":- use_module(library(clpfd)).\n";

const QUEENS: &str = "
board(N, Rs) :- length(Rs, N), Rs ins 1..N, calm(Rs).
calm([]).
calm([R|Rs]) :- foldl(apart(R), Rs, 1, _), calm(Rs).
apart(A, B, D, E) :- A #\\= B, A #\\= B + D, A #\\= B - D, E is D + 1.
";

fn count(program: &str, goal: &str) -> Outcome {
    let scratch = Scratch::new();
    tallyfd(&["count", &scratch.write("program.pl", program), "--goal", goal])
}

#[track_caller]
fn assert_counts(program: &str, cases: &[(&str, u64)]) {
    for (goal, expected) in cases {
        let outcome = count(program, goal);
        assert_eq!(outcome.stdout, format!("{expected}\n"), "{program}\n{goal}\n{outcome:#?}");
    }
}

#[test]
fn a_count_does_not_depend_on_who_takes_the_values() {
    if !has_tool("swipl") {
        return;
    }
    let models = [
        ("[X, Y] ins -2..2, #\\ (X^Y #= 1)", 14),
        ("X in 0..1, Y in -2..1, R in 0..1, X^Y #= R", 6),
        ("X in -3..2, Y in -4..2, #\\ Y // X #= 1", 35),
        ("X in -2..2, Y in 0..1, #\\ X div -2 #= 0", 6),
        ("[X, Y] ins 0..9, tuples_in([[X, X]], [[3, 4], [5, 3]])", 0),
        ("[X, Y, A, B, C] ins 1..2, A #\\= B, B #\\= C, A #\\= C", 0),
        ("[X, Y] ins 1..3, [A, B, C] ins 1..3, all_different([A, B, C]), A + B + C #= X + Y", 1),
        ("[X, Y] ins 1..3, A #> X, B #> A + Y", 9),
        ("[X, Y] ins 1..3, subcircuit([X, Y, _])", 6),
    ];
    let labelings = [
        "label([X, Y])",
        "label([X, Y]), nb_setval(k, X)",
        "labeling([ff], [X, Y]), nb_setval(k, X)",
        "label([X]), nb_setval(k, X), label([Y]), nb_setval(k, Y)",
        "indomain(Y), nb_setval(k, Y), indomain(X)",
        "findall(X-Y, label([X, Y]), All), member(X-Y, All)",
    ];
    // One run for all: the first argument tells the alternatives apart.
    let (mut program, mut expected) = (IMPORT.to_owned(), String::new());
    let cases = models.iter().flat_map(|model| labelings.map(|labeling| (model, labeling)));
    for (number, ((model, count), labeling)) in cases.enumerate() {
        program += &format!("case({number}, X, Y) :- {model}, {labeling}.\n");
        if *count > 0 {
            expected += &format!("{number} {count}\n");
        }
    }
    let scratch = Scratch::new();
    let file = scratch.write("cases.pl", &program);
    let by = tallyfd(&["count", &file, "--goal", "case(K, X, Y)", "--by", "K"]);
    assert_eq!(by.success(), expected, "{program}");
}

#[test]
fn prolog_goes_on_from_each_solution_in_its_own_order() {
    if !has_tool("swipl") {
        return;
    }
    assert_counts(
        &[IMPORT, QUEENS].concat(),
        &[
            ("board(9, Rs), label(Rs), findall(I-R, nth1(I, Rs, R), Ps), writeln(Ps)", 352),
            (
                "board(8, Rs), aggregate_all(count, labeling([ff], Rs), N), X in 1..N, label([X])",
                92,
            ),
            ("board(8, Rs), once(labeling([down], Rs)), Rs = [8, 4, 1, 3, 6, 2, 7, 5]", 1),
            ("board(8, Rs), labeling([ff], Rs), !, Rs = [1, 5, 8, 6, 3, 7, 2, 4]", 1),
            ("board(6, [A, B|Rs]), S #= A + B, labeling([max(S)], [A, B|Rs]), !, S == 9", 1),
            ("X ^ (Y + 1) #= 1024, X = 2, Y == 9", 1),
            ("Y in -2..2, -1 ^ Y #= Y, between(-2, 2, Y)", 1),
            ("board(6, Rs), catch(call_with_time_limit(99, label(Rs)), _, fail)", 1),
        ],
    );
}

#[test]
fn the_engine_counts_through_clocks_and_on_every_version() {
    if !has_tool("swipl") {
        return;
    }
    let program = [
        IMPORT,
        "rises([_]).\nrises([A, B|R]) :- A #=< B, rises([B|R]).\n",
        "up(L) :- statistics(runtime, [T0|_]), length(L, 20), L ins 1..20, rises(L), label(L), \
         statistics(runtime, [T1|_]), get_time(_), T is T1 - T0, format('~w in ~w~n', [L, T]).\n",
    ];
    assert_counts(&program.concat(), &[("up(L)", 68_923_264_410)]);
}

#[test]
fn scripts_load_as_they_are_posted() {
    if !has_tool("swipl") {
        return;
    }
    let set_up = ":- dynamic size/1.\nsized(Rs) :- size(N), board(N, Rs).\n";
    for (head, tail, goal) in [
        ("", "", "board(6, Rs)"),
        (":- use_module(library(clpz)).\n:- use_module(library(reif)).\n", "", "board(6, Rs)"),
        (":- module(queens, [board/2]).\n", "", "board(6, Rs)"),
        (":- initialization(main).\n", "main :- board(99, Rs), label(Rs), halt.", "board(6, Rs)"),
        ("", "?- board(99, Rs), label(Rs), halt.", "board(6, Rs)"),
        (":- initialization(main, main).\n", "main :- halt(1).", "board(6, Rs)"),
        (IMPORT, "ask :- repeat, read(N), board(N, _), fail.\n:- ask.\n:- halt.", "board(6, Rs)"),
        (set_up, "main :- assertz(size(6)), halt.\n:- initialization(main).", "sized(Rs)"),
        (set_up, "main :- assertz(size(6)), read(_).\n:- main.", "sized(Rs)"),
        (
            set_up,
            "main :- catch((assertz(size(6)), get_char(_)), E, (print_message(error, E), halt(1))).\n\
             :- initialization(main).",
            "sized(Rs)",
        ),
        ("", "sum(a, b, c).\npath(a, b, c, d).", "sum(_, _, _), path(_, _, _, _), board(6, Rs)"),
    ] {
        assert_counts(&format!("{head}{QUEENS}{tail}\n"), &[(goal, 4)]);
    }
    let asks = format!("{set_up}{QUEENS}main :- read(N), assertz(size(N)).\n:- main.\n");
    assert!(count(&asks, "sized(Rs)").refusal().contains("size/1 has no clauses"));
    assert!(count(QUEENS, "read(N), board(N, Rs)").refusal().contains("asks for input"));
}

#[test]
fn other_dialects_get_their_own_count_or_advice() {
    if !has_tool("swipl") {
        return;
    }
    let sicstus = "p(X, Y) :- domain([X, Y], 1, 3), X #= 1 #=> (Y #= 1 #<=> X #= Y + 1).\n";
    assert_counts(sicstus, &[("p(X, Y)", 8)]);
    // GNU Prolog has no negative values.
    let gnu = "p(X, Y) :- _Z #= X - Y, fd_domain([X, Y], 1, 3), fd_labeling([X, Y]).\n";
    assert_counts(gnu, &[("p(X, Y)", 6)]);
    let own = "fd_domain(Vs, A, B) :- Vs ins A..B.\nfd_labeling(Vs) :- label(Vs).\n";
    assert_counts(&[gnu, own].concat(), &[("p(X, Y)", 9)]);
    let scryer =
        ":- use_module(library(clpz)).\np(N, X) :- length(\"abc\", N), X in 1..N, #X #> 1.\n";
    assert_counts(scryer, &[("p(N, X), \"a\" = [a]", 2)]);
    let clpb = ":- use_module(library(clpb)).\nalarm([D, W, A, R]) :- sat(R =:= A * (D + W)).\n";
    assert_counts(clpb, &[("alarm(Vs)", 8), ("alarm([D|_]), labeling([D])", 2)]);

    for (program, advice) in [
        (":- lib(ic).\np(X) :- X :: 1..3.\n", "written for another Prolog"),
        ("p(X) :- X #= _ / 2.\n", "written for another Prolog"),
        ("p(X) :- fd_domain(X, 1, 9), fd_prime(X).\n", "written for another Prolog"),
        (":- use_module(library(bounds)).\np(X) :- X in 1..3.\n", "library(bounds)"),
    ] {
        let message = count(program, "p(X)").refusal();
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn programs_have_the_goals_on_graphs() {
    if !has_tool("swipl") {
        return;
    }
    let program = "
        square(Es, [edge(1, 2, A), edge(2, 3, B), edge(3, 4, C), edge(4, 1, D)]) :- Es = [A, B, C, D].
        trees(Es) :- square(Es, Edges), tree([1, 1, 1, 1], Edges).\n";
    assert_counts(
        program,
        &[
            ("length(Xs, 4), subcircuit(Xs)", 21),
            ("trees(Es)", 4),
            ("trees(Es), maplist(between(0, 1), Es)", 4),
            ("square(Es, G), Es ins 0..1, label(Es), \\+ connected([1, 1, 1, 1], G)", 11),
            ("square(_, G), length(Ns, 4), path(Ns, G, 1, To)", 7),
            ("square(_, G), dag([1, 1, 1, 1], G)", 15),
            ("square(_, G), dconnected([1, 1, 1, 1], G)", 5),
            ("square(Es, G), dreachable([1, 1, 1, 1], G, 2), maplist(between(0, 1), Es)", 2),
        ],
    );
    assert!(count(program, "tree([1], [edge(1, 2, E)])").refusal().contains("a node from 1 to 1"));
}

#[test]
fn a_goal_that_hides_all_its_variables_is_refused() {
    let text = |goal: &str| tallyfd_with_input(&["count", "-"], goal);
    assert!(text("[_X, _Y] ins 1..3, _X #< _Y.").refusal().contains("none is counted"));
    assert_eq!(text("[_X, _Y] ins 1..3, _X #< _Y, label([]).").success(), "1\n");
    let mut model = cp_core::Model::new();
    let hidden = model.hidden(1..=3);
    assert!(model.count().unwrap_err().to_string().contains("none is counted"));
    model.label(&[hidden][..0]);
    assert_eq!(model.count().unwrap(), 1);
    if !has_tool("swipl") {
        return;
    }
    let program = format!("{QUEENS}go(N) :- board(N, _).\n");
    assert!(count(&program, "go(6)").refusal().contains("none is counted"));
    assert_counts(&program, &[("go(6), label([])", 1), ("board(6, _)", 4), ("true", 1)]);
}

#[test]
fn an_undefined_objective_is_no_solution() {
    for (objective, expected) in [("6 // X", 4), ("X ^ (X - 1)", 3), ("msb(X)", 2), ("X * X", 5)] {
        let text = format!("X in -2..2, labeling([min({objective})], [X]).");
        let on = |words: &[&str], text: &str| tallyfd_with_input(words, text).success();
        assert_eq!(on(&["count", "-"], &text), format!("{expected}\n"), "{text}");
        assert_eq!(on(&["solve", "--all", "-"], &text).lines().count(), expected, "{text}");
        let shown = on(&["show", "-"], &text);
        assert_eq!(on(&["show", "-"], &shown), shown);
        assert_eq!(on(&["count", "-"], &shown), format!("{expected}\n"), "{shown}");
    }
}

#[test]
fn a_rust_program_gets_the_alternatives_and_the_warnings() {
    use cp_formats::prolog::{Query, Warning};
    if !has_tool("swipl") {
        return;
    }
    let goal = "member(N, [Low, High]), board(N, Qs), label(Qs), nb_setval(k, Qs)";
    let query = Query::new(root().join("examples/queens.pl"), goal).set("Low", 4).set("High", 5);
    let program = query.load().unwrap();
    let counts = program.models().iter().map(|model| model.count().unwrap().to_string());
    assert_eq!(Vec::from_iter(counts), ["2", "10"]);
    let first = program.models()[0].solutions().unwrap().next().unwrap().unwrap();
    assert_eq!(program.bindings(0, &first), [("N", "4".into()), ("Qs", "[2, 4, 1, 3]".into())]);
    assert!(matches!(program.warnings(), [Warning::Slow(why)] if why.contains("nb_setval/2")));
}
