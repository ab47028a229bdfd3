//! How many solutions have each value of each counted variable.
//!
//! A component gets them from its own method, or else by listing, or else by counting again.
//!
//! A symmetry moves marginals, but keeps how many (variable, value) pairs of an orbit a solution
//! holds. So symmetric tasks give each orbit's total, of which its pairs have equal shares.

use super::job::Job;
use super::survey::{Survey, Tally, check_size};
use crate::engine::Role;
use crate::store::VarId;
use crate::structure::branching::{is_loose, middle_of};
use crate::symmetry::Symmetries;
use crate::{Count, Result};
use foldhash::HashMap;
use std::collections::BTreeMap;

type Pair = (VarId, i64);

/// A variable with more values is halved, since a whole half may have no solution.
const MOST_COUNTED_SINGLY: u64 = 64;

impl Job<'_> {
    /// The count, and the marginals of the counted variables that are free.
    pub(crate) fn marginals(&mut self) -> Result<(Count, Tally<Pair>)> {
        let mut components = Vec::new();
        for (place, vars) in self.components().into_iter().enumerate().rev() {
            let roles = &self.engine.problem.roles;
            let counted = vars.iter().copied().filter(|var| roles[var.index()] == Role::Counted);
            let counted: Vec<_> = counted.collect();
            let (total, tally) = Survey::new(self, vars, place == 0).marginals(&counted)?;
            if total.is_zero() {
                return Ok((total, tally));
            }
            components.push((total, tally));
        }
        let total =
            Count::product_of(components.iter().map(|component| component.0.clone()).collect());
        let scaled = components.into_iter().flat_map(|(own, tally)| {
            let rest = total.divided(&own);
            tally.into_iter().map(move |(pair, count)| (pair, count * &rest))
        });
        let tally = scaled.collect();
        Ok((total, tally))
    }
}

impl Survey<'_, '_> {
    /// The component's count, and the marginals of these of its counted variables.
    pub(super) fn marginals(&mut self, wanted: &[VarId]) -> Result<(Count, Tally<Pair>)> {
        let Some(&first) = wanted.first() else { return Ok((self.total()?, Tally::new())) };
        let mut tally = self.tally(wanted)?;
        let wanted: foldhash::HashSet<_> = wanted.iter().collect();
        tally.retain(|pair, count| wanted.contains(&pair.0) && !count.is_zero());
        let of_first = tally.range((first, i64::MIN)..=(first, i64::MAX));
        Ok((of_first.map(|entry| entry.1.clone()).sum(), tally))
    }

    fn tally(&mut self, wanted: &[VarId]) -> Result<Tally<Pair>> {
        let symmetries = if self.is_whole() { None } else { self.symmetries(&[]) };
        let workload = self.workload(symmetries.as_ref());
        let mut found = self.gather(&workload, |component, settings, engine| {
            component.plan.marginals(&component.graph, settings, engine)
        })?;
        if found.is_none() {
            let vars = self.component.graph.vars.clone();
            let least: Vec<_> = vars.iter().map(|&var| self.job.engine.store.min(var)).collect();
            let visit = |hits: &mut Hits, values: &[i64]| hits.add(&least, values);
            let finish = |hits: Hits| hits.into_tally(&vars, &least);
            found = self.list(&workload, wanted.len() as f64 / 2.0, visit, finish)?;
        }
        match found {
            Some(tally) if workload.group_size.is_none() => Ok(tally),
            Some(tally) => Ok(shared_out(&tally, &orbits(symmetries))),
            None if self.is_whole() => self.count_again(wanted, &orbits(self.symmetries(&[]))),
            None => self.count_again(wanted, &orbits(symmetries)),
        }
    }

