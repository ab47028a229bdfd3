//! Which values of two variables a constraint forbids together.

use crate::engine::{Flat, Form};
use crate::store::{Store, VarId, View};
use foldhash::HashSet;

/// The pairs of places in two lists of values that a constraint forbids. Its other variables are
/// fixed. If the two variables are one, only a value and itself are a pair.
pub(crate) fn clashes(flat: &Flat, store: &Store, sides: [(VarId, &[i64]); 2]) -> Vec<(u32, u32)> {
    let ([(x, xs), (y, ys)], mut found) = (sides, Vec::new());
    let value = |var, (a, b)| match var {
        _ if var == x => a,
        _ if var == y => b,
        _ => store.min(var),
    };
    // A table is read once, and not for each pair.
    let mut listed = None::<HashSet<_>>;
    if let Form::Table(items, rows) = flat.form(store) {
        let pair_in = |row: &[i64]| {
            let cells = || items.iter().zip(row);
            let own = |var| cells().find(|cell| cell.0.var == var).map(|(x, &v)| x.inverse(v));
            let pair = (own(x)?, own(y)?);
            let agrees = |(item, &cell): (&View, &i64)| item.inverse(cell) == value(item.var, pair);
            cells().all(agrees).then_some(pair)
        };
        listed = Some(rows.iter().filter_map(|row| pair_in(row)).collect());
    }
    for (i, &a) in (0..).zip(xs) {
        for (j, &b) in (0..).zip(ys).filter(|&(_, &b)| x != y || a == b) {
            let holds = match &listed {
                Some(listed) => listed.contains(&(a, b)),
                None => flat.holds(store, &|var| value(var, (a, b))),
            };
            if !holds {
                found.push((i, j));
            }
        }
    }
    found
}

/// As [`clashes`], among the values that the variables have.
pub(crate) fn clashes_of(flat: &Flat, store: &Store, [x, y]: [VarId; 2]) -> Vec<(u32, u32)> {
    let [xs, ys] = [x, y].map(|var| Vec::from_iter(store.values(var)));
    clashes(flat, store, [(x, &xs), (y, &ys)])
}
