//! From a connectivity form to a [`GraphRule`].

use super::super::marks::Mark;
use super::super::network::{Follower, Network, Point, Refusal, Rule, Source};
use super::{Act, GraphRule};
use crate::base::UnionFind;
use crate::engine::{Connectivity, Subgraph, Topology};
use crate::store::{Store, View};

/// Roughly the logarithm of the number of codes that matter for a node on the frontier.
const GROUP_BITS: f64 = 1.5;
const MATE_BITS: f64 = 2.0;

/// What has become of an item of the form.
#[derive(Clone, Copy)]
pub(in super::super) enum Item<'m> {
    Fixed(i64),
    Var(u32),
    /// Its variable is not in the network.
    Spared {
        /// Empty, or by its variable's ascending values.
        marks: &'m [Mark],
        /// Whether the options that stand for it must tell its value.
        is_told: bool,
    },
}

/// The items that the rule can do without, if they are read nowhere else and no item is a witness.
pub(in super::super) fn spared<'a>(form: Connectivity<'a>, store: &Store) -> Vec<View> {
    match form {
        Connectivity::Circuit(items) | Connectivity::Subcircuit(items) => items.to_vec(),
        Connectivity::Subgraph(Subgraph { topology: Topology::Cycle, nodes, .. }) => {
            nodes.iter().copied().filter(|&node| store.bounds(node) == (0, 1)).collect()
        }
        Connectivity::Subgraph(_) => Vec::new(),
    }
}

pub(in super::super) fn add<'m>(
    network: &mut Network,
    form: Connectivity,
    store: &Store,
    item: &dyn Fn(View) -> Item<'m>,
) -> Result<(), Refusal> {
    let mut builder = Builder { network, item, given: Vec::new(), acts: Vec::new() };
    let (topology, nodes) = match form {
        Connectivity::Circuit(items) => builder.successors(items, store, true)?,
        Connectivity::Subcircuit(items) => builder.successors(items, store, false)?,
        Connectivity::Subgraph(graph) if graph.topology.is_directed() => builder.digraph(graph)?,
        Connectivity::Subgraph(graph) => builder.subgraph(graph)?,
    };
    let Builder { given, mut acts, .. } = builder;
    acts.sort_by_key(|act| act.0);
    let mut graph = GraphRule { topology, nodes, given, acts };
    if topology == Topology::Cycle { graph.contract_paths() } else { graph.contract_groups() }
        .ok_or(UNPROPAGATED)?;
    graph.guide_order(network);
    network.rules.push(Rule::Graph(graph));
    Ok(())
}

/// The filters leave no such graph.
pub(super) const UNPROPAGATED: Refusal = "a graph has not been propagated";

pub(super) struct Builder<'a, 'm> {
    pub(super) network: &'a mut Network,
    pub(super) item: &'a dyn Fn(View) -> Item<'m>,
    pub(super) given: Vec<Act>,
    pub(super) acts: Vec<(Point, Act)>,
}

impl Builder<'_, '_> {
    /// `meaning` gives the act of each value of the item, which must lie in `range`.
    pub(super) fn read(
        &mut self,
        view: View,
        range: std::ops::RangeInclusive<i64>,
        meaning: impl Fn(u32) -> Option<Act>,
    ) -> Result<(), Refusal> {
        let act = |value| range.contains(&value).then(|| meaning(value as u32)).ok_or(UNPROPAGATED);
        match (self.item)(view) {
            Item::Fixed(value) => self.given.extend(act(value)?),
            Item::Var(var) => {
                for (&value, option) in self.network.var(var).values.iter().zip(0..) {
                    self.acts.extend(act(view.of(value))?.map(|act| ((var, option), act)));
                }
            }
            Item::Spared { .. } => {}
        }
        Ok(())
    }

    /// A new variable with these acts for its options.
    pub(super) fn auxiliary(&mut self, options: &[&[Act]], is_witness: bool) -> u32 {
        let values = (0..options.len() as i64).collect();
        let var = self.network.add_variable(Source::Auxiliary, values, is_witness);
        for (acts, option) in options.iter().zip(0..) {
            self.acts.extend(acts.iter().map(|&act| ((var, option), act)));
        }
        var
    }

    fn subgraph(&mut self, graph: Subgraph) -> Result<(Topology, usize), Refusal> {
        for (&view, node) in graph.nodes.iter().zip(0..) {
            self.read(view, 0..=1, |value| Some([Act::Refuse, Act::Choose][value as usize](node)))?;
        }
        for (&view, &ends) in graph.edges.iter().zip(graph.ends) {
            self.read(view, 0..=1, |value| (value == 1).then_some(Act::Edge(ends)))?;
        }
        Ok((graph.topology, graph.nodes.len()))
    }

