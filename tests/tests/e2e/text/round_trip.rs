//! Reading is the inverse of printing.

use super::random::random_model;
use super::{count, read};
use cp_core::testing::brute_force;
use cp_core::{Constraint, Expr, MAX_NESTING, Model};

fn solutions(model: &Model) -> Vec<Vec<i64>> {
    let listed = model.solutions().unwrap_or_else(|error| panic!("{error}\n{model}"));
    let mut rows: Vec<_> = listed.map(|found| found.unwrap().values(model.counted())).collect();
    rows.sort();
    rows
}

#[test]
fn printed_models_read_back_with_the_same_solutions() {
    let mut solvable = 0;
    for seed in 0..600 {
        let model = random_model(seed, false);
        let expected = brute_force(&model);
        solvable += usize::from(!expected.is_empty());
        for text in [model.to_string(), model.solver().propagated().unwrap()] {
            let copy = read(&text);
            assert_eq!(solutions(&copy), expected, "seed {seed}\n{model}\n{text}");
            assert_eq!(count(&copy), expected.len().to_string(), "seed {seed}\n{text}");
            assert!(expected.is_empty() || copy.has_objective() == model.has_objective());
            let again = copy.to_string();
            assert_eq!(read(&again).to_string(), again, "seed {seed}\n{text}");
        }
    }
    assert!(solvable > 200, "only {solvable} of the models test anything");
}

#[test]
fn the_search_order_and_the_symmetries_survive() {
    let in_order = |model: &Model| -> Vec<_> {
        model.solutions().unwrap().map(|found| found.unwrap().values(model.counted())).collect()
    };
    let best = |model: &Model| {
        model.solver().optimize(|_| {}).ok()?.best.map(|best| best.objectives().to_vec())
    };
    let classes = |model: &Model| model.solver().threads(1).unique(true).count().ok();
    for seed in 0..400 {
        let model = random_model(seed, true);
        let text = model.to_string();
        let copy = read(&text);
        assert_eq!(best(&copy), best(&model), "seed {seed}\n{text}");
        assert_eq!(classes(&copy).is_some(), classes(&model).is_some(), "seed {seed}\n{text}");
        // The other orders depend on how much the compiled constraints prune.
        if !["ff", "dom_wdeg", "middle"].iter().any(|option| text.contains(option)) {
            assert_eq!(in_order(&copy), in_order(&model), "seed {seed}\n{text}");
        }
    }
}

#[test]
fn the_deepest_model_can_be_read_back() {
    let mut model = Model::new();
    let x = model.var("X", 0..=1);
    let expr = (0..MAX_NESTING).fold(Expr::from(x), |inner, _| x - inner);
    let deep = (0..MAX_NESTING).fold(expr.eq(1), |inner, _| Constraint::from(x).iff(inner));
    model.post(deep);
    model.validate().unwrap();
    let text = model.to_string();
    assert_eq!(read(&text).to_string(), text);
}

#[test]
fn residual_goals_leave_out_what_is_entailed() {
    let model = read(
        r"Vs = [X, Y, Z], Vs ins 0..1000000, X #< 5, Y #> 10, X #< Y, Z #= 7, all_different(Vs),
          X+Y #\= 20, X #= 1 #\/ Y #> 3, X mod 5 #= X.",
    );
    insta::assert_snapshot!(model.solver().propagated().unwrap(), @r"
    Vs = [X, Y, Z],
    X in 0..4,
    Y in 11..1000000,
    Z = 7,
    X+Y #\= 20,
    label(Vs).
    ");
    assert_eq!(read("X in 1..2, X #> 2.").solver().propagated().unwrap(), "false.\n");
}
