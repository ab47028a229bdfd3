//! Work units: parts of a count that can be done apart, at other times and on other machines.

use crate::base::Settings;
use crate::base::costs::{LONG_UNIT_NANOS, SHORT_UNIT_NANOS};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::methods::bid::Parts;
use crate::planner::Request;
use crate::run::job::Job;
use crate::run::threads::run;
use crate::store::{VarId, View};
use crate::structure::tasks::{Task, divide};
use crate::{Count, Domain, Error, Method, Result, Simd, Snapshots, Solver, Stats, Var};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const ENOUGH_UNITS: f64 = 1024.0;
const FEWEST_UNITS: usize = 256;
const MOST_UNITS: usize = 1 << 16;
const SMALL_SHARD: f64 = 1.0 / 64.0;

/// The solutions in which some variables are restricted, each counted `weight` times.
#[derive(Debug, Clone)]
pub struct WorkUnit {
    restrictions: Vec<(Var, Domain)>,
    weight: Count,
}

impl WorkUnit {
    /// A unit as [`Solver::work_units`] once gave it. Its variables must be counted ones.
    pub fn new(restrictions: Vec<(Var, Domain)>, weight: Count) -> Self {
        Self { restrictions, weight }
    }

    /// The values allowed to each restricted variable.
    pub fn restrictions(&self) -> &[(Var, Domain)] {
        &self.restrictions
    }

    /// How many symmetric parts of the count it stands for.
    pub fn weight(&self) -> &Count {
        &self.weight
    }
}

impl Solver<'_> {
    /// The model whose solutions it counts, with any assumptions.
    pub fn model(&self) -> &crate::Model {
        &self.model
    }

    /// Whether it takes only the [optimal](Solver::optimal) solutions.
    pub fn is_optimal(&self) -> bool {
        self.settings.optimal
    }

    /// Stops whatever is running, as the handle given to [`Solver::cancel_with`] does.
    pub fn cancel(&self) {
        self.settings.cancel.cancel();
    }

    /// Units whose counts add up to [`Solver::count`]. Neighbours in the list take about the same
    /// time, so deal them out in turn.
    ///
    /// They depend on the model, and on whether [`Method::Symmetry`] and [`Solver::optimal`] are
    /// on, but on no other setting and not on the machine. A later release may choose others.
    pub fn work_units(&self) -> Result<Vec<WorkUnit>> {
        self.refuse_unique("divided into work units")?;
        self.on_counted_model(Vec::new(), |solver| {
            let mut settings = solver.settings.clone();
            settings.without.retain(|&method| method == Method::Symmetry);
            // The join lists its blocks in order to bid, and divides as the kernel does.
            settings.without.push(Method::Join);
            (settings.only, settings.memory) = (None, Settings::PLANNED_MEMORY);
            // A sweep's trials go a little differently on more threads.
            settings.threads = 1;
            let Some(mut job) = solver.job(Purpose::COUNT, settings.unrecorded())? else {
                return Ok(vec![WorkUnit::new(Vec::new(), Count::ONE)]);
            };
            let mut names = HashMap::default();
            for var in
                solver.model.counted().into_iter().filter(|&var| solver.model.name(var).is_some())
            {
                let view = job.engine.problem.views[var.id()];
                names.entry(view.var).or_insert((var, view));
            }
            let tasks = job.unit_tasks(&names);
            job.engine.store.stop.result()?;
            let mut units: Vec<_> = tasks.into_iter().map(|task| task.spelled(&names)).collect();
            units.extend(units.is_empty().then(|| WorkUnit::new(Vec::new(), Count::ZERO)));
            Ok(units)
        })
    }

    /// Counts `units`, and calls `done` with the index and the weighted count of each as it is
    /// finished. A run that is stopped has still called it only with right counts.
    pub fn count_units(
        &self,
        units: &[WorkUnit],
        done: impl Fn(usize, &Count) + Sync,
    ) -> Result<()> {
        self.count_units_with(units, None, done)
    }

    /// As [`Solver::count_units`], with somewhere to keep a long unit's work so far.
    pub fn count_units_with(
        &self,
        units: &[WorkUnit],
        snapshots: Option<Arc<dyn Snapshots>>,
        done: impl Fn(usize, &Count) + Sync,
    ) -> Result<()> {
        self.refuse_unique("divided into work units")?;
        let counted: HashSet<_> = self.model.counted().into_iter().map(Var::id).collect();
        for (unit, place) in units.iter().zip(1..) {
            let is_counted = |var: Var| self.model.is_own(var) && counted.contains(&var.id());
            if !unit.restrictions.iter().all(|restriction| is_counted(restriction.0)) {
                let cause = "it restricts a variable that this model does not count";
                return Err(Error::Invalid(format!("work unit {place}: {cause}")));
            }
        }
        let has_solutions = self.on_counted_model(false, |solver| {
            let job =
                solver.job(Purpose::COUNT, Settings { snapshots, ..solver.settings.clone() })?;
            job.map_or(Ok(false), |mut job| job.count_units(units, &done))
        })?;
        if !has_solutions {
            (0..units.len()).for_each(|index| done(index, &Count::ZERO));
        }
        Ok(())
    }
}

/// A named, counted model variable for some of the engine's variables, and its view.
type Names = HashMap<VarId, (Var, View)>;

impl Job<'_> {
    fn unit_tasks(&mut self, names: &Names) -> Vec<Task> {
        let main = self.components().swap_remove(0);
        let named: Vec<_> = main.iter().copied().filter(|var| names.contains_key(var)).collect();
        // Every shard repeats this, so it must cost little beside one shard's work.
        let symmetry = Some((self.model, &named[..]));
        let request =
            Request { symmetry, planned_share: SMALL_SHARD, is_patient: false, ..Request::MAIN };
        self.planner.assumed_simd = Simd::Avx2;
        let component = self.planner.plan(&mut self.engine, main, request);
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
            by_plan.iter().chain(order).chain(&component.graph.vars).copied().find(suits)
        };
        divide(&mut self.engine, &component.graph, component.workload.tasks.clone(), target, choose)
    }

    /// Says whether `done` was called. It is not if the other components have no solution.
    fn count_units(
        &mut self,
        units: &[WorkUnit],
        done: &(impl Fn(usize, &Count) + Sync),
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
        let factor = self.count_minor(others)?;
        if factor.is_zero() {
            return Ok(false);
        }
        let share = tasks.iter().map(|task| task.share(&self.engine)).sum::<f64>().min(1.0);
        let request = Request { share, parts: tasks.len(), ..Request::MAIN };
        let component = self.planner.plan(&mut self.engine, touched.concat(), request);
        let settings = &self.planner.settings;
        // A unit that no symmetry maps to itself stands for as many as the group has elements.
        if let Some(weight) = units.iter().map(WorkUnit::weight).max().filter(|&weight| *weight > 1)
        {
            let symmetries = Some(weight.to_f64() as u64);
            settings.record(&Stats { symmetries, ..Stats::of(Method::Symmetry) });
        }
        let finished = AtomicUsize::new(0);
        run(&mut self.engine, (&component, share), tasks, settings, &|at, count| {
            done(at, &(count * &factor));
            finished.fetch_add(1, Relaxed);
        });
        if finished.into_inner() < units.len() {
            self.engine.store.stop.result()?;
        }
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
        WorkUnit { restrictions, weight: self.weight }
    }
}
