//! The public checks of a propagator and of a constraint.

use super::brute_force;
use super::cases::{Case, for_each_case, for_each_choice};
use crate::base::Stop;
use crate::compile::{Purpose, compile};
use crate::engine::Engine;
use crate::store::{Failed, Store, View};
use crate::{Constraint, Domain, Domains, Model, Propagator, Status, Var};
use std::fmt;
use std::sync::Arc;

const MOST_ASSIGNMENTS: u128 = 1 << 20;

/// What a check found wrong, with the domains and the assignment that show it.
///
/// The variables are called `X1`, `X2` and so on. `Debug` prints the same text as `Display`, so
/// `unwrap` and `?` in a test give a readable report.
#[derive(Clone, PartialEq, Eq)]
pub struct Fault(String);

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Fault {}

/// Checks a propagator's `propagate` against its own `check`.
///
/// `make` gets one variable for each of the `domains`, which may have about a million assignments.
/// `propagate` is run on the whole domains, on every full assignment, and on partial assignments
/// and pruned domains: all of them where they are few, and a fixed sample otherwise. It must never
/// remove a solution, nor answer [`Status::Entailed`] while a non-solution is left.
pub fn check_propagator<P: Propagator>(
    domains: impl IntoIterator<Item: Into<Domain>>,
    make: impl FnOnce(&[Var]) -> P,
) -> Result<(), Fault> {
    let (model, vars, whole) = declare(domains)?;
    let propagator = make(&vars);
    let scope = propagator.scope();
    if scope.iter().any(|&var| model.name(var).is_none()) {
        return Err(Fault("the scope holds a variable that the harness did not supply".into()));
    }
    for_each_case(&whole, |case| {
        let mut store = Store::default();
        let views: Vec<View> =
            case.iter().map(|values| store.add_variable(&values[..].into()).into()).collect();
        let status = propagator.propagate(&mut Domains { store: &mut store, views: &views });
        for_each_choice(case, |values| {
            let in_scope: Vec<i64> = scope.iter().map(|var| values[var.id()]).collect();
            let is_left = status.is_ok() && contains(&store, &views, values);
            let fault = match (propagator.check(&in_scope), is_left) {
                (true, false) => LOST,
                (false, true) if status == Ok(Status::Entailed) => EARLY,
                _ => return Ok(()),
            };
            Err(report(fault, values, case, status.is_ok().then_some((&store, &views))))
        })
    })
}

/// Checks that the constraint made by `post` has exactly the solutions that `holds` accepts.
///
/// `post` gets one variable for each of the `domains`, and `holds` their values. The engine
/// propagates the constraint in the same cases as in [`check_propagator`], and must lose no
/// solution, accept no other assignment and never claim entailment early. A constraint that can
/// stand under connectives is also checked negated, reified and half reified.
///
/// ```
/// use cp_core::testing::check_constraint;
/// let rounds_down = |v: &[i64]| v[0].div_euclid(2) == v[1];
/// assert!(check_constraint([-3..=3, -2..=2], |x| x[0].div_floor(2).eq(x[1]), rounds_down).is_ok());
/// assert!(check_constraint([-3..=3, -2..=2], |x| (x[0] / 2).eq(x[1]), rounds_down).is_err());
/// ```
pub fn check_constraint(
    domains: impl IntoIterator<Item: Into<Domain>>,
    post: impl FnOnce(&[Var]) -> Constraint,
    holds: impl Fn(&[i64]) -> bool,
) -> Result<(), Fault> {
    let (declared, vars, whole) = declare(domains)?;
    let constraint = post(&vars);
    let mut model = declared.clone();
    model.post(constraint.clone());
    model.validate().map_err(refused)?;
    let solutions = brute_force(&model);
    for_each_choice(&whole, |values| match (holds(values), is_among(&solutions, values)) {
        (true, false) => Err(Fault(format!("the constraint rejects {}", assignment(values)))),
        (false, true) => Err(Fault(format!("the constraint accepts {}", assignment(values)))),
        _ => Ok(()),
    })?;
    check_engine(&model, &solutions)?;

    type Form = fn(Constraint, Constraint) -> Constraint;
    let forms: [(&str, Form); 4] = [
        ("negated", |truth, constraint| truth & !constraint),
        ("reified by the last variable", Constraint::iff),
        ("implied by the last variable", Constraint::implies),
        ("implying the last variable", Constraint::implied_by),
    ];
    for (name, form) in forms {
        let mut model = declared.clone();
        let truth = model.var(&format!("X{}", vars.len() + 1), 0..=1);
        model.post(form(truth.is_true(), constraint.clone()));
        if model.validate().is_ok() {
            check_engine(&model, &brute_force(&model))
                .map_err(|fault| Fault(format!("with the constraint {name}, {fault}")))?;
        }
    }
    Ok(())
}

