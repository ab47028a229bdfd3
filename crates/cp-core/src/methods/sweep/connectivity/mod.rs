//! The field of a connectivity constraint: how the choices so far have joined the frontier's nodes.
//!
//! A node is on the frontier from the first variable that bears on it to the last, and has a code
//! in the field for that long. The codes are [`mates`] for a cycle, and otherwise a [`partition`].
//! A directed graph has a [`closure`] in their place.

mod closure;
mod codes;
mod extract;
mod mates;
mod partition;
mod successors;
#[cfg(test)]
mod tests;

pub(super) use extract::{Item, add, spared};
pub(super) use successors::embedding;

use super::field::{Field, Transition};
use super::network::{Network, Point, Refusal};
use crate::engine::Topology;
use codes::Codes;

const TOO_WIDE: Refusal = "too many nodes of a graph would be on the frontier";

/// What an option does to the graph. It names nodes, and in a transition their places in the field.
#[derive(Clone, Copy, PartialEq)]
enum Act {
    /// In a directed graph, this makes it a source.
    Choose(u32),
    Refuse(u32),
    Edge([u32; 2]),
    /// An edge that must be taken from the first node to the second.
    Arc([u32; 2]),
    /// Whether the cycle is taken the other way round. It can only be if it has no arc.
    Reverse(bool),
}

impl Act {
    fn nodes(&self) -> &[u32] {
        match self {
            Self::Choose(node) | Self::Refuse(node) => std::slice::from_ref(node),
            Self::Edge(ends) | Self::Arc(ends) => ends,
            Self::Reverse(_) => &[],
        }
    }

    fn is_link(&self) -> bool {
        matches!(self, Self::Edge(_) | Self::Arc(_))
    }

    fn renamed(self, name: impl Fn(u32) -> u32) -> Self {
        match self {
            Self::Choose(node) => Self::Choose(name(node)),
            Self::Refuse(node) => Self::Refuse(name(node)),
            Self::Edge(ends) => Self::Edge(ends.map(name)),
            Self::Arc(ends) => Self::Arc(ends.map(name)),
            Self::Reverse(_) => self,
        }
    }
}

/// The acts of the chosen options, with those that are given, make a subgraph that is not empty and
/// has the topology. A node that no act chooses, refuses or links is left out.
pub(super) struct GraphRule {
    topology: Topology,
    nodes: usize,
    /// Each node is in at most one.
    given: Vec<Act>,
    /// Sorted by variable.
    acts: Vec<(Point, Act)>,
}

/// What the later variables can still do to a node.
#[derive(Clone, Copy, Default)]
struct Prospect {
    /// The most that they can add to its degree.
    links: u32,
    /// How many of them can choose or refuse it.
    verdicts: u32,
}

impl Prospect {
    fn is_over(self) -> bool {
        self.links == 0 && self.verdicts == 0
    }
}

/// What one variable does to the field.
struct Visit {
    codes: Codes,
    /// The given acts on the nodes that enter the frontier here.
    given: Vec<Act>,
    /// By option.
    acts: Vec<Vec<Act>>,
    /// The place of each node that it bears on, and what is left for that node.
    prospects: Vec<(u32, Prospect)>,
    /// The places that it looks at and that were in use before.
    known: Vec<u32>,
    /// Whether the variables so far have met every node that is given.
    may_close: bool,
    /// Whether an earlier variable has said which way round the cycle goes, if any does.
    is_direction_said: Option<bool>,
    is_last: bool,
}

impl GraphRule {
    fn by_variable(&self) -> impl Iterator<Item = &[(Point, Act)]> {
        self.acts.chunk_by(|a, b| a.0.0 == b.0.0)
    }

    fn has_direction(&self) -> bool {
        self.acts.iter().any(|act| matches!(act.1, Act::Reverse(_)))
    }

    pub(super) fn scope(&self) -> Vec<u32> {
        self.by_variable().map(|acts| acts[0].0.0).collect()
    }

    pub(super) fn size(&self) -> usize {
        self.acts.len()
    }

    pub(super) fn field(&self, network: &Network, positions: &[u32]) -> Result<Field, Refusal> {
        let mut vars: Vec<_> = self.by_variable().collect();
        vars.sort_by_key(|acts| positions[acts[0].0.0 as usize]);
        let (visits, places) = self.visits(network, &vars);
        if self.topology.is_directed() {
            if places > closure::MOST_PLACES {
                return Err(TOO_WIDE);
            }
            let (places, is_acyclic) = (places as u32, self.topology == Topology::Acyclic);
            let transitions = vars.iter().zip(visits).map(|(acts, visit)| {
                let closure = closure::Closure { visit, places, is_acyclic };
                (acts[0].0.0, Box::new(closure) as Box<dyn Transition>)
            });
            return Ok(Field { width: places * places, transitions: transitions.collect() });
        }
        let ends = mates::kinds_of_end(self.given.iter().chain(self.acts.iter().map(|act| &act.1)));
        let greatest = if self.topology == Topology::Cycle { places * ends.len() } else { places };
        let codes =
            Codes::new(places, greatest as u64 + 1, self.has_direction()).ok_or(TOO_WIDE)?;
        let transitions = vars.iter().zip(visits).map(|(acts, visit)| {
            let visit = Visit { codes, ..visit };
            let transition: Box<dyn Transition> = match self.topology {
                Topology::Cycle => Box::new(mates::Mates { visit, ends }),
                other => Box::new(partition::Partition { visit, is_tree: other == Topology::Tree }),
            };
            (acts[0].0.0, transition)
        });
        Ok(Field { width: codes.width(), transitions: transitions.collect() })
    }

