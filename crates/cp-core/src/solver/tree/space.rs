//! What a tree's nodes hold and how they branch, with propagation or without.

use super::blame::Step;
use super::plain::{Tests, unconstrained};
use super::{Guide, Outlook};
use crate::base::Stop;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::search::{
    Brancher, Choice, Cursor, Halving, Navigator, Optimizer, Path, SolutionLayout, Target, assign,
    find_witness, ordered_values, stages_of,
};
use crate::store::View;
use crate::{Branching, Labeling, Relation, Result, Selection, Solution, Solver, ValueOrder, Var};
use std::sync::Arc;

/// How many of a variable's values are put in order at first. A domain may be far too wide for all.
const FIRST_VALUES: usize = 16;

/// The branches of a node.
pub(super) struct Fan {
    var: Var,
    order: ValueOrder,
    /// Never advanced, so that a random order is the same each time it is worked out further.
    rng: fastrand::Rng,
    size: u64,
    taken: usize,
    /// The next branches, last first.
    ready: Vec<Choice>,
}

/// What is known of a node that is no dead end.
pub(super) struct Verdict {
    /// The least cost of each objective.
    pub(super) costs: Vec<i128>,
    pub(super) bound: Option<i64>,
    pub(super) solution: Option<Solution>,
}

/// What is known of why a node is a dead end.
pub(super) enum Cause {
    /// The constraint at this place is broken.
    Broken(usize),
    /// The guide says so.
    Told(String),
    Propagation,
}

pub(super) struct Space<'s> {
    solver: &'s Solver<'s>,
    guide: Option<&'s Guide<'s>>,
    /// What the guide made of the node judged last.
    pub(super) outlook: Outlook,
    /// The engine that the tree's choices are made in. For a plain tree it has no constraints.
    engine: Engine,
    plain: Option<Plain<'s>>,
    brancher: Brancher,
    navigator: Navigator,
    /// The labelled variables, and of those that share a view the first.
    labelled: Vec<Var>,
    named: foldhash::HashMap<View, Var>,
    layout: Arc<SolutionLayout>,
    optimizer: Option<Optimizer>,
}

struct Plain<'s> {
    tests: Tests<'s>,
    /// Completes the leaves with the variables that are not labelled, unless nothing can.
    completer: Option<Engine>,
}

impl<'s> Space<'s> {
    /// `None` if the root is a dead end.
    pub(super) fn new(
        solver: &'s Solver<'s>,
        plain: bool,
        guide: Option<&'s Guide<'s>>,
        stop: &Stop,
    ) -> Result<Option<Self>> {
        let model = &*solver.model;
        let purpose = if model.has_objective() { Purpose::OPTIMIZE } else { Purpose::LIST };
        let full = Engine::new(solver.problem(purpose, stop)?, stop).ok();
        let optimizer = full
            .as_ref()
            .filter(|_| model.has_objective())
            .map(|full| Optimizer::new(model, &solver.settings, full));
        let (engine, plain) = if plain {
            let bare = unconstrained(model, full.as_ref(), stop);
            (bare, Some(Plain { tests: Tests::new(model), completer: full }))
        } else {
            (full, None)
        };
        let Some(engine) = engine else { return Ok(None) };
        let mut stages = stages_of(model, solver.settings.labeling);
        for labeling in stages.iter_mut().map(|stage| &mut stage.labeling) {
            // A branch for each value reads better, where it meets solutions in the same order.
            if plain.is_some() || labeling.selection.unwrap_or_default() == Selection::Leftmost {
                labeling.branching.get_or_insert(Branching::Enumerate);
            }
        }
        let labelled: Vec<Var> = stages.iter().flat_map(|stage| stage.items.clone()).collect();
        let named =
            labelled.iter().rev().map(|&var| (engine.problem.views[var.id()], var)).collect();
        let stages = stages.iter().map(|stage| stage.compiled(&engine)).collect();
        let brancher = Brancher::new(stages, &engine.store, Halving::Never, solver.settings.seed);
        let (navigator, layout) = (Navigator::new(&engine), SolutionLayout::new(model));
        Ok(Some(Self {
            solver,
            guide,
            outlook: Outlook::default(),
            engine,
            plain,
            brancher,
            navigator,
            labelled,
            named,
            layout,
            optimizer,
        }))
    }

    /// Moves to the node, unless propagation fails there, and asks the guide about it.
    fn visit(&mut self, path: &Path) -> bool {
        let Self { engine, brancher, navigator, .. } = self;
        let is_open = navigator.visit(engine, brancher, path);
        let values = || Vec::from_iter(engine.problem.views.iter().map(|&v| engine.store.value(v)));
        self.outlook = self.guide.filter(|_| is_open).map(|it| it(&values())).unwrap_or_default();
        if self.solver.settings.labeling != Labeling::new() {
            self.outlook.branches = None;
        }
        is_open
    }

