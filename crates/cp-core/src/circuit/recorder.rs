//! The arithmetic of a search: done at once, or recorded as a circuit if its question needs one.

use super::{Circuit, Gate};
use crate::Domain;
use crate::algebra::{Goal, Question, Valuation, Value};
use crate::base::Stop;
use crate::engine::Engine;
use crate::store::VarId;
use foldhash::HashMap;
use std::sync::Arc;

/// A gate, its value and its flow, if those are small.
const GATE_BYTES: usize = 96;

/// While it records, each value is zero, one or a [`Value::Gate`].
pub(crate) struct Recorder {
    valuation: Arc<Valuation>,
    is_recording: bool,
    gates: Vec<Gate>,
    leaves: Vec<(VarId, Domain)>,
    /// The gate of each leaf that is one range, or one word of bits.
    known: HashMap<(VarId, i64, i64, u64), u32>,
}

impl Recorder {
    pub(crate) fn new(question: &Question) -> Self {
        Self {
            valuation: question.valuation.clone(),
            is_recording: question.goal != Goal::Total,
            gates: vec![Gate::One],
            leaves: Vec::new(),
            known: HashMap::default(),
        }
    }

    /// What its circuit would take.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        (self.gates.len() - 1) * GATE_BYTES
    }

    /// Whether it matters which values a variable has, beside how many.
    #[inline]
    pub(crate) fn minds(&self, var: VarId) -> bool {
        self.is_recording || self.valuation.is_marked(var)
    }

    /// The sum over the values of a variable that is fixed or loose.
    #[inline]
    pub(crate) fn factor(&mut self, engine: &Engine, var: VarId) -> Value {
        if self.is_recording { self.leaf(engine, var) } else { self.valuation.factor(engine, var) }
    }

    fn leaf(&mut self, engine: &Engine, var: VarId) -> Value {
        if engine.problem.is_witness(var) {
            return Value::ONE;
        }
        let ((min, max), bits) = (engine.store.bounds(var), engine.store.raw_bits(var));
        let mut add = || {
            self.leaves.push((var, engine.store.domain(var)));
            self.gates.push(Gate::Leaf(self.leaves.len() as u32 - 1));
            self.gates.len() as u32 - 1
        };
        let has_holes = engine.store.size(var) <= max.abs_diff(min);
        Value::Gate(match has_holes && !engine.store.is_small(var) {
            true => add(),
            false => *self.known.entry((var, min, max, bits)).or_insert_with(add),
        })
    }

    #[inline]
    pub(crate) fn add(&mut self, sum: &mut Value, term: Value, stop: &Stop) {
        if !self.is_recording || sum.is_zero() {
            sum.add(term, stop);
        } else if !term.is_zero() {
            *sum = self.push(Gate::Sum(gate(sum), gate(&term)));
        }
    }

    #[inline]
    pub(crate) fn multiply(&mut self, product: &mut Value, factor: Value, stop: &Stop) {
        if product.is_one() || factor.is_zero() {
            *product = factor;
        } else if !self.is_recording {
            product.multiply(&factor, stop);
        } else if !product.is_zero() && !factor.is_one() {
            *product = self.push(Gate::Product(gate(product), gate(&factor)));
        }
    }

    fn push(&mut self, gate: Gate) -> Value {
        self.gates.push(gate);
        Value::Gate(self.gates.len() as u32 - 1)
    }

    /// The circuit of a recorded value, unless that is zero.
    pub(crate) fn circuit(&self, root: &Value, stop: &Stop) -> Option<Circuit> {
        let gates = || self.gates[..=gate(root) as usize].to_vec();
        (!root.is_zero())
            .then(|| Circuit::new(gates(), self.leaves.clone(), self.valuation.clone(), stop))
    }
}

/// The first gate is one.
fn gate(value: &Value) -> u32 {
    if let Value::Gate(gate) = value { *gate } else { 0 }
}
