//! Bounded variable elimination and subsumption (Eén and Biere's SatELite).
//!
//! Resolving a variable away leaves the assignments of the others that had some value for it. For a
//! counted variable that keeps the count if each had only one, so known ones must define it. Those
//! are then counted in its place.

use super::Formula;
use super::definitions::{WIDEST, definition};
use crate::base::Stop;
use crate::base::sat::{Clause, Literal};

/// The steps allowed for each literal of the formula, and in all.
const STEPS_PER_LITERAL: usize = 400;
const MOST_STEPS: usize = 1 << 26;
/// A resolvent may be this long, or as long as a clause that it comes from.
const LONGEST_RESOLVENT: usize = 8;

/// Which variables may go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Those that leave no resolvent, such as a gate that nothing reads.
    Unread,
    All,
}

struct Resolver<'a> {
    /// One that has been removed is empty.
    clauses: Vec<Clause>,
    /// A bit for each variable of each clause, modulo 64.
    signatures: Vec<u64>,
    /// By literal. They may list clauses that have been removed.
    occurrences: Vec<Vec<u32>>,
    /// The clauses that may subsume or shorten others.
    fresh: Vec<u32>,
    /// By variable: whether its clauses have changed since it was last tried.
    is_touched: Vec<bool>,
    is_counted: &'a mut [bool],
    /// Whether it is counted, or a function of those that are.
    is_known: &'a [bool],
    reach: Reach,
    steps: usize,
    stop: &'a Stop,
}

/// Gives the variables that are gone, none of which is needed.
pub(super) fn simplify(
    formula: &mut Formula,
    is_counted: &mut [bool],
    is_known: &[bool],
    is_needed: &[bool],
    reach: Reach,
    stop: &Stop,
) -> Vec<usize> {
    let mut resolver = Resolver {
        signatures: formula.clauses.iter().map(signature).collect(),
        occurrences: formula.occurrences(),
        fresh: (0..formula.clauses.len() as u32).collect(),
        is_touched: vec![true; is_counted.len()],
        is_counted,
        is_known,
        reach,
        steps: (STEPS_PER_LITERAL * formula.size()).min(MOST_STEPS),
        stop,
        clauses: std::mem::take(&mut formula.clauses),
    };
    if reach == Reach::Unread {
        resolver.fresh.clear();
    }
    resolver.subsume();
    let mut dropped = Vec::new();
    while resolver.steps > 0 {
        let is_due = |&var: &usize| resolver.is_touched[var] && !is_needed[var];
        let mut due: Vec<_> = (0..is_needed.len()).filter(is_due).collect();
        if due.is_empty() {
            break;
        }
        resolver.spend(is_needed.len() / 8);
        due.sort_by_cached_key(|&var| {
            resolver.occurrences[2 * var].len() * resolver.occurrences[2 * var + 1].len()
        });
        for var in due {
            if resolver.steps > 0 && resolver.eliminate(var) {
                dropped.push(var);
                resolver.subsume();
            }
        }
    }
    formula.clauses = resolver.clauses.into_iter().filter(|own| !own.is_empty()).collect();
    dropped
}

fn signature(clause: &Clause) -> u64 {
    clause.iter().fold(0, |bits, literal| bits | 1 << (literal.var() % 64))
}

/// `None` if the resolvent is a tautology.
fn resolvent(a: &Clause, b: &Clause, var: usize) -> Option<Clause> {
    let mut all: Clause = a.iter().chain(b).copied().filter(|own| own.var() != var).collect();
    all.sort_unstable();
    all.dedup();
    all.windows(2).all(|pair| pair[0] != !pair[1]).then_some(all)
}

/// What a clause does to another.
enum Effect {
    Nothing,
    Subsumes,
    /// Their resolvent is the other without this literal.
    Strikes(Literal),
}

fn effect(short: &Clause, long: &Clause) -> Effect {
    let (mut effect, mut rest) = (Effect::Subsumes, long.iter());
    for &literal in short {
        match (rest.find(|other| other.var() >= literal.var()), &effect) {
            (Some(&other), _) if other == literal => {}
            (Some(&other), Effect::Subsumes) if other == !literal => {
                effect = Effect::Strikes(other)
            }
            _ => return Effect::Nothing,
        }
    }
    effect
}

