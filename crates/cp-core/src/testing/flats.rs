//! Checks a built-in filter against every clause of its contract, on random flat constraints.

use super::cases::for_each_choice;
use crate::Domain;
use crate::base::{Key, Stop};
use crate::engine::{Cost, Engine, Filter, Flat, Outcome, Parts, Problem, Role, State};
use crate::store::{Failed, Store, VarId, View};
use fastrand::Rng;
use std::collections::HashMap;
use std::sync::Arc;

/// Past this many assignments, new variables get ever fewer values.
const MOST_ASSIGNMENTS: u128 = 3000;
const WALKS: usize = 4;
const NODES_PER_WALK: usize = 150;

/// The variables of one random constraint.
pub(crate) struct Sketch {
    pub(crate) rng: Rng,
    domains: Vec<Domain>,
    /// How often a view is awkward: never in some sketches, mostly in others.
    oddity: f64,
    may_share: bool,
    is_shared: bool,
    is_exact: bool,
}

impl Sketch {
    /// A new variable with exactly this domain.
    pub(crate) fn var(&mut self, domain: impl Into<Domain>) -> VarId {
        self.domains.push(domain.into());
        VarId(self.domains.len() as u32 - 1)
    }

    pub(crate) fn constant(&mut self, value: i64) -> View {
        self.var([value]).into()
    }

    /// A view with values in `lo..=hi`. It may be negated, shifted, holey, fixed or shared.
    pub(crate) fn within(&mut self, lo: i64, hi: i64) -> View {
        self.view_with(lo, hi, None)
    }

    /// As `within`, but it may also have a value far outside, which makes its domain wide.
    pub(crate) fn view(&mut self, lo: i64, hi: i64) -> View {
        let far = [lo.checked_sub(64), hi.checked_add(70), Some(i64::MAX), Some(i64::MIN + 1)];
        let far = self.rng.choice(far).flatten().filter(|_| self.is_odd());
        self.view_with(lo, hi, far)
    }

    pub(crate) fn views(&mut self, count: usize, lo: i64, hi: i64) -> Vec<View> {
        (0..count).map(|_| self.view(lo, hi)).collect()
    }

    pub(crate) fn literal(&mut self) -> View {
        self.within(0, 1)
    }

    /// Also demands that, unless views share a variable, every value left is part of a solution.
    pub(crate) fn expect_domain_consistency(&mut self) {
        self.is_exact = true;
    }

    fn is_odd(&mut self) -> bool {
        self.rng.f64() < self.oddity
    }

    fn view_with(&mut self, lo: i64, hi: i64, far: Option<i64>) -> View {
        if let Some(view) = self.shared_view(lo, hi) {
            return view;
        }
        let mut values: Vec<i64> = (lo..=hi).collect();
        self.rng.shuffle(&mut values);
        let kept = if self.is_odd() { self.rng.usize(1..=values.len()) } else { values.len() };
        let room = MOST_ASSIGNMENTS / self.domains.iter().map(Domain::size).product::<u128>();
        values.truncate(kept.min(room.max(1) as usize));
        values.extend(far.filter(|_| room > 0));
        let negated = self.is_odd() && !values.contains(&i64::MIN);
        let has_room = values.iter().all(|value| value.unsigned_abs() < 1 << 62);
        let offset = if has_room && self.is_odd() { self.rng.i64(-70..=70) } else { 0 };
        let view = View { var: VarId(self.domains.len() as u32), negated, offset };
        self.var(values.iter().map(|&value| view.inverse(value)).collect::<Domain>());
        view
    }

    fn shared_view(&mut self, lo: i64, hi: i64) -> Option<View> {
        let index = self.rng.choice(0..self.domains.len())?;
        let (min, max) = self.domains[index].min().zip(self.domains[index].max())?;
        let slack = hi.abs_diff(lo).checked_sub(max.abs_diff(min))?;
        if !self.may_share || self.rng.u8(..3) > 0 {
            return None;
        }
        let (negated, least) = (self.rng.bool(), lo + self.rng.u64(..=slack) as i64);
        let offset = if negated { least.checked_add(max) } else { least.checked_sub(min) }?;
        self.is_shared = true;
        Some(View { var: VarId(index as u32), negated, offset })
    }
}

/// Checks the filters of `rounds` constraints, each made by `make` from a fresh sketch.
///
/// It searches each at random. No solution may be lost and no other assignment accepted; `Stable`
/// and `Entailed` must be true; backtracking must restore the filter; and states with the same
/// domains and residue must have the same solutions. [`Flat::holds`] is the oracle.
pub(crate) fn check_flats(rounds: u64, mut make: impl FnMut(&mut Sketch) -> Flat) {
    let mut satisfiable = 0;
    for seed in 0..rounds {
        let mut sketch = Sketch {
            rng: Rng::with_seed(seed),
            domains: Vec::new(),
            oddity: [0.0, 0.15, 0.5][seed as usize % 3],
            may_share: seed % 4 == 3,
            is_shared: false,
            is_exact: false,
        };
        let flat = make(&mut sketch);
        satisfiable += u64::from(check(seed, sketch, flat));
    }
    assert!(satisfiable * 10 >= rounds, "only {satisfiable} of {rounds} constraints had solutions");
}

