//! Samples, by random walks from the last layer back to the first.

use super::candidate::Candidate;
use super::chunk;
use super::expand::choices;
use super::network::{Network, Point, Refusal, STOPPED, Source};
use super::part::RESTING_PARTS;
use super::pass::Pass;
use super::program::Program;
use super::tape::{Return, Segment, Tape};
use super::trace::{BlockTrace, Traced};
use crate::algebra::{Edge, Label, Tally, Urn, Value};
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::store::{Store, VarId};
use fastrand::Rng;
use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

/// Samples are drawn in batches that grow from one by this factor, up to so many, or so many options.
const BATCH_GROWTH: usize = 16;
const MOST_BATCH: usize = 1 << 14;
const MOST_BATCH_OPTIONS: usize = 1 << 22;

pub(super) struct Sampler {
    candidate: Candidate,
    tape: Tape,
    /// Those of the tape's forward pass.
    settings: Settings,
    ready: Vec<Vec<Point>>,
    batch: usize,
    rng: Rng,
}

impl Sampler {
    /// Also gives the sum over the solutions, which may be scaled down.
    pub(super) fn new(
        candidate: Candidate,
        settings: &Settings,
        stop: &Stop,
        rng: Rng,
    ) -> Result<(Self, Value), Refusal> {
        let (program, _) = candidate.begun.as_ref().ok_or(STOPPED)?;
        let (tape, total) = Pass::record(program, settings, stop, Return::Walkers)?;
        let (total, settings) = (candidate.total(total, stop), settings.clone());
        let mut sampler = Self { candidate, tape, settings, ready: Vec::new(), batch: 1, rng };
        if !total.is_zero() {
            sampler.refill(stop)?;
        }
        Ok((sampler, total))
    }

    /// Draws the next batch, unless some paths are ready.
    fn refill(&mut self, stop: &Stop) -> Result<(), Refusal> {
        let Self { candidate, tape, settings, ready, batch, rng } = self;
        let (program, _) = candidate.begun.as_ref().ok_or(STOPPED)?;
        while ready.is_empty() {
            *ready = paths(tape, program, *batch, settings, stop, rng)?;
            tape.rest(settings.memory / RESTING_PARTS);
            let most = MOST_BATCH.min(1 + MOST_BATCH_OPTIONS / candidate.recipe.order.len().max(1));
            *batch = (*batch * BATCH_GROWTH).min(most);
        }
        Ok(())
    }

    /// As [`assign`], with the next path.
    pub(super) fn draw(&mut self, engine: &mut Engine, rng: &mut Rng) -> bool {
        let path = self.refill(&engine.store.stop).ok().and_then(|()| self.ready.pop());
        path.is_some_and(|path| assign(&self.candidate.network, &path, engine, rng))
    }
}

/// A sample on its way back from the last layer.
#[derive(Clone, Default)]
struct Walker {
    state: u32,
    path: Vec<Point>,
}

struct Drawer<'a> {
    program: &'a Program,
    stop: &'a Stop,
    rng: &'a mut Rng,
}

impl Drawer<'_> {
    /// Takes each walker to a parent of its state, by that parent's share of the paths.
    fn step(
        &mut self,
        steps: Range<usize>,
        counts: &Tally,
        edges: &[Edge],
        labels: &[Label],
        walkers: &mut [Walker],
    ) {
        let mut arriving: HashMap<u32, Vec<&Edge>> =
            walkers.iter().map(|own| (own.state, vec![])).collect();
        let mut has_walker = FixedBitSet::new();
        has_walker.extend(arriving.keys().map(|&state| state as usize));
        for edge in edges.iter().filter(|edge| has_walker.contains(edge.child as usize)) {
            arriving.entry(edge.child).or_default().push(edge);
        }
        let term = |edge: &&Edge| {
            let mut term = counts.get(edge.parent as usize);
            term.multiply(
                &labels[edge.label as usize].value(self.program.shape.algebra),
                self.stop,
            );
            term
        };
        let (mut urns, chain) = (HashMap::default(), &self.program.steps[steps]);
        for Walker { state, path } in walkers {
            let edge = match &arriving[state][..] {
                [only] => only,
                edges => {
                    let urn = || Urn::new(&edges.iter().map(term).collect::<Vec<_>>());
                    edges[urns.entry(*state).or_insert_with(urn).draw(self.rng)]
                }
            };
            for (at, choice) in choices(chain, labels[edge.label as usize].choice as usize) {
                path.extend(chain[at].points(choice));
            }
            *state = edge.parent;
        }
    }

    /// As [`Self::step`] for a block. Only the groups that have a walker are looked at again.
    fn block(&mut self, at: usize, counts: &Tally, block: &BlockTrace, mut walkers: &mut [Walker]) {
        walkers.sort_by_key(|walker| walker.state);
        for (class, first) in block.classes() {
            let size = class.outputs();
            let own;
            let end =
                walkers.partition_point(|own| (own.state as usize) < first + class.groups * size);
            (own, walkers) = walkers.split_at_mut(end);
            let group_of = |walker: &Walker| (walker.state as usize - first) / size;
            for walkers in own.chunk_by_mut(|a, b| group_of(a) == group_of(b)) {
                let group = group_of(&walkers[0]);
                let inputs =
                    &block.sources[class.start + group * class.inputs()..][..class.inputs()];
                walkers.iter_mut().for_each(|own| own.state -= (first + group * size) as u32);
                let before = block.replay(class, counts.selection(inputs));
                for (step, before) in before.iter().enumerate().rev() {
                    self.step(
                        at + step..at + step + 1,
                        before,
                        &class.edges[step],
                        &block.labels[step],
                        walkers,
                    );
                }
                walkers.iter_mut().for_each(|own| own.state = inputs[own.state as usize]);
            }
        }
    }
}

