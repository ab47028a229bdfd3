//! Seeded random models over the whole vocabulary, small enough for brute force.

use super::evaluate::try_holds;
use crate::{
    Automaton, Constraint, Domain, Expr, Model, Relation, Task, Var, all_different, all_distinct,
    any, automaton, chain, circuit, connected, cumulative, element, global_cardinality, lex_chain,
    max, min, path, predicate, scalar_product, serialized, subcircuit, sum, tree, tuples_in,
};
use fastrand::Rng;

const RELATIONS: [Relation; 6] =
    [Relation::Eq, Relation::Lt, Relation::Le, Relation::Gt, Relation::Ge, Relation::Ne];

/// A model of a few variables, some of them uncounted. About two in three have solutions.
pub(crate) fn random_model(rng: &mut Rng) -> Model {
    let mut maker = Maker::new(rng);
    maker.is_huge = maker.rng.u8(..8) == 0;
    (0..maker.rng.usize(1..=5)).for_each(|index| maker.declare(index));
    let planted = maker.plant();
    for _ in 0..maker.rng.usize(1..=4) {
        maker.post(&planted, Maker::constraint);
    }
    if maker.rng.u8(..4) == 0 {
        let labelled: Vec<_> = maker.model.variables().filter(|_| maker.rng.bool()).collect();
        maker.model.label(labelled);
    }
    maker.model
}

/// A model as flattening leaves it: simple constraints, on auxiliaries that others define.
pub(crate) fn random_flattened_model(rng: &mut Rng) -> Model {
    let mut maker = Maker::new(rng);
    (0..maker.rng.usize(2..=4)).for_each(|index| maker.declare(index));
    let mut planted = maker.plant();
    for _ in 0..maker.rng.usize(2..=6) {
        let definition = maker.define();
        let values = maker.model.variables[planted.len()].domain.values();
        let fits =
            |&value: &i64| try_holds(&definition, &[&planted[..], &[value]].concat()) == Some(true);
        planted.push(values.into_iter().find(fits).unwrap_or(0));
        maker.model.post(definition);
    }
    for _ in 0..maker.rng.usize(0..=3) {
        maker.post(&planted, Maker::simple_constraint);
    }
    maker.model
}

struct Maker<'a> {
    rng: &'a mut Rng,
    model: Model,
    vars: Vec<Var>,
    /// The variables over 0 and 1.
    truths: Vec<Var>,
    /// Whether some values lie near the ends of the 64-bit range.
    is_huge: bool,
}

impl<'a> Maker<'a> {
    fn new(rng: &'a mut Rng) -> Self {
        Self { rng, model: Model::new(), vars: Vec::new(), truths: Vec::new(), is_huge: false }
    }

    /// A value for each variable.
    fn plant(&mut self) -> Vec<i64> {
        let domains = self.model.variables.iter().map(|var| Vec::from_iter(var.domain.values()));
        domains.filter_map(|values| self.rng.choice(values)).collect()
    }

    /// A constraint that the planted values violate is usually drawn again.
    fn post(&mut self, planted: &[i64], make: fn(&mut Self) -> Constraint) {
        let mut constraint = make(self);
        for _ in 0..4 {
            if try_holds(&constraint, planted) != Some(true) {
                constraint = make(self);
            }
        }
        self.model.post(constraint);
    }

    /// Declares an auxiliary, and returns its definition.
    fn define(&mut self) -> Constraint {
        let is_truth = self.rng.bool();
        let reach = self.pick(&[3, 12, 40]);
        let var = self.model.hidden(if is_truth { 0..=1 } else { -reach..=reach });
        let definition = match self.rng.u8(..6) {
            0 if is_truth => var.is_true().implies(self.simple_constraint()),
            _ if is_truth => var.is_true().iff(self.simple_constraint()),
            0 => element(self.var(), self.list(3, Self::leaf), var),
            1 | 2 => var.eq(self.leaf() - self.var() * self.rng.i64(-2..=2) + self.leaf()),
            _ => var.eq(self.expr(1)),
        };
        self.vars.push(var);
        if is_truth {
            self.truths.push(var);
        }
        definition
    }

    fn simple_constraint(&mut self) -> Constraint {
        let relation = self.pick(&RELATIONS);
        match self.rng.u8(..6) {
            0..=2 if self.truths.len() > 1 => {
                let len = self.rng.usize(2..=3);
                let literals = self.list(len, |this| {
                    let truth = this.pick(&this.truths.clone()).is_true();
                    if this.rng.bool() { truth } else { !truth }
                });
                let join = self.pick::<fn(_, _) -> _>(&[|a, b| a | b, |a, b| a | b, |a, b| a ^ b]);
                literals.into_iter().reduce(join).unwrap_or(true.into())
            }
            3 => relation.between(self.var() + self.leaf(), self.var() * self.rng.i64(-2..=2)),
            _ => relation.between(self.var(), self.leaf()),
        }
    }

