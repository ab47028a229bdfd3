//! Variables that all differ, swept by value: each step says which of them takes the next value.
//!
//! A state is then the set of those placed. With `<` between them, those are a poset's down-sets.

use super::extract::{Constraints, MOST_POINTS};
use super::marks::Mark;
use super::network::{Network, Point, Rule, Source, Sum};
use crate::algebra::Shape;
use crate::store::View;
use crate::structure::conflicts::clashes;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most pairs of values that are tested.
const MOST_TESTS: u64 = 1 << 24;

/// `None` unless the component is one list of counted variables that differ, and binary constraints.
pub(super) fn network(constraints: &Constraints) -> Option<Network> {
    let Constraints { engine, graph, question, .. } = constraints;
    let (store, [items]) = (&engine.store, &constraints.distinct[..]) else { return None };
    let (mut free, fixed): (Vec<View>, Vec<View>) =
        items.iter().partition(|&&item| !store.is_fixed(item));
    free.sort_by_key(|item| graph.number(item.var));
    let size = |&member: &u32| store.size(graph.vars[member as usize]);
    let tests = constraints.rest().map(|at| match &graph.scopes[at][..] {
        [a, b] => size(a).saturating_mul(size(b)),
        _ => u64::MAX,
    });
    let suits = free.iter().map(|item| item.var).eq(graph.vars.iter().copied())
        && graph.vars.iter().all(|&var| !engine.problem.is_witness(var))
        && free
            .iter()
            .all(|&item| fixed.iter().all(|&other| !store.contains(item, store.min(other))))
        && free.iter().all(|&item| store.size(item) <= MOST_POINTS / free.len() as u64)
        && (1..=MOST_TESTS).contains(&tests.fold(0, u64::saturating_add));
    if !suits {
        return None;
    }

    let values: Vec<Vec<i64>> = graph.vars.iter().map(|&var| store.values(var).collect()).collect();
    let mut takers = BTreeMap::<i64, Vec<(usize, usize)>>::new();
    for (member, item) in free.iter().enumerate() {
        for (at, &value) in values[member].iter().enumerate() {
            takers.entry(item.of(value)).or_default().push((member, at));
        }
    }
    // By member and by position among its values: the point that gives it that value.
    let mut points: Vec<Vec<Point>> = values.iter().map(|own| vec![(0, 0); own.len()]).collect();
    let (valuation, len) = (&question.valuation, takers.len());
    let mut network =
        Network { is_ordered: true, shape: Shape::new(valuation), ..Network::default() };
    let (has_spare, items) = (len > free.len(), Arc::<[View]>::from(free));
    for (value, takers) in takers {
        let options = takers.iter().map(|taker| taker.0 as i64).chain(has_spare.then_some(-1));
        let source = Source::Taker { items: items.clone(), value };
        let var = network.add_variable(source, options.collect(), false);
        takers
            .iter()
            .zip(0..)
            .for_each(|(&(member, at), option)| points[member][at] = (var, option));
        let pairs = takers.iter().map(|&(member, at)| (graph.vars[member], values[member][at]));
        let own = pairs.map(|(var, value)| Mark::of(valuation, var, value));
        let own: Vec<_> = own.chain(has_spare.then_some(Mark::NONE)).collect();
        if !valuation.is_plain() {
            network.mark(var, &own).ok()?;
        }
    }
    for own in &points {
        let mut own = own.clone();
        own.sort_unstable();
        network.rules.push(Rule::Sum(Sum::clique(own, true)));
    }
    let mut pairs = BTreeMap::<[u32; 2], Vec<(u32, u32)>>::new();
    for at in constraints.rest() {
        let [a, b] = [0, 1].map(|side| graph.scopes[at][side] as usize);
        let sides = [a, b].map(|member| (graph.vars[member], &values[member][..]));
        let found = clashes(constraints.flat(at), store, sides).into_iter();
        let mut found: Vec<_> =
            found.map(|(i, j)| [points[a][i as usize], points[b][j as usize]]).collect();
        found.retain(|[p, q]| p.0 != q.0);
        for (first, then, side) in [(a, b, 0), (b, a, 1)] {
            let is_late = |pair: &[Point; 2]| pair[side].0 > pair[1 - side].0;
            let late =
                points[first].iter().map(|p| points[then].iter().filter(|q| p.0 > q.0).count());
            if found.iter().filter(|pair| is_late(pair)).count() == late.sum() {
                network.rules.push(Rule::Before(first, then));
                found.retain(|pair| !is_late(pair));
            }
        }
        for [p, q] in found {
            let (p, q) = (p.min(q), p.max(q));
            pairs.entry([p.0, q.0]).or_default().push((p.1, q.1));
        }
    }
    network.rules.extend(pairs.into_iter().map(|(vars, clashes)| Rule::Pair(vars, clashes)));
    // The digits of a large weight would come last in the order, far from their variable.
    (network.vars.len() == len && network.check_scores().is_ok()).then_some(network)
}
