//! Bounds for variables that were declared without any, inferred from the posted constraints.

use crate::base::{Interval, Stop};
use crate::model::narrow::{Bounds, related, summands};
use crate::model::{Connective, Global, Goal, Junction, Term};
use crate::{Constraint, Domain, Error, Expr, Failed, Model, Relation, Var};
use foldhash::{HashMap, HashSet};
use std::collections::VecDeque;

/// How often a variable's changes wake its constraints. Bounds could creep for ever otherwise.
const MOST_WAKINGS: u8 = 24;
/// How many disjunctions deep the branches are tried one by one.
const MOST_NESTED_TRIALS: u8 = 3;

/// A variable that is still unbounded is tried in each case of so many others, of so many values.
const MOST_SWITCHES: usize = 256;
const MOST_CASES: i128 = 64;
/// The constraints that all those cases may assume, beside a few times the model's.
const CASE_BUDGET: usize = 1 << 18;

/// The constraints on each variable, and how many more may be assumed.
struct Network<'m> {
    model: &'m Model,
    users: Vec<Vec<usize>>,
    stop: &'m Stop,
    budget: usize,
}

pub(super) struct Inference {
    ranges: Vec<Interval>,
    /// Each change, with the range before it.
    trail: Vec<(Var, Interval)>,
    trials: u8,
}

impl Bounds for Inference {
    fn get(&self, var: Var) -> Interval {
        self.ranges[var.id()]
    }

    fn keep(&mut self, var: Var, range: Interval) -> Result<(), Failed> {
        let (old, new) = (self.get(var), self.get(var).meet(range));
        if new.is_empty() {
            return Err(Failed);
        }
        if new != old {
            self.trail.push((var, old));
            self.ranges[var.id()] = new;
        }
        Ok(())
    }
}

impl Inference {
    /// Narrows `domains` as far as the bounds of the model's constraints tell.
    pub(super) fn run(model: &Model, domains: &mut [Domain], stop: &Stop) -> Result<Self, Failed> {
        let ranges = domains.iter().map(Interval::around).collect();
        let mut inference = Self { ranges, trail: Vec::new(), trials: 0 };
        let mut users = vec![Vec::new(); domains.len()];
        for (index, posted) in model.constraints.iter().enumerate() {
            posted.constraint.variables().iter().for_each(|var| users[var.id()].push(index));
        }
        let mut network = Network { model, users, stop, budget: usize::MAX };
        inference.settle(&mut network, 0..model.constraints.len())?;
        network.budget = CASE_BUDGET + 64 * model.constraints.len();
        for var in model.variables() {
            inference.trail.clear();
            if !inference.get(var).is_finite() {
                let switches = inference.switches(&mut network, var);
                let range = inference.by_cases(&mut network, var, &switches);
                inference.keep(var, range)?;
                let users = network.users[var.id()].clone();
                inference.settle(&mut network, users.into_iter())?;
            }
        }
        for (domain, range) in domains.iter_mut().zip(&inference.ranges) {
            *domain = domain.intersection(&range.domain());
        }
        if domains.iter().any(Domain::is_empty) { Err(Failed) } else { Ok(inference) }
    }

    /// Assumes these constraints, and again those whose variables change.
    fn settle(
        &mut self,
        network: &mut Network,
        first: impl Iterator<Item = usize>,
    ) -> Result<(), Failed> {
        let mut queue: VecDeque<_> = first.collect();
        let (mut queued, mut wakings) =
            (HashSet::from_iter(queue.iter().copied()), HashMap::default());
        while let Some(index) = queue.pop_front().filter(|_| network.budget > 0) {
            network.budget -= 1;
            if network.budget.is_multiple_of(1024) && network.stop.poll() {
                return Err(Failed);
            }
            queued.remove(&index);
            let mark = self.trail.len();
            self.assume(&network.model.constraints[index].constraint, true)?;
            for &(var, old) in &self.trail[mark..] {
                let now_fits = !old.fits_64_bits() && self.get(var).fits_64_bits();
                let woken = wakings.entry(var.id()).or_insert(0);
                if now_fits || *woken < MOST_WAKINGS {
                    *woken = MOST_WAKINGS.min(*woken + 1);
                    queue.extend(
                        network.users[var.id()].iter().filter(|&&user| queued.insert(user)),
                    );
                }
            }
        }
        Ok(())
    }

