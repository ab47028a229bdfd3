//! The search for a variable order with a narrow frontier.

use super::pseudo_tree::PseudoTree;
use super::width::Hypergraph;
use crate::base::costs::ORDERING_NANOS;
use crate::engine::{Engine, Role};
use crate::store::VarId;
use crate::structure::graph::ConstraintGraph;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// Elimination gives up at this many neighbours, where no cache could help.
const MOST_NEIGHBOURS: usize = 32;

/// The best tree found for a graph.
pub(crate) struct Layout {
    pub(super) tree: PseudoTree,
    /// The nanoseconds that counting along it is expected to take. It mostly errs high.
    pub(crate) cost: f64,
}

impl Layout {
    /// Tries orders while that costs little beside the best so far, and no more than
    /// `allowance` nanoseconds.
    pub(crate) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        separate: bool,
        allowance: f64,
    ) -> Self {
        let hypergraph = Hypergraph::new(engine, graph);
        let judge = |mut order: Vec<u32>| {
            order.sort_by_key(|&member| engine.problem.is_witness(graph.vars[member as usize]));
            let tree = PseudoTree::new(graph, &order, separate);
            Self { cost: hypergraph.cost(&tree), tree }
        };
        let given: Vec<u32> = (0..graph.len() as u32).collect();
        let mut declared = given.clone();
        declared.sort_by_key(|&member| graph.vars[member as usize]);
        let grower = std::cell::LazyCell::new(|| Grower::new(&hypergraph));
        let edge = std::cell::LazyCell::new(|| {
            let last = |start| grower.grow(start, Tactic::Breadth).pop().unwrap_or(0);
            last(last(declared[0]))
        });
        let candidates: [&dyn Fn() -> Option<Vec<u32>>; 7] = [
            &|| (declared != given).then(|| interleaved(engine, graph, &declared)),
            &|| Some(grower.grow(declared[0], Tactic::Declared)),
            &|| Some(grower.grow(*edge, Tactic::Oldest)),
            &|| by_elimination(&hypergraph).filter(|_| separate),
            &|| Some(grower.grow(*edge, Tactic::Newest)),
            &|| Some(grower.grow(*edge, Tactic::Breadth)),
            &|| Some(grower.grow(declared[0], Tactic::Newest)),
        ];
        let mut best = judge(interleaved(engine, graph, &given));
        let price = graph.size() as f64 * ORDERING_NANOS;
        for (candidate, tried) in candidates.iter().zip(1..) {
            let spent = price * f64::from(tried);
            if spent * 4.0 >= best.cost || spent * 2.0 > allowance || engine.store.stop.poll() {
                break;
            }
            // The measure is rough, and people tend to declare variables in a good order.
            if let Some(layout) = candidate().map(judge).filter(|new| new.cost * 1.5 < best.cost) {
                best = layout;
            }
        }
        best
    }

    /// The graph's variables, from the top of the tree.
    pub(crate) fn order(&self, graph: &ConstraintGraph) -> Vec<VarId> {
        self.tree.members.iter().map(|&member| graph.vars[member as usize]).collect()
    }
}

/// `order`, with each determined variable moved to where the others of some constraint on it are
/// all placed. It is mostly fixed by then, and leaves the frontier at once.
fn interleaved(engine: &Engine, graph: &ConstraintGraph, order: &[u32]) -> Vec<u32> {
    let is_determined =
        |member: u32| engine.problem.roles[graph.vars[member as usize].index()] == Role::Determined;
    let mut left: Vec<_> = graph.scopes.iter().map(|scope| scope.len()).collect();
    let (mut placed, mut result) = (vec![false; order.len()], Vec::with_capacity(order.len()));
    let mut waiting: Vec<_> = order.iter().rev().copied().collect();
    while let Some(member) = waiting.pop() {
        if std::mem::replace(&mut placed[member as usize], true) {
            continue;
        }
        result.push(member);
        for &constraint in &graph.incident[member as usize] {
            left[constraint as usize] -= 1;
            if left[constraint as usize] == 1 {
                let scope = graph.scopes[constraint as usize].iter();
                waiting
                    .extend(scope.filter(|&&last| !placed[last as usize] && is_determined(last)));
            }
        }
    }
    result
}

/// Which of the variables that widen the frontier least comes next.
#[derive(Clone, Copy, PartialEq)]
enum Tactic {
    Declared,
    Oldest,
    Newest,
    /// The oldest, whatever it does to the frontier.
    Breadth,
}

/// A hyperedge, or the neighbourhood of one variable, which only that variable opens.
struct Strand {
    members: Vec<u32>,
    opener: Option<u32>,
    weight: i64,
}

struct Grower {
    strands: Vec<Strand>,
    strands_of: Vec<Vec<u32>>,
}

