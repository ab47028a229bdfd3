//! An automaton made deterministic, by the subset construction.

use crate::Automaton;
use crate::engine::{Machine, Memory, Signature};
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A deterministic automaton that starts in state 0.
pub(crate) struct Dfa {
    /// `[state, symbol, next state]`, ascending.
    pub(crate) rows: Vec<Vec<i64>>,
    /// Whether each state accepts.
    pub(crate) accepts: Vec<bool>,
}

impl Dfa {
    /// The subset construction, unless it follows more than `room` arcs.
    pub(crate) fn new(automaton: &Automaton, mut room: usize) -> Option<Self> {
        let mut arcs = vec![Vec::new(); automaton.states.len()];
        automaton
            .arcs
            .iter()
            .for_each(|&(from, symbol, to)| arcs[from as usize].push((symbol, to)));
        let sinks = BTreeSet::from_iter(automaton.sinks.iter().copied());
        let mut sets = vec![BTreeSet::from_iter(automaton.sources.iter().copied())];
        let mut numbers = HashMap::from_iter([(sets[0].clone(), 0)]);
        let (mut rows, mut accepts) = (Vec::new(), Vec::new());
        while let Some(set) = sets.get(accepts.len()) {
            let state = accepts.len() as i64;
            accepts.push(!set.is_disjoint(&sinks));
            let mut moves = BTreeMap::<i64, BTreeSet<u32>>::new();
            for &(symbol, to) in set.iter().flat_map(|&from| &arcs[from as usize]) {
                room = room.checked_sub(1)?;
                moves.entry(symbol).or_default().insert(to);
            }
            for (symbol, targets) in moves {
                let next = *numbers.entry(targets).or_insert_with_key(|targets| {
                    sets.push(targets.clone());
                    sets.len() as i64 - 1
                });
                rows.push(vec![state, symbol, next]);
            }
        }
        Some(Self { rows, accepts })
    }
}

impl Machine for Dfa {
    fn read(&self, (state, _): Memory, _: usize, item: i64) -> Option<Memory> {
        let at = self.rows.binary_search_by(|row| row[..2].cmp(&[state as i64, item])).ok()?;
        Some((self.rows[at][2].into(), 0))
    }

    fn accepts(&self, (state, _): Memory) -> bool {
        self.accepts[state as usize]
    }

    fn commutes(&self) -> bool {
        false
    }

    fn bits(&self) -> f64 {
        (self.accepts.len() as f64).log2()
    }

    fn signature(&self) -> Signature {
        let accepts = self.accepts.iter().map(|&accepts| i128::from(accepts));
        let rows = self.rows.iter().flatten().map(|&cell| i128::from(cell));
        Signature("automaton", accepts.chain([-1]).chain(rows).collect())
    }
}
