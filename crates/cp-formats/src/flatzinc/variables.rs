//! The file's variables, and their names in the model.
//!
//! MiniZinc declares an array after its members, so they join the model only when the
//! declarations end. By then `X_INTRODUCED_7_` is known to be `q[3]`, and can be called `Q3`.

use super::cells::Cells;
use super::names::{Names, indices, member_name};
use super::value::{Term, Value, VarIndex};
use cp_core::{Constraint, Domain, Expr, Model, Var};
use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Variables<'t> {
    pub(super) model: Model,
    domains: Vec<Domain>,
    /// Those that are in the model, which are the first.
    handles: Vec<Var>,
    waiting: Vec<Waiting<'t>>,
    waiting_arrays: Vec<OutputArray<'t>>,
    waiting_aliases: Vec<(Term, Term)>,
    names: Names,
    /// The variables made by [`Variables::equals`].
    equalities: foldhash::HashMap<(Term, Term), Var>,
}

struct Waiting<'t> {
    name: &'t str,
    output: bool,
}

#[derive(Clone)]
pub(super) struct OutputArray<'t> {
    pub(super) name: &'t str,
    pub(super) index_sets: Vec<RangeInclusive<i64>>,
    pub(super) members: Rc<[Value]>,
}

impl<'t> Variables<'t> {
    /// Declares a variable. The members of an array with no values have an empty name.
    pub(super) fn declare(&mut self, name: &'t str, domain: Domain, output: bool) -> VarIndex {
        self.domains.push(domain);
        self.waiting.push(Waiting { name, output });
        (self.domains.len() - 1) as VarIndex
    }

    pub(super) fn declare_output(&mut self, array: OutputArray<'t>) {
        self.waiting_arrays.push(array);
    }

    /// Names those members that MiniZinc made up, and that have not joined the model yet. With no
    /// index sets there is one, which takes the name as it is.
    pub(super) fn name(&mut self, array: OutputArray<'t>) {
        for member in array.members.iter() {
            if let Some(Term::Var(index)) = member.term()
                && let Some(at) = (index as usize).checked_sub(self.handles.len())
                && is_made_up(self.waiting[at].name)
            {
                let is_single = array.index_sets.is_empty();
                let name = if is_single { array.name } else { "" };
                self.waiting[at] = Waiting { name, output: is_single };
            }
        }
        if !array.index_sets.is_empty() && self.waiting_arrays.iter().all(|a| a.name != array.name)
        {
            self.declare_output(array);
        }
    }

    /// The array as the model has it, which it must have [joined](Variables::settle).
    pub(super) fn cells(&self, array: &OutputArray<'_>) -> Cells {
        let members = array.members.iter().filter_map(Value::term).map(|term| self.expr(term));
        let index_sets = array.index_sets.clone();
        Cells { name: array.name.into(), index_sets, members: members.collect() }
    }

    pub(super) fn declare_equal(&mut self, alias: Term, original: Term) {
        self.waiting_aliases.push((alias, original));
    }

    /// Keeps `term` within `domain`.
    pub(super) fn restrict(&mut self, term: Term, domain: &Domain) {
        match term {
            Term::Fixed(value) if domain.contains(value) => {}
            Term::Fixed(value) => self.model.post(Expr::from(value).is_in(domain)),
            Term::Var(index) => {
                let known = &mut self.domains[index as usize];
                let narrowed = known.intersection(domain);
                if narrowed != *known {
                    *known = narrowed;
                    if let Some(var) = self.handles.get(index as usize) {
                        self.model.post(var.is_in(domain));
                    }
                }
            }
        }
    }

    /// Adds the waiting variables to the model. Every term can be used after this.
    #[inline]
    pub(super) fn settle(&mut self) {
        if !self.waiting.is_empty() || !self.waiting_arrays.is_empty() {
            self.add_waiting();
        }
    }