    pub(super) fn judge(&mut self, path: &Path) -> Result<Verdict, Cause> {
        if !self.visit(path) {
            return Err(Cause::Propagation);
        }
        let Self { solver, engine, plain, brancher, labelled, outlook, .. } = self;
        let mut rest = None;
        if let Some(plain) = plain {
            if let Some(reason) = outlook.dead_end.take() {
                return Err(Cause::Told(reason));
            }
            if let Some(place) = plain.tests.broken(&engine.store) {
                return Err(Cause::Broken(place));
            }
            rest = outlook.rest;
        }
        if rest.is_none() && brancher.pick(engine, &mut Cursor::default()).is_some() {
            let targets = Target::all(&solver.model, engine);
            let mut costs: Vec<_> =
                targets.iter().map(|target| target.least(&engine.store)).collect();
            let mut bound = targets.first().map(|target| target.value(costs[0]));
            costs.resize(solver.model.objectives.len(), i128::MIN);
            if let (None, Some(told), [first, ..]) =
                (bound, outlook.bound, &solver.model.objectives[..])
            {
                bound = Some(told);
                costs[0] = if first.maximize { -i128::from(told) } else { told.into() };
            }
            return Ok(Verdict { costs, bound, solution: None });
        }
        let value_of = |var: &Var| engine.store.value(engine.problem.views[var.id()]).or(rest);
        let values = labelled.iter().filter_map(value_of).collect();
        self.completed(values).ok_or(Cause::Propagation)
    }

    /// The leaf at which the labelled variables have these values.
    fn completed(&mut self, values: Vec<i64>) -> Option<Verdict> {
        let Self { solver, engine, plain, labelled, layout, optimizer, .. } = self;
        let completer = match plain {
            Some(plain) => plain.completer.as_mut()?,
            None => engine,
        };
        let depth = completer.store.depth();
        let solution = match optimizer {
            _ if !assign(completer, labelled.iter().copied().zip(values)) => None,
            Some(optimizer) => optimizer.best(completer).ok().flatten(),
            None => find_witness(completer).then(|| Solution::read(layout, completer)),
        };
        completer.store.pop_to(depth);
        let solution = solution?;
        let targets = Target::all(&solver.model, completer);
        let costs =
            targets.iter().zip(solution.objectives()).map(|(target, &value)| target.cost(value));
        let (costs, bound) = (costs.collect(), solution.objectives().first().copied());
        Some(Verdict { costs, bound, solution: Some(solution) })
    }

    /// How a node that is no leaf branches.
    pub(super) fn fan(&mut self, path: &Path) -> Option<Fan> {
        if !self.visit(path) {
            return None;
        }
        let Self { engine, brancher, outlook, named, .. } = self;
        let pick = brancher.pick(engine, &mut Cursor::default())?;
        let (var, size, ready) = if let Some((var, values)) = outlook.branches.take() {
            let view = engine.problem.views[var.id()];
            let left = values.into_iter().rev().filter(|&value| engine.store.contains(view, value));
            (var, 0, left.map(|value| Choice { view, relation: Relation::Eq, value }).collect())
        } else if pick.branching == Branching::Enumerate {
            (named[&pick.view], engine.store.size(pick.view), Vec::new())
        } else {
            let first = brancher.choose(&engine.store, pick);
            (named[&pick.view], 2, vec![first.opposite(), first])
        };
        Some(Fan { var, order: pick.order, rng: brancher.rng.fork(), size, taken: 0, ready })
    }

    pub(super) fn next_branch(&mut self, path: &Path, fan: &mut Fan) -> Option<(Step, Path)> {
        let Self { engine, brancher, navigator, .. } = self;
        let (view, order) = (engine.problem.views[fan.var.id()], fan.order);
        if fan.ready.is_empty()
            && (fan.taken as u64) < fan.size
            && navigator.visit(engine, brancher, path)
        {
            let most = 2 * fan.taken + FIRST_VALUES;
            let values = ordered_values(&mut engine.store, view, order, &mut fan.rng.clone(), most);
            let choice = |&value: &i64| Choice { view, relation: Relation::Eq, value };
            fan.ready.extend(values[fan.taken..].iter().rev().map(choice));
        }
        let choice @ Choice { relation, value, .. } = fan.ready.pop()?;
        fan.taken += 1;
        Some(((fan.var, relation, value), navigator.extend(path, choice)))
    }
}
