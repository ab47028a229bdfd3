//! The search for orders of the variables with few states, from the hypergraph of the rules alone.
//!
//! Each order is grown greedily, so that few rules straddle the cut. They differ in where they start
//! and how they break ties, and [`width`](super::width) judges them.

use super::network::Rule;
use super::network::{Follower, Network};
use super::width::{Outline, measure, positions};
use crate::base::Stop;
use crate::count::costs::{BIDDING_SHARE, SWEEP_ORDERING_NANOS};
use fastrand::Rng;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const MOST_ROUNDS: usize = 96;
/// The orders that are tried whatever the count is worth.
const FEWEST_ROUNDS: usize = 3;
/// The most steps spent on an order that is grown rule by rule.
const MOST_RULE_STEPS: usize = 1 << 23;
/// What one of those steps takes, beside the price of an order for one mention.
const RULE_STEP_SHARE: f64 = 0.01;

/// Distinct orders with their estimated nanoseconds, the best first. Trying more of them stops at
/// `allowance` nanoseconds, or when it would no longer pay.
pub(super) fn candidates(
    network: &Network,
    outlines: &[Outline],
    allowance: f64,
    stop: &Stop,
) -> Vec<(Vec<u32>, f64)> {
    let given: Vec<u32> = (0..network.vars.len() as u32).collect();
    let judge = |order: Vec<u32>| {
        let nanos = measure(network, outlines, &order, &[]).1;
        (order, nanos)
    };
    if network.is_ordered || given.is_empty() {
        return vec![judge(given)];
    }
    let hypergraph = Hypergraph::new(network, outlines);
    let mentions = outlines.iter().map(|outline| outline.terms.len()).sum::<usize>() + given.len();
    let price = mentions as f64 * SWEEP_ORDERING_NANOS;
    let (mut found, mut rng) = (Vec::<(Vec<u32>, f64)>::new(), Rng::with_seed(0));
    let (mut best, mut spent) = (f64::INFINITY, 0.0);
    for round in 0..if hypergraph.groups.len() == 1 { 1 } else { MOST_ROUNDS } {
        if spent > allowance
            || round >= FEWEST_ROUNDS && spent > best * BIDDING_SHARE
            || stop.poll()
        {
            break;
        }
        let by_rules = if round % 4 == 3 {
            hypergraph.rule_steps as f64 * RULE_STEP_SHARE * SWEEP_ORDERING_NANOS
        } else {
            0.0
        };
        if by_rules > allowance.min(best * BIDDING_SHARE) - spent && by_rules > 0.0 {
            continue;
        }

        let Some(groups) = hypergraph.propose(round, &mut rng) else { continue };
        let order: Vec<u32> =
            groups.iter().flat_map(|&at| &hypergraph.groups[at as usize]).copied().collect();
        let mut variants = vec![order.iter().rev().copied().collect(), order];
        if network.vars.iter().any(|var| var.is_defined) {
            variants.extend(
                variants.clone().iter().map(|order| after_inputs(network, outlines, order)),
            );
        }
        if let Some(places) = &hypergraph.places {
            variants.push(sorted(&variants[1], |var| places[var as usize]));
        }
        if !network.followers.is_empty() {
            variants.iter_mut().for_each(|order| *order = with_followers(network, order));
        }
        if network.vars.iter().any(|var| var.is_hidden) {
            variants.extend(
                variants
                    .clone()
                    .iter()
                    .map(|order| sorted(order, |var| network.var(var).is_hidden)),
            );
        }
        spent += price * variants.len() as f64 / 2.0 + by_rules;
        for (order, nanos) in variants.into_iter().rev().map(judge) {
            best = best.min(nanos);
            if nanos < best * 1e3 && found.iter().all(|known| (known.1 / nanos - 1.0).abs() > 1e-3)
            {
                found.push((order, nanos));
            }
        }
    }
    found.sort_by(|a, b| a.1.total_cmp(&b.1));
    found
}

