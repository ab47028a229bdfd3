//! Making a count be over the variables that the user meant.
//!
//! Usually those are the output variables of the FlatZinc, but not in two cases. Where MiniZinc
//! can compute an output from other variables, it moves the definition to the `.ozn` file and
//! outputs the operands. And it overlooks a `_` that is not directly in an array literal. Such a
//! model is flattened again, with a constraint for each variable that says it is counted.

use super::Result;
use super::compiler::Compiler;
use super::syntax::{self, Declaration};
use super::types::{Part, Type};
use crate::LoadError;
use std::collections::HashSet;
use std::fmt::Write;

/// What is put before the name of a variable with a `_`, to output it under a second name.
pub(super) const ALIAS: &str = "tallyfd_shown_";

/// The variables whose definitions hold a `_`, and that the model does not keep from the output.
pub(super) fn anonymous<'t>(model: &[Declaration<'_, 't>]) -> Vec<&'t str> {
    if model.iter().any(|declared| declared.is_annotated("add_to_output")) {
        return Vec::new();
    }
    let functions = model.iter().filter(|declared| declared.is_function);
    let functions = syntax::dependants(functions, |function| has_anonymous(function.definition));
    let variables = model.iter().filter(|declared| {
        let Declaration { definition, .. } = declared;
        !declared.is_function
            && !declared.is_annotated("no_output")
            && (has_anonymous(definition) || definition.iter().any(|word| functions.contains(word)))
    });
    variables.map(|variable| variable.name).collect()
}

/// Whether the model declares a variable, which MiniZinc drops if nothing uses it.
pub(super) fn has_variables(model: &[Declaration<'_, '_>]) -> bool {
    model.iter().any(|one| !one.is_function && one.kind.contains(&"var"))
}

/// Whether a declaration of an `.ozn` file takes its value from the solver.
pub(super) fn is_flat_output(declared: &Declaration<'_, '_>) -> bool {
    !declared.is_function && declared.definition.is_empty()
}

/// A `_` is no variable in a generator, as in `_, j in 1..n` and `_ = i + 1`, nor in a type, as in
/// `array[_] of int`.
fn has_anonymous(tokens: &[&str]) -> bool {
    let mut is_declared = false;
    (0..tokens.len()).rev().any(|at| {
        let token = tokens[at];
        is_declared = token == "in"
            || matches!(tokens[at..], ["_", "=", ..] | ["]", "of", ..])
            || is_declared && (token == "," || syntax::is_word(token) && token != "else");
        token == "_" && !is_declared
    })
}

/// What an `.ozn` file says of the solutions that it prints.
pub(super) struct Printed<'t> {
    /// The names in its output item.
    pub(super) words: Vec<&'t str>,
    /// Whether it computes something, which different solutions of the FlatZinc may then share.
    pub(super) is_computed: bool,
    /// Whether each name is that of an output of the FlatZinc, and none was fixed or merged.
    pub(super) is_direct: bool,
}

impl<'t> Printed<'t> {
    pub(super) fn by(ozn: &'t str) -> Self {
        let tokens = syntax::tokens(ozn);
        let declared: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
        let varying = syntax::dependants(&declared, is_flat_output);
        let outputs = syntax::items(&tokens).filter_map(|item| item.strip_prefix(&["output"]));
        let words = outputs.flatten().filter(|token| syntax::is_word(token));
        let words: Vec<_> = words.map(|word| word.trim_matches('\'')).collect();
        let defined: HashSet<_> = (declared.iter())
            .filter(|one| !one.is_function && !is_flat_output(one))
            .map(|one| one.name)
            .collect();
        Self {
            is_direct: !words.iter().any(|word| defined.contains(word)),
            words,
            is_computed: declared.iter().any(|one| {
                !one.is_function && varying.contains(one.name) && !only_regroups(one.definition)
            }),
        }
    }
}

