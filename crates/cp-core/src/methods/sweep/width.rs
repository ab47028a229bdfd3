//! A rough measure of how many states each layer has, for judging orders before they are run.

use super::network::{Network, Rule, heaviest, unit};
use crate::base::costs::SWEEP_EDGE_NANOS;
use num_integer::Integer;

/// A pair's bits, as a share of those of its smaller variable. Counting pairs and not variables
/// tells a straight cut from a jagged one, whose variables do not constrain each other.
const PAIR_SHARE: f64 = 0.65;
/// A variable with so many options is taken to have this power of them left in a state.
const BRANCHING_POWER: f64 = 0.7;
/// How much wider a layer of sets of states is taken to be, and how much dearer.
const SET_WIDENING: f64 = 1.3;
const SET_COST: f64 = 16.0;
/// What one edge across the cut adds: whether it is taken, and where it leads.
const LINK_BITS: f64 = 1.35;

/// A rule with at most so many variables is also bounded by the values of those that have been read.
const MOST_LOCAL_TERMS: usize = 12;
/// The share of the fields' excess over that bound that still counts, to tell orders apart.
const EXCESS_SHARE: f64 = 0.1;

/// One variable's part in a rule.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) var: u32,
    /// The logarithm of the number of its options that the rule tells apart.
    bits: f64,
    pub(super) heaviest: u64,
    pub(super) unit: u64,
}

/// What the measure needs of a rule.
pub(super) struct Outline {
    pub(super) terms: Vec<Term>,
    /// The most bits that its field has.
    pub(super) bits: f64,
    /// For a sum: its upper bound and its slack.
    range: Option<(u64, Option<u64>)>,
    /// The node of a graph also has no more bits than its later variables can tell apart.
    is_node: bool,
}

impl Outline {
    pub(super) fn new(network: &Network, rule: &Rule) -> Self {
        let bits_of = |var: u32| (network.var(var).len() as f64).log2();
        let plain = |var| Term { var, bits: bits_of(var), heaviest: 0, unit: 0 };
        let bits = match rule {
            Rule::Sum(sum) => {
                let terms = sum.terms().map(|term| {
                    let (heaviest, unit) = (heaviest(term), unit(term));
                    let bits = ((term.len() as u64).min(heaviest / unit) as f64 + 1.0).log2();
                    Term { var: term[0].0.0, bits, heaviest, unit }
                });
                let shortfall = (sum.span() + sum.slack.unwrap_or(0)).saturating_sub(sum.most);
                let states = if sum.is_pool { sum.most } else { sum.most.min(shortfall) } + 1;
                let range = (!sum.is_pool).then_some((sum.most, sum.slack));
                return Self {
                    terms: terms.collect(),
                    bits: (states as f64).log2(),
                    range,
                    is_node: false,
                };
            }
            Rule::Pair([a, b], _) => PAIR_SHARE * bits_of(*a).min(bits_of(*b)),
            Rule::Table(vars, rows) => {
                let widest = vars.iter().map(|&var| bits_of(var)).fold(0.0, f64::max);
                (rows.len() as f64).log2().min(widest * (vars.len() / 2) as f64)
            }
            Rule::Machine(reader) => reader.bits,
            Rule::Before(..) => 0.0,
            // Its nodes speak for it.
            Rule::Graph(_) => {
                return Self { terms: Vec::new(), bits: 0.0, range: None, is_node: false };
            }
            Rule::Node(vars, bits) => {
                let terms =
                    vars.iter().map(|&var| Term { bits: LINK_BITS, ..plain(var) }).collect();
                return Self { terms, bits: *bits, range: None, is_node: true };
            }
        };
        Self {
            terms: rule.scope().into_iter().map(plain).collect(),
            bits,
            range: None,
            is_node: false,
        }
    }

