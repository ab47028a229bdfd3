//! A SAT solver's view of a graph that is all clauses. Its learning cuts short the subtrees without
//! solutions, and the search for a witness.

use super::subproblem::Items;
use crate::base::costs::STEP_NANOS;
use crate::base::sat::{Clause, Literal, Sat};
use crate::engine::{Engine, Flat};
use crate::store::{VarId, View};
use crate::structure::graph::ConstraintGraph;

/// Any constraint on so many Boolean variables is spelled as clauses.
const WIDEST_SPELLED: usize = 4;

/// Whether the variables are Boolean, and each constraint is a few clauses.
pub(super) fn is_clausal(engine: &Engine, graph: &ConstraintGraph) -> bool {
    let is_spelled = |(&id, scope): (&u32, &smallvec::SmallVec<_>)| {
        let flat = &engine.problem.constraints[id as usize];
        matches!(flat, Flat::Clause(_) | Flat::Disjunction { .. })
            || scope.len() <= WIDEST_SPELLED && flat.evaluation_cost().is_some()
    };
    graph.vars.iter().all(|&var| engine.store.size(var) == 2)
        && graph.constraints.iter().zip(&graph.scopes).all(is_spelled)
}

/// The constraints of a [clausal](is_clausal) graph. A literal is true at its item's greater value.
pub(super) struct Clauses {
    clauses: Vec<Clause>,
    greatest: Vec<i64>,
}

impl Clauses {
    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph, items: &Items) -> Self {
        let (store, mut clauses) = (&engine.store, Vec::new());
        let mut add = |views: &[View]| {
            let literal = |view: &View| Some(Literal::new(items.item_of(view.var)?, !view.negated));
            if views.iter().all(|&view| store.value(view) != Some(1)) {
                clauses.push(views.iter().filter_map(literal).collect());
            }
        };
        let mut forbidden = Vec::new();
        for (&id, scope) in graph.constraints.iter().zip(&graph.scopes) {
            match &engine.problem.constraints[id as usize] {
                Flat::Clause(literals) => add(literals),
                Flat::Disjunction { literals, result } => {
                    add(&[&literals[..], &[result.opposite()]].concat());
                    literals.iter().for_each(|literal| add(&[literal.opposite(), *result]));
                }
                flat => {
                    let vars: Vec<_> = scope.iter().map(|&own| graph.vars[own as usize]).collect();
                    for row in 0..1_u32 << vars.len() {
                        let is_high = |var| {
                            vars.iter()
                                .position(|&own| own == var)
                                .is_some_and(|at| row >> at & 1 == 1)
                        };
                        let value =
                            |var| if is_high(var) { store.max(var) } else { store.min(var) };
                        let other =
                            |&var: &VarId| Some(Literal::new(items.item_of(var)?, !is_high(var)));
                        if !flat.holds(store, &value) {
                            forbidden.push(vars.iter().filter_map(other).collect());
                        }
                    }
                }
            }
        }
        clauses.append(&mut forbidden);
        Self { clauses, greatest: items.vars.iter().map(|&var| store.max(var)).collect() }
    }

    pub(super) fn literal(&self, item: usize, value: i64) -> Literal {
        Literal::new(item, value == self.greatest[item])
    }

    /// Whether more than a few variables have both signs, so that a choice can have far-reaching effects.
    pub(super) fn propagate_far(&self) -> bool {
        let mut signs = vec![0; self.greatest.len()];
        self.clauses.iter().flatten().for_each(|own| signs[own.var()] |= 1 << (own.index() % 2));
        16 * signs.iter().filter(|&&own| own == 3).count() > signs.len()
    }
}

/// One walker's solver, which keeps what it learns from one walk to the next.
#[derive(Default)]
pub(super) struct Oracle {
    sat: Option<Sat>,
    /// The literals of the variables that were fixed before the walk, and then a choice for each frame.
    path: Vec<Literal>,
    given: usize,
    /// The path is known to have a solution if it is cut to fewer literals than this.
    proven: usize,
    calls: u64,
}

pub(super) enum Verdict {
    Satisfiable,
    /// There is no solution after so many choices.
    Refuted(usize),
    Unknown,
}

impl Oracle {
    pub(super) fn begin(&mut self, given: impl Iterator<Item = Literal>) {
        self.path = given.collect();
        (self.given, self.proven) = (self.path.len(), 0);
    }

    /// Notes the choice of the frame at this depth.
    pub(super) fn choose(&mut self, depth: usize, literal: Literal) {
        self.path.truncate(self.given + depth);
        self.path.push(literal);
        self.proven = self.proven.min(self.path.len());
    }

    /// The steps that a call has taken on average, unless there has been none.
    pub(super) fn price(&self) -> Option<f64> {
        Some(self.sat.as_ref()?.nanos() / STEP_NANOS / self.calls as f64)
    }

    /// Whether there is a solution after the first `choices`. The engine is charged for the time.
    pub(super) fn ask(
        &mut self,
        clauses: &Clauses,
        choices: usize,
        engine: &mut Engine,
        limit: u64,
    ) -> Verdict {
        let path = &self.path[..self.given + choices];
        if path.len() < self.proven {
            return Verdict::Satisfiable;
        }
        let sat = self.sat.get_or_insert_with(|| {
            let mut sat = Sat::new(clauses.greatest.len(), false, &engine.store.stop);
            clauses.clauses.iter().for_each(|clause| sat.add(clause.iter().copied()));
            sat
        });
        let before = sat.nanos();
        let answer = sat.solve(path, limit.saturating_sub(engine.steps) as f64 * STEP_NANOS);
        engine.steps += 1 + ((sat.nanos() - before) / STEP_NANOS) as u64;
        self.calls += 1;
        match answer {
            Some(true) => {
                self.proven = path.len() + 1;
                Verdict::Satisfiable
            }
            Some(false) => {
                let last = path[self.given..].iter().rposition(|&choice| sat.blames(choice));
                Verdict::Refuted(last.map_or(0, |last| last + 1))
            }
            None => Verdict::Unknown,
        }
    }
}
