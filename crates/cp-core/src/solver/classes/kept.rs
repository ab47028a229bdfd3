//! Which of the declared permutations an instance keeps.
//!
//! One is kept if it maps allowed pairs to allowed pairs and solutions to solutions. The graph
//! usually proves that; where it cannot, every solution is tried. So the answer is exact, and does
//! not depend on how much propagation has found out.

use crate::engine::Engine;
use crate::search::{assign, find_witness};
use crate::solver::solutions::Order;
use crate::symmetry::automorphisms::Finder;
use crate::symmetry::chain::Chain;
use crate::symmetry::declared::Universe;
use crate::symmetry::encode::{Focus, encode};
use crate::symmetry::graph::ColouredGraph;
use crate::symmetry::permutation::Permutation;
use crate::{Labeling, Result, Selection, Solution, Solver, ValueOrder, Var};

const GRAPH_BUDGET: usize = 1 << 23;
const SEARCH_BUDGET: usize = 1 << 28;
/// The random solutions that get a chance to refute a permutation before all are tried.
const SAMPLES: u64 = 8;
/// The search of a larger group first finds out which pairs any solution holds.
const LARGEST_SEARCHED_BLINDLY: usize = 1 << 9;

pub(super) struct Judge<'a> {
    solver: &'a Solver<'a>,
    universe: &'a Universe,
    engine: Engine,
    counted: Vec<Var>,
    graph: Option<ColouredGraph>,
    /// Solutions that have refuted a permutation, and may well refute the next.
    counterexamples: Vec<Solution>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(solver: &'a Solver<'a>, universe: &'a Universe, engine: Engine) -> Self {
        let counted = solver.model.counted();
        let mut is_counted = vec![false; engine.store.variable_count()];
        counted
            .iter()
            .for_each(|var| is_counted[engine.problem.views[var.id()].var.index()] = true);
        let focus =
            Focus { of_interest: is_counted.clone(), counted: is_counted, widest_scattered: 160 };
        let graph = encode(&engine, &focus, GRAPH_BUDGET);
        Self { solver, universe, engine, counted, graph, counterexamples: Vec::new() }
    }

    /// Generators of the part that the instance keeps of the group that `declared` generate.
    pub(super) fn kept_subgroup(&mut self, declared: Vec<Permutation>) -> Result<Vec<Permutation>> {
        if self.keeps_all(&declared)? {
            return Ok(declared);
        }
        let chain =
            Chain::new(&declared, self.universe.pairs.len(), None, &self.engine.store.stop)?;
        let mut colours: Vec<u8> =
            self.universe.allowed.iter().map(|&allowed| allowed.into()).collect();
        if chain.order() > LARGEST_SEARCHED_BLINDLY {
            self.mark_supported(&mut colours)?;
        }
        chain.subgroup(&colours, &mut |element| self.keeps(element))
    }

    pub(super) fn keeps_all(&mut self, elements: &[Permutation]) -> Result<bool> {
        for element in elements {
            if !self.keeps(element)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Raises the colour of each allowed pair that some solution holds.
    fn mark_supported(&mut self, colours: &mut [u8]) -> Result<()> {
        const ALLOWED: u8 = 1;
        const SUPPORTED: u8 = 2;
        for (number, &(var, value)) in self.universe.pairs.iter().enumerate() {
            let view = self.engine.problem.views[var];
            if colours[number] == ALLOWED
                && self.engine.descend(|store| store.fix(view, value))
                && find_witness(&mut self.engine)
            {
                let Engine { problem, store, .. } = &self.engine;
                let values: Vec<_> = problem.views.iter().map(|&view| store.min(view)).collect();
                self.universe
                    .held_by(&values)
                    .iter()
                    .for_each(|&pair| colours[pair as usize] = SUPPORTED);
            }
            self.return_to_root()?;
        }
        Ok(())
    }

    fn return_to_root(&mut self) -> Result<()> {
        self.engine.store.pop_to(0);
        self.engine.store.stop.result()
    }

    fn keeps_allowed(&self, element: &Permutation) -> bool {
        let allowed = &self.universe.allowed;
        element.images().iter().zip(allowed).all(|(&image, &was)| allowed[image as usize] == was)
    }

    /// Whether the element is kept, as far as that shows without a look at any solution.
    pub(super) fn plainly_keeps(&self, element: &Permutation) -> bool {
        self.keeps_allowed(element) && self.graph_proves(element)
    }

    fn keeps(&mut self, element: &Permutation) -> Result<bool> {
        self.engine.store.stop.check()?;
        if !self.keeps_allowed(element) {
            return Ok(false);
        }
        for place in 0..self.counterexamples.len() {
            if !self.maps_to_a_solution(element, &self.counterexamples[place].clone())? {
                return Ok(false);
            }
        }
        if self.graph_proves(element) {
            return Ok(true);
        }
        let (model, settings) = (&self.solver.model, &self.solver.settings);
        let at_random = Labeling::new().select(Selection::FirstFail).order(ValueOrder::Random);
        let samples = (0..SAMPLES).map(|seed| {
            let solver = Solver::with(model, settings.clone()).labeling(at_random).restarts(true);
            solver.seed(seed).list(Order::Labeling, None).map(|solutions| solutions.take(1))
        });
        let all = std::iter::once_with(|| {
            self.solver.list(Order::Labeling, None).map(|all| all.take(usize::MAX))
        });
        for solutions in samples.chain(all) {
            for solution in solutions? {
                let solution = solution?;
                if !self.maps_to_a_solution(element, &solution)? {
                    self.counterexamples.push(solution);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn maps_to_a_solution(&mut self, element: &Permutation, solution: &Solution) -> Result<bool> {
        let mut values = solution.values.clone();
        let mut given = vec![false; values.len()];
        for pair in self.universe.held_by(&solution.values) {
            let (var, value) = self.universe.pairs[element[pair] as usize];
            if std::mem::replace(&mut given[var], true) {
                return Ok(false);
            }
            values[var] = value;
        }
        let image = self.counted.iter().map(|&var| (var, values[var.id()]));
        let solved = assign(&mut self.engine, image) && find_witness(&mut self.engine);
        self.return_to_root().map(|()| solved)
    }

    /// Whether the element acts on the engine's points as an automorphism of the graph does.
    fn graph_proves(&self, element: &Permutation) -> bool {
        let Some(graph) = &self.graph else { return false };
        let Some(images) = self.images(graph, element) else { return false };
        Finder::new(graph, SEARCH_BUDGET, &self.engine.store.stop).extends(&images)
    }

    /// Where the element sends each point of the graph, unless it does not act on the points.
    fn images(&self, graph: &ColouredGraph, element: &Permutation) -> Option<Vec<u32>> {
        let Engine { problem, store, .. } = &self.engine;
        let status = |(var, value): (usize, i64)| match problem.views[var] {
            view if !store.contains(view, value) => Status::Removed,
            view => {
                graph.points.find(view.var, view.inverse(value)).map_or(Status::Fixed, Status::Open)
            }
        };
        // Several variables may be views of one. Their pairs must then all move alike.
        let mut images = vec![None; graph.points.of_interest];
        let mut send =
            |point: u32, image: u32| *images[point as usize].get_or_insert(image) == image;
        for (number, &pair) in
            self.universe.pairs.iter().enumerate().filter(|entry| self.universe.allowed[entry.0])
        {
            let is_consistent = match (
                status(pair),
                status(self.universe.pairs[element[number as u32] as usize]),
            ) {
                (Status::Open(point), Status::Open(image)) => send(point, image),
                (from, to) => from == to,
            };
            if !is_consistent {
                return None;
            }
        }
        let mentioned: foldhash::HashSet<_> =
            self.universe.vars.iter().map(|var| var.id()).collect();
        for var in self.counted.iter().filter(|var| !mentioned.contains(&var.id())) {
            if !graph.points.of(problem.views[var.id()].var).all(|point| send(point, point)) {
                return None;
            }
        }
        images.into_iter().collect()
    }
}

/// What has become of a pair at the root.
#[derive(PartialEq)]
enum Status {
    Removed,
    Fixed,
    Open(u32),
}
