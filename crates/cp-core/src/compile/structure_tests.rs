//! What compilation makes of a model: its constraints, roles, bounds and refusals.

use super::{Purpose, compile};
use crate::base::Stop;
use crate::engine::{Flat, Form, Problem, Role};
use crate::{
    Domain, Error, Expr, Model, Relation, Var, all_different, chain, element, max, predicate,
    scalar_product, tuples_in,
};

fn compiled(model: &Model) -> Problem {
    compile(model, Purpose::COUNT, &Stop::default()).unwrap()
}

fn free_roles(problem: &Problem) -> Vec<Role> {
    let free = problem.initial.variables().filter(|&var| !problem.initial.is_fixed(var));
    free.map(|var| problem.roles[var.index()]).collect()
}

fn model_of<const N: usize>(domain: impl Into<Domain>) -> (Model, [Var; N]) {
    let mut model = Model::new();
    let vars = model.vars("Xs", N, domain);
    (model, vars.try_into().unwrap())
}

#[test]
fn an_offset_of_a_variable_is_a_view() {
    let (mut model, [x, y, z, w]) = model_of(1..=9);
    let mirrored = model.hidden(..);
    model.post(mirrored.eq(10 - y));
    model.post(z.eq(x + 2));
    model.post(all_different([x + 1, mirrored.into(), z.into(), w.into()]));
    let problem = compiled(&model);
    assert_eq!(free_roles(&problem), [Role::Counted; 3]);
    assert!(
        matches!(&problem.constraints[..], [flat] if matches!(flat.form(&problem.initial), Form::AllDifferent(_)))
    );
}

#[test]
fn a_flattened_distance_becomes_forbidden_differences() {
    for size in [8, 500] {
        let (mut model, [x, y]) = model_of(1..=size);
        let [difference, distance] = [(); 2].map(|()| model.hidden(..));
        model.post(difference.eq(x - y));
        model.post(distance.eq(difference.abs()));
        model.post(distance.ne(3));
        model.post(x.ne(y));
        let problem = compiled(&model);
        assert!(
            matches!(&problem.constraints[..], [Flat::Differ { gaps, .. }] if *gaps == [-3, 0, 3])
        );
    }
}

#[test]
fn everything_on_a_small_pair_becomes_one_set_of_masks() {
    let (mut model, [x, y]) = model_of(0..=9);
    model.post(((x * y) % 3).eq(1) | x.lt(y));
    model.post(predicate("odd", [y, x], |values| (values[0] + values[1]) % 2 == 1));
    model.post(tuples_in([[x, y]], [[0, 1], [2, 5], [1, 4], [4, 1], [5, 2], [3, 3], [1, 2]]));
    assert!(matches!(compiled(&model).constraints[..], [Flat::Masks(_)]));
    assert_eq!(model.count().unwrap(), 6);
}

#[test]
fn a_rule_on_several_functions_of_one_wide_variable_becomes_its_domain() {
    for (cell, neighbours) in [(0, vec![1, 20]), (45, vec![25, 44, 46, 65]), (399, vec![379, 398])]
    {
        let (mut model, [next]) = model_of(0..=399);
        model.post(((next / 20 - cell / 20).abs() + (next % 20 - cell % 20).abs()).eq(1));
        let problem = compiled(&model);
        let view = problem.views[next.id()];
        let values = problem.initial.values(view.var).map(|value| view.of(value));
        assert_eq!(values.collect::<Vec<_>>(), neighbours);
        assert!(problem.constraints.is_empty());
    }
}

#[test]
fn a_small_closure_becomes_a_table() {
    let (mut model, vars) = model_of::<3>(0..=3);
    model.post(predicate("sorted", vars, |values| values.is_sorted()));
    assert!(
        matches!(&compiled(&model).constraints[..], [flat] if matches!(flat.form(&Default::default()), Form::Table(_, rows) if rows.len() == 20))
    );
}

#[test]
fn a_repeated_expression_is_worked_out_once() {
    let (mut model, [x, y, a, b]) = model_of(1..=9);
    model.post((x * y).ge(a + 3));
    model.post((y * x).le(b * 5));
    let products =
        compiled(&model).constraints.into_iter().filter(|c| matches!(c, Flat::Arithmetic { .. }));
    assert_eq!(products.count(), 1);
}

#[test]
fn a_definition_used_once_is_substituted_and_an_unused_one_dropped() {
    let (mut model, [a, b, c, d]) = model_of(0..=99);
    let [part, unused] = [(); 2].map(|()| model.hidden(..));
    model.post(part.eq(a + 2 * b));
    model.post((part + c + d).eq(150));
    model.post(unused.eq(max(a * c, d)));
    assert!(
        matches!(&compiled(&model).constraints[..], [Flat::Linear(sum)] if sum.terms.len() == 4)
    );
}

