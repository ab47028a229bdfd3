//! Comparisons, connectives and users' own constraints.

use super::Printer;
use super::terms::is_simple;
use crate::model::{Connective, Goal, Junction, Predicate};
use crate::{Constraint, Domain, Expr, Propagator, Var, any, tuples_in};

/// A closure prints as a table if its variables have no more combinations than this.
const MAX_TABULATED: u128 = 1 << 16;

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
            Goal::Invalid(cause) => self.atom(cause),
        }
        self.put(if bracket { ")" } else { "" });
    }

    fn predicate(&mut self, predicate: &Predicate) {
        if self.runnable
            && let Some(table) = self.tabulated(predicate)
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

    /// The closure as a table with a column for each distinct variable, if it is small enough.
    fn tabulated(&self, predicate: &Predicate) -> Option<Constraint> {
        if predicate.scope.is_empty() {
            return Some((predicate.test)(&[]).into());
        }
        let (mut columns, mut column_of) = (Vec::new(), foldhash::HashMap::default());
        let place = |&var: &Var| {
            *column_of.entry(var.id()).or_insert_with(|| {
                columns.push(var);
                columns.len() - 1
            })
        };
        let places: Vec<usize> = predicate.scope.iter().map(place).collect();
        let domains: Vec<_> = columns.iter().map(|&var| self.domain_of(var)).collect();
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        every_combination(&domains, MAX_TABULATED, |row| {
            values.clear();
            values.extend(places.iter().map(|&place| row[place]));
            rows.extend((predicate.test)(&values).then(|| row.to_vec()));
            true
        })?;
        Some(tuples_in([columns], rows))
    }

    fn custom(&mut self, propagator: &dyn Propagator) {
        let names: Vec<_> = propagator.scope().iter().map(|&v| self.model.var_text(v)).collect();
        let goal = propagator.goal(&names.iter().map(String::as_str).collect::<Vec<_>>());
        self.put(goal.replace(char::is_control, " ").trim());
    }
}

/// Whether `test` accepts every combination of values, in lexicographic order. `None` if there
/// are more than `limit`.
pub(super) fn every_combination(
    domains: &[&Domain],
    limit: u128,
    test: impl FnMut(&[i64]) -> bool,
) -> Option<bool> {
    let total = domains.iter().try_fold(1u128, |total, domain| {
        domain.is_bounded().then(|| total.saturating_mul(domain.size()))
    })?;
    if total == 0 || total > limit {
        return (total == 0).then_some(true);
    }
    let values: Vec<Vec<i64>> = domains.iter().map(|domain| domain.values().collect()).collect();
    Some(crate::base::all_choices(&values, test))
}
