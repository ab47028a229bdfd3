//! Orbital branching: a part of the search space with the symmetries that it still has, and how it
//! divides.

use super::graph::ColouredGraph;
use super::group::Group;
use crate::Count;
use crate::store::{VarId, ones};
use fixedbitset::FixedBitSet;

/// An orbit is not branched on if its points can be true in more ways.
const MOST_PATTERNS: usize = 1 << 12;

/// The solutions that use only `alive` points, each standing for `weight` solutions.
#[derive(Clone)]
pub(crate) struct Region {
    pub(crate) alive: FixedBitSet,
    /// The points that choices removed. The conflicts of chosen points imply the rest.
    pub(crate) refused: FixedBitSet,
    pub(crate) weight: Count,
    /// Maps the region's solutions to each other.
    pub(crate) group: Group,
    /// A rough guess at the region's share of the whole search.
    pub(crate) share: f64,
    /// The variable to go on with, while it has a choice.
    pivot: Option<VarId>,
}

/// Divides regions of one graph.
pub(crate) struct Divider<'g> {
    graph: &'g ColouredGraph,
    /// The free variables of interest, each with its points' mean number of edges.
    vars: Vec<(VarId, f64)>,
    rng: fastrand::Rng,
    /// The steps taken so far.
    pub(crate) work: usize,
}

impl<'g> Divider<'g> {
    pub(crate) fn new(graph: &'g ColouredGraph) -> Self {
        let of_interest = &graph.points.pairs[..graph.points.of_interest];
        let vars = of_interest.chunk_by(|a, b| a.0 == b.0).map(|pairs| {
            let edges: usize =
                graph.points.of(pairs[0].0).map(|point| graph.neighbours(point).len()).sum();
            (pairs[0].0, edges as f64 / pairs.len() as f64)
        });
        let mut vars: Vec<_> = vars.collect();
        // Of equals take the middle one: a reversal keeps it near itself, where the search begins.
        let middle = vars.len() / 2;
        for (place, (_, degree)) in vars.iter_mut().enumerate() {
            *degree *= 1.0 - 1e-9 * place.abs_diff(middle) as f64;
        }
        Self { graph, vars, rng: fastrand::Rng::with_seed(0), work: 0 }
    }

    pub(crate) fn whole(&self, group: Group) -> Region {
        let refused = FixedBitSet::with_capacity(self.graph.points.of_interest);
        let mut alive = refused.clone();
        alive.insert_range(..);
        Region { alive, refused, weight: Count::ONE, group, share: 1.0, pivot: None }
    }

    /// At most `room` regions with the same weighted count, or `None` if none would save work.
    pub(crate) fn divide(&mut self, region: &mut Region, room: usize) -> Option<Vec<Region>> {
        let points = self.graph.points.of_interest;
        loop {
            region.group.list_if_small(points);
            self.work += 4 * points * region.group.members().len();
            let minima = region.group.orbit_minima(points);
            let fits = |parts: &Vec<Region>| parts.len() <= room;
            let parts = self.by_orbit(region, &minima).filter(fits);
            if let Some(parts) = parts.or_else(|| self.by_value(region, &minima, room)) {
                return Some(parts);
            }
            // A smaller group may be small enough to list.
            let Group::Generated(..) = region.group else { return None };
            let moved = (0..points as u32).rev().find(|&point| minima[point as usize] != point)?;
            region.group = region.group.stabiliser(moved, &mut self.rng);
        }
    }

