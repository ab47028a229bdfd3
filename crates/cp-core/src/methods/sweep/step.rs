//! The moves from one layer to the next, for one variable or for several joined.

use super::field::Transition;
use super::network::{Network, Point};
use super::slots::Slot;
use crate::algebra::{Label, Weight};
use smallvec::SmallVec;

/// The most moves that steps are joined to.
const MOST_JOINED_MOVES: usize = 256;
const MOST_JOINED_WEIGHT: f64 = u32::MAX as f64;

/// The places of a move's three states.
pub(super) const TESTED: usize = 0;
pub(super) const WANTED: usize = 1;
pub(super) const SET: usize = 2;

/// A set of a state's bits.
pub(super) type Bits = SmallVec<[u64; 2]>;

/// How many bits are in both sets.
pub(super) fn common(a: &[u64], b: &[u64]) -> u32 {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum()
}

/// The size of a weight that is a word, and one for a float, which cannot overflow.
fn word(weight: Weight) -> f64 {
    weight.as_word().map_or(1.0, |word| word as f64)
}

/// A move for each option of one variable, or for each choice of options of several.
pub(super) struct Step {
    /// Three states for each move: the bits that it tests, what they must be, and the bits it sets.
    pub(super) moves: Vec<u64>,
    pub(super) labels: Vec<Label>,
    /// The variables, and each move's option for each of them.
    pub(super) vars: SmallVec<[u32; 2]>,
    pub(super) options: Vec<u32>,
    /// The bits that start from zero in the next state, and all that are read or written.
    pub(super) cleared: Bits,
    pub(super) touched: Bits,
    /// Those that decide the moves. The other touched bits are at most flipped.
    pub(super) read: Bits,
    /// Each with the slot that it reads and the one that it writes.
    pub(super) fields: Vec<(Slot, Slot, Box<dyn Transition>)>,
    /// Sets of flags that leave some variable no option.
    pub(super) fatal: Vec<Bits>,
    pub(super) sorts: Vec<Vec<Slot>>,
    /// What working out a child takes, beside one that has no fields.
    pub(super) work: u64,
    pub(super) is_witness: bool,
    /// The most values that a move may find in a pool, or zero if none draws on one.
    pub(super) largest_pool: u64,
    /// Whether a state has at most one move.
    pub(super) is_functional: bool,
    /// Bounds the total of the words that a state's moves weigh.
    pub(super) most_weight: f64,
    /// The bits of the next state that are in use, and the logarithm of how many states are expected.
    pub(super) live: Bits,
    pub(super) width: f64,
}

impl Step {
    pub(super) fn new(network: &Network, var: u32, words: usize, width: f64) -> Self {
        let own = network.var(var);
        let label = |option| Label {
            weight: own.weight(option),
            score: own.score(option),
            choice: option as u32,
        };
        Self {
            moves: vec![0; 3 * words * own.len()],
            labels: (0..own.len()).map(label).collect(),
            vars: [var].into_iter().collect(),
            options: (0..own.len() as u32).collect(),
            cleared: Bits::from_elem(0, words),
            touched: Bits::from_elem(0, words),
            read: Bits::from_elem(0, words),
            fields: Vec::new(),
            fatal: Vec::new(),
            sorts: Vec::new(),
            work: 1,
            is_witness: own.is_witness,
            largest_pool: 0,
            is_functional: own.len() == 1,
            most_weight: (0..own.len()).map(|option| word(own.weight(option))).sum(),
            live: Bits::new(),
            width,
        }
    }

    /// The options behind a move, unless the step is a witness's.
    pub(super) fn points(&self, choice: usize) -> impl Iterator<Item = Point> {
        let options = self.options.chunks(self.vars.len()).nth(choice).filter(|_| !self.is_witness);
        self.vars.iter().copied().zip(options.unwrap_or_default().iter().copied())
    }

