//! What each flat constraint means, for a full assignment.

use super::Flat;
use crate::pairs;
use crate::store::{Store, VarId, View};
use smallvec::SmallVec;

impl Flat {
    /// Whether the constraint holds when each variable takes `value`, from its first domain.
    pub(crate) fn holds(&self, store: &Store, value: &dyn Fn(VarId) -> i64) -> bool {
        let of = |view: &View| view.of(value(view.var));
        let wide = |view: &View| i128::from(of(view));
        let all = |views: &[View]| views.iter().map(of).collect::<SmallVec<[_; 8]>>();
        match self {
            Self::Linear(linear) => linear.holds(value),
            Self::Reified { linear, literal, half } => {
                (*half && of(literal) == 0) || linear.holds(value) == (of(literal) == 1)
            }
            Self::Member { item, domain, literal } => {
                domain.contains(of(item)) == (of(literal) == 1)
            }
            Self::Differ { x, y, gaps } => {
                value(*x).checked_sub(value(*y)).is_none_or(|gap| !gaps.contains(&gap))
            }
            Self::Masks(masks) => {
                let [x, y] = masks.vars.map(|var| value(var) - store.base(var));
                masks.supports[0][x as usize] >> y & 1 == 1
            }
            Self::Clause(literals) => literals.iter().any(|literal| of(literal) == 1),
            Self::Disjunction { literals, result } => {
                literals.iter().any(|literal| of(literal) == 1) == (of(result) == 1)
            }
            Self::Parity(literals) => literals.iter().map(of).sum::<i64>() % 2 == 1,
            Self::Arithmetic { operator, x, y, result } => {
                operator.apply(of(x), of(y)) == Some(of(result))
            }
            Self::Abs { x, result } => wide(x).abs() == wide(result),
            Self::Maximum { items, result } => items.iter().map(of).max() == Some(of(result)),
            Self::AllDifferent { items, .. } => {
                let mut values = all(items);
                values.sort_unstable();
                values.windows(2).all(|pair| pair[0] != pair[1])
            }
            Self::Element { index, items, value } => {
                at(items, of(index)).is_some_and(|item| of(item) == of(value))
            }
            Self::Table { items, rows } => {
                let values = all(items);
                rows.iter().any(|row| row[..] == values[..])
            }
            Self::Automaton { items, automaton } => {
                let mut states = automaton.sources.clone();
                for symbol in items.iter().map(of) {
                    let arcs = automaton
                        .arcs
                        .iter()
                        .filter(|arc| arc.1 == symbol && states.contains(&arc.0));
                    states = arcs.map(|arc| arc.2).collect();
                }
                states.iter().any(|state| automaton.sinks.contains(state))
            }
            Self::Cardinality { items, counts } => {
                let taken = |key| items.iter().filter(|item| of(item) == key).count() as i64;
                counts.iter().all(|(key, count)| taken(*key) == of(count))
                    && counts.iter().map(|(key, _)| taken(*key)).sum::<i64>() == items.len() as i64
            }
            Self::Circuit(successors) => {
                let walk = std::iter::successors(Some(1), |&node| at(successors, node).map(of));
                let steps_home = walk.skip(1).take(successors.len()).position(|node| node == 1);
                successors.is_empty() || steps_home == Some(successors.len() - 1)
            }
            Self::Lex { left, right } => all(left) <= all(right),
            Self::Cumulative { jobs, limit } => {
                jobs.iter().map(|job| wide(&job.start)).all(|time| {
                    let running = jobs.iter().filter(|job| {
                        (wide(&job.start)..wide(&job.start) + wide(&job.duration)).contains(&time)
                    });
                    running.map(|job| wide(&job.demand)).sum::<i128>() <= i128::from(*limit)
                })
            }
            Self::Serialized(tasks) => {
                let before = |a: usize, b: usize| {
                    wide(&tasks[a].0) + i128::from(tasks[a].1) <= wide(&tasks[b].0)
                };
                pairs(tasks.len()).all(|(a, b)| before(a, b) || before(b, a))
            }
            Self::Opaque { items, check } => check(&all(items)),
            Self::Exact { items, exact } => exact.holds(&all(items), &store.stop),
            Self::Custom { items, propagator, .. } => propagator.check(&all(items)),
        }
    }
}

/// The item at `index`, counting from 1.
fn at(items: &[View], index: i64) -> Option<&View> {
    items.get(usize::try_from(index).ok()?.checked_sub(1)?)
}
