//! The cache as a bidder. Its first estimate mostly errs high, and trials, whose counts stay in
//! the table, correct it.

use super::order::Layout;
use super::{Cache, Unfinished, Walker};
use crate::base::Settings;
use crate::base::costs::{CACHE_STORE_NANOS, HOPELESS, ORDERING_NANOS};
use crate::engine::{Engine, Role};
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, TOO_SHORT, Worker};
use crate::store::VarId;
use crate::structure::branching::{is_loose, pick};
use crate::structure::graph::ConstraintGraph;
use crate::{Count, Method, Stats};
use fastrand::Rng;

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

pub(crate) fn bid(context: &mut Context) -> Result<Bid, &'static str> {
    let Context { engine, graph, settings, .. } = &*context;
    if graph.size() as f64 * ORDERING_NANOS > context.allowance() {
        return Err(TOO_SHORT);
    }
    let is_chosen = |var: &&VarId| engine.problem.roles[var.index()] != Role::Determined;
    if graph.vars.iter().filter(is_chosen).any(|&var| engine.store.size(var) > MOST_VALUES) {
        return Err("the domains are too wide to go through");
    }
    let layout =
        Layout::new(engine, graph, settings.allows(Method::Components), context.allowance());
    let cache = Cache::new(engine, graph, &layout, settings).ok_or("its keys would be too long")?;
    let trials = Trials { sizes: vec![(0.0, 0.0); graph.len()], ..Trials::default() };
    let cached = Cached { cache, order: layout.order(graph), bound: layout.cost, trials };
    Ok(Bid::new(cached, Forecast::Rough(layout.cost)))
}

impl Plan for Cached {
    fn parts(&self) -> Parts {
        Parts::Sharing(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn worker<'p>(&'p self, _: &'p ConstraintGraph, _: &'p Settings) -> Box<dyn Worker + 'p> {
        Box::new(self.cache.walker())
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Forecast {
        let (engine, trials) = (&mut *context.engine, &mut self.trials);
        let mut walker = Walker { sizes: std::mem::take(&mut trials.sizes), ..self.cache.walker() };
        let outcome = walker.walk(engine, self.cache.all_nodes(), nanos);
        trials.spent += nanos;
        trials.stats.absorb(&walker.stats());
        let share = match outcome {
            Ok(count) => {
                context.settings.record(&trials.stats);
                return Forecast::Finished(count);
            }
            Err(Unfinished(share)) => share,
        };
        let saving = walker.uncached_nodes / (trials.stats.cache_stores + 1) as f64;
        trials.sizes = walker.sizes;
        let is_sure = self.bound < context.rival || context.leader.is_none();
        let proving = (trials.spent / context.rival.min(HOPELESS) / PROVING_SHARE).min(1.0);
        let has_begun = trials.spent > 1e3 * CACHE_STORE_NANOS;
        if !is_sure && has_begun && saving <= 1.0 + LEAST_SAVING * proving {
            return Forecast::Lost("subproblems seldom repeat");
        }
        // Each doubling of the time spent is taken to shrink the projection as the last one did.
        let (spent, projected) = (trials.spent.log2(), trials.spent.log2() - share);
        let gain =
            trials.projected.replace(projected).map_or(0.0, |last| (last - projected).max(0.0));
        let whole = (spent + (projected - spent) / (1.0 + gain)).exp2().min(self.bound);
        // That is often too hopeful, since the first branches may be the small ones.
        Forecast::Rough(whole.max(trials.spent * SAFETY_FACTOR).min(self.bound).max(trials.spent))
    }

    /// Goes down the pseudo-tree, whose table has the counts.
    fn draw(
        &mut self,
        _: &ConstraintGraph,
        _: &Settings,
        engine: &mut Engine,
        rng: &mut Rng,
    ) -> Option<bool> {
        let mut walker = self.cache.walker();
        let mut draw_node = |at: usize| {
            let (var, subtrees) = self.cache.node(at);
            if engine.problem.is_witness(var) {
                return Some(());
            }
            if engine.store.is_fixed(var) || is_loose(engine, var) {
                pick(engine, var, rng).then_some(())?;
            } else {
                let (mut choices, mut total) = (Vec::new(), Count::ZERO);
                for value in engine.store.values(var).collect::<Vec<_>>() {
                    if engine.descend(|store| store.fix(var, value)) {
                        walker.record(at, value);
                        total += walker.walk(engine, subtrees.clone(), f64::INFINITY).ok()?;
                        choices.push((value, total.clone()));
                        engine.store.pop();
                    }
                }
                let rank = total.random_below(rng)?;
                let value = choices.iter().find(|choice| rank < choice.1)?.0;
                engine.descend(|store| store.fix(var, value)).then_some(())?;
            }
            walker.record(at, engine.store.min(var));
            Some(())
        };
        Some(self.cache.all_nodes().all(|at| draw_node(at).is_some()))
    }
}
