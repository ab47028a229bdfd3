use crate::testing::brute_force;
use crate::testing::random_models::random_model;
use crate::*;
use fastrand::Rng;

const SELECTIONS: [&str; 9] =
    ["leftmost", "ff", "ffc", "min", "max", "dom_wdeg", "anti_ff", "occurrence", "max_regret"];
const ORDERS: [&str; 5] = ["up", "down", "middle", "median", "random"];
const BRANCHINGS: [&str; 3] = ["step", "enum", "bisect"];
const STRATEGIES: [Strategy; 3] = [Strategy::DepthFirst, Strategy::BestFirst, Strategy::Fifo];

fn any_labeling(rng: &mut Rng) -> Labeling {
    let words = [rng.choice(SELECTIONS), rng.choice(ORDERS), rng.choice(BRANCHINGS)];
    words.map(Option::unwrap).join(",").parse().unwrap()
}

fn listed(solver: Solver) -> Vec<Vec<i64>> {
    let counted = solver.model.counted();
    solver.solutions().unwrap().map(|solution| solution.unwrap().values(&counted)).collect()
}

fn sorted(mut solutions: Vec<Vec<i64>>) -> Vec<Vec<i64>> {
    solutions.sort();
    solutions
}

/// Random models but the few that are refused for their huge numbers.
fn models(seed: u64, count: usize) -> impl Iterator<Item = Model> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(move |_| random_model(&mut rng)).filter(|model| model.solutions().is_ok())
}

fn queens(n: usize) -> Model {
    let mut model = Model::new();
    let qs = model.vars("Qs", n, 1..=n);
    model.post(all_different(&qs));
    pairs(n).for_each(|(i, j)| model.post((qs[i] - qs[j]).abs().ne(j - i)));
    model
}

#[test]
fn every_labeling_lists_each_solution_once() {
    let mut rng = Rng::with_seed(1);
    for mut model in models(1, 1000) {
        let expected = brute_force(&model);
        assert_eq!(listed(model.solver()), expected, "{model}");
        if rng.bool() {
            let guide: Vec<_> = model.variables().filter(|_| rng.bool()).collect();
            model.branch_on(any_labeling(&mut rng), guide);
            model.phases.rotate_right(1);
        }
        // With no memory, repeats are avoided by falling back on another order.
        let solver = model.solver().labeling(any_labeling(&mut rng)).memory(rng.usize(..200));
        assert_eq!(sorted(listed(solver.restarts(rng.bool()))), expected, "{model}");
    }
}

/// Planning is made to seem so cheap that the kernel takes, refuses and abandons small subtrees.
#[test]
fn the_kernel_lists_the_same_solutions_in_the_same_order() {
    let (mut rng, mut taken) = (Rng::with_seed(2), 0);
    for mut model in models(2, 1500).chain([queens(9)]) {
        let fixed_labeling = |rng: &mut Rng| {
            let selection = rng.choice(["leftmost", "random_variable"]);
            let words = [selection, rng.choice(["up", "down"]), rng.choice(BRANCHINGS)];
            words.map(Option::unwrap).join(",").parse::<Labeling>().unwrap()
        };
        if rng.bool() {
            let guide: Vec<_> = model.variables().filter(|_| rng.bool()).collect();
            model.branch_on(fixed_labeling(&mut rng), guide);
            model.phases.rotate_right(1);
        }
        let labeling = if rng.bool() { fixed_labeling(&mut rng) } else { Labeling::new() };
        let expected = listed(model.solver().labeling(labeling).without(Method::Lanes));
        let mut solver = model.solver().labeling(labeling);
        solver.settings.costs.overhead = rng.choice([1e-5, 1e-4, 1e-3]).unwrap();
        assert_eq!(listed(solver.clone()), expected, "{labeling:?}\n{model}");
        taken += usize::from(solver.stats().lane_nodes > 0);
        // Uncounted variables too must have values that complete the solution.
        if let Some(last) = solver.solutions().unwrap().last().transpose().unwrap() {
            let all: Vec<_> = model.variables().map(|var| var.eq(last[var])).collect();
            assert_eq!(listed(model.solver().assuming(all)).len(), 1, "{model}");
        }
    }
    assert!(taken > 200, "{taken}");
}

