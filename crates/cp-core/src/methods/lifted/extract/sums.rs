//! Sums as rules.

use super::super::formula::{OPEN, Test};
use super::{Atoms, Extractor, Refusal, TRUE, of_value};
use crate::Relation;
use crate::engine::Sum;
use std::collections::BTreeMap;

/// It leaves room to add and to lower weights within an entry's 32 bits.
const MOST_WEIGHT: i128 = 1 << 28;

impl Extractor<'_> {
    pub(super) fn add_sum(&mut self, sum: &Sum) -> Result<(), Refusal> {
        // By variable: what each of its atoms is worth.
        let (mut terms, mut rhs) = (BTreeMap::<u32, Vec<i128>>::new(), sum.rhs);
        for (item, worth) in &sum.terms {
            let values = self.values(*item);
            self.spend(values.len() / 8)?;
            if values[0].0 == TRUE {
                rhs -= worth.of(values[0].1);
                continue;
            }
            let own = terms.entry(values[0].0).or_insert_with(|| vec![0; values.len()]);
            own.iter_mut().zip(values).for_each(|(total, own)| *total += worth.of(own.1));
        }
        let linear = Linear { terms: terms.into_iter().collect(), relation: sum.relation, rhs };
        let Some(guard) = sum.guard else { return self.add_linear(&[TRUE], linear) };
        if !guard.half {
            self.add_linear(
                &self.atoms_where(guard.literal, |value| value == 0),
                linear.negation(),
            )?;
        }
        self.add_linear(&self.atoms_where(guard.literal, |value| value == 1), linear)
    }

    fn add_linear(&mut self, guards: &[u32], linear: Linear) -> Result<(), Refusal> {
        if guards.is_empty() {
            return Ok(());
        }
        if linear.relation != Relation::Le
            && let Some([xs, ys]) = linear.sides()
        {
            if linear.relation == Relation::Eq {
                self.add_inclusion(guards, &xs, &ys)?;
                return self.add_inclusion(guards, &ys, &xs);
            }
            let mut values = xs.iter();
            return values.try_for_each(|(&own, xs)| {
                self.add_clause(&[guards, xs, of_value(&ys, own)], &[])
            });
        }
        let (mut weights, mut rhs) = linear.weights()?;
        if linear.relation != Relation::Le {
            // Equations that differ only in sign should look the same.
            let negatives = |weights: &[(u32, i32)]| weights.iter().filter(|own| own.1 < 0).count();
            let mirrored = linear.mirrored().weights()?;
            if (negatives(&mirrored.0), mirrored.1) < (negatives(&weights), rhs) {
                (weights, rhs) = mirrored;
            }
        }
        let test = match linear.relation {
            Relation::Eq => Test::Within(rhs, rhs),
            Relation::Ne => Test::Not(rhs),
            _ => Test::at_most(rhs),
        };
        self.add_rule(if guards == [TRUE] { &[] } else { guards }, weights.into_iter(), test)
    }
}

/// A sum over the formula's variables, with a relation of `Eq`, `Ne` or `Le`.
#[derive(Clone)]
struct Linear {
    /// The first atom of each variable, and what each of its atoms is worth.
    terms: Vec<(u32, Vec<i128>)>,
    relation: Relation,
    rhs: i128,
}

impl Linear {
    fn mirrored(&self) -> Self {
        let mut mirrored = Self { rhs: -self.rhs, ..self.clone() };
        mirrored.terms.iter_mut().flat_map(|term| &mut term.1).for_each(|worth| *worth = -*worth);
        mirrored
    }

    fn negation(&self) -> Self {
        match self.relation {
            Relation::Eq => Self { relation: Relation::Ne, ..self.clone() },
            Relation::Ne => Self { relation: Relation::Eq, ..self.clone() },
            _ => Self { rhs: -self.rhs - 1, ..self.mirrored() },
        }
    }

    /// For two terms: the atoms of each, by a value that they share where the sum is the right side.
    fn sides(&self) -> Option<[Atoms; 2]> {
        let [x, y] = &self.terms[..] else { return None };
        let mut sides = [Atoms::new(), Atoms::new()];
        for (atom, &worth) in (x.0..).zip(&x.1) {
            sides[0].entry(worth.try_into().ok()?).or_default().push(atom);
        }
        for (atom, &worth) in (y.0..).zip(&y.1) {
            sides[1].entry((self.rhs - worth).try_into().ok()?).or_default().push(atom);
        }
        Some(sides)
    }

    /// The weights and the right side, with each term shifted so that its least or its greatest worth
    /// is nothing, whichever more atoms have.
    fn weights(&self) -> Result<(Vec<(u32, i32)>, i64), Refusal> {
        let (mut weights, mut rhs) = (Vec::new(), self.rhs);
        for (first, worths) in &self.terms {
            let (least, most) =
                (worths.iter().min().unwrap_or(&0), worths.iter().max().unwrap_or(&0));
            if most - least > MOST_WEIGHT {
                return Err("a sum is too large");
            }
            let count = |end: &i128| worths.iter().filter(|&worth| worth == end).count();
            let shift = if count(most) > count(least) { most } else { least };
            let shifted = worths.iter().map(|worth| (worth - shift) as i32);
            weights.extend((*first..).zip(shifted).filter(|own| own.1 != 0));
            rhs -= shift;
        }
        Ok((weights, rhs.clamp((-OPEN / 2).into(), (OPEN / 2).into()) as i64))
    }
}
