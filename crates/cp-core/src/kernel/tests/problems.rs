//! Seeded random problems over every kind of flat constraint, and their solutions by brute force.

use crate::base::{Operator, Stop};
use crate::constraints::Job;
use crate::engine::{Engine, Flat, Linear, Masks, Parts, Problem, Role};
use crate::store::{Store, VarId, View};
use crate::{Automaton, Domain, Relation, constraints};
use fastrand::Rng;
use std::sync::Arc;

/// Variables with a hidden assignment that most constraints are made to allow.
struct Draft<'a> {
    rng: &'a mut Rng,
    domains: Vec<Domain>,
    planted: Vec<i64>,
    store: Store,
}

/// A problem with about `assignments` assignments, at its root. `None` if propagation fails.
pub(super) fn random_problem(rng: &mut Rng, assignments: usize) -> Option<Engine> {
    let mut draft =
        Draft { rng, domains: Vec::new(), planted: Vec::new(), store: Store::default() };
    let usual = draft.rng.choice([2, 3, 4, 5, 6, 9]).unwrap();
    let mut room = assignments;
    while room > 1 && draft.domains.len() < 12 {
        let rng = &mut *draft.rng;
        let size =
            if rng.u8(..5) > 0 { usual } else { rng.choice([1, 2, 8, 9, 16, 17, 33, 64]).unwrap() };
        let size = size.min(room.max(2));
        room /= size;
        let (first, stride) = match rng.u8(..12) {
            0 => (-3, 1),
            1 => (1, 2),
            2 => (-100, 37),
            _ => (i64::from(usual > 2), 1),
        };
        draft.add_variable((0..size as i64).map(|at| first + at * stride).collect());
    }
    draft.add_variable(vec![2]);
    let (mut constraints, kinds) = (Vec::new(), [draft.rng.u8(..25), draft.rng.u8(..25)]);
    for _ in 0..draft.rng.usize(1..8) {
        let kind =
            if draft.rng.bool() { draft.rng.choice(kinds).unwrap() } else { draft.rng.u8(..25) };
        for attempt in 0..30 {
            let Some(flat) = draft.constraint(kind) else { continue };
            let holds = flat.holds(&draft.store, &|var| draft.planted[var.index()]);
            if holds || attempt == 29 && draft.rng.u8(..4) == 0 {
                constraints.push(flat);
                break;
            }
        }
    }
    let role = |_| if draft.rng.u8(..4) == 0 { Role::Determined } else { Role::Counted };
    let roles = draft.domains.iter().map(role).collect();
    engine(Parts { domains: draft.domains, roles, constraints, ..Parts::default() })
}

pub(super) fn engine(mut parts: Parts) -> Option<Engine> {
    parts.roles.resize(parts.domains.len(), Role::Counted);
    Engine::new(Arc::new(Problem::new(parts, crate::constraints::build)), &Stop::default()).ok()
}

/// Every assignment within the current domains that all the constraints allow, ascending.
pub(super) fn brute_force(engine: &Engine) -> Vec<Vec<i64>> {
    let (problem, store) = (&engine.problem, &engine.store);
    let mut partial = vec![Vec::new()];
    for var in store.variables() {
        let ends_here = |at: &usize| problem.scopes[*at].last() == Some(&var);
        let finished: Vec<usize> = (0..problem.constraints.len()).filter(ends_here).collect();
        let extend = |values: &Vec<i64>| {
            store.values(var).map(|value| [&values[..], &[value]].concat()).collect::<Vec<_>>()
        };
        partial = partial.iter().flat_map(extend).collect();
        partial.retain(|values| {
            finished
                .iter()
                .all(|&at| problem.constraints[at].holds(store, &|var| values[var.index()]))
        });
    }
    partial
}

