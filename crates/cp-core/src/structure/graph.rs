//! Which free variables the active constraints tie together.

use crate::engine::Engine;
use crate::store::VarId;
use foldhash::HashMap;
use smallvec::SmallVec;
use std::ops::Range;

/// Some free variables and the active constraints on them, both numbered from zero.
pub(crate) struct ConstraintGraph {
    pub(crate) vars: Vec<VarId>,
    /// The engine's number for each constraint.
    pub(crate) constraints: Vec<u32>,
    /// The variables of each constraint, ascending.
    pub(crate) scopes: Vec<SmallVec<[u32; 4]>>,
    /// The constraints on each variable.
    pub(crate) incident: Vec<SmallVec<[u32; 4]>>,
    numbers: HashMap<VarId, u32>,
}

impl ConstraintGraph {
    pub(crate) fn new(engine: &Engine, vars: Vec<VarId>) -> Self {
        let mut known = HashMap::default();
        let (mut constraints, mut scopes) = (Vec::new(), Vec::<SmallVec<_>>::new());
        let mut incident = vec![SmallVec::new(); vars.len()];
        for (number, var) in vars.iter().enumerate() {
            for &constraint in &engine.problem.constraints_of[var.index()] {
                if !engine.is_entailed(constraint) {
                    let local = *known.entry(constraint).or_insert_with(|| {
                        constraints.push(constraint);
                        scopes.push(SmallVec::new());
                        scopes.len() as u32 - 1
                    });
                    scopes[local as usize].push(number as u32);
                    incident[number].push(local);
                }
            }
        }
        let numbers = vars.iter().copied().zip(0..).collect();
        Self { vars, constraints, scopes, incident, numbers }
    }

    pub(crate) fn len(&self) -> usize {
        self.vars.len()
    }

    /// What one pass over it costs.
    pub(crate) fn size(&self) -> usize {
        self.len() + self.scopes.iter().map(SmallVec::len).sum::<usize>()
    }

    pub(crate) fn number(&self, var: VarId) -> Option<u32> {
        self.numbers.get(&var).copied()
    }

    /// How many values the variables have together. Any lower state has fewer.
    pub(crate) fn values(&self, engine: &Engine) -> u128 {
        self.vars.iter().map(|&var| u128::from(engine.store.size(var))).sum()
    }

    /// The logarithm of the number of assignments that the domains allow.
    pub(crate) fn space(&self, engine: &Engine) -> f64 {
        self.vars.iter().map(|&var| (engine.store.size(var) as f64).log2()).sum()
    }
}

/// Finds the components of a graph as it stands at a fixpoint.
pub(crate) struct Separator {
    /// The pass that last reached each variable and each constraint.
    var_seen: Vec<u64>,
    constraint_seen: Vec<u64>,
    pass: u64,
    found: Vec<u32>,
    /// How many variables and constraints it has looked at.
    pub(crate) visits: u64,
}

impl Separator {
    pub(crate) fn new(graph: &ConstraintGraph) -> Self {
        Self {
            var_seen: vec![0; graph.len()],
            constraint_seen: vec![0; graph.constraints.len()],
            pass: 0,
            found: Vec::new(),
            visits: 0,
        }
    }

    /// If the free `members` are several components, regroups them so that each is an ascending
    /// run, and returns the runs, largest first. Fixed members go last, in no run.
    pub(crate) fn separate(
        &mut self,
        graph: &ConstraintGraph,
        engine: &Engine,
        members: &mut [u32],
    ) -> Option<Vec<Range<usize>>> {
        self.pass += 1;
        self.found.clear();
        self.visits += members.len() as u64;
        let is_fixed = |member: u32| engine.store.is_fixed(graph.vars[member as usize]);
        let free = members.iter().filter(|&&member| !is_fixed(member)).count();
        let mut runs = Vec::new();
        for &seed in members.iter().filter(|&&member| !is_fixed(member)) {
            let start = self.found.len();
            self.reach(seed);
            let mut next = start;
            while next < self.found.len() && self.found.len() < free {
                self.spread(graph, engine, self.found[next]);
                next += 1;
            }
            if start == 0 && self.found.len() == free {
                return None;
            }
            if self.found.len() > start {
                self.found[start..].sort_unstable();
                runs.push(start..self.found.len());
            }
        }
        self.found.extend(members.iter().filter(|&&member| is_fixed(member)));
        members.copy_from_slice(&self.found);
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        (runs.len() > 1).then_some(runs)
    }

    fn reach(&mut self, var: u32) {
        if std::mem::replace(&mut self.var_seen[var as usize], self.pass) != self.pass {
            self.found.push(var);
        }
    }

    fn spread(&mut self, graph: &ConstraintGraph, engine: &Engine, from: u32) {
        for &constraint in &graph.incident[from as usize] {
            let constraint = constraint as usize;
            self.visits += 1;
            if std::mem::replace(&mut self.constraint_seen[constraint], self.pass) != self.pass
                && !engine.is_entailed(graph.constraints[constraint])
            {
                self.visits += graph.scopes[constraint].len() as u64;
                for &var in &graph.scopes[constraint] {
                    if !engine.store.is_fixed(graph.vars[var as usize]) {
                        self.reach(var);
                    }
                }
            }
        }
    }
}

/// The free variables, a list for each component, largest first.
pub(crate) fn components(engine: &Engine) -> Vec<Vec<VarId>> {
    let store = &engine.store;
    let graph = ConstraintGraph::new(
        engine,
        store.variables().filter(|&var| !store.is_fixed(var)).collect(),
    );
    let mut members: Vec<u32> = (0..graph.len() as u32).collect();
    match Separator::new(&graph).separate(&graph, engine, &mut members) {
        Some(runs) => runs
            .into_iter()
            .map(|run| members[run].iter().map(|&member| graph.vars[member as usize]).collect())
            .collect(),
        None => vec![graph.vars],
    }
}
