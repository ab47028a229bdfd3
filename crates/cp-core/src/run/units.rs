//! Work units: parts of a count that can be done apart, at other times and on other machines.

use super::Job;
use super::tasks::Run;
use crate::algebra::{Answer, Value};
use crate::base::costs::{LONG_UNIT_NANOS, SHORT_UNIT_NANOS};
use crate::engine::{Engine, Role};
use crate::methods::bid::Parts;
use crate::planner::Request;
use crate::store::{VarId, View};
use crate::structure::tasks::{Task, divide};
use crate::{Count, Domain, Result, Stats, Var};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

const ENOUGH_UNITS: f64 = 1024.0;
const FEWEST_UNITS: usize = 256;
const MOST_UNITS: usize = 1 << 16;
/// A count of up to so many bits is as short as a residue.
const SHORT_BITS: u64 = 64;
const SMALL_SHARD: f64 = 1.0 / 64.0;

/// The solutions in which some variables are restricted, each counted `weight` times.
#[derive(Debug, Clone)]
pub struct WorkUnit {
    restrictions: Vec<(Var, Domain)>,
    weight: Count,
    pub(crate) bits: Option<u64>,
    pub(crate) modulus: Option<Count>,
}

impl WorkUnit {
    /// A unit as [`Solver::work_units`](crate::Solver::work_units) once gave it. Its variables must be counted ones.
    pub fn new(restrictions: Vec<(Var, Domain)>, weight: Count) -> Self {
        Self { restrictions, weight, bits: None, modulus: None }
    }

    /// The values allowed to each restricted variable.
    pub fn restrictions(&self) -> &[(Var, Domain)] {
        &self.restrictions
    }

    /// How many symmetric parts of the count it stands for.
    pub fn weight(&self) -> &Count {
        &self.weight
    }

    /// For a unit that only [`modulo`](Self::modulo) can divide further: the most bits that its count has.
    pub fn most_bits(&self) -> Option<u64> {
        self.bits
    }

    /// The same unit, whose count need only be right modulo a positive number. A sweep then works with
    /// numbers of about that length, unless other units are counted with it.
    #[must_use]
    pub fn modulo(self, modulus: Count) -> Self {
        Self { modulus: (!modulus.is_zero()).then_some(modulus), ..self }
    }
}

/// A named, counted model variable for some of the engine's variables, and its view.
type Names = HashMap<VarId, (Var, View)>;

