//! `=`, `length/2` and `transpose/2`, and how large the bindings that they make let a goal grow.

use super::terms::{CONS, Term, Terms};
use super::{Fault, Reading, fault};

/// How many more terms than the text holds its named lists and terms may stand for, in all.
pub(super) const MAX_EXPANSION: usize = 50_000_000;
/// How many variables `length/2` may make, in all.
const MAX_FRESH: usize = 1_000_000;

pub(super) struct Unifier {
    /// The variables bound so far, in order.
    pub(super) bound: Vec<u32>,
    /// Shared and cyclic terms could otherwise take for ever to compare.
    steps_left: usize,
    fresh_left: usize,
}

impl Unifier {
    pub(super) fn new(terms: &Terms<'_>) -> Self {
        let steps_left = 4 * (terms.len() + MAX_FRESH);
        Self { bound: Vec::new(), steps_left, fresh_left: MAX_FRESH }
    }

    fn spend(&mut self, at: u32, steps: usize) -> Reading<()> {
        let cause = "the terms to unify are too large, or contain themselves";
        self.steps_left =
            self.steps_left.checked_sub(steps).ok_or_else(|| Fault::new(at, cause))?;
        Ok(())
    }

    /// Binds variables so that the terms are equal, and says whether that is possible.
    pub(super) fn unify(&mut self, terms: &Terms<'_>, left: Term, right: Term) -> Reading<bool> {
        let mut pairs = vec![(left, right)];
        let is_anonymous = |id: u32| terms.variables[id as usize].name.is_none();
        while let Some((a, b)) = pairs.pop() {
            let (a, b) = (terms.resolve(a), terms.resolve(b));
            let alike = match (a, b) {
                (Term::Var { id, .. }, Term::Var { id: other, .. }) if id == other => true,
                // A name outlives `_`.
                (other, Term::Var { id, .. }) if is_anonymous(id) => self.bind(terms, id, other),
                (Term::Var { id, .. }, other) | (other, Term::Var { id, .. }) => {
                    self.bind(terms, id, other)
                }
                (Term::Int { value, .. }, Term::Int { value: other, .. }) => value == other,
                (Term::List { at, first, len }, cons @ Term::Compound { .. })
                | (cons @ Term::Compound { .. }, Term::List { at, first, len }) => {
                    let Some((CONS, &[head, tail])) = terms.functor(cons).filter(|_| len > 0)
                    else {
                        return Ok(false);
                    };
                    self.spend(left.at(), 2)?;
                    pairs.push((tail, Term::List { at, first: first + 1, len: len - 1 }));
                    pairs.push((head, terms.children(Term::List { at, first, len })[0]));
                    true
                }
                (Term::Int { .. }, _) | (_, Term::Int { .. }) => false,
                _ => {
                    let (ours, theirs) = (terms.children(a), terms.children(b));
                    let name = |term| terms.functor(term).map(|functor| functor.0);
                    self.spend(left.at(), ours.len().min(theirs.len()))?;
                    pairs.extend(ours.iter().copied().zip(theirs.iter().copied()).rev());
                    name(a) == name(b) && ours.len() == theirs.len()
                }
            };
            if !alike {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn bind(&mut self, terms: &Terms<'_>, id: u32, value: Term) -> bool {
        terms.variables[id as usize].binding.set(Some(value));
        self.bound.push(id);
        true
    }

    pub(super) fn length(&mut self, terms: &mut Terms<'_>, list: Term, len: Term) -> Reading<bool> {
        let at = len.at();
        if let Some(items) = terms.items(list) {
            if let std::borrow::Cow::Owned(copied) = &items {
                self.spend(at, copied.len())?;
            }
            return self.unify(terms, len, Term::Int { at, value: items.len() as i64 });
        }
        if terms.functor(list).is_some() {
            // The search for the list's end may have passed every term.
            self.spend(at, terms.len())?;
        }
        let Term::Int { value: len @ 0.., .. } = terms.resolve(len) else {
            return fault(at, "length/2 needs a known list, or an integer of at least 0 here");
        };
        let left = usize::try_from(len).ok().and_then(|len| self.fresh_left.checked_sub(len));
        self.fresh_left = left.ok_or_else(|| {
            Fault::new(at, format!("length/2 would make more than {MAX_FRESH} variables"))
        })?;
        let members: Vec<_> = (0..len).map(|_| terms.variable(at, "_")).collect();
        let fresh = terms.list(at, &members);
        self.unify(terms, list, fresh)
    }

    /// The first row says how long the others are.
    pub(super) fn transpose(
        &mut self,
        terms: &mut Terms<'_>,
        rows: Term,
        columns: Term,
    ) -> Reading<bool> {
        let at = rows.at();
        let items = |terms: &Terms<'_>, list| match terms.items(list) {
            Some(items) => Ok(items.into_owned()),
            None => fault(at, "transpose/2 needs a known list of lists here"),
        };
        let rows = items(terms, rows)?;
        let width = rows.first().map_or(Ok(0), |&row| items(terms, row).map(|row| row.len()))?;
        self.spend(at, rows.len().saturating_mul(width + 1))?;
        let mut cells = Vec::new();
        for row in rows {
            if !self.length(terms, row, Term::Int { at, value: width as i64 })? {
                return Ok(false);
            }
            cells.push(items(terms, row)?);
        }
        let column = |place| terms.list(at, &Vec::from_iter(cells.iter().map(|row| row[place])));
        let turned: Vec<_> = (0..width).map(column).collect();
        let turned = terms.list(at, &turned);
        self.unify(terms, columns, turned)
    }
}

#[derive(Clone, Copy)]
enum Size {
    Unknown,
    BeingMeasured,
    Known(usize),
}

/// Refuses goals that are cyclic or too large once their variables are replaced by what they are
/// bound to. It takes time in proportion to the text, and every later walk ends because of it.
pub(super) fn check_expansion(terms: &Terms<'_>, goals: impl Iterator<Item = Term>) -> Reading<()> {
    let mut sizes = vec![Size::Unknown; terms.variables.len()];
    let mut total = 0;
    // The terms still to count at each level. A level that is a variable's value also has that
    // variable, and the total before it.
    let mut levels = Vec::<(&[Term], _)>::new();
    for goal in goals {
        levels.push((terms.children(goal), None));
        while let Some((waiting, owner)) = levels.last_mut() {
            let Some(&term) = waiting.split_off_first() else {
                if let Some((id, total_before)) = *owner {
                    sizes[id] = Size::Known(total - total_before);
                }
                levels.pop();
                continue;
            };
            let children = terms.children(terms.resolve(term));
            total += 1;
            match term {
                _ if children.is_empty() => {}
                Term::Var { at, id } => match sizes[id as usize] {
                    Size::Known(size) => total += size,
                    Size::BeingMeasured => return fault(at, CYCLIC),
                    Size::Unknown => {
                        sizes[id as usize] = Size::BeingMeasured;
                        levels.push((children, Some((id as usize, total))));
                    }
                },
                _ => levels.push((children, None)),
            }
            if total > terms.len() + MAX_EXPANSION {
                return fault(goal.at(), too_large());
            }
        }
    }
    Ok(())
}

const CYCLIC: &str = "`=` binds this variable to a term that contains it; did you mean `#=`?";

pub(super) fn too_large() -> String {
    format!("written out in full, the goal would grow by more than {MAX_EXPANSION} terms")
}