#[test]
fn long_rows_that_start_alike_are_listed_in_order() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 80, 0..=1);
    model.post(sum(&xs, Relation::Eq, 2));
    let mut solver = model.solver();
    solver.settings.costs.overhead = 0.05;
    let solutions = listed(solver.clone());
    assert!(solutions.len() == 3160 && solutions.is_sorted_by(|a, b| a < b));
    assert!(solver.stats().lane_nodes > 0);
}

/// The orders are those that SWI-Prolog 9 prints.
#[test]
fn options_order_solutions_as_prolog_does() {
    let mut model = Model::new();
    let (x, y) = (model.var("X", 1..=3), model.var("Y", [0, 4]));
    model.label([x, y]);
    for (options, expected) in [
        ("leftmost", "10 14 20 24 30 34"),
        ("down", "34 30 24 20 14 10"),
        ("ff", "10 20 30 14 24 34"),
        ("min", "10 20 30 14 24 34"),
        ("max,down", "34 24 14 30 20 10"),
        ("bisect,down", "34 30 24 20 14 10"),
    ] {
        let solutions = listed(model.solver().labeling(options.parse().unwrap()));
        let words: Vec<_> = solutions.iter().map(|xy| format!("{}{}", xy[0], xy[1])).collect();
        assert_eq!(words.join(" "), expected, "{options}");
    }
}

#[test]
fn middle_and_median_differ_on_holes() {
    let mut model = Model::new();
    model.var("X", [1, 2, 3, 90, 200]);
    let order = |word: &str| listed(model.solver().labeling(word.parse().unwrap())).concat();
    assert_eq!(order("middle"), [90, 3, 2, 1, 200]);
    assert_eq!(order("median"), [3, 2, 90, 1, 200]);
}

#[test]
fn a_long_goal_is_ranked_as_a_short_one_is_scanned() {
    let mut rng = Rng::with_seed(2);
    let last_in =
        [("ff", 0..=20), ("ffc", 0..=20), ("min", 50..=51), ("max", -9..=-8), ("anti_ff", 0..=1)];
    for (selection, padding) in last_in {
        let mut model = Model::new();
        let xs: Vec<_> =
            (0..7).map(|at| model.var(&format!("X{at}"), rng.i64(0..3)..=rng.i64(4..7))).collect();
        pairs(7).filter(|_| rng.u8(..4) > 0).for_each(|(i, j)| model.post(xs[i].ne(xs[j])));
        let first = |model: &Model| -> Vec<_> {
            let solutions =
                model.solver().labeling(selection.parse().unwrap()).solutions().unwrap();
            solutions.take(300).map(|solution| solution.unwrap().values(&xs)).collect()
        };
        let scanned = first(&model);
        // These make the goal long, but are always chosen last.
        let padding: Vec<_> = (0..200).map(|_| model.hidden(padding.clone())).collect();
        model.branch_on(Labeling::new(), xs.iter().chain(&padding));
        assert_eq!(first(&model), scanned, "{selection}");
    }
}

#[test]
fn a_deep_search_needs_no_deep_stack() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 30_000, 1..=3);
    xs.windows(2).for_each(|two| model.post(two[0].ne(two[1])));
    let solver = model.solver().labeling("ff".parse().unwrap());
    let first = solver.solutions().unwrap().next().unwrap().unwrap();
    assert!(first.values(&xs).chunks(2).all(|two| two == [1, 2]));
}

#[test]
fn solutions_print_counted_names() {
    let mut model = Model::new();
    let (a, b, c) = (model.var("A", [1]), model.var("B", [2]), model.var("C", [3]));
    let xs = model.vars("Xs", 2, [4]);
    model.list("Vs", [Expr::from(a), 7.into()]);
    let text = |model: &Model| model.solutions().unwrap().next().unwrap().unwrap().to_string();
    assert_eq!(text(&model), "B = 2, C = 3, Xs = [4, 4], Vs = [1, 7]");
    model.label([b, c, xs[1]]);
    assert_eq!(text(&model), "B = 2, C = 3, X2 = 4");
    assert_eq!(text(&Model::new()), "true");
}

