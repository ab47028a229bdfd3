//! The domains in which the harness tries a constraint.

/// The values left to each variable, ascending. None is empty.
pub(super) type Case = Vec<Vec<i64>>;

/// A family of cases with more assignments than this, in all, is sampled.
const EFFORT: u128 = 60_000;

/// Calls `visit` with each way to take one item from every list.
pub(super) fn for_each_choice<T: Clone, E>(
    lists: &[Vec<T>],
    mut visit: impl FnMut(&[T]) -> Result<(), E>,
) -> Result<(), E> {
    let firsts: Option<Vec<T>> = lists.iter().map(|list| list.first().cloned()).collect();
    let Some(mut choice) = firsts else { return Ok(()) };
    let mut places = vec![0; lists.len()];
    loop {
        visit(&choice)?;
        let advanced = (0..lists.len()).rev().any(|at| {
            places[at] = (places[at] + 1) % lists[at].len();
            choice[at] = lists[at][places[at]].clone();
            places[at] > 0
        });
        if !advanced {
            return Ok(());
        }
    }
}

/// Visits the whole domains, every full assignment, the partial ones, and then pruned domains.
pub(super) fn for_each_case<E>(
    whole: &[Vec<i64>],
    mut visit: impl FnMut(&[Vec<i64>]) -> Result<(), E>,
) -> Result<(), E> {
    if whole.iter().any(Vec::is_empty) {
        return Ok(());
    }
    let singletons = |values: &Vec<i64>| values.iter().map(|&value| vec![value]).collect::<Case>();
    visit(whole)?;
    for_each_choice(&whole.iter().map(singletons).collect::<Vec<_>>(), &mut visit)?;

    let effort = |of_size: fn(u128) -> u128| {
        whole.iter().map(|values| of_size(values.len() as u128)).fold(1, u128::saturating_mul)
    };
    if effort(|size| size << (size - 1).min(64)) <= EFFORT {
        return for_each_choice(
            &whole.iter().map(|values| subsets(values)).collect::<Vec<_>>(),
            visit,
        );
    }
    if effort(|size| 2 * size) <= EFFORT {
        let fixed_or_free = |values| [singletons(values), vec![Vec::clone(values)]].concat();
        for_each_choice(&whole.iter().map(fixed_or_free).collect::<Vec<_>>(), &mut visit)?;
    }
    let (mut rng, mut spent) = (fastrand::Rng::with_seed(0), 0);
    while spent < EFFORT {
        let case: Case = whole.iter().map(|values| random_subset(values, &mut rng)).collect();
        spent += case.iter().map(|values| values.len() as u128).product::<u128>().min(EFFORT / 200);
        visit(&case)?;
    }
    Ok(())
}

fn subsets(values: &[i64]) -> Vec<Vec<i64>> {
    let members = |set: u64| crate::store::ones(set).map(|bit| values[bit]).collect();
    (1..1 << values.len()).map(members).collect()
}

fn random_subset(values: &[i64], rng: &mut fastrand::Rng) -> Vec<i64> {
    let (a, b) = (rng.usize(..values.len()), rng.usize(..values.len()));
    match rng.u8(..5) {
        0 => values.to_vec(),
        1 | 2 => vec![values[a]],
        3 => values[a.min(b)..=a.max(b)].to_vec(),
        _ => values.iter().copied().filter(|&value| value == values[a] || rng.bool()).collect(),
    }
}
