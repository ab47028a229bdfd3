//! An expression in MiniZinc's syntax, as an expression of the flattened model.
//!
//! It gets uncounted variables and constrains nothing, so the count stays as it is.

use super::compiler::Compiler;
use super::syntax;
use crate::failure::{Failure, Result};
use cp_core::{Expr, Model};

/// Adds the expression to the model that is being compiled.
pub(super) fn add(compiler: &mut Compiler<'_>, expression: &str) -> Result<()> {
    let call = format!("(\n{expression}\n)");
    if !syntax::is_enclosed(&syntax::tokens(&call)) {
        return Err(Failure::Input(format!("--by takes one expression, and not {expression:?}")));
    }
    // The expression starts in the first column, for the sake of MiniZinc's messages.
    let text = format!(
        "include \"tallyfd_statistic.mzn\"; constraint tallyfd_defined(tallyfd_evaluated{call});"
    );
    let file = compiler.write("by.mzn", &text)?;
    compiler.add(file);
    Ok(())
}

/// The FlatZinc with a named variable in the place of each of our constraints, if it has any.
pub(super) fn declare(fzn: &str) -> Option<String> {
    fzn.find("\nconstraint tallyfd_defined(")?;
    let lines = fzn.lines().map(|line| {
        let call = line.strip_prefix("constraint tallyfd_").and_then(|call| call.split_once('('));
        match call {
            Some(("defined", rest)) if rest.starts_with("true)") => String::new(),
            Some((name @ ("defined" | "value"), rest)) => {
                let kind = if name == "value" { "int" } else { "bool" };
                format!("var {kind}: tallyfd_{name}; constraint {kind}_eq(tallyfd_{name},{rest}")
            }
            _ => line.to_owned(),
        }
    });
    Some(lines.collect::<Vec<_>>().join("\n"))
}

/// The expression in a model that was [declared](declare) so. Where it is undefined, it divides by 0.
pub(crate) fn statistic(model: &Model) -> Expr {
    let named = |name| model.variables().find(|&var| model.name(var) == Some(name));
    // It has no value if it is never defined, or if MiniZinc found that there is no solution.
    let value = named("Tallyfd_value").map_or(0.into(), Expr::from);
    match named("Tallyfd_defined") {
        Some(is_defined) => value / is_defined,
        None => value,
    }
}

#[cfg(test)]
mod tests {
    use crate::minizinc::{Flattening, Request, flatten, statistic, version};
    use cp_core::Cancel;

    #[test]
    fn an_expression_splits_the_count_and_leaves_it_as_it_is() {
        if version() == "unknown" {
            return assert!(std::env::var_os("TALLYFD_REQUIRE_TOOLS").is_none());
        }
        let folder = tempfile::tempdir().unwrap();
        let model = &folder.path().join("m.mzn");
        let text = "var 0..3: i; array[1..2] of var 1..2: a; var 1..2: h :: no_output;
            var bool: b :: output = i > h - 9;";
        std::fs::write(model, text).unwrap();
        let request = |by| Request {
            model,
            data: &[],
            definitions: &[],
            flattening: Flattening::Current,
            decoded: false,
            classes: false,
            named: false,
            by: Some(by),
        };
        for (text, counts) in [
            ("sum(a) % of both", [0, 0, 4, 8]),
            ("a[i]", [0, 4, 4, 0]),
            ("3 div i", [0, 8, 0, 4]),
            ("a[7]", [0, 0, 0, 0]),
            ("i > 0", [4, 12, 0, 0]),
            ("h", [0, 16, 16, 0]),
        ] {
            let flattened = flatten(&request(text), &Cancel::new()).unwrap();
            let statistic = statistic(flattened.flatzinc.model());
            assert_eq!(flattened.flatzinc.model().count().unwrap(), 16, "{text}");
            for (value, count) in (0..).zip(counts) {
                let mut model = flattened.flatzinc.model().clone();
                model.post(statistic.clone().eq(value));
                assert_eq!(model.count().unwrap(), count, "{text} = {value}");
            }
        }
        for text in ["", "1)); constraint ((false", "1 /*", "a", "nobody"] {
            assert!(flatten(&request(text), &Cancel::new()).is_err(), "{text}");
        }
    }
}
