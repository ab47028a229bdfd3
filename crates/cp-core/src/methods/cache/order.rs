//! The order of the choices: that of a tree decomposition from its root, or one with a narrow
//! frontier.

use super::frontier::{Grower, Tactic};
use super::oracle::is_clausal;
use super::pseudo_tree::PseudoTree;
use super::width::Hypergraph;
use crate::base::costs::{CACHE_ENTRY_NANOS, ORDERING_NANOS};
use crate::engine::{Engine, Role};
use crate::structure::decomposition::Decomposition;
use crate::structure::graph::ConstraintGraph;
use std::cell::LazyCell;

/// About how many orders a layout takes the time of.
pub(super) const ORDERS: f64 = 4.0;
/// A decomposition is narrow up to this width, or with so many variables for each unit of it.
const NARROW_WIDTH: usize = 24;
const VARIABLES_PER_WIDTH: usize = 8;

/// The best tree found for a graph.
pub(super) struct Layout {
    pub(super) tree: PseudoTree,
    /// By node: how many bags lie above its own, if the search may depart from the tree.
    pub(super) levels: Vec<u32>,
    pub(super) is_clausal: bool,
    /// Whether the search should keep to the order of the bags.
    pub(super) is_narrow: bool,
    /// The nanoseconds that counting along it is expected to take. It mostly errs high.
    pub(super) cost: f64,
}

impl Layout {
    /// Tries orders while that costs little beside the best so far, and no more than
    /// `allowance` nanoseconds.
    pub(super) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        separate: bool,
        allowance: f64,
    ) -> Self {
        let tree = |mut order: Vec<u32>| {
            order.sort_by_key(|&member| engine.problem.is_witness(graph.vars[member as usize]));
            PseudoTree::new(graph, &order, separate)
        };
        let price = graph.size() as f64 * ORDERING_NANOS;
        let decomposition = LazyCell::new(|| Decomposition::new(engine, graph, price * ORDERS));
        let from_root = || -> Vec<u32> {
            let vertices = decomposition.order.iter().rev().copied();
            vertices.filter(|&vertex| (vertex as usize) < graph.len()).collect()
        };
        if is_clausal(engine, graph) {
            let (tree, levels) = (tree(from_root()), levels(&decomposition));
            return Self {
                levels: tree.members.iter().map(|&member| levels[member as usize]).collect(),
                tree,
                is_clausal: true,
                is_narrow: decomposition.width()
                    <= NARROW_WIDTH.max(graph.len() / VARIABLES_PER_WIDTH),
                cost: decomposition.cells * CACHE_ENTRY_NANOS,
            };
        }
        let hypergraph = Hypergraph::new(engine, graph);
        let judge = |order| {
            let (tree, levels) = (tree(order), Vec::new());
            Self { cost: hypergraph.cost(&tree), tree, levels, is_clausal: false, is_narrow: true }
        };
        let given: Vec<u32> = (0..graph.len() as u32).collect();
        let mut declared = given.clone();
        declared.sort_by_key(|&member| graph.vars[member as usize]);
        let grower = LazyCell::new(|| Grower::new(&hypergraph));
        let edge = LazyCell::new(|| {
            let last = |start| grower.grow(start, Tactic::Breadth).pop().unwrap_or(0);
            last(last(declared[0]))
        });
        let candidates: [&dyn Fn() -> Option<Vec<u32>>; 7] = [
            &|| (declared != given).then(|| interleaved(engine, graph, &declared)),
            &|| Some(grower.grow(declared[0], Tactic::Declared)),
            &|| Some(grower.grow(*edge, Tactic::Oldest)),
            &|| separate.then(from_root),
            &|| Some(grower.grow(*edge, Tactic::Newest)),
            &|| Some(grower.grow(*edge, Tactic::Breadth)),
            &|| Some(grower.grow(declared[0], Tactic::Newest)),
        ];
        let mut best = judge(interleaved(engine, graph, &given));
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
}

/// By vertex: how many maximal bags lie above its own.
fn levels(decomposition: &Decomposition) -> Vec<u32> {
    let Decomposition { order, separators, parents, core, .. } = decomposition;
    let mut levels = vec![0; order.len()];
    for vertex in order.iter().rev().skip(*core).map(|&vertex| vertex as usize) {
        if let Some(parent) = parents[vertex].map(|parent| parent as usize) {
            let extends = separators[vertex].len() == separators[parent].len() + 1;
            levels[vertex] = levels[parent] + u32::from(!extends);
        }
    }
    levels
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
