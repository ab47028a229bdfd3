//! Variables that are a function of one other, as the truth of `X = 3` is, or `X * X`. A method can
//! read them off the other's values, and do without them.

use super::graph::ConstraintGraph;
use crate::algebra::Question;
use crate::engine::{Engine, Role};
use foldhash::HashMap;

/// The most evaluations for one variable.
const MOST_TESTS: u64 = 1 << 14;
/// The longest chain of functions that is sure to be followed.
const MOST_ROUNDS: usize = 4;

pub(crate) struct Image {
    /// The variable that it is a function of, and its own value for each value of that.
    pub(crate) of: u32,
    pub(crate) values: Vec<i64>,
    /// The constraint that makes it a function, by its place in the graph.
    pub(crate) definition: usize,
}

/// By their numbers in the graph. None is a function of another image. `candidates` are the
/// constraints that may define one, and `readers` those that can read one.
pub(crate) fn images(
    engine: &Engine,
    graph: &ConstraintGraph,
    question: &Question,
    candidates: &[usize],
    readers: impl Iterator<Item = usize>,
) -> HashMap<u32, Image> {
    let role = |member: u32| engine.problem.roles[graph.vars[member as usize].index()];
    // By variable: how many constraints need it as a variable.
    let mut needs: Vec<_> = graph.incident.iter().map(|incident| incident.len()).collect();
    let mut is_reader = vec![false; graph.scopes.len()];
    for at in readers {
        is_reader[at] = true;
        graph.scopes[at].iter().for_each(|&member| needs[member as usize] -= 1);
    }
    let mut open: Vec<_> = candidates.iter().filter(|&&at| graph.scopes[at].len() == 2).collect();
    let mut images = HashMap::<u32, Image>::default();
    for _ in 0..MOST_ROUNDS {
        let mut changed = vec![false; graph.len()];
        open.retain(|&&definition| {
            let [a, b] = [0, 1].map(|side| graph.scopes[definition][side]);
            let own_need = usize::from(!is_reader[definition]);
            let sides = if role(a) == Role::Counted { [(b, a), (a, b)] } else { [(a, b), (b, a)] };
            for (own, of) in sides {
                let var = graph.vars[own as usize];
                let sources: Vec<_> =
                    std::iter::successors(Some(of), |at| Some(images.get(at)?.of)).collect();
                // The values of a witness are not told apart, so a counted function of one must stay.
                let may_go = !question.wants(var)
                    && (role(of) != Role::Witness || role(own) == Role::Witness);
                if may_go
                    && needs[own as usize] == own_need
                    && !images.contains_key(&own)
                    && !sources.contains(&own)
                    && let Some(values) = function(engine, graph, definition, [of, own])
                {
                    images.insert(own, Image { of, values, definition });
                    needs[of as usize] -= own_need;
                    changed[of as usize] = own_need > 0;
                    return false;
                }
            }
            true
        });
        if !changed.contains(&true) {
            break;
        }
    }
    compose(engine, graph, &mut images);
    images
}

/// The value that a constraint on two variables gives the second for each value of the first.
fn function(
    engine: &Engine,
    graph: &ConstraintGraph,
    constraint: usize,
    members: [u32; 2],
) -> Option<Vec<i64>> {
    let flat = &engine.problem.constraints[graph.constraints[constraint] as usize];
    let (store, [x, y]) = (&engine.store, members.map(|member| graph.vars[member as usize]));
    let is_output = flat.defines(y);
    let tests = if is_output { 1 } else { store.size(y) };
    if store.size(x).saturating_mul(tests) > MOST_TESTS {
        return None;
    }
    let image = |a: i64| {
        let given = |var| if var == x { a } else { store.min(var) };
        if is_output {
            return flat.output(y, &given).filter(|&b| store.contains(y, b));
        }
        let holds = |&b: &i64| flat.holds(store, &|var| if var == y { b } else { given(var) });
        let mut allowed = store.values(y).filter(holds);
        allowed.next().filter(|_| allowed.next().is_none())
    };
    store.values(x).map(image).collect()
}

/// Restates each image of an image as one of the variable at the start of their chain.
fn compose(engine: &Engine, graph: &ConstraintGraph, images: &mut HashMap<u32, Image>) {
    for member in 0..graph.len() as u32 {
        while let Some(outer) = images.get(&member)
            && let Some(inner) = images.get(&outer.of)
        {
            let middle: Vec<_> = engine.store.values(graph.vars[outer.of as usize]).collect();
            let value = |own: &i64| outer.values[middle.partition_point(|other| other < own)];
            let values = inner.values.iter().map(value).collect();
            images.insert(member, Image { of: inner.of, values, definition: outer.definition });
        }
    }
}
