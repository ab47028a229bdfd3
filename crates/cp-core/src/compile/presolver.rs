//! A problem under construction: variables that can still be narrowed and merged.

use super::simplify::Definition;
use crate::Domain;
use crate::base::{Interval, Stop};
use crate::engine::{Engine, Flat, Parts, Problem, Role};
use crate::store::{VarId, View};
use foldhash::HashMap;
use std::sync::Arc;

/// The variable that every constant is a view of.
pub(super) const ZERO: VarId = VarId(0);

/// Only values this near zero go through views, so that no chain of offsets can overflow.
const VIEW_LIMIT: i128 = 1 << 60;

const MOST_RANGES_EDITED: usize = 32;

pub(super) fn constant(value: i64) -> View {
    View { var: ZERO, negated: false, offset: value }
}

pub(super) fn suits_views(range: Interval) -> bool {
    -VIEW_LIMIT <= range.lo && range.hi <= VIEW_LIMIT
}

/// `-view`, whose range must suit views.
pub(super) fn minus(view: View) -> View {
    View { var: view.var, negated: !view.negated, offset: -view.offset }
}

/// `outer` with `inner` in place of its variable.
fn compose(outer: View, inner: View) -> View {
    View { var: inner.var, negated: outer.negated != inner.negated, offset: outer.of(inner.offset) }
}

/// Once it is `infeasible` nothing else means anything, but no domain is ever empty.
pub(super) struct Presolver {
    domains: Vec<Domain>,
    /// What each variable has been merged into: itself, for a root.
    parents: Vec<View>,
    pub(super) constraints: Vec<Flat>,
    /// The result of each function that has been posted.
    pub(super) definitions: HashMap<Definition, View>,
    pub(super) infeasible: bool,
    /// Whether a variable has been fixed or merged, so that earlier constraints may be simpler.
    stale: bool,
    /// While frozen, no variables are merged, so every constraint stays on roots.
    frozen: bool,
    /// Values still to be cut out of domains that have too many holes to edit one at a time.
    pending_holes: Vec<(VarId, i64)>,
    stop: Stop,
    steps: u32,
}

impl Presolver {
    pub(super) fn new(stop: &Stop) -> Self {
        Self {
            stop: stop.clone(),
            steps: 0,
            domains: vec![Domain::from([0])],
            parents: vec![ZERO.into()],
            constraints: Vec::new(),
            definitions: HashMap::default(),
            infeasible: false,
            stale: false,
            frozen: false,
            pending_holes: Vec::new(),
        }
    }

    /// Whether it is infeasible. A stopped run passes for that, so ask its `Stop` afterwards.
    pub(super) fn is_over(&mut self) -> bool {
        self.steps = self.steps.wrapping_add(1);
        self.infeasible |= self.steps.is_multiple_of(1024) && self.stop.poll();
        self.infeasible
    }

    pub(super) fn variable_count(&self) -> usize {
        self.domains.len()
    }

    /// A new variable over the members of `domain` that fit in 64 bits.
    pub(super) fn fresh(&mut self, mut domain: Domain) -> View {
        (domain.open_below, domain.open_above) = (false, false);
        self.infeasible |= domain.is_empty();
        if domain.size() <= 1 {
            return constant(domain.min().unwrap_or(0));
        }
        let view = VarId(self.domains.len() as u32).into();
        self.domains.push(domain);
        self.parents.push(view);
        view
    }

    pub(super) fn fresh_literal(&mut self) -> View {
        self.fresh(Domain::from(0..=1))
    }

    /// The same value as a view of a root, or as a constant.
    pub(super) fn resolve(&mut self, mut view: View) -> View {
        loop {
            let parent = self.parents[view.var.index()];
            if parent.var == view.var {
                let (min, max) = self.span(view.var);
                return if min == max { constant(view.of(min)) } else { view };
            }
            let grandparent = compose(parent, self.parents[parent.var.index()]);
            self.parents[view.var.index()] = grandparent;
            view = compose(view, grandparent);
        }
    }

