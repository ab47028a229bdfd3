//! A sum of alternative models.

use crate::{Count, Error, Estimate, Expr, Fraction, Model, Result, Solution, Solver, Stats, Var};
use fastrand::Rng;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::{iter, ops::Deref};

/// A sum of models, each with its solver. A Prolog goal has one for each way in which it succeeds.
///
/// Their solutions are listed one after another and may repeat, so each total is the sum of theirs.
/// An alternative is known by its *place* in the sum, from 0.
///
/// ```
/// use cp_core::{Alternatives, Model};
///
/// let dice = [4, 6].map(|sides| {
///     let mut model = Model::new();
///     (model.var("Die", 1..=sides), model)
/// });
/// let either: Alternatives = dice.iter().map(|(_, model)| model.solver()).collect();
/// assert_eq!(either.count()?, 10);
/// assert_eq!(either.mean(|place| dice[place].0.into())?.to_string(), "31/10");
/// # Ok::<(), cp_core::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Alternatives<'m>(Vec<Solver<'m>>);

/// The marginals of a sum, whose variables correspond by name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct NamedMarginals {
    /// The weight of all solutions.
    pub total: Fraction,
    /// Each name, and the weight of each value, over the alternatives that have the name.
    pub rows: Vec<(String, BTreeMap<i64, Fraction>)>,
}

impl<'m> FromIterator<Solver<'m>> for Alternatives<'m> {
    fn from_iter<I: IntoIterator<Item = Solver<'m>>>(solvers: I) -> Self {
        Self(solvers.into_iter().collect())
    }
}

