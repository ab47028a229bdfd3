//! Optional variables: counting an absent `var opt bool` once.
//!
//! MiniZinc flattens one to two output Booleans: whether it occurs, and its value. The value of an
//! absent one is left free, so it would count twice. Only the `.ozn` file tells of the pair. Fixing
//! the value could lose solutions, since other constraints may use it. So it stops being output,
//! and `value and occurs` is output in its place.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

/// The function that joins the two. Older releases add `_bool` to its name.
const PAIRING: &str = "reverse_map_var_opt";

/// The parameter by which a model leaves the value of an absent integer free as well.
pub(super) const ABSENT_ZERO: &str = "mzn_absent_zero";

/// The FlatZinc with an optional objective tied to its output, if it needs to be.
///
/// Where an optional output is the objective and cannot be absent, MiniZinc 2.6 prints it from
/// two new variables that nothing constrains.
pub(super) fn tie_objective(fzn: &str, ozn: &str) -> Option<String> {
    let (items, solve) = fzn.split_at(fzn.rfind("\nsolve")?);
    let objective = solve.trim_end().strip_suffix(';')?.rsplit(' ').next()?;
    let (_, call) = ozn.split_once(&format!("\nint: {objective} = {PAIRING}_int"))?;
    let (occurs, value, _) = arguments(call)?;
    // The `.ozn` file may itself compute one from the other.
    let ties = [("bool", occurs, "true"), ("int", value, objective)].into_iter();
    let ties = ties.filter(|(kind, name, _)| ozn.contains(&format!("\n{kind}: {name};")));
    let ties = ties.map(|(kind, name, value)| format!("\nconstraint {kind}_eq({name},{value});"));
    Some(format!("{items}{}{solve}", ties.collect::<String>()))
}

fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(in_name)
}

/// Each Boolean that matters only as the value of optional ones, with when those occur.
fn optional_values(ozn: &str) -> BTreeMap<&str, Vec<&str>> {
    let (mut flat, mut aliases) = (HashSet::new(), HashMap::new());
    let (mut pairs, mut shown) = (Vec::new(), Vec::new());
    for line in ozn.lines() {
        let declared = line.strip_prefix("bool: ").and_then(|rest| rest.strip_suffix(';'));
        match declared.map(|rest| rest.split_once(" = ").ok_or(rest)) {
            Some(Err(name)) => _ = flat.insert(name),
            Some(Ok((name, value))) if is_name(value) => _ = aliases.insert(name, value),
            _ => {
                for (at, mut part) in line.split(PAIRING).enumerate() {
                    if let Some((occurs, value, rest)) = arguments(part).filter(|_| at > 0) {
                        pairs.push((occurs, value));
                        shown.push(occurs);
                        part = rest;
                    }
                    shown.extend(part.split(|c| !in_name(c)));
                }
            }
        }
    }
    let resolve = |name| {
        let chain = std::iter::successors(Some(name), |name| aliases.get(name).copied());
        chain.take(aliases.len() + 1).last().unwrap_or(name)
    };
    shown.into_iter().for_each(|name| _ = flat.remove(resolve(name)));
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for (occurs, value) in pairs.into_iter().filter(|pair| flat.contains(resolve(pair.1))) {
        values.entry(resolve(value)).or_default().push(resolve(occurs));
    }
    values
}

/// The two names of `(a,b)`, and what follows.
fn arguments(text: &str) -> Option<(&str, &str, &str)> {
    let (inside, rest) = text.trim_start_matches("_bool").strip_prefix('(')?.split_once(')')?;
    let (first, second) = inside.split_once(',')?;
    let (first, second) = (first.trim(), second.trim());
    (is_name(first) && is_name(second)).then_some((first, second, rest))
}

/// The FlatZinc and the output specification rewritten, if they need to be.
pub(super) fn count_absent_once(fzn: &str, ozn: &str) -> Option<(String, String)> {
    let values = ozn.contains(PAIRING).then(|| optional_values(ozn));
    let values = values.filter(|values| !values.is_empty())?;
    let (items, solve) = fzn.split_at(fzn.rfind("\nsolve")?);
    let declares = |line: &str, start: &str| {
        let name = line.strip_prefix(start)?.split(|c| !in_name(c)).next()?;
        values.get_key_value(name).map(|(&name, _)| name)
    };
    let (mut fzn, mut specification) = (String::new(), String::new());
    for line in items.lines() {
        let _ = match declares(line, "var bool: ") {
            Some(_) => writeln!(fzn, "{}", line.replace("output_var", "var_is_introduced")),
            None => writeln!(fzn, "{line}"),
        };
    }
    for (value, occurs) in &values {
        let _ = writeln!(
            fzn,
            "var bool: {value}shown_ :: output_var; var bool: {value}occurs_;\n\
             constraint array_bool_or([{}], {value}occurs_);\n\
             constraint bool_and({value}, {value}occurs_, {value}shown_);",
            occurs.join(",")
        );
    }
    for line in ozn.lines() {
        let _ = match declares(line, "bool: ") {
            Some(value) => {
                writeln!(specification, "bool: {value}shown_; bool: {value} = {value}shown_;")
            }
            None => writeln!(specification, "{line}"),
        };
    }
    Some((fzn + solve, specification))
}
