//! An automaton accepts the items: filtering on its layered graph, as in Pesant's `regular`.
//!
//! Layer i holds the states that some accepting run is in after reading i items. Only the steps
//! whose item or layers have changed are revised.

mod dfa;
mod nfa;

pub(crate) use dfa::Dfa;

use super::support::{FirstRun, state_at_rest, width_of, write_if_fixed};
use crate::Automaton;
use crate::base::{Key, Stop};
use crate::engine::{Filter, Flat, Form, Global, Outcome, Reading, Setup, Signature, State};
use crate::store::{Cell, Event, Failed, Scratch, Store, VarId, View, ones};
use nfa::Nfa;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// In place of an item's size: its step must be revised.
const STALE: i64 = 0;
/// The arcs that the subset construction may follow, beside the automaton's own.
const MOST_SUBSET_ARCS: usize = 1 << 17;
const POLL_INTERVAL: usize = 1 << 10;

struct Layers {
    items: Vec<View>,
    nfa: Nfa,
    /// How many words a layer takes.
    words: usize,
    states: Cell,
    /// For each step, its item's size when it was last revised. It is negated if the step is
    /// total: if each of its states can read each of its symbols.
    sizes: Cell,
    first_run: FirstRun,
    work: Scratch,
    at_rest: State,
}

/// Working sets for one step: one word each where that is enough, so that they stay in registers.
#[derive(Default)]
struct Work<Words> {
    reached: Words,
    symbols: Words,
    used: Words,
}

pub(crate) fn automaton(items: Vec<View>, automaton: Arc<Automaton>) -> Flat {
    Flat::global(items, Regular { automaton, dfa: OnceLock::new() })
}

struct Regular {
    automaton: Arc<Automaton>,
    /// Made when a form is first wanted, unless it is too large.
    dfa: OnceLock<Option<Arc<Dfa>>>,
}

impl Global for Regular {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        self.automaton.accepts(values)
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(4 + items * self.automaton.arcs.len())
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        build(items, &self.automaton, setup)
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        let room = MOST_SUBSET_ARCS + self.automaton.arcs.len();
        match self.dfa.get_or_init(|| Dfa::new(&self.automaton, room).map(Arc::new)) {
            Some(dfa) => {
                Form::Machines(vec![Reading { items: items.to_vec(), machine: dfa.clone() }])
            }
            None => Form::Opaque(items.to_vec(), Signature::by_address(&*self.automaton)),
        }
    }
}

fn build(items: &[View], automaton: &Automaton, setup: &mut Setup) -> Box<dyn Filter> {
    setup.watch_all(items, Event::Any);
    let (store, nfa) = (&mut *setup.store, Nfa::new(automaton));
    let words = nfa.arcs.len().div_ceil(64).max(1);
    let set_of = |states: &[u32]| {
        let mut set = vec![0_i64; words];
        states.iter().for_each(|&state| set[state as usize / 64] |= 1 << (state % 64));
        set
    };
    let mut layers = set_of(&Vec::from_iter(0..nfa.arcs.len() as u32)).repeat(items.len() + 1);
    layers[..words].copy_from_slice(&set_of(&nfa.sources));
    let last = &mut layers[items.len() * words..];
    last.iter_mut().zip(set_of(&nfa.sinks)).for_each(|(word, sinks)| *word &= sinks);
    Box::new(Layers {
        items: items.to_vec(),
        nfa,
        words,
        states: store.add_cells(layers),
        sizes: store.add_cells(items.iter().map(|_| STALE)),
        first_run: FirstRun::new(store),
        work: store.add_scratch(),
        at_rest: state_at_rest(store, items.iter().copied()),
    })
}

impl Layers {
    #[inline]
    fn layer(&self, store: &Store, layer: usize) -> impl Iterator<Item = u64> {
        (0..self.words)
            .map(move |word| store.cell(self.states.at(layer * self.words + word)) as u64)
    }

