//! Every marginal at once, by a backward pass: each state gets the sum over its ways to the end.

use super::chunk::{self, Chunk};
use super::expand::choices;
use super::layer::Shard;
use super::network::{Network, Refusal, STOPPED, Source};
use super::pass::{Pass, new_file};
use super::program::Program;
use super::tape::{Return, Segment, Tape};
use super::trace::{BlockTrace, Traced, follow};
use crate::algebra::{Answer, Edge, Label, Marginals, Number, Question, Shape, Tally};
use crate::base::{Settings, Stop};
use std::io;
use std::ops::Range;

/// The groups of a block go back so many states at a time, which stay in the cache.
const BATCH_STATES: usize = 1 << 12;
const FEWEST_LANES: usize = 8;

/// The sum over the paths through each move of the steps that are wanted.
struct Flows<'p> {
    program: &'p Program,
    /// By step, and then by move. A step that is not wanted has none.
    sums: Vec<Vec<Number>>,
    /// In exact arithmetic, the first move has whatever the others leave.
    skips_first: bool,
}

/// The sums to the end that later segments have found for a segment's last states. They wait in
/// files, as shards whose keys are the places of those states.
struct Returns {
    by_segment: Vec<Vec<Chunk>>,
    shape: Shape,
}

impl Returns {
    /// Hands the sums of a segment's first states to the segments that wrote those.
    fn send(&mut self, segment: &Segment, sums: Tally, file: &chunk::TempFile) -> io::Result<()> {
        let mut shard = Shard { len: sums.len(), tally: sums, ..Shard::default() };
        let mut lists: Vec<Vec<u32>> = Vec::new();
        for input in &segment.inputs {
            lists.push((shard.keys.len() as u32..).take(input.states).collect());
            shard.keys.extend(input.origins()?.into_iter().map(u64::from));
        }
        let chunks = file.write(&shard, 1, lists.iter().map(Vec::as_slice), None)?;
        for (writer, chunk) in segment.inputs.iter().filter_map(|own| own.writer).zip(chunks) {
            self.by_segment[writer].push(chunk);
        }
        Ok(())
    }

    /// The sums of a segment's last states.
    fn take(&mut self, place: usize, segment: &Segment) -> io::Result<Tally> {
        if !segment.total.is_zero() {
            return Ok(Tally::one(self.shape));
        }
        let shard = chunk::read(&std::mem::take(&mut self.by_segment[place]), self.shape, 1)?;
        let places: Vec<_> = shard.keys.iter().map(|&place| place as u32).collect();
        let mut sums = Tally::zeros(shard.tally.shape, segment.outputs);
        sums.set_entries(&places, &shard.tally);
        Ok(sums)
    }
}

