//! Comparisons, connectives and users' own constraints.

use super::Printer;
use super::terms::is_simple;
use crate::model::{Connective, Goal, Junction, Predicate};
use crate::{Constraint, Domain, Expr, Propagator, any};

const COMPARISON: u16 = 700;
const NEGATION: u16 = 710;
const IMPLICATION: u16 = 750;
const EQUIVALENCE: u16 = 760;

fn junction_syntax(junction: Junction) -> (&'static str, u16) {
    match junction {
        Junction::And => (" #/\\ ", 720),
        Junction::Xor => (" #\\ ", 730),
        Junction::Or => (" #\\/ ", 740),
    }
}

fn priority(constraint: &Constraint) -> u16 {
    match &constraint.goal {
        Goal::Compare(..) | Goal::In(..) => COMPARISON,
        Goal::Not(_) => NEGATION,
        Goal::Chain(junction, _) => junction_syntax(*junction).1,
        Goal::Connect(Connective::Iff, _) => EQUIVALENCE,
        Goal::Connect(..) => IMPLICATION,
        _ => 0,
    }
}

/// `expr in domain` as comparisons, because Prolog's `in` takes no expression.
fn membership(expr: &Expr, domain: &Domain) -> Constraint {
    let (below, above) = (domain.open_below, domain.open_above);
    let item = || expr.clone();
    let inside = domain.pairs().iter().map(|&(lo, hi)| {
        match (below && lo == i64::MIN, above && hi == i64::MAX) {
            (true, true) => item().eq(expr),
            (true, false) => item().le(hi),
            (false, true) => item().ge(lo),
            (false, false) if lo == hi => item().eq(lo),
            (false, false) => item().ge(lo) & item().le(hi),
        }
    });
    let under = (below && !domain.contains(i64::MIN)).then(|| item().lt(i64::MIN));
    let over = (above && !domain.contains(i64::MAX)).then(|| item().gt(i64::MAX));
    any(under.into_iter().chain(inside).chain(over))
}

impl Printer<'_> {
    /// A constraint that stands alone.
    pub(super) fn goal(&mut self, constraint: &Constraint) {
        match &constraint.goal {
            Goal::Truth(truth) => self.show(truth),
            Goal::Holds(var) => self.goal(&var.eq(1)),
            Goal::In(expr, domain) if self.must_compare(expr) => {
                self.goal(&membership(expr, domain));
            }
            _ => self.formula(constraint, EQUIVALENCE, None),
        }
    }

    fn must_compare(&self, expr: &Expr) -> bool {
        self.runnable && !is_simple(expr)
    }

    /// `continues` is the junction of the chain that the constraint begins, if it begins one.
    fn formula(&mut self, constraint: &Constraint, place: u16, continues: Option<Junction>) {
        let flat = matches!(constraint.goal, Goal::Chain(own, _) if Some(own) == continues);
        let bracket = priority(constraint) > place && !flat;
        if let Goal::In(expr, domain) = &constraint.goal
            && self.must_compare(expr)
        {
            return self.formula(&membership(expr, domain), place, continues);
        }
        self.put(if bracket { "(" } else { "" });
        match &constraint.goal {
            Goal::Truth(truth) => self.show(u8::from(*truth)),
            Goal::Holds(var) => self.var(*var),
            Goal::Compare(left, relation, right) => {
                self.expr(left);
                self.show(format_args!(" {relation} "));
                self.expr(right);
            }
            Goal::In(expr, domain) => {
                self.expr(expr);
                self.show(format_args!(" in {domain}"));
            }
            Goal::Not(inner) => {
                self.put("#\\ ");
                self.formula(inner, 0, None);
            }
            Goal::Chain(junction, parts) => {
                let (symbol, priority) = junction_syntax(*junction);
                let mut continues = Some(*junction);
                self.separated(parts, symbol, |printer, part| {
                    printer.formula(part, priority - 1, continues.take());
                });
            }
            Goal::Connect(connective, sides) => {
                let (symbol, place) = match connective {
                    Connective::Implies => (" #==> ", IMPLICATION - 1),
                    Connective::ImpliedBy => (" #<== ", IMPLICATION - 1),
                    Connective::Iff => (" #<==> ", EQUIVALENCE - 1),
                };
                self.separated(&**sides, symbol, |printer, side| {
                    printer.formula(side, place, None)
                });
            }
            Goal::Global(global) => self.global(global),
            Goal::Predicate(predicate) => self.predicate(predicate),
            Goal::Custom(propagator) => self.custom(&**propagator),
            Goal::Sequence(..) => self.put("sequence"),
            Goal::Invalid(cause) => self.atom(cause),
        }
        self.put(if bracket { ")" } else { "" });
    }

    fn predicate(&mut self, predicate: &Predicate) {
        if self.runnable
            && let Some(table) = predicate.table(self.model)
        {
            return self.goal(&table);
        }
        // The goal must not read back as one of the vocabulary, as `'#<'(X, Y)` would.
        let name = predicate.name.as_str();
        if name.starts_with(char::is_alphabetic) && !["indomain", "length"].contains(&name) {
            self.atom(name);
        } else {
            self.atom(&format!("custom {name}"));
        }
        self.put("(");
        self.separated(predicate.scope.iter().copied(), ", ", Self::var);
        self.put(")");
    }

    fn custom(&mut self, propagator: &dyn Propagator) {
        let names: Vec<_> = propagator.scope().iter().map(|&v| self.model.var_text(v)).collect();
        let goal = propagator.goal(&names.iter().map(String::as_str).collect::<Vec<_>>());
        self.put(goal.replace(char::is_control, " ").trim());
    }
}
