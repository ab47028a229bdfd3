//! An expression or a constraint over the names that a model prints.

use super::goals::{Builder, conjuncts};
use super::parser::Parsed;
use super::terms::{Term, Terms, shortened};
use super::{Reading, fault};
use cp_core::{Constraint, Expr, Model};

/// The members of each Prolog variable that names one of the model's lists.
pub(super) type Lists = foldhash::HashMap<u32, Vec<Expr>>;

pub(super) fn build(Parsed { terms, goal, .. }: Parsed<'_>, model: &Model) -> Reading<Expr> {
    over(&terms, model).expr(goal)
}

pub(super) fn constraints(
    Parsed { terms, goal, .. }: Parsed<'_>,
    model: &Model,
) -> Reading<Vec<Constraint>> {
    let (mut builder, mut constraints) = (over(&terms, model), Vec::new());
    for call in conjuncts(&terms, goal) {
        let global = match terms.functor(call) {
            Some(("ins", &[list, domain])) => {
                let domain = builder.domain(domain)?;
                Some(cp_core::all(builder.exprs(list)?.into_iter().map(|item| item.is_in(&domain))))
            }
            Some((name, arguments)) => builder.global(name, arguments)?,
            None => None,
        };
        constraints.push(global.map_or_else(|| builder.truth(call, 0), Ok)?);
        if builder.model.variables().len() > 0 || builder.model.constraint_count() > 0 {
            return fault(call.at(), "this needs variables of its own: post it in the model");
        }
    }
    Ok(constraints)
}

/// A builder that knows the model's names.
fn over<'t>(terms: &'t Terms<'t>, model: &Model) -> Builder<'t> {
    let (mut builder, mut lists) = (Builder::new(terms), Lists::default());
    builder.goal_is_read = true;
    let mut vars: foldhash::HashMap<_, _> =
        model.variables().map(|var| (model.var_text(var), var)).collect();
    for (variable, id) in terms.variables.iter().zip(0..) {
        let Some(name) = variable.name else { continue };
        builder.slots[id as usize].var = vars.remove(name);
        lists.extend(model.list_called(name).map(|members| (id, members)));
    }
    builder.lists = Some(lists);
    builder
}

impl Builder<'_> {
    /// What only such an expression has: a name of the model's, `sum(List)`, or a truth value.
    pub(super) fn statistic(&mut self, term: Term, depth: usize) -> Reading<Option<Expr>> {
        let Some(lists) = &self.lists else { return Ok(None) };
        let members = |term| match term {
            Term::Var { id, .. } => lists.get(&id),
            _ => None,
        };
        if let Term::Var { id, at } = term {
            let name = shortened(self.terms.variables[id as usize].name.unwrap_or("_"));
            return match self.slots[id as usize].var {
                Some(var) => Ok(Some(var.into())),
                None if members(term).is_some() => {
                    fault(at, format!("{name} is a list: write sum({name}), or name a member"))
                }
                None => fault(at, format!("the model has no {name}; `show` prints its names")),
            };
        }
        let list = match self.terms.functor(term) {
            Some(("sum", &[list])) => list,
            Some(("tuples_in" | "connected", _)) => return Ok(None),
            _ => return Ok(self.reifiable(term, depth)?.map(Expr::from)),
        };
        let items = match members(list) {
            Some(members) => members.clone(),
            None => {
                if let Term::Var { .. } = list {
                    _ = self.expr(list)?;
                }
                let depth = super::arguments::deeper(term, depth)?;
                self.each(list, |builder, item| builder.nested_expr(item, depth))?
            }
        };
        Ok(Some(items.into_iter().sum()))
    }
}
