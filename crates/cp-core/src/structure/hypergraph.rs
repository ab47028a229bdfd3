//! Orders with a narrow frontier, grown greedily on a hypergraph so that few edges straddle the cut.
//! They differ in where they start and how they break ties.
//!
//! A *rule* is an edge: some variables, and the bits that it takes to remember it across the cut.

use fastrand::Rng;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Its vertices are groups of variables that are in the same rules, and so stay together.
pub(crate) struct Hypergraph {
    pub(crate) groups: Vec<Vec<u32>>,
    /// By rule: its vertices, and what it weighs while it straddles the cut.
    edges: Vec<(Vec<u32>, i64)>,
    incident: Vec<Vec<u32>>,
    /// What it takes to grow an order rule by rule.
    pub(crate) rule_steps: usize,
}

/// Which of the vertices that widen the cut least comes next.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Oldest,
    Newest,
}

impl Hypergraph {
    /// Of so many variables, and of rules that each name a variable at most once.
    pub(crate) fn new<V: IntoIterator<Item = u32>>(
        len: usize,
        rules: impl IntoIterator<Item = (V, f64)>,
    ) -> Self {
        let (mut rules_of, mut edges) = (vec![Vec::new(); len], Vec::new());
        for ((vars, bits), at) in rules.into_iter().zip(0..) {
            vars.into_iter().for_each(|var| rules_of[var as usize].push(at));
            edges.push((Vec::new(), (bits * 16.0).clamp(1.0, 1e4) as i64));
        }
        let (mut numbers, mut groups, mut incident) = (HashMap::default(), Vec::new(), Vec::new());
        for (var, rules) in (0..).zip(rules_of) {
            let at = *numbers.entry(rules).or_insert_with_key(|rules: &Vec<u32>| {
                groups.push(Vec::new());
                incident.push(rules.clone());
                groups.len() - 1
            });
            groups[at].push(var);
        }
        for (rules, vertex) in incident.iter().zip(0..) {
            rules.iter().for_each(|&rule| edges[rule as usize].0.push(vertex));
        }
        // A rule on nearly everything straddles any cut, and says nothing of what is near.
        let is_local = |rule: &u32| {
            (2..=(groups.len() * 3 / 4).max(4)).contains(&edges[*rule as usize].0.len())
        };
        incident.iter_mut().for_each(|rules| rules.retain(is_local));
        let work: usize = incident.iter().map(|rules| rules.len().pow(2)).sum();
        let rule_steps = work.saturating_mul(edges.len().min(groups.len()) / 2);
        Self { groups, edges, incident, rule_steps }
    }

    /// The vertices as they were declared, and then grown from a side or a corner in turn.
    pub(crate) fn by_vertices(&self, round: usize, rng: &mut Rng) -> Vec<u32> {
        if round == 0 {
            return (0..self.groups.len() as u32).collect();
        }
        let corner = self.corner(round < 4, rng);
        match round % 3 {
            1 => self.grow(&[corner], Tie::Newest, rng),
            2 => {
                let tie = if round % 6 == 2 { Tie::Oldest } else { Tie::Newest };
                self.grow(&self.side_from(corner, rng), tie, rng)
            }
            _ => self.grow(&[corner], Tie::Oldest, rng),
        }
    }

    pub(crate) fn by_rules(&self, round: usize, rng: &mut Rng) -> Vec<u32> {
        let tie = if round.is_multiple_of(2) { Tie::Newest } else { Tie::Oldest };
        self.grow_by_rules(self.corner(round == 0, rng), tie, rng)
    }

    /// Far from anywhere, with few rules, is a corner.
    fn corner(&self, is_first: bool, rng: &mut Rng) -> u32 {
        self.farthest(&[if is_first { 0 } else { rng.u32(..self.groups.len() as u32) }], rng)
    }

    /// Dijkstra's algorithm, where to pass a vertex costs `toll`. By vertex that it reaches: the
    /// distance from the nearest source, and the vertex before.
    fn paths(&self, sources: &[u32], toll: impl Fn(u32) -> u64) -> Vec<Option<(u64, u32)>> {
        let (mut found, mut crossed) =
            (vec![None; self.groups.len()], vec![false; self.edges.len()]);
        let mut waiting: BinaryHeap<_> =
            sources.iter().map(|&source| Reverse((0, source, source))).collect();
        while let Some(Reverse((distance, vertex, before))) = waiting.pop() {
            if found[vertex as usize].is_none() {
                found[vertex as usize] = Some((distance, before));
                for &rule in &self.incident[vertex as usize] {
                    if !std::mem::replace(&mut crossed[rule as usize], true) {
                        let members = self.edges[rule as usize]
                            .0
                            .iter()
                            .filter(|&&other| found[other as usize].is_none());
                        waiting.extend(
                            members.map(|&other| Reverse((distance + toll(other), other, vertex))),
                        );
                    }
                }
            }
        }
        found
    }

