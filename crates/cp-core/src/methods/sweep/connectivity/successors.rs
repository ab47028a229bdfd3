//! The variables and acts of a cycle that is given by successors.
//!
//! Successors give every path of a state a direction, which multiplies the states. So where nothing
//! else reads them, the network has a variable for each edge in their place, with their marks. A
//! cycle of edges that are alike both ways counts twice.
//!
//! Where the directions matter and the graph is planar, they follow from Jordan's curve theorem: a
//! cycle has its inside always on the left, or always on the right. Each option of an edge then says
//! which of its two faces are inside, and which way the cycle turns. A state's paths already tell the
//! faces, so only the turn adds states.

use super::super::marks::Mark;
use super::super::network::{Follower, Reader, Refusal, Rule, Source};
use super::extract::{Builder, UNPROPAGATED};
use super::{Act, Item};
use crate::engine::{Machine, Memory, Signature, Topology};
use crate::store::{Store, VarId, View};
use crate::structure::planar;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// If more of the arcs differ in their marks from their reverses, paths without a direction only add states.
const MOST_UNEQUAL_SHARE: f64 = 0.125;
/// A node of a planar graph has on average fewer successors than this, itself included.
const MOST_PLANAR_DEGREE: u128 = 7;
/// For the search for an order: the bits of a face, which only has to stay near its edges.
const FACE_BITS: f64 = 0.1;

/// What an option does to the graph, and the successors' values that it stands for.
#[derive(Clone)]
struct Choice {
    acts: Vec<Act>,
    mark: Mark,
    values: Vec<(VarId, i64)>,
}

impl Choice {
    const NOTHING: Self = Self { acts: Vec::new(), mark: Mark::NONE, values: Vec::new() };

    fn and(&self, other: &Self) -> Self {
        Self {
            acts: [&self.acts[..], &other.acts].concat(),
            mark: self.mark.and(&other.mark),
            values: [&self.values[..], &other.values].concat(),
        }
    }

    fn undirected(mut self) -> Self {
        for act in &mut self.acts {
            if let Act::Arc(ends) = *act {
                *act = Act::Edge(ends);
            }
        }
        self
    }
}

type Arcs = BTreeMap<[u32; 2], Choice>;

/// Each edge that the successors can take, from its lesser node, with its left and right face.
pub(in super::super) fn embedding(
    items: &[View],
    store: &Store,
) -> Option<BTreeMap<[u32; 2], [u32; 2]>> {
    let len = items.len() as u128;
    let is_node = |&item: &View| store.min(item) >= 1 && store.max(item) <= len as i64;
    let values: u128 = items.iter().map(|&item| u128::from(store.size(item))).sum();
    if !items.iter().all(is_node) || values > len * MOST_PLANAR_DEGREE {
        return None;
    }
    let mut edges = BTreeSet::new();
    for (&item, node) in items.iter().zip(0..) {
        let nexts = store.values(item).map(|value| value as u32 - 1).filter(|&next| next != node);
        edges.extend(nexts.map(|next| [next.min(node), next.max(node)]));
    }
    let edges = Vec::from_iter(edges);
    let faces = planar::faces(items.len(), &edges)?;
    Some(edges.into_iter().zip(faces).collect())
}

