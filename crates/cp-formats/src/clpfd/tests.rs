use super::read;
use crate::decode;
use insta::assert_snapshot;

#[track_caller]
fn count(text: &str) -> String {
    let model = read(text).unwrap_or_else(|error| panic!("{}", error.render("text", text)));
    model.solver().threads(1).count().unwrap().to_string()
}

#[track_caller]
fn refusal(text: &str) -> String {
    read(text).map(|_| ()).unwrap_err().to_string()
}

#[test]
fn arithmetic_groups_as_in_prolog() {
    let cases = [
        ("-2^2", 4),
        ("- 2^2", -4),
        ("-(2)^2", 4),
        ("2^3^2", 512),
        ("7-2-1", 4),
        ("7- -2", 9),
        ("7--2*-1", 5),
        ("-7//2 + -7 div 2", -7),
        ("-7 rem 2 * -7 mod 2", 1),
        ("max(1,min(5,3))+abs(-2)", 5),
        ("0xff + 0b11 + 0o17 + 1_000 + 0'a + 16'f", 1385),
        ("-9223372036854775808", i64::MIN),
        (r"12 /\ 10 \/ 1", 9),
        ("1 + 3 xor 6", 6),
        (r"\ 5 >> 1", -3),
        ("3 >> -2 << 1", 24),
        ("msb(12) * 100 + lsb(12) * 10 + popcount(13)", 323),
        ("1 << 100 >> 98", 4),
        ("#(1) + ?(2) + +3 + #4", 10),
    ];
    for (expr, value) in cases {
        let model = read(&format!("X#={expr}.")).unwrap();
        let solution = model.solutions().unwrap().next().unwrap().unwrap();
        assert_eq!(solution.to_string(), format!("X = {value}"), "{expr}");
    }
}

#[test]
fn a_faulty_edge_is_refused_where_it_stands() {
    let faults = [("edge(0, 1, E)", "a node from 1 to 2"), ("1-2", "edge(Node, Node, Chosen)")];
    for (edge, wanted) in faults {
        let message = refusal(&format!("tree([1, 1], [{edge}])."));
        assert!(message.contains(&format!("expected {wanted}")), "{message}");
    }
}

#[test]
fn every_spelling_gives_its_count() {
    let cases = [
        ("?- X in -3..-1.", "3"),
        (":- use_module(library(clpfd)).\n?- X in {1,3}\\/-1. % done", "3"),
        ("X in 0..5, X in \\ 3, X in \\ (inf..0\\/5..sup).", "3"),
        ("clpfd:(X in 1..3), clpfd:all_different([X, 2]) /* . */ .", "2"),
        ("\x1b[1;32mX\x1b[0m in 1..3.\x1b[0m", "3"),
        ("X in 3..1.", "0"),
        ("true.", "1"),
        ("X in 1..3, (true, false).", "0"),
        ("X in 1..3, _Y in 1..3, _ in 1..3.", "3"),
        ("_Ys = [_A, _], _Ys ins 1..3, X in 1..2.", "2"),
        ("Ys = [_A, _], Ys ins 1..3.", "9"),
        ("[X, Y] ins 1..3, label([]).", "1"),
        ("[X, Y] ins 1..3, indomain(X).", "3"),
        ("N = 3, length(Qs, N), Qs ins 1..N, Qs = [A, B|_], A #< B.", "9"),
        ("Rows = [[A, _], [_, A]], Rows = [R, S], R ins 0..1, S ins 0..2.", "12"),
        (
            "T = [[1, 2], [2, 3]], D = 0..9, E = X+Y, [X, Y] ins D, tuples_in([[X, Y]], T), E #> 3.",
            "1",
        ),
        ("[A, B] = [B, 2], A in 1..5.", "1"),
        ("A = 1, A = 2.", "0"),
        ("X in 1..2, [X] = [1, 2].", "0"),
        ("[A, B] ins 0..1, cumulative([task(A, 1, _, 1, Name), task(B, 1, _, 1, \"b\")]).", "2"),
        (
            "X in 0..1, automaton([X], [source(1), sink(s(1))], [arc('1', 0, s(1)), arc(1, 1, s(1))]).",
            "1",
        ),
        ("Größe in 1..2, sum([Größe], (#<), 2), chain([0, Größe], '#<').", "1"),
        ("%! queens(+N) is det.\nX in 1..2.\n%! Thanks for reading", "2"),
    ];
    for (text, expected) in cases {
        assert_eq!(count(text), expected, "{text}");
    }
}

#[test]
fn only_what_lex_chain_leaves_may_be_frozen() {
    assert_eq!(count("[X, Y] ins 1..2, freeze(X, clpfd:lex_le([X], [Y]))."), "3");
    assert!(refusal("[X, Y] ins 1..3, freeze(Y, X #= 1), label([X]).").contains("freeze/2"));
}

