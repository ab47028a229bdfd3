//! The global constraints.

use super::Reading;
use super::arguments::deeper;
use super::goals::Builder;
use super::terms::Term;
use cp_core::{Automaton, Constraint, Task};

impl Builder<'_> {
    /// The constraint, if there is a global of this name that takes so many arguments.
    pub(super) fn global(&mut self, name: &str, arguments: &[Term]) -> Reading<Option<Constraint>> {
        Ok(Some(match (name, arguments) {
            ("all_different", &[items]) => cp_core::all_different(self.exprs(items)?),
            ("all_distinct", &[items]) => cp_core::all_distinct(self.exprs(items)?),
            ("circuit", &[items]) => cp_core::circuit(self.exprs(items)?),
            ("sum", &[items, relation, total]) => {
                cp_core::sum(self.exprs(items)?, self.relation(relation)?, self.expr(total)?)
            }
            ("scalar_product", &[coefficients, items, relation, total]) => cp_core::scalar_product(
                self.integers(coefficients)?,
                self.exprs(items)?,
                self.relation(relation)?,
                self.expr(total)?,
            ),
            ("element", &[index, items, value]) => {
                cp_core::element(self.expr(index)?, self.exprs(items)?, self.expr(value)?)
            }
            ("global_cardinality", &[items, pairs]) => self.cardinality(items, pairs)?,
            ("global_cardinality", &[items, pairs, options]) => {
                self.each(options, |builder, option| match builder.terms.functor(option) {
                    Some(("consistency", [_])) => Ok(()),
                    _ => builder.expected("the option consistency(value)", option),
                })?;
                self.cardinality(items, pairs)?
            }
            ("lex_chain", &[lists]) => cp_core::lex_chain(self.each(lists, Self::exprs)?),
            // What lex_chain/1 leaves in an answer.
            ("lex_le", &[low, high]) => cp_core::lex_chain([self.exprs(low)?, self.exprs(high)?]),
            ("chain", &[items, relation]) => {
                cp_core::chain(self.exprs(items)?, self.relation(relation)?)
            }
            ("cumulative", &[tasks]) => cp_core::cumulative(self.each(tasks, Self::task)?, 1),
            ("cumulative", &[tasks, options]) => {
                cp_core::cumulative(self.each(tasks, Self::task)?, self.limit(options)?)
            }
            ("serialized", &[starts, durations]) => {
                cp_core::serialized(self.exprs(starts)?, self.integers(durations)?)
            }
            ("automaton", &[items, nodes, arcs]) => {
                cp_core::automaton(self.exprs(items)?, &self.automaton(nodes, arcs)?)
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn table(&mut self, tuples: Term, rows: Term) -> Reading<Constraint> {
        Ok(cp_core::tuples_in(self.each(tuples, Self::exprs)?, self.each(rows, Self::integers)?))
    }

    fn cardinality(&mut self, items: Term, pairs: Term) -> Reading<Constraint> {
        let items = self.exprs(items)?;
        let counts = self.each(pairs, |builder, pair| {
            let (key, count) = builder.pair(pair, "-", "a pair Key-Count")?;
            Ok((builder.integer(key)?, builder.expr(count)?))
        })?;
        Ok(cp_core::global_cardinality(items, counts))
    }

    fn task(&mut self, term: Term) -> Reading<Task> {
        let Some(("task", &[start, duration, end, demand, _])) = self.terms.functor(term) else {
            return self.expected("task(Start, Duration, End, Demand, Name)", term);
        };
        let (start, duration) = (self.expr(start)?, self.expr(duration)?);
        let end = if self.is_lone(end) { None } else { Some(self.expr(end)?) };
        let task = Task::new(start, duration, self.expr(demand)?);
        Ok(end.into_iter().fold(task, Task::ending_at))
    }

    /// Whether it is a `_` that no unification has tied to anything else.
    fn is_lone(&self, term: Term) -> bool {
        let Term::Var { id, .. } = term else { return false };
        let variable = &self.terms.variables[id as usize];
        variable.name.is_none() && variable.binding.get().is_none()
    }

    fn limit(&self, options: Term) -> Reading<i64> {
        match *self.items(options)? {
            [] => Ok(1),
            [option] => match self.terms.functor(option) {
                Some(("limit", &[limit])) => self.integer(limit),
                _ => self.expected("limit(L)", option),
            },
            [_, extra, ..] => self.expected("no option after limit(L)", extra),
        }
    }

    fn automaton(&self, nodes: Term, arcs: Term) -> Reading<Automaton> {
        let mut names = StateNames::default();
        let mut automaton = Automaton::new();
        for &node in self.items(nodes)?.iter() {
            automaton = match self.terms.functor(node) {
                Some(("source", &[state])) => automaton.source(names.of(self, state)?),
                Some(("sink", &[state])) => automaton.sink(names.of(self, state)?),
                _ => return self.expected("source(State) or sink(State)", node),
            };
        }
        for &arc in self.items(arcs)?.iter() {
            let Some(("arc", &[from, symbol, to])) = self.terms.functor(arc) else {
                return self.expected("arc(From, Symbol, To)", arc);
            };
            let (from, symbol) = (names.of(self, from)?, self.integer(symbol)?);
            automaton = automaton.arc(from, symbol, names.of(self, to)?);
        }
        Ok(automaton)
    }

    /// A text that only equal terms share.
    fn state_key(&self, term: Term, depth: usize) -> Reading<String> {
        let (state, depth) = (self.terms.resolve(term), deeper(term, depth)?);
        match state {
            Term::Int { value, .. } => return Ok(value.to_string()),
            Term::Var { .. } => return self.expected("the name of a state", term),
            Term::Compound { .. } | Term::List { .. } => {}
        }
        let parts = self.terms.children(state).iter().map(|&part| self.state_key(part, depth));
        let parts = parts.collect::<Reading<Vec<_>>>()?.join(",");
        Ok(match self.terms.functor(state) {
            Some((name, [])) => format!("{name:?}"),
            Some((name, _)) => format!("{name:?}({parts})"),
            None => format!("[{parts}]"),
        })
    }
}

/// Any ground term is a state. Each gets a name of its own, even `1` and `'1'`.
#[derive(Default)]
struct StateNames {
    by_key: foldhash::HashMap<String, String>,
    taken: foldhash::HashSet<String>,
}

impl StateNames {
    fn of(&mut self, builder: &Builder<'_>, state: Term) -> Reading<String> {
        let name = self.by_key.entry(builder.state_key(state, 0)?).or_insert_with_key(|key| {
            let mut name = match builder.terms.functor(state) {
                Some((atom, [])) => atom.to_owned(),
                _ => key.replace('"', ""),
            };
            while !self.taken.insert(name.clone()) {
                name = format!("{name}_{}", self.taken.len());
            }
            name
        });
        Ok(name.clone())
    }
}
