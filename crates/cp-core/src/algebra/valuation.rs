//! The weight and the score of each value of each variable.

use super::{Algebra, Float, Number, Urn, Value, check_size};
use crate::base::Stop;
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Domain, Fraction};
use fastrand::Rng;
use std::collections::BTreeMap;

/// What a variable's values weigh and score.
#[derive(Clone, Default)]
struct Marks {
    /// The weights of some values, ascending, and that of any other. Unless it is weighted, all are one.
    listed: Vec<(i64, Number)>,
    unlisted: Option<Number>,
    /// A value scores this for each step from `origin`, which is its least or its greatest.
    slope: u64,
    origin: i64,
}

/// The default counts solutions. No witness has marks.
#[derive(Clone, Default)]
pub(crate) struct Valuation {
    pub(crate) algebra: Algebra,
    /// Whether a method may round.
    pub(crate) is_float: bool,
    /// By `VarId`, as far as any has marks.
    marks: Vec<Option<Box<Marks>>>,
}

/// What turns a total of a valuation's weights into one of the model's.
pub(crate) struct Scale {
    numerator: Number,
    denominator: Count,
}

impl Scale {
    pub(crate) fn apply(&self, total: &Number) -> Fraction {
        Fraction::new(total.times(&self.numerator).to_fraction(), &self.denominator)
    }
}

impl Valuation {
    /// The weights of the engine's problem, with no scores yet.
    ///
    /// Exact weights become coprime integers, and floats are taken relative to the first value's.
    pub(crate) fn new(algebra: Algebra, is_float: bool, engine: &Engine) -> (Self, Scale) {
        let mut weights = BTreeMap::<VarId, BTreeMap<i64, Fraction>>::new();
        for (view, rows) in &engine.problem.weights {
            for (value, weight) in rows.iter().filter(|row| engine.store.contains(*view, row.0)) {
                let own = weights.entry(view.var).or_default();
                *own.entry(view.inverse(*value)).or_insert(Fraction::ONE) *= weight;
            }
        }
        let mut valuation = Self { algebra, is_float, marks: Vec::new() };
        let (mut numerators, mut denominators) = (Vec::new(), Vec::new());
        let one = Fraction::ONE;
        for (var, listed) in weights {
            let has_unlisted = (listed.len() as u64) < engine.store.size(var);
            let all = || has_unlisted.then_some(&one).into_iter().chain(listed.values());
            let unit = match all().next() {
                Some(first) if is_float => first.clone(),
                _ => Fraction::greatest_common_divisor(all()),
            };
            let scaled = |weight: &Fraction| match weight {
                _ if *weight == unit => Number::ONE,
                _ if is_float => Number::Float(Float::from(weight).divided((&unit).into())),
                _ => (weight.clone() / &unit).numerator().into(),
            };
            if all().any(|weight| *weight != unit) {
                let marks = valuation.marks_mut(var);
                marks.listed = listed.iter().map(|row| (*row.0, scaled(row.1))).collect();
                marks.unlisted = has_unlisted.then(|| scaled(&one));
            }
            if is_float {
                numerators.push(Number::Float((&unit).into()).into());
            } else {
                numerators.push(unit.numerator().into());
                denominators.push(unit.denominator());
            }
        }
        let numerator = Value::product_of(numerators, &Stop::default()).number().clone();
        (valuation, Scale { numerator, denominator: Count::product_of(denominators) })
    }

    /// Lets a value score `slope` for each step from `origin`. No solution may score 2^63 or more.
    pub(crate) fn set_scores(&mut self, var: VarId, slope: u64, origin: i64) {
        let marks = self.marks_mut(var);
        (marks.slope, marks.origin) = (slope, origin);
    }

    fn marks_mut(&mut self, var: VarId) -> &mut Marks {
        self.marks.resize(self.marks.len().max(var.index() + 1), None);
        self.marks[var.index()].get_or_insert_default()
    }

    #[inline]
    fn marks(&self, var: VarId) -> Option<&Marks> {
        self.marks.get(var.index())?.as_deref()
    }

    /// The valuation that only counts, and rounds if this one may.
    pub(crate) fn plain(&self) -> Self {
        Self { is_float: self.is_float, ..Self::default() }
    }

