//! The search for orders of the variables with few states. It goes on round by round, for as long
//! as the count is worth it.

use super::candidate::Orbit;
use super::network::{Follower, Network, Rule, Source};
use super::width::{Outline, measure, positions};
use crate::base::costs::{SWEEP_ORDERING_NANOS, SWEEP_RULE_STEP_NANOS};
use crate::structure::hypergraph::Hypergraph;
use fastrand::Rng;
use std::sync::Arc;

/// The most rounds that grow an order by vertices, and by rules.
const MOST_ROUNDS: [usize; 2] = [72, 24];
/// The most steps spent on an order that is grown rule by rule.
const MOST_RULE_STEPS: usize = 1 << 23;

pub(super) struct Orders {
    pub(super) network: Arc<Network>,
    pub(super) outlines: Arc<[Outline]>,
    pub(super) orbit: Option<Orbit>,
    hypergraph: Hypergraph,
    /// By variable, if they differ: the lowest binary place of its weights. Taking sums place by
    /// place leaves only the carries.
    places: Option<Vec<u32>>,
    definitions: Vec<Vec<u32>>,
    rng: Rng,
    /// For each way of growing: the rounds that are done, the most, and the nanoseconds of one.
    rounds: [usize; 2],
    most: [usize; 2],
    prices: [f64; 2],
    /// The measures of the orders so far. Orders with the same one are taken to be alike.
    seen: Vec<f64>,
}

impl Orders {
    pub(super) fn new(network: Network) -> Self {
        let outlines: Arc<[_]> =
            network.rules.iter().map(|rule| Outline::new(&network, rule)).collect();
        let ties = || outlines.iter().filter(|outline| outline.terms.len() > 1);
        let rules = ties().map(|own| (own.terms.iter().map(|term| term.var), own.bits));
        let len = network.vars.len();
        let mut hypergraph = Hypergraph::new(len, rules);
        let (mut places, mut units) = (vec![u32::MAX; len], vec![u64::MAX; len]);
        for term in ties().flat_map(|outline| &outline.terms).filter(|term| term.unit > 0) {
            let at = term.var as usize;
            places[at] = places[at].min(term.unit.trailing_zeros());
            units[at] = units[at].min(term.unit);
        }
        // A sum that was split at a carry has lost the places of its high digits.
        for (var, own) in network.vars.iter().zip(&mut places) {
            if let Source::Digit { place, .. } = var.source {
                *own = place.max(*own);
            }
        }
        // Light terms first: the heavy ones that are left then share a divisor, or are few.
        hypergraph
            .groups
            .iter_mut()
            .for_each(|group| group.sort_by_key(|&var| units[var as usize]));
        let has_places = places.iter().any(|place| (1..u32::MAX).contains(place));
        let mentions = outlines.iter().map(|outline| outline.terms.len()).sum::<usize>();
        let has = |test: fn(&_) -> bool| 1.0 + f64::from(network.vars.iter().any(test));
        let price = (mentions + network.vars.len()) as f64
            * SWEEP_ORDERING_NANOS
            * has(|var| var.is_defined)
            * has(|var| var.is_witness);
        let most = match hypergraph.rule_steps {
            _ if network.is_ordered || hypergraph.groups.len() <= 1 => [1, 0],
            ..=MOST_RULE_STEPS => MOST_ROUNDS,
            _ => [MOST_ROUNDS[0], 0],
        };
        let prices = [price, price + hypergraph.rule_steps as f64 * SWEEP_RULE_STEP_NANOS];
        let definitions = definitions(&network);
        let (network, rng) = (Arc::new(network), Rng::with_seed(0));
        Self {
            network,
            outlines,
            orbit: None,
            hypergraph,
            places: has_places.then_some(places),
            definitions,
            rng,
            rounds: [0; 2],
            most,
            prices,
            seen: Vec::new(),
        }
    }

    /// The way of growing that will have had less time after its next round.
    fn way(&self) -> Option<usize> {
        // The first three rounds by vertices go ahead, since they suit most models.
        let time = |way: usize| {
            (self.rounds[way] + 1) as f64 * self.prices[way] + 2.0 * way as f64 * self.prices[0]
        };
        let open = (0..2).filter(|&way| self.rounds[way] < self.most[way]);
        open.min_by(|&a, &b| time(a).total_cmp(&time(b)))
    }

    /// The nanoseconds that the next round takes, if there is one.
    pub(super) fn price(&self) -> Option<f64> {
        self.way().map(|way| self.prices[way])
    }

    /// Whether any order has been grown rule by rule.
    pub(super) fn has_gone_by_rules(&self) -> bool {
        self.rounds[1] > 0
    }

