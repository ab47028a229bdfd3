//! What a posted constraint means for a full assignment, in exact arithmetic.
//!
//! This is the oracle of the tests, so it calls nothing that compilation or a propagator calls.

use super::graphs::{has_at_most_one_cycle, is_as_demanded};
use crate::base::{Operator, bitwise};
use crate::model::{Connective, Global, Goal, Junction, Sign, Term};
use crate::{Automaton, Constraint, Expr, Relation, Task, Var};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, Signed, ToPrimitive};
use std::collections::BTreeSet;
use std::marker::PhantomData;

const LARGEST_EXPONENT: usize = 1 << 16;

/// Whether the constraint holds when each variable takes the value at its `id`.
pub(super) fn holds(constraint: &Constraint, values: &[i64]) -> bool {
    try_holds(constraint, values)
        .expect("brute force cannot evaluate a power with an exponent above 65536")
}

/// As [`holds`], or `None` where a power is too large to work out.
pub(crate) fn try_holds(constraint: &Constraint, values: &[i64]) -> Option<bool> {
    let in_128_bits = Evaluator::<i128> { values, number: PhantomData };
    let exactly = Evaluator::<BigInt> { values, number: PhantomData };
    let truth = in_128_bits.truth(constraint).or_else(|_| exactly.truth(constraint));
    Some(truth.ok()? && truth_variables_fit(constraint, values))
}

/// A variable that stands for a truth value is 0 or 1, whatever the connectives around it.
fn truth_variables_fit(constraint: &Constraint, values: &[i64]) -> bool {
    let fits = |part| truth_variables_fit(part, values);
    match &constraint.goal {
        Goal::Holds(var) => matches!(values[var.id()], 0 | 1),
        Goal::Not(inner) => fits(inner),
        Goal::Chain(_, parts) => parts.iter().all(fits),
        Goal::Connect(_, sides) => sides.iter().all(fits),
        _ => true,
    }
}

#[derive(Debug)]
enum NoValue {
    Undefined,
    TooLarge,
}

type Evaluated<T> = Result<T, NoValue>;

trait Number:
    Integer
    + Signed
    + Clone
    + From<i64>
    + ToPrimitive
    + CheckedAdd
    + CheckedSub
    + CheckedMul
    + CheckedDiv
{
    fn plus(&self, other: &Self) -> Evaluated<Self> {
        self.checked_add(other).ok_or(NoValue::TooLarge)
    }

    fn minus(&self, other: &Self) -> Evaluated<Self> {
        self.checked_sub(other).ok_or(NoValue::TooLarge)
    }

    fn times(&self, other: &Self) -> Evaluated<Self> {
        self.checked_mul(other).ok_or(NoValue::TooLarge)
    }

    fn power(self, exponent: Self) -> Evaluated<Self> {
        if self == Self::from(1) || self == Self::from(-1) {
            return Ok(if exponent.is_even() { Self::one() } else { self });
        }
        if exponent.is_negative() {
            return Err(NoValue::Undefined);
        }
        if self.is_zero() && exponent.is_positive() {
            return Ok(self);
        }
        let exponent = exponent.to_usize().filter(|&exponent| exponent <= LARGEST_EXPONENT);
        exponent.and_then(|times| num_traits::checked_pow(self, times)).ok_or(NoValue::TooLarge)
    }

    fn combine(self, operator: Operator, other: Self) -> Evaluated<Self> {
        let quotient = || match self.checked_div(&other) {
            None if other.is_zero() => Err(NoValue::Undefined),
            quotient => quotient.ok_or(NoValue::TooLarge),
        };
        match operator {
            Operator::Times => self.times(&other),
            Operator::Quotient => quotient(),
            Operator::Rem => quotient().map(|_| self % other),
            Operator::FloorQuotient => quotient().map(|_| self.div_floor(&other)),
            Operator::Mod => quotient().map(|_| self.mod_floor(&other)),
            Operator::Power => self.power(other),
            Operator::Min => Ok(self.min(other)),
            Operator::Max => Ok(self.max(other)),
            bitwise!() => self.bitwise(operator, other),
        }
    }

    /// The binary digits from the lowest, and then the one that repeats for ever.
    fn digits(mut self) -> (Vec<bool>, bool) {
        let mut digits = Vec::new();
        while !self.is_zero() && self != Self::from(-1) {
            digits.push(self.is_odd());
            self = self.div_floor(&2.into());
        }
        (digits, self.is_odd())
    }

    fn bitwise(self, function: Operator, other: Self) -> Evaluated<Self> {
        let ((xs, x_sign), (ys, y_sign)) = (self.clone().digits(), other.clone().digits());
        let digitwise = |join: fn(bool, bool) -> bool| {
            (0..xs.len().max(ys.len())).rev().try_fold(
                Self::from(-i64::from(join(x_sign, y_sign))),
                |high, at| {
                    let digit =
                        join(*xs.get(at).unwrap_or(&x_sign), *ys.get(at).unwrap_or(&y_sign));
                    high.plus(&high)?.plus(&i64::from(digit).into())
                },
            )
        };
        let scale = || Self::from(2).power(Self::zero().minus(&other)?.max(other.clone()));
        let mut ones = (0..ys.len() as i64).filter(|&at| ys[at as usize]);
        match function {
            Operator::And => digitwise(|a, b| a && b),
            Operator::Or => digitwise(|a, b| a || b),
            Operator::Xor => digitwise(|a, b| a != b),
            Operator::ShiftLeft if !y_sign => self.times(&scale()?),
            Operator::ShiftRight if y_sign => self.times(&scale()?),
            Operator::ShiftLeft | Operator::ShiftRight => Ok(self.div_floor(&scale()?)),
            _ if y_sign => Err(NoValue::Undefined),
            Operator::Msb => ones.next_back().map(Self::from).ok_or(NoValue::Undefined),
            Operator::Lsb => ones.next().map(Self::from).ok_or(NoValue::Undefined),
            _ => Ok((ones.count() as i64).into()),
        }
    }
}

