//! Fields: the part of a state that one rule owns, from its first variable to its last.

use super::network::{Network, Point, Reader, Refusal, Sum, heaviest, unit};
use crate::structure::diagram::{self, Budget, Level};
use num_integer::Integer;
use std::ops::Range;

/// What one variable does to a field. A field is 0 before its first variable and after its last.
///
/// Two states merge if all their fields are equal, so a field should say what is left to the later
/// variables, and not what the earlier ones took.
pub(super) trait Transition: Send + Sync {
    /// The field after this option, unless the rule can no longer hold.
    fn next(&self, state: u128, option: u32) -> Option<u128>;

    /// The options outside this range have no next state.
    fn options(&self, _state: u128) -> Range<u32> {
        0..u32::MAX
    }

    /// In how many ways an option that has a next state can be taken.
    fn ways(&self, _state: u128, _option: u32) -> u64 {
        1
    }

    /// The bits of the field that it looks at. It may flip others, in a way that these decide.
    fn reads(&self) -> u128 {
        u128::MAX
    }

    /// Whether no state allows two options.
    fn is_functional(&self) -> bool {
        false
    }
}

impl Transition for Level {
    fn next(&self, state: u128, option: u32) -> Option<u128> {
        self.after(state as usize, option).map(u128::from)
    }

    fn options(&self, state: u128) -> Range<u32> {
        self.span(state as usize)
    }

    fn is_functional(&self) -> bool {
        self.has_no_choice()
    }
}

/// The most states that a level of a diagram may have before they are merged.
pub(super) const MOST_RAW_STATES: usize = 1 << 20;

/// A rule's field, with a transition for each of its variables in the order of the sweep.
pub(super) struct Field {
    /// At most 128.
    pub(super) width: u32,
    pub(super) transitions: Vec<(u32, Box<dyn Transition>)>,
}

pub(super) fn bits_for(greatest: u64) -> u32 {
    64 - greatest.leading_zeros()
}

impl Field {
    fn of_levels(vars: impl Iterator<Item = u32>, levels: Vec<Level>) -> Self {
        let width = bits_for(
            levels.iter().map(|level| u64::from(level.states_after) - 1).max().unwrap_or(0),
        );
        let levels = levels.into_iter().map(|level| Box::new(level) as Box<dyn Transition>);
        Self { width, transitions: vars.zip(levels).collect() }
    }

    /// With the rows sorted, a raw state is the run of rows that start as read so far.
    pub(super) fn of_table(
        network: &Network,
        (vars, rows): (&[u32], &[Vec<u32>]),
        positions: &[u32],
        budget: &mut Budget,
    ) -> Result<Self, Refusal> {
        let mut columns: Vec<usize> = (0..vars.len()).collect();
        columns.sort_by_key(|&column| positions[vars[column] as usize]);
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_unstable_by(|a, b| {
            columns.iter().map(|&at| a[at]).cmp(columns.iter().map(|&at| b[at]))
        });
        let step = |(mut from, to): (usize, usize), level: usize, arcs: &mut Vec<_>| {
            for run in rows[from..to].chunk_by(|a, b| a[columns[level]] == b[columns[level]]) {
                arcs.push((run[0][columns[level]], (from, from + run.len())));
                from += run.len();
            }
        };
        let vars = columns.iter().map(|&column| vars[column]);
        let sizes: Vec<_> = vars.clone().map(|var| network.var(var).len()).collect();
        Ok(Self::of_levels(vars, diagram::build(&sizes, Some((0, rows.len())), step, budget)?))
    }

    pub(super) fn of_reader(
        network: &Network,
        Reader { machine, start, reads, .. }: &Reader,
        positions: &[u32],
        budget: &mut Budget,
    ) -> Result<Self, Refusal> {
        let mut levels: Vec<_> = reads.chunk_by(|a, b| a.0 == b.0).collect();
        levels.sort_by_key(|reads| positions[reads[0].0 as usize]);
        let values: Vec<_> = levels.iter().map(|reads| &network.var(reads[0].0).values).collect();
        let items: Vec<Vec<_>> = levels
            .iter()
            .map(|reads| reads.iter().map(|read| (read.1, read.2)).collect())
            .collect();
        let step = |memory, level: usize, arcs: &mut Vec<_>| {
            machine.arcs(memory, &items[level], values[level], level + 1 == levels.len(), arcs);
        };
        let sizes: Vec<_> = values.iter().map(|values| values.len()).collect();
        let built = diagram::build(&sizes, Some(*start), step, budget)?;
        Ok(Self::of_levels(levels.iter().map(|reads| reads[0].0), built))
    }

