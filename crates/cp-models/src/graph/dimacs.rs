//! Reads DIMACS `.col`: `c` comments, one `p edge N M` line, and `e U V` lines. Matrix Market's
//! coordinate format differs only in its header.

use super::{Found, MOST_VERTICES};
use crate::read::{Decimal, Fault, Reading, Row, disagree, node, quoted, refuse, several, whole};

fn kind(row: &Row) -> Option<char> {
    let mut letters = row.fields[0].chars();
    letters.next().filter(|_| letters.next().is_none()).map(|letter| letter.to_ascii_lowercase())
}

fn is_matrix_market(text: &str) -> bool {
    text.trim_start().starts_with("%%MatrixMarket")
}

pub(super) fn is_like(text: &str, rows: &[Row]) -> bool {
    is_matrix_market(text)
        || rows.iter().any(|row| match (kind(row), &row.fields[1..]) {
            (Some('p'), [format, ..]) if ["edge", "edges", "col"].contains(format) => true,
            (Some('p'), [_, size, _]) => size.starts_with(|c: char| !c.is_alphabetic()),
            (Some('e'), [from, to, ..]) => Decimal::is_like(from) && Decimal::is_like(to),
            _ => false,
        })
}

pub(super) fn read<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Found<'a>> {
    let is_comment = |row: &Row| row.fields[0].starts_with(['c', 'C']);
    let is_other = |row: &Row| !matches!(kind(row), Some('p' | 'e'));
    // Edges follow the `p` line, so nothing above it can be one.
    let rows = rows.iter().filter(|row| !is_comment(row));
    let mut rows = rows.skip_while(|row| row.has_words() && is_other(row));
    let expected = "expected the line `p edge VERTICES EDGES`";
    let header = rows.next().ok_or_else(|| Fault::after(text, expected))?;
    let (size, total) = match (kind(header), &header.fields[..]) {
        (_, &[size, width, total]) if is_matrix_market(text) && size == width => (size, total),
        _ if is_matrix_market(text) => {
            return refuse(header.text, "a graph is a square matrix in the coordinate format");
        }
        (Some('p'), &[_, format, size, total]) => {
            if !["edge", "edges", "col", "tw"].contains(&format.to_lowercase().as_str()) {
                let cause = format!("{} is no graph to colour: {expected}", quoted(format));
                return refuse(format, cause);
            }
            (size, total)
        }
        _ => return refuse(header.text, format!("{expected} here")),
    };
    let size = whole(size, "the number of vertices", MOST_VERTICES)?;
    let stated = whole(total, "the number of edges", usize::MAX)?;

    let (mut edges, mut weight) = (Vec::new(), None);
    for row in rows {
        let fields = match kind(row) {
            Some('e') => &row.fields[1..],
            Some('n') => {
                weight.get_or_insert(row.text);
                continue;
            }
            // Drawing positions and the generator's parameters.
            Some('d' | 'v' | 'x') => continue,
            Some('p') => return refuse(row.text, "there is a second `p` line"),
            _ if Decimal::is_like(row.fields[0]) => &row.fields,
            _ => return refuse(row.text, "expected an edge, `e U V`, or a `c` comment"),
        };
        row.check_filled()?;
        let (from, to) = match *fields {
            [from, to] => (from, to),
            [from, to, extra] if Decimal::is_like(extra) => {
                weight.get_or_insert(extra);
                (from, to)
            }
            _ => {
                let found = several(fields.len(), "value");
                return refuse(
                    row.text,
                    format!("an edge has two ends, but this line has {found}"),
                );
            }
        };
        edges.push((node(from, size)?, node(to, size)?, row.text));
    }

    let found = Found::new(size, &edges, header.text);
    if !found.edge_totals().contains(&stated) {
        return disagree(total, "edges", found.written);
    }
    warnings.extend(weight.map(|place| Fault::new(place, "weights are ignored")));
    Ok(found)
}
