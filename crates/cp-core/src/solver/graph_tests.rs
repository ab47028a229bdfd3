//! The constraints on graphs, from the model to the count.

use crate::testing::brute_force;
use crate::testing::random_graphs::random_graph_model;
use crate::*;
use fastrand::Rng;

type Arcs = Vec<(usize, usize, Var)>;

#[test]
fn random_graphs_have_the_solutions_that_brute_force_finds() {
    let mut solvable = 0;
    for seed in 0..400 {
        let model = random_graph_model(&mut Rng::with_seed(seed));
        let expected = brute_force(&model);
        solvable += usize::from(expected.len() > 1);
        let listed = model.solutions().unwrap().map(|one| one.unwrap().values(model.counted()));
        let mut listed: Vec<_> = listed.collect();
        listed.sort();
        assert_eq!(listed, expected, "seed {seed}\n{model}");
        let solver = || model.solver().threads(1);
        for solver in [solver(), solver().without(Method::Sweep), solver().without(Method::Cache)] {
            assert_eq!(solver.count().unwrap(), expected.len(), "seed {seed}\n{model}");
        }
    }
    assert!(solvable > 200, "{solvable}");
}

/// The count for the complete graph, whose nodes and edges need no declared bounds.
fn on_clique(len: usize, post: impl Fn(&mut Model, Vec<Var>, Vec<(usize, usize, Var)>)) -> Count {
    let mut model = Model::new();
    let nodes = model.vars("Ns", len, ..);
    let edges = pairs(len).map(|(a, b)| (a + 1, b + 1, model.var(&format!("E{a}_{b}"), ..)));
    let edges = edges.collect();
    post(&mut model, nodes, edges);
    model.count().unwrap()
}

#[test]
fn complete_graphs_have_their_known_counts() {
    for (len, subgraphs, trees, paths) in [(0, 0, 0, 0), (1, 1, 1, 1), (4, 64, 38, 64)] {
        assert_eq!(on_clique(len, |model, ns, es| model.post(connected(ns, es))), subgraphs);
        assert_eq!(on_clique(len, |model, ns, es| model.post(tree(ns, es))), trees);
        let any_path = |model: &mut Model, ns, es| {
            let ends = model.vars("Ends", 2, ..);
            model.post(path(ns, es, ends[0], ends[1]));
        };
        assert_eq!(on_clique(len, any_path), paths);
    }
    for (len, dags, rooted, others) in [(0, 1, 0, 1), (1, 1, 1, 0), (4, 543, 2432, 26)] {
        let on_arcs = |post: fn(Vec<i64>, Arcs) -> Constraint| {
            let mut model = Model::new();
            let arcs = pairs(len).flat_map(|(a, b)| [(a + 1, b + 1), (b + 1, a + 1)]);
            let arcs = arcs.map(|(a, b)| (a, b, model.var(&format!("E{a}_{b}"), ..))).collect();
            model.post(post(vec![1; len], arcs));
            model.count().unwrap()
        };
        assert_eq!(on_arcs(dag), dags);
        assert_eq!(on_arcs(|nodes, arcs| dreachable(nodes, arcs, 1)), rooted);
        let mut model = Model::new();
        let edges = model.vars("Es", pairs(len).count(), 0..=1);
        let edges = pairs(len).zip(edges).map(|((a, b), edge)| (a + 1, b + 1, edge));
        model.post(!connected(vec![1; len], edges));
        assert_eq!(model.count().unwrap(), others);
    }
    for (len, cycles) in [(0, 1), (1, 1), (2, 2), (5, 85)] {
        let mut model = Model::new();
        let successors = model.vars("Xs", len, ..);
        model.post(subcircuit(successors));
        assert_eq!(model.count().unwrap(), cycles);
    }
}

#[test]
fn an_edge_to_no_node_is_a_mistake() {
    for end in [0, 3] {
        let mut model = Model::new();
        model.post(tree([1, 1], [(1, end, 1)]));
        let cause = format!("tree has an edge to node {end}, but its 2 nodes count from 1");
        assert!(model.count().unwrap_err().to_string().contains(&cause));
    }
}
