//! Counting classes by Burnside's lemma: the mean number of solutions that an element fixes.
//!
//! That takes a count for each conjugacy class or, where the group only interchanges values, for
//! each number of values used. If the group is too large, or large for so few solutions, the least
//! solutions are listed instead.

use super::{Classes, Kept};
use crate::solver::solutions::Order;
use crate::symmetry::chain::Chain;
use crate::symmetry::conjugacy::{LARGEST_ORDER, conjugacy_classes};
use crate::symmetry::declared::Universe;
use crate::symmetry::permutation::Permutation;
use crate::{Count, Domain, Model, Result, Solver, Var, predicate, tuples_in};
use num_bigint::BigUint;
use std::collections::BTreeMap;

/// The lemma serves every group whose elements hold at most this many images in all.
const SMALL_GROUP: usize = 1 << 23;
/// Listing a solution takes about as long as conjugating so many elements...
const ELEMENTS_PER_SOLUTION: f64 = 64.0;
/// ...and a count about as long as listing so many solutions.
const SOLUTIONS_PER_COUNT: f64 = 256.0;

/// The number of classes of solutions under the declared symmetries that the instance keeps.
pub(crate) fn count_classes(solver: &Solver) -> Result<Count> {
    let Some(classes) = Classes::new(solver)? else { return Ok(Count::ZERO) };
    let total = solver.plainly(&solver.model).count()?;
    if total.is_zero() {
        return Ok(total);
    }
    let (universe, generators) = match &classes.0 {
        Kept::Values { vars, values, .. } => {
            return under_every_permutation(solver, total, vars, values);
        }
        Kept::Generated { universe, generators } => (universe, generators),
    };
    let (points, stop) = (universe.pairs.len(), solver.settings.stop());
    let chain = Chain::new(generators, points, None, &stop)?;
    let (order, solutions) = (chain.order(), total.to_f64());
    let conjugates = if order <= (SMALL_GROUP / points.max(1)).max(16) {
        conjugacy_classes(&chain, generators, order, &stop)?
    } else if order <= LARGEST_ORDER && order as f64 <= solutions * ELEMENTS_PER_SOLUTION {
        let most = (solutions / SOLUTIONS_PER_COUNT) as usize;
        conjugacy_classes(&chain, generators, most.min(SMALL_GROUP / points), &stop)?
    } else {
        None
    };
    let Some(conjugates) = conjugates else {
        let least = classes.least_members(solver, Order::Labeling)?;
        return least.map(|solution| solution.map(|_| Count::ONE)).sum();
    };
    // Conjugates fix equally many solutions, and the identity fixes all.
    let mut fixed = total.into_big();
    for (element, size) in &conjugates[1..] {
        if let Some(model) = fixed_by(element, universe, &solver.model) {
            fixed += count_quietly(solver, &model)? * size;
        }
    }
    Ok(Count::from_big(fixed / order))
}

/// Only the total reports progress: the other counts are far smaller.
pub(super) fn count_quietly(solver: &Solver, model: &Model) -> Result<BigUint> {
    let mut solver = solver.plainly(model);
    solver.settings.progress = None;
    solver.count().map(Count::into_big)
}

/// The model of the solutions that `element` maps to themselves, unless there are plainly none.
fn fixed_by(element: &Permutation, universe: &Universe, model: &Model) -> Option<Model> {
    // A solution holds all the pairs of a cycle or none, and it cannot hold two of one variable.
    let mut values: BTreeMap<usize, Vec<i64>> = BTreeMap::new();
    let mut links: BTreeMap<(usize, usize), Vec<[i64; 2]>> = BTreeMap::new();
    let mut seen = vec![false; universe.pairs.len()];
    for start in (0..universe.pairs.len()).filter(|&pair| universe.allowed[pair]) {
        let cycle = std::iter::successors(Some(start as u32), |&pair| Some(element[pair]));
        let cycle = cycle.take_while(|&pair| !std::mem::replace(&mut seen[pair as usize], true));
        let mut cycle: Vec<_> = cycle.map(|pair| universe.pairs[pair as usize]).collect();
        cycle.sort_unstable();
        if cycle.windows(2).all(|two| two[0].0 != two[1].0) {
            cycle.iter().for_each(|&(var, value)| values.entry(var).or_default().push(value));
            for two in cycle.windows(2) {
                links.entry((two[0].0, two[1].0)).or_default().push([two[0].1, two[1].1]);
            }
        }
    }
    let (vars, mut fixed): (Vec<Var>, _) = (model.variables().collect(), model.clone());
    for var in &universe.vars {
        fixed.post(var.is_in(&values.get(&var.id())?[..]));
    }
    for ((x, y), rows) in links {
        let scope = [vars[x], vars[y]];
        fixed.post(if rows.len() == values[&x].len() && rows.len() == values[&y].len() {
            tuples_in([scope], rows)
        } else {
            predicate("linked", scope, move |given| {
                rows.iter().all(|row| (given[0] == row[0]) == (given[1] == row[1]))
            })
        });
    }
    Some(fixed)
}

/// A permutation of the values fixes just the solutions that use none that it moves.
fn under_every_permutation(
    solver: &Solver,
    total: Count,
    vars: &[Var],
    values: &[i64],
) -> Result<Count> {
    // How many solutions use only the first 0, 1, 2... values. No solution uses more values than
    // there are variables, so the counts up to there determine the classes.
    let mut within = Vec::new();
    for used in 0..=values.len().min(vars.len()) {
        let (mut model, others) =
            (Model::clone(&solver.model), Domain::from(&values[used..]).complement());
        vars.iter().for_each(|var| model.post(var.is_in(&others)));
        within.push(if used == values.len() {
            total.clone().into_big()
        } else {
            count_quietly(solver, &model)?
        });
    }
    // The k-th difference counts those that use all of the first k values, k! to a class.
    let (mut classes, mut factorial) = (BigUint::ZERO, BigUint::from(1_u8));
    for used in 0..within.len() {
        classes += &within[0] / &factorial;
        within = within.windows(2).map(|two| &two[1] - &two[0]).collect();
        factorial *= used + 1;
    }
    Ok(Count::from_big(classes))
}
