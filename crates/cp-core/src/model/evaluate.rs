//! What an expression or a posted constraint comes to for a full assignment, in exact arithmetic.

use super::{Connective, Demand, Global, Goal, Junction, Sign, Subgraph, Term};
use crate::base::{Operator, UnionFind, bitwise};
use crate::{Constraint, Domain, Expr, Relation, Var, pairs};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// The most bits of a power or product that is worked out.
pub(crate) const MOST_BITS: u64 = 1 << 20;

pub(crate) enum NoValue {
    Undefined,
    TooLarge,
}

impl Constraint {
    /// Whether it holds when each variable has the value at its `id`. `None` if a number is too
    /// large to work out.
    pub(crate) fn holds(&self, values: &[i64]) -> Option<bool> {
        let mut fits = true;
        self.for_each_truth_variable(&mut |var| fits &= matches!(values[var.id()], 0 | 1));
        Some(fits && self.truth(values).ok()?)
    }

    /// An undefined term makes false the smallest constraint around it.
    fn truth(&self, values: &[i64]) -> Result<bool, NoValue> {
        let of = |scope: &[Var]| scope.iter().map(|var| values[var.id()]).collect::<Vec<_>>();
        let truth = || {
            Ok(match &self.goal {
                Goal::Truth(truth) => *truth,
                Goal::Holds(var) => values[var.id()] == 1,
                Goal::Compare(left, relation, right) => {
                    relation.holds(left.value(values)?, right.value(values)?)
                }
                Goal::In(expr, domain) => is_in(&expr.value(values)?, domain),
                Goal::Not(inner) => !inner.truth(values)?,
                Goal::Chain(junction, parts) => {
                    let truths = parts.iter().map(|part| part.truth(values).map(usize::from));
                    match (junction, truths.sum::<Result<usize, _>>()?) {
                        (Junction::And, held) => held == parts.len(),
                        (Junction::Or, held) => held > 0,
                        (Junction::Xor, held) => held % 2 == 1,
                    }
                }
                Goal::Connect(connective, sides) => {
                    let relation = match connective {
                        Connective::Implies => Relation::Le,
                        Connective::ImpliedBy => Relation::Ge,
                        Connective::Iff => Relation::Eq,
                    };
                    relation.holds(sides[0].truth(values)?, sides[1].truth(values)?)
                }
                Goal::Global(global) => global.holds(values)?,
                Goal::Predicate(predicate) => (predicate.test)(&of(&predicate.scope)),
                Goal::Custom(propagator) => propagator.check(&of(&propagator.scope())),
                Goal::Sequence(..) | Goal::Invalid(_) => false,
            })
        };
        match truth() {
            Err(NoValue::Undefined) => Ok(false),
            truth => truth,
        }
    }
}