impl Number for i128 {}
impl Number for BigInt {}

fn compare<N: Ord>(left: &N, relation: Relation, right: &N) -> bool {
    let order = left.cmp(right);
    match relation {
        Relation::Eq => order.is_eq(),
        Relation::Ne => order.is_ne(),
        Relation::Lt => order.is_lt(),
        Relation::Le => order.is_le(),
        Relation::Gt => order.is_gt(),
        Relation::Ge => order.is_ge(),
    }
}

struct Evaluator<'a, N> {
    values: &'a [i64],
    number: PhantomData<N>,
}

impl<N: Number> Evaluator<'_, N> {
    fn value(&self, expr: &Expr) -> Evaluated<N> {
        match &expr.term {
            Term::Int(value) => Ok(N::from(*value)),
            Term::Var(var) => Ok(N::from(self.values[var.id()])),
            Term::Neg(inner) => N::zero().minus(&self.value(inner)?),
            Term::Abs(inner) => {
                let value = self.value(inner)?;
                Ok(N::zero().minus(&value)?.max(value))
            }
            Term::Sum(terms) => {
                terms.iter().try_fold(N::zero(), |total, (sign, term)| match sign {
                    Sign::Plus => total.plus(&self.value(term)?),
                    Sign::Minus => total.minus(&self.value(term)?),
                })
            }
            Term::Binary(operator, sides) => {
                self.value(&sides[0])?.combine(*operator, self.value(&sides[1])?)
            }
            Term::Defined(_) | Term::Invalid(_) => Err(NoValue::Undefined),
        }
    }

    fn list(&self, exprs: &[Expr]) -> Evaluated<Vec<N>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn lists(&self, lists: &[Vec<Expr>]) -> Evaluated<Vec<Vec<N>>> {
        lists.iter().map(|list| self.list(list)).collect()
    }

    /// An undefined term makes false the smallest constraint around it.
    fn truth(&self, constraint: &Constraint) -> Evaluated<bool> {
        match self.goal(&constraint.goal) {
            Err(NoValue::Undefined) => Ok(false),
            truth => truth,
        }
    }

    fn goal(&self, goal: &Goal) -> Evaluated<bool> {
        let of = |scope: &[Var]| scope.iter().map(|var| self.values[var.id()]).collect::<Vec<_>>();
        Ok(match goal {
            Goal::Truth(truth) => *truth,
            Goal::Holds(var) => self.values[var.id()] == 1,
            Goal::Compare(left, relation, right) => {
                compare(&self.value(left)?, *relation, &self.value(right)?)
            }
            Goal::In(expr, domain) => {
                let value = self.value(expr)?;
                match value.to_i64() {
                    Some(value) => domain.ranges().any(|range| range.contains(&value)),
                    None if value.is_negative() => domain.open_below,
                    None => domain.open_above,
                }
            }
            Goal::Not(inner) => !self.truth(inner)?,
            Goal::Chain(junction, parts) => {
                let mut true_parts = 0;
                for part in parts {
                    true_parts += usize::from(self.truth(part)?);
                }
                match junction {
                    Junction::And => true_parts == parts.len(),
                    Junction::Or => true_parts > 0,
                    Junction::Xor => true_parts % 2 == 1,
                }
            }
            Goal::Connect(connective, sides) => {
                let (left, right) = (self.truth(&sides[0])?, self.truth(&sides[1])?);
                match connective {
                    Connective::Implies => !left || right,
                    Connective::ImpliedBy => left || !right,
                    Connective::Iff => left == right,
                }
            }
            Goal::Global(global) => self.global(global)?,
            Goal::Predicate(predicate) => (predicate.test)(&of(&predicate.scope)),
            Goal::Custom(propagator) => propagator.check(&of(&propagator.scope())),
            Goal::Sequence(..) | Goal::Invalid(_) => false,
        })
    }

    fn global(&self, global: &Global) -> Evaluated<bool> {
        Ok(match global {
            Global::AllDifferent(items) | Global::AllDistinct(items) => {
                BTreeSet::from_iter(self.list(items)?).len() == items.len()
            }
            Global::Sum(items, relation, total) => compare(
                &self.weighted(std::iter::repeat(1), items)?,
                *relation,
                &self.value(total)?,
            ),
            Global::ScalarProduct(weights, items, relation, total) => {
                let sum = self.weighted(weights.iter().copied(), items)?;
                compare(&sum, *relation, &self.value(total)?)
            }
            Global::Element { index, items, value } => {
                at(&self.list(items)?, &self.value(index)?) == Some(&self.value(value)?)
            }
            Global::TuplesIn { tuples, rows } => self.lists(tuples)?.iter().all(|tuple| {
                rows.iter().any(|row| row.iter().zip(tuple).all(|(&a, b)| N::from(a) == *b))
            }),
            Global::Cardinality { items, counts } => {
                let mut left = self.list(items)?;
                for (key, count) in counts {
                    let before = left.len();
                    left.retain(|item| *item != N::from(*key));
                    if self.value(count)?.to_usize() != Some(before - left.len()) {
                        return Ok(false);
                    }
                }
                left.is_empty()
            }
            Global::Circuit(successors) => is_one_cycle(&self.list(successors)?),
            Global::Subcircuit(successors) => has_at_most_one_cycle(&self.naturals(successors)?),
            Global::Subgraph(graph) => {
                let arguments = [&graph.nodes[..], &graph.edges, &graph.terminals].concat();
                is_as_demanded(graph, &self.naturals(&arguments)?)
            }
            Global::LexChain(lists) => self.lists(lists)?.is_sorted(),
            Global::Chain(items, relation) => {
                self.list(items)?.is_sorted_by(|a, b| compare(a, *relation, b))
            }
            Global::Cumulative { tasks, limit } => self.cumulative(tasks, *limit)?,
            Global::Serialized { starts, durations } => {
                let mut spans = Vec::new();
                for (start, &duration) in self.list(starts)?.into_iter().zip(durations) {
                    let end = start.plus(&N::from(duration))?;
                    spans.push((start, end));
                }
                spans.sort();
                spans.is_sorted_by(|earlier, later| earlier.1 <= later.0)
            }
            Global::Automaton(items, automaton) => accepts(automaton, &self.list(items)?),
        })
    }

    fn naturals(&self, items: &[Expr]) -> Evaluated<Vec<Option<usize>>> {
        Ok(self.list(items)?.iter().map(N::to_usize).collect())
    }

    fn weighted(&self, weights: impl Iterator<Item = i64>, items: &[Expr]) -> Evaluated<N> {
        items.iter().zip(weights).try_fold(N::zero(), |sum, (item, weight)| {
            sum.plus(&self.value(item)?.times(&N::from(weight))?)
        })
    }

    fn cumulative(&self, tasks: &[Task], limit: i64) -> Evaluated<bool> {
        // At one time, ends sort before starts.
        let mut changes = Vec::new();
        for task in tasks {
            let (start, demand) = (self.value(&task.start)?, self.value(&task.demand)?);
            let end = start.plus(&self.value(&task.duration)?)?;
            let stated_end = task.end.as_ref().map_or(Ok(end.clone()), |end| self.value(end))?;
            if end <= start || demand.is_negative() || stated_end != end {
                return Ok(false);
            }
            changes.push((end, false, N::zero().minus(&demand)?));
            changes.push((start, true, demand));
        }
        changes.sort();
        let mut load = N::zero();
        for (_, starts, change) in changes {
            load = load.plus(&change)?;
            if starts && load > N::from(limit) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The item at `place`, counting from 1.
fn at<'a, N: Number>(items: &'a [N], place: &N) -> Option<&'a N> {
    items.get(place.to_usize()?.checked_sub(1)?)
}

fn is_one_cycle<N: Number>(successors: &[N]) -> bool {
    let first = N::one();
    let walk = std::iter::successors(Some(&first), |node| at(successors, node));
    let visited: Vec<&N> = walk.take(successors.len() + 1).collect();
    visited.get(successors.len()) == Some(&&first)
        && BTreeSet::from_iter(&visited[1..]).len() == successors.len()
}

fn accepts<N: Number>(automaton: &Automaton, word: &[N]) -> bool {
    let mut accepting = BTreeSet::from_iter(&automaton.sinks);
    for symbol in word.iter().rev() {
        let arcs = automaton.arcs.iter().filter(|arc| N::from(arc.1) == *symbol);
        accepting = arcs.filter(|arc| accepting.contains(&arc.2)).map(|arc| &arc.0).collect();
    }
    automaton.sources.iter().any(|source| accepting.contains(source))
}
