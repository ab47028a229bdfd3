//! Removes variables that nobody reads, keeping the solutions of all the others.
//!
//! This undoes flattening: `T = X - Y, D = |T|, D ≠ 3` becomes one constraint on `X` and `Y`.
//! A counted variable goes only if its one constraint makes it a function of other counted ones.

use super::linear::MOST_WEIGHT;
use super::presolver::{Presolver, ZERO};
use super::{Uses, project, unfold};
use crate::base::Interval;
use crate::engine::{Flat, Linear};
use crate::store::{VarId, View};
use crate::{Domain, Relation};
use smallvec::SmallVec;

/// The work allowed for any model, and for each occurrence of a variable, in evaluations.
const BASE_BUDGET: usize = 1 << 21;
const BUDGET_PER_OCCURRENCE: usize = 64;
/// A variable in more constraints than this stays, unless they are all disequalities.
const MOST_USERS: u32 = 8;
const MOST_DISEQUALITIES: u128 = 256;
/// Substitution stops at this many terms, or a running total would take quadratic time.
const MOST_TERMS: usize = 128;
/// The most forbidden differences that are spelled out.
const MOST_GAPS: u128 = 16;

struct Eliminator<'a> {
    presolver: &'a mut Presolver,
    /// `None` once removed.
    constraints: Vec<Option<Flat>>,
    scopes: Vec<SmallVec<[VarId; 4]>>,
    /// The constraints on each variable that may go, removed ones too.
    users: Vec<SmallVec<[u32; 2]>>,
    uses: Vec<u32>,
    is_needed: Vec<bool>,
    is_counted: Vec<bool>,
    waiting: Vec<VarId>,
    budget: usize,
}

/// Eliminates what it can of the variables that are not needed.
pub(super) fn eliminate(presolver: &mut Presolver, wanted: &Uses) {
    presolver.freeze();
    let [is_kept, is_counted, is_needed] =
        [&wanted.kept, &wanted.counted, &wanted.needed].map(|views| {
            let mut marks = vec![false; presolver.variable_count()];
            views.iter().for_each(|&view| marks[presolver.resolve(view).var.index()] = true);
            marks[ZERO.index()] = true;
            marks
        });
    let vars = (0..is_kept.len() as u32).map(VarId).filter(|&var| presolver.is_root(var));
    let has_auxiliaries = vars.clone().any(|var| !is_kept[var.index()]);
    let waiting: Vec<_> = vars.filter(|var| !is_needed[var.index()]).collect();
    let may_define =
        |flat: &Flat| !matches!(flat, Flat::Clause(_) | Flat::Differ { .. } | Flat::Global(..));
    let has_definitions = !waiting.is_empty() && presolver.constraints.iter().any(may_define);
    if (has_auxiliaries || has_definitions) && !presolver.infeasible {
        if has_auxiliaries {
            unfold::unfold(presolver, &is_kept);
        }
        let (users, uses) = (vec![SmallVec::new(); is_kept.len()], vec![0; is_kept.len()]);
        let (constraints, scopes) = Default::default();
        let budget = BASE_BUDGET;
        Eliminator {
            presolver,
            constraints,
            scopes,
            users,
            uses,
            is_needed,
            is_counted,
            waiting,
            budget,
        }
        .run();
    }
    presolver.thaw();
}

