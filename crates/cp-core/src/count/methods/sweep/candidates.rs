//! The few best ways to sweep a piece, raced against each other by the layers that they really make.

use super::by_value;
use super::extract::{Aim, Constraints, SMALL};
use super::network::{Network, Refusal, Rule, Source};
use super::order;
use super::pass::Pass;
use super::program::Program;
use super::snapshot::{self, Recipe};
use super::width::Outline;
use crate::base::{Settings, Stop};
use crate::count::costs::{
    LONGEST_TRIAL_NANOS, RIVAL_ORDER_SHARE, SWEEP_COMPILING_NANOS, SWEEP_LAYER_NANOS,
    SWEEP_WORK_NANOS,
};
use crate::count::graph::Graph;
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Method, Stats};
use std::sync::Arc;

/// Variables with more values than this are also tried by their digits.
const FEW_VALUES: u64 = 4;
/// A long run stops about this often, to report and to look at the rivals.
const SLICES: f64 = 64.0;
const MOST_CANDIDATES: usize = 4;
/// Beside the best, one that is expected to take so many times as long is not worth a trial.
const FAR_BEHIND: f64 = 1e3;

pub(super) struct Candidate {
    pub(super) network: Arc<Network>,
    outlines: Arc<[Outline]>,
    recipe: Recipe,
    /// The nanoseconds that it is expected to need, and of those the ones to make its program.
    pub(super) nanos: f64,
    price: f64,
    /// Once its turn has come.
    pub(super) begun: Option<(Program, Pass)>,
}

/// The best come first. There are none if there is plainly no solution.
pub(super) struct Candidates {
    pub(super) all: Vec<Candidate>,
    may_sort: bool,
    /// The nanoseconds of trials that have been given and not yet spent.
    credit: f64,
}

impl Candidates {
    /// It spends about `allowance` nanoseconds on orders.
    pub(super) fn new(
        engine: &Engine,
        graph: &Graph,
        aim: Aim,
        allowance: f64,
    ) -> Result<Self, Refusal> {
        let constraints = Constraints::new(engine, graph, aim);
        let (mut all, mut networks) = (Vec::<Candidate>::new(), vec![constraints.network(SMALL)]);
        networks.extend(
            constraints.has_middling_values(FEW_VALUES).then(|| constraints.network(FEW_VALUES)),
        );
        networks.extend(by_value::network(&constraints).map(Ok));
        let may_sort = matches!(aim, Aim::Count | Aim::Distribution(_));
        if networks.iter().flatten().any(|network| network.infeasible) {
            return Ok(Self { all, may_sort, credit: 0.0 });
        }
        let (refusal, each) =
            (networks[0].as_ref().err().copied(), allowance / networks.len() as f64);
        for (place, network) in networks.into_iter().flatten().map(Arc::new).enumerate() {
            let outlines: Arc<[_]> =
                network.rules.iter().map(|rule| Outline::new(&network, rule)).collect();
            let price = price(&network, &outlines);
            let orders = order::candidates(&network, &outlines, each, &engine.store.stop);
            // Each network keeps its best order, since the measure misjudges them in different ways.
            for (at, (order, nanos)) in orders.into_iter().take(MOST_CANDIDATES).enumerate() {
                let (network, outlines) = (network.clone(), outlines.clone());
                let candidate = Candidate {
                    network,
                    outlines,
                    recipe: Recipe { network: place, order },
                    nanos: nanos + price,
                    price,
                    begun: None,
                };
                all.insert(if at == 0 { 0 } else { all.len() }, candidate);
            }
        }
        let firsts = all.len().min(3);
        all[firsts..].sort_by(|a, b| a.nanos.total_cmp(&b.nanos));
        all.truncate(MOST_CANDIDATES + 1);
        all.sort_by(|a, b| a.nanos.total_cmp(&b.nanos));
        if all.is_empty() {
            Err(refusal.unwrap_or("the run was stopped"))
        } else {
            Ok(Self { all, may_sort, credit: 0.0 })
        }
    }

    /// The nanoseconds that the best is expected to need.
    pub(super) fn nanos(&self) -> f64 {
        self.all.first().map_or(0.0, |best| best.nanos)
    }

    /// Goes on for about `nanos`, and says whether one has finished. That is then the first.
    /// If `is_needed`, the best gets its program whatever that costs.
    pub(super) fn trial(
        &mut self,
        settings: &Settings,
        stop: &Stop,
        nanos: f64,
        is_needed: bool,
    ) -> Result<bool, Refusal> {
        self.credit += nanos;
        let mut at = 0;
        while at < self.all.len() {
            let lead = self.all[0].nanos;
            let (candidate, may_sort) = (&mut self.all[at], self.may_sort);
            let (spent, price) = match &candidate.begun {
                Some((_, pass)) => (pass.stepper.spent, 0.0),
                None => (0.0, candidate.price),
            };
            // The others get little, but enough to show how far off the measure is.
            let share = (lead * RIVAL_ORDER_SHARE - spent - candidate.price).min(nanos / 4.0);
            let is_plausible = candidate.begun.is_none() || candidate.nanos < lead * FAR_BEHIND;
            let budget = if at == 0 {
                self.credit - price
            } else if is_plausible && price < nanos {
                share
            } else {
                0.0
            };
            if budget > 0.0 || at == 0 && is_needed {
                match candidate.run(settings, stop, may_sort, spent + budget) {
                    Ok(true) => {
                        self.all.swap(0, at);
                        self.all.truncate(1);
                        return Ok(true);
                    }
                    Ok(false) if at == 0 => {
                        self.credit = budget.max(self.credit.min(0.0)) - (candidate.spent() - spent)
                    }
                    Ok(false) => {}
                    Err(refusal) if self.all.len() == 1 => return Err(refusal),
                    Err(_) => {
                        self.all.remove(at);
                        continue;
                    }
                }
            }
            at += 1;
        }
        self.all.sort_by(|a, b| a.rank().total_cmp(&b.rank()));
        Ok(self.all.is_empty())
    }

