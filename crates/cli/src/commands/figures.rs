//! Printing totals: exactly or as decimals, and as they are or as shares.

use crate::args::Solving;
use crate::failure::{Failure, Result};
use crate::json::Object;
use crate::source::Source;
use cp_core::Fraction;
use cp_formats::minizinc::ValueNames;

/// The values of some expressions, and the total of the solutions that have them.
pub(super) type Entry = (Vec<i64>, Fraction);

#[derive(Clone)]
pub(super) struct Figures {
    pub(super) is_float: bool,
    divisor: Option<Fraction>,
}

impl Figures {
    pub(super) fn new(solving: &Solving, source: &Source) -> Self {
        Self::plain(solving.is_float(source))
    }

    pub(super) fn plain(is_float: bool) -> Self {
        Self { is_float, divisor: None }
    }

    /// The same, but each divided by `total`.
    pub(super) fn shares_of(&self, total: &Fraction) -> Result<Self> {
        if total.is_zero() {
            return Err(Failure::Input(
                "--shares: there are none, since the solutions weigh nothing or there is none"
                    .into(),
            ));
        }
        Ok(Self { divisor: Some(total.clone()), is_float: self.is_float })
    }

    pub(super) fn text(&self, figure: &Fraction) -> String {
        let share = self.divisor.as_ref().map(|total| figure.clone() / total);
        let figure = share.as_ref().unwrap_or(figure);
        if self.is_float { format!("{figure:e}") } else { figure.to_string() }
    }

    /// A line for each entry. `names` has any names of the values, for each expression.
    pub(super) fn lines(
        &self,
        prefix: &str,
        table: &[Entry],
        names: &[Option<&ValueNames>],
    ) -> String {
        let line = |(values, total): &Entry| {
            let values = values.iter().zip(names).map(|(&value, &names)| value_text(value, names));
            format!("{prefix}{} {}\n", Vec::from_iter(values).join(" "), self.text(total))
        };
        table.iter().map(line).collect()
    }

    /// A member for each value of the first expression, which holds those of the next, and so on.
    pub(super) fn object(&self, table: &[Entry], names: &[Option<&ValueNames>]) -> Object {
        let mut object = Object::new();
        let Some((first, _)) = table.first() else { return object };
        let column = first.len() - names.len();
        for run in table.chunk_by(|a, b| a.0[column] == b.0[column]) {
            let key = value_text(run[0].0[column], names[0]);
            object = match &names[1..] {
                [] => object.with(&key, self.text(&run[0].1)),
                rest => object.with_json(&key, self.object(run, rest)),
            };
        }
        object
    }
}

fn value_text(value: i64, names: Option<&ValueNames>) -> String {
    names.and_then(|names| names.get(&value).cloned()).unwrap_or_else(|| value.to_string())
}

/// The members that an answer's object starts with. Without a figure, it is not complete.
pub(super) fn json(size: Option<i64>, name: &str, figure: Option<String>) -> Object {
    let object = size.into_iter().fold(Object::new(), |object, size| object.with("size", size));
    object.with(name, &figure).with("complete", figure.is_some())
}