    /// The variables of few values that are nearest to `var`, the nearest first.
    fn switches(&self, network: &mut Network, var: Var) -> Vec<Var> {
        let (mut reached, mut seen, mut next) = (vec![var], HashSet::from_iter([var.id()]), 0);
        while next < reached.len().min(MOST_SWITCHES) && network.budget > 0 {
            for &user in &network.users[reached[next].id()] {
                let scope = network.model.constraints[user].constraint.variables();
                network.budget = network.budget.saturating_sub(scope.len());
                reached.extend(
                    scope
                        .into_iter()
                        .filter(|var| self.get(*var).value().is_none() && seen.insert(var.id())),
                );
            }
            next += 1;
        }
        reached.retain(|&var| {
            self.get(var).is_finite() && self.get(var).hi - self.get(var).lo < MOST_CASES
        });
        reached.truncate(MOST_SWITCHES);
        reached
    }

    /// Holds each value that `var` has in any case of the switches. Flattening hides a disjunction
    /// among truth values, where [`either`](Self::either) cannot see it.
    fn by_cases(&mut self, network: &mut Network, var: Var, switches: &[Var]) -> Interval {
        let next = switches.iter().position(|&switch| self.get(switch).value().is_none());
        let Some(next) = next.filter(|_| !self.get(var).is_finite() && network.budget > 0) else {
            return self.get(var);
        };
        let (switch, mark, mut found) = (switches[next], self.trail.len(), Interval::EMPTY);
        let whole = self.get(var);
        for value in (self.get(switch).lo..=self.get(switch).hi).rev() {
            let users = network.users[switch.id()].clone();
            if self
                .keep(switch, Interval::point(value))
                .and_then(|()| self.settle(network, users.into_iter()))
                .is_ok()
            {
                found = found.hull(self.by_cases(network, var, &switches[next + 1..]));
            }
            self.undo(mark);
            if !found.is_empty() && !found.is_finite() {
                return whole;
            }
        }
        found
    }

    fn undo(&mut self, mark: usize) {
        for (var, old) in self.trail.drain(mark..).rev() {
            self.ranges[var.id()] = old;
        }
    }

    /// Why the model is refused, if a variable does not fit in 64 bits.
    pub(super) fn refusal(&self, model: &Model, domains: &[Domain]) -> Option<Error> {
        let is_open = |var: &Var| !domains[var.id()].is_bounded();
        let name = |var: Var| match model.name(var) {
            Some(name) => name.to_owned(),
            None => format!("the auxiliary variable number {}", var.id() + 1),
        };
        // The range of `B^E` may be too large to keep, but its variable is not unbounded.
        let defined = model.constraints.iter().find_map(|posted| match &posted.constraint.goal {
            Goal::Compare(left, Relation::Eq, right) => {
                [(left, right), (right, left)].into_iter().find_map(|(side, other)| {
                    let mut bounded = true;
                    other.walk(&mut |term| bounded &= !matches!(term, Term::Var(v) if is_open(v)));
                    side.as_var().filter(|var| bounded && is_open(var))
                })
            }
            _ => None,
        });
        let large = || model.variables().filter(is_open).find(|&var| self.get(var).is_finite());
        if let Some(var) = defined.or_else(large) {
            return Some(Error::Overflow(name(var)));
        }
        let open = model.variables().filter(is_open).min_by_key(|&var| model.name(var).is_none());
        open.map(|var| Error::Unbounded(name(var)))
    }

