//! Chooses a program for a network: greedy orders, then changes to the best, each judged by
//! sampling its search tree. The effort is a small share of the work that it may save.

use super::emit::{Foresight, Output, emit};
use super::kernel::{Machine, Program};
use super::network::{Network, Rule};
use super::order::{Source, Structure, Taste, Turn};
use crate::Simd;
use crate::stop::Stop;

/// The share of a count's estimated time that may go into planning it.
const EFFORT: f64 = 0.025;
/// The most nanoseconds for a first plan, and for tuning one.
const FIRST_LIMIT: f64 = 1e6;
const TUNING_LIMIT: f64 = 2e8;
/// What it takes to place one slot in an order.
const TURN_NANOS: f64 = 5e3;
/// What a unit of [`Network::effort`] takes.
const STEP_NANOS: f64 = 40.0;
/// How many nodes of a level stand for it in a sample.
const CROWD: usize = 128;

const TASTES: [Taste; 3] = [
    Taste { pruning: 0.1, nearness: 0.5 },
    Taste { pruning: 0.6, nearness: 0.7 },
    Taste { pruning: -0.4, nearness: 0.3 },
];

pub(super) struct Plan {
    pub(super) program: Program,
    pub(super) turns: Vec<Turn>,
    foresight: Foresight,
    output: Output,
    /// Estimated nanoseconds to run the program, the mean of so many samples.
    pub(super) cost: f64,
    samples: usize,
    /// By slot: the share of that time in which it has no value yet, and so is carried.
    pub(super) burdens: Vec<f64>,
}

struct Planner<'a> {
    network: &'a Network,
    structure: Structure<'a>,
    output: Output,
    random: fastrand::Rng,
    /// Estimated nanoseconds so far. No clock is read, so a plan is the same on every run.
    spent: f64,
    /// The most that may be spent: in all, and as a share of the best plan's cost.
    limit: f64,
    effort: f64,
}

impl Plan {
    /// The best of a few orders. `None` if none of them fits.
    pub(super) fn new(network: &Network, output: Output) -> Option<Self> {
        let mut planner = Planner::new(network, output, FIRST_LIMIT);
        let mut foresights = foresights(network).into_iter();
        let first = foresights.next()?;
        let mut best: Option<Self> = None;
        let trials = [(Some(TASTES[0]), first)]
            .into_iter()
            .chain(foresights.map(|other| (None, other)))
            .chain(TASTES[1..].iter().map(|&taste| (Some(taste), first)));
        for (taste, foresight) in trials {
            let (turns, foresight) = match (&best, taste) {
                (Some(best), _) if planner.spent > planner.budget(best) => break,
                (Some(best), None) => (best.turns.clone(), foresight),
                (Some(best), Some(taste)) => {
                    (planner.structure.greedy(taste, || 0.0), best.foresight)
                }
                (None, Some(taste)) => (planner.structure.greedy(taste, || 0.0), foresight),
                (None, None) => (planner.structure.turns(0..network.slots.len()), foresight),
            };
            match &mut best {
                Some(best) => planner.challenge(best, turns, foresight),
                None => best = planner.judge(turns, foresight),
            }
        }
        best.or_else(|| planner.judge(planner.structure.turns(0..network.slots.len()), first))
    }

    /// A plan for what is left of the network at a lower state: this plan's order, given as
    /// `priority`, unless there is time to find a better one.
    pub(super) fn inherit(&self, network: &Network, priority: Vec<usize>) -> Option<Self> {
        let mut planner = Planner::new(network, self.output, TUNING_LIMIT);
        let mut plan = planner.judge(planner.structure.turns(priority), self.foresight)?;
        for taste in TASTES {
            if planner.spent < planner.budget(&plan) {
                let turns = planner.structure.greedy(taste, || 0.0);
                planner.challenge(&mut plan, turns, self.foresight);
            }
        }
        Some(plan)
    }

    /// Tries other orders while that is cheap beside the `share` of the count that will be done.
    pub(super) fn tune(&mut self, network: &Network, share: f64, stop: &Stop) {
        let mut planner = Planner::new(network, self.output, TUNING_LIMIT);
        planner.effort *= share;
        let foresights = foresights(network);
        for round in 0_usize.. {
            if planner.spent >= planner.budget(self) || stop.poll() {
                break;
            }
            let Planner { structure, random, .. } = &mut planner;
            let mut foresight = self.foresight;
            let turns = match round {
                0 => structure.turns(0..network.slots.len()),
                1 | 2 => structure.greedy(TASTES[round], || 0.0),
                _ if round % 16 == 3 && foresights.len() > 1 => {
                    let others: Vec<_> =
                        foresights.iter().filter(|&&other| other != foresight).collect();
                    foresight = *others[round / 16 % others.len()];
                    self.turns.clone()
                }
                _ if round < 8 || round % 8 == 0 => {
                    let taste = Taste {
                        pruning: 1.5 * random.f64() - 0.7,
                        nearness: 0.2 + 0.6 * random.f64(),
                    };
                    structure.greedy(taste, || 0.1 * random.f64())
                }
                _ => structure.turns(shuffled(&self.turns, random)),
            };
            planner.challenge(self, turns, foresight);
        }
    }
}

