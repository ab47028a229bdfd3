//! A square matrix, with whatever a spreadsheet puts around it: a title, a size, headings.

use super::{
    Decimal, Fault, Kind, Reading, Row, check_one_list, is_sum, quoted, refuse, several,
    split_titles, titled_size, whole,
};

const SIZE_KEYS: [&str; 5] = ["n", "dimension", "cities", "vertices", "nodes"];

/// The cells of a square matrix, not yet read as numbers.
pub(crate) struct Matrix<'a> {
    pub(crate) size: usize,
    /// Row after row. A triangle is mirrored.
    pub(crate) cells: Vec<&'a str>,
    /// The heading of each row, or none.
    pub(crate) names: Vec<&'a str>,
}

/// Whether the cell says that there is no connection.
pub(crate) fn is_missing(cell: &str) -> bool {
    let words = ["-", "--", "\u{2013}", "\u{2014}", "x", "inf", "+inf", "infinity", "\u{221e}"];
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A row's heading, which may be several words or none, and its cells.
fn headed<'a, 'r>(row: &'r Row<'a>) -> (&'a str, &'r [&'a str]) {
    let start = row.fields.iter().position(|field| Decimal::is_like(field) || is_missing(field));
    let (words, cells) = row.fields.split_at(start.unwrap_or(row.fields.len()));
    (row.span(words), cells)
}

impl<'a> Matrix<'a> {
    /// `what` names the rows, as in "the number of cities".
    pub(crate) fn read(
        text: &'a str,
        rows: &[Row<'a>],
        what: &str,
        most: usize,
    ) -> Reading<'a, Self> {
        let Some(last) = rows.last() else { return Err(Fault::after(text, "there is no matrix")) };
        let (last_name, last_cells) = headed(last);
        let kind = |_, row: &Row| {
            let (name, cells) = headed(row);
            let is_like_last = !last_name.is_empty()
                && (cells.len() == last_cells.len()
                    || cells.len() > 1 && row.check_filled().is_err());
            // `from/to,1,2,3` heads the columns, but `km: 0 5 6` is a row.
            let is_row = row.longest_run() >= last_cells.len().max(3) && !counts_up(cells);
            if is_like_last || name.is_empty() && is_missing(row.fields[0]) {
                Kind::Data
            } else {
                Kind::doubtful_if(is_row)
            }
        };
        let all = rows;
        let ((titles, mut rows), mut stated) = (split_titles(all, kind)?, None);
        let mut headings = titles.last();
        if let [first, rest @ ..] = rows
            && let [field] = first.fields[..]
            && !rest.is_empty()
            && field != "0"
        {
            stated = Some(whole(field, what, most)?);
            let titles;
            (titles, rows) = split_titles(rest, kind)?;
            headings = titles.last().or(headings);
        }
        check_one_list(rows)?;
        if rows.is_empty() || headed(&rows[0]).1.is_empty() {
            return Err(Fault::after(text, "there is no matrix: expected rows of numbers"));
        }
        let stated = titled_size(&all[..all.len() - rows.len()], &SIZE_KEYS, stated, what, most)?;
        rows.iter().try_for_each(Row::check_filled)?;
        if let Some(matrix) = Self::wrapped(rows, stated, most) {
            return Ok(matrix);
        }

        let mut lines: Vec<_> = rows.iter().map(headed).collect();
        if strip_numbered_headings(&mut lines) {
            rows = &rows[1..];
        }
        let size = stated.unwrap_or(lines.len());
        if size > most {
            return refuse(rows[0].text, format!("{what} is {size}, past the limit of {most}"));
        }
        // Among rows with no heading, a word at the start is a bad cell.
        if lines.iter().any(|line| line.0.is_empty()) {
            lines = rows.iter().map(|row| ("", &row.fields[..])).collect();
        }
        let cells = match mirrored(&lines).filter(|_| lines.len() == size) {
            Some(cells) => cells,
            None => square(text, rows, &lines, stated)?,
        };
        let mut names: Vec<_> = lines.iter().map(|line| line.0).filter(|n| !n.is_empty()).collect();
        if let Some(name) = names.iter().find(|name| is_sum(name)) {
            return refuse(name, "a matrix has no totals: remove this row and its column");
        }
        if let Some(headings) = headings {
            let cells = headings.cells(headings.delimiter());
            let columns = if cells.len() < size { &headings.fields } else { &cells };
            check_order(columns, &names)?;
            if names.is_empty() && columns.len() == size && headings.delimiter().is_some() {
                names.clone_from(columns);
            }
        }
        Ok(Self { size, cells, names })
    }

    /// A size and then just enough cells, in lines that are not the rows.
    fn wrapped(rows: &[Row<'a>], stated: Option<usize>, most: usize) -> Option<Self> {
        let mut fields = rows.iter().flat_map(|row| row.fields.iter().copied());
        let size = match (stated, rows) {
            (Some(size), _) if rows.len() != size => size,
            (None, [_]) => whole(fields.next()?, "", most).ok().filter(|&size| size > 0)?,
            _ => return None,
        };
        let cells: Vec<_> = fields.collect();
        (cells.len() == size * size).then_some(Self { size, cells, names: Vec::new() })
    }
}

/// Whether the fields are 0, 1, 2... or 1, 2, 3...
pub(crate) fn counts_up(fields: &[&str]) -> bool {
    let number = |field: &str| field.trim_end_matches('.').parse();
    (0_usize..2).any(|first| (first..).zip(fields).all(|(n, field)| number(field) == Ok(n)))
}

/// Removes a first line of column numbers, and the same numbers from the start of the rows.
fn strip_numbered_headings<'a>(lines: &mut Vec<(&'a str, &[&'a str])>) -> bool {
    let (numbers, size) = (lines[0].1, lines.len() - 1);
    if size < 2 || numbers.len() != size || !counts_up(numbers) {
        return false;
    }
    lines.remove(0);
    if lines.iter().zip(numbers).all(|(line, n)| line.1.len() == size + 1 && line.1[0] == *n) {
        lines.iter_mut().for_each(|line| *line = (line.1[0], &line.1[1..]));
    }
    true
}

/// The full matrix, if the lines are a triangle with its diagonal of zeros.
fn mirrored<'a>(lines: &[(&'a str, &[&'a str])]) -> Option<Vec<&'a str>> {
    let size = lines.len();
    let is_zero = |cell: &str| Decimal::read(cell).is_ok_and(|n| n.integer() == Some(0));
    let rows = || lines.iter().map(|line| line.1).enumerate();
    let lower = rows().all(|(i, cells)| cells.len() == i + 1 && is_zero(cells[i]));
    let upper = rows().all(|(i, cells)| cells.len() == size - i && is_zero(cells[0]));
    let cell = |at: usize| {
        let (low, high) = ((at / size).min(at % size), (at / size).max(at % size));
        if lower { lines[high].1[low] } else { lines[low].1[high - low] }
    };
    (size > 2 && (lower || upper)).then(|| (0..size * size).map(cell).collect())
}

fn square<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    lines: &[(&'a str, &[&'a str])],
    stated: Option<usize>,
) -> Reading<'a, Vec<&'a str>> {
    let is_square = lines.iter().any(|line| line.1.len() == lines.len());
    let size = stated.unwrap_or(if is_square { lines.len() } else { lines[0].1.len() });
    for (index, (row, (_, cells))) in rows.iter().zip(lines).enumerate() {
        if index == size {
            return refuse(row.text, format!("too many rows for a matrix of {size} by {size}"));
        }
        if cells.len() != size {
            let found = several(cells.len(), "value");
            return refuse(row.text, format!("row {} has {found}, and needs {size}", index + 1));
        }
    }
    if lines.len() < size {
        let found = several(lines.len(), "row");
        let cause = format!("too few rows: the matrix ends after {found} of {size}");
        return Err(Fault::after(text, cause));
    }
    Ok(lines.iter().flat_map(|line| line.1).copied().collect())
}

/// Columns that are headed with the rows' names must come in the rows' order.
fn check_order<'a>(headings: &[&'a str], names: &[&'a str]) -> Reading<'a, ()> {
    let columns = &headings[headings.len().saturating_sub(names.len())..];
    let misplaced = columns.iter().zip(names).find(|(column, name)| column != name);
    match misplaced {
        Some((column, name)) if names.iter().all(|name| columns.contains(name)) => {
            let cause =
                format!("this column is {}, but its row is {}", quoted(column), quoted(name));
            refuse(column, cause)
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::{assert_refusals, rows};

    fn read(text: &str) -> Reading<'_, Matrix<'_>> {
        Matrix::read(text, &rows(text)?, "the size", 100)
    }

    #[test]
    fn every_layout_gives_the_same_cells() {
        let cases: [(&str, &[&str]); 14] = [
            ("d = [[0, 5, 6], [5, 0, 7], [6, 7, 0]]", &[]),
            (
                "towns = ['a b', 'c', 'd']\nd = [[0, 5, 6],\n [5, 0,\n 7], [6, 7, 0]]",
                &["a b", "c", "d"],
            ),
            (",Bay #1,Bay #2,c\nBay #1,0,5,6\nBay #2,5,0,7\nc,6,7,0", &["Bay #1", "Bay #2", "c"]),
            ("Towns,,,2024\nn = 3\n0,5,6,,\n,0,7\n,,0", &[]),
            ("0 5 6\n5 0 7\n6 7 0", &[]),
            ("Three towns here\n3\n0 5 6\n5 0 7\n6 7 0", &[]),
            ("3\n0 5 6 5\n0 7 6 7 0", &[]),
            ("3 0 5 6 5 0 7 6 7 0", &[]),
            ("0\n5 0\n6 7 0", &[]),
            ("3\n0 5 6\n0 7\n0", &[]),
            ("0,1,2\n0,5,6\n5,0,7\n6,7,0", &[]),
            (",0,1,2\n0,0,5,6\n1,5,0,7\n2,6,7,0", &["0", "1", "2"]),
            ("a,b,c\n0,5,6\n5,0,7\n6,7,0", &["a", "b", "c"]),
            (";Ulm;Bad Ems;C\nUlm;0;5;6\nBad Ems;5;0;7\n\"C\";6;7;0", &["Ulm", "Bad Ems", "C"]),
        ];
        for (text, names) in cases {
            let matrix = read(text).unwrap_or_else(|fault| panic!("{text:?}: {fault:?}"));
            assert_eq!((matrix.cells.concat().as_str(), &matrix.names[..]), ("056507670", names));
        }
    }

    #[test]
    fn a_bad_matrix_gets_its_line_and_cause() {
        assert_refusals(
            |text, _| read(text).map(|matrix| matrix.size),
            &[
                ("Nothing here", 1, "there is no matrix"),
                ("km: 0 4 5 6\n0 1 2\n0 3\n0", 1, "data or a title"),
                ("a = [[0, 1], [1, 0]]\nb = [[0, 2], [2, 0]]", 2, "more after the list `a`"),
                ("0 1 2\n1 0\n2 3 0", 2, "row 2 has 2 values, and needs 3"),
                ("3\n0 1 2 1\n0 3\n2 3 0", 2, "row 1 has 4 values"),
                ("0,,1,2\n1,0,3\n2,3,0", 1, "this cell is empty"),
                (",a,b,c\nUlm,0,,6\nb,5,0,7\nc,6,7,0", 2, "this cell is empty"),
                ("n=3\n0 1\n1 0", 2, "row 1 has 2 values, and needs 3"),
                ("0 7 2\n1 0 3", 2, "too few rows"),
                ("2\n0 5\n5 0\n5 0", 4, "too many rows"),
                ("1000000000\n0 1", 1, "past the limit of 100"),
                (",b,a\na,1,0\nb,0,2", 1, "this column is `b`, but its row is `a`"),
            ],
        );
    }
}
