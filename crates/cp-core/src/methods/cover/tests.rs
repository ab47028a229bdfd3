use super::matrix::Matrix;
use super::problem::{Budget, Problem};
use super::search::{Searcher, Stepper};
use crate::base::Stop;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;
use crate::testing::brute_force;
use crate::testing::random_models::random_cover;
use crate::*;
use fastrand::Rng;

fn levels() -> impl Iterator<Item = Simd> {
    [Simd::Portable, Simd::Avx2].into_iter().filter(|simd| simd.is_available())
}

/// The whole model as one component, unless propagation refutes it or it is no cover problem.
fn extract(model: &Model) -> Option<(Engine, ConstraintGraph, Problem)> {
    extract_for(model, Purpose::COUNT)
}

fn extract_for(model: &Model, purpose: Purpose) -> Option<(Engine, ConstraintGraph, Problem)> {
    let stop = Stop::default();
    let engine = Engine::new(model.solver().problem(purpose, &stop).unwrap(), &stop).ok()?;
    let free = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
    let graph = ConstraintGraph::new(&engine, free.collect());
    let problem = Problem::extract(&engine, &graph, &mut Budget::new(f64::INFINITY)).ok()?;
    Some((engine, graph, problem))
}

fn lay_out(problem: Problem) -> Matrix {
    Matrix::new(problem, usize::MAX, &mut Budget::new(f64::INFINITY)).unwrap()
}

/// Checks every way to search the model. Gives how often the kernel helped, if the model suits.
fn check(model: &Model, expected: usize) -> Option<usize> {
    let (mut engine, graph, problem) = extract(model)?;
    let (matrix, mut helped) = (lay_out(problem), 0);
    for (looks_ahead, kernel) in [(false, false), (true, false), (true, true)] {
        let run = |simd| {
            let stepper = Stepper::new(&matrix, simd, looks_ahead);
            let mut searcher = Searcher::new(stepper, &graph.vars, handover(kernel));
            assert_eq!(searcher.run(&mut engine).unwrap(), expected, "{simd}, {kernel}:\n{model}");
            helped += searcher.handover.stats.methods.len();
            searcher.stepper.nanos()
        };
        let times: Vec<f64> = levels().map(run).collect();
        assert!(kernel || times.iter().all(|&time| time == times[0]), "the trees differ");
    }
    Some(helped)
}

#[test]
fn random_models_match_brute_force() {
    let (mut suited, mut helped) = (0, 0);
    for seed in 0..300 {
        let model = random_cover(&mut Rng::with_seed(seed));
        if let Some(times) = check(&model, brute_force(&model).len()) {
            (suited, helped) = (suited + 1, helped + times);
        }
    }
    assert!(suited > 150 && helped > 50, "{suited} {helped}");
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Spelling {
    AllDifferent,
    Pairwise,
    Sums,
    Clauses,
}
const SPELLINGS: [Spelling; 4] =
    [Spelling::AllDifferent, Spelling::Pairwise, Spelling::Sums, Spelling::Clauses];

/// The open columns of each row, at least `fewest` of them and of the rows in each column.
fn board(size: i64, fewest: i64, rng: &mut Rng) -> Vec<Vec<i64>> {
    let mut open = vec![Vec::new(); size as usize];
    let (mut columns, mut shifts): (Vec<_>, Vec<_>) = ((0..size).collect(), (0..size).collect());
    rng.shuffle(&mut columns);
    rng.shuffle(&mut shifts);
    for (row, open) in (0..size).zip(&mut open) {
        let is_open = |at: &usize| (*at as i64) < fewest || rng.i64(0..size) < 2;
        let shifts = (0..shifts.len()).filter(is_open).map(|at| shifts[at]);
        open.extend(shifts.map(|shift| columns[((row + shift) % size) as usize]));
    }
    rng.shuffle(&mut open);
    open
}

/// Queens on the open cells, declared in a random order. No spelling says that a column needs one.
fn queens(open: &[Vec<i64>], colours: usize, spelling: Spelling, rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let mut rows: Vec<_> =
        (0..colours).flat_map(|c| (0..open.len()).map(move |r| (c, r))).collect();
    rng.shuffle(&mut rows);
    if let Spelling::AllDifferent | Spelling::Pairwise = spelling {
        let mut declare = |(c, r): (usize, usize)| {
            (c, r, model.var(&format!("Q{c}_{r}"), open[r].iter().copied().collect::<Domain>()))
        };
        let qs: Vec<_> = rows.into_iter().map(&mut declare).collect();
        for (a, b) in pairs(qs.len()).map(|(a, b)| (qs[a], qs[b])) {
            if a.0 == b.0 {
                model.post((a.2 - b.2).abs().ne(a.1.abs_diff(b.1)));
            }
            if a.1 == b.1 || a.0 == b.0 && spelling == Spelling::Pairwise {
                model.post(a.2.ne(b.2));
            }
        }
        for colour in (0..colours).filter(|_| spelling == Spelling::AllDifferent) {
            model.post(all_different(qs.iter().filter(|q| q.0 == colour).map(|q| q.2)));
        }
        return model;
    }
    let mut cells: Vec<_> = rows
        .iter()
        .flat_map(|&(c, r)| open[r].iter().map(move |&x| (c as i64, r as i64, x)))
        .collect();
    rng.shuffle(&mut cells);
    let mut lines = std::collections::BTreeMap::<_, Vec<Var>>::new();
    for (bit, (c, r, x)) in model.vars("Bs", cells.len(), 0..=1).into_iter().zip(cells) {
        for line in [(0, c, r), (1, c, x), (2, c, r + x), (3, c, r - x), (4, r, x)] {
            lines.entry(line).or_default().push(bit);
        }
    }
    for ((kind, ..), bits) in lines {
        if spelling == Spelling::Sums {
            let relation = if kind == 0 { Relation::Eq } else { Relation::Le };
            model.post(scalar_product(vec![1; bits.len()], &bits, relation, 1));
            continue;
        }
        pairs(bits.len()).for_each(|(a, b)| model.post(bits[a].eq(0) | bits[b].eq(0)));
        if kind == 0 {
            model.post(any(bits.iter().map(|bit| bit.is_true())));
        }
    }
    model
}

fn placements(open: &[Vec<i64>], placed: &mut Vec<i64>, found: &mut Vec<Vec<i64>>) {
    let Some(row) = open.get(placed.len()) else { return found.push(placed.clone()) };
    for &x in row {
        if placed.iter().rev().zip(1..).all(|(&y, gap)| x != y && (x - y).abs() != gap) {
            placed.push(x);
            placements(open, placed, found);
            placed.pop();
        }
    }
}

#[test]
fn boards_are_counted_in_every_spelling() {
    let mut solved = 0;
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let (colours, size, fewest) = [(1, 18, 2), (1, 9, 4), (2, 7, 4)][seed as usize % 3];
        let (open, mut found) = (board(size, fewest, rng), Vec::new());
        placements(&open, &mut Vec::new(), &mut found);
        let is_apart =
            |(a, b): &(usize, usize)| found[*a].iter().zip(&found[*b]).all(|(x, y)| x != y);
        let expected = if colours == 1 {
            found.len()
        } else {
            2 * pairs(found.len()).filter(is_apart).count()
        };
        for spelling in SPELLINGS {
            let is_checked = check(&queens(&open, colours, spelling, rng), expected).is_some();
            assert!(is_checked || expected == 0, "seed {seed}, {spelling:?}");
        }
        solved += usize::from(expected > 0);
    }
    assert!(solved > 5);
}

