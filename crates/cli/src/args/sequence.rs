//! `--for n=1..12`: one model for each value of a parameter.

use super::ModelChoice;
use crate::failure::Failure;
use cp_models::{Argument, ArgumentKind, Recipe};
use std::ops::RangeInclusive;
use std::str::FromStr;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sequence {
    name: String,
    pub(crate) values: RangeInclusive<i64>,
}

impl FromStr for Sequence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "write a name and a range of whole numbers, as in n=1..12";
        let (name, range) = text.split_once('=').ok_or(FORM)?;
        let name = name.trim();
        // The name is written into a model's data, where nothing else may come with it.
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            || !name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        {
            return Err(FORM.into());
        }
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let number = |text: &str| text.trim().parse::<i64>().map_err(|_| FORM);
        let (first, last) = (number(first)?, number(last.strip_prefix('=').unwrap_or(last))?);
        if first > last {
            return Err(format!("the range is empty: write {name}={last}..{first}"));
        }
        Ok(Self { name: name.into(), values: first..=last })
    }
}

impl Sequence {
    /// The model with the parameter set to `value`, or why it has no such parameter.
    pub(crate) fn set(&self, model: &ModelChoice, value: i64) -> Result<ModelChoice, String> {
        let (name, mut model) = (&self.name, model.clone());
        match &mut model {
            ModelChoice::MiniZinc { definitions, .. } => {
                definitions.push(format!("{name} = {value};"));
            }
            ModelChoice::BuiltIn { recipe, values } => {
                let argument = self.argument_of(recipe)?;
                if values.iter().any(|(given, _)| given.name == argument.name) {
                    return Err(format!("--for sets the {}, so give no other", argument.name));
                }
                values.push((argument, value.to_string().into()));
            }
            ModelChoice::Prolog(query) => query.setting = Some((name.clone(), value)),
            ModelChoice::Text(_) | ModelChoice::FlatZinc(_) | ModelChoice::Uai { .. } => {
                return Err(format!("--for sets a parameter, and {} has none", model.about()));
            }
        }
        Ok(model)
    }

    /// A number that a built-in model takes, by its name or by its letter in the help.
    fn argument_of(&self, recipe: &Recipe) -> Result<&'static Argument, String> {
        let numbers = recipe.arguments.iter().filter(|argument| {
            matches!(argument.kind, ArgumentKind::Named | ArgumentKind::Positional)
                && argument.value_name != "FILE"
        });
        let found = numbers.clone().find(|argument| {
            let mut spellings =
                argument.aliases.iter().chain([&argument.name, &argument.value_name]);
            spellings.any(|spelling| spelling.eq_ignore_ascii_case(&self.name))
        });
        found.ok_or_else(|| {
            let names: Vec<_> = numbers.map(|argument| argument.name).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(" and ") };
            format!("--for {}: {} has no such parameter; it has {names}", self.name, recipe.name)
        })
    }

    /// Says at which value a failure came.
    pub(crate) fn locate(&self, value: i64, failure: Failure) -> Failure {
        let name = &self.name;
        match failure {
            Failure::Input(cause) if cause.contains("multiple assignment") => {
                Failure::Input(format!(
                    "--for {name}={value}: {cause}\nDeclare `int: {name};`, and give it no value \
                     in the model or its data."
                ))
            }
            Failure::Input(cause) => Failure::Input(format!("--for {name}={value}: {cause}")),
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_and_a_range_are_read_and_nothing_else() {
        for (text, values) in
            [("n=1..12", 1..=12), (" n = -2 .. -1 ", -2..=-1), ("n=3", 3..=3), ("n=1..=2", 1..=2)]
        {
            assert_eq!(text.parse(), Ok(Sequence { name: "n".into(), values }));
        }
        for text in ["", "1..3", "=1..3", "n=", "n=3..1", "n=1..", "n=1.5", "n;m=1", "n=1..1e99"] {
            assert!(text.parse::<Sequence>().is_err(), "{text}");
        }
    }
}
