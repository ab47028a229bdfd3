//! The chosen nodes and edges of an undirected graph are connected, a tree or a cycle.
//!
//! The chosen edges form groups of nodes, and the edges not yet refused must be able to join them all.

mod cuts;
mod groups;
mod local;
mod spanning;

use super::support::{Backoff, FirstRun};
use crate::base::{Key, Stop, UnionFind};
use crate::engine::{
    Connectivity, Cost, Filter, Flat, Form, Global, Known, Outcome, Setup, State, Subgraph,
    Topology,
};
use crate::store::{Event, Failed, Scratch, Store, VarId, View};
use local::Local;
use spanning::Spanning;
use std::sync::Arc;

/// A change to a spanning subgraph takes about as long as reading so many items.
const LOCAL_ITEMS: usize = 96;

/// `ends` are those of each edge, as places in `nodes`.
pub(crate) fn subgraph(
    topology: Topology,
    mut nodes: Vec<View>,
    edges: Vec<View>,
    ends: Vec<[u32; 2]>,
) -> Flat {
    let mut links = vec![Vec::new(); nodes.len()];
    for (edge, &[a, b]) in ends.iter().enumerate() {
        links[a as usize].push(Link { edge, to: b as usize });
        links[b as usize].push(Link { edge, to: a as usize });
    }
    nodes.extend(edges);
    Flat::global(nodes, Host { topology, ends: ends.into(), links: links.into() })
}

/// The graph to choose from. The items are its nodes, and then its edges.
#[derive(Clone)]
struct Host {
    topology: Topology,
    ends: Arc<[[u32; 2]]>,
    /// By node. A loop stands twice.
    links: Arc<[Vec<Link>]>,
}

#[derive(Clone, Copy)]
struct Link {
    edge: usize,
    to: usize,
}

impl Host {
    fn split<'a, T>(&self, items: &'a [T]) -> (&'a [T], &'a [T]) {
        items.split_at(self.links.len())
    }

    /// The groups that the chosen edges make, how often those join two, and how often they do not.
    fn groups(&self, is_chosen: impl Fn(usize) -> bool) -> (UnionFind, usize, usize) {
        let (mut groups, mut joins, mut cycles) = (UnionFind::new(self.links.len()), 0, 0);
        for (_, &[a, b]) in self.ends.iter().enumerate().filter(|edge| is_chosen(edge.0)) {
            *(if groups.union(a, b).is_some() { &mut joins } else { &mut cycles }) += 1;
        }
        (groups, joins, cycles)
    }
}

impl Global for Host {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        let (nodes, edges) = self.split(values);
        let (_, joins, cycles) = self.groups(|edge| edges[edge] == 1);
        let fits = |(&node, links): (&i64, &Vec<Link>)| {
            let degree = links.iter().filter(|link| edges[link.edge] == 1).count();
            if node == 0 { degree == 0 } else { degree == 2 || self.topology != Topology::Cycle }
        };
        values.iter().all(|value| matches!(value, 0 | 1))
            && nodes.iter().zip(&*self.links).all(fits)
            && nodes.iter().sum::<i64>() == joins as i64 + 1
            && (cycles == 0 || self.topology != Topology::Tree)
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(4 + items)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Any);
        let rules = match Spanning::new(self, items, setup) {
            Some(spanning) => Rules::Spanning(spanning),
            None => Rules::Local(Local::new(self, items, setup)),
        };
        Box::new(Choice {
            rules,
            first_run: FirstRun::new(setup.store),
            backoff: Backoff::new(setup.store),
            host: self.clone(),
            items: items.into(),
            work: setup.store.add_scratch(),
        })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        let (nodes, edges) = self.split(items);
        let graph = Subgraph { topology: self.topology, nodes, edges, ends: &self.ends };
        Form::Connectivity(Connectivity::Subgraph(graph))
    }

    /// The edges tell the nodes, unless any one node could stand alone.
    fn determined(&self, items: &[View], known: &Known) -> Vec<VarId> {
        let (nodes, edges) = self.split(items);
        let is_rooted = || nodes.iter().any(|&node| !known.values(&[node]).contains(0));
        let are_told = known.has_all(edges) && (self.topology == Topology::Cycle || is_rooted());
        nodes.iter().filter(|_| are_told).map(|node| node.var).collect()
    }
}

struct Choice {
    host: Host,
    items: Vec<View>,
    rules: Rules,
    first_run: FirstRun,
    backoff: Backoff,
    work: Scratch,
}

/// What follows each change.
enum Rules {
    /// They prune all that reading the whole graph would, after the first run.
    Spanning(Spanning),
    Local(Local),
}

#[derive(Default)]
struct Work {
    /// Whether each item was chosen when the run began. All reasoning is on these, so it stays
    /// sound where items share a variable.
    marks: Vec<Option<bool>>,
    search: cuts::Search,
}