impl Global {
    fn holds(&self, values: &[i64]) -> Result<bool, NoValue> {
        let arguments = self.arguments().into_iter().map(|argument| argument.value(values));
        let all: Vec<BigInt> = arguments.collect::<Result<_, _>>()?;
        let place = |number: &BigInt| number.to_usize()?.checked_sub(1);
        Ok(match self {
            Self::AllDifferent(_) | Self::AllDistinct(_) => {
                pairs(all.len()).all(|(a, b)| all[a] != all[b])
            }
            Self::Sum(items, relation, _) => {
                relation.holds(&all[..items.len()].iter().sum::<BigInt>(), &all[items.len()])
            }
            Self::ScalarProduct(weights, items, relation, _) => {
                let total: BigInt = weights.iter().zip(&all).map(|(by, item)| by * item).sum();
                relation.holds(&total, &all[items.len()])
            }
            Self::Element { items, .. } => {
                place(&all[0]).and_then(|at| all[1..=items.len()].get(at)) == all.last()
            }
            Self::TuplesIn { tuples, rows } => (0..tuples.len()).all(|at| {
                let tuple = &all[at * tuples[0].len()..][..tuples[0].len()];
                let is_tuple = |row: &Vec<i64>| {
                    row.iter().zip(tuple).all(|(&cell, item)| item.to_i64() == Some(cell))
                };
                rows.iter().any(is_tuple)
            }),
            Self::Cardinality { items, counts } => {
                let (items, wanted) = all.split_at(items.len());
                let taken = |key: i64| items.iter().filter(|item| **item == key.into()).count();
                wanted.iter().sum::<BigInt>() == items.len().into()
                    && counts.iter().zip(wanted).all(|(key, count)| *count == taken(key.0).into())
            }
            Self::Circuit(_) => {
                let walk = std::iter::successors(Some(0), |&node| place(all.get(node)?));
                walk.skip(1).take(all.len()).position(|node| node == 0) == all.len().checked_sub(1)
            }
            Self::Subcircuit(_) => is_subcircuit(&all.iter().map(place).collect::<Vec<_>>()),
            Self::Subgraph(graph) => graph.holds(&all),
            Self::LexChain(lists) => all.is_empty() || all.chunks(lists[0].len()).is_sorted(),
            Self::Chain(_, relation) => all.is_sorted_by(|a, b| relation.holds(a, b)),
            Self::Cumulative { tasks, limit } => {
                let (mut jobs, mut rest) = (Vec::new(), &all[..]);
                for task in tasks {
                    let (own, later) = rest.split_at(3 + usize::from(task.end.is_some()));
                    let end = &own[0] + &own[1];
                    if end <= own[0] || own[2].is_negative() || own[3..].iter().any(|e| *e != end) {
                        return Ok(false);
                    }
                    jobs.push((own[0].clone()..end, &own[2]));
                    rest = later;
                }
                jobs.iter().all(|(span, _)| {
                    let running = jobs.iter().filter(|job| job.0.contains(&span.start));
                    running.map(|job| job.1).sum::<BigInt>() <= (*limit).into()
                })
            }
            Self::Serialized { durations, .. } => {
                let before = |a: usize, b: usize| &all[a] + durations[a] <= all[b];
                pairs(all.len()).all(|(a, b)| before(a, b) || before(b, a))
            }
            Self::Automaton(_, automaton) => {
                let word: Option<Vec<i64>> = all.iter().map(BigInt::to_i64).collect();
                word.is_some_and(|word| automaton.accepts(&word))
            }
        })
    }
}

pub(crate) fn is_in(value: &BigInt, domain: &Domain) -> bool {
    match value.to_i64() {
        Some(value) => domain.contains(value),
        None if value.is_negative() => domain.open_below,
        None => domain.open_above,
    }
}

impl Expr {
    pub(crate) fn value(&self, values: &[i64]) -> Result<BigInt, NoValue> {
        Ok(match &self.term {
            Term::Int(value) => (*value).into(),
            Term::Var(var) => values[var.id()].into(),
            Term::Neg(inner) => -inner.value(values)?,
            Term::Abs(inner) => inner.value(values)?.abs(),
            Term::Sum(terms) => terms.iter().try_fold(BigInt::zero(), |sum, (sign, term)| {
                let term = term.value(values)?;
                Ok(if *sign == Sign::Minus { sum - term } else { sum + term })
            })?,
            Term::Binary(operator, sides) => {
                let right = sides[1].value(values)?;
                let left = match (operator, &sides[0].term) {
                    (Operator::Mod, Term::Binary(Operator::Power, power)) if !right.is_zero() => {
                        let (base, exponent) = (power[0].value(values)?, power[1].value(values)?);
                        if !exponent.is_negative() {
                            return Ok(base.modpow(&exponent, &right));
                        }
                        apply(Operator::Power, base, exponent)?
                    }
                    _ => sides[0].value(values)?,
                };
                apply(*operator, left, right)?
            }
            Term::Defined(_) | Term::Invalid(_) => return Err(NoValue::Undefined),
        })
    }
}

