//! The command line: which options each command takes. Doc comments here are the help text.

mod help;
mod model;
mod sequence;
mod values;

pub(crate) use help::{completions, fault_of_own_models, parse};
pub(crate) use model::{ModelChoice, has_extension};
pub(crate) use sequence::Sequence;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use cp_core::{Labeling, Method, Strategy};
use cp_output::log::Shard;
use std::path::PathBuf;
use std::time::Duration;
use values::SimdChoice;

/// What `--without` takes.
pub const METHODS: &[Method] = &[
    Method::Lanes,
    Method::Cache,
    Method::Components,
    Method::Symmetry,
    Method::Join,
    Method::Clique,
    Method::Permanent,
    Method::Lifted,
    Method::Cover,
    Method::Sweep,
    Method::Eliminate,
];
/// What `--only` takes.
pub const BIDDERS: &[Method] = &[
    Method::Lanes,
    Method::Cache,
    Method::Join,
    Method::Clique,
    Method::Permanent,
    Method::Lifted,
    Method::Cover,
    Method::Sweep,
    Method::Eliminate,
    Method::Search,
];
const STRATEGIES: &[Strategy] = &[Strategy::DepthFirst, Strategy::BestFirst, Strategy::Fifo];

/// Count, list, optimise and explain the solutions of a finite-domain constraint model
#[derive(Parser)]
#[command(name = "tallyfd", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print the exact number of solutions, or their total weight
    Count(Count),
    /// Print how many solutions have each value of each variable
    Marginals(Marginals),
    /// Print the expected value of an expression, or the chance of a comparison
    Mean(Mean),
    /// Print the first solution, several or all; with an objective, the proven optimum
    Solve(Solve),
    /// Print the posted constraints as CLP(FD) text
    Show(Show),
    /// Print a minimal set of constraints that cannot hold together
    Why(Common),
    /// Print random solutions, uniformly or in proportion to their weights, with replacement
    Sample(Sample),
    /// Draw the state-space tree
    Tree(Tree),
    /// Print the total of a count that ran in shards
    Merge(Merge),
    /// Work with MiniZinc
    #[command(subcommand)]
    Minizinc(Minizinc),
    /// Print a script that completes tallyfd's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub(crate) fn time_limit(&self) -> Option<Duration> {
        match self {
            Self::Count(Count { common, .. })
            | Self::Marginals(Marginals { common, .. })
            | Self::Mean(Mean { common, .. })
            | Self::Solve(Solve { common, .. })
            | Self::Show(Show { common, .. })
            | Self::Why(common)
            | Self::Sample(Sample { common, .. })
            | Self::Tree(Tree { common, .. }) => common.time_limit,
            Self::Merge(_) | Self::Minizinc(_) | Self::Completions { .. } => None,
        }
    }
}

// What every command that takes a MODEL takes.
#[derive(Args)]
pub(crate) struct Common {
    /// Add a constraint to the model, as in 'X #> 3'; may be repeated
    #[arg(long, value_name = "CONSTRAINT", allow_hyphen_values = true)]
    pub(crate) assume: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Report nodes, cache use, methods and time on standard error
    #[arg(long)]
    pub(crate) stats: bool,
    /// Stop after this long, with status 3: 30s, 10m, 1.5h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub(crate) time_limit: Option<Duration>,
    /// Use at most N threads; no result depends on it [default: every core]
    #[arg(long, value_name = "N", value_parser = values::threads)]
    pub(crate) threads: Option<usize>,
    /// The budget for layers, tables and waiting nodes: 512M, 2G [default: a third of the memory]
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    pub(crate) memory: Option<usize>,
    #[command(flatten)]
    pub(crate) model: ModelChoice,
}

// Which solutions are meant, and the methods that may find them.
#[derive(Args)]
pub(crate) struct Solving {
    /// Take only the optimal solutions
    #[arg(long)]
    pub(crate) optimal: bool,
    /// Compute in floating point, and print decimals of 12 digits
    #[arg(long)]
    pub(crate) float: bool,
    /// Switch counting methods off, to cross-check a result
    #[arg(long, value_name = "METHODS", value_delimiter = ',', value_parser = values::choice(METHODS))]
    pub(crate) without: Vec<Method>,
    /// Count by one method alone, or say why it cannot
    #[arg(long, value_name = "METHOD", value_parser = values::choice(BIDDERS))]
    pub(crate) only: Option<Method>,
    /// The vector instructions to use [default: auto]
    #[arg(long, value_name = "LEVEL")]
    pub(crate) simd: Option<SimdChoice>,
}

// In which order the search goes.
#[derive(Args)]
pub(crate) struct Order {
    /// Override the model's labeling options, as in ff,down. Variable: leftmost, ff, ffc, min,
    /// max, dom_wdeg, anti_ff, occurrence, max_regret, random_variable. Value: up, down, middle,
    /// median, random, random_value(SEED). Branching: step, enum, bisect
    #[arg(long, value_name = "OPTIONS")]
    pub(crate) labeling: Option<Labeling>,
    /// The node order of branch and bound [default: dfs]
    #[arg(long, value_name = "ORDER", value_parser = values::choice(STRATEGIES))]
    pub(crate) strategy: Option<Strategy>,
    /// The seed of random choices, which makes them repeatable
    #[arg(long, value_name = "S")]
    pub(crate) seed: Option<u64>,
}

