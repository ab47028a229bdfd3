//! The rarer goals, functions and options of `library(clpfd)`, against SWI-Prolog and brute force.

use super::prolog::prolog_counts;
use super::{count, read};
use cp_core::testing::brute_force;
use fastrand::Rng;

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

/// Prolog throws an error where a function is undefined, so it gets only `tame` ones.
fn bitwise(rng: &mut Rng, depth: u8, tame: bool) -> String {
    if depth == 0 || rng.u8(..5) == 0 {
        let leaves = ["X", "Y", "Z", "X", "Y", "3", "(-2)", "0", "9223372036854775807"];
        return leaves[rng.usize(..if tame { 8 } else { 9 })].into();
    }
    let [a, b] = [(); 2].map(|()| bitwise(rng, depth - 1, tame));
    let distance = ["Y", "2", "(Y*30)"][rng.usize(..if tame { 2 } else { 3 })];
    let natural = if tame { format!("abs({a})+1") } else { a.clone() };
    match rng.usize(..11) {
        kind @ 0..5 => format!("({a} {} {b})", [r"/\", r"\/", "xor", "-", "*"][kind]),
        kind @ 5..7 => format!("({a} {} {distance})", ["<<", ">>"][kind - 5]),
        kind @ 7..10 => format!("{}({natural})", ["msb", "lsb", "popcount"][kind - 7]),
        _ => format!(r"(\ {a})"),
    }
}

#[test]
fn bitwise_functions_count_as_brute_force_and_prolog_do() {
    let (mut texts, mut counts) = (Vec::new(), Vec::new());
    for seed in 0..600 {
        let (mut rng, tame) = (Rng::with_seed(seed), seed % 6 == 0);
        let [left, right] = [2, 1].map(|depth| bitwise(&mut rng, depth, tame));
        let (relation, sign) = (["#=", "#<"][rng.usize(..2)], ["", r"#\"][rng.usize(..2)]);
        let z = ["0..1", r"-70\/5\/130"][rng.usize(..2)];
        let text = format!(
            "X in -4..5, Y in -2..3, Z in {z}, {sign} {left} {relation} {right}, label([X, Y, Z]).\n"
        );
        let model = read(&text);
        let expected = brute_force(&model).len().to_string();
        assert_eq!(count(&model), expected, "{text}");
        assert_eq!(count(&read(&model.to_string())), expected, "{model}");
        if tame {
            texts.push(model.to_string());
            counts.push(expected);
        }
    }
    if tallyfd_tests::has_tool("swipl") {
        assert_eq!(prolog_counts(&texts), counts);
    }
}

#[test]
fn random_options_print_as_written_and_their_seeds_change_the_order() {
    for option in ["random_variable", "random_value"] {
        let listing = |seed| {
            let labeling = format!("labeling([{option}({seed})], Vs).\n");
            let model = read(&format!("length(Vs, 6), Vs ins 0..1, {labeling}"));
            assert!(model.to_string().ends_with(&labeling), "{model}");
            Vec::from_iter(model.solutions().unwrap().map(|solution| solution.unwrap().to_string()))
        };
        let (mut first, mut second) = (listing(1), listing(2));
        assert!(first == listing(1) && first != second, "{option}");
        first.sort();
        second.sort();
        second.dedup();
        assert_eq!((first.len(), first), (64, second));
    }
}
