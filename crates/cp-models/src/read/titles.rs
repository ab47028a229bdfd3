//! The lines above the data. One rule serves every reader: a line that could be data is read or
//! refused, and only one that cannot is a title.

use super::rows::is_failed_cell;
use super::{Decimal, Reading, Row, refuse, whole};

/// What a reader makes of a line with words in it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It cannot be data.
    Title,
    Data,
    /// It could be data, but is not written as such.
    Doubtful,
}

impl Kind {
    pub(crate) fn doubtful_if(could_be_data: bool) -> Self {
        if could_be_data { Self::Doubtful } else { Self::Title }
    }
}

/// The titles, and the rows below them. `kind` is given the place of each row that has words.
pub(crate) fn split_titles<'r, 'a>(
    rows: &'r [Row<'a>],
    mut kind: impl FnMut(usize, &Row<'a>) -> Kind,
) -> Reading<'a, (&'r [Row<'a>], &'r [Row<'a>])> {
    for (at, row) in rows.iter().enumerate() {
        match if row.has_words() { kind(at, row) } else { Kind::Data } {
            Kind::Title => {}
            Kind::Data => return Ok(rows.split_at(at)),
            Kind::Doubtful => {
                let cause = "this line may be data or a title: write it like the lines below, \
                             or start it with #";
                return refuse(row.text, cause);
            }
        }
    }
    Ok((rows, &[]))
}

/// The rows below the one at `at`, to compare it with. Far down it gets just the last few, or a
/// file of nothing but titles would take quadratic time.
pub(crate) fn rows_below<'r, 'a>(rows: &'r [Row<'a>], at: usize) -> &'r [Row<'a>] {
    const FEW: usize = 16;
    let start = if at < FEW { 0 } else { rows.len().saturating_sub(FEW) };
    &rows[start.max(at + 1)..]
}

/// The size that a title such as `n=5` gives, which must agree with any that is `stated` below it.
pub(crate) fn titled_size<'a>(
    titles: &[Row<'a>],
    keys: &[&str],
    mut stated: Option<usize>,
    what: &str,
    most: usize,
) -> Reading<'a, Option<usize>> {
    for field in titles.iter().filter_map(|row| row.setting(keys)) {
        let size = whole(field, what, most)?;
        if let Some(other) = stated.replace(size).filter(|&other| other != size) {
            return refuse(field, format!("{what} is {size} here, but {other} on another line"));
        }
    }
    Ok(stated)
}

impl Row<'_> {
    /// Whether it has words, and is not just numbers with a slip in them.
    pub(crate) fn has_words(&self) -> bool {
        let is_word = |field: &&str| field.chars().filter(|c| c.is_alphabetic()).count() > 1;
        let has_digit = |field: &&str| field.contains(char::is_numeric);
        if self.fields.iter().any(|field| is_failed_cell(field)) {
            false
        } else if Decimal::is_like(self.fields[0]) {
            self.fields.iter().any(is_word)
        } else {
            self.fields.iter().any(is_word)
                || !self.fields.iter().any(has_digit)
                || !self.has_number()
                    && self.fields.iter().all(|field| field.starts_with(char::is_alphabetic))
                || self.text.contains(['=', ':'])
        }
    }

    /// The most numbers that stand side by side in it. The year of `May 3, 2024` is not counted.
    pub(crate) fn longest_run(&self) -> usize {
        let fields = self.labelled().map_or_else(|| self.fields.clone(), |(_, rest)| rest.fields);
        let is_date = |run: &[&str]| matches!(run, [day, year] if matches!((day.parse(), year.parse()), (Ok(1..=31), Ok(1900..2100))));
        let runs = fields.split(|field| !Decimal::is_like(field));
        runs.map(|run| if is_date(run) { 1 } else { run.len() }).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use crate::read::rows;

    #[test]
    fn a_slip_in_a_number_is_no_word() {
        let has_words = |line| rows(line).unwrap()[0].has_words();
        let titles = ["value,weight", "Week 12", "2024 orders", "v w", "x1 x2", "n = 4"];
        assert_eq!(titles.map(has_words), [true; 6]);
        let slips = ["1O 20", "10 2O", "l0 20", "1 2", "NaN 2", "#REF!", "１２"];
        assert_eq!(slips.map(has_words), [false; 7]);
    }
}