impl Builder<'_, '_> {
    pub(super) fn successors(
        &mut self,
        items: &[View],
        store: &Store,
        is_whole: bool,
    ) -> Result<(Topology, usize), Refusal> {
        let len = items.len() as u32;
        let is_told =
            |&view: &View| matches!((self.item)(view), Item::Spared { is_told: true, .. });
        let (is_told, mut needed, mut arcs) = (items.iter().any(is_told), Vec::new(), Arcs::new());
        for (&view, node) in items.iter().zip(0..) {
            let stays = |next: u32| next == node && !is_whole;
            let act = |next| if stays(next) { Act::Refuse(node) } else { Act::Arc([node, next]) };
            self.read(view, 1..=len.into(), |value| Some(act(value - 1)))?;
            if is_whole || !store.contains(view, i64::from(node) + 1) {
                needed.push(node);
            }
            let Item::Spared { marks, .. } = (self.item)(view) else { continue };
            if store.min(view) < 1 || store.max(view) > len.into() {
                return Err(UNPROPAGATED);
            }
            for (at, value) in store.values(view.var).enumerate() {
                let next = view.of(value) as u32 - 1;
                let own = Choice {
                    acts: vec![act(next)],
                    mark: marks.get(at).cloned().unwrap_or(Mark::NONE),
                    values: Vec::from_iter(is_told.then_some((view.var, value))),
                };
                if !stays(next) {
                    arcs.insert([node, next], own);
                } else if is_told || own.mark != Mark::NONE {
                    self.choice(vec![
                        own,
                        Choice { acts: vec![Act::Choose(node)], ..Choice::NOTHING },
                    ])?;
                }
            }
        }
        let differs = |&(&[a, b], own): &(&[u32; 2], &Choice)| {
            arcs.get(&[b, a]).is_some_and(|back| back.mark != own.mark)
        };
        let unequal = arcs.iter().filter(differs).count();
        let has_variables = items.iter().any(|&view| matches!((self.item)(view), Item::Var(_)));
        let faces =
            (!has_variables && (is_told || unequal > 0)).then(|| embedding(items, store)).flatten();
        let mut no_cycle = Act::Arc([len, len]);
        if let Some(faces) = &faces {
            self.planar_edges(arcs, faces, &needed)?;
            no_cycle = Act::Edge([len, len]);
        } else {
            let are_alike = !is_told && unequal as f64 <= arcs.len() as f64 * MOST_UNEQUAL_SHARE;
            self.edges(&arcs, are_alike, &needed)?;
        }
        self.given.extend(needed.iter().map(|&node| Act::Choose(node)));
        let may_reverse =
            faces.is_none() && self.acts.iter().any(|act| matches!(act.1, Act::Edge(_)));
        let mut lasts = Vec::new();
        if needed.is_empty() {
            // No cycle at all is a loop at a node of its own.
            let is_witness = self.acts.iter().any(|act| self.network.var(act.0.0).is_witness);
            lasts.push(self.auxiliary(&[&[], &[no_cycle]], is_witness));
        }
        if may_reverse && !self.given.iter().any(|act| matches!(act, Act::Arc(_))) {
            lasts.push(self.auxiliary(&[&[Act::Reverse(false)], &[Act::Reverse(true)]], false));
        }
        let all: Vec<u32> = self.acts.iter().map(|act| act.0.0).collect();
        for var in lasts.iter().copied() {
            let leaders = all.iter().copied().filter(|other| !lasts.contains(other));
            self.network.followers.push(Follower { var, leaders: leaders.collect(), ahead_of: 0 });
        }
        Ok((Topology::Cycle, items.len() + 1))
    }

    /// A new variable with these options.
    fn choice(&mut self, options: Vec<Choice>) -> Result<u32, Refusal> {
        let var = self.auxiliary(&Vec::from_iter(options.iter().map(|own| &own.acts[..])), false);
        let (marks, values): (Vec<_>, Vec<_>) =
            options.into_iter().map(|own| (own.mark, own.values)).unzip();
        if values.iter().any(|own| !own.is_empty()) {
            self.network.vars[var as usize].source = Source::Successors(values.into());
        }
        if marks.iter().any(|mark| *mark != Mark::NONE) {
            self.network.mark(var, &marks)?;
        }
        Ok(var)
    }

    /// A variable for each pair of nodes that has an arc. If most `are_alike` both ways, those have no direction.
    fn edges(&mut self, arcs: &Arcs, are_alike: bool, needed: &[u32]) -> Result<(), Refusal> {
        for (&[a, b], own) in arcs {
            let mut options = vec![Choice::NOTHING, own.clone()];
            if let Some(back) = arcs.get(&[b, a]).filter(|_| a != b) {
                if a > b {
                    continue;
                }
                if are_alike && back.mark == own.mark {
                    options[1] = own.clone().undirected();
                } else {
                    options.push(back.clone());
                }
                options.extend(there_and_back(arcs, [a, b], needed));
            }
            self.choice(options)?;
        }
        Ok(())
    }

