//! Elimination as a bidder. Its first trials look for a better order. After that its bid is firm,
//! unless it counts on tables being sparse, which only running it can show.

use super::network::{Network, TOO_WIDE};
use super::pass::{Course, Pass};
use super::patterns;
use super::sample::Sampler;
use super::schedule::Schedule;
use super::table::Halt;
use crate::algebra::{Answer, Goal, Question};
use crate::base::costs::{
    CONTRACTION_NANOS, DECOMPOSING_SHARE, ELIMINATION_BIDDING_SHARE, FAR_AHEAD,
    LONGEST_DECOMPOSING_NANOS, LONGEST_ELIMINATION_NANOS,
};
use crate::base::{Settings, Stop, locked};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use crate::store::VarId;
use crate::structure::decomposition::Decomposer;
use crate::structure::elimination::Elimination;
use crate::structure::graph::ConstraintGraph;
use crate::{Method, Stats};
use fastrand::Rng;
use std::sync::Mutex;

/// Even sparse tables are of no use on more vertices.
const WIDEST: usize = 48;
/// A forecast is firm if dense tables would take at most this many times as long.
const FIRM_FACTOR: f64 = 3.0;
/// Otherwise it is raised by this factor, since zeros mostly overlap more than chance would have it.
const CAUTION: f64 = 3.0;
/// The share of the memory that a schedule plans to use, and what it keeps of that if it runs out.
const PLANNED_ROOM: f64 = 0.8;
const NEXT_ROOM: f64 = 0.4;
const NO_ROOM: &str = "its tables do not fit in memory";

/// The elimination of one state.
struct Eliminator {
    network: Network,
    goal: Goal,
    interchangeable: Option<usize>,
    decomposer: Decomposer,
    schedule: Schedule,
    /// Once the schedule has been fitted to memory, and will change only if it runs out.
    pass: Option<Pass>,
}