/// Moves each follower to its leaders.
fn with_followers(network: &Network, order: &[u32]) -> Vec<u32> {
    let positions = positions(order);
    let mut keys: Vec<_> = positions.iter().map(|&position| (position, false)).collect();
    for Follower { var, leaders, ahead_of } in &network.followers {
        let mut places: Vec<_> = leaders.iter().map(|&var| positions[var as usize]).collect();
        places.sort_unstable();
        if let Some(&place) = places.iter().nth_back(*ahead_of).or(places.first()) {
            keys[*var as usize] = (place, true);
        }
    }
    sorted(order, |var| keys[var as usize])
}

/// The order with each defined variable moved to where it is the last of some rule. It is mostly
/// fixed by then, and is not guessed.
fn after_inputs(network: &Network, outlines: &[Outline], order: &[u32]) -> Vec<u32> {
    let mut rules = vec![Vec::new(); order.len()];
    for (rule, outline) in outlines.iter().enumerate() {
        outline.terms.iter().for_each(|term| rules[term.var as usize].push(rule));
    }
    let mut left: Vec<_> = outlines.iter().map(|outline| outline.terms.len()).collect();
    let (mut placed, mut moved) = (vec![false; order.len()], Vec::new());
    let is_defined = |var: u32| network.var(var).is_defined;
    let mut waiting: Vec<_> = sorted(order, is_defined).into_iter().rev().collect();
    while let Some(var) = waiting.pop() {
        if std::mem::replace(&mut placed[var as usize], true) {
            continue;
        }
        moved.push(var);
        for &rule in &rules[var as usize] {
            left[rule] -= 1;
            // A rule that only bounds it leaves it a choice.
            if left[rule] == 1
                && !matches!(&network.rules[rule], Rule::Sum(sum) if sum.slack != Some(0))
            {
                let members = outlines[rule].terms.iter().map(|term| term.var);
                waiting.extend(members.filter(|&last| !placed[last as usize] && is_defined(last)));
            }
        }
    }
    moved
}

fn sorted<K: Ord>(order: &[u32], key: impl Fn(u32) -> K) -> Vec<u32> {
    let mut order = order.to_vec();
    order.sort_by_key(|&var| key(var));
    order
}

/// Its vertices are groups of variables that are in the same rules, and so stay together.
struct Hypergraph {
    groups: Vec<Vec<u32>>,
    /// By rule: its vertices, and what it weighs while it straddles the cut.
    edges: Vec<(Vec<u32>, i64)>,
    incident: Vec<Vec<u32>>,
    /// By variable, if they differ: the lowest binary place of its weights. Taking sums place by
    /// place leaves only the carries.
    places: Option<Vec<u32>>,
    /// What it takes to grow an order rule by rule.
    rule_steps: usize,
}

/// Which of the vertices that widen the cut least comes next.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Oldest,
    Newest,
}

impl Hypergraph {
    fn new(network: &Network, outlines: &[Outline]) -> Self {
        let len = network.vars.len();
        let (mut rules, mut weights) = (vec![Vec::new(); len], vec![(u32::MAX, u64::MAX); len]);
        for (outline, at) in outlines.iter().zip(0..).filter(|rule| rule.0.terms.len() > 1) {
            for term in &outline.terms {
                rules[term.var as usize].push(at);
                if term.unit > 0 {
                    let own = &mut weights[term.var as usize];
                    *own = (own.0.min(term.unit.trailing_zeros()), own.1.min(term.unit));
                }
            }
        }
        let (mut numbers, mut groups, mut incident) = (HashMap::default(), Vec::new(), Vec::new());
        for (var, rules) in (0..).zip(rules) {
            let at = *numbers.entry(rules).or_insert_with_key(|rules: &Vec<u32>| {
                groups.push(Vec::new());
                incident.push(rules.clone());
                groups.len() - 1
            });
            groups[at].push(var);
        }
        // Light terms first: the heavy ones that are left then share a divisor, or are few.
        groups.iter_mut().for_each(|group| group.sort_by_key(|&var| weights[var as usize].1));
        let mut edges: Vec<_> = outlines
            .iter()
            .map(|rule| (Vec::new(), (rule.bits * 16.0).clamp(1.0, 1e4) as i64))
            .collect();
        for (rules, vertex) in incident.iter().zip(0..) {
            rules.iter().for_each(|&rule| edges[rule as usize].0.push(vertex));
        }
        // A rule on nearly everything straddles any cut, and says nothing of what is near.
        let is_local = |rule: &u32| {
            (2..=(groups.len() * 3 / 4).max(4)).contains(&edges[*rule as usize].0.len())
        };
        incident.iter_mut().for_each(|rules| rules.retain(is_local));
        let places: Vec<_> = weights.iter().map(|own| own.0).collect();
        let has_places = places.iter().any(|place| (1..u32::MAX).contains(place));
        let work: usize = incident.iter().map(|rules| rules.len().pow(2)).sum();
        let rule_steps = work.saturating_mul(edges.len().min(groups.len()) / 2);
        Self { groups, edges, incident, rule_steps, places: has_places.then_some(places) }
    }

