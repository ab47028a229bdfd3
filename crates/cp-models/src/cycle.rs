//! What Hamiltonian cycles and tours share: a successor for each vertex, from 1.

use cp_core::{Model, Outlook, Relation, TreeNode, Var};

const REVERSED: &str = "only the other direction is kept";

/// Keeps one direction of each cycle: `start` goes on to a lower vertex than it is reached from.
///
/// One small constraint for each neighbour, and no variable for the predecessor, leaves the
/// constraint graph as narrow as the graph itself.
pub(crate) fn post_one_direction(
    model: &mut Model,
    next: &[Var],
    start: usize,
    neighbours: impl IntoIterator<Item = usize>,
) {
    for last in neighbours {
        model.post(next[last].eq(start + 1).implies(next[start].lt(last + 1)));
    }
}

/// The vertices in the order visited, from vertex 0.
pub(crate) fn order(next: &[i64]) -> Vec<usize> {
    let step = |&vertex: &usize| Some(next[vertex] as usize - 1);
    std::iter::successors(Some(0), step).take(next.len()).collect()
}

/// The textbook's tree: a path grows from vertex 0, each time to a neighbour that it has not
/// visited. `start` is the vertex given to [`post_one_direction`], if that was posted.
pub(crate) fn outlook<N: Iterator<Item = usize>>(
    vars: &[Var],
    values: &[Option<i64>],
    start: Option<usize>,
    neighbours: impl Fn(usize) -> N,
) -> Outlook {
    let next = Vec::from_iter(vars.iter().map(|var| values[var.id()]));
    let (mut visited, mut end, mut outlook) = (vec![false; next.len()], 0, Outlook::default());
    while visited.get(end) == Some(&false) {
        visited[end] = true;
        end = next[end].map_or(end, |value| value as usize - 1);
    }
    if next.get(end).is_none_or(Option::is_some) {
        // It is closed, and the constraints judge it.
        return outlook;
    }
    if visited.contains(&false) {
        let open =
            Vec::from_iter(neighbours(end).filter(|&to| !visited[to]).map(|to| to as i64 + 1));
        outlook.dead_end = open.is_empty().then(|| "every neighbour has been visited".into());
        outlook.branches = Some((vars[end], open));
    } else if next.len() == 1 || neighbours(end).any(|to| to == 0) {
        outlook.rest = Some(1);
    } else {
        outlook.dead_end = Some("no edge leads back to the start".into());
    }
    let successor = |vertex: usize| next[vertex].or(outlook.rest).map(|value| value as usize - 1);
    if let Some(start) = start
        && let Some(last) = (0..next.len()).find(|&last| successor(last) == Some(start))
        && successor(start) >= Some(last)
    {
        outlook.dead_end = Some(REVERSED.into());
    }
    outlook
}

/// Writes a decision as a step from one vertex to another, and a reason in the same terms.
pub(crate) fn reword(node: &mut TreeNode, name: impl Fn(usize) -> String) {
    node.label = node.decision.as_ref().and_then(|decision| {
        let from = decision.variable.strip_prefix("Next")?.parse::<usize>().ok()? - 1;
        let step = format!("{} → {}", name(from), name(decision.value as usize - 1));
        match decision.relation {
            Relation::Eq => Some(step),
            Relation::Ne => Some(format!("not {step}")),
            _ => None,
        }
    });
    let words =
        [("circuit(", "circuit(Next)"), ("#==>", REVERSED), ("Next", "a fixed edge is left out")];
    let is_ours = |goal: &&String| {
        goal.starts_with("circuit(") || goal.starts_with("Next") && goal.contains("#=")
    };
    if let Some(goal) = node.reason.as_ref().filter(is_ours) {
        node.reason =
            words.iter().find(|(part, _)| goal.contains(part)).map(|(_, it)| it.to_string());
    }
}
