//! The MODEL on a command line.
//!
//! The options of all built-in models are options of the command itself, so that they may stand
//! anywhere. Those that the chosen model lacks are refused afterwards.

use crate::prolog::Query;
use crate::recipes::{self, is_option};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint, value_parser};
use cp_models::{Argument, ArgumentKind, Recipe};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub(super) const HEADING: &str = "Model options";

#[derive(Clone)]
pub(crate) enum ModelChoice {
    BuiltIn { recipe: &'static Recipe, values: Vec<(&'static Argument, OsString)> },
    Text(PathBuf),
    Prolog(Query),
    FlatZinc(PathBuf),
    MiniZinc { model: PathBuf, data: Vec<PathBuf>, definitions: Vec<String> },
    Uai { network: PathBuf, evidence: Option<PathBuf> },
}

pub(super) fn recipe_called(word: &OsStr) -> Option<&'static Recipe> {
    recipes::all().find(|recipe| recipe.name == word || recipe.aliases.iter().any(|a| *a == word))
}

/// The options of all models, each once.
fn options() -> Vec<&'static Argument> {
    let mut options: Vec<_> =
        recipes::all().flat_map(|recipe| recipe.arguments).filter(|a| is_option(a)).collect();
    options.sort_by_key(|option| option.name);
    options.dedup_by_key(|option| option.name);
    options
}

pub(crate) fn has_extension(path: impl AsRef<Path>, wanted: &str) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Args for ModelChoice {
    fn augment_args(command: Command) -> Command {
        let word = |id: &'static str| {
            Arg::new(id)
                .value_parser(value_parser!(OsString))
                .value_hint(ValueHint::AnyPath)
                .allow_negative_numbers(true)
        };
        let options = options().into_iter().map(|option| {
            let arg = match option.kind {
                ArgumentKind::Flag => Arg::new(option.name).action(ArgAction::SetTrue),
                _ => word(option.name).value_name(option.value_name),
            };
            let hint =
                if option.value_name == "FILE" { ValueHint::FilePath } else { ValueHint::Unknown };
            arg.long(option.name)
                .aliases(option.aliases)
                .value_hint(hint)
                .help_heading(HEADING)
                .hide(true)
        });
        let definition = Arg::new("definition")
            .short('D')
            .value_name("TEXT")
            .action(ArgAction::Append)
            .help("Data for a MiniZinc model, as in -D 'n=8'")
            .help_heading(HEADING);
        let goal = Arg::new("goal")
            .long("goal")
            .value_name("GOAL")
            .allow_hyphen_values(true)
            .help("Run FILE.pl as a program, and take the answers of this goal: 'board(8, Qs)'")
            .help_heading(HEADING);
        command
            .arg(word("MODEL").required(true).help("A built-in model or a file: see below"))
            .arg(word("ARGUMENT").action(ArgAction::Append).help("What that model takes"))
            .args(options)
            .arg(definition)
            .arg(goal)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ModelChoice {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let words = ["MODEL", "ARGUMENT"].map(|id| matches.get_many::<OsString>(id));
        let words: Vec<_> =
            words.into_iter().flatten().flatten().map(OsString::as_os_str).collect();
        let given = options().into_iter().filter_map(|option| {
            let value = match option.kind {
                ArgumentKind::Flag => matches.get_flag(option.name).then(|| OsStr::new("")),
                _ => matches.get_one::<OsString>(option.name).map(OsString::as_os_str),
            };
            Some((option.name, value?))
        });
        let definitions = matches.get_many::<String>("definition").into_iter().flatten();
        choose(&words, given.collect(), definitions.cloned().collect())
            .and_then(|choice| with_goal(choice, matches.get_one("goal").cloned()))
            .map_err(|message| clap::Error::raw(ErrorKind::InvalidValue, message))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|choice| *self = choice)
    }
}

fn choose(
    words: &[&OsStr],
    options: Vec<(&str, &OsStr)>,
    definitions: Vec<String>,
) -> Result<ModelChoice, String> {
    let (first, rest) = words.split_first().ok_or("give a MODEL")?;
    let recipe = recipe_called(first);
    let minizinc = words.iter().position(|word| recipe.is_none() && has_extension(word, "mzn"));
    let is_file =
        *first == "-" || Path::new(first).extension().is_some() || Path::new(first).exists();
    if recipe.is_none() && !is_file {
        return Err(unknown_model(first));
    }
    if minizinc.is_none() && !definitions.is_empty() {
        return Err("-D gives data to a MiniZinc model, and MODEL is no .mzn file".into());
    }
    if let Some(recipe) = recipe {
        return built_in(recipe, rest, &options);
    }
    if let Some((option, _)) = options.first() {
        return Err(foreign_option(option, &first.to_string_lossy()));
    }
    if let Some(place) = minizinc {
        let mut data: Vec<_> = words.iter().map(PathBuf::from).collect();
        return Ok(ModelChoice::MiniZinc { model: data.remove(place), data, definitions });
    }
    if let Some(place) = words.iter().position(|word| has_extension(word, "uai")) {
        let mut others: Vec<_> = words.iter().map(PathBuf::from).collect();
        let network = others.remove(place);
        if others.len() > 1 {
            return Err("a .uai network takes one further file, its evidence".into());
        }
        return Ok(ModelChoice::Uai { network, evidence: others.pop() });
    }
    match rest {
        [extra, ..] => Err(format!(
            "unexpected argument '{}': only a .mzn or .uai model takes further files",
            extra.display()
        )),
        [] if has_extension(first, "fzn") => Ok(ModelChoice::FlatZinc(first.into())),
        [] if has_extension(first, "dzn") => {
            Err(format!("{} is MiniZinc data: give its .mzn model too", first.display()))
        }
        [] if has_extension(first, "evid") => {
            Err(format!("{} is evidence: give its .uai network too", first.display()))
        }
        [] => Ok(ModelChoice::Text(first.into())),
    }
}