    /// The position of each of its variables, ascending, and the field's bits after it.
    pub(super) fn timeline(&self, positions: &[u32]) -> Vec<(u32, f64)> {
        let mut terms: Vec<_> =
            self.terms.iter().map(|term| (positions[term.var as usize], *term)).collect();
        terms.sort_unstable_by_key(|term| term.0);
        // After each term: the span and the divisor of the later ones.
        let mut later = vec![(0, 0); terms.len()];
        for at in (1..terms.len()).rev().filter(|_| self.range.is_some()) {
            later[at - 1] =
                (later[at].0 + terms[at].1.heaviest, terms[at].1.unit.gcd(&later[at].1));
        }
        let (mut read, mut span, mut divisor, len) = (0.0, 0, 0, terms.len());
        let bits =
            terms.into_iter().zip(later).enumerate().map(|(at, ((position, term), later))| {
                read += term.bits;
                let mut bits = if at + 1 == len { 0.0 } else { self.bits.min(read) };
                if self.is_node {
                    bits = bits.min((len - at - 1) as f64 * LINK_BITS);
                }
                if let Some((most, slack)) = self.range {
                    (span, divisor) = (span + term.heaviest, term.unit.gcd(&divisor));
                    let range = most
                        .min(later.0 + slack.unwrap_or(0))
                        .saturating_sub(most.saturating_sub(span));
                    let step = if slack.unwrap_or(0) == 0 { divisor.max(later.1) } else { divisor };
                    bits = bits.min((range.div_ceil(step) as f64 + 1.0).log2());
                }
                (position, bits)
            });
        bits.collect()
    }
}

pub(super) fn positions(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&var, position)| positions[var as usize] = position);
    positions
}

/// The logarithm of the number of states after each variable, and the nanoseconds for the sweep.
/// `savings` is empty, or has the bits that sorting saves after each variable.
pub(super) fn measure(
    network: &Network,
    outlines: &[Outline],
    order: &[u32],
    savings: &[f64],
) -> (Vec<f64>, f64) {
    let (positions, mut widths) = (positions(order), vec![0.0; order.len()]);
    // How the local rules' fields change beyond their variables, and where each of those is last needed.
    let (mut excesses, mut ends) = (vec![0.0; order.len()], Vec::from_iter(0..order.len() as u32));
    for outline in outlines {
        let (timeline, mut before) = (outline.timeline(&positions), 0.0);
        let is_local = timeline.len() <= MOST_LOCAL_TERMS && !outline.is_node;
        for &(position, bits) in &timeline {
            let (at, change) = (position as usize, bits - std::mem::replace(&mut before, bits));
            widths[at] += change;
            if is_local {
                excesses[at] += change;
                ends[at] = ends[at].max(timeline[timeline.len() - 1].0);
            }
        }
    }
    for (at, &end) in ends.iter().enumerate() {
        let bits = (network.var(order[at]).len() as f64).log2();
        excesses[at] -= bits;
        excesses[end as usize] += bits;
    }
    let last_counted = order.iter().rposition(|&var| !network.var(var).is_witness).unwrap_or(0);
    let (mut fields, mut width, mut has_sets, mut nanos) = (0.0, 0.0_f64, false, 0.0);
    let mut excess = 0.0;
    for (at, &var) in order.iter().enumerate() {
        let var = network.var(var);
        let bits = (var.len() as f64).log2();
        has_sets = at < last_counted && (has_sets || var.is_witness);
        let (widening, cost) = if has_sets { (SET_WIDENING, SET_COST) } else { (1.0, 1.0) };
        nanos +=
            (width * widening + bits * BRANCHING_POWER).min(1e3).exp2() * cost * SWEEP_EDGE_NANOS;
        (fields, excess) = (fields + widths[at], excess + excesses[at]);
        let saved = savings.get(at).unwrap_or(&0.0).max(excess * (1.0 - EXCESS_SHARE));
        width = (width + bits).min(fields - saved).max(0.0);
        widths[at] = width * widening;
    }
    (widths, nanos)
}
