//! Going back over the layers: for every marginal at once, and for samples.

use super::layer::{Layer, Overflow, Trace, bytes};
use super::network::{Network, Point, Source};
use super::pass::{Limits, Stepper, first_layer};
use super::program::Program;
use crate::algebra::{Answer, Edge, Label, Marginals, Number, Question, Tally, Urn, Value};
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::store::VarId;
use fastrand::Rng;
use foldhash::HashMap;
use std::collections::BTreeMap;

/// Takes a step's place, the counts of the states before it, and its edges.
type Visitor<'a> = dyn FnMut(usize, &Tally, &Trace) + 'a;

/// Shows the steps from last to first. Layers that do not all fit in memory are made again from a
/// checkpoint, as in reverse-mode differentiation.
struct Reversal<'a> {
    program: &'a Program,
    settings: &'a Settings,
    stop: &'a Stop,
    stepper: Stepper,
}

impl Reversal<'_> {
    fn advance(
        &mut self,
        at: usize,
        layer: &mut Layer,
        room: usize,
    ) -> Result<(usize, Trace), Overflow> {
        let limits = Limits {
            settings: self.settings,
            stop: self.stop,
            room,
            end: usize::MAX,
            nanos: f64::INFINITY,
        };
        let mut trace = Trace::default();
        let next = self.stepper.advance(self.program, (at, layer), &limits, Some(&mut trace))?;
        Ok((next, trace))
    }

    /// Visits the steps from before `end` back to `start`, whose layer is given.
    fn reverse(
        &mut self,
        (start, given): (usize, Layer),
        end: usize,
        room: usize,
        visit: &mut Visitor,
    ) -> Result<(), Overflow> {
        let room = room.checked_sub(bytes(&given)).ok_or(Overflow)?;
        let (mut at, mut layer) = (start, given.clone());
        let (mut kept, mut used, mut middle) = (Vec::new(), 0, None);
        while at < end {
            if at >= (start + end).div_ceil(2) && middle.is_none() {
                middle = Some((at, layer.clone()));
            }
            if used > room / 2 {
                // Too long to keep, so each half takes its turn.
                kept = Vec::new();
                if let Some(middle) = middle {
                    let at = middle.0;
                    self.reverse(middle, end, room, visit)?;
                    return self.reverse((start, given), at, room, visit);
                }
            }
            let counts = layer[0].tally.clone();
            let (next, trace) = self.advance(at, &mut layer, room / 2)?;
            used += counts.bytes() + trace.bytes();
            kept.push((at, counts, trace));
            at = next;
        }
        (kept.first().is_none_or(|first| first.0 == start)).then_some(()).ok_or(Overflow)?;
        kept.iter().rev().for_each(|(at, counts, trace)| visit(*at, counts, trace));
        Ok(())
    }
}

/// `None` if even a few layers do not fit in memory, or the run is stopped.
fn reverse(program: &Program, settings: &Settings, stop: &Stop, visit: &mut Visitor) -> Option<()> {
    let mut reversal = Reversal { program, settings, stop, stepper: Stepper::default() };
    // The hidden steps at the end are taken as one.
    let end = program.steps.len().min(program.counted_end + 1);
    reversal.reverse((0, first_layer(program)), end, settings.memory, visit).ok()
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

/// The sum over all paths, and over those through each value of the variables that are wanted.
pub(super) fn marginals(
    network: &Network,
    program: &Program,
    question: &Question,
    settings: &Settings,
    stop: &Stop,
) -> Option<Answer> {
    let (mut later, mut marginals) = (Tally::one(program.shape), Marginals::default());
    let mut total = None::<Number>;
    let is_wanted = |&var: &u32| match network.var(var).source {
        Source::Whole(var) => question.wants(var),
        Source::Taker { .. } => true,
        Source::Digit { .. } | Source::Auxiliary => false,
    };
    reverse(program, settings, stop, &mut |at, counts, Trace { edges, labels }| {
        let step = &program.steps[at];
        if step.vars.iter().any(is_wanted) && !step.is_hidden {
            // Once an exact total is known, the first move has whatever the others leave.
            let rest = total.clone().filter(|_| !program.shape.is_float);
            let is_needed = |edge: &&Edge| rest.is_none() || labels[edge.label as usize].choice > 0;
            let flows = Tally::flows(
                [counts, &later],
                edges.iter().filter(is_needed),
                labels,
                step.labels.len(),
            );
            let mut flows: Vec<_> =
                (0..flows.len()).map(|at| flows.get(at).number().clone()).collect();
            let mut sum = Number::ZERO;
            flows.iter().for_each(|flow| sum += flow);
            match rest.and_then(|total| total.minus(&sum)) {
                Some(rest) => flows[0] = rest,
                None => total = Some(sum),
            }
            for (choice, flow) in flows.iter().enumerate().filter(|flow| !flow.1.is_zero()) {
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
        let back =
            edges.iter().map(|edge| Edge { parent: edge.child, child: edge.parent, ..*edge });
        let mut earlier = Tally::zeros(later.shape, counts.len());
        let is_plain = labels.iter().all(Label::is_plain);
        earlier.add(&later, &back.collect::<Vec<_>>(), (!is_plain).then_some(labels));
        later = earlier;
    })?;
    Some(Answer { total: later.get(0), marginals })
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
    let (mut states, mut paths, mut total) = (vec![0; count], vec![Vec::new(); count], None);
    reverse(program, settings, stop, &mut |at, counts, Trace { edges, labels }| {
        let mut arriving: HashMap<u32, Vec<&Edge>> =
            states.iter().map(|&at| (at, vec![])).collect();
        edges.iter().for_each(|edge| {
            arriving.get_mut(&edge.child).into_iter().for_each(|own| own.push(edge))
        });
        let terms = |edges: &[&Edge]| {
            let term = |edge: &&Edge| {
                let mut term = counts.get(edge.parent as usize);
                term.multiply(&labels[edge.label as usize].value(program.shape.algebra), stop);
                term
            };
            edges.iter().map(term).collect::<Vec<_>>()
        };
        let total = total.get_or_insert_with(|| Value::sum_of(&terms(&arriving[&0]), stop));
        let mut urns = HashMap::default();
        for (state, path) in states.iter_mut().zip(&mut paths).filter(|_| !total.is_zero()) {
            let edges = &arriving[state];
            let edge =
                edges[urns.entry(*state).or_insert_with(|| Urn::new(&terms(edges))).draw(rng)];
            path.extend(points(program, at, labels[edge.label as usize].choice as usize));
            *state = edge.parent;
        }
    })?;
    Some((total.unwrap_or(Value::ONE), paths))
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