impl Job<'_> {
    /// Units that restrict only named variables. There is at least one.
    pub(crate) fn units(&mut self) -> Result<Vec<WorkUnit>> {
        let (model, mut names) = (self.planner.model, Names::default());
        for var in model.counted().into_iter().filter(|&var| model.name(var).is_some()) {
            let view = self.engine.problem.views[var.id()];
            names.entry(view.var).or_insert((var, view));
        }
        let (tasks, is_modular) = self.unit_tasks(&names);
        self.engine.store.stop.result()?;
        let mut units: Vec<_> = tasks.into_iter().map(|task| task.spelled(&names)).collect();
        units.extend(units.is_empty().then(|| WorkUnit::new(Vec::new(), Count::ZERO)));
        if let ([unit], true) = (&mut units[..], is_modular) {
            unit.bits =
                Some(self.most_bits() + unit.weight.bits()).filter(|&bits| bits > SHORT_BITS);
        }
        Ok(units)
    }

    /// The bits of the total without any constraint.
    fn most_bits(&self) -> u64 {
        let (engine, valuation) = (&self.engine, &self.question.valuation);
        let matters = |&var: &VarId| {
            engine.problem.roles[var.index()] == Role::Counted || valuation.is_marked(var)
        };
        let factors = engine
            .store
            .variables()
            .filter(matters)
            .map(|var| valuation.factor(engine, var).count());
        Count::product_of(factors.collect()).bits()
    }

    /// Also says whether their plan gains by a modulus.
    fn unit_tasks(&mut self, names: &Names) -> (Vec<Task>, bool) {
        let main = self.components().swap_remove(0);
        let named: Arc<[_]> = main.iter().copied().filter(|var| names.contains_key(var)).collect();
        let mut plan = |planned_share| {
            let symmetric_vars = Some(named.clone());
            let request =
                Request { symmetric_vars, planned_share, is_patient: false, ..Request::MAIN };
            self.planner.plan(&mut self.engine, main.clone(), self.question.on(&main), request)
        };
        // Every shard repeats the planning, so it should cost little beside one shard's work.
        let mut component = plan(SMALL_SHARD);
        let is_quick = component.known.is_some();
        // A rough bid that wins so short a race is often far too low, and units cannot be made again.
        if component.is_rough {
            drop(component);
            component = plan(1.0);
        }
        let (order, cost) = (component.plan.order(), component.cost * component.workload.share);
        let target = match component.plan.parts() {
            Parts::Apart(_) => {
                let wanted =
                    (cost / SHORT_UNIT_NANOS).min(ENOUGH_UNITS).max(cost / LONG_UNIT_NANOS);
                (wanted as usize).clamp(FEWEST_UNITS, MOST_UNITS)
            }
            // A table would lose by more units, since shards cannot share it.
            Parts::Sharing(_) => FEWEST_UNITS,
            Parts::Repeating => 1,
        };
        let choose = |engine: &Engine| {
            let suits = |var: &VarId| names.contains_key(var) && !engine.store.is_fixed(*var);
            let by_plan = order.is_empty().then(|| component.choose(engine, &mut 0)).flatten();
            by_plan.iter().chain(order).chain(&component.graph().vars).copied().find(suits)
        };
        let tasks = component.workload.tasks.clone();
        let tasks = divide(&mut self.engine, component.graph(), tasks, target, 1, choose);
        (tasks, !is_quick && component.plan.gains_by_modulus())
    }

    pub(crate) fn set_modulus(&mut self, modulus: Option<Count>) {
        self.planner.settings.modulus = modulus;
    }

    /// Calls `done` with each unit's place and total, unless the other components have no solution.
    /// Says which it was.
    pub(crate) fn run_units(
        &mut self,
        units: &[WorkUnit],
        done: &(dyn Fn(usize, Value) + Sync),
    ) -> Result<bool> {
        if units.is_empty() {
            return Ok(true);
        }
        let task = |(at, unit): (usize, &WorkUnit)| {
            Task::new(&self.engine, &unit.restrictions, unit.weight.clone(), at)
        };
        let tasks: Vec<_> = units.iter().enumerate().map(task).collect();
        let restricted: HashSet<_> = tasks.iter().flat_map(Task::vars).collect();
        let (mut touched, mut others): (Vec<_>, Vec<_>) = (self.components().into_iter())
            .partition(|vars| vars.iter().any(|var| restricted.contains(var)));
        if touched.is_empty() && !others.is_empty() {
            touched.push(others.remove(0));
        }
        let factor =
            self.product(others, &Request { is_main: false, ..Request::MAIN }, |_, _| {})?.total;
        if factor.is_zero() {
            return Ok(false);
        }
        let share = tasks.iter().map(|task| task.share(&self.engine)).sum::<f64>().min(1.0);
        let request = Request { share, parts: tasks.len(), ..Request::MAIN };
        let (question, vars) = (self.question.on(&touched.concat()), touched.concat());
        let component = self.planner.plan(&mut self.engine, vars, question, request);
        let settings = &self.planner.settings;
        // A unit that no symmetry maps to itself stands for as many as the group has elements.
        if let Some(weight) = units.iter().map(WorkUnit::weight).max().filter(|&weight| *weight > 1)
        {
            settings.record(&Stats::of_symmetry(weight.to_f64() as u64));
        }
        let stop = self.engine.store.stop.clone();
        let done = |at, Answer { mut total, .. }| {
            total.multiply(&factor, &stop);
            done(at, total);
        };
        Run::to_end(&mut self.engine, &component, tasks, share, settings, &done)?;
        Ok(true)
    }
}

impl Task {
    /// The share of all assignments that the restrictions leave.
    fn share(&self, engine: &Engine) -> f64 {
        let left = |(view, domain): &(View, Domain)| {
            engine.store.domain(*view).intersection(domain).size() as f64
                / engine.store.size(*view) as f64
        };
        self.given.iter().map(left).product()
    }

    /// The task in the model's own variables, each named once.
    fn spelled(self, names: &Names) -> WorkUnit {
        let cuts = self.cuts.iter().map(|&(var, lo, hi)| (View::from(var), Domain::from(lo..=hi)));
        let mut restrictions: Vec<(Var, Domain)> = Vec::new();
        // Tasks restrict only free variables that have names, and only to values that they have.
        for (view, mut allowed) in self.given.iter().cloned().chain(cuts) {
            let (var, named) = names[&view.var];
            if named != view {
                allowed = Domain::from_pairs(allowed.pairs().iter().map(|&(lo, hi)| {
                    let [a, b] = [lo, hi].map(|end| named.of(view.inverse(end)));
                    (a.min(b), a.max(b))
                }));
            }
            match restrictions.iter_mut().find(|known| known.0.id() == var.id()) {
                Some(known) => known.1 = known.1.intersection(&allowed),
                None => restrictions.push((var, allowed)),
            }
        }
        WorkUnit::new(restrictions, self.weight)
    }
}
