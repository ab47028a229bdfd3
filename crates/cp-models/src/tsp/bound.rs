//! Turns a relaxation of the tour into a propagator on the successors and the length.

use super::cities::Cities;
use cp_core::{Domains, Failed, Propagator, Status, Var};
use std::sync::Arc;

/// What a relaxation proves about the tours that are no longer than some limit.
pub(super) struct Proof {
    /// None is shorter than this.
    pub(super) least: i64,
    /// None goes straight from the first city of a pair to the second.
    pub(super) excluded: Vec<(usize, usize)>,
}

/// An easier problem whose optimum bounds the tour's from below.
pub(super) trait Relaxation: Send + Sync + 'static {
    const NAME: &str;

    /// `roads` lists the cities that may follow each city, ascending. There are at least three.
    fn prove(&self, cities: &Cities, roads: &[Vec<usize>], limit: i64) -> Result<Proof, Failed>;
}

/// The successors make a tour, and `length` is at least its length.
pub(super) struct TourBound<R> {
    next: Vec<Var>,
    length: Var,
    cities: Arc<Cities>,
    relaxation: R,
}

impl<R> TourBound<R> {
    pub(super) fn new(next: &[Var], length: Var, cities: &Arc<Cities>, relaxation: R) -> Self {
        Self { next: next.to_vec(), length, cities: cities.clone(), relaxation }
    }
}

impl<R: Relaxation> Propagator for TourBound<R> {
    fn scope(&self) -> Vec<Var> {
        self.next.iter().copied().chain([self.length]).collect()
    }

    fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
        let roads_from = |(from, &var): (usize, &Var)| {
            let cities = domains.values(var).map(|to| to as usize - 1);
            cities.filter(|&to| self.cities.distance(from, to).is_some()).collect()
        };
        let roads: Vec<_> = self.next.iter().enumerate().map(roads_from).collect();
        let proof = self.relaxation.prove(&self.cities, &roads, domains.max(self.length))?;
        domains.set_min(self.length, proof.least)?;
        for (from, to) in proof.excluded {
            domains.remove(self.next[from], to as i64 + 1)?;
        }
        Ok(Status::Active)
    }

    fn check(&self, values: &[i64]) -> bool {
        let (next, length) = values.split_at(self.next.len());
        self.cities.length(next).is_some_and(|least| least <= length[0])
    }

    fn goal(&self, names: &[&str]) -> String {
        let (next, length) = names.split_at(self.next.len());
        format!("{}([{}], {})", R::NAME, next.join(", "), length[0])
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Assignment, HeldKarp, local_search};
    use super::*;
    use cp_core::testing::check_propagator;
    use cp_core::{Domain, pairs};

    fn random_cities(rng: &mut fastrand::Rng, count: usize, symmetric: bool) -> Arc<Cities> {
        let distance = |_| (rng.u8(..9) > 0).then(|| rng.i64(-2..7));
        let mut distances: Vec<_> = (0..count * count).map(distance).collect();
        for (a, b) in pairs(count).filter(|_| symmetric) {
            distances[b * count + a] = distances[a * count + b];
        }
        Arc::new(Cities::new(count, distances))
    }

    fn check<R: Relaxation>(make: impl Fn(&Cities) -> R) {
        let mut rng = fastrand::Rng::with_seed(5);
        for round in 0..18 {
            let count = 3 + round % 3;
            let cities = random_cities(&mut rng, count, round % 2 == 0);
            let lengths: Domain = (0..4).map(|_| rng.i64(-2..20)).collect();
            let domains = vec![Domain::from(1..=count); count].into_iter().chain([lengths]);
            let bound =
                |xs: &[Var]| TourBound::new(&xs[..count], xs[count], &cities, make(&cities));
            check_propagator(domains, bound).unwrap();
        }
    }

    #[test]
    fn the_assignment_bound_loses_no_tour() {
        check(|_| Assignment::default());
    }

    #[test]
    fn the_held_karp_bound_loses_no_tour() {
        check(|cities| HeldKarp::new(local_search::short_tour(cities)));
    }

    #[test]
    fn only_held_karp_sees_that_two_clusters_must_be_joined() {
        let distance = |at: usize| Some(if at / 18 == at % 6 / 3 { 1 } else { 10 });
        let cities = Cities::new(6, (0..36).map(distance).collect());
        let roads: Vec<_> = (0..6).map(|a| cities.roads(a).map(|road| road.0).collect()).collect();
        assert_eq!(Assignment::default().prove(&cities, &roads, 24).unwrap().least, 6);
        assert_eq!(Assignment::default().prove(&cities, &roads, 14).unwrap().excluded.len(), 18);
        let held_karp = HeldKarp::new(Vec::from_iter(0..6));
        assert_eq!(held_karp.prove(&cities, &roads, 24).unwrap().least, 24);
    }
}
