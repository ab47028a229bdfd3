//! The order in which the slots get their values, and which of them need no branching.

use super::network::{FEW_SLOTS, Goal, Network, Rule, Slot, Sum};
use crate::pairs;
use crate::store::ones;

/// How a slot gets its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// A level of the tree tries each value.
    Branch,
    /// One constraint computes it from earlier slots.
    Defined,
    /// Its domain has at most one value by then.
    Remainder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Turn {
    pub(super) slot: usize,
    pub(super) source: Source,
}

/// How a greedy order weighs the future against the size of the next domain.
#[derive(Clone, Copy)]
pub(super) struct Taste {
    /// The worth of pruning later domains.
    pub(super) pruning: f64,
    /// The worth of a rule with one slot open, against that of a finished one.
    pub(super) nearness: f64,
}

/// What orders are made from. A *tightness* is the logarithm of the share of assignments allowed.
pub(super) struct Structure<'a> {
    network: &'a Network,
    /// By slot: each other slot that it prunes directly, with the tightness.
    neighbours: Vec<Vec<(usize, f64)>>,
    /// By slot: the slots that are functions of it alone.
    images: Vec<Vec<usize>>,
    /// By slot: those that a sequential rule reads just before it.
    predecessors: Vec<Vec<usize>>,
    rules: Vec<Summary>,
}

struct Summary {
    /// Its slots, and how each gets its value if it is the last of them.
    scope: Vec<(usize, Source)>,
    /// Apart from what `neighbours` has.
    tightness: f64,
    /// The part of that which does more than define an auxiliary, and is worth working towards.
    promise: f64,
}

/// An order in the making.
struct Partial {
    turns: Vec<Turn>,
    placed: Vec<bool>,
    /// By rule: how many of its slots are not placed.
    open: Vec<usize>,
}

impl<'a> Structure<'a> {
    pub(super) fn new(network: &'a Network) -> Self {
        let (slots, count) = (&network.slots, network.slots.len());
        let mut pair_tightness = vec![Vec::new(); count];
        let mut images = vec![Vec::new(); count];
        let mut predecessors = vec![Vec::new(); count];
        let mut forbid = |x: usize, y: usize, pairs: usize| {
            if x != y && pairs > 0 {
                let tightness =
                    tightness(1.0 - pairs as f64 / (slots[x].size() * slots[y].size()) as f64);
                pair_tightness[x].push((y, tightness));
                pair_tightness[y].push((x, tightness));
            }
        };
        for (x, links) in network.links.iter().enumerate() {
            for link in links {
                let sizes =
                    || ones(slots[x].domain).map(|at| link.supports[at].count_ones() as usize);
                images[x].extend(sizes().all(|size| size <= 1).then_some(link.other));
                if x < link.other {
                    forbid(
                        x,
                        link.other,
                        sizes().map(|size| slots[link.other].size() - size).sum(),
                    );
                }
            }
        }
        let summarise = |rule: &Rule| {
            let tightness = match rule {
                Rule::Distinct(distinct) => {
                    for (a, b) in pairs(distinct.items.len()) {
                        let (a, b) = (&distinct.items[a], &distinct.items[b]);
                        forbid(a.slot, b.slot, a.reach.intersection_count(&b.reach));
                    }
                    0.0
                }
                Rule::Circuit(circuit) => {
                    for (a, b) in pairs(circuit.ends.len()) {
                        let leads =
                            |from: usize, to: usize| circuit.ends[from].1.contains(&(to as u8));
                        forbid(
                            circuit.ends[a].0,
                            circuit.ends[b].0,
                            usize::from(leads(a, b) && leads(b, a)),
                        );
                    }
                    0.0
                }
                Rule::Sum(sum) => tightness(density(sum, slots)),
                Rule::Fold(fold) => {
                    if fold.is_sequential() {
                        fold.slots()
                            .zip(fold.slots().skip(1))
                            .for_each(|(a, b)| predecessors[b].push(a));
                    }
                    tightness(fold.density)
                }
            };
            let source = |slot| match rule {
                _ if !rule.determines(slot, slots) => Source::Branch,
                Rule::Distinct(_) => Source::Remainder,
                _ => Source::Defined,
            };
            let scope: Vec<_> = rule.scope().into_iter().map(|slot| (slot, source(slot))).collect();
            let defined =
                scope.iter().filter(|each| each.1 == Source::Defined).map(|each| &slots[each.0]);
            let largest =
                defined.filter(|slot| slot.is_auxiliary).map(Slot::size).max().unwrap_or(1);
            let promise = (tightness + (largest as f64).ln()).min(0.0);
            Summary { scope, tightness: promise - (largest as f64).ln(), promise }
        };
        let rules = network.rules.iter().map(summarise).collect();
        let tied = |mut row: Vec<(usize, f64)>| {
            row.sort_by_key(|pair| pair.0);
            let merged = row.chunk_by(|a, b| a.0 == b.0);
            merged.map(|same| (same[0].0, same.iter().map(|pair| pair.1).sum())).collect()
        };
        let neighbours = pair_tightness.into_iter().map(tied).collect();
        Self { network, neighbours, images, predecessors, rules }
    }

    /// Branches on the slots in order of `priority`, which names them all, and computes each
    /// slot as soon as it can be.
    pub(super) fn turns(&self, priority: impl IntoIterator<Item = usize>) -> Vec<Turn> {
        let mut order = self.start();
        priority.into_iter().for_each(|slot| self.place(&mut order, slot, Source::Branch));
        order.turns
    }