/// Whether the definition is made of names, lists, and MiniZinc's encodings of sets and options.
fn only_regroups(definition: &[&str]) -> bool {
    let is_plain = |token: &&str| {
        syntax::is_word(token) || matches!(*token, "[" | "]" | "|" | "(" | ")" | "," | "." | ":")
    };
    // A lone full stop picks a field, and drops the others.
    let mut runs = definition.chunk_by(|first, second| first == second);
    definition.iter().all(is_plain)
        && !runs.any(|run| run == ["."])
        && definition.windows(2).all(|two| match *two {
            [name, "("] if syntax::is_word(name) => {
                name.starts_with("reverse_map")
                    || name.trim_matches(['d', '1', '2', '3', '4', '5', '6']) == "array"
            }
            [before, "["] => matches!(before, "(" | ","),
            [first, second] => !(syntax::is_word(first) && syntax::is_word(second)),
            _ => false,
        })
}

/// Adds the constraints to the model, whose first compilation wrote `ozn`. With `has_enums`, it also
/// asks for the names of their values. An output that cannot be counted is refused.
pub(super) fn declare(
    compiler: &mut Compiler<'_>,
    model: &[Declaration<'_, '_>],
    anonymous: &[&str],
    ozn: &str,
    has_enums: bool,
) -> Result<()> {
    let mut text =
        String::from("include \"tallyfd_counted.mzn\"; include \"tallyfd_names.mzn\";\n");
    for name in anonymous {
        let _ = writeln!(text, "any: '{ALIAS}{name}' :: output = '{name}';");
    }
    compiler.include("tallyfd_outputs", &text)?;
    let tokens = syntax::tokens(ozn);
    let printed: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
    let outputs = compiler.outputs()?;
    let (mut counted, mut uncounted) = (HashSet::new(), Vec::new());
    for (output, kind) in &outputs {
        let output = output.trim_matches('\'');
        let name = output.strip_prefix(ALIAS).unwrap_or(output);
        // It has no value until MiniZinc prints a solution.
        if Declaration::find(model, name).is_some_and(|one| one.is_annotated("output_only")) {
            uncounted.push(name);
            continue;
        }
        let kind = Type::of(kind, Declaration::find(&printed, name).map(|one| one.kind));
        let (parts, is_whole) = kind.parts(name);
        if parts.is_empty() && !is_whole {
            uncounted.push(name);
            continue;
        }
        counted.insert(name);
        for Part { label, form, index_sets, members } in parts {
            let arguments = format!("\"{label}\", {index_sets}, {members}");
            let _ = writeln!(text, "constraint tallyfd_counted_{form}({arguments});");
            if has_enums && matches!(form, "int" | "opt_int") {
                let arguments = format!("\"{label}\", enum_of({members})");
                let _ = writeln!(text, "constraint tallyfd_name_values({arguments});");
            }
        }
    }
    // An output that follows from the counted ones tells no more solutions apart.
    let others = printed.iter().filter(|one| !counted.contains(one.name));
    let free = syntax::dependants(others, is_flat_output);
    match uncounted.iter().find(|name| free.contains(*name) || anonymous.contains(name)) {
        Some(name) => Err(LoadError::Input(format!(
            "the values of `{name}` cannot be counted, since MiniZinc works them out only when it \
             prints a solution: declare it as an integer or Boolean `var` without `::output_only`, \
             or also output the variables that it is computed from"
        ))),
        None => compiler.include("tallyfd_outputs", &text),
    }
}

/// Puts our constraints first, if there are any. The reader names the variables when it meets another.
pub(super) fn hoist(fzn: &str) -> Option<String> {
    const OURS: &str = "constraint tallyfd_counted_";
    fzn.find(OURS)?;
    let (declarations, rest) = fzn.split_at(fzn.find("\nconstraint ").unwrap_or(0));
    let (ours, others): (Vec<_>, _) = rest.lines().partition(|line| line.starts_with(OURS));
    Some([vec![declarations], ours, others].concat().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_definition_that_could_merge_solutions_is_computed() {
        let is_computed = |definition| {
            let ozn = format!(
                "output [show(z)]; int: x; int: n = 1+2; int: y = x; int: z = {definition};"
            );
            Printed::by(&ozn).is_computed
        };
        for plain in ["y", "[y,1]", "n*2", "array2d(1..1,1..2,[x,y])", "reverse_map_var_opt(x,y)"] {
            assert!(!is_computed(plain), "{plain}");
        }
        for computed in
            ["x+y", "y div 2", "abs(y)", "y[1]", "[x,y][1]", "not y", "[i | i in y]", "y.1"]
        {
            assert!(is_computed(computed), "{computed}");
        }
    }
}
