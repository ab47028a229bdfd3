//! The global constraints of `library(clpfd)`.
//!
//! Each takes expressions where Prolog takes variables. An undefined argument makes it fail.

use super::expr::exprs;
use super::{Constraint, Demand, Expr, Goal, Subgraph};
use crate::Relation;
use std::borrow::Borrow;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub(crate) enum Global {
    AllDifferent(Vec<Expr>),
    AllDistinct(Vec<Expr>),
    Sum(Vec<Expr>, Relation, Expr),
    ScalarProduct(Vec<i64>, Vec<Expr>, Relation, Expr),
    Element {
        index: Expr,
        items: Vec<Expr>,
        value: Expr,
    },
    /// Every tuple and every row has the same length.
    TuplesIn {
        tuples: Vec<Vec<Expr>>,
        rows: Arc<Vec<Vec<i64>>>,
    },
    /// No key appears twice.
    Cardinality {
        items: Vec<Expr>,
        counts: Vec<(i64, Expr)>,
    },
    Circuit(Vec<Expr>),
    Subcircuit(Vec<Expr>),
    Subgraph(Subgraph),
    /// All lists have the same length.
    LexChain(Vec<Vec<Expr>>),
    /// The relation is never `Ne`.
    Chain(Vec<Expr>, Relation),
    Cumulative {
        tasks: Vec<Task>,
        limit: i64,
    },
    /// As many durations as starts, none negative.
    Serialized {
        starts: Vec<Expr>,
        durations: Vec<i64>,
    },
    Automaton(Vec<Expr>, Arc<Automaton>),
}

fn each<I: IntoIterator>(items: I) -> I::IntoIter {
    items.into_iter()
}

/// The expressions of a `&Global` or of a `&mut Global`.
macro_rules! arguments {
    ($global:expr) => {
        match $global {
            Global::AllDifferent(items)
            | Global::AllDistinct(items)
            | Global::Circuit(items)
            | Global::Subcircuit(items)
            | Global::Chain(items, _)
            | Global::Serialized { starts: items, .. }
            | Global::Automaton(items, _) => each(items).collect(),
            Global::Subgraph(Subgraph { nodes, edges, terminals, .. }) => {
                each([nodes, edges, terminals]).flatten().collect()
            }
            Global::Sum(items, _, total) | Global::ScalarProduct(_, items, _, total) => {
                each(items).chain([total]).collect()
            }
            Global::Element { index, items, value } => {
                each([index]).chain(items).chain([value]).collect()
            }
            Global::TuplesIn { tuples: lists, .. } | Global::LexChain(lists) => {
                each(lists).flatten().collect()
            }
            Global::Cardinality { items, counts } => {
                each(items).chain(each(counts).map(|(_, count)| count)).collect()
            }
            Global::Cumulative { tasks, .. } => each(tasks)
                .flat_map(|Task { start, duration, demand, end }| {
                    each([start, duration, demand]).chain(end)
                })
                .collect(),
        }
    };
}

impl Global {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::AllDifferent(_) => "all_different",
            Self::AllDistinct(_) => "all_distinct",
            Self::Sum(..) => "sum",
            Self::ScalarProduct(..) => "scalar_product",
            Self::Element { .. } => "element",
            Self::TuplesIn { .. } => "tuples_in",
            Self::Cardinality { .. } => "global_cardinality",
            Self::Circuit(_) => "circuit",
            Self::Subcircuit(_) => "subcircuit",
            Self::Subgraph(graph) => graph.demand.name(),
            Self::LexChain(_) => "lex_chain",
            Self::Chain(..) => "chain",
            Self::Cumulative { .. } => "cumulative",
            Self::Serialized { .. } => "serialized",
            Self::Automaton(..) => "automaton",
        }
    }

    pub(super) fn is_reifiable(&self) -> bool {
        let simple = |expr: &Expr| expr.as_var().is_some() || expr.as_int().is_some();
        match self {
            Self::TuplesIn { tuples, .. } => tuples.iter().flatten().all(simple),
            Self::Subgraph(Subgraph { demand: Demand::Connected, nodes, edges, .. }) => {
                nodes.iter().chain(edges).all(simple)
            }
            _ => false,
        }
    }

    /// Every expression in the constraint.
    pub(crate) fn arguments(&self) -> Vec<&Expr> {
        arguments!(self)
    }

    pub(super) fn arguments_mut(&mut self) -> Vec<&mut Expr> {
        arguments!(self)
    }

    /// A sum as a plain comparison.
    pub(crate) fn as_comparison(&self) -> Option<Constraint> {
        match self {
            Self::Sum(items, relation, total) => {
                Some(relation.between(items.iter().sum::<Expr>(), total))
            }
            Self::ScalarProduct(coefficients, items, relation, total) => {
                let products = coefficients.iter().zip(items).map(|(&by, item)| by * item.clone());
                Some(relation.between(products.sum::<Expr>(), total))
            }
            _ => None,
        }
    }

    pub(super) fn into_constraint(self) -> Constraint {
        Constraint::new(Goal::Global(Box::new(self)))
    }
}

