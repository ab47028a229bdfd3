//! Turning off common subexpression elimination, by annotating functions with `no_cse`.

use super::syntax::{self, Declaration};

/// The text, with each call of the `chosen` functions flattened afresh.
///
/// Those that give a parameter keep their cache.
pub(super) fn calls(text: &str, chosen: impl Fn(&Declaration<'_, '_>) -> bool) -> String {
    let tokens = syntax::tokens(text);
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for declared in syntax::items(&tokens).filter_map(Declaration::of) {
        let varies = declared.kind.iter().any(|word| matches!(*word, "var" | "any" | "predicate"));
        if varies
            && chosen(&declared)
            && let Some(closing) = declared.closing_parenthesis()
        {
            let end = closing.as_ptr().addr() - text.as_ptr().addr() + 1;
            edited.extend([&text[copied..end], "::no_cse "]);
            copied = end;
        }
    }
    edited + &text[copied..]
}

/// The text, with each use of an operator on options leaving a constraint behind, even if the same
/// operands have met before. It needs `cures/marked.mzn`.
pub(super) fn marked_operators(text: &str) -> String {
    const OPERATORS: [&str; 8] = ["<", "<=", ">", ">=", r"/\", r"\/", "<->", "xor"];
    let is_chosen = |one: &Declaration<'_, '_>| {
        OPERATORS.contains(&one.name)
            && one.kind.contains(&"var")
            && one.annotations.contains(&"opt")
    };
    let text = calls(text, is_chosen);
    let (tokens, place) =
        (syntax::tokens(&text), |token: &str| token.as_ptr().addr() - text.as_ptr().addr());
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for declared in syntax::items(&tokens).filter_map(Declaration::of).filter(is_chosen) {
        if let (Some(first), Some(last)) = (declared.definition.first(), declared.definition.last())
        {
            let (start, end) = (place(first), place(last) + last.len());
            edited.extend([&text[copied..start], "tallyfd_marked(", &text[start..end], ")"]);
            copied = end;
        }
    }
    edited + &text[copied..]
}

/// Whether a function of the user's means the same, and takes about as long, without its cache.
///
/// Calls share a local variable only through the cache, and a recursion may need it to end soon.
pub(super) fn is_harmless(function: &Declaration<'_, '_>) -> bool {
    let Declaration { name, kind, definition, .. } = function;
    let has_locals = definition.contains(&"let") || definition.contains(&"_");
    !definition.contains(name) && (*kind == ["predicate"] || !has_locals)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_functions_of_variables_are_annotated() {
        let text = "predicate p(var (1..2): x) = x = 1; int: f(int: n) = n; var int: y;
            function var int: 'div'(var int: x) :: promise_total;";
        let expected = text.replace("x) ", "x)::no_cse  ");
        assert_eq!(super::calls(text, |_| true), expected);
    }
}