#[test]
fn the_columns_of_a_sparse_board_are_found_in_every_spelling() {
    for (seed, spelling) in (0..12).zip(SPELLINGS.into_iter().cycle()) {
        let (rng, colours) = (&mut Rng::with_seed(seed), 1 + seed as usize / 8);
        let model = queens(&board(30, 3, rng), colours, spelling, rng);
        // The presolve for counting would refute such clauses before the cover saw them.
        let purpose = if spelling == Spelling::Clauses { Purpose::LIST } else { Purpose::COUNT };
        let (.., problem) = extract_for(&model, purpose).unwrap();
        assert_eq!(problem.items.len(), 60 * colours, "seed {seed}, {spelling:?}");
    }
}

#[test]
fn a_latin_square_spelled_in_pairs_has_an_item_for_each_value_of_each_line() {
    let mut model = Model::new();
    let cells = model.vars("Xs", 16, 1..=4);
    let in_line = pairs(16).filter(|(a, b)| a / 4 == b / 4 || a % 4 == b % 4);
    in_line.for_each(|(a, b)| model.post(cells[a].ne(cells[b])));
    assert_eq!(extract(&model).unwrap().2.items.len(), 3 * 16);
    assert!(check(&model, 576).is_some());
}

#[test]
fn an_item_may_have_more_options_than_a_byte_counts() {
    let mut model = Model::new();
    let (x, y) = (model.var("X", 1..=300), model.var("Y", 1..=256));
    model.post(x.le(y + 1));
    model.post(y.le(x + 1));
    assert!(check(&model, 3 * 256 - 1).is_some());
}

#[test]
fn a_crowd_that_holds_every_node_estimates_exactly() {
    let rng = &mut Rng::with_seed(0);
    let model = queens(&board(8, 8, rng), 1, Spelling::Sums, rng);
    let (engine, _, problem) = extract(&model).unwrap();
    let matrix = lay_out(problem);
    let root = matrix.read(&engine.store).unwrap();
    let estimate = |crowd| {
        Stepper::new(&matrix, Simd::best(), true).estimate(&root, crowd, 1e9, f64::INFINITY)
    };
    assert_eq!(estimate(1000).solutions, 92.0);
    assert!((0.5..2.0).contains(&(estimate(16).nanos / estimate(1000).nanos)));
}

#[test]
fn the_planner_takes_it_for_a_sparse_board_and_not_for_an_open_one() {
    let rng = &mut Rng::with_seed(0);
    for (size, fewest, is_taken) in [(40, 4, true), (12, 12, false)] {
        let model = queens(&board(size, fewest, rng), 1, Spelling::AllDifferent, rng);
        let solver = model.solver();
        solver.count().unwrap();
        assert_eq!(solver.stats().methods.contains(&Method::Cover), is_taken);
    }
}

#[test]
fn a_stopped_search_gives_no_number() {
    let rng = &mut Rng::with_seed(0);
    let model = queens(&board(24, 24, rng), 1, Spelling::AllDifferent, rng);
    let (mut engine, graph, problem) = extract(&model).unwrap();
    let (matrix, cancel) = (lay_out(problem), Cancel::new());
    engine.store.stop = Stop::new(cancel.clone(), None);
    cancel.cancel();
    let stepper = Stepper::new(&matrix, Simd::best(), false);
    Searcher::new(stepper, &graph.vars, handover(false)).run(&mut engine);
    assert_eq!(engine.store.stop.result(), Err(Error::Stopped));
}

/// Offers the kernel even the smallest subtree, or none.
fn handover(uses_kernel: bool) -> crate::kernel::handover::Handover {
    let mut settings = crate::base::Settings::default();
    settings.without.extend((!uses_kernel).then_some(Method::Lanes));
    settings.costs.overhead = 1e-9;
    crate::kernel::handover::Handover::new(&settings, Simd::best())
}
