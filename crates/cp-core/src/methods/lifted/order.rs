//! An order of the variables that finishes the constraints that it has begun, so that few variables
//! at a time bear the traces of earlier choices.

/// `is_defined` says which variables follow from others, and `sizes` how many values each has.
pub(super) fn order(mut scopes: Vec<Vec<u32>>, is_defined: &[bool], sizes: &[u64]) -> Vec<u32> {
    scopes.iter_mut().for_each(|scope| scope.sort_unstable());
    scopes.iter_mut().for_each(Vec::dedup);
    scopes.sort_unstable();
    scopes.dedup();
    // What a scope is worth to each of its variables: more as it nears its end.
    let worth = |scope: &[u32], left: usize| match left == scope.len() {
        true => -(1 << 30) / left as i64,
        false => (1 << 31) / left.max(1) as i64,
    };
    let (mut incident, mut scores) = (vec![Vec::new(); sizes.len()], vec![0; sizes.len()]);
    for (at, scope) in scopes.iter().enumerate() {
        for &var in scope {
            incident[var as usize].push(at);
            scores[var as usize] += worth(scope, scope.len());
        }
    }
    let mut left: Vec<_> = scopes.iter().map(Vec::len).collect();
    let (mut is_placed, mut order, mut due) = (vec![false; sizes.len()], Vec::new(), Vec::new());
    loop {
        let best = || {
            let open = (0..sizes.len()).filter(|&var| !is_placed[var]);
            open.min_by_key(|&var| (is_defined[var], -scores[var], sizes[var]))
        };
        let Some(var) = due.pop().or_else(best) else { break };
        if std::mem::replace(&mut is_placed[var], true) {
            continue;
        }
        order.push(var as u32);
        for &at in &incident[var] {
            let change = worth(&scopes[at], left[at] - 1) - worth(&scopes[at], left[at]);
            left[at] -= 1;
            let is_definition =
                left[at] == 1 && scopes[at].iter().any(|&own| !is_defined[own as usize]);
            for other in scopes[at].iter().map(|&other| other as usize) {
                scores[other] += change;
                if is_definition && is_defined[other] && !is_placed[other] {
                    due.push(other);
                }
            }
        }
    }
    // Propagation mostly settles the defined variables. To guess them would only multiply the cases.
    order.sort_by_key(|&var| is_defined[var as usize]);
    order
}
