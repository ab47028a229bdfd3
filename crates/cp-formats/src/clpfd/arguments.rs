//! Integers, lists, relations and domains, as the arguments of goals.

use super::goals::Builder;
use super::terms::Term;
use super::{Reading, fault};
use cp_core::{Domain, Expr, MAX_NESTING, Relation};
use std::borrow::Cow;

pub(super) fn relation(name: &str) -> Option<Relation> {
    Some(match name {
        "#=" => Relation::Eq,
        "#\\=" => Relation::Ne,
        "#<" => Relation::Lt,
        "#=<" => Relation::Le,
        "#>" => Relation::Gt,
        "#>=" => Relation::Ge,
        _ => return None,
    })
}

/// The depth one level down, if that is within the limit.
pub(super) fn deeper(term: Term, depth: usize) -> Reading<usize> {
    if depth > MAX_NESTING {
        return fault(term.at(), format!("this is nested more than {MAX_NESTING} levels deep"));
    }
    Ok(depth + 1)
}

impl<'t> Builder<'t> {
    pub(super) fn expected<T>(&self, what: &str, term: Term) -> Reading<T> {
        fault(term.at(), format!("expected {what}, but found {}", self.terms.describe(term)))
    }

    pub(super) fn items(&self, list: Term) -> Reading<Cow<'t, [Term]>> {
        self.terms.items(list).map_or_else(|| self.expected("a list", list), Ok)
    }

    /// What `read` makes of each item of a list.
    pub(super) fn each<T>(
        &mut self,
        list: Term,
        mut read: impl FnMut(&mut Self, Term) -> Reading<T>,
    ) -> Reading<Vec<T>> {
        self.items(list)?.iter().map(|&item| read(self, item)).collect()
    }

    pub(super) fn exprs(&mut self, list: Term) -> Reading<Vec<Expr>> {
        if let (Term::Var { id, .. }, Some(lists)) = (list, &self.lists)
            && let Some(members) = lists.get(&id)
        {
            return Ok(members.clone());
        }
        self.each(list, Self::expr)
    }

    pub(super) fn integer(&self, term: Term) -> Reading<i64> {
        match self.terms.resolve(term) {
            Term::Int { value, .. } => Ok(value),
            _ => self.expected("an integer", term),
        }
    }

    pub(super) fn integers(&mut self, list: Term) -> Reading<Vec<i64>> {
        self.each(list, |builder, item| builder.integer(item))
    }

    /// The two sides of `symbol`. `shape` says in words what is wanted.
    pub(super) fn pair(&self, term: Term, symbol: &str, shape: &str) -> Reading<(Term, Term)> {
        match self.terms.functor(term) {
            Some((name, &[left, right])) if name == symbol => Ok((left, right)),
            _ => self.expected(shape, term),
        }
    }

    pub(super) fn relation(&self, term: Term) -> Reading<Relation> {
        let name = self.terms.functor(term).filter(|functor| functor.1.is_empty());
        let relation = name.and_then(|(name, _)| relation(name));
        relation.map_or_else(|| self.expected("one of #=, #\\=, #<, #=<, #> and #>=", term), Ok)
    }

    pub(super) fn domain(&self, term: Term) -> Reading<Domain> {
        self.nested_domain(term, 0)
    }

    fn nested_domain(&self, term: Term, depth: usize) -> Reading<Domain> {
        let depth = deeper(term, depth)?;
        let (mut ranges, mut unbounded) = (Vec::new(), Vec::new());
        for part in self.terms.flatten(term, "\\/") {
            match (self.terms.resolve(part), self.terms.functor(part)) {
                (Term::Int { value, .. }, _) => ranges.push(value..=value),
                (_, Some(("..", &[lo, hi]))) => {
                    match (self.end(lo, "inf")?, self.end(hi, "sup")?) {
                        (Some(lo), Some(hi)) => ranges.push(lo..=hi),
                        (Some(lo), None) => unbounded.push(Domain::from(lo..)),
                        (None, Some(hi)) => unbounded.push(Domain::from(..=hi)),
                        (None, None) => unbounded.push(Domain::all()),
                    }
                }
                (_, Some(("{}", &[members]))) => {
                    for member in self.terms.flatten(members, ",") {
                        ranges.push(self.integer(member).map(|value| value..=value)?);
                    }
                }
                (_, Some(("\\", &[inner]))) => {
                    unbounded.push(self.nested_domain(inner, depth)?.complement());
                }
                _ => return self.expected("a domain such as 1..4\\/7", part),
            }
        }
        unbounded.push(Domain::from_ranges(ranges));
        // In pairs, so that many parts are not copied once for each.
        while unbounded.len() > 1 {
            let union = |pair: &[Domain]| pair[0].union(&pair[pair.len() - 1]);
            unbounded = unbounded.chunks(2).map(union).collect();
        }
        Ok(unbounded.pop().unwrap_or_default())
    }

    /// A set as `in_set` takes it: what Prolog prints for one, or the goal that has made it.
    pub(super) fn fdset(&self, term: Term, depth: usize) -> Reading<Domain> {
        let depth = deeper(term, depth)?;
        let end = |term, open| match self.terms.functor(term) {
            Some(("n", &[value])) => self.integer(value).map(Some),
            _ => self.end(term, open),
        };
        Ok(match self.terms.functor(term) {
            Some(("empty", [])) => Domain::empty(),
            Some(("from_to", &[lo, hi])) => {
                let from = end(lo, "inf")?.map_or_else(Domain::all, |lo| Domain::from(lo..));
                from.intersection(
                    &end(hi, "sup")?.map_or_else(Domain::all, |hi| Domain::from(..=hi)),
                )
            }
            Some(("split", &[_, low, high])) => {
                self.fdset(low, depth)?.union(&self.fdset(high, depth)?)
            }
            Some(("range_to_fdset", &[range])) => self.domain(range)?,
            Some(("list_to_fdset", &[list])) => {
                let values = self.items(list)?;
                let values = values.iter().map(|&value| self.integer(value).map(|v| v..=v));
                Domain::from_ranges(values.collect::<Reading<Vec<_>>>()?)
            }
            _ => return self.expected("a set from list_to_fdset/2 or range_to_fdset/2", term),
        })
    }

    /// One end of a range, or `None` if it is the atom `open`.
    fn end(&self, term: Term, open: &str) -> Reading<Option<i64>> {
        match (self.terms.resolve(term), self.terms.functor(term)) {
            (Term::Int { value, .. }, _) => Ok(Some(value)),
            (_, Some((name, []))) if name == open => Ok(None),
            _ => self.expected(&format!("an integer or `{open}`"), term),
        }
    }
}