    /// A variable for each edge of a planar graph, and the rules that make them agree.
    fn planar_edges(
        &mut self,
        mut arcs: Arcs,
        faces: &BTreeMap<[u32; 2], [u32; 2]>,
        needed: &[u32],
    ) -> Result<(), Refusal> {
        let mut fixed = BTreeSet::new();
        for act in self.given.extract_if(.., |act| act.is_link()) {
            let ends = [act.nodes()[0], act.nodes()[1]];
            arcs.insert(ends, Choice { acts: vec![act], ..Choice::NOTHING });
            fixed.insert(ends);
        }
        let is_outer = outer_faces(faces, fixed.first().copied());
        // By face, and last for the turn.
        let mut agreements = vec![Vec::new(); is_outer.len() + 1];
        for (&[a, b], &[left, right]) in faces {
            // Each with whether the faces are inside, and whether the inside is on the cycle's left.
            let mut options = Vec::new();
            if !fixed.contains(&[a, b]) && !fixed.contains(&[b, a]) {
                options.extend([false, true].map(|inside| (Choice::NOTHING, [inside; 2], None)));
            }
            for (from, to) in
                [(a, b), (b, a)].into_iter().filter(|own| !fixed.contains(&[own.1, own.0]))
            {
                let Some(arc) = arcs.get(&[from, to]) else { continue };
                for turns_left in [true, false].into_iter().filter(|&own| own || fixed.is_empty()) {
                    let inside = turns_left == (from == a);
                    options.push((arc.clone(), [inside, !inside], Some(turns_left)));
                }
            }
            options
                .extend(there_and_back(&arcs, [a, b], needed).map(|own| (own, [false; 2], None)));
            options.retain(|own| {
                !(own.1[0] && is_outer[left as usize] || own.1[1] && is_outer[right as usize])
            });
            if options.is_empty() {
                self.network.infeasible = true;
                continue;
            }
            let var =
                self.choice(options.iter().map(|own| own.0.clone().undirected()).collect())?;
            for (side, face) in [left, right].into_iter().enumerate() {
                agreements[face as usize]
                    .push((var, options.iter().map(|own| Some(own.1[side])).collect()));
            }
            agreements[is_outer.len()].push((var, options.iter().map(|own| own.2).collect()));
        }
        let bits = is_outer.iter().map(|&is_outer| (!is_outer).then_some(FACE_BITS));
        for (opinions, bits) in
            agreements.into_iter().zip(bits.chain([fixed.is_empty().then_some(1.0)]))
        {
            if let Some(bits) = bits.filter(|_| !opinions.is_empty()) {
                self.network.rules.push(Agreement::rule(opinions, bits));
            }
        }
        Ok(())
    }
}

/// The cycle of just two nodes, if there can be one.
fn there_and_back(arcs: &Arcs, [a, b]: [u32; 2], needed: &[u32]) -> Option<Choice> {
    let (there, back) = (arcs.get(&[a, b])?, arcs.get(&[b, a])?);
    needed.iter().all(|node| [a, b].contains(node)).then(|| there.and(back))
}

/// Marks one face of each component as outside: that on the right of a fixed arc, or the longest.
fn outer_faces(faces: &BTreeMap<[u32; 2], [u32; 2]>, fixed: Option<[u32; 2]>) -> Vec<bool> {
    let count = faces.values().flatten().max().map_or(0, |&last| last as usize + 1);
    let (mut lengths, mut components) = (vec![0; count], crate::base::UnionFind::new(count));
    for &[left, right] in faces.values() {
        [left, right].iter().for_each(|&face| lengths[face as usize] += 1);
        components.union(left, right);
    }
    if let Some([from, to]) = fixed {
        lengths[faces[&[from.min(to), from.max(to)]][usize::from(from < to)] as usize] = usize::MAX;
    }
    let mut longest = Vec::from_iter(0..count);
    for face in 0..count {
        let best = &mut longest[components.find(face as u32) as usize];
        if lengths[face] > lengths[*best] {
            *best = face;
        }
    }
    (0..count).map(|face| longest[components.find(face as u32) as usize] == face).collect()
}

/// Some variables' options each say yes, no or nothing, and no two may contradict each other.
struct Agreement(Vec<Vec<Option<bool>>>);

impl Agreement {
    /// The variables ascend.
    fn rule(opinions: Vec<(u32, Vec<Option<bool>>)>, bits: f64) -> Rule {
        let reads =
            opinions.iter().enumerate().map(|(at, own)| (own.0, at, VarId(0).into())).collect();
        let machine = Arc::new(Self(opinions.into_iter().map(|own| own.1).collect()));
        Rule::Machine(Reader { start: machine.start(), machine, reads, bits })
    }
}

/// The memory is whether any has said no, and whether any has said yes.
impl Machine for Agreement {
    fn read(&self, (no, yes): Memory, at: usize, option: i64) -> Option<Memory> {
        match self.0[at][option as usize] {
            None => Some((no, yes)),
            Some(false) => (yes == 0).then_some((1, 0)),
            Some(true) => (no == 0).then_some((0, 1)),
        }
    }

    fn accepts(&self, _: Memory) -> bool {
        true
    }

    fn commutes(&self) -> bool {
        true
    }

    fn bits(&self) -> f64 {
        1.0
    }

    fn signature(&self) -> Signature {
        Signature::by_address(self)
    }
}
