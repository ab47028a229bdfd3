//! Marginals from a plan that gives only totals, or gives marginals of symmetric tasks.
//!
//! A symmetry moves marginals, but keeps how many (variable, value) pairs of an orbit a solution
//! holds. So symmetric tasks give each orbit's total, of which its pairs have equal shares.

use super::Job;
use super::tasks::Run;
use crate::Result;
use crate::algebra::{Answer, Marginals, Number, check_size};
use crate::base::costs::SYMMETRY_SEARCH_NANOS;
use crate::base::{Settings, locked, unwrapped};
use crate::methods::bid::Parts;
use crate::planner::Component;
use crate::store::VarId;
use crate::structure::branching::{is_loose, middle_of};
use crate::structure::tasks::{Task, Workload};
use crate::symmetry::Symmetries;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::sync::Mutex;

type Pair = (VarId, i64);

/// A variable with more values is halved, since a whole half may have no solution.
const MOST_COUNTED_SINGLY: u64 = 64;

impl Job<'_> {
    /// Makes the marginals of a component's `answer` those that its question wants.
    pub(super) fn complete_marginals(
        &mut self,
        component: &Component,
        answer: &mut Answer,
        settings: &Settings,
    ) -> Result<()> {
        let orbits = || component.symmetries().map(Symmetries::orbits).unwrap_or_default();
        if component.recounts() && !answer.total.is_zero() {
            answer.marginals =
                self.recount(component, answer.total.number(), &orbits(), settings)?;
        } else if component.workload.group_size.is_some() {
            answer.marginals = shared_out(&answer.marginals, &orbits());
        }
        Ok(())
    }

    /// Counts one pair of each orbit.
    fn recount(
        &mut self,
        component: &Component,
        total: &Number,
        orbits: &[Vec<Pair>],
        settings: &Settings,
    ) -> Result<Marginals> {
        let pairs = orbits.iter().flat_map(|orbit| orbit.iter().map(move |&pair| (pair, orbit)));
        let (orbit_of, mut marginals) = (pairs.collect::<HashMap<_, _>>(), Marginals::default());
        let (wanted, valuation) = (component.question().wanted(), &component.question().valuation);
        for (done, &var) in wanted.iter().enumerate() {
            settings.progress.iter().for_each(|report| report(done as f64 / wanted.len() as f64));
            let (engine, size) = (&self.engine, self.engine.store.size(var));
            if is_loose(engine, var) {
                check_size(size.into())?;
                let each = total.divided(valuation.factor(engine, var).number());
                let share = |value| ((var, value), each.times(valuation.weight(var, value)));
                marginals.extend(engine.store.values(var).map(share));
                continue;
            }
            if size > MOST_COUNTED_SINGLY {
                self.bisect(component, var, total, &mut marginals)?;
                continue;
            }
            // By the least pair of each unknown orbit: a value in it, and how many the variable has.
            let (mut known, mut unknown) = (Number::ZERO, BTreeMap::<_, (i64, usize)>::new());
            for pair in engine.store.values(var).map(|value| (var, value)) {
                let least = orbit_of.get(&pair).map_or(pair, |orbit| orbit[0]);
                match marginals.get(&pair) {
                    Some(weight) => known += weight,
                    None => unknown.entry(least).or_insert((pair.1, 0)).1 += 1,
                }
            }
            let mut unknown: Vec<_> = unknown.into_values().collect();
            // In exact arithmetic, one orbit has what the others leave.
            let last = unknown.pop_if(|_| !valuation.is_float);
            let ranges: Vec<_> = unknown.iter().map(|&(value, _)| (value, value)).collect();
            let mut weights = self.totals_within(component, var, &ranges)?;
            weights
                .iter()
                .zip(&unknown)
                .for_each(|(weight, own)| known += &weight.times(&own.1.into()));
            if let Some((last, left)) = last.zip(total.minus(&known)) {
                weights.push(left.divided(&last.1.into()));
                unknown.push(last);
            }
            for ((value, _), weight) in unknown.into_iter().zip(weights) {
                let alone = vec![(var, value)];
                let orbit = orbit_of.get(&(var, value)).copied().unwrap_or(&alone);
                marginals.extend(orbit.iter().map(|&pair| (pair, weight.clone())));
            }
        }
        Ok(marginals)
    }

    /// Adds the marginals of a wide variable.
    fn bisect(
        &mut self,
        component: &Component,
        var: VarId,
        total: &Number,
        marginals: &mut Marginals,
    ) -> Result<()> {
        let (mut open, before) =
            (vec![(self.engine.store.bounds(var), total.clone())], marginals.len());
        while !open.is_empty() {
            check_size((open.len() + marginals.len() - before) as u128)?;
            let (lower, upper): (Vec<_>, Vec<_>) = (open.iter())
                .map(|&((lo, hi), _)| ((lo, middle_of(lo, hi)), (middle_of(lo, hi) + 1, hi)))
                .unzip();
            let mut weights = self.totals_within(component, var, &lower)?;
            let left: Option<Vec<_>> =
                open.drain(..).zip(&weights).map(|(own, part)| own.1.minus(part)).collect();
            weights.extend(left.map_or_else(|| self.totals_within(component, var, &upper), Ok)?);
            for (range, weight) in lower.into_iter().chain(upper).zip(weights) {
                match range {
                    _ if weight.is_zero() => {}
                    (lo, hi) if lo == hi => _ = marginals.insert((var, lo), weight),
                    _ => open.push((range, weight)),
                }
            }
        }
        Ok(())
    }

    /// The total with a variable within each of the ranges.
    fn totals_within(
        &mut self,
        component: &Component,
        var: VarId,
        ranges: &[(i64, i64)],
    ) -> Result<Vec<Number>> {
        let (engine, settings) = (&mut self.engine, &self.planner.settings.quiet());
        let ((min, max), mut tasks, mut share) = (engine.store.bounds(var), Vec::new(), 0.0);
        let is_symmetric = component.workload.group_size.is_some()
            && matches!(component.plan.parts(), Parts::Apart(_));
        for (origin, &(lo, hi)) in ranges.iter().enumerate() {
            let own = (hi.abs_diff(lo) as f64 + 1.0) / (max.abs_diff(min) as f64 + 1.0);
            let mut workload = Workload::whole();
            // The restricted state keeps some of the symmetries.
            if is_symmetric
                && component.cost * own > SYMMETRY_SEARCH_NANOS * settings.costs.overhead
                && engine.descend(|store| store.set_bounds(var, lo, hi))
            {
                let colour = |var, value| component.question().valuation.colour(var, value);
                let vars = Some(&component.graph().vars[..]);
                let found = Symmetries::keeping(self.planner.model, engine, vars, colour);
                workload = Workload::split(engine, found.as_ref(), Workload::MOST_PARTS);
                engine.store.pop();
            }
            share += own * workload.share;
            let restricted = |task| Task { cuts: vec![(var, lo, hi)], origin, ..task };
            tasks.extend(workload.tasks.into_iter().map(restricted));
        }
        let totals = Mutex::new(vec![Number::ZERO; ranges.len().max(1)]);
        let done = |origin: usize, answer: Answer| {
            locked(&totals)[origin] = answer.total.number().clone();
        };
        Run::to_end(engine, component, tasks, share, settings, &done)?;
        let mut totals = unwrapped(totals);
        totals.truncate(ranges.len());
        Ok(totals)
    }
}

/// Gives each pair the mean of its orbit.
fn shared_out(marginals: &Marginals, orbits: &[Vec<Pair>]) -> Marginals {
    let shares = orbits.iter().flat_map(|orbit| {
        let mut total = Number::ZERO;
        orbit.iter().filter_map(|pair| marginals.get(pair)).for_each(|weight| total += weight);
        let each = total.divided(&orbit.len().into());
        orbit.iter().map(move |&pair| (pair, each.clone()))
    });
    shares.collect()
}
