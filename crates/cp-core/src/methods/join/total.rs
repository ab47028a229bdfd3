//! A count of two blocks: each load of one list meets each load of the other in the sieve.

use super::Join;
use super::block::{Block, Room};
use super::rows::{Rows, Word};
use super::sieve::{Sieve, Sifter, Term};
use crate::Count;
use crate::base::costs::ALONE_NANOS;
use crate::base::{Settings, locked, unwrapped};
use crate::engine::Engine;
use crate::kernel::Tile;
use crate::structure::tasks::{Task, in_each};
use crate::structure::threads::share_jobs;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Mutex;

/// A term is dealt out in about so many parts for each thread, or for reports of progress.
const PARTS_PER_THREAD: usize = 6;
const REPORTED_PARTS: usize = 64;
/// Entering fewer tasks is not worth a thread.
const ENTERED_PER_THREAD: usize = 64;
/// A list is at most so many times as long as the words that a thread sorts into.
const MOST_PASSES: usize = 3;
/// The words that a thread may sort into, however short the lists are.
const SPARE_WORDS: f64 = 16384.0;

struct Job<'a> {
    term: Term<'a>,
    part: Part,
    /// About which share of the term's time it takes.
    size: f64,
}

/// Part of a term's count.
enum Part {
    /// All of it, by bit sets.
    Direct,
    /// The combinations that do not clash at the first variables.
    Head,
    /// Those to take off, whose first clash is at these values of this variable.
    Clashing(usize, u64),
}

impl Join {
    /// The weighted sum of `tasks`, which restrict only the first block.
    pub(super) fn sift(
        &self,
        sieve: &Sieve,
        engine: &mut Engine,
        tasks: &[Task],
        room: Room<'_>,
        settings: &Settings,
    ) -> Count {
        let blocks @ [outer, inner] = [&self.blocks[0], &self.blocks[1]];
        let mut weights: Vec<&Count> = tasks.iter().map(|task| &task.weight).collect();
        weights.sort_unstable();
        weights.dedup();
        let state = |engine: &mut Engine, task: &Task| {
            outer.state(engine, weights.partition_point(|&own| *own < task.weight))
        };
        let threads = room.threads.min(tasks.len() / ENTERED_PER_THREAD);
        let states = in_each(engine, threads, tasks.to_vec(), state);
        let states = states.into_iter().map(|(_, state)| state).collect();
        // A quarter of the memory is for sorting. The inner list gets what the outer leaves.
        let (for_sorting, for_lists) = (room.bytes / 4, room.bytes - room.bytes / 4);
        let sifting =
            Sifting { sieve, blocks, room: Room { bytes: for_sorting, ..room }, settings };
        let (mut total, engine) = (Count::ZERO, &*engine);
        let mut meet = |classes: &[Rows<'_>], outer_share: Range<f64>| {
            let taken: usize = classes.iter().map(|rows| size_of_val(rows.words)).sum();
            if taken == 0 {
                return;
            }
            let bytes = for_lists - taken.min(for_lists / 2);
            inner.for_each_load(engine, Room { bytes, ..room }, &mut |load, inner_share| {
                let (share, mut done) = (within(&outer_share, inner_share), 0.0);
                for (&rows, &weight) in classes.iter().zip(&weights) {
                    let term = Term { outer: rows, inner: load[0], members: outer.members.len() };
                    let after = done + size_of_val(rows.words) as f64 / taken as f64;
                    total += Count::from(sifting.count(term, within(&share, done..after))) * weight;
                    done = after;
                }
            });
        };
        outer.list(states, Room { bytes: for_lists / 2, ..room }, &mut meet);
        total
    }
}

/// The part of a range of progress that `part` is of the whole.
fn within(whole: &Range<f64>, part: Range<f64>) -> Range<f64> {
    let at = |share: f64| whole.start + (whole.end - whole.start) * share.min(1.0);
    at(part.start)..at(part.end)
}

