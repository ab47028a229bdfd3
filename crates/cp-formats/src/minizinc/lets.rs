//! Keeping the constraints of a `let` in their place.
//!
//! MiniZinc negates those constraints along with a Boolean body, but leaves an array's element as it
//! is. It also imposes them on the whole model if the `let` is the argument of `forall` or the like.

use super::membership::Variables;
use super::syntax::{self, Direction};

pub(super) const OPENING: &str = "tallyfd_apart(";

/// The function that [`wrap`] calls. With an `any` argument, a constant body loses its constraints.
pub(super) const DEFINITION: &str = "function var bool: tallyfd_apart(var bool: x) = [x][1];
    function var $T: tallyfd_apart(var $T: x) = x;
    function var opt $T: tallyfd_apart(var opt $T: x) = x;
    function array[$U] of any $T: tallyfd_apart(array[$U] of any $T: x) = x;";

/// The tokens from `let` to `in` of each `let` that has a constraint, with the place of the first.
fn heads<'a, 't>(tokens: &'a [&'t str]) -> impl Iterator<Item = (usize, &'a [&'t str])> {
    (0..tokens.len()).filter(|&at| tokens[at] == "let").filter_map(|at| {
        let [block, _] = syntax::split(&tokens[at + 1..], "}")?;
        let head = tokens.get(at..at + block.len() + 3)?;
        block.contains(&"constraint").then_some((at, head))
    })
}

/// Each quantifier whose argument is a `let` with a constraint: its name, the head, and the argument.
pub(super) fn quantified<'a, 't>(
    tokens: &'a [&'t str],
) -> impl Iterator<Item = [&'a [&'t str]; 3]> {
    heads(tokens).filter_map(|(at, head)| match tokens[..at] {
        [.., "forall" | "exists" | "xorall" | "iffall", "("] => {
            let argument = syntax::run(&tokens[at..], Direction::Forwards, |_| true);
            Some([&tokens[at - 2..at - 1], head, argument])
        }
        _ => None,
    })
}

/// The text with each [quantified] `forall(let {..} in A)` as `(let {..} in forall(A))`.
pub(super) fn hoist(text: &str) -> String {
    let (tokens, mut edits) = (syntax::tokens(text), Vec::new());
    for parts in quantified(&tokens) {
        let [name, head, argument] = parts.map(|tokens| syntax::span(text, tokens));
        edits.extend([
            (name, String::new()),
            (&head[head.len()..], format!(" {name}(")),
            (&argument[argument.len()..], ")".into()),
        ]);
    }
    syntax::edited(text, edits)
}

/// The tokens of each `let` that has a constraint and a variable, and may be negated.
pub(super) fn negated<'a, 't>(
    tokens: &'a [&'t str],
    variables: &Variables<'_>,
) -> impl Iterator<Item = &'a [&'t str]> {
    heads(tokens).filter_map(|(at, _)| {
        let goes_on = |token: &str| {
            !matches!(token, "," | ";" | "|" | "then" | "elseif" | "else" | "where")
                && !token.starts_with(')')
        };
        let whole = syntax::run(&tokens[at..], Direction::Forwards, goes_on);
        (variables.are_in(whole) && is_negated(&tokens[..at], &tokens[at + whole.len()..]))
            .then_some(whole)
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
pub(super) fn wrap(text: &str, variables: &Variables<'_>) -> String {
    let tokens = syntax::tokens(text);
    let lets = negated(&tokens, variables).map(|tokens| syntax::span(text, tokens));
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
            let variables = Variables::of(&["var", "int", ":", "x"]);
            assert_eq!(wrap(&model(plain), &variables), model(expected));
        }
    }
}
