//! The join as a bidder. Its blocks are listed only once it is chosen.

use super::block::{Block, Room};
use super::conflicts::Conflicts;
use super::divisions::{Division, divisions};
use super::sieve::Sieve;
use super::{Alive, Join, List};
use crate::algebra::{Answer, Goal};
use crate::base::Settings;
use crate::base::costs::{
    BIDDING_SHARE, HOPELESS, JOIN_TALLYING_FACTOR, SIEVE_EXPONENT, SIEVED_NANOS, vector_factor,
};
use crate::engine::Engine;
use crate::methods::bid::{
    Bid, Context, Forecast, ONLY_COUNTS, Parts, Plan, Refusal, Unfinished, Work, Worker,
};
use crate::methods::listing::Listing;
use crate::store::VarId;
use crate::structure::tasks::Task;
use crate::{Count, Method, Stats};

const TASKS_PER_THREAD: usize = 16;
const LEAST_BYTES: f64 = 8e6;

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, settings, .. } = &*context;
    Listing::check(question)?;
    if graph.vars.iter().any(|&var| question.valuation.is_weighted(var)) {
        return Err(ONLY_COUNTS.into());
    }
    context.afford(Conflicts::price(engine, graph)?, BIDDING_SHARE)?;
    let conflicts = Conflicts::new(engine, graph);
    // Listing is the kernel's work, and combining gains about half as much from vectors.
    let factor = vector_factor(settings.assumed_simd());
    let listing = |division: &Division| division.listing * factor;
    let combining = |division: &Division| {
        let nanos = division.combining * factor.sqrt();
        match (question.is_count(), division.blocks.len()) {
            (false, _) => nanos * JOIN_TALLYING_FACTOR,
            (true, 2) => {
                let run = (nanos * context.share * context.planned_share).min(HOPELESS);
                nanos * (run / SIEVED_NANOS).max(1.0).powf(SIEVE_EXPONENT - 1.0)
            }
            (true, _) => nanos,
        }
    };
    let cost = |division: &Division| listing(division) + combining(division) * context.share;
    let division = (divisions(&conflicts).into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))))
        .ok_or("the variables form no blocks")?;
    let (setup, forecast) = (listing(&division), Forecast::Firm(combining(&division)));
    let mut division = division.blocks;
    if let [first, second] = &mut division[..] {
        // A sieve then reads only the start of a row.
        second.sort_by_cached_key(|&b| {
            first.iter().position(|&a| conflicts.tightness(a, b) > 0.0).unwrap_or(usize::MAX)
        });
    }
    let (vars, simd) = (graph.vars.clone(), settings.simd());
    let (blocks, order) = Default::default();
    let join = Join { vars, conflicts, division, blocks, sieve: None, simd, order };
    Ok(Bid { setup, ..Bid::new(join, forecast) })
}

/// The bytes for all the lists. A very small budget would save less than the program itself takes.
fn memory(settings: &Settings) -> usize {
    settings.memory.max((LEAST_BYTES * settings.costs.overhead.min(1.0)) as usize)
}

impl Join {
    fn stats(&self) -> Stats {
        Stats { simd: Some(self.simd), ..Stats::of(Method::Join) }
    }
}

impl Plan for Join {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Option<f64>, &'static str> {
        let Context { engine, settings, planned_share, .. } = context;
        let block = |members: &Vec<usize>| {
            let mut block = Block::new(engine, &self.vars, &self.conflicts, members, self.simd)?;
            block.tune(*planned_share, &engine.store.stop);
            Some(block)
        };
        let blocks: Option<Vec<Block>> = self.division.iter().map(block).collect();
        self.blocks = blocks.ok_or("a block does not fit the kernel")?;
        self.blocks.sort_by(|a, b| a.len().total_cmp(&b.len()));
        self.order = self.blocks.iter().flat_map(|block| &block.vars).copied().collect();
        if let [outer, inner] = &self.blocks[..] {
            let overhead = settings.costs.overhead;
            self.sieve = Some(Sieve::new(&self.conflicts, [outer, inner], self.simd, overhead));
        }
        Ok(None)
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(Joiner { join: self, work })
    }

    /// Two blocks take all their tasks at once, since a sieve gains most on long lists.
    fn count_all(&self, engine: &mut Engine, tasks: &[Task], settings: &Settings) -> Option<Count> {
        let (sieve, stop) = (self.sieve.as_ref()?, engine.store.stop.clone());
        if !tasks.iter().flat_map(Task::vars).all(|var| self.blocks[0].vars.contains(&var)) {
            return None;
        }
        let room =
            Room { bytes: memory(settings), threads: settings.threads, kept_bytes: 0, stop: &stop };
        settings.record(&self.stats());
        Some(self.sift(sieve, engine, tasks, room, settings))
    }

    /// With two blocks, the variables of the shorter list. Restricting both would save nothing,
    /// since a row meets whole tiles of the other list.
    fn symmetric_vars(&self) -> Option<Vec<VarId>> {
        self.sieve.as_ref().map(|_| self.blocks[0].vars.clone())
    }
}

struct Joiner<'p> {
    join: &'p Join,
    work: Work<'p>,
}

impl Worker for Joiner<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let Self { join, work: Work { question, settings, .. } } = *self;
        // Half of the memory keeps the lists from one task to the next.
        let (half, stop) = (memory(settings) / 2, &engine.store.stop.clone());
        let (bytes, kept_bytes) = (half / settings.threads.max(1), half / join.division.len());
        let room = Room { bytes, threads: 1, kept_bytes, stop };
        if let Some(sieve) = join.sieve.as_ref().filter(|_| question.is_count()) {
            return Ok(join.sift(sieve, engine, &[Task::whole()], room, &settings.quiet()).into());
        }
        let answer_for = |lists: &[List<'_>]| match question.goal {
            _ if question.is_count() => {
                Some(join.combine(lists.iter().map(Alive::all).collect(), stop).into())
            }
            Goal::Total => join.tally_scores(engine, lists, &question.valuation).map(Answer::from),
            _ => Some(join.tally_pairs(engine, lists)),
        };
        let mut total = Some(Answer::default());
        join.for_each_choice(engine, room, &mut Vec::new(), &mut |lists| {
            total = total.take().and_then(|mut total| {
                total.add(answer_for(lists)?, &Count::ONE, stop);
                Some(total)
            });
        });
        total.ok_or(Unfinished::Refused("its rows have too many totals"))
    }

    fn stats(&self) -> Stats {
        self.join.stats()
    }
}
