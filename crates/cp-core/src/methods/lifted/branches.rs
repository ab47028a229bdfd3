//! How a formula is divided, and which of its branches are alike.

use super::condition::{Conditioned, Residue};
use super::formula::{Entry, Formula, Kind, LAST_TURN, Test, indices};
use super::labelling::Labeller;
use super::nodes::{HEAD, TAIL, binomial};
use crate::Count;
use crate::base::UnionFind;
use fastrand::Rng;
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The most random labellings that are tried for automorphisms. Each costs nearly as much as a branch.
const MOST_TRIES: usize = 4;
const LEAST_SAVED_BRANCHES: usize = 2;
/// Fewer atoms are not worth the proof that they are interchangeable, and more make too long branches.
const INTERCHANGEABLE: Range<usize> = 4..256;

/// The question that a search asks of each formula.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Policy {
    /// Which value does the first variable take?
    Variables,
    /// Which value does the variable take that fewest others are like? It follows a chain of choices.
    Exceptions,
    /// Which variable takes the least value, or the greatest?
    Rising,
    Falling,
    /// As `Rising`, but among the variables that are due. One that falls due takes a value that is past,
    /// or waits with the others. This suits a table of variables and values with a marked diagonal.
    Diagonal,
}

#[derive(Clone)]
pub(super) struct Branch {
    taken: Vec<u32>,
    refused: Vec<u32>,
    /// Some atom is taken of each of the first clauses.
    clauses: Arc<[Vec<u32>]>,
    first_clauses: usize,
    /// How many branches it stands for.
    pub(super) times: Count,
}

impl Policy {
    /// Those that may differ on a formula.
    pub(super) fn all_for(formula: &Formula) -> Vec<Self> {
        if formula.nodes(Kind::Ranked) > 0 {
            return vec![Self::Rising, Self::Falling];
        }
        let mut all = vec![Self::Variables, Self::Exceptions];
        if formula.atoms.iter().any(|atom| atom.turn != LAST_TURN) {
            all.extend([Self::Rising, Self::Falling]);
        }
        let dues: HashSet<_> = formula.vars.iter().map(|var| var.due).collect();
        all.extend((dues.len() > 3).then_some(Self::Diagonal));
        all
    }

    /// When an atom is decided, if this asks about values and not at the end.
    fn turn(self, formula: &Formula, atom: u32) -> Option<u64> {
        let atom = formula.atoms[atom as usize];
        let due = formula.vars[atom.var as usize].due;
        match self {
            _ if atom.turn == LAST_TURN => None,
            Self::Variables | Self::Exceptions => None,
            Self::Rising => Some(atom.turn.into()),
            Self::Falling => Some((!atom.turn).into()),
            Self::Diagonal => Some((2 * u64::from(atom.turn)).max(2 * u64::from(due) + 1)),
        }
    }
}

impl Branch {
    fn new(taken: &[u32], refused: &[u32], times: impl Into<Count>) -> Self {
        Self {
            taken: taken.into(),
            refused: refused.into(),
            clauses: Arc::default(),
            first_clauses: 0,
            times: times.into(),
        }
    }

    /// What it leaves, unless that has no solution. It adds the entries that it looks at to `work`.
    pub(super) fn residue(&self, formula: &Formula, work: &mut usize) -> Option<Residue> {
        let mut formula = Cow::Borrowed(formula);
        for atoms in &self.clauses[..self.first_clauses] {
            let entry =
                |&atom: &u32| Entry { atom, var: formula.atoms[atom as usize].var, weight: -1 };
            let entries: Vec<_> = atoms.iter().map(entry).collect();
            formula.to_mut().add_rule(Test::at_most(-1), None, entries.into_iter());
        }
        let mut conditioned = Conditioned::new(&formula);
        self.taken.iter().for_each(|&atom| conditioned.take(atom));
        self.refused.iter().for_each(|&atom| conditioned.rule_out(atom));
        let residue = conditioned.residue();
        *work += conditioned.work;
        residue
    }
}

/// Branches that share out the solutions, the first of them last. They decide a witness only
/// if none is counted. The labeller has just given the formula this key.
pub(super) fn branches(
    formula: &Formula,
    policy: Policy,
    labeller: &mut Labeller,
    key: &[u64],
    rng: &mut Rng,
) -> Vec<Branch> {
    let atoms_of = |var: u32| formula.vars[var as usize].atoms.clone();
    let mut branches = Vec::new();
    let atoms: Vec<_> = if !formula.may_reach_all() {
        return branches;
    } else if formula.nodes(Kind::Ranked) > 0 {
        let (side, place) = if policy == Policy::Falling { (TAIL, 1) } else { (HEAD, 0) };
        let nodes = formula.unbound_nodes(Kind::Ranked, side).into_iter();
        nodes.map(|node| atoms_of(node).start + place).collect()
    } else if formula.nodes(Kind::Acyclic) > 0 {
        let Some(var) = first_without_arcs(formula) else { return first_sources(formula) };
        atoms_of(var).collect()
    } else if let Some(atoms) = takers(formula, policy) {
        if let [first] = atoms[..]
            && let Some(branches) = by_number(formula, policy, first, labeller)
        {
            return branches;
        }
        branches.push(Branch::new(&[], &atoms, 1_u64));
        atoms
    } else {
        let atoms = atoms_of(next_variable(formula, policy, labeller));
        // Arcs from the root must be taken evenly.
        if atoms.len() == 2
            && formula.nodes(Kind::Rooted) == 0
            && let Some(branches) = by_number(formula, policy, atoms.start + 1, labeller)
        {
            return branches;
        }
        atoms.collect()
    };
    let mut orbits = orbits(formula, &atoms, labeller, key, rng);
    let mut sizes = HashMap::<u32, u64>::default();
    atoms.iter().for_each(|&atom| *sizes.entry(orbits.find(atom)).or_default() += 1);
    for &atom in atoms.iter().rev() {
        branches
            .extend(sizes.remove(&orbits.find(atom)).map(|size| Branch::new(&[atom], &[], size)));
    }
    branches
}

