use super::Symmetries;
use crate::base::Stop;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::testing::brute_force;
use crate::testing::random_models::{random_flattened_model, random_model};
use crate::*;
use fastrand::Rng;
use std::collections::BTreeSet;

fn root(model: &Model) -> Option<Engine> {
    let stop = Stop::default();
    Engine::new(model.solver().problem(Purpose::COUNT, &stop).ok()?, &stop).ok()
}

/// With 0-based rows and 1-based columns blocked.
fn queens(n: usize, colours: usize, blocked: &[(usize, usize)]) -> Model {
    let mut model = Model::new();
    let layers: Vec<_> =
        (0..colours).map(|colour| model.vars(&format!("Q{colour}s"), n, 1..=n)).collect();
    for qs in &layers {
        model.post(all_different(qs));
        pairs(n).for_each(|(i, j)| model.post((qs[i] - qs[j]).abs().ne(j - i)));
        blocked.iter().for_each(|&(row, column)| model.post(qs[row].ne(column)));
    }
    for (a, b) in pairs(colours) {
        layers[a].iter().zip(&layers[b]).for_each(|(one, other)| model.post(one.ne(other)));
        let (one, other) = (&layers[a], &layers[b]);
        model.symmetry(Symmetry::variables(one.iter().chain(other), other.iter().chain(one)));
    }
    model.symmetry(Symmetry::variables(
        layers.concat(),
        layers.iter().flat_map(|qs| qs.iter().rev()),
    ));
    model.symmetry(Symmetry::inverse(&layers));
    model
}

fn listed(solver: Solver) -> Vec<Vec<i64>> {
    let counted = solver.model.counted();
    solver.solutions().unwrap().map(|solution| solution.unwrap().values(&counted)).collect()
}

/// The weighted total of a split, and how many solutions its parts really hold.
fn totals(model: &Model, split: &super::Split, solutions: &[Vec<i64>]) -> (Count, usize) {
    let counted = model.counted();
    let place = |var: &Var| counted.iter().position(|other| other.id() == var.id()).unwrap();
    let inside = |restrictions: &[(Var, Domain)]| {
        let restrictions: Vec<_> =
            restrictions.iter().map(|(var, domain)| (place(var), domain)).collect();
        solutions
            .iter()
            .filter(|values| restrictions.iter().all(|(at, domain)| domain.contains(values[*at])))
            .count()
    };
    let counts = || split.parts.iter().map(|(restrictions, weight)| (inside(restrictions), weight));
    (
        counts().map(|(count, weight)| Count::from(count) * weight).sum(),
        counts().map(|part| part.0).sum(),
    )
}

/// Checks splits of several sizes, and says whether there was any.
fn check_splits(model: &Model, solutions: &[Vec<i64>]) -> bool {
    let Some(engine) = root(model) else { return false };
    let half: Vec<_> = engine.store.variables().step_by(2).collect();
    let found = [None, Some(&half[..])]
        .map(|within| Symmetries::keeping(model, &engine, within, |_, _| None::<()>));
    for (symmetries, most) in
        found.iter().flatten().flat_map(|found| [1, 5, 1000].map(|most| (found, most)))
    {
        if let Some(split) = symmetries.split(most) {
            assert!(split.parts.len() <= most);
            assert_eq!(totals(model, &split, solutions).0, solutions.len(), "{model}");
        }
    }
    found[0].is_some()
}

fn any_constraint(rng: &mut Rng, items: &[Expr], top: i64) -> Constraint {
    let mut items = items.to_vec();
    let all = items.clone();
    rng.shuffle(&mut items);
    items.truncate(rng.usize(3..=items.len()));
    let ([a, b, c], k) = ([0, 1, 2].map(|place| items[place].clone()), rng.i64(1..=top));
    let relation = rng.choice([Relation::Eq, Relation::Ne, Relation::Le, Relation::Ge]).unwrap();
    let weights: Vec<_> = items.iter().map(|_| rng.i64(-2..=2)).collect();
    match rng.u8(..18) {
        0 | 1 => a.ne(b),
        2 => (a - b).abs().ne(k),
        3 => all_different([a, b, c]),
        4 => scalar_product(weights, items, relation, k),
        5 => sum(items, Relation::Le, 2 * top + k),
        6 => a.eq(b) | c.eq(k),
        7 => relation.between(a + b, c).implies(sum_of(items).ne(k + 3)),
        8 => element(a, all, b),
        9 => tuples_in([[a, b, c]], (0..40).map(|_| [(); 3].map(|()| rng.i64(1..=top)))),
        10 => tuples_in([[a, b]], (0..14).map(|_| [(); 2].map(|()| rng.i64(1..=top)))),
        11 => relation.between(max_of(items), k),
        12 => (a * b).ne(c),
        13 => circuit(all.into_iter().take(top as usize)),
        14 => a.eq(k) ^ b.le(k) ^ c.ne(k),
        15 => global_cardinality(
            all,
            (1..=top).map(|key| (key, if key == k { a.clone() - 1 } else { 1.into() })),
        ),
        16 => {
            let no_two_in_a_row =
                (1..=top).fold(Automaton::new().source(0).sink(0).sink(1), |reader, value| {
                    if value == k {
                        reader.arc(0, value, 1)
                    } else {
                        reader.arc(0, value, 0).arc(1, value, 0)
                    }
                });
            automaton(items, &no_two_in_a_row)
        }
        _ => a.ne(k),
    }
}

