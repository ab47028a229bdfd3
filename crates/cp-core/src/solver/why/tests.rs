use super::rotation::{Rotation, Standing};
use crate::solver::count_tests::{any_model, seeds};
use crate::testing::brute_force;
use crate::*;
use fastrand::Rng;
use std::time::Duration;

/// A random model, with more constraints that often leave it no solution.
fn tight_model(rng: &mut Rng) -> Model {
    let mut model = any_model(rng);
    let vars: Vec<_> = model.variables().collect();
    for _ in 0..4 {
        let [a, b] = [(); 2].map(|()| *rng.choice(&vars).unwrap());
        model.post(if a.id() == b.id() { a.ge(rng.i64(-2..=2)) } else { a.lt(b) });
    }
    model
}

fn part(model: &Model, indices: impl Iterator<Item = usize>) -> Model {
    let mut part = model.clone();
    part.constraints = indices.map(|index| model.constraints[index].clone()).collect();
    part.constraints.iter_mut().for_each(|posted| posted.redundant = false);
    part
}

/// The constraints that are left when each is dropped in turn if it can be, the latest first.
fn preferred_conflict(model: &Model) -> Option<Vec<usize>> {
    let conflicts =
        |indices: &Vec<_>| brute_force(&part(model, indices.iter().copied())).is_empty();
    let all: Vec<_> = (0..model.constraints.len()).collect();
    let plain = all.iter().copied().filter(|&at| !model.constraints[at].redundant).collect();
    let mut conflict = [plain, all].into_iter().find(conflicts)?;
    for place in (0..conflict.len()).rev() {
        let rest = [&conflict[..place], &conflict[place + 1..]].concat();
        conflict = if conflicts(&rest) { rest } else { conflict };
    }
    Some(conflict)
}

#[test]
fn the_conflict_is_the_minimal_one_that_was_posted_first() {
    let mut conflicts = 0;
    for seed in seeds(300) {
        let model = tight_model(&mut Rng::with_seed(seed));
        let found = model.why().unwrap().map(|conflict| conflict.constraints().to_vec());
        assert_eq!(found, preferred_conflict(&model), "seed {seed}:\n{model}");
        conflicts += usize::from(found.is_some());
    }
    assert!(conflicts > 100);
}

#[test]
fn a_conflict_of_groups_is_minimal_and_each_report_is_a_conflict() {
    let mut conflicts = 0;
    for seed in seeds(150) {
        let mut rng = Rng::with_seed(seed);
        let model = tight_model(&mut rng);
        // The constraints of the last list are in no group.
        let mut lists = vec![Vec::new(); 5];
        (0..model.constraints.len()).for_each(|at| lists[rng.usize(..5)].push(at));
        let group = |list: &Vec<_>| Group { text: format!("{list:?}"), constraints: list.clone() };
        let groups: Vec<_> = lists[..4].iter().map(group).collect();
        let conflicts_with = |chosen: &[usize]| {
            let places = chosen.iter().chain(&[4]).flat_map(|&group| lists[group].iter().copied());
            brute_force(&part(&model, places)).is_empty()
        };
        let report = |so_far: &Conflict| assert!(conflicts_with(so_far.constraints()), "{seed}");
        let Some(found) = model.solver().explain(Some(&groups), report).unwrap() else { continue };
        let chosen = found.constraints();
        assert!(conflicts_with(chosen), "seed {seed}:\n{model}");
        for at in 0..chosen.len() {
            assert!(!conflicts_with(&[&chosen[..at], &chosen[at + 1..]].concat()), "seed {seed}");
        }
        conflicts += 1;
    }
    assert!(conflicts > 50);
}