    fn propose(&self, round: usize, rng: &mut Rng) -> Option<Vec<u32>> {
        let vertices = 0..self.groups.len() as u32;
        if round == 0 {
            return Some(vertices.collect());
        }
        // Far from anywhere, with few rules, is a corner.
        let corner = self.farthest(&[if round < 5 { 0 } else { rng.u32(vertices) }], rng);
        match round % 4 {
            1 => Some(self.grow(&[corner], Tie::Newest, rng)),
            2 => Some(self.grow(&[corner], Tie::Oldest, rng)),
            3 => self.grow_by_rules(
                corner,
                if round % 8 == 3 { Tie::Newest } else { Tie::Oldest },
                rng,
            ),
            _ => {
                let side = self.side_from(corner, rng);
                Some(self.grow(&side, if round % 8 == 4 { Tie::Oldest } else { Tie::Newest }, rng))
            }
        }
    }

    /// Dijkstra's algorithm, where to pass a vertex costs `toll`. By vertex that it reaches: the
    /// distance from the nearest source, and the vertex before.
    fn paths(&self, sources: &[u32], toll: impl Fn(u32) -> u64) -> Vec<Option<(u64, u32)>> {
        let (mut found, mut crossed) =
            (vec![None; self.groups.len()], vec![false; self.edges.len()]);
        let mut waiting: BinaryHeap<_> =
            sources.iter().map(|&source| Reverse((0, source, source))).collect();
        while let Some(Reverse((distance, vertex, before))) = waiting.pop() {
            if found[vertex as usize].is_none() {
                found[vertex as usize] = Some((distance, before));
                for &rule in &self.incident[vertex as usize] {
                    if !std::mem::replace(&mut crossed[rule as usize], true) {
                        let members = self.edges[rule as usize]
                            .0
                            .iter()
                            .filter(|&&other| found[other as usize].is_none());
                        waiting.extend(
                            members.map(|&other| Reverse((distance + toll(other), other, vertex))),
                        );
                    }
                }
            }
        }
        found
    }

    /// How many vertices share a rule with this one, counting each as often as it does.
    fn crowding(&self, vertex: u32) -> u64 {
        self.incident[vertex as usize]
            .iter()
            .map(|&rule| self.edges[rule as usize].0.len() as u64)
            .sum()
    }

    fn farthest(&self, sources: &[u32], rng: &mut Rng) -> u32 {
        let reached = self.paths(sources, |_| 1).into_iter().zip(0..);
        let scores = reached.filter_map(|(path, vertex)| {
            Some((path?.0, Reverse(self.crowding(vertex)), rng.u32(..), vertex))
        });
        scores.max().map_or(sources[0], |best| best.3)
    }

    /// A path along the rim from one corner to another. Growing from it goes row by row.
    fn side_from(&self, corner: u32, rng: &mut Rng) -> Vec<u32> {
        let opposite = self.farthest(&[corner], rng);
        let mut end = self.farthest(&[corner, opposite], rng);
        let paths = self.paths(&[corner], |vertex| self.crowding(vertex).pow(2));
        let mut side = vec![end];
        while let Some((_, before)) = paths[end as usize].filter(|path| path.1 != end) {
            side.push(before);
            end = before;
        }
        side
    }

