//! From the ends of the edges, as a file writes them, to numbered vertices.

use super::{Graph, MOST_VERTICES, SIZE_KEYS, warn_of_loops};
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
pub(super) fn starts_with_totals<'a>(
    ends: &[&'a str],
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, bool> {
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
    let (mut names, mut indices) = (Vec::<&str>::new(), Vec::new());
    // Vertices by their spelling, by its normal form, and by that in lower case.
    let (mut spelled, mut normal, mut folded) = (HashMap::new(), HashMap::new(), HashMap::new());
    let (mut merged, mut alike) = (None, None);
    for &name in ends {
        if name.contains('\n') {
            return refuse(name, "this name runs over several lines: is a quote unpaired?");
        }
        indices.push(*spelled.entry(name).or_insert_with(|| {
            let form = Vec::from_iter(String::from_iter(name.nfkc()).split_whitespace()).join(" ");
            let vertex = *normal.entry(form.clone()).or_insert(names.len());
            if let Some(&first) = names.get(vertex) {
                merged = merged.or(Some((name, first)));
            } else {
                names.push(name);
                alike = alike.or(folded
                    .insert(form.trim_end_matches('.').to_lowercase(), name)
                    .map(|other| (name, other)));
            }
            vertex
        }));
    }
    let compared = |(name, other): (&'a str, &str), verdict: &str| {
        Fault::new(name, format!("{} and {} {verdict}", quoted(name), quoted(other)))
    };
    warnings.extend(merged.map(|pair| compared(pair, "are read as one vertex")));
    warnings
        .extend(alike.map(|pair| {
            compared(pair, "differ only in case or a full stop, and are two vertices")
        }));
    if let Some(size) = size.filter(|&size| size != names.len()) {
        return refuse(
            ends[0],
            format!("the file says {size} vertices, but names {}", names.len()),
        );
    }
    let graph = assemble(names.len(), ends, &indices, warnings)?;
    let names = names.iter().map(|name| Value::Name(name.replace("\"\"", "\""))).collect();
    Ok(Graph { names, ..graph })
}

/// Warns where it matters whether a mark starts a comment: `Team #red` and `Team #blue` are two
/// vertices, but `Team # red` and `Team # blue` are one.
pub(super) fn warn_of_marks<'a>(text: &'a str, graph: &Graph, warnings: &mut Vec<Fault<'a>>) {
    let names: HashSet<_> = graph.names.iter().map(Value::label).collect();
    let cells = || text.lines().flat_map(|line| line.split(DELIMITERS).skip(1)).map(str::trim);
    let mut tags = HashMap::new();
    let differs = |cell: &'a str| {
        let at = [" #", " %", " //"].iter().filter_map(|mark| cell.find(mark)).min()?;
        let (stem, tag) = cell.split_at(at);
        let is_doubtful = stem.starts_with(char::is_alphabetic) && !tag.ends_with(char::is_numeric);
        (is_doubtful && *tags.entry(stem).or_insert(tag) != tag).then_some((cell, stem))
    };
    if let Some((cell, stem)) = cells().find_map(differs) {
        let cause = if names.contains(cell) {
            format!(
                "{} is read as a name: to make a comment, put a space after its mark",
                quoted(cell)
            )
        } else {
            format!(
                "what follows {} is read as a comment: to keep it, put the name in quotes",
                quoted(stem)
            )
        };
        warnings.push(Fault::new(cell, cause));
    }
}

/// Refuses a line such as `#1,Hall` or `Room #east wing,Hall`, which was skipped as a comment, or as
/// a title with one, but could be an edge.
pub(super) fn check_comments<'a>(text: &'a str, graph: &Graph) -> Reading<'a, ()> {
    let named = graph.names.iter().filter(|name| matches!(name, Value::Name(_)));
    let names: HashSet<_> = named.map(Value::label).collect();
    let has_marked_names = names.iter().any(|name| name.starts_with('#'));
    let could_be_edge = |line: &&str| {
        let mut cells = line.split(|c| c == ':' || DELIMITERS.contains(&c)).map(str::trim);
        let (Some(from), Some(to)) = (cells.next(), cells.next()) else { return false };
        let Some(tag) = from.strip_prefix('#').filter(|tag| !tag.starts_with(' ')) else {
            let Some((stem, tag)) = from.split_once(" #") else { return false };
            let is_read = names.contains(from.trim_matches(['"', '\'']))
                || stem.split([' ', '-']).filter(|word| names.contains(*word)).count() > 1;
            return stem.starts_with(char::is_alphabetic)
                && tag.starts_with(char::is_alphabetic)
                && names.contains(to)
                && !is_read;
        };
        let is_name = has_marked_names || tag.parse::<u64>().is_ok() && !names.contains(tag);
        names.contains(from) || is_name && names.contains(to)
    };
    match text.lines().find(could_be_edge) {
        Some(line) => refuse(
            line,
            "this may be a comment or an edge: put a space after the #, or the name in quotes",
        ),
        None => Ok(()),
    }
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
