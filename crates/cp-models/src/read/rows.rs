//! A row of fields, and the cells that they make.

use super::lexer::is_separator;
use super::{Decimal, Reading, offset, refuse};
use std::slice::SliceIndex;

/// What separates cells that may hold spaces. Each may also hold those after it.
pub(crate) const DELIMITERS: [char; 3] = ['\t', ';', ','];

/// A line, or an inner list, that holds at least one field.
#[derive(Debug, Clone)]
pub(crate) struct Row<'a> {
    /// The line without its comment and the separators at its ends.
    pub(crate) text: &'a str,
    pub(crate) fields: Vec<&'a str>,
    /// If it is in brackets, the name before them, which may be empty.
    pub(crate) list: Option<&'a str>,
}

impl<'a> Row<'a> {
    pub(crate) fn new(text: &'a str, fields: Vec<&'a str>) -> Self {
        let text = text.trim_matches(|c| is_separator(c) && c != '(' && c != ')');
        Self { text, fields, list: None }
    }

    /// The name of its list, as in `weights = [4, 9]`.
    pub(crate) fn name(&self) -> Option<&'a str> {
        self.list.filter(|name| !name.is_empty())
    }

    /// The row of just some of its fields.
    pub(crate) fn part(&self, range: impl SliceIndex<[&'a str], Output = [&'a str]>) -> Self {
        let fields = &self.fields[range];
        Self { text: self.span(fields), fields: fields.into(), list: self.list }
    }

    /// The fields that start before a place in its text.
    pub(crate) fn before(&self, end: usize) -> Self {
        self.part(..self.fields.partition_point(|field| offset(self.text, field) < end))
    }

    /// What follows a place in its text, which may be within a field.
    pub(crate) fn after(&self, start: usize) -> Option<Self> {
        let cut = |field: &&'a str| match start.saturating_sub(offset(self.text, field)) {
            0 => Some(*field),
            inside => field.get(inside..).map(|rest| rest.trim_matches(['"', '\'', ' '])),
        };
        let fields: Vec<_> = self.fields.iter().filter_map(cut).filter(|f| !f.is_empty()).collect();
        let row = Self { list: self.list, ..Self::new(&self.text[start..], fields) };
        let is_inside = |field: &&str| {
            row.text.as_bytes().as_ptr_range().contains(&field.as_ptr())
                && offset(row.text, field) + field.len() <= row.text.len()
        };
        (!row.fields.is_empty() && row.fields.iter().all(is_inside)).then_some(row)
    }

    /// The label and the rest, in a line such as `Weights: 4 9` or `w = 4 9`.
    pub(crate) fn labelled(&self) -> Option<(&'a str, Self)> {
        let end = self.text.find([':', '='])?;
        let label = self.text[..end].trim_matches([' ', '"', '\'']);
        let is_time = self.text[..end].ends_with(|c: char| c.is_ascii_digit())
            && self.text[end + 1..].starts_with(|c: char| c.is_ascii_digit());
        Some((label, self.after(end + 1)?))
            .filter(|_| label.contains(char::is_alphabetic) && !is_time)
    }

    /// The text from the first of some of its fields to the last.
    pub(crate) fn span(&self, fields: &[&'a str]) -> &'a str {
        let offset = |field| offset(self.text, field);
        match (fields.first(), fields.last()) {
            (Some(first), Some(last)) => &self.text[offset(first)..offset(last) + last.len()],
            _ => "",
        }
    }

    pub(crate) fn has_number(&self) -> bool {
        self.fields.iter().any(|field| Decimal::is_like(field))
    }

    /// What stands between each field and the next, up to any comment.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = &'a str> {
        self.fields.windows(2).map(|pair| {
            let both = self.span(pair);
            let gap = &both[pair[0].len()..both.len() - pair[1].len()];
            &gap[..gap.find(['#', '%', '/']).unwrap_or(gap.len())]
        })
    }

    pub(crate) fn is_cut_by(&self, delimiter: char) -> bool {
        self.gaps().any(|gap| gap.contains(delimiter))
    }

    pub(crate) fn delimiter(&self) -> Option<char> {
        DELIMITERS.into_iter().find(|&delimiter| self.is_cut_by(delimiter))
    }

    /// Its delimiter, if that stands between all of its fields.
    pub(crate) fn delimiter_of_cells(&self) -> Option<char> {
        self.delimiter().filter(|&delimiter| self.gaps().all(|gap| gap.contains(delimiter)))
    }

    /// Its whole line of `text`, with the comment and any empty cells.
    pub(crate) fn line(&self, text: &'a str) -> &'a str {
        let start = text[..offset(text, self.text)].rfind('\n').map_or(0, |end| end + 1);
        text[start..].lines().next().unwrap_or_default()
    }

    /// How many empty cells stand before it on its line of the whole `text`.
    pub(crate) fn indent(&self, text: &str) -> usize {
        let Some(delimiter) = self.delimiter().filter(|_| self.list.is_none()) else { return 0 };
        let before = &text[..offset(text, self.fields[0])];
        before[before.rfind('\n').map_or(0, |end| end + 1)..].matches(delimiter).count()
    }

    /// As [`Self::cells`], with the empty ones too, so that each is at the place of its column.
    pub(crate) fn columns(&self, text: &str, delimiter: Option<char>) -> Vec<&'a str> {
        let Some(mark) = delimiter else { return self.fields.clone() };
        let gaps = self.gaps().filter_map(|gap| gap.matches(mark).count().checked_sub(1));
        let empties = [self.indent(text)].into_iter().chain(gaps);
        let with_empties = |(count, cell)| std::iter::repeat_n("", count).chain([cell]);
        empties.zip(self.cells(delimiter)).flat_map(with_empties).collect()
    }

    /// The row cut at `delimiter` alone, so that `New York` is one cell. With none, its fields.
    pub(crate) fn cells(&self, delimiter: Option<char>) -> Vec<&'a str> {
        let Some(delimiter) = delimiter else { return self.fields.clone() };
        let cuts = (1..).zip(self.gaps()).filter(|(_, gap)| gap.contains(delimiter));
        let mut start = 0;
        let cell = |end| {
            let cell = self.span(&self.fields[std::mem::replace(&mut start, end)..end]);
            let rest = &self.text[offset(self.text, cell)..];
            let is_open = cell.matches('(').count() > cell.matches(')').count();
            &rest[..cell.len() + usize::from(is_open && rest[cell.len()..].starts_with(')'))]
        };
        cuts.map(|(end, _)| end).chain([self.fields.len()]).map(cell).collect()
    }

    /// Refuses an empty cell between two values: to drop it would shift those after it.
    pub(crate) fn check_filled(&self) -> Reading<'a, ()> {
        let stretches = self.gaps().flat_map(|gap| gap.split(['[', ']', '(', ')', '{', '}']));
        let second = |gap: &'a str| [',', ';', '|'].iter().find_map(|&c| gap.matches(c).nth(1));
        match stretches.filter_map(second).next() {
            Some(place) => refuse(place, "this cell is empty: fill it, or remove its separator"),
            None => Ok(()),
        }
    }

    /// The number in a line such as `n=5` or `Size: 5`, whose name is one of `keys`.
    pub(crate) fn setting(&self, keys: &[&str]) -> Option<&'a str> {
        let is_padding = |c: char| is_separator(c) || matches!(c, '=' | ':' | '"');
        let (name, rest) =
            self.text.split_at(self.text.find(|c: char| c.is_ascii_digit() || c == '-')?);
        let number = rest.split(|c| is_padding(c) || matches!(c, 'x' | '×')).next()?;
        let key = name.trim_matches(is_padding);
        let is_whole_line = rest.trim_end_matches(is_padding) == number;
        (keys.iter().any(|known| key.eq_ignore_ascii_case(known))
            && Decimal::is_like(number)
            && (name.contains(['=', ':']) || is_whole_line && name.ends_with(is_padding)))
        .then_some(number)
    }
}

/// What spreadsheets and programs write where a value should be.
pub(super) fn is_failed_cell(field: &str) -> bool {
    let words =
        ["nan", "n/a", "#n/a", "na", "null", "none", "inf", "-inf", "infinity", "-infinity"];
    words.iter().any(|word| field.eq_ignore_ascii_case(word))
        || field.starts_with('#') && field.len() > 2 && field.ends_with(['!', '?'])
}
