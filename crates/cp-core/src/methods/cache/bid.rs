//! The cache as a bidder. Its first estimate mostly errs high, and trials, whose counts stay in
//! the table, correct it.

use super::order::Layout;
use super::{Abandoned, Cache, Walker};
use crate::Stats;
use crate::algebra::{Answer, Goal, Question, Value};
use crate::base::Settings;
use crate::base::costs::{
    BIDDING_SHARE, CACHE_STORE_NANOS, HOPELESS, ORDERING_NANOS, RECORDING_FACTOR,
};
use crate::circuit::{Circuit, Recorder};
use crate::engine::{Engine, Role};
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use crate::store::VarId;
use fastrand::Rng;
use std::sync::{Mutex, PoisonError};

const NO_ROOM: &str = "its circuit does not fit in memory";
/// About how many orders a bid tries.
const ORDERS: f64 = 4.0;
const TASKS_PER_THREAD: usize = 8;
/// It tries every value in turn, which is of no use on a domain wider than this.
const MOST_VALUES: u64 = 1 << 24;
/// By the time that its trials have taken this share of its rival's time, the table must have
/// saved so many times the work done. The first branches may just be small ones.
const PROVING_SHARE: f64 = 1.0 / 15.0;
const LEAST_SAVING: f64 = 2.0;
/// An unfinished walk is taken to need this many times what it has had.
const SAFETY_FACTOR: f64 = 8.0;

struct Cached {
    cache: Cache,
    order: Vec<VarId>,
    /// The first estimate, in nanoseconds.
    bound: f64,
    trials: Trials,
    question: Question,
    /// If it records: the gates that the table's values name, while no walker has them.
    recorder: Mutex<Option<Recorder>>,
    circuit: Mutex<Option<Circuit>>,
}

/// What the trials have shown so far.
#[derive(Default)]
struct Trials {
    spent: f64,
    /// The logarithm of the time that the last one projected, which can be astronomical.
    projected: Option<f64>,
    /// As in [`Walker`].
    sizes: Vec<(f64, f64)>,
    stats: Stats,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, settings, .. } = &*context;
    let is_chosen = |var: &&VarId| engine.problem.roles[var.index()] != Role::Determined;
    if graph.vars.iter().filter(is_chosen).any(|&var| engine.store.size(var) > MOST_VALUES) {
        return Err("the domains are too wide to go through".into());
    }
    context.afford(graph.size() as f64 * ORDERING_NANOS * ORDERS, BIDDING_SHARE * ORDERS)?;
    let separates = settings.allows(crate::Method::Components);
    let layout = Layout::new(engine, graph, separates, context.budget(BIDDING_SHARE));
    let cache = Cache::new(engine, graph, &layout, settings, question.goal != Goal::Total);
    let cached = Cached {
        cache: cache.ok_or("its keys would be too long")?,
        order: layout.order(graph),
        bound: layout.cost,
        trials: Trials { sizes: vec![(0.0, 0.0); graph.len()], ..Trials::default() },
        question: Question::clone(question),
        recorder: Mutex::default(),
        circuit: Mutex::default(),
    };
    let forecast = cached.forecast(layout.cost);
    Ok(Bid::new(cached, forecast))
}

impl Cached {
    fn is_recording(&self) -> bool {
        self.question.goal != Goal::Total
    }

    fn forecast(&self, nanos: f64) -> Forecast {
        Forecast::Rough(if self.is_recording() { nanos * RECORDING_FACTOR } else { nanos })
    }

    fn walker(&self) -> Walker<'_> {
        let kept = self.recorder.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.cache.walker(kept.unwrap_or_else(|| Recorder::new(&self.question)))
    }

    fn keep_recorder(&self, walker: &mut Walker) {
        let recorder = std::mem::replace(&mut walker.recorder, Recorder::new(&self.question));
        *self.recorder.lock().unwrap_or_else(PoisonError::into_inner) = Some(recorder);
    }

    /// The answer of a walk that ended with this value. Its circuit is kept for samples.
    fn answer(&self, walker: &Walker, root: Value, engine: &Engine) -> Answer {
        let stop = &engine.store.stop;
        let circuit = self.is_recording().then(|| walker.recorder.circuit(&root, stop));
        let Some(circuit) = circuit.flatten() else { return root.into() };
        let mut answer = Answer::from(circuit.total().clone());
        match self.question.goal {
            Goal::Marginals(_) => answer.marginals = circuit.marginals(&self.question, stop),
            _ => *self.circuit.lock().unwrap_or_else(PoisonError::into_inner) = Some(circuit),
        }
        answer
    }
}

impl Plan for Cached {
    fn parts(&self) -> Parts {
        if self.is_recording() { Parts::Repeating } else { Parts::Sharing(TASKS_PER_THREAD) }
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(CachedWorker {
            cached: self,
            walker: self.walker(),
            limit: work.limit,
            spent: 0.0,
        })
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Result<Forecast, &'static str> {
        let mut trials = std::mem::take(&mut self.trials);
        let mut walker = Walker { sizes: std::mem::take(&mut trials.sizes), ..self.walker() };
        let outcome = walker.walk(context.engine, nanos);
        trials.spent += nanos;
        trials.stats.absorb(&walker.stats());
        let share = match outcome {
            Ok(root) => {
                context.settings.record(&trials.stats);
                return Ok(Forecast::Finished(self.answer(&walker, root, context.engine)));
            }
            Err(_) if walker.is_out_of_room() => return Err(NO_ROOM),
            Err(Abandoned(share)) => share,
        };
        self.keep_recorder(&mut walker);
        let saving = walker.uncached_nodes / (trials.stats.cache_stores + 1) as f64;
        trials.sizes = walker.sizes;
        let is_sure = self.bound < context.rival || context.rival.is_infinite();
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
        let nanos = whole.max(trials.spent * SAFETY_FACTOR).min(self.bound).max(trials.spent);
        self.trials = trials;
        Ok(self.forecast(nanos))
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
    fn answer(&mut self, engine: &mut Engine, restricted: &[VarId]) -> Result<Answer, Unfinished> {
        let Self { cached, walker, limit, spent } = self;
        let before = walker.clock(engine);
        walker.restrict(restricted);
        let outcome = walker.walk(engine, *limit - *spent);
        *spent += walker.clock(engine) - before;
        match outcome {
            Ok(root) => Ok(cached.answer(walker, root, engine)),
            Err(_) if walker.is_out_of_room() => Err(Unfinished::Refused(NO_ROOM)),
            Err(_) => {
                cached.keep_recorder(walker);
                Err(Unfinished::Overran(2.0 * (cached.trials.spent + *spent)))
            }
        }
    }

    fn stats(&self) -> Stats {
        self.walker.stats()
    }
}