fn sum_of(items: Vec<Expr>) -> Expr {
    items.into_iter().reduce(|a, b| a + b).unwrap()
}

/// Constraints repeated under a shuffle of the variables and maybe a reflection of the values.
/// Now and then a copy is left out, or a variable is not counted.
fn nearly_symmetric_model(rng: &mut Rng) -> (Model, Vec<Var>, Vec<Var>, i64) {
    let (mut model, top) = (Model::new(), rng.i64(2..=5));
    let xs = model.vars("Xs", rng.usize(3..=5), 1..=top);
    let mut shuffle: Vec<_> = (0..xs.len()).collect();
    rng.shuffle(&mut shuffle);
    let reflects = rng.bool();
    for _ in 0..rng.usize(1..=2) {
        let (seed, mut order): (_, Vec<_>) = (rng.u64(..), (0..xs.len()).collect());
        loop {
            for reflected in [false, true].into_iter().filter(|&reflected| reflects || !reflected) {
                let item =
                    |&at: &usize| if reflected { -xs[at] + (top + 1) } else { xs[at].into() };
                let items: Vec<_> = order.iter().map(item).collect();
                if rng.u8(..24) > 0 {
                    model.post(any_constraint(&mut Rng::with_seed(seed), &items, top));
                }
            }
            order = order.iter().map(|&at| shuffle[at]).collect();
            if order.is_sorted() {
                break;
            }
        }
    }
    if rng.u8(..5) == 0 {
        model.label(&xs[1..]);
    }
    let shuffled = shuffle.iter().map(|&at| xs[at]).collect();
    (model, xs, shuffled, top)
}

#[test]
fn splits_keep_the_count_of_any_model() {
    let mut rng = Rng::with_seed(1);
    let models = (0..1000).map(|at| [random_model, random_flattened_model][at % 2](&mut rng));
    let symmetric = models.filter(|model| check_splits(model, &brute_force(model))).count();
    assert!(symmetric > 200, "{symmetric}");
}

#[test]
fn splits_keep_the_count_of_graphs() {
    let mut rng = Rng::with_seed(3);
    let models = (0..300).map(|_| crate::testing::random_graphs::random_graph_model(&mut rng));
    let symmetric = models.filter(|model| check_splits(model, &brute_force(model))).count();
    assert!(symmetric > 60, "{symmetric}");
}

#[test]
fn splits_keep_the_count_of_nearly_symmetric_models() {
    let mut rng = Rng::with_seed(2);
    let models = (0..700).map(|_| nearly_symmetric_model(&mut rng).0);
    let symmetric = models.filter(|model| check_splits(model, &brute_force(model))).count();
    assert!(symmetric > 300, "{symmetric}");
}

/// The order of the group found, and the factor by which the split shrinks the solutions.
fn saving(model: &Model) -> (u64, f64) {
    let (solutions, split) = (
        listed(model.solver()),
        Symmetries::keeping(model, &root(model).unwrap(), None, |_, _| None::<()>)
            .unwrap()
            .split(2048)
            .unwrap(),
    );
    let (total, held) = totals(model, &split, &solutions);
    assert_eq!(total, solutions.len());
    (split.group_size, solutions.len() as f64 / held as f64)
}

#[test]
fn queens_save_nearly_the_whole_group() {
    for (n, colours, order, least) in
        [(10, 1, 8, 7.0), (11, 1, 8, 7.0), (8, 2, 16, 12.0), (7, 4, 192, 12.0)]
    {
        let (found, factor) = saving(&queens(n, colours, &[]));
        assert_eq!(found, order);
        assert!(factor > least, "{n}: {factor}");
    }
    assert_eq!(saving(&queens(9, 1, &[(0, 2), (8, 8)])).0, 2);
}