fn with_goal(choice: ModelChoice, goal: Option<String>) -> Result<ModelChoice, String> {
    match (choice, goal) {
        (choice, None) => Ok(choice),
        (ModelChoice::Text(program), Some(goal)) if program != Path::new("-") => {
            Ok(ModelChoice::Prolog(Query { program, goal, setting: None }))
        }
        _ => Err("--goal runs a Prolog program, and MODEL is no .pl file".into()),
    }
}

fn built_in(
    recipe: &'static Recipe,
    words: &[&OsStr],
    options: &[(&str, &OsStr)],
) -> Result<ModelChoice, String> {
    let mut values = Vec::new();
    let mut words = words.iter();
    for argument in recipe.arguments {
        let most = match argument.kind {
            ArgumentKind::Positional => 1,
            ArgumentKind::Rest => usize::MAX,
            _ => 0,
        };
        values.extend(words.by_ref().take(most).map(|&word| (argument, word.to_owned())));
    }
    if let Some(extra) = words.next() {
        return Err(format!("unexpected argument '{}' after {}", extra.display(), recipe.name));
    }
    for &(name, value) in options {
        let argument = option_of(recipe, name).ok_or_else(|| foreign_option(name, recipe.name))?;
        values.push((argument, value.to_owned()));
    }
    Ok(ModelChoice::BuiltIn { recipe, values })
}

fn option_of(recipe: &Recipe, name: &str) -> Option<&'static Argument> {
    recipe.arguments.iter().find(|argument| argument.name == name && is_option(argument))
}

fn foreign_option(option: &str, model: &str) -> String {
    let owners = recipes::all().filter(|recipe| option_of(recipe, option).is_some());
    let owners: Vec<_> = owners.map(|recipe| recipe.name).collect();
    format!("--{option} is an option of {}, not of {model}", owners.join(" and "))
}

fn unknown_model(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let names: Vec<_> = recipes::all().map(|recipe| recipe.name).collect();
    let near =
        names.iter().find(|name| strsim::damerau_levenshtein(name, &word.to_lowercase()) <= 2);
    let advice = match near {
        Some(name) => format!("did you mean '{name}'?"),
        None => format!("the models are {}", names.join(", ")),
    };
    format!("'{word}' is neither a built-in model nor a file; {advice}")
}

impl ModelChoice {
    /// The model in these files, which may come in any order.
    pub(crate) fn of_files(files: &[PathBuf], goal: Option<String>) -> Result<Self, String> {
        let words: Vec<_> = files.iter().map(|file| file.as_os_str()).collect();
        with_goal(choose(&words, Vec::new(), Vec::new())?, goal)
    }

    /// The words that chose this model, shortened if they are many.
    pub(crate) fn about(&self) -> String {
        const LONGEST: usize = 200;
        let text = |word: &dyn AsRef<OsStr>| word.as_ref().to_string_lossy().into_owned();
        let words: Vec<String> = match self {
            Self::Text(path) | Self::FlatZinc(path) => vec![text(path)],
            Self::Prolog(query) => vec![text(&query.program), "--goal".into(), text(&query.goal)],
            Self::Uai { network, evidence } => {
                std::iter::once(network).chain(evidence).map(|path| text(path)).collect()
            }
            Self::BuiltIn { recipe, values } => {
                let values = values.iter().map(|(argument, value)| match argument.kind {
                    ArgumentKind::Flag => format!("--{}", argument.name),
                    ArgumentKind::Named => format!("--{} {}", argument.name, text(value)),
                    _ => text(value),
                });
                std::iter::once(recipe.name.into()).chain(values).collect()
            }
            Self::MiniZinc { model, data, definitions } => {
                let files = std::iter::once(model).chain(data).map(|path| text(path));
                files.chain(definitions.iter().map(|data| format!("-D {data}"))).collect()
            }
        };
        let about = words.join(" ");
        match about.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}...", &about[..end]),
            None => about,
        }
    }
}
