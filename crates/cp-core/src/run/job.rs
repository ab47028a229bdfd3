//! One question from start to end: the one loop over components.

use super::tasks::Run;
use crate::algebra::{Answer, Goal, Question, Value};
use crate::base::{Settings, locked, unwrapped};
use crate::circuit::Circuit;
use crate::engine::Engine;
use crate::planner::{Component, Planner, Request};
use crate::store::VarId;
use crate::structure::graph::components;
use crate::structure::tasks::Workload;
use crate::{Error, Method, Model, Result, Stats};
use std::ops::ControlFlow;
use std::sync::Mutex;

pub(crate) struct Job<'m> {
    /// At the root's fixpoint.
    pub(crate) engine: Engine,
    pub(crate) question: Question,
    pub(crate) request: Request,
    /// The nanoseconds that its components have taken, as far as their plans know.
    pub(crate) spent: f64,
    pub(super) planner: Planner<'m>,
    /// The threads for the tasks of a firm plan, which cannot change what it does.
    pub(super) task_threads: usize,
}

impl<'m> Job<'m> {
    pub(crate) fn new(
        model: &'m Model,
        engine: Engine,
        question: Question,
        settings: Settings,
    ) -> Self {
        let (task_threads, planner) = (settings.threads, Planner::new(model, &engine, settings));
        Self { engine, question, request: Request::MAIN, spent: 0.0, planner, task_threads }
    }

    /// The free variables of each part that is answered on its own, largest first.
    pub(super) fn components(&self) -> Vec<Vec<VarId>> {
        let (settings, store) = (&self.planner.settings, &self.engine.store);
        if !settings.allows(Method::Components) {
            return vec![store.variables().filter(|&var| !store.is_fixed(var)).collect()];
        }
        let components = components(&self.engine);
        if components.len() > 1 {
            settings.record(&Stats::of(Method::Components));
        }
        components
    }

    /// Plans each of `all`, and hands it to `schedule` with its settings, until that breaks. The small
    /// ones go first, since one without solutions ends the job. If the request is for the main
    /// component, that is the first of `all`, and it alone uses symmetry and reports progress.
    pub(super) fn for_each_component(
        &mut self,
        all: Vec<Vec<VarId>>,
        request: &Request,
        mut schedule: impl FnMut(&mut Self, Component, &Settings) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let own = self.planner.settings.clone();
        let quiet = Settings { progress: None, ..own.clone() };
        for (place, vars) in all.into_iter().enumerate().rev() {
            let is_main = request.is_main && place == 0;
            let symmetric_vars = is_main.then(|| vars[..].into());
            let request = Request { is_main, symmetric_vars, ..request.clone() };
            let question = self.question.on(&vars);
            let component = self.planner.plan(&mut self.engine, vars, question, request);
            self.engine.store.stop.result()?;
            if schedule(self, component, if is_main { &own } else { &quiet })?.is_break() {
                break;
            }
        }
        self.engine.store.stop.result()
    }

    /// The answer for the whole model. Its marginals leave out the variables that are fixed.
    pub(crate) fn answer(&mut self) -> Result<Answer> {
        self.product(self.components(), &self.request.clone(), |_, _| {})
    }

    /// The answer for these components and the fixed variables. `keep` is given each component that
    /// has been answered, with its total.
    pub(super) fn product(
        &mut self,
        all: Vec<Vec<VarId>>,
        request: &Request,
        mut keep: impl FnMut(Component, &Value),
    ) -> Result<Answer> {
        let mut answers = Vec::new();
        self.for_each_component(all, request, |job, component, settings| {
            let (component, answer) = job.run_component(component, settings)?;
            keep(component, &answer.total);
            let is_zero = answer.total.is_zero();
            answers.push(answer);
            Ok(if is_zero { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let totals = answers.iter().map(|answer| answer.total.clone()).chain([self.fixed()]);
        let mut whole = Answer::from(Value::product_of(totals.collect(), &self.engine.store.stop));
        answers.retain(|answer| !answer.marginals.is_empty() && !whole.total.is_zero());
        for Answer { total, marginals } in answers {
            let rest = whole.total.number().divided(total.number());
            let wanted = marginals.into_iter().filter(|own| self.question.wants(own.0.0));
            whole.marginals.extend(wanted.map(|(pair, weight)| (pair, weight.times(&rest))));
        }
        self.engine.store.stop.result().map(|()| whole)
    }

    /// The product of the marks of the variables that are fixed.
    fn fixed(&self) -> Value {
        let valuation = &self.question.valuation;
        valuation.of_fixed(&self.engine, valuation.marked())
    }

    /// Runs a component's plan, and plans again whenever that overruns or refuses. A plan that is
    /// slower than the request's rival stops the job.
    fn run_component(
        &mut self,
        mut component: Component,
        settings: &Settings,
    ) -> Result<(Component, Answer)> {
        let (mut run, found) = (None, Mutex::new(component.known.take()));
        let done = |_, answer| *locked(&found) = Some(answer);
        let mut answer = loop {
            if let Some(answer) = locked(&found).take() {
                break answer;
            }
            if component.time > self.request.rival {
                self.engine.store.stop.raise(Error::Stopped);
            }
            self.engine.store.stop.result()?;
            let mut settings =
                if component.recounts() { settings.quiet() } else { settings.clone() };
            if component.limit.is_infinite() && component.recounts() {
                settings.threads = self.task_threads;
            }
            let settings = &settings;
            let Workload { tasks, share, .. } = &component.workload;
            let engine = &mut self.engine;
            let own = run.get_or_insert_with(|| {
                Run::new(engine, &component, tasks.clone(), *share, settings)
            });
            if let Err(why) =
                own.advance(engine, &component, Some(component.limit), settings, &done)
            {
                let before = (component.entry, component.workload.group_size);
                component = self.planner.reconsider(engine, component, why);
                run.take_if(|_| (component.entry, component.workload.group_size) != before);
                component.known.take().into_iter().for_each(|known| done(0, known));
            }
        };
        self.spent += component.spent();
        if let Goal::Marginals(_) = component.question().goal {
            self.complete_marginals(&component, &mut answer, settings)?;
        }
        settings.progress.iter().for_each(|report| report(1.0));
        Ok((component, answer))
    }

    /// The total of a workload of a component.
    pub(super) fn total(
        &mut self,
        component: &Component,
        workload: &Workload,
        settings: &Settings,
    ) -> Result<Value> {
        if let Some(known) = &component.known {
            return Ok(known.total.clone());
        }
        let total = Mutex::new(Value::ZERO);
        let done = |_, answer: Answer| *locked(&total) = answer.total;
        Run::to_end(
            &mut self.engine,
            component,
            workload.tasks.clone(),
            workload.share,
            settings,
            &done,
        )?;
        Ok(unwrapped(total))
    }

    /// For a question that wants it: the circuit of all the free variables, if a method makes one.
    pub(crate) fn circuit(&mut self) -> Result<Option<Circuit>> {
        let store = &self.engine.store;
        let free = store.variables().filter(|&var| !store.is_fixed(var)).collect();
        let fixed = store.variables().filter_map(|var| Some((var, store.value(var)?))).collect();
        let mut circuit = None;
        self.product(vec![free], &self.request.clone(), |mut component, _| {
            circuit = component.plan.take_circuit();
        })?;
        Ok(circuit.map(|circuit| circuit.beside(fixed)))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.planner.settings.record(&self.engine.stats());
    }
}
