//! The state-space tree of a model, as plain data.

mod blame;
mod plain;
mod space;

use crate::base::Stop;
use crate::search::{Frontier, Path};
use crate::{Model, Relation, Result, Solution, Solver, Stats, Strategy, Var};
use blame::{Blame, Step};
use space::{Cause, Fan, Space, Verdict};
use std::fmt;

/// How many characters of a constraint are kept as a reason.
const LONGEST_REASON: usize = 72;

/// Which tree [`Solver::tree`] builds.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct TreeOptions {
    plain: bool,
    max_nodes: usize,
}

impl Default for TreeOptions {
    fn default() -> Self {
        Self { plain: false, max_nodes: 500 }
    }
}

impl TreeOptions {
    /// The tree with propagation, of at most 500 nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Backtracks as the textbook does: no value is ever removed, and a constraint is tested once
    /// its variables have values.
    pub fn plain(self, plain: bool) -> Self {
        Self { plain, ..self }
    }

    /// Stops at this many nodes, at least one.
    pub fn max_nodes(self, max_nodes: usize) -> Self {
        Self { max_nodes: max_nodes.max(1), ..self }
    }
}

/// The nodes that a search generates.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Tree {
    /// In the order generated, so the root is first and a parent comes before its children.
    pub nodes: Vec<TreeNode>,
    /// Whether the cap on nodes left some out.
    pub truncated: bool,
}

/// A node of a [`Tree`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TreeNode {
    /// The place of its parent among the nodes. The root has none.
    pub parent: Option<usize>,
    /// The decision on the edge from its parent.
    pub decision: Option<Decision>,
    /// What became of it.
    pub kind: NodeKind,
    /// The best value that the first objective can have here, where that is known.
    pub bound: Option<i64>,
    /// The solution, if it is one.
    pub solution: Option<Solution>,
    /// For a dead end, the constraint that killed it, shortened if it is long. With propagation,
    /// that is the first with which those posted before it refute the node.
    pub reason: Option<String>,
    /// The decision in the problem's own words, if the caller has put any here.
    pub label: Option<String>,
    /// The guide's running totals, such as the weight so far.
    pub totals: Vec<(&'static str, i64)>,
}

/// What a [guide](Solver::guided_tree) knows of a node. All but `totals` and `branches` is for a
/// plain tree.
#[derive(Debug, Default)]
pub struct Outlook {
    /// See [`TreeNode::totals`].
    pub totals: Vec<(&'static str, i64)>,
    /// The variable to branch on, and the values worth trying, unless a labeling is asked for.
    pub branches: Option<(Var, Vec<i64>)>,
    /// The best that the objective can be.
    pub bound: Option<i64>,
    /// Why no solution lies below.
    pub dead_end: Option<String>,
    /// The value that every open variable must take, which makes the node a leaf.
    pub rest: Option<i64>,
}

/// It is given each variable's value, if that is fixed.
type Guide<'g> = dyn Fn(&[Option<i64>]) -> Outlook + 'g;

/// What became of a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NodeKind {
    /// It has children.
    Branch,
    /// A constraint fails.
    DeadEnd,
    /// Nothing here beats the best solution so far.
    Cut,
    /// A solution; with an objective, the best so far.
    Solution,
    /// The cap on nodes came before its turn.
    Unexplored,
}

/// A choice, which prints as `Q1 = 2`, `Q1 \= 2`, `Q1 =< 2` or `Q1 > 2`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The variable's name.
    pub variable: String,
    /// How it compares with the value.
    pub relation: Relation,
    /// The value.
    pub value: i64,
}

impl fmt::Display for NodeKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Branch => "branch",
            Self::DeadEnd => "dead end",
            Self::Cut => "cut",
            Self::Solution => "solution",
            Self::Unexplored => "unexplored",
        })
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relation = self.relation.to_string();
        write!(out, "{} {} {}", self.variable, relation.trim_start_matches('#'), self.value)
    }
}

impl Model {
    /// The state-space tree: [`Solver::tree`] with the default settings.
    pub fn tree(&self, options: TreeOptions) -> Result<Tree> {
        self.solver().tree(options)
    }
}

impl Solver<'_> {
    /// The tree of the search for every solution or, with an objective, for the optimum. It follows
    /// the labeling and the strategy.
    ///
    /// ```
    /// use cp_core::{Model, NodeKind::*, TreeOptions};
    /// let mut model = Model::new();
    /// let x = model.var("X", 1..=3);
    /// model.post(x.ne(2));
    /// let tree = model.tree(TreeOptions::new().plain(true))?;
    /// let kinds: Vec<_> = tree.nodes.iter().map(|node| node.kind).collect();
    /// assert_eq!(kinds, [Branch, Solution, DeadEnd, Solution]);
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn tree(&self, options: TreeOptions) -> Result<Tree> {
        self.guided_tree(options, None)
    }

    /// As [`Solver::tree`], shaped by a guide that knows the problem. At each node, the guide is
    /// given the value of each of [`Model::variables`] that is fixed.
    pub fn guided_tree(&self, options: TreeOptions, guide: Option<&Guide<'_>>) -> Result<Tree> {
        let stop = self.settings.stop();
        let mut growth = Growth {
            model: &self.model,
            steps: Vec::new(),
            dead_ends: Vec::new(),
            tree: Tree { nodes: Vec::new(), truncated: false },
            frontier: Frontier::new(self.settings.strategy.unwrap_or(Strategy::DepthFirst)),
            best: None,
        };
        match Space::new(self, options.plain, guide, &stop)? {
            Some(mut space) => {
                growth.add(&mut space, None, Path::default());
                let depth_first =
                    self.settings.strategy.is_none_or(|own| own == Strategy::DepthFirst);
                while growth.step(&mut space, depth_first, options.max_nodes) {
                    stop.check()?;
                }
            }
            None => {
                growth.dead_ends.push((0, Cause::Propagation));
                growth.tree.nodes.push(TreeNode::dead_end(None));
            }
        }
        // Last, because a user's propagator may remember its calls.
        growth.explain(&stop)?;
        let nodes = &growth.tree.nodes;
        let failures = nodes.iter().filter(|node| node.kind == NodeKind::DeadEnd).count() as u64;
        self.settings.record(&Stats { nodes: nodes.len() as u64, failures, ..Stats::default() });
        stop.result().map(|()| growth.tree)
    }
}

