//! The cache as a bidder. Its first estimate mostly errs high, and trials, whose counts stay in
//! the table, correct it.

use super::Cache;
use super::order::{Layout, ORDERS};
use super::walk::{Abandoned, Experience, Walker};
use super::width::MOST_VALUES;
use crate::algebra::{Answer, Goal, Question, Value};
use crate::base::costs::{
    BIDDING_SHARE, CACHE_STORE_NANOS, HOPELESS, ORDERING_NANOS, PLAUSIBLE, RECORDING_FACTOR,
    STEP_NANOS,
};
use crate::base::{Settings, locked};
use crate::circuit::Circuit;
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use crate::store::VarId;
use crate::{Simd, Stats};
use fastrand::Rng;
use std::sync::Mutex;

const NO_ROOM: &str = "its circuit does not fit in memory";
const TASKS_PER_THREAD: usize = 8;
/// By the time that its trials have taken this share of its rival's time, the table must have
/// saved so many times the work done. The first branches may just be small ones.
const PROVING_SHARE: f64 = 1.0 / 15.0;
const LEAST_SAVING: f64 = 2.0;
/// Or else one choice in so many must have left several components.
const CHOICES_PER_SPLIT: u64 = 16;
/// An unfinished walk is taken to need this many times what it has had.
const SAFETY_FACTOR: f64 = 16.0;
/// A hopeful one takes less, and less still while no other bid is in reach.
const HOPEFUL_FACTOR: f64 = 6.0;
const UNRIVALLED_FACTOR: f64 = 2.0;
/// What a hopeful bid first expects, for each variable and each mention of one.
const HOPE_NANOS: f64 = 1000.0;

struct Cached {
    cache: Cache,
    /// The first estimate, in nanoseconds.
    bound: f64,
    /// Whether propagation may make any estimate far too high, so that only trying tells.
    is_hopeful: bool,
    trials: Trials,
    question: Question,
    /// While no walker has it. If it records, that has the gates that the table's values name.
    experience: Mutex<Option<Experience>>,
    circuit: Mutex<Option<Circuit>>,
}

/// What the trials have shown so far.
#[derive(Default)]
struct Trials {
    spent: f64,
    /// The logarithm of the time that the last one projected, which can be astronomical.
    projected: Option<f64>,
    stats: Stats,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, settings, .. } = &*context;
    let values = (graph.values as f64).min(graph.len() as f64 * MOST_VALUES as f64);
    let price = (graph.size() as f64 * ORDERS + values) * ORDERING_NANOS;
    context.afford(price, BIDDING_SHARE * ORDERS)?;
    let separates = settings.allows(crate::Method::Components);
    let layout = Layout::new(engine, graph, separates, context.budget(BIDDING_SHARE));
    let cache = Cache::new(engine, graph, &layout, settings, question.goal != Goal::Total);
    let cached = Cached {
        is_hopeful: cache.clauses.as_ref().is_some_and(|clauses| clauses.propagate_far()),
        cache,
        bound: layout.cost,
        trials: Trials::default(),
        question: Question::clone(question),
        experience: Mutex::default(),
        circuit: Mutex::default(),
    };
    let hope = if cached.is_hopeful { graph.size() as f64 * HOPE_NANOS } else { f64::INFINITY };
    let forecast = cached.forecast(layout.cost.min(hope));
    Ok(Bid::new(cached, forecast))
}

impl Cached {
    fn is_recording(&self) -> bool {
        self.question.goal != Goal::Total
    }

    fn forecast(&self, nanos: f64) -> Forecast {
        Forecast::Rough(if self.is_recording() { nanos * RECORDING_FACTOR } else { nanos })
    }

    fn walker(&self, settings: &Settings, simd: Simd) -> Walker<'_> {
        let kept = locked(&self.experience).take();
        let experience = kept.unwrap_or_else(|| Experience::new(&self.cache, &self.question));
        Walker::new(&self.cache, experience, settings, simd)
    }

    fn keep_experience(&self, walker: &mut Walker) {
        let fresh = Experience::new(&self.cache, &self.question);
        let experience = std::mem::replace(&mut walker.experience, fresh);
        *locked(&self.experience) = Some(experience);
    }

    /// The answer of a walk that ended with this value. Its circuit is kept for samples.
    fn answer(&self, walker: &Walker, root: Value, engine: &Engine) -> Answer {
        let stop = &engine.store.stop;
        let circuit = self.is_recording().then(|| walker.experience.recorder.circuit(&root, stop));
        let Some(circuit) = circuit.flatten() else { return root.into() };
        let mut answer = Answer::from(circuit.total().clone());
        match self.question.goal {
            Goal::Marginals(_) => answer.marginals = circuit.marginals(&self.question, stop),
            _ => *locked(&self.circuit) = Some(circuit),
        }
        answer
    }
}