    /// A visit for each variable, still without its codes, and how many places they use.
    fn visits(&self, network: &Network, vars: &[&[(Point, Act)]]) -> (Vec<Visit>, usize) {
        let shares: Vec<_> = vars.iter().map(|acts| shares(acts)).collect();
        let mut prospects = vec![Prospect::default(); self.nodes];
        for &(node, share) in shares.iter().flatten() {
            prospects[node as usize].links += share.links;
            prospects[node as usize].verdicts += share.verdicts;
        }
        let mut waiting = vec![None; self.nodes];
        for act in &self.given {
            act.nodes().iter().for_each(|&node| waiting[node as usize] = Some(*act));
        }
        let is_needed = |act: &Option<Act>| act.is_some_and(|act| !matches!(act, Act::Refuse(_)));
        let mut unmet: Vec<bool> = waiting.iter().map(is_needed).collect();
        // What no variable bears on is dealt with by the first.
        let mut nodes: Vec<u32> = (0..self.nodes as u32)
            .filter(|&node| unmet[node as usize] && prospects[node as usize].is_over())
            .collect();
        let mut missing = unmet.iter().filter(|&&unmet| unmet).count();
        let mut is_direction_said = self.has_direction().then_some(false);
        let (mut places, mut owners) = (vec![None; self.nodes], Vec::<Option<u32>>::new());
        let mut visits = Vec::new();
        for (acts, shares) in vars.iter().zip(shares) {
            for (node, share) in shares {
                prospects[node as usize].links -= share.links;
                prospects[node as usize].verdicts -= share.verdicts;
                nodes.push(node);
            }
            let known = nodes.iter().filter_map(|&node| places[node as usize]).collect();
            let mut given = Vec::new();
            for &node in &nodes {
                missing -= usize::from(std::mem::take(&mut unmet[node as usize]));
                if let Some(act) = waiting[node as usize] {
                    act.nodes().iter().for_each(|&node| waiting[node as usize] = None);
                    given.push(act);
                }
            }
            nodes.extend(given.iter().flat_map(Act::nodes));
            nodes.sort_unstable();
            nodes.dedup();
            for &node in &nodes {
                places[node as usize].get_or_insert_with(|| {
                    let place = owners.iter().position(Option::is_none).unwrap_or(owners.len());
                    owners.resize(owners.len().max(place + 1), None);
                    owners[place] = Some(node);
                    place as u32
                });
            }
            let place = |node: u32| places[node as usize].unwrap_or(0);
            let mut by_option = vec![Vec::new(); network.var(acts[0].0.0).len()];
            acts.iter()
                .for_each(|(point, act)| by_option[point.1 as usize].push(act.renamed(place)));
            visits.push(Visit {
                codes: Codes::default(),
                given: given.into_iter().map(|act| act.renamed(place)).collect(),
                acts: by_option,
                prospects: nodes
                    .iter()
                    .map(|&node| (place(node), prospects[node as usize]))
                    .collect(),
                known,
                may_close: missing == 0,
                is_direction_said,
                is_last: visits.len() + 1 == vars.len(),
            });
            if let Act::Reverse(_) = acts[0].1 {
                is_direction_said = Some(true);
            }
            for node in nodes.drain(..).filter(|&node| prospects[node as usize].is_over()) {
                owners[place(node) as usize] = None;
            }
        }
        (visits, owners.len())
    }
}

/// The nodes that a variable's acts bear on, each with the most that one option does to it.
fn shares(acts: &[(Point, Act)]) -> Vec<(u32, Prospect)> {
    let mut mentions: Vec<_> = (acts.iter())
        .flat_map(|(point, act)| act.nodes().iter().map(|&node| (node, point.1, act.is_link())))
        .collect();
    mentions.sort_unstable();
    let share = |own: &[(u32, u32, bool)]| {
        let links = own.chunk_by(|a, b| a == b).filter(|same| same[0].2).map(<[_]>::len);
        let verdicts = own.iter().any(|mention| !mention.2).into();
        (own[0].0, Prospect { links: links.max().unwrap_or(0) as u32, verdicts })
    };
    mentions.chunk_by(|a, b| a.0 == b.0).map(share).collect()
}

impl Visit {
    fn acts(&self, option: u32) -> impl Iterator<Item = Act> {
        self.given.iter().chain(&self.acts[option as usize]).copied()
    }

    /// After the last variable the subgraph must be complete, and the field is 0.
    fn finish(&self, state: u128) -> Option<u128> {
        if self.is_last { (state & codes::CLOSED != 0).then_some(0) } else { Some(state) }
    }
}
