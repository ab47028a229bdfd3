//! A short tour, found quickly, for branch and bound to start from.
//!
//! Iterated local search: swap neighbouring stretches (and reverse one, if that costs nothing)
//! until no move gains, kick, and keep the result if it is no longer.

use super::cities::Cities;

const NEIGHBOURS: usize = 8;
const MOST_KICKS: usize = 10_000;
const LONGEST_KICKED_STRETCH: usize = 30;

/// The cities in order, from city 0. It is no valid tour if none was found.
pub(super) fn short_tour(cities: &Cities) -> Vec<usize> {
    let (n, mut rng) = (cities.count, fastrand::Rng::with_seed(0));
    let mut search = Search::new(cities);
    search.descend();
    let mut best = (search.length, search.order.clone());
    for _ in 0..if n < 5 { 0 } else { (n * n).min(MOST_KICKS) } {
        search.kick(&mut rng);
        search.descend();
        if search.length <= best.0 {
            best.0 = search.length;
            best.1.copy_from_slice(&search.order);
        } else {
            search.reset(&best.1, best.0);
        }
    }
    let mut tour = best.1;
    let start = tour.iter().position(|&city| city == 0).unwrap_or(0);
    tour.rotate_left(start);
    if cities.symmetric && tour[1] > tour[n - 1] {
        tour[1..].reverse();
    }
    tour
}

struct Search {
    n: usize,
    symmetric: bool,
    /// Distances, with missing roads made dear and fixed ones cheap.
    costs: Vec<i64>,
    nearest: Vec<Vec<usize>>,
    order: Vec<usize>,
    places: Vec<usize>,
    length: i64,
    /// Cities beside a change, where a move may gain.
    waiting: Vec<usize>,
}

impl Search {
    fn new(cities: &Cities) -> Self {
        let (n, symmetric) = (cities.count, cities.symmetric);
        let prohibitive = 2 * n as i64 * cities.longest();
        let mut costs: Vec<_> = cities.distances.iter().map(|d| d.unwrap_or(prohibitive)).collect();
        for &(a, b) in &cities.fixed {
            costs[a * n + b] = -prohibitive;
            if symmetric {
                costs[b * n + a] = -prohibitive;
            }
        }
        let nearest = |from: usize| {
            let mut others: Vec<_> = (0..n).filter(|&to| to != from).collect();
            others.sort_by_key(|&to| costs[from * n + to]);
            others[..NEIGHBOURS.min(n - 1)].to_vec()
        };
        let nearest = (0..n).map(nearest).collect();

        let mut order = Vec::from_iter(0..n);
        for at in 1..n {
            let closest = (at..n).min_by_key(|&other| costs[order[at - 1] * n + order[other]]);
            order.swap(at, closest.unwrap_or(at));
        }
        let length = (0..n).map(|at| costs[order[at] * n + order[(at + 1) % n]]).sum();
        let (places, waiting) = (vec![0; n], order.clone());
        let mut search =
            Self { n, symmetric, costs, nearest, order: order.clone(), places, length, waiting };
        search.reset(&order, length);
        search
    }

    fn reset(&mut self, order: &[usize], length: i64) {
        self.order.copy_from_slice(order);
        order.iter().enumerate().for_each(|(place, &city)| self.places[city] = place);
        self.length = length;
    }

    fn cost(&self, from: usize, to: usize) -> i64 {
        self.costs[from * self.n + to]
    }

    /// The city `steps` after `city`, for up to n steps.
    fn after(&self, city: usize, steps: usize) -> usize {
        let place = self.places[city] + steps;
        self.order[if place < self.n { place } else { place - self.n }]
    }

    fn steps(&self, from: usize, to: usize) -> usize {
        let (from, to) = (self.places[from], self.places[to]);
        if from <= to { to - from } else { to + self.n - from }
    }

    /// Rearranges the `len` cities that follow `city`.
    fn rearrange(&mut self, city: usize, len: usize, change: impl FnOnce(&mut [usize])) {
        let mut stretch: Vec<_> = (1..=len).map(|steps| self.after(city, steps)).collect();
        change(&mut stretch);
        for (place, city) in (self.places[city] + 1..).zip(stretch) {
            self.order[place % self.n] = city;
            self.places[city] = place % self.n;
        }
    }

