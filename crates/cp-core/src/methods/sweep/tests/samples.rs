//! Samples where propagation does less than the sweep's reasoning.

use crate::testing::brute_force;
use crate::*;

/// Each solution is drawn about as often as any other.
fn assert_uniform(model: &Model) {
    let (vars, solutions) = (model.counted(), brute_force(model));
    let mut seen = vec![0; solutions.len()];
    for sample in model.solver().only(Method::Sweep).samples().unwrap().take(100 * seen.len()) {
        let values = sample.unwrap().values(&vars);
        seen[solutions.iter().position(|own| *own == values).unwrap()] += 1;
    }
    assert!(seen.iter().all(|times| (60..140).contains(times)), "{seen:?}");
}

#[test]
fn a_used_value_of_a_pool_is_not_drawn_again() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 3, [0, 40, 80]);
    for value in [0, 40, 80] {
        let differs = xs.iter().map(|x| min(1, x.bit_xor(value)));
        model.post(differs.sum::<Expr>().ge(2));
    }
    assert_uniform(&model);
}

/// The second variable is a function of the first, but nothing is ever pruned.
struct Unpruned([Var; 2]);

impl Propagator for Unpruned {
    fn scope(&self) -> Vec<Var> {
        self.0.into()
    }

    fn propagate(&self, _: &mut Domains<'_>) -> Result<Status, Failed> {
        Ok(Status::Active)
    }

    fn check(&self, values: &[i64]) -> bool {
        values[1] == values[0] * values[0] % 101
    }

    fn goal(&self, _: &[&str]) -> String {
        "unpruned".into()
    }
}

#[test]
fn an_image_that_propagation_leaves_free_gets_its_value() {
    let mut model = Model::new();
    let (x, y, z) = (model.var("X", 8..=12), model.var("Y", 0..=100), model.var("Z", 0..=2));
    model.post(custom(Unpruned([x, y])));
    model.post((x + y + 20 * z).le(110));
    assert_uniform(&model);
}
