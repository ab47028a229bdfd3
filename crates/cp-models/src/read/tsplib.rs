//! The outline of a TSPLIB file: its `KEY: value` lines and its sections.

use super::{Decimal, Fault, Reading, Row, offset, quoted, refuse, whole};

const KEYS: [&str; 10] = [
    "NAME",
    "TYPE",
    "COMMENT",
    "DIMENSION",
    "CAPACITY",
    "EDGE_WEIGHT_TYPE",
    "EDGE_WEIGHT_FORMAT",
    "EDGE_DATA_FORMAT",
    "NODE_COORD_TYPE",
    "DISPLAY_DATA_TYPE",
];

/// A line that starts with a keyword, and the rows of numbers under it.
pub(crate) struct Part<'a> {
    /// In upper case.
    name: String,
    pub(crate) place: &'a str,
    pub(crate) rows: Vec<Row<'a>>,
    /// The first word after the keyword.
    value: &'a str,
}

impl<'a> Part<'a> {
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().flat_map(|row| row.fields.iter().copied())
    }

    /// Where the part ends.
    pub(crate) fn end(&self) -> &'a str {
        self.rows.last().map_or(self.place, |row| row.text)
    }
}

pub(crate) struct Tsplib<'a> {
    text: &'a str,
    parts: Vec<Part<'a>>,
}

/// The keyword at the start of a row, in upper case, and what follows its colon.
fn keyword<'a>(row: &Row<'a>) -> (String, &'a str) {
    let text = row.text.trim_start_matches('"');
    let end = text.find(|c: char| !c.is_ascii_alphabetic() && c != '_').unwrap_or(text.len());
    let is_padding = |c: char| c.is_whitespace() || ":=,;\"".contains(c);
    (text[..end].to_ascii_uppercase(), text[end..].trim_matches(is_padding))
}

impl<'a> Tsplib<'a> {
    pub(crate) fn is_like(rows: &[Row]) -> bool {
        let worded = rows.iter().filter(|row| !Decimal::is_like(row.fields[0]));
        worded
            .map(keyword)
            .any(|(name, _)| name.ends_with("_SECTION") || name.starts_with("EDGE_WEIGHT_"))
    }

    /// Refuses every section but those that the caller will honour.
    pub(crate) fn read(
        text: &'a str,
        rows: Vec<Row<'a>>,
        sections: &[&str],
        warnings: &mut Vec<Fault<'a>>,
    ) -> Reading<'a, Self> {
        let (mut parts, mut rows) = (Vec::<Part>::new(), rows.into_iter());
        let mut has_warned = false;
        while let Some(row) = rows.next() {
            let (mut name, rest) = keyword(&row);
            if name == "FIXED_EDGES" {
                name += "_SECTION";
            }
            let is_section = name.ends_with("_SECTION");
            let open = parts.last_mut().filter(|part| part.name.ends_with("_SECTION"));
            if name == "EOF" {
                if let Some(extra) = rows.find(|row| keyword(row).0 != "EOF") {
                    return refuse(extra.text, "there is more after EOF");
                }
            } else if is_section && !sections.contains(&name.as_str()) || name == "CAPACITY" {
                let cause = format!("{name} changes the problem, and is not supported");
                return refuse(row.text, cause);
            } else if is_section || KEYS.contains(&name.as_str()) {
                if name == "COMMENT" || name == "NAME" {
                    continue;
                }
                if parts.iter().any(|part| part.name == name) {
                    return refuse(row.text, format!("{name} appears twice"));
                }
                let mut words = rest.split(|c: char| c.is_whitespace() || c == '"');
                let value = words.next().unwrap_or(rest);
                let rows = Vec::from_iter(
                    row.after(offset(row.text, rest)).filter(|_| is_section && !rest.is_empty()),
                );
                parts.push(Part { name, place: row.text, rows, value });
            } else if let Some(section) = open {
                row.check_filled()?;
                section.rows.push(row);
            } else if !row.has_words() || row.longest_run() > 2 {
                return refuse(row.text, "these numbers are in no section");
            } else if !parts.is_empty() && !std::mem::replace(&mut has_warned, true) {
                warnings.push(Fault::new(row.text, "this is no TSPLIB keyword, and is ignored"));
            }
        }
        Ok(Self { text, parts })
    }

    pub(crate) fn part(&self, name: &str) -> Option<&Part<'a>> {
        self.parts.iter().find(|part| part.name == name)
    }

    pub(crate) fn required(&self, name: &str) -> Reading<'a, &Part<'a>> {
        self.part(name).ok_or_else(|| Fault::after(self.text, format!("the file has no {name}")))
    }

    /// What the value of `key` stands for among the `choices`, if the key is there.
    pub(crate) fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Reading<'a, Option<T>> {
        let Some(&Part { value, .. }) = self.part(key) else { return Ok(None) };
        match choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(value)) {
            Some(choice) => Ok(Some(choice.1)),
            None => {
                let words = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
                refuse(
                    value,
                    format!("{key} {} is not supported; these are: {words}", quoted(value)),
                )
            }
        }
    }

    pub(crate) fn dimension(&self, most: usize) -> Reading<'a, usize> {
        whole(self.required("DIMENSION")?.value, "DIMENSION", most)
    }

    /// The edges of `EDGE_DATA_SECTION`, if it is there.
    pub(crate) fn edge_data(&self, size: usize) -> Reading<'a, Option<Vec<(usize, usize)>>> {
        let Some(part) = self.part("EDGE_DATA_SECTION") else { return Ok(None) };
        if self.choice("EDGE_DATA_FORMAT", &[("EDGE_LIST", false), ("ADJ_LIST", true)])?
            != Some(true)
        {
            return edge_list(part, size).map(Some);
        }
        let (mut edges, fields) = (Vec::new(), Vec::from_iter(part.fields()));
        if fields.last() != Some(&"-1") {
            return refuse(part.end(), "the section does not end with -1: is the file cut short?");
        }
        for list in fields.split(|&field| field == "-1").filter(|list| !list.is_empty()) {
            let from = node(list[0], size)?;
            for field in &list[1..] {
                edges.push((from, node(field, size)?));
            }
        }
        Ok(Some(edges))
    }
}

/// Pairs of nodes, up to a closing -1.
pub(crate) fn edge_list<'a>(part: &Part<'a>, size: usize) -> Reading<'a, Vec<(usize, usize)>> {
    let fields = Vec::from_iter(part.fields());
    let Some((&"-1", ends)) = fields.split_last() else {
        return refuse(part.end(), "the section does not end with -1: is the file cut short?");
    };
    let (pairs, odd) = ends.as_chunks();
    if let [field] = odd {
        return refuse(field, "this edge has only one end");
    }
    pairs.iter().map(|[from, to]| Ok((node(from, size)?, node(to, size)?))).collect()
}

/// The index of a node that the file numbers from 1.
pub(crate) fn node(field: &str, size: usize) -> Reading<'_, usize> {
    match whole(field, "", size) {
        Ok(number @ 1..) => Ok(number - 1),
        _ => {
            refuse(field, format!("{} is no vertex: they are numbered 1 to {size}", quoted(field)))
        }
    }
}
