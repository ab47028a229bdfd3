//! From a model as it was posted to flat constraints over the engine's variables.
//!
//! 1. `bounds` infers the bounds that are missing.
//! 2. `terms`, `goals`, `globals`, `graphs`, `unroll` and `weights` lower the constraints into a
//!    `presolver`, which simplifies and shares what it is given (`simplify`, `linear`).
//! 3. The variables that nobody reads are removed (`unfold`, `eliminate`, `rewrite`, `project`), before
//!    and after propagation at the root.
//! 4. For a count, `clauses` simplifies the clauses and `shave` narrows some domains.
//! 5. `tight` prunes automata by the sums over them, and `tabulate` merges the constraints on each
//!    pair of variables. For a search, `cliques` adds the all-different constraints that pairs imply.
//! 6. `roles` finds what is determined, and `witnesses` replaces small groups of witnesses by tables.
//!
//! Each step takes time linear in the model, or else has a budget.

mod bounds;
mod clauses;
mod cliques;
mod eliminate;
mod globals;
mod goals;
mod graphs;
mod linear;
mod presolver;
mod project;
mod rewrite;
mod roles;
mod shave;
mod simplify;
#[cfg(test)]
mod structure_tests;
mod tabulate;
mod terms;
#[cfg(test)]
mod tests;
mod tight;
mod unfold;
mod unroll;
mod weights;
mod witnesses;

use crate::base::{Interval, Stop};
use crate::engine::{Problem, Weighted};
use crate::model::Goal;
use crate::store::View;
use crate::{Domain, Error, Model, Result, Var};
use bounds::Inference;
use presolver::{Presolver, constant};
use terms::{Lowering, TooWide};

/// What to compile beside the constraints that define the solutions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Purpose {
    pub(crate) objectives: bool,
    /// Whether the objectives are known to be functions of the counted variables.
    pub(crate) determined: bool,
    /// Whether to lower the factors, which removes the solutions of weight zero. The factors' variables
    /// must be determined.
    pub(crate) weights: bool,
    pub(crate) redundant: bool,
    /// Whether uncounted variables keep their values. If not, their views may mean nothing.
    pub(crate) every_value: bool,
    /// Whether counted variables keep their values. If not, one that others define may be dropped.
    pub(crate) counted_values: bool,
}

impl Purpose {
    /// Redundant constraints would only tie components together.
    pub(crate) const COUNT: Self = Self {
        objectives: false,
        determined: false,
        weights: false,
        redundant: false,
        every_value: false,
        counted_values: true,
    };
    pub(crate) const TOTAL: Self = Self { counted_values: false, ..Self::COUNT };
    pub(crate) const SAMPLE: Self = Self { every_value: true, ..Self::COUNT };
    pub(crate) const LIST: Self = Self { redundant: true, ..Self::SAMPLE };
    pub(crate) const OPTIMIZE: Self = Self { objectives: true, ..Self::LIST };
}

/// How often bounds go back and forth between inference and full propagation.
const MOST_BOUNDING_ROUNDS: usize = 8;

pub(crate) fn compile(model: &Model, purpose: Purpose, stop: &Stop) -> Result<Problem> {
    model.validate()?;
    model.check_counted()?;
    let Lowered { mut presolver, mut views, objectives, weights, .. } =
        lower(model, purpose, stop)?;
    let mut is_read = vec![purpose.every_value; views.len()];
    read_variables(model).for_each(|var| is_read[var.id()] = true);
    let read = views.iter().zip(&is_read).filter(|(_, read)| **read).map(|(view, _)| *view);
    let mut outputs: Vec<_> =
        objectives.iter().copied().chain(weights.iter().map(|own| own.0)).collect();
    let kept: Vec<_> = read.chain(outputs.iter().copied()).collect();
    let counted: Vec<_> = model.counted().iter().map(|var| views[var.id()]).collect();
    let needed = if purpose.counted_values || !model.symmetries.is_empty() {
        kept.clone()
    } else {
        pinned_variables(model).map(|var| views[var.id()]).chain(outputs.clone()).collect()
    };
    let uses = Uses { kept, counted, needed };
    presolver.settle();
    // Elimination would hide some clauses in other constraints, and their own presolve does more.
    if purpose.redundant || !clauses::are_all(&presolver) {
        reduce(&mut presolver, &views, &uses);
    } else {
        presolver.propagate(&views);
    }
    let known = if purpose.redundant {
        clauses::Known::default()
    } else {
        clauses::presolve(&mut presolver, &uses, stop)
    };
    outputs.extend(known.determined.iter().chain(&known.counted));
    stop.result()?;
    for (view, is_read) in views.iter_mut().zip(is_read) {
        if !is_read {
            *view = constant(0);
        }
    }
    // The outputs are renumbered as if they were objectives, and then taken apart again.
    let (mut parts, _) = presolver.take_parts(&views, &outputs, true);
    let stand_ins = parts.objectives.split_off(parts.objectives.len() - known.counted.len());
    // The weighted views, and then those that clauses define.
    let defined = parts.objectives.split_off(objectives.len());
    parts.weights = defined.iter().copied().zip(weights.into_iter().map(|own| own.1)).collect();
    if !purpose.redundant {
        shave::shave(&mut parts, stop);
    }
    tight::tighten(&mut parts);
    tabulate::tabulate(&mut parts, stop);
    stop.check()?;
    if purpose.redundant {
        cliques::add_all_different(&mut parts);
    }
    let counted = model.counted().into_iter().map(|var| parts.views[var.id()]);
    let counted: Vec<_> = counted.chain(stand_ins).collect();
    let objectives = parts.objectives.iter().copied().filter(|_| purpose.determined);
    let determined: Vec<_> = objectives.chain(defined).collect();
    roles::assign(&mut parts, &counted, &determined);
    if !purpose.every_value {
        witnesses::tabulate_witnesses(&mut parts, stop);
    }
    Ok(Problem::new(parts, crate::constraints::build))
}