impl Flows<'_> {
    /// Goes back over all the segments.
    fn gather(&mut self, mut tape: Tape, settings: &Settings, stop: &Stop) -> Result<(), Refusal> {
        let program = self.program;
        let by_segment = vec![Vec::new(); tape.segments.len()];
        let mut returns = Returns { by_segment, shape: program.shape };
        let give_up = |error| chunk::give_up(stop, &error);
        let (mut file, mut start) = (new_file(settings), 0);
        for place in (0..tape.segments.len()).rev() {
            if tape.segments[place].total.is_zero() && returns.by_segment[place].is_empty() {
                continue;
            }
            let mut later = returns.take(place, &tape.segments[place]).map_err(give_up)?;
            for Traced { steps, counts, trace, .. } in
                tape.take_traces(place, program, settings, stop)?.into_iter().rev()
            {
                stop.check().or(Err(STOPPED))?;
                later = match &trace.block {
                    Some(block) => self.block(steps.start, [&counts, &later], block),
                    None => self.step(steps, [&counts, &later], trace.edges, &trace.labels),
                };
            }
            let segment = &tape.segments[place];
            // A file for each layer is gone as soon as that has been read.
            if segment.course.start != start {
                (file, start) = (new_file(settings), segment.course.start);
            }
            returns.send(segment, later, &file).map_err(give_up)?;
        }
        Ok(())
    }

    /// Goes back over a chain's edges. `counts` and the result are by parent, and `later` by child.
    fn step(
        &mut self,
        steps: Range<usize>,
        [counts, later]: [&Tally; 2],
        mut edges: Vec<Edge>,
        labels: &[Label],
    ) -> Tally {
        let (chain, sums) = (&self.program.steps[steps.clone()], &mut self.sums[steps]);
        if sums.iter().any(|own| own.len() > usize::from(self.skips_first)) {
            let is_needed =
                |edge: &&Edge| !self.skips_first || labels[edge.label as usize].choice > 0;
            let all = chain.iter().map(|step| step.labels.len()).product();
            let flows = Tally::flows([counts, later], edges.iter().filter(is_needed), labels, all);
            for choice in 0..all {
                let flow = flows.get(choice);
                for (at, own) in choices(chain, choice) {
                    sums[at].get_mut(own).into_iter().for_each(|sum| *sum += flow.number());
                }
            }
        }
        edges.iter_mut().for_each(|edge| std::mem::swap(&mut edge.parent, &mut edge.child));
        follow(later, &edges, labels, counts.len())
    }

    /// As [`Self::step`] for a block, with many groups of a class side by side.
    fn block(&mut self, at: usize, [counts, later]: [&Tally; 2], block: &BlockTrace) -> Tally {
        let mut earlier = Tally::zeros(later.shape, counts.len());
        for (class, first_output) in block.classes().filter(|own| own.0.outputs() > 0) {
            let most = (BATCH_STATES / class.inputs()).max(FEWEST_LANES);
            for first in (0..class.groups).step_by(most) {
                let groups = first..class.groups.min(first + most);
                let places = |size: usize, place: &dyn Fn(usize) -> u32| {
                    let mut all = Vec::with_capacity(size * groups.len());
                    (0..size).for_each(|rank| {
                        all.extend(groups.clone().map(|group| place(group * size + rank)))
                    });
                    all
                };
                let inputs = places(class.inputs(), &|at| block.sources[class.start + at]);
                let outputs = places(class.outputs(), &|at| (first_output + at) as u32);
                let before = block.replay(class, counts.selection(&inputs).in_lanes(groups.len()));
                let mut after = later.selection(&outputs).in_lanes(groups.len());
                for (step, before) in before.iter().enumerate().rev() {
                    after = self.step(
                        at + step..at + step + 1,
                        [before, &after],
                        class.edges[step].clone(),
                        &block.labels[step],
                    );
                }
                earlier.set_entries(&inputs, &after.in_lanes(1));
            }
        }
        earlier
    }
}

/// The sum over all paths, and over those through each value of the variables that are wanted.
pub(super) fn marginals(
    network: &Network,
    program: &Program,
    question: &Question,
    settings: &Settings,
    stop: &Stop,
) -> Result<Answer, Refusal> {
    let is_wanted = |&var: &u32| match network.var(var).source {
        Source::Whole(var) => question.wants(var),
        Source::Taker { .. } | Source::Successors(_) => true,
        Source::Digit { .. } | Source::Auxiliary => false,
    };
    let sums = program.steps.iter().map(|step| {
        let is_wanted = step.vars.iter().any(is_wanted) && !step.is_witness;
        vec![Number::ZERO; if is_wanted { step.labels.len() } else { 0 }]
    });
    let mut flows = Flows { program, sums: sums.collect(), skips_first: !program.shape.is_float };
    let (tape, total) = Pass::record(program, settings, stop, Return::Sums)?;
    flows.gather(tape, settings, stop)?;
    let mut marginals = Marginals::default();
    for (at, sums) in flows.sums.iter_mut().enumerate().filter(|own| !own.1.is_empty()) {
        if flows.skips_first {
            let mut others = Number::ZERO;
            sums[1..].iter().for_each(|sum| others += sum);
            sums[0] = total.number().minus(&others).unwrap_or_default();
        }
        for (choice, flow) in sums.iter().enumerate().filter(|flow| !flow.1.is_zero()) {
            let own = program.steps[at].points(choice).filter(|point| is_wanted(&point.0));
            for (var, values) in own.flat_map(|point| network.meaning(point)) {
                // The values of one option weigh the same.
                let each = flow.divided(&values.len().into());
                values
                    .into_iter()
                    .for_each(|value| *marginals.entry((var, value)).or_default() += &each);
            }
        }
    }
    Ok(Answer { total, marginals })
}