/// The constraints that rotation shows to be needed, from a solution of all but `broken`.
fn rotated(model: &Model, broken: usize, values: Vec<i64>) -> Vec<usize> {
    let mut standings = vec![Standing::Suspect; model.constraints.len()];
    standings[broken] = Standing::Needed;
    let members: Vec<_> = (0..standings.len()).map(|at| vec![at]).collect();
    let rotation = Rotation::new(model, &members);
    rotation.spread(broken, values, &mut standings, Duration::MAX, &Default::default());
    (0..standings.len()).filter(|&index| standings[index] == Standing::Needed).collect()
}

#[test]
fn rotation_marks_only_constraints_that_are_needed() {
    let mut finds = 0;
    for seed in seeds(300) {
        let mut model = tight_model(&mut Rng::with_seed(seed));
        model.label(model.variables());
        let all = 0..model.constraints.len();
        if !brute_force(&part(&model, all.clone())).is_empty() {
            continue;
        }
        let without = |index| part(&model, all.clone().filter(|&other| other != index));
        let needed: Vec<_> =
            all.clone().filter(|&at| !brute_force(&without(at)).is_empty()).collect();
        for &broken in &needed {
            let values =
                super::quickxplain::any_solution(&without(broken).solver()).unwrap().unwrap();
            let marked = rotated(&model, broken, values);
            assert!(marked.iter().all(|index| needed.contains(index)), "seed {seed}:\n{model}");
            finds += marked.len() - 1;
        }
    }
    assert!(finds > 100, "{finds}");
}

fn cycle(len: usize, domain: Domain, link: fn(Var, Var) -> Constraint) -> Model {
    let mut model = Model::new();
    let xs = model.vars("Xs", len, domain);
    model.post_all((0..len).map(|at| link(xs[at], xs[(at + 1) % len])));
    model
}

#[test]
fn rotation_goes_round_a_cycle_over_large_domains() {
    let links: [fn(Var, Var) -> Constraint; 3] =
        [|a, b| (a + 2).lt(b), |a, b| b.eq(a + 3), |a, b| !b.lt(a + 3)];
    for (link, domain) in links.into_iter().zip([Domain::all(), (0..=999).into(), (0..).into()]) {
        let marked = rotated(&cycle(50, domain, link), 49, (0..50).map(|at| 3 * at).collect());
        assert_eq!(marked, Vec::from_iter(0..50));
    }
}

#[test]
fn a_long_odd_cycle_takes_few_searches() {
    let len = 801;
    let mut model = Model::new();
    let xs = model.vars("Xs", len, 1..=2);
    for at in 0..len {
        model.post(xs[at].ne(xs[(at + 1) % len]));
        model.post((xs[at] + xs[(at + 2) % len]).le(4));
    }
    let solver = model.solver();
    let conflict = solver.why().unwrap().unwrap();
    assert_eq!(conflict.constraints(), Vec::from_iter((0..len).map(|at| 2 * at)));
    // Each search takes a node at least.
    assert!(conflict.is_minimal() && solver.stats().nodes < 200, "{:?}", solver.stats());
}

#[test]
fn an_undecided_subset_is_admitted() {
    let mut model = Model::new();
    let [x, y] = ["X", "Y"].map(|name| model.var(name, 1..));
    for constraint in [(x * x).eq(y * y * 2), (x + y).le(20)] {
        model.post(constraint);
    }
    let conflict = model.why().unwrap().unwrap();
    assert!(conflict.constraints().len() == 2 && !conflict.is_minimal());
}

#[test]
fn a_conflict_may_bound_its_own_variables() {
    let mut model = Model::new();
    let [x, y, z] = ["X", "Y", "Z"].map(|name| model.var(name, ..));
    for constraint in [z.is_in(1..=2), x.ge(5), y.le(1000), y.gt(x), z.lt(y), y.le(3), x.le(9)] {
        model.post(constraint);
    }
    let conflict = model.why().unwrap().unwrap();
    assert_eq!((conflict.constraints(), conflict.is_minimal()), (&[1, 3, 5][..], true));
    model.var("Empty", Domain::empty());
    assert_eq!(model.why().unwrap().unwrap().to_string(), "Empty in 1..0.");
}