fn problem_of(domains: &[Domain], flat: Flat) -> Problem {
    // A user's propagator finds its items as the model's variables.
    let views = if let Flat::Global(items, _) = &flat { items[..].into() } else { [].into() };
    Problem::new(
        Parts {
            domains: domains.to_vec(),
            roles: vec![Role::Counted; domains.len()],
            views,
            constraints: vec![flat],
            ..Parts::default()
        },
        crate::constraints::build,
    )
}

/// An engine at the root's fixpoint, for the constraint that `make` puts on new variables.
pub(crate) fn at_root(
    domains: impl IntoIterator<Item: Into<Domain>>,
    make: impl FnOnce(Vec<View>) -> Flat,
) -> Result<Engine, Failed> {
    let domains: Vec<Domain> = domains.into_iter().map(Into::into).collect();
    let views = (0..domains.len() as u32).map(|index| VarId(index).into()).collect();
    Engine::new(Arc::new(problem_of(&domains, make(views))), &Stop::default())
}

/// What the cache would know of the engine's only constraint. `None` once it is entailed.
pub(crate) fn residue_of(engine: &Engine) -> Option<Key> {
    let (filter, mut key) = (&engine.problem.filters[0], Key::default());
    if !engine.is_entailed(0) && !filter.is_absorbed() {
        filter.residue(&engine.store, &engine.problem.scopes[0], &mut key);
    }
    (!engine.is_entailed(0)).then_some(key)
}

/// The residue once these variables, by index, have these values.
pub(crate) fn residue_after(engine: &Engine, values: &[(u32, i64)]) -> Option<Key> {
    let mut engine = engine.clone();
    assert!(engine.descend(|store| values.iter().try_for_each(|&(at, v)| store.fix(VarId(at), v))));
    residue_of(&engine)
}

fn domains_of(store: &Store) -> Vec<Domain> {
    store.variables().map(|var| store.domain(var)).collect()
}

/// Returns whether the constraint has a solution.
fn check(seed: u64, sketch: Sketch, flat: Flat) -> bool {
    let mut problem = problem_of(&sketch.domains, flat.clone());
    let filter = problem.filters.remove(0);
    problem.filters.push(Box::new(StabilityAudit { filter, seed }));

    let lists: Vec<Vec<i64>> = sketch.domains.iter().map(|d| d.values().collect()).collect();
    let mut solutions = Vec::new();
    let Ok(()) = for_each_choice(&lists, |values| {
        if flat.holds(&problem.initial, &|var| values[var.index()]) {
            solutions.push(values.to_vec());
        }
        Ok::<(), std::convert::Infallible>(())
    });
    let solutions: Vec<&[i64]> = solutions.iter().map(Vec::as_slice).collect();

    let context = format!("seed {seed}, first domains {lists:?}");
    let Ok(engine) = Engine::new(Arc::new(problem), &Stop::default()) else {
        assert!(solutions.is_empty(), "{context}: the root lost {:?}", solutions[0]);
        return false;
    };
    let mut walk = Walk {
        engine,
        rng: sketch.rng,
        context,
        is_exact: sketch.is_exact && !sketch.is_shared,
        order: Vec::new(),
        nodes_left: 0,
        choices: Vec::new(),
        residuals: HashMap::new(),
    };
    for number in 0..WALKS {
        // Labelling in one order meets equal subproblems often; free choices meet odd states.
        walk.order = walk.engine.store.variables().filter(|_| number % 2 == 0).collect();
        if number > 0 {
            walk.rng.shuffle(&mut walk.order);
        }
        walk.nodes_left = NODES_PER_WALK;
        walk.visit(&solutions);
    }
    !solutions.is_empty()
}

/// The domain of each free variable, and the residue.
type Description = (Vec<Option<Domain>>, Key);

struct Walk {
    engine: Engine,
    rng: Rng,
    context: String,
    is_exact: bool,
    /// Empty for free choices.
    order: Vec<VarId>,
    nodes_left: usize,
    choices: Vec<(VarId, Domain)>,
    /// The solutions, on the free variables, of each state met so far.
    residuals: HashMap<Description, Vec<Vec<i64>>>,
}

impl Walk {
    #[track_caller]
    fn demand(&self, truth: bool, fault: &str) {
        if !truth {
            let show = |(var, domain): &(VarId, Domain)| format!("{} in {domain}", var.0);
            let choices: Vec<_> = self.choices.iter().map(show).collect();
            let now: Vec<_> =
                domains_of(&self.engine.store).iter().map(Domain::to_string).collect();
            panic!("{fault}\n{}\nchoices {choices:?}\ndomains now {now:?}", self.context);
        }
    }

