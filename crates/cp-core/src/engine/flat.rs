//! Constraints after compilation: flat, over the engine's variables and views.
//!
//! Propagators are built from these, and the counting methods read them to find structure.

use crate::base::Operator;
use crate::constraints::exact::Exact;
use crate::model::{Automaton, Propagator};
use crate::store::{Store, VarId, View, ones};
use crate::{Domain, Relation};
use std::sync::Arc;

/// `Σ coefficient × variable  relation  rhs`, where the relation is `Eq`, `Ne` or `Le`.
///
/// Variables are distinct, no coefficient is zero, and no partial sum can leave 127 bits.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    pub(crate) terms: Vec<(i64, VarId)>,
    pub(crate) relation: Relation,
    pub(crate) rhs: i128,
}

/// Any relation between two distinct small variables.
#[derive(Debug, Clone)]
pub(crate) struct Masks {
    pub(crate) vars: [VarId; 2],
    /// `supports[side][bit]`: the bits left to the other variable when `vars[side]` takes `bit`.
    pub(crate) supports: [Vec<u64>; 2],
}

/// A task of a cumulative resource. Its duration is positive and its demand at least zero.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Job {
    pub(crate) start: View,
    pub(crate) duration: View,
    pub(crate) demand: View,
}

/// A constraint known only by a test of a full assignment.
pub(crate) type Check = Arc<dyn Fn(&[i64]) -> bool + Send + Sync>;

/// Views in one constraint may share a variable, and may be fixed.
#[derive(Clone)]
pub(crate) enum Flat {
    Linear(Linear),
    /// `literal` is 1 exactly when `linear` holds or, if `half`, only when it does.
    Reified {
        linear: Linear,
        literal: View,
        half: bool,
    },
    /// `literal` is 1 exactly when `item` is in `domain`.
    Member {
        item: View,
        domain: Domain,
        literal: View,
    },
    /// `x - y` is none of `gaps`. The variables are distinct.
    Differ {
        x: VarId,
        y: VarId,
        gaps: Vec<i64>,
    },
    Masks(Masks),
    /// Some literal is 1.
    Clause(Vec<View>),
    /// `result` is 1 exactly when some literal is.
    Disjunction {
        literals: Vec<View>,
        result: View,
    },
    /// An odd number of literals is 1.
    Parity(Vec<View>),
    /// `x operator y` is defined and equals `result`.
    Arithmetic {
        operator: Operator,
        x: View,
        y: View,
        result: View,
    },
    Abs {
        x: View,
        result: View,
    },
    /// `result` is the greatest item. There is at least one.
    Maximum {
        items: Vec<View>,
        result: View,
    },
    /// `strong` asks for filtering by matching.
    AllDifferent {
        items: Vec<View>,
        strong: bool,
    },
    /// `items[index - 1] == value`
    Element {
        index: View,
        items: Vec<View>,
        value: View,
    },
    /// The items equal one of the rows, which may repeat and may lie outside the domains.
    Table {
        items: Vec<View>,
        rows: Arc<Vec<Vec<i64>>>,
    },
    Automaton {
        items: Vec<View>,
        automaton: Arc<Automaton>,
    },
    /// Closed: every item is one of the keys, which are distinct.
    Cardinality {
        items: Vec<View>,
        counts: Vec<(i64, View)>,
    },
    /// Successors from 1. It includes that they all differ.
    Circuit(Vec<View>),
    /// `left` is lexicographically at most `right`, which is as long.
    Lex {
        left: Vec<View>,
        right: Vec<View>,
    },
    /// At every time when some job runs, the running jobs demand at most `limit`.
    Cumulative {
        jobs: Vec<Job>,
        limit: i64,
    },
    /// Starts with durations of zero or more. Of any two, one ends by the time the other starts.
    Serialized(Vec<(View, i64)>),
    /// A closure too large to tabulate.
    Opaque {
        items: Vec<View>,
        check: Check,
    },
    /// A comparison whose intermediate values need more than 64 bits. The last item is its truth.
    Exact {
        items: Vec<View>,
        exact: Arc<Exact>,
    },
    /// `items` are the propagator's scope, and `views` those of every model variable.
    Custom {
        items: Vec<View>,
        views: Arc<[View]>,
        propagator: Arc<dyn Propagator>,
    },
}