fn apply(operator: Operator, x: BigInt, y: BigInt) -> Result<BigInt, NoValue> {
    Ok(match operator {
        Operator::Times if x.bits() + y.bits() > MOST_BITS => return Err(NoValue::TooLarge),
        Operator::Times => x * y,
        Operator::Min => x.min(y),
        Operator::Max => x.max(y),
        Operator::Power if x.magnitude().is_one() => x.pow(y.is_odd().into()),
        Operator::Power if y.is_negative() => return Err(NoValue::Undefined),
        Operator::Power if x.is_zero() => u8::from(y.is_zero()).into(),
        Operator::Power => {
            let affordable = |e: &u32| u64::from(*e) * (x.bits() - 1) <= MOST_BITS;
            x.pow(y.to_u32().filter(affordable).ok_or(NoValue::TooLarge)?)
        }
        bitwise!() if operator.is_unary() && y < operator.bits_defined().lo.into() => {
            return Err(NoValue::Undefined);
        }
        bitwise!() => operator.wide_bits(x, y, MOST_BITS).ok_or(NoValue::TooLarge)?,
        _ if y.is_zero() => return Err(NoValue::Undefined),
        Operator::Quotient => x / y,
        Operator::Rem => x % y,
        Operator::FloorQuotient => x.div_floor(&y),
        Operator::Mod => x.mod_floor(&y),
    })
}

impl Subgraph {
    /// Whether it holds when its nodes, edges and terminals have these values.
    fn holds(&self, values: &[BigInt]) -> bool {
        let (choices, terminals) = values.split_at(self.nodes.len() + self.edges.len());
        let (nodes, edges) = choices.split_at(self.nodes.len());
        if !choices.iter().all(|choice| matches!(choice.to_u8(), Some(0 | 1))) {
            return false;
        }
        if self.demand.is_directed() {
            return self.holds_directed(nodes, edges, terminals);
        }
        let (mut groups, mut degrees) = (UnionFind::new(nodes.len()), vec![0; nodes.len()]);
        let (mut joins, mut cycles) = (0, 0);
        for (&[a, b], _) in self.ends.iter().zip(edges).filter(|edge| !edge.1.is_zero()) {
            if groups.union(a, b).is_some() {
                joins += 1;
            } else {
                cycles += 1;
            }
            degrees[a as usize] += 1;
            degrees[b as usize] += 1;
        }
        for terminal in terminals {
            match terminal.to_usize().and_then(|node| degrees.get_mut(node.checked_sub(1)?)) {
                Some(degree) => *degree += 1,
                None => return false,
            }
        }
        let fits = |(node, &degree): (&BigInt, &usize)| match node.is_zero() {
            true => degree == 0,
            false => degree == 2 || terminals.is_empty(),
        };
        nodes.iter().zip(&degrees).all(fits)
            && nodes.iter().filter(|node| !node.is_zero()).count() == joins + 1
            && (cycles == 0 || matches!(self.demand, Demand::Connected))
    }

    fn holds_directed(&self, nodes: &[BigInt], edges: &[BigInt], roots: &[BigInt]) -> bool {
        let mut nexts = vec![Vec::new(); nodes.len()];
        for (&[a, b], _) in self.ends.iter().zip(edges).filter(|edge| !edge.1.is_zero()) {
            if nodes[a as usize].is_zero() || nodes[b as usize].is_zero() {
                return false;
            }
            nexts[a as usize].push(b as usize);
        }
        let reached = |mut waiting: Vec<usize>| {
            let mut reached = vec![false; nodes.len()];
            while let Some(node) = waiting.pop() {
                if !std::mem::replace(&mut reached[node], true) {
                    waiting.extend(&nexts[node]);
                }
            }
            reached
        };
        let is_root = |root: usize| {
            reached(vec![root]).into_iter().eq(nodes.iter().map(|node| !node.is_zero()))
        };
        let mut all = 0..nodes.len();
        match self.demand {
            Demand::Dag => all.all(|node| !reached(nexts[node].clone())[node]),
            _ => {
                all.any(|node| roots.iter().all(|root| *root == (node + 1).into()) && is_root(node))
            }
        }
    }
}

/// Whether `subcircuit` holds for these successors, which count from 0.
pub(crate) fn is_subcircuit(successors: &[Option<usize>]) -> bool {
    let mut moved = (0..successors.len()).filter(|&node| successors[node] != Some(node));
    let Some(first) = moved.next() else { return true };
    let walk = std::iter::successors(successors[first], |&node| *successors.get(node)?);
    walk.take(successors.len()).position(|node| node == first) == Some(moved.count())
}
