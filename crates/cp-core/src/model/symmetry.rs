//! Symmetries as a model declares them.

use super::{Var, handles};
use crate::Domain;
use std::borrow::Borrow;

/// A claim that some permutation maps solutions to solutions.
///
/// The engine checks the claim. Of the group that the declarations generate, it keeps the part
/// that the instance really has, so a false claim never changes a count.
#[derive(Debug, Clone)]
#[must_use = "a symmetry does nothing until it is declared"]
pub struct Symmetry(pub(crate) Mapping);

#[derive(Debug, Clone)]
pub(crate) enum Mapping {
    Variables { from: Vec<Var>, to: Vec<Var> },
    Values { vars: Vec<Var>, moves: Vec<(i64, i64)> },
    Interchangeable { vars: Vec<Var>, values: Domain },
    Pairs(Vec<((Var, i64), (Var, i64))>),
    Inverse(Vec<Vec<Var>>),
}

impl Symmetry {
    /// Each variable of `from` hands its value to the one at the same place in `to`, which must
    /// be a rearrangement of `from`.
    pub fn variables(
        from: impl IntoIterator<Item: Borrow<Var>>,
        to: impl IntoIterator<Item: Borrow<Var>>,
    ) -> Self {
        Self(Mapping::Variables { from: handles(from), to: handles(to) })
    }

    /// In all of `vars` at once, the first value of each move becomes the second. The moves must
    /// form a permutation; other values stay.
    pub fn values(
        vars: impl IntoIterator<Item: Borrow<Var>>,
        moves: impl IntoIterator<Item = (i64, i64)>,
    ) -> Self {
        Self(Mapping::Values { vars: handles(vars), moves: moves.into_iter().collect() })
    }

    /// Every permutation of `values`, applied to all of `vars` at once.
    pub fn interchangeable(
        vars: impl IntoIterator<Item: Borrow<Var>>,
        values: impl Into<Domain>,
    ) -> Self {
        Self(Mapping::Interchangeable { vars: handles(vars), values: values.into() })
    }

    /// The first (variable, value) pair of each move becomes the second. The moves must form a
    /// permutation; other pairs stay.
    pub fn pairs(moves: impl IntoIterator<Item = ((Var, i64), (Var, i64))>) -> Self {
        Self(Mapping::Pairs(moves.into_iter().collect()))
    }

    /// In each list at once, the i-th variable having value j becomes the j-th having value i,
    /// counting from 1. This inverts a permutation, or transposes a board. No variable may appear
    /// twice.
    pub fn inverse(lists: impl IntoIterator<Item: IntoIterator<Item: Borrow<Var>>>) -> Self {
        Self(Mapping::Inverse(lists.into_iter().map(handles).collect()))
    }

    pub(crate) fn mentioned(&self) -> Vec<Var> {
        match &self.0 {
            Mapping::Variables { from, to } => [&from[..], to].concat(),
            Mapping::Values { vars, .. } | Mapping::Interchangeable { vars, .. } => vars.clone(),
            Mapping::Pairs(moves) => moves.iter().flat_map(|(from, to)| [from.0, to.0]).collect(),
            Mapping::Inverse(lists) => lists.concat(),
        }
    }

    /// Why this is no permutation, if it is none.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let permutes = match &self.0 {
            Mapping::Variables { from, to } => {
                from.len() == to.len()
                    && is_permutation(from.iter().zip(to).map(|(a, b)| (a.id(), b.id())))
            }
            Mapping::Values { moves, .. } => is_permutation(moves.iter().copied()),
            Mapping::Interchangeable { values, .. } if !values.is_bounded() => {
                return Some("its values are unbounded");
            }
            Mapping::Interchangeable { .. } => true,
            Mapping::Pairs(moves) => {
                is_permutation(moves.iter().map(|(a, b)| ((a.0.id(), a.1), (b.0.id(), b.1))))
            }
            Mapping::Inverse(lists) => {
                is_permutation(lists.iter().flatten().map(|var| (var.id(), var.id())))
            }
        };
        (!permutes).then_some("it is not a permutation")
    }
}

fn is_permutation<T: Ord>(moves: impl Iterator<Item = (T, T)>) -> bool {
    let (mut from, mut to): (Vec<T>, Vec<T>) = moves.unzip();
    from.sort_unstable();
    to.sort_unstable();
    from == to && from.windows(2).all(|pair| pair[0] != pair[1])
}
