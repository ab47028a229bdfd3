//! Grids with published counts. The tests of the sweep check random graphs in random orders against
//! brute force.

use super::super::extract::{Constraints, SMALL};
use super::super::{pass::Pass, program::Program, width::Outline};
use crate::algebra::Question;
use crate::base::{Settings, Stop};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::*;
use fastrand::Rng;
use std::collections::BTreeMap;

struct Lattice {
    model: Model,
    /// The number of each cell, row by row, from 1.
    cells: Vec<usize>,
    ends: Vec<(usize, usize)>,
}

impl Lattice {
    fn new(side: usize) -> Self {
        let are_next = |&(a, b): &(usize, usize)| b == a + side || b == a + 1 && b % side > 0;
        let ends = pairs(side * side).filter(are_next).map(|(a, b)| (a + 1, b + 1)).collect();
        Self { model: Model::new(), cells: (1..=side * side).collect(), ends }
    }

    fn shuffled(side: usize) -> Self {
        let (Self { model, mut cells, mut ends }, mut rng) = (Self::new(side), Rng::with_seed(1));
        rng.shuffle(&mut cells);
        rng.shuffle(&mut ends);
        let ends = ends.into_iter().map(|(a, b)| (cells[a - 1], cells[b - 1])).collect();
        Self { model, cells, ends }
    }

    fn nodes(&mut self) -> Vec<Var> {
        self.model.vars("Ns", self.cells.len(), 0..=1)
    }

    fn edges(&mut self) -> Vec<(usize, usize, Var)> {
        let edges = self.model.vars("Es", self.ends.len(), 0..=1);
        self.ends.iter().zip(edges).map(|(&(a, b), edge)| (a, b, edge)).collect()
    }

    fn successors(&mut self, may_stay: bool) -> Vec<Var> {
        let successor = |node: usize| {
            let edges = self.ends.iter().filter(|edge| [edge.0, edge.1].contains(&node));
            let nexts = edges.map(|(a, b)| a + b - node).chain(may_stay.then_some(node));
            self.model.var(&format!("X{node}"), nexts.map(|next| next as i64).collect::<Domain>())
        };
        (1..=self.cells.len()).map(successor).collect()
    }

    /// The count and the widest layer, with the variables as they were declared.
    fn swept_in_order(mut self, constraint: Constraint) -> (String, usize) {
        self.model.post(constraint);
        let stop = Stop::default();
        let problem = self.model.solver().problem(Purpose::COUNT, &stop).unwrap();
        let engine = Engine::new(problem, &stop).unwrap();
        let free = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
        let graph = structure::graph::ConstraintGraph::new(&engine, free.collect());
        let network =
            Constraints::new(&engine, &graph, &Question::default()).network(SMALL).unwrap();
        let outlines: Vec<_> =
            network.rules.iter().map(|rule| Outline::new(&network, rule)).collect();
        let order: Vec<_> = (0..network.vars.len() as u32).collect();
        let program = Program::new(&network, &outlines, &order, true, &stop).unwrap();
        let mut pass = Pass::new(&program);
        assert!(pass.run(&program, &Settings::default(), &stop, f64::INFINITY).unwrap());
        (pass.total.count().to_string(), pass.stepper.widest)
    }

    #[track_caller]
    fn check(mut self, constraint: Constraint, count: &str) {
        self.model.post(constraint);
        let solver = self.model.solver().threads(1).only(Method::Sweep);
        assert_eq!(solver.count().unwrap().to_string(), count);
        assert!(solver.stats().widest_layer < 10_000, "{}", solver.stats().widest_layer);
    }
}

#[test]
fn states_are_canonical() {
    for is_by_later_end in [false, true] {
        let lattice = || {
            let mut grid = Lattice::new(7);
            grid.ends.sort_by_key(|&(a, b)| if is_by_later_end { b } else { a });
            (grid.edges(), grid)
        };
        // Eight edges cross the cut, and Motzkin's numbers say in how many ways a path can.
        let (edges, mut grid) = lattice();
        let nodes = grid.nodes();
        let (count, widest) = grid.swept_in_order(path(nodes, edges, 1, 49));
        assert!(count == "575780564" && widest <= 835 - 323, "{count} {widest}");
        // Catalan's number counts the partitions of a row that do not cross.
        let (edges, grid) = lattice();
        let (count, widest) = grid.swept_in_order(tree([1; 49], edges));
        assert!(count == "19872369301840986112" && widest <= 429, "{count} {widest}");
    }
}

#[test]
fn cycles_are_swept_without_their_direction() {
    let mut grid = Lattice::new(8);
    let successors = grid.successors(false);
    let (count, widest) = grid.swept_in_order(circuit(successors));
    assert!(count == "9277152" && widest <= 835, "{count} {widest}");

    // Each of the 1,222,363 cycles both ways, each edge there and back, and no cycle.
    let mut grid = Lattice::shuffled(6);
    let successors = grid.successors(true);
    grid.check(subcircuit(successors), "2444787");
}