#[test]
fn undeclared_symmetries_are_found() {
    let permutation = |n: usize| {
        let mut model = Model::new();
        let xs = model.vars("Xs", n, 1..=n);
        (model, xs)
    };
    let (mut costas, xs) = permutation(7);
    costas.post(all_different(&xs));
    (1..6).for_each(|gap| costas.post(all_different((gap..7).map(|i| xs[i] - xs[i - gap]))));
    assert_eq!(saving(&costas).0, 4);

    let (mut intervals, xs) = permutation(8);
    intervals.post(all_different(&xs));
    intervals.post(all_different(xs.windows(2).map(|two| (two[1] - two[0]).abs())));
    assert_eq!(saving(&intervals).0, 4);

    let (mut tours, xs) = permutation(6);
    tours.post(circuit(&xs));
    assert_eq!(saving(&tours), (2 * 720, 120.0));

    let (mut couples, xs) = permutation(8);
    couples.post(all_different(&xs));
    (0..8).for_each(|at| couples.post(xs[at].ne(at + 1) & xs[at].ne((at + 1) % 8 + 1)));
    let (order, factor) = saving(&couples);
    assert!(order == 32 && factor > 12.0, "{order} {factor}");

    let mut latin = Model::new();
    let square = latin.grid("X", 4, 4, 1..=4);
    square.rows().for_each(|row| latin.post(all_different(row)));
    square.columns().for_each(|column| latin.post(all_different(column)));
    assert!(saving(&latin).1 >= 144.0);

    let mut wheel = Model::new();
    let colours = wheel.vars("Cs", 5, 1..=9);
    (0..5).for_each(|at| wheel.post(colours[at].ne(colours[(at + 1) % 5])));
    let (order, factor) = saving(&wheel);
    assert!(order == 10 * 362_880 && factor > 2000.0, "{order} {factor}");
}

#[test]
fn queens_have_the_known_classes() {
    for (n, classes) in (4..=10).zip([1, 2, 1, 6, 12, 46, 92]) {
        let model = queens(n, 1, &[]);
        assert_eq!(model.solver().unique(true).count().unwrap(), classes);
        assert_eq!(listed(model.solver().unique(true)).len(), classes as usize);
    }
    assert_eq!(queens(8, 2, &[]).solver().unique(true).count().unwrap(), 223);
    assert_eq!(listed(queens(8, 2, &[]).solver().unique(true)).len(), 223);
}

/// A permutation of pairs, each a variable's place and a value.
type Map = std::collections::BTreeMap<(usize, i64), (usize, i64)>;

/// Checks both the count and the list against the definition, with the whole group listed.
fn check_classes(model: &Model, generators: &[Map], allowed: impl Fn((usize, i64)) -> bool) {
    let identity: Map = generators[0].keys().map(|&pair| (pair, pair)).collect();
    let (mut group, mut waiting) = (BTreeSet::new(), vec![identity]);
    while let Some(element) = waiting.pop() {
        if group.insert(element.clone()) {
            waiting.extend(
                generators
                    .iter()
                    .map(|g| element.iter().map(|(&from, to)| (from, g[to])).collect()),
            );
        }
    }
    let ids: Vec<_> = model.counted().iter().map(|var| var.id()).collect();
    let solutions: BTreeSet<Vec<_>> = listed(model.solver())
        .into_iter()
        .map(|values| ids.iter().copied().zip(values).collect())
        .collect();
    let image = |g: &Map, solution: &Vec<(usize, i64)>| {
        Vec::from_iter(BTreeSet::from_iter(solution.iter().map(|pair| g[pair])))
    };
    let allowed = |pair: (usize, i64)| ids.contains(&pair.0) && allowed(pair);
    group.retain(|g| {
        g.iter().all(|(&from, &to)| allowed(from) == allowed(to))
            && solutions.iter().all(|solution| solutions.contains(&image(g, solution)))
    });
    let least =
        solutions.iter().filter(|&solution| group.iter().all(|g| image(g, solution) >= *solution));
    let least: Vec<Vec<_>> =
        least.map(|solution| solution.iter().map(|pair| pair.1).collect()).collect();
    assert_eq!(listed(model.solver().unique(true)), least, "{model}");
    assert_eq!(model.solver().unique(true).count().unwrap(), least.len(), "{model}");
}

fn map(vars: usize, top: i64, to: impl Fn(usize, i64) -> (usize, i64)) -> Map {
    (0..vars)
        .flat_map(|var| (1..=top).map(move |value| (var, value)))
        .map(|(var, value)| ((var, value), to(var, value)))
        .collect()
}

/// Where a cell goes, given the board's size, its row and its column.
type Turn = fn(usize, usize, usize) -> (usize, usize);

