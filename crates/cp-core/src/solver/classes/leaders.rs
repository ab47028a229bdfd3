//! Lex-leader constraints. If they put the counted variables before their images under a whole group,
//! and the group keeps the other constraints, they leave one solution of each class. Burnside's lemma
//! counts those far sooner than any search. Strict ones leave only the classes of full size.

use super::burnside::{count_classes, count_quietly};
use super::kept::Judge;
use crate::base::UnionFind;
use crate::compile::Purpose;
use crate::model::{Global, Goal, Posted, Term};
use crate::symmetry::declared::{Move, Universe};
use crate::{Count, Expr, Method, Model, Result, Solver, Symmetry, Var};
use foldhash::{HashMap, HashSet};
use num_bigint::BigInt;
use std::collections::BTreeMap;

/// For each place of the leading list, the place there of the variable that it is compared with.
type Arrangement = Vec<usize>;

/// How often each term is added. A term makes each place equal to the least place of its block.
type Terms = BTreeMap<Vec<usize>, BigInt>;

const MOST_TERMS: usize = 256;

pub(crate) struct Leaders {
    vars: Vec<Var>,
    group_size: usize,
    /// If the constraints are strict: the terms that count the classes of full size.
    terms: Option<Terms>,
    /// The model with the group declared in place of the constraints.
    rest: Model,
}

/// The two lists of variables that a constraint orders, and whether they must differ. A last 1
/// against a last 0 says that.
fn lists(posted: &Posted) -> Option<([Vec<Var>; 2], bool)> {
    let Goal::Global(global) = &posted.constraint.goal else { return None };
    let Global::LexChain(lists) = &**global else { return None };
    let [less, greater] = &lists[..] else { return None };
    if posted.redundant {
        return None;
    }
    let is_strict =
        matches!((&less.last()?.term, &greater.last()?.term), (Term::Int(1), Term::Int(0)));

    let vars = |list: &[Expr]| {
        list[..list.len() - usize::from(is_strict)].iter().map(Expr::as_var).collect::<Option<_>>()
    };
    Some(([vars(less)?, vars(greater)?], is_strict))
}

impl Leaders {
    /// `None` unless the model has lex-leader constraints for a whole group.
    pub(crate) fn find(solver: &Solver) -> Option<Self> {
        let Solver { model, settings, .. } = solver;
        if settings.only.is_some() || !settings.allows(Method::Symmetry) || model.has_weights() {
            return None;
        }
        let leaders = (0..2).find_map(|side| Self::new(model, side))?;
        is_plainly_symmetric(&solver.plainly(&leaders.rest))?.then_some(leaders)
    }

    /// From the constraints that have the counted variables on this side.
    fn new(model: &Model, side: usize) -> Option<Self> {
        let (first, are_strict) = model.constraints.iter().find_map(lists)?;
        model.validate().ok()?;
        let (vars, counted) = (first[side].clone(), model.counted());
        let places: HashMap<_, _> = vars.iter().map(|var| var.id()).zip(0..).collect();
        if vars.len() != counted.len() || !counted.iter().all(|var| places.contains_key(&var.id()))
        {
            return None;
        }
        let identity = Vec::from_iter(0..vars.len());
        let arrangement = |list: &[Var]| {
            let own: Arrangement =
                list.iter().map(|var| places.get(&var.id()).copied()).collect::<Option<_>>()?;
            (own.len() == vars.len() && HashSet::from_iter(&own).len() == own.len()).then_some(own)
        };
        let element = |posted: &Posted| {
            let (lists, is_strict) = lists(posted)?;
            let (leader, other) = (arrangement(&lists[side])?, arrangement(&lists[1 - side])?);
            (leader == identity && other != identity && is_strict == are_strict).then_some(other)
        };
        let mut elements = vec![identity.clone()];
        elements.extend(model.constraints.iter().filter_map(element));
        elements.sort_unstable();
        elements.dedup();
        let generators = generators(&elements).filter(|all| !all.is_empty())?;
        let mut rest = model.clone();
        // A redundant constraint may follow from the lex constraints, and be false without them.
        rest.constraints.retain(|posted| !posted.redundant && element(posted).is_none());
        rest.symmetries.clear();
        for generator in generators {
            rest.symmetry(Symmetry::variables(&vars, generator.iter().map(|&at| vars[at])));
        }
        let terms = if are_strict { Some(full_class_terms(&elements)?) } else { None };
        Some(Self { vars, group_size: elements.len(), terms, rest })
    }