#[test]
fn nodes_that_others_read_stay_beside_their_edges() {
    let mut grid = Lattice::shuffled(7);
    let (nodes, edges) = (grid.nodes(), grid.edges());
    // Every path between these corners has an odd number of nodes.
    grid.model.post(nodes[1..].iter().fold(nodes[0].is_true(), |odd, &node| odd ^ node));
    let constraint = path(nodes, edges, grid.cells[0], grid.cells[48]);
    grid.check(constraint, "575780564");

    let mut grid = Lattice::shuffled(6);
    let nodes = grid.nodes();
    let induced = |&(a, b): &(usize, usize)| (a, b, min(nodes[a - 1], nodes[b - 1]));
    let constraint = connected(&nodes, grid.ends.iter().map(induced));
    grid.check(constraint, "1732082741");
}

#[test]
fn a_planar_cycle_with_weights_on_its_arcs_only_doubles_the_states() {
    let mut grid = Lattice::shuffled(8);
    let successors = grid.successors(false);
    // Every cycle has one arc out of each node and one into it, so each weighs the same.
    for &next in &successors {
        let rows = grid
            .model
            .declared(next)
            .values()
            .map(|to| ([to], 1 + to as u32 % 2))
            .collect::<Vec<_>>();
        grid.model.weight([next], rows);
    }
    grid.model.post(circuit(&successors));
    let solver = grid.model.solver().threads(1).only(Method::Sweep);
    assert_eq!(solver.weighted_count().unwrap(), Fraction::from(9_277_152_u64 << 32));
    assert!(solver.stats().widest_layer < 2000, "{}", solver.stats().widest_layer);
}

#[test]
fn marks_and_marginals_of_successors_agree_with_brute_force() {
    for seed in crate::solver::count_tests::seeds(300) {
        let rng = &mut Rng::with_seed(seed);
        let (len, is_whole, is_symmetric) = (rng.usize(3..8), rng.bool(), rng.bool());
        let (mut costs, most) = (vec![vec![None; len]; len], rng.i64(2..5));
        // Few chords leave it planar, and many do not.
        let ring = (0..len).map(|at| (at, (at + 1) % len)).filter(|_| is_whole || seed % 4 > 0);
        let chords = rng.usize(1..12);
        let chords = rng.choose_multiple(pairs(len), chords);
        for (a, b) in ring.chain(chords) {
            costs[a][b] = Some(rng.i64(1..most));
            costs[b][a] = if is_symmetric {
                costs[a][b]
            } else {
                Some(rng.i64(0..most)).filter(|&own| own > 0)
            };
        }
        let (mut model, mut nexts) = (Model::new(), Vec::new());
        for (at, own) in costs.iter_mut().enumerate() {
            own[at] = (!is_whole && rng.u8(..6) > 0 || own.iter().all(Option::is_none))
                .then(|| rng.i64(1..most));
            let mut values: Vec<_> =
                (1..).zip(&*own).filter(|own| own.1.is_some()).map(|own| own.0).collect();
            values.truncate(if rng.u8(..12) == 0 { 1 } else { 5 });
            nexts.push(model.var(&format!("X{at}"), Domain::from(values)));
        }
        model.post(if is_whole { circuit(&nexts) } else { subcircuit(&nexts) });
        let (solutions, context) = (testing::brute_force(&model), format!("seed {seed}:\n{model}"));
        let cost = |at: usize, to: i64| costs[at][to as usize - 1].unwrap_or(0);
        let term = |at: usize| element_of(nexts[at], (1..=len as i64).map(|to| cost(at, to)));
        let (mut by_cost, mut total, mut through) = (BTreeMap::new(), 0, BTreeMap::new());
        for values in &solutions {
            let own = || values.iter().enumerate().map(|(at, &to)| cost(at, to));
            *by_cost.entry(own().sum()).or_insert(Count::ZERO) += Count::ONE;
            let weight = own().product::<i64>() as u64;
            values
                .iter()
                .enumerate()
                .for_each(|(at, &to)| *through.entry((at, to)).or_insert(0) += weight);
            total += weight;
        }
        let found = model.solver().only(Method::Sweep).count_by((0..len).map(term).sum::<Expr>());
        assert_eq!(found.unwrap(), by_cost, "{context}");
        for (at, &next) in nexts.iter().enumerate() {
            model.weight([next], (1..=len as i64).map(|to| ([to], cost(at, to) as u32)));
        }
        let solver = model.solver().only(Method::Sweep);
        assert_eq!(solver.weighted_count().unwrap(), Fraction::from(total), "{context}");
        let marginals = solver.weighted_marginals(&nexts).unwrap();
        for (&(at, to), &weight) in &through {
            assert_eq!(marginals.of(nexts[at], to), Fraction::from(weight), "{context}");
        }
    }
}
