//! A component restated for the sweep: variables with numbered options, and a few kinds of rule.

use super::connectivity::GraphRule;
use crate::algebra::{Shape, Weight};
use crate::engine::{Machine, Memory};
use crate::store::{VarId, View};
use foldhash::{HashMap, HashSet};
use num_integer::Integer;
use std::sync::Arc;

/// A variable and one of its options.
pub(super) type Point = (u32, u32);

/// Why there is no network, or no program for it.
pub(super) type Refusal = &'static str;
pub(super) const STOPPED: Refusal = "the run was stopped";

#[derive(Default)]
pub(super) struct Network {
    pub(super) vars: Vec<Variable>,
    pub(super) rules: Vec<Rule>,
    /// Whether the variables must be swept in the order in which they stand.
    pub(super) is_ordered: bool,
    /// Some constraint was seen to fail. Nothing else here need make sense then.
    pub(super) infeasible: bool,
    /// How its states are tallied at the start.
    pub(super) shape: Shape,
    /// The score of a solution whose options all score nothing.
    pub(super) base_score: u64,
    pub(super) followers: Vec<Follower>,
    /// For samples: by a value of one of the engine's variables, the values of that variable's images.
    pub(super) images: HashMap<(VarId, i64), Vec<(VarId, i64)>>,
}

/// A variable that is best taken as soon as no more than `ahead_of` of its leaders are left.
pub(super) struct Follower {
    pub(super) var: u32,
    pub(super) leaders: Vec<u32>,
    pub(super) ahead_of: usize,
}

pub(super) struct Variable {
    pub(super) source: Source,
    /// The value of each option. It has at least one.
    pub(super) values: Vec<i64>,
    /// Empty, or for each option all the values that it stands for.
    pub(super) twins: Vec<Vec<i64>>,
    /// Empty, or the weight of each option: that of one value, times the ways to choose that.
    pub(super) weights: Vec<Weight>,
    /// Empty, or the score of each option.
    pub(super) scores: Vec<u64>,
    /// It only needs some value.
    pub(super) is_witness: bool,
    /// It is there to name a function of other variables.
    pub(super) is_defined: bool,
}

/// What a variable's value means to the engine.
#[derive(Clone)]
pub(super) enum Source {
    Whole(VarId),
    /// The engine's variable is `base` plus its binary digits.
    Digit {
        var: VarId,
        base: i64,
        place: u32,
    },
    /// The position of the item that takes `value`, or -1 if none does.
    Taker {
        items: Arc<[View]>,
        value: i64,
    },
    /// By option: the values that it gives to some successors of a cycle.
    Successors(Arc<[Vec<(VarId, i64)>]>),
    /// A function of other variables.
    Auxiliary,
}

impl Variable {
    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn weight(&self, option: usize) -> Weight {
        self.weights.get(option).copied().unwrap_or(Weight::ONE)
    }

    pub(super) fn score(&self, option: usize) -> u64 {
        self.scores.get(option).copied().unwrap_or(0)
    }
}

pub(super) enum Rule {
    Sum(Sum),
    /// Two distinct variables, and the pairs of their options that exclude each other.
    Pair([u32; 2], Vec<(u32, u32)>),
    /// Distinct variables take one of the rows of options.
    Table(Vec<u32>, Vec<Vec<u32>>),
    Machine(Reader),
    /// Of two cliques, by their places among the rules, the first is taken before the second.
    Before(usize, usize),
    Graph(GraphRule),
    /// It demands nothing, but says that these variables bear on one node of a graph, and roughly
    /// how many bits that node takes on the frontier.
    Node(Vec<u32>, f64),
}

/// A machine that may read its items in any order.
pub(super) struct Reader {
    pub(super) machine: Arc<dyn Machine>,
    /// After the fixed items.
    pub(super) start: Memory,
    /// The variable of each other item, its position and its view, sorted.
    pub(super) reads: Vec<(u32, usize, View)>,
    /// Roughly the logarithm of its number of states.
    pub(super) bits: f64,
}

/// The weights of the chosen points add up to at most `most`, and at least `most - slack`.
#[derive(Clone)]
pub(super) struct Sum {
    /// Sorted. Every other point weighs nothing.
    pub(super) points: Vec<(Point, u64)>,
    pub(super) most: u64,
    /// `None` if there is no lower bound.
    pub(super) slack: Option<u64>,
    /// Each point stands for any of the `most` values of a pool that is still free.
    pub(super) is_pool: bool,
}

/// The greatest total of a sum, which leaves room to add its slack.
const MOST_SPAN: i128 = 1 << 61;
/// A longer sum is split at this number, if it has at most so many terms.
const CARRY_BASE: i128 = 1 << 40;
const MOST_CARRY: usize = 1 << 16;

