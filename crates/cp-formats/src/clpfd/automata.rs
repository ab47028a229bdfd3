//! `automaton/3`, and `automaton/8`, whose counters become a hidden variable for each step.

use super::arguments::deeper;
use super::goals::Builder;
use super::terms::Term;
use super::unify::{MAX_EXPANSION, too_large};
use super::{Reading, fault};
use cp_core::{Automaton, Domain, Expr};

/// What a variable stands for within the expressions on an automaton's arcs.
#[derive(Clone)]
pub(super) enum Substitute {
    Counter(Expr),
    /// A part of the item that the step reads.
    Part(Term),
}

/// An automaton as it is written. States are numbered as they come.
#[derive(Default)]
struct Graph {
    names: Vec<String>,
    numbers: foldhash::HashMap<String, usize>,
    taken: foldhash::HashSet<String>,
    sources: Vec<usize>,
    sinks: Vec<usize>,
    arcs: Vec<Arc>,
}

struct Arc {
    from: usize,
    symbol: i64,
    to: usize,
    /// The list of the counters' next values, unless they stay.
    updates: Option<Term>,
}

impl Graph {
    /// Any ground term is a state. Each gets a name of its own, even `1` and `'1'`.
    fn state(&mut self, builder: &Builder<'_>, state: Term) -> Reading<usize> {
        Ok(*self.numbers.entry(builder.state_key(state, 0)?).or_insert_with_key(|key| {
            let mut name = match builder.terms.functor(state) {
                Some((atom, [])) => atom.to_owned(),
                _ => key.replace('"', ""),
            };
            while !self.taken.insert(name.clone()) {
                name = format!("{name}_{}", self.taken.len());
            }
            self.names.push(name);
            self.names.len() - 1
        }))
    }
}