impl Eliminator<'_> {
    fn run(mut self) {
        self.adopt();
        self.budget += BUDGET_PER_OCCURRENCE * self.scopes.iter().map(SmallVec::len).sum::<usize>();
        while let Some(var) = self.waiting.pop() {
            // Each disequality takes few values, so it is worth a look while they could leave one.
            let most =
                self.presolver.domain(var).size().clamp(MOST_USERS.into(), MOST_DISEQUALITIES);
            if (1..=most).contains(&self.uses[var.index()].into()) && !self.presolver.is_over() {
                self.users[var.index()].retain(|&mut c| self.constraints[c as usize].is_some());
                let users: SmallVec<[_; 8]> =
                    self.users[var.index()].iter().map(|&c| c as usize).collect();
                if self.try_eliminate(var, &users).is_some() {
                    users.into_iter().for_each(|constraint| self.remove(constraint));
                    self.adopt();
                    self.presolver.mark_stale();
                }
            }
        }
        self.presolver.constraints = self.constraints.into_iter().flatten().collect();
    }

    /// Takes over what has been posted to the presolver.
    fn adopt(&mut self) {
        for flat in std::mem::take(&mut self.presolver.constraints) {
            let mut scope = SmallVec::<[_; 4]>::new();
            flat.for_each_var(|var| scope.extend((var != ZERO).then_some(var)));
            scope.sort_unstable();
            scope.dedup();
            // Posting may have made an auxiliary of its own. It stays for now.
            for var in scope.iter().filter(|var| self.is_needed.get(var.index()) == Some(&false)) {
                self.users[var.index()].push(self.constraints.len() as u32);
                self.uses[var.index()] += 1;
            }
            self.scopes.push(scope);
            self.constraints.push(Some(flat));
        }
    }

    fn remove(&mut self, constraint: usize) {
        self.constraints[constraint] = None;
        for var in std::mem::take(&mut self.scopes[constraint]) {
            if self.is_needed.get(var.index()) == Some(&false) {
                self.uses[var.index()] -= 1;
                self.waiting.push(var);
            }
        }
    }

    /// Posts what the `users` of `var` demand of the other variables, if that is simple.
    fn try_eliminate(&mut self, var: VarId, users: &[usize]) -> Option<()> {
        let Self { presolver, constraints, scopes, budget, .. } = self;
        let size: usize = users.iter().map(|&c| scopes[c].len()).sum();
        let flats: SmallVec<[_; 8]> =
            users.iter().filter_map(|&c| constraints[c].as_ref()).collect();
        // Looking at a long constraint for each of its variables would take quadratic time.
        *budget = budget.checked_sub(size / 8)?;
        if self.is_counted[var.index()] {
            let is_counted = |other: &VarId| self.is_counted.get(other.index()) == Some(&true);
            return match flats[..] {
                [Flat::Reified { half: true, .. }] => None,
                [only] if scopes[users[0]].iter().all(is_counted) => {
                    presolver.drop_definition(var, only)?;
                    presolver.fix(var.into(), presolver.span(var).0);
                    Some(())
                }
                _ => None,
            };
        }
        let taken = flats.iter().map(|flat| match flat {
            Flat::Differ { gaps, .. } => Some(gaps.len() as u128),
            _ => None,
        });
        if taken.sum::<Option<u128>>().is_some_and(|taken| taken < presolver.domain(var).size()) {
            return Some(());
        }
        if flats.len() > MOST_USERS as usize {
            return None;
        }
        let simply = match flats[..] {
            [only] => presolver.drop_definition(var, only),
            [a, b] => {
                [(a, b), (b, a)].into_iter().find_map(|(a, b)| presolver.substitute(var, a, b))
            }
            _ => None,
        };
        simply.or_else(|| presolver.take_best_value(var, &flats)).or_else(|| {
            let around = users.iter().flat_map(|&c| &scopes[c]).filter(|&&other| other != var);
            let mut neighbours = SmallVec::<[VarId; 2]>::new();
            for &other in around {
                if !neighbours.contains(&other) {
                    (neighbours.len() < 2).then(|| neighbours.push(other))?;
                }
            }
            project::project(presolver, var, &flats, &neighbours, budget)
        })
    }
}

/// The equation solved for `var`, whose coefficient must be 1 or -1: `var = rhs - Σ terms`.
fn solved_for(var: VarId, flat: &Flat) -> Option<Linear> {
    let Flat::Linear(Linear { terms, relation: Relation::Eq, rhs }) = flat else { return None };
    let sign = terms.iter().find(|term| term.1 == var && term.0.abs() == 1)?.0;
    let others = terms.iter().filter(|term| term.1 != var).map(|&(a, x)| (a * sign, x));
    Some(Linear { terms: others.collect(), relation: Relation::Eq, rhs: rhs * i128::from(sign) })
}

