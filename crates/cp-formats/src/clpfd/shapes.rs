//! The shape of a named list: from its nesting, or from its members' names if it is flat.

use super::goals::Builder;
use super::terms::Term;
use cp_core::Expr;
use std::ops::RangeInclusive;

impl Builder<'_> {
    /// The indices of the list `value`, whose leaves are `members`.
    pub(super) fn index_sets(&self, value: Term, members: &[Expr]) -> Vec<RangeInclusive<i64>> {
        let lengths = self.nesting(value).or_else(|| self.grid_by_names(members));
        let lengths = lengths.unwrap_or_else(|| vec![members.len()]);
        lengths.into_iter().map(|length| 1..=length as i64).collect()
    }

    /// The length at each depth, if it is a list of lists and those at one depth are equally long.
    fn nesting(&self, value: Term) -> Option<Vec<usize>> {
        let (mut lengths, mut level) = (Vec::new(), vec![value]);
        while level.iter().any(|&term| self.terms.items(term).is_some()) {
            let lists = level.iter().map(|&term| self.terms.items(term));
            let lists: Vec<_> = lists.collect::<Option<_>>()?;
            if lists.iter().any(|list| list.len() != lists[0].len()) {
                return None;
            }
            lengths.push(lists[0].len());
            level = lists.concat();
        }
        (lengths.len() > 1).then_some(lengths)
    }

    /// A grid prints as a flat list of `X1_1` to `X9_9`, in which some cells may be integers.
    fn grid_by_names(&self, members: &[Expr]) -> Option<Vec<usize>> {
        let place = |member: &Expr| -> Option<(usize, usize)> {
            let (rest, column) = self.model.name(member.as_var()?)?.rsplit_once('_')?;
            let stem = rest.trim_end_matches(|c: char| c.is_ascii_digit());
            let from_zero = |index: &str| index.parse::<usize>().ok()?.checked_sub(1);
            from_zero(&rest[stem.len()..]).zip(from_zero(column))
        };
        let variables = members.iter().enumerate().filter(|(_, member)| member.as_var().is_some());
        let places = variables.map(|(at, member)| Some((at, place(member)?)));
        let places: Vec<_> = places.collect::<Option<_>>()?;
        let &(at, (row, column)) = places.iter().find(|(_, (row, _))| *row > 0)?;
        let width = at.checked_sub(column)? / row;
        let fits = width > 0
            && members.len().is_multiple_of(width)
            && places.iter().all(|&(at, place)| place == (at / width, at % width));
        fits.then(|| vec![members.len() / width, width])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_rectangle_has_two_dimensions() {
        for (list, lengths) in [
            ("[[A, B, 1], [C, D, E]]", &[2, 3][..]),
            ("[[[A], [B]], [[C], [D]]]", &[2, 2, 1]),
            ("[[A, B], [C]]", &[3]),
            ("[[A, B], C]", &[3]),
            ("[X1_1, 5, 6, X2_2, X3_1, 7]", &[3, 2]),
            ("[X1_1, X1_2, X1_3, X2_1]", &[4]),
            ("[Q2_1, Q2_2]", &[2]),
        ] {
            let model = crate::clpfd::read(&format!("L = {list}.")).unwrap();
            let sets = model.lists().next().unwrap().index_sets;
            assert_eq!(Vec::from_iter(sets.iter().map(|set| *set.end())), lengths, "{list}");
        }
    }
}
