//! Keeping `a[i] in S` false where `a[i]` is undefined.
//!
//! If `S` holds every value of its left operand, MiniZinc takes `in` or `subset` for true, and
//! forgets that the operand may be undefined. It does not forget that of a variable in a `let`.

use super::syntax::{self, Direction};
use std::collections::HashSet;

pub(super) const OPENING: &str = "let {any: tallyfd_left = ";
const MIDDLE: &str = "} in tallyfd_left";

const OPERATORS: [&str; 4] = ["in", "subset", "∈", "⊆"];

/// What may stand on either side of a whole `A in B`.
const BOUNDARIES: &str = r"( ) [ ] { } , ; | : = == != < > <= >= /\ \/ -> <- <-> ≠ ≤ ≥ ∧ ∨ → ← ↔
    xor if then elseif else endif where in constraint minimize maximize";

/// The names in a model that may stand for variables.
pub(super) struct Variables<'t> {
    names: HashSet<&'t str>,
    /// A type's alias or a tuple may hide a `var`, so every name may then be one.
    is_any: bool,
}

impl<'t> Variables<'t> {
    pub(super) fn of(tokens: &[&'t str]) -> Self {
        let declared = (0..tokens.len()).filter(|&at| matches!(tokens[at], "var" | "any"));
        let names = declared.filter_map(|at| syntax::split(&tokens[at..], ":")?[1].first());
        let is_any = tokens.iter().any(|token| matches!(*token, "type" | "tuple"));
        let mut variables = Self { names: names.copied().collect(), is_any };
        // A generator over variables, as in `x, y in xs`, gives variables.
        for at in (0..tokens.len()).filter(|&at| matches!(tokens[at], "in" | "=")) {
            let range = operand(&tokens[at + 1..], Direction::Forwards);
            if variables.are_in(range) && !range[0].starts_with("index_set") {
                let names = tokens[..at].rchunks_exact(2);
                let listed = names.clone().take_while(|two| two[0] == ",").count();
                let names = names.take(listed + 1).map(|two| two[1]);
                variables.names.extend(names.filter(|name| syntax::is_word(name)));
            }
        }
        variables
    }

    pub(super) fn are_in(&self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.is_any || self.names.contains(token))
    }

    /// Whether a variable may decide if the operand is defined, as in `a[x]` but not in `x[i]`.
    fn may_undefine(&self, operand: &[&str]) -> bool {
        (1..operand.len()).any(|at| match operand[at] {
            "[" | "div" | "mod" => self.are_in(&operand[at..]),
            "(" | "^" | "let" => self.are_in(operand),
            _ => false,
        })
    }
}

/// The first tokens, or the last, that make an operand of `in`.
fn operand<'a, 't>(tokens: &'a [&'t str], direction: Direction) -> &'a [&'t str] {
    syntax::run(tokens, direction, |token| {
        matches!(token, "+" | "-" | "*" | "/" | "^" | "." | "~" | "∪" | "∩")
            || syntax::is_word(token) && token != "let" && !is_boundary(token)
    })
}

fn is_boundary(token: &str) -> bool {
    BOUNDARIES.split_whitespace().any(|boundary| boundary == token)
}

/// The two operands of each `in` and `subset` whose left one may be undefined.
pub(super) fn doubtful<'a, 't>(
    tokens: &'a [&'t str],
    variables: &Variables<'_>,
) -> impl Iterator<Item = [&'a [&'t str]; 2]> {
    (0..tokens.len()).filter(|&at| OPERATORS.contains(&tokens[at])).filter_map(move |at| {
        let left = operand(&tokens[..at], Direction::Backwards);
        let right = operand(&tokens[at + 1..], Direction::Forwards);
        let (before, after) = (&tokens[..at - left.len()], &tokens[at + 1 + right.len()..]);
        let is_named = matches!(before, [.., "::", name] if name.ends_with('"'));
        let is_whole = (is_named || before.last().is_some_and(|token| is_boundary(token)))
            && after.first().is_none_or(|token| is_boundary(token));
        (is_whole && !right.is_empty() && variables.may_undefine(left)).then_some([left, right])
    })
}

/// The text with each [doubtful] `A in B` as `(let {any: x = A} in x in B)`.
pub(super) fn wrap(text: &str, variables: &Variables<'_>) -> String {
    let (tokens, mut insertions) = (syntax::tokens(text), Vec::new());
    for operands in doubtful(&tokens, variables) {
        let [left, right] = operands.map(|operand| syntax::span(text, operand));
        insertions.extend([
            (&left[..0], format!("({OPENING}")),
            (&left[left.len()..], MIDDLE.into()),
            (&right[right.len()..], ")".into()),
        ]);
    }
    syntax::edited(text, insertions)
}

/// Undoes [`wrap`] on an excerpt, but for its parentheses.
pub(super) fn unwrap(text: &str) -> String {
    text.replace(OPENING, "").replace(MIDDLE, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_operand_that_a_variable_may_undefine_is_wrapped() {
        for (constraint, expected) in [
            ("b <- a[x] + 1 in 1..n union S -> b", "b <- (a[x] + 1 in 1..n union S) -> b"),
            (r"b \/ -3 div x in {1, 2} \/ b", r"b \/ (-3 div x in {1, 2}) \/ b"),
            (":: \"c\" {a[x]} subset S", ":: \"c\" ({a[x]} subset S)"),
            ("let {int: k = 1} in a[x] in S", "let {int: k = 1} in (a[x] in S)"),
            ("forall(y, z in a)(a[y] in S)", "forall(y, z in a)((a[y] in S))"),
            ("if b then a[x] else 1 endif in S", "(if b then a[x] else 1 endif in S)"),
            ("forall(i in index_set(a))(a[i] in S)", ""),
            ("let {var int: k = a[x]} in k > 1", ""),
            ("x + 1 in S", ""),
        ] {
            let model =
                |constraint| format!("var 0..3: x; array[S] of var S: a; constraint {constraint};");
            let text = model(constraint);
            let wrapped = wrap(&text, &Variables::of(&syntax::tokens(&text)));
            assert_eq!(unwrap(&wrapped), if expected.is_empty() { text } else { model(expected) });
        }
    }
}
