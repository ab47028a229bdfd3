//! Reads DIMACS `.col`: `c` comments, one `p edge N M` line, and `e U V` lines.

use super::{Graph, MOST_VERTICES, warn_of_loops};
use crate::read::{Decimal, Fault, Reading, Row, node, quoted, refuse, several, whole};

fn kind(row: &Row) -> Option<char> {
    let mut letters = row.fields[0].chars();
    letters.next().filter(|_| letters.next().is_none()).map(|letter| letter.to_ascii_lowercase())
}

pub(super) fn is_like(rows: &[Row]) -> bool {
    rows.iter().any(|row| match (kind(row), &row.fields[1..]) {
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
) -> Reading<'a, Graph> {
    let is_comment = |row: &Row| row.fields[0].starts_with(['c', 'C']);
    let is_other = |row: &Row| !matches!(kind(row), Some('p' | 'e'));
    // Edges follow the `p` line, so nothing above it can be one.
    let rows = rows.iter().filter(|row| !is_comment(row));
    let mut rows = rows.skip_while(|row| row.has_words() && is_other(row));
    let expected = "expected the line `p edge VERTICES EDGES`";
    let header = rows.next().ok_or_else(|| Fault::after(text, expected))?;
    let (Some('p'), &[_, format, size, total]) = (kind(header), &header.fields[..]) else {
        return refuse(header.text, format!("{expected} here"));
    };
    if !["edge", "edges", "col", "tw"].iter().any(|known| format.eq_ignore_ascii_case(known)) {
        return refuse(format, format!("{} is no graph to colour: {expected}", quoted(format)));
    }
    let size = whole(size, "the number of vertices", MOST_VERTICES)?;
    let stated = whole(total, "the number of edges", usize::MAX)?;

    let (mut edges, mut loops, mut weight) = (Vec::new(), Vec::new(), None);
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
        let (from, to) = (node(from, size)?, node(to, size)?);
        if from == to {
            loops.push(row.text);
        }
        edges.push((from, to));
    }

    let lines = edges.len();
    let graph = Graph::new(size, edges);
    let distinct = graph.edges().count();
    // Published files count lines, distinct edges, or each edge from both ends.
    if ![lines, distinct, 2 * distinct].contains(&stated) {
        let found = several(lines, "edge");
        let cause = format!("the header says {stated} edges, but the file has {found}");
        warnings.push(Fault::new(total, cause));
    } else if stated > lines {
        let cause =
            format!("the header counts each of the {distinct} edges twice, or half are missing");
        warnings.push(Fault::new(total, cause));
    }
    warn_of_loops(loops.into_iter(), warnings);
    warnings.extend(weight.map(|place| Fault::new(place, "weights are ignored")));
    Ok(graph)
}
