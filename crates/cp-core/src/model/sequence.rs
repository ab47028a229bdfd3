//! An automaton from a step closure: the states that the items' domains can reach, breadth first.

use super::expr::exprs;
use super::{Automaton, Constraint, Expr, Goal};
use crate::Domain;
use foldhash::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

const MOST_STATES: usize = 100_000;
/// The most pairs of a state and a value.
const MOST_STEPS: u128 = 4_000_000;

/// Builds the automaton for items with these domains, or says why it cannot.
pub(crate) type Explorer = dyn Fn(&[Domain]) -> Result<Automaton, String> + Send + Sync;

/// The items, read in order from the state `start`, lead to a state that `accept` takes. `step`
/// gives the state after one more value, or `None` if that value is not allowed there.
///
/// It is posted as an [`automaton`](super::automaton) over the states that the items' declared
/// domains can reach, so it prints, reads back and is counted as one. More than 100,000 states, or
/// 4,000,000 pairs of a state and a value, are refused.
///
/// ```
/// use cp_core::{Model, sequence};
/// let mut model = Model::new();
/// let bits = model.vars("Bs", 5, 0..=1);
/// let no_two_ones = |&last: &i64, bit| (last + bit < 2).then_some(bit);
/// model.post(sequence(&bits, 0, no_two_ones, |_| true));
/// assert_eq!(model.count()?, 13);
/// # Ok::<(), cp_core::Error>(())
/// ```
pub fn sequence<S: Clone + Eq + Hash + Send + Sync + 'static>(
    items: impl IntoIterator<Item: Into<Expr>>,
    start: S,
    step: impl Fn(&S, i64) -> Option<S> + Send + Sync + 'static,
    accept: impl Fn(&S) -> bool + Send + Sync + 'static,
) -> Constraint {
    let explorer = move |domains: &[Domain]| explore(domains, &start, &step, &accept);
    Constraint::new(Goal::Sequence(exprs(items), Arc::new(explorer)))
}

fn explore<S: Clone + Eq + Hash>(
    domains: &[Domain],
    start: &S,
    step: impl Fn(&S, i64) -> Option<S>,
    accept: impl Fn(&S) -> bool,
) -> Result<Automaton, String> {
    let (mut states, mut numbers) = (vec![start.clone()], HashMap::default());
    numbers.insert(start.clone(), 0);
    let mut steps = HashMap::<(usize, i64), Option<usize>>::default();
    // The states that can come before this item, and whether the last item left them the same.
    let (mut layer, mut is_steady) = (vec![0], false);
    for (place, domain) in domains.iter().enumerate() {
        if is_steady && *domain == domains[place - 1] {
            continue;
        } else if !domain.is_bounded() {
            return Err(format!("item {} of sequence needs a finite declared domain", place + 1));
        }
        let too_many = |what: String| {
            let advice = "keep in a state only what later items depend on";
            Err(format!("sequence has more than {what} by item {}: {advice}", place + 1))
        };
        let mut next = HashSet::default();
        for &from in &layer {
            if domain.size().max(steps.len() as u128) > MOST_STEPS {
                return too_many(format!("{MOST_STEPS} pairs of a state and a value"));
            }
            for value in domain.values() {
                next.extend(*steps.entry((from, value)).or_insert_with(|| {
                    let state = step(&states[from], value)?;
                    Some(*numbers.entry(state).or_insert_with_key(|state| {
                        states.push(state.clone());
                        states.len() - 1
                    }))
                }));
                if states.len() > MOST_STATES {
                    return too_many(format!("{MOST_STATES} states"));
                }
            }
        }
        let mut next = Vec::from_iter(next);
        next.sort_unstable();
        is_steady = next == layer;
        layer = next;
    }
    let name = |state: usize| format!("s{state}");
    let mut arcs = Vec::from_iter(steps.into_iter().filter_map(|(from, to)| Some((from, to?))));
    arcs.sort_unstable();
    let sinks = layer.into_iter().filter(|&state| accept(&states[state]));
    let ends = sinks.map(name).fold(Automaton::new().source(name(0)), Automaton::sink);
    Ok(arcs.into_iter().fold(ends, |all, ((from, value), to)| all.arc(name(from), value, name(to))))
}
