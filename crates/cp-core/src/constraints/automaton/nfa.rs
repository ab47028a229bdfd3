//! An automaton in the form that filtering reads, with equivalent states merged.

use crate::Automaton;
use crate::constraints::support::Alphabet;
use foldhash::HashMap;

/// Merging is given up after reading about this many arcs. It only helps the cache.
const MERGING_EFFORT: usize = 1 << 20;

/// The arcs from one state to `target` whose symbols lie on one page of the alphabet.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arcs {
    pub(super) target: u32,
    pub(super) page: u32,
    pub(super) symbols: u64,
}

pub(super) struct Nfa {
    pub(super) alphabet: Alphabet,
    /// By state.
    pub(super) arcs: Vec<Vec<Arcs>>,
    pub(super) sources: Vec<u32>,
    pub(super) sinks: Vec<u32>,
}

impl Nfa {
    pub(super) fn new(automaton: &Automaton) -> Self {
        let (class_of, classes) = equivalence_classes(automaton);
        let class = |state: u32| class_of[state as usize];
        let alphabet = Alphabet::new(automaton.arcs.iter().map(|arc| arc.1));
        let mut arcs = vec![Vec::new(); classes];
        for &(from, symbol, to) in &automaton.arcs {
            let (page, bit) = alphabet.place(symbol);
            let arc = Arcs { target: class(to), page: page as u32, symbols: 1 << bit };
            arcs[class(from) as usize].push(arc);
        }
        for list in &mut arcs {
            list.sort_unstable_by_key(|arcs| (arcs.target, arcs.page));
            list.dedup_by(|next, kept| {
                let is_same = (next.target, next.page) == (kept.target, kept.page);
                kept.symbols |= if is_same { next.symbols } else { 0 };
                is_same
            });
        }
        let classes = |states: &[u32]| states.iter().map(|&state| class(state)).collect();
        Self {
            alphabet,
            arcs,
            sources: classes(&automaton.sources),
            sinks: classes(&automaton.sinks),
        }
    }
}

/// Each state's class, and how many there are. The states of a class accept the same words.
///
/// This is Moore's refinement, which is also sound for a nondeterministic automaton.
fn equivalence_classes(automaton: &Automaton) -> (Vec<u32>, usize) {
    let states = automaton.states.len();
    let mut class_of = vec![0; states];
    automaton.sinks.iter().for_each(|&sink| class_of[sink as usize] = 1);
    let mut classes = 0;
    for _ in 0..MERGING_EFFORT / (automaton.arcs.len() + states + 1) {
        let mut moves = vec![Vec::new(); states];
        for &(from, symbol, to) in &automaton.arcs {
            moves[from as usize].push((symbol, class_of[to as usize]));
        }
        let mut numbers = HashMap::default();
        for (class, mut moves) in class_of.iter_mut().zip(moves) {
            moves.sort_unstable();
            moves.dedup();
            let next = numbers.len() as u32;
            *class = *numbers.entry((*class, moves)).or_insert(next);
        }
        if std::mem::replace(&mut classes, numbers.len()) == numbers.len() {
            return (class_of, classes);
        }
    }
    ((0..states as u32).collect(), states)
}
