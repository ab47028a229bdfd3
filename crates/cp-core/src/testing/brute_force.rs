//! Solving a model by trying every assignment.

use super::evaluate::holds;
use crate::{Constraint, Model};
use std::collections::BTreeSet;

/// The model's solutions, as the values of [`Model::counted`], sorted and without duplicates.
///
/// It assigns the variables in order of declaration, and evaluates each constraint as it was posted,
/// in exact arithmetic, once its variables have values. It shares no code with the engine.
/// Objectives, symmetries and redundant constraints are ignored.
///
/// ```
/// use cp_core::{Model, testing::brute_force};
/// let mut model = Model::new();
/// let (x, y) = (model.var("X", 1..=3), model.var("Y", 1..=3));
/// model.post((x + y).eq(5));
/// assert_eq!(brute_force(&model), [[2, 3], [3, 2]]);
/// ```
///
/// # Panics
///
/// If the model is malformed, a variable is declared without bounds, or an exponent exceeds 65,536.
pub fn brute_force(model: &Model) -> Vec<Vec<i64>> {
    if let Err(mistake) = model.validate() {
        panic!("brute force needs a well-formed model: {mistake}");
    }
    for var in model.variables() {
        let name = model.name(var).unwrap_or("an auxiliary variable");
        assert!(
            model.variables[var.id()].domain.is_bounded(),
            "brute force needs bounds on {name}"
        );
    }
    // `due[n]` can be evaluated once the first n variables have values.
    let mut due: Vec<Vec<&Constraint>> = vec![Vec::new(); model.variables.len() + 1];
    for posted in model.constraints.iter().filter(|posted| !posted.redundant) {
        let needed = posted.constraint.variables().last().map_or(0, |var| var.id() + 1);
        due[needed].push(&posted.constraint);
    }
    let counted = model.counted();
    let deciding = counted.iter().map(|var| var.id() + 1).max().unwrap_or(0);

    let mut solutions = BTreeSet::new();
    let (mut values, mut untried) = (Vec::new(), Vec::new());
    loop {
        if due[values.len()].iter().all(|constraint| holds(constraint, &values)) {
            if let Some(next) = model.variables.get(values.len()) {
                untried.push(next.domain.values());
            } else {
                solutions.insert(counted.iter().map(|var| values[var.id()]).collect());
                untried.truncate(deciding);
            }
        }
        loop {
            let Some(choices) = untried.last_mut() else { return solutions.into_iter().collect() };
            if let Some(value) = choices.next() {
                values.truncate(untried.len() - 1);
                values.push(value);
                break;
            }
            untried.pop();
        }
    }
}