/// Moves walkers from a segment's first states to the last states of the segments that wrote those.
fn hand_back(
    segment: &Segment,
    mut walkers: Vec<Walker>,
    waiting: &mut [Vec<Walker>],
) -> io::Result<()> {
    walkers.sort_by_key(|walker| walker.state);
    let mut first: usize = segment.inputs.iter().map(|input| input.states).sum();
    for input in segment.inputs.iter().rev() {
        first -= input.states;
        let own = walkers.split_off(walkers.partition_point(|own| (own.state as usize) < first));
        if let Some(writer) = input.writer.filter(|_| !own.is_empty()) {
            let origins = input.origins()?;
            let moved = |own: Walker| Walker { state: origins[own.state as usize - first], ..own };
            waiting[writer].extend(own.into_iter().map(moved));
        }
    }
    Ok(())
}

/// So many random paths of a tape that has some, as their options. Once in 2^64 roundings, one is
/// missing.
pub(super) fn paths(
    tape: &mut Tape,
    program: &Program,
    count: usize,
    settings: &Settings,
    stop: &Stop,
    rng: &mut Rng,
) -> Result<Vec<Vec<Point>>, Refusal> {
    let totals: Vec<_> = tape.segments.iter().map(|segment| segment.total.clone()).collect();
    let (urn, mut waiting) = (Urn::new(&totals), vec![Vec::new(); totals.len()]);
    (0..count).for_each(|_| waiting[urn.draw(rng)].push(Walker::default()));
    let mut drawer = Drawer { program, stop, rng };
    for place in (0..waiting.len()).rev() {
        if waiting[place].is_empty() {
            continue;
        }
        let walkers = &mut waiting[place];
        let traces = tape.take_traces(place, program, settings, stop)?;
        for Traced { steps, counts, trace, unrounded } in traces.iter().rev() {
            stop.check().or(Err(STOPPED))?;
            if let Some(exact) = unrounded {
                walkers.retain(|own| exact.survives(own.state as usize, drawer.rng));
            }
            match &trace.block {
                Some(block) => drawer.block(steps.start, counts, block, walkers),
                None => drawer.step(steps.clone(), counts, &trace.edges, &trace.labels, walkers),
            }
        }
        tape.hold(place, traces);
        if place > 0 {
            hand_back(&tape.segments[place], std::mem::take(walkers), &mut waiting)
                .map_err(|error| chunk::give_up(stop, &error))?;
        }
    }
    let mut paths: Vec<_> = waiting.swap_remove(0).into_iter().map(|own| own.path).collect();
    // Blocks and segments have sorted them.
    rng.shuffle(&mut paths);
    Ok(paths)
}

/// Gives the engine's variables the values of a path, and says whether that worked.
pub(super) fn assign(
    network: &Network,
    path: &[Point],
    engine: &mut Engine,
    rng: &mut Rng,
) -> bool {
    let (mut wide, mut choices) = (BTreeMap::new(), Vec::new());
    for &point in path {
        for (var, values) in network.meaning(point) {
            match network.var(point.0).source {
                Source::Digit { base, place, .. } => {
                    let value = wide.entry(var).or_insert(base);
                    *value = value.wrapping_add(values[rng.usize(..values.len())] << place);
                }
                _ => choices.push((var, values)),
            }
        }
    }
    choices.extend(wide.into_iter().map(|(var, value)| (var, vec![value])));
    let (single, alike): (Vec<_>, Vec<_>) = choices.into_iter().partition(|own| own.1.len() == 1);
    let fix = |store: &mut Store, var: VarId, value: i64| {
        let images = network.images.get(&(var, value)).into_iter().flatten();
        [(var, value)].iter().chain(images).try_for_each(|&(var, value)| store.fix(var, value))
    };
    // One propagation for all, since each may take time in the size of the model.
    if !engine.descend(|store| single.iter().try_for_each(|own| fix(store, own.0, own.1[0]))) {
        return false;
    }
    // A pool's unused values are alike. Propagation may leave a used one, which then fails.
    alike.into_iter().all(|(var, mut values)| {
        values.retain(|&value| engine.store.contains(var, value));
        (1..=values.len()).rev().any(|left| {
            let value = values.swap_remove(rng.usize(..left));
            engine.descend(|store| fix(store, var, value))
        })
    })
}