    fn descend(&mut self) {
        while let Some(city) = self.waiting.pop() {
            if !(self.symmetric && self.reverse_from(city)) {
                self.swap_from(city);
            }
        }
    }

    /// 2-opt: joins `city` to a near one, and their successors or their predecessors to each other.
    fn reverse_from(&mut self, city: usize) -> bool {
        for side in [1, self.n - 1] {
            let beside = self.after(city, side);
            for &near in &self.nearest[city] {
                let (gain, far) =
                    (self.cost(city, beside) - self.cost(city, near), self.after(near, side));
                if gain <= 0 {
                    break;
                }
                let gain = gain + self.cost(near, far) - self.cost(beside, far);
                if gain > 0 {
                    let (a, b) = if side == 1 { (city, near) } else { (beside, far) };
                    let (a, b) = if 2 * self.steps(a, b) < self.n { (a, b) } else { (b, a) };
                    self.rearrange(a, self.steps(a, b), <[_]>::reverse);
                    self.length -= gain;
                    self.waiting.extend([beside, near, far, city]);
                    return true;
                }
            }
        }
        false
    }

    /// Or-3opt: the two stretches after `a`, which end at `b` and `c`, change places.
    fn swap_from(&mut self, a: usize) {
        let after_a = self.after(a, 1);
        for &after_b in &self.nearest[a] {
            let gain = self.cost(a, after_a) - self.cost(a, after_b);
            if gain <= 0 {
                break;
            }
            let b = self.after(after_b, self.n - 1);
            for &after_c in &self.nearest[b] {
                let gain = gain + self.cost(b, after_b) - self.cost(b, after_c);
                if gain <= 0 {
                    break;
                }
                let c = self.after(after_c, self.n - 1);
                let gain = gain + self.cost(c, after_c) - self.cost(c, after_a);
                let (first, both) = (self.steps(a, b), self.steps(a, c));
                if gain > 0 && first < both {
                    self.rearrange(a, both, |stretch| stretch.rotate_left(first));
                    self.length -= gain;
                    self.waiting.extend([after_a, b, after_b, c, after_c, a]);
                    return;
                }
            }
        }
    }

    /// The double bridge: three stretches come in the opposite order, which no one move undoes.
    fn kick(&mut self, rng: &mut fastrand::Rng) {
        let longest = ((self.n - 1) / 3).min(LONGEST_KICKED_STRETCH) as u32;
        let [x, y, z] = [(); 3].map(|()| rng.u32(1..=longest) as usize);
        let start = rng.u32(..self.n as u32) as usize;
        let joints = |search: &Self, cuts: [usize; 4]| {
            cuts.map(|cut| [search.after(start, cut), search.after(start, cut + 1)])
        };
        let old = joints(self, [0, x, x + y, x + y + z]);
        self.rearrange(start, x + y + z, |stretch| {
            stretch.rotate_left(x);
            stretch[..y + z].rotate_left(y);
        });
        let new = joints(self, [0, z, z + y, x + y + z]);
        let total =
            |joints: [[usize; 2]; 4]| joints.iter().map(|&[a, b]| self.cost(a, b)).sum::<i64>();
        self.length += total(new) - total(old);
        self.waiting.extend(old.as_flattened());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_planted_tour_is_found() {
        let mut rng = fastrand::Rng::with_seed(6);
        for (n, symmetric) in [(8, true), (8, false), (40, true), (40, false)] {
            let mut planted = Vec::from_iter(0..n);
            rng.shuffle(&mut planted);
            let mut distances: Vec<_> = (0..n * n).map(|_| Some(rng.i64(1..1000))).collect();
            for at in 0..n {
                distances[planted[at] * n + planted[(at + 1) % n]] = Some(1);
            }
            for (a, b) in cp_core::pairs(n).filter(|_| symmetric) {
                let shorter = distances[a * n + b].min(distances[b * n + a]);
                (distances[a * n + b], distances[b * n + a]) = (shorter, shorter);
            }
            let cities = Cities::new(n, distances);
            let (tour, mut next) = (short_tour(&cities), vec![0; n]);
            (0..n).for_each(|at| next[tour[at]] = tour[(at + 1) % n] as i64 + 1);
            assert_eq!(cities.length(&next), Some(n as i64));
        }
    }
}