    /// `solutions` are those that the choices so far allow.
    fn visit(&mut self, solutions: &[&[i64]]) {
        let (domains, residue) = (domains_of(&self.engine.store), residue_of(&self.engine));
        self.audit(&domains, residue.clone(), solutions);
        for choices in self.branches(&domains) {
            if self.nodes_left == 0 {
                return;
            }
            self.nodes_left -= 1;
            let allows =
                |values: &&[i64]| choices.iter().all(|c| c.1.contains(values[c.0.index()]));
            let allowed: Vec<&[i64]> = solutions.iter().copied().filter(allows).collect();
            self.choices.extend(choices.iter().cloned());
            let choose =
                |store: &mut Store| choices.iter().try_for_each(|c| store.restrict(c.0, &c.1));
            if self.engine.descend(choose) {
                self.visit(&allowed);
                self.engine.store.pop();
            } else {
                self.demand(allowed.is_empty(), "it failed though a solution was left");
            }
            self.choices.truncate(self.choices.len() - choices.len());
            let is_restored =
                domains_of(&self.engine.store) == domains && residue_of(&self.engine) == residue;
            self.demand(is_restored, "backtracking did not restore the state");
        }
    }

    fn branches(&mut self, domains: &[Domain]) -> Vec<Vec<(VarId, Domain)>> {
        let is_free = |var: &VarId| domains[var.index()].size() > 1;
        if let Some(&var) = self.order.iter().find(|var| is_free(var)) {
            return domains[var.index()].values().map(|v| vec![(var, [v].into())]).collect();
        }
        let free: Vec<VarId> = self.engine.store.variables().filter(is_free).collect();
        let rng = &mut self.rng;
        let mut choice = |var: VarId| {
            let mut values: Vec<i64> = domains[var.index()].values().collect();
            match rng.u8(..3) {
                0 => values.reverse(),
                1 => rng.shuffle(&mut values),
                _ => {}
            }
            (var, Domain::from(&values[..rng.usize(1..values.len())]))
        };
        let mut choices: Vec<_> = free.iter().chain(&free).map(|&var| choice(var)).collect();
        self.rng.shuffle(&mut choices);
        // Other constraints change several domains between two runs of a filter.
        let (first, second) = choices.split_at(free.len());
        let mut branches = [first, second].map(|all| {
            let mut some = all[..all.len().min(self.rng.usize(1..=3))].to_vec();
            some.sort_by_key(|choice| choice.0);
            some.dedup_by_key(|choice| choice.0);
            some
        });
        branches.iter_mut().for_each(|branch| self.rng.shuffle(branch));
        branches.into_iter().filter(|branch| !branch.is_empty()).collect()
    }

    fn audit(&mut self, domains: &[Domain], residue: Option<Key>, solutions: &[&[i64]]) {
        let is_left = |values: &&[i64]| domains.iter().zip(*values).all(|(d, &v)| d.contains(v));
        self.demand(solutions.iter().all(is_left), "a solution was lost");
        let assignments: u128 = domains.iter().map(Domain::size).product();
        self.demand(assignments > 1 || solutions.len() == 1, "a non-solution was accepted");
        if self.is_exact {
            let is_used = |at: usize, value| solutions.iter().any(|values| values[at] == value);
            let all_used =
                (0..domains.len()).all(|at| domains[at].values().all(|v| is_used(at, v)));
            self.demand(all_used, "a value without support was left");
        }
        let Some(residue) = residue else {
            return self.demand(assignments == solutions.len() as u128, "entailed too early");
        };
        let free: Vec<_> = domains.iter().map(|d| (d.size() > 1).then(|| d.clone())).collect();
        let on_free = |values: &&[i64]| {
            values.iter().zip(&free).filter(|pair| pair.1.is_some()).map(|pair| *pair.0).collect()
        };
        let residual: Vec<Vec<i64>> = solutions.iter().map(on_free).collect();
        let known = self.residuals.entry((free, residue)).or_insert_with(|| residual.clone());
        let agrees = *known == residual;
        self.demand(agrees, "another state has this residue and other solutions");
    }
}

/// Runs a filter again, on a copy of the store, whenever it claims to be stable.
struct StabilityAudit {
    filter: Box<dyn Filter>,
    seed: u64,
}

impl Filter for StabilityAudit {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let state = self.filter.propagate(store)?;
        if state == State::Stable {
            let (mut copy, domains) = (store.clone(), domains_of(store));
            let is_stable =
                self.filter.propagate(&mut copy).is_ok() && domains_of(&copy) == domains;
            assert!(is_stable, "seed {}: not stable in {domains:?}", self.seed);
        }
        Ok(state)
    }

    fn fixed(&self, store: &mut Store, tag: u32) -> Outcome {
        self.filter.fixed(store, tag)
    }

    fn cost(&self) -> Cost {
        self.filter.cost()
    }

    fn is_absorbed(&self) -> bool {
        self.filter.is_absorbed()
    }

    fn residue(&self, store: &Store, scope: &[VarId], key: &mut Key) {
        self.filter.residue(store, scope, key);
    }
}
