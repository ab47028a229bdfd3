//! The goals that the reader states with other constraints, against SWI-Prolog's own.

use super::prolog::prolog_counts;
use super::{count, read};

const RUNS: &str = "[source(a), sink(a), sink(b)], \
    [arc(a, 0, a), arc(a, 1, b, [C+1]), arc(b, 1, b), arc(b, 0, a)]";

fn cases() -> Vec<(String, u32)> {
    let cases = [
        ("Vs = [X,Y,A,B], Vs ins 0..2, disjoint2([r(X,2,Y,1), r(A,1,B,2)])", 56),
        ("Vs = [X,W,A,H], Vs ins -1..2, disjoint2([f(X,W,0,2), g(A,1,X,H), h(1,0,1,1)])", 186),
        ("Vs = [X,Y,Z], Vs ins 1..4, zcompare(<,X,Y), zcompare(=,Z,2), zcompare(>,Y,Z)", 5),
        ("Vs = [X,Y,Z], Vs ins 1..3, zcompare(O,X,Y), zcompare(O,Y,Z)", 5),
        ("Vs = [X,Y,Z], Vs ins 1..3, dif(X,2), dif([X,[Y]],[Y,[Z]]), dif([X],[X,Y])", 16),
        ("Vs = [X], X in 1..3, dif([X], [X])", 0),
        ("Vs = [X,B], list_to_fdset([7,1,3],S), X in 0..9, B #<==> X in_set S, B #= 1", 3),
        (r"Vs = [X], range_to_fdset(1..3\/8, S), X in_set S", 4),
        ("Vs = [X], X in 0..9, X in_set split(3, from_to(inf,n(2)), from_to(n(8),sup))", 5),
        (
            "Vs = [A,B,C,D], Vs ins 1..3, transpose([[A,B],[C,D]], [P,Q]), chain(P,#<), sum(Q,#=,4)",
            9,
        ),
        ("Vs = [A,B,C], Vs ins 1..2, transpose([[A,B],[C]], _)", 0),
        (
            "Vs = [_,_,_], global_cardinality(Vs, [1-_,5-_], [cost(C, [[1,2],[3,0],[4,4]])]), C #< 8",
            4,
        ),
        ("length(Vs, 6), automaton(Vs, _, Vs, RUNS, [C], [0], [2])", 35),
        ("length(Ws, 5), Vs = [N|Ws], automaton(_, _, Ws, RUNS, [C], [1], [N]), N #> 2", 16),
        (
            "Vs = [A,B,X,Y], [X,Y] ins 1..3, automaton([p(A,X),p(B,Y)], p(_,W), [A,B], \
             [source(s),sink(s)], [arc(s,0,s), arc(s,1,s,[T+W,max(M,W)])], [T,M], [0,0], [S,2]), S #< 4",
            8,
        ),
        ("Vs = [_,_], automaton(Vs,_,Vs,[source(a),sink(b)],[arc(a,0,b),arc(b,1,b)],[],[],[])", 1),
    ];
    let text = |goal: &str| format!("{}, label(Vs).\n", goal.replace("RUNS", RUNS));
    cases.map(|(goal, count)| (text(goal), count)).into()
}

#[test]
fn each_gives_its_count_and_prints_as_text_that_does() {
    for (text, expected) in cases() {
        let model = read(&text);
        assert_eq!(count(&model), expected.to_string(), "{text}");
        assert_eq!(count(&read(&model.to_string())), expected.to_string(), "{model}");
    }
}

#[test]
fn the_counts_are_prologs() {
    if tallyfd_tests::has_tool("swipl") {
        let (texts, counts): (Vec<_>, Vec<_>) =
            cases().into_iter().map(|(text, count)| (text, count.to_string())).unzip();
        assert_eq!(prolog_counts(&texts), counts);
    }
}

#[test]
fn label_takes_nested_lists() {
    assert_eq!(count(&read("[A, B, C, D] ins 1..2, label([[A, 1], [[B]], C]).")), "8");
}
