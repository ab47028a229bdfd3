//! Questions under assumptions.
//!
//! An assumption on the values of one counted variable only restricts the compiled model, which is
//! then shared. Once such totals have taken long enough to pay for it, the model is compiled to a
//! circuit, which answers the later ones without a search.

use super::classes::Leaders;
use super::compiled::Compiled;
use crate::algebra::{Goal, Scale};
use crate::base::costs::CIRCUIT_FACTOR;
use crate::base::{Stop, locked};
use crate::circuit::Circuit;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::model::{self, Junction};
use crate::planner::Request;
use crate::{Constraint, Domain, Fraction, Model, Relation, Result, Solver, Var};
use std::borrow::Cow;
use std::sync::Arc;

/// What the totals under a model's assumptions have left for the next.
#[derive(Default)]
pub(super) struct Memo {
    /// The nanoseconds that the totals took, and that the last attempt at a circuit was allowed.
    spent: f64,
    attempted: f64,
    pub(super) circuit: Option<ScaledCircuit>,
}

pub(super) struct ScaledCircuit {
    circuit: Circuit,
    /// What turns the circuit's totals into the model's weights.
    scale: Scale,
    is_float: bool,
}

impl<'m> Solver<'m> {
    /// A solver that answers every question as if these constraints had been posted too. It has this
    /// one's settings, and both this solver and the model are unchanged.
    ///
    /// Assumptions on the values of single variables, such as `x.eq(3)`, share this solver's work,
    /// so keep it to ask many such questions.
    pub fn assuming(&self, constraints: impl IntoIterator<Item: Into<Constraint>>) -> Self {
        let mut model = Model::clone(&self.model);
        let (mut restrictions, mut only_restricts) = (self.restrictions.clone(), true);
        for constraint in constraints.into_iter().map(Into::into) {
            only_restricts &= restrict(&constraint, &mut restrictions);
            model.post(constraint);
        }
        let is_counted = model.counted_flags();
        let is_shared = only_restricts
            && model.validate().is_ok()
            && restrictions.iter().all(|(var, _)| is_counted[var.id()]);
        let settings = self.settings.clone();
        if !is_shared {
            return Self::of(Cow::Owned(model), settings);
        }
        let model = Arc::new(Compiled::new(Cow::Owned(model)));
        Self { base: self.base.clone(), model, settings, restrictions }
    }

    /// As `root`, but on the problem that the assumptions share, where they only restrict it.
    pub(super) fn restricted_root(&self, purpose: Purpose, stop: &Stop) -> Result<Option<Engine>> {
        stop.check()?;
        let counted_values = purpose.counted_values || !self.restrictions.is_empty();
        let purpose = Purpose { counted_values, ..purpose };
        // A wide variable may be a small one under the assumptions, and methods need to know that.
        let shared = self.base.problem(purpose, stop).ok().filter(|problem| {
            let store = &problem.initial;
            self.restrictions.is_empty() || store.variables().all(|var| store.is_small(var))
        });
        let (problem, restrictions) = match shared {
            Some(problem) => (problem, &self.restrictions[..]),
            None => (self.problem(purpose, stop)?, &[][..]),
        };
        let engine = Engine::new(problem, stop).and_then(|mut engine| {
            for (var, domain) in restrictions {
                engine.store.restrict(engine.problem.views[var.id()], domain)?;
            }
            engine.propagate().map(|()| engine)
        });
        stop.result().map(|()| engine.ok())
    }

    /// The total weight of the solutions, from the circuit if there is one.
    pub(super) fn total_weight(&self) -> Result<Fraction> {
        if let Some(total) = self.total_by_circuit()? {
            return Ok(total);
        }
        if let Some(leaders) = Leaders::find(self) {
            return Ok(leaders.count(self)?.into());
        }
        let Some((mut job, scale)) = self.weighted_job(Purpose::TOTAL, self.settings.clone())?
        else {
            return Ok(Fraction::ZERO);
        };
        let total = job.answer()?.total;
        locked(&self.base.memo).spent += job.spent;
        Ok(scale.apply(total.number()))
    }

    fn total_by_circuit(&self) -> Result<Option<Fraction>> {
        if self.restrictions.is_empty() || self.settings.only.is_some() {
            return Ok(None);
        }
        let memo = &mut *locked(&self.base.memo);
        let (stop, allowance) = (self.settings.stop(), memo.spent * CIRCUIT_FACTOR);
        let base = Solver { model: self.base.clone(), restrictions: Vec::new(), ..self.clone() };
        if memo.circuit.is_none() && allowance > 4.0 * memo.attempted {
            memo.attempted = allowance;
            // Whatever keeps the model from having a circuit, it may have an answer under assumptions.
            memo.circuit = base.circuit(allowance).unwrap_or(None);
        }
        stop.check()?;
        let usable = memo.circuit.as_ref().filter(|own| self.settings.float || !own.is_float);
        let Some(ScaledCircuit { circuit, scale, .. }) = usable else { return Ok(None) };
        let problem = base.problem(Purpose { weights: true, ..Purpose::COUNT }, &stop)?;
        let mut store = problem.initial.clone();
        let views = || self.restrictions.iter().map(|own| (problem.views[own.0.id()], &own.1));
        if views().try_for_each(|(view, domain)| store.restrict(view, domain)).is_err() {
            return Ok(Some(Fraction::ZERO));
        }
        let allowed = views().map(|(view, _)| (view.var, store.domain(view.var))).collect();
        let total = circuit.total_within(&allowed, &stop);
        stop.result().map(|()| Some(scale.apply(total.number())))
    }

    fn circuit(&self, nanos: f64) -> Result<Option<ScaledCircuit>> {
        let settings = self.settings.quiet().unrecorded();
        let Some((mut job, scale)) = self.weighted_job(Purpose::COUNT, settings)? else {
            return Ok(None);
        };
        job.question.goal = Goal::Circuit;
        job.request = Request { rival: nanos, rival_share: 1.0, ..Request::MAIN };
        Ok(job.circuit()?.map(|circuit| ScaledCircuit {
            circuit,
            scale,
            is_float: self.settings.float,
        }))
    }
}

/// Adds the values that a constraint leaves to single variables, and says whether that is all it says.
fn restrict(constraint: &Constraint, restrictions: &mut Vec<(Var, Domain)>) -> bool {
    let (var, domain) = match &constraint.goal {
        model::Goal::Chain(Junction::And, parts) => {
            return parts.iter().all(|part| restrict(part, restrictions));
        }
        model::Goal::Holds(var) => (Some(*var), Some(Domain::from([1]))),
        model::Goal::Not(inner) => match inner.goal {
            model::Goal::Holds(var) => (Some(var), Some(Domain::from([0]))),
            _ => return false,
        },
        model::Goal::In(expr, domain) => (expr.as_var(), Some(domain.clone())),
        model::Goal::Compare(left, relation, right) => {
            let allowed = |bound: i64| match relation {
                Relation::Eq => Domain::from([bound]),
                Relation::Ne => Domain::from([bound]).complement(),
                Relation::Le => Domain::from(..=bound),
                Relation::Gt => Domain::from(..=bound).complement(),
                Relation::Ge => Domain::from(bound..),
                Relation::Lt => Domain::from(bound..).complement(),
            };
            (left.as_var(), right.as_int().map(allowed))
        }
        _ => return false,
    };
    let Some(restriction) = var.zip(domain) else { return false };
    restrictions.push(restriction);
    true
}