    /// Runs trials that double until the best is clear, and gives it unless there is no solution.
    pub(super) fn best(
        mut self,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Option<Candidate>, Refusal> {
        let mut nanos = self.nanos().min(LONGEST_TRIAL_NANOS) / 64.0;
        while !self.trial(settings, stop, nanos, true)?
            && self.all.len() > 1
            && nanos * 8.0 < self.nanos().min(LONGEST_TRIAL_NANOS)
        {
            nanos *= 2.0;
        }
        Ok(self.all.into_iter().next())
    }

    /// Goes on with an earlier run's pass alone, unless that is behind this run's trials.
    fn resume(&mut self, recipe: Recipe, pass: Pass, stop: &Stop) -> Option<()> {
        (pass.stepper.spent > self.all.first()?.spent()).then_some(())?;
        let at =
            self.all.iter().position(|candidate| candidate.recipe.network == recipe.network)?;
        let Candidate { network, outlines, .. } = &self.all[at];
        let program = Program::new(network, outlines, &recipe.order, self.may_sort, stop).ok()?;
        let resumed =
            Candidate { recipe, begun: Some((program, pass)), ..self.all.swap_remove(at) };
        self.all = vec![resumed];
        Some(())
    }

    /// Goes on until one has finished, and gives it unless there is no solution. The race never
    /// ends before that, since a layer may yet turn out far wider than any before it.
    pub(super) fn finish(
        mut self,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Option<Candidate>, Refusal> {
        let (mut reported, mut given, snapshots) = (0.0, 0.0, settings.snapshots.as_ref());
        if let Some((recipe, pass)) = snapshots.and_then(|kept| snapshot::read(&kept.load()?)) {
            self.resume(recipe, pass, stop);
        }
        loop {
            let nanos = (self.nanos() / SLICES).min(LONGEST_TRIAL_NANOS).max(given / SLICES)
                + SWEEP_LAYER_NANOS;
            given += nanos;
            let outcome = self.trial(settings, stop, nanos, true);
            let best = self.all.first();
            settings.record(&best.map(Candidate::stats).unwrap_or_default());
            if outcome? {
                return Ok(self.all.pop());
            }
            if let Some(kept) = snapshots.filter(|kept| kept.is_due() || stop.poll())
                && let Some(Candidate { recipe, begun: Some((_, pass)), .. }) = best
            {
                kept.save(&snapshot::write(recipe, pass));
            }
            stop.check().or(Err("the run was stopped"))?;
            if let Some((report, best)) = settings.progress.as_ref().zip(best) {
                reported = f64::max(reported, best.spent() / (best.spent() + best.nanos));
                report(reported);
            }
        }
    }
}

impl Candidate {
    /// Lower is better. Early projections are rough, so the first estimate counts too, less and less.
    fn rank(&self) -> f64 {
        // One without a program may yet turn out to have none.
        let Some((program, pass)) = &self.begun else { return f64::INFINITY };
        self.nanos.ln()
            + (1.0 - pass.progress(program)) / 2.0 * (program.nanos / self.nanos).max(1.0).ln()
    }

    pub(super) fn stats(&self) -> Stats {
        let widest = self.begun.as_ref().map_or(0, |begun| begun.1.stepper.widest);
        Stats { widest_layer: widest as u64, ..Stats::of(Method::Sweep) }
    }

    /// The counts by the value of the statistic, once it has finished.
    pub(super) fn totals(&self) -> &[Count] {
        self.begun.as_ref().map_or(&[], |begun| &begun.1.totals)
    }

    pub(super) fn spent(&self) -> f64 {
        self.begun.as_ref().map_or(0.0, |begun| begun.1.stepper.spent)
    }

    /// Goes on until its pass has spent `limit` nanoseconds, and says whether that has finished.
    fn run(
        &mut self,
        settings: &Settings,
        stop: &Stop,
        may_sort: bool,
        limit: f64,
    ) -> Result<bool, Refusal> {
        let (program, pass) = match &mut self.begun {
            Some(begun) => begun,
            unbegun => {
                let program = Program::new(
                    &self.network,
                    &self.outlines,
                    &self.recipe.order,
                    may_sort,
                    stop,
                )?;
                let pass = Pass::new(&program);
                unbegun.insert((program, pass))
            }
        };
        let is_finished = pass.run(program, settings, stop, limit);
        self.nanos = pass.remaining(program);
        Ok(is_finished)
    }

    /// The engine's variables in its order. Some may come twice, or not at all.
    pub(super) fn engine_order(&self) -> impl Iterator<Item = VarId> {
        self.recipe.order.iter().filter_map(|&var| match self.network.var(var).source {
            Source::Whole(var) | Source::Digit { var, .. } => Some(var),
            Source::Taker { .. } | Source::Auxiliary => None,
        })
    }
}

/// The nanoseconds that it takes to make a program.
fn price(network: &Network, outlines: &[Outline]) -> f64 {
    let diagram = |(rule, outline): (&Rule, &Outline)| {
        let options: usize = outline.terms.iter().map(|term| network.var(term.var).len()).sum();
        if matches!(rule, Rule::Table(..) | Rule::Machine(_)) {
            outline.bits.min(20.0).exp2() * options as f64
        } else {
            0.0
        }
    };
    let arcs: f64 = network.rules.iter().zip(outlines).map(diagram).sum();
    network.size() as f64 * SWEEP_COMPILING_NANOS + arcs * SWEEP_WORK_NANOS / 2.0
}
