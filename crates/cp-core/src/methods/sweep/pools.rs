//! Values that no rule tells apart become one option, and values that only have to be used at most
//! once become one counter, a pool.

use super::network::{Network, Point, Rule, Sum};
use crate::algebra::Weight;
use foldhash::HashMap;
use smallvec::SmallVec;

/// The sums that a point is in, each with its weight there, ascending.
pub(super) type Memberships = SmallVec<[(u32, u64); 2]>;

/// By variable and option, the memberships in the sums that pass a test. And by variable, whether
/// some other rule reads it.
pub(super) fn memberships(
    network: &Network,
    is_seen: impl Fn(&Sum) -> bool,
) -> (Vec<Vec<Memberships>>, Vec<bool>) {
    let mut all: Vec<_> =
        network.vars.iter().map(|var| vec![Memberships::new(); var.len()]).collect();
    let mut is_pinned = vec![false; network.vars.len()];
    for (rule, at) in network.rules.iter().zip(0..) {
        match rule {
            Rule::Sum(sum) if is_seen(sum) => {
                for &((var, option), weight) in &sum.points {
                    all[var as usize][option as usize].push((at, weight));
                }
            }
            other => other.scope().into_iter().for_each(|var| is_pinned[var as usize] = true),
        }
    }
    (all, is_pinned)
}

pub(super) fn merge_values(network: &mut Network) {
    let (mut all, is_pinned) = memberships(network, |_| true);
    // Cliques are one pool if each variable has a point in all or none, and alike in other ways.
    let (mut pools, mut leaders) = (HashMap::default(), vec![None; network.rules.len()]);
    for (rule, at) in network.rules.iter().zip(0..) {
        let Rule::Sum(sum) = rule else { continue };
        let is_free = |term: &[(Point, u64)]| term.len() == 1 && !is_pinned[term[0].0.0 as usize];
        // How many values a counted variable has left must not depend on a witness.
        let witnesses = sum.points.iter().filter(|point| network.var(point.0.0).is_witness).count();
        if sum.is_clique() && sum.terms().all(is_free) && [0, sum.points.len()].contains(&witnesses)
        {
            let describe = |&((var, option), _): &(Point, u64)| {
                let mut others = all[var as usize][option as usize].clone();
                others.retain(|membership| membership.0 != at);
                let own = network.var(var);
                (var, own.weight(option as usize), own.score(option as usize), others)
            };
            let key = (sum.slack, sum.points.iter().map(describe).collect::<Vec<_>>());
            leaders[at as usize] = Some(*pools.entry(key).or_insert(at));
        }
    }
    let mut is_kept = vec![true; network.rules.len()];
    for (at, leader) in leaders.iter().enumerate() {
        let Some(leader) = leader.filter(|&leader| leader as usize != at) else { continue };
        let (earlier, later) = network.rules.split_at_mut(at);
        let (Rule::Sum(pool), Rule::Sum(sum)) = (&mut earlier[leader as usize], &later[0]) else {
            continue;
        };
        (pool.most, pool.is_pool, is_kept[at]) = (pool.most + 1, true, false);
        for &((var, option), _) in &sum.points {
            let own = &mut all[var as usize][option as usize];
            own.iter_mut().filter(|own| own.0 as usize == at).for_each(|own| own.0 = leader);
            own.sort_unstable();
        }
    }
    let is_pool: Vec<_> =
        network.rules.iter().map(|rule| matches!(rule, Rule::Sum(sum) if sum.is_pool)).collect();
    // By variable that has lost options: the new number of each old one.
    let mut numbers: Vec<Vec<u32>> = vec![Vec::new(); network.vars.len()];
    for (at, var) in network.vars.iter_mut().enumerate().filter(|var| !is_pinned[var.0]) {
        let (mut known, mut firsts, mut own) = (HashMap::default(), Vec::new(), Vec::new());
        for (option, memberships) in all[at].iter().enumerate() {
            own.push(
                *known.entry((memberships, var.weight(option), var.score(option))).or_insert_with(
                    || {
                        firsts.push(option);
                        firsts.len() as u32 - 1
                    },
                ),
            );
        }
        if firsts.len() < var.len() {
            var.twins = vec![Vec::new(); firsts.len()];
            own.iter()
                .zip(&var.values)
                .for_each(|(&option, &value)| var.twins[option as usize].push(value));
            let is_pooled = |first: usize| all[at][first].iter().any(|own| is_pool[own.0 as usize]);
            let weight = |(twins, &first): (&Vec<i64>, &usize)| {
                let ways = if is_pooled(first) { 1 } else { twins.len() as u64 };
                var.weight(first).times(Weight::word(ways))
            };
            var.weights = var.twins.iter().zip(&firsts).map(weight).collect();
            var.scores = firsts.iter().map(|&first| var.score(first)).collect();
            var.values = firsts.iter().map(|&first| var.values[first]).collect();
            numbers[at] = own;
        }
    }
    let mut is_kept = is_kept.into_iter();
    network.rules.retain(|_| is_kept.next() == Some(true));
    for rule in &mut network.rules {
        let Rule::Sum(sum) = rule else { continue };
        for ((var, option), _) in &mut sum.points {
            *option = numbers[*var as usize].get(*option as usize).copied().unwrap_or(*option);
        }
        sum.points.sort_unstable();
        sum.points.dedup();
    }
}
