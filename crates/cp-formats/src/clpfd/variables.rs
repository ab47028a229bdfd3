//! Which Prolog variables become variables of the model, and which of those are counted.

use super::goals::Builder;
use super::terms::Term;
use super::{Reading, fault};
use cp_core::{Domain, Expr, Var};

const NOTHING_COUNTED: &str = "the goal has variables, but none is counted, since all their names \
    start with `_`. Rename or label those that tell solutions apart. To ask only whether there is a \
    solution, add `label([])`.";

/// What is known of one Prolog variable.
#[derive(Default, Clone)]
pub(super) struct Slot {
    pub(super) var: Option<Var>,
    /// The first domain goal on the variable, and what that allows until it is declared.
    pub(super) domain_goal: Option<usize>,
    pub(super) domain: Option<Domain>,
    in_named_list: bool,
}

impl Builder<'_> {
    /// The variable that stands for an integer here. A named one keeps its name when it is bound
    /// to an integer or to another variable.
    pub(super) fn variable_id(&self, term: Term) -> Option<usize> {
        match (term, self.terms.resolve(term)) {
            (Term::Var { id, .. }, Term::Var { .. } | Term::Int { .. })
                if self.terms.variables[id as usize].name.is_some() =>
            {
                Some(id as usize)
            }
            (_, Term::Var { id, .. }) => Some(id as usize),
            _ => None,
        }
    }

    /// The model's variable, which its first use declares.
    pub(super) fn declared(&mut self, id: usize, at: u32) -> Reading<Var> {
        match self.slots[id].var {
            Some(var) => Ok(var),
            None if self.goal_is_read => fault(at, "the goal does not use this variable"),
            None => Ok(self.declare(id, self.terms.variables[id].name)),
        }
    }

    fn declare(&mut self, id: usize, name: Option<&str>) -> Var {
        let domain = self.slots[id].domain.take().unwrap_or_else(Domain::all);
        let var = match name {
            Some(name) => self.model.var(name, domain),
            None => self.model.hidden(domain),
        };
        *self.slots[id].var.insert(var)
    }

    /// Gives a variable that is bound to an integer, and has no domain goal, that one value.
    pub(super) fn fix_bound_variables(&mut self) {
        for (id, slot) in self.slots.iter_mut().enumerate() {
            let var = Term::Var { at: 0, id: id as u32 };
            if let (None, Term::Int { value, .. }) = (slot.domain_goal, self.terms.resolve(var)) {
                slot.domain = Some([value].into());
            }
        }
    }

    /// States in the model what unification has bound a variable to.
    pub(super) fn binding(&mut self, id: u32, at: u32) -> Reading<()> {
        let Some(name) = self.terms.variables[id as usize].name else { return Ok(()) };
        let value = self.terms.resolve(Term::Var { at, id });
        if !matches!(value, Term::Var { .. } | Term::Int { .. }) {
            return if name.starts_with('_') { Ok(()) } else { self.named_list(name, value) };
        }
        let var = self.declared(id as usize, at)?;
        if matches!(value, Term::Var { .. }) || self.slots[id as usize].domain_goal.is_some() {
            let value = self.expr(value)?;
            self.model.post(var.eq(value));
        }
        Ok(())
    }

    /// Declares a list of variables and integers. Rows are flattened, and tables left out.
    fn named_list(&mut self, name: &str, value: Term) -> Reading<()> {
        if self.terms.items(value).is_none() {
            return Ok(());
        }
        let (leaves, lists) = self.terms.leaves(value);
        let ids: Vec<_> = leaves.iter().map(|&leaf| self.variable_id(leaf)).collect();
        for (index, &id) in ids.iter().enumerate() {
            id.inspect(|&id| self.enlist(id, name, index));
        }
        let is_table = lists > 1 && ids.iter().all(Option::is_none);
        if !is_table && leaves.iter().all(|&leaf| self.terms.functor(leaf).is_none()) {
            let members = leaves.iter().map(|&leaf| self.expr(leaf));
            let members: Vec<Expr> = members.collect::<Reading<_>>()?;
            self.model.array(name, self.index_sets(value, &members), members);
        }
        Ok(())
    }

    /// An anonymous member of `Qs` is called `Q1`, `Q2` and so on, where that name is free.
    fn enlist(&mut self, id: usize, list: &str, index: usize) {
        self.slots[id].in_named_list = true;
        if self.slots[id].var.is_some() || self.terms.variables[id].name.is_some() {
            return;
        }
        let stem = list.strip_suffix('s').unwrap_or(list);
        let gap = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let name = format!("{stem}{gap}{}", index + 1);
        let is_free = !self.terms.has_variable(&name) && self.invented.insert(name.clone());
        self.declare(id, is_free.then_some(&name));
    }

    /// With no labeling goal: the variables with no `_` in front, and the members of named lists.
    pub(super) fn count_by_name(&mut self, at: u32) -> Reading<()> {
        let is_public = |name: &str| !name.starts_with('_');
        let mut counted: Vec<Var> = (self.slots.iter().zip(&self.terms.variables))
            .filter(|(slot, variable)| slot.in_named_list || variable.name.is_some_and(is_public))
            .filter_map(|(slot, _)| slot.var)
            .collect();
        if counted.is_empty() && self.model.variables().len() > 0 {
            return fault(at, NOTHING_COUNTED);
        }
        counted.sort_unstable_by_key(|var| var.id());
        if !counted.iter().map(|var| var.id()).eq(self.model.counted().iter().map(|var| var.id())) {
            self.model.label(counted);
        }
        Ok(())
    }
}
