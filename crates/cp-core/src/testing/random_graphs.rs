//! Seeded random models of one constraint on a graph, small enough for brute force.

use crate::{
    Domain, Expr, Model, Var, circuit, connected, dag, dconnected, dreachable, path, subcircuit,
    sum, tree,
};
use crate::{Relation, pairs};
use fastrand::Rng;

/// Brute force tries no more assignments than about this.
const MOST_ASSIGNMENTS: u128 = 3000;

/// The graph may have loops and parallel edges. In some models the variables are repeated, hidden
/// or further constrained. They are labelled in a random order.
pub(crate) fn random_graph_model(rng: &mut Rng) -> Model {
    let oddity = rng.choice([0.0, 0.0, 0.1, 0.3]).unwrap();
    let mut maker = Maker {
        rng,
        model: Model::new(),
        truths: Vec::new(),
        assignments: 1,
        oddity,
        may_negate: true,
    };
    if maker.rng.u8(..5) < 2 {
        maker.successors()
    } else {
        maker.subgraph()
    }
    let Maker { rng, mut model, .. } = maker;
    let mut vars: Vec<_> = model.variables().collect();
    rng.shuffle(&mut vars);
    if rng.u8(..4) == 0 {
        let items = &vars[..vars.len().min(3)];
        model.post(sum(items, Relation::Ne, rng.i64(0..=6)));
    }
    if rng.u8(..4) == 0 {
        vars.truncate(rng.usize(vars.len() / 2..=vars.len()));
    }
    model.label(vars);
    model
}

struct Maker<'a> {
    rng: &'a mut Rng,
    model: Model,
    truths: Vec<Var>,
    assignments: u128,
    oddity: f64,
    /// A graph under a connective takes only variables and integers.
    may_negate: bool,
}

impl Maker<'_> {
    fn is_odd(&mut self) -> bool {
        self.rng.f64() < self.oddity
    }

    fn var(&mut self, domain: Domain) -> Var {
        self.assignments *= domain.size();
        self.model.var(&format!("X{}", self.model.variables.len()), domain)
    }

    fn literal(&mut self) -> Expr {
        let is_full = self.assignments > MOST_ASSIGNMENTS;
        if !(self.is_odd() || is_full) {
            let var = self.var((0..=1).into());
            self.truths.push(var);
            return var.into();
        }
        match (self.rng.choice(self.truths.clone()), self.rng.u8(..4)) {
            (Some(var), 0) if self.may_negate => 1 - var,
            (Some(var), 0..=2) => var.into(),
            _ => 1.into(),
        }
    }

    fn subgraph(&mut self) {
        let (len, kind) = (self.rng.usize(1..=7), self.rng.u8(..7));
        let mut ends: Vec<_> = (2..=len).map(|node| (self.rng.usize(1..node), node)).collect();
        self.may_negate = kind < 6;
        let more = self.rng.usize(..=4);
        ends.extend((0..more).map(|_| (self.rng.usize(1..=len), self.rng.usize(1..=len))));
        self.rng.shuffle(&mut ends);
        let [from, to] = [(); 2].map(|()| {
            let nodes = [(); 2].map(|()| self.rng.i64(1..=len as i64));
            let is_free = matches!(kind, 2 | 4) && self.rng.u8(..3) == 0;
            if is_free { self.var(nodes.into()).into() } else { Expr::from(nodes[0]) }
        });
        let spanned = self.rng.choice([0.0, 0.3, 1.0]).unwrap() * if kind == 2 { 0.3 } else { 1.0 };
        let node = |_| if self.rng.f64() < spanned { 1.into() } else { self.literal() };
        let nodes: Vec<_> = (0..len).map(node).collect();
        let edges: Vec<_> = ends.into_iter().map(|(a, b)| (a, b, self.literal())).collect();
        let truth = if kind == 6 && self.rng.bool() { self.literal() } else { 0.into() };
        self.model.post(match kind {
            0 => connected(nodes, edges),
            1 => tree(nodes, edges),
            2 => path(nodes, edges, from, to),
            3 => dag(nodes, edges),
            4 => dreachable(nodes, edges, crate::min(from, to)),
            5 => dconnected(nodes, edges),
            _ => connected(nodes, edges).iff(truth.eq(1)),
        });
    }

    /// Some cycle runs through all the nodes. In half of the graphs the arcs go both ways.
    fn successors(&mut self) {
        let (len, is_whole, both_ways) = (self.rng.usize(1..=7), self.rng.bool(), self.rng.bool());
        let mut tour: Vec<usize> = (0..len).collect();
        self.rng.shuffle(&mut tour);
        let mut arcs: Vec<_> = (0..len).map(|at| (tour[at], tour[(at + 1) % len])).collect();
        let chords = self.rng.usize(..=if both_ways { 10 - len } else { 8 });
        for (a, b) in self.rng.choose_multiple(pairs(len), chords) {
            arcs.push(if self.rng.bool() { (a, b) } else { (b, a) });
        }
        if both_ways {
            arcs.extend(arcs.clone().into_iter().map(|(a, b)| (b, a)));
        }
        arcs.extend((0..len).filter(|_| !is_whole && self.rng.u8(..8) > 0).map(|at| (at, at)));
        let mut items: Vec<Expr> = Vec::new();
        for node in 0..len {
            let nexts = arcs.iter().filter(|arc| arc.0 == node).map(|arc| arc.1 as i64 + 1);
            let nexts: Vec<_> = nexts.collect();
            items.push(match (self.is_odd(), self.rng.u8(..3)) {
                (true, 0) if node > 0 => items[self.rng.usize(..node)].clone() + 1,
                (true, 1) => 9 - self.var(nexts.iter().map(|next| 9 - next).collect()),
                (true, _) => nexts[0].into(),
                (false, _) => self.var(nexts.into()).into(),
            });
        }
        self.model.post(if is_whole { circuit(items) } else { subcircuit(items) });
    }
}
