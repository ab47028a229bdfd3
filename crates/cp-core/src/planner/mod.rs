//! The planner: it takes the methods' bids for a component, races them, and brings in symmetry.

mod race;

use crate::base::Settings;
use crate::base::costs::{
    EARLY_TRIAL_NANOS, EARLY_TRIAL_NANOS_PER_MENTION, ENUMERABLE_NANOS, FAR_AHEAD, FAR_AHEAD_NANOS,
    HOPELESS, LONGEST_TRIAL_NANOS, PATIENCE, QUICK_NANOS, SMALL_MENTIONS, TINY_BITS,
};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Worker};
use crate::methods::{self, AFTER_SYMMETRY, BIDDERS, FIRST_IF_VAST};
use crate::store::VarId;
use crate::structure::branching::Priorities;
use crate::structure::graph::ConstraintGraph;
use crate::structure::probe::search_cost;
use crate::structure::tasks::Workload;
use crate::symmetry::Symmetries;
use crate::{Count, Error, Method, Model, Result, Simd, Stats};
use race::Race;

const MOST_SYMMETRIC_PARTS: usize = 2048;

/// A set of variables that no active constraint ties to others, with the plan that counts it.
pub(crate) struct Component {
    pub(crate) graph: ConstraintGraph,
    pub(crate) plan: Box<dyn Plan>,
    /// The nanoseconds that a whole count is expected to take, without symmetry.
    pub(crate) cost: f64,
    /// The whole count, if a trial has finished it.
    pub(crate) known: Option<Count>,
    pub(crate) workload: Workload,
}

impl Component {
    /// As [`Plan::choose`].
    pub(crate) fn choose(&self, engine: &Engine, cursor: &mut usize) -> Option<VarId> {
        self.plan.choose(&self.graph, engine, cursor)
    }

    pub(crate) fn worker<'p>(&'p self, settings: &'p Settings) -> Box<dyn Worker + 'p> {
        self.plan.worker(&self.graph, settings)
    }
}

/// What a plan is wanted for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The model and the variables that symmetry may restrict, if it may be used.
    pub(crate) symmetry: Option<(&'a Model, &'a [VarId])>,
    /// The largest component, whose plan is reported and which [`Settings::only`] must suit.
    pub(crate) is_main: bool,
    /// The share of the component that is to be counted, and in how many given parts.
    pub(crate) share: f64,
    pub(crate) parts: usize,
    /// The share of the time of that which planning is measured against.
    pub(crate) planned_share: f64,
    /// Whether a close race may go on for seconds.
    pub(crate) is_patient: bool,
}

impl Request<'_> {
    pub(crate) const MINOR: Self = Self {
        symmetry: None,
        is_main: false,
        share: 1.0,
        parts: 1,
        planned_share: 1.0,
        is_patient: true,
    };
    pub(crate) const MAIN: Self = Self { is_main: true, ..Self::MINOR };
}

pub(crate) struct Planner {
    pub(crate) settings: Settings,
    priorities: Priorities,
    simd: Simd,
    /// What bids assume. A plan that must be the same on any machine fixes it.
    pub(crate) assumed_simd: Simd,
}

impl Planner {
    pub(crate) fn new(model: &Model, engine: &Engine, settings: Settings) -> Self {
        let simd = settings.simd.unwrap_or_else(Simd::best);
        Self { settings, priorities: Priorities::new(model, engine), simd, assumed_simd: simd }
    }

    /// Refuses settings that contradict each other, or that this processor cannot follow.
    pub(crate) fn check(settings: &Settings) -> Result<()> {
        let cause = match (settings.simd, settings.only) {
            (Some(simd), _) if !simd.is_available() => format!("this processor lacks {simd}"),
            (_, Some(only)) if BIDDERS.iter().all(|bidder| bidder.0 != only) => {
                format!("{only} only helps other methods, and cannot count alone")
            }
            (_, Some(only)) if !settings.allows(only) => {
                format!("{only} is both the only method and switched off")
            }
            _ => return Ok(()),
        };
        Err(Error::Unsupported(cause))
    }

    /// Plans the count of `vars`. If the only method allowed cannot do it, that stops the run.
    pub(crate) fn plan(
        &self,
        engine: &mut Engine,
        vars: Vec<VarId>,
        request: Request,
    ) -> Component {
        let (settings, graph) = (&self.settings, self.priorities.graph(engine, vars));
        let may_skip = settings.only.is_none() || !request.is_main;
        let is_tiny = graph.constraints.is_empty()
            || may_skip && graph.space(engine) <= TINY_BITS * settings.testing.fixed_costs;
        let context = Context {
            engine,
            graph: &graph,
            priorities: &self.priorities,
            settings,
            simd: self.simd,
            assumed_simd: self.assumed_simd,
            symmetries: None,
            workload: Workload::whole(),
            share: request.share,
            planned_share: request.planned_share,
            leader: None,
            rival: f64::INFINITY,
        };
        let mut race = Race { context, entries: Vec::new(), parts: request.parts };
        if !is_tiny {
            self.hold(&mut race, request);
        }
        let Bid { mut plan, forecast } = self.winner(&mut race, request, is_tiny);
        let Context { engine, symmetries, mut workload, .. } = race.context;
        let (mut cost, known) = match forecast {
            Forecast::Firm(nanos) | Forecast::Rough(nanos) => (nanos, None),
            Forecast::Finished(count) => (0.0, Some(count)),
            Forecast::Lost(_) => (0.0, None),
        };
        let split = |found: Option<Symmetries>, most| Workload::split(engine, found.as_ref(), most);
        match (plan.parts(), plan.symmetric_vars().zip(request.symmetry)) {
            (Parts::Apart(_), Some((vars, (model, _)))) if symmetries.is_some() => {
                workload =
                    split(Symmetries::find(model, engine, Some(&vars)), MOST_SYMMETRIC_PARTS);
            }
            (Parts::Apart(_), _) => {}
            // A table would lose more by many parts, with keys of their own, than they save.
            (Parts::Sharing(_), _) if known.is_none() => workload = split(symmetries, 1),
            (Parts::Sharing(_) | Parts::Repeating, _) => workload = Workload::whole(),
        }
        if let symmetries @ Some(_) = workload.group_size {
            settings.record(&Stats { symmetries, ..Stats::of(Method::Symmetry) });
        }
        if known.is_none() {
            cost = plan
                .tune(workload.share * request.share * request.planned_share, &engine.store.stop)
                .unwrap_or(cost);
        }
        Component { graph, plan, cost, known, workload }
    }