    /// The nanoseconds that the rounds have taken.
    pub(super) fn spent(&self) -> f64 {
        self.rounds.iter().zip(self.prices).map(|(&rounds, price)| rounds as f64 * price).sum()
    }

    /// The new orders of one more round, each with its estimated nanoseconds.
    pub(super) fn round(&mut self) -> Vec<(Vec<u32>, f64)> {
        let Some(way) = self.way() else { return Vec::new() };
        let Self { network, outlines, hypergraph, places, definitions, rng, rounds, seen, .. } =
            self;
        let grow = [Hypergraph::by_vertices, Hypergraph::by_rules][way];
        let groups = grow(hypergraph, rounds[way], rng);
        rounds[way] += 1;
        let order = groups.iter().flat_map(|&at| &hypergraph.groups[at as usize]).copied();
        let variants = match network.is_ordered {
            true => vec![(0..network.vars.len() as u32).collect()],
            false => variants(network, outlines, places.as_deref(), definitions, order.collect()),
        };
        let judged = variants.into_iter().rev().filter_map(|order| {
            let nanos = measure(network, outlines, &order, &[]).1;
            let is_new = seen.iter().all(|known| (known - nanos).abs() > nanos * 1e-3);
            seen.extend(is_new.then_some(nanos));
            is_new.then_some((order, nanos))
        });
        judged.collect()
    }
}

/// An order in both directions, and with some kinds of variable moved.
fn variants(
    network: &Network,
    outlines: &[Outline],
    places: Option<&[u32]>,
    definitions: &[Vec<u32>],
    order: Vec<u32>,
) -> Vec<Vec<u32>> {
    let mut variants = vec![order.iter().rev().copied().collect(), order];
    if network.vars.iter().any(|var| var.is_defined) {
        variants.extend(
            variants
                .clone()
                .iter()
                .map(|order| after_inputs(network, outlines, definitions, order)),
        );
    }
    if let Some(places) = places {
        variants.push(sorted(&variants[1], |var| places[var as usize]));
    }
    if !network.followers.is_empty() {
        variants.iter_mut().for_each(|order| *order = with_followers(network, order));
    }
    if network.vars.iter().any(|var| var.is_witness) {
        let witnesses_last = |order: &Vec<u32>| sorted(order, |var| network.var(var).is_witness);
        variants.extend(variants.clone().iter().map(witnesses_last));
    }
    variants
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

/// The order with each defined variable moved to where one of its `definitions` has all its inputs.
fn after_inputs(
    network: &Network,
    outlines: &[Outline],
    definitions: &[Vec<u32>],
    order: &[u32],
) -> Vec<u32> {
    let mut rules = vec![Vec::new(); order.len()];
    for (rule, outline) in outlines.iter().enumerate() {
        outline.terms.iter().for_each(|term| rules[term.var as usize].push(rule));
    }
    let mut left: Vec<_> = outlines.iter().map(|outline| outline.terms.len()).collect();
    let (mut placed, mut moved) = (vec![false; order.len()], Vec::new());
    let mut waiting = sorted(order, |var| network.var(var).is_defined);
    waiting.reverse();
    while let Some(var) = waiting.pop() {
        if std::mem::replace(&mut placed[var as usize], true) {
            continue;
        }
        moved.push(var);
        for &rule in &rules[var as usize] {
            left[rule] -= 1;
            if left[rule] == 1 {
                waiting.extend(definitions[rule].iter().filter(|&&last| !placed[last as usize]));
            }
        }
    }
    moved
}

/// By rule: the defined variables that its other variables settle. One that no rule settles alone,
/// as where clauses define it, is listed with all its rules.
fn definitions(network: &Network) -> Vec<Vec<u32>> {
    let defined = |rule: &Rule| {
        Vec::from_iter(rule.scope().into_iter().filter(|&var| network.var(var).is_defined))
    };
    let mut found: Vec<_> = network.rules.iter().map(defined).collect();
    let mut is_settled = vec![false; network.vars.len()];
    for (rule, vars) in network.rules.iter().zip(&mut found) {
        vars.retain(|&var| network.settles(rule, var));
        vars.iter().for_each(|&var| is_settled[var as usize] = true);
    }
    for (rule, vars) in network.rules.iter().zip(&mut found) {
        // A sum that only bounds it leaves it a choice.
        if !matches!(rule, Rule::Sum(_)) {
            vars.extend(defined(rule).into_iter().filter(|&var| !is_settled[var as usize]));
        }
    }
    found
}

fn sorted<K: Ord>(order: &[u32], key: impl Fn(u32) -> K) -> Vec<u32> {
    let mut order = order.to_vec();
    order.sort_by_key(|&var| key(var));
    order
}
