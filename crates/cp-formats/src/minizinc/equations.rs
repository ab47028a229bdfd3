//! Keeping an equation between two variables as a constraint.
//!
//! MiniZinc makes the two one variable, and leaves no trace of the constraint that asked for it.
//! As the argument of a call, the equation is reified and stays.

use super::syntax;

pub(super) const OPENING: &str = "tallyfd_equal(";

/// The functions that [`wrap`] calls.
pub(super) const DEFINITIONS: &str = "test tallyfd_equal(bool: b) = b;
    predicate tallyfd_equal(var bool: b) = b \\/ false;";

/// The text with a call round each equation such as `x[i] = y` or `a <-> b`.
pub(super) fn wrap(text: &str) -> String {
    let tokens = syntax::tokens(text);
    let lengths =
        (1..tokens.len()).filter_map(|at| Some((at, equation(tokens[at - 1], &tokens[at..])?)));
    let parts = lengths.map(|(at, length)| syntax::span(text, &tokens[at..at + length]));
    syntax::edited(text, parts.map(|part| (part, format!("{OPENING}{part})"))))
}

/// How many tokens the equation has that `tokens` start with, if it is a whole expression.
fn equation(before: &str, tokens: &[&str]) -> Option<usize> {
    let is_name = before.ends_with('"');
    if !is_name && !matches!(before, "constraint" | "(" | "/\\" | "then" | "else") {
        return None;
    }
    let left = reference(tokens)?;
    let length = left + 1 + reference(tokens.get(left + 1..)?)?;
    let after = tokens.get(length).copied().unwrap_or(";");
    let is_whole = match tokens[left] {
        "=" | "==" => true,
        "<->" => before != "/\\" && after != "/\\",
        _ => false,
    };
    let is_ended = matches!(after, ";" | ")" | "/\\" | "else" | "elseif" | "endif");
    (is_whole && is_ended).then_some(length)
}

/// How many tokens the name has that `tokens` start with, with any indices.
fn reference(tokens: &[&str]) -> Option<usize> {
    match tokens {
        [name, ..] if !name.starts_with(|first: char| first.is_alphabetic() || first == '\'') => {
            None
        }
        [_, "[", ..] => syntax::split(&tokens[1..], "]").map(|[indices, _]| indices.len() + 2),
        [_, ..] => Some(1),
        [] => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_equations_of_names_are_wrapped() {
        let text = r#"n = m; constraint :: "c" x[i + 1, (j)] = y /\ (a <-> b) /\ x = 1 /\ p <-> q;
            constraint forall(i in S where i = j)(if c then x = y else x = y + z endif)"#;
        let wrapped = wrap(text);
        let calls = wrapped.split(OPENING).skip(1).map(|rest| &rest[..5]);
        assert_eq!(Vec::from_iter(calls), ["x[i +", "a <->", "x = y"]);
        assert_eq!(syntax::without_calls(wrapped, OPENING), text);
    }
}