/// The same order with one branching slot moved.
fn shuffled(turns: &[Turn], random: &mut fastrand::Rng) -> Vec<usize> {
    let (branching, computed): (Vec<Turn>, Vec<Turn>) =
        turns.iter().partition(|turn| turn.source == Source::Branch);
    let mut slots: Vec<usize> = branching.iter().chain(&computed).map(|turn| turn.slot).collect();
    if !branching.is_empty() {
        let moved = slots.remove(random.usize(..branching.len()));
        slots.insert(random.usize(..branching.len()), moved);
    }
    slots
}

/// The choices that can make a difference, the likeliest first.
fn foresights(network: &Network) -> Vec<Foresight> {
    let (mut aligned, mut shifted, mut permutation) = (false, false, false);
    for rule in &network.rules {
        if let Rule::Distinct(distinct) = rule {
            let chosen =
                || distinct.items.iter().filter(|item| !network.slots[item.slot].is_auxiliary);
            aligned |= chosen().any(|item| item.is_aligned());
            shifted |= chosen().any(|item| !item.is_aligned());
            permutation |=
                distinct.is_permutation && distinct.items.iter().all(|item| item.is_aligned());
        }
    }
    let mut choices = Vec::from_iter(permutation.then_some(Foresight::Places));
    choices.push(Foresight::Masks);
    if aligned {
        // Where other constraints narrow the domains, they are carried anyway.
        let is_chosen = |slot: usize| !network.slots[slot].is_auxiliary;
        let linked =
            (0..network.slots.len()).any(|slot| is_chosen(slot) && !network.links[slot].is_empty());
        choices.insert(if linked || shifted { choices.len() } else { 0 }, Foresight::FreeSet);
    }
    choices
}

impl<'a> Planner<'a> {
    fn new(network: &'a Network, output: Output, limit: f64) -> Self {
        Self {
            network,
            limit,
            effort: EFFORT,
            structure: Structure::new(network),
            output,
            random: fastrand::Rng::with_seed(1),
            spent: 0.0,
        }
    }

    fn budget(&self, plan: &Plan) -> f64 {
        self.limit.min(self.effort * plan.cost)
    }

    fn judge(&mut self, turns: Vec<Turn>, foresight: Foresight) -> Option<Plan> {
        self.spent += TURN_NANOS * turns.len() as f64 + STEP_NANOS * self.network.effort as f64;
        let program = emit(self.network, &turns, foresight, self.output)?;
        self.spent += 300.0
            * program.levels.iter().map(|level| level.instructions.len()).sum::<usize>() as f64;
        let mut plan = Plan {
            program,
            turns,
            foresight,
            output: self.output,
            cost: 0.0,
            samples: 0,
            burdens: Vec::new(),
        };
        self.sample(&mut plan);
        Some(plan)
    }

    /// Replaces the plan if the other order is better.
    fn challenge(&mut self, plan: &mut Plan, turns: Vec<Turn>, foresight: Foresight) {
        if (&turns, foresight) == (&plan.turns, plan.foresight) {
            self.spent += TURN_NANOS * turns.len() as f64;
            return;
        }
        let Some(mut rival) = self.judge(turns, foresight) else { return };
        // A lucky sample must not win: look again while the two are close.
        while (0.6..1.1).contains(&(rival.cost / plan.cost))
            && rival.samples < 4
            && self.spent < self.budget(plan)
        {
            self.sample(&mut rival);
            if plan.samples < 8 {
                self.sample(plan);
            }
        }
        if rival.cost < plan.cost * if rival.samples < 4 { 0.8 } else { 0.97 } {
            *plan = rival;
        }
    }

    /// Refines the plan's cost by one more sample.
    fn sample(&mut self, plan: &mut Plan) {
        let (program, domains) = (&plan.program, self.network.domains());
        let mut machine = Machine::new(program, Simd::best());
        machine.configure(&program.settings(&domains));
        let tried =
            machine.sample(&program.root(&domains).collect::<Vec<_>>(), CROWD, &mut self.random);
        let mut cost = 0.0;
        plan.burdens.resize(domains.len(), 0.0);
        let mut turns = plan.turns.iter().peekable();
        for (level, tried) in program.levels.iter().zip(tried) {
            // A level's last few steps cost as much as if their vectors were full.
            let overhead = if tried > 0.0 { 8.0 * CROWD as f64 * level.cost() } else { 0.0 };
            cost += tried * level.cost() + overhead;
            self.spent += 1.5 * overhead;
            let chosen = turns.next_if(|_| level.branch_planes > 0);
            let computed =
                std::iter::from_fn(|| turns.next_if(|turn| turn.source != Source::Branch));
            chosen.into_iter().chain(computed).for_each(|turn| plan.burdens[turn.slot] = cost);
        }
        turns.for_each(|turn| plan.burdens[turn.slot] = cost);
        plan.burdens.iter_mut().for_each(|burden| *burden /= cost);
        plan.samples += 1;
        plan.cost += (cost.min(f64::MAX) - plan.cost) / plan.samples as f64;
    }
}
