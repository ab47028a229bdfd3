//! Random MiniZinc models against brute force, under MiniZinc's relational semantics: an undefined
//! value makes the nearest Boolean expression false.

use cp_core::Count;
use fastrand::Rng;
use tallyfd_tests::{Scratch, has_tool, tallyfd};

const PRELUDE: &str = "include \"all_different.mzn\"; bool: on = true; bool: off = false;
    predicate near(var int: p, var int: q) = abs(p - q) <= 1;
    function var int: half(var int: p) = 2 div p;\n";

/// `#` is the number of the model, so that one compilation can hold several.
const VARIABLES: &str = "var bool: a#; var bool: b#; var 0..2: x#; var -1..1: y#; \
    array[1..2] of var 1..2: v#; var opt 0..1: o#; var set of 1..2: s#;";

/// How many values each variable has, and each member of `v` and `s`.
const SIZES: [usize; 9] = [2, 2, 3, 3, 2, 2, 3, 2, 2];
const ASSIGNMENTS: usize = 1728;

/// An expression, and its value under each assignment. A Boolean is 0 or 1.
#[derive(Clone)]
struct Term {
    text: String,
    values: Vec<Option<i64>>,
}

/// The place of each variable's value in its domain.
type Digits = [i64; 9];

/// Its text, with `B` and `I` for Boolean and integer operands, and its meaning.
type Operator = (&'static str, fn(&[i64], Digits) -> Option<i64>);

fn truth(holds: bool) -> Option<i64> {
    Some(holds.into())
}

fn member(list: &[i64], index: i64) -> Option<i64> {
    list.get(usize::try_from(index - 1).ok()?).copied()
}

const BOOLEANS: &[Operator] = &[
    ("a#", |_, d| Some(d[0])),
    ("b#", |_, d| Some(d[1])),
    ("on", |_, _| Some(1)),
    ("off", |_, _| Some(0)),
    ("absent(o#)", |_, d| truth(d[6] == 2)),
    ("(not B)", |p, _| Some(1 - p[0])),
    ("(not B)", |p, _| Some(1 - p[0])),
    ("(B /\\ B)", |p, _| Some(p[0] & p[1])),
    ("(B \\/ B)", |p, _| Some(p[0] | p[1])),
    ("(B -> B)", |p, _| truth(p[0] <= p[1])),
    ("(B <-> B)", |p, _| truth(p[0] == p[1])),
    ("(B xor B)", |p, _| Some(p[0] ^ p[1])),
    ("(I = I)", |p, _| truth(p[0] == p[1])),
    ("(I < I)", |p, _| truth(p[0] < p[1])),
    ("(I >= I)", |p, _| truth(p[0] >= p[1])),
    ("(o# = I)", |p, d| truth(d[6] != 2 && d[6] == p[0])),
    ("(I in s#)", |p, d| member(&d[7..], p[0])),
    ("[a#, b#][I]", |p, d| member(&d[..2], p[0])),
    ("near(I, I)", |p, _| truth((p[0] - p[1]).abs() <= 1)),
    ("all_different([x#, I, I])", |p, d| truth(p[0] != p[1] && !p.contains(&d[2]))),
];

const INTEGERS: &[Operator] = &[
    ("x#", |_, d| Some(d[2])),
    ("y#", |_, d| Some(d[3] - 1)),
    ("card(s#)", |_, d| Some(d[7] + d[8])),
    ("(x# + 1)", |_, d| Some(d[2] + 1)),
    ("pow(y#, -1)", |_, d| 1_i64.checked_div(d[3] - 1)),
    ("(I + I)", |p, _| Some(p[0] + p[1])),
    ("(I * 2)", |p, _| Some(p[0] * 2)),
    ("(I * y#)", |p, d| Some(p[0] * (d[3] - 1))),
    ("(I div y#)", |p, d| p[0].checked_div(d[3] - 1)),
    ("(I mod x#)", |p, d| p[0].checked_rem(d[2])),
    ("v#[I]", |p, d| member(&[d[4] + 1, d[5] + 1], p[0])),
    ("half(I)", |p, _| 2_i64.checked_div(p[0])),
    ("sum([a#, B, B])", |p, d| Some(d[0] + p[0] + p[1])),
];

/// How many operators at the start of each list have no operands.
const LEAVES: usize = 5;

fn digits(mut assignment: usize) -> Digits {
    SIZES.map(|size| {
        let digit = assignment % size;
        assignment /= size;
        digit as i64
    })
}

/// Earlier terms come again, since MiniZinc treats a second occurrence differently.
struct Generator {
    rng: Rng,
    earlier: [Vec<Term>; 2],
}

impl Generator {
    fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), earlier: Default::default() }
    }

    fn term(&mut self, is_boolean: bool, depth: usize) -> Term {
        let kind = usize::from(is_boolean);
        if let Some(term) = self.rng.choice(&self.earlier[kind]).filter(|_| self.rng.u8(..5) == 0) {
            return term.clone();
        }
        let all = [INTEGERS, BOOLEANS][kind];
        let (form, meaning) = all[self.rng.usize(..if depth == 0 { LEAVES } else { all.len() })];
        let (mut text, mut operands) = (String::new(), Vec::new());
        for letter in form.chars() {
            if matches!(letter, 'B' | 'I') {
                let operand = self.term(letter == 'B', depth - 1);
                text += &operand.text;
                operands.push(operand.values);
            } else {
                text.push(letter);
            }
        }
        let value = |at: usize| {
            let operands: Option<Vec<_>> = operands.iter().map(|values| values[at]).collect();
            let value = operands.and_then(|operands| meaning(&operands, digits(at)));
            if is_boolean { value.or(Some(0)) } else { value }
        };
        let term = Term { text, values: (0..ASSIGNMENTS).map(value).collect() };
        self.earlier[kind].push(term.clone());
        term
    }

    fn constraints(&mut self, count: usize) -> Vec<Term> {
        (0..count).map(|_| self.term(true, 3)).collect()
    }
}