/// No two items are equal. Cheap filtering, which is usually the faster choice for counting.
pub fn all_different(items: impl IntoIterator<Item: Into<Expr>>) -> Constraint {
    Global::AllDifferent(exprs(items)).into_constraint()
}

/// No two items are equal. Removes every value that no matching uses.
pub fn all_distinct(items: impl IntoIterator<Item: Into<Expr>>) -> Constraint {
    Global::AllDistinct(exprs(items)).into_constraint()
}

/// The sum of the items stands in `relation` to `total`.
pub fn sum(
    items: impl IntoIterator<Item: Into<Expr>>,
    relation: Relation,
    total: impl Into<Expr>,
) -> Constraint {
    Global::Sum(exprs(items), relation, total.into()).into_constraint()
}

/// The sum of each coefficient times its item stands in `relation` to `total`.
pub fn scalar_product(
    coefficients: impl IntoIterator<Item: Borrow<i64>>,
    items: impl IntoIterator<Item: Into<Expr>>,
    relation: Relation,
    total: impl Into<Expr>,
) -> Constraint {
    let (coefficients, items) = (integers(coefficients), exprs(items));
    if coefficients.len() != items.len() {
        return Constraint::invalid(format!(
            "scalar_product has {} coefficients for {} items",
            coefficients.len(),
            items.len()
        ));
    }
    Global::ScalarProduct(coefficients, items, relation, total.into()).into_constraint()
}

/// The item at `index`, counting from 1, equals `value`.
pub fn element(
    index: impl Into<Expr>,
    items: impl IntoIterator<Item: Into<Expr>>,
    value: impl Into<Expr>,
) -> Constraint {
    Global::Element { index: index.into(), items: exprs(items), value: value.into() }
        .into_constraint()
}

/// Each tuple equals one of the rows.
pub fn tuples_in(
    tuples: impl IntoIterator<Item: IntoIterator<Item: Into<Expr>>>,
    rows: impl IntoIterator<Item: AsRef<[i64]>>,
) -> Constraint {
    let tuples: Vec<_> = tuples.into_iter().map(exprs).collect();
    let rows: Vec<_> = rows.into_iter().map(|row| row.as_ref().to_vec()).collect();
    if let Some((a, b)) = unequal(tuples.iter().map(Vec::len).chain(rows.iter().map(Vec::len))) {
        return Constraint::invalid(format!("tuples_in mixes tuples of lengths {a} and {b}"));
    }
    Global::TuplesIn { tuples, rows: Arc::new(rows) }.into_constraint()
}

fn integers(values: impl IntoIterator<Item: Borrow<i64>>) -> Vec<i64> {
    values.into_iter().map(|value| *value.borrow()).collect()
}

fn unequal(mut lengths: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let first = lengths.next()?;
    lengths.find(|&length| length != first).map(|other| (first, other))
}

/// Every item equals one of the keys, and each key is taken as often as its count says.
pub fn global_cardinality<C: Into<Expr>>(
    items: impl IntoIterator<Item: Into<Expr>>,
    counts: impl IntoIterator<Item = (i64, C)>,
) -> Constraint {
    let counts: Vec<_> = counts.into_iter().map(|(key, count)| (key, count.into())).collect();
    let mut seen = foldhash::HashSet::default();
    if let Some((key, _)) = counts.iter().find(|(key, _)| !seen.insert(*key)) {
        return Constraint::invalid(format!("global_cardinality lists the key {key} twice"));
    }
    Global::Cardinality { items: exprs(items), counts }.into_constraint()
}

/// Item i is the successor of node i, counting from 1, on one cycle through every node.
pub fn circuit(successors: impl IntoIterator<Item: Into<Expr>>) -> Constraint {
    Global::Circuit(exprs(successors)).into_constraint()
}

/// Each list is lexicographically less than or equal to the next.
pub fn lex_chain(lists: impl IntoIterator<Item: IntoIterator<Item: Into<Expr>>>) -> Constraint {
    let lists: Vec<_> = lists.into_iter().map(exprs).collect();
    if let Some((a, b)) = unequal(lists.iter().map(Vec::len)) {
        return Constraint::invalid(format!("lex_chain mixes lists of lengths {a} and {b}"));
    }
    Global::LexChain(lists).into_constraint()
}

