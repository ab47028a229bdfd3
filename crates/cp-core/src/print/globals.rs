//! The global constraints.

use super::Printer;
use super::terms::is_simple;
use crate::model::Global;
use crate::{Automaton, Expr, Relation, Task};

impl Printer<'_> {
    pub(super) fn global(&mut self, global: &Global) {
        // Auxiliaries for the items of a sum might not fit in 64 bits.
        if let Global::Sum(items, ..) | Global::ScalarProduct(_, items, ..) = global
            && self.runnable
            && !items.iter().all(is_simple)
            && let Some(comparison) = global.as_comparison()
        {
            return self.goal(&comparison);
        }
        self.show(format_args!("{}(", global.name()));
        match global {
            Global::AllDifferent(items)
            | Global::AllDistinct(items)
            | Global::Circuit(items)
            | Global::Subcircuit(items) => self.list(items),
            Global::Subgraph(graph) => self.subgraph(graph),
            Global::Sum(items, relation, total) => self.total(items, *relation, total),
            Global::ScalarProduct(coefficients, items, relation, total) => {
                self.integers(coefficients);
                self.put(", ");
                self.total(items, *relation, total);
            }
            Global::Element { index, items, value } => {
                self.argument(index);
                self.put(", ");
                self.list(items);
                self.put(", ");
                self.argument(value);
            }
            Global::TuplesIn { tuples, rows } => {
                self.lists(tuples);
                self.put(", ");
                self.bracketed(rows.iter(), |printer, row| printer.integers(row));
            }
            Global::Cardinality { items, counts } => {
                self.list(items);
                self.put(", ");
                self.bracketed(counts, |printer, (key, count)| {
                    printer.show(format_args!("{key}-"));
                    printer.argument(count);
                });
            }
            Global::LexChain(lists) => self.lists(lists),
            Global::Chain(items, relation) => {
                self.list(items);
                self.show(format_args!(", {relation}"));
            }
            Global::Cumulative { tasks, limit } => {
                self.bracketed(tasks, Self::task);
                self.show(format_args!(", [limit({limit})]"));
            }
            Global::Serialized { starts, durations } => {
                self.list(starts);
                self.put(", ");
                self.integers(durations);
            }
            Global::Automaton(items, automaton) => {
                self.list(items);
                self.put(", ");
                self.automaton(automaton);
            }
        }
        self.put(")");
    }

    fn lists(&mut self, lists: &[Vec<Expr>]) {
        self.bracketed(lists, |printer, list| printer.list(list));
    }

    fn total(&mut self, items: &[Expr], relation: Relation, total: &Expr) {
        self.list(items);
        self.show(format_args!(", {relation}, "));
        self.expr(total);
    }

    fn task(&mut self, task: &Task) {
        self.put("task(");
        let parts =
            [Some(&task.start), Some(&task.duration), task.end.as_ref(), Some(&task.demand)];
        self.separated(parts, ", ", |printer, part| match part {
            Some(expr) => printer.argument(expr),
            None => printer.put("_"),
        });
        self.put(", _)");
    }

    fn automaton(&mut self, automaton: &Automaton) {
        let state = |printer: &mut Self, number: u32| {
            let name = &automaton.states[number as usize];
            match name.parse::<i64>() {
                Ok(value) if value.to_string() == *name => printer.put(name),
                _ => printer.atom(name),
            }
        };
        let sources = automaton.sources.iter().map(|&number| ("source(", number));
        let sinks = automaton.sinks.iter().map(|&number| ("sink(", number));
        self.bracketed(sources.chain(sinks), |printer, (opening, number)| {
            printer.put(opening);
            state(printer, number);
            printer.put(")");
        });
        self.put(", ");
        self.bracketed(&automaton.arcs, |printer, &(from, symbol, to)| {
            printer.put("arc(");
            state(printer, from);
            printer.show(format_args!(", {symbol}, "));
            state(printer, to);
            printer.put(")");
        });
    }
}