    /// Counts one pair of each orbit. One orbit of each variable has what the others leave.
    fn count_again(&mut self, wanted: &[VarId], orbits: &[Vec<Pair>]) -> Result<Tally<Pair>> {
        let (total, mut tally) = (self.total()?, Tally::new());
        let pairs = orbits.iter().flat_map(|orbit| orbit.iter().map(move |&pair| (pair, orbit)));
        let orbit_of: HashMap<_, _> = pairs.collect();
        for (done, &var) in wanted.iter().enumerate().filter(|_| !total.is_zero()) {
            self.settings.progress.iter().for_each(|tell| tell(done as f64 / wanted.len() as f64));
            let engine = &self.job.engine;
            let size = engine.store.size(var);
            if is_loose(engine, var) {
                check_size(size.into())?;
                let each = total.divided(&size.into());
                tally.extend(engine.store.values(var).map(|value| ((var, value), each.clone())));
                continue;
            }
            if size > MOST_COUNTED_SINGLY {
                tally.extend(self.bisect(var, total.clone())?);
                continue;
            }
            // By the least pair of each unknown orbit: a value in it, and how many there are.
            let (mut left, mut unknown) = (total.clone(), BTreeMap::<_, (i64, usize)>::new());
            for value in engine.store.values(var) {
                let pair = (var, value);
                match tally.get(&pair) {
                    Some(count) => left = left.minus(count),
                    None => {
                        let least = orbit_of.get(&pair).map_or(pair, |orbit| orbit[0]);
                        unknown.entry(least).or_insert((value, 0)).1 += 1;
                    }
                }
            }
            let unknown: Vec<_> = unknown.into_values().collect();
            let Some((last, others)) = unknown.split_last() else { continue };
            let ranges: Vec<_> = others.iter().map(|&(value, _)| (value, value)).collect();
            let mut counts = self.count_within(var, &ranges)?;
            for (count, &(_, copies)) in counts.iter().zip(others) {
                left = left.minus(&(Count::from(copies) * count));
            }
            counts.push(left.divided(&last.1.into()));
            for (&(value, _), count) in unknown.iter().zip(counts) {
                let alone = vec![(var, value)];
                let orbit = orbit_of.get(&(var, value)).copied().unwrap_or(&alone);
                tally.extend(orbit.iter().map(|&pair| (pair, count.clone())));
            }
        }
        Ok(tally)
    }

    /// The marginals of a wide variable. Each upper half has what the lower one leaves.
    fn bisect(&mut self, var: VarId, total: Count) -> Result<Tally<Pair>> {
        let (mut open, mut tally) =
            (vec![(self.job.engine.store.bounds(var), total)], Tally::new());
        while !open.is_empty() {
            check_size((open.len() + tally.len()) as u128)?;
            let lower: Vec<_> = open.iter().map(|&((lo, hi), _)| (lo, middle_of(lo, hi))).collect();
            let counts = self.count_within(var, &lower)?;
            for (((lo, hi), whole), count) in std::mem::take(&mut open).into_iter().zip(counts) {
                let (middle, rest) = (middle_of(lo, hi), whole.minus(&count));
                for (range, count) in [((lo, middle), count), ((middle + 1, hi), rest)] {
                    match range {
                        _ if count.is_zero() => {}
                        (lo, hi) if lo == hi => _ = tally.insert((var, lo), count),
                        _ => open.push((range, count)),
                    }
                }
            }
        }
        Ok(tally)
    }
}

fn orbits(symmetries: Option<Symmetries>) -> Vec<Vec<Pair>> {
    symmetries.map(|found| found.orbits()).unwrap_or_default()
}

/// Gives each pair the mean of its orbit.
fn shared_out(tally: &Tally<Pair>, orbits: &[Vec<Pair>]) -> Tally<Pair> {
    let shares = orbits.iter().flat_map(|orbit| {
        let total: Count = orbit.iter().filter_map(|pair| tally.get(pair)).cloned().sum();
        let each = total.divided(&orbit.len().into());
        orbit.iter().map(move |&pair| (pair, each.clone()))
    });
    shares.collect()
}

/// How many listed solutions have had each value of each of a graph's variables.
#[derive(Default)]
struct Hits {
    /// By variable, and by distance from its least value.
    near: Vec<[u64; 64]>,
    far: HashMap<(usize, i64), u64>,
}

impl Hits {
    fn add(&mut self, least: &[i64], values: &[i64]) {
        self.near.resize(values.len(), [0; 64]);
        for (member, (&value, &least)) in values.iter().zip(least).enumerate() {
            match value.abs_diff(least) {
                distance @ ..64 => self.near[member][distance as usize] += 1,
                _ => *self.far.entry((member, value)).or_default() += 1,
            }
        }
    }

    fn into_tally(self, vars: &[VarId], least: &[i64]) -> Tally<Pair> {
        let near = self.near.into_iter().enumerate().flat_map(|(member, hits)| {
            let hit = (0..).zip(hits).filter(|&(_, hits)| hits > 0);
            hit.map(move |(distance, hits)| ((member, least[member] + distance), hits))
        });
        let all = near.chain(self.far);
        all.map(|((member, value), hits)| ((vars[member], value), hits.into())).collect()
    }
}
