//! Writes the kernel's program for a network and an order, by walking one path of the search
//! tree with expressions in place of values.

mod chain;
mod distinct;
mod domains;
mod graph;
mod layout;

use super::network::{Network, Rule};
use super::order::{Source, Turn};
use super::simd::{Op, Program};
use chain::{Chain, Paths, WideSum};
use distinct::FreeValues;
use domains::Domains;
use graph::Row;
use layout::Finish;

/// What the program does with solutions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Count,
    /// Passes on the index of each slot.
    List,
}

/// How hard all-different constraints work at each node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Foresight {
    /// A set of free values, which a variable consults when its turn comes.
    FreeSet,
    /// Every later domain is narrowed at once.
    Masks,
    /// Also, each value of a permutation must keep a place.
    Places,
}

/// The state of one rule on the path.
enum Progress<'a> {
    Distinct(FreeValues<'a>),
    Chain(Chain),
    WideSum(WideSum<'a>),
    Circuit(Paths<'a>),
}

/// `None` if a rule has too many states in this order, or the queues would be too large.
pub(super) fn emit(
    network: &Network,
    turns: &[Turn],
    foresight: Foresight,
    output: Output,
) -> Option<Program> {
    let count = network.slots.len();
    let (mut turn_of, mut sources) = (vec![0; count], vec![Source::Branch; count]);
    for (at, turn) in turns.iter().enumerate() {
        (turn_of[turn.slot], sources[turn.slot]) = (at, turn.source);
    }
    let mut domains = Domains::new(&network.slots, sources);
    if least_columns(network, turns, domains.root_levels) > layout::MAX_ROWS {
        return None;
    }
    let mut rules = Vec::new();
    for rule in &network.rules {
        let domains = &mut domains;
        rules.push(match rule {
            Rule::Distinct(distinct) => Progress::Distinct(FreeValues::new(
                distinct,
                foresight == Foresight::FreeSet,
                domains,
            )),
            Rule::Circuit(circuit) => Progress::Circuit(Paths::new(circuit, domains)),
            Rule::Sum(sum) if sum.bound > u8::MAX.into() => {
                Progress::WideSum(WideSum::new(sum, domains))
            }
            Rule::Sum(sum) => Progress::Chain(Chain::of_sum(sum, &turn_of, domains)),
            Rule::Fold(fold) => {
                let layers = fold.diagram(&network.slots, |slot| turn_of[slot])?.layers;
                Progress::Chain(Chain::of_diagram(layers, domains))
            }
        });
    }
    let (mut indexes, mut supports) = (vec![Row(0); count], vec![Vec::new(); count]);
    for &Turn { slot, source } in turns {
        if foresight == Foresight::Places && source == Source::Branch {
            for rule in &mut rules {
                if let Progress::Distinct(values) = rule {
                    values.check_places(slot, &mut domains);
                }
            }
        }
        indexes[slot] = assign(network, slot, &mut rules, &mut domains, &mut supports);
    }
    let mut graph = domains.graph;
    let finish = match output {
        Output::List => Finish::List(indexes.into_iter().map(|row| graph.here(row)).collect()),
        // A last level that checks nothing only counts the values of its variable.
        Output::Count => Finish::Tally(match graph.drop_idle_level() {
            Some(branch) => graph.apply(Op::Size { beyond: 0 }, &branch),
            None => graph.constant(1),
        }),
    };
    layout::lay_out(graph, &finish)
}

/// About the least that the queues' columns add up to, which is far quicker to find than the program.
/// A domain is carried from where it is first narrowed, and so is the state of a rule that is half read.
fn least_columns(network: &Network, turns: &[Turn], root_levels: usize) -> usize {
    let (mut level_of, mut level) = (vec![0; turns.len()], 1);
    for turn in turns {
        level += usize::from(turn.source == Source::Branch);
        level_of[turn.slot] = level;
    }
    let domain = |turn: &Turn| {
        let own = level_of[turn.slot];
        let narrowed = network.links[turn.slot].iter().map(|link| level_of[link.other]);
        let first = narrowed.fold(own, usize::min);
        own - if first <= root_levels { 0 } else { first }
    };
    let state = |rule: &Rule| {
        let mut levels: Vec<usize> = rule.scope().into_iter().map(|slot| level_of[slot]).collect();
        levels.sort_unstable();
        match (rule, &levels[..]) {
            (Rule::Sum(_) | Rule::Fold(_), [_, second, .., last_but_one, _]) => {
                last_but_one - second
            }
            _ => 0,
        }
    };
    let branching = turns.iter().filter(|turn| turn.source == Source::Branch);
    branching.map(domain).chain(network.rules.iter().map(state)).sum()
}

/// Gives the slot a value and tells every constraint on it. `supports` has an empty list for each
/// slot, and is left so.
fn assign(
    network: &Network,
    slot: usize,
    rules: &mut [Progress],
    domains: &mut Domains,
    supports: &mut [Vec<u64>],
) -> Row {
    for link in network.links[slot].iter().filter(|link| domains.index(link.other).is_none()) {
        supports[link.other].clone_from(&link.supports);
    }
    for &rule in &network.rules_of[slot] {
        if let Progress::Distinct(values) = &rules[rule] {
            values.prepare(slot, domains);
            values.add_masks(slot, supports, domains);
        }
    }
    let index = domains.assign(slot);
    for (other, sets) in supports.iter_mut().enumerate().filter(|(_, sets)| !sets.is_empty()) {
        domains.admit(other, &network.slots[slot].table(|at| sets[at]), index);
        sets.clear();
    }
    for &rule in &network.rules_of[slot] {
        match &mut rules[rule] {
            Progress::Distinct(values) => values.assigned(slot, index, domains),
            Progress::Chain(chain) => chain.advance(domains),
            Progress::WideSum(sum) => sum.assigned(slot, index, domains),
            Progress::Circuit(paths) => paths.assigned(slot, index, domains),
        }
    }
    index
}