    /// The field is what the later terms may still add. Unless it `is_compared` with others, it is
    /// how far they may fall short, if that is the smaller number.
    pub(super) fn of_sum(
        network: &Network,
        sum: &Sum,
        positions: &[u32],
        is_compared: bool,
    ) -> Self {
        let mut terms: Vec<_> = sum.terms().collect();
        terms.sort_by_key(|term| positions[term[0].0.0 as usize]);
        let shortfall = (sum.span() + sum.slack.unwrap_or(0)).checked_sub(sum.most);
        let shortfall = shortfall.filter(|&less| less < sum.most && !is_compared && !sum.is_pool);
        // A range of totals cannot be rounded to the later terms' divisor.
        let may_round = sum.slack.is_none_or(|slack| slack == 0) && !sum.is_pool;
        let (mut after, mut divisor) = (Cut { span: 0, unit: 1, top: None }, 0);
        let mut transitions = Vec::new();
        for term in terms.iter().rev() {
            divisor = if may_round { unit(term).gcd(&divisor) } else { 1 };
            let span = after.span + heaviest(term);
            let top = shortfall.map(|_| span / divisor + sum.slack.unwrap_or(0));
            let before = Cut { span, unit: divisor, top };
            let first = (transitions.len() + 1 == terms.len()).then_some(sum.most);
            let residual = Residual::new(network, term, sum, first, (before, after));
            transitions.push((term[0].0.0, Box::new(residual) as Box<dyn Transition>));
            after = before;
        }
        transitions.reverse();
        Self { width: bits_for(shortfall.unwrap_or(sum.most)), transitions }
    }
}

/// How a sum's residual is written between two of its variables.
#[derive(Clone, Copy)]
struct Cut {
    /// The most that the later terms can add, and what divides all their totals.
    span: u64,
    unit: u64,
    /// If given, the field is this less the residual, in units.
    top: Option<u64>,
}

impl Cut {
    fn flip(self, units: u64) -> u64 {
        self.top.map_or(units, |top| top - units)
    }
}

struct Residual {
    weights: Vec<u64>,
    /// Whether the weights ascend, and whether they descend.
    trend: [bool; 2],
    /// The residual before the sum's first variable, if this is it.
    first: Option<u64>,
    before: Cut,
    after: Cut,
    slack: u64,
    is_pool: bool,
}

impl Residual {
    fn new(
        network: &Network,
        term: &[(Point, u64)],
        sum: &Sum,
        first: Option<u64>,
        (before, after): (Cut, Cut),
    ) -> Self {
        let mut weights = vec![0; network.var(term[0].0.0).len()];
        term.iter().for_each(|&((_, option), weight)| weights[option as usize] = weight);
        let trend = [weights.is_sorted(), weights.is_sorted_by(|a, b| a >= b)];
        let slack = sum.slack.unwrap_or(u64::MAX);
        Self { weights, trend, first, before, after, slack, is_pool: sum.is_pool }
    }

    fn left(&self, state: u128) -> u64 {
        self.first.unwrap_or_else(|| self.before.flip(state as u64) * self.before.unit)
    }
}

impl Transition for Residual {
    fn next(&self, state: u128, option: u32) -> Option<u128> {
        let Cut { span, unit, .. } = self.after;
        let mut left = self.left(state).checked_sub(self.weights[option as usize])?;
        if left > span.saturating_add(self.slack) {
            return None;
        }
        // Entailed states are one, but a pool must know how many values it has left.
        if left <= self.slack && (!self.is_pool || span == 0) {
            left = left.min(span);
        }
        if unit > 1 {
            if self.slack == 0 && !left.is_multiple_of(unit) {
                return None;
            }
            left /= unit;
        }
        Some(self.after.flip(left).into())
    }

    fn options(&self, state: u128) -> Range<u32> {
        let most = self.left(state);
        let least = most.saturating_sub(self.after.span.saturating_add(self.slack));
        let point = |is_before: &dyn Fn(u64) -> bool| {
            self.weights.partition_point(|&weight| is_before(weight)) as u32
        };
        match self.trend {
            _ if self.weights.len() <= 4 => 0..u32::MAX,
            [true, _] => point(&|weight| weight < least)..point(&|weight| weight <= most),
            [_, true] => point(&|weight| weight > most)..point(&|weight| weight >= least),
            _ => 0..u32::MAX,
        }
    }

    fn ways(&self, state: u128, option: u32) -> u64 {
        if self.is_pool && self.weights[option as usize] > 0 { self.left(state) } else { 1 }
    }

    fn is_functional(&self) -> bool {
        let is_strict = self.weights.windows(2).all(|pair| pair[0] != pair[1]);
        self.slack == 0 && self.after.span == 0 && self.trend != [false; 2] && is_strict
    }
}
