//! Replaces a group of witnesses by a table of what it allows its counted neighbours, where those
//! have few assignments. The methods that take no witness can then count the rest.

use crate::base::{Stop, UnionFind};
use crate::constraints;
use crate::engine::{Engine, Flat, Parts, Problem, Role};
use crate::store::VarId;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most assignments to one group's neighbours.
const MOST_ROWS: u128 = 1 << 14;
/// The steps of propagation allowed for one group, and for all.
const GROUP_BUDGET: u64 = 1 << 19;
const BUDGET: u64 = 1 << 21;

#[derive(Default)]
struct Group {
    constraints: Vec<usize>,
    witnesses: Vec<VarId>,
    neighbours: Vec<VarId>,
}

/// The variables must have their roles. A replaced group's variables stay, with no constraints.
pub(super) fn tabulate_witnesses(parts: &mut Parts, stop: &Stop) {
    let groups = small_groups(parts);
    if groups.is_empty() {
        return;
    }
    let tried = groups.iter().flat_map(|group| &group.constraints);
    let own = Parts {
        domains: parts.domains.clone(),
        roles: parts.roles.clone(),
        views: parts.views.clone(),
        constraints: tried.map(|&at| parts.constraints[at].clone()).collect(),
        ..Parts::default()
    };
    let Ok(mut engine) = Engine::new(Arc::new(Problem::new(own, constraints::build)), stop) else {
        return parts.infeasible = true;
    };
    let mut is_kept = vec![true; parts.constraints.len()];
    for group in groups {
        let Some(rows) = rows(&mut engine, &group) else { continue };
        group.constraints.iter().for_each(|&at| is_kept[at] = false);
        parts.infeasible |= rows.is_empty();
        if (rows.len() as u128) < assignments(parts, &group.neighbours) && !parts.infeasible {
            let items = group.neighbours.iter().map(|&var| var.into()).collect();
            parts.constraints.push(constraints::table(items, Arc::new(rows)));
        }
    }
    let mut is_kept = is_kept.into_iter();
    parts.constraints.retain(|_| is_kept.next() != Some(false));
}

fn assignments(parts: &Parts, vars: &[VarId]) -> u128 {
    vars.iter().fold(1, |all, var| all.saturating_mul(parts.domains[var.index()].size()))
}

/// The sets of witnesses that constraints tie together, if their neighbours have few assignments.
fn small_groups(parts: &Parts) -> Vec<Group> {
    let is_witness = |var: &VarId| parts.roles[var.index()] == Role::Witness;
    if !parts.roles.contains(&Role::Witness) {
        return Vec::new();
    }
    let (mut sets, mut scopes) = (UnionFind::new(parts.roles.len()), Vec::new());
    for (at, flat) in parts.constraints.iter().enumerate() {
        let (witnesses, others): (Vec<_>, Vec<_>) = flat.scope().into_iter().partition(is_witness);
        let Some(first) = witnesses.first() else { continue };
        for var in &witnesses {
            sets.union(var.0, first.0);
        }
        scopes.push((at, witnesses, others));
    }
    let mut groups = BTreeMap::<u32, Group>::new();
    for (at, witnesses, others) in scopes {
        let group = groups.entry(sets.find(witnesses[0].0)).or_default();
        group.constraints.push(at);
        group.witnesses.extend(witnesses);
        group.neighbours.extend(others.iter().filter(|var| parts.domains[var.index()].size() > 1));
    }
    for vars in groups.values_mut().flat_map(|group| [&mut group.witnesses, &mut group.neighbours])
    {
        vars.sort_unstable();
        vars.dedup();
    }
    let is_small = |group: &Group| assignments(parts, &group.neighbours) <= MOST_ROWS;
    // A table among clauses would keep a SAT solver from the witnesses that are left.
    let is_clause = |flat: &Flat| matches!(flat, Flat::Clause(_));
    if parts.constraints.iter().all(is_clause) && !groups.values().all(is_small) {
        return Vec::new();
    }
    groups.into_values().filter(is_small).collect()
}

/// The assignments to the neighbours that have a witness, unless that takes too long to find out.
fn rows(engine: &mut Engine, group: &Group) -> Option<Vec<Vec<i64>>> {
    let vars = [&group.neighbours[..], &group.witnesses].concat();
    let limit = BUDGET.min(engine.steps + GROUP_BUDGET);
    // The value of each variable on the path, and the next one to try below it.
    let (mut rows, mut path, mut next) = (Vec::new(), Vec::new(), Some(engine.store.min(vars[0])));
    while engine.steps < limit && engine.store.stop.result().is_ok() {
        engine.steps += 1;
        if let Some(value) = next {
            let var = vars[path.len()];
            if !engine.descend(|store| store.fix(var, value)) {
                next = engine.store.next_value(var, value);
                continue;
            }
            path.push(value);
            next = vars.get(path.len()).map(|&var| engine.store.min(var));
            if next.is_none() {
                // One witness is enough.
                path.truncate(group.neighbours.len());
                engine.store.pop_to(path.len());
                rows.push(path.clone());
            }
        } else {
            let Some(value) = path.pop() else { return Some(rows) };
            engine.store.pop();
            next = engine.store.next_value(vars[path.len()], value);
        }
    }
    engine.store.pop_to(0);
    None
}