    fn values<'r>(
        &self,
        region: &'r Region,
        var: VarId,
    ) -> impl Iterator<Item = u32> + Clone + use<'r> {
        self.graph.points.of(var).filter(|&point| region.alive[point as usize])
    }

    fn var_of(&self, point: u32) -> VarId {
        self.graph.points.pairs[point as usize].0
    }

    /// The region where `chosen` points are true and `denied` ones false, unless that is empty.
    fn narrowed(
        &self,
        region: &Region,
        chosen: &[u32],
        denied: &[u32],
        copies: usize,
        group: Group,
    ) -> Option<Region> {
        let (mut alive, mut refused) = (region.alive.clone(), region.refused.clone());
        let others = chosen.iter().flat_map(|&point| {
            self.graph.points.of(self.var_of(point)).filter(move |&other| other != point)
        });
        let mut share = region.share;
        for point in others.chain(denied.iter().copied()) {
            if alive[point as usize] {
                let range = self.graph.points.of(self.var_of(point));
                share *=
                    1.0 - 1.0 / alive.count_ones(range.start as usize..range.end as usize) as f64;
                alive.remove(point as usize);
                refused.insert(point as usize);
            }
        }
        chosen
            .iter()
            .flat_map(|&point| self.graph.conflicts(point))
            .for_each(|point| alive.remove(point as usize));
        let weight = region.weight.clone() * Count::from(copies);
        let narrowed = Region { alive, refused, weight, group, share, pivot: None };
        let possible =
            self.vars.iter().all(|&(var, _)| self.values(&narrowed, var).next().is_some());
        possible.then_some(narrowed)
    }

    /// Branches on one variable. Values in one orbit have equal counts, so one stands for all.
    /// This needs only generators, but gains nothing from moving the variable itself.
    fn by_value(&mut self, region: &Region, minima: &[u32], room: usize) -> Option<Vec<Region>> {
        let orbits_of = |var| {
            let mut values: Vec<_> =
                self.values(region, var).map(|point| (minima[point as usize], point)).collect();
            values.sort_unstable();
            let orbits: Vec<_> =
                values.chunk_by(|a, b| a.0 == b.0).map(|orbit| (orbit[0].1, orbit.len())).collect();
            (orbits.len() < values.len() && orbits.len() <= room).then_some(orbits)
        };
        let candidates =
            self.vars.iter().filter_map(|&(var, degree)| Some((orbits_of(var)?, degree)));
        let (orbits, _) =
            candidates.min_by(|a, b| a.0.len().cmp(&b.0.len()).then(b.1.total_cmp(&a.1)))?;
        let part = |(point, copies)| {
            self.work += 4 * minima.len() * region.group.members().len().min(32);
            let stabiliser = region.group.stabiliser(point, &mut self.rng);
            self.narrowed(region, &[point], &[], copies, stabiliser)
        };
        Some(orbits.into_iter().filter_map(part).collect())
    }

    /// Branches on which points of one orbit are true, and keeps one of each set of like patterns.
    /// Where none is true the group stays whole, and the same variable's next orbit follows.
    fn by_orbit(&mut self, region: &Region, minima: &[u32]) -> Option<Vec<Region>> {
        let Group::Listed(_) = region.group else { return None };
        let (pivot, point) = self.most_constraining(region, minima)?;
        let (group, orbit, patterns) = self.workable_orbit(region, point)?;
        let group = group.members();
        let mut place_of = vec![0; minima.len()];
        orbit.iter().enumerate().for_each(|(place, &point)| place_of[point as usize] = place);
        let (mut seen, mut parts) = (foldhash::HashSet::default(), Vec::new());
        for &pattern in &patterns {
            if seen.contains(&pattern) {
                continue;
            }
            let chosen: Vec<_> = ones(pattern).map(|place| orbit[place]).collect();
            let mut stabiliser = Vec::new();
            for element in group {
                let image = chosen
                    .iter()
                    .fold(0_u64, |image, &point| image | 1 << place_of[element[point] as usize]);
                seen.insert(image);
                if image == pattern {
                    stabiliser.push(element.clone());
                }
            }
            let denied: Vec<_> =
                orbit.iter().copied().filter(|point| !chosen.contains(point)).collect();
            let copies = group.len() / stabiliser.len();
            let part = self.narrowed(region, &chosen, &denied, copies, Group::Listed(stabiliser));
            parts.extend(
                part.map(|part| Region { pivot: chosen.is_empty().then_some(pivot), ..part }),
            );
            self.work += 32 * group.len() + minima.len();
        }
        Some(parts)
    }

    /// The region's listed group, the orbit of `point` and its patterns. If those are too many, the
    /// same for a subgroup, provided that it saves more than branching on values could.
    fn workable_orbit(
        &mut self,
        region: &Region,
        point: u32,
    ) -> Option<(Group, Vec<u32>, Vec<u64>)> {
        let orbit_under = |group: &Group| {
            let mut orbit: Vec<_> = group.members().iter().map(|element| element[point]).collect();
            orbit.sort_unstable();
            orbit.dedup();
            orbit
        };
        let (mut group, mut orbit) = (region.group.clone(), orbit_under(&region.group));
        let spanned = orbit.chunk_by(|&a, &b| self.var_of(a) == self.var_of(b)).count();
        let saved_by_value = group.members().len() / spanned;
        loop {
            match self.patterns(region, &orbit) {
                Ok(patterns) => return Some((group, orbit, patterns)),
                Err(workable) => group = group.with_shorter_orbit(point, workable)?,
            }
            self.work += 64 * orbit.len() * region.group.members().len();
            orbit = orbit_under(&group);
            if group.members().len() <= saved_by_value || orbit.len() == 1 {
                return None;
            }
        }
    }

    /// The variable that a search would most like to begin with, of those that the group moves,
    /// and its point with the most edges. Removing such points first shortens that search most.
    fn most_constraining(&self, region: &Region, minima: &[u32]) -> Option<(VarId, u32)> {
        let mut moved = vec![false; minima.len()];
        for (point, &least) in
            minima.iter().enumerate().filter(|&(point, &least)| point != least as usize)
        {
            (moved[point], moved[least as usize]) = (true, true);
        }
        let appeal = |&(var, degree): &(VarId, f64)| {
            let size = self.values(region, var).count();
            let appeal =
                if region.pivot == Some(var) { f64::INFINITY } else { degree / size as f64 };
            (size > 1 && self.values(region, var).any(|point| moved[point as usize]))
                .then_some((var, appeal))
        };
        let (var, _) = self.vars.iter().filter_map(appeal).min_by(|a, b| b.1.total_cmp(&a.1))?;
        let edges = |&point: &u32| std::cmp::Reverse(self.graph.neighbours(point).len());
        Some((var, self.values(region, var).min_by_key(edges)?))
    }

    /// Each set of the orbit's points that may be the true ones, as bits. If there are too many,
    /// the error says how many of the points would have been few enough.
    fn patterns(&mut self, region: &Region, orbit: &[u32]) -> Result<Vec<u64>, usize> {
        if orbit.len() > 64 {
            return Err(64);
        }
        let bits = |points: &mut dyn Iterator<Item = u32>| {
            points
                .filter_map(|point| orbit.binary_search(&point).ok())
                .fold(0_u64, |bits, place| bits | 1 << place)
        };
        let (mut patterns, mut workable) = (vec![0], 0);
        let pairs = &self.graph.points.pairs;
        for siblings in orbit.chunk_by(|&a, &b| pairs[a as usize].0 == pairs[b as usize].0) {
            let may_miss = self.values(region, self.var_of(siblings[0])).count() > siblings.len();
            let mut longer = if may_miss { patterns.clone() } else { Vec::new() };
            for &point in siblings {
                let (bit, conflicts) =
                    (bits(&mut [point].into_iter()), bits(&mut self.graph.conflicts(point)));
                longer.extend(
                    patterns
                        .iter()
                        .filter(|&&pattern| pattern & conflicts == 0)
                        .map(|pattern| pattern | bit),
                );
            }
            self.work += longer.len();
            if longer.len() > MOST_PATTERNS {
                return Err(workable);
            }
            (patterns, workable) = (longer, workable + siblings.len());
        }
        Ok(patterns)
    }
}