    /// Narrows the variables, given that the constraint's truth is `truth`.
    fn assume(&mut self, constraint: &Constraint, truth: bool) -> Result<(), Failed> {
        let mut booleans = Vec::new();
        constraint.for_each_truth_variable(&mut |var| booleans.push(var));
        booleans.into_iter().try_for_each(|var| self.keep(var, Interval::new(0, 1)))?;
        self.follow(constraint, truth)
    }

    fn follow(&mut self, constraint: &Constraint, truth: bool) -> Result<(), Failed> {
        match &constraint.goal {
            Goal::Truth(given) if *given != truth => Err(Failed),
            Goal::Holds(var) => self.keep(*var, Interval::point(truth)),
            Goal::Compare(left, relation, right) if truth => self.compare(left, *relation, right),
            Goal::Compare(left, relation, right) => self.refute(left, *relation, right),
            Goal::In(expr, domain) => {
                let mut total = true;
                let values = self.evaluate(expr, &mut total).domain();
                let allowed = if truth { domain.clone() } else { domain.complement() };
                let range = Interval::around(&values.intersection(&allowed));
                if truth || total { self.confine(expr, range) } else { Ok(()) }
            }
            Goal::Not(inner) => self.follow(inner, !truth),
            Goal::Chain(Junction::Xor, parts) => self.parity(parts, truth),
            Goal::Chain(junction, parts) if (*junction == Junction::And) == truth => {
                parts.iter().try_for_each(|part| self.follow(part, truth))
            }
            Goal::Chain(_, parts) => self.either(parts.iter().map(|part| [(part, truth)])),
            Goal::Connect(Connective::Iff, sides) => self.parity(&sides[..], !truth),
            Goal::Connect(connective, sides) => {
                let flip = usize::from(*connective == Connective::ImpliedBy);
                let (cause, effect) = (&sides[flip], &sides[1 - flip]);
                if truth {
                    return self.either([[(cause, false)], [(effect, true)]].into_iter());
                }
                self.follow(cause, true).and_then(|()| self.follow(effect, false))
            }
            Goal::Global(global) if truth => self.global(global),
            _ => Ok(()),
        }
    }

    fn parity(&mut self, parts: &[Constraint], mut odd: bool) -> Result<(), Failed> {
        let mut open = Vec::new();
        for part in parts {
            match self.truth(part) {
                Some(truth) => odd ^= truth,
                None => open.push(part),
            }
        }
        match open[..] {
            [] if odd => Err(Failed),
            [last] => self.follow(last, odd),
            [a, b] => self.either([[(a, true), (b, !odd)], [(a, false), (b, odd)]].into_iter()),
            _ => Ok(()),
        }
    }