impl Resolver<'_> {
    fn spend(&mut self, steps: usize) {
        let left = self.steps.saturating_sub(steps);
        let is_stopped = left >> 16 != self.steps >> 16 && self.stop.poll();
        self.steps = if is_stopped { 0 } else { left };
    }

    fn clauses_on(&self, var: usize) -> &[Vec<u32>] {
        &self.occurrences[2 * var..][..2]
    }

    fn touch(&mut self, at: usize) {
        self.clauses[at].iter().for_each(|literal| self.is_touched[literal.var()] = true);
    }

    fn remove(&mut self, at: usize) {
        self.touch(at);
        self.clauses[at].clear();
        self.signatures[at] = 0;
    }

    fn add(&mut self, clause: Clause) {
        let at = self.clauses.len();
        clause.iter().for_each(|literal| self.occurrences[literal.index()].push(at as u32));
        self.signatures.push(signature(&clause));
        self.clauses.push(clause);
        self.fresh.push(at as u32);
    }

    /// Lets the fresh clauses remove or shorten others. That includes unit propagation.
    fn subsume(&mut self) {
        while self.steps > 0
            && let Some(at) = self.fresh.pop()
        {
            let (short, bits) = (self.clauses[at as usize].clone(), self.signatures[at as usize]);
            let uses = |var: usize| self.clauses_on(var).iter().map(Vec::len).sum::<usize>();
            let Some(rarest) = short.iter().map(|own| own.var()).min_by_key(|&var| uses(var))
            else {
                continue;
            };
            self.spend(uses(rarest));
            let others = self.clauses_on(rarest).iter().flatten().map(|&other| other as usize);
            let others: Vec<_> = others
                .filter(|&other| bits & !self.signatures[other] == 0 && other != at as usize)
                .collect();
            for other in others {
                self.spend(self.clauses[other].len());
                match effect(&short, &self.clauses[other]) {
                    Effect::Subsumes => self.remove(other),
                    // Two opposite units stay, for the presolver to find.
                    Effect::Strikes(literal) if self.clauses[other].len() > 1 => {
                        self.strike(other, literal);
                    }
                    _ => {}
                }
            }
        }
    }

    fn strike(&mut self, at: usize, literal: Literal) {
        self.touch(at);
        self.spend(self.occurrences[literal.index()].len() / 8);
        self.clauses[at].retain(|own| *own != literal);
        self.signatures[at] = signature(&self.clauses[at]);
        self.occurrences[literal.index()].retain(|&other| other as usize != at);
        self.fresh.push(at as u32);
    }

    /// Replaces a variable's clauses by their resolvents, if it may go and that adds no clauses.
    fn eliminate(&mut self, var: usize) -> bool {
        self.is_touched[var] = false;
        self.spend(self.clauses_on(var).iter().map(Vec::len).sum());
        for list in &mut self.occurrences[2 * var..][..2] {
            list.retain(|&at| !self.clauses[at as usize].is_empty());
        }
        let positives = self.occurrences[2 * var].len();
        let own = self.clauses_on(var).concat();
        let is_pure = positives == 0 || positives == own.len();
        if own.is_empty() || is_pure && self.is_counted[var] || !is_pure && own.len() > WIDEST {
            return false;
        }
        let resolvents = if is_pure { Some(Vec::new()) } else { self.resolvents(var, &own) };
        let Some(resolvents) = resolvents else { return false };
        own.into_iter().for_each(|at| self.remove(at as usize));
        self.occurrences[2 * var..][..2].fill(Vec::new());
        resolvents.into_iter().for_each(|clause| self.add(clause));
        true
    }

    /// `own` are the variable's clauses, the positive ones first.
    fn resolvents(&mut self, var: usize, own: &[u32]) -> Option<Vec<Clause>> {
        let positives = self.occurrences[2 * var].len();
        self.spend(16 * own.len() + 4 * positives * (own.len() - positives));
        let clause = |place: usize| &self.clauses[own[place] as usize];
        let may_define = |&place: &usize| {
            !self.is_counted[var] || clause(place).iter().all(|own| self.is_known[own.var()])
        };
        let places: Vec<_> = (0..own.len()).filter(may_define).collect();
        let mut is_gate = vec![false; own.len()];
        match definition(var, places.iter().map(|&place| clause(place))) {
            Some(gate) => {
                places.iter().zip(0..).for_each(|(&at, bit)| is_gate[at] = gate >> bit & 1 == 1)
            }
            None if self.is_counted[var] => return None,
            None => is_gate.fill(true),
        }
        let most = if self.reach == Reach::Unread { 0 } else { own.len() };
        let mut resolvents = Vec::new();
        for a in 0..positives {
            // The resolvents of two clauses outside a definition follow from the others.
            for b in (positives..own.len()).filter(|&b| is_gate[a] || is_gate[b]) {
                let Some(new) = resolvent(clause(a), clause(b), var) else { continue };
                let longest = LONGEST_RESOLVENT.max(clause(a).len()).max(clause(b).len());
                if new.is_empty() || new.len() > longest || resolvents.len() == most {
                    return None;
                }
                resolvents.push(new);
            }
        }
        if self.is_counted[var] {
            let gate = own.iter().zip(is_gate).filter(|entry| entry.1);
            let inputs = gate.flat_map(|entry| &self.clauses[*entry.0 as usize]);
            inputs.for_each(|input| self.is_counted[input.var()] = true);
        }
        Some(resolvents)
    }
}
