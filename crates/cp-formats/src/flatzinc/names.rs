//! How the file's names become Prolog variables.

use std::ops::RangeInclusive;

/// The names in use, each with the last number that was put after it.
#[derive(Default)]
pub(super) struct Names(foldhash::HashMap<String, usize>);

impl Names {
    /// `name` as a Prolog variable that is not in use: `x` is `X`, or else `X_2`, `X_3`...
    pub(super) fn free(&mut self, name: &str) -> String {
        let mut stem = if matches!(name, "" | "_") { format!("V{name}") } else { name.to_owned() };
        stem[..1].make_ascii_uppercase();
        let mut free = stem.clone();
        while self.0.contains_key(&free) {
            let uses = self.0.entry(stem.clone()).and_modify(|uses| *uses += 1).or_default();
            free = format!("{stem}_{uses}");
        }
        self.0.insert(free.clone(), 1);
        free
    }
}

/// The indices of the member at `position` of a flattened array.
pub(super) fn indices(index_sets: &[RangeInclusive<i64>], position: usize) -> Vec<i64> {
    let (mut rest, mut indices) = (position as i64, vec![0; index_sets.len()]);
    for (index, set) in indices.iter_mut().zip(index_sets).rev() {
        let size = set.end() - set.start() + 1;
        *index = set.start() + rest % size;
        rest /= size;
    }
    indices
}

/// `Q3` for `q[3]`, and `Q2_3` for `q[2, 3]`. A minus sign becomes `m`.
pub(super) fn member_name(list: &str, indices: &[i64]) -> String {
    let indices: Vec<_> = indices.iter().map(|at| at.to_string().replace('-', "m")).collect();
    let gap = if list.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
    format!("{list}{gap}{}", indices.join("_"))
}