impl Eliminator {
    /// It is deferred if reading the constraints, or one order, takes more than `allowance`.
    fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
        allowance: f64,
    ) -> Result<Self, Refusal> {
        let (network, stop) =
            (Network::new(engine, graph, question, allowance)?, &engine.store.stop);
        if network.factors.iter().any(|factor| factor.scope.len() > WIDEST) {
            return Err(TOO_WIDE.into());
        }
        let sizes = network.vertices.iter().map(|vertex| vertex.values.len() as f64).collect();
        let mut start =
            Elimination::new(sizes, network.factors.iter().map(|f| &f.scope[..]), WIDEST);
        let counted = (0..).zip(&network.vertices).filter(|vertex| !vertex.1.is_witness);
        counted.for_each(|(vertex, _)| start.postpone(vertex));
        let mut decomposer = Decomposer::new(start, allowance, stop);
        if decomposer.best.core > 0 {
            let is_cut_short = decomposer.is_cut_short && stop.result().is_ok();
            let deferred = Refusal::Deferred { price: allowance, rival: 0.0 };
            return Err(if is_cut_short { deferred } else { TOO_WIDE.into() });
        }
        decomposer.try_sweep(allowance, stop);
        let (goal, interchangeable) =
            (question.goal.clone(), patterns::interchangeable_values(&network));
        let schedule = Schedule::new(&network, &decomposer.best.order, interchangeable, &goal);
        Ok(Self { network, goal, interchangeable, decomposer, schedule, pass: None })
    }

    /// The nanoseconds that better orders are still worth.
    fn ordering_nanos(&self) -> f64 {
        let Schedule { tree, estimate, .. } = &self.schedule;
        let arithmetic = estimate.nanos - tree.nodes.len() as f64 * CONTRACTION_NANOS;
        (arithmetic * DECOMPOSING_SHARE).min(LONGEST_DECOMPOSING_NANOS) - self.decomposer.spent
    }

    fn improve(&mut self, nanos: f64, stop: &Stop) {
        let (before, end) = (self.decomposer.best.cells, self.decomposer.spent + nanos);
        self.decomposer.improve(nanos, stop);
        // Time that was too short for one more try is not asked for again.
        self.decomposer.spent = self.decomposer.spent.max(end);
        let best = &self.decomposer.best;
        if best.cells < before && best.core == 0 {
            let new = Schedule::new(&self.network, &best.order, self.interchangeable, &self.goal);
            if new.estimate.nanos < self.schedule.estimate.nanos {
                self.schedule = new;
            }
        }
    }

    /// Finishes the search for an order, and fits the schedule to memory.
    fn settle(&mut self, settings: &Settings, stop: &Stop) -> Result<(), &'static str> {
        if self.pass.is_some() {
            return Ok(());
        }
        while self.ordering_nanos() > 1.0 && !stop.poll() {
            self.improve(self.ordering_nanos().min(self.decomposer.spent + 1.0), stop);
        }
        self.fit(settings.memory as f64 * PLANNED_ROOM, stop)
    }

    fn fit(&mut self, room: f64, stop: &Stop) -> Result<(), &'static str> {
        let is_too_wide = self.schedule.estimate.nanos >= LONGEST_ELIMINATION_NANOS;
        self.pass = None;
        if !self.schedule.fit(&self.network, &self.goal, room, stop) {
            return Err(if is_too_wide { TOO_WIDE } else { NO_ROOM });
        }
        self.pass = Some(Pass::default());
        Ok(())
    }

    fn is_firm(&self) -> bool {
        self.schedule.estimate.bound <= self.schedule.estimate.nanos * FIRM_FACTOR
    }

    /// The nanoseconds that it is expected to take in all.
    fn nanos(&self) -> f64 {
        self.schedule.estimate.nanos * if self.is_firm() { 1.0 } else { CAUTION }
    }

    /// Works for about `nanos` more and in so much `memory`, on a schedule that is settled.
    fn run(
        &mut self,
        settings: &Settings,
        stop: &Stop,
        nanos: f64,
        memory: usize,
    ) -> Result<Answer, Unfinished> {
        let is_cramped = memory < settings.memory;
        let settings = &Settings { memory, ..settings.clone() };
        loop {
            let Self { network, goal, schedule, pass: Some(pass), .. } = self else {
                return Err(Unfinished::Refused(NO_ROOM));
            };
            let course = Course { network, schedule, goal, settings, stop };
            match pass.advance(course, pass.spent + nanos) {
                Ok(answer) => {
                    settings.record(&Stats::of(Method::Eliminate));
                    return Ok(answer);
                }
                Err(Halt::Stopped) => return Ok(Answer::default()),
                Err(Halt::Paused(next)) => {
                    // An error in the share of zeros grows from table to table.
                    let (share, expected) = (pass.share(schedule), schedule.estimate.nanos);
                    let pace = (pass.spent / (share * expected)).max(1.0);
                    let all = (expected * CAUTION * pace * pace).min(schedule.estimate.bound);
                    // Once its tables are far fuller than expected, the share says little.
                    let least = if pace > CAUTION { pass.spent * CAUTION } else { 0.0 };
                    return Err(Unfinished::Overran((next + (1.0 - share) * all).max(least)));
                }
                // The schedule may still fit the whole budget.
                Err(Halt::NoRoom) if is_cramped => {
                    let least = pass.spent * CAUTION;
                    return Err(Unfinished::Overran(self.nanos().max(least)));
                }
                Err(Halt::NoRoom) => {
                    let room = self.schedule.estimate.peak * NEXT_ROOM;
                    self.fit(room, stop).map_err(Unfinished::Refused)?;
                }
            }
        }
    }
}

