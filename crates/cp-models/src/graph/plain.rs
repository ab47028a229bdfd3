//! Reads a graph that does not say what it is: an edge list or an adjacency matrix.

use super::names::{self, is_heading, is_usual_heading};
use super::{Graph, MOST_VERTICES, SIZE_KEYS, warn_of_loops};
use crate::Value;
use crate::read::{
    Decimal, Fault, Matrix, Reading, Row, after_titles, quoted, refuse, several, titled_size, whole,
};
use std::collections::{HashMap, HashSet};

fn integer(field: &str) -> Option<i64> {
    Decimal::read(field).ok()?.integer()
}

fn is_bit(field: &&str) -> bool {
    matches!(integer(field), Some(0..=1))
}

pub(super) fn read<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let Some(last) = rows.last() else { return Err(Fault::after(text, "there is no graph")) };
    if let [packed] = last.fields[..]
        && packed.len() > 1
        && packed.bytes().all(|byte| matches!(byte, b'0' | b'1'))
    {
        let spread = |row: &Row<'a>| match row.fields[..] {
            [cells] if cells.len() == packed.len() || cells.starts_with('0') => {
                Row { text: row.text, fields: cells.matches(|_| true).collect() }
            }
            _ => row.clone(),
        };
        return adjacency(matrix(text, &Vec::from_iter(rows.iter().map(spread)))?, warnings);
    }
    // An edge has two ends and perhaps a weight, so only short rows leave a doubt.
    let lengths =
        || rows.iter().map(|row| row.fields.iter().filter(|f| Decimal::is_like(f)).count());
    let is_wide = 2 * lengths().filter(|&n| n > 3).count() > lengths().filter(|&n| n > 1).count();
    match matrix(text, rows) {
        Ok(matrix)
            if is_wide
                || matrix.cells.iter().all(is_bit)
                    && (matrix.size > 1 || matrix.names.is_empty()) =>
        {
            adjacency(matrix, warnings)
        }
        Ok(Matrix { size: 3, cells, .. }) if cells.iter().step_by(4).all(|&cell| cell == "0") => {
            adjacency(Matrix { size: 3, cells, names: Vec::new() }, warnings)
        }
        Err(fault)
            if is_wide
                || last.fields.len() == 3
                    && rows.iter().skip(1).all(|row| row.fields.iter().all(is_bit))
                    && rows.len() > 1 =>
        {
            Err(fault)
        }
        _ => edge_list(text, &names::recut(rows), warnings),
    }
}

fn matrix<'a>(text: &'a str, rows: &[Row<'a>]) -> Reading<'a, Matrix<'a>> {
    Matrix::read(text, rows, "the number of vertices", MOST_VERTICES)
}

fn adjacency<'a>(matrix: Matrix<'a>, warnings: &mut Vec<Fault<'a>>) -> Reading<'a, Graph> {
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
    let loops = edges.iter().filter(|(a, b)| a == b).map(|&(a, b)| cells[a * size + b]);
    warn_of_loops(loops, warnings);
    let names = names.into_iter().map(Value::named).collect();
    Ok(Graph { names, ..Graph::new(size, edges) })
}

/// The fields of an edge, which may be written `1 -- 2` or `1-2`.
pub(super) fn edge_fields<'a>(row: &Row<'a>) -> Vec<&'a str> {
    match row.fields[..] {
        [joined] if !Decimal::is_like(joined) => {
            joined.split('-').filter(|f| !f.is_empty()).collect()
        }
        _ => row.fields.iter().copied().filter(|&field| field != "--" && field != "-").collect(),
    }
}

