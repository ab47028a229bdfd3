//! Solutions in the form that the FlatZinc specification asks for.

use super::parser::Shown;
use super::value::Value;
use super::variables::Variables;
use cp_core::{Expr, Var};
use std::fmt;

/// One line of a solution.
#[derive(Debug, Clone)]
pub(super) struct Output {
    pub(super) name: String,
    opening: String,
    pub(super) members: Vec<Expr>,
    is_boolean: bool,
    closing: &'static str,
}

impl Output {
    pub(super) fn new(shown: &Shown<'_>, variables: &Variables<'_>) -> Self {
        let (opening, values, closing) = match shown {
            Shown::Single(name, value) => (format!("{name} = "), std::slice::from_ref(value), ";"),
            Shown::Array(array) => {
                let sets = array.index_sets.iter();
                let sets: Vec<_> =
                    sets.map(|set| format!("{}..{}", set.start(), set.end())).collect();
                let opening =
                    format!("{} = array{}d({}, [", array.name, sets.len(), sets.join(", "));
                (opening, &array.members[..], "]);")
            }
        };
        let name = match shown {
            Shown::Single(name, _) => name.to_string(),
            Shown::Array(array) => array.name.to_string(),
        };
        let members = values.iter().filter_map(Value::term).map(|term| variables.expr(term));
        let is_boolean = values.iter().all(Value::is_boolean);
        Self { name, opening, members: members.collect(), is_boolean, closing }
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = Var> {
        self.members.iter().filter_map(Expr::as_var)
    }
}

pub(super) struct Assignments<'a, F> {
    pub(super) outputs: &'a [Output],
    pub(super) value: F,
}

impl<F: Fn(Var) -> i64> fmt::Display for Assignments<'_, F> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for output in self.outputs {
            out.write_str(&output.opening)?;
            let values = (output.members.iter())
                .filter_map(|member| member.as_var().map(&self.value).or(member.as_int()));
            for (position, value) in values.enumerate() {
                if position > 0 {
                    out.write_str(", ")?;
                }
                if output.is_boolean {
                    write!(out, "{}", value != 0)
                } else {
                    write!(out, "{value}")
                }?;
            }
            writeln!(out, "{}", output.closing)?;
        }
        Ok(())
    }
}
