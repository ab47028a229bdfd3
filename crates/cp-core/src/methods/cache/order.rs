//! The order of the choices: that of a tree decomposition from its centroid, or one with a narrow
//! frontier.

use super::oracle::is_clausal;
use super::pseudo_tree::PseudoTree;
use super::width::Influences;
use crate::base::costs::{CACHE_ENTRY_NANOS, ORDERING_NANOS};
use crate::engine::{Engine, Role};
use crate::structure::decomposition::Decomposition;
use crate::structure::graph::ConstraintGraph;
use crate::structure::hypergraph::Hypergraph;
use fastrand::Rng;
use std::cell::LazyCell;

/// About how many orders a layout takes the time of.
pub(super) const ORDERS: f64 = 4.0;
/// A decomposition is narrow up to this width, or with so many variables for each unit of it.
const NARROW_WIDTH: usize = 24;
const VARIABLES_PER_WIDTH: usize = 8;

/// The best tree found for a graph.
pub(super) struct Layout {
    pub(super) tree: PseudoTree,
    /// By node: how far its bag is from the centroid, if the search may depart from the tree.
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
            let (mut order, levels) = (from_root(), decomposition.levels());
            order.sort_by_key(|&member| levels[member as usize]);
            let tree = tree(order);
            return Self {
                levels: tree.members.iter().map(|&member| levels[member as usize]).collect(),
                tree,
                is_clausal: true,
                is_narrow: decomposition.width()
                    <= NARROW_WIDTH.max(graph.len() / VARIABLES_PER_WIDTH),
                cost: decomposition.cells * CACHE_ENTRY_NANOS,
            };
        }
        let influences = Influences::new(engine, graph);
        let judge = |order| {
            let (tree, levels) = (tree(order), Vec::new());
            Self { cost: influences.cost(&tree), tree, levels, is_clausal: false, is_narrow: true }
        };
        let given: Vec<u32> = (0..graph.len() as u32).collect();
        let mut declared = given.clone();
        declared.sort_by_key(|&member| graph.vars[member as usize]);
        let hypergraph = LazyCell::new(|| Hypergraph::new(graph.len(), influences.rules()));
        let grown = |round| {
            let vertices = hypergraph.by_vertices(round, &mut Rng::with_seed(round as u64));
            Some(vertices.iter().flat_map(|&at| &hypergraph.groups[at as usize]).copied().collect())
        };
        let candidates: [&dyn Fn() -> Option<Vec<u32>>; 6] = [
            &|| (declared != given).then(|| interleaved(engine, graph, &declared)),
            &|| grown(3),
            &|| grown(2),
            &|| separate.then(from_root),
            &|| grown(1),
            &|| grown(5),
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
