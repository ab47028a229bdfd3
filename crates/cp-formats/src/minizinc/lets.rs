//! Keeping a negation out of a `let` that has constraints.
//!
//! MiniZinc negates those constraints along with the body. It leaves a call's argument as it is.

use super::syntax::{self, Direction};

pub(super) const OPENING: &str = "tallyfd_apart(";

/// The function that [`wrap`] calls.
pub(super) const DEFINITION: &str = "function any $T: tallyfd_apart(any $T: x) = x;";

/// The tokens of each `let` that has a constraint and may be negated.
pub(super) fn negated<'a, 't>(tokens: &'a [&'t str]) -> impl Iterator<Item = &'a [&'t str]> {
    (0..tokens.len()).filter(|&at| tokens[at] == "let").filter_map(|at| {
        let [block, _] = syntax::split(&tokens[at + 1..], "}")?;
        let goes_on = |token: &str| {
            !matches!(token, "," | ";" | "|" | "then" | "elseif" | "else" | "where")
                && !token.starts_with(')')
        };
        let end = at + syntax::run(&tokens[at..], Direction::Forwards, goes_on).len();
        (block.contains(&"constraint") && is_negated(&tokens[..at], &tokens[end..]))
            .then(|| &tokens[at..end])
    })
}

/// Whether an operator may negate what stands between these tokens.
fn is_negated(before: &[&str], after: &[&str]) -> bool {
    let before = around(before, Direction::Backwards);
    let after = around(after, Direction::Forwards);
    let is_denial = |at: usize| match before[at..] {
        ["not", ..] => at == 0,
        ["(" | "if", "not", ..] | ["<-" | "<->", ..] | ["=" | "==", "false", ..] => true,
        ["(", name, "not", ..] => syntax::is_word(name),
        _ => false,
    };
    (0..before.len()).any(is_denial)
        || (0..after.len())
            .any(|at| matches!(after[at..], ["->" | "<->", ..] | ["=" | "==", "false", ..]))
}

/// The tokens on the way out to the end of the item, without the brackets that are passed whole.
fn around<'t>(tokens: &[&'t str], direction: Direction) -> Vec<&'t str> {
    let mut depth = 0;
    let is_outside = |token: &&str| {
        let was = depth;
        depth = (depth + direction.step(token)).max(0);
        was == 0 && depth == 0
    };
    direction.walk(tokens).filter(is_outside).take_while(|&token| token != ";").collect()
}

/// The text with a call round each [negated] `let`.
pub(super) fn wrap(text: &str) -> String {
    let tokens = syntax::tokens(text);
    let lets = negated(&tokens).map(|tokens| syntax::span(text, tokens));
    let ends = lets.flat_map(|it| [(&it[..0], OPENING.into()), (&it[it.len()..], ")".into())]);
    syntax::edited(text, ends)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_let_that_may_be_negated_is_wrapped() {
        for (around, is_wrapped) in [
            ("not (#)", true),
            ("not exists(i in S)(#)", true),
            (r"(#) \/ b -> c", true),
            ("(#) = false", true),
            ("not b -> #", false),
            (r"forall(i in S where not c[i])(#) /\ (b -> c)", false),
            ("if not c then # else false endif", false),
        ] {
            let model = |inner: &str| format!("constraint {}; b -> c;", around.replace('#', inner));
            let plain = "let {constraint x > 1; int: k = 2} in x > k -> b";
            let expected = if is_wrapped { &format!("{OPENING}{plain})") } else { plain };
            assert_eq!(wrap(&model(plain)), model(expected));
        }
    }
}
