//! The two spellings that the reference puts side by side mean the same.

use super::read;
use cp_core::*;

const PAGE: &str = include_str!("../../../../docs/reference.md");

#[test]
fn each_rust_spelling_posts_what_its_prolog_spelling_does() {
    let mut declared = Model::new();
    let [xs, ys, ss] = ["Xs", "Ys", "Ss"].map(|name| declared.vars(name, 2, 0..=1));
    let names = ["X", "Y", "P", "Q", "T", "I", "V", "A", "B", "S", "D", "E", "R"];
    let [x, y, p, q, t, i, v, a, b, s, d, e, r] = names.map(|name| declared.var(name, 0..=1));
    let words = |text: &str| text.replace([' ', '\n', '\\'], "");
    let check = |prolog: &str, rust: &str, goal: String, constraint: Constraint| {
        let row = PAGE.lines().map(words).find(|row| row.contains(&format!("`{}`", words(rust))));
        assert!(row.is_some_and(|row| row.contains(&words(prolog))), "no row has {rust}");
        let mut model = declared.clone();
        model.post(constraint);
        let text = declared.to_string().replacen("label(", &format!("{goal}, label("), 1);
        assert_eq!(read(&text).to_string(), model.to_string());
    };
    macro_rules! terms {
        ($($prolog:literal => $rust:expr,)*) => {$(
            check($prolog, stringify!($rust), format!("{} #= 1", $prolog), $rust.eq(1));
        )*};
    }
    macro_rules! goals {
        ($($prolog:literal => $rust:expr,)*) => {$(
            check($prolog, stringify!($rust), $prolog.into(), $rust);
        )*};
    }
    terms! {
        "X+Y" => x + y,
        "X-Y" => x - y,
        "X*Y" => x * y,
        "-X" => -x,
        "X//Y" => x / y,
        "X rem Y" => x % y,
        "X div Y" => x.div_floor(y),
        "X mod Y" => x.modulo(y),
        "X^Y" => x.pow(y),
        r"X /\ Y" => x.bit_and(y),
        r"X \/ Y" => x.bit_or(y),
        "X xor Y" => x.bit_xor(y),
        "X << Y" => x.shift_left(y),
        "X >> Y" => x.shift_right(y),
        "msb(X)" => x.msb(),
        "lsb(X)" => x.lsb(),
        "popcount(X)" => x.popcount(),
        "abs(X)" => x.abs(),
        "min(X, Y)" => min(x, y),
        "max(X, Y)" => max(x, y),
    }
    goals! {
        "X in 2..4" => x.is_in(2..=4),
        "X #= Y" => x.eq(y),
        r"X #\= Y" => x.ne(y),
        "X #< Y" => x.lt(y),
        "X #=< Y" => x.le(y),
        "X #> Y" => x.gt(y),
        "X #>= Y" => x.ge(y),
        r"#\ P" => !p,
        r"P #/\ Q" => p & q,
        r"P #\/ Q" => p | q,
        r"P #\ Q" => p ^ q,
        "P #==> Q" => p.implies(q),
        "P #<== Q" => p.implied_by(q),
        "P #<==> Q" => p.iff(q),
        "all_different(Xs)" => all_different(&xs),
        "all_distinct(Xs)" => all_distinct(&xs),
        "sum(Xs, #=, T)" => sum(&xs, Relation::Eq, t),
        "scalar_product([2, 3], Xs, #=<, T)" => scalar_product([2, 3], &xs, Relation::Le, t),
        "element(I, Xs, V)" => element(i, &xs, v),
        "tuples_in([[X, Y]], [[1, 2], [2, 3]])" => tuples_in([[x, y]], [[1, 2], [2, 3]]),
        "global_cardinality(Xs, [1-A, 2-B])" => global_cardinality(&xs, [(1, a), (2, b)]),
        "circuit(Xs)" => circuit(&xs),
        "subcircuit(Xs)" => subcircuit(&xs),
        "connected(Xs, [edge(1, 2, E)])" => connected(&xs, [(1, 2, e)]),
        "tree(Xs, [edge(1, 2, E)])" => tree(&xs, [(1, 2, e)]),
        "path(Xs, [edge(1, 2, E)], S, T)" => path(&xs, [(1, 2, e)], s, t),
        "dag(Xs, [edge(1, 2, E)])" => dag(&xs, [(1, 2, e)]),
        "dreachable(Xs, [edge(1, 2, E)], R)" => dreachable(&xs, [(1, 2, e)], r),
        "dconnected(Xs, [edge(1, 2, E)])" => dconnected(&xs, [(1, 2, e)]),
        "lex_chain([Xs, Ys])" => lex_chain([&xs, &ys]),
        "chain(Xs, #<)" => chain(&xs, Relation::Lt),
        "cumulative([task(S, D, E, R, _)], [limit(2)])" =>
            cumulative([Task::new(s, d, r).ending_at(e)], 2),
        "serialized(Ss, [2, 3])" => serialized(&ss, [2, 3]),
        "automaton(Xs, [source(a), sink(b)], [arc(a, 0, b)])" =>
            automaton(&xs, &Automaton::new().source("a").sink("b").arc("a", 0, "b")),
    }
}
