//! Finds items by the pigeonhole principle: if n groups, each with room for one option, hold all the
//! options of n disjoint items, then each group needs one. That recovers the values of a permutation
//! that was spelled with disequalities, clauses or sums of at most 1.

use super::problem::{Budget, Problem};
use crate::base::cliques;
use crate::base::costs::{CLIQUE_EDGE_NANOS, COVER_SETUP_NANOS};
use std::cmp::Reverse;

/// How many groups are tried in vain as the first of a family.
const MOST_FAILURES: usize = 12;

/// `groups` and `edges` are sets of options of which a solution has at most one.
pub(super) fn implied_items(
    problem: &Problem,
    mut groups: Vec<Vec<u32>>,
    mut edges: Vec<(u32, u32)>,
    budget: &mut Budget,
) -> Vec<Vec<u32>> {
    // Only items that share no option with another are searched: the rest have a second view.
    let mut uses = vec![0; problem.options.len()];
    problem.items.iter().flatten().for_each(|&option| uses[option as usize] += 1);
    let mut homes = vec![None; uses.len()];
    for (at, item) in problem.items.iter().enumerate() {
        if item.iter().all(|&option| uses[option as usize] == 1) {
            item.iter().for_each(|&option| homes[option as usize] = Some(at));
        }
    }
    edges.retain(|&(a, b)| homes[a as usize].zip(homes[b as usize]).is_some_and(|(a, b)| a != b));
    if !budget.affords(edges.len() as f64 * CLIQUE_EDGE_NANOS) {
        return Vec::new();
    }
    groups.extend(cliques(edges));
    for group in &mut groups {
        group.retain(|&option| homes[option as usize].is_some());
    }
    groups.retain(|group| group.len() > 2);
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut groups_of = vec![Vec::new(); homes.len()];
    for (at, group) in groups.iter().enumerate() {
        group.iter().for_each(|&option| groups_of[option as usize].push(at));
    }

    let finder = Finder { problem, homes, groups, groups_of };
    let (mut found, mut failures) = (Vec::<Vec<u32>>::new(), 0);
    let mut is_spent = vec![false; finder.groups.len()];
    for seed in 0..finder.groups.len() {
        if is_spent[seed] {
            continue;
        }
        match finder.family(seed, budget) {
            Some(family) => {
                family.iter().for_each(|group| finder.mark_meeting(group, &mut is_spent));
                found.extend(family);
            }
            None if failures == MOST_FAILURES => break,
            None => failures += 1,
        }
    }
    found
}

struct Finder<'a> {
    problem: &'a Problem,
    /// By option: its item.
    homes: Vec<Option<usize>>,
    /// Largest first.
    groups: Vec<Vec<u32>>,
    groups_of: Vec<Vec<usize>>,
}

impl Finder<'_> {
    fn mark_meeting(&self, options: &[u32], marks: &mut [bool]) {
        let meeting = options.iter().flat_map(|&option| &self.groups_of[option as usize]);
        meeting.for_each(|&group| marks[group] = true);
    }

    /// Parts the options of the items that `seed` leads to into no more groups than there are
    /// items. It is greedy, and takes first the group that some option has least choice about.
    fn family(&self, seed: usize, budget: &mut Budget) -> Option<Vec<Vec<u32>>> {
        let Problem { items, conflicts, .. } = self.problem;
        let (mut is_reached, mut is_met) =
            (vec![false; items.len()], vec![false; self.groups.len()]);
        let (mut family, mut left, mut next) = (Vec::new(), Vec::<u32>::new(), Some(seed));
        while let Some(group) = next.map(|at| &self.groups[at]) {
            for home in group.iter().filter_map(|&option| self.homes[option as usize]) {
                if !std::mem::replace(&mut is_reached[home], true) {
                    left.extend(&items[home]);
                }
            }
            if !budget.affords(left.len() as f64 * COVER_SETUP_NANOS) {
                return None;
            }
            left.retain(|option| !group.contains(option));
            self.mark_meeting(group, &mut is_met);
            family.push(group.clone());
            let choice = |&option: &u32| {
                let mut open = self.groups_of[option as usize].iter().filter(|&&at| !is_met[at]);
                open.next().map(|&largest| (open.count(), largest))
            };
            next = left.iter().filter_map(choice).min().map(|choice| choice.1);
        }
        let room = is_reached.iter().filter(|&&is_reached| is_reached).count();
        // Groups of one or two are in no list, and `cliques` may have missed others.
        while family.len() <= room
            && let Some(first) = left.pop()
        {
            let mut group = vec![first];
            left.retain(|&option| {
                let joins = group.iter().all(|&member| {
                    self.homes[member as usize] != self.homes[option as usize]
                        && conflicts[member as usize].contains(option as usize)
                });
                group.extend(joins.then_some(option));
                !joins
            });
            family.push(group);
        }
        family.iter_mut().for_each(|group| group.sort_unstable());
        (family.len() <= room).then_some(family)
    }
}