    /// The domain of a root.
    pub(super) fn domain(&self, var: VarId) -> &Domain {
        &self.domains[var.index()]
    }

    /// The bounds of a root.
    pub(super) fn span(&self, var: VarId) -> (i64, i64) {
        let pairs = self.domain(var).pairs();
        (pairs[0].0, pairs[pairs.len() - 1].1)
    }

    pub(super) fn is_small(&self, var: VarId) -> bool {
        let (min, max) = self.span(var);
        max.abs_diff(min) < 64
    }

    pub(super) fn range(&mut self, view: View) -> Interval {
        let view = self.resolve(view);
        let (min, max) = self.span(view.var);
        let (a, b) = (view.of(min), view.of(max));
        (a.min(b), a.max(b)).into()
    }

    pub(super) fn value(&mut self, view: View) -> Option<i64> {
        let view = self.resolve(view);
        (view.var == ZERO).then_some(view.offset)
    }

    pub(super) fn values(&mut self, view: View) -> Domain {
        let view = self.resolve(view);
        mapped(self.domain(view.var), |value| view.of(value))
    }

    /// The values of the resolved view's variable that put the view in `domain`.
    pub(super) fn preimage(&mut self, view: View, domain: &Domain) -> Domain {
        mapped(&self.values(view).intersection(domain), |value| view.inverse(value))
    }

    pub(super) fn restrict(&mut self, view: View, domain: &Domain) {
        let view = self.resolve(view);
        let left = self.preimage(view, domain);
        self.set_domain(view.var, left);
    }

    /// Replaces a root's domain by a subset of it.
    pub(super) fn set_domain(&mut self, var: VarId, domain: Domain) {
        if domain.is_empty() {
            return self.infeasible = true;
        }
        self.stale |= var != ZERO && domain.min() == domain.max();
        self.domains[var.index()] = domain;
    }

    /// Removes a value from a root's domain, perhaps only when the presolver settles.
    pub(super) fn remove(&mut self, var: VarId, value: i64) {
        if self.domain(var).pairs().len() > MOST_RANGES_EDITED && !self.frozen {
            self.pending_holes.push((var, value));
        } else {
            self.restrict(var.into(), &Domain::from([value]).complement());
        }
    }

    fn cut_holes(&mut self) {
        let mut holes = std::mem::take(&mut self.pending_holes);
        holes.sort_unstable();
        for run in holes.chunk_by(|a, b| a.0 == b.0) {
            self.restrict(
                run[0].0.into(),
                &run.iter().map(|hole| hole.1).collect::<Domain>().complement(),
            );
        }
    }

    pub(super) fn confine(&mut self, view: View, range: Interval) {
        let now = self.range(view);
        if now.meet(range) != now {
            self.restrict(view, &range.domain());
        }
    }

    pub(super) fn fix(&mut self, view: View, value: i64) {
        self.confine(view, Interval::point(value));
    }

    /// Makes two views equal, by merging their variables if it can.
    pub(super) fn unify(&mut self, a: View, b: View) {
        let (a, b) = (self.resolve(a), self.resolve(b));
        let (older, newer) = if a.var <= b.var { (a, b) } else { (b, a) };
        if older.var == ZERO {
            return self.fix(newer, older.offset);
        }
        let ranges = [a, b, a.var.into(), b.var.into()].map(|view| self.range(view));
        if self.frozen || a.var == b.var || !ranges.into_iter().all(suits_views) {
            return self.post_equation(a, b);
        }
        let values = self.values(newer);
        self.restrict(older, &values);
        let inverse = if newer.negated { newer } else { View { offset: -newer.offset, ..newer } };
        self.parents[newer.var.index()] = compose(inverse, older);
        self.stale = true;
    }

    /// Posts every constraint again, while that may still simplify some.
    pub(super) fn settle(&mut self) {
        // The cap keeps the time linear. Propagation does whatever is left.
        for _ in 0..3 {
            self.cut_holes();
            if self.stale && !self.infeasible {
                self.repost();
            }
        }
        self.definitions = HashMap::default();
    }