fn count(constraints: &[Term]) -> usize {
    (0..ASSIGNMENTS).filter(|&at| constraints.iter().all(|one| one.values[at] == Some(1))).count()
}

/// The declarations on one line, and then a constraint a line.
fn text(constraints: &[Term], number: u64) -> String {
    let lines = constraints.iter().map(|one| format!("constraint {};\n", one.text));
    format!("{VARIABLES}\n{}", lines.collect::<String>()).replace('#', &number.to_string())
}

fn rounds(usual: u64) -> u64 {
    std::env::var("TALLYFD_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

#[test]
fn counts_are_those_of_brute_force() {
    if !has_tool("minizinc") {
        return;
    }
    for round in 0..rounds(6) {
        let seeds = 40 * round..40 * (round + 1);
        let models = seeds.map(|seed| (seed, Generator::new(seed).constraints(2)));
        check(&Vec::from_iter(models.filter(|(_, constraints)| count(constraints) > 0)));
    }
}

/// Counts the numbered models as one, and halves them to find any that is wrong.
fn check(models: &[(u64, Vec<Term>)]) {
    let (mut whole, mut product) = (PRELUDE.to_owned(), Count::ONE);
    for (number, constraints) in models {
        whole += &text(constraints, *number);
        product *= Count::from(count(constraints) as u64);
    }
    let counted = tallyfd(&["count", &Scratch::new().write("m.mzn", &whole)]);
    if counted.stdout != format!("{product}\n") && models.len() > 1 {
        models.chunks(models.len().div_ceil(2)).for_each(check);
    }
    assert_eq!(counted.stdout, format!("{product}\n"), "{whole}{}", counted.stderr);
}

#[test]
fn a_contradiction_counts_zero_and_why_names_lines_that_conflict() {
    if !has_tool("minizinc") {
        return;
    }
    let models = (0..).map(|seed| Generator::new(seed).constraints(5));
    let is_subtle = |all: &Vec<Term>| count(all) == 0 && all.chunks(1).all(|one| count(one) > 0);
    for constraints in models.filter(is_subtle).take(rounds(5) as usize) {
        let (scratch, model) = (Scratch::new(), format!("{PRELUDE}{}", text(&constraints, 0)));
        scratch.write("m.mzn", &model);
        assert_eq!(scratch.shell("tallyfd count m.mzn").success(), "0\n", "{model}");
        let why = scratch.shell("tallyfd why m.mzn");
        let (is_admitted, why) = (why.stderr.contains("may lack"), why.success());
        let first = PRELUDE.lines().count() + 2;
        let named =
            (first..).zip(&constraints).filter(|(at, _)| why.contains(&format!("mzn:{at}:")));
        let named: Vec<_> = named.map(|(_, constraint)| constraint.clone()).collect();
        assert!(count(&named) == 0 || is_admitted, "{model}\n{why}");
    }
}