/// How many of the atoms that are like this one are taken? `None` unless it makes no difference which.
fn by_number(
    formula: &Formula,
    policy: Policy,
    atom: u32,
    labeller: &mut Labeller,
) -> Option<Vec<Branch>> {
    let describe = |own: u32| (labeller.cell(own), policy.turn(formula, own));
    let all = 0..formula.atoms.len() as u32;
    let atoms: Vec<_> = all.filter(|&own| describe(own) == describe(atom)).collect();
    if !INTERCHANGEABLE.contains(&atoms.len()) || !are_interchangeable(formula, &atoms, labeller) {
        return None;
    }
    let branch = |taken: usize| {
        Branch::new(&atoms[..taken], &atoms[taken..], binomial(atoms.len() as u64, taken as u64))
    };
    Some((0..=atoms.len()).map(branch).collect())
}

/// Whether automorphisms permute the atoms in every way. A swap and a rotation generate all those.
fn are_interchangeable(formula: &Formula, atoms: &[u32], labeller: &mut Labeller) -> bool {
    let mut describe = |atoms: &[u32]| {
        let labels = labeller.label_from(atoms)?;
        Some((labels, labeller.key(formula).to_vec()))
    };
    let Some(first) = describe(atoms) else { return false };
    let (mut swapped, mut rotated) = (atoms.to_vec(), atoms.to_vec());
    swapped.swap(0, 1);
    rotated.rotate_left(1);
    [swapped, rotated].iter().all(|atoms| describe(atoms).as_ref() == Some(&first))
}

fn next_variable(formula: &Formula, policy: Policy, labeller: &Labeller) -> u32 {
    let of_kind = |kind: Kind| (0..).zip(&formula.vars).filter(move |own| own.1.kind == kind);
    let chosen = match policy {
        Policy::Exceptions => of_kind(Kind::Counted)
            .map(|own| own.0)
            .min_by_key(|&var| (labeller.likes(var), formula.vars[var as usize].atoms.len())),
        _ => formula.next_from_root(),
    };
    let mut all = [Kind::Counted, Kind::Determined, Kind::Witness].into_iter().flat_map(of_kind);
    chosen.or_else(|| Some(all.next()?.0)).expect("nodes alone are removed or out of reach")
}

/// A counted variable that chooses no arc. Those that the last source has left tell the nodes apart.
fn first_without_arcs(formula: &Formula) -> Option<u32> {
    let guards: HashSet<_> =
        formula.arcs(Test::Before).flat_map(|arc| arc.0).map(|own| own.var).collect();
    let suits =
        |var: &u32| formula.vars[*var as usize].kind == Kind::Counted && !guards.contains(var);
    (0..formula.vars.len() as u32).find(suits)
}

/// Which node is the first source? Some arc leads into each earlier one.
fn first_sources(formula: &Formula) -> Vec<Branch> {
    let (mut nodes, mut guards) =
        (formula.unbound_nodes(Kind::Acyclic, HEAD), formula.guards_into());
    nodes.sort_by_key(|&node| guards[node as usize].len());
    let clause = |&node: &u32| std::mem::take(&mut guards[node as usize]);
    let clauses: Arc<[_]> = nodes.iter().map(clause).take_while(|own| !own.is_empty()).collect();
    let branch = |(first_clauses, &node): (usize, &u32)| {
        let source = Branch::new(&[formula.vars[node as usize].atoms.start], &[], 1_u64);
        Branch { clauses: clauses.clone(), first_clauses, ..source }
    };
    nodes.iter().take(clauses.len() + 1).enumerate().map(branch).collect()
}

/// The first atom whose turn it is, with those of the same turn that exclude it and each other.
fn takers(formula: &Formula, policy: Policy) -> Option<Vec<u32>> {
    let turn = |atom: u32| policy.turn(formula, atom);
    let atoms = 0..formula.atoms.len() as u32;
    let (now, first) = atoms.filter_map(|atom| Some((turn(atom)?, atom))).min()?;
    let rules = formula.rules.iter().filter(|rule| matches!(rule.test, Test::Within(_, 1)));
    let cliques = rules.map(|rule| formula.entries(rule)).filter(|entries| {
        entries.iter().all(|entry| entry.weight == 1) && entries.iter().any(|own| own.atom == first)
    });
    let cliques = cliques.map(|entries| entries.iter().map(|entry| entry.atom).collect());
    let own = indices(&formula.vars[formula.atoms[first as usize].var as usize].atoms);
    let is_due = |&atom: &u32| turn(atom) == Some(now);
    let all = cliques.chain([own.map(|atom| atom as u32).collect::<Vec<_>>()]);
    all.map(|atoms| atoms.into_iter().filter(is_due).collect::<Vec<_>>()).max_by_key(Vec::len)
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
    let first = labeller.canonical_order().to_vec();
    for _ in 0..MOST_TRIES {
        let found: HashSet<_> = atoms.iter().map(|&atom| orbits.find(atom)).collect();
        if found.len() < cells.len() + LEAST_SAVED_BRANCHES {
            break;
        }
        labeller.label_at_random(rng);
        if labeller.key(formula) != key {
            break;
        }
        first.iter().zip(labeller.order()).for_each(|(&a, &b)| _ = orbits.union(a, b));
    }
    orbits
}