struct Eliminating {
    planned: Mutex<Eliminator>,
    order: Vec<VarId>,
    sampler: Sampler,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, settings, .. } = &*context;
    if question.goal == Goal::Circuit {
        return Err("it keeps no circuit".into());
    }
    context.afford(Network::price(engine, graph), ELIMINATION_BIDDING_SHARE)?;
    let allowance = context.allowance / settings.costs.overhead;
    let eliminator = match Eliminator::new(engine, graph, question, allowance) {
        Err(Refusal::Deferred { price, .. }) => {
            return Err(context.defer(price * settings.costs.overhead, ELIMINATION_BIDDING_SHARE));
        }
        other => other?,
    };
    let nanos = eliminator.nanos();
    if nanos > LONGEST_ELIMINATION_NANOS * FAR_AHEAD {
        return Err(TOO_WIDE.into());
    }
    // Far behind, no order would help. If it leads after all, it is prepared.
    let is_far_behind = nanos > context.rival.min(LONGEST_ELIMINATION_NANOS) * FAR_AHEAD;
    let forecast = if is_far_behind { Forecast::Firm(nanos) } else { Forecast::Rough(nanos) };
    let (order, sampler) = (graph.vars.clone(), Sampler::default());
    Ok(Bid::new(Eliminating { planned: Mutex::new(eliminator), order, sampler }, forecast))
}

impl Plan for Eliminating {
    fn parts(&self) -> Parts {
        Parts::Repeating
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(EliminatingWorker { plan: self, work })
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Result<Forecast, &'static str> {
        let (mut own, settings, stop) =
            (locked(&self.planned), context.settings, &context.engine.store.stop);
        if own.pass.is_none() {
            let ordering = own.ordering_nanos().clamp(0.0, nanos);
            own.improve(ordering, stop);
            if own.ordering_nanos() > 1.0 {
                return Ok(Forecast::Rough(own.nanos()));
            }
            own.settle(settings, stop)?;
        }
        if own.is_firm() {
            return Ok(Forecast::Firm(own.nanos()));
        }
        match own.run(&settings.quiet(), stop, nanos, context.trial_memory) {
            Ok(answer) => Ok(Forecast::Finished(answer)),
            Err(Unfinished::Overran(nanos)) => Ok(Forecast::Rough(nanos)),
            Err(Unfinished::Refused(reason)) => Err(reason),
        }
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Option<f64>, &'static str> {
        let mut own = locked(&self.planned);
        if own.pass.is_some() {
            return Ok(None);
        }
        own.settle(context.settings, &context.engine.store.stop)?;
        Ok(Some(own.nanos()))
    }

    fn draw(&mut self, settings: &Settings, engine: &mut Engine, rng: &mut Rng) -> bool {
        let Eliminator { network, goal, schedule, pass: Some(pass), .. } =
            &mut *locked(&self.planned)
        else {
            return false;
        };
        let (settings, stop) = (&settings.quiet(), &engine.store.stop);
        let course = Course { network, schedule, goal, settings, stop };
        let Ok(digits) = self.sampler.draw(pass, course, rng) else { return false };
        let drawn = schedule.tree.order.iter().zip(digits);
        let drawn = drawn.map(|(&vertex, digit)| (&network.vertices[vertex as usize], digit));
        let mut values = drawn.filter_map(|(vertex, digit)| {
            Some((vertex.var.filter(|_| !vertex.is_witness)?, vertex.values[digit as usize]))
        });
        engine.descend(|store| values.try_for_each(|(var, value)| store.fix(var, value)))
    }
}

struct EliminatingWorker<'p> {
    plan: &'p Eliminating,
    work: Work<'p>,
}

impl Worker for EliminatingWorker<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let Self { plan, work: Work { graph, question, settings, limit } } = *self;
        let stop = &engine.store.stop;
        if graph.is_current(engine) {
            let mut own = locked(&plan.planned);
            own.settle(settings, stop).map_err(Unfinished::Refused)?;
            let limit = if own.is_firm() { f64::INFINITY } else { limit };
            return own.run(settings, stop, limit, settings.memory);
        }
        let mut lower = Eliminator::new(engine, &graph.free(engine), question, f64::INFINITY)
            .map_err(|_| Unfinished::Refused(TOO_WIDE))?;
        lower.settle(settings, stop).map_err(Unfinished::Refused)?;
        let mut answer = lower.run(settings, stop, f64::INFINITY, settings.memory)?;
        answer
            .total
            .multiply(&question.valuation.of_fixed(engine, graph.vars.iter().copied()), stop);
        Ok(answer)
    }

    fn stats(&self) -> Stats {
        Stats::default()
    }
}