/// Equal pieces of a list that is not empty, each of about `most_words` at most.
fn pieces(rows: Rows<'_>, most_words: usize) -> impl Iterator<Item = Rows<'_>> {
    rows.parts(rows.len().div_ceil(rows.words.len().div_ceil(most_words)))
}

/// A sieve on several threads.
struct Sifting<'a> {
    sieve: &'a Sieve,
    blocks: [&'a Block; 2],
    room: Room<'a>,
    settings: &'a Settings,
}

impl Sifting<'_> {
    /// Counts a term, which is `share` of the progress.
    fn count(&self, term: Term<'_>, share: Range<f64>) -> u128 {
        let (Self { sieve, blocks, room, settings }, Term { outer, inner, members }) = (self, term);
        if term.combinations() == 0 {
            return 0;
        }
        let cost = sieve.direct_cost(outer.len() as f64, inner.len() as f64, members);
        let threads = room.threads.min((cost / (ALONE_NANOS * settings.costs.overhead)) as usize);
        let threads = threads.max(1);
        let sifter = sieve.sifter(*blocks, room.stop);
        // Sorting in a few passes costs little, so several threads each take less than the lists.
        let words = (outer.words.len() + inner.words.len()) * 3 / 2 / threads.min(4);
        let spare = (SPARE_WORDS * settings.costs.overhead.clamp(0.01, 1.0)) as usize;
        let words = words.min(room.bytes / size_of::<Word>() / threads) + spare;
        let arena = || vec![Word::default(); words];
        // Lists that would take many passes meet a piece at a time.
        let mut terms = Vec::new();
        for outer in pieces(outer, MOST_PASSES * words) {
            terms.extend(pieces(inner, MOST_PASSES * words).map(|inner| Term {
                outer,
                inner,
                members,
            }));
        }
        let for_threads = if threads > 1 { threads * PARTS_PER_THREAD } else { 1 };
        let wanted = for_threads.max(settings.progress.as_ref().map_or(1, |_| REPORTED_PARTS));
        let wanted = wanted.div_ceil(terms.len());
        let parts: Vec<_> =
            terms.into_iter().flat_map(|term| self.divide(&sifter, term, wanted)).collect();
        let whole: f64 = parts.iter().map(|job| job.size).sum();
        let (idle, sums) = (Mutex::new(vec![(sifter, arena())]), Mutex::new((0, 0, 0.0)));
        let Ok(()) = share_jobs(threads, parts.into_iter(), |Job { term, part, size }| {
            let tools = locked(&idle).pop();
            let (mut sifter, mut arena) =
                tools.unwrap_or_else(|| (sieve.sifter(*blocks, room.stop), arena()));
            let (more, less) = match part {
                _ if room.stop.poll() => (0, 0),
                Part::Direct => (sifter.count_directly(term), 0),
                Part::Head => (sifter.count_head(term), 0),
                Part::Clashing(at, values) => {
                    (0, sifter.count_clashing(term, None, at, values, &mut arena))
                }
            };
            locked(&idle).push((sifter, arena));
            let (all, clashing, done) = &mut *locked(&sums);
            (*all, *clashing, *done) = (*all + more, *clashing + less, *done + size);
            settings
                .progress
                .iter()
                .for_each(|report| report(within(&share, 0.0..*done / whole).end));
            Ok::<(), Infallible>(())
        });
        let (all, clashing, _) = unwrapped(sums);
        all.saturating_sub(clashing)
    }

    /// About `wanted` parts of a term or more, the largest first. Their sizes add up to about one.
    fn divide<'t>(&self, sifter: &Sifter<'_>, term: Term<'t>, wanted: usize) -> Vec<Job<'t>> {
        if !sifter.is_large(term) {
            let job = |outer: Rows<'t>| {
                let size = outer.len() as f64 / term.outer.len() as f64;
                Job { term: Term { outer, ..term }, part: Part::Direct, size }
            };
            return term.outer.parts(Tile::BITS).map(job).collect();
        }
        // The time of a variable's terms grows faster than the number of variables before it.
        let size = |member: usize| ((member + 1) as f64).powi(2);
        let members = sifter.head(term)..term.members;
        let whole = 1.0 + members.clone().map(size).sum::<f64>();
        let mut parts = vec![Job { term, part: Part::Head, size: 1.0 / whole }];
        for member in members {
            let values = self.blocks[0].bundles.digits[member].values.len();
            let groups = ((wanted as f64 * size(member) / whole).ceil() as usize).min(values);
            for group in 0..groups {
                let set = (group..values).step_by(groups).fold(0, |set, value| set | 1 << value);
                let (part, size) = (Part::Clashing(member, set), size(member) / groups as f64);
                parts.push(Job { term, part, size: size / whole });
            }
        }
        parts.reverse();
        parts
    }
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
                let memory = rng.choice([0, 2000, usize::MAX]).unwrap();
                let solver = model.solver().only(Method::Join).memory(memory);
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

    fn latin_rectangles(rows: usize, columns: usize) -> Model {
        let mut model = Model::new();
        let grid = model.grid("X", rows, columns, 1..=columns);
        grid.rows().for_each(|row| model.post(all_different(row)));
        grid.columns().for_each(|column| model.post(all_different(column)));
        model
    }

    #[test]
    fn long_lists_give_the_latin_rectangles_in_any_memory() {
        // Each permutation, with each derangement of it. Then 720 times the reduced 3 by 6 ones.
        for (rows, columns, expected) in [(2, 7, 5040_usize * 1854), (3, 6, 720 * 21_280)] {
            let model = latin_rectangles(rows, columns);
            for (overhead, has_symmetry, memory) in [
                (0.1, false, usize::MAX),
                (1.0, false, usize::MAX),
                (1e3, false, usize::MAX),
                (0.01, true, usize::MAX),
                (1e-3, false, 30_000),
                (1e-3, true, 0),
            ] {
                let mut solver = model.solver().only(Method::Join).memory(memory).threads(3);
                solver.settings.without.extend((!has_symmetry).then_some(Method::Symmetry));
                solver.settings.costs.overhead = overhead;
                assert_eq!(solver.count().unwrap(), expected, "{rows} {overhead} {memory}");
            }
        }
    }

    #[test]
    fn marginals_do_not_depend_on_the_memory() {
        let mut model = latin_rectangles(2, 7);
        let xs: Vec<Var> = model.variables().collect();
        model.post(xs[0].lt(xs[3]));
        model.post(xs[8].ne(xs[9] + 1));
        let marginals = |memory: usize| {
            let solver = model.solver().only(Method::Join).without(Method::Symmetry);
            let mut solver = solver.memory(memory).threads(1);
            solver.settings.costs.overhead = 1e-3;
            let marginals = solver.marginals().unwrap();
            format!("{marginals:?}")
        };
        let roomy = marginals(usize::MAX);
        // The lists are kept in the first of these, and listed again in the second.
        assert_eq!((marginals(300_000), marginals(40_000)), (roomy.clone(), roomy));
    }
}
