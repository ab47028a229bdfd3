//! Bounds on the integer solutions of linear constraints, by Fourier-Motzkin elimination.
//!
//! Equations go first, by Euclid's algorithm on their coefficients, and then inequalities, by
//! Fourier and Motzkin's method. Whatever would overflow or overspend is left out, which is sound.

use crate::base::Interval;
use crate::store::Failed;
use foldhash::HashMap;
use num_integer::Integer;

/// An affine form, `constant + Σ coefficient × unknown`, by ascending unknown.
#[derive(Clone)]
pub(super) struct Affine {
    pub(super) terms: Vec<(u32, i128)>,
    constant: i128,
}

impl Affine {
    pub(super) fn new(mut terms: Vec<(u32, i128)>, constant: i128) -> Self {
        terms.sort_by_key(|term| term.0);
        terms.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        terms.retain(|term| term.1 != 0);
        Self { terms, constant }
    }

    fn coefficient(&self, unknown: u32) -> i128 {
        self.terms.binary_search_by_key(&unknown, |term| term.0).map_or(0, |at| self.terms[at].1)
    }

    /// `a × self + b × other`, unless the numbers grow too large.
    fn combined(&self, a: i128, other: &Self, b: i128) -> Option<Self> {
        let times =
            |x: i128, y: i128| x.checked_mul(y).filter(|product| product.unsigned_abs() < 1 << 122);
        let scaled = self.terms.iter().map(|t| (t, a)).chain(other.terms.iter().map(|t| (t, b)));
        let terms = scaled.map(|(term, factor)| Some((term.0, times(term.1, factor)?)));
        Some(Self::new(
            terms.collect::<Option<_>>()?,
            times(self.constant, a)? + times(other.constant, b)?,
        ))
    }

    /// Divides by the coefficients' common divisor, rounding the constant up. Says if it was exact.
    fn reduce(&mut self) -> bool {
        let divisor = self.terms.iter().fold(0, |divisor: i128, term| divisor.gcd(&term.1));
        if divisor == 0 {
            return self.constant == 0;
        }
        let is_exact = self.constant % divisor == 0;
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        self.constant = Integer::div_ceil(&self.constant, &divisor);
        is_exact
    }
}

#[derive(Default)]
pub(super) struct System {
    /// A row that is used up, or was too large, is `None`.
    rows: Vec<Option<Affine>>,
    /// The rows that have mentioned each unknown.
    uses: HashMap<u32, Vec<usize>>,
    /// The row of the tightest inequality with these terms.
    tightest: HashMap<Vec<(u32, i128)>, usize>,
    ranges: HashMap<u32, Interval>,
    budget: usize,
}

impl System {
    /// Narrows the `ranges` of some unknowns, given forms that are zero (`true`) or at most zero.
    pub(super) fn bounds(
        facts: impl Iterator<Item = (Affine, bool)>,
        ranges: &[(u32, Interval)],
        budget: usize,
    ) -> Result<Vec<Interval>, Failed> {
        let mut system = Self { budget, ..Self::default() };
        // The first rows follow the given unknowns through every change of variables.
        ranges.iter().for_each(|&(unknown, _)| system.push(Affine::new(vec![(unknown, 1)], 0)));
        let (equations, inequalities): (Vec<_>, Vec<_>) = facts.partition(|fact| fact.1);
        let equation_rows = ranges.len()..ranges.len() + equations.len();
        equations.into_iter().chain(inequalities).for_each(|fact| system.push(fact.0));
        equation_rows.clone().try_for_each(|row| system.solve_equation(row))?;

        let mut rows = std::mem::take(&mut system.rows);
        system.uses.clear();
        rows.drain(equation_rows.start..).flatten().try_for_each(|form| system.require(form))?;
        for (form, (_, range)) in rows.iter().zip(ranges) {
            for (sign, end) in [(1, range.hi), (-1, range.lo)] {
                let bound = form
                    .as_ref()
                    .and_then(|form| form.combined(sign, &Affine::new(vec![], end), -sign));
                if let Some(bound) = bound {
                    system.require(bound)?;
                }
            }
        }
        let mut order: Vec<_> =
            system.uses.iter().map(|(&unknown, uses)| (uses.len(), unknown)).collect();
        order.sort_unstable();
        order.into_iter().try_for_each(|(_, unknown)| system.eliminate(unknown))?;
        Ok(rows
            .iter()
            .map(|form| form.as_ref().map_or(Interval::ALL, |form| system.range(form)))
            .collect())
    }

