//! Linear constraints restated so that they need fewer and narrower fields.

use super::extract::SMALL;
use foldhash::HashMap;

/// A part that two sums share is given a variable if it has at least this many terms.
const LEAST_SHARED: usize = 3;
/// The most values of such a variable.
const MOST_PARTIAL_SUMS: i128 = 1 << 12;
/// The work allowed to look for shared parts, for each term.
const BUDGET_PER_TERM: usize = 256;

/// `lo ≤ Σ coefficient × unknown ≤ hi`. Unknowns ascend, and no coefficient is zero.
#[derive(Clone)]
pub(super) struct Linear {
    pub(super) terms: Vec<(u32, i128)>,
    pub(super) lo: i128,
    pub(super) hi: i128,
}

/// One of the component's variables, or a partial sum.
#[derive(Clone)]
pub(super) struct Unknown {
    pub(super) min: i64,
    pub(super) max: i64,
    pub(super) is_witness: bool,
    /// Whether it is there to name a function of other variables.
    pub(super) is_defined: bool,
    /// Whether it has every value between its bounds, and only linear constraints.
    pub(super) is_plain: bool,
    /// Whether it may go, where the others determine it.
    pub(super) may_go: bool,
    pub(super) is_gone: bool,
}

#[derive(Clone)]
pub(super) struct System {
    pub(super) unknowns: Vec<Unknown>,
    pub(super) linears: Vec<Linear>,
}

impl Linear {
    /// The terms may come in any order, and may share an unknown.
    pub(super) fn new(mut terms: Vec<(u32, i128)>, lo: i128, hi: i128) -> Self {
        terms.sort_unstable();
        terms.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        terms.retain(|term| term.1 != 0);
        // Mostly positive, so that sums that differ only in sign look the same.
        let balance = terms.iter().map(|term| term.1.signum()).sum::<i128>();
        if (balance, terms.first().map_or(0, |term| term.1)) < (0, 0) {
            terms.iter_mut().for_each(|term| term.1 = -term.1);
            return Self { terms, lo: -hi, hi: -lo };
        }
        Self { terms, lo, hi }
    }

    fn coefficient(&self, unknown: u32) -> Option<i128> {
        let at = self.terms.binary_search_by_key(&unknown, |term| term.0).ok()?;
        Some(self.terms[at].1)
    }
}

impl System {
    pub(super) fn simplify(&mut self) {
        self.join_bounds();
        self.drop_slack();
        self.join_bounds();
        self.share_parts();
    }

    /// Replaces an unknown by its sign, where all that reads it is `size = |unknown + offset|`.
    pub(super) fn keep_sign(&mut self, unknown: u32, offset: i64, size: u32) {
        let own = self.unknowns[unknown as usize].clone();
        let [below, above] =
            [own.min, own.max].map(|end| (i128::from(end) + i128::from(offset)).abs());
        let (sign, top) = (self.unknowns.len() as u32, below.max(above));
        self.unknowns[unknown as usize].is_gone = true;
        self.unknowns.push(Unknown { min: 0, max: 1, may_go: false, ..own });
        self.linears.push(Linear::new(vec![(size, 1), (sign, -1)], 0, top));
        self.linears.push(Linear::new(vec![(size, 1), (sign, above - below)], -top, above));
    }

    pub(super) fn bounds(&self, terms: &[(u32, i128)]) -> (i128, i128) {
        terms.iter().fold((0, 0), |(lo, hi), &(at, coefficient)| {
            let Unknown { min, max, .. } = self.unknowns[at as usize];
            let (a, b) = (coefficient * i128::from(min), coefficient * i128::from(max));
            (lo + a.min(b), hi + a.max(b))
        })
    }

    fn is_witness(&self, terms: &[(u32, i128)]) -> bool {
        terms.iter().any(|term| self.unknowns[term.0 as usize].is_witness)
    }

