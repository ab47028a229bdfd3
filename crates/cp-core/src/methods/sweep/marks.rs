//! Puts a question's weights and scores on the options of a network.

use super::network::{Network, Refusal, Rule, Source};
use crate::algebra::{Algebra, Number, Valuation, Weight};
use crate::store::VarId;

/// The greatest score of a polynomial, since each state has a term for every lower one.
pub(super) const MOST_SCORE: u64 = 1 << 16;
/// A weight past a word is written in digits of so many bytes.
const DIGIT_BYTES: usize = 4;

/// What an option weighs and scores.
#[derive(Clone, PartialEq)]
pub(super) struct Mark {
    pub(super) weight: Number,
    pub(super) score: u64,
}

impl Mark {
    pub(super) const NONE: Self = Self { weight: Number::ONE, score: 0 };

    pub(super) fn of(valuation: &Valuation, var: VarId, value: i64) -> Self {
        Self { weight: valuation.weight(var, value).clone(), score: valuation.score(var, value) }
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        Self { weight: self.weight.times(&other.weight), score: self.score + other.score }
    }
}

impl Network {
    /// Gives each option of a variable its weight and its score. It is called once for a variable.
    pub(super) fn mark(&mut self, var: u32, marks: &[Mark]) -> Result<(), Refusal> {
        let least = marks.iter().map(|mark| mark.score).min().unwrap_or(0);
        self.base_score += least;
        let own = &mut self.vars[var as usize];
        own.scores = marks.iter().map(|mark| mark.score - least).collect();
        // A step adds up its options' weights, each times the values that it stands for.
        let most = (1 << 62) / (own.len() as u64).pow(2);
        match marks.iter().map(|mark| Weight::new(&mark.weight, most)).collect() {
            Some(weights) => own.weights = weights,
            None if self.shape.algebra == Algebra::Greatest => return Err("a weight is too large"),
            None => self.weigh_by_digits(var, marks),
        }
        Ok(())
    }

    /// Refuses a polynomial with too many terms.
    pub(super) fn check_scores(&self) -> Result<(), Refusal> {
        let tops = self.vars.iter().filter_map(|var| var.scores.iter().copied().max());
        let top = tops.fold(0, u64::saturating_add);
        if self.shape.algebra == Algebra::Polynomial && top > MOST_SCORE {
            return Err("the statistic is too wide");
        }
        Ok(())
    }

    /// A weight is the sum of its digits, each times a power of the base. So one new variable chooses
    /// a digit of the option's weight, and one for each place multiplies by the base or by one.
    fn weigh_by_digits(&mut self, var: u32, marks: &[Mark]) {
        let mut digits = Vec::new();
        for (option, mark) in (0..).zip(marks) {
            let bytes = mark.weight.clone().into_count().to_bytes_le();
            for (place, digit) in bytes.chunks(DIGIT_BYTES).enumerate() {
                let digit = digit.iter().rev().fold(0, |digit, &byte| digit << 8 | u64::from(byte));
                digits.extend((digit > 0).then_some((option, place, Weight::word(digit))));
            }
        }
        let chooser = self.add_weighted(digits.iter().map(|digit| digit.2).collect());
        let rows = (0..).zip(&digits).map(|(at, digit)| vec![digit.0, at]);
        self.rules.push(Rule::Table(vec![var, chooser], rows.collect()));
        for place in 0..digits.iter().map(|digit| digit.1).max().unwrap_or(0) {
            let shift = self.add_weighted(vec![Weight::ONE, Weight::word(1 << (8 * DIGIT_BYTES))]);
            let rows = (0..).zip(&digits).map(|(at, digit)| vec![at, (digit.1 > place).into()]);
            self.rules.push(Rule::Table(vec![chooser, shift], rows.collect()));
        }
    }

    fn add_weighted(&mut self, weights: Vec<Weight>) -> u32 {
        let var = self.add_variable(Source::Auxiliary, (0..weights.len() as i64).collect(), false);
        self.vars[var as usize].weights = weights;
        var
    }
}
