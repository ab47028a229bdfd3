//! Going back over the layers: for every marginal at once, and for uniform samples.

use super::layer::{Layer, Overflow, Trace};
use super::network::{Network, Point, Source};
use super::pass::{Limits, Stepper, bytes, first_layer};
use super::program::Program;
use super::tally::{Edge, Tally, multiply_add, number};
use crate::Count;
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::store::VarId;
use fastrand::Rng;
use num_bigint::BigUint;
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
        let limits =
            Limits { settings: self.settings, stop: self.stop, room, nanos: f64::INFINITY };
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

/// How many solutions have each value of each variable that is not hidden.
pub(super) fn marginals(
    network: &Network,
    program: &Program,
    settings: &Settings,
    stop: &Stop,
) -> Option<BTreeMap<(VarId, i64), Count>> {
    let (mut later, mut marginals) = (Tally::one(), BTreeMap::<_, Count>::new());
    let mut total = None;
    reverse(program, settings, stop, &mut |at, counts, Trace { edges, labels }| {
        // A move is in as many solutions as lead to its parent, times those that go on from its child.
        let limbs = counts.limbs + later.limbs + 3;
        let mut masses = vec![vec![0; limbs]; program.steps[at].labels.len()];
        let mut weighted = vec![0; later.limbs + 1];
        // Once the total is known, the first move has whatever the others leave.
        let skipped = total.is_some().then_some(0);
        for edge in edges.iter().filter(|edge| Some(labels[edge.label as usize].choice) != skipped)
        {
            let label = labels[edge.label as usize];
            weighted.fill(0);
            weighted[later.limbs] = multiply_add(
                &mut weighted[..later.limbs],
                later.limbs_of(edge.child as usize, 0),
                label.weight,
            );
            for (place, &limb) in counts.limbs_of(edge.parent as usize, 0).iter().enumerate() {
                let (low, high) =
                    masses[label.choice as usize][place..].split_at_mut(weighted.len());
                let mut carry = multiply_add(low, &weighted, limb);
                for limb in high {
                    if carry == 0 {
                        break;
                    }
                    let overflows;
                    (*limb, overflows) = limb.overflowing_add(carry);
                    carry = overflows.into();
                }
            }
        }
        let mut masses: Vec<BigUint> = masses.iter().map(|mass| number(mass)).collect();
        let sum: BigUint = masses.iter().sum();
        masses[0] += &*total.get_or_insert_with(|| sum.clone()) - sum;
        for (choice, mass) in masses.into_iter().enumerate().filter(|mass| mass.1 != BigUint::ZERO)
        {
            for (var, values) in
                points(program, at, choice).filter_map(|point| meaning(network, point))
            {
                let each = Count::from_big(&mass / values.len());
                values
                    .into_iter()
                    .for_each(|value| *marginals.entry((var, value)).or_default() += &each);
            }
        }
        let mut earlier = Tally::default();
        earlier.reset(later.limbs, 1);
        earlier.resize(counts.states());
        let back: Vec<_> = edges
            .iter()
            .map(|edge| Edge { parent: edge.child, child: edge.parent, ..*edge })
            .collect();
        let is_plain = labels.iter().all(|label| label.weight == 1);
        earlier.add(&later, 1, &back, (!is_plain).then_some(labels));
        later = earlier;
    })?;
    Some(marginals)
}

/// So many paths from the first layer to the last, each as likely as its weight, as their options.
pub(super) fn paths(
    program: &Program,
    (count, total): (usize, &Count),
    settings: &Settings,
    stop: &Stop,
    rng: &mut Rng,
) -> Option<Vec<Vec<Point>>> {
    // Each path's state, and its rank among the ways to reach that.
    let ranks = (0..count).map(|_| Some((0, total.random_below(rng)?.into_big())));
    let mut walkers: Vec<(u32, BigUint)> = ranks.collect::<Option<_>>()?;
    let mut paths = vec![Vec::new(); count];
    reverse(program, settings, stop, &mut |at, counts, Trace { edges, labels }| {
        let mut waiting = foldhash::HashMap::<u32, Vec<usize>>::default();
        walkers
            .iter()
            .enumerate()
            .for_each(|(walker, own)| waiting.entry(own.0).or_default().push(walker));
        for edge in edges {
            let (Some(here), label) = (waiting.get_mut(&edge.child), labels[edge.label as usize])
            else {
                continue;
            };
            let mass = number(counts.limbs_of(edge.parent as usize, 0)) * label.weight;
            here.retain(|&walker| {
                let (state, rank) = &mut walkers[walker];
                if *rank >= mass {
                    *rank -= &mass;
                    return true;
                }
                (*state, *rank) = (edge.parent, &*rank / label.weight);
                paths[walker].extend(points(program, at, label.choice as usize));
                false
            });
        }
    })?;
    Some(paths)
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