    fn users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.unknowns.len()];
        for (at, linear) in self.linears.iter().enumerate() {
            linear.terms.iter().for_each(|term| users[term.0 as usize].push(at));
        }
        users
    }

    /// Makes one constraint of those on the same sum.
    fn join_bounds(&mut self) {
        self.linears.sort_by(|a, b| a.terms.cmp(&b.terms));
        self.linears.dedup_by(|next, kept| {
            let is_same = next.terms == kept.terms;
            if is_same {
                (kept.lo, kept.hi) = (kept.lo.max(next.lo), kept.hi.min(next.hi));
            }
            is_same
        });
    }

    /// Turns an equation's own variable into bounds on its other terms.
    fn drop_slack(&mut self) {
        let users = self.users();
        for at in 0..self.linears.len() {
            let linear = &self.linears[at];
            let is_slack = |term: &(u32, i128)| {
                let own = &self.unknowns[term.0 as usize];
                own.may_go && own.is_plain && term.1.abs() == 1 && users[term.0 as usize].len() == 1
            };
            // Of equal terms none is the slack: such sums are best left alike.
            let mut candidates = linear.terms.iter().filter(|term| is_slack(term));
            let (Some(&slack), None) = (candidates.next(), candidates.next()) else { continue };
            let others: Vec<_> =
                linear.terms.iter().copied().filter(|&term| term != slack).collect();
            // A counted slack would tell apart what the witnesses do not.
            let tells_more = !self.is_witness(&[slack]) && self.is_witness(&others);
            if linear.lo == linear.hi && !tells_more {
                let (least, most) = self.bounds(&[slack]);
                self.linears[at] = Linear::new(others, linear.lo - most, linear.hi - least);
                self.unknowns[slack.0 as usize].is_gone = true;
            }
        }
    }

    /// Where a sum is most of a longer one, as running totals are, the longer one takes its value
    /// from a variable. A chain of them then has one field in place of one each.
    fn share_parts(&mut self) {
        let (mut users, given) = (self.users(), self.linears.clone());
        users.iter_mut().for_each(|sums| sums.sort_by_key(|&at| given[at].terms.len()));
        let mut budget = BUDGET_PER_TERM * given.iter().map(|sum| sum.terms.len()).sum::<usize>();
        let mut parts = vec![None; given.len()];
        for (at, whole) in given.iter().enumerate().filter(|sum| sum.1.terms.len() > LEAST_SHARED) {
            let is_large = |count: usize| count >= LEAST_SHARED && count * 2 >= whole.terms.len();
            // Of running totals the next shorter is the part, and looking at all would take cubic time.
            let busiest = whole
                .terms
                .iter()
                .map(|term| &users[term.0 as usize])
                .max_by_key(|sums| sums.len());
            let next = busiest.and_then(|sums| {
                sums[..sums.partition_point(|&other| given[other].terms.len() < whole.terms.len())]
                    .last()
            });
            if let Some(&part) = next.filter(|&&part| is_large(given[part].terms.len()))
                && let Some(embedding @ (_, None)) = self.embedding(&given[part], whole)
            {
                parts[at] = Some((part, embedding));
                continue;
            }
            let mut shared = HashMap::<usize, usize>::default();
            for sharers in whole.terms.iter().map(|term| &users[term.0 as usize]) {
                budget = budget.saturating_sub(sharers.len());
                let sharers = sharers.iter().filter(|_| budget > 0);
                sharers.for_each(|&other| *shared.entry(other).or_default() += 1);
            }
            let mut shared = Vec::from_iter(shared);
            shared.sort_unstable_by_key(|&(other, count)| (std::cmp::Reverse(count), other));
            let mut large = shared.into_iter().take_while(|each| is_large(each.1));
            parts[at] =
                large.find_map(|(part, _)| Some((part, self.embedding(&given[part], whole)?)));
        }
        // A total that the shorter sum has no variable for gets a new one.
        let mut totals = vec![None; given.len()];
        for &(part, (_, own)) in parts.iter().flatten() {
            if own.is_none() && totals[part].is_none() {
                let Linear { terms, lo, hi } = &given[part];
                totals[part] = Some(self.unknowns.len() as u32);
                self.unknowns.push(Unknown {
                    min: *lo as i64,
                    max: *hi as i64,
                    is_witness: self.is_witness(terms),
                    is_defined: true,
                    // A total of narrow terms moves by small steps, and its digits would gain nothing.
                    is_plain: terms.iter().any(|&(at, _)| {
                        let Unknown { min, max, .. } = self.unknowns[at as usize];
                        max.abs_diff(min) >= SMALL
                    }),
                    may_go: false,
                    is_gone: false,
                });
            }
        }
        for (at, Linear { terms, lo, hi }) in given.iter().enumerate() {
            let (mut terms, mut bounds) = (terms.clone(), (*lo, *hi));
            if let Some(total) = totals[at] {
                terms.push((total, -1));
                bounds = (0, 0);
            }
            // It takes away `sign` times the shorter sum's equation.
            if let Some((part, (sign, own))) = parts[at] {
                terms.extend(given[part].terms.iter().map(|term| (term.0, -sign * term.1)));
                match totals[part].filter(|_| own.is_none()) {
                    Some(total) => terms.push((total, sign)),
                    None => {
                        bounds =
                            (bounds.0 - sign * given[part].lo, bounds.1 - sign * given[part].lo)
                    }
                }
            }
            self.linears[at] = Linear::new(terms, bounds.0, bounds.1);
        }
    }

    /// The sign with which `part` stands in `whole`, and its own variable, if it is an equation
    /// with one term that `whole` lacks.
    fn embedding(&self, part: &Linear, whole: &Linear) -> Option<(i128, Option<u32>)> {
        if part.terms.len() >= whole.terms.len() {
            return None;
        }
        let (inside, outside): (Vec<(u32, i128)>, Vec<_>) =
            part.terms.iter().partition(|term| whole.coefficient(term.0).is_some());
        let sign = whole.coefficient(inside[0].0)?.signum() * inside[0].1.signum();
        let is_part = inside.iter().all(|term| whole.coefficient(term.0) == Some(sign * term.1));
        let fits = |end: i128| i32::try_from(end).is_ok();
        match outside[..] {
            _ if !is_part => None,
            [] if (0..MOST_PARTIAL_SUMS).contains(&(part.hi - part.lo)) => {
                (fits(part.lo) && fits(part.hi)).then_some((sign, None))
            }
            [(own, _)] if part.lo == part.hi => Some((sign, Some(own))),
            _ => None,
        }
    }
}
