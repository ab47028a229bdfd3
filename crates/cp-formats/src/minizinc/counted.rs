//! Making a count be over the variables that the user meant.
//!
//! Usually those are the output variables of the FlatZinc, but not in two cases. Where MiniZinc
//! can compute an output from other variables, it moves the definition to the `.ozn` file and
//! outputs the operands. And it overlooks a `_` that is not directly in an array literal. Such a
//! model is flattened again, with a constraint for each variable that says it is counted.

use super::Result;
use super::compiler::Compiler;
use super::syntax::{self, Declaration};
use crate::LoadError;
use serde::Deserialize;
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
        is_variable(declared)
            && !declared.is_annotated("no_output")
            && (has_anonymous(definition) || definition.iter().any(|word| functions.contains(word)))
    });
    variables.map(|variable| variable.name).collect()
}

fn is_variable(declared: &Declaration<'_, '_>) -> bool {
    !declared.is_function && declared.kind.iter().any(|word| matches!(*word, "var" | "any"))
}

/// The `_` of a generator, as in `_, j in 1..n`, is no variable.
fn has_anonymous(tokens: &[&str]) -> bool {
    let mut in_generator = false;
    tokens.iter().rev().any(|&token| {
        in_generator = token == "in"
            || in_generator && (token == "," || syntax::is_word(token) && token != "else");
        token == "_" && !in_generator
    })
}

/// What an `.ozn` file says of the solutions that it prints.
pub(super) struct Printed<'t> {
    /// The names in its output item.
    pub(super) words: Vec<&'t str>,
    /// Whether it computes something, which different solutions of the FlatZinc may then share.
    pub(super) is_computed: bool,
}

impl<'t> Printed<'t> {
    pub(super) fn by(ozn: &'t str) -> Self {
        let tokens = syntax::tokens(ozn);
        let declared: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
        let varying =
            syntax::dependants(&declared, |one| !one.is_function && one.definition.is_empty());
        let outputs = syntax::items(&tokens).filter_map(|item| item.strip_prefix(&["output"]));
        let words = outputs.flatten().filter(|token| syntax::is_word(token));
        Self {
            words: words.map(|word| word.trim_matches('\'')).collect(),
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
    definition.iter().all(is_plain)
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

/// The type of an output, as `--model-interface-only` gives it.
#[derive(Deserialize)]
struct Type {
    #[serde(rename = "type")]
    base: String,
    #[serde(default)]
    dim: usize,
    #[serde(default)]
    set: bool,
    #[serde(default)]
    optional: bool,
}

/// Adds the constraints to the model. An output that cannot be counted is refused.
pub(super) fn declare(
    compiler: &mut Compiler<'_>,
    model: &[Declaration<'_, '_>],
    anonymous: &[&str],
) -> Result<()> {
    const FILE: &str = "counted.mzn";
    let mut text = String::from("include \"tallyfd_counted.mzn\";\n");
    for name in anonymous {
        let _ = writeln!(text, "any: '{ALIAS}{name}' :: output = '{name}';");
    }
    let file = compiler.write(FILE, &text)?;
    let outputs = compiler.add(file).outputs()?;
    for (output, kind) in &outputs {
        let output = output.trim_matches('\'');
        let name = output.strip_prefix(ALIAS).unwrap_or(output);
        let declared = model.iter().find(|one| !one.is_function && one.name == name);
        let is_late = declared.is_some_and(|one| one.is_annotated("output_only"));
        match Type::deserialize(kind)
            .ok()
            .filter(|_| !is_late)
            .and_then(|kind| kind.constraint(name))
        {
            Some(constraint) => text += &constraint,
            None if !is_late && declared.is_some_and(is_constant) => {}
            None => {
                return Err(LoadError::Input(format!("the values of `{name}` cannot be counted")));
            }
        }
    }
    compiler.write(FILE, &text).map(drop)
}

fn is_constant(declared: &Declaration<'_, '_>) -> bool {
    !is_variable(declared) && matches!(declared.kind.last(), Some(&("string" | "float" | "ann")))
}

impl Type {
    fn constraint(&self, name: &str) -> Option<String> {
        let Self { base, dim, .. } = self;
        let form = match (base.as_str(), self.set, self.optional) {
            ("int" | "bool", false, false) => "",
            ("int" | "bool", false, true) => "opt_",
            ("int", true, false) => "set_",
            _ => return None,
        };
        let mut dims = String::new();
        for at in 1..=*dim {
            let which = if *dim == 1 { String::new() } else { format!("_{at}of{dim}") };
            let _ = write!(dims, "tallyfd_numbers(index_set{which}('{name}')), ");
        }
        let members = if *dim == 0 { format!("['{name}']") } else { format!("array1d('{name}')") };
        let label = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        Some(format!(
            "constraint tallyfd_counted_{form}{base}(\"{label}\", [{dims}], {members});\n"
        ))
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
        for computed in ["x+y", "y div 2", "abs(y)", "y[1]", "[x,y][1]", "not y", "[i | i in y]"] {
            assert!(is_computed(computed), "{computed}");
        }
    }
}
