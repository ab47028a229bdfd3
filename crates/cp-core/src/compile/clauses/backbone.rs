//! The backbone: the literals that hold in every solution. Each solution rules out many, and the
//! SAT solver is asked about each that is left.

use super::Formula;
use crate::base::Stop;
use crate::base::sat::{Literal, Sat};

/// The nanoseconds allowed for each literal of the formula. A formula that gives the solver
/// conflicts will be slow to count, so each earns more time, up to the limits.
const FIRST_NANOS_PER_LITERAL: f64 = 400.0;
const NANOS_PER_CONFLICT: f64 = 100e3;
const MOST_NANOS_PER_LITERAL: f64 = 10e3;
const MOST_NANOS: f64 = 1e9;
/// Looking through one solution, for each literal of the formula.
const READING_NANOS: f64 = 2.0;

/// As much of the backbone as the budget finds. `None` if the clauses cannot hold.
pub(super) fn backbone(formula: &Formula, stop: &Stop) -> Option<Vec<Literal>> {
    let vars = formula.views.len();
    let mut occurs = vec![false; 2 * vars];
    formula.clauses.iter().flatten().for_each(|literal| occurs[literal.index()] = true);
    // Without a variable of both signs, nothing follows from anything.
    if !occurs.chunks(2).any(|signs| signs[0] && signs[1]) {
        return Some(Vec::new());
    }
    let (mut is_candidate, size) = (occurs, formula.size() as f64);
    let first = (size * FIRST_NANOS_PER_LITERAL).min(MOST_NANOS / 8.0);
    let (most, mut reading) = ((size * MOST_NANOS_PER_LITERAL).min(MOST_NANOS), 0.0);
    let mut sat = Sat::new(vars, true, stop);
    formula.clauses.iter().for_each(|clause| sat.add(clause.iter().copied()));
    let literals = || (0..2 * vars as u32).map(Literal);
    for literal in literals() {
        if !is_candidate[literal.index()] || sat.is_proven(literal) || sat.is_proven(!literal) {
            continue;
        }
        match sat.solve(&[!literal], most - sat.nanos()) {
            Some(true) => {
                rule_out(formula, &sat, &mut is_candidate);
                reading += size * READING_NANOS;
            }
            Some(false) if sat.blames(literal) => sat.add([literal]),
            Some(false) => return None,
            None => break,
        }
        if sat.nanos() + reading > most.min(first + sat.conflicts() as f64 * NANOS_PER_CONFLICT) {
            break;
        }
    }
    Some(literals().filter(|&literal| sat.is_proven(literal)).collect())
}

/// A literal of the backbone is, in every solution, the only true one of some clause.
fn rule_out(formula: &Formula, sat: &Sat, is_candidate: &mut [bool]) {
    let holds: Vec<_> = (0..is_candidate.len() as u32).map(|at| sat.holds(Literal(at))).collect();
    let mut is_critical = vec![false; holds.len()];
    for clause in &formula.clauses {
        let mut supports = clause.iter().filter(|literal| holds[literal.index()]);
        if let (Some(only), None) = (supports.next(), supports.next()) {
            is_critical[only.index()] = true;
        }
    }
    is_candidate.iter_mut().zip(is_critical).for_each(|(flag, is_critical)| *flag &= is_critical);
}
