//! Variables, atoms, lists and arithmetic.

use super::Printer;
use crate::base::Operator;
use crate::model::{Sign, Term};
use crate::{Expr, Var};

// Prolog's priorities: a term needs brackets where its own is above that of its place.
const PRIMARY: u16 = 0;
const PREFIX: u16 = 200;
const PRODUCT: u16 = 400;
const SUM: u16 = 500;

#[derive(PartialEq, Eq, Hash)]
enum Member {
    Var(usize),
    Int(i64),
}

/// The declared lists, by their members.
#[derive(Default)]
pub(super) struct ListNames<'m>(foldhash::HashMap<Vec<Member>, &'m str>);

impl<'m> ListNames<'m> {
    fn key(members: &[Expr]) -> Option<Vec<Member>> {
        let member = |expr: &Expr| match expr.term {
            Term::Var(var) => Some(Member::Var(var.id())),
            Term::Int(value) => Some(Member::Int(value)),
            _ => None,
        };
        members.iter().map(member).collect::<Option<Vec<_>>>().filter(|key| !key.is_empty())
    }

    pub(super) fn add(&mut self, name: &'m str, members: &[Expr]) {
        if let Some(key) = Self::key(members) {
            self.0.entry(key).or_insert(name);
        }
    }

    fn find(&self, members: &[Expr]) -> Option<&'m str> {
        self.0.get(&Self::key(members)?).copied()
    }
}

/// Whether Prolog takes the expression where it wants a variable or an integer.
pub(super) fn is_simple(expr: &Expr) -> bool {
    matches!(expr.term, Term::Var(_) | Term::Int(_))
}

fn priority(expr: &Expr) -> u16 {
    match expr.term {
        // `-2^2` is 4 in Prolog, but few would read it so.
        Term::Int(..0) | Term::Neg(_) | Term::Binary(Operator::Power, _) => PREFIX,
        Term::Binary(Operator::Min | Operator::Max, _) => PRIMARY,
        Term::Binary(Operator::And | Operator::Or, _) => SUM,
        Term::Binary(Operator::ShiftLeft | Operator::ShiftRight, _) => PRODUCT,
        Term::Binary(Operator::Xor | Operator::Msb | Operator::Lsb | Operator::Popcount, _) => {
            PRIMARY
        }
        Term::Binary(..) => PRODUCT,
        Term::Sum(_) => SUM,
        Term::Int(_) | Term::Var(_) | Term::Abs(_) | Term::Defined(_) | Term::Invalid(_) => PRIMARY,
    }
}

