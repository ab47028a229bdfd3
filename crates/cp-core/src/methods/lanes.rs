//! The kernel as a bidder. It samples its own search tree, so its estimate is firm, though a
//! lopsided tree can overrun it.

use super::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use super::listing::Listing;
use crate::algebra::Answer;
use crate::base::costs::{LISTED_VALUE_NANOS, OVERRUN_GROWTH, vector_factor};
use crate::engine::Engine;
use crate::kernel::{self, Counter, Lanes, Lister};
use crate::store::VarId;
use crate::{Simd, Stats};

const TASKS_PER_THREAD: usize = 96;
const TOO_LARGE: &str = "the variables, their domains or some constraint are too large for it";

struct Kernel {
    lanes: Lanes,
    /// By slot: the variable's place in the graph.
    members: Vec<usize>,
    simd: Simd,
    /// The nanoseconds that each solution takes, if they are listed.
    listing: Option<f64>,
}

pub(super) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, settings, .. } = &*context;
    Listing::check(question)?;
    let vars = Lanes::counted(engine, graph.vars.iter().copied())
        .ok_or("an uncounted variable has a choice of values")?;
    context.afford(kernel::price(engine, &vars).ok_or(TOO_LARGE)?, 1.0)?;
    let (lanes, listing) = if question.is_count() {
        (Lanes::plan(engine, &vars), None)
    } else {
        let values = vars.len() + Listing::new(engine, graph, question).width();
        (Lanes::plan_listing(engine, &vars), Some(values as f64 * LISTED_VALUE_NANOS))
    };
    let members = vars.iter().filter_map(|&var| Some(graph.number(var)? as usize)).collect();
    let kernel = Kernel { lanes: lanes.ok_or(TOO_LARGE)?, members, simd: settings.simd(), listing };
    let forecast = Forecast::Firm(kernel.nanos(settings.assumed_simd()));
    Ok(Bid::new(kernel, forecast))
}

impl Kernel {
    fn nanos(&self, simd: Simd) -> f64 {
        self.lanes.cost() * vector_factor(simd)
            + self.lanes.solutions() * self.listing.unwrap_or(0.0)
    }
}

impl Plan for Kernel {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        self.lanes.order()
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Option<f64>, &'static str> {
        self.lanes.tune(context.share * context.planned_share, &context.engine.store.stop);
        Ok(Some(self.nanos(context.settings.assumed_simd())))
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        match self.listing {
            None => {
                let mut counter = self.lanes.counter(self.simd);
                counter.allow(work.limit / vector_factor(self.simd));
                Box::new(Counting { counter, limit: work.limit })
            }
            Some(_) => {
                Box::new(Folder { kernel: self, work, lister: self.lanes.lister(self.simd) })
            }
        }
    }
}

struct Counting<'p> {
    counter: Counter<'p>,
    limit: f64,
}

impl Worker for Counting<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        self.counter.add(engine, 1);
        let total = self.counter.finish();
        let left = self.counter.nanos_left();
        if left < 0.0 {
            return Err(Unfinished::Overran((self.limit - left) * OVERRUN_GROWTH));
        }
        Ok(total.into())
    }

    fn stats(&self) -> Stats {
        Stats::of_kernel(self.counter.simd, self.counter.nodes())
    }
}

/// Answers by folding the solutions.
struct Folder<'p> {
    kernel: &'p Kernel,
    work: Work<'p>,
    lister: Lister<'p>,
}

impl Worker for Folder<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let (Kernel { lanes, members, .. }, Work { graph, question, .. }) =
            (self.kernel, self.work);
        let (mut listing, mut values) =
            (Listing::new(engine, graph, question), vec![0; graph.len()]);
        self.lister.start(&lanes.domains(&engine.store));
        while let Some(batch) = self.lister.next_batch()
            && !engine.store.stop.poll()
        {
            let source = |slot| (members[slot], lanes.values(slot), batch.column(slot));
            let sources: Vec<_> = (0..members.len()).map(source).collect();
            for row in 0..batch.len {
                for &(member, by_index, indexes) in &sources {
                    values[member] = by_index[usize::from(indexes[row])];
                }
                listing.add(&values);
            }
        }
        Ok(listing.finish())
    }

    fn stats(&self) -> Stats {
        Stats::of_kernel(self.kernel.simd, self.lister.nodes())
    }
}