    fn declare(&mut self, index: usize) {
        let lo = self.rng.i64(-3..=2);
        let domain = match self.rng.u8(..10) {
            0 | 1 => Domain::from(0..=1),
            2 | 3 => self.set(),
            4 => Domain::from([lo, lo + 1, lo + 63, lo + self.rng.i64(62..66)]),
            5..=7 if self.is_huge => Domain::from([lo, 1, self.huge(), self.huge()]),
            _ => Domain::from(lo..=lo + self.rng.i64(0..=5)),
        };
        let is_truth = domain == Domain::from(0..=1);
        let var = match self.rng.u8(..5) {
            0 if index > 0 => self.model.hidden(domain),
            _ => self.model.var(&format!("X{index}"), domain),
        };
        self.vars.push(var);
        if is_truth {
            self.truths.push(var);
        }
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn huge(&mut self) -> i64 {
        self.pick(&[i64::MAX, i64::MIN, i64::MIN + 1, 1 << 62, -(1 << 60), 1 << 32, 3_037_000_500])
    }

    fn set(&mut self) -> Domain {
        (0..self.rng.usize(1..6)).map(|_| self.rng.i64(-4..=5)).collect()
    }

    fn var(&mut self) -> Var {
        self.vars[self.rng.usize(..self.vars.len())]
    }

    fn leaf(&mut self) -> Expr {
        match self.rng.u8(..16) {
            0 if self.is_huge => self.huge().into(),
            0..=3 => self.rng.i64(-3..=4).into(),
            _ => self.var().into(),
        }
    }

    fn expr(&mut self, depth: u8) -> Expr {
        if depth == 0 || self.rng.u8(..3) == 0 {
            return self.leaf();
        }
        let (a, b) = (self.expr(depth - 1), self.expr(depth - 1));
        match self.rng.u8(..17) {
            0..=2 => a + b,
            3..=5 => a - b,
            6 | 7 => a * b,
            8 => a / b,
            9 => a % b,
            10 => a.div_floor(b),
            11 => a.modulo(b),
            12 if self.is_huge => a.pow(min(b, 3)),
            12 => a.pow(self.leaf()),
            13 => min(a, b),
            14 => max(a, b),
            15 => a.abs(),
            _ => -a,
        }
    }

    /// An argument of a global that only works in 64 bits.
    fn narrow_item(&mut self) -> Expr {
        if self.is_huge || self.rng.u8(..4) > 0 { self.leaf() } else { self.leaf() - self.leaf() }
    }

    fn item(&mut self) -> Expr {
        if self.rng.u8(..4) == 0 { self.expr(1) } else { self.leaf() }
    }

    fn list<T>(&mut self, len: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..len).map(|_| make(self)).collect()
    }

    fn table(&mut self, item: fn(&mut Self) -> Expr) -> Constraint {
        let (width, tuples, rows) =
            (self.rng.usize(1..=3), self.rng.usize(1..=2), self.rng.usize(..14));
        let rows = self.list(rows, |this| this.list(width, |this| this.rng.i64(-1..=3)));
        tuples_in(self.list(tuples, |this| this.list(width, item)), rows)
    }

    fn formula(&mut self, depth: u8) -> Constraint {
        if depth == 0 || self.rng.u8(..3) == 0 {
            return match self.rng.u8(..16) {
                0..=3 if !self.truths.is_empty() => self.pick(&self.truths.clone()).is_true(),
                4 => self.expr(1).is_in(self.set()),
                5 => self.expr(1).is_in(self.set().complement()),
                6 => self.table(Self::leaf),
                7 if self.rng.u8(..4) == 0 => self.pick(&[true, false]).into(),
                8 if self.rng.u8(..4) == 0 => self.var().is_true(),
                _ => self.pick(&RELATIONS).between(self.expr(2), self.expr(1)),
            };
        }
        let (a, b) = (self.formula(depth - 1), self.formula(depth - 1));
        match self.rng.u8(..8) {
            0 => a & b,
            1 | 2 => a | b,
            3 => a ^ b,
            4 => a.implies(b),
            5 => a.implied_by(b),
            6 => a.iff(b),
            _ => !a,
        }
    }

    fn constraint(&mut self) -> Constraint {
        match self.rng.u8(..12) {
            0..=2 => self.pick(&RELATIONS).between(self.expr(3), self.expr(1)),
            3 => self.var().eq(self.expr(2)),
            4 => (self.var() - self.var()).abs().ne(self.rng.i64(-1..=3)),
            5 if !self.truths.is_empty() => {
                self.pick(&self.truths.clone()).is_true().iff(self.formula(1))
            }
            5..=7 => self.formula(2),
            _ => self.global(),
        }
    }