impl Printer<'_> {
    pub(super) fn var(&mut self, var: Var) {
        let alias = || self.model.variables.get(var.id())?.alias.as_deref();
        match self.model.name(var).or_else(alias) {
            Some(name) => self.put(name),
            None => {
                let name = self.unused_name(format!("_{}", var.id() + 1));
                self.put(&name);
            }
        }
    }

    fn unused_name(&self, mut name: String) -> String {
        while self.model.names.contains(name.as_str()) {
            name.push('_');
        }
        name
    }

    /// Any text as one atom on one line.
    pub(super) fn atom(&mut self, text: &str) {
        let plain = text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if plain {
            return self.put(text);
        }
        self.put("'");
        for c in text.chars() {
            match c {
                '\'' | '\\' => self.show(format_args!("\\{c}")),
                _ if c.is_control() => self.show(format_args!("\\x{:x}\\", u32::from(c))),
                _ => self.line.push(c),
            }
        }
        self.put("'");
    }

    pub(super) fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(separator);
            }
            write(self, item);
        }
    }

    pub(super) fn bracketed<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T),
    ) {
        self.put("[");
        self.separated(items, ", ", write);
        self.put("]");
    }

    pub(super) fn integers(&mut self, values: &[i64]) {
        self.bracketed(values, Self::show);
    }

    /// A list, by its name if it has one.
    pub(super) fn list(&mut self, items: &[Expr]) {
        match self.lists.find(items) {
            Some(name) => self.put(name),
            None => self.bracketed(items, Self::argument),
        }
    }

    pub(super) fn var_list(&mut self, vars: &[Var]) {
        self.list(&vars.iter().map(Expr::from).collect::<Vec<_>>());
    }

    /// A global's argument. Prolog takes no expression there, so an earlier goal names it.
    pub(super) fn argument(&mut self, expr: &Expr) {
        if is_simple(expr) || !self.runnable {
            let ends_pair = self.line.ends_with('-');
            return self.operand(expr, if ends_pair { PRODUCT } else { SUM });
        }
        self.auxiliaries += 1;
        let name = self.unused_name(format!("_E{}", self.auxiliaries));
        let unfinished = std::mem::replace(&mut self.line, format!("{name} #= "));
        self.expr(expr);
        self.end_goal();
        self.line = unfinished;
        self.put(&name);
    }

    pub(super) fn expr(&mut self, expr: &Expr) {
        match &expr.term {
            Term::Int(value) => self.show(value),
            Term::Var(var) => self.var(*var),
            Term::Defined(_) => self.put("_"),
            Term::Invalid(cause) => self.atom(cause),
            Term::Neg(inner) if inner.as_int().is_some() => self.call("-", [&**inner]),
            Term::Neg(inner) => {
                self.put("-");
                self.operand(inner, PRIMARY);
            }
            Term::Abs(inner) => self.call("abs", [&**inner]),
            Term::Sum(terms) => {
                for (index, (sign, term)) in terms.iter().enumerate() {
                    if index > 0 {
                        self.put(if *sign == Sign::Plus { "+" } else { "-" });
                    }
                    self.operand(term, PRODUCT);
                }
            }
            Term::Binary(operator, sides) => self.binary(*operator, sides),
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Expr; 2]) {
        let (symbol, left_place) = match operator {
            Operator::Min => return self.call("min", [left, right]),
            Operator::Max => return self.call("max", [left, right]),
            Operator::Power => ("^", PRIMARY),
            Operator::Times => ("*", PRODUCT),
            Operator::Quotient => ("//", PRODUCT),
            Operator::Rem => (" rem ", PRODUCT),
            Operator::FloorQuotient => (" div ", PRODUCT),
            Operator::Mod => (" mod ", PRODUCT),
            Operator::And => (" /\\ ", PREFIX),
            Operator::Or => (" \\/ ", PREFIX),
            Operator::ShiftLeft => (" << ", PREFIX),
            Operator::ShiftRight => (" >> ", PREFIX),
            // Prolog systems differ on its priority.
            Operator::Xor => return self.call("xor", [left, right]),
            Operator::Msb => return self.call("msb", [right]),
            Operator::Lsb => return self.call("lsb", [right]),
            Operator::Popcount => return self.call("popcount", [right]),
        };
        self.operand(left, left_place);
        self.put(symbol);
        self.operand(right, PREFIX);
    }

    fn call<const N: usize>(&mut self, name: &str, arguments: [&Expr; N]) {
        self.show(format_args!("{name}("));
        self.separated(arguments, ", ", Self::expr);
        self.put(")");
    }

    fn operand(&mut self, expr: &Expr, place: u16) {
        if priority(expr) > place {
            return self.call("", [expr]);
        }
        // Two symbols in a row would be read as one.
        if starts_with_minus(expr) && self.line.ends_with(['+', '-', '*', '/', '^', ':']) {
            self.put(" ");
        }
        self.expr(expr);
    }

    /// The integer after a symbol, as in `1- -2`.
    pub(super) fn joined(&mut self, symbol: &str, value: i64) {
        self.put(symbol);
        self.operand(&value.into(), PREFIX);
    }
}

fn starts_with_minus(expr: &Expr) -> bool {
    match &expr.term {
        Term::Int(..0) | Term::Neg(_) => true,
        Term::Binary(_, sides) if priority(expr) == PRODUCT => {
            priority(&sides[0]) <= PRODUCT && starts_with_minus(&sides[0])
        }
        _ => false,
    }
}