impl Sum {
    /// At most one of the sorted points is chosen or, if `exact`, just one.
    pub(super) fn clique(points: impl IntoIterator<Item = Point>, exact: bool) -> Self {
        let points = points.into_iter().map(|point| (point, 1)).collect();
        Self { points, most: 1, slack: exact.then_some(0), is_pool: false }
    }

    pub(super) fn is_clique(&self) -> bool {
        self.most == 1 && !self.is_pool && self.points.iter().all(|point| point.1 == 1)
    }

    /// The points of each variable.
    pub(super) fn terms(&self) -> impl Iterator<Item = &[(Point, u64)]> {
        self.points.chunk_by(|a, b| a.0.0 == b.0.0)
    }

    pub(super) fn span(&self) -> u64 {
        self.terms().map(heaviest).sum()
    }
}

pub(super) fn heaviest(term: &[(Point, u64)]) -> u64 {
    term.iter().map(|point| point.1).max().unwrap_or(0)
}

/// The greatest number that divides each weight.
pub(super) fn unit(term: &[(Point, u64)]) -> u64 {
    term.iter().fold(0, |unit, point| if unit == 1 { 1 } else { unit.gcd(&point.1) })
}

impl Rule {
    /// Its variables, each once.
    pub(super) fn scope(&self) -> Vec<u32> {
        match self {
            Self::Sum(sum) => sum.terms().map(|term| term[0].0.0).collect(),
            Self::Pair(vars, _) => vars.to_vec(),
            Self::Table(vars, _) | Self::Node(vars, _) => vars.clone(),
            Self::Graph(graph) => graph.scope(),
            Self::Machine(reader) => {
                reader.reads.chunk_by(|a, b| a.0 == b.0).map(|reads| reads[0].0).collect()
            }
            Self::Before(..) => Vec::new(),
        }
    }
}

impl Network {
    pub(super) fn add_variable(
        &mut self,
        source: Source,
        values: Vec<i64>,
        is_witness: bool,
    ) -> u32 {
        let (twins, weights, scores) = Default::default();
        let is_defined = matches!(source, Source::Auxiliary);
        self.vars.push(Variable { source, values, twins, weights, scores, is_witness, is_defined });
        self.vars.len() as u32 - 1
    }

    pub(super) fn var(&self, var: u32) -> &Variable {
        &self.vars[var as usize]
    }

    /// The engine's variables that an option is about, each with the values that it stands for.
    pub(super) fn meaning(&self, (var, option): Point) -> Vec<(VarId, Vec<i64>)> {
        let own = self.var(var);
        let values = own
            .twins
            .get(option as usize)
            .cloned()
            .unwrap_or_else(|| vec![own.values[option as usize]]);
        match own.source {
            Source::Whole(var) | Source::Digit { var, .. } => vec![(var, values)],
            Source::Taker { ref items, value } => {
                let item = usize::try_from(values[0]).ok().and_then(|at| items.get(at));
                Vec::from_iter(item.map(|item| (item.var, vec![item.inverse(value)])))
            }
            Source::Successors(ref all) => {
                all[option as usize].iter().map(|&(var, value)| (var, vec![value])).collect()
            }
            Source::Auxiliary => Vec::new(),
        }
    }

    /// Adds `lo ≤ Σ terms ≤ hi` unless that is settled. A term has a worth for each option, and
    /// terms may share a variable.
    pub(super) fn add_sum(
        &mut self,
        mut terms: Vec<(u32, Vec<i128>)>,
        (lo, hi): (i128, i128),
    ) -> Result<(), Refusal> {
        terms.sort_by_key(|term| term.0);
        terms.dedup_by(|next, kept| {
            let shared = kept.1.iter_mut().zip(&next.1).filter(|_| next.0 == kept.0);
            shared.for_each(|(total, worth)| *total += worth);
            next.0 == kept.0
        });
        let (mut least, mut span, mut unit) = (0, 0, 0_i128);
        for (_, worths) in &mut terms {
            let own = worths.iter().copied().min().unwrap_or(0);
            worths.iter_mut().for_each(|worth| *worth -= own);
            (least, span) = (least + own, span + worths.iter().max().unwrap_or(&0));
            unit =
                worths.iter().fold(unit, |unit, worth| if unit == 1 { 1 } else { unit.gcd(worth) });
        }
        let unit = unit.max(1);
        let lo = Integer::div_ceil(&lo.saturating_sub(least).clamp(0, span + 1), &unit);
        let hi = Integer::div_floor(&hi.saturating_sub(least).clamp(-1, span), &unit);
        let span = span / unit;
        self.infeasible |= lo > hi;
        if lo > hi || lo == 0 && hi == span {
            return Ok(());
        }
        if span > MOST_SPAN {
            terms.iter_mut().flat_map(|term| &mut term.1).for_each(|worth| *worth /= unit);
            return self.add_long_sum(terms, (lo, hi), span);
        }
        // A lower bound alone is an upper bound on how far the terms fall short.
        let is_mirrored = hi == span;
        let (lo, hi) = if is_mirrored { (0, span - lo) } else { (lo, hi) };
        let points = terms.into_iter().flat_map(|(var, worths)| {
            let top = worths.iter().copied().max().unwrap_or(0);
            let weigh = move |worth| (if is_mirrored { top - worth } else { worth } / unit) as u64;
            worths.into_iter().zip(0..).map(move |(worth, option)| ((var, option), weigh(worth)))
        });
        let points = points.filter(|point| point.1 > 0).collect();
        let slack = (lo > 0).then_some((hi - lo) as u64);
        self.rules.push(Rule::Sum(Sum { points, most: hi as u64, slack, is_pool: false }));
        Ok(())
    }

