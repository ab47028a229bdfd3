//! The trees are the textbook's, and lose no solution.

use super::*;
use cp_core::{NodeKind, Strategy, Tree, TreeOptions};

fn tree(instance: &Instance, plain: bool) -> Tree {
    let options = TreeOptions::new().plain(plain).max_nodes(100_000);
    instance.tree(&instance.model().solver(), options).unwrap()
}

fn solutions(tree: &Tree) -> impl Iterator<Item = &Solution> {
    tree.nodes.iter().filter_map(|node| node.solution.as_ref())
}

fn spaced(numbers: impl IntoIterator<Item = i64>) -> String {
    Vec::from_iter(numbers.into_iter().map(|number| number.to_string())).join(" ") + "\n"
}

#[test]
fn a_tour_grows_as_a_path_from_the_first_city() {
    let text = "a 0 3 1 5 8\nb 3 0 6 7 9\nc 1 6 0 4 2\nd 5 7 4 0 3\ne 8 9 2 3 0";
    let tree = tree(&from_text("tsp", Task::Other, text, &[]), true);
    assert_eq!(tree.nodes.len(), 1 + 4 + 4 * 3 + 4 * 3 * 2 + 4 * 3 * 2);
    let first = Vec::from_iter(tree.nodes[1..5].iter().map(|node| node.label.as_deref().unwrap()));
    assert_eq!(first, ["a → b", "b → c", "c → d", "d → e"]);
    assert_eq!((&tree.nodes[2].totals[..], tree.nodes[4].bound), (&[("length", 9)][..], Some(24)));
}

#[test]
fn the_sum_of_subsets_has_the_textbooks_nodes() {
    let instance = from_text("subset-sum", Task::Other, "3 5 6 7", &[("target", "15")]);
    let tree = tree(&instance, true);
    let sums = Vec::from_iter(tree.nodes.iter().map(|node| node.totals[0].1));
    assert_eq!(sums, [0, 3, 8, 14, 21, 14, 8, 15, 8, 3, 9, 16, 9, 3, 0, 5, 11, 18, 11, 5, 0]);
    assert_eq!(tree.nodes[4].reason.as_deref(), Some("the sum is over 15"));
    assert_eq!(tree.nodes[20].reason.as_deref(), Some("the sum cannot reach 15"));
}

#[test]
fn a_knapsack_is_cut_by_its_fractional_bound() {
    let tree =
        tree(&from_text("knapsack", Task::Other, "4 16\n40 2\n30 5\n50 10\n10 5", &[]), true);
    let bounds = Vec::from_iter(tree.nodes.iter().filter_map(|node| node.bound));
    assert_eq!(bounds, [115, 115, 115, 80, 80, 70, 98, 98, 90, 50, 82]);
    assert_eq!(tree.nodes.last().unwrap().kind, NodeKind::Cut);
}

#[test]
fn a_dead_end_names_its_constraint_and_its_vertices() {
    let graph = from_text("colouring", Task::Other, "a b\nb c\nc a", &[("colours", "3")]);
    let node = tree(&graph, true).nodes.swap_remove(2);
    assert_eq!((node.label.unwrap(), node.reason.unwrap()), ("b = 1".into(), r"a #\= b".into()));
    let queens = tree(&instance("queens", Task::Other, &[("size", "4")]), false);
    assert_eq!(queens.nodes[2].reason.as_deref(), Some(r"abs(Q2-Q3) #\= 1"));
}

#[test]
fn every_tree_has_every_solution_or_the_optimum() {
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..48 {
        let (size, plain) = (1 + round % 6, round / 6 % 2 == 0);
        let mut numbers = |count, least| spaced((0..count).map(|_| rng.i64(least..9)));
        let (weights, matrix) = (numbers(size + 1, -2), numbers(size * size, 1));
        let items = String::from_iter((0..size).map(|_| numbers(2, 0)));
        let graph = random_graph(&mut rng, size).1;
        let read = |name, text: &str, arguments| from_text(name, Task::Other, text, arguments);
        for instance in
            [read("hamiltonian", &graph, &[]), read("subset-sum", &weights, &[("target", "8")])]
        {
            let tree = tree(&instance, plain);
            assert_eq!(
                instance.model().count().unwrap(),
                solutions(&tree).count(),
                "{graph}{weights}"
            );
            assert!(tree.nodes.iter().all(|node| node.kind != NodeKind::Unexplored));
        }
        for instance in [
            read("tsp", &format!("{size} {matrix}"), &[]),
            read("knapsack", &format!("{size} 11\n{items}"), &[]),
        ] {
            let strategy = [Strategy::DepthFirst, Strategy::BestFirst][round / 12 % 2];
            let solver = instance.model().solver().strategy(strategy);
            let tree = instance.tree(&solver, TreeOptions::new().plain(plain)).unwrap();
            let best = solutions(&tree).last().unwrap().objectives();
            assert_eq!(best, optimum(&instance).unwrap().objectives(), "{matrix}{items}");
        }
    }
}