impl<'m> Deref for Alternatives<'m> {
    type Target = [Solver<'m>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Alternatives<'_> {
    /// The sum of each [`Solver::count`].
    pub fn count(&self) -> Result<Count> {
        self.iter().map(Solver::count).sum()
    }

    /// The sum of each [`Solver::weighted_count`].
    pub fn weighted_count(&self) -> Result<Fraction> {
        self.iter().map(Solver::weighted_count).sum()
    }

    /// The count, or `limit` if there are more.
    pub fn count_up_to(&self, limit: &Count) -> Result<Count> {
        self.iter().try_for_each(|solver| solver.refuse_weights("weighted_count"))?;
        let mut total = Count::ZERO;
        for solver in self.iter() {
            total += solver.count_up_to(limit.clone())?;
            if total >= *limit {
                return Ok(limit.clone());
            }
        }
        Ok(total)
    }

    /// The sum of each [`Solver::estimate`].
    pub fn estimate(&self) -> Result<Estimate> {
        let mut total = Estimate { count: 0.0, seconds: 0.0, exact: Some(Count::ZERO) };
        for solver in self.iter() {
            let Estimate { count, seconds, exact } = solver.estimate()?;
            total.count += count;
            total.seconds += seconds;
            total.exact = total.exact.zip(exact).map(|(total, exact)| total + exact);
        }
        Ok(total)
    }

    /// The sum of each [`Solver::weighted_count_by`]. `exprs` gives the expressions at a place.
    pub fn weighted_count_by(
        &self,
        mut exprs: impl FnMut(usize) -> Vec<Expr>,
    ) -> Result<BTreeMap<Vec<i64>, Fraction>> {
        let mut table = BTreeMap::<_, Fraction>::new();
        for (place, solver) in self.iter().enumerate() {
            for (values, total) in solver.weighted_count_by(exprs(place))? {
                *table.entry(values).or_default() += &total;
            }
        }
        Ok(table)
    }

    /// As [`Solver::mean`], over the solutions of all. `expr` gives the expression at a place.
    pub fn mean(&self, mut expr: impl FnMut(usize) -> Expr) -> Result<Fraction> {
        let (mut total, mut moment) = (Fraction::ZERO, Fraction::ZERO);
        for (place, weight) in self.proportions()?.into_iter().enumerate() {
            if !weight.is_zero() {
                moment += &(self[place].mean(expr(place))? * &weight);
                total += &weight;
            }
        }
        if total.is_zero() {
            return Err(super::weights::no_mean());
        }
        Ok(moment / total)
    }

    /// The sum of each [`Solver::weighted_marginals`], of the variables that `vars` picks from each
    /// model. [`Model::counted`] picks them all.
    pub fn marginals(&self, mut vars: impl FnMut(&Model) -> Vec<Var>) -> Result<NamedMarginals> {
        let (mut sum, mut rows) = (NamedMarginals::default(), HashMap::default());
        for solver in self.iter() {
            let (mut vars, mut seen) = (vars(solver.model()), foldhash::HashSet::default());
            vars.retain(|var| seen.insert(var.id()));
            let marginals = solver.weighted_marginals(&vars)?;
            sum.total += marginals.count();
            for var in vars {
                let row = *rows.entry(solver.model.var_text(var)).or_insert_with_key(|name| {
                    sum.rows.push((name.clone(), BTreeMap::new()));
                    sum.rows.len() - 1
                });
                for (&value, weight) in marginals.values(var) {
                    *sum.rows[row].1.entry(value).or_default() += weight;
                }
            }
        }
        Ok(sum)
    }

    /// A solution of the greatest weight, between its place and that weight.
    pub fn likeliest(&self) -> Result<Option<(usize, Solution, Fraction)>> {
        let mut best: Option<(_, _, Fraction)> = None;
        for (place, solver) in self.iter().enumerate() {
            if let Some((solution, weight)) = solver.likeliest()?
                && best.as_ref().is_none_or(|best| best.2 < weight)
            {
                best = Some((place, solution, weight));
            }
        }
        Ok(best)
    }

    /// Whether all have objectives, which go the same ways, so that any two solutions compare.
    pub fn has_objective(&self) -> bool {
        let senses = |solver: &Solver| -> Vec<bool> {
            solver.model.objectives.iter().map(|objective| objective.maximize).collect()
        };
        let first = self.first().map(senses).unwrap_or_default();
        !first.is_empty() && self.iter().all(|solver| senses(solver) == first)
    }

    /// The places of the alternatives whose optimum is the best of all. None has, without a solution.
    pub fn best(&self) -> Result<Vec<usize>> {
        if !self.has_objective() {
            return Err(Error::Unsupported("the alternatives have no objective in common".into()));
        }
        let mut ranks = Vec::new();
        for (place, solver) in self.iter().enumerate() {
            let optimum = solver.optimize(|_| {})?;
            if !optimum.proven {
                return Err(Error::Stopped);
            }
            ranks.extend(optimum.best.map(|best| (self.rank(place, &best), place)));
        }
        let least = ranks.iter().map(|own| &own.0).min();
        Ok(ranks.iter().filter(|own| Some(&own.0) == least).map(|own| own.1).collect())
    }

    /// The sum that has only the optimal solutions of this one. Each alternative keeps its place.
    pub fn optimal(&self) -> Result<Self> {
        let best = self.best()?;
        let narrowed =
            self.iter().enumerate().map(|(place, solver)| match best.binary_search(&place) {
                Ok(_) => solver.clone().optimal(true),
                Err(_) => solver.assuming([false]),
            });
        Ok(narrowed.collect())
    }

    /// Each solution with its place: the best first if the sum [has an objective](Self::has_objective),
    /// and otherwise those of one alternative after another.
    pub fn solutions(&self) -> impl Iterator<Item = Result<(usize, Solution)>> {
        let is_ranked = self.len() > 1 && self.has_objective();
        let mut due = Vec::from_iter(0..if is_ranked { self.len() } else { self.len().min(1) });
        let (mut lists, mut heads) = (HashMap::default(), BTreeMap::new());
        let mut next = move || {
            while let Some(place) = due.pop() {
                let list = match lists.entry(place) {
                    Entry::Occupied(begun) => begun.into_mut(),
                    Entry::Vacant(entry) => entry.insert(self[place].solutions()?),
                };
                if let Some(solution) = list.next().transpose()? {
                    heads.insert((self.rank(place, &solution), place), solution);
                } else if !is_ranked && place + 1 < self.len() {
                    lists.remove(&place);
                    due.push(place + 1);
                }
            }
            let found = heads.pop_first().map(|((_, place), solution)| (place, solution));
            due.extend(found.as_ref().map(|found| found.0));
            Ok(found)
        };
        iter::from_fn(move || next().transpose())
    }

    /// As [`Solver::samples`], with their places: an alternative is drawn in proportion to its weight.
    /// The seed is the first solver's.
    pub fn samples(&self) -> Result<impl Iterator<Item = Result<(usize, Solution)>>> {
        let weights = self.proportions()?;
        let scale = Fraction::from(Fraction::common_denominator(weights.iter()));
        let (mut total, mut ends) = (Count::ZERO, Vec::new());
        for weight in weights {
            total += (weight * &scale).numerator();
            ends.push(total.clone());
        }
        let seed = self.first().map_or(0, |first| first.settings.seed);
        let (mut rng, mut series) = (Rng::with_seed(!seed), HashMap::default());
        let mut next = move || {
            let Some(draw) = total.random_below(&mut rng) else { return Ok(None) };
            let place = ends.partition_point(|end| *end <= draw);
            let samples = match series.entry(place) {
                Entry::Occupied(begun) => begun.into_mut(),
                Entry::Vacant(entry) => {
                    let seed = if place == 0 { seed } else { rng.u64(..) };
                    entry.insert(self[place].clone().seed(seed).samples()?)
                }
            };
            Ok(samples.next().transpose()?.map(|solution| (place, solution)))
        };
        Ok(iter::from_fn(move || next().transpose()))
    }

    /// What the solvers have done so far, together.
    pub fn stats(&self) -> Stats {
        let mut total = Stats::default();
        self.iter().for_each(|solver| total.absorb(&solver.stats()));
        total
    }

    /// Numbers in the ratio of the alternatives' weights. One alone need not be counted for that.
    fn proportions(&self) -> Result<Vec<Fraction>> {
        if self.len() == 1 {
            return Ok(vec![Fraction::ONE]);
        }
        self.iter().map(Solver::weighted_count).collect()
    }

    /// A key by which better solutions come first.
    fn rank(&self, place: usize, solution: &Solution) -> Vec<i64> {
        let ranked = solution.objectives().iter().zip(&self[place].model.objectives);
        ranked.map(|(&value, objective)| if objective.maximize { !value } else { value }).collect()
    }
}
