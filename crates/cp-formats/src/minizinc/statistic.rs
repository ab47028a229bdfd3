//! An expression in MiniZinc's syntax, as an expression of the flattened model.
//!
//! It gets uncounted variables and constrains nothing, so the count stays as it is.

use super::Result;
use super::syntax;
use crate::LoadError;
use cp_core::{Expr, Model};

/// The items that add the expression at `place` to a model.
pub(super) fn items(place: usize, expression: &str) -> Result<String> {
    Ok(format!(
        "include \"tallyfd_statistic.mzn\"; \
         constraint tallyfd_defined({place}, tallyfd_evaluated({place}, {}));",
        enclosed(expression)?
    ))
}

/// The expression in brackets. It starts in the first column, for the sake of MiniZinc's messages.
pub(super) fn enclosed(expression: &str) -> Result<String> {
    let text = format!("(\n{expression}\n)");
    if !syntax::is_enclosed(&syntax::tokens(&text)) {
        return Err(LoadError::Input(format!("{expression:?} is not one expression")));
    }
    Ok(text)
}

/// The FlatZinc with a named variable in the place of each of our constraints, if it has any.
pub(super) fn declare(fzn: &str) -> Option<String> {
    fzn.find("\nconstraint tallyfd_defined(")?;
    let declared = |line: &str| {
        let (name, arguments) = line.strip_prefix("constraint tallyfd_")?.split_once('(')?;
        let (place, rest) = arguments.split_once(',')?;
        let kind = match name {
            "defined" if rest.starts_with("true)") => return Some(String::new()),
            "defined" => "bool",
            "value" => "int",
            _ => return None,
        };
        let name = format!("tallyfd_{name}{place}");
        Some(format!("var {kind}: {name}; constraint {kind}_eq({name},{rest}"))
    };
    let lines = fzn.lines().map(|line| declared(line).unwrap_or_else(|| line.to_owned()));
    Some(lines.collect::<Vec<_>>().join("\n"))
}

/// The expression at `place` in a model that was [declared](declare) so. Where it is undefined, it
/// divides by 0.
pub(super) fn find(model: &Model, place: usize) -> Expr {
    let named = |name: String| model.variables().find(|&var| model.name(var) == Some(&name));
    // It has no value if it is never defined, or if MiniZinc found that there is no solution.
    let value = named(format!("Tallyfd_value{place}")).map_or(0.into(), Expr::from);
    match named(format!("Tallyfd_defined{place}")) {
        Some(is_defined) => value / is_defined,
        None => value,
    }
}

#[cfg(test)]
mod tests {
    use crate::minizinc::{Request, version};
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
        let load = |text| Request::new(model).expression("i").expression(text).load(&Cancel::new());
        for (text, counts) in [
            ("sum(a) % of both", [0, 0, 4, 8]),
            ("a[i]", [0, 4, 4, 0]),
            ("3 div i", [0, 8, 0, 4]),
            ("a[7]", [0, 0, 0, 0]),
            ("i > 0", [4, 12, 0, 0]),
            ("h", [0, 16, 16, 0]),
        ] {
            let flattened = load(text).unwrap();
            let statistic = &flattened.expressions()[1];
            assert_eq!(flattened.model().count().unwrap(), 16, "{text}");
            for (value, count) in (0..).zip(counts) {
                let mut model = flattened.model().clone();
                model.post(statistic.clone().eq(value));
                assert_eq!(model.count().unwrap(), count, "{text} = {value}");
            }
        }
        for text in ["", "1)); constraint ((false", "1 /*", "a", "nobody"] {
            assert!(load(text).is_err(), "{text}");
        }
    }
}