#[test]
fn a_stopped_list_ends_with_one_error() {
    let (model, cancel) = (queens(12), Cancel::new());
    let mut solutions = model.solver().cancel_with(&cancel).solutions().unwrap();
    assert!(solutions.next().unwrap().is_ok());
    cancel.cancel();
    assert_eq!(solutions.find_map(Result::err), Some(Error::Stopped));
    assert!(solutions.next().is_none());
}

/// Adds objectives, and gives each solution's least costs with its counted values, best first.
fn add_objectives(model: &mut Model, rng: &mut Rng) -> Vec<(Vec<i64>, Vec<i64>)> {
    let (vars, counted): (Vec<_>, _) = (model.variables().collect(), model.counted());
    let mut whole = model.clone();
    whole.phases.clear();
    whole.label(&vars);
    let mut terms = Vec::new();
    for _ in 0..rng.usize(1..=2) {
        let (a, b, sign) =
            (rng.choice(&vars).unwrap(), rng.choice(&vars).unwrap(), rng.choice([1, -1]).unwrap());
        let expr = *a % 5 + *b % 3;
        if sign == 1 {
            model.minimize(expr)
        } else {
            model.maximize(expr)
        }
        terms.push((a.id(), b.id(), sign));
    }
    let rank = |values: Vec<i64>| {
        let costs = terms.iter().map(|&(a, b, sign)| sign * (values[a] % 5 + values[b] % 3));
        (costs.collect::<Vec<_>>(), counted.iter().map(|var| values[var.id()]).collect::<Vec<_>>())
    };
    let mut ranked: Vec<_> = brute_force(&whole).into_iter().map(rank).collect();
    ranked.sort();
    let mut seen = std::collections::BTreeSet::new();
    ranked.retain(|entry| seen.insert(entry.1.clone()));
    ranked
}

fn costs(model: &Model, solution: &Solution) -> Vec<i64> {
    let values = model.objectives.iter().zip(solution.objectives());
    values.map(|(objective, &value)| if objective.maximize { -value } else { value }).collect()
}

#[test]
fn every_strategy_proves_the_optimum() {
    let mut rng = Rng::with_seed(3);
    for mut model in models(3, 500) {
        let ranked = add_objectives(&mut model, &mut rng);
        if rng.u8(..4) == 0 {
            model.suggest(model.variables().take(2).map(|var| (var, rng.i64(-1..=2))));
        }
        let least = ranked.first().map(|best| best.0.clone());
        for strategy in STRATEGIES {
            let solver = model.solver().strategy(strategy).labeling(any_labeling(&mut rng));
            let mut reported = Vec::new();
            let solver = solver.memory(rng.usize(..2000)).restarts(rng.bool());
            let optimum = solver.optimize(|better| reported.push(costs(&model, better))).unwrap();
            assert!(optimum.proven && reported.is_sorted_by(|a, b| a > b));
            assert_eq!(reported.last(), least.as_ref(), "{model}");
            assert_eq!(optimum.bound, optimum.best.map(|best| best.objectives()[0]));
        }
        let all: Vec<_> = ranked.iter().map(|entry| entry.1.clone()).collect();
        let optima = ranked.iter().filter(|entry| Some(&entry.0) == least.as_ref()).count();
        assert_eq!(listed(model.solver()), all, "{model}");
        assert_eq!(listed(model.solver().optimal(true)), all[..optima], "{model}");
        assert_eq!(model.solver().optimal(true).count().unwrap(), optima, "{model}");
    }
}

#[test]
fn a_huge_objective_is_not_walked_down() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 2, 0..=1_000_000_000_000_i64);
    model.post((xs[0] + xs[1] * 2).le(1_500_000_000_001_i64));
    model.maximize(xs[0] + xs[1]);
    for strategy in [Strategy::DepthFirst, Strategy::BestFirst] {
        let mut improvements = 0;
        let optimum = model.solver().strategy(strategy).optimize(|_| improvements += 1).unwrap();
        assert_eq!(optimum.bound, Some(1_250_000_000_000));
        assert!(improvements < 200, "{improvements}");
    }
}