    /// Takes bids until the count looks too quick for more.
    fn hold(&self, race: &mut Race, request: Request) {
        let settings = &self.settings;
        let quick = QUICK_NANOS * settings.testing.fixed_costs / request.planned_share;
        let is_open = |race: &Race| {
            race.leader().is_none_or(|leader| leader.1 > quick)
                && race.context.engine.store.stop.result().is_ok()
        };
        let early =
            EARLY_TRIAL_NANOS + EARLY_TRIAL_NANOS_PER_MENTION * race.context.graph.size() as f64;
        let invite = |race: &mut Race, &(method, bidder): &(Method, _)| {
            let is_wanted =
                settings.allows(method) && settings.only.is_none_or(|only| only == method);
            if is_wanted && is_open(race) {
                race.invite(method, bidder);
                race.run(early * settings.testing.fixed_costs);
            }
        };
        let find = |race: &mut Race, (model, vars)| {
            let Context { engine, symmetries, workload, .. } = &mut race.context;
            *symmetries = Symmetries::find(model, engine, Some(vars));
            *workload = Workload::split(engine, symmetries.as_ref(), MOST_SYMMETRIC_PARTS);
        };
        let mut unsought = request.symmetry.filter(|_| settings.allows(Method::Symmetry));
        let mut waiting = None;
        let mut bidders = BIDDERS.to_vec();
        if settings.only.is_none() && is_vast(&mut race.context) {
            bidders.sort_by_key(|bidder| bidder.0 != FIRST_IF_VAST);
        }
        for bidder in &bidders {
            // A count that symmetry shortens leaves the later bidders less to spend.
            if let Some(scope) = unsought.take_if(|_| is_open(race) && may_well_enumerate(race)) {
                find(race, scope);
            }
            match bidder.0 == AFTER_SYMMETRY && (unsought.is_some() || !may_well_enumerate(race)) {
                true => waiting = Some(bidder),
                false => invite(race, bidder),
            }
        }
        if let Some(scope) =
            unsought.filter(|_| is_open(race) && !is_far_ahead_of_enumeration(race))
        {
            find(race, scope);
        }
        waiting.into_iter().for_each(|bidder| invite(race, bidder));
        race.run(LONGEST_TRIAL_NANOS * if request.is_patient { PATIENCE } else { 1.0 });
    }

    /// The best bid. Plain search counts what nothing else does.
    fn winner(&self, race: &mut Race, request: Request, is_tiny: bool) -> Bid {
        let leader = race.leader().map(|leader| leader.0);
        if request.is_main && !race.entries.is_empty() {
            let plan = race.report(leader.unwrap_or(usize::MAX));
            self.settings.record(&Stats { plan, ..Stats::default() });
        }
        if let Some(Ok(bid)) = leader.map(|at| race.entries.swap_remove(at).bid) {
            return bid;
        }
        if let (Some(only), Some(entry), true) =
            (self.settings.only, race.entries.pop(), request.is_main)
            && let Err(why) | Ok(Bid { forecast: Forecast::Lost(why), .. }) = entry.bid
        {
            let cause = format!("{only} cannot count this model, since {why}");
            race.context.engine.store.stop.raise(Error::Unsupported(cause));
        }
        methods::search::last_resort(&mut race.context, is_tiny)
    }
}

/// Whether one random descent already finds the search tree hopelessly large.
fn is_vast(Context { engine, graph, priorities, .. }: &mut Context) -> bool {
    graph.space(engine) > HOPELESS.log2()
        && search_cost(engine, graph, &priorities.heuristics(graph)[0], 0.0, 0.0) > HOPELESS
}

/// Whether the component is small, and a method that gains from symmetry is not hopeless.
fn may_well_enumerate(race: &Race) -> bool {
    let enumerating = race.best(|_, bid| matches!(bid.plan.parts(), Parts::Apart(_)));
    race.context.graph.size() <= SMALL_MENTIONS
        && enumerating.is_some_and(|best| best.1 < ENUMERABLE_NANOS)
}

/// Whether the leader gains nothing from symmetry, and no method that does could catch up.
fn is_far_ahead_of_enumeration(race: &Race) -> bool {
    let enumerating = race.best(|_, bid| matches!(bid.plan.parts(), Parts::Apart(_)));
    race.leader().is_some_and(|(_, time)| {
        time < FAR_AHEAD_NANOS && enumerating.is_none_or(|other| time * FAR_AHEAD < other.1)
    })
}
