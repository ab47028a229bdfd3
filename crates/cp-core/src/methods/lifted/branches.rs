//! How a formula is divided, and which of its branches are alike.

use super::condition::Conditioned;
use super::formula::{Formula, LAST_TURN, Test};
use super::graph::Graph;
use super::labelling::Labeller;
use crate::base::UnionFind;
use fastrand::Rng;
use foldhash::{HashMap, HashSet};

/// The most random labellings that are tried for automorphisms. Each costs nearly as much as a branch.
const MOST_TRIES: usize = 4;
const LEAST_SAVED_BRANCHES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Policy {
    /// Which value does the first variable take? The edges of a graph come first.
    Variables,
    /// Which variable takes the least value?
    Values,
}

#[derive(Clone)]
pub(super) enum Branch {
    /// An atom is taken, and stands for so many.
    Take(u32, u64),
    RuleOut(Vec<u32>),
}

impl Branch {
    /// Gives the number of branches that it stands for.
    pub(super) fn apply(self, conditioned: &mut Conditioned) -> u64 {
        match self {
            Self::Take(atom, times) => {
                conditioned.take(atom);
                times
            }
            Self::RuleOut(atoms) => {
                atoms.into_iter().for_each(|atom| conditioned.rule_out(atom));
                1
            }
        }
    }
}

/// Branches that share out the solutions, the first of them last. They decide a hidden variable only
/// if all are hidden. The labeller has just given the formula this key.
pub(super) fn branches(
    formula: &Formula,
    policy: Policy,
    labeller: &mut Labeller,
    key: &[u64],
    rng: &mut Rng,
) -> Vec<Branch> {
    let mut branches = Vec::new();
    let rivals = match policy {
        Policy::Values => takers(formula),
        Policy::Variables => Graph::of(formula).and_then(|graph| Some(vec![graph.next_edge()?])),
    };
    let atoms = match rivals {
        Some(atoms) => {
            branches.push(Branch::RuleOut(atoms.clone()));
            atoms
        }
        None => {
            let var = formula.vars.iter().find(|var| !var.is_hidden);
            var.unwrap_or(&formula.vars[0]).atoms.clone().collect()
        }
    };
    let mut orbits = orbits(formula, &atoms, labeller, key, rng);
    let mut sizes = HashMap::<u32, u64>::default();
    atoms.iter().for_each(|&atom| *sizes.entry(orbits.find(atom)).or_default() += 1);
    for &atom in atoms.iter().rev() {
        branches.extend(sizes.remove(&orbits.find(atom)).map(|size| Branch::Take(atom, size)));
    }
    branches
}

/// The first atom whose turn it is, with those of the same turn that exclude it and each other.
fn takers(formula: &Formula) -> Option<Vec<u32>> {
    let turn = |atom: u32| formula.atoms[atom as usize].turn;
    let first = (0..formula.atoms.len() as u32).min_by_key(|&atom| turn(atom))?;
    if turn(first) == LAST_TURN {
        return None;
    }
    let rules = formula.rules.iter().filter(|rule| matches!(rule.test, Test::Within(_, 1)));
    let cliques = rules.map(|rule| formula.entries(rule)).filter(|entries| {
        entries[0].atom == first
            && entries.iter().all(|entry| entry.weight == 1 && turn(entry.atom) == turn(first))
    });
    let largest = cliques.max_by_key(|entries| entries.len());
    Some(largest.map_or(vec![first], |entries| entries.iter().map(|entry| entry.atom).collect()))
}

/// Sets of atoms that automorphisms map to each other. Two labellings with one key give one.
fn orbits(
    formula: &Formula,
    atoms: &[u32],
    labeller: &mut Labeller,
    key: &[u64],
    rng: &mut Rng,
) -> UnionFind {
    let mut orbits = UnionFind::new(formula.atoms.len());
    let cells: HashSet<_> = atoms.iter().map(|&atom| labeller.cell(atom)).collect();
    let first = labeller.order().to_vec();
    for _ in 0..MOST_TRIES {
        let found: HashSet<_> = atoms.iter().map(|&atom| orbits.find(atom)).collect();
        if found.len() < cells.len() + LEAST_SAVED_BRANCHES {
            break;
        }
        labeller.label(Some(rng));
        if labeller.key(formula) != key {
            break;
        }
        first.iter().zip(labeller.order()).for_each(|(&a, &b)| _ = orbits.union(a, b));
    }
    orbits
}