impl Choice {
    fn marks(&self, store: &Store) -> impl Iterator<Item = Option<bool>> {
        self.items.iter().map(|&item| store.value(item).map(|value| value == 1))
    }

    /// The rules on the whole graph. The local ones are at their fixpoint.
    fn prune(&self, store: &mut Store, Work { marks, search }: &mut Work) -> Outcome {
        marks.clear();
        marks.extend(self.marks(store));
        let ((nodes, edges), (node_marks, edge_marks)) =
            (self.host.split(&self.items), self.host.split(marks));
        let Some(root) = node_marks.iter().position(|&mark| mark == Some(true)) else {
            let mut open = nodes.iter().zip(node_marks).filter(|node| node.1.is_none());
            let (&first, _) = open.next().ok_or(Failed)?;
            if open.next().is_none() {
                store.fix(first, 1)?;
            }
            return Ok(State::Active);
        };
        let (mut groups, joins, cycles) = self.host.groups(|edge| edge_marks[edge] == Some(true));
        let is_whole = node_marks.iter().filter(|&&mark| mark == Some(true)).count() == joins + 1;
        let may_close = match self.host.topology {
            Topology::Tree => false,
            Topology::Cycle => is_whole,
            _ => true,
        };
        if !may_close {
            if cycles > 0 {
                return Err(Failed);
            }
            for ((&edge, mark), &[a, b]) in edges.iter().zip(edge_marks).zip(&*self.host.ends) {
                if mark.is_none() && groups.find(a) == groups.find(b) {
                    store.fix(edge, 0)?;
                }
            }
        }
        let must_be_fixed =
            if self.host.topology == Topology::Connected { node_marks } else { &marks[..] };
        if is_whole && must_be_fixed.iter().all(Option::is_some) {
            return Ok(State::Entailed);
        }
        search.prune(store, self, marks, root).map(|()| State::Active)
    }
}