    fn global(&mut self) -> Constraint {
        let (len, relation) = (self.rng.usize(0..=4), self.pick(&RELATIONS));
        let (items, narrow) = (self.list(len, Self::item), self.list(len, Self::narrow_item));
        match self.rng.u8(..17) {
            0 => all_different(items),
            1 => all_distinct(items),
            2 => sum(items, relation, self.item()),
            3 => scalar_product(
                self.list(len, |this| this.rng.i64(-4..=4)),
                items,
                relation,
                self.item(),
            ),
            4 => element(self.item(), items, self.item()),
            5 => self.table(Self::item),
            6 => {
                let keys = self.set().union(&Domain::from(0..=1));
                let counts: Vec<_> = keys.values().map(|key| (key, self.narrow_item())).collect();
                global_cardinality(narrow, counts)
            }
            7 => circuit(narrow),
            8 => lex_chain(
                [items, self.list(len, Self::item), narrow].into_iter().take(self.rng.usize(1..=3)),
            ),
            9 => chain(items, self.pick(&RELATIONS[..5])),
            10 => {
                let tasks: Vec<_> = narrow.into_iter().map(|start| self.task(start)).collect();
                cumulative(tasks, self.rng.i64(0..=3))
            }
            11 => serialized(narrow, self.list(len, |this| this.rng.i64(0..=2))),
            12 => {
                let mut machine =
                    Automaton::new().source(0).source(self.rng.u8(..3)).sink(self.rng.u8(..3));
                for _ in 0..10 {
                    machine = machine.arc(self.rng.u8(..3), self.rng.i64(-1..=2), self.rng.u8(..3));
                }
                automaton(narrow, &machine)
            }
            13 => subcircuit(narrow),
            14 | 15 => self.subgraph(len),
            _ => {
                let salt = self.rng.i64(1..9);
                let mix = move |sum: i64, value: &i64| (sum * salt + value % 7) % 5;
                predicate("mix", self.list(len, Self::var), move |values| {
                    values.iter().fold(1, mix) % 2 != 0
                })
            }
        }
    }

    fn subgraph(&mut self, len: usize) -> Constraint {
        let choice = |this: &mut Self| match this.rng.u8(..6) {
            0 | 1 => 1.into(),
            2..=4 if !this.truths.is_empty() => this.pick(&this.truths.clone()).into(),
            _ => this.narrow_item(),
        };
        let (nodes, edges) = (self.list(len, choice), self.rng.usize(len / 2..=len + len / 2));
        let edges = self
            .list(edges, |this| (this.rng.usize(1..=len), this.rng.usize(1..=len), choice(this)));
        match self.rng.u8(..3) {
            0 => connected(nodes, edges),
            1 => tree(nodes, edges),
            _ => path(nodes, edges, self.narrow_item(), self.narrow_item()),
        }
    }

    fn task(&mut self, start: Expr) -> Task {
        let [duration, demand] = [1, 0].map(|least| match self.rng.bool() {
            true => self.rng.i64(least..=2).into(),
            false => self.narrow_item(),
        });
        let task = Task::new(start, duration, demand);
        if self.rng.u8(..4) == 0 { task.ending_at(self.narrow_item()) } else { task }
    }
}

/// Sets of literals, and a few wider variables, under every kind of constraint that suits.
pub(crate) fn random_cover(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let mut bits = model.vars("Bs", rng.usize(4..9), 0..=1);
    let mut xs = model.vars("Xs", 3, 0..=rng.i64(1..4));
    for _ in 0..rng.usize(2..6) {
        rng.shuffle(&mut bits);
        rng.shuffle(&mut xs);
        let some = &bits[..rng.usize(2..=bits.len().min(5))];
        let (len, ones) = (some.len() as i64, vec![1; some.len()]);
        let weights: Vec<i64> = some.iter().map(|_| rng.i64(2..5)).collect();
        model.post(match rng.u8(..14) {
            0..=2 => scalar_product(ones, some, Relation::Eq, 1),
            3 => scalar_product(ones, some, Relation::Le, 1),
            4 => scalar_product(ones, some, Relation::Ge, 1),
            5 => scalar_product(ones, some, [Relation::Eq, Relation::Ge][rng.usize(..2)], len - 1),
            6 => scalar_product(weights, some, Relation::Le, rng.i64(2..5)),
            7 => scalar_product(weights, some, Relation::Eq, rng.i64(2..5)),
            8 => any(some.iter().map(|bit| bit.eq(rng.i64(0..2)))),
            9 => all_different(&xs),
            10 => all_different([xs[0] + 0, xs[0] + 1, xs[1] + 0, 3 - xs[1], xs[2] + 2]),
            11 => (xs[0] - xs[1]).abs().ne(rng.i64(0..3)),
            12 => xs[0].eq(rng.i64(0..2)).iff(some[0].eq(1)),
            _ => scalar_product([1, 1, 2], [xs[0], some[0], some[1]], Relation::Le, rng.i64(1..3)),
        });
    }
    model
}
