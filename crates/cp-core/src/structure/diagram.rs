//! A state machine unrolled over its variables into a reduced decision diagram, in which states
//! with the same future are one and those with none are gone.

use foldhash::HashMap;
use std::hash::Hash;
use std::ops::Range;

const DEAD: u32 = u32::MAX;
const TOO_LARGE: &str = "a constraint has too many states";

/// What the making of diagrams may take.
pub(crate) struct Budget {
    /// The states of one level, before they are merged.
    pub(crate) states: usize,
    /// The arcs that may still be tried.
    pub(crate) arcs: u64,
}

/// Consecutive options that lead to one state or, if `rises`, to consecutive states.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Run {
    first: u32,
    end: u32,
    next: u32,
    rises: bool,
}

impl Run {
    fn next(self, option: u32) -> u32 {
        self.next + if self.rises { option - self.first } else { 0 }
    }
}

/// Adds an arc for an option above those that the row has.
fn push(row: &mut Vec<Run>, option: u32, next: u32) {
    if let Some(last) = row.last_mut().filter(|last| last.end == option) {
        last.rises |= last.first + 1 == option && last.next + 1 == next;
        if last.next(option) == next {
            return last.end += 1;
        }
    }
    row.push(Run { first: option, end: option + 1, next, rises: false });
}

/// The arcs for one variable. The first level has one state, and so has the end of the last.
pub(crate) struct Level {
    /// By state.
    rows: Vec<Vec<Run>>,
    pub(crate) states_after: u32,
}

impl Level {
    /// Each state, option and next state.
    pub(crate) fn arcs(&self) -> impl Iterator<Item = [u32; 3]> {
        let runs = self
            .rows
            .iter()
            .zip(0..)
            .flat_map(|(row, state)| row.iter().map(move |&run| (state, run)));
        runs.flat_map(|(state, run)| {
            (run.first..run.end).map(move |option| [state, option, run.next(option)])
        })
    }

    pub(crate) fn states(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub(crate) fn after(&self, state: usize, option: u32) -> Option<u32> {
        let row = &self.rows[state];
        let run = row.get(row.partition_point(|run| run.end <= option))?;
        (run.first <= option).then(|| run.next(option))
    }

    /// The options outside this range have no arc.
    #[inline]
    pub(crate) fn span(&self, state: usize) -> Range<u32> {
        let row = &self.rows[state];
        row.first().zip(row.last()).map_or(0..0, |(first, last)| first.first..last.end)
    }

    pub(crate) fn has_no_choice(&self) -> bool {
        self.rows.iter().all(|row| row.iter().map(|run| run.end - run.first).sum::<u32>() <= 1)
    }
}

/// `step` lists the arcs of a state at a level, by ascending option: at the last level, only those
/// that accept. Each level has as many options as `sizes` says, and they are charged to `budget`.
pub(crate) fn build<State: Copy + Eq + Hash>(
    sizes: &[usize],
    start: Option<State>,
    step: impl Fn(State, usize, &mut Vec<(u32, State)>),
    budget: &mut Budget,
) -> Result<Vec<Level>, &'static str> {
    let (mut states, mut raw, mut arcs) = (Vec::from_iter(start), Vec::new(), Vec::new());
    for (level, &size) in sizes.iter().enumerate() {
        budget.arcs =
            budget.arcs.checked_sub(states.len() as u64 * size as u64).ok_or(TOO_LARGE)?;
        let (mut numbers, mut reached) = (HashMap::default(), Vec::new());
        let mut rows = vec![Vec::new(); states.len()];
        for (&state, row) in states.iter().zip(&mut rows) {
            let mut last = 0;
            step(state, level, &mut arcs);
            for (option, next) in arcs.drain(..) {
                if level + 1 == sizes.len() {
                    push(row, option, 0);
                    continue;
                }
                // Neighbouring options mostly lead to one state, or to the next.
                let is_at = |guess: u32| reached.get(guess as usize) == Some(&next);
                let guess = [last, last + 1].into_iter().find(|&guess| is_at(guess));
                last = guess.unwrap_or_else(|| {
                    *numbers.entry(next).or_insert_with(|| {
                        reached.push(next);
                        reached.len() as u32 - 1
                    })
                });
                push(row, option, last);
            }
            if reached.len() > budget.states {
                return Err(TOO_LARGE);
            }
        }
        raw.push(rows);
        states = reached;
    }
    // From the end: the final number of each raw state after the level, and how many are left.
    let (mut merged, mut states_after, mut levels) = (vec![0], 1, Vec::new());
    for raw in raw.into_iter().rev() {
        let (mut numbers, mut rows) = (HashMap::default(), Vec::new());
        let mut merge = |raw: Vec<Run>| {
            let mut row = Vec::new();
            for run in raw {
                for option in run.first..run.end {
                    let next = merged[run.next(option) as usize];
                    if next != DEAD {
                        push(&mut row, option, next);
                    }
                }
            }
            if row.is_empty() {
                return DEAD;
            }
            *numbers.entry(row).or_insert_with_key(|row| {
                rows.push(row.clone());
                rows.len() as u32 - 1
            })
        };
        merged = raw.into_iter().map(&mut merge).collect();
        rows.resize(rows.len().max(1), Vec::new());
        let level = Level { rows, states_after };
        states_after = level.rows.len() as u32;
        levels.push(level);
    }
    levels.reverse();
    Ok(levels)
}
