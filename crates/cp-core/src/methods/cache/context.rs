//! The context of each node: what its key must hold, so that equal keys mean one subproblem.
//!
//! A subtree's count depends on its ancestors only through the constraints that reach both. For
//! a sum, that is the ancestors' share of it. For any other constraint, it is the domains of its
//! variables in the subtree and its residue. All other pruning follows from those.

use super::pseudo_tree::PseudoTree;
use crate::Relation;
use crate::base::Key;
use crate::engine::{self, Engine, Form, Worth};
use crate::store::{Store, VarId};
use crate::structure::graph::ConstraintGraph;
use smallvec::SmallVec;

/// The most key parts for all nodes together, beside a few for each.
const MOST_PARTS: usize = 1 << 22;

/// A variable whose domain goes into a key.
#[derive(Clone, Copy)]
pub(super) struct Keyed {
    var: VarId,
    shift: u8,
    /// Zero for a wide variable.
    width: u8,
}

impl Keyed {
    fn new(store: &Store, var: VarId) -> Self {
        let (min, max) = store.bounds(var);
        if store.is_small(var) {
            Self { var, shift: (min - store.base(var)) as u8, width: (max - min + 1) as u8 }
        } else {
            Self { var, shift: 0, width: 0 }
        }
    }

    #[inline(always)]
    pub(super) fn write(self, store: &Store, key: &mut Key) {
        if self.width > 0 {
            return key.bits(store.bits(self.var) >> self.shift, self.width.into());
        }
        store.for_each_range(self.var, |lo, hi| {
            key.flag(true);
            key.number(lo.abs_diff(store.base(self.var)));
            key.number(hi.abs_diff(lo));
        });
        key.flag(false);
    }
}

/// The ancestors' share of a sum. Shares beyond `lo` or `hi` mean the same as those.
#[derive(Clone, Copy)]
struct PartialSum {
    slot: u32,
    width: u32,
    lo: i64,
    hi: i64,
}

/// A node's own term of a sum: `partial_sums[slot]` is `partial sums[previous]` and this term.
#[derive(Clone, Copy)]
struct Term {
    coefficient: i64,
    previous: u32,
    slot: u32,
}

pub(super) struct Node {
    pub(super) own: Keyed,
    pub(super) end: u32,
    /// Terms are measured from this, the least value, so that partial sums stay small.
    origin: i64,
    terms: SmallVec<[Term; 2]>,
    domains: SmallVec<[Keyed; 2]>,
    partial_sums: Vec<PartialSum>,
    residues: Vec<u32>,
}

impl Node {
    #[inline]
    pub(super) fn var(&self) -> VarId {
        self.own.var
    }

    /// Notes the value that this node has on the current path.
    #[inline]
    pub(super) fn record(&self, value: i64, partial_sums: &mut [i64]) {
        for term in &self.terms {
            partial_sums[term.slot as usize] =
                partial_sums[term.previous as usize] + term.coefficient * (value - self.origin);
        }
    }

    #[inline]
    pub(super) fn write_key(&self, engine: &Engine, partial_sums: &[i64], key: &mut Key) {
        for share in &self.partial_sums {
            let value = partial_sums[share.slot as usize].max(share.lo).min(share.hi);
            key.bits(value.abs_diff(share.lo), share.width);
        }
        self.domains.iter().for_each(|keyed| keyed.write(&engine.store, key));
        for &constraint in &self.residues {
            let (problem, entailed) = (&engine.problem, engine.is_entailed(constraint));
            key.flag(entailed);
            let filter = &problem.filters[constraint as usize];
            if !entailed && !filter.is_absorbed() {
                filter.residue(&engine.store, &problem.scopes[constraint as usize], key);
            }
        }
    }
}

pub(super) struct Contexts {
    pub(super) nodes: Vec<Node>,
    /// How many partial sums a path needs. The first is always zero.
    pub(super) slots: usize,
    room: usize,
}

