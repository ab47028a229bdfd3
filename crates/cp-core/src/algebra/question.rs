//! What is asked of a model, and the answer.

use super::{Number, Valuation, Value};
use crate::Count;
use crate::base::Stop;
use crate::store::VarId;
use std::sync::Arc;

/// The default asks for the count.
#[derive(Clone, Default)]
pub(crate) struct Question {
    pub(crate) valuation: Arc<Valuation>,
    pub(crate) goal: Goal,
}

/// What is wanted beside the sum over all solutions.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Goal {
    #[default]
    Total,
    /// The sum for each value of these variables, which ascend and are no witnesses. It needs the
    /// algebra of totals.
    Marginals(Arc<[VarId]>),
    /// The means to draw solutions, each with its [share](Value::share_of). A plain total then
    /// tells only whether there are any.
    Samples,
    /// A circuit that gives the total again under other domains.
    Circuit,
}

impl Question {
    /// What this asks of a component with these variables.
    pub(crate) fn on(&self, vars: &[VarId]) -> Self {
        let mut own = self.clone();
        if !self.valuation.is_plain() && !vars.iter().any(|&var| self.valuation.is_marked(var)) {
            own.valuation = self.valuation.plain().into();
        }
        if let Goal::Marginals(_) = self.goal {
            let mut wanted: Vec<_> = vars.iter().copied().filter(|&var| self.wants(var)).collect();
            wanted.sort_unstable();
            own.goal = if wanted.is_empty() { Goal::Total } else { Goal::Marginals(wanted.into()) };
        }
        own
    }

    /// The same sum, and nothing else.
    pub(crate) fn total(&self) -> Self {
        Self { valuation: self.valuation.clone(), goal: Goal::Total }
    }

    /// Whether a count answers it.
    pub(crate) fn is_count(&self) -> bool {
        self.goal == Goal::Total && self.valuation.is_plain()
    }

    /// The variables whose marginals are wanted.
    pub(crate) fn wanted(&self) -> &[VarId] {
        if let Goal::Marginals(wanted) = &self.goal { wanted } else { &[] }
    }

    /// Whether the answer must tell a variable's values apart.
    pub(crate) fn tells(&self, var: VarId) -> bool {
        self.goal == Goal::Samples || self.wants(var)
    }

    pub(crate) fn wants(&self, var: VarId) -> bool {
        self.wanted().binary_search(&var).is_ok()
    }
}

/// The total weight of the solutions with each value of some variables. A value may be left out if
/// it has none.
pub(crate) type Marginals = foldhash::HashMap<(VarId, i64), Number>;

#[derive(Clone, Default)]
pub(crate) struct Answer {
    pub(crate) total: Value,
    /// Those that are wanted, and perhaps others.
    pub(crate) marginals: Marginals,
}

impl Answer {
    /// Adds the answer for other solutions, each of which stands for so many.
    pub(crate) fn add(&mut self, Self { mut total, marginals }: Self, times: &Count, stop: &Stop) {
        let times = Number::from(times.clone());
        for (pair, weight) in marginals {
            *self.marginals.entry(pair).or_default() += &weight.times(&times);
        }
        total.multiply(&times.into(), stop);
        self.total.add(total, stop);
    }
}

impl<T: Into<Value>> From<T> for Answer {
    fn from(total: T) -> Self {
        Self { total: total.into(), marginals: Marginals::default() }
    }
}
