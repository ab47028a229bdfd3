//! The join as a bidder. Its blocks are listed only once it is chosen.

use super::blocks::{Division, divisions};
use super::conflicts::Conflicts;
use super::{Block, Join, list};
use crate::algebra::{Answer, Goal, Question};
use crate::base::Settings;
use crate::base::costs::{BIDDING_SHARE, JOIN_TALLYING_FACTOR, vector_factor};
use crate::engine::Engine;
use crate::methods::bid::{
    Bid, Context, Forecast, ONLY_COUNTS, Parts, Plan, Refusal, Unfinished, Work, Worker,
};
use crate::methods::listing::Listing;
use crate::store::VarId;
use crate::structure::tasks::Task;
use crate::{Count, Method, Stats};

const TASKS_PER_THREAD: usize = 16;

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
    let tallying = if question.is_count() { 1.0 } else { JOIN_TALLYING_FACTOR };
    let listing = |division: &Division| division.listing * factor;
    let combining = |division: &Division| division.combining * factor.sqrt() * tallying;
    let cost = |division: &Division| listing(division) + combining(division) * context.share;
    let fits = |division: &Division| {
        let lists = division.blocks.iter().zip(&division.rows);
        lists.map(|(block, rows)| row_bytes(&conflicts, block) as f64 * rows).sum::<f64>()
            < 2.0 * settings.memory as f64
    };
    let mut division = (divisions(&conflicts).into_iter().filter(fits))
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        .ok_or("the variables form no blocks whose lists fit in memory")?;
    if let [first, second] = &mut division.blocks[..] {
        // A sieve then reads only the start of a row.
        second.sort_by_cached_key(|&b| {
            first.iter().position(|&a| conflicts.tightness(a, b) > 0.0).unwrap_or(usize::MAX)
        });
    }
    let blocks = division.blocks.iter().map(|members| Block::new(members, Vec::new())).collect();
    let (vars, simd) = (graph.vars.clone(), settings.simd());
    let join = Join { vars, conflicts, blocks, simd, order: Vec::new() };
    Ok(Bid { setup: listing(&division), ..Bid::new(join, Forecast::Firm(combining(&division))) })
}

fn row_bytes(conflicts: &Conflicts, members: &[usize]) -> usize {
    4 * members.len() + conflicts.pair_count() / 8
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
        let mut room = context.settings.memory;
        for block in &mut self.blocks {
            let bytes = row_bytes(&self.conflicts, &block.members);
            block.rows =
                list(context.engine, context.graph, &self.conflicts, &block.members, room / bytes)
                    .ok_or("a block does not fit the kernel, or its list the memory")?;
            room -= block.len() * bytes;
        }
        let shortest = self.blocks.iter().min_by_key(|block| block.len());
        let members = shortest.into_iter().chain(&self.blocks).flat_map(|block| &block.members);
        self.order = members.map(|&member| self.vars[member]).collect();
        Ok(None)
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(Joiner { join: self, question: work.question })
    }

    fn count_all(&self, engine: &mut Engine, tasks: &[Task], settings: &Settings) -> Option<Count> {
        let total = self.sift(engine, tasks, settings)?;
        settings.record(&self.stats());
        Some(total)
    }

    /// With two blocks, the variables of the shorter list. Restricting both would save nothing,
    /// since a row meets whole tiles of the other list.
    fn symmetric_vars(&self) -> Option<Vec<VarId>> {
        let shortest = self.blocks.iter().min_by_key(|block| block.len())?;
        (self.blocks.len() == 2).then(|| shortest.members.iter().map(|&at| self.vars[at]).collect())
    }
}

struct Joiner<'p> {
    join: &'p Join,
    question: &'p Question,
}

impl Worker for Joiner<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let Self { join, question } = self;
        if question.is_count() {
            return Ok(join.combine(join.alive(engine), &engine.store.stop).into());
        }
        if question.goal != Goal::Total {
            return Ok(join.tally_pairs(engine));
        }
        let total = join.tally_scores(engine, &question.valuation);
        total.map(Answer::from).ok_or(Unfinished::Refused("its rows have too many totals"))
    }

    fn stats(&self) -> Stats {
        self.join.stats()
    }
}