    pub(super) fn finish(&mut self, words: usize) {
        self.most_weight *= self.largest_pool.max(1) as f64;
        self.work += (self.fields.len() / 2 + self.sorts.iter().flatten().count() / 3) as u64;
        // The field that leaves one option goes first, since it says which to try.
        self.fields.sort_by_key(|field| !field.2.is_functional());
        self.sorts.iter().flatten().for_each(|slot| slot.fill(&mut self.read));
        for bits in self
            .moves
            .chunks(words)
            .chain(self.fatal.iter().map(|bits| &bits[..]))
            .chain([&self.cleared[..]])
        {
            self.read.iter_mut().zip(bits).for_each(|(read, word)| *read |= word);
        }
        for (from, to, transition) in &self.fields {
            let mut own = Bits::from_elem(0, words);
            [from, to].iter().for_each(|slot| slot.fill(&mut self.cleared));
            to.fill(&mut own);
            from.clear(&mut own);
            from.write(&mut own, transition.reads() & from.read(&self.cleared));
            self.read.iter_mut().zip(own).for_each(|(read, word)| *read |= word);
        }
        self.touched = self.read.iter().zip(&self.cleared).map(|(a, b)| a | b).collect();
        for (bits, _) in self
            .moves
            .chunks_mut(3 * words)
            .zip(&self.labels)
            .filter(|each| each.1.weight == Weight::ZERO)
        {
            // No state passes this test.
            (bits[TESTED * words], bits[WANTED * words]) = (0, 1);
        }
    }

    /// This step and the next as one, if they have no fields and their moves add up and do not
    /// multiply, as where at most one of some literals is true.
    pub(super) fn joined(&self, next: &Self, words: usize) -> Option<Self> {
        let is_simple =
            |step: &Self| step.fields.is_empty() && step.sorts.is_empty() && !step.is_witness;
        let most = (self.labels.len() + next.labels.len() - 1).min(MOST_JOINED_MOVES);
        let most_weight = self.most_weight * next.most_weight;
        if !is_simple(self) || !is_simple(next) || !self.fatal.is_empty() {
            return None;
        }
        let (mut moves, mut labels, mut options) = (Vec::new(), Vec::new(), Vec::new());
        for (first, (a, own)) in self
            .moves
            .chunks(3 * words)
            .zip(self.labels.iter().zip(self.options.chunks(self.vars.len())))
        {
            for (second, (b, later)) in next
                .moves
                .chunks(3 * words)
                .zip(next.labels.iter().zip(next.options.chunks(next.vars.len())))
            {
                let (mut both, mut agree) =
                    (vec![0; 3 * words], a.weight != Weight::ZERO && b.weight != Weight::ZERO);
                for word in 0..words {
                    let [tested, wanted, set] = [TESTED, WANTED, SET]
                        .map(|part| [first, second].map(|bits| bits[part * words + word]));
                    // What the first move leaves in the bits that it decides, or has tested.
                    let decided = self.cleared[word] | set[0];
                    let left = set[0] | wanted[0] & !self.cleared[word];
                    agree &= (left ^ wanted[1]) & tested[1] & (decided | tested[0]) == 0;
                    both[TESTED * words + word] = tested[0] | tested[1] & !decided;
                    both[WANTED * words + word] = wanted[0] | wanted[1] & !decided;
                    both[SET * words + word] = set[0] & !next.cleared[word] | set[1];
                }
                if agree {
                    if labels.len() == most || word(a.weight) * word(b.weight) >= MOST_JOINED_WEIGHT
                    {
                        return None;
                    }
                    labels.push(Label {
                        weight: a.weight.times(b.weight),
                        score: a.score + b.score,
                        choice: labels.len() as u32,
                    });
                    moves.extend(both);
                    options.extend(own.iter().chain(later));
                }
            }
        }
        let union = |a: &Bits, b: &Bits| a.iter().zip(b).map(|(a, b)| a | b).collect();
        (!labels.is_empty() && self.vars.len() < MOST_JOINED_MOVES).then(|| Self {
            moves,
            most_weight: most_weight.min(labels.iter().map(|label| word(label.weight)).sum()),
            labels,
            vars: self.vars.iter().chain(&next.vars).copied().collect(),
            options,
            cleared: union(&self.cleared, &next.cleared),
            touched: union(&self.touched, &next.touched),
            read: union(&self.read, &next.read),
            fields: Vec::new(),
            fatal: next.fatal.clone(),
            sorts: Vec::new(),
            work: 1,
            is_witness: false,
            largest_pool: 0,
            is_functional: self.is_functional && next.is_functional,
            live: next.live.clone(),
            width: next.width,
        })
    }
}
