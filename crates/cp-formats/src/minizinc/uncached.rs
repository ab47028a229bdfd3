//! Turning off common subexpression elimination, by annotating functions with `no_cse`.

use super::syntax::{self, Declaration};

/// The text, with each call of the `chosen` functions flattened afresh.
///
/// Those that give a parameter keep their cache.
pub(super) fn calls(text: &str, chosen: impl Fn(&Declaration<'_, '_>) -> bool) -> String {
    let tokens = syntax::tokens(text);
    let varies = |one: &Declaration<'_, '_>| {
        one.kind.iter().any(|word| matches!(*word, "var" | "any" | "predicate"))
    };
    let declared = syntax::items(&tokens).filter_map(Declaration::of);
    let ends = declared
        .filter(|one| varies(one) && chosen(one))
        .filter_map(|one| one.closing_parenthesis());
    syntax::edited(text, ends.map(|end| (end, format!("{end}::no_cse "))))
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
    let tokens = syntax::tokens(&text);
    let declared = syntax::items(&tokens).filter_map(Declaration::of);
    let defined = declared.filter(|one| is_chosen(one) && !one.definition.is_empty());
    let bodies = defined.map(|one| syntax::span(&text, one.definition));
    syntax::edited(&text, bodies.map(|body| (body, format!("tallyfd_marked({body})"))))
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
