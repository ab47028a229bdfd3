//! A search's sums and products, kept as an arithmetic circuit (a smooth decision-DNNF).
//!
//! A forward fold gives its value in any algebra. One backward pass gives all marginals, and a walk
//! from the root gives a sample. Folding again under narrower domains answers an assumption.

mod recorder;

pub(crate) use recorder::Recorder;

use crate::Domain;
use crate::algebra::{Marginals, Number, Question, Valuation, Value, check_size};
use crate::base::Stop;
use crate::store::VarId;
use fastrand::Rng;
use std::sync::Arc;

/// A gate's inputs come before it.
#[derive(Clone, Copy)]
enum Gate {
    Sum(u32, u32),
    Product(u32, u32),
    /// The place of a variable and its values among the leaves.
    Leaf(u32),
    /// The product of nothing.
    One,
}

/// Each solution is one way to choose an input of each sum and a value of each leaf. It has a leaf
/// for each variable that is not a witness.
pub(crate) struct Circuit {
    gates: Vec<Gate>,
    leaves: Vec<(VarId, Domain)>,
    valuation: Arc<Valuation>,
    /// The variables outside it that were fixed, and their values.
    fixed: Vec<(VarId, i64)>,
    /// By gate. The last is the root.
    values: Vec<Value>,
}

impl Circuit {
    /// The forward fold. The last gate is the root.
    fn new(
        gates: Vec<Gate>,
        leaves: Vec<(VarId, Domain)>,
        valuation: Arc<Valuation>,
        stop: &Stop,
    ) -> Self {
        let mut values: Vec<Value> = Vec::with_capacity(gates.len());
        for gate in &gates {
            values.push(match *gate {
                Gate::Leaf(at) => {
                    let (var, domain) = &leaves[at as usize];
                    valuation.sum_over(*var, domain, stop)
                }
                _ => gate.apply(|input| &values[input as usize], stop),
            });
        }
        Self { gates, leaves, valuation, fixed: Vec::new(), values }
    }

    pub(crate) fn beside(self, fixed: Vec<(VarId, i64)>) -> Self {
        Self { fixed, ..self }
    }

    pub(crate) fn total(&self) -> &Value {
        &self.values[self.values.len() - 1]
    }

    /// The total with some variables restricted. Only the gates that they reach are worked out.
    pub(crate) fn total_within(
        &self,
        restrictions: &foldhash::HashMap<VarId, Domain>,
        stop: &Stop,
    ) -> Value {
        const UNCHANGED: u32 = u32::MAX;
        let is_lost = |(var, value): &(VarId, i64)| {
            restrictions.get(var).is_some_and(|own| !own.contains(*value))
        };
        if self.fixed.iter().any(is_lost) {
            return Value::ZERO;
        }
        let (mut places, mut changed) = (vec![UNCHANGED; self.gates.len()], Vec::new());
        for (at, gate) in self.gates.iter().enumerate() {
            let new = match *gate {
                Gate::Leaf(leaf) => {
                    let (var, domain) = &self.leaves[leaf as usize];
                    let Some(allowed) = restrictions.get(var) else { continue };
                    self.valuation.sum_over(*var, &domain.intersection(allowed), stop)
                }
                Gate::Sum(a, b) | Gate::Product(a, b)
                    if places[a as usize] & places[b as usize] != UNCHANGED =>
                {
                    let current = |input: u32| {
                        let own = changed.get(places[input as usize] as usize);
                        own.unwrap_or(&self.values[input as usize])
                    };
                    gate.apply(current, stop)
                }
                _ => continue,
            };
            if new != self.values[at] {
                places[at] = changed.len() as u32;
                changed.push(new);
            }
        }
        changed.get(places[places.len() - 1] as usize).unwrap_or(self.total()).clone()
    }

    /// The backward pass. A gate's flow is the weight of the solutions that go through it.
    pub(crate) fn marginals(&self, question: &Question, stop: &Stop) -> Marginals {
        let (mut flows, mut marginals) =
            (vec![Number::ZERO; self.gates.len()], Marginals::default());
        flows[self.gates.len() - 1] = self.total().number().clone();
        let weight = |gate: u32| self.values[gate as usize].number();
        for (at, gate) in self.gates.iter().enumerate().rev() {
            let flow = std::mem::take(&mut flows[at]);
            match *gate {
                _ if flow.is_zero() => {}
                Gate::Product(a, b) => {
                    [a, b].iter().for_each(|&input| flows[input as usize] += &flow)
                }
                Gate::Sum(a, b) => {
                    let each = flow.divided(weight(at as u32));
                    for input in [a, b] {
                        flows[input as usize] += &each.times(weight(input));
                    }
                }
                Gate::Leaf(leaf) if question.wants(self.leaves[leaf as usize].0) => {
                    let (var, domain) = &self.leaves[leaf as usize];
                    if let Err(error) = check_size(domain.size()) {
                        stop.raise(error);
                        break;
                    }
                    let each = flow.divided(weight(at as u32));
                    for value in domain.values() {
                        *marginals.entry((*var, value)).or_default() +=
                            &each.times(self.valuation.weight(*var, value));
                    }
                }
                Gate::Leaf(_) | Gate::One => {}
            }
        }
        marginals
    }

    /// The value of each variable in a sample.
    pub(crate) fn draw(&self, rng: &mut Rng) -> Vec<(VarId, i64)> {
        let (mut waiting, mut sample) = (vec![self.gates.len() as u32 - 1], Vec::new());
        while let Some(gate) = waiting.pop() {
            match self.gates[gate as usize] {
                Gate::Product(a, b) => waiting.extend([a, b]),
                Gate::Sum(a, b) => {
                    let sum = &self.values[gate as usize];
                    let rank = sum.share_of(sum).random_below(rng);
                    let has = |input: u32| self.values[input as usize].share_of(sum);
                    waiting.push(if rank < *has(b) || has(a).is_zero() { b } else { a });
                }
                Gate::Leaf(leaf) => {
                    let (var, domain) = &self.leaves[leaf as usize];
                    sample.push((*var, self.valuation.draw(*var, domain, rng)));
                }
                Gate::One => {}
            }
        }
        sample
    }
}

impl Gate {
    /// Its value from those of its inputs. A leaf has none.
    #[inline]
    fn apply<'v>(self, input: impl Fn(u32) -> &'v Value, stop: &Stop) -> Value {
        let (Self::Sum(a, b) | Self::Product(a, b)) = self else { return Value::ONE };
        let mut value = input(a).clone();
        match self {
            Self::Sum(..) => value.add(input(b).clone(), stop),
            _ => value.multiply(input(b), stop),
        }
        value
    }
}
