//! Sums that the rest of the sweep cannot tell apart. Their fields are sorted, so that states which
//! differ only in their order merge.
//!
//! Two sums are alike at a cut if some permutation of the later variables and their options swaps
//! the two and keeps every other rule. It is checked exactly; hashes only save hopeless checks.

use super::network::{Network, Rule, Sum};
use super::pools::{Memberships, memberships};
use super::width::Outline;
use crate::algebra::Weight;
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// The points that all the checks together may look at.
const BUDGET: usize = 1 << 25;

/// What is alike after each variable.
pub(super) struct Classes {
    /// The classes of two or more rules that the variable may have put out of order.
    pub(super) sorts: Vec<Vec<Vec<u32>>>,
    /// Roughly how many bits all the classes save.
    pub(super) savings: Vec<f64>,
}

struct Finder<'n> {
    network: &'n Network,
    positions: &'n [u32],
    memberships: Vec<Vec<Memberships>>,
    is_pinned: Vec<bool>,
    /// By rule: how many variables it has left, and the sum of the marks of the other rules that
    /// those variables and its points on them are in.
    left: Vec<usize>,
    around: Vec<i128>,
    budget: usize,
}

fn mark(rule: u32) -> i128 {
    (foldhash::fast::FixedState::with_seed(0).hash_one(rule) >> 16).into()
}

/// `has_field` says which sums keep their state to themselves, and `may_sort` after which variables.
pub(super) fn classes(
    network: &Network,
    outlines: &[Outline],
    (order, positions): (&[u32], &[u32]),
    has_field: impl Fn(&Sum) -> bool,
    may_sort: impl Fn(usize) -> bool,
) -> Classes {
    let (memberships, is_pinned) = memberships(network, &has_field);
    let count = network.rules.len();
    let mut is_named = vec![false; count];
    let mut rules_of = vec![Vec::new(); order.len()];
    for (rule, at) in network.rules.iter().zip(0..) {
        match rule {
            Rule::Sum(sum) if has_field(sum) => {
                rule.scope().iter().for_each(|&var| rules_of[var as usize].push(at))
            }
            &Rule::Before(first, then) => (is_named[first], is_named[then]) = (true, true),
            _ => {}
        }
    }
    let (left, around) = (vec![0; count], vec![0; count]);
    let mut finder =
        Finder { network, positions, memberships, is_pinned, left, around, budget: BUDGET };
    (0..).zip(&rules_of).for_each(|(var, rules)| finder.note(var, rules, 1));
    let mut places = vec![Vec::new(); count];
    for (&var, at) in order.iter().zip(0..) {
        rules_of[var as usize].iter().for_each(|&rule| places[rule as usize].push(at));
    }
    let mut timelines = vec![Vec::new(); count];
    let (mut classes, mut found) =
        (Vec::<Vec<u32>>::new(), Classes { sorts: Vec::new(), savings: Vec::new() });
    for (at, &var) in order.iter().enumerate() {
        // Only the rules of this variable have changed, so only they leave or join a class.
        let touched = &rules_of[var as usize];
        finder.note(var, touched, -1);
        classes
            .iter_mut()
            .for_each(|class| class.retain(|rule| touched.binary_search(rule).is_err()));
        classes.retain(|class| !class.is_empty() && finder.budget > 0);
        for &rule in touched {
            if finder.left[rule as usize] > 0 && !is_named[rule as usize] && finder.budget > 0 {
                match classes.iter_mut().find(|class| finder.are_alike(class[0], rule, at)) {
                    Some(class) => class.push(rule),
                    None => classes.push(vec![rule]),
                }
            }
        }
        // The next variable then always meets the least value, whatever the order of equal ones.
        let later = |&rule: &u32| -> &[u32] {
            let places = &places[rule as usize];
            &places[places.len() - finder.left[rule as usize]..]
        };
        classes.iter_mut().for_each(|class| class.sort_by_key(later));
        let sorted = || classes.iter().filter(|class| class.len() > 1 && may_sort(at));
        let is_disturbed =
            |class: &&Vec<u32>| class.iter().any(|rule| touched.binary_search(rule).is_ok());
        found.sorts.push(sorted().filter(is_disturbed).cloned().collect());
        let saving = |class: &Vec<u32>| {
            let timeline: &mut Vec<_> = &mut timelines[class[0] as usize];
            if timeline.is_empty() {
                *timeline = outlines[class[0] as usize].timeline(positions);
            }
            let bits = timeline[timeline.partition_point(|cut| cut.0 as usize <= at) - 1].1;
            // The multisets of so many values, one member at a time.
            let multisets =
                (1..=class.len()).map(|member| ((bits.exp2() - 1.0) / member as f64 + 1.0).log2());
            bits * class.len() as f64 - multisets.sum::<f64>()
        };
        found.savings.push(sorted().map(saving).sum());
    }
    found
}