fn edge_list<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let is_numbered = |row: &&Row| edge_fields(row).first().is_some_and(|f| Decimal::is_like(f));
    let numbered = 2 * rows.iter().filter(is_numbered).count() >= rows.len()
        || rows.last().filter(is_numbered).is_some();
    let is_size = |row: &Row| row.setting(&SIZE_KEYS).is_some() && row.text.contains(['=', ':']);
    let mut is_headed = false;
    let is_title = |&(at, row): &(usize, &Row)| {
        let is_edge = match edge_fields(row)[..] {
            [_, _] => true,
            [_, _, weight] => Decimal::is_like(weight),
            _ => false,
        };
        row.is_title()
            && (numbered
                || !is_edge
                || is_size(row)
                || !std::mem::replace(&mut is_headed, true) && is_heading(row, &rows[at + 1..]))
    };
    let titles = &rows[..rows.iter().enumerate().take_while(is_title).count()];
    let may_be_edge = |row: &Row| {
        let has_words = edge_fields(row).len() > 1 || row.text.contains(char::is_whitespace);
        row.setting(&SIZE_KEYS).is_none()
            && (row.has_number() || !numbered && has_words && !is_usual_heading(row))
    };
    let mut rows = after_titles(rows, titles.len(), may_be_edge, warnings);

    // A line with the number of vertices, and perhaps one with the number of edges.
    let mut size = None;
    if let [first, rest @ ..] = rows
        && let [field] = edge_fields(first)[..]
    {
        size = Some(whole(field, "the number of vertices", MOST_VERTICES)?);
        let is_total =
            |row: &Row| matches!(row.fields[..], [total] if total.parse() == Ok(rest.len() - 1));
        rows = if rest.first().is_some_and(is_total) { &rest[1..] } else { rest };
    } else if rows.is_empty() {
        return Err(Fault::after(text, "there is no graph: expected a line `U V` for each edge"));
    }

    let (mut ends, mut weight) = (Vec::new(), None);
    let has_weights = rows.iter().any(|row| edge_fields(row).len() == 3);
    for row in rows {
        row.check_filled()?;
        match edge_fields(row)[..] {
            [from, ..] if from.ends_with(':') => {
                return refuse(
                    row.text,
                    "this is a list of neighbours, among lines that are edges",
                );
            }
            // Elsewhere, several tabs only line up the columns.
            [_, to] if has_weights && Decimal::is_like(to) && row.text.contains("\t\t") => {
                return refuse(row.text, "a cell is empty: fill it, or remove its tab");
            }
            [from, to] => ends.extend([from, to]),
            [from, to, extra] if Decimal::is_like(extra) && to != "->" => {
                weight.get_or_insert(extra);
                ends.extend([from, to]);
            }
            ref fields => {
                let found = several(fields.len(), "value");
                return refuse(
                    row.text,
                    format!("an edge has two ends, but this line has {found}"),
                );
            }
        }
    }
    warnings.extend(weight.map(|place| Fault::new(place, "weights are ignored")));
    if numbered && size.is_none() && starts_with_totals(&ends, warnings)? {
        size = Some(whole(ends[0], "the number of vertices", MOST_VERTICES)?);
        ends.drain(..2);
    }
    from_ends(&ends, numbered, titles, size, warnings)
}

/// The graph whose edges are the pairs of `ends`. The very same slice twice is a vertex alone.
pub(super) fn from_ends<'a>(
    ends: &[&'a str],
    numbered: bool,
    titles: &[Row<'a>],
    stated: Option<usize>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let titled = titled_size(titles, &SIZE_KEYS, stated, "the number of vertices", MOST_VERTICES)?;
    // A title that counts just the vertices mentioned leaves their numbers free.
    let size =
        stated.or_else(|| titled.filter(|&size| size != HashSet::<_>::from_iter(ends).len()));
    if numbered { numbered_graph(ends, size, warnings) } else { named_graph(ends, size, warnings) }
}

fn vertex_numbers<'a>(ends: &[&'a str]) -> Reading<'a, Vec<usize>> {
    ends.iter().map(|field| whole(field, "a vertex", i64::MAX as usize)).collect()
}