    /// Keeps the states and symbols of one step that lie on one of its arcs. Returns whether the
    /// layer before it, and the one after, lost a state.
    #[inline(always)]
    fn revise<Words: AsMut<[u64]>>(
        &self,
        store: &mut Store,
        step: usize,
        work: &mut Work<Words>,
    ) -> Result<(bool, bool), Failed> {
        let (reached, symbols, used) =
            (work.reached.as_mut(), work.symbols.as_mut(), work.used.as_mut());
        let (item, pages) = (self.items[step], &self.nfa.alphabet.pages);
        let (from, to) =
            (self.states.at(step * reached.len()), self.states.at((step + 1) * reached.len()));
        for (symbols, page) in symbols.iter_mut().zip(pages) {
            *symbols = page.window(store, item).bits(store);
        }
        reached.fill(0);
        used.fill(0);
        let (mut lost_before, mut lost_after, mut read_by_all) = (false, false, u64::MAX);
        for word in 0..reached.len() {
            let mut states = store.cell(from.at(word)) as u64;
            for bit in ones(states) {
                let mut read = 0;
                for arcs in &self.nfa.arcs[word * 64 + bit] {
                    let (target_word, target_bit) = (arcs.target as usize / 64, arcs.target % 64);
                    let is_open = store.cell(to.at(target_word)) as u64 >> target_bit & 1;
                    let hits = arcs.symbols & symbols[arcs.page as usize] & is_open.wrapping_neg();
                    used[arcs.page as usize] |= hits;
                    reached[target_word] |= u64::from(hits != 0) << target_bit;
                    read |= hits;
                }
                if read == 0 {
                    states &= !(1 << bit);
                    lost_before = true;
                } else {
                    read_by_all &= read;
                }
            }
            store.set_cell(from.at(word), states as i64);
        }
        for (word, &reached) in reached.iter().enumerate() {
            lost_after |= store.cell(to.at(word)) as u64 != reached;
            store.set_cell(to.at(word), reached as i64);
        }
        let mut size = 0;
        for ((&symbols, &used), page) in symbols.iter().zip(&*used).zip(pages) {
            size += i64::from(used.count_ones());
            if symbols != used {
                page.window(store, item).remove(store, symbols & !used)?;
            }
        }
        let is_total = size == 1 || *used == [read_by_all];
        store.set_cell(self.sizes.at(step), if is_total { -size } else { size });
        Ok((lost_before, lost_after))
    }

    #[inline(always)]
    fn filter<Words: AsMut<[u64]>>(&self, store: &mut Store, work: &mut Work<Words>) -> Outcome {
        let (mut carry, mut stale) = (false, 0..0);
        for (step, &item) in self.items.iter().enumerate() {
            let known = store.cell(self.sizes.at(step)).unsigned_abs();
            if carry || (known != 1 && known != store.size(item)) {
                // One run over a long list and a large automaton can take seconds.
                if step % POLL_INTERVAL == POLL_INTERVAL - 1 && store.stop.poll() {
                    return Err(Failed);
                }
                let lost_before;
                (lost_before, carry) = self.revise(store, step, work)?;
                if lost_before && step > 0 {
                    store.set_cell(self.sizes.at(step - 1), STALE);
                    stale = if stale.is_empty() { step - 1 } else { stale.start }..step;
                }
            }
        }
        carry = false;
        for step in (0..stale.end).rev() {
            if carry || store.cell(self.sizes.at(step)) == STALE {
                carry = self.revise(store, step, work)?.0;
            } else if step < stale.start {
                break;
            }
        }
        let all_total = (0..self.items.len()).rev().all(|step| store.cell(self.sizes.at(step)) < 0);
        Ok(if all_total { State::Entailed } else { self.at_rest })
    }

    fn has_one_state(&self, store: &Store, layer: usize) -> bool {
        self.layer(store, layer).map(u64::count_ones).sum::<u32>() == 1
    }

    fn write_layer(&self, store: &Store, layer: usize, key: &mut Key) {
        let states = self.nfa.arcs.len();
        if states <= 64 {
            return self.layer(store, layer).for_each(|set| key.bits(set, states as u32));
        }
        for (word, set) in self.layer(store, layer).enumerate() {
            ones(set).for_each(|bit| key.bits((word * 64 + bit) as u64, width_of(states)));
        }
        key.bits(states as u64, width_of(states));
    }