impl Grower {
    fn new(hypergraph: &Hypergraph) -> Self {
        let weight = |bits: f64| (bits * 16.0) as i64;
        let edges = hypergraph.edges.iter().map(|edge| Strand {
            members: edge.members.clone(),
            opener: None,
            weight: weight(edge.bits),
        });
        let around = hypergraph.neighbours.iter().zip(0..).filter(|(others, _)| !others.is_empty());
        let around = around.map(|(others, var)| Strand {
            members: others.iter().copied().chain([var]).collect(),
            opener: Some(var),
            weight: weight(hypergraph.bits[var as usize]),
        });
        let strands: Vec<_> = edges.chain(around).collect();
        let mut strands_of = vec![Vec::new(); hypergraph.bits.len()];
        for (strand, number) in strands.iter().zip(0..) {
            strand.members.iter().for_each(|&var| strands_of[var as usize].push(number));
        }
        Self { strands, strands_of }
    }

    /// Grows an order from `start`, each time by a variable that widens the frontier least.
    fn grow(&self, start: u32, tactic: Tactic) -> Vec<u32> {
        let len = self.strands_of.len();
        let mut states: Vec<_> = self.strands.iter().map(|s| (false, s.members.len())).collect();
        let mut growth = vec![0; len];
        for (strand, &state) in self.strands.iter().zip(&states) {
            strand
                .members
                .iter()
                .for_each(|&var| growth[var as usize] += strand.growth(state, var));
        }
        let (mut placed, mut met) = (vec![false; len], vec![i64::MAX; len]);
        let mut order = Vec::with_capacity(len);
        let mut waiting = BinaryHeap::new();
        let mut seeds = std::iter::once(start).chain(0..len as u32);
        let score = |growth: i64| if tactic == Tactic::Breadth { 0 } else { growth };
        while let Some((noted, var)) = (waiting.pop())
            .map(|Reverse((noted, _, var))| (Some(noted), var))
            .or_else(|| Some((None, seeds.next()?)))
        {
            if noted.is_some_and(|noted| noted != score(growth[var as usize]))
                || std::mem::replace(&mut placed[var as usize], true)
            {
                continue;
            }
            order.push(var);
            for &number in &self.strands_of[var as usize] {
                let (strand, old) = (&self.strands[number as usize], states[number as usize]);
                let new = (old.0 || strand.opener.is_none_or(|opener| opener == var), old.1 - 1);
                states[number as usize] = new;
                if new.0 == old.0 && new.1 != 1 {
                    continue;
                }
                for &other in strand.members.iter().filter(|&&other| !placed[other as usize]) {
                    let (at, now) = (other as usize, order.len() as i64);
                    growth[at] += strand.growth(new, other) - strand.growth(old, other);
                    met[at] = met[at].min(now);
                    let tie = match tactic {
                        Tactic::Declared => 0,
                        Tactic::Oldest | Tactic::Breadth => met[at],
                        Tactic::Newest => -now,
                    };
                    waiting.push(Reverse((score(growth[at]), tie, other)));
                }
            }
        }
        order
    }
}

impl Strand {
    /// How much placing `var` widens the frontier, given whether the strand is open and how many
    /// of its members are still to be placed.
    fn growth(&self, (is_open, left): (bool, usize), var: u32) -> i64 {
        match (is_open, left) {
            (true, 1) => -self.weight,
            (false, 2..) if self.opener.is_none_or(|opener| opener == var) => self.weight,
            _ => 0,
        }
    }
}

/// The reverse of eliminating the variable with the fewest neighbours, again and again. It suits
/// models that branch like a tree.
fn by_elimination(hypergraph: &Hypergraph) -> Option<Vec<u32>> {
    let mut neighbours: Vec<BTreeSet<u32>> =
        hypergraph.neighbours.iter().map(|others| others.iter().copied().collect()).collect();
    let tie_together = |neighbours: &mut [BTreeSet<u32>], members: &[u32]| {
        for &var in members {
            neighbours[var as usize].extend(members.iter().filter(|&&other| other != var));
        }
    };
    for edge in &hypergraph.edges {
        (edge.members.len() <= MOST_NEIGHBOURS)
            .then(|| tie_together(&mut neighbours, &edge.members))?;
    }
    let mut waiting: BinaryHeap<_> =
        neighbours.iter().zip(0..).map(|(others, var)| Reverse((others.len(), var))).collect();
    let (mut order, mut gone) = (Vec::new(), vec![false; neighbours.len()]);
    while let Some(Reverse((degree, var))) = waiting.pop() {
        if degree != neighbours[var as usize].len()
            || std::mem::replace(&mut gone[var as usize], true)
        {
            continue;
        }
        if degree > MOST_NEIGHBOURS {
            return None;
        }
        let others = Vec::from_iter(std::mem::take(&mut neighbours[var as usize]));
        tie_together(&mut neighbours, &others);
        for other in others {
            neighbours[other as usize].remove(&var);
            waiting.push(Reverse((neighbours[other as usize].len(), other)));
        }
        order.push(var);
    }
    order.reverse();
    Some(order)
}
