//! Parsing the command line, and what is said when it asks for help or is wrong.

use super::model::{HEADING, recipe_called};
use super::{Arguments, Command};
use crate::recipes::{self, is_option};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};
use cp_models::{ArgumentKind, Recipe};
use std::ffi::OsString;

/// The first of each command's examples is in the general help too.
const EXAMPLES: &[&str] = &[
    "count queens 8",
    "count queens --colours 2 --board examples/board.txt",
    "count queens 4..10 --unique",
    "count colouring examples/petersen.col --for colours=1..5",
    "count examples/queens.pl --goal 'board(8, Qs)'",
    "count queens 8 --by 'abs(Q1 - Q8)'",
    "count queens 60 --at-most 2",
    "count queens 13 --estimate",
    "count queens 10 --checkpoint part1.log --shard 1/2",
    "count queens 10 --checkpoint part2.log --shard 2/2",
    "marginals queens 8 --format board",
    "marginals examples/send-more.pl",
    "mean queens 8 --of 'Q1 #< Q2' --assume 'Q8 #= 1'",
    "solve queens 4 --all",
    "solve queens 8 --format board",
    "solve queens 30 --labeling ff,middle --json",
    "show queens 2 --pairwise",
    "show queens --board examples/board.txt --propagated",
    "why queens 3",
    "sample queens 8 --limit 3 --seed 1",
    "tree queens 4 --plain",
    "tree queens 4 --format svg > tree.svg",
    "merge part1.log part2.log",
    "completions bash > tallyfd.bash",
];

const FILES: &[(&str, &str)] = &[
    ("FILE.pl", "One CLP(FD) goal (- is standard input), or with --goal a program for swipl"),
    ("FILE.cnf", "DIMACS CNF, with projection and weights; also FILE.dimacs, or -"),
    ("FILE.fzn", "FlatZinc"),
    ("FILE.mzn", "MiniZinc, with its .dzn files and -D, flattened by the minizinc on the PATH"),
    ("FILE.uai", "A Markov or Bayesian network, with its .evid file of evidence if there is one"),
];

const STATUSES: &str = "Exit status: 0 finished, even with no solution; 2 bad usage or input; \
    3 stopped early; 1 anything else.";

/// Reads the process's arguments. It exits if they are wrong or ask for help.
pub(crate) fn parse() -> Command {
    let words = crate::invocation::words();
    let read = |mut grammar: clap::Command| {
        let matches = grammar.try_get_matches_from_mut(&words)?;
        Arguments::from_arg_matches(&matches).map_err(|error| {
            let name = matches.subcommand_name().unwrap_or_default();
            error.format(&mut grammar.find_subcommand(name).unwrap_or(&grammar).clone())
        })
    };
    // The help is put together only when it may be shown.
    match read(Arguments::command()).or_else(|_| read(with_help(&words))) {
        Ok(arguments) => arguments.command,
        Err(error) => advised(error, &words).exit(),
    }
}

/// What the user calls this program.
fn program() -> String {
    let path = crate::invocation::words().into_iter().next().filter(|_| !recipes::own().is_empty());
    let stem = path.as_ref().and_then(|path| std::path::Path::new(path).file_stem());
    stem.map_or("tallyfd".into(), |stem| stem.to_string_lossy().into_owned())
}

/// Why the program's own models cannot be offered, if they cannot.
pub(crate) fn fault_of_own_models() -> Option<String> {
    let own = recipes::own();
    if let Some(clash) =
        cp_core::pairs(own.len()).find_map(|(a, b)| recipes::clash(&own[a], &own[b]))
    {
        return Some(clash);
    }
    let options = own.iter().flat_map(|recipe| recipe.arguments).filter(|a| is_option(a));
    let mut names = options.map(|option| option.name);
    names.find_map(|name| {
        let is_called = |arg: &&clap::Arg| arg.get_long() == Some(name) || arg.get_id() == name;
        let grammar = Arguments::command();
        let mut commands = grammar.get_subcommands();
        let is_taken =
            commands.any(|command| command.get_arguments().filter(is_called).count() > 1);
        (is_taken || name == "help")
            .then(|| format!("no model can have --{name}, which a command has"))
    })
}

fn takes_model(command: &clap::Command) -> bool {
    command.get_arguments().any(|argument| argument.get_id() == "MODEL")
}

fn examples<'a>(lines: impl Iterator<Item = &'a &'a str>) -> String {
    let lines: String = lines.map(|line| format!("\n  {} {line}", program())).collect();
    if lines.is_empty() { lines } else { format!("Examples:{lines}") }
}

fn examples_of(command: &str) -> impl Iterator<Item = &'static &'static str> {
    EXAMPLES.iter().filter(move |line| line.split(' ').next() == Some(command))
}

