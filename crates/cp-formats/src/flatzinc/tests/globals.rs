//! The solver library's globals against MiniZinc's definitions of them.

use super::random_calls::{Call, Values, check, check_forms};
use std::collections::BTreeSet;

const ROUNDS: u64 = 100;

fn occurrences(items: &[i64], value: i64) -> i64 {
    items.iter().filter(|&&item| item == value).count() as i64
}

#[test]
fn all_different_and_tables() {
    let holds = |v: Values<'_>| v[0].iter().all(|&item| occurrences(&v[0], item) == 1);
    check("fzn_all_different_int", ROUNDS, |c, n| _ = c.ints(n, 0..=4), holds);
    check_forms(
        "tallyfd_table",
        |c, rows| {
            let width = c.rng.usize(1..4);
            c.ints(width, 0..=2).constants(rows * width, 0..=2);
        },
        |v| v[1].chunks(v[0].len()).any(|row| row == v[0]),
    );
}

/// The member at `index` of an array whose indices start at `first`.
fn at(array: &[i64], first: i64, index: i64) -> Option<i64> {
    array.get(usize::try_from(index - first).ok()?).copied()
}

#[test]
fn permutations() {
    check(
        "tallyfd_circuit",
        ROUNDS,
        |c, n| _ = c.ints(n, -1..=4).constant(-1..=1),
        |v| {
            let (next, first) = (&v[0], v[1][0]);
            let walk = std::iter::successors(Some(first), |&node| at(next, first, node));
            let home = walk.skip(1).take(next.len()).position(|node| node == first);
            next.len() != 1 && home == next.len().checked_sub(1)
        },
    );
    check(
        "tallyfd_inverse",
        ROUNDS * 2,
        |c, n| {
            let other = n.min(3) + usize::from(c.rng.u8(..9) == 0);
            c.ints(n.min(3), 0..=3).constant(0..=1).ints(other, 0..=3).constant(0..=1);
        },
        |v| {
            [(0, 2), (2, 0)].into_iter().all(|(f, g)| {
                (v[f + 1][0]..).zip(&v[f]).all(|(i, &j)| at(&v[g], v[g + 1][0], j) == Some(i))
            })
        },
    );
}

#[test]
fn graphs_of_two_nodes() {
    let graph = |c: &mut Call<'_>, n: usize| {
        c.constants(n.min(3), 1..=2).constants(n.min(3), 1..=2).booleans(2).booleans(n.min(3));
    };
    // The number of chosen edges, if the subgraph is connected.
    let size = |v: Values<'_>| {
        let chosen = || (0..v[3].len()).filter(|&e| v[3][e] == 1).map(|e| [v[0][e], v[1][e]]);
        let is_inside = chosen().flatten().all(|end| v[2][end as usize - 1] == 1);
        let is_joined = v[2][0] + v[2][1] == 1 || chosen().any(|[a, b]| a != b);
        (is_inside && is_joined).then(|| chosen().count() as i64)
    };
    let is_tree = |v: Values<'_>| size(v) == Some(v[2][0] + v[2][1] - 1);
    check("tallyfd_connected", 40, graph, |v| size(v).is_some());
    check("tallyfd_tree", 40, graph, is_tree);
    let with_ends = |c: &mut Call<'_>, n| {
        graph(c, n);
        c.int(0..=2).int(1..=3);
    };
    check("tallyfd_path", 60, with_ends, |v| {
        let chosen = (1..=2).filter(|&node| v[2][node as usize - 1] == 1);
        is_tree(v) && BTreeSet::from([v[4][0], v[5][0]]) == chosen.collect()
    });
}

#[test]
fn an_edge_to_no_node_is_refused() {
    let text = "constraint tallyfd_tree([1], [-2], [true], [true]);\nsolve satisfy;";
    let error = crate::flatzinc::read(text).map(|_| ()).unwrap_err().to_string();
    assert!(error.contains("tallyfd_tree has an edge to node -2, outside 1..1"), "{error}");
}

#[test]
fn automata() {
    // The symbols are 0 and 1, and the test sees each transition as a bit set of three states.
    let accepts = |v: Values<'_>| {
        let mut states = BTreeSet::from([v[4][0]]);
        for &symbol in &v[0] {
            let moves = |from: i64, to: i64| v[3][(from * 2 - 2 + symbol) as usize] >> to & 1 == 1;
            let reached = |&to: &i64| symbol < 2 && states.iter().any(|&from| moves(from, to));
            states = (1..=3).filter(reached).collect();
        }
        v[5].iter().any(|state| states.contains(state))
    };
    for (name, nondeterministic) in [("tallyfd_regular", false), ("tallyfd_regular_nfa", true)] {
        let build = |c: &mut Call<'_>, n| {
            let mut transition = || {
                let bits =
                    if nondeterministic { c.rng.i64(0..8) * 2 } else { 1 << c.rng.i64(0..4) };
                let states = (0..4).filter(|state| bits >> state & 1 == 1).map(|to| to.to_string());
                let states = states.collect::<Vec<_>>().join(",");
                (bits, if nondeterministic { format!("{{{states}}}") } else { states })
            };
            let (bits, texts): (_, Vec<_>) = (0..6).map(|_| transition()).unzip();
            c.ints(n, 0..=2).constant(3..=3).literal(vec![0, 1], "0..1".into());
            c.literal(bits, format!("[{}]", texts.join(","))).constant(1..=3).set(1..=3);
        };
        check(name, ROUNDS, build, accepts);
    }
}

