//! Sums modulo a prime, counted by Gaussian elimination.

use super::formula::{Atom, Formula, GUARD, Kind, Test, terms};
use crate::Count;
use crate::base::Stop;

/// Two residues add up within a byte.
const MOST_MODULUS: i64 = 127;

/// Linear equations over a prime field. Each row ends with its right-hand side.
pub(super) struct System {
    modulus: u8,
    rows: Vec<Vec<u8>>,
}

impl System {
    /// `None` unless the formula is such equations, over variables that take each residue once.
    pub(super) fn new(formula: &Formula) -> Option<Self> {
        let Test::Congruent { modulus, .. } = formula.rules.first()?.test else { return None };
        let suits = modulus <= MOST_MODULUS
            && (2..modulus).all(|divisor| modulus % divisor != 0)
            && formula
                .vars
                .iter()
                .all(|var| var.atoms.len() as i64 == modulus && var.kind != Kind::Witness)
            && formula.atoms.iter().all(Atom::is_plain)
            && formula.entries.iter().all(|entry| entry.weight != GUARD)
            && formula.rules.iter().all(
                |rule| matches!(rule.test, Test::Congruent { modulus: own, .. } if own == modulus),
            );
        if !suits {
            return None;
        }
        // By variable: the residue that each atom stands for, which its first term decides.
        let mut residues: Vec<Option<Vec<i64>>> = vec![None; formula.vars.len()];
        let mut rows = Vec::new();
        for rule in &formula.rules {
            let Test::Congruent { mut residue, .. } = rule.test else { return None };
            let mut row = vec![0; formula.vars.len()];
            for term in terms(formula.entries(rule)) {
                let weights = formula.weights(term);
                residue -= weights[0];
                let steps: Vec<_> =
                    weights.iter().map(|own| (own - weights[0]).rem_euclid(modulus)).collect();
                if steps.iter().all(|&step| step == 0) {
                    continue;
                }
                let own = residues[term[0].var as usize].get_or_insert_with(|| steps.clone());
                let slope = steps[own.iter().position(|&residue| residue == 1)?];
                let is_linear = own.iter().zip(&steps).all(|(x, &y)| x * slope % modulus == y);
                if !is_linear || !(0..modulus).all(|residue| own.contains(&residue)) {
                    return None;
                }
                row[term[0].var as usize] = slope as u8;
            }
            row.push(residue.rem_euclid(modulus) as u8);
            rows.push(row);
        }
        Some(Self { modulus: modulus as u8, rows })
    }

    /// It means nothing if the run is stopped.
    pub(super) fn count(mut self, stop: &Stop) -> Count {
        let (modulus, unknowns) = (self.modulus, self.rows[0].len() - 1);
        let times = |a: u8, b: u8| (u16::from(a) * u16::from(b) % u16::from(modulus)) as u8;
        let mut free = unknowns;
        while let Some(pivot) = self.rows.pop().filter(|_| !stop.poll()) {
            let Some(column) = pivot.iter().position(|&cell| cell != 0) else { continue };
            if column == unknowns {
                return Count::ZERO;
            }
            free -= 1;
            for factor in 1..modulus {
                let multiple: Vec<_> = pivot.iter().map(|&cell| times(cell, factor)).collect();
                let cancelled = modulus - multiple[column];
                for row in self.rows.iter_mut().filter(|row| row[column] == cancelled) {
                    for (cell, &own) in row.iter_mut().zip(&multiple) {
                        *cell = (*cell + own).min((*cell + own).wrapping_sub(modulus));
                    }
                }
            }
        }
        Count::product_of(vec![Count::from(u64::from(modulus)); free])
    }
}
