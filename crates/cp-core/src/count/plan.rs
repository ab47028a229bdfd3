//! The planner: which method counts a piece fastest. It judges by estimates and by trials that
//! are measured in propagation steps, so its choice is the same on any machine.

use super::STEP_NANOS;
use super::branching::Priorities;
use super::graph::Graph;
use super::methods::cache::{Cache, Layout, Unfinished};
use super::methods::join::Join;
use super::methods::permanent::Permanent;
use super::methods::search::{Enumerator, Shortcuts};
use super::piece::{Piece, Plan};
use super::probe::{HOPELESS, search_cost};
use crate::base::Settings;
use crate::count::methods::lanes::Lanes;
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Error, Method, Model, Result, Simd};

/// A piece with at most this many bits of assignments is searched without a second thought.
const TINY_BITS: f64 = 8.0;
/// Below this, looking for something better takes longer than the count.
const QUICK_NANOS: f64 = 100e3;
/// An estimate of plain search below this is put to the test.
const TRUSTED_NANOS: f64 = 500e3;
/// A trial of the cache that is winning by then becomes the real run, on all threads.
const LONGEST_TRIAL_NANOS: f64 = 500e6;

pub(crate) struct Planner {
    pub(crate) settings: Settings,
    /// The part of the whole count that this process does.
    pub(crate) portion: f64,
    priorities: Priorities,
    simd: Simd,
}

impl Planner {
    pub(crate) fn new(model: &Model, engine: &Engine, settings: Settings) -> Self {
        let simd = settings.simd.unwrap_or_else(Simd::best);
        Self { settings, portion: 1.0, priorities: Priorities::new(model, engine), simd }
    }

    /// Refuses settings that this processor cannot follow.
    pub(crate) fn check(settings: &Settings) -> Result<()> {
        match settings.simd.filter(|simd| !simd.is_available()) {
            Some(simd) => Err(Error::Unsupported(format!("this processor lacks {simd}"))),
            None => Ok(()),
        }
    }

    /// Plans the count of `vars`. If that is worth asking, `share` says how much of an
    /// enumeration symmetry leaves.
    pub(crate) fn plan(
        &self,
        engine: &mut Engine,
        vars: Vec<VarId>,
        share: impl FnOnce(&mut Engine) -> f64,
    ) -> Piece {
        let mut piece = self.enumeration(engine, vars);
        let eager = self.settings.testing.eager;
        if eager && piece.graph.len() > 0 {
            piece.cost = HOPELESS;
        } else if piece.cost * self.portion < QUICK_NANOS {
            return piece;
        }
        let layout = self.settings.allows(Method::Cache).then(|| self.layout(engine, &piece));
        let promise = layout.as_ref().map_or(f64::INFINITY, |layout| layout.cost);
        if self.settings.allows(Method::Cache)
            && let Some(permanent) = Permanent::new(engine, &piece.graph)
            && (eager || permanent.cost < promise.min(piece.cost))
        {
            (piece.cost, piece.order) = (permanent.cost, piece.graph.vars.clone());
            piece.plan = Plan::Permanent(permanent);
            return piece;
        }
        // Where the cache is far ahead, neither symmetry nor the join would catch up.
        let share = if promise * 1e3 < piece.cost && promise < 1e10 && !eager {
            self.portion
        } else {
            self.portion * share(engine)
        };
        let rival = piece.cost * share;
        if self.settings.allows(Method::Join)
            && let Some(join) = Join::new(
                engine,
                &piece.graph,
                (self.simd, self.settings.memory),
                (if eager { rival } else { rival.min(promise) }, share),
            )
        {
            (piece.cost, piece.order) = (join.cost, join.order());
            piece.plan = Plan::Join(join, self.simd);
        } else if let Some(layout) = layout
            && let Some((cache, cost, known)) = self.cache(engine, &piece.graph, &layout, rival)
        {
            piece.order = layout.order(&piece.graph);
            (piece.plan, piece.cost, piece.known) = (Plan::Cached(cache), cost, known);
        } else {
            piece.tune(share, &engine.store.stop);
        }
        piece
    }

    pub(crate) fn layout(&self, engine: &Engine, piece: &Piece) -> Layout {
        let separate = self.settings.allows(Method::Components);
        Layout::new(engine, &piece.graph, separate, piece.cost * self.portion)
    }

