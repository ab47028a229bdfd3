//! A problem with no names in it. Each variable takes one of its atoms, and each rule tests the
//! total weight of the atoms that are taken.

use crate::Fraction;
use crate::algebra::{Algebra, Number, Value};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Default)]
pub(super) struct Formula {
    pub(super) vars: Vec<Variable>,
    pub(super) atoms: Vec<Atom>,
    pub(super) rules: Vec<Rule>,
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) atoms: Range<u32>,
    pub(super) kind: Kind,
    /// The turn at which it differs from the variables that are due later. It is no part of what the
    /// formula means.
    pub(super) due: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Counted,
    /// It is counted, but others determine it.
    Determined,
    /// It only needs some value.
    Witness,
    /// The kinds of [node](super::nodes).
    Ranked,
    Acyclic,
    Rooted,
}

/// One value of one variable.
#[derive(Clone, Copy)]
pub(super) struct Atom {
    pub(super) var: u32,
    /// The place of its weight among the [`Marks`].
    pub(super) mark: u32,
    pub(super) score: u64,
    /// Where it stands in a search by values. It is no part of what the formula means.
    pub(super) turn: u32,
}

impl Atom {
    pub(super) const PLAIN: Self = Self { var: 0, mark: UNMARKED, score: 0, turn: LAST_TURN };

    pub(super) fn is_plain(&self) -> bool {
        (self.mark, self.score) == (UNMARKED, 0)
    }
}

/// The turn of an atom that a search by values leaves to the end.
pub(super) const LAST_TURN: u32 = u32::MAX;

/// An atom's weight in a rule. Any atom that a rule does not list weighs nothing.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry {
    pub(super) atom: u32,
    pub(super) var: u32,
    pub(super) weight: i32,
}

/// The weight of a guard. A rule with guards applies only if one of them is taken.
pub(super) const GUARD: i32 = i32::MIN;

#[derive(Clone)]
pub(super) struct Rule {
    pub(super) test: Test,
    /// Its guards, which are of one variable, and then its other atoms, ascending.
    pub(super) entries: Range<u32>,
    /// The rules that name one literal here leave it exactly one value, whatever the others take.
    pub(super) defines: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Test {
    /// An end may be `-OPEN` or `OPEN`.
    Within(i64, i64),
    Not(i64),
    Congruent {
        residue: i64,
        modulus: i64,
    },
    /// These test no total. They are the [arcs](super::nodes) of an order, and of a rooted graph.
    Before,
    Reaches,
}

/// Beyond any total.
pub(super) const OPEN: i64 = 1 << 61;

impl Test {
    pub(super) const fn at_most(most: i64) -> Self {
        Self::Within(-OPEN, most)
    }

    /// Whether a total within these bounds might pass. It is exact if they are equal.
    #[inline]
    pub(super) fn may_pass(self, least: i64, most: i64) -> bool {
        match self {
            Self::Within(lo, hi) => lo <= most && least <= hi,
            _ => least < most || self.must_pass(least, most),
        }
    }

    #[inline]
    pub(super) fn must_pass(self, least: i64, most: i64) -> bool {
        match self {
            Self::Within(lo, hi) => lo <= least && most <= hi,
            Self::Before | Self::Reaches => false,
            Self::Not(total) => total < least || most < total,
            Self::Congruent { residue, modulus } => {
                least == most && (least - residue) % modulus == 0
            }
        }
    }

    /// The same test of a total that lacks `part`.
    pub(super) fn less(self, part: i64) -> Self {
        let lower = |end: i64| if end.abs() == OPEN { end } else { end - part };
        match self {
            Self::Within(lo, hi) => Self::Within(lower(lo), lower(hi)),
            Self::Before | Self::Reaches => self,
            Self::Not(total) => Self::Not(total - part),
            Self::Congruent { residue, modulus } => {
                Self::Congruent { residue: (residue - part).rem_euclid(modulus), modulus }
            }
        }
    }
}

pub(super) fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// The entries of each variable.
pub(super) fn terms(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.var == b.var)
}

impl Formula {
    pub(super) fn entries(&self, rule: &Rule) -> &[Entry] {
        &self.entries[indices(&rule.entries)]
    }

    /// A rule's guards, and its other entries.
    #[inline]
    pub(super) fn parts(&self, rule: &Rule) -> (&[Entry], &[Entry]) {
        let entries = self.entries(rule);
        entries.split_at(entries.iter().take_while(|entry| entry.weight == GUARD).count())
    }

    pub(super) fn add_variable(&mut self, atoms: impl Iterator<Item = Atom>, kind: Kind) {
        let (var, start) = (self.vars.len() as u32, self.atoms.len() as u32);
        self.atoms.extend(atoms.map(|atom| Atom { var, ..atom }));
        self.vars.push(Variable { atoms: start..self.atoms.len() as u32, kind, due: 0 });
    }

    pub(super) fn add_rule(
        &mut self,
        test: Test,
        defines: Option<u32>,
        entries: impl Iterator<Item = Entry>,
    ) {
        let start = self.entries.len() as u32;
        self.entries.extend(entries);
        self.rules.push(Rule { test, defines, entries: start..self.entries.len() as u32 });
    }

    /// What each of a variable's atoms weighs, given its entries in a rule.
    pub(super) fn weights(&self, term: &[Entry]) -> Vec<i64> {
        let atoms = &self.vars[term[0].var as usize].atoms;
        let mut weights = vec![0; atoms.len()];
        for entry in term {
            weights[(entry.atom - atoms.start) as usize] = entry.weight.into();
        }
        weights
    }

    pub(super) fn is_witness(&self, entry: &Entry) -> bool {
        self.vars[entry.var as usize].kind == Kind::Witness
    }

    /// What one pass over it costs.
    pub(super) fn size(&self) -> usize {
        2 * self.atoms.len() + 2 * self.rules.len() + self.entries.len()
    }

    /// The logarithm of the number of its assignments.
    pub(super) fn space(&self) -> f64 {
        self.vars.iter().map(|var| (var.atoms.len() as f64).log2()).sum()
    }
}

/// The distinct weights that atoms have. The first is one.
pub(super) struct Marks {
    algebra: Algebra,
    places: BTreeMap<Fraction, u32>,
    weights: Vec<Number>,
}

pub(super) const UNMARKED: u32 = 0;

impl Marks {
    /// A total has no scores of its own, which leaves them free for a statistic.
    pub(super) fn new(algebra: Algebra) -> Self {
        let algebra = if algebra == Algebra::Total { Algebra::Polynomial } else { algebra };
        Self { algebra, places: [(Fraction::ONE, UNMARKED)].into(), weights: vec![Number::ONE] }
    }

    /// The mark that weighs `weight` times as much as `mark`.
    pub(super) fn times(&mut self, mark: u32, weight: &Number) -> u32 {
        let weight = self.weights[mark as usize].times(weight);
        *self.places.entry(weight.to_fraction()).or_insert_with(|| {
            self.weights.push(weight);
            self.weights.len() as u32 - 1
        })
    }

    pub(super) fn value(&self, mark: u32, score: u64) -> Value {
        Value::term(self.algebra, self.weights[mark as usize].clone(), score)
    }
}
