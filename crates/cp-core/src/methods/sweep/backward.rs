//! Going back over the layers: for every marginal at once, and for samples.

use super::block::Pacer;
use super::layer::{Layer, Overflow, bytes};
use super::network::{Network, Point, Source};
use super::pass::{Limits, Stepper, first_layer};
use super::program::Program;
use super::trace::{BlockTrace, Trace, follow};
use crate::algebra::{Answer, Edge, Label, Marginals, Number, Question, Tally, Urn, Value};
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::store::VarId;
use fastrand::Rng;
use foldhash::HashMap;
use std::collections::BTreeMap;

/// The groups of a block go back so many states at a time, which stay in the cache.
const BATCH_STATES: usize = 1 << 12;
const FEWEST_LANES: usize = 8;

/// Takes the place of a step or a block, the counts of the states before it, and its trace.
type Visitor<'a> = dyn FnMut(usize, &Tally, &Trace) + 'a;

/// All that decides the layers from a step on, and the order of their states.
#[derive(Clone)]
struct Checkpoint {
    at: usize,
    layer: Layer,
    pacer: Pacer,
}

/// Shows the steps from last to first. Layers that do not all fit in memory are made again from a
/// checkpoint, as in reverse-mode differentiation.
struct Reversal<'a> {
    program: &'a Program,
    settings: &'a Settings,
    stop: &'a Stop,
    stepper: Stepper,
    /// The sum over all paths, once the last layer has been made.
    total: Option<Value>,
}

impl Reversal<'_> {
    /// Visits the steps from before `end` back to a checkpoint.
    fn reverse(
        &mut self,
        given: Checkpoint,
        end: usize,
        room: usize,
        visit: &mut Visitor,
    ) -> Result<(), Overflow> {
        let Self { program, settings, stop, .. } = *self;
        let room = room.checked_sub(bytes(&given.layer)).ok_or(Overflow)?;
        // A step has the same room each time, so that it is taken in the same way.
        let limits = Limits {
            settings,
            stop,
            room: settings.memory / 2,
            end: usize::MAX,
            nanos: f64::INFINITY,
        };
        let Checkpoint { mut at, mut layer, pacer } = given.clone();
        let (mut kept, mut used, mut middle) = (Vec::new(), 0, None);
        self.stepper.pacer = pacer;
        while at < end {
            if at >= (given.at + end).div_ceil(2) && middle.is_none() {
                middle = Some(Checkpoint {
                    at,
                    layer: layer.clone(),
                    pacer: self.stepper.pacer.clone(),
                });
            }
            if used > room / 2 {
                // Too long to keep, so each half takes its turn.
                kept = Vec::new();
                if let Some(middle) = middle {
                    let at = middle.at;
                    drop(layer);
                    self.reverse(middle, end, room, visit)?;
                    return self.reverse(given, at, room, visit);
                }
            }
            let (counts, mut trace) = (layer[0].tally.clone(), Trace::default());
            let next =
                self.stepper.advance(program, (at, &mut layer), &limits, Some(&mut trace))?;
            used += counts.bytes() + trace.bytes();
            kept.push((at, counts, trace));
            at = next;
        }
        let total = || if layer[0].len == 0 { Value::ZERO } else { layer[0].tally.get(0) };
        if self.total.get_or_insert_with(total).is_zero() {
            return Ok(());
        }
        kept.iter().rev().for_each(|(at, counts, trace)| visit(*at, counts, trace));
        // A long block may have passed the middle and the end at once.
        let reached = kept.first().map_or(given.at, |first| first.0);
        drop((kept, layer));
        if reached > given.at { self.reverse(given, reached, room, visit) } else { Ok(()) }
    }
}

/// The sum over all paths. Unless that is zero, it visits the steps. `None` if even a few layers do
/// not fit in memory, or the run is stopped.
fn reverse(
    program: &Program,
    settings: &Settings,
    stop: &Stop,
    visit: &mut Visitor,
) -> Option<Value> {
    let mut reversal =
        Reversal { program, settings, stop, stepper: Stepper::default(), total: None };
    let first = Checkpoint { at: 0, layer: first_layer(program), pacer: Pacer::default() };
    // The hidden steps at the end are taken as one.
    let end = program.steps.len().min(program.counted_end + 1);
    reversal.reverse(first, end, settings.memory, visit).ok()?;
    reversal.total
}

/// The options behind a move of the step at `at`, unless that is hidden.
fn points(program: &Program, at: usize, choice: usize) -> impl Iterator<Item = Point> {
    let step = &program.steps[at];
    let options = step.options.chunks(step.vars.len()).nth(choice).filter(|_| !step.is_hidden);
    step.vars.iter().copied().zip(options.unwrap_or_default().iter().copied())
}

/// The engine's variable that an option is about, with the values that it stands for.
fn meaning(network: &Network, (var, option): Point) -> Option<(VarId, Vec<i64>)> {
    let own = network.var(var);
    let values = own
        .twins
        .get(option as usize)
        .cloned()
        .unwrap_or_else(|| vec![own.values[option as usize]]);
    match own.source {
        Source::Whole(var) | Source::Digit { var, .. } => Some((var, values)),
        Source::Taker { ref items, value } => {
            let item = items.get(usize::try_from(values[0]).ok()?)?;
            Some((item.var, vec![item.inverse(value)]))
        }
        Source::Auxiliary => None,
    }
}

/// The sum over the paths through each move of the steps that are wanted.
struct Flows {
    /// By step, and then by move. A step that is not wanted has none.
    sums: Vec<Vec<Number>>,
    /// In exact arithmetic, the first move has whatever the others leave.
    skips_first: bool,
}

