//! A model as a sum of alternatives, each with its solver.
//!
//! A Prolog goal has one alternative for each way in which it succeeds, and any other MODEL has
//! just one. Their solutions are listed one after another and may repeat, so whatever a command
//! counts is the sum of what it counts in each. Variables of different alternatives correspond by
//! name, and one alternative may lack a name that another has.

use crate::failure::{Failure, Result};
use cp_core::{Count, Fraction, Model, Solution, Solver};
use fastrand::Rng;
use num_bigint::BigUint;
use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};
use std::iter;

pub(crate) struct Alternative<'m> {
    pub(crate) model: &'m Model,
    pub(crate) solver: Solver<'m>,
}

/// Each model with the solver that `solver` makes for it.
pub(crate) fn of<'m>(
    models: &'m [Model],
    mut solver: impl FnMut(&'m Model) -> Result<Solver<'m>>,
) -> Result<Vec<Alternative<'m>>> {
    let alternative = |model| Ok(Alternative { model, solver: solver(model)? });
    models.iter().map(alternative).collect()
}

/// The only alternative, for `what` cannot work on a sum.
pub(crate) fn only<'a, 'm>(all: &'a [Alternative<'m>], what: &str) -> Result<&'a Alternative<'m>> {
    match all {
        [only] => Ok(only),
        _ => Err(Failure::Input(format!(
            "{what} needs one model, and this goal has {} alternatives, which `show` prints",
            all.len()
        ))),
    }
}

pub(crate) fn count(all: &[Alternative]) -> Result<Count> {
    all.iter().map(|alternative| Ok(alternative.solver.count()?)).sum()
}

pub(crate) fn weighted_count(all: &[Alternative]) -> Result<Fraction> {
    all.iter().map(|alternative| Ok(alternative.solver.weighted_count()?)).sum()
}

/// The count, or `limit` if there are more.
pub(crate) fn count_up_to(all: &[Alternative], limit: &Count) -> Result<Count> {
    let mut total = Count::ZERO;
    for alternative in all {
        total += alternative.solver.count_up_to(limit.clone())?;
        if total >= *limit {
            return Ok(limit.clone());
        }
    }
    Ok(total)
}

/// The places of the alternatives whose optimum has the least `rank`; the first, if none has one.
pub(crate) fn best(
    all: &[Alternative],
    rank: impl Fn(&Solution) -> Vec<i64>,
) -> Result<Vec<usize>> {
    let mut ranks = Vec::new();
    for (place, alternative) in all.iter().enumerate() {
        let optimum = alternative.solver.optimize(|_| {})?;
        if !optimum.proven {
            return Err(Failure::Stopped);
        }
        ranks.extend(optimum.best.map(|best| (rank(&best), place)));
    }
    let Some((least, _)) = ranks.iter().min() else { return Ok(vec![0]) };
    Ok(ranks.iter().filter(|(rank, _)| rank == least).map(|&(_, place)| place).collect())
}

/// A solution, and the place of its alternative.
pub(crate) type Found = (usize, Solution);

/// The solutions of one alternative after another.
pub(crate) fn solutions(all: &[Alternative]) -> impl Iterator<Item = Result<Found>> {
    all.iter().enumerate().flat_map(|(place, alternative)| {
        let (solutions, error) = match alternative.solver.solutions() {
            Ok(solutions) => (Some(solutions), None),
            Err(error) => (None, Some(Err(error))),
        };
        solutions.into_iter().flatten().chain(error).map(move |solution| Ok((place, solution?)))
    })
}

/// The solutions of all alternatives by `rank`, in which order each lists its own.
pub(crate) fn ranked_solutions(
    all: &[Alternative],
    rank: impl Fn(&Solution) -> Vec<i64>,
) -> Result<impl Iterator<Item = Result<Found>>> {
    let mut lists = all.iter().map(|a| a.solver.solutions()).collect::<Result<Vec<_>, _>>()?;
    let (mut heads, mut due) = (BTreeMap::new(), Vec::from_iter(0..all.len()));
    let mut next = move || {
        while let Some(place) = due.pop() {
            if let Some(solution) = lists[place].next().transpose()? {
                heads.insert((rank(&solution), place), solution);
            }
        }
        let found = heads.pop_first().map(|((_, place), solution)| (place, solution));
        due.extend(found.as_ref().map(|found| found.0));
        Ok(found)
    };
    Ok(iter::from_fn(move || next().transpose()))
}

/// Uniformly random solutions: each from an alternative that is drawn in proportion to its count.
/// The solvers need different seeds.
pub(crate) fn samples(
    all: &[Alternative],
    seed: u64,
) -> Result<impl Iterator<Item = Result<Found>>> {
    let (mut total, mut ends) = (BigUint::ZERO, Vec::new());
    for alternative in all {
        let weight = if all.len() == 1 { Count::ONE } else { alternative.solver.count()? };
        total += BigUint::from_bytes_le(&weight.to_bytes_le());
        ends.push(total.clone());
    }
    let (mut rng, mut series) = (Rng::with_seed(!seed), HashMap::new());
    let mut next = move || {
        let Some(draw) = below(&total, &mut rng) else { return Ok(None) };
        let place = ends.partition_point(|end| *end <= draw);
        let samples = match series.entry(place) {
            Entry::Occupied(begun) => begun.into_mut(),
            Entry::Vacant(entry) => entry.insert(all[place].solver.samples()?),
        };
        Ok(samples.next().transpose()?.map(|solution| (place, solution)))
    };
    Ok(iter::from_fn(move || next().transpose()))
}

/// A uniformly random number less than `limit`, by rejection.
fn below(limit: &BigUint, rng: &mut Rng) -> Option<BigUint> {
    let words = limit.bits().div_ceil(32);
    let draw =
        || BigUint::new((0..words).map(|_| rng.u32(..)).collect()) >> (32 * words - limit.bits());
    (words > 0).then(|| iter::repeat_with(draw).find(|number| number < limit)).flatten()
}