impl Presolver {
    fn covers(&mut self, view: View, range: Interval) -> bool {
        let needed = range.domain();
        self.values(view).intersection(&needed) == needed
    }

    /// For a variable in one constraint, which only says what its value is.
    fn drop_definition(&mut self, var: VarId, flat: &Flat) -> Option<()> {
        let mut occurrences = 0;
        flat.for_each_var(|other| occurrences += usize::from(other == var));
        let is_free_literal = self.domain(var).size() == 2;
        let is_needless = match *flat {
            _ if occurrences > 1 => false,
            Flat::Linear(_) => return self.drop_slack(var, solved_for(var, flat)?),
            Flat::Reified { literal, .. }
            | Flat::Member { literal, .. }
            | Flat::Disjunction { result: literal, .. } => literal.var == var && is_free_literal,
            Flat::Parity(_) => is_free_literal,
            Flat::Abs { x, result } if result.var == var => {
                let sizes = self.values(result).intersection(&Domain::from(0..));
                let both = sizes.pairs().iter().flat_map(|&(lo, hi)| [(lo, hi), (-hi, -lo)]);
                self.restrict(x, &Domain::from_pairs(both));
                true
            }
            Flat::Arithmetic { operator, x, y, result } if result.var == var => {
                let (x, y) = (self.range(x), self.range(y));
                x.is_total(operator, y) && self.covers(result, x.apply(operator, y))
            }
            Flat::Maximum { ref items, result } if result.var == var => {
                let ranges = items.iter().map(|&item| self.range(item));
                let range = ranges.reduce(|a, b| Interval::new(a.lo.max(b.lo), a.hi.max(b.hi)))?;
                self.covers(result, range) || self.bound_items(items, result)
            }
            Flat::Element { ref items, value, .. } if value.var == var => {
                let ranges: Vec<_> = items.iter().map(|&item| self.range(item)).collect();
                let needed = Domain::from_pairs(ranges.iter().map(|r| (r.lo as i64, r.hi as i64)));
                self.values(value).intersection(&needed) == needed
            }
            _ => false,
        };
        is_needless.then_some(())
    }

    /// If the maximum may be anything between its bounds, posts that no item passes the upper one and
    /// that some item reaches the lower.
    fn bound_items(&mut self, items: &[View], maximum: View) -> bool {
        let [(lo, hi)] = self.values(maximum).pairs()[..] else { return false };
        let mut literals = Vec::new();
        for &item in items {
            let literal = self.fresh_literal();
            self.restrict(item, &Domain::from(..=hi));
            self.post(Flat::Member { item, domain: Domain::from(lo..), literal });
            literals.push(literal);
        }
        self.post(Flat::Clause(literals));
        true
    }

    /// Replaces `var = rhs - Σ terms` by what the domain of `var` says of the sum.
    fn drop_slack(&mut self, var: VarId, Linear { terms, rhs, .. }: Linear) -> Option<()> {
        let ((lo, hi), (min, max)) = (self.sum_bounds(&terms), self.span(var));
        let (least, most) = (rhs - i128::from(max), rhs - i128::from(min));
        let holes = self.domain(var).complement().intersection(&Domain::from(min..=max));
        let is_difference = matches!(terms[..], [(1, _), (-1, _)] | [(-1, _), (1, _)]);
        let is_simpler = match is_difference {
            true => holes.size() <= MOST_GAPS,
            false => holes.is_empty() && (least <= lo || hi <= most),
        };
        if !is_simpler {
            return None;
        }
        let linear = |relation, rhs| Linear { terms: terms.clone(), relation, rhs };
        self.post_linear(linear(Relation::Le, most));
        self.post_linear(linear(Relation::Le, least - 1).negation());
        holes
            .values()
            .for_each(|hole| self.post_linear(linear(Relation::Ne, rhs - i128::from(hole))));
        Some(())
    }

