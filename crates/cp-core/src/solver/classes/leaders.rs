//! Lex-leader constraints. If they put the counted variables before their images under a whole group,
//! and the group keeps the other constraints, they leave one solution of each class. Burnside's lemma
//! counts those far sooner than any search.

use super::burnside::count_classes;
use super::kept::Judge;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::model::{Global, Goal, Posted, Term};
use crate::symmetry::declared::{Move, Universe};
use crate::{Count, Expr, Method, Model, Result, Solver, Symmetry, Var};
use foldhash::{HashMap, HashSet};

/// For each place of the leading list, the place there of the variable that it is compared with.
type Arrangement = Vec<usize>;

/// `None` unless the model has such constraints.
pub(crate) fn count_leaders(solver: &Solver) -> Result<Option<Count>> {
    let Solver { model, settings, .. } = solver;
    if settings.only.is_some() || !settings.allows(Method::Symmetry) || model.has_weights() {
        return Ok(None);
    }
    let Some(rest) = (0..2).find_map(|side| without_leaders(model, side)) else { return Ok(None) };
    let solver = solver.plainly(&rest);
    if is_plainly_symmetric(&solver) != Some(true) {
        return Ok(None);
    }
    count_classes(&solver).map(Some)
}

/// The two lists of a constraint that orders lists of variables.
fn lists(posted: &Posted) -> Option<[Vec<Var>; 2]> {
    let Goal::Global(global) = &posted.constraint.goal else { return None };
    let Global::LexChain(lists) = &**global else { return None };
    let var = |item: &Expr| if let Term::Var(var) = item.term { Some(var) } else { None };
    let lists = lists.iter().map(|list| list.iter().map(var).collect());
    lists.collect::<Option<Vec<_>>>()?.try_into().ok().filter(|_| !posted.redundant)
}

/// The model with a group in place of its constraints that have the counted variables on this side.
fn without_leaders(model: &Model, side: usize) -> Option<Model> {
    let leader = model.constraints.iter().find_map(lists)?[side].clone();
    let places: HashMap<_, _> = leader.iter().map(|var| var.id()).zip(0..).collect();
    model.validate().ok()?;
    let counted = model.counted();
    if leader.len() != counted.len() || !counted.iter().all(|var| places.contains_key(&var.id())) {
        return None;
    }
    let identity = Vec::from_iter(0..leader.len());
    let arrangement = |list: &[Var]| {
        let own: Arrangement =
            list.iter().map(|var| places.get(&var.id()).copied()).collect::<Option<_>>()?;
        (own.len() == leader.len() && HashSet::from_iter(&own).len() == own.len()).then_some(own)
    };
    let (mut rest, mut elements) = (model.clone(), vec![identity.clone()]);
    rest.constraints.retain(|posted| {
        let own =
            lists(posted).filter(|lists| arrangement(&lists[side]).as_ref() == Some(&identity));
        own.and_then(|lists| arrangement(&lists[1 - side])).map(|own| elements.push(own)).is_none()
    });
    rest.symmetries.clear();
    for generator in generators(&elements)? {
        rest.symmetry(Symmetry::variables(&leader, generator.iter().map(|&at| leader[at])));
    }
    Some(rest).filter(|rest| !rest.symmetries.is_empty())
}

/// A few of the elements that generate them all. `None` unless they are a group, with its identity first.
fn generators(elements: &[Arrangement]) -> Option<Vec<&Arrangement>> {
    let all: HashSet<_> = elements.iter().collect();
    let (mut generators, mut reached) = (Vec::new(), HashSet::from_iter([&elements[0]]));
    for element in elements {
        if reached.contains(element) {
            continue;
        }
        generators.push(element);
        let mut waiting: Vec<_> = reached.iter().copied().collect();
        while let Some(own) = waiting.pop() {
            for generator in &generators {
                let product = *all.get(&own.iter().map(|&at| generator[at]).collect::<Vec<_>>())?;
                waiting.extend(reached.insert(product).then_some(product));
            }
        }
    }
    Some(generators)
}

/// Whether the graph of the constraints shows that the declared symmetries keep them.
fn is_plainly_symmetric(solver: &Solver) -> Option<bool> {
    let (model, stop) = (&solver.model, solver.settings.stop());
    let engine = Engine::new(solver.problem(Purpose::COUNT, &stop).ok()?, &stop).ok()?;
    let moves = model.symmetries.iter().map(|symmetry| Move::generating(&symmetry.0).ok());
    let moves: Vec<_> = moves.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
    let universe = Universe::new(model, &engine, &moves).ok()?;
    let judge = Judge::new(solver, &universe, engine);
    Some(moves.iter().all(|step| judge.plainly_keeps(&universe.permutation(step))))
}

#[cfg(test)]
mod tests {
    use crate::testing::brute_force;
    use crate::{Model, Relation, Var, lex_chain, sum};

    fn turned(xs: &[Var], by: usize) -> Vec<Var> {
        [&xs[by..], &xs[..by]].concat()
    }

    #[test]
    fn groups_and_near_groups_on_nearly_symmetric_models_agree_with_brute_force() {
        let mut by_classes = 0;
        for seed in 0..150 {
            let (rng, mut model) = (&mut fastrand::Rng::with_seed(seed), Model::new());
            let len = rng.usize(3..7);
            let xs = model.vars("Xs", len, 0..=rng.i64(1..3));
            let mut images: Vec<_> = (0..len).map(|by| turned(&xs, by)).collect();
            if rng.bool() {
                images
                    .extend(images.clone().into_iter().map(|own| own.into_iter().rev().collect()));
            }
            let is_least = rng.bool();
            for image in images.into_iter().filter(|_| rng.u8(..20) > 0) {
                let lists = if is_least { [xs.clone(), image] } else { [image, xs.clone()] };
                model.post(lex_chain(lists));
            }
            match rng.u8(..6) {
                0 => model.post(sum(&xs, Relation::Le, rng.i64(1..5))),
                1 => model.post_all((0..len).map(|at| xs[at].ne(xs[(at + 1) % len]))),
                2 => model.post_all((0..len).map(|at| xs[at].le(xs[(at + 1) % len] + 1))),
                3 => model.post(xs[0].ne(xs[1])),
                4 => model.label(&xs[rng.usize(..2)..]),
                _ => {}
            }
            assert_eq!(model.count().unwrap(), brute_force(&model).len(), "seed {seed}:\n{model}");
            by_classes += usize::from(super::count_leaders(&model.solver()).unwrap().is_some());
        }
        assert!((50..140).contains(&by_classes), "{by_classes}");
    }
}
