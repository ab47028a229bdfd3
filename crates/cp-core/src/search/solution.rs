//! One solution, and the names under which it prints.

use crate::engine::Engine;
use crate::model::{Declaration, Owners};
use crate::{Expr, Model, Var};
use std::borrow::Borrow;
use std::fmt::{self, Write};
use std::sync::Arc;

/// A value for every variable of a model. It prints as `Qs = [2, 4, 1, 3], Total = 10`.
#[derive(Clone)]
pub struct Solution {
    layout: Arc<SolutionLayout>,
    pub(crate) values: Vec<i64>,
    pub(crate) objectives: Vec<i64>,
}

/// What a name stands for in a [`Solution`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// The value of a variable.
    Int(i64),
    /// The values of a list's members.
    List(Vec<i64>),
}

/// Which names a model's solutions print: each list whose variables are all counted, and each
/// counted variable that is in no such list.
pub(crate) struct SolutionLayout {
    entries: Vec<(Arc<str>, Entry)>,
    owners: Owners,
}

enum Entry {
    Single(Var),
    List(Vec<Expr>),
}

impl SolutionLayout {
    pub(crate) fn new(model: &Model) -> Arc<Self> {
        let counted = model.counted_flags();
        let shown_list = |declaration: &Declaration| {
            let (name, members): (_, Vec<Expr>) = match declaration {
                Declaration::Single(_) => return None,
                Declaration::Array { name, members } => {
                    (name, members.iter().map(|&var| var.into()).collect())
                }
                Declaration::List { name, members } => (name, members.clone()),
            };
            let shown = members.iter().filter_map(Expr::as_var).all(|var| counted[var.id()]);
            shown.then(|| (name.clone(), members))
        };
        let lists: Vec<_> = model.declarations.iter().map(shown_list).collect();
        let mut alone = counted;
        for (_, members) in lists.iter().flatten() {
            members.iter().filter_map(Expr::as_var).for_each(|var| alone[var.id()] = false);
        }
        let mut entries = Vec::new();
        for (declaration, list) in model.declarations.iter().zip(lists) {
            entries.extend(list.map(|(name, members)| (name, Entry::List(members))));
            let declared = match declaration {
                Declaration::Single(var) => std::slice::from_ref(var),
                Declaration::Array { members, .. } => members,
                Declaration::List { .. } => &[],
            };
            let singles = declared.iter().filter(|var| alone[var.id()]);
            entries.extend(singles.map(|&var| (model.var_text(var).into(), Entry::Single(var))));
        }
        Arc::new(Self { entries, owners: model.owners.clone() })
    }
}

impl Solution {
    pub(crate) fn new(layout: &Arc<SolutionLayout>, values: Vec<i64>) -> Self {
        Self { layout: layout.clone(), values, objectives: Vec::new() }
    }

    /// The solution in an engine whose variables are all fixed.
    pub(crate) fn read(layout: &Arc<SolutionLayout>, engine: &Engine) -> Self {
        let Engine { problem, store, .. } = engine;
        Self {
            layout: layout.clone(),
            values: problem.views.iter().map(|&view| store.min(view)).collect(),
            objectives: problem.objectives.iter().map(|&view| store.min(view)).collect(),
        }
    }

    /// The value of a variable. One that is not counted has some value that completes the rest.
    ///
    /// # Panics
    /// If the variable belongs to another model.
    pub fn value(&self, var: Var) -> i64 {
        self[var]
    }

    /// The values of some variables, as [`Solution::value`] gives them.
    pub fn values(&self, vars: impl IntoIterator<Item: Borrow<Var>>) -> Vec<i64> {
        vars.into_iter().map(|var| self.value(*var.borrow())).collect()
    }

    /// The names and values to print, in order of declaration: each list whose variables are all
    /// counted, and each counted variable that is in no such list.
    pub fn bindings(&self) -> impl Iterator<Item = (&str, Binding)> {
        self.layout.entries.iter().map(|(name, entry)| {
            let binding = match entry {
                Entry::Single(var) => Binding::Int(self.values[var.id()]),
                Entry::List(members) => {
                    Binding::List(members.iter().filter_map(|item| self.member(item)).collect())
                }
            };
            (&**name, binding)
        })
    }

    /// The value of each objective. Samples, which ignore objectives, have none.
    pub fn objectives(&self) -> &[i64] {
        &self.objectives
    }

    fn member(&self, member: &Expr) -> Option<i64> {
        member.as_var().map(|var| self.values[var.id()]).or_else(|| member.as_int())
    }
}

/// As [`Solution::value`].
impl std::ops::Index<Var> for Solution {
    type Output = i64;
    fn index(&self, var: Var) -> &i64 {
        assert!(self.layout.owners.owns(var), "the variable belongs to another model");
        &self.values[var.id()]
    }
}

/// Most values are small, and formatting those would take most of the time of a long list.
fn push_integer(text: &mut String, value: i64) {
    let digit = |digit: i64| char::from(b'0' + digit as u8 % 10);
    match value {
        0..10 => text.push(digit(value)),
        10..100 => text.extend([digit(value / 10), digit(value)]),
        _ => _ = write!(text, "{value}"),
    }
}

fn push_list(text: &mut String, values: impl Iterator<Item = i64>) {
    text.push('[');
    for (index, value) in values.enumerate() {
        if index > 0 {
            text.push_str(", ");
        }
        push_integer(text, value);
    }
    text.push(']');
}

impl fmt::Display for Binding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        match self {
            Self::Int(value) => push_integer(&mut text, *value),
            Self::List(values) => push_list(&mut text, values.iter().copied()),
        }
        out.write_str(&text)
    }
}

/// A solution with nothing to print is `true`, as in Prolog.
impl fmt::Display for Solution {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const USUAL_LINE: usize = 256;
        let mut text = String::with_capacity(USUAL_LINE);
        for (name, entry) in &self.layout.entries {
            text.extend([if text.is_empty() { "" } else { ", " }, name, " = "]);
            match entry {
                Entry::Single(var) => push_integer(&mut text, self.values[var.id()]),
                Entry::List(members) => {
                    push_list(&mut text, members.iter().filter_map(|item| self.member(item)));
                }
            }
        }
        out.write_str(if text.is_empty() { "true" } else { &text })
    }
}

impl fmt::Debug for Solution {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Solution({self})")
    }
}