    /// Keeps what some branch keeps. A branch gives the truth of each of its constraints.
    fn either<'c, const N: usize>(
        &mut self,
        branches: impl Iterator<Item = [(&'c Constraint, bool); N]>,
    ) -> Result<(), Failed> {
        if self.trials == MOST_NESTED_TRIALS {
            return Ok(());
        }
        let mut common: Option<Vec<(Var, Interval)>> = None;
        self.trials += 1;
        for branch in branches {
            let mark = self.trail.len();
            if branch.iter().try_for_each(|&(part, truth)| self.follow(part, truth)).is_ok() {
                let changed = || self.trail[mark..].iter().map(|&(var, _)| (var, self.get(var)));
                for (var, range) in common.get_or_insert_with(|| changed().collect()) {
                    *range = range.hull(self.get(*var));
                }
            }
            self.undo(mark);
            if let Some(common) = &mut common {
                common.retain(|&(var, range)| range != self.get(var));
            }
        }
        self.trials -= 1;
        common.ok_or(Failed)?.into_iter().try_for_each(|(var, range)| self.keep(var, range))
    }

    fn confine_all(&mut self, items: &[Expr], range: Interval) -> Result<(), Failed> {
        items.iter().try_for_each(|item| self.confine(item, range))
    }

    fn weighted_sum(
        &mut self,
        terms: Vec<(i64, &Expr)>,
        relation: Relation,
        total: &Expr,
    ) -> Result<(), Failed> {
        let ranges: Vec<_> =
            terms.iter().map(|&(a, item)| Interval::point(a) * self.range(item)).collect();
        let sum = ranges.iter().fold(Interval::point(0), |sum, &range| sum + range);
        self.confine(total, related(self.range(total), relation.mirrored(), sum))?;
        let allowed = summands(ranges, related(sum, relation, self.range(total)));
        terms.into_iter().zip(allowed).try_for_each(|((a, item), range)| {
            self.confine(item, range.exactly_divided(Interval::point(a)))
        })
    }

    fn global(&mut self, global: &Global) -> Result<(), Failed> {
        let up_to = |len: usize| Interval::new(1, len as i128);
        match global {
            Global::AllDifferent(_) | Global::AllDistinct(_) | Global::Serialized { .. } => Ok(()),
            Global::Sum(items, relation, total) => {
                self.weighted_sum(items.iter().map(|item| (1, item)).collect(), *relation, total)
            }
            Global::ScalarProduct(weights, items, relation, total) => {
                self.weighted_sum(weights.iter().copied().zip(items).collect(), *relation, total)
            }
            Global::Element { index, items, value } => {
                self.confine(index, up_to(items.len()))?;
                let places = self.range(index).meet(up_to(items.len()));
                let chosen = items.iter().zip(1..).filter(|&(_, place)| places.contains(place));
                let chosen: Vec<_> = chosen.map(|(item, _)| item).collect();
                match chosen[..] {
                    [item] => self.compare(item, Relation::Eq, value),
                    _ => self.confine(value, hull(chosen.iter().map(|item| self.range(item)))),
                }
            }
            Global::TuplesIn { tuples, rows } => (0..tuples.first().map_or(0, Vec::len))
                .try_for_each(|column| {
                    let range = hull(rows.iter().map(|row| Interval::point(row[column])));
                    tuples.iter().try_for_each(|tuple| self.confine(&tuple[column], range))
                }),
            Global::Cardinality { items, counts } => {
                self.confine_all(items, hull(counts.iter().map(|count| Interval::point(count.0))))?;
                let range = Interval::new(0, items.len() as i128);
                counts.iter().try_for_each(|(_, count)| self.confine(count, range))
            }
            Global::Circuit(items) | Global::Subcircuit(items) => {
                self.confine_all(items, up_to(items.len()))
            }
            Global::Subgraph(graph) => {
                self.confine_all(&graph.nodes, Interval::new(0, 1))?;
                self.confine_all(&graph.edges, Interval::new(0, 1))?;
                self.confine_all(&graph.terminals, up_to(graph.nodes.len()))
            }
            Global::Automaton(items, automaton) => self
                .confine_all(items, hull(automaton.arcs.iter().map(|arc| Interval::point(arc.1)))),
            Global::Chain(items, relation) => {
                let mut both_ways = items.windows(2).chain(items.windows(2).rev());
                both_ways.try_for_each(|pair| self.compare(&pair[0], *relation, &pair[1]))
            }
            Global::LexChain(lists) => {
                for pair in lists.windows(2).chain(lists.windows(2).rev()) {
                    for (left, right) in pair[0].iter().zip(&pair[1]) {
                        self.compare(left, Relation::Le, right)?;
                        if self.decide(left, Relation::Eq, right) != Some(true) {
                            break;
                        }
                    }
                }
                Ok(())
            }
            Global::Cumulative { tasks, limit } => tasks.iter().try_for_each(|task| {
                self.confine(&task.duration, Interval::at_least(1))?;
                self.confine(&task.demand, Interval::new(0, (*limit).into()))?;
                let terms = vec![(1, &task.start), (1, &task.duration)];
                task.end.as_ref().map_or(Ok(()), |end| self.weighted_sum(terms, Relation::Eq, end))
            }),
        }
    }
}

fn hull(ranges: impl Iterator<Item = Interval>) -> Interval {
    ranges.fold(Interval::EMPTY, Interval::hull)
}