#[test]
fn lexicographic_orders() {
    for (order, strict) in [("less", true), ("lesseq", false)] {
        let holds = |v: Values<'_>| v[0] < v[1] || !strict && v[0] == v[1];
        let ints = |c: &mut Call<'_>, n| {
            let other = c.rng.usize(..4);
            c.ints(n, 0..=2).ints(other, 0..=2);
        };
        check(&format!("fzn_lex_{order}_int"), ROUNDS, ints, holds);
        check(&format!("fzn_lex_{order}_bool"), 30, |c, n| _ = c.booleans(n).booleans(2), holds);
    }
}

#[test]
fn counts() {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let relations: [(&str, &[_]); 6] = [
        ("eq", &[Equal]),
        ("neq", &[Less, Greater]),
        ("leq", &[Less, Equal]),
        ("lt", &[Less]),
        ("geq", &[Greater, Equal]),
        ("gt", &[Greater]),
    ];
    for (name, allowed) in relations {
        check(
            &format!("fzn_count_{name}"),
            40,
            |c, n| _ = c.ints(n, 0..=2).int(0..=2).int(-1..=3),
            |v| allowed.contains(&v[2][0].cmp(&occurrences(&v[0], v[1][0]))),
        );
    }
}

#[test]
fn cardinalities() {
    for (suffix, closed) in [("", false), ("_closed", true)] {
        let covered = |v: Values<'_>| !closed || v[0].iter().all(|item| v[1].contains(item));
        let total = |values: &[i64]| values.iter().sum::<i64>();
        // The second range has too many values to be closed by adding them.
        for (most, items) in [(3, 4), (40, 1)] {
            check(
                &format!("fzn_global_cardinality{suffix}"),
                ROUNDS,
                |c, n| _ = c.ints(n.min(items), 0..=most).constants(2, 0..=3).ints(2, -1..=3),
                |v| {
                    let exact =
                        v[1].iter().zip(&v[2]).all(|(&key, &n)| occurrences(&v[0], key) == n);
                    exact && covered(v) && total(&v[2]) <= v[0].len() as i64
                },
            );
        }
        check(
            &format!("fzn_global_cardinality_low_up{suffix}"),
            ROUNDS * 2,
            |c, n| {
                _ = c.ints(n, 0..=3).constants(3, 0..=3).constants(3, -1..=1).constants(3, 0..=3)
            },
            |v| {
                let within =
                    |at: usize| (v[2][at]..=v[3][at]).contains(&occurrences(&v[0], v[1][at]));
                let fits = (total(&v[2])..=total(&v[3])).contains(&(v[0].len() as i64));
                (0..3).all(within) && covered(v) && (fits || !closed)
            },
        );
    }
}

#[test]
fn scheduling() {
    let cumulative = |v: Values<'_>| {
        let running =
            |time| (0..v[0].len()).filter(move |&i| (0..v[1][i]).contains(&(time - v[0][i])));
        v[0].is_empty()
            || (-2..9).all(|time| running(time).map(|i| v[2][i]).sum::<i64>() <= v[3][0])
    };
    let build =
        |c: &mut Call<'_>, n| _ = c.ints(n, 0..=2).ints(n, 0..=2).ints(n, 0..=2).int(-1..=3);
    check("tallyfd_cumulative", ROUNDS * 3, build, cumulative);

    for (name, strict) in [("fzn_disjunctive", false), ("fzn_disjunctive_strict", true)] {
        let holds = |v: Values<'_>| {
            let before =
                |i: usize, j: usize| v[0][i] + v[1][i] <= v[0][j] || !strict && v[1][i] == 0;
            let apart = |i: usize| (0..i).all(|j| before(i, j) || before(j, i));
            (0..v[0].len()).all(|i| v[1][i] >= 0 && apart(i))
        };
        check(name, ROUNDS, |c, n| _ = c.ints(n, 0..=3).ints(n, -1..=2), holds);
        check(name, ROUNDS, |c, n| _ = c.ints(n, 0..=4).constants(n, 0..=2), holds);
    }
}
