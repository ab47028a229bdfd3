//! Chooses a program for a network: greedy orders, then changes to the best, each judged by
//! sampling its search tree. The effort is a small share of the work that it may save.

use super::emit::{Foresight, Output, emit};
use super::network::{Network, Rule};
use super::order::{Source, Structure, Taste, Turn};
use super::simd::{Machine, Program};

use crate::base::Stop;
use crate::base::costs::{INSTRUCTION_NANOS, TABLE_ENTRY_NANOS, TURN_NANOS};

/// The share of a count's estimated time that may go into planning it.
const EFFORT: f64 = 0.025;
/// The first few rivals win most often, so they may take more.
const EARLY_EFFORT: f64 = 0.12;
const EARLY_ROUNDS: usize = 6;
/// A first plan is often wanted only for its cost, so it assumes that little of it will be run.
const FIRST_SHARE: f64 = 0.1;
/// An inherited order has been tuned already.
const INHERITED_SHARE: f64 = 0.2;
/// The most nanoseconds for a first plan, and for tuning one.
const FIRST_LIMIT: f64 = 1.5e6;
const TUNING_LIMIT: f64 = 2e8;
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
    /// The solutions that it lists, likewise.
    pub(super) solutions: f64,
    samples: usize,
    /// Estimated nanoseconds that it took to write and sample the program.
    price: f64,
    /// How many rivals have been tried.
    rounds: usize,
    /// By slot: the share of that time in which it has no value yet, and so is carried.
    pub(super) burdens: Vec<f64>,
}

struct Planner<'a> {
    network: &'a Network,
    structure: Structure<'a>,
    output: Output,
    random: fastrand::Rng,
    /// Estimated nanoseconds so far. They are counted, and not read from a clock.
    spent: f64,
    limit: f64,
    /// How much of a plan's cost is expected to be run.
    share: f64,
}

impl Plan {
    /// The best of a few orders. `None` if none of them fits.
    pub(super) fn new(network: &Network, output: Output) -> Option<Self> {
        let mut planner = Planner::new(network, output, FIRST_LIMIT, FIRST_SHARE);
        let foresight = foresights(network)[0];
        let greedy = planner.structure.greedy(TASTES[0], || 0.0);
        let mut plan = planner.judge(greedy.clone(), foresight).or_else(|| {
            let plain = planner.structure.turns(0..network.slots.len());
            if plain == greedy { None } else { planner.judge(plain, foresight) }
        })?;
        planner.improve(&mut plan, &Stop::default());
        Some(plan)
    }

    /// A plan for what is left of the network at a lower state: this plan's order, given as
    /// `priority`, unless there is time to find a better one.
    pub(super) fn inherit(
        &self,
        network: &Network,
        priority: Vec<usize>,
        stop: &Stop,
    ) -> Option<Self> {
        let mut planner = Planner::new(network, self.output, TUNING_LIMIT, INHERITED_SHARE);
        let mut plan = planner.judge(planner.structure.turns(priority), self.foresight)?;
        planner.improve(&mut plan, stop);
        Some(plan)
    }

    /// Tries other orders while that is cheap beside the `share` of the count that will be done.
    pub(super) fn tune(&mut self, network: &Network, share: f64, stop: &Stop) {
        if self.price <= EARLY_EFFORT * share * self.cost {
            let mut planner = Planner::new(network, self.output, TUNING_LIMIT, share);
            // The first plan's samples must not be drawn again.
            planner.random.seed(2);
            planner.improve(self, stop);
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
    fn new(network: &'a Network, output: Output, limit: f64, share: f64) -> Self {
        let (structure, random) = (Structure::new(network), fastrand::Rng::with_seed(1));
        Self { network, structure, output, random, spent: 0.0, limit, share }
    }

    /// Whether there is time to judge one more rival.
    fn can_afford(&self, plan: &Plan) -> bool {
        let effort = if plan.rounds < EARLY_ROUNDS { EARLY_EFFORT } else { EFFORT };
        self.spent + plan.price <= self.limit.min(effort * self.share * plan.cost)
    }

    /// Goes on from where the last call left off.
    fn improve(&mut self, plan: &mut Plan, stop: &Stop) {
        while self.can_afford(plan) && !stop.poll() {
            let (turns, foresight) = self.propose(plan);
            self.spent += TURN_NANOS * turns.len() as f64;
            if (&turns, foresight) != (&plan.turns, plan.foresight)
                && let Some(rival) = self.judge(turns, foresight)
            {
                self.challenge(plan, rival);
            }
            plan.rounds += 1;
        }
    }

    fn propose(&mut self, plan: &Plan) -> (Vec<Turn>, Foresight) {
        let Self { network, structure, random, .. } = self;
        let turns = match plan.rounds {
            0 => structure.greedy(TASTES[1], || 0.0),
            1 => structure.turns(0..network.slots.len()),
            3 => structure.greedy(TASTES[2], || 0.0),
            round if matches!(round % 32, 2 | 4) => {
                let mut others = foresights(network);
                others.retain(|&other| other != plan.foresight);
                let other = if round % 32 == 2 { others.first() } else { others.last() };
                return (plan.turns.clone(), *other.unwrap_or(&plan.foresight));
            }
            round if round < 10 || round % 8 == 0 => {
                let (pruning, nearness) = (1.5 * random.f64() - 0.7, 0.2 + 0.6 * random.f64());
                structure.greedy(Taste { pruning, nearness }, || 0.1 * random.f64())
            }
            _ => structure.turns(shuffled(&plan.turns, random)),
        };
        (turns, plan.foresight)
    }

    fn judge(&mut self, turns: Vec<Turn>, foresight: Foresight) -> Option<Plan> {
        let before = self.spent;
        self.spent +=
            TURN_NANOS * turns.len() as f64 + TABLE_ENTRY_NANOS * self.network.effort as f64;
        let program = emit(self.network, &turns, foresight, self.output)?;
        let instructions: usize = program.levels.iter().map(|level| level.instructions.len()).sum();
        self.spent += INSTRUCTION_NANOS * instructions as f64;
        let (output, burdens) = (self.output, Vec::new());
        let mut plan = Plan {
            program,
            turns,
            foresight,
            output,
            cost: 0.0,
            solutions: 0.0,
            samples: 0,
            price: 0.0,
            rounds: 0,
            burdens,
        };
        self.sample(&mut plan);
        plan.price = self.spent - before;
        Some(plan)
    }

    /// Replaces the plan if the rival is better.
    fn challenge(&mut self, plan: &mut Plan, mut rival: Plan) {
        // A lucky sample must not win: look again while the two are close.
        while (0.6..1.1).contains(&(rival.cost / plan.cost))
            && rival.samples < 4
            && self.can_afford(plan)
        {
            self.sample(&mut rival);
            if plan.samples < 8 {
                self.sample(plan);
            }
        }
        if rival.cost < plan.cost * if rival.samples < 4 { 0.75 } else { 0.93 } {
            *plan = Plan { rounds: plan.rounds, ..rival };
        }
    }

    /// Refines the plan's cost by one more sample.
    fn sample(&mut self, plan: &mut Plan) {
        let (program, domains) = (&plan.program, self.network.domains());
        let mut tried = Machine::sample_once(program, &domains, CROWD, &mut self.random);
        let (mut cost, solutions) = (0.0, tried.pop().unwrap_or(0.0));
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
        plan.solutions += (solutions - plan.solutions) / plan.samples as f64;
        plan.cost += (cost - plan.cost) / plan.samples as f64;
    }
}