impl Finder<'_> {
    /// Adds a variable with these rules to what they have left, or takes it away.
    fn note(&mut self, var: u32, rules: &[u32], sign: i8) {
        let mut meet = |rules: &[u32]| {
            let all: i128 = rules.iter().map(|&rule| mark(rule)).sum();
            for &rule in rules {
                self.around[rule as usize] += i128::from(sign) * (all - mark(rule));
            }
        };
        meet(rules);
        for own in self.memberships[var as usize].iter().filter(|own| own.len() > 1) {
            meet(&own.iter().map(|own| own.0).collect::<SmallVec<[_; 8]>>());
        }
        for &rule in rules {
            self.left[rule as usize] = self.left[rule as usize].wrapping_add_signed(sign.into());
        }
    }

    /// Whether two sums can be swapped after the variable at `cut`.
    fn are_alike(&mut self, f: u32, g: u32, cut: usize) -> bool {
        self.budget = self.budget.saturating_sub(1);
        let (Rule::Sum(a), Rule::Sum(b)) =
            (&self.network.rules[f as usize], &self.network.rules[g as usize])
        else {
            return false;
        };
        // Alike rules meet all others equally often, and each other as often as they share anything.
        let (gap, own_gap) = (self.around[f as usize] - self.around[g as usize], mark(g) - mark(f));
        if self.left[f as usize] != self.left[g as usize]
            || gap != 0 && gap.checked_rem(own_gap) != Some(0)
            || (a.slack, a.is_pool, a.is_clique()) != (b.slack, b.is_pool, b.is_clique())
        {
            return false;
        }
        let is_later = |point: &(u32, u32)| self.positions[point.0 as usize] as usize > cut;
        let mut points: Vec<_> =
            a.points.iter().chain(&b.points).map(|point| point.0).filter(is_later).collect();
        points.sort_unstable();
        points.dedup();
        let mut work = a.points.len() + b.points.len();
        let mut profiles = [Vec::new(), Vec::new()];
        let is_swappable = points.chunk_by(|p, q| p.0 == q.0).all(|own| {
            let (var, swaps) = (own[0].0, [(f, f), (f, g)]);
            let [before, after] = swaps
                .map(|swap| self.describe(var, own.iter().map(|point| point.1 as usize), swap));
            let effort = |option: &Memberships| 8 + 2 * option.len();
            work += before.iter().map(|option| effort(&option.2)).sum::<usize>();
            if self.is_pinned[var as usize] {
                return before == after;
            }
            if sorted(before) == sorted(after) {
                return true;
            }
            // Another variable must take its place.
            let all = self.network.var(var);
            work += self.memberships[var as usize].iter().map(effort).sum::<usize>();
            for (profiles, swap) in profiles.iter_mut().zip(swaps) {
                profiles.push((all.is_witness, sorted(self.describe(var, 0..all.len(), swap))));
            }
            !self.network.is_ordered
        });
        self.budget = self.budget.saturating_sub(work);
        let [before, after] = profiles;
        is_swappable && sorted(before) == sorted(after)
    }

    /// All that the sums know of some options, with two rules swapped.
    fn describe(
        &self,
        var: u32,
        options: impl Iterator<Item = usize>,
        (f, g): (u32, u32),
    ) -> Vec<(Weight, u64, Memberships)> {
        let describe = |option: usize| {
            let mut own = self.memberships[var as usize][option].clone();
            for (rule, _) in &mut own {
                *rule = if *rule == f {
                    g
                } else if *rule == g {
                    f
                } else {
                    *rule
                };
            }
            own.sort_unstable();
            (self.network.var(var).weight(option), self.network.var(var).score(option), own)
        };
        options.map(describe).collect()
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}
