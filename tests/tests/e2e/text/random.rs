//! Small random models that use everything that can be printed.

use cp_core::*;
use fastrand::Rng;

const NAMES: [&str; 9] = ["x", "my var", "_E1", "_5", "2nd", "it's", "Größe", "in", "a.\n%"];
const RELATIONS: [Relation; 6] =
    [Relation::Eq, Relation::Lt, Relation::Le, Relation::Gt, Relation::Ge, Relation::Ne];

struct Maker {
    rng: Rng,
    vars: Vec<Var>,
    /// Whether to leave out what SWI-Prolog 9.0.4 is known to miscount.
    tame: bool,
}

pub(super) fn random_model(seed: u64, tame: bool) -> Model {
    let mut maker = Maker { rng: Rng::with_seed(seed), vars: Vec::new(), tame };
    let mut model = Model::new();
    maker.declare(&mut model);
    for _ in 0..maker.rng.usize(1..=2) {
        let constraint = if maker.rng.bool() { maker.formula(2) } else { maker.global() };
        model.post(constraint.clone());
        if maker.one_in(10) {
            model.post_redundant(constraint);
        }
    }
    maker.search(&mut model);
    model.validate().unwrap();
    model
}

impl Maker {
    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }

    fn several<T>(&mut self, len: usize, make: fn(&mut Self) -> T) -> Vec<T> {
        (0..len).map(|_| make(self)).collect()
    }

    fn declare(&mut self, model: &mut Model) {
        let mut names = NAMES;
        self.rng.shuffle(&mut names);
        for name in &names[..2] {
            let domain = self.domain();
            match self.rng.u8(..5) {
                0 => self.vars.push(model.hidden(domain)),
                1 => self.vars.extend(model.grid(name, 1, 2, domain).cells()),
                2 => self.vars.extend(model.vars(name, 2, domain)),
                _ => self.vars.push(model.var(name, domain)),
            }
        }
        self.vars.push(model.var("B", 0..=1));
        if self.one_in(3) {
            model.list("Some", self.several(2, Self::leaf));
        }
    }

    fn search(&mut self, model: &mut Model) {
        for _ in 0..self.rng.usize(..3) {
            let options = ["", "ff,down", "middle", "dom_wdeg,bisect"][self.rng.usize(..4)];
            let (labeling, vars) = (options.parse().unwrap(), self.several(2, Self::var));
            if self.one_in(3) {
                model.branch_on(labeling, vars);
            } else {
                model.labeling(labeling, vars);
            }
        }
        match self.rng.u8(..8) {
            0 => model.minimize(self.expr(1, false)),
            1 => model.maximize(self.expr(1, false)),
            _ => {}
        }
        let (a, b) = (self.vars[0], self.vars[1]);
        match self.rng.u8(..15) {
            0 => model.symmetry(Symmetry::variables([a, b], [b, a])),
            1 => model.symmetry(Symmetry::values([a, b], [(-1, 1), (1, -1)])),
            2 => model.symmetry(Symmetry::interchangeable([a], -2..=-1)),
            3 => model.symmetry(Symmetry::pairs([((a, -1), (b, 0)), ((b, 0), (a, -1))])),
            4 => model.symmetry(Symmetry::inverse([[a, b]])),
            _ => {}
        }
    }

    fn int(&mut self) -> i64 {
        self.rng.i64(-2..=3)
    }

    fn domain(&mut self) -> Domain {
        self.several(6, Self::int).into()
    }

    fn var(&mut self) -> Var {
        self.vars[self.rng.usize(..self.vars.len())]
    }

    fn leaf(&mut self) -> Expr {
        if self.one_in(4) { self.int().into() } else { self.var().into() }
    }

    fn item(&mut self) -> Expr {
        if self.one_in(4) { self.expr(1, !self.tame) } else { self.leaf() }
    }

    fn relation(&mut self) -> Relation {
        RELATIONS[self.rng.usize(..6)]
    }

    /// `partial` allows the operators that are undefined for some operands.
    fn expr(&mut self, depth: u8, partial: bool) -> Expr {
        if depth == 0 || self.one_in(5) {
            return self.leaf();
        }
        let (a, b) = (self.expr(depth - 1, partial), self.expr(depth - 1, partial));
        match self.rng.u8(..if partial { 13 } else { 8 }) {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => -a,
            4 => a.abs(),
            5 => min(a, b),
            6 => max(a, b),
            7 => a.pow(2),
            8 => a / b,
            9 => a % b,
            10 => a.div_floor(b),
            11 => a.modulo(b),
            _ => a.pow(if self.rng.bool() { self.leaf() } else { -self.leaf() }),
        }
    }

    fn formula(&mut self, depth: u8) -> Constraint {
        if depth == 0 || self.one_in(3) {
            return match self.rng.u8(..12) {
                0 => self.one_in(2).into(),
                1 => self.vars[self.vars.len() - 1].is_true(),
                2 => self.item().is_in(self.domain()),
                3 => self.item().is_in(self.domain().complement()),
                4 if !self.tame => tuples_in([self.several(2, Self::leaf)], self.rows()),
                _ => {
                    let partial = !self.tame;
                    self.relation().between(self.expr(3, partial), self.expr(1, partial))
                }
            };
        }
        let (a, b) = (self.formula(depth - 1), self.formula(depth - 1));
        match self.rng.u8(..7) {
            0 => !a,
            1 => a & b,
            2 => a | b,
            3 => a ^ b,
            4 => a.implies(b),
            5 => a.implied_by(b),
            _ => a.iff(b),
        }
    }

    fn rows(&mut self) -> Vec<Vec<i64>> {
        self.several(12, |maker| maker.several(2, Self::int))
    }

    fn task(&mut self) -> Task {
        let task = Task::new(self.item(), self.leaf().abs() + 1, self.rng.i64(1..=2));
        if self.one_in(4) { task.ending_at(self.leaf()) } else { task }
    }

    fn global(&mut self) -> Constraint {
        let len = self.rng.usize(usize::from(self.tame)..=3);
        let items = self.several(len, Self::item);
        let pair = [self.vars[1], self.vars[0]];
        match self.rng.u8(..14) {
            0 => all_different(items),
            1 => all_distinct(items),
            2 => sum(items, self.relation(), self.item()),
            3 => scalar_product(self.several(len, Self::int), items, self.relation(), self.item()),
            4 => element(self.item(), items, self.item()),
            5 => tuples_in([[pair[0] + 1, pair[1].into()]], self.rows()),
            6 => global_cardinality(items, (-1..=1).map(|key| (key, self.item()))),
            7 => circuit(items),
            8 => lex_chain([items, self.several(len, Self::item)]),
            9 => chain(items, RELATIONS[self.rng.usize(..5)]),
            10 => cumulative(self.several(len, Self::task), self.rng.i64(2..=3)),
            11 => serialized(items, self.several(len, |maker| maker.rng.i64(0..=2))),
            12 => predicate("odd", [pair[0], pair[1], pair[0]], |v| (v[0] * v[2] + v[1]) % 2 != 0),
            _ => {
                let states = ["a", "-1", "It's\n", "mod", "01"];
                let mut machine = Automaton::new().source("a").sink("-1").sink("mod").sink("01");
                for _ in 0..25 {
                    let [from, to] = [(); 2].map(|()| states[self.rng.usize(..5)]);
                    machine = machine.arc(from, self.int(), to);
                }
                automaton(items, &machine)
            }
        }
    }
}
