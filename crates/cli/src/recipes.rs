//! The models that a command line may name: the program's own, and the built-in ones.

use cp_models::{Argument, ArgumentKind, Recipe, registry};
use std::sync::OnceLock;

/// The grammar is derived, so it can be handed nothing, and finds them here.
static OWN: OnceLock<Vec<Recipe>> = OnceLock::new();

pub(crate) fn offer(own: &[Recipe]) {
    OWN.get_or_init(|| own.to_vec());
}

pub(crate) fn own() -> &'static [Recipe] {
    OWN.get().map_or(&[], Vec::as_slice)
}

/// The program's own come first. A built-in model that clashes with one of them is left out.
pub(crate) fn all() -> impl Iterator<Item = &'static Recipe> {
    let fits = |recipe: &&Recipe| own().iter().all(|own| clash(own, recipe).is_none());
    own().iter().chain(registry().iter().filter(fits))
}

pub(crate) fn is_built_in(recipe: &Recipe) -> bool {
    own().iter().all(|own| own.name != recipe.name)
}

pub(crate) fn is_option(argument: &Argument) -> bool {
    matches!(argument.kind, ArgumentKind::Flag | ArgumentKind::Named)
}

/// Why one command line cannot have both models. They share their options of the same name.
pub(crate) fn clash(first: &Recipe, second: &Recipe) -> Option<String> {
    if first.name == second.name {
        return Some(format!("two models are called {}", first.name));
    }
    let options = |recipe: &Recipe| recipe.arguments.iter().filter(|argument| is_option(argument));
    let differ = |one: &Argument, other: &Argument| {
        (one.name == other.name && one.kind != other.kind)
            || one.aliases.contains(&other.name)
            || other.aliases.contains(&one.name)
    };
    let option = options(first).find(|one| options(second).any(|other| differ(one, other)))?;
    Some(format!("{} and {} write --{} in different ways", first.name, second.name, option.name))
}