    /// As [`Self::add_sum`] for worths from zero on, in two sums with a carry between them.
    fn add_long_sum(
        &mut self,
        terms: Vec<(u32, Vec<i128>)>,
        (lo, hi): (i128, i128),
        span: i128,
    ) -> Result<(), Refusal> {
        if terms.len() > MOST_CARRY {
            return Err("a sum is too large");
        }
        let is_witness = terms.iter().any(|term| self.var(term.0).is_witness);
        let bounds = [(1, hi), (-1, -lo)];
        let is_needed = [hi < span || lo == hi, lo > 0 && lo < hi];
        for (&(sign, bound), _) in bounds.iter().zip(is_needed).filter(|own| own.1) {
            let part = |part: fn(i128, i128) -> i128| -> Vec<(u32, Vec<i128>)> {
                let own = |worths: &[i128]| {
                    worths.iter().map(|&worth| sign * part(worth, CARRY_BASE)).collect()
                };
                terms.iter().map(|(var, worths)| (*var, own(worths))).collect()
            };
            let (mut low, mut high) = (part(i128::rem_euclid), part(i128::div_euclid));
            let (rest, quotient) = (bound.rem_euclid(CARRY_BASE), bound.div_euclid(CARRY_BASE));
            // The carry is the least multiple of the base that brings the low sum down to its bound.
            let reach: i128 =
                low.iter().filter_map(|term| term.1.iter().map(|own| own.abs()).max()).sum();
            let [least, most] = [0.min(sign * reach), 0.max(sign * reach)]
                .map(|end| Integer::div_ceil(&(end - rest), &CARRY_BASE));
            let carry = self.add_variable(
                Source::Auxiliary,
                (0..=(most - least) as i64).collect(),
                is_witness,
            );
            low.push((carry, (least..=most).map(|carry| -carry * CARRY_BASE).collect()));
            high.push((carry, (least..=most).collect()));
            if lo == hi {
                self.add_sum(low, (rest, rest))?;
                self.add_sum(high, (quotient, quotient))?;
            } else {
                self.add_sum(low.clone(), (rest - CARRY_BASE + 1, i128::MAX))?;
                self.add_sum(low, (i128::MIN, rest))?;
                self.add_sum(high, (i128::MIN, quotient))?;
            }
        }
        Ok(())
    }

    /// Whether a rule leaves one of its variables at most one option, once it has all the others.
    pub(super) fn settles(&self, rule: &Rule, var: u32) -> bool {
        match rule {
            Rule::Sum(sum) => sum.slack == Some(0),
            Rule::Pair(vars, clashes) => {
                let other = vars[usize::from(vars[0] == var)];
                clashes.len() >= self.var(other).len() * (self.var(var).len() - 1)
            }
            Rule::Table(vars, rows) => {
                let column = vars.iter().position(|&own| own == var).unwrap_or(0);
                let mut inputs = HashSet::default();
                rows.iter().all(|row| inputs.insert((&row[..column], &row[column + 1..])))
            }
            Rule::Machine(Reader { machine, reads, .. }) => {
                machine.defines_first() && reads.iter().any(|read| (read.0, read.1) == (var, 0))
            }
            Rule::Before(..) | Rule::Graph(_) | Rule::Node(..) => false,
        }
    }

    /// How many options and parts of rules it has.
    pub(super) fn size(&self) -> usize {
        let parts = self.rules.iter().map(|rule| match rule {
            Rule::Sum(sum) => sum.points.len(),
            Rule::Pair(_, clashes) => clashes.len(),
            Rule::Table(vars, rows) => vars.len() * rows.len(),
            Rule::Machine(reader) => reader.reads.len(),
            Rule::Graph(graph) => graph.size(),
            Rule::Before(..) | Rule::Node(..) => 1,
        });
        parts.chain(self.vars.iter().map(Variable::len)).sum()
    }
}