#[derive(Args)]
pub(crate) struct Count {
    /// Count classes of solutions under the model's declared symmetries
    #[arg(long, conflicts_with_all = ["checkpoint", "shard", "estimate"])]
    pub(crate) unique: bool,
    /// Count the solutions for each value of an expression, as in 'sum(Xs)'; repeat it for a joint table
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["checkpoint", "shard", "estimate", "at_most"])]
    pub(crate) by: Vec<String>,
    /// Print the count, or K if there are more, and stop as soon as that is known
    #[arg(long, value_name = "K", conflicts_with_all = ["checkpoint", "shard", "estimate", "float"])]
    #[arg(value_parser = str::parse::<cp_core::Count>)]
    pub(crate) at_most: Option<cp_core::Count>,
    /// Divide each figure of --by by the total
    #[arg(long, requires = "by", conflicts_with = "unique")]
    pub(crate) shares: bool,
    /// Predict the count and its running time by sampling
    #[arg(long, conflicts_with_all = ["checkpoint", "shard", "float"])]
    pub(crate) estimate: bool,
    /// Count once for each value of a parameter, as in n=1..12, and print a line for each
    #[arg(long = "for", value_name = "NAME=A..B", conflicts_with_all = ["checkpoint", "shard"])]
    pub(crate) sequence: Option<Sequence>,
    /// Print the count in another program's format
    #[arg(long, conflicts_with_all = ["by", "at_most", "estimate", "sequence", "shard", "json"])]
    pub(crate) format: Option<CountFormat>,
    /// Record finished work in LOG, and resume from it
    #[arg(long, value_name = "LOG", value_hint = ValueHint::FilePath)]
    pub(crate) checkpoint: Option<PathBuf>,
    /// Do share I (from 1) of N, for `tallyfd merge` to add up; needs --checkpoint
    #[arg(long, value_name = "I/N", requires = "checkpoint")]
    pub(crate) shard: Option<Shard>,
    #[command(flatten)]
    pub(crate) solving: Solving,
    #[command(flatten)]
    pub(crate) order: Order,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum CountFormat {
    /// The lines of the Model Counting Competition
    Mcc,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum SolutionFormat {
    List,
    Board,
    Svg,
}

#[derive(Args)]
pub(crate) struct Marginals {
    /// Only these variables or arrays
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) of: Vec<String>,
    /// Divide each figure by the total
    #[arg(long)]
    pub(crate) shares: bool,
    /// List the counts, or draw their shares as a heat map
    #[arg(long, default_value = "list")]
    pub(crate) format: SolutionFormat,
    #[command(flatten)]
    pub(crate) solving: Solving,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
pub(crate) struct Mean {
    /// The expression, as in 'sum(Xs)' or 'X #> 3'
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub(crate) of: String,
    /// Print a line for each value of a parameter, as in n=1..12
    #[arg(long = "for", value_name = "NAME=A..B")]
    pub(crate) sequence: Option<Sequence>,
    #[command(flatten)]
    pub(crate) solving: Solving,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
pub(crate) struct Solve {
    /// Print a solution of the greatest weight, and then that weight
    #[arg(long, conflicts_with_all = ["all", "limit", "unique", "labeling"])]
    pub(crate) likeliest: bool,
    /// Print every solution, the best first if there is an objective
    #[arg(long, conflicts_with = "limit")]
    pub(crate) all: bool,
    /// Print at most K solutions
    #[arg(long, value_name = "K")]
    pub(crate) limit: Option<usize>,
    /// Print only the least member of each class under the model's declared symmetries
    #[arg(long)]
    pub(crate) unique: bool,
    /// How to draw a solution
    #[arg(long, default_value = "list")]
    pub(crate) format: SolutionFormat,
    #[command(flatten)]
    pub(crate) solving: Solving,
    #[command(flatten)]
    pub(crate) order: Order,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
pub(crate) struct Sample {
    /// Print K solutions
    #[arg(long, value_name = "K", default_value_t = 1)]
    pub(crate) limit: usize,
    /// The seed, which makes the solutions repeatable [default: a new one each time]
    #[arg(long, value_name = "S")]
    pub(crate) seed: Option<u64>,
    /// How to draw a solution
    #[arg(long, default_value = "list")]
    pub(crate) format: SolutionFormat,
    #[command(flatten)]
    pub(crate) solving: Solving,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
pub(crate) struct Show {
    /// Print the domains and the constraints that are left after propagation
    #[arg(long)]
    pub(crate) propagated: bool,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum TreeFormat {
    Text,
    Dot,
    Svg,
}

#[derive(Args)]
pub(crate) struct Tree {
    /// How to draw the tree
    #[arg(long, default_value = "text")]
    pub(crate) format: TreeFormat,
    /// Show backtracking with no propagation, as textbooks do
    #[arg(long)]
    pub(crate) plain: bool,
    /// Draw at most K nodes
    #[arg(long, value_name = "K", default_value_t = 500)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub(crate) limit: u32,
    #[command(flatten)]
    pub(crate) order: Order,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
pub(crate) struct Merge {
    /// The logs that `count --checkpoint` wrote, in any order
    #[arg(value_name = "LOG", required = true, value_hint = ValueHint::FilePath)]
    pub(crate) logs: Vec<PathBuf>,
    /// Print the total as a decimal of 12 digits
    #[arg(long)]
    pub(crate) float: bool,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Minizinc {
    /// Register tallyfd as a solver, for `minizinc --solver tallyfd`
    Install {
        /// The folder to install in [default: the user's solver folder]
        #[arg(long, value_hint = ValueHint::DirPath)]
        dir: Option<PathBuf>,
    },
}