#[test]
fn functions_of_the_counted_variables_are_determined() {
    let (mut model, [x, y, z]) = model_of(1..=3);
    let [picked, tens, units, loose] =
        [1..=3, 0..=9, 0..=9, 1..=4].map(|domain| model.hidden(domain));
    model.post(element(x, [y, z, y], picked));
    model.post(scalar_product([10, 1], [tens, units], Relation::Eq, 7 * picked + x * z));
    model.post(all_different([x, y, loose]));
    let problem = compile(&model, Purpose::LIST, &Stop::default()).unwrap();
    let roles =
        [picked, tens, units, loose].map(|var| problem.roles[problem.views[var.id()].var.index()]);
    assert_eq!(roles, [Role::Determined, Role::Determined, Role::Determined, Role::Witness]);
}

#[test]
fn bounds_come_from_any_constraint() {
    let (mut model, [x, y, z, w]) = model_of(..);
    model.post((x * x).le(10));
    model.post(y.eq(x) | y.eq(7));
    model.post(chain([y, z], Relation::Lt));
    model.post(z.le(8) & x.lt(9).implies(w.abs().le(0)));
    assert_eq!(model.count().unwrap(), 63);
}

#[test]
fn bounds_may_depend_on_what_a_global_finds() {
    let (mut model, [a, b]) = model_of(1..=2);
    let (c, x) = (model.var("C", 1..=3), model.var("Y", 0..));
    model.post(crate::all_distinct([a, b, c]));
    model.post(c.eq(3).implies(x.lt(5)));
    assert_eq!(model.count().unwrap(), 10);
}

#[test]
fn a_variable_without_bounds_or_beyond_64_bits_is_refused_by_name() {
    let refusal = |define: fn(Var, Var) -> crate::Constraint| {
        let (mut model, [x]) = model_of(2..=200);
        let y = model.var("Y", ..);
        model.post(define(x, y));
        model.count().unwrap_err()
    };
    assert_eq!(refusal(|x, y| y.gt(x)), Error::Unbounded("Y".into()));
    assert_eq!(refusal(|x, y| y.eq(x.pow(x))), Error::Overflow("Y".into()));
    assert_eq!(refusal(|x, y| (y - 1).eq(x * i64::MAX)), Error::Overflow("Y".into()));
}

#[test]
fn huge_powers_are_compared_exactly() {
    let (mut model, [x]) = model_of(1..=300);
    model.post(
        (Expr::from(2).pow(x) + 1).modulo(3).eq(0)
            & Expr::from(3).pow(x).gt(Expr::from(7).pow(100)),
    );
    assert_eq!(model.count().unwrap(), 61);
}

#[test]
fn a_power_too_large_to_work_out_is_an_error_and_no_count() {
    let (mut model, [x, y]) = model_of(10_000_000..=10_000_030);
    model.post(Expr::from(3).pow(x).eq(Expr::from(3).pow(y)));
    assert!(matches!(model.count(), Err(Error::Unsupported(_))));
}

#[test]
fn disequalities_with_no_value_to_spare_become_all_different() {
    let cliques = |size: i64| {
        let mut model = Model::new();
        let cells = model.vars("Xs", 25, 1..=size);
        let in_line = |&(a, b): &(usize, usize)| a / 5 == b / 5 || a % 5 == b % 5;
        crate::pairs(25).filter(in_line).for_each(|(a, b)| model.post(cells[a].ne(cells[b])));
        let problem = compile(&model, Purpose::LIST, &Stop::default()).unwrap();
        let lines = problem.constraints.iter().filter_map(|flat| match flat {
            Flat::Global(items, _) => Some(items.iter().map(|item| item.var.index())),
            _ => None,
        });
        let is_line =
            |line: &Vec<usize>| crate::pairs(5).all(|(a, b)| in_line(&(line[a], line[b])));
        lines.map(Vec::from_iter).inspect(|line| assert!(line.len() == 5 && is_line(line))).count()
    };
    assert_eq!([cliques(5), cliques(6)], [10, 0]);
}

#[test]
fn many_holes_cut_one_at_a_time_all_count() {
    let (mut model, [x]) = model_of(1..=100_000);
    (1..=50_000).rev().for_each(|half| model.post(x.ne(2 * half)));
    assert_eq!(model.count().unwrap(), 50_000);
}

#[test]
fn a_cancelled_compilation_is_not_taken_for_a_failure() {
    let (mut model, cancel) = (Model::new(), crate::Cancel::new());
    let xs = model.vars("Xs", 3000, 0..=99);
    xs.windows(2).for_each(|pair| model.post(pair[0].le(pair[1])));
    cancel.cancel();
    let compiled = compile(&model, Purpose::COUNT, &Stop::new(cancel, None));
    assert!(matches!(compiled, Err(Error::Stopped)));
}