impl Plan for Cached {
    fn parts(&self) -> Parts {
        if self.is_recording() { Parts::Repeating } else { Parts::Sharing(TASKS_PER_THREAD) }
    }

    fn order(&self) -> &[VarId] {
        &self.cache.items.vars
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(CachedWorker {
            cached: self,
            walker: self.walker(work.settings, work.settings.simd()),
            limit: work.limit,
            spent: 0.0,
        })
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Result<Forecast, &'static str> {
        let mut trials = std::mem::take(&mut self.trials);
        self.cache.table.budget = Cache::table_room(context.trial_memory, self.is_recording());
        let mut walker = self.walker(context.settings, context.settings.assumed_simd());
        let outcome = walker.walk(context.engine, nanos);
        trials.spent += nanos;
        let stats = walker.stats();
        trials.stats.absorb(&stats);
        let share = match outcome {
            Ok(root) => {
                context.settings.record(&trials.stats);
                return Ok(Forecast::Finished(self.answer(&walker, root, context.engine)));
            }
            Err(_) if walker.is_out_of_room() => return Err(NO_ROOM),
            Err(Abandoned(share)) => share,
        };
        self.keep_experience(&mut walker);
        let saving = walker.uncached_nodes / (trials.stats.cache_stores + 1) as f64;
        let is_sure = self.bound < context.rival
            || context.rival.is_infinite()
            || self.is_hopeful
            || walker.splits * CHOICES_PER_SPLIT > stats.cache_stores;
        let proving = (trials.spent / context.rival.min(HOPELESS) / PROVING_SHARE).min(1.0);
        let has_begun = trials.spent > 1e3 * CACHE_STORE_NANOS;
        if !is_sure && has_begun && saving <= 1.0 + LEAST_SAVING * proving {
            return Err("subproblems seldom repeat");
        }
        // Each doubling of the time spent is taken to shrink the projection as the last one did.
        let (spent, projected) = (trials.spent.log2(), trials.spent.log2() - share);
        let gain =
            trials.projected.replace(projected).map_or(0.0, |last| (last - projected).max(0.0));
        let whole = (spent + (projected - spent) / (1.0 + gain)).exp2().min(self.bound);
        // That is often too hopeful, since the first branches may be the small ones.
        let nanos = match self.is_hopeful {
            true if context.rival > trials.spent * PLAUSIBLE => trials.spent * UNRIVALLED_FACTOR,
            true => trials.spent * HOPEFUL_FACTOR,
            false => whole.max(trials.spent * SAFETY_FACTOR),
        };
        let nanos = nanos.min(self.bound).max(trials.spent);
        self.trials = trials;
        Ok(self.forecast(nanos))
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Option<f64>, &'static str> {
        self.cache.table.budget = Cache::table_room(context.settings.memory, self.is_recording());
        Ok(None)
    }

    fn stats_so_far(&self) -> Stats {
        self.trials.stats.clone()
    }

    fn draw(&mut self, _: &Settings, engine: &mut Engine, rng: &mut Rng) -> bool {
        let Ok(Some(circuit)) = self.circuit.get_mut() else { return false };
        let mut sample = circuit.draw(rng).into_iter();
        engine.descend(|store| sample.try_for_each(|(var, value)| store.fix(var, value)))
    }

    fn take_circuit(&mut self) -> Option<Circuit> {
        self.circuit.get_mut().ok()?.take()
    }
}

struct CachedWorker<'p> {
    cached: &'p Cached,
    walker: Walker<'p>,
    limit: f64,
    spent: f64,
}

impl Worker for CachedWorker<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let Self { cached, walker, limit, spent } = self;
        let before = engine.steps;
        let outcome = walker.walk(engine, *limit - *spent);
        *spent += (engine.steps - before) as f64 * STEP_NANOS;
        match outcome {
            Ok(root) => Ok(cached.answer(walker, root, engine)),
            Err(_) if walker.is_out_of_room() => Err(Unfinished::Refused(NO_ROOM)),
            Err(_) => {
                cached.keep_experience(walker);
                Err(Unfinished::Overran(2.0 * (cached.trials.spent + *spent)))
            }
        }
    }

    fn stats(&self) -> Stats {
        self.walker.stats()
    }
}
