//! Reads a graph that does not say what it is: an edge list or an adjacency matrix.

use super::edges::{self, without_attributes};
use super::headings::Heading;
use super::{Found, MOST_VERTICES};
use crate::Value;
use crate::read::{Decimal, Fault, Matrix, Reading, Row, quoted, refuse};

/// What a list of the vertices is called, beside that of the edges.
const VERTEX_LISTS: [&str; 5] = ["v", "vertices", "nodes", "cities", "names"];

fn integer(field: &str) -> Option<i64> {
    Decimal::read(field).ok()?.integer()
}

fn is_bit(field: &&str) -> bool {
    matches!(integer(field), Some(0..=1))
}

pub(super) fn read<'a>(
    text: &'a str,
    rows: Vec<Row<'a>>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Found<'a>> {
    let is_vertex_list = |name: &str| VERTEX_LISTS.contains(&name.to_lowercase().as_str());
    let (listed, mut rows): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row.name().is_some_and(is_vertex_list));
    let listed = Vec::from_iter(listed.iter().flat_map(|row| row.cells(row.delimiter())));
    let mut attributes = None;
    for row in rows.iter_mut().filter(|row| row.text.contains([':', '='])) {
        if let Some(edge) = without_attributes(row) {
            attributes = attributes.or(row.fields.get(edge.fields.len()).copied());
            *row = edge;
        }
    }
    warnings.extend(attributes.map(|place| Fault::new(place, "attributes are ignored")));
    let rows = &rows[..];
    let Some(last) = rows.last() else { return Err(Fault::after(text, "there is no graph")) };
    if let [packed] = last.fields[..]
        && packed.len() > 1
        && packed.bytes().all(|byte| matches!(byte, b'0' | b'1'))
    {
        let spread = |row: &Row<'a>| match row.fields[..] {
            [cells] if cells.len() == packed.len() || cells.starts_with('0') => {
                Row { fields: cells.matches(|_| true).collect(), ..*row }
            }
            _ => row.clone(),
        };
        return adjacency(matrix(text, &Vec::from_iter(rows.iter().map(spread)))?);
    }
    // An edge has two ends and perhaps a weight, so only short rows leave a doubt.
    let lengths = || rows.iter().map(Row::longest_run);
    let is_headed = Heading::find(text, rows)
        .is_some_and(|it| it.width() >= last.cells(last.delimiter()).len());
    let is_wide = !is_headed
        && 2 * lengths().filter(|&n| n > 3).count() > lengths().filter(|&n| n > 1).count();
    match matrix(text, rows) {
        Ok(matrix)
            if is_wide
                || matrix.cells.iter().all(is_bit)
                    && (matrix.size > 1 || matrix.names.is_empty()) =>
        {
            adjacency(matrix)
        }
        Ok(Matrix { size: 3, cells, .. }) if cells.iter().step_by(4).all(|&cell| cell == "0") => {
            adjacency(Matrix { size: 3, cells, names: Vec::new() })
        }
        Err(fault)
            if is_wide
                || last.fields.len() == 3
                    && rows.iter().skip(1).all(|row| row.fields.iter().all(is_bit))
                    && rows.len() > 1 =>
        {
            Err(fault)
        }
        _ => edges::read(text, rows, &listed, warnings),
    }
}

fn matrix<'a>(text: &'a str, rows: &[Row<'a>]) -> Reading<'a, Matrix<'a>> {
    Matrix::read(text, rows, "the number of vertices", MOST_VERTICES)
}

fn adjacency<'a>(matrix: Matrix<'a>) -> Reading<'a, Found<'a>> {
    let Matrix { size, cells, names } = matrix;
    if let Some(cell) = cells.iter().find(|cell| !is_bit(cell)) {
        return refuse(
            cell,
            format!("an adjacency matrix holds 0 and 1, and not {}", quoted(cell)),
        );
    }
    let is_edge = |&(row, column): &(usize, usize)| integer(cells[row * size + column]) == Some(1);
    let edges: Vec<_> = (0..cells.len()).map(|at| (at / size, at % size)).filter(is_edge).collect();
    let is_triangle = edges.iter().all(|(a, b)| a <= b) || edges.iter().all(|(a, b)| a >= b);
    if !is_triangle && let Some(&(a, b)) = edges.iter().find(|&&(a, b)| !is_edge(&(b, a))) {
        let (row, column) = (a + 1, b + 1);
        let cause = format!(
            "row {row}, column {column} is 1 but row {column}, column {row} is 0: \
             the graph must be undirected"
        );
        return refuse(cells[a * size + b], cause);
    }
    let edges = Vec::from_iter(edges.into_iter().map(|(a, b)| (a, b, cells[a * size + b])));
    let mut found = Found::new(size, &edges, cells[0]);
    found.graph.names = names.into_iter().map(Value::named).collect();
    Ok(found)
}