impl Contexts {
    /// `None` if the keys would be too long to be of any use.
    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph, tree: &PseudoTree) -> Option<Self> {
        let nodes = tree.members.iter().zip(&tree.ends).map(|(&member, &end)| {
            let var = graph.vars[member as usize];
            Node {
                own: Keyed::new(&engine.store, var),
                end,
                origin: engine.store.min(var),
                terms: SmallVec::new(),
                domains: SmallVec::new(),
                partial_sums: Vec::new(),
                residues: Vec::new(),
            }
        });
        let mut all =
            Self { nodes: nodes.collect(), slots: 1, room: MOST_PARTS + 32 * graph.len() };
        // By node: its highest ancestor in a constraint that is keyed by domains.
        let mut reach: Vec<u32> = (0..graph.len() as u32).collect();
        for (&constraint, scope) in graph.constraints.iter().zip(&graph.scopes) {
            let (form, filter) =
                (engine.form(constraint), &engine.problem.filters[constraint as usize]);
            if let Form::Sums(sums) = &form
                && let [sum] = &sums[..]
                && scope.len() > 2
                && !filter.is_absorbed()
                && let Some(sum) = Sum::new(engine, graph, tree, sum)
            {
                all.add_sum(tree, &sum)?;
                continue;
            }
            let (top, bottom) = tree.span(scope);
            for &member in scope {
                let node = tree.nodes[member as usize] as usize;
                reach[node] = reach[node].min(top);
            }
            // These leave nothing to say once a fixed variable has pruned the others. Any other
            // constraint may be entailed or not at equal domains, as a clause is.
            let is_pairwise = matches!(form, Form::Binary(_) | Form::AllDifferent(_));
            if !(is_pairwise && filter.is_absorbed()) {
                all.add_along(tree, bottom, top, |node| node.residues.push(constraint))?;
            }
        }
        for (bottom, top) in (0..).zip(reach) {
            let keyed = all.nodes[bottom as usize].own;
            all.add_along(tree, bottom, top, |node| node.domains.push(keyed))?;
        }
        Some(all)
    }

    fn add_along(
        &mut self,
        tree: &PseudoTree,
        bottom: u32,
        top: u32,
        add: impl Fn(&mut Node),
    ) -> Option<()> {
        for node in tree.climb(bottom, top) {
            self.room = self.room.checked_sub(1)?;
            add(&mut self.nodes[node]);
        }
        Some(())
    }

    fn add_sum(&mut self, tree: &PseudoTree, sum: &Sum) -> Option<()> {
        let (mut least, mut most, mut previous) = (0, 0, 0);
        for pair in sum.terms.windows(2) {
            let ((node, coefficient, reach), next) = (pair[0], pair[1].0);
            let slot = self.slots as u32;
            self.slots += 1;
            self.nodes[node as usize].terms.push(Term { coefficient, previous, slot });
            (least, most, previous) = (least + reach.min(0), most + reach.max(0), slot);
            // One step past the partial sums that the other terms can still make up for.
            let margin = i64::from(sum.relation != Relation::Le);
            let lo = (sum.target - (sum.most - most) - margin).clamp(least, most);
            let hi = (sum.target - (sum.least - least) + 1).clamp(least, most);
            let share = PartialSum { slot, width: 64 - (hi - lo).leading_zeros(), lo, hi };
            self.add_along(tree, next, node, |node| node.partial_sums.push(share))?;
        }
        Some(())
    }
}

/// A linear constraint with each variable measured from its least value.
pub(super) struct Sum {
    /// From the top down: the node, its coefficient, and the term at the greatest value.
    terms: Vec<(u32, i64, i64)>,
    relation: Relation,
    target: i64,
    least: i64,
    most: i64,
}

impl Sum {
    /// `None` unless it is linear in distinct variables, and all arithmetic on it
    /// fits 64 bits with room to spare.
    fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        tree: &PseudoTree,
        sum: &engine::Sum,
    ) -> Option<Self> {
        let small = |value: i128| i64::try_from(value).ok().filter(|v| v.unsigned_abs() < 1 << 60);
        let (mut terms, mut target, mut least, mut most) = (Vec::new(), sum.rhs, 0, 0);
        for (item, worth) in &sum.terms {
            let (&Worth::Times(coefficient), var) = (worth, item.var) else { return None };
            (*item == var.into() && sum.guard.is_none()).then_some(())?;
            let (min, max) = engine.store.bounds(var);
            target = target.checked_sub(i128::from(coefficient) * i128::from(min))?;
            if let Some(member) = graph.number(var) {
                let reach = small(i128::from(coefficient).checked_mul(max.abs_diff(min).into())?)?;
                least = small((least + reach.min(0)).into())?;
                most = small((most + reach.max(0)).into())?;
                terms.push((tree.nodes[member as usize], coefficient, reach));
            }
        }
        terms.sort_unstable();
        terms.is_sorted_by(|a, b| a.0 < b.0).then_some(())?;
        Some(Self { terms, relation: sum.relation, target: small(target)?, least, most })
    }
}
