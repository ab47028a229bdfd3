//! Which variables are functions of others.
//!
//! Some clauses on a variable *define* it if no values of their other variables leave it a choice:
//! that is, if they cannot all hold once it is struck from them.

use super::Formula;
use crate::base::Stop;
use crate::base::sat::{Clause, Literal, Sat};
use smallvec::SmallVec;

/// The most clauses and other variables in a definition. Each is a bit of a word.
pub(super) const WIDEST: usize = u128::BITS as usize;
/// The most choices in the search for one definition.
const MOST_CHOICES: u32 = 48;
/// The nanoseconds of Padoa's method for each literal of the formula, and in all.
const NANOS_PER_LITERAL: f64 = 1000.0;
const MOST_NANOS: f64 = 300e6;

/// The variables that are true and false, or that a clause has with each sign.
type Signs = [u128; 2];

/// Some of these clauses on `var` that define it, as a set of their places.
pub(super) fn definition<'c>(
    var: usize,
    clauses: impl Iterator<Item = &'c Clause>,
) -> Option<u128> {
    let (mut others, mut struck) = (SmallVec::<[usize; 16]>::new(), SmallVec::<[Signs; 16]>::new());
    for clause in clauses.take(WIDEST) {
        let mut signs = [0; 2];
        for literal in clause.iter().filter(|literal| literal.var() != var) {
            let known = others.iter().position(|&other| other == literal.var());
            let place = known.unwrap_or(others.len());
            if place == WIDEST {
                return None;
            }
            if known.is_none() {
                others.push(literal.var());
            }
            signs[literal.index() % 2] |= 1 << place;
        }
        struck.push(signs);
    }
    let mut choices = MOST_CHOICES;
    refutation(&struck, [0; 2], &mut choices).map(|found| found.0)
}

/// DPLL. Gives clauses that cannot all hold beside `values`, and their variables.
fn refutation(clauses: &[Signs], values: Signs, choices: &mut u32) -> Option<(u128, u128)> {
    let free = !(values[0] | values[1]);
    let is_open =
        |(_, clause): &(usize, &Signs)| clause[0] & values[0] | clause[1] & values[1] == 0;
    let open = clauses.iter().enumerate().filter(is_open);
    let left = |clause: &Signs| ((clause[0] | clause[1]) & free).count_ones();
    let (place, shortest) = open.min_by_key(|(_, clause)| left(clause))?;
    let vars = shortest[0] | shortest[1];
    if vars & free == 0 {
        return Some((1 << place, vars));
    }
    *choices = choices.checked_sub(u32::from(left(shortest) > 1))?;
    let bit = 1 << (vars & free).trailing_zeros();
    let mut blamed = (0, 0);
    let satisfying = usize::from(shortest[0] & bit == 0);
    for sign in [satisfying, 1 - satisfying] {
        let mut values = values;
        values[sign] |= bit;
        let own = refutation(clauses, values, choices)?;
        if own.1 & bit == 0 {
            return Some(own);
        }
        blamed = (blamed.0 | own.0, blamed.1 | own.1);
    }
    Some(blamed)
}

/// Adds the variables whose own clauses define them by known ones, again and again.
pub(super) fn add_gates(formula: &Formula, is_known: &mut [bool], stop: &Stop) {
    if !is_known.contains(&false) {
        return;
    }
    let occurrences = formula.occurrences();
    let unknown = |clause: &Clause| clause.iter().filter(|own| !is_known[own.var()]).count();
    let mut unknowns: Vec<_> = formula.clauses.iter().map(unknown).collect();
    let mut is_waiting: Vec<_> = is_known.iter().map(|known| !known).collect();
    let mut waiting: std::collections::VecDeque<_> =
        (0..is_known.len()).filter(|&var| is_waiting[var]).collect();
    let mut budget = 64 * formula.size();
    while let Some(var) = waiting.pop_front() {
        is_waiting[var] = false;
        let own = || occurrences[2 * var..][..2].iter().flatten().map(|&at| at as usize);
        budget = budget.saturating_sub(own().count());
        if budget == 0 || budget.is_multiple_of(256) && stop.poll() {
            return;
        }
        let ready = own().filter(|&at| unknowns[at] == 1);
        if definition(var, ready.map(|at| &formula.clauses[at])).is_none() {
            continue;
        }
        is_known[var] = true;
        for at in own() {
            unknowns[at] -= 1;
            if unknowns[at] == 1
                && let Some(last) = formula.clauses[at].iter().find(|own| !is_known[own.var()])
                && !std::mem::replace(&mut is_waiting[last.var()], true)
            {
                waiting.push_back(last.var());
            }
        }
    }
}

/// Adds the variables on which two solutions cannot differ if they agree on the known ones.
pub(super) fn add_by_padoa(formula: &Formula, is_known: &mut [bool], stop: &Stop) {
    let vars = is_known.len();
    let mut is_open = vec![false; vars];
    formula.clauses.iter().flatten().for_each(|own| is_open[own.var()] = !is_known[own.var()]);
    if !is_open.contains(&true) {
        return;
    }
    let twin = |literal: Literal| Literal::new(vars + literal.var(), literal.truth());
    let mut sat = Sat::new(2 * vars, false, stop);
    for clause in &formula.clauses {
        sat.add(clause.iter().copied());
        if clause.iter().any(|own| is_open[own.var()]) {
            sat.add(clause.iter().map(|&own| if is_open[own.var()] { twin(own) } else { own }));
        }
    }
    let budget = (formula.size() as f64 * NANOS_PER_LITERAL).min(MOST_NANOS);
    for var in 0..vars {
        let own = Literal::new(var, true);
        if !is_open[var] || sat.nanos() > budget {
            continue;
        }
        match sat.solve(&[own, !twin(own)], (budget - sat.nanos()) / 4.0) {
            Some(false) => {
                is_known[var] = true;
                sat.add([own, !twin(own)]);
                sat.add([!own, twin(own)]);
            }
            Some(true) => {
                for later in (var..vars).map(|later| Literal::new(later, true)) {
                    is_open[later.var()] &= sat.holds(later) == sat.holds(twin(later));
                }
            }
            None => {}
        }
    }
}