    /// The count of the solver that they were found in.
    pub(crate) fn count(&self, solver: &Solver) -> Result<Count> {
        let solver = &solver.plainly(&self.rest);
        let Some(terms) = &self.terms else { return count_classes(solver) };
        let mut total = BigInt::ZERO;
        for (blocks, times) in terms {
            let mut fixed = self.rest.clone();
            fixed.post_all(
                self.vars.iter().zip(blocks).map(|(var, &least)| var.eq(self.vars[least])),
            );
            total += times * BigInt::from(count_quietly(solver, &fixed)?);
        }
        Ok(Count::from_big(total.magnitude() / self.group_size))
    }
}

/// Inclusion and exclusion of the solutions that a group's elements fix, unless that has too many
/// terms. The identity comes first.
fn full_class_terms(elements: &[Arrangement]) -> Option<Terms> {
    let mut terms = Terms::from([(elements[0].clone(), BigInt::from(1))]);
    for element in &elements[1..] {
        for (blocks, times) in terms.clone() {
            *terms.entry(joined(&blocks, element)).or_default() -= times;
        }
        terms.retain(|_, times| *times != BigInt::ZERO);
        if terms.len() > MOST_TERMS {
            return None;
        }
    }
    Some(terms)
}

/// For each place, the least that is tied to it through either list.
fn joined(first: &[usize], second: &[usize]) -> Vec<usize> {
    let (mut sets, mut leasts) = (UnionFind::new(first.len()), HashMap::default());
    for list in [first, second] {
        (0..).zip(list).for_each(|(at, &other)| _ = sets.union(at, other as u32));
    }
    (0..first.len()).map(|at| *leasts.entry(sets.find(at as u32)).or_insert(at)).collect()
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
                if reached.insert(product) {
                    waiting.push(product);
                }
            }
        }
    }
    Some(generators)
}

/// Whether the graph of the constraints shows that the declared symmetries keep them.
fn is_plainly_symmetric(solver: &Solver) -> Option<bool> {
    let (model, stop) = (&solver.model, solver.settings.stop());
    let engine = solver.root(Purpose::COUNT, &stop).ok().flatten()?;
    let moves = model.symmetries.iter().map(|symmetry| Move::generating(&symmetry.0).ok());
    let moves: Vec<_> = moves.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
    let universe = Universe::new(model, &engine, &moves).ok()?;
    let judge = Judge::new(solver, &universe, engine);
    Some(moves.iter().all(|step| judge.plainly_keeps(&universe.permutation(step))))
}

#[cfg(test)]
mod tests {
    use super::Leaders;
    use crate::base::all_choices;
    use crate::solver::count_tests::unit_counts;
    use crate::testing::brute_force;
    use crate::{Expr, Model, Relation, Var, lex_chain, sum};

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
            let (is_least, are_strict) = (rng.bool(), rng.bool());
            for image in images.into_iter().skip(are_strict.into()) {
                let lists = if is_least { [xs.clone(), image] } else { [image, xs.clone()] };
                let mut lists = lists.map(|list| Vec::from_iter(list.into_iter().map(Expr::from)));
                if are_strict == (rng.u8(..40) > 0) {
                    lists.iter_mut().zip([1, 0]).for_each(|(list, last)| list.push(last.into()));
                }
                model.post_all((rng.u8(..30) > 0).then(|| lex_chain(lists)));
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
            let solver = model.solver();
            if Leaders::find(&solver).is_some() {
                by_classes += 1;
                let counts = unit_counts(&solver, &solver.work_units().unwrap());
                assert_eq!(counts, [model.count().unwrap()], "seed {seed}");
            }
        }
        assert!((50..140).contains(&by_classes), "{by_classes}");
    }

    #[test]
    fn a_redundant_constraint_may_follow_from_the_lex_constraints() {
        // The group is so large for its pairs and solutions that the classes are listed.
        let mut model = Model::new();
        let xs = model.vars("Xs", 6, 0..4096);
        model.post_all(xs.iter().map(|x| x.le(1)));
        all_choices(&vec![Vec::from_iter(0..6); 6], |order| {
            if (0..6).all(|at| order.contains(&at)) {
                model.post(lex_chain([order.iter().map(|&at| xs[at]).collect(), xs.clone()]));
            }
            true
        });
        model.post_redundant(xs[0].ge(xs[5]));
        let solver = model.solver();
        assert_eq!(Leaders::find(&solver).unwrap().count(&solver).unwrap(), 7);
    }
}
