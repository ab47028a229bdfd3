//! Takes out of a formula two things that would only tell its subproblems apart, and finds its diagonal.

use super::formula::{Atom, Entry, Formula, GUARD, LAST_TURN, OPEN, Test, indices, terms};
use crate::algebra::{Number, Value};

/// The most terms of a statistic's polynomial, and the fewest states of a sum that is worth one.
const MOST_SPAN: i64 = 1 << 12;
const LEAST_STATES: i64 = 4;
/// It has so many times as many states as any other.
const LEAST_LEAD: i64 = 3;

/// Where a variable of one equation only takes up the slack, as in `Σ X = 2Q`, the equation becomes
/// bounds and a congruence on its other terms. That variable is then left one atom.
pub(super) fn drop_slack(formula: &mut Formula, is_live: &mut [bool]) {
    let mut uses = vec![0; formula.vars.len()];
    for rule in &formula.rules {
        let (guards, entries) = formula.parts(rule);
        terms(guards).chain(terms(entries)).for_each(|term| uses[term[0].var as usize] += 1);
    }
    for at in 0..formula.rules.len() {
        let (([], entries), Test::Within(total, hi)) =
            (formula.parts(&formula.rules[at]), formula.rules[at].test)
        else {
            continue;
        };
        let has_witness = entries.iter().any(|entry| formula.is_witness(entry));
        // A counted slack would tell apart what the witnesses do not.
        let is_spare = |term: &&[Entry]| {
            total == hi
                && uses[term[0].var as usize] == 1
                && has_witness == formula.is_witness(&term[0])
        };
        let slacks = terms(entries).filter(is_spare);
        let slacks =
            slacks.filter_map(|term| Some((progression(formula, term, is_live)?, term[0].var)));
        let Some(([least, most, step], var)) = slacks.max_by_key(|slack| slack.0[1] - slack.0[0])
        else {
            continue;
        };
        let others: Vec<_> = entries.iter().copied().filter(|entry| entry.var != var).collect();
        if step > 1 {
            let test = Test::Congruent { residue: (total - least).rem_euclid(step), modulus: step };
            formula.add_rule(test, None, others.iter().copied());
        }
        formula.add_rule(
            Test::Within(total - most - step + 1, total - least + step - 1),
            None,
            others.into_iter(),
        );
        formula.rules.swap_remove(at);
        let atoms = &mut is_live[indices(&formula.vars[var as usize].atoms)];
        atoms.iter_mut().filter(|is_live| **is_live).skip(1).for_each(|is_live| *is_live = false);
    }
}

/// The least and the greatest weight of a term's live atoms, and the step between them, if those are
/// unmarked, evenly spaced and more than a literal's.
fn progression(formula: &Formula, term: &[Entry], is_live: &[bool]) -> Option<[i64; 3]> {
    let atoms = indices(&formula.vars[term[0].var as usize].atoms);
    let is_unmarked = formula.atoms[atoms.clone()].iter().all(Atom::is_plain);
    let live = formula.weights(term).into_iter().zip(&is_live[atoms]).filter(|own| *own.1);
    let mut weights: Vec<_> = live.map(|own| own.0).collect();
    weights.sort_unstable();
    let [least, second, ..] = weights[..] else { return None };
    let (most, step) = (weights[weights.len() - 1], second - least);
    let is_even = weights.windows(2).all(|pair| pair[1] - pair[0] == step);
    (is_unmarked && is_even && most - least > 1).then_some([least, most, step])
}

/// The test that a solution's score must pass.
#[derive(Clone, Copy)]
pub(super) struct Statistic(Test);

impl Statistic {
    /// If one rule keeps a far longer count than any other, turns its weights into scores. Subproblems that differ
    /// only in that count are then one, whose value is a polynomial.
    pub(super) fn take(formula: &mut Formula) -> Option<Self> {
        let counts = formula.rules.iter().enumerate().filter_map(|(at, rule)| {
            let (Test::Within(lo, hi), (_, entries)) = (rule.test, formula.parts(rule)) else {
                return None;
            };
            terms(entries).nth(2)?;
            let (least, most) = terms(entries).fold((0, 0), |(least, most), term| {
                let (own_least, own_most) = bounds(formula, term);
                (least + own_least, most + own_most)
            });
            let states = (hi.min(OPEN) - least).min(most - lo).min(most - least) + 1;
            (states > 2 && !rule.test.must_pass(least, most)).then_some((at, states, least, most))
        });
        let mut counts: Vec<_> = counts.collect();
        counts.sort_by_key(|count| count.1);
        let (at, states, least, most) = counts.pop()?;
        if counts.last().is_some_and(|next| next.1 * LEAST_LEAD > states) {
            return None;
        }
        let entries = formula.entries(&formula.rules[at]).to_vec();
        let is_plain = formula.rules[at].defines.is_none()
            && entries.iter().all(|own| own.weight != GUARD && !formula.is_witness(own));
        if !is_plain || states < LEAST_STATES || most - least > MOST_SPAN {
            return None;
        }
        for term in terms(&entries) {
            let (weights, least) = (formula.weights(term), bounds(formula, term).0);
            let atoms = &mut formula.atoms[indices(&formula.vars[term[0].var as usize].atoms)];
            for (atom, weight) in atoms.iter_mut().zip(weights) {
                atom.score = (weight - least) as u64;
            }
        }
        Some(Self(formula.rules.swap_remove(at).test.less(least)))
    }

    /// The total of the solutions whose score passes.
    pub(super) fn total(self, polynomial: Value) -> Value {
        let mut total = Number::ZERO;
        for (score, weight) in polynomial.into_terms() {
            if self.0.must_pass(score as i64, score as i64) {
                total += &weight;
            }
        }
        total.into()
    }
}

fn bounds(formula: &Formula, term: &[Entry]) -> (i64, i64) {
    let has_others = term.len() < formula.vars[term[0].var as usize].atoms.len();
    let weights = term.iter().map(|entry| i64::from(entry.weight)).chain(has_others.then_some(0));
    weights.fold((OPEN, -OPEN), |(least, most), weight| (least.min(weight), most.max(weight)))
}

/// Makes each variable due at the first turn where what its atoms weigh in all has a bend or a hole,
/// or else at the end of its values that not all variables have.
pub(super) fn set_dues(formula: &mut Formula) {
    let Formula { vars, atoms, entries, .. } = formula;
    let mut weights: Vec<_> =
        atoms.iter().map(|own| i128::from(own.score) + i128::from(own.mark)).collect();
    entries
        .iter()
        .for_each(|entry| weights[entry.atom as usize] += 1 + 2 * i128::from(entry.weight));
    let turns = || atoms.iter().map(|atom| atom.turn).filter(|&turn| turn != LAST_TURN);
    let (first, last) = (turns().min(), turns().max());
    for var in vars.iter_mut().filter(|var| atoms[var.atoms.start as usize].turn != LAST_TURN) {
        let is_bend = |&at: &usize| {
            atoms[at + 1].turn - atoms[at - 1].turn > 2
                || weights[at - 1] + weights[at + 1] != 2 * weights[at]
        };
        let own = indices(&var.atoms);
        let is_short = Some(atoms[own.start].turn) == first && Some(atoms[own.end - 1].turn) < last;
        let end = if is_short { own.end - 1 } else { own.start };
        var.due = atoms[(own.start + 1..own.end - 1).find(is_bend).unwrap_or(end)].turn;
    }
}
