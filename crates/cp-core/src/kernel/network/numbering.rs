//! Gives each variable's remaining values small indexes.

use super::{MAX_VALUES, Slot};
use crate::base::UnionFind;
use crate::engine::{Engine, Role};
use crate::store::VarId;

/// `kin` lists groups of positions in `vars` whose values are compared for equality. They get
/// one numbering if that takes little more room, so that their sets can be combined bit by bit.
pub(super) fn number(engine: &Engine, vars: &[VarId], kin: &[Vec<usize>]) -> Option<Vec<Slot>> {
    let mut slots = Vec::with_capacity(vars.len());
    for &var in vars {
        let values: Vec<i64> = engine.store.values(var).take(MAX_VALUES + 1).collect();
        let domain = u64::MAX >> MAX_VALUES.checked_sub(values.len())?;
        let is_auxiliary = engine.problem.roles[var.index()] == Role::Determined;
        slots.push(Slot { var, values, domain, family: slots.len(), is_auxiliary });
    }
    for family in families(vars.len(), kin) {
        let mut shared: Vec<i64> =
            family.iter().flat_map(|&at| &slots[at].values).copied().collect();
        shared.sort_unstable();
        shared.dedup();
        let apart: usize = family.iter().map(|&at| slots[at].planes()).sum();
        let together = family.len() * shared.len().div_ceil(8);
        if shared.len() <= MAX_VALUES && 2 * together <= 3 * apart {
            for &at in &family {
                let slot = &mut slots[at];
                slot.family = family[0];
                let own = std::mem::replace(&mut slot.values, shared.clone());
                slot.domain = own.iter().fold(0, |set, &value| set | slot.bit_of(value));
            }
        }
    }
    Some(slots)
}

/// Merges the groups that overlap.
fn families(count: usize, groups: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(count);
    for pair in groups.iter().flat_map(|group| group.windows(2)) {
        sets.union(pair[1] as u32, pair[0] as u32);
    }
    let mut members = vec![Vec::new(); count];
    (0..count).for_each(|at| members[sets.find(at as u32) as usize].push(at));
    members.retain(|family| family.len() > 1);
    members
}