    fn repost(&mut self) {
        self.stale = false;
        self.definitions.clear();
        std::mem::take(&mut self.constraints).into_iter().for_each(|flat| self.post(flat));
    }

    /// Narrows the domains by propagation, and drops the constraints that it finds entailed.
    pub(super) fn propagate(&mut self, views: &[View]) {
        let (parts, roots) = self.take_parts(views, &[], false);
        let problem = Arc::new(Problem::new(parts, crate::constraints::build));
        let Ok(engine) = Engine::new(problem.clone(), &self.stop) else {
            return self.infeasible = true;
        };
        let mut narrowed = false;
        for (var, &root) in engine.store.variables().zip(&roots) {
            let left = engine.store.domain(var);
            if left != *self.domain(root) {
                self.set_domain(root, left);
                narrowed = true;
            }
        }
        let entailed: Vec<_> =
            (0..problem.filters.len() as u32).map(|c| engine.is_entailed(c)).collect();
        drop(engine);
        let constraints = Arc::into_inner(problem).map_or_else(Vec::new, |own| own.constraints);
        for (mut flat, _) in constraints.into_iter().zip(entailed).filter(|(_, done)| !done) {
            flat.rename(|var| roots[var.index()]);
            self.constraints.push(flat);
        }
        self.stale |= narrowed;
        self.thaw();
    }

    pub(super) fn is_root(&self, var: VarId) -> bool {
        self.parents[var.index()].var == var
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.frozen
    }

    pub(super) fn is_stale(&self) -> bool {
        self.stale
    }

    pub(super) fn mark_stale(&mut self) {
        self.stale = true;
    }

    /// Makes every constraint speak of roots alone, and keeps it so until [`thaw`](Self::thaw).
    pub(super) fn freeze(&mut self) {
        self.cut_holes();
        self.frozen = true;
        if self.stale {
            self.repost();
        }
    }

    pub(super) fn thaw(&mut self) {
        self.frozen = false;
        self.settle();
    }

    /// Hands the constraints over, with the roots in use renumbered, and says which root each was.
    pub(super) fn take_parts(
        &mut self,
        views: &[View],
        objectives: &[View],
        is_final: bool,
    ) -> (Parts, Vec<VarId>) {
        self.freeze();
        let mut resolved =
            |views: &[View]| views.iter().map(|&v| self.resolve(v)).collect::<Vec<_>>();
        let (mut views, mut objectives) = (resolved(views), resolved(objectives));
        let mut constraints = std::mem::take(&mut self.constraints);
        if self.infeasible {
            constraints.clear();
        }
        let mut used = vec![!is_final; self.domains.len()];
        views.iter().chain(&objectives).for_each(|view| used[view.var.index()] = true);
        constraints.iter().for_each(|flat| flat.for_each_var(|var| used[var.index()] = true));
        // The constant goes last, so that a plain model's variables keep their numbers.
        let order = (1..used.len()).chain([0]).filter(|&index| used[index]);
        let roots: Vec<_> =
            order.map(|index| VarId(index as u32)).filter(|&var| self.is_root(var)).collect();
        let mut numbers = vec![ZERO; used.len()];
        roots.iter().zip(0..).for_each(|(root, number)| numbers[root.index()] = VarId(number));
        views.iter_mut().chain(&mut objectives).for_each(|v| v.var = numbers[v.var.index()]);
        let views: Arc<[View]> = views.into();
        constraints.iter_mut().for_each(|flat| flat.rename(|var| numbers[var.index()]));
        let parts = Parts {
            domains: roots.iter().map(|&root| self.domain(root).clone()).collect(),
            roles: vec![Role::Witness; roots.len()],
            views,
            constraints,
            objectives,
            weights: Vec::new(),
            infeasible: self.infeasible,
        };
        (parts, roots)
    }
}

/// The image of a bounded domain under a shift or a reflection.
fn mapped(domain: &Domain, map: impl Fn(i64) -> i64) -> Domain {
    Domain::from_pairs(domain.pairs().iter().map(|&(lo, hi)| {
        let (a, b) = (map(lo), map(hi));
        (a.min(b), a.max(b))
    }))
}