    /// Always branches next on the slot that seems to grow the tree least.
    pub(super) fn greedy(&self, taste: Taste, mut noise: impl FnMut() -> f64) -> Vec<Turn> {
        let slots = &self.network.slots;
        if slots.len() > FEW_SLOTS {
            return self.turns(0..slots.len());
        }
        let mut order = self.start();
        let sizes: Vec<f64> = slots.iter().map(|slot| (slot.size() as f64).ln()).collect();
        let longest = self.rules.iter().map(|rule| rule.scope.len()).max().unwrap_or(0);
        let worth: Vec<f64> =
            std::iter::successors(Some(1.0), |worth| Some(worth * taste.nearness))
                .take(longest + 1)
                .collect();
        loop {
            let open = || (0..slots.len()).filter(|&slot| !order.placed[slot]);
            let mut candidates: Vec<usize> =
                open().filter(|&slot| !slots[slot].is_auxiliary).collect();
            if candidates.is_empty() {
                candidates.extend(open());
            }
            let mut score = |slot: usize| {
                let mark = order.turns.len();
                self.place(&mut order, slot, Source::Branch);
                let mut growth = noise();
                while order.turns.len() > mark {
                    let last = self.take_back(&mut order);
                    growth += self.effect(&order, last, taste, &worth);
                    // A computed variable that is no auxiliary saves a level of branching later.
                    if last == slot || slots[last].is_auxiliary {
                        growth += sizes[last];
                    }
                }
                (growth, slot)
            };
            // Ties go to the earliest slot, whatever the rounding.
            let better = |best: (f64, usize), next: (f64, usize)| {
                if next.0 < best.0 - 1e-9 { next } else { best }
            };
            let Some((_, best)) = candidates.into_iter().map(&mut score).reduce(better) else {
                return order.turns;
            };
            self.place(&mut order, best, Source::Branch);
        }
    }

    /// How much placing the slot next would shrink the tree, as a logarithm.
    fn effect(&self, order: &Partial, slot: usize, taste: Taste, worth: &[f64]) -> f64 {
        let direct = self.neighbours[slot].iter().map(|&(other, tightness)| {
            if order.placed[other] { tightness } else { taste.pruning * tightness }
        });
        let ruled = self.network.rules_of[slot].iter().map(|&rule| {
            let (open, Summary { tightness, promise, .. }) = (order.open[rule], &self.rules[rule]);
            let earned = if open == 1 { *tightness } else { promise * worth[open - 1] };
            earned - promise * worth[open]
        });
        let early = self.predecessors[slot].iter().filter(|&&other| !order.placed[other]).count();
        direct.chain(ruled).sum::<f64>() + early as f64
    }

    fn start(&self) -> Partial {
        let slots = &self.network.slots;
        let open = self.rules.iter().map(|rule| rule.scope.len()).collect();
        let mut order = Partial { turns: Vec::new(), placed: vec![false; slots.len()], open };
        for slot in (0..slots.len()).filter(|&slot| slots[slot].size() == 1) {
            self.place(&mut order, slot, Source::Remainder);
        }
        order
    }

    /// Appends the slot, unless it is there already, and then every slot that follows from it.
    fn place(&self, order: &mut Partial, slot: usize, source: Source) {
        let mut done = order.turns.len();
        self.append(order, slot, source);
        while let Some(&Turn { slot, .. }) = order.turns.get(done) {
            done += 1;
            self.images[slot].iter().for_each(|&image| self.append(order, image, Source::Defined));
            for &rule in &self.network.rules_of[slot] {
                if order.open[rule] == 1
                    && let Some(&(last, source)) =
                        self.rules[rule].scope.iter().find(|each| !order.placed[each.0])
                    && source != Source::Branch
                {
                    self.append(order, last, source);
                }
            }
        }
    }

    fn append(&self, order: &mut Partial, slot: usize, source: Source) {
        if !std::mem::replace(&mut order.placed[slot], true) {
            order.turns.push(Turn { slot, source });
            self.network.rules_of[slot].iter().for_each(|&rule| order.open[rule] -= 1);
        }
    }

    fn take_back(&self, order: &mut Partial) -> usize {
        let slot = order.turns.pop().expect("a slot was placed").slot;
        order.placed[slot] = false;
        self.network.rules_of[slot].iter().for_each(|&rule| order.open[rule] += 1);
        slot
    }
}

fn tightness(share: f64) -> f64 {
    share.max(1e-9).ln()
}

/// The share of assignments that satisfy the sum, if its total is about normally distributed.
fn density(sum: &Sum, slots: &[Slot]) -> f64 {
    let (mut mean, mut variance) = (0.0, 0.0);
    for (slot, costs) in &sum.terms {
        let costs = || ones(slots[*slot].domain).map(|index| costs[index] as f64);
        let size = slots[*slot].size() as f64;
        let average = costs().sum::<f64>() / size;
        mean += average;
        variance += costs().map(|cost| (cost - average).powi(2)).sum::<f64>() / size;
    }
    let below = |limit: f64| 1.0 / (1.0 + (1.7 * (mean - limit) / f64::sqrt(variance)).exp());
    let (low, high) = (below(sum.bound as f64 - 0.5), below(sum.bound as f64 + 0.5));
    match sum.goal {
        Goal::Exactly => high - low,
        Goal::AtMost => high,
        Goal::AtLeast => 1.0 - low,
    }
}
