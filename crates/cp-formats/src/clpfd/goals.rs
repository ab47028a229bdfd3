//! From the goals of a conjunction to a model.

use super::automata::Substitute;
use super::parser::Parsed;
use super::statistic::Lists;
use super::terms::{Term, Terms};
use super::unify::{MAX_EXPANSION, Unifier, check_expansion, too_large};
use super::variables::Slot;
use super::{Reading, advice, fault};
use cp_core::{Labeling, Model, Var};
use std::borrow::Cow;

pub(super) struct Builder<'t> {
    pub(super) terms: &'t Terms<'t>,
    pub(super) model: Model,
    /// One for each Prolog variable.
    pub(super) slots: Vec<Slot>,
    /// The names given to anonymous variables.
    pub(super) invented: foldhash::HashSet<String>,
    /// They wait for the `%!` lines, whose phases come first.
    pub(super) labelings: Vec<(Labeling, Vec<Var>)>,
    pub(super) goal_is_read: bool,
    /// The model's variable for each order of `zcompare/3` that is not given.
    pub(super) orders: foldhash::HashMap<u32, Var>,
    /// In force while the expressions on an automaton's arcs are read.
    pub(super) substitutes: foldhash::HashMap<u32, Substitute>,
    /// In force while an expression is read for a model that is built already.
    pub(super) lists: Option<Lists>,
}

impl<'t> Builder<'t> {
    pub(super) fn new(terms: &'t Terms<'t>) -> Self {
        Self {
            terms,
            model: Model::new(),
            slots: vec![Slot::default(); terms.variables.len()],
            invented: foldhash::HashSet::default(),
            labelings: Vec::new(),
            goal_is_read: false,
            orders: foldhash::HashMap::default(),
            substitutes: foldhash::HashMap::default(),
            lists: None,
        }
    }
}

enum Goal {
    /// A unification that has been made, with the positions in the unifier's list of what it bound.
    Unified {
        at: u32,
        bound: std::ops::Range<u32>,
        succeeded: bool,
    },
    Call(Term),
}

pub(super) fn build(Parsed { mut terms, goal, directives }: Parsed<'_>) -> Reading<Model> {
    let calls = conjuncts(&terms, goal);
    let mut unifier = Unifier::new(&terms);
    let mut goals = Vec::with_capacity(calls.len());
    for &call in &calls {
        let start = unifier.bound.len() as u32;
        let succeeded = match terms.functor(call) {
            _ if matches!(call, Term::Var { .. }) => return fault(call.at(), VARIABLE_GOAL),
            Some(("=", &[left, right])) => unifier.unify(&terms, left, right)?,
            Some(("length", &[list, len])) => unifier.length(&mut terms, list, len)?,
            Some(("transpose", &[rows, columns])) => {
                unifier.transpose(&mut terms, rows, columns)?
            }
            Some((maker @ ("list_to_fdset" | "range_to_fdset"), &[members, set])) => {
                let maker = maker.to_owned();
                let maker = terms.intern(maker.into());
                let made = terms.compound(call.at(), maker, &[members]);
                if !matches!(terms.resolve(set), Term::Var { .. }) {
                    return fault(set.at(), "expected a new variable for the set");
                }
                unifier.unify(&terms, set, made)?
            }
            _ => {
                goals.push(Goal::Call(call));
                continue;
            }
        };
        let bound = start..unifier.bound.len() as u32;
        goals.push(Goal::Unified { at: call.at(), bound, succeeded });
    }
    let start = calls.first().map_or(0, |call| call.at());
    check_expansion(&terms, calls.into_iter().chain(directives.iter().copied()))?;

    let mut builder = Builder::new(&terms);
    builder.find_domains(&goals)?;
    for (index, goal) in goals.iter().enumerate() {
        match *goal {
            Goal::Call(call) => builder.call(call, index)?,
            Goal::Unified { succeeded: false, .. } => builder.model.post(false),
            Goal::Unified { at, ref bound, .. } => {
                let bound = &unifier.bound[bound.start as usize..bound.end as usize];
                bound.iter().try_for_each(|&id| builder.binding(id, at))?;
                builder.check(at)?;
            }
        }
    }
    builder.finish(&directives, start)
}

const VARIABLE_GOAL: &str = "a variable is no goal; to make a 0/1 variable true, write `B #= 1`";

/// The goals, without their brackets and module prefixes.
pub(super) fn conjuncts(terms: &Terms<'_>, goal: Term) -> Vec<Term> {
    let (mut calls, mut waiting) = (Vec::new(), vec![goal]);
    while let Some(term) = waiting.pop() {
        match terms.functor(term) {
            Some((",", &[left, right])) => waiting.extend([left, right]),
            Some((":", &[module, inner]))
                if matches!(terms.functor(module), Some(("clpfd", []))) =>
            {
                waiting.push(inner);
            }
            // What lex_chain/1 leaves in an answer. Any other frozen goal may never be woken.
            Some(("freeze", &[_, inner])) if is_lex_le(terms, inner) => waiting.push(inner),
            _ => calls.push(term),
        }
    }
    calls.reverse();
    calls
}

