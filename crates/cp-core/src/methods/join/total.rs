//! All the tasks of a count of two blocks at once, since a sieve gains most on long lists.

use super::rows::Rows;
use super::sieve::{Sieve, Term};
use super::{Block, Join};
use crate::Count;
use crate::base::costs::ALONE_NANOS;
use crate::base::{Settings, locked, unwrapped};
use crate::engine::Engine;
use crate::kernel::Tile;
use crate::store::ones;
use crate::structure::tasks::Task;
use crate::structure::threads::on_threads;
use std::collections::BTreeMap;
use std::sync::Mutex;

impl Join {
    /// The weighted sum of `tasks`, if there are two blocks and they restrict only the shorter.
    pub(super) fn sift(
        &self,
        engine: &mut Engine,
        tasks: &[Task],
        settings: &Settings,
    ) -> Option<Count> {
        let [first, second] = &self.blocks[..] else { return None };
        let (outer, inner) =
            if second.len() < first.len() { (second, first) } else { (first, second) };
        let is_outer = |var| outer.members.iter().any(|&member| self.vars[member] == var);
        tasks.iter().flat_map(Task::vars).all(is_outer).then_some(())?;
        let sieve = Sieve::new(
            &self.conflicts,
            [&outer.members, &inner.members],
            self.simd,
            settings.costs.overhead,
        );
        let lost = self.removed(engine, inner).next();
        let left = match lost {
            None => sieve.inner_rows(&inner.rows),
            Some(_) => {
                let left = self.by_weight(engine, inner, &[Task::whole()]).into_values().next();
                sieve.inner_rows(&left.unwrap_or_default())
            }
        };
        let classes = self.by_weight(engine, outer, tasks);
        let (all, mut done) = (classes.values().map(Vec::len).sum::<usize>() as f64, 0.0);
        let mut total = Count::ZERO;
        for (weight, cells) in classes {
            let (share, members) = (cells.len() as f64 / all, outer.members.len());
            let term =
                Term { outer: Rows::new(cells, members), inner: left.part(0, left.len), members };
            let report = |own: f64| {
                settings.progress.iter().for_each(|report| report((done + share * own).min(1.0)));
            };
            total +=
                Count::from(count_on_threads(&sieve, engine, &term, settings, &report)) * weight;
            done += share;
        }
        Some(total)
    }

    /// The rows of a block that each task allows, gathered by the task's weight.
    fn by_weight<'t>(
        &self,
        engine: &mut Engine,
        block: &Block,
        tasks: &'t [Task],
    ) -> BTreeMap<&'t Count, Vec<u16>> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for tasks in tasks.chunks(Tile::BITS) {
            // By pair: the tasks that refuse it.
            let mut sets = vec![Tile::default(); self.conflicts.pair_count()];
            let mut feasible = Tile::default();
            for (at, task) in tasks.iter().enumerate() {
                if task.enter(engine) {
                    feasible.insert(at);
                    self.removed(engine, block).for_each(|pair| sets[pair].insert(at));
                    engine.store.pop();
                }
            }
            for row in block.rows.chunks_exact(block.members.len()) {
                for (tasks, word) in tasks.chunks(64).zip(feasible.without(&sets, row).0) {
                    ones(word)
                        .for_each(|at| classes.entry(&tasks[at].weight).or_default().extend(row));
                }
            }
        }
        classes
    }
}