impl TreeNode {
    fn dead_end(edge: Option<(usize, Decision)>) -> Self {
        let (parent, decision) = edge.unzip();
        Self {
            parent,
            decision,
            kind: NodeKind::DeadEnd,
            bound: None,
            solution: None,
            reason: None,
            label: None,
            totals: Vec::new(),
        }
    }
}

struct Growth<'m> {
    model: &'m Model,
    tree: Tree,
    /// The decision of each node but the root.
    steps: Vec<Step>,
    dead_ends: Vec<(usize, Cause)>,
    frontier: Frontier<Live>,
    /// The costs of the best solution so far, if there is an objective.
    best: Option<Vec<i128>>,
}

/// A node with children still to be generated.
struct Live {
    index: usize,
    path: Path,
    costs: Vec<i128>,
    /// `None` before the node's first turn.
    fan: Option<Fan>,
}

impl Growth<'_> {
    fn is_beaten(&self, costs: &[i128]) -> bool {
        self.best.as_deref().is_some_and(|best| costs >= best)
    }

    fn add(&mut self, space: &mut Space, edge: Option<(usize, Step)>, path: Path) {
        self.steps.extend(edge.map(|edge| edge.1));
        let mut node = TreeNode::dead_end(edge.map(|(parent, (var, relation, value))| {
            (parent, Decision { variable: self.model.var_text(var), relation, value })
        }));
        let verdict = space.judge(&path);
        node.totals = std::mem::take(&mut space.outlook.totals);
        match verdict {
            Err(cause) => self.dead_ends.push((self.tree.nodes.len(), cause)),
            Ok(Verdict { costs, bound, solution }) => {
                node.bound = bound;
                if self.is_beaten(&costs) {
                    node.kind = NodeKind::Cut;
                } else if solution.is_some() {
                    (node.kind, node.solution) = (NodeKind::Solution, solution);
                    self.best = (!costs.is_empty()).then_some(costs);
                } else {
                    node.kind = NodeKind::Unexplored;
                    let (index, cost) =
                        (self.tree.nodes.len(), costs.first().copied().unwrap_or(0));
                    self.frontier.push(cost, Live { index, path, costs, fan: None });
                }
            }
        }
        self.tree.nodes.push(node);
    }

    /// Gives each dead end its reason.
    fn explain(&mut self, stop: &Stop) -> Result<()> {
        let (nodes, mut blame) = (&mut self.tree.nodes, Blame::new(self.model, stop));
        let mut goals = foldhash::HashMap::default();
        let mut goal = |place: usize| {
            let shortened = || {
                let goal = self.model.goal_text(place);
                let end = goal.char_indices().nth(LONGEST_REASON).map(|(end, _)| end);
                end.map_or_else(|| goal.clone(), |end| format!("{}...", &goal[..end]))
            };
            String::clone(goals.entry(place).or_insert_with(shortened))
        };
        for (index, cause) in self.dead_ends.drain(..) {
            stop.check()?;
            nodes[index].reason = match cause {
                Cause::Told(reason) => Some(reason),
                Cause::Broken(place) => Some(goal(place)),
                Cause::Propagation => {
                    let path = std::iter::successors(Some(index), |&node| nodes[node].parent);
                    let steps = path.filter_map(|node| Some(self.steps[node.checked_sub(1)?]));
                    blame.culprit(&Vec::from_iter(steps)).map(&mut goal)
                }
            };
        }
        Ok(())
    }

    /// Gives the next live node its turn, and says whether to go on. Depth first, a turn generates
    /// one child, as backtracking does; otherwise it generates them all.
    fn step(&mut self, space: &mut Space, depth_first: bool, max_nodes: usize) -> bool {
        let Some((cost, mut live)) = self.frontier.pop() else { return false };
        let index = live.index;
        if live.fan.is_none() {
            if self.is_beaten(&live.costs) {
                self.tree.nodes[index].kind = NodeKind::Cut;
                return true;
            }
            live.fan = space.fan(&live.path);
        }
        while let Some(fan) = &mut live.fan
            && let Some((decision, path)) = space.next_branch(&live.path, fan)
        {
            if self.tree.nodes.len() == max_nodes {
                self.tree.truncated = true;
                return false;
            }
            self.tree.nodes[index].kind = NodeKind::Branch;
            if depth_first {
                self.frontier.push(cost, live);
                self.add(space, Some((index, decision)), path);
                break;
            }
            self.add(space, Some((index, decision)), path);
        }
        true
    }
}