const LOST: &str = "a solution was lost";
const EARLY: &str = "entailment was claimed while a non-solution was left";
const ACCEPTED: &str = "a non-solution was accepted";

fn refused(error: crate::Error) -> Fault {
    Fault(format!("the constraint was refused: {error}"))
}

fn declare(
    domains: impl IntoIterator<Item: Into<Domain>>,
) -> Result<(Model, Vec<Var>, Case), Fault> {
    let domains: Vec<Domain> = domains.into_iter().map(Into::into).collect();
    let sizes = domains.iter().map(|domain| domain.size().max(1));
    if sizes.fold(1, u128::saturating_mul) > MOST_ASSIGNMENTS
        || !domains.iter().all(Domain::is_bounded)
    {
        return Err(Fault(format!("the domains have more than {MOST_ASSIGNMENTS} assignments")));
    }
    if let Some(place) = domains.iter().position(Domain::is_empty) {
        return Err(Fault(format!("the domain of X{} is empty: nothing to check", place + 1)));
    }
    let mut model = Model::new();
    let vars = (1..).zip(&domains).map(|(i, domain)| model.var(&format!("X{i}"), domain)).collect();
    Ok((model, vars, domains.iter().map(|domain| domain.values().collect()).collect()))
}

/// One engine serves every case, so that backtracking is tried too.
fn check_engine(model: &Model, solutions: &[Vec<i64>]) -> Result<(), Fault> {
    let whole: Case = model.variables.iter().map(|var| var.domain.values().collect()).collect();
    let stop = Stop::default();
    let problem = Arc::new(compile(model, Purpose::COUNT, &stop).map_err(refused)?);
    let Ok(mut engine) = Engine::new(problem.clone(), &stop) else {
        return solutions.first().map_or(Ok(()), |lost| Err(report(LOST, lost, &whole, None)));
    };
    let views = &problem.views[..whole.len()];
    for_each_case(&whole, |case| {
        let consistent = engine.descend(|store| {
            views
                .iter()
                .zip(case)
                .try_for_each(|(&x, values)| store.restrict(x, &values[..].into()))
        });
        for_each_choice(case, |values| {
            let is_accepted = consistent && accepts(&mut engine, views, values);
            let is_entailed = || (0..problem.filters.len() as u32).all(|c| engine.is_entailed(c));
            let fault = match (is_among(solutions, values), is_accepted) {
                (true, false) => LOST,
                (false, true) if is_entailed() && case.iter().any(|left| left.len() > 1) => EARLY,
                (false, true) => ACCEPTED,
                _ => return Ok(()),
            };
            Err(report(fault, values, case, consistent.then_some((&engine.store, views))))
        })?;
        if consistent {
            engine.store.pop();
        }
        Ok(())
    })
}

/// Whether the engine takes these values, and then finds some for its auxiliary variables.
fn accepts(engine: &mut Engine, views: &[View], values: &[i64]) -> bool {
    completes(engine, &|store| views.iter().zip(values).try_for_each(|(&x, &v)| store.fix(x, v)))
}

fn completes(engine: &mut Engine, choose: &dyn Fn(&mut Store) -> Result<(), Failed>) -> bool {
    if !engine.descend(choose) {
        return false;
    }
    let free = engine.store.variables().find(|&var| !engine.store.is_fixed(var));
    let found = free.is_none_or(|var| {
        let (min, max) = engine.store.bounds(var);
        let middle = min.saturating_add_unsigned(max.abs_diff(min) / 2);
        completes(engine, &|store| store.set_max(var, middle))
            || completes(engine, &|store| store.set_min(var, middle + 1))
    });
    engine.store.pop();
    found
}

fn contains(store: &Store, views: &[View], values: &[i64]) -> bool {
    views.iter().zip(values).all(|(&x, &value)| store.contains(x, value))
}

fn is_among(sorted: &[Vec<i64>], values: &[i64]) -> bool {
    sorted.binary_search_by(|solution| solution[..].cmp(values)).is_ok()
}

fn named(link: &str, items: impl Iterator<Item: fmt::Display>) -> String {
    (1..).zip(items).map(|(i, item)| format!("X{i} {link} {item}")).collect::<Vec<_>>().join(", ")
}

fn assignment(values: &[i64]) -> String {
    named("=", values.iter())
}

fn report(
    fault: &str,
    values: &[i64],
    case: &[Vec<i64>],
    after: Option<(&Store, &[View])>,
) -> Fault {
    let before = named("in", case.iter().map(|values| Domain::from(&values[..])));
    let after = after.map_or("failed".into(), |(store, views)| {
        named("in", views.iter().map(|&view| store.domain(view)))
    });
    Fault(format!("{fault}: {}\n  before: {before}\n  after:  {after}", assignment(values)))
}
