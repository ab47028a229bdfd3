//! Models as CLP(FD) text that SWI-Prolog runs and our reader reads back.
//!
//! Users keep this text in snapshots, so it depends only on what was posted.

mod constraints;
mod entailed;
mod globals;
mod graphs;
mod labeling;
mod objective;
mod symmetry;
mod terms;
#[cfg(test)]
mod tests;

use crate::base::Stop;
use crate::model::{Declaration, Factor, Posted};
use crate::{Domain, Expr, Model, Var};
use std::fmt;
use terms::ListNames;

/// Text under construction.
struct Printer<'m> {
    model: &'m Model,
    lists: ListNames<'m>,
    /// The finished lines.
    text: String,
    /// The goal being written. Goals that it needs may be finished before it.
    line: String,
    /// Whether to keep to what Prolog takes, at the cost of auxiliaries and tables.
    runnable: bool,
    /// Whether a variable with one value prints as an answer does: `X = 3`.
    residual: bool,
    auxiliaries: usize,
}

impl<'m> Printer<'m> {
    fn new(model: &'m Model) -> Self {
        Self {
            model,
            lists: ListNames::default(),
            text: String::new(),
            line: String::new(),
            runnable: true,
            residual: false,
            auxiliaries: 0,
        }
    }

    fn put(&mut self, text: &str) {
        self.line.push_str(text);
    }

    fn show(&mut self, value: impl fmt::Display) {
        use fmt::Write;
        // Writing to a string cannot fail.
        let _ = write!(self.line, "{value}");
    }

    fn end_line(&mut self, ending: &str) {
        self.text.extend([&self.line, ending, "\n"]);
        self.line.clear();
    }

    fn end_goal(&mut self) {
        self.end_line(",");
    }

    /// Turns the comma after the last goal into a full stop.
    fn full_stop(&mut self) {
        match self.text.strip_suffix(",\n") {
            Some(goals) => self.text.truncate(goals.len()),
            None => self.put("true"),
        }
        self.end_line(".");
    }

    fn whole_model(mut self) -> String {
        let model = self.model;
        model.declarations.iter().for_each(|declaration| self.declaration(declaration));
        let written = model.constraints.iter().filter(|posted| !posted.of_objective);
        written.for_each(|posted| self.posted(posted));
        model.factors.iter().for_each(|factor| self.factor(factor));
        self.labeling();
        self.runnable = false;
        model.symmetries.iter().for_each(|symmetry| self.symmetry(symmetry));
        self.text
    }

    fn declaration(&mut self, declaration: &'m Declaration) {
        match declaration {
            Declaration::Single(var)
                if self.model.variables[var.id()].is_truth && !self.residual => {}
            Declaration::Single(var) => self.single(*var),
            Declaration::List { name, members } => self.name_list(name, members.clone()),
            Declaration::Array { name, members } => {
                self.name_list(name, members.iter().map(Expr::from).collect());
                let Some(first) = members.first().map(|&var| self.domain_of(var)) else { return };
                let shared = members.iter().all(|&var| self.domain_of(var) == first);
                if shared && !(self.residual && only_value(first).is_some()) {
                    self.show(format_args!("{name} ins "));
                    self.declared_domain(first);
                    self.end_goal();
                } else {
                    members.iter().for_each(|&var| self.single(var));
                }
            }
        }
    }

    fn name_list(&mut self, name: &'m str, members: Vec<Expr>) {
        self.show(format_args!("{name} = "));
        self.bracketed(&members, Self::expr);
        self.end_goal();
        self.lists.add(name, &members);
    }

    fn single(&mut self, var: Var) {
        let domain = self.domain_of(var);
        let auxiliary = self.model.name(var).is_none_or(|name| name.starts_with('_'));
        if auxiliary && *domain == Domain::all() {
            return;
        }
        self.var(var);
        match only_value(domain).filter(|_| self.residual) {
            Some(value) => self.show(format_args!(" = {value}")),
            None => {
                self.put(" in ");
                self.declared_domain(domain);
            }
        }
        self.end_goal();
    }

    fn declared_domain(&mut self, domain: &Domain) {
        match only_value(domain) {
            Some(value) if value < 0 => self.show(format_args!("{value}.. {value}")),
            Some(value) => self.show(format_args!("{value}..{value}")),
            None => self.show(domain),
        }
    }

    fn domain_of(&self, var: Var) -> &'m Domain {
        &self.model.variables[var.id()].domain
    }

    fn posted(&mut self, posted: &Posted) {
        self.runnable = !posted.redundant;
        if posted.redundant {
            self.put("% redundant: ");
        }
        self.goal(&posted.constraint);
        self.end_line(if posted.redundant { "" } else { "," });
        self.runnable = true;
    }

    fn factor(&mut self, factor: &Factor) {
        self.put("weight(");
        self.list(&factor.items);
        self.put(", ");
        self.bracketed(factor.rows.iter(), |printer, (values, weight)| {
            printer.put("[");
            values.iter().for_each(|value| printer.show(format_args!("{value}, ")));
            printer.show(format_args!("{weight}]"));
        });
        self.put(")");
        self.end_goal();
    }
}

fn only_value(domain: &Domain) -> Option<i64> {
    domain.min().filter(|&least| domain.max() == Some(least))
}

/// Prints one goal a line: declarations, constraints in posting order, then the labeling.
///
/// A model with a [mistake](Model::validate) prints a goal that throws it, since the rest would
/// read as another model.
impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        match self.validate() {
            Ok(()) => out.write_str(&printer.whole_model()),
            Err(mistake) => {
                printer.atom(&mistake.to_string());
                writeln!(out, "throw(invalid_model({})).", printer.line)
            }
        }
    }
}

impl Model {
    fn one_line(&self, write: impl FnOnce(&mut Printer<'_>)) -> String {
        let mut printer = Printer { runnable: false, ..Printer::new(self) };
        write(&mut printer);
        printer.line
    }

    /// The model without the constraints that its domains entail. It means nothing after a stop.
    pub(crate) fn residual_text(mut self, stop: &Stop) -> String {
        let mut values = vec![0; self.variables.len()];
        let mut constraints = std::mem::take(&mut self.constraints);
        constraints.retain(|posted| {
            !stop.poll()
                && !posted.redundant
                && !entailed::is_entailed(&self, &posted.constraint, &mut values)
        });
        self.constraints = constraints;
        Printer { residual: true, ..Printer::new(&self) }.whole_model()
    }

    /// The posted constraint at `index` on one line, as it was written.
    pub(crate) fn goal_text(&self, index: usize) -> String {
        self.one_line(|printer| printer.goal(&self.constraints[index].constraint))
    }

    /// The expression as it was written.
    pub(crate) fn expr_text(&self, expr: &Expr) -> String {
        self.one_line(|printer| printer.expr(expr))
    }

    /// The variable's name, or the one that is printed for an auxiliary.
    pub fn var_text(&self, var: Var) -> String {
        self.one_line(|printer| printer.var(var))
    }

    /// A whole goal: the domains of the variables that these constraints mention, and then them.
    pub(crate) fn excerpt(&self, indices: &[usize]) -> String {
        let constraints = || indices.iter().map(|&index| &self.constraints[index].constraint);
        let mut vars: Vec<_> = constraints().flat_map(|posted| posted.variables()).collect();
        vars.sort_unstable_by_key(|var| var.id());
        vars.dedup_by_key(|var| var.id());
        let mut printer = Printer::new(self);
        vars.into_iter().for_each(|var| printer.single(var));
        for constraint in constraints() {
            printer.goal(constraint);
            printer.end_goal();
        }
        printer.full_stop();
        printer.text
    }
}
