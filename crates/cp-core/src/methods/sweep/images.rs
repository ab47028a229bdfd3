//! Variables that are a function of one other and stand only in linear constraints, as the truth of
//! `X = 3` does in a count. Their terms become weights on the other's values, and they go.

use super::extract::Constraints;
use crate::engine::Role;
use crate::structure::conflicts::clashes;
use foldhash::HashMap;

/// The most pairs of values that are tested for one variable.
const MOST_TESTS: u64 = 1 << 14;

pub(super) struct Image {
    /// The variable that it is a function of, and its own value for each value of that.
    pub(super) of: u32,
    pub(super) values: Vec<i64>,
    /// The constraint that says so, by its place in the graph.
    pub(super) definition: usize,
}

/// By their numbers in the graph. None is a function of another.
pub(super) fn images(
    constraints: &Constraints,
    others: &[usize],
    linear: impl Iterator<Item = usize>,
) -> HashMap<u32, Image> {
    let Constraints { engine, graph, question, .. } = constraints;
    let (store, roles) = (&engine.store, &engine.problem.roles);
    let mut rest: Vec<_> = graph.incident.iter().map(|incident| incident.len()).collect();
    linear.flat_map(|at| &graph.scopes[at]).for_each(|&member| rest[member as usize] -= 1);
    let (mut images, mut is_source) = (HashMap::default(), vec![false; graph.len()]);
    for &definition in others {
        let [a, b] = graph.scopes[definition][..] else { continue };
        let image = [(a, b), (b, a)].into_iter().find_map(|(own, of)| {
            let [x, y] = [of, own].map(|member| graph.vars[member as usize]);
            // A counted function of a hidden variable tells apart what that does not.
            let may_go = roles[y.index()] != Role::Counted && !question.valuation.is_marked(y)
                || roles[x.index()] != Role::Witness && !question.wants(y);
            let is_free =
                rest[own as usize] == 1 && !is_source[own as usize] && !images.contains_key(&of);
            (may_go && is_free && store.size(x).saturating_mul(store.size(y)) <= MOST_TESTS)
                .then_some(())?;
            let [xs, ys] = [x, y].map(|var| store.values(var).collect::<Vec<_>>());
            let found = clashes(constraints.flat(definition), store, [(x, &xs), (y, &ys)]);
            let rows: Vec<_> = found.chunk_by(|p, q| p.0 == q.0).collect();
            (rows.len() == xs.len() && rows.iter().all(|row| row.len() + 1 == ys.len()))
                .then_some(())?;
            // Each row lacks one position, and they ascend.
            let value = |row: &&[(u32, u32)]| {
                ys[row.iter().zip(0..).take_while(|(clash, at)| clash.1 == *at).count()]
            };
            Some((own, Image { of, values: rows.iter().map(value).collect(), definition }))
        });
        if let Some((own, image)) = image {
            is_source[image.of as usize] = true;
            images.insert(own, image);
        }
    }
    images
}
