//! A machine unrolled over its items, and minimised: a wide constraint as a chain of narrow ones.

use crate::engine::{Memory, Reading};
use crate::methods::bid::Refusal;
use crate::store::{Store, VarId};
use foldhash::HashMap;

/// The most arcs that may leave one layer of states.
const MOST_ARCS: f64 = (1 << 20) as f64;
const DEAD: u32 = u32::MAX;

/// It has one state before its first link, and one after its last.
pub(super) struct Chain {
    pub(super) links: Vec<Link>,
}

pub(super) struct Link {
    pub(super) var: VarId,
    /// The state before, the place of the variable's value, and the state after.
    pub(super) arcs: Vec<[u32; 3]>,
    pub(super) states_after: usize,
}

/// For each state, the next state for each of a variable's values.
struct Layer {
    var: VarId,
    values: usize,
    targets: Vec<u32>,
}

impl Chain {
    /// `None` if the machine accepts nothing. `afford` is asked before so many arcs are tried.
    pub(super) fn new(
        reading: &Reading,
        store: &Store,
        mut afford: impl FnMut(f64) -> Result<(), Refusal>,
    ) -> Result<Option<Self>, Refusal> {
        let Reading { items, machine } = reading;
        let (mut states, mut layers, mut start) = (vec![machine.start()], Vec::new(), 0);
        while let Some(var) = items[start..].iter().map(|x| x.var).find(|&x| !store.is_fixed(x)) {
            let joined = items[start..].iter().take_while(|x| x.var == var || store.is_fixed(**x));
            let places = start..start + joined.count();
            start = places.end;
            let arcs = states.len() as f64 * store.size(var) as f64;
            if arcs > MOST_ARCS {
                return Err("a sum or an automaton has too many states".into());
            }
            afford(arcs * (2 + places.len()) as f64)?;
            let read = |memory: Memory, value: i64| {
                places.clone().try_fold(memory, |memory, at| {
                    let item = items[at];
                    let own = if item.var == var { item.of(value) } else { store.min(item) };
                    machine.read(memory, at, own)
                })
            };
            let (mut numbers, mut targets) = (HashMap::default(), Vec::new());
            for memory in std::mem::take(&mut states) {
                targets.extend(store.values(var).map(|value| {
                    let Some(next) = read(memory, value) else { return DEAD };
                    *numbers.entry(next).or_insert_with(|| {
                        states.push(next);
                        states.len() as u32 - 1
                    })
                }));
            }
            layers.push(Layer { var, values: store.size(var) as usize, targets });
        }
        if layers.is_empty() {
            return Ok(reading.holds(|var| store.min(var)).then(|| Self { links: Vec::new() }));
        }
        let ends = states.iter().map(|&memory| if machine.accepts(memory) { 0 } else { DEAD });
        Ok(Self::minimised(layers, ends.collect()))
    }

    /// Merges the states that have the same future, from the last layer back. `classes` has the new
    /// number of each state after it.
    fn minimised(layers: Vec<Layer>, mut classes: Vec<u32>) -> Option<Self> {
        let (mut links, mut states_after) = (Vec::new(), 1);
        for Layer { var, values, mut targets } in layers.into_iter().rev() {
            for target in targets.iter_mut().filter(|target| **target != DEAD) {
                *target = classes[*target as usize];
            }
            let (mut numbers, mut arcs) = (HashMap::default(), Vec::new());
            classes.clear();
            for future in targets.chunks(values) {
                if future.iter().all(|&target| target == DEAD) {
                    classes.push(DEAD);
                    continue;
                }
                let new = numbers.len() as u32;
                classes.push(*numbers.entry(future).or_insert_with(|| {
                    let live = (0..).zip(future).filter(|arc| *arc.1 != DEAD);
                    arcs.extend(live.map(|(digit, &target)| [new, digit, target]));
                    new
                }));
            }
            links.push(Link { var, arcs, states_after });
            states_after = numbers.len();
        }
        links.reverse();
        (states_after > 0).then_some(Self { links })
    }
}