    /// The better of the kernel and the general engine.
    pub(crate) fn enumeration(&self, engine: &mut Engine, vars: Vec<VarId>) -> Piece {
        let graph = self.priorities.graph(engine, vars);
        let (settings, eager) = (&self.settings, self.settings.testing.eager);
        let is_tiny = graph.constraints.is_empty() || graph.space(engine) <= TINY_BITS && !eager;
        let lanes =
            (settings.allows(Method::Lanes) && !is_tiny).then(|| kernel(engine, &graph.vars));
        let shortcuts = Shortcuts {
            components: settings.allows(Method::Components),
            // If the kernel loses the whole tree, it would lose its parts too.
            lanes: matches!(lanes, Some(None)).then_some(self.simd),
            eager,
        };
        let mut heuristics = self.priorities.heuristics(&graph).into_iter();
        let mut best = match lanes.flatten() {
            Some(lanes) => (lanes.cost(), lanes.order().to_vec(), Plan::Kernel(lanes, self.simd)),
            None => {
                let heuristic = heuristics.next().unwrap_or_default();
                let cost = if is_tiny {
                    0.0
                } else {
                    search_cost(engine, &graph, &heuristic, f64::INFINITY, self.portion)
                };
                (cost, Vec::new(), Plan::Search(heuristic, shortcuts))
            }
        };
        for heuristic in heuristics {
            if eager || !(QUICK_NANOS * 50.0..HOPELESS).contains(&(best.0 * self.portion)) {
                break;
            }
            // A few descents tend to miss the large subtrees, so a challenger needs a clear lead.
            // Against the kernel it needs more, since the steps of heavy propagators look cheap.
            let lead = if matches!(best.2, Plan::Kernel(..)) { 8.0 } else { 2.5 };
            let cost = search_cost(engine, &graph, &heuristic, best.0 / lead, self.portion);
            if cost * lead < best.0 {
                best = (cost, Vec::new(), Plan::Search(heuristic, shortcuts));
            }
        }
        let mut piece = Piece { graph, cost: best.0, known: None, order: best.1, plan: best.2 };
        if !is_tiny && !eager && piece.cost < TRUSTED_NANOS {
            self.try_search(engine, &mut piece);
        }
        piece
    }

    /// Runs a search that looks short. Descents that all fail early say nothing of a deep tree, so
    /// if it does not end soon, its cost is raised to where the other methods get their turn.
    fn try_search(&self, engine: &mut Engine, piece: &mut Piece) {
        let Plan::Search(heuristic, shortcuts) = &piece.plan else { return };
        let mut enumerator = Enumerator::new(&piece.graph, heuristic, *shortcuts);
        enumerator.step_limit = engine.steps + (TRUSTED_NANOS * 2.0 / STEP_NANOS) as u64;
        let count = enumerator.count(engine);
        if engine.steps > enumerator.step_limit {
            piece.cost = TRUSTED_NANOS * 100.0;
        } else {
            self.settings.record(&enumerator.stats);
            (piece.known, piece.cost) = (Some(count), 0.0);
        }
    }

    /// The cache, if it beats `rival` nanoseconds, with the time that it still needs and the count
    /// if a trial has finished.
    fn cache(
        &self,
        engine: &mut Engine,
        graph: &Graph,
        layout: &Layout,
        rival: f64,
    ) -> Option<(Cache, f64, Option<Count>)> {
        // The cache tries every value in turn, which even a test cannot afford on a wide domain.
        let is_forced = self.settings.testing.eager
            && graph.vars.iter().all(|&var| engine.store.size(var) < 200);
        let is_sure = layout.cost * 2.0 < rival.min(1e12) || is_forced;
        let is_worth_trying =
            rival * 0.01 > graph.size() as f64 * 100.0 && !self.settings.testing.eager;
        if !is_sure && !is_worth_trying {
            return None;
        }
        let cache = Cache::new(engine, graph, layout, &self.settings)?;
        let (cost, known) =
            if is_sure { (layout.cost, None) } else { self.try_out(engine, &cache, rival)? };
        Some((cache, cost, known))
    }

    /// Runs the cache in slices that double, while its projected time promises to beat `rival`.
    /// What it has counted stays in the table.
    fn try_out(
        &self,
        engine: &mut Engine,
        cache: &Cache,
        rival: f64,
    ) -> Option<(f64, Option<Count>)> {
        let (mut walker, began) = (cache.trial_walker(), engine.steps);
        let mut allowed = (rival * 0.002).min(2e6);
        // Times are logarithms here, since a projection can be astronomical.
        let mut previous = f64::INFINITY;
        let outcome = loop {
            let limit = began + (allowed / STEP_NANOS) as u64;
            let share = match walker.walk(engine, cache.all_nodes(), limit) {
                Ok(count) => break (0.0, Some(count)),
                Err(Unfinished(share)) => share,
            };
            engine.store.stop.result().ok()?;
            let projected = allowed.log2() - share;
            let (gain, doublings) = (previous - projected, (rival / allowed).log2() - 1.0);
            let is_ahead = projected < rival.log2() || rival >= HOPELESS && gain > 0.0;
            if is_ahead && allowed > LONGEST_TRIAL_NANOS && walker.saving() > 3.0 {
                break (projected.exp2().min(HOPELESS), None);
            }
            let is_gaining =
                gain > 0.5 && doublings > 1.0 && projected - gain * doublings < rival.log2();
            // The first branches may just be small ones, so a long trial must also show real hits.
            let is_saving = walker.saving() > 1.0 + (allowed / rival * 30.0).min(2.0);
            if !(is_saving && (is_ahead && doublings > 0.0 || is_gaining)) {
                return None;
            }
            (previous, allowed) = (projected, allowed * 2.0);
        };
        self.settings.record(&walker.stats());
        Some(outcome)
    }
}

/// The kernel's plan for `vars`, which it has only if all of them are counted.
pub(crate) fn kernel(engine: &mut Engine, vars: &[VarId]) -> Option<Lanes> {
    if vars.iter().any(|&var| engine.problem.is_witness(var)) {
        None
    } else {
        Lanes::plan(engine, vars)
    }
}
