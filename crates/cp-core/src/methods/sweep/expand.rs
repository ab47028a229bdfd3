//! The children of a state.
//!
//! A step reads only a few of a state's bits, and those mostly take few values. So the
//! children are worked out slowly, once for each value of those bits, and then looked up.

use super::slots::Slot;
use super::step::Step;
use crate::algebra::{Label, Weight};
use std::array::from_fn;

/// The outcomes that are remembered before all are forgotten.
const MOST_OUTCOMES: usize = 1 << 16;
const MOST_ENTRIES: usize = 1 << 12;
/// Steps are taken together, with no merging between them, up to so many.
const LONGEST_CHAIN: usize = 12;
/// That pays if a state has at most one move, or if they read few bits and have few moves.
const MOST_CHAINED_BITS: u32 = 12;
const MOST_CHAINED_MOVES: usize = 9;
const MOST_TRACED_CHOICES: usize = 64;

pub(super) type Key<const W: usize> = [u64; W];

/// Its high bits are the good ones.
#[inline(always)]
pub(super) fn hash<const W: usize>(key: &Key<W>) -> u64 {
    let mix =
        |hash: u64, &word: &u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = key.iter().fold(0, mix);
    (hash ^ hash >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

pub(super) fn masked<const W: usize>(key: &Key<W>, mask: &Key<W>) -> Key<W> {
    from_fn(|word| key[word] & mask[word])
}

pub(super) fn union<const W: usize>(a: &Key<W>, b: &Key<W>) -> Key<W> {
    from_fn(|word| a[word] | b[word])
}

fn key<const W: usize>(words: &[u64]) -> Key<W> {
    from_fn(|at| words[at])
}

impl Step {
    /// Calls `found` with each child of `state` and its label.
    #[inline]
    pub(super) fn children<const W: usize>(
        &self,
        state: &Key<W>,
        mut found: impl FnMut(Key<W>, Label),
    ) {
        let (moves, cleared) =
            (self.moves.as_chunks::<W>().0.as_chunks::<3>().0, key::<W>(&self.cleared));
        let mut options = 0..moves.len() as u32;
        for field in &self.fields {
            if options.len() <= 2 {
                break;
            }
            let own = field.2.options(field.0.read(state));
            options = options.start.max(own.start)..options.end.min(own.end);
        }
        'options: for option in options {
            let [tested, wanted, set] = &moves[option as usize];
            if (0..W).fold(0, |misses, at| misses | state[at] & tested[at] ^ wanted[at]) != 0 {
                continue;
            }
            let mut child: Key<W> = from_fn(|at| state[at] & !cleared[at] | set[at]);
            let mut label = self.labels[option as usize];
            for (from, to, transition) in &self.fields {
                let old = from.read(state);
                let Some(new) = transition.next(old, option) else { continue 'options };
                to.write(&mut child, new);
                if self.largest_pool > 0 {
                    label.weight = label.weight.times(Weight::word(transition.ways(old, option)));
                }
            }
            if self.fatal.iter().any(|flags| (0..W).all(|at| child[at] & flags[at] == flags[at])) {
                continue;
            }
            self.sorts.iter().for_each(|class| sort(class, &mut child));
            found(child, label);
        }
    }
}

/// Insertion sort, since a step disturbs few of the fields.
fn sort<const W: usize>(class: &[Slot], state: &mut Key<W>) {
    let mut greatest = 0;
    for (mut at, slot) in class.iter().enumerate() {
        let value = slot.read(state);
        if value >= greatest {
            greatest = value;
            continue;
        }
        while at > 0
            && let before = class[at - 1].read(state)
            && before > value
        {
            class[at].clear(state);
            class[at].write(state, before);
            at -= 1;
        }
        class[at].clear(state);
        class[at].write(state, value);
    }
}

/// How many of the first steps are taken together. There is at least one. A chain that
/// `is_traced` has few enough [`choices`] to list.
pub(super) fn chain(steps: &[Step], is_traced: bool) -> usize {
    let (mut read, mut moves, mut weight) =
        (steps[0].read.clone(), steps[0].labels.len(), steps[0].most_weight);
    let mut choices = moves;
    let suits = |step: &&Step| {
        choices = choices.saturating_mul(step.labels.len());
        read.iter_mut().zip(&step.read).for_each(|(all, own)| *all |= own);
        moves *= if step.is_functional { 1 } else { step.labels.len() };
        weight *= step.most_weight;
        let is_small = moves <= MOST_CHAINED_MOVES
            && read.iter().map(|word| word.count_ones()).sum::<u32>() <= MOST_CHAINED_BITS;
        !step.is_witness
            && weight < 2_f64.powi(62)
            && (step.is_functional || is_small)
            && (!is_traced || choices <= MOST_TRACED_CHOICES)
    };
    1 + steps[1..].iter().take(LONGEST_CHAIN - 1).take_while(suits).count()
}

/// The choice of a chain's label has a digit for each step. This gives the place of each step in the
/// chain and its move, from the last to the first.
pub(super) fn choices(steps: &[Step], mut choice: usize) -> impl Iterator<Item = (usize, usize)> {
    steps.iter().enumerate().rev().map(move |(at, step)| {
        let own = choice % step.labels.len();
        choice /= step.labels.len();
        (at, own)
    })
}

#[derive(Clone, Copy)]
struct Entry<const W: usize> {
    read: Key<W>,
    /// Its outcomes, or `start > end` in an empty entry.
    start: u32,
    end: u32,
}

/// Takes states through some consecutive steps, with no merging between them.
pub(super) struct Expander<'p, const W: usize> {
    steps: &'p [Step],
    /// Whether equal children may be taken as one, though they come from different moves.
    may_merge: bool,
    pub(super) read: Key<W>,
    /// A direct-mapped cache.
    entries: Vec<Entry<W>>,
    /// What each child differs by from its parent's unread bits, and its label.
    pub(super) outcomes: Vec<Key<W>>,
    pub(super) labels: Vec<Label>,
    /// Whether every label so far weighs one and scores nothing.
    pub(super) is_plain: bool,
    lists: [Vec<(Key<W>, Label)>; 2],
    /// How many children have been worked out, and not looked up.
    pub(super) work: u64,
}

impl<'p, const W: usize> Expander<'p, W> {
    const EMPTY: Entry<W> = Entry { read: [0; W], start: 1, end: 0 };
    /// So many outcomes may be read after the last, and save a branch.
    pub(super) const PADDING: usize = 4;

    pub(super) fn new(steps: &'p [Step], states: usize, may_merge: bool) -> Self {
        let read = from_fn(|at| steps.iter().fold(0, |bits, step| bits | step.read[at]));
        let bits = read.iter().map(|word: &u64| word.count_ones()).sum::<u32>().min(20);
        let entries = vec![
            Self::EMPTY;
            (8 << bits).min(states * 2).clamp(2, MOST_ENTRIES).next_power_of_two()
        ];
        let (outcomes, labels, lists) =
            (vec![[0; W]; Self::PADDING], Vec::new(), Default::default());
        Self { steps, may_merge, read, entries, outcomes, labels, is_plain: true, lists, work: 0 }
    }

    /// Makes room. Places that were given out before mean nothing afterwards.
    pub(super) fn tidy(&mut self) {
        if self.labels.len() > MOST_OUTCOMES {
            self.entries.fill(Self::EMPTY);
            self.outcomes.truncate(Self::PADDING);
            self.labels.clear();
        }
    }

    /// The places of a state's outcomes. A child is the state's other bits, flipped by an outcome.
    #[inline(always)]
    pub(super) fn expand(&mut self, state: &Key<W>) -> (u32, u32) {
        let read = from_fn(|at| state[at] & self.read[at]);
        let at = (hash(&read) >> 40) as usize & (self.entries.len() - 1);
        if self.entries[at].read != read || self.entries[at].start > self.entries[at].end {
            self.entries[at] = self.work_out(read);
        }
        (self.entries[at].start, self.entries[at].end)
    }

    #[inline(never)]
    fn work_out(&mut self, read: Key<W>) -> Entry<W> {
        let [parents, children] = &mut self.lists;
        children.clear();
        children.push((read, Label::PLAIN));
        for step in self.steps {
            std::mem::swap(parents, children);
            children.clear();
            for (parent, before) in &*parents {
                self.work += 1;
                step.children(parent, |child, own| {
                    let label = Label {
                        weight: before.weight.times(own.weight),
                        score: before.score + own.score,
                        choice: if self.may_merge {
                            own.choice
                        } else {
                            before
                                .choice
                                .wrapping_mul(step.labels.len() as u32)
                                .wrapping_add(own.choice)
                        },
                    };
                    self.work += step.work;
                    match children.last_mut() {
                        Some(last)
                            if self.may_merge && (last.0, last.1.score) == (child, label.score) =>
                        {
                            last.1.weight = last.1.weight.plus(label.weight)
                        }
                        _ => children.push((child, label)),
                    }
                });
            }
        }
        let start = self.labels.len();
        self.outcomes.truncate(start);
        for &(child, label) in &*children {
            self.outcomes.push(child);
            self.labels.push(label);
            self.is_plain &= label.is_plain();
        }
        self.outcomes.extend([[0; W]; 4]);
        Entry { read, start: start as u32, end: self.labels.len() as u32 }
    }
}