/// Lowers the whole model, after inferring bounds if it needs them.
fn lower(model: &Model, purpose: Purpose, stop: &Stop) -> Result<Lowered> {
    let mut domains: Vec<_> = model.variables.iter().map(|var| var.domain.clone()).collect();
    // If a comparison went beyond 64 bits, tighter bounds may let the ordinary propagators take it.
    if domains.iter().all(Domain::is_bounded)
        && let Ok(lowered) = Lowered::new(model, &domains, purpose, stop)
        && !lowered.went_wide
    {
        return Ok(lowered);
    }
    if bound(model, &mut domains, stop)? {
        Lowered::new(model, &domains, purpose, stop)
    } else {
        Ok(Lowered::infeasible(model, purpose, stop))
    }
}

/// What a problem's variables are wanted for.
struct Uses {
    /// The views whose joint solutions are kept, except that a counted one may go if it is not needed.
    kept: Vec<View>,
    counted: Vec<View>,
    /// The kept views whose values are read. Any other may go if that keeps the count.
    needed: Vec<View>,
}

/// The variables whose values matter even to a count.
fn read_variables(model: &Model) -> impl Iterator<Item = Var> {
    model.counted().into_iter().chain(pinned_variables(model))
}

/// The variables that guides, symmetries and the user's propagators name.
fn pinned_variables(model: &Model) -> impl Iterator<Item = Var> {
    let guides = model.phases.iter().filter(|phase| !phase.counts);
    let searched = guides.flat_map(|phase| phase.vars.iter().copied());
    let moved = model.symmetries.iter().flat_map(|symmetry| symmetry.mentioned());
    let constraints = model.constraints.iter().map(|posted| &posted.constraint);
    let custom = constraints.filter(|constraint| matches!(constraint.goal, Goal::Custom(_)));
    searched.chain(moved).chain(custom.flat_map(|c| c.variables()))
}

/// Simplifies the presolver as far as its uses allow.
fn reduce(presolver: &mut Presolver, views: &[View], uses: &Uses) {
    // Before propagation too, since afterwards a definition's domain reflects its uses.
    eliminate::eliminate(presolver, uses);
    presolver.propagate(views);
    eliminate::eliminate(presolver, uses);
}

/// Bounds every domain, and says whether there may still be a solution.
fn bound(model: &Model, domains: &mut [Domain], stop: &Stop) -> Result<bool> {
    let mut rounds = 0;
    loop {
        let Ok(inference) = Inference::run(model, domains, stop) else {
            return stop.result().map(|()| false);
        };
        let Some(refusal) = inference.refusal(model, domains) else { return Ok(true) };
        // The real propagators may know more about the constraints over bounded variables.
        let Lowered { mut presolver, views, .. } =
            Lowered::new(model, domains, Purpose::COUNT, stop)?;
        presolver.propagate(&views);
        stop.result()?;
        if presolver.infeasible {
            return Ok(false);
        }
        let mut narrowed = false;
        for (domain, &view) in domains.iter_mut().zip(&views).filter(|(d, _)| d.is_bounded()) {
            let left = presolver.values(view);
            narrowed |= Interval::around(&left) != Interval::around(domain);
            *domain = left;
        }
        rounds += 1;
        if !narrowed || rounds == MOST_BOUNDING_ROUNDS {
            return Err(refusal);
        }
    }
}

struct Lowered {
    presolver: Presolver,
    /// By `Var::id`.
    views: Vec<View>,
    objectives: Vec<View>,
    weights: Vec<Weighted>,
    went_wide: bool,
}

impl Lowered {
    /// Lowers the constraints whose variables are all bounded.
    fn new(model: &Model, domains: &[Domain], purpose: Purpose, stop: &Stop) -> Result<Self> {
        let mut presolver = Presolver::new(stop);
        let is_complete = domains.iter().all(Domain::is_bounded);
        let view = |domain: &Domain| {
            if domain.is_bounded() { presolver.fresh(domain.clone()) } else { constant(0) }
        };
        let views: Vec<_> = domains.iter().map(view).collect();
        let mut lowering = Lowering::new(&mut presolver, &views);
        for posted in &model.constraints {
            if lowering.presolver.is_over() {
                break;
            }
            let is_bounded = |var: &Var| domains[var.id()].is_bounded();
            if (purpose.redundant || !posted.redundant)
                && (is_complete || posted.constraint.variables().iter().all(is_bounded))
            {
                lowering.post(&posted.constraint)?;
            }
        }
        let wanted = model.objectives.iter().filter(|_| purpose.objectives);
        let objectives = wanted.map(|objective| lowering.view(&objective.expr));
        let objectives = objectives
            .collect::<Result<_, _>>()
            .map_err(|TooWide| Error::Overflow("the objective".into()))?;
        let mut weights = Vec::new();
        for factor in model.factors.iter().filter(|_| purpose.weights) {
            weights.extend(
                lowering.factor(factor).map_err(|TooWide| Error::Overflow("a factor".into()))?,
            );
        }
        let went_wide = lowering.went_wide;
        Ok(Self { presolver, views, objectives, weights, went_wide })
    }

    fn infeasible(model: &Model, purpose: Purpose, stop: &Stop) -> Self {
        let mut presolver = Presolver::new(stop);
        presolver.infeasible = true;
        let objectives =
            vec![constant(0); if purpose.objectives { model.objectives.len() } else { 0 }];
        Self {
            presolver,
            views: vec![constant(0); model.variables.len()],
            objectives,
            weights: Vec::new(),
            went_wide: false,
        }
    }
}