fn is_lex_le(terms: &Terms<'_>, goal: Term) -> bool {
    let unqualified = match terms.functor(goal) {
        Some((":", &[_, inner])) => inner,
        _ => goal,
    };
    matches!(terms.functor(unqualified), Some(("lex_le", [_, _])))
}

impl<'t> Builder<'t> {
    /// The terms that an `in` or `ins` goal restricts, and its domain.
    fn domain_goal(&self, call: Term) -> Reading<Option<(Cow<'t, [Term]>, Term)>> {
        Ok(match self.terms.functor(call) {
            Some(("in", [item, domain])) if self.terms.items(*item).is_none() => {
                Some((std::slice::from_ref(item).into(), *domain))
            }
            Some(("in", [_, _])) => return fault(call.at(), "a list takes `ins`, not `in`"),
            Some(("ins", &[list, domain])) => Some((self.items(list)?, domain)),
            _ => None,
        })
    }

    /// The first domain goal on a variable declares it, wherever the goal stands.
    fn find_domains(&mut self, goals: &[Goal]) -> Reading<()> {
        let mut ranges = 0usize;
        for (index, goal) in goals.iter().enumerate() {
            let Goal::Call(call) = *goal else { continue };
            let Some((items, domain)) = self.domain_goal(call)? else { continue };
            let domain = self.domain(domain)?;
            ranges = ranges.saturating_add(items.len().saturating_mul(domain.ranges().count()));
            if ranges > self.terms.len() + MAX_EXPANSION {
                return fault(call.at(), too_large());
            }
            for &item in items.iter() {
                if let Some(id) = self.variable_id(item)
                    && self.slots[id].domain_goal.is_none()
                {
                    self.slots[id].domain_goal = Some(index);
                    self.slots[id].domain = Some(domain.clone());
                }
            }
        }
        self.fix_bound_variables();
        Ok(())
    }

    fn call(&mut self, call: Term, index: usize) -> Reading<()> {
        if let Some((items, domain)) = self.domain_goal(call)? {
            let domain = self.domain(domain)?;
            for &item in items.iter() {
                let expr = self.expr(item)?;
                if self.variable_id(item).is_none_or(|id| self.slots[id].domain_goal != Some(index))
                {
                    self.model.post(expr.is_in(&domain));
                }
            }
            return self.check(call.at());
        }
        let Some((name, arguments)) = self.terms.functor(call) else {
            return self.expected("a goal", call);
        };
        match (name, arguments) {
            ("true", []) | ("use_module", [_]) => {}
            ("false" | "fail", []) => self.model.post(false),
            ("label", &[vars]) => self.labeling(&[], &self.items(vars)?)?,
            ("indomain", var @ [_]) => self.labeling(&[], var)?,
            ("labeling", &[options, vars]) => {
                self.labeling(&self.items(options)?, &self.items(vars)?)?;
            }
            ("automaton", &[symbols, nodes, arcs]) => self.automaton(symbols, nodes, arcs)?,
            ("automaton", &[a, b, c, d, e, f, g, h]) => {
                self.counting_automaton([a, b, c, d, e, f, g, h])?
            }
            ("weight", &[vars, rows]) => self.factor(vars, rows)?,
            ("disjoint2", &[rectangles]) => self.disjoint(rectangles)?,
            _ => {
                let constraint = match self.reifiable(call, 0)? {
                    None => self.global(name, arguments)?,
                    known => known,
                };
                let Some(constraint) = constraint else {
                    return fault(call.at(), advice::predicate(name, arguments.len()));
                };
                self.model.post(constraint);
            }
        }
        self.check(call.at())
    }

    /// Reports the model's own objection to what it was last given.
    pub(super) fn check(&self, at: u32) -> Reading<()> {
        self.model.validate().or_else(|mistake| {
            // The model says which constraint it was by its number; the caret says it better.
            let message = mistake.to_string();
            fault(at, message.split_once(": ").map_or(&*message, |parts| parts.1))
        })
    }

    fn finish(mut self, directives: &[Term], start: u32) -> Reading<Model> {
        self.goal_is_read = true;
        for &directive in directives {
            self.directive(directive)?;
            self.check(directive.at())?;
        }
        if self.labelings.is_empty() {
            self.count_by_name(start)?;
        }
        for (labeling, vars) in self.labelings {
            self.model.labeling(labeling, vars);
        }
        Ok(self.model)
    }
}