fn models() -> String {
    let built_in = recipes::all().map(|recipe| (recipe.name, recipe.about));
    let rows =
        built_in.chain(FILES.iter().copied()).map(|(name, about)| format!("  {name:12} {about}\n"));
    let rows: String = rows.collect();
    let first = recipes::all().next().map_or("", |recipe| recipe.name);
    format!(
        "Models:\n{rows}\nFor a model's own arguments, name it: {} count {first} --help",
        program()
    )
}

fn with_help(words: &[OsString]) -> clap::Command {
    let recipe = words.iter().skip(2).find_map(|word| recipe_called(word));
    let grammar = Arguments::command();
    let first_examples = grammar.get_subcommands().filter(|command| takes_model(command));
    let first_examples =
        first_examples.filter_map(|command| examples_of(command.get_name()).next());
    let general = format!("{}\n\n{}\n\n{STATUSES}", models(), examples(first_examples));
    grammar.after_help(general).mut_subcommands(|command| {
        let examples = examples(examples_of(command.get_name()));
        match recipe {
            _ if !takes_model(&command) => command.after_help(examples),
            None => command.after_help(format!("{}\n\n{examples}", models())),
            Some(recipe) => about_one_model(command, recipe),
        }
    })
}

/// The command, with help that speaks of this model alone.
fn about_one_model(mut command: clap::Command, recipe: &Recipe) -> clap::Command {
    let mut usage = format!("{} {} {} [OPTIONS]", program(), command.get_name(), recipe.name);
    command = command.mut_args(|arg| {
        let hidden = arg.is_positional() || arg.get_help_heading() == Some(HEADING);
        arg.hide(hidden)
    });
    for argument in recipe.arguments {
        if is_option(argument) {
            command = command.mut_arg(argument.name, |arg| arg.help(argument.help).hide(false));
        } else {
            let more = if argument.kind == ArgumentKind::Rest { "..." } else { "" };
            usage += &format!(" [{}]{more}", argument.value_name);
        }
    }
    let positional = recipe.arguments.iter().filter(|argument| !is_option(argument));
    let positional: String =
        positional.map(|a| format!("\n  {}  {}", a.value_name, a.help)).collect();
    let purpose = command.get_about().map(ToString::to_string).unwrap_or_default();
    command
        .about(format!("{purpose}\n\n{}: {}{positional}", recipe.name, recipe.about))
        .override_usage(usage)
        .after_help(examples(recipe.examples.iter()))
}

/// Says where a word belongs, if it is right but in the wrong place.
fn advised(error: clap::Error, words: &[OsString]) -> clap::Error {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let mut grammar = Arguments::command();
    let given = words.get(1).map(|word| word.to_string_lossy()).unwrap_or_default();
    let message = match error.kind() {
        ErrorKind::UnknownArgument => {
            let option = context(ContextKind::InvalidArg);
            let takes_it = |command: &&clap::Command| {
                command
                    .get_arguments()
                    .filter_map(|arg| arg.get_long())
                    .any(|long| option == format!("--{long}"))
            };
            let owners: Vec<_> =
                grammar.get_subcommands().filter(takes_it).map(|c| c.get_name()).collect();
            match grammar.find_subcommand(&*given) {
                _ if owners.is_empty() => return error,
                Some(_) => {
                    format!("{option} is no option of {given}; it is one of {}", owners.join(", "))
                }
                None => format!(
                    "{option} must come after the command: {} {} {option} ...",
                    program(),
                    owners[0]
                ),
            }
        }
        ErrorKind::InvalidSubcommand
            if recipe_called(given.as_ref().as_ref()).is_some() || given.contains('.') =>
        {
            format!("a command must come before the model: {} count {given} ...", program())
        }
        _ => return error,
    };
    grammar.build();
    match grammar.find_subcommand_mut(&*given) {
        Some(command) => command.error(error.kind(), message),
        None => grammar.error(error.kind(), message),
    }
}

/// A script that completes commands, options and the names of the built-in models.
pub(crate) fn completions(shell: clap_complete::Shell) -> String {
    let mut grammar = Arguments::command().mut_subcommands(|command| {
        if !takes_model(&command) {
            return command;
        }
        // A shell offers subcommands beside files, which is how a MODEL should complete.
        let models = recipes::all().map(|recipe| {
            let shared =
                command.get_arguments().filter(|arg| arg.get_help_heading() != Some(HEADING));
            let own = recipe.arguments.iter().filter_map(|argument| {
                let arg = command.get_arguments().find(|arg| arg.get_long() == Some(argument.name));
                Some(arg.filter(|_| is_option(argument))?.clone().help(argument.help).hide(false))
            });
            let shared = shared.filter(|arg| arg.get_id() != "MODEL").cloned();
            clap::Command::new(recipe.name).about(recipe.about).args(shared).args(own)
        });
        command.clone().subcommands(models).disable_help_subcommand(true)
    });
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar, program(), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