impl Filter for Choice {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let is_first = self.first_run.take(store);
        match &self.rules {
            Rules::Spanning(spanning) => {
                if is_first {
                    let marks: Vec<_> = self.marks(store).collect();
                    cuts::Search::default().prune(store, self, &marks, 0)?;
                }
                Ok(spanning.state(store))
            }
            Rules::Local(local) => {
                if is_first {
                    local.begin(store)?;
                    if store.has_changes() {
                        return Ok(State::Active);
                    }
                }
                // Only a read tells whether a whole assignment holds.
                let nodes = if store.cell(local.free) > 0 { self.host.links.len() } else { 0 };
                let prune = |store: &mut Store, work: &mut _| self.prune(store, work);
                self.backoff.run(store, nodes, |store| store.with_scratch(self.work, prune))
            }
        }
    }

    fn fixed(&self, store: &mut Store, tag: u32) -> Outcome {
        match &self.rules {
            Rules::Spanning(spanning) => spanning.fixed(store, tag as usize),
            Rules::Local(local) => local.fixed(store, tag as usize).map(|()| State::Active),
        }
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }

    fn extra_steps(&self) -> u32 {
        let read = match self.rules {
            Rules::Spanning(_) => self.items.len().min(LOCAL_ITEMS),
            Rules::Local(_) => self.items.len(),
        };
        read as u32 / 3
    }

    /// The groups of the chosen nodes that still have a free edge, in order of first appearance.
    /// On a cycle those are a group's two ends. Then how many groups have no such node.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let (nodes, edges) = self.host.split(&self.items);
        let (mut groups, joins, _) = self.host.groups(|edge| store.min(edges[edge]) == 1);
        let (mut names, mut used) = (vec![0; nodes.len()], 0);
        for ((&node, links), at) in nodes.iter().zip(&*self.host.links).zip(0..) {
            if store.is_fixed(node) && links.iter().any(|link| !store.is_fixed(edges[link.edge])) {
                let name = &mut names[groups.find(at) as usize];
                if *name == 0 {
                    used += 1;
                    *name = used;
                }
                key.number(*name);
            }
        }
        let chosen = nodes.iter().filter(|&&node| store.min(node) == 1).count();
        key.number((chosen - joins) as u64 - used);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at_root, check_flats};

    const TOPOLOGIES: [Topology; 3] = [Topology::Connected, Topology::Tree, Topology::Cycle];

    #[test]
    fn keeps_the_contract() {
        for topology in TOPOLOGIES {
            check_flats(240, |sketch| {
                let len = sketch.rng.u32(0..=6);
                let edges = if len == 0 { 0 } else { sketch.rng.u32(len - 1..=len + 3) };
                let ends: Vec<_> = (0..edges)
                    .map(|at| [at % len, sketch.rng.u32(at + 1..=at + len.min(3)) % len])
                    .collect();
                let edges = sketch.views(ends.len(), 0, 1);
                let nodes = (0..len).map(|_| match sketch.rng.u8(..3) {
                    0 => sketch.constant(1),
                    _ => sketch.literal(),
                });
                subgraph(topology, nodes.collect(), edges, ends)
            });
        }
    }

    #[test]
    fn keeps_the_contract_on_graphs_that_are_seldom_read() {
        for topology in TOPOLOGIES {
            check_flats(40, |sketch| {
                // All but the first few nodes are refused.
                let len = sketch.rng.u32(4..=6);
                let ends: Vec<_> =
                    (0..len + 2).map(|at| [at % len, (at + sketch.rng.u32(1..3)) % len]).collect();
                let edges = ends.iter().map(|_| sketch.literal()).collect();
                let nodes = (0..300).map(|at| match at < len {
                    true if sketch.rng.u8(..4) == 0 => sketch.constant(1),
                    true => sketch.var(0..=1).into(),
                    false => sketch.constant(0),
                });
                subgraph(topology, nodes.collect(), edges, ends)
            });
        }
    }

    #[test]
    fn samples_of_a_graph_that_is_seldom_read_are_uniform() {
        // The first 292 nodes of a path are chosen, and a chord joins two of the other eight.
        let mut model = crate::Model::new();
        let (xs, es) = (model.vars("Xs", 8, 0..=1), model.vars("Es", 9, 0..=1));
        let chosen = |at: usize, own: &[crate::Var]| -> crate::Expr {
            at.checked_sub(292).map_or(1.into(), |at| own[at].into())
        };
        let path = (1..300).map(|at| (at, at + 1, chosen(at, &es)));
        let edges = path.chain([(296, 300, es[8].into())]);
        model.post(crate::connected((0..300).map(|at| chosen(at, &xs)), edges));
        let solver = model.solver().only(crate::Method::Search).seed(1);
        let mut seen = std::collections::BTreeMap::<_, usize>::new();
        for sample in solver.samples().unwrap().take(2000) {
            *seen.entry(sample.unwrap().values(&es)).or_default() += 1;
        }
        assert_eq!(seen.len(), 20);
        assert!(seen.values().all(|times| (60..140).contains(times)), "{seen:?}");
    }

    #[test]
    fn a_spanning_subgraph_prunes_just_what_reading_the_whole_graph_does() {
        for (seed, topology) in (0..300).zip(TOPOLOGIES[..2].iter().cycle()) {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let len = rng.u32(2..120);
            let near = (0..2 * len)
                .map(|at| [at % len, (at + rng.u32(1..len.min(2 + at / len * 4))) % len]);
            let ends: Vec<_> = near.collect();
            // A node that is chosen only later keeps the second from being seen as spanning.
            let mut engines = [1, 0].map(|first| {
                let domains =
                    (0..3 * len).map(|at| if at == 0 { first } else { (at < len).into() }..=1);
                let post = |mut items: Vec<View>| {
                    let edges = items.split_off(len as usize);
                    subgraph(*topology, items, edges, ends.clone())
                };
                at_root(domains, post).unwrap()
            });
            assert!(engines[1].descend(|store| store.fix(VarId(0), 1)));
            for _ in 0..len {
                let picks =
                    [(); 2].map(|()| (VarId(rng.u32(len..3 * len)), i64::from(rng.u8(..3) == 0)));
                let picks = &picks[..rng.usize(1..=2)];
                let [own, other] = engines.each_mut().map(|engine| {
                    let holds = engine
                        .descend(|store| picks.iter().try_for_each(|own| store.fix(own.0, own.1)));
                    (
                        holds,
                        Vec::from_iter(engine.store.variables().map(|var| engine.store.value(var))),
                    )
                });
                assert_eq!(own, other, "seed {seed}");
                if own.0 && rng.u8(..4) == 0 {
                    engines.iter_mut().for_each(|engine| engine.store.pop());
                }
            }
        }
    }

    /// What is left of the nodes and then the edges of two triangles, a bridge between them and a
    /// lone node, when `chosen` are.
    fn dumbbell(topology: Topology, chosen: &[usize]) -> String {
        let ends = vec![[0, 1], [1, 2], [2, 0], [2, 3], [3, 4], [4, 5], [5, 3]];
        let domains = (0..14).map(|at| i64::from(chosen.contains(&at))..=1);
        let post =
            |items: Vec<View>| subgraph(topology, items[..7].into(), items[7..].into(), ends);
        let Ok(engine) = at_root(domains, post) else { return "fails".into() };
        let mark = |var| engine.store.value(var).map_or("?".into(), |value| value.to_string());
        engine.store.variables().map(mark).collect()
    }

    #[test]
    fn cuts_between_chosen_nodes_are_chosen() {
        assert_eq!(dumbbell(Topology::Connected, &[0, 5]), "1?11?10???1???");
        assert_eq!(dumbbell(Topology::Tree, &[7, 8]), "111???0110????");
        assert_eq!(dumbbell(Topology::Cycle, &[0]), "11100001110000");
        assert_eq!(dumbbell(Topology::Cycle, &[0, 5]), "fails");
    }
}
