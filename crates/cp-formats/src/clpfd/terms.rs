//! Prolog terms, stored flat so that neither walking nor dropping them needs a deep stack.

use std::borrow::Cow;
use std::cell::Cell;

/// A term, and the offset `at` which it stands. Arguments and items are runs of `Terms::stored`.
#[derive(Debug, Clone, Copy)]
pub(super) enum Term {
    Int {
        at: u32,
        value: i64,
    },
    Var {
        at: u32,
        id: u32,
    },
    /// An atom has no arguments.
    Compound {
        at: u32,
        name: u32,
        first: u32,
        arity: u16,
    },
    List {
        at: u32,
        first: u32,
        len: u32,
    },
}

/// The name of `[Head|Tail]`.
pub(super) const CONS: &str = "[|]";

/// The name of a number that only a weight can be. Its one argument is its text, as an atom.
const NUMERAL: &str = "$numeral";

impl Term {
    pub(super) fn at(self) -> u32 {
        match self {
            Self::Int { at, .. }
            | Self::Var { at, .. }
            | Self::Compound { at, .. }
            | Self::List { at, .. } => at,
        }
    }
}

pub(super) struct Variable<'s> {
    /// `None` for `_`.
    pub(super) name: Option<&'s str>,
    pub(super) binding: Cell<Option<Term>>,
}

#[derive(Default)]
pub(super) struct Terms<'s> {
    stored: Vec<Term>,
    names: Vec<Cow<'s, str>>,
    name_numbers: foldhash::HashMap<Cow<'s, str>, u32>,
    pub(super) variables: Vec<Variable<'s>>,
    variable_numbers: foldhash::HashMap<&'s str, u32>,
    pub(super) first_numeral: Option<Term>,
}

impl<'s> Terms<'s> {
    pub(super) fn len(&self) -> usize {
        self.stored.len()
    }

    pub(super) fn intern(&mut self, name: Cow<'s, str>) -> u32 {
        *self.name_numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }

    pub(super) fn variable(&mut self, at: u32, name: &'s str) -> Term {
        let (name, next) = ((name != "_").then_some(name), self.variables.len() as u32);
        let id = name.map_or(next, |name| *self.variable_numbers.entry(name).or_insert(next));
        if id == next {
            self.variables.push(Variable { name, binding: Cell::new(None) });
        }
        Term::Var { at, id }
    }

    pub(super) fn has_variable(&self, name: &str) -> bool {
        self.variable_numbers.contains_key(name)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.name_numbers.contains_key(name)
    }

    pub(super) fn numeral(&mut self, at: u32, text: Cow<'s, str>) -> Term {
        let (name, text) = (self.intern(NUMERAL.into()), self.intern(text));
        let text = self.compound(at, text, &[]);
        let numeral = self.compound(at, name, &[text]);
        self.first_numeral.get_or_insert(numeral);
        numeral
    }

    pub(super) fn numeral_text(&self, term: Term) -> Option<&str> {
        let (NUMERAL, &[text]) = self.functor(term)? else { return None };
        self.functor(text).map(|functor| functor.0)
    }

    /// The caller sees to it that there are at most `u16::MAX` arguments.
    pub(super) fn compound(&mut self, at: u32, name: u32, arguments: &[Term]) -> Term {
        Term::Compound { at, name, first: self.store(arguments), arity: arguments.len() as u16 }
    }

    pub(super) fn list(&mut self, at: u32, items: &[Term]) -> Term {
        Term::List { at, first: self.store(items), len: items.len() as u32 }
    }

    fn store(&mut self, terms: &[Term]) -> u32 {
        self.stored.extend_from_slice(terms);
        (self.stored.len() - terms.len()) as u32
    }

    /// The arguments of a compound, or the items of a list.
    pub(super) fn children(&self, term: Term) -> &[Term] {
        match term {
            Term::Compound { first, arity, .. } => &self.stored[first as usize..][..arity.into()],
            Term::List { first, len, .. } => &self.stored[first as usize..][..len as usize],
            Term::Int { .. } | Term::Var { .. } => &[],
        }
    }

    /// The name and arguments of the atom or compound that `term` is or is bound to.
    pub(super) fn functor(&self, term: Term) -> Option<(&str, &[Term])> {
        let term = self.resolve(term);
        let Term::Compound { name, .. } = term else { return None };
        Some((&self.names[name as usize], self.children(term)))
    }

    fn binding(&self, term: Term) -> Option<&Cell<Option<Term>>> {
        let Term::Var { id, .. } = term else { return None };
        Some(&self.variables[id as usize].binding).filter(|binding| binding.get().is_some())
    }

    /// What `term` is bound to, if anything. It shortens the chain of bindings that it follows.
    pub(super) fn resolve(&self, term: Term) -> Term {
        let mut end = term;
        while let Some(next) = self.binding(end).and_then(Cell::get) {
            end = next;
        }
        let mut link = term;
        while let Some(next) = self.binding(link).and_then(|binding| binding.replace(Some(end))) {
            link = next;
        }
        end
    }

    /// The items, if `term` is a whole list. One whose tail is itself is none.
    pub(super) fn items(&self, mut term: Term) -> Option<Cow<'_, [Term]>> {
        let mut heads = Vec::new();
        while let Some((CONS, &[head, tail])) = self.functor(term)
            && heads.len() <= self.stored.len()
        {
            heads.push(head);
            term = tail;
        }
        let end @ Term::List { .. } = self.resolve(term) else { return None };
        let rest = self.children(end);
        Some(if heads.is_empty() { rest.into() } else { [&heads, rest].concat().into() })
    }

    /// What a list holds at any depth, from the left, and how many lists that is in.
    pub(super) fn leaves(&self, list: Term) -> (Vec<Term>, usize) {
        let (mut leaves, mut waiting, mut lists) = (Vec::new(), vec![list], 0);
        while let Some(term) = waiting.pop() {
            match self.items(term) {
                Some(items) => {
                    waiting.extend(items.iter().rev());
                    lists += 1;
                }
                None => leaves.push(term),
            }
        }
        (leaves, lists)
    }

    /// The operands of a tree of one binary operator, from the left.
    pub(super) fn flatten(&self, term: Term, operator: &str) -> Vec<Term> {
        let (mut operands, mut waiting) = (Vec::new(), vec![term]);
        while let Some(term) = waiting.pop() {
            match self.functor(term) {
                Some((name, &[left, right])) if name == operator => waiting.extend([left, right]),
                _ => operands.push(term),
            }
        }
        operands.reverse();
        operands
    }

    /// What the term is, for a message.
    pub(super) fn describe(&self, term: Term) -> String {
        if let Some(text) = self.numeral_text(term) {
            return format!("{}, which only a weight can be", shortened(text));
        }
        match self.resolve(term) {
            Term::Int { value, .. } => format!("the integer {value}"),
            Term::Var { id, .. } => {
                format!("the variable {}", self.variables[id as usize].name.map_or("_", shortened))
            }
            Term::List { .. } => "a list".into(),
            Term::Compound { name, arity, .. } => match (&*self.names[name as usize], arity) {
                (CONS, 2) => "a list that has no end".into(),
                (name, 0) => format!("the atom `{}`", shortened(name)),
                (name, _) => format!("`{}`/{arity}", shortened(name)),
            },
        }
    }
}

/// As much of a name as a message should quote.
pub(super) fn shortened(name: &str) -> &str {
    name.char_indices().nth(60).map_or(name, |(end, _)| &name[..end])
}