    /// What is given gets a variable of one option, and so a place in the order.
    fn digraph(&mut self, graph: Subgraph) -> Result<(Topology, usize), Refusal> {
        for (&view, node) in graph.nodes.iter().zip(0..) {
            self.read(view, 0..=1, |value| (value == 1).then_some(Act::Choose(node)))?;
        }
        for (&view, &ends) in graph.edges.iter().zip(graph.ends) {
            self.read(view, 0..=1, |value| (value == 1).then_some(Act::Arc(ends)))?;
        }
        for act in std::mem::take(&mut self.given) {
            self.auxiliary(&[&[act]], false);
        }
        Ok((graph.topology, graph.nodes.len()))
    }
}

impl GraphRule {
    /// Makes one node of each group that the given edges connect.
    fn contract_groups(&mut self) -> Option<()> {
        let mut groups = UnionFind::new(self.nodes);
        for act in &self.given {
            if let Act::Edge([a, b]) = *act
                && groups.union(a, b).is_none()
                && self.topology == Topology::Tree
            {
                return None;
            }
        }
        let roots: Vec<u32> = (0..self.nodes as u32).map(|node| groups.find(node)).collect();
        let root = |node: u32| roots[node as usize];
        let mut verdicts = vec![None; self.nodes];
        for act in &self.given {
            let node = root(act.nodes()[0]);
            let verdict =
                if let Act::Refuse(_) = act { Act::Refuse(node) } else { Act::Choose(node) };
            if *verdicts[node as usize].get_or_insert(verdict) != verdict {
                return None;
            }
        }
        self.given = verdicts.into_iter().flatten().collect();
        self.acts.iter_mut().for_each(|(_, act)| *act = act.renamed(root));
        Some(())
    }

    /// Makes one link of each path that the given links form.
    fn contract_paths(&mut self) -> Option<()> {
        let mut mates: Vec<Option<u32>> = (0..self.nodes as u32).map(Some).collect();
        let mut own: Vec<Option<Act>> = vec![None; self.nodes];
        for act in self.given.iter().filter(|act| act.is_link()) {
            let [a, b] = act.nodes().try_into().ok()?;
            let (first, last): (u32, u32) = (mates[a as usize].take()?, mates[b as usize].take()?);
            let is_forward =
                |end: u32, ends| own[end as usize].is_none_or(|path| path == Act::Arc(ends));
            let is_arc = matches!(act, Act::Arc(_));
            if first == b || is_arc && !(is_forward(a, [first, a]) && is_forward(b, [b, last])) {
                return None;
            }
            let path = if is_arc { Act::Arc([first, last]) } else { Act::Edge([first, last]) };
            [a, b].into_iter().for_each(|inner| own[inner as usize] = Some(Act::Refuse(inner)));
            [first, last].into_iter().for_each(|end| own[end as usize] = Some(path));
            (mates[first as usize], mates[last as usize]) = (Some(last), Some(first));
        }
        for act in self.given.iter().filter(|act| !act.is_link()) {
            let own = &mut own[act.nodes()[0] as usize];
            if own.is_some() && !matches!(act, Act::Choose(_)) {
                return None;
            }
            own.get_or_insert(*act);
        }
        let is_first = |(act, node): (Option<Act>, u32)| act.filter(|act| act.nodes()[0] == node);
        self.given = own.into_iter().zip(0..).filter_map(is_first).collect();
        Some(())
    }

    /// Tells the search for an order which variables share a node.
    fn guide_order(&self, network: &mut Network) {
        let (mut links, mut verdicts) =
            (vec![Vec::new(); self.nodes], vec![Vec::new(); self.nodes]);
        for &((var, _), act) in &self.acts {
            let lists = if act.is_link() { &mut links } else { &mut verdicts };
            act.nodes().iter().for_each(|&node| lists[node as usize].push(var));
        }
        let is_cycle = self.topology == Topology::Cycle;
        if !is_cycle && !self.topology.is_directed() {
            // A node is more often the cause of its edges than their result.
            for &((var, _), act) in self.acts.iter().filter(|act| act.1.is_link()) {
                let own = act.nodes().iter().flat_map(|&node| &verdicts[node as usize]);
                let leaders: Vec<u32> = own.copied().collect();
                if act.nodes().iter().all(|&node| !verdicts[node as usize].is_empty()) {
                    network.followers.push(Follower { var, leaders, ahead_of: 0 });
                }
            }
        }
        let mut is_link = vec![false; network.vars.len()];
        links.iter().flatten().for_each(|&var| is_link[var as usize] = true);
        for (mut vars, verdicts) in links.into_iter().zip(verdicts) {
            vars.dedup();
            for var in verdicts {
                if is_cycle && !is_link[var as usize] {
                    // Any earlier it is a guess, and any later it must be remembered.
                    network.followers.push(Follower { var, leaders: vars.clone(), ahead_of: 1 });
                } else if !vars.contains(&var) {
                    vars.push(var);
                }
            }
            network.rules.push(Rule::Node(vars, if is_cycle { MATE_BITS } else { GROUP_BITS }));
        }
    }
}