impl Flows {
    /// Goes back over a step's edges. `counts` and the result are by parent, and `later` by child.
    fn step(
        &mut self,
        at: usize,
        [counts, later]: [&Tally; 2],
        edges: &[Edge],
        labels: &[Label],
    ) -> Tally {
        let sums = &mut self.sums[at];
        if sums.len() > usize::from(self.skips_first) {
            let is_needed =
                |edge: &&Edge| !self.skips_first || labels[edge.label as usize].choice > 0;
            let flows =
                Tally::flows([counts, later], edges.iter().filter(is_needed), labels, sums.len());
            sums.iter_mut().enumerate().for_each(|(at, sum)| *sum += flows.get(at).number());
        }
        let back =
            edges.iter().map(|edge| Edge { parent: edge.child, child: edge.parent, ..*edge });
        follow(later, &back.collect::<Vec<_>>(), labels, counts.len())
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
                        at + step,
                        [before, &after],
                        &class.edges[step],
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
) -> Option<Answer> {
    let is_wanted = |&var: &u32| match network.var(var).source {
        Source::Whole(var) => question.wants(var),
        Source::Taker { .. } => true,
        Source::Digit { .. } | Source::Auxiliary => false,
    };
    let sums = program.steps.iter().map(|step| {
        let is_wanted = step.vars.iter().any(is_wanted) && !step.is_hidden;
        vec![Number::ZERO; if is_wanted { step.labels.len() } else { 0 }]
    });
    let mut flows = Flows { sums: sums.collect(), skips_first: !program.shape.is_float };
    let mut later = Tally::one(program.shape);
    let total = reverse(program, settings, stop, &mut |at, counts, trace| {
        later = match &trace.block {
            Some(block) => flows.block(at, [counts, &later], block),
            None => flows.step(at, [counts, &later], &trace.edges, &trace.labels),
        };
    })?;
    let mut marginals = Marginals::default();
    for (at, sums) in flows.sums.iter_mut().enumerate().filter(|own| !own.1.is_empty()) {
        if flows.skips_first {
            let mut others = Number::ZERO;
            sums.iter().for_each(|sum| others += sum);
            sums[0] = total.number().minus(&others)?;
        }
        for (choice, flow) in sums.iter().enumerate().filter(|flow| !flow.1.is_zero()) {
            let own = points(program, at, choice).filter(|point| is_wanted(&point.0));
            for (var, values) in own.filter_map(|point| meaning(network, point)) {
                // The values of one option weigh the same.
                let each = flow.divided(&values.len().into());
                values
                    .into_iter()
                    .for_each(|value| *marginals.entry((var, value)).or_default() += &each);
            }
        }
    }
    Some(Answer { total, marginals })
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
        at: usize,
        counts: &Tally,
        edges: &[Edge],
        labels: &[Label],
        walkers: &mut [Walker],
    ) {
        let mut arriving: HashMap<u32, Vec<&Edge>> =
            walkers.iter().map(|own| (own.state, vec![])).collect();
        edges.iter().for_each(|edge| {
            arriving.get_mut(&edge.child).into_iter().for_each(|own| own.push(edge))
        });
        let term = |edge: &&Edge| {
            let mut term = counts.get(edge.parent as usize);
            term.multiply(
                &labels[edge.label as usize].value(self.program.shape.algebra),
                self.stop,
            );
            term
        };
        let mut urns = HashMap::default();
        for Walker { state, path } in walkers {
            let edge = match &arriving[state][..] {
                [only] => only,
                edges => {
                    let urn = || Urn::new(&edges.iter().map(term).collect::<Vec<_>>());
                    edges[urns.entry(*state).or_insert_with(urn).draw(self.rng)]
                }
            };
            path.extend(points(self.program, at, labels[edge.label as usize].choice as usize));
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
                    self.step(at + step, before, &class.edges[step], &block.labels[step], walkers);
                }
                walkers.iter_mut().for_each(|own| own.state = inputs[own.state as usize]);
            }
        }
    }
}

/// The sum over all paths from the first layer to the last, and so many samples of them, as their
/// options. The samples mean nothing if the sum is zero.
pub(super) fn paths(
    program: &Program,
    count: usize,
    settings: &Settings,
    stop: &Stop,
    rng: &mut Rng,
) -> Option<(Value, Vec<Vec<Point>>)> {
    let (mut walkers, mut drawer) = (vec![Walker::default(); count], Drawer { program, stop, rng });
    let total = reverse(program, settings, stop, &mut |at, counts, trace| match &trace.block {
        Some(block) => drawer.block(at, counts, block, &mut walkers),
        None => drawer.step(at, counts, &trace.edges, &trace.labels, &mut walkers),
    })?;
    // A block has sorted them.
    rng.shuffle(&mut walkers);
    Some((total, walkers.into_iter().map(|walker| walker.path).collect()))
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
        let Some((var, values)) = meaning(network, point) else { continue };
        match network.var(point.0).source {
            Source::Digit { base, place, .. } => {
                let value = wide.entry(var).or_insert(base);
                *value = value.wrapping_add(values[rng.usize(..values.len())] << place);
            }
            _ => choices.push((var, values)),
        }
    }
    choices.extend(wide.into_iter().map(|(var, value)| (var, vec![value])));
    // Propagation takes a pool's used values away, and leaves the others alike.
    choices.sort_by_key(|choice| choice.1.len() > 1);
    choices.into_iter().all(|(var, mut values)| {
        values.retain(|&value| engine.store.contains(var, value));
        rng.choice(values).is_some_and(|value| engine.descend(|store| store.fix(var, value)))
    })
}