    /// How many vertices share a rule with this one, counting each as often as it does.
    fn crowding(&self, vertex: u32) -> u64 {
        self.incident[vertex as usize]
            .iter()
            .map(|&rule| self.edges[rule as usize].0.len() as u64)
            .sum()
    }

    fn farthest(&self, sources: &[u32], rng: &mut Rng) -> u32 {
        let reached = self.paths(sources, |_| 1).into_iter().zip(0..);
        let scores = reached.filter_map(|(path, vertex)| {
            Some((path?.0, Reverse(self.crowding(vertex)), rng.u32(..), vertex))
        });
        scores.max().map_or(sources[0], |best| best.3)
    }

    /// A path along the rim from one corner to another. Growing from it goes row by row.
    fn side_from(&self, corner: u32, rng: &mut Rng) -> Vec<u32> {
        let opposite = self.farthest(&[corner], rng);
        let mut end = self.farthest(&[corner, opposite], rng);
        let paths = self.paths(&[corner], |vertex| self.crowding(vertex).pow(2));
        let mut side = vec![end];
        while let Some((_, before)) = paths[end as usize].filter(|path| path.1 != end) {
            side.push(before);
            end = before;
        }
        side
    }

    /// After `seed`, takes each time a vertex that widens the cut least.
    fn grow(&self, seed: &[u32], tie: Tie, rng: &mut Rng) -> Vec<u32> {
        let len = self.groups.len();
        let mut left: Vec<_> = self.edges.iter().map(|edge| edge.0.len()).collect();
        let opened = |rules: &Vec<u32>| rules.iter().map(|&rule| self.edges[rule as usize].1).sum();
        let mut growth: Vec<i64> = self.incident.iter().map(opened).collect();
        let (mut placed, mut met, mut clock) = (vec![false; len], vec![None; len], 0_i64);
        let (mut order, mut waiting, mut rules) = (Vec::new(), BinaryHeap::new(), Vec::new());
        let (mut seed, mut unmet) = (seed.iter().copied(), 0..len as u32);
        while let Some(vertex) = seed
            .next()
            .or_else(|| waiting.pop().map(|Reverse((_, _, at))| at))
            .or_else(|| unmet.next())
        {
            if std::mem::replace(&mut placed[vertex as usize], true) {
                continue;
            }
            order.push(vertex);
            rules.clone_from(&self.incident[vertex as usize]);
            rng.shuffle(&mut rules);
            for &rule in &rules {
                let ((members, weight), left) =
                    (&self.edges[rule as usize], &mut left[rule as usize]);
                // The others no longer open it, and the last one closes it.
                let change = weight * (i64::from(*left == members.len()) + i64::from(*left == 2));
                *left -= 1;
                let unplaced = members.iter().filter(|&&other| !placed[other as usize]);
                for &other in unplaced.take(if change > 0 { *left } else { 0 }) {
                    (growth[other as usize], clock) = (growth[other as usize] - change, clock + 1);
                    let time = if tie == Tie::Newest {
                        -clock
                    } else {
                        *met[other as usize].get_or_insert(clock)
                    };
                    waiting.push(Reverse((growth[other as usize], time, other)));
                }
            }
        }
        order
    }

    /// Finishes one rule at a time, each time one that opens the fewest others. That suits a model
    /// whose rules are the places and whose variables are what may cover them.
    fn grow_by_rules(&self, start: u32, tie: Tie, rng: &mut Rng) -> Vec<u32> {
        let mut rules: Vec<u32> = self.incident.iter().flatten().copied().collect();
        rules.sort_unstable();
        rules.dedup();
        rng.shuffle(&mut rules);
        // Of equals, the first pick is a rule of the start.
        rules.sort_by_key(|rule| !self.incident[start as usize].contains(rule));
        let (mut placed, mut order) = (vec![false; self.groups.len()], Vec::new());
        let (mut met, mut seen, mut pass) =
            (vec![None; self.edges.len()], vec![0; self.edges.len()], 0);
        loop {
            let open = |rule: u32| {
                self.edges[rule as usize].0.iter().copied().filter(|&at| !placed[at as usize])
            };
            rules.retain(|&rule| open(rule).next().is_some());
            let cost = |&rule: &u32| {
                pass += 1;
                let others = open(rule).flat_map(|vertex| &self.incident[vertex as usize]);
                let opened = others.filter(|&&other| {
                    met[other as usize].is_none()
                        && std::mem::replace(&mut seen[other as usize], pass) != pass
                });
                let time: Option<i64> = met[rule as usize];
                (
                    opened.count(),
                    time.map_or(i64::MAX, |time| if tie == Tie::Newest { -time } else { time }),
                )
            };
            let Some(rule) = rules.iter().copied().min_by_key(cost) else { break };
            for vertex in open(rule).collect::<Vec<_>>() {
                placed[vertex as usize] = true;
                order.push(vertex);
                for &other in &self.incident[vertex as usize] {
                    met[other as usize].get_or_insert(order.len() as i64);
                }
            }
        }
        order.extend((0..self.groups.len() as u32).filter(|&vertex| !placed[vertex as usize]));
        order
    }
}