impl Linear {
    pub(crate) fn holds(&self, value: &dyn Fn(VarId) -> i64) -> bool {
        let total: i128 =
            self.terms.iter().map(|&(a, x)| i128::from(a) * i128::from(value(x))).sum();
        self.relation.holds(total, self.rhs)
    }
}

impl Masks {
    /// The relation that `holds` gives for the values that the variables have in `store`.
    pub(crate) fn tabulate(
        store: &Store,
        vars: [VarId; 2],
        mut holds: impl FnMut(i64, i64) -> bool,
    ) -> Self {
        let [(xs, x_base), (ys, y_base)] = vars.map(|var| (store.bits(var), store.base(var)));
        let mut supports = [xs, ys].map(|bits| vec![0; bits.ilog2() as usize + 1]);
        for x in ones(xs) {
            for y in ones(ys).filter(|&y| holds(x_base + x as i64, y_base + y as i64)) {
                supports[0][x] |= 1 << y;
                supports[1][y] |= 1 << x;
            }
        }
        Self { vars, supports }
    }
}

/// Visits each view and each bare variable of a `&Flat` or a `&mut Flat`.
macro_rules! visit {
    ($flat:expr, $iter:ident, $view:expr, $var:expr) => {
        match $flat {
            Flat::Linear(linear) => linear.terms.$iter().for_each(|(_, var)| $var(var)),
            Flat::Reified { linear, literal, .. } => {
                linear.terms.$iter().for_each(|(_, var)| $var(var));
                $view(literal);
            }
            Flat::Differ { x, y, .. } => [x, y].into_iter().for_each($var),
            Flat::Masks(masks) => masks.vars.$iter().for_each($var),
            Flat::Member { item: x, literal: result, .. } | Flat::Abs { x, result } => {
                [x, result].into_iter().for_each($view)
            }
            Flat::Arithmetic { x, y, result, .. } => [x, y, result].into_iter().for_each($view),
            Flat::Disjunction { literals: items, result } | Flat::Maximum { items, result } => {
                items.$iter().chain([result]).for_each($view)
            }
            Flat::Element { index, items, value } => {
                items.$iter().chain([index, value]).for_each($view)
            }
            Flat::Clause(items)
            | Flat::Parity(items)
            | Flat::Circuit(items)
            | Flat::AllDifferent { items, .. }
            | Flat::Table { items, .. }
            | Flat::Automaton { items, .. }
            | Flat::Opaque { items, .. }
            | Flat::Exact { items, .. }
            | Flat::Custom { items, .. } => items.$iter().for_each($view),
            Flat::Cardinality { items, counts } => {
                items.$iter().chain(counts.$iter().map(|(_, count)| count)).for_each($view)
            }
            Flat::Lex { left, right } => left.$iter().chain(right).for_each($view),
            Flat::Cumulative { jobs, .. } => jobs
                .$iter()
                .flat_map(|Job { start, duration, demand }| [start, duration, demand])
                .for_each($view),
            Flat::Serialized(tasks) => tasks.$iter().for_each(|(start, _)| $view(start)),
        }
    };
}

impl Flat {
    /// The variables, ascending, each once.
    pub(crate) fn scope(&self) -> Vec<VarId> {
        let mut vars = Vec::new();
        self.for_each_var(|var| vars.push(var));
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// Visits each variable, as often as it occurs.
    pub(crate) fn for_each_var(&self, mut visit: impl FnMut(VarId)) {
        visit!(self, iter, |view: &View| visit(view.var), |var: &VarId| visit(*var));
    }

    /// Visits the views, but not the variables that stand bare.
    pub(crate) fn for_each_view(&mut self, mut visit: impl FnMut(&mut View)) {
        visit!(self, iter_mut, &mut visit, |_| {});
    }

    pub(crate) fn rename(&mut self, name: impl Fn(VarId) -> VarId) {
        let (of_view, of_var) =
            (|view: &mut View| view.var = name(view.var), |var: &mut VarId| *var = name(*var));
        visit!(self, iter_mut, of_view, of_var);
    }
}