    fn add_waiting(&mut self) {
        let (waiting, arrays) =
            (std::mem::take(&mut self.waiting), std::mem::take(&mut self.waiting_arrays));
        let first = self.handles.len();
        // Outputs choose their names first, since solutions show those.
        let mut names: Vec<Option<String>> =
            waiting.iter().map(|var| var.output.then(|| self.names.free(var.name))).collect();
        let list_names: Vec<_> = arrays.iter().map(|array| self.names.free(array.name)).collect();
        for (array, list_name) in arrays.iter().zip(&list_names) {
            for (position, member) in array.members.iter().enumerate() {
                if let Some(Term::Var(index)) = member.term()
                    && let Some(at) = (index as usize).checked_sub(first)
                    && names[at].is_none()
                    && is_made_up(waiting[at].name)
                {
                    let name = member_name(list_name, &indices(&array.index_sets, position));
                    names[at] = Some(self.names.free(&name));
                }
            }
        }
        for (var, name) in waiting.iter().zip(names) {
            let domain = self.domains[self.handles.len()].clone();
            // An unbounded variable may have to be named in an error.
            let needs_name = !is_made_up(var.name) || !domain.is_bounded();
            let handle = match name.or_else(|| needs_name.then(|| self.names.free(var.name))) {
                Some(name) => self.model.var(&name, domain),
                None => self.model.hidden(domain),
            };
            self.handles.push(handle);
        }
        for (array, name) in arrays.iter().zip(&list_names) {
            let members = array.members.iter().filter_map(Value::term);
            let members: Vec<_> = members.map(|term| self.expr(term)).collect();
            self.model.array(name, array.index_sets.clone(), members);
        }
        for (alias, original) in std::mem::take(&mut self.waiting_aliases) {
            self.model.post(self.expr(alias).eq(self.expr(original)));
        }
    }

    pub(super) fn unbounded(&self) -> Vec<Var> {
        let declared = self.handles.iter().zip(&self.domains);
        declared.filter(|(_, domain)| !domain.is_bounded()).map(|(&var, _)| var).collect()
    }

    pub(super) fn var(&self, term: Term) -> Option<Var> {
        if let Term::Var(index) = term { Some(self.handles[index as usize]) } else { None }
    }

    pub(super) fn expr(&self, term: Term) -> Expr {
        match term {
            Term::Fixed(value) => value.into(),
            Term::Var(index) => self.handles[index as usize].into(),
        }
    }

    pub(super) fn exprs(&self, terms: &[Term]) -> Vec<Expr> {
        terms.iter().map(|&term| self.expr(term)).collect()
    }

    pub(super) fn truth(&self, term: Term) -> Constraint {
        match term {
            Term::Fixed(value) => (value != 0).into(),
            Term::Var(index) => self.handles[index as usize].is_true(),
        }
    }

    pub(super) fn domain(&self, term: Term) -> Domain {
        match term {
            Term::Fixed(value) => (value..=value).into(),
            Term::Var(index) => self.domains[index as usize].clone(),
        }
    }

    /// The declared least and greatest values, unless it is unbounded.
    pub(super) fn bounds(&self, term: Term) -> Option<(i64, i64)> {
        match term {
            Term::Fixed(value) => Some((value, value)),
            Term::Var(index) => {
                let domain = &self.domains[index as usize];
                // An empty domain leaves no solution, so any bounds will do for it.
                domain.is_bounded().then(|| domain.min().zip(domain.max()).unwrap_or((0, 1)))
            }
        }
    }

    pub(super) fn fixed(&self, term: Term) -> Option<i64> {
        self.bounds(term).filter(|(lo, hi)| lo == hi).map(|(value, _)| value)
    }

    pub(super) fn is_at_least(&self, term: Term, least: i64) -> bool {
        self.bounds(term).is_some_and(|(lo, _)| lo >= least)
    }

    pub(super) fn allows(&self, term: Term, value: i64) -> bool {
        match term {
            Term::Fixed(fixed) => fixed == value,
            Term::Var(index) => self.domains[index as usize].contains(value),
        }
    }

    /// Keeps later constraints from sharing the variables that [`Variables::equals`] has made.
    pub(super) fn forget_equalities(&mut self) {
        self.equalities.clear();
    }

    /// A variable that is 1 when the two are equal. Constraints that ask the same share it.
    pub(super) fn equals(&mut self, left: Term, right: Term) -> Var {
        let equality = self.expr(left).eq(self.expr(right));
        *self.equalities.entry((left, right)).or_insert_with(|| self.model.reify(equality))
    }
}

fn is_made_up(name: &str) -> bool {
    name.is_empty() || name.starts_with("X_INTRODUCED_")
}
