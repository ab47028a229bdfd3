//! A solution in the variables that a MiniZinc model declares, and its text.

use super::counted;
use serde_json::{Map, Value};
use std::fmt::{self, Display};

/// A solution in the model's own variables, as MiniZinc's JSON with each array made flat.
/// It prints as `X = 1, S = {1, 3}, C = [red, blue]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignments(pub(super) Map<String, Value>);

impl Assignments {
    /// The value of each variable, by name, in order of declaration.
    pub fn values(&self) -> &Map<String, Value> {
        &self.0
    }

    /// Names become Prolog variables, as in `show`.
    pub(super) fn new(values: Map<String, Value>) -> Self {
        let mut named = Map::new();
        for (name, value) in values {
            let mut stem = name.replacen(counted::ALIAS, "", 1);
            if let Some(first) = stem.get_mut(..1) {
                first.make_ascii_uppercase();
            }
            let (mut name, mut uses) = (stem.clone(), 1);
            while named.contains_key(&name) {
                uses += 1;
                name = format!("{stem}_{uses}");
            }
            named.insert(name, flat(value));
        }
        Self(named)
    }
}

fn flat(value: Value) -> Value {
    let Value::Array(rows) = value else { return value };
    let members = rows.into_iter().flat_map(|row| match flat(row) {
        Value::Array(members) => members,
        member => vec![member],
    });
    members.collect()
}

impl Display for Assignments {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return out.write_str("true");
        }
        joined(out, &self.0, |out, (name, value)| write!(out, "{name} = {}", Text(value)))
    }
}

fn joined<T>(
    out: &mut fmt::Formatter<'_>,
    parts: impl IntoIterator<Item = T>,
    write: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (place, part) in parts.into_iter().enumerate() {
        if place > 0 {
            out.write_str(", ")?;
        }
        write(out, part)?;
    }
    Ok(())
}

/// A value as a MiniZinc model would write it.
struct Text<'v>(&'v Value);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Null => out.write_str("<>"),
            Value::Number(number) => number.fmt(out),
            Value::Array(members) => {
                out.write_str("[")?;
                joined(out, members, |out, member| Text(member).fmt(out))?;
                out.write_str("]")
            }
            Value::Object(fields) => write_object(out, fields),
            plain => plain.fmt(out),
        }
    }
}

/// Writes a set, a value of an enum, or a record.
fn write_object(out: &mut fmt::Formatter<'_>, fields: &Map<String, Value>) -> fmt::Result {
    match ["set", "e", "c", "i"].map(|key| fields.get(key)) {
        [Some(Value::Array(members)), ..] => {
            out.write_str("{")?;
            joined(out, members, write_range)?;
            out.write_str("}")
        }
        [_, Some(inner), Some(Value::String(constructor)), _] => match inner {
            Value::String(name) => write!(out, "{constructor}({name})"),
            _ => write!(out, "{constructor}({})", Text(inner)),
        },
        [_, Some(Value::String(kind)), _, Some(index)] => write!(out, "to_enum({kind}, {index})"),
        [_, Some(Value::String(name)), ..] if fields.len() == 1 => out.write_str(name),
        _ => {
            out.write_str("(")?;
            joined(out, fields, |out, (name, value)| write!(out, "{name}: {}", Text(value)))?;
            out.write_str(")")
        }
    }
}

/// Writes one member of a set, or a range of them.
fn write_range(out: &mut fmt::Formatter<'_>, range: &Value) -> fmt::Result {
    let Some([lo, hi]) = range.as_array().map(Vec::as_slice) else { return Text(range).fmt(out) };
    match lo.as_i64().zip(hi.as_i64()) {
        Some((lo, hi)) => joined(out, lo..=hi, |out, value| value.fmt(out)),
        None => write!(out, "{}..{}", Text(lo), Text(hi)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_print_as_minizinc_writes_them() {
        let json = r#"{"x": [[1, 2], [3, 4]], "X": true, "o": null, "s": {"set": [[1, 3], 7]},
            "c": [{"e": "red"}, {"c": "Node", "e": 2}, {"e": "Id", "i": 1}], "r": {"c": 2, "e": 1}}"#;
        assert_eq!(
            Assignments::new(serde_json::from_str(json).unwrap()).to_string(),
            "X = [1, 2, 3, 4], X_2 = true, O = <>, S = {1, 2, 3, 7}, \
             C = [red, Node(2), to_enum(Id, 1)], R = (c: 2, e: 1)"
        );
    }
}