impl Draft<'_> {
    fn add_variable(&mut self, values: Vec<i64>) {
        // Planting a permutation now and then lets all-different and circuit constraints hold.
        let fresh: Vec<i64> =
            values.iter().copied().filter(|value| !self.planted.contains(value)).collect();
        self.planted
            .push(*self.rng.choice(if fresh.is_empty() { &values } else { &fresh }).unwrap());
        self.domains.push(values.into());
        self.store.add_variable(self.domains.last().unwrap());
    }

    fn vars(&mut self, most: usize) -> Vec<VarId> {
        let mut vars: Vec<VarId> = self.store.variables().collect();
        self.rng.shuffle(&mut vars);
        vars.truncate(self.rng.usize(most.min(3)..=most));
        vars
    }

    fn view(&mut self) -> View {
        let var = VarId(self.rng.u32(..self.domains.len() as u32));
        let offset = if self.rng.bool() { 0 } else { self.rng.i64(-2..5) };
        View { var, negated: self.rng.u8(..6) == 0, offset }
    }

    fn views(&mut self, most: usize) -> Vec<View> {
        match self.rng.bool() {
            true => self.vars(most).into_iter().map(View::from).collect(),
            false => (0..self.rng.usize(2..=most)).map(|_| self.view()).collect(),
        }
    }

    fn literal(&mut self) -> Option<View> {
        let is_binary = |&var: &VarId| self.store.max(var) - self.store.min(var) == 1;
        let var = self.rng.choice(self.store.variables().filter(is_binary).collect::<Vec<_>>())?;
        let literal = View { var, negated: false, offset: -self.store.min(var) };
        Some(if self.rng.bool() { literal } else { literal.opposite() })
    }

    fn literals(&mut self) -> Option<Vec<View>> {
        (0..self.rng.usize(2..6)).map(|_| self.literal()).collect()
    }

    fn planted(&self, view: View) -> i64 {
        view.of(self.planted[view.var.index()])
    }

    fn linear(&mut self) -> Linear {
        let most = self.rng.choice([1, 1, 1, 4, 30, 1000, 1 << 40]).unwrap();
        let term = |var| (self.rng.i64(1..=most) * if self.rng.bool() { 1 } else { -1 }, var);
        let mut terms: Vec<(i64, VarId)> = self.store.variables().map(term).collect();
        self.rng.shuffle(&mut terms);
        terms.truncate(self.rng.usize(2..9));
        let rhs =
            terms.iter().map(|&(a, var)| i128::from(a * self.planted[var.index()])).sum::<i128>();
        let relation = self
            .rng
            .choice([Relation::Eq, Relation::Eq, Relation::Le, Relation::Le, Relation::Ne])
            .unwrap();
        Linear { terms, relation, rhs: rhs + i128::from(self.rng.u8(..3) == 0) }
    }

    fn masks(&mut self) -> Option<Masks> {
        let vars: [VarId; 2] = self.vars(2).try_into().ok()?;
        if !vars.iter().all(|&var| self.store.is_small(var)) {
            return None;
        }
        let is_function = self.rng.u8(..3) == 0;
        let span = self.store.max(vars[1]) - self.store.min(vars[1]);
        let rng = &mut *self.rng;
        let forward: Vec<u64> = (0..64)
            .map(|_| if is_function { 1 << rng.i64(0..=span) } else { rng.u64(..) | rng.u64(..) })
            .collect();
        let backward =
            (0..64).map(|b| (0..64).fold(0, |set, a| set | (forward[a] >> b & 1) << a)).collect();
        Some(Masks { vars, supports: [forward, backward] })
    }

    fn table(&mut self) -> Flat {
        let items = self.views(4);
        let mut rows = vec![items.iter().map(|&item| self.planted(item)).collect::<Vec<_>>()];
        for _ in 0..self.rng.choice([5, 40, 300]).unwrap() {
            let any = |&item: &View| {
                self.rng.choice(self.store.values(item).collect::<Vec<_>>()).unwrap()
            };
            rows.push(items.iter().map(any).collect());
        }
        constraints::table(items, Arc::new(rows))
    }

    fn automaton(&mut self) -> Flat {
        let mut automaton = Automaton::new().source(0).sink(0).sink(self.rng.u8(..4));
        for _ in 0..40 {
            automaton = automaton.arc(self.rng.u8(..4), self.rng.i64(-1..7), self.rng.u8(..4));
        }
        constraints::automaton(self.views(7), Arc::new(automaton))
    }

    fn cumulative(&mut self) -> Flat {
        let starts = self.views(5);
        // The last variable is a constant.
        let var = VarId(if self.rng.u8(..4) > 0 { self.domains.len() as u32 - 1 } else { 0 });
        let mut amount = |least: i64| View {
            var,
            negated: false,
            offset: self.rng.i64(least..4) - self.store.min(var),
        };
        let jobs = starts
            .into_iter()
            .map(|start| Job { start, duration: amount(1), demand: amount(0) })
            .collect();
        constraints::cumulative(jobs, self.rng.i64(2..6))
    }

    fn constraint(&mut self, kind: u8) -> Option<Flat> {
        Some(match kind {
            0..3 => Flat::Linear(self.linear()),
            3 => Flat::Reified {
                literal: self.literal()?,
                linear: self.linear(),
                half: self.rng.bool(),
            },
            4 => {
                let [x, y] = self.vars(2).try_into().ok()?;
                Flat::Differ { x, y, gaps: vec![-self.rng.i64(1..4), 0, self.rng.i64(1..4)] }
            }
            5 | 6 => Flat::Masks(self.masks()?),
            7 => Flat::Clause(self.literals()?),
            8 => Flat::Disjunction { literals: self.literals()?, result: self.literal()? },
            9 => Flat::Parity(self.literals()?),
            10 => Flat::Arithmetic {
                operator: Operator::Times,
                x: self.view(),
                y: self.view(),
                result: self.view(),
            },
            11 => Flat::Abs { x: self.view(), result: self.view() },
            12 => Flat::Maximum { items: self.views(4), result: self.view() },
            13..16 => constraints::all_different(self.views(9), false),
            16 => Flat::Element { index: self.view(), items: self.views(5), value: self.view() },
            17 => self.table(),
            18 => self.automaton(),
            19 => {
                let items = self.views(6);
                let mut keys: Vec<i64> = items.iter().map(|&item| self.planted(item)).collect();
                keys.sort_unstable();
                keys.dedup();
                let mut count = |key: i64| {
                    let taken =
                        items.iter().filter(|&&item| self.planted(item) == key).count() as i64;
                    let view = self.view();
                    (key, View { offset: view.offset + taken - self.planted(view), ..view })
                };
                let counts = keys.into_iter().map(&mut count).collect::<Vec<_>>();
                constraints::cardinality(items, &counts)
            }
            20 => constraints::circuit(self.views(7)),
            21 => {
                let left = self.views(4);
                let right = left.iter().map(|_| self.view()).collect();
                constraints::lex(left, right)
            }
            22 => constraints::serialized(
                self.views(4).into_iter().map(|start| (start, self.rng.i64(0..3))).collect(),
            ),
            23 => self.cumulative(),
            _ => constraints::closure(
                self.views(4),
                Arc::new(|values| values.iter().fold(1, |mix, value| (mix * 7 + value) % 5) != 0),
            ),
        })
    }
}