    /// After `seed`, takes each time a vertex that widens the cut least.
    fn grow(&self, seed: &[u32], tie: Tie, rng: &mut Rng) -> Vec<u32> {
        let len = self.groups.len();
        let mut left: Vec<_> = self.edges.iter().map(|edge| edge.0.len()).collect();
        let opened = |rules: &Vec<u32>| rules.iter().map(|&rule| self.edges[rule as usize].1).sum();
        let mut growth: Vec<i64> = self.incident.iter().map(opened).collect();
        let (mut placed, mut met, mut clock) = (vec![false; len], vec![None; len], 0_i64);
        let (mut order, mut waiting, mut rules) = (Vec::new(), BinaryHeap::new(), Vec::new());
        let (mut seed, mut unmet) = (seed.iter().copied(), 0..len as u32);
        while let Some(vertex) = seed
            .next()
            .or_else(|| waiting.pop().map(|Reverse((_, _, at))| at))
            .or_else(|| unmet.next())
        {
            if std::mem::replace(&mut placed[vertex as usize], true) {
                continue;
            }
            order.push(vertex);
            rules.clone_from(&self.incident[vertex as usize]);
            rng.shuffle(&mut rules);
            for &rule in &rules {
                let ((members, weight), left) =
                    (&self.edges[rule as usize], &mut left[rule as usize]);
                // The others no longer open it, and the last one closes it.
                let change = weight * (i64::from(*left == members.len()) + i64::from(*left == 2));
                *left -= 1;
                for &other in members
                    .iter()
                    .filter(|&&other| change > 0 && !placed[other as usize])
                    .take(if change > 0 { *left } else { 0 })
                {
                    (growth[other as usize], clock) = (growth[other as usize] - change, clock + 1);
                    let time = if tie == Tie::Newest {
                        -clock
                    } else {
                        *met[other as usize].get_or_insert(clock)
                    };
                    waiting.push(Reverse((growth[other as usize], time, other)));
                }
            }
        }
        order
    }

    /// Finishes one rule at a time, each time one that opens the fewest others. That suits a model
    /// whose rules are the places and whose variables are what may cover them.
    fn grow_by_rules(&self, start: u32, tie: Tie, rng: &mut Rng) -> Option<Vec<u32>> {
        let mut rules: Vec<u32> = self.incident.iter().flatten().copied().collect();
        rules.sort_unstable();
        rules.dedup();
        (self.rule_steps <= MOST_RULE_STEPS).then_some(())?;
        rng.shuffle(&mut rules);
        // Of equals, the first pick is a rule of the start.
        rules.sort_by_key(|rule| !self.incident[start as usize].contains(rule));
        let (mut placed, mut order) = (vec![false; self.groups.len()], Vec::new());
        let (mut met, mut seen, mut pass) =
            (vec![None; self.edges.len()], vec![0; self.edges.len()], 0);
        loop {
            let open = |rule: u32| {
                self.edges[rule as usize].0.iter().copied().filter(|&at| !placed[at as usize])
            };
            rules.retain(|&rule| open(rule).next().is_some());
            let cost = |&rule: &u32| {
                pass += 1;
                let others = open(rule).flat_map(|vertex| &self.incident[vertex as usize]);
                let opened = others.filter(|&&other| {
                    met[other as usize].is_none()
                        && std::mem::replace(&mut seen[other as usize], pass) != pass
                });
                let time: Option<i64> = met[rule as usize];
                (
                    opened.count(),
                    time.map_or(i64::MAX, |time| if tie == Tie::Newest { -time } else { time }),
                )
            };
            let Some(rule) = rules.iter().copied().min_by_key(cost) else { break };
            for vertex in open(rule).collect::<Vec<_>>() {
                placed[vertex as usize] = true;
                order.push(vertex);
                for &other in &self.incident[vertex as usize] {
                    met[other as usize].get_or_insert(order.len() as i64);
                }
            }
        }
        order.extend((0..self.groups.len() as u32).filter(|&vertex| !placed[vertex as usize]));
        Some(order)
    }
}
