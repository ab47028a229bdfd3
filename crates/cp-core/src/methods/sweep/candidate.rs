//! One way to sweep a component: a network, an order, and what its trials have shown.

use super::chunk;
use super::network::{Network, Refusal, Rule, Source};
use super::order::Orders;
use super::pass::Pass;
use super::program::{Program, is_flagged};
use super::width::Outline;
use crate::algebra::Value;
use crate::base::costs::{SWEEP_COMPILING_NANOS, SWEEP_FIELD_NANOS, SWEEP_WORK_NANOS};
use crate::base::{Settings, Stop};
use crate::store::VarId;
use crate::{Method, Stats};
use std::sync::Arc;

/// The most by which one forecast is raised for the growth of others.
const MOST_GROWTH: f64 = 32.0;

/// Which of a component's networks it is on, and in which order.
pub(super) struct Recipe {
    pub(super) network: usize,
    pub(super) order: Vec<u32>,
}

/// A restricted state of a symmetric component that stands for all the others.
#[derive(Clone)]
pub(super) struct Orbit {
    /// How many it stands for, times the marks of the variables that it fixes.
    pub(super) factor: Value,
    pub(super) group_size: u64,
}

pub(super) struct Candidate {
    pub(super) orbit: Option<Orbit>,
    pub(super) network: Arc<Network>,
    pub(super) outlines: Arc<[Outline]>,
    pub(super) recipe: Recipe,
    /// The nanoseconds that it is expected to need, and of those the ones to make its program.
    pub(super) nanos: f64,
    pub(super) price: f64,
    /// What its order was first expected to take.
    pub(super) measure: f64,
    /// After each of its trials: its progress, and what it then expected to take in all.
    pub(super) forecasts: Vec<(f64, f64)>,
    /// The nanoseconds that it has been given as a rival of the best.
    pub(super) given: f64,
    /// Once its turn has come.
    pub(super) begun: Option<(Program, Pass)>,
}

impl Candidate {
    pub(super) fn new(
        Orders { network, outlines, orbit, .. }: &Orders,
        recipe: Recipe,
        measure: f64,
    ) -> Self {
        let (network, outlines, price) =
            (network.clone(), outlines.clone(), price(network, outlines));
        let (nanos, forecasts) = (measure + price, Vec::new());
        Self {
            orbit: orbit.clone(),
            network,
            outlines,
            recipe,
            nanos,
            price,
            measure,
            forecasts,
            given: 0.0,
            begun: None,
        }
    }

    /// Lower is better. Forecasts mostly grow, so its own is raised as those of the `furthest`
    /// candidate have since. Early ones are rough, so the first estimate counts too, less and less.
    pub(super) fn rank(&self, furthest: &[(f64, f64)]) -> f64 {
        // One without a program may yet turn out to have none.
        let Some((program, pass)) = &self.begun else { return f64::INFINITY };
        let own = pass.progress(program);
        let known = furthest.last().map_or(own, |last| last.0.midpoint(own));
        (self.nanos * growth(furthest, own)).ln()
            + (1.0 - known) / 2.0 * (program.nanos / self.nanos).max(1.0).ln()
    }

    pub(super) fn stats(&self) -> Stats {
        let widest = self.begun.as_ref().map_or(0, |begun| begun.1.stepper.widest);
        let mut stats = Stats { widest_layer: widest as u64, ..Stats::of(Method::Sweep) };
        if let Some(orbit) = &self.orbit {
            stats.absorb(&Stats::of_symmetry(orbit.group_size));
        }
        stats
    }

    /// The sum over the solutions, if this is that over the paths through its layers.
    pub(super) fn total(&self, mut paths: Value, stop: &Stop) -> Value {
        paths.multiply(
            &Value::term(self.network.shape.algebra, 1_u32.into(), self.network.base_score),
            stop,
        );
        self.orbit.iter().for_each(|orbit| paths.multiply(&orbit.factor, stop));
        paths
    }

    pub(super) fn spent(&self) -> f64 {
        self.begun.as_ref().map_or(0.0, |begun| begun.1.stepper.spent)
    }

    /// Goes on until its pass has spent `limit` nanoseconds, and says whether that has finished.
    /// If it `leads`, a full disk ends the whole run.
    pub(super) fn run(
        &mut self,
        settings: &Settings,
        stop: &Stop,
        may_sort: bool,
        leads: bool,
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
        let is_finished = pass
            .run(program, settings, stop, limit)
            .map_err(|error| if leads { chunk::give_up(stop, &error) } else { chunk::NO_ROOM })?;
        self.nanos = pass.remaining(program);
        self.forecasts.push((pass.progress(program), self.nanos + pass.stepper.spent));
        Ok(is_finished)
    }

    /// The engine's variables in its order. Some may come twice, or not at all.
    pub(super) fn engine_order(&self) -> impl Iterator<Item = VarId> {
        self.recipe.order.iter().filter_map(|&var| match self.network.var(var).source {
            Source::Whole(var) | Source::Digit { var, .. } => Some(var),
            Source::Taker { .. } | Source::Successors(_) | Source::Auxiliary => None,
        })
    }
}

/// By what factor some forecasts have grown since that progress.
pub(super) fn growth(forecasts: &[(f64, f64)], progress: f64) -> f64 {
    let then = forecasts.iter().find(|forecast| forecast.0 >= progress);
    let growth = then.zip(forecasts.last()).map_or(1.0, |(then, now)| now.1 / then.1);
    growth.clamp(1.0, MOST_GROWTH)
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
    let has_field = |rule: &&Rule| matches!(rule, Rule::Sum(sum) if !is_flagged(sum));
    let fields = network.rules.iter().filter(has_field).count() as f64;
    network.size() as f64 * SWEEP_COMPILING_NANOS
        + fields * SWEEP_FIELD_NANOS
        + arcs * SWEEP_WORK_NANOS / 2.0
}