/// Deals out a large term's own terms, and another's tiles. `report` is told the share done.
fn count_on_threads(
    sieve: &Sieve,
    engine: &mut Engine,
    term: &Term<'_>,
    settings: &Settings,
    report: &(dyn Fn(f64) + Sync),
) -> u128 {
    let (Term { outer, inner, members }, is_large) = (term, sieve.is_large(term));
    let tile = |outer| Term { outer, inner: inner.part(0, inner.len), members: *members };
    // A term's time grows with its variables.
    let size = |members: usize| (members + 1) as f64;
    let (parts, whole): (Box<dyn Iterator<Item = Term<'_>> + Send>, f64) = if is_large {
        let sizes = sieve.values().enumerate().map(|(at, values)| size(at) * values as f64);
        (Box::new((0..*members).rev().flat_map(|member| sieve.terms(term, member))), sizes.sum())
    } else {
        let tiles = outer.parts(Tile::BITS);
        let whole = tiles.len() as f64 * size(*members);
        (Box::new(tiles.map(tile)), whole)
    };
    let (parts, state) = (Mutex::new(parts), Mutex::new((0, 0.0)));
    let work = |engine: &mut Engine| {
        let (stop, next) = (&engine.store.stop, || parts.lock().ok()?.next());
        for part in std::iter::from_fn(next).take_while(|_| !stop.poll()) {
            let (size, count) = (size(part.members), sieve.finish(part, stop));
            let (sum, done) = &mut *locked(&state);
            (*sum, *done) = (*sum + count, *done + size);
            report(*done / whole);
        }
    };
    let cost = sieve.direct_cost(outer.len as f64, inner.len as f64, *members);
    let threads = settings.threads.min((cost / (ALONE_NANOS * settings.costs.overhead)) as usize);
    on_threads(engine, threads, settings, &work);
    let (sum, _) = unwrapped(state);
    if is_large { term.combinations().saturating_sub(sum) } else { sum }
}

#[cfg(test)]
mod tests {
    use crate::{Method, Model, Var, all_different, tuples_in};
    use fastrand::Rng;

    /// A block that is a random table, and its rows.
    fn table(model: &mut Model, name: &str, rng: &mut Rng) -> (Vec<Var>, Vec<Vec<i64>>) {
        let sizes: Vec<_> =
            (0..rng.usize(3..12)).map(|_| [2, 3, 6, 17, 17][rng.usize(..5)]).collect();
        let mut row = |at: i64| {
            sizes.iter().map(|&size| if at < 17 { at % size } else { rng.i64(0..size) }).collect()
        };
        let mut rows: Vec<Vec<_>> = (0..120).map(&mut row).collect();
        rows.sort_unstable();
        rows.dedup();
        let vars = model.vars(name, sizes.len(), 0..=16);
        model.post(tuples_in([&vars], rows.clone()));
        (vars, rows)
    }

    #[test]
    fn any_depth_of_sifting_agrees_with_trying_each_combination() {
        let mut checked = 0;
        for seed in 0..30 {
            let (rng, mut model) = (&mut Rng::with_seed(seed), Model::new());
            let ((xs, left), (ys, right)) =
                (table(&mut model, "Xs", rng), table(&mut model, "Ys", rng));
            let mut ties = vec![(0, 0, 0)];
            for _ in 0..rng.usize(..14) {
                ties.push((rng.usize(..xs.len()), rng.usize(..ys.len()), rng.i64(0..4)));
            }
            ties.iter().for_each(|&(x, y, gap)| model.post((xs[x] - ys[y]).abs().ne(gap)));
            let suits =
                |a: &[i64], b: &[i64]| ties.iter().all(|&(x, y, gap)| (a[x] - b[y]).abs() != gap);
            let expected: usize =
                left.iter().map(|a| right.iter().filter(|b| suits(a, b)).count()).sum();
            for overhead in [1e-6, 1e-3, 1e-2, 1.0] {
                let solver = model.solver().only(Method::Join).memory(usize::MAX);
                let mut solver = solver.threads(rng.usize(1..4));
                solver.settings.costs.overhead = overhead;
                match solver.count() {
                    Ok(count) => assert_eq!(count, expected, "seed {seed}:\n{model}"),
                    // Propagation may leave no two blocks.
                    Err(crate::Error::Unsupported(_)) => continue,
                    Err(error) => panic!("seed {seed}: {error}"),
                }
                checked += 1;
            }
        }
        assert!(checked > 80, "{checked}");
    }

    #[test]
    fn lists_of_many_tiles_give_the_latin_rectangles() {
        let mut model = Model::new();
        let grid = model.grid("X", 2, 7, 1..=7);
        grid.rows().for_each(|row| model.post(all_different(row)));
        grid.columns().for_each(|column| model.post(column[0].ne(column[1])));
        for (overhead, has_symmetry) in [(0.1, false), (1.0, false), (1e3, false), (0.01, true)] {
            let mut solver = model.solver().only(Method::Join);
            solver.settings.without.extend((!has_symmetry).then_some(Method::Symmetry));
            solver.settings.costs.overhead = overhead;
            // Each permutation, with each derangement of it.
            assert_eq!(solver.count().unwrap(), 5040_usize * 1854);
        }
    }
}
