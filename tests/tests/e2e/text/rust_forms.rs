//! What Rust can say and CLP(FD) cannot: it counts as it means, and prints as a person writes it.

use super::read;
use cp_core::*;

/// Checks the count of three variables in 0..=3 against `holds`, also from the printed text.
#[track_caller]
fn check(constraint: impl Fn([Var; 3]) -> Constraint, holds: impl Fn([i64; 3]) -> bool) {
    let mut model = Model::new();
    let vars = ["X", "Y", "Z"].map(|name| model.var(name, 0..=3));
    model.post(constraint(vars));
    let expected = (0..64).filter(|n| holds([n / 16, n / 4 % 4, n % 4])).count();
    assert_eq!(model.count().unwrap(), expected, "{model}");
    assert_eq!(read(&model.to_string()).count().unwrap(), expected, "{model}");
    assert_eq!(model.solutions().unwrap().count(), expected, "{model}");
}

fn refusal(build: impl Fn(&mut Model) -> Constraint) -> String {
    let mut model = Model::new();
    let constraint = build(&mut model);
    model.post(constraint);
    model.count().unwrap_err().to_string()
}

#[test]
fn a_constraint_is_zero_or_one() {
    let bit = i64::from;
    check(|[x, y, z]| (x.lt(y) + 2 * y.eq(z)).eq(z), |[x, y, z]| bit(x < y) + 2 * bit(y == z) == z);
    check(|[x, y, z]| !(z + (x / y).eq(1)).eq(2), |[x, y, z]| z + bit(y > 0 && x / y == 1) != 2);
    check(
        |[x, y, z]| all_different([x.eq(y), z.gt(x + y.eq(0))]),
        |[x, y, z]| (x == y) != (z > x + bit(y == 0)),
    );
}

#[test]
fn sums_and_closures_stand_under_connectives() {
    let odd = |vars: [Var; 2]| predicate("odd", vars, |values| (values[0] ^ values[1]) & 1 == 1);
    check(|[x, y, z]| sum([x, y], Relation::Eq, 3) | z.eq(0), |[x, y, z]| x + y == 3 || z == 0);
    check(|[x, y, z]| !scalar_product([2, -1], [x, y], Relation::Le, z), |[x, y, z]| 2 * x - y > z);
    check(|[x, y, z]| odd([x, y]).iff(odd([y, z])), |[x, _, z]| (x ^ z) & 1 == 0);
    check(
        |[x, y, z]| all([all_different([x, y]), all([odd([x, z]), y.gt(0)])]),
        |[x, y, z]| x != y && (x ^ z) & 1 == 1 && y > 0,
    );
    let pair = |model: &mut Model, most| [model.var("X", 0..=most), model.var("Y", 0..=most)];
    assert!(refusal(|model| !odd(pair(model, 999))).contains("odd, with over 65,536"));
    let nested = |model: &mut Model| !all([all_different(pair(model, 2)), true.into()]);
    assert!(refusal(nested).contains("all_different cannot stand under a connective"));
}

#[test]
fn an_index_out_of_range_leaves_an_element_undefined() {
    let item = |[x, y, _]: [i64; 3]| [y, 2].get((x - 1) as usize).copied();
    let term = |[x, y, _]: [Var; 3]| element_of(x, [y.into(), Expr::from(2)]);
    check(|v| term(v).ne(v[2]), |v| item(v).is_some_and(|item| item != v[2]));
    check(|v| !term(v).eq(v[2]), |v| item(v) != Some(v[2]));
    check(|v| term(v).lt(2) | v[2].eq(0), |v| item(v).is_some_and(|item| item < 2) || v[2] == 0);

    let mut model = Model::new();
    let x = model.var("X", 0..=3);
    model.maximize(element_of(x, [7, 9]));
    assert_eq!(model.count().unwrap(), 2);
    assert_eq!(model.optimize().unwrap().best.unwrap()[x], 2);
}

#[test]
fn a_sequence_accepts_what_its_steps_do() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..30 {
        let table = [[(); 5]; 3].map(|row| row.map(|()| Some(rng.usize(..4)).filter(|&to| to < 3)));
        let step = move |&state: &usize, value: i64| table[state][value as usize];
        let run = |word: [i64; 5]| word.into_iter().try_fold(0, |state, it| step(&state, it));
        let items = |[x, y, z]: [Var; 3]| [x.into(), y.into(), z.into(), y + 1, x.lt(z).into()];
        check(
            |vars| sequence(items(vars), 0, step, |&state| state > 0),
            |[x, y, z]| run([x, y, z, y + 1, (x < z).into()]) > Some(0),
        );
    }
    // States without end are no trouble, since only so many steps are taken.
    check(
        |vars| sequence(vars, 0, |sum, it| Some(sum + it), |&sum| sum == 4),
        |[x, y, z]| x + y + z == 4,
    );
    let word = |state: &i64, digit| Some(10 * state + digit);
    let digits = |model: &mut Model| sequence(model.vars("Ds", 9, 0..=9), 1, word, |_| true);
    assert!(refusal(digits).contains("more than 100000 states by item 5"));
    let open = |model: &mut Model| sequence([model.var("X", 0..)], 1, word, |_| true);
    assert!(refusal(open).contains("needs a finite declared domain"));
}

#[test]
fn new_forms_print_as_a_person_would_write_them() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 2, 1..=2);
    let same = model.reify_as("Same", xs[0].eq(xs[1]));
    model.post(same.implies(sum(&xs, Relation::Eq, 2)));
    model.post(all([all_different(&xs), element_of(xs[0], [30, 50]).lt(40)]));
    model.post(sum(xs.iter().map(|x| x.eq(1)), Relation::Le, xs.iter().product::<Expr>()));
    model.post(sequence(&xs, 0, |&last, x| (x > last).then_some(x), |_| true));
    let text = r"Xs = [X1, X2],
Xs ins 1..2,
_V1 in 30..50,
Same #<==> X1 #= X2,
Same #==> X1+X2 #= 2,
all_different(Xs),
element(X1, [30, 50], _V1),
_V1 #< 40,
_B1 #<==> X1 #= 1,
_B2 #<==> X2 #= 1,
sum([_B1, _B2], #=<, X1*X2),
automaton(Xs, [source(s0), sink(s2)], [arc(s0, 1, s1), arc(s0, 2, s2), arc(s1, 2, s2)]),
label(Xs).
";
    assert_eq!(model.to_string(), text);
    assert_eq!(read(text).count().unwrap(), 1);
}

#[test]
fn a_clone_shares_only_the_variables_that_it_was_made_with() {
    let mut model = Model::new();
    let shared = model.var("X", 1..=3);
    let mut models = [model.clone(), model.clone(), model];
    let own = models.each_mut().map(|model| model.var("Y", 1..=3));
    for (a, b) in (0..9).map(|at| (at / 3, at % 3)) {
        let mut model = models[a].clone();
        model.post(shared.lt(own[b]));
        let foreign = Error::Invalid("constraint 1: it uses a variable of another model".into());
        assert_eq!(model.count(), if a == b { Ok(3_u32.into()) } else { Err(foreign) });
    }
}

#[test]
fn nesting_of_constraints_in_expressions_is_limited() {
    let nested = |model: &mut Model| {
        let x = model.var("X", 0..=1);
        (0..10_000).fold(x.eq(1), |inner, _| x.eq(inner))
    };
    assert!(refusal(nested).contains("nested more than"));
    let mut model = Model::new();
    let xs = model.vars("Xs", 1000, 0..=1);
    model.post(xs.iter().product::<Expr>().eq(1));
    assert_eq!(model.count().unwrap(), 1);
}
