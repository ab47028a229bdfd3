//! Constraints after compilation: flat, over the engine's variables and views.
//!
//! The arithmetic that presolve rewrites is spelled out here. Every other constraint is a [`Global`].

use super::Global;
use crate::base::Operator;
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
    /// `items[index - 1] == value`
    Element {
        index: View,
        items: Vec<View>,
        value: View,
    },
    /// Any other constraint, on these items.
    Global(Vec<View>, Arc<dyn Global>),
}

impl Linear {
    /// The constraint that holds exactly when this one does not.
    pub(crate) fn negation(&self) -> Self {
        let mut negation = self.clone();
        match self.relation {
            Relation::Eq => negation.relation = Relation::Ne,
            Relation::Ne => negation.relation = Relation::Eq,
            _ => {
                negation.flip();
                negation.rhs -= 1;
            }
        }
        negation
    }

    /// Negates both sides, and leaves the relation as it is.
    pub(crate) fn flip(&mut self) {
        self.terms.iter_mut().for_each(|term| term.0 = -term.0);
        self.rhs = -self.rhs;
    }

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
            Flat::Clause(items) | Flat::Parity(items) | Flat::Global(items, _) => {
                items.$iter().for_each($view)
            }
        }
    };
}

impl Flat {
    pub(crate) fn global(items: Vec<View>, global: impl Global + 'static) -> Self {
        Self::Global(items, Arc::new(global))
    }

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