#[test]
fn variables_keep_their_names() {
    let model = read("length(Qs, 2), Qs ins 1..2, _T #= Q + 1, Q = R, R in 0..1, K = 3.").unwrap();
    assert_snapshot!(model, @r"
    Qs = [Q1, Q2],
    Qs ins 1..2,
    Q in inf..sup,
    R in 0..1,
    K in 3..3,
    _T #= Q+1,
    Q #= R,
    label([Q1, Q2, Q, R, K]).
    ");
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let text = "\u{feff}% count\r\nX\u{a0}in 1..3,\r\tX #\\= 2.\r\n%! maximize(X).\r\n";
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = "X in 1..3,\nX #\\= 2,\nlabeling([max(X)], [X]).\n";
    assert_eq!(read(&decode(&bytes).unwrap()).unwrap().to_string(), expected);
    assert_eq!(read(text).unwrap().to_string(), expected);
}

#[test]
fn faults_have_a_place_and_a_cause() {
    let texts = [
        "",
        "X in 1..3",
        "X in 1..3,\n",
        "X in 1..3, .",
        "X in 1..3\nY in 1..3.",
        "X in 1..3.\nY in 1..3.",
        "X in 1..3.Y in 1..3.",
        "edge(1, 2).\npath(X) :- edge(X, _).",
        "X in 1..3,\n  all_diferent([X]).",
        "alldiff([X]).",
        "labelling([], [X]).",
        "sum([X], 3).",
        "maplist(foo, Xs).",
        "X #<= 3.",
        "X < 3.",
        "X is 3.",
        "X #= 1 ; X #= 2.",
        "X #= Y/2.",
        "X #= 1.5.",
        "X #= 9223372036854775808.",
        "x #= 1.",
        "X #= Y #= Z.",
        "A #<== B #==> C.",
        "X #= (Y #< 1).",
        "B #<==> all_different([X]).",
        "B #\\/ 2.",
        "B.",
        "X = X+1.",
        "L = [1|L], sum(L, #=, 1).",
        "Xs ins 1..3.",
        "[X] in 1..3.",
        "X in 1..N.",
        "X in [1, 2].",
        "Qs = [A, B|...].",
        "all_different([X, Y).",
        "all_different([X, Y].",
        "X in 1..3 /* open",
        "X = 'open.",
        "X ≤ 3.",
        "scalar_product([1], [X, Y], #=, 0).",
        "labeling([ff, fff], [X]).",
        "label([X+1]).",
        "X in 1..2.\n%! symetry(inverse([[X]])).",
        "X in 1..2.\n%! symmetry(variables([X], [Y])).",
        "X in 1..2.\n%! symmetry(values([X], [1-2])).",
        "length(Qs, 1000000000000).",
    ];
    let first_line = |text| refusal(text).lines().next().unwrap().to_owned();
    assert_snapshot!(texts.map(|text| format!("{text:?}\n    {}", first_line(text))).join("\n"));
}

#[test]
fn long_flat_goals_are_not_nesting() {
    let long = |part: &str, link: &str| vec![part; 20_000].join(link);
    let goals = [
        long("X #< 2", ", "),
        long("X", "+") + " #>= 0",
        long("X", " #\\/ ") + " #\\/ 1",
        format!("X in {}", long("0..1", "\\/")),
        format!("X in {{0, {}}}", long("1", ",")),
    ];
    for goal in goals {
        assert_eq!(count(&format!("X in 0..1, {goal}.")), "2");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nests = [("(", ")"), ("abs(", ")"), ("- ", ""), ("-", ""), ("2^", ""), ("", "*X")];
    for depth in [5000, 200_000] {
        for (open, close) in nests {
            let text = format!("X #= {}X{}.", open.repeat(depth), close.repeat(depth));
            assert!(refusal(&text).contains("nested more than"), "{open}X{close}");
        }
    }
    for (open, close) in [("#\\ ", ""), ("X #==> ", ""), ("", " #<==> X")] {
        let text = format!("{}X{}.", open.repeat(300), close.repeat(300));
        assert!(refusal(&text).contains("nested more than 256"), "{open}X{close}");
    }
}

#[test]
fn a_small_text_that_stands_for_a_huge_goal_is_refused() {
    let doubling = |name: &str| -> String {
        (0..60).map(|n| format!("{name}{n} = {name}{0}+{name}{0}, ", n + 1)).collect()
    };
    assert!(refusal(&format!("{}X0 #= 0.", doubling("X"))).contains("would grow"));
    assert!(refusal(&format!("{}{}X0 = Y0.", doubling("X"), doubling("Y"))).contains("too large"));
}

#[test]
fn dimacs_cnf_is_called_what_it_is() {
    let error = read("c two clauses\np cnf 3 2\n1 -2 0\n2 3 0\n").unwrap_err();
    assert!(error.line() == 2 && error.cause().starts_with("this is DIMACS CNF"), "{error}");
}