    /// For a variable that `definition` defines and only `user` reads.
    fn substitute(&mut self, var: VarId, definition: &Flat, user: &Flat) -> Option<()> {
        let linear = match (definition, user) {
            (Flat::Reified { linear, literal, half: false }, Flat::Clause(clause)) => {
                let [a, b] = clause[..].try_into().ok()?;
                let (own, other) = if a.var == var { (a, b) } else { (b, a) };
                let is_apart = other.var != var && linear.terms.iter().all(|term| term.1 != var);
                if literal.var != var || !is_apart || self.domain(var).size() != 2 {
                    return None;
                }
                let linear = if own == *literal { linear.clone() } else { linear.negation() };
                self.post_reified(linear, other.opposite(), true);
                return Some(());
            }
            (_, Flat::Linear(linear)) => linear,
            (_, Flat::Reified { linear, literal, .. }) if literal.var != var => linear,
            _ => return None,
        };
        let value = solved_for(var, definition)
            .filter(|v| v.terms.len() + linear.terms.len() <= MOST_TERMS)?;
        let (lo, hi) = self.sum_bounds(&value.terms);
        let factor = linear.terms.iter().find(|term| term.1 == var)?.0;
        let is_light =
            value.weight() * u128::from(factor.unsigned_abs()) + linear.weight() < MOST_WEIGHT;
        let mut possible = Interval::new(value.rhs - hi, value.rhs - lo);
        let own: Vec<_> = linear.terms.iter().copied().filter(|term| term.1 != var).collect();
        if matches!(user, Flat::Linear(_)) && linear.relation != Relation::Ne {
            // What the user itself demands of the variable need not be kept.
            let (least, most) = self.sum_bounds(&own);
            let mut share = Interval::at_most(linear.rhs - least);
            if linear.relation == Relation::Eq {
                share = share.meet(Interval::at_least(linear.rhs - most));
            }
            possible = possible.meet(share.exactly_divided(Interval::point(factor)));
        }
        if !is_light || !self.covers(var.into(), possible) {
            return None;
        }
        let linear = Linear {
            terms: own
                .into_iter()
                .chain(value.terms.iter().map(|&(a, x)| (-a * factor, x)))
                .collect(),
            relation: linear.relation,
            rhs: linear.rhs - value.rhs * i128::from(factor),
        };
        match *user {
            Flat::Reified { literal, half, .. } => self.post_reified(linear, literal, half),
            _ => self.post_linear(linear),
        }
        Some(())
    }

    /// For a variable that is never worse off at one end of its domain.
    fn take_best_value(&mut self, var: VarId, users: &[&Flat]) -> Option<()> {
        let mut likes_high = SmallVec::<[bool; 8]>::new();
        for flat in users {
            let (terms, literals): (&[_], &[_]) = match flat {
                Flat::Clause(literals) => (&[], literals),
                Flat::Linear(Linear { terms, relation: Relation::Le, .. }) => (terms, &[]),
                Flat::Reified { linear, literal, half: true }
                    if linear.relation == Relation::Le
                        || linear.terms.iter().all(|t| t.1 != var) =>
                {
                    (&linear.terms, &[literal.opposite()])
                }
                _ => return None,
            };
            likes_high.extend(terms.iter().filter(|term| term.1 == var).map(|term| term.0 < 0));
            likes_high.extend(literals.iter().filter(|l| l.var == var).map(|l| !l.negated));
        }
        if likes_high.iter().any(|&likes| likes != likes_high[0]) {
            return None;
        }
        let (min, max) = self.span(var);
        self.fix(var.into(), if likes_high[0] { max } else { min });
        users.iter().for_each(|&flat| self.post(flat.clone()));
        Some(())
    }
}
