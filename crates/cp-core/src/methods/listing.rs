//! Answering a question from a list of solutions.

use crate::algebra::{Algebra, Answer, Goal, Marginals, Number, Question, Valuation, Value};
use crate::base::Stop;
use crate::engine::Engine;
use crate::store::VarId;
use crate::structure::graph::ConstraintGraph;
use foldhash::HashMap;
use std::sync::Arc;

/// A variable's least values, up to so many, are looked up in arrays.
const MOST_NEAR: u64 = 64;
/// The totals of so many scores wait before they are added up.
const MOST_WAITING: usize = 1 << 16;

struct Column {
    var: VarId,
    /// Its place in a solution.
    member: usize,
    least: i64,
    /// By distance from `least`: the value's weight and score, and the weight of its solutions.
    marks: Vec<(Number, u64)>,
    totals: Vec<Number>,
}

impl Column {
    #[inline]
    fn distance(&self, values: &[i64]) -> usize {
        values[self.member].abs_diff(self.least) as usize
    }
}

/// The fold of the solutions that it has been shown.
pub(super) struct Listing {
    valuation: Arc<Valuation>,
    marked: Vec<Column>,
    /// All the variables if any is wanted, since symmetry shares marginals out among them.
    tallied: Vec<Column>,
    far: Marginals,
    /// The weight of the solutions that score nothing, and that of each other score.
    unscored: Number,
    scored: HashMap<u64, Number>,
    total: Value,
    stop: Stop,
}

impl Listing {
    /// Refuses the questions that a list does not answer.
    pub(super) fn check(question: &Question) -> Result<(), &'static str> {
        match question.goal {
            Goal::Total | Goal::Marginals(_) => Ok(()),
            Goal::Samples | Goal::Circuit => Err("it keeps no solutions"),
        }
    }

    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph, question: &Question) -> Self {
        let valuation = question.valuation.clone();
        let column = |(member, &var): (usize, &VarId)| {
            let (least, most) = engine.store.bounds(var);
            let near = (least..=most).take(MOST_NEAR as usize);
            let marks =
                near.map(|at| (valuation.weight(var, at).clone(), valuation.score(var, at)));
            let marks: Vec<_> = marks.collect();
            Column { var, member, least, totals: vec![Number::ZERO; marks.len()], marks }
        };
        let columns = |suits: &dyn Fn(VarId) -> bool| {
            graph.vars.iter().enumerate().filter(|own| suits(*own.1)).map(column).collect()
        };
        Self {
            marked: columns(&|var| valuation.is_marked(var)),
            tallied: columns(&|var| {
                question.goal != Goal::Total && !engine.problem.is_witness(var)
            }),
            valuation,
            far: Marginals::default(),
            unscored: Number::ZERO,
            scored: HashMap::default(),
            total: Value::ZERO,
            stop: engine.store.stop.clone(),
        }
    }

    /// How many values of each solution it reads.
    pub(super) fn width(&self) -> usize {
        self.marked.len() + self.tallied.len()
    }

    /// Takes the values of the graph's variables in one solution.
    pub(super) fn add(&mut self, values: &[i64]) {
        let (mut weight, mut score) = (Number::ONE, 0);
        for column in &self.marked {
            let (own_weight, own_score) = match column.marks.get(column.distance(values)) {
                Some((weight, score)) => (weight, *score),
                None => {
                    let (var, value) = (column.var, values[column.member]);
                    (self.valuation.weight(var, value), self.valuation.score(var, value))
                }
            };
            weight *= own_weight;
            score += own_score;
        }
        for column in &mut self.tallied {
            let distance = column.distance(values);
            match column.totals.get_mut(distance) {
                Some(total) => *total += &weight,
                None => {
                    *self.far.entry((column.var, values[column.member])).or_default() += &weight
                }
            }
        }
        if self.valuation.algebra == Algebra::Greatest {
            self.total.add(Value::term(Algebra::Greatest, weight, score), &self.stop);
        } else if score == 0 {
            self.unscored += &weight;
        } else {
            *self.scored.entry(score).or_default() += &weight;
            if self.scored.len() == MOST_WAITING {
                self.add_up();
            }
        }
    }

    fn add_up(&mut self) {
        let terms = self.scored.drain().chain([(0, std::mem::take(&mut self.unscored))]);
        self.total.add(Value::from_terms(self.valuation.algebra, terms, &self.stop), &self.stop);
    }

    /// The answer for the solutions since the last call.
    pub(super) fn finish(&mut self) -> Answer {
        self.add_up();
        let mut marginals = std::mem::take(&mut self.far);
        for Column { var, least, totals, .. } in &mut self.tallied {
            let taken = (0..).zip(totals).filter(|own| !own.1.is_zero());
            marginals.extend(taken.map(|(at, total)| ((*var, *least + at), std::mem::take(total))));
        }
        Answer { total: std::mem::take(&mut self.total), marginals }
    }
}
