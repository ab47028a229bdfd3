//! Writing JSON objects member by member, so that a long list can be printed as it is found.

use cp_models::Value;
use serde::Serialize;
use std::fmt::{self, Display, Write};

/// The members of an object, in the order added. It prints with its braces.
#[derive(Default)]
pub(crate) struct Object(String);

fn encode(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("the value is plain data")
}

impl Object {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(self, key: &str, value: impl Serialize) -> Self {
        self.with_json(key, encode(value))
    }

    /// Adds a member whose value prints as JSON.
    pub(crate) fn with_json(mut self, key: &str, json: impl Display) -> Self {
        let comma = if self.0.is_empty() { "" } else { ", " };
        let _ = write!(self.0, "{comma}{}: {json}", encode(key));
        self
    }

    /// The members without the braces.
    pub(crate) fn members(&self) -> &str {
        &self.0
    }

    pub(crate) fn line(&self) -> String {
        format!("{self}\n")
    }
}

impl Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{{{}}}", self.0)
    }
}

/// An array of things that print as JSON.
pub(crate) fn array(items: impl IntoIterator<Item: Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("[{}]", items.join(","))
}

/// A built-in model's value. Decimals keep their digits, which a float would round.
pub(crate) fn value(value: &Value) -> String {
    match value {
        Value::Integer(_) | Value::Decimal(_) => value.to_string(),
        Value::List(items) => array(items.iter().map(self::value)),
        Value::Name(name) => encode(name),
        _ => encode(value.to_string()),
    }
}

/// A Prolog term. Integers and lists of them are JSON as they stand, and any other term is a string.
pub(crate) fn term(term: String) -> String {
    let is_numeric = term.chars().all(|c| c.is_ascii_digit() || "-[], ".contains(c));
    if is_numeric && serde_json::from_str::<serde::de::IgnoredAny>(&term).is_ok() {
        return term.replace(' ', "");
    }
    serde_json::Value::from(term).to_string()
}