fn numbered_graph<'a>(
    ends: &[&'a str],
    size: Option<usize>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let numbers = vertex_numbers(ends)?;
    let first = usize::from(!numbers.contains(&0));
    let vertices: Vec<_> = match size {
        Some(size) => (first..first + size).collect(),
        None => {
            let mut seen = numbers.clone();
            seen.sort_unstable();
            seen.dedup();
            if let Some((gap, _)) = (first..).zip(&seen).find(|(number, seen)| number != *seen) {
                let cause = format!(
                    "no edge has the vertex {gap}, so it is left out; \
                     to keep such vertices, start with a line that gives their number"
                );
                warnings.push(Fault::new(ends[0], cause));
            }
            seen
        }
    };
    let index = |(number, field): (&usize, &&'a str)| {
        vertices.binary_search(number).map_err(|_| {
            let size = vertices.len();
            Fault::new(
                field,
                format!("{number} is not among the {size} vertices, which start at {first}"),
            )
        })
    };
    let indices = numbers.iter().zip(ends).map(index).collect::<Reading<Vec<_>>>()?;
    let mut graph = assemble(vertices.len(), ends, &indices, warnings)?;
    if !vertices.iter().copied().eq(1..=vertices.len()) {
        graph.names = vertices.into_iter().map(|number| Value::Integer(number as i64)).collect();
    }
    Ok(graph)
}

/// Whether the first pair is the numbers of vertices and of edges, and no edge.
fn starts_with_totals<'a>(ends: &[&'a str], warnings: &mut Vec<Fault<'a>>) -> Reading<'a, bool> {
    let (place, numbers) = (ends[0], vertex_numbers(ends)?);
    let (size, total, rest) = (numbers[0], numbers[1], &numbers[2..]);
    let first = usize::from(!rest.contains(&0));
    if total != rest.len() / 2 || size == 0 || rest.iter().any(|&end| end >= first + size) {
        return Ok(false);
    }
    // As an edge, it would be a loop or would skip a vertex's number.
    if total == size || total > size + first || size > MOST_VERTICES {
        let cause =
            format!("this line is read as {size} vertices and {total} edges, not as an edge");
        warnings.push(Fault::new(place, cause));
        return Ok(true);
    }
    refuse(
        place,
        format!(
            "this line is ambiguous: if it gives the numbers of vertices and edges, leave only the \
         {size}; if it is an edge, write it as `{total} {size}`"
        ),
    )
}

fn named_graph<'a>(
    ends: &[&'a str],
    size: Option<usize>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    let (mut names, mut numbers) = (Vec::new(), HashMap::new());
    let index = |&name: &&'a str| {
        *numbers.entry(name).or_insert_with(|| {
            names.push(Value::Name(name.into()));
            names.len() - 1
        })
    };
    let indices: Vec<_> = ends.iter().map(index).collect();
    if let Some(size) = size.filter(|&size| size != names.len()) {
        return refuse(
            ends[0],
            format!("the file says {size} vertices, but names {}", names.len()),
        );
    }
    if indices.len() > 2 && indices[2..].iter().all(|&index| index > 1) {
        let cause = "this line is read as an edge; if it is a title, start it with #";
        warnings.push(Fault::new(ends[0], cause));
    }
    let graph = assemble(names.len(), ends, &indices, warnings)?;
    Ok(Graph { names, ..graph })
}

fn assemble<'a>(
    size: usize,
    ends: &[&'a str],
    indices: &[usize],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Graph> {
    if size > MOST_VERTICES {
        return refuse(
            ends[0],
            format!("there are {size} vertices, past the limit of {MOST_VERTICES}"),
        );
    }
    let edges = || indices.chunks(2).map(|pair| (pair[0], pair[1]));
    let is_loop =
        |((a, b), pair): &((usize, usize), &[&str])| a == b && !std::ptr::eq(pair[0], pair[1]);
    warn_of_loops(edges().zip(ends.chunks(2)).filter(is_loop).map(|(_, pair)| pair[0]), warnings);
    Ok(Graph::new(size, edges()))
}