#[test]
fn a_blocked_board_keeps_what_survives() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..60 {
        let (n, colours) = rng.choice([(5, 1), (6, 1), (7, 1), (5, 2), (5, 3)]).unwrap();
        let turns: [Turn; 5] = [
            |n, row, column| (n - 1 - row, n + 1 - column),
            |n, row, column| (column - 1, n - row),
            |n, row, column| (n - column, n - row),
            |n, row, column| (row, n + 1 - column),
            |_, row, column| (row, column),
        ];
        let turn = rng.choice(turns).unwrap();
        let cells = (0..rng.usize(1..=2)).map(|_| (rng.usize(..n), rng.usize(1..=n)));
        let orbit = |cell| {
            std::iter::successors(Some(cell), |&(row, column)| Some(turn(n, row, column))).take(4)
        };
        let blocked: Vec<_> = cells.flat_map(orbit).collect();
        let (model, all) = (queens(n, colours, &blocked), n * colours);
        let generators = [
            map(all, n as i64, |var, value| (var / n * n + n - 1 - var % n, value)),
            map(all, n as i64, |var, value| {
                (var / n * n + value as usize - 1, (var % n) as i64 + 1)
            }),
            map(all, n as i64, |var, value| ((var + n) % all, value)),
            map(all, n as i64, |var, value| {
                (if colours > 1 && var < 2 * n { (var + n) % (2 * n) } else { var }, value)
            }),
        ];
        check_classes(&model, &generators, |(var, value)| {
            !blocked.contains(&(var % n, value as usize))
        });
        check_splits(&model, &listed(model.solver()));
    }
}

#[test]
fn classes_use_exactly_the_true_part_of_a_declaration() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..250 {
        let (mut model, xs, shuffled, top) = nearly_symmetric_model(&mut rng);
        let (n, kinds, mut generators) = (xs.len(), rng.u8(1..16), Vec::new());
        if kinds & 1 != 0 {
            model.symmetry(Symmetry::variables(&xs, &shuffled));
            generators.push(map(n, top, |var, value| (shuffled[var].id(), value)));
        }
        if kinds & 2 != 0 {
            model.symmetry(Symmetry::values(&xs, (1..=top).map(|value| (value, top + 1 - value))));
            generators.push(map(n, top, |var, value| (var, top + 1 - value)));
        }
        if kinds & 4 != 0 {
            let end = top.min(if kinds == 4 { 5 } else { 3 });
            model.symmetry(Symmetry::interchangeable(&xs, 1..=end));
            let rotation = |end| {
                map(n, top, move |var, value| {
                    (var, if value <= end { value % end + 1 } else { value })
                })
            };
            generators.extend([rotation(2), rotation(end)]);
        }
        if kinds == 8 || kinds == 10 {
            let (a, b) = ((0, 1), (n - 1, rng.i64(1..=top)));
            model.symmetry(Symmetry::pairs([
                ((xs[a.0], a.1), (xs[b.0], b.1)),
                ((xs[b.0], b.1), (xs[a.0], a.1)),
            ]));
            generators.push(map(n, top, |var, value| match (var, value) {
                pair if pair == a => b,
                pair if pair == b => a,
                pair => pair,
            }));
        }
        let alone = |(var, value): (usize, i64)| {
            let mut own = model.constraints.iter().map(|posted| &posted.constraint);
            own.all(|one| {
                !one.variables().iter().map(|var| var.id()).eq([var])
                    || testing::try_holds(one, &vec![value; n]) == Some(true)
            })
        };
        if model.count().is_ok() {
            check_classes(&model, &generators, alone);
        }
    }
}

#[test]
fn groups_too_large_to_list_have_classes() {
    let classes = |model: &Model| {
        (model.solver().unique(true).count().unwrap(), listed(model.solver().unique(true)).len())
    };
    // The colourings of a path of five are the partitions of four things.
    let mut path = Model::new();
    let colours = path.vars("Cs", 5, 1..=12);
    colours.windows(2).for_each(|two| path.post(two[0].ne(two[1])));
    path.symmetry(Symmetry::interchangeable(&colours, 1..=12));
    assert_eq!(classes(&path), (Count::from(15_u32), 15));

    // Bits under all shuffles are told apart by their sum, and by the one that is singled out.
    let mut bits = Model::new();
    let xs = bits.vars("Xs", 11, 0..=1);
    bits.post(sum(&xs, Relation::Le, 3));
    bits.symmetry(Symmetry::variables(&xs, xs[1..].iter().chain(&xs[..1])));
    bits.symmetry(Symmetry::variables(&xs[..2], [xs[1], xs[0]]));
    assert_eq!(classes(&bits), (Count::from(4_u32), 4));
    bits.post(xs[4].eq(1));
    assert_eq!(classes(&bits), (Count::from(3_u32), 3));
}

#[test]
fn classes_need_a_declaration() {
    let mut model = Model::new();
    let x = model.var("X", 1..=3);
    model.post(x.gt(5));
    let solver = model.solver().unique(true);
    for error in [solver.count().unwrap_err(), solver.solutions().unwrap_err()] {
        assert!(error.to_string().contains("declares no symmetry"), "{error}");
    }
}
