//! Which free variables the active constraints tie together.

use crate::base::UnionFind;
use crate::engine::Engine;
use crate::store::VarId;
use foldhash::HashMap;
use smallvec::SmallVec;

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
    /// How many values the variables had together. Any lower state has fewer.
    pub(crate) values: u128,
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
        let values = count_values(engine, &vars);
        Self { vars, constraints, scopes, incident, numbers, values }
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

    /// Whether the engine is in the state that it was made at, and not below that.
    pub(crate) fn is_current(&self, engine: &Engine) -> bool {
        count_values(engine, &self.vars) == self.values
    }

    /// The graph of those of its variables that are free in the engine's state.
    pub(crate) fn free(&self, engine: &Engine) -> Self {
        let free = self.vars.iter().copied().filter(|&var| !engine.store.is_fixed(var));
        Self::new(engine, free.collect())
    }

    /// The logarithm of the number of assignments that the domains allow.
    pub(crate) fn space(&self, engine: &Engine) -> f64 {
        self.vars.iter().map(|&var| (engine.store.size(var) as f64).log2()).sum()
    }
}

fn count_values(engine: &Engine, vars: &[VarId]) -> u128 {
    vars.iter().map(|&var| u128::from(engine.store.size(var))).sum()
}

/// The free variables, a list for each component, largest first.
pub(crate) fn components(engine: &Engine) -> Vec<Vec<VarId>> {
    let (store, problem) = (&engine.store, &engine.problem);
    let is_free = |var: &VarId| !store.is_fixed(*var);
    let mut sets = UnionFind::new(store.variable_count());
    for (scope, _) in problem.scopes.iter().zip(0..).filter(|own| !engine.is_entailed(own.1)) {
        let mut free = scope.iter().copied().filter(is_free);
        if let Some(first) = free.next() {
            free.for_each(|var| _ = sets.union(var.0, first.0));
        }
    }
    let (mut places, mut all) = (vec![None; store.variable_count()], Vec::<Vec<_>>::new());
    for var in store.variables().filter(is_free) {
        let place = *places[sets.find(var.0) as usize].get_or_insert(all.len());
        all.resize(all.len().max(place + 1), Vec::new());
        all[place].push(var);
    }
    all.resize(all.len().max(1), Vec::new());
    all.sort_by_key(|vars| std::cmp::Reverse(vars.len()));
    all
}