impl Builder<'_> {
    /// Posts `automaton/3`.
    pub(super) fn automaton(&mut self, symbols: Term, nodes: Term, arcs: Term) -> Reading<()> {
        let symbols = self.exprs(symbols)?;
        let (graph, automaton) = self.graph(nodes, arcs)?;
        if let Some(updates) = graph.arcs.iter().find_map(|arc| {
            arc.updates
                .filter(|&list| self.terms.items(list).is_none_or(|updates| !updates.is_empty()))
        }) {
            return fault(updates.at(), "this automaton has no counters to update");
        }
        self.model.post(cp_core::automaton(symbols, &automaton));
        Ok(())
    }

    /// Posts `automaton/8`. At each step a table picks an arc, and the arc picks the counters.
    pub(super) fn counting_automaton(&mut self, arguments: [Term; 8]) -> Reading<()> {
        let [sequence, template, symbols, nodes, arcs, counters, initials, finals] = arguments;
        let items = self.items(self.variable_id(sequence).map_or(sequence, |_| symbols))?;
        if items.len() != self.items(symbols)?.len() {
            return fault(sequence.at(), "the sequence and its signature differ in length");
        }
        let ids = self.each(counters, |builder, counter| match builder.terms.resolve(counter) {
            Term::Var { id, .. } => Ok(id),
            _ => builder.expected("a variable that names a counter", counter),
        })?;
        if ids.is_empty() {
            return self.automaton(symbols, nodes, arcs);
        }
        let (symbols, (graph, _)) = (self.exprs(symbols)?, self.graph(nodes, arcs)?);
        if items.len().saturating_mul(self.size(arcs) + self.size(template)) > MAX_EXPANSION {
            return fault(arcs.at(), too_large());
        }
        let numbered = graph.arcs.iter().zip(1..);
        let rows: Vec<_> =
            numbered.map(|(arc, n)| [arc.from as i64, arc.symbol, arc.to as i64, n]).collect();
        let among =
            |states: &[usize]| Domain::from_ranges(states.iter().map(|&n| n as i64..=n as i64));

        let mut state = self.model.hidden(among(&graph.sources));
        let mut values = self.one_each(initials, ids.len())?;
        for (&item, symbol) in items.iter().zip(symbols) {
            let next = self.model.hidden(0..=graph.names.len() as i64 - 1);
            let arc = self.model.hidden(1..=rows.len() as i64);
            let step = [state.into(), symbol, next.into(), arc.into()];
            self.model.post(cp_core::tuples_in([step], rows.iter().copied()));
            state = next;

            self.substitutes =
                ids.iter().copied().zip(values.drain(..).map(Substitute::Counter)).collect();
            self.match_template(template, item)?;
            let updates = graph
                .arcs
                .iter()
                .map(|arc| self.one_each(arc.updates.unwrap_or(counters), ids.len()));
            let updates = updates.collect::<Reading<Vec<_>>>()?;
            self.substitutes.clear();
            for counter in 0..ids.len() {
                let value = self.model.hidden(Domain::all());
                self.model.post(cp_core::element(
                    arc,
                    updates.iter().map(|each| &each[counter]),
                    value,
                ));
                values.push(value.into());
            }
        }
        self.model.post(state.is_in(among(&graph.sinks)));
        for (value, wanted) in values.into_iter().zip(self.one_each(finals, ids.len())?) {
            self.model.post(wanted.eq(value));
        }
        Ok(())
    }

    fn one_each(&mut self, list: Term, counters: usize) -> Reading<Vec<Expr>> {
        let values = self.exprs(list)?;
        if values.len() != counters {
            return fault(list.at(), "this list needs one item for each counter");
        }
        Ok(values)
    }

    /// How many terms it is, written out.
    fn size(&self, term: Term) -> usize {
        let (mut size, mut waiting) = (0, vec![term]);
        while let Some(term) = waiting.pop() {
            size += 1;
            waiting.extend(self.terms.children(self.terms.resolve(term)));
        }
        size
    }

    fn match_template(&mut self, template: Term, item: Term) -> Reading<()> {
        let mut waiting = vec![(template, item)];
        while let Some((pattern, part)) = waiting.pop() {
            if let Term::Var { id, .. } = self.terms.resolve(pattern) {
                self.substitutes.insert(id, Substitute::Part(part));
                continue;
            }
            let [patterns, parts] = [pattern, part].map(|term| {
                self.terms
                    .items(term)
                    .unwrap_or(self.terms.children(self.terms.resolve(term)).into())
            });
            if parts.len() < patterns.len() {
                return self.expected("an item of the template's shape", part);
            }
            waiting.extend(patterns.iter().copied().zip(parts.iter().copied()));
        }
        Ok(())
    }

    /// The value of a counter or of a template's variable, if `term` is one.
    pub(super) fn substitute(&mut self, term: Term) -> Option<Reading<Expr>> {
        if self.substitutes.is_empty() {
            return None;
        }
        let Term::Var { id, .. } = self.terms.resolve(term) else { return None };
        Some(match self.substitutes.get(&id)?.clone() {
            Substitute::Counter(value) => Ok(value),
            Substitute::Part(part) => {
                let substitutes = std::mem::take(&mut self.substitutes);
                let value = self.expr(part);
                self.substitutes = substitutes;
                value
            }
        })
    }

    fn graph(&self, nodes: Term, arcs: Term) -> Reading<(Graph, Automaton)> {
        let (mut graph, mut automaton) = (Graph::default(), Automaton::new());
        for &node in self.items(nodes)?.iter() {
            let Some((kind @ ("source" | "sink"), &[state])) = self.terms.functor(node) else {
                return self.expected("source(State) or sink(State)", node);
            };
            let state = graph.state(self, state)?;
            automaton = if kind == "source" {
                graph.sources.push(state);
                automaton.source(&graph.names[state])
            } else {
                graph.sinks.push(state);
                automaton.sink(&graph.names[state])
            };
        }
        for &arc in self.items(arcs)?.iter() {
            let (from, symbol, to, updates) = match self.terms.functor(arc) {
                Some(("arc", &[from, symbol, to])) => (from, symbol, to, None),
                Some(("arc", &[from, symbol, to, updates])) => (from, symbol, to, Some(updates)),
                _ => return self.expected("arc(From, Symbol, To)", arc),
            };
            let (from, symbol) = (graph.state(self, from)?, self.integer(symbol)?);
            let to = graph.state(self, to)?;
            automaton = automaton.arc(&graph.names[from], symbol, &graph.names[to]);
            graph.arcs.push(Arc { from, symbol, to, updates });
        }
        Ok((graph, automaton))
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
