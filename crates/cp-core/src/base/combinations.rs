//! Going through pairs and through assignments.

/// Every `(i, j)` with `i < j < n`, in lexicographic order.
pub fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i + 1..n).map(move |j| (i, j)))
}

/// Whether `test` accepts each way to take one item from every list, in lexicographic order.
pub(crate) fn all_choices<T: Copy>(lists: &[Vec<T>], mut test: impl FnMut(&[T]) -> bool) -> bool {
    let firsts: Option<Vec<T>> = lists.iter().map(|list| list.first().copied()).collect();
    let Some(mut choice) = firsts else { return true };
    let mut places = vec![0; lists.len()];
    while test(&choice) {
        let advanced = (0..lists.len()).rev().any(|at| {
            places[at] = if places[at] + 1 < lists[at].len() { places[at] + 1 } else { 0 };
            choice[at] = lists[at][places[at]];
            places[at] > 0
        });
        if !advanced {
            return true;
        }
    }
    false
}