/// Each item stands in `relation` to the next. As in Prolog, the relation may not be `#\=`.
pub fn chain(items: impl IntoIterator<Item: Into<Expr>>, relation: Relation) -> Constraint {
    if relation == Relation::Ne {
        return Constraint::invalid("chain takes #=, #<, #=<, #> or #>=, but not #\\=");
    }
    Global::Chain(exprs(items), relation).into_constraint()
}

/// A task of [`cumulative`]. Its duration must be positive and its demand at least zero.
#[derive(Debug, Clone)]
pub struct Task {
    pub(crate) start: Expr,
    pub(crate) duration: Expr,
    pub(crate) demand: Expr,
    pub(crate) end: Option<Expr>,
}

impl Task {
    /// A task that uses `demand` of the resource from `start` until just before `start + duration`.
    pub fn new(start: impl Into<Expr>, duration: impl Into<Expr>, demand: impl Into<Expr>) -> Self {
        Self { start: start.into(), duration: duration.into(), demand: demand.into(), end: None }
    }

    /// Also makes `end` equal the start plus the duration.
    #[must_use]
    pub fn ending_at(self, end: impl Into<Expr>) -> Self {
        Self { end: Some(end.into()), ..self }
    }
}

/// At no time do the running tasks demand more than `limit`.
pub fn cumulative(tasks: impl IntoIterator<Item = Task>, limit: i64) -> Constraint {
    Global::Cumulative { tasks: tasks.into_iter().collect(), limit }.into_constraint()
}

/// Of any two tasks, one ends before the other starts, or as it starts.
pub fn serialized(
    starts: impl IntoIterator<Item: Into<Expr>>,
    durations: impl IntoIterator<Item: Borrow<i64>>,
) -> Constraint {
    let (starts, durations) = (exprs(starts), integers(durations));
    if starts.len() != durations.len() {
        return Constraint::invalid(format!(
            "serialized has {} durations for {} starts",
            durations.len(),
            starts.len()
        ));
    }
    if let Some(duration) = durations.iter().find(|&&duration| duration < 0) {
        return Constraint::invalid(format!("serialized has the negative duration {duration}"));
    }
    Global::Serialized { starts, durations }.into_constraint()
}

/// A finite automaton over integers, which may be nondeterministic. States go by name.
///
/// ```
/// use cp_core::{Automaton, Model, automaton};
/// let no_two_ones = Automaton::new()
///     .source("a").sink("a").sink("b")
///     .arc("a", 0, "a").arc("a", 1, "b").arc("b", 0, "a");
/// let mut model = Model::new();
/// let bits = model.vars("Bs", 5, 0..=1);
/// model.post(automaton(&bits, &no_two_ones));
/// assert_eq!(model.count()?, 13);
/// # Ok::<(), cp_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Automaton {
    /// State names, in order of first mention. The other fields index this.
    pub(crate) states: Vec<String>,
    numbers: foldhash::HashMap<String, u32>,
    pub(crate) sources: Vec<u32>,
    pub(crate) sinks: Vec<u32>,
    pub(crate) arcs: Vec<(u32, i64, u32)>,
}

impl Automaton {
    /// Whether some run on `word` ends in a sink.
    pub(crate) fn accepts(&self, word: &[i64]) -> bool {
        let mut states = self.sources.clone();
        for &symbol in word {
            let arcs = self.arcs.iter().filter(|arc| arc.1 == symbol && states.contains(&arc.0));
            states = arcs.map(|arc| arc.2).collect();
        }
        states.iter().any(|state| self.sinks.contains(state))
    }

    /// An automaton with no states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a run start in `state`.
    pub fn source(mut self, state: impl ToString) -> Self {
        let state = self.number(state.to_string());
        self.sources.push(state);
        self
    }

    /// Lets a run end in `state`.
    pub fn sink(mut self, state: impl ToString) -> Self {
        let state = self.number(state.to_string());
        self.sinks.push(state);
        self
    }

    /// Lets a run go from one state to another on reading `symbol`.
    pub fn arc(mut self, from: impl ToString, symbol: i64, to: impl ToString) -> Self {
        let arc = (self.number(from.to_string()), symbol, self.number(to.to_string()));
        self.arcs.push(arc);
        self
    }

    fn number(&mut self, state: String) -> u32 {
        *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() as u32 - 1
        })
    }
}

/// The automaton accepts the items, read in order.
pub fn automaton(items: impl IntoIterator<Item: Into<Expr>>, automaton: &Automaton) -> Constraint {
    Global::Automaton(exprs(items), Arc::new(automaton.clone())).into_constraint()
}
