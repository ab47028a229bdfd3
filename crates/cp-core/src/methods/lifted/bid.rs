//! Lifted counting as a bidder. It gives only totals: the driver gets marginals and samples by asking
//! again below the planned state, and the table serves all those questions.

use super::extract::{MOST_SIZE, TOO_LARGE, spare};
use super::search::{Searches, Table};
use crate::algebra::{Answer, Goal};
use crate::base::costs::{
    FIRST_TRIAL_NANOS, HOPELESS, LIFTED_BIDDING_SHARE, LIFTED_ENTRY_NANOS, LIFTED_EXTRACTING_NANOS,
    LIFTED_HOPED_GROWTH, LIFTED_HOPED_NANOS, LIFTED_LEAST_GROWTH, LIFTED_ORDERING_NANOS,
    LIFTED_PROBATION_NANOS,
};
use crate::base::locked;
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use crate::store::VarId;
use crate::structure::spare::Spare;
use crate::{Method, Stats};
use std::sync::Mutex;

/// The search for an order takes time quadratic in this.
const MOST_VARIABLES: usize = 1 << 13;

struct Lifted {
    vars: Vec<VarId>,
    state: Mutex<State>,
}

struct State {
    table: Table,
    /// Those of the planned state, until they have finished.
    planned: Option<Searches>,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, .. } = &*context;
    if question.goal != Goal::Total {
        return Err("it gives only totals".into());
    }
    if graph.len() > MOST_VARIABLES {
        return Err(TOO_LARGE.into());
    }
    let mut sizes: Vec<_> = graph.vars.iter().map(|&var| engine.store.size(var)).collect();
    if let Some(Spare { vars, len, .. }) = spare(engine, graph, question) {
        let members = vars.iter().filter_map(|&var| graph.number(var));
        members.for_each(|member| sizes[member as usize] -= len - vars.len() as u64);
    }
    let mentions =
        sizes.iter().zip(&graph.incident).map(|own| *own.0 as f64 * (1 + own.1.len()) as f64);
    let mentions: f64 = mentions.sum();
    if mentions > MOST_SIZE as f64 {
        return Err(TOO_LARGE.into());
    }
    let ordering = graph.len().pow(2) as f64 * LIFTED_ORDERING_NANOS;
    let price = FIRST_TRIAL_NANOS + mentions * LIFTED_EXTRACTING_NANOS + ordering;
    context.afford(price, LIFTED_BIDDING_SHARE)?;
    let mut table = Table::new(question);
    let affordable = context.allowance / context.settings.costs.overhead / LIFTED_ENTRY_NANOS;
    let room = MOST_SIZE.min(affordable as usize);
    let searches = match Searches::new(engine, graph, question, &mut table, room) {
        Err(TOO_LARGE) if room < MOST_SIZE => {
            return Err(context.defer(context.allowance, LIFTED_BIDDING_SHARE));
        }
        other => other?,
    };
    let state = Mutex::new(State { table, planned: Some(searches) });
    Ok(Bid::new(Lifted { vars: graph.vars.clone(), state }, Forecast::Rough(HOPELESS)))
}

fn remaining(searches: &Searches) -> f64 {
    let [least, most] = LIFTED_HOPED_NANOS;
    let hoped = (searches.spent() * LIFTED_HOPED_GROWTH).max(least);
    let hoped = if searches.is_promising() && hoped < most { hoped } else { HOPELESS };
    searches.remaining().min(hoped).max(searches.spent() * LIFTED_LEAST_GROWTH)
}

/// What has been done since this was last asked.
fn take_stats(table: &mut Table) -> Stats {
    let mut stats = std::mem::take(&mut table.stats);
    stats.used(Method::Lifted);
    stats
}

impl Plan for Lifted {
    fn parts(&self) -> Parts {
        Parts::Repeating
    }

    fn order(&self) -> &[VarId] {
        &self.vars
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Result<Forecast, &'static str> {
        let State { table, planned } = &mut *locked(&self.state);
        let searches = planned.as_mut().ok_or("it has been run")?;
        let (settings, stop) = (context.settings, &context.engine.store.stop);
        let Some(total) = searches.run(table, nanos, settings.memory, stop)? else {
            return Ok(Forecast::Rough(remaining(searches)));
        };
        *planned = None;
        settings.record(&take_stats(table));
        Ok(Forecast::Finished(total.into()))
    }

    fn probation(&self) -> f64 {
        LIFTED_PROBATION_NANOS
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(Counter { lifted: self, work, stats: Stats::default() })
    }
}

struct Counter<'p> {
    lifted: &'p Lifted,
    work: Work<'p>,
    stats: Stats,
}

impl Worker for Counter<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let Work { graph, question, settings, limit } = self.work;
        let mut state = locked(&self.lifted.state);
        let (State { table, planned }, stop) = (&mut *state, &engine.store.stop);
        let is_planned = graph.is_current(engine);
        let mut searches = match planned.take_if(|_| is_planned) {
            Some(searches) => searches,
            None => Searches::new(engine, &graph.free(engine), question, table, MOST_SIZE)
                .map_err(Unfinished::Refused)?,
        };
        // A lower state could not be taken up again.
        let limit = if is_planned { limit } else { f64::INFINITY };
        let total = searches.run(table, limit, settings.memory, stop);
        self.stats.absorb(&take_stats(table));
        let Some(mut total) = total.map_err(Unfinished::Refused)? else {
            return Err(Unfinished::Overran(remaining(planned.insert(searches))));
        };
        total.multiply(&question.valuation.of_fixed(engine, graph.vars.iter().copied()), stop);
        Ok(total.into())
    }

    fn stats(&self) -> Stats {
        self.stats.clone()
    }
}
