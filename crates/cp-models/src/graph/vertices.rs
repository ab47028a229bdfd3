//! From the ends of the edges, as a file writes them, to numbered vertices.

use super::{Found, Graph, MOST_VERTICES, SIZE_KEYS};
use crate::Value;
use crate::read::{DELIMITERS, Fault, Reading, Row, quoted, refuse, titled_size, whole};
use std::collections::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

/// The graph whose edges are the pairs of `ends`. The very same slice twice is a vertex alone.
pub(super) fn from_ends<'a>(
    ends: &[&'a str],
    numbered: bool,
    titles: &[Row<'a>],
    stated: Option<usize>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Found<'a>> {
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
) -> Reading<'a, Found<'a>> {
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
    let mut found = assemble(vertices.len(), ends, &indices)?;
    if !vertices.iter().copied().eq(1..=vertices.len()) {
        found.graph.names =
            vertices.into_iter().map(|number| Value::Integer(number as i64)).collect();
    }
    Ok(found)
}

/// Whether the first pair is the numbers of vertices and of edges, and no edge.
pub(super) fn starts_with_totals<'a>(ends: &[&'a str]) -> Reading<'a, bool> {
    let numbers = vertex_numbers(ends)?;
    let (size, total, rest) = (numbers[0], numbers[1], &numbers[2..]);
    let (first, edges) = (usize::from(!rest.contains(&0)), rest.len() / 2);
    if size == 0 || rest.iter().any(|&end| end >= first + size) {
        return Ok(false);
    }
    // As an edge, it would be a loop or would skip a vertex's number.
    let is_no_edge = total == size || total > size + first || size > MOST_VERTICES;
    if total == edges && is_no_edge {
        return Ok(true);
    }
    let could_be_cut = (total > edges || is_no_edge) && total <= size.saturating_mul(size - 1) / 2;
    if edges == 0 || total != edges && !could_be_cut {
        return Ok(false);
    }
    let cause = format!(
        "this line is ambiguous: if it gives the numbers of vertices and edges (the file has \
         {edges}), leave only the {size}; if it is an edge, put `from to` above it"
    );
    refuse(ends[0], cause)
}

fn named_graph<'a>(
    ends: &[&'a str],
    size: Option<usize>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Found<'a>> {
    let (mut names, mut indices) = (Vec::<&str>::new(), Vec::new());
    let (mut vertices, mut folded, mut alike) = (HashMap::new(), HashMap::new(), None);
    for &name in ends {
        if name.contains('\n') {
            return refuse(name, "this name runs over several lines: is a quote unpaired?");
        }
        let words = Vec::from_iter(name.split_whitespace());
        indices.push(*vertices.entry(words).or_insert_with(|| {
            let other = folded
                .insert(String::from_iter(name.trim_end_matches('.').nfkc()).to_lowercase(), name);
            alike = alike.or(other.map(|other| (name, other)));
            names.push(name);
            names.len() - 1
        }));
    }
    warnings.extend(alike.map(|(name, other)| {
        let both = format!("{} and {}", quoted(name), quoted(other));
        Fault::new(
            name,
            both + " differ only in case, letter forms or a full stop, and are two vertices",
        )
    }));
    if let Some(size) = size.filter(|&size| size != names.len()) {
        return refuse(
            ends[0],
            format!("the file says {size} vertices, but names {}", names.len()),
        );
    }
    let mut found = assemble(names.len(), ends, &indices)?;
    found.graph.names = names.iter().map(|name| Value::Name(name.replace("\"\"", "\""))).collect();
    Ok(found)
}

/// Refuses a line such as `#1,Hall`, which was skipped as a comment but could be an edge.
pub(super) fn check_comments<'a>(text: &'a str, graph: &Graph) -> Reading<'a, ()> {
    let named = graph.names.iter().filter(|name| matches!(name, Value::Name(_)));
    let names: HashSet<_> = named.map(Value::label).collect();
    let could_be_edge = |line: &&str| {
        let mut cells = line.split(|c| c == ':' || DELIMITERS.contains(&c)).map(str::trim);
        let (Some(from), Some(to)) = (cells.next(), cells.next()) else { return false };
        let tag = from.strip_prefix('#').filter(|tag| !tag.starts_with(' '));
        tag.is_some_and(|tag| names.contains(from) || !names.contains(tag) && names.contains(to))
    };
    match text.lines().find(could_be_edge) {
        Some(line) => refuse(
            line,
            "this may be a comment or an edge: put a space after the #, or the name in quotes",
        ),
        None => Ok(()),
    }
}

/// Refuses a first line whose `own` names stand on no other line, as a heading's would not.
pub(super) fn check_connected<'a>(ends: &[&'a str], own: usize, advice: &str) -> Reading<'a, ()> {
    let first: HashSet<_> = ends[..own].iter().collect();
    if own < ends.len() && !ends[own..].iter().any(|end| first.contains(end)) {
        let cause = format!("this line may be data or a title: start it with #, or {advice}");
        return refuse(ends[0], cause);
    }
    Ok(())
}

fn assemble<'a>(size: usize, ends: &[&'a str], indices: &[usize]) -> Reading<'a, Found<'a>> {
    if size > MOST_VERTICES {
        return refuse(
            ends[0],
            format!("there are {size} vertices, past the limit of {MOST_VERTICES}"),
        );
    }
    let pairs = indices.chunks(2).zip(ends.chunks(2));
    let edges = pairs.filter(|(_, pair)| !std::ptr::eq(pair[0], pair[1]));
    let edges = Vec::from_iter(edges.map(|(indices, pair)| (indices[0], indices[1], pair[0])));
    Ok(Found::new(size, &edges, ends.first().copied().unwrap_or_default()))
}