    /// What a run of fixed items demands of the free ones on either side.
    fn write_fixed_run(&self, store: &Store, run: Range<usize>, key: &mut Key) {
        let (follows_free, precedes_free) = (run.start > 0, run.end < self.items.len());
        if follows_free {
            self.write_layer(store, run.start, key);
        }
        if precedes_free {
            self.write_layer(store, run.end, key);
        }
        // With several states at both ends, it also matters which leads to which.
        if follows_free
            && precedes_free
            && !self.has_one_state(store, run.start)
            && !self.has_one_state(store, run.end)
        {
            self.items[run].iter().for_each(|&item| write_if_fixed(store, item, key));
        }
    }
}

impl Filter for Layers {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let alphabet = &self.nfa.alphabet;
        if self.first_run.take(store) {
            self.items.iter().try_for_each(|&item| store.restrict(item, &alphabet.domain))?;
            if self.layer(store, self.items.len()).all(|states| states == 0) {
                return Err(Failed);
            }
        }
        if self.words == 1 && alphabet.pages.len() == 1 {
            return self.filter(store, &mut Work::<[u64; 1]>::default());
        }
        store.with_scratch(self.work, |store, work: &mut Work<Vec<u64>>| {
            work.reached.resize(self.words, 0);
            work.symbols.resize(alphabet.pages.len(), 0);
            work.used.resize(alphabet.pages.len(), 0);
            self.filter(store, work)
        })
    }

    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let mut start = 0;
        for run in self.items.chunk_by(|&a, &b| store.is_fixed(a) == store.is_fixed(b)) {
            if store.is_fixed(run[0]) {
                self.write_fixed_run(store, start..start + run.len(), key);
            }
            start += run.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Automaton;
    use crate::engine::Flat;
    use crate::testing::{Sketch, at_root, check_flats, residue_after};
    use std::sync::Arc;

    fn random(sketch: &mut Sketch, states: u32, arcs: u32, length: usize) -> Flat {
        sketch.expect_domain_consistency();
        let (rng, mut automaton) = (&mut sketch.rng, Automaton::new());
        let symbols = &[0, 1, 2, 0, 1, 2, 72, i64::MAX][..rng.usize(6..=8)];
        for _ in 0..arcs {
            let symbol = *rng.choice(symbols).unwrap();
            automaton = automaton.arc(rng.u32(..states), symbol, rng.u32(..states));
        }
        for _ in 0..rng.u32(1..=states.div_ceil(2)) {
            automaton = automaton.source(rng.u32(..states)).sink(rng.u32(..states));
        }
        super::automaton(sketch.views(length, 0, 2), Arc::new(automaton))
    }

    #[test]
    fn leaves_only_supported_values() {
        check_flats(700, |sketch| {
            let (states, length) = (sketch.rng.u32(1..=6), sketch.rng.usize(0..=6));
            let arcs = sketch.rng.u32(0..=4 * states);
            random(sketch, states, arcs, length)
        });
    }

    #[test]
    fn states_may_fill_several_words() {
        check_flats(60, |sketch| random(sketch, 150, 190, 4));
    }

    #[test]
    fn prefixes_that_lead_to_equivalent_states_have_the_same_residue() {
        // It counts ones modulo 4, but accepts by their parity.
        let count = |automaton: Automaton, n: i32| automaton.arc(n, 0, n).arc(n, 1, (n + 1) % 4);
        let automaton = Arc::new((0..4).fold(Automaton::new().source(0).sink(0).sink(2), count));
        let engine = at_root(vec![0..=1; 5], |items| super::automaton(items, automaton)).unwrap();
        let after = |a, b| residue_after(&engine, &[(0, a), (1, b)]);
        assert_eq!(after(0, 0), after(1, 1));
        assert_ne!(after(0, 1), after(1, 1));
    }
}