    fn range(&self, form: &Affine) -> Interval {
        form.terms.iter().fold(Interval::point(form.constant), |sum, (unknown, a)| {
            sum + Interval::point(*a) * self.ranges.get(unknown).copied().unwrap_or(Interval::ALL)
        })
    }

    fn push(&mut self, form: Affine) {
        form.terms
            .iter()
            .for_each(|term| self.uses.entry(term.0).or_default().push(self.rows.len()));
        self.rows.push(Some(form));
    }

    fn can_afford(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        self.budget > 0
    }

    fn solve_equation(&mut self, row: usize) -> Result<(), Failed> {
        while let Some(form) = &mut self.rows[row] {
            if !form.reduce() {
                return Err(Failed);
            }
            let lightest =
                form.terms.iter().min_by_key(|term| (term.1.abs(), self.uses[&term.0].len()));
            let Some(&(unknown, a)) = lightest else { return Ok(()) };
            // With a unit coefficient this substitutes the unknown away. Otherwise it shifts the
            // unknown by a multiple of each other one, leaving them only their remainders.
            let shifts = form.terms.iter().filter(|term| term.0 != unknown || a.abs() == 1);
            let shift =
                Affine::new(shifts.map(|term| (term.0, term.1 / a)).collect(), form.constant / a);
            if !self.can_afford(self.uses[&unknown].len() * shift.terms.len()) {
                self.rows[row] = None;
                break;
            }
            let mut users = self.uses[&unknown].clone();
            users.sort_unstable();
            users.dedup();
            for user in users {
                let Some(old) = self.rows[user].take() else { continue };
                self.rows[user] = old.combined(1, &shift, -old.coefficient(unknown));
                for term in shift.terms.iter().filter(|term| old.coefficient(term.0) == 0) {
                    self.uses.entry(term.0).or_default().push(user);
                }
            }
        }
        Ok(())
    }

    /// Adds `form ≤ 0`.
    fn require(&mut self, mut form: Affine) -> Result<(), Failed> {
        form.reduce();
        match form.terms[..] {
            [] => return if form.constant > 0 { Err(Failed) } else { Ok(()) },
            [(unknown, sign)] => {
                let (range, most) = (
                    self.ranges.entry(unknown).or_insert(Interval::ALL),
                    Interval::at_most(-form.constant),
                );
                *range = range.meet(if sign > 0 { most } else { -most });
                if range.is_empty() {
                    return Err(Failed);
                }
            }
            _ => {}
        }
        match self.tightest.get(&form.terms).and_then(|&row| self.rows[row].as_mut()) {
            Some(known) => known.constant = known.constant.max(form.constant),
            None => {
                self.tightest.insert(form.terms.clone(), self.rows.len());
                self.push(form);
            }
        }
        Ok(())
    }

    fn eliminate(&mut self, unknown: u32) -> Result<(), Failed> {
        let rows = self
            .uses
            .remove(&unknown)
            .into_iter()
            .flatten()
            .filter_map(|row| self.rows[row].take());
        let (upper, lower): (Vec<_>, Vec<_>) = rows.partition(|form| form.coefficient(unknown) > 0);
        for (above, below) in upper.iter().flat_map(|a| lower.iter().map(move |b| (a, b))) {
            if !self.can_afford((above.terms.len() + below.terms.len()) / 2) {
                break;
            }
            if let Some(sum) =
                above.combined(-below.coefficient(unknown), below, above.coefficient(unknown))
            {
                self.require(sum)?;
            }
        }
        Ok(())
    }
}
