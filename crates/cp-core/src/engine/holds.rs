//! What each flat constraint means, for a full assignment.

use super::Flat;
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
            Self::Element { index, items, value } => {
                at(items, of(index)).is_some_and(|item| of(item) == of(value))
            }
            Self::Global(items, global) => global.holds(&all(items), &store.stop),
        }
    }
}

/// The item at `index`, counting from 1.
fn at(items: &[View], index: i64) -> Option<&View> {
    items.get(usize::try_from(index).ok()?.checked_sub(1)?)
}
