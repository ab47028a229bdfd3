//! Every builtin against its definition in the FlatZinc specification.

use super::random_calls::{Values, check_forms};

type Test = fn(i64, i64) -> bool;
type Function = fn(i64, i64) -> Option<i64>;

const RELATIONS: [(&str, Test); 6] = [
    ("eq", |a, b| a == b),
    ("ne", |a, b| a != b),
    ("le", |a, b| a <= b),
    ("lt", |a, b| a < b),
    ("ge", |a, b| a >= b),
    ("gt", |a, b| a > b),
];

#[test]
fn comparisons() {
    for (name, test) in RELATIONS {
        let holds = |v: Values<'_>| test(v[0][0], v[1][0]);
        check_forms(&format!("int_{name}"), |c, _| _ = c.int(-2..=2).int(-2..=2), holds);
        check_forms(&format!("bool_{name}"), |c, _| _ = c.boolean().boolean(), holds);
    }
    check_forms("bool2int", |c, _| _ = c.boolean().int(-1..=2), |v| v[0] == v[1]);
    check_forms("set_in", |c, _| _ = c.int(-3..=3).set(-3..=3), |v| v[1].contains(&v[0][0]));
}

#[test]
fn linear_constraints() {
    for (name, test) in RELATIONS {
        let holds = |v: Values<'_>| test(v[0].iter().zip(&v[1]).map(|(a, x)| a * x).sum(), v[2][0]);
        check_forms(
            &format!("int_lin_{name}"),
            |c, n| _ = c.constants(n, -3..=3).ints(n, -1..=2).constant(-3..=3),
            holds,
        );
        check_forms(
            &format!("bool_lin_{name}"),
            |c, n| _ = c.constants(n, -3..=3).booleans(n).int(-3..=3),
            holds,
        );
    }
}

fn power(x: i64, y: i64) -> Option<i64> {
    let power = x.pow(y.unsigned_abs() as u32);
    if y < 0 { 1i64.checked_div(power) } else { Some(power) }
}

#[test]
fn arithmetic() {
    let functions: [(&str, Function); 8] = [
        ("int_plus", i64::checked_add),
        ("int_minus", i64::checked_sub),
        ("int_times", i64::checked_mul),
        ("int_div", i64::checked_div),
        ("int_mod", i64::checked_rem),
        ("int_min", |a, b| Some(a.min(b))),
        ("int_max", |a, b| Some(a.max(b))),
        ("int_pow", power),
    ];
    for (name, function) in functions {
        let holds = |v: Values<'_>| function(v[0][0], v[1][0]) == Some(v[2][0]);
        check_forms(name, |c, _| _ = c.int(-4..=4).int(-3..=3).int(-8..=9), holds);
    }
    check_forms(
        "int_pow_fixed",
        |c, _| _ = c.int(-3..=3).constant(-3..=3).int(-8..=9),
        |v| power(v[0][0], v[1][0]) == Some(v[2][0]),
    );
    check_forms("int_abs", |c, _| _ = c.int(-3..=3).int(-3..=3), |v| v[0][0].abs() == v[1][0]);
    check_forms("int_negate", |c, _| _ = c.int(-3..=3).int(-3..=3), |v| -v[0][0] == v[1][0]);
}

#[test]
fn extremes_and_elements() {
    let build = |c: &mut super::random_calls::Call<'_>, n| _ = c.int(-1..=2).ints(n, -1..=2);
    check_forms("array_int_maximum", build, |v| v[1].iter().max() == v[0].first());
    check_forms("array_int_minimum", build, |v| v[1].iter().min() == v[0].first());

    let holds = |v: Values<'_>| (1..).zip(&v[1]).any(|pair| pair == (v[0][0], &v[2][0]));
    check_forms("array_int_element", |c, n| _ = c.int(0..=5).constants(n, 0..=2).int(0..=2), holds);
    check_forms("array_var_int_element", |c, n| _ = c.int(0..=4).ints(n, 0..=2).int(0..=2), holds);
    check_forms("array_bool_element", |c, n| _ = c.int(0..=5).truths(n).boolean(), holds);
    check_forms("array_var_bool_element", |c, n| _ = c.int(0..=5).booleans(n).boolean(), holds);
}

#[test]
fn connectives() {
    let connectives: [(&str, Test); 3] =
        [("and", |a, b| a + b == 2), ("or", |a, b| a + b > 0), ("xor", |a, b| a != b)];
    for (name, test) in connectives {
        let (pair, array) = (format!("bool_{name}"), format!("array_bool_{name}"));
        let of_pair = |v: Values<'_>| test(v[0][0], v[1][0]);
        let of_array = |v: Values<'_>| v[0].iter().fold(name == "and", |a, &b| test(a.into(), b));
        check_forms(&pair, |c, _| _ = c.boolean().boolean(), of_pair);
        check_forms(
            &pair,
            |c, _| _ = c.boolean().boolean().boolean(),
            |v| of_pair(v) == (v[2] == [1]),
        );
        check_forms(&array, |c, n| _ = c.booleans(n), of_array);
        check_forms(&array, |c, n| _ = c.booleans(n).boolean(), |v| of_array(v) == (v[1] == [1]));
    }
    check_forms("bool_not", |c, _| _ = c.boolean().boolean(), |v| v[0] != v[1]);
    check_forms(
        "bool_clause",
        |c, n| {
            let negated = c.rng.usize(..3);
            c.booleans(n).booleans(negated);
        },
        |v| v[0].contains(&1) || v[1].contains(&0),
    );
}
