//! Whether `labeling/2` can take a model's objectives.

use crate::base::{Operator, bitwise};
use crate::model::{Connective, Global, Goal, Term};
use crate::{Constraint, Expr, Model, Relation, Var};

/// Prolog needs each objective to have a value once the labelled variables have theirs: it throws
/// an error on one that is still open, and drops the solutions where one is undefined.
pub(super) fn prolog_can_rank(model: &Model) -> bool {
    let known = determined(model);
    let mut able = true;
    for objective in &model.objectives {
        objective.expr.walk(&mut |term| {
            able &= match term {
                Term::Var(var) => known[var.id()],
                Term::Binary(Operator::Times | Operator::Min | Operator::Max, _) => true,
                Term::Binary(Operator::Power, sides) => sides[1].as_int().is_some_and(|n| n >= 0),
                Term::Binary(operator @ bitwise!(), _) => !operator.is_unary(),
                Term::Binary(_, sides) => sides[1].as_int().is_some_and(|divisor| divisor != 0),
                _ => true,
            }
        });
    }
    able
}

/// For each variable, whether it is counted or follows from those through definitions.
fn determined(model: &Model) -> Vec<bool> {
    let mut known = vec![false; model.variables.len()];
    let mut fresh = model.counted();
    // For each definition, its result and how many of its inputs are still unknown.
    let mut waiting = Vec::new();
    let mut readers = vec![Vec::new(); known.len()];
    for posted in model.constraints.iter().filter(|posted| !posted.redundant) {
        for result in results(&posted.constraint).into_iter().flatten() {
            let mut inputs = posted.constraint.variables();
            inputs.retain(|input| input.id() != result.id());
            inputs.iter().for_each(|input| readers[input.id()].push(waiting.len()));
            waiting.push((result, inputs.len()));
            if inputs.is_empty() {
                fresh.push(result);
            }
        }
    }
    while let Some(var) = fresh.pop() {
        if std::mem::replace(&mut known[var.id()], true) {
            continue;
        }
        for &definition in &readers[var.id()] {
            let (result, missing) = &mut waiting[definition];
            *missing -= 1;
            if *missing == 0 {
                fresh.push(*result);
            }
        }
    }
    known
}

/// The variables that the constraint gives as functions of its others.
fn results(constraint: &Constraint) -> [Option<Var>; 2] {
    let truth = |side: &Constraint| if let Goal::Holds(var) = side.goal { Some(var) } else { None };
    let candidates = match &constraint.goal {
        Goal::Compare(left, Relation::Eq, right) => [left, right].map(Expr::as_var),
        Goal::Connect(Connective::Iff, sides) => sides.each_ref().map(truth),
        Goal::Global(global) => match &**global {
            Global::Sum(_, Relation::Eq, value)
            | Global::ScalarProduct(_, _, Relation::Eq, value)
            | Global::Element { value, .. } => [value.as_var(), None],
            _ => [None; 2],
        },
        _ => [None; 2],
    };
    let appears_once = |result: &Var| {
        let mut mentions = 0;
        let _ = constraint.walk(&mut |term| {
            mentions += usize::from(matches!(term, Term::Var(var) if var.id() == result.id()));
        });
        mentions == 1
    };
    candidates.map(|candidate| candidate.filter(appears_once))
}
