//! Reads adjacency lists: on each line a vertex, a colon, and its neighbours.

use super::vertices::{check_connected, from_ends};
use super::{Found, MOST_VERTICES, SIZE_KEYS};
use crate::read::{
    Decimal, Fault, Kind, Reading, Row, check_one_list, quoted, refuse, split_titles, whole,
};
use std::collections::HashSet;

/// The vertex before the colon, and the neighbours after it if there are any.
fn list<'a>(row: &Row<'a>) -> Option<(&'a str, Option<Row<'a>>)> {
    let (head, rest) = row.text.split_once(':')?;
    let vertex = head.trim().trim_matches(['"', '\'']);
    // The colons of `12:30 13:00` and `user:7 item:2` are within names.
    let is_apart = rest.is_empty()
        || rest.starts_with(|c: char| c.is_whitespace() || "[{\"'".contains(c))
        || !rest.contains(':') && (Decimal::is_like(vertex) || vertex.chars().count() == 1);
    let is_one = !vertex.is_empty() && !vertex.contains([',', ';', '\t', '"', '{']);
    // In `1 : 2,3` the comma is no decimal mark.
    let cut = |field: &&'a str| {
        let is_numbers = field.split(',').all(Decimal::is_like);
        field.split(move |c| is_numbers && c == ',')
    };
    let cut = |row: Row<'a>| Row { fields: row.fields.iter().flat_map(cut).collect(), ..row };
    (is_apart && is_one).then(|| (vertex, row.after(head.len() + 1).map(cut)))
}

pub(super) fn is_like(rows: &[Row]) -> bool {
    let lists: Vec<_> = rows.iter().filter_map(list).collect();
    let Some((vertex, neighbours)) = lists.last() else { return false };
    // `a: 0 1 1` is a row of a matrix.
    let fields = neighbours.as_ref().map_or(&[][..], |row| &row.fields);
    let is_matrix = if Decimal::is_like(vertex) {
        fields.len() > 2 && fields.iter().all(|&field| field == "0" || field == "1")
    } else {
        !fields.is_empty() && fields.iter().all(|field| Decimal::is_like(field))
    };
    !is_matrix && (rows.last().and_then(list).is_some() || 2 * lists.len() > rows.len())
}

pub(super) fn read<'a>(all: &[Row<'a>], warnings: &mut Vec<Fault<'a>>) -> Reading<'a, Found<'a>> {
    let numbered = all.iter().rev().find_map(list).is_some_and(|list| Decimal::is_like(list.0));
    let (titles, mut rows) = split_titles(all, |_, row| match list(row) {
        Some((vertex, _)) if numbered && Decimal::is_like(vertex) => Kind::Data,
        Some(_) if !numbered && row.setting(&SIZE_KEYS).is_none() => Kind::Data,
        // `1 2 3` without its colon, or `Vertex 1: 2 3`.
        _ => Kind::doubtful_if(numbered && row.longest_run() > 1),
    })?;
    check_one_list(rows)?;
    let mut size = None;
    if let [first, rest @ ..] = rows
        && Decimal::is_like(first.text)
    {
        (rows, size) = (rest, Some(whole(first.text, "the number of vertices", MOST_VERTICES)?));
    }
    let expected = "expected a vertex, a colon and its neighbours, as in `1: 2 3`";
    let lists = rows.iter().map(|row| list(row).ok_or_else(|| Fault::new(row.text, expected)));
    let lists = lists.collect::<Reading<Vec<_>>>()?;
    if lists.is_empty() {
        return refuse(all[0].text, expected);
    }

    let vertices: HashSet<_> = lists.iter().map(|list| list.0).collect();
    let delimiter =
        lists.iter().find_map(|list| list.1.as_ref()?.delimiter()).filter(|_| !numbered);
    let has_spaces = vertices.iter().any(|vertex| vertex.contains(' '));
    let mut ends = Vec::new();
    for &(vertex, ref neighbours) in &lists {
        let Some(row) = neighbours else {
            ends.extend([vertex, vertex]);
            continue;
        };
        row.check_filled()?;
        let cells = if vertices.contains(row.text) {
            vec![row.text]
        } else if row.fields.iter().all(|field| vertices.contains(field)) {
            row.fields.clone()
        } else if delimiter.is_none() && row.fields.len() == 2 && row.fields[1].starts_with('#') {
            vec![row.text]
        } else if delimiter.is_none()
            && (has_spaces || row.text.contains(" #"))
            && row.fields.len() > 1
        {
            return refuse(row.text, "put commas between neighbours whose names have spaces");
        } else {
            row.cells(row.delimiter().filter(|_| !numbered).or(delimiter))
        };
        if row.text.contains('(')
            && !cells.iter().all(|cell| cell.contains('(') && vertices.contains(cell))
        {
            return refuse(row.text, "list just the neighbours, with no weights or round brackets");
        }
        for cell in cells {
            if cell.contains(':') || !cell.contains(char::is_alphanumeric) {
                return refuse(cell, format!("{} is no neighbour: {expected}", quoted(cell)));
            }
            ends.extend([vertex, cell]);
        }
    }
    if !numbered && lists[0].1.is_some() {
        let own = 2 * ends.chunks(2).take_while(|pair| std::ptr::eq(pair[0], ends[0])).count();
        check_connected(&ends, own, "give its neighbours their own lines")?;
    }
    check_complete(&ends, &vertices)?;
    from_ends(&ends, numbered, titles, size, warnings)
}

/// Lists that give each edge from both ends have a line for every vertex, unless they are cut short.
fn check_complete<'a>(ends: &[&'a str], listed: &HashSet<&str>) -> Reading<'a, ()> {
    let Some(unlisted) = ends.iter().find(|end| !listed.contains(*end)) else { return Ok(()) };
    let pairs = ends.chunks(2).map(|pair| (pair[0], pair[1]));
    let among: HashSet<_> = pairs.filter(|(from, to)| from != to && listed.contains(to)).collect();
    if among.is_empty() || among.iter().any(|&(from, to)| !among.contains(&(to, from))) {
        return Ok(());
    }
    let line = quoted(&format!("{unlisted}:"));
    refuse(unlisted, format!("this vertex has no line: is the file cut short? If not, add {line}"))
}
