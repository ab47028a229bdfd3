//! How a formula is divided, and which of its branches are alike.

use super::condition::{Conditioned, Residue};
use super::formula::{Entry, Formula, Kind, LAST_TURN, Test, indices};
use super::labelling::Labeller;
use super::nodes::{HEAD, TAIL};
use crate::base::UnionFind;
use fastrand::Rng;
use foldhash::{HashMap, HashSet};

/// The most random labellings that are tried for automorphisms. Each costs nearly as much as a branch.
const MOST_TRIES: usize = 4;
const LEAST_SAVED_BRANCHES: usize = 2;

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
pub(super) enum Branch {
    /// An atom is taken, and stands for so many.
    Take(u32, u64),
    RuleOut(Vec<u32>),
    /// An atom is taken, and so is one of each list.
    TakeWith(u32, Vec<Vec<u32>>),
}

impl Policy {
    /// Those that may differ on a formula.
    pub(super) fn all_for(formula: &Formula) -> Vec<Self> {
        if formula.nodes(Kind::Ranked) > 0 {
            return vec![Self::Rising, Self::Falling];
        }
        let mut all = vec![Self::Variables];
        if formula.atoms.iter().any(|atom| atom.turn != LAST_TURN) {
            all.extend([Self::Exceptions, Self::Rising, Self::Falling]);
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
    pub(super) fn times(&self) -> u64 {
        if let Self::Take(_, times) = self { *times } else { 1 }
    }

    /// What it leaves, unless that has no solution. It adds the entries that it looks at to `work`.
    pub(super) fn residue(&self, formula: &Formula, work: &mut usize) -> Option<Residue> {
        let mut extended = None;
        if let Self::TakeWith(_, clauses) = self {
            let extended = extended.insert(formula.clone());
            for atoms in clauses {
                let entry =
                    |&atom: &u32| Entry { atom, var: formula.atoms[atom as usize].var, weight: -1 };
                extended.add_rule(Test::at_most(-1), None, atoms.iter().map(entry));
            }
        }
        let mut conditioned = Conditioned::new(extended.as_ref().unwrap_or(formula));
        match self {
            Self::Take(atom, _) | Self::TakeWith(atom, _) => conditioned.take(*atom),
            Self::RuleOut(atoms) => atoms.iter().for_each(|&atom| conditioned.rule_out(atom)),
        }
        let residue = conditioned.residue();
        *work += conditioned.work;
        residue
    }
}

/// Branches that share out the solutions, the first of them last. They decide a hidden variable only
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
        branches.push(Branch::RuleOut(atoms.clone()));
        atoms
    } else {
        atoms_of(next_variable(formula, policy, labeller)).collect()
    };
    let mut orbits = orbits(formula, &atoms, labeller, key, rng);
    let mut sizes = HashMap::<u32, u64>::default();
    atoms.iter().for_each(|&atom| *sizes.entry(orbits.find(atom)).or_default() += 1);
    for &atom in atoms.iter().rev() {
        branches.extend(sizes.remove(&orbits.find(atom)).map(|size| Branch::Take(atom, size)));
    }
    branches
}

fn next_variable(formula: &Formula, policy: Policy, labeller: &Labeller) -> u32 {
    let of_kind = |kind: Kind| (0..).zip(&formula.vars).filter(move |own| own.1.kind == kind);
    let chosen = match policy {
        Policy::Exceptions => {
            of_kind(Kind::Counted).map(|own| own.0).min_by_key(|&var| labeller.likes(var))
        }
        _ => formula.next_from_root(),
    };
    let mut all = [Kind::Counted, Kind::Determined, Kind::Hidden].into_iter().flat_map(of_kind);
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
    let (mut branches, mut clauses) = (Vec::new(), Vec::new());
    for node in nodes.into_iter().map(|node| node as usize) {
        branches.push(Branch::TakeWith(formula.vars[node].atoms.start, clauses.clone()));
        let mut clause = std::mem::take(&mut guards[node]);
        if clause.is_empty() {
            break;
        }
        clause.sort_unstable();
        clause.dedup();
        clauses.push(clause);
    }
    branches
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
