//! The assignment bound: give each city its own successor, and let subtours be.

use super::bound::{Proof, Relaxation};
use super::cities::Cities;
use cp_core::Failed;
use std::sync::OnceLock;

#[derive(Default)]
pub(super) struct Assignment {
    /// The optimum over all roads. Its prices stay valid as roads go, so each node starts from it.
    root: OnceLock<Result<Matching, Failed>>,
}

/// No road costs less than the prices of its ends, and a matched road costs just that.
#[derive(Clone)]
struct Matching {
    leaving: Vec<i64>,
    entering: Vec<i64>,
    /// The city matched to go to each city.
    before: Vec<Option<usize>>,
}

impl Matching {
    fn optimal(cities: &Cities) -> Result<Self, Failed> {
        let n = cities.count;
        let roads: Vec<_> = (0..n).map(|from| cities.roads(from).map(|r| r.0).collect()).collect();
        let cheapest = |from| cities.roads(from).map(|road| road.1).min().unwrap_or(0);
        let leaving = (0..n).map(cheapest).collect();
        Self { leaving, entering: vec![0; n], before: vec![None; n] }.completed(cities, &roads)
    }

    /// How much more than the prices of its ends a road costs.
    fn excess(&self, cities: &Cities, from: usize, to: usize) -> i64 {
        cities.distance(from, to).unwrap_or(0) - self.leaving[from] - self.entering[to]
    }

    /// Drops the matched roads that are gone, and matches every city again.
    fn completed(mut self, cities: &Cities, roads: &[Vec<usize>]) -> Result<Self, Failed> {
        let mut is_matched = vec![false; roads.len()];
        for (to, before) in self.before.iter_mut().enumerate() {
            *before = before.filter(|&from| roads[from].binary_search(&to).is_ok());
            before.iter().for_each(|&from| is_matched[from] = true);
        }
        for start in (0..roads.len()).filter(|&city| !is_matched[city]) {
            self.augment(cities, roads, start)?;
        }
        Ok(self)
    }

    /// Matches `start` along the cheapest alternating path, found as Dijkstra would.
    fn augment(
        &mut self,
        cities: &Cities,
        roads: &[Vec<usize>],
        start: usize,
    ) -> Result<(), Failed> {
        let n = roads.len();
        // For each city as a destination: its cost from `start`, and the destination before it.
        let (mut cost, mut via, mut settled) = (vec![i64::MAX; n], vec![None; n], vec![false; n]);
        let (mut from, mut last, mut spent) = (start, None, 0);
        loop {
            for &to in &roads[from] {
                let through = spent + self.excess(cities, from, to);
                if through < cost[to] {
                    (cost[to], via[to]) = (through, last);
                }
            }
            let open = (0..n).filter(|&to| !settled[to] && cost[to] < i64::MAX);
            let nearest =
                open.min_by_key(|&to| (cost[to], self.before[to].is_some())).ok_or(Failed)?;
            (settled[nearest], last, spent) = (true, Some(nearest), cost[nearest]);
            let Some(matched) = self.before[nearest] else { break };
            from = matched;
        }
        self.leaving[start] += spent;
        for to in (0..n).filter(|&to| settled[to]) {
            self.entering[to] -= spent - cost[to];
            self.before[to].iter().for_each(|&from| self.leaving[from] += spent - cost[to]);
        }
        while let Some(to) = last {
            last = via[to];
            self.before[to] = last.map_or(Some(start), |earlier| self.before[earlier]);
        }
        Ok(())
    }
}

impl Relaxation for Assignment {
    const NAME: &str = "assignment_bound";

    fn prove(&self, cities: &Cities, roads: &[Vec<usize>], limit: i64) -> Result<Proof, Failed> {
        let root = self.root.get_or_init(|| Matching::optimal(cities)).clone()?;
        let matching = root.completed(cities, roads)?;
        let least = matching.leaving.iter().zip(&matching.entering).map(|(a, b)| a + b).sum();
        let all =
            roads.iter().enumerate().flat_map(|(from, to)| to.iter().map(move |&to| (from, to)));
        let excluded = all.filter(|&(from, to)| least + matching.excess(cities, from, to) > limit);
        Ok(Proof { least, excluded: excluded.collect() })
    }
}