    /// Whether every solution counts one.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.marks.is_empty()
    }

    pub(crate) fn marked(&self) -> impl Iterator<Item = VarId> {
        (0..self.marks.len() as u32).map(VarId).filter(|&var| self.is_marked(var))
    }

    #[inline]
    pub(crate) fn is_marked(&self, var: VarId) -> bool {
        self.marks(var).is_some()
    }

    pub(crate) fn is_weighted(&self, var: VarId) -> bool {
        self.marks(var).is_some_and(|marks| !marks.listed.is_empty())
    }

    #[inline]
    pub(crate) fn weight(&self, var: VarId, value: i64) -> &Number {
        let Some(Marks { listed, unlisted, .. }) = self.marks(var) else { return &Number::ONE };
        match listed.binary_search_by_key(&value, |row| row.0) {
            Ok(at) => &listed[at].1,
            Err(_) => unlisted.as_ref().unwrap_or(&Number::ONE),
        }
    }

    #[inline]
    pub(crate) fn score(&self, var: VarId, value: i64) -> u64 {
        self.marks(var).map_or(0, |marks| marks.slope * value.abs_diff(marks.origin))
    }

    /// What tells apart the values that a symmetry may not interchange, unless it has no marks.
    pub(crate) fn colour(&self, var: VarId, value: i64) -> Option<(Fraction, u64)> {
        self.is_marked(var).then(|| (self.weight(var, value).to_fraction(), self.score(var, value)))
    }

    /// One value of one variable.
    #[inline]
    pub(crate) fn term(&self, var: VarId, value: i64) -> Value {
        match self.is_marked(var) {
            true => {
                Value::term(self.algebra, self.weight(var, value).clone(), self.score(var, value))
            }
            false => Value::ONE,
        }
    }

    /// The sum over the values of a variable that is fixed or loose. A witness needs only one.
    #[inline]
    pub(crate) fn factor(&self, engine: &Engine, var: VarId) -> Value {
        match engine.store.size(var) {
            1 => self.term(var, engine.store.min(var)),
            _ if engine.problem.is_witness(var) => Value::ONE,
            size if size < u64::MAX && !self.is_marked(var) => size.into(),
            _ => self.sum_over(var, &engine.store.domain(var), &engine.store.stop),
        }
    }

    /// The product of the terms of those of the variables that are fixed.
    pub(crate) fn of_fixed(&self, engine: &Engine, vars: impl Iterator<Item = VarId>) -> Value {
        let fixed = vars.filter(|&var| self.is_marked(var) && engine.store.is_fixed(var));
        Value::product_of(fixed.map(|var| self.factor(engine, var)).collect(), &engine.store.stop)
    }

    pub(crate) fn sum_over(&self, var: VarId, domain: &Domain, stop: &Stop) -> Value {
        let mut sum = Value::ZERO;
        for (lo, hi) in self.runs(var, domain) {
            sum.add(self.sum_over_run(var, lo, hi, stop), stop);
        }
        sum
    }

    /// The domain as runs of values of one weight, so that a wide one takes no longer than its rows.
    fn runs(&self, var: VarId, domain: &Domain) -> Vec<(i64, i64)> {
        let listed = self.marks(var).into_iter().flat_map(|marks| &marks.listed);
        let listed: Vec<_> = listed.map(|row| row.0).filter(|&at| domain.contains(at)).collect();
        let mut runs: Vec<_> = listed.iter().map(|&value| (value, value)).collect();
        if (listed.len() as u128) < domain.size() {
            runs.extend(domain.intersection(&Domain::from(&listed[..]).complement()).pairs());
        }
        runs
    }

    fn sum_over_run(&self, var: VarId, lo: i64, hi: i64, stop: &Stop) -> Value {
        let (weight, size) = (self.weight(var, lo), u128::from(hi.abs_diff(lo)) + 1);
        let (a, b) = (self.score(var, lo), self.score(var, hi));
        let total = weight.times(&size.into());
        match self.algebra {
            Algebra::Greatest => self.term(var, lo),
            algebra if a == b || algebra == Algebra::Total => Value::term(algebra, total, a),
            Algebra::Best => self.term(var, if a < b { lo } else { hi }),
            Algebra::Dual => {
                Value::Dual([total, weight.times(&(u128::from(a + b) * size / 2).into())].into())
            }
            _ => {
                if let Err(error) = check_size(size) {
                    stop.raise(error);
                    return Value::ZERO;
                }
                let scores =
                    (a.min(b)..=a.max(b)).step_by((a.abs_diff(b) / hi.abs_diff(lo)) as usize);
                Value::Polynomial(scores.map(|score| (score, weight.clone())).collect())
            }
        }
    }

    /// The value of a loose variable in a sample.
    pub(crate) fn draw(&self, var: VarId, domain: &Domain, rng: &mut Rng) -> i64 {
        if let [(lo, hi)] = *domain.pairs()
            && (lo == hi || !self.is_marked(var))
        {
            return rng.i64(lo..=hi);
        }
        let (runs, stop) = (self.runs(var, domain), Stop::default());
        let sums = runs.iter().map(|&(lo, hi)| self.sum_over_run(var, lo, hi, &stop));
        let (lo, hi) = runs[Urn::new(&sums.collect::<Vec<_>>()).draw(rng)];
        match self.score(var, lo).cmp(&self.score(var, hi)) {
            std::cmp::Ordering::Less => lo,
            std::cmp::Ordering::Equal => rng.i64(lo..=hi),
            std::cmp::Ordering::Greater => hi,
        }
    }
}