#[test]
fn a_stopped_optimisation_keeps_its_best_and_a_true_bound() {
    let mut model = queens(11);
    let qs = model.counted();
    model.minimize((0..11).map(|row| (qs[row] - row).abs()).reduce(|a, b| a + b).unwrap());
    let least = model.optimize().unwrap().bound.unwrap();
    for strategy in STRATEGIES {
        let cancel = Cancel::new();
        let solver = model.solver().strategy(strategy).cancel_with(&cancel).memory(1 << 12);
        let optimum = solver.optimize(|_| cancel.cancel()).unwrap();
        assert!(!optimum.proven && optimum.bound.unwrap() <= least);
        assert!(optimum.best.unwrap().objectives()[0] >= least);
    }
}

#[test]
fn a_suggestion_is_the_first_incumbent() {
    let mut model = Model::new();
    let x = model.var("X", 1..=9);
    model.minimize((x - 6).abs());
    model.suggest([(x, 7)]);
    let mut reported = Vec::new();
    model.solver().optimize(|better| reported.push(better.value(x))).unwrap();
    assert_eq!(reported, [7, 6]);
}

fn leaves(model: &Model, tree: &Tree) -> Vec<Vec<i64>> {
    let solutions = tree.nodes.iter().filter_map(|node| node.solution.as_ref());
    solutions.map(|solution| solution.values(model.counted())).collect()
}

#[test]
fn trees_hold_every_solution_or_the_optimum() {
    let mut rng = Rng::with_seed(4);
    for mut model in models(4, 400) {
        let expected = brute_force(&model);
        let ranked = rng.bool().then(|| add_objectives(&mut model, &mut rng));
        let solver = model
            .solver()
            .strategy(rng.choice(STRATEGIES).unwrap())
            .labeling(any_labeling(&mut rng));
        let tree = solver.tree(TreeOptions::new().plain(rng.bool()).max_nodes(usize::MAX)).unwrap();
        assert!(!tree.truncated);
        for (index, node) in tree.nodes.iter().enumerate().skip(1) {
            assert!(node.parent.unwrap() < index && node.kind != NodeKind::Unexplored);
            assert_eq!(tree.nodes[node.parent.unwrap()].kind, NodeKind::Branch);
        }
        let last = tree.nodes.iter().rev().find_map(|node| node.solution.as_ref());
        match ranked {
            Some(ranked) => assert_eq!(
                last.map(|best| costs(&model, best)),
                ranked.first().map(|best| best.0.clone())
            ),
            None => assert_eq!(sorted(leaves(&model, &tree)), expected, "{model}"),
        }
    }
}

#[test]
fn the_plain_tree_of_four_queens_is_the_textbooks() {
    let (model, plain) = (queens(4), TreeOptions::new().plain(true));
    let tree = model.tree(plain).unwrap();
    let count = |kind| tree.nodes.iter().filter(|node| node.kind == kind).count();
    // The partial placements are 1 + 4 + 6 + 4, and each has four children.
    assert_eq!([NodeKind::Branch, NodeKind::Solution, NodeKind::DeadEnd].map(count), [15, 2, 44]);
    let decisions = |tree: &Tree| -> Vec<_> {
        tree.nodes.iter().filter_map(|node| Some(node.decision.as_ref()?.to_string())).collect()
    };
    assert_eq!(decisions(&tree)[..5], ["Q1 = 1", "Q2 = 1", "Q2 = 2", "Q2 = 3", "Q3 = 1"]);
    let level_by_level = model.solver().strategy(Strategy::Fifo).tree(plain.max_nodes(6)).unwrap();
    assert_eq!(decisions(&level_by_level), ["Q1 = 1", "Q1 = 2", "Q1 = 3", "Q1 = 4", "Q2 = 1"]);
    assert!(level_by_level.truncated && level_by_level.nodes[2].kind == NodeKind::Unexplored);
    assert!(!model.tree(plain.max_nodes(61)).unwrap().truncated);
}

#[test]
fn a_tree_orders_the_values_of_a_wide_domain_as_it_goes() {
    let mut model = Model::new();
    model.var("X", 1..=1_000_000_000);
    for order in ORDERS {
        let solver = model.solver().labeling(order.parse().unwrap());
        let tree = solver.tree(TreeOptions::new().max_nodes(101)).unwrap();
        let distinct = std::collections::BTreeSet::from_iter(leaves(&model, &tree));
        assert_eq!((distinct.len(), tree.truncated), (100, true));
    }
}
