//! Lists as programs write them: `edges = [(0, 1), (1, 2)]`.
//!
//! The name is set apart, and each inner list is one row wherever the lines break.

use super::{Fault, Reading, Row, offset, quoted, refuse};

const OPENING: [char; 3] = ['[', '(', '{'];
const CLOSING: [char; 3] = [']', ')', '}'];

/// The rows that the `lines` of `text` hold.
pub(crate) fn regrouped<'a>(text: &'a str, lines: Vec<Row<'a>>) -> Reading<'a, Vec<Row<'a>>> {
    let mut scan = Scan { text, ..Scan::default() };
    for line in lines {
        let start = offset(text, line.text);
        scan.pass_to(start);
        if let Some((name, list)) = named_list(&text[start..]).filter(|_| scan.depth <= 1) {
            scan.end_row();
            (scan.name, scan.depth, scan.at) = (name, 0, offset(text, list));
        } else if scan.depth == 0 && !line.text.starts_with('(') {
            let end = start + line.text.len();
            scan.at = text[end..].find('\n').map_or(text.len(), |length| end + length);
            scan.rows.push(line);
            continue;
        }
        let joints = line.text.split(CLOSING).skip(1).filter_map(|after| after.strip_prefix(','));
        scan.is_series = joints.filter(|next| next.trim_start().starts_with(OPENING)).count() > 1;
        for field in line.fields {
            if offset(text, field) >= scan.at {
                scan.add(field);
            }
        }
    }
    scan.pass_to(text.len());
    if scan.depth > 0 && !(scan.name.is_empty() && scan.opening.starts_with('(')) {
        return Err(Fault::new(scan.opening, "this list is never closed: is the file cut short?"));
    }
    scan.end_row();
    Ok(scan.rows)
}

#[derive(Default)]
struct Scan<'a> {
    text: &'a str,
    rows: Vec<Row<'a>>,
    /// How far the text has been read, and how many brackets are open there.
    at: usize,
    depth: usize,
    /// The outermost open bracket, and its name if it has one.
    opening: &'a str,
    name: &'a str,
    /// Whether the line is like `(1, 2), (2, 3), (3, 1)`, with no list around it. Just two such
    /// groups might be one edge of a grid.
    is_series: bool,
    /// The row being gathered, and the name of its list.
    fields: Vec<&'a str>,
    list: &'a str,
}

impl<'a> Scan<'a> {
    fn add(&mut self, field: &'a str) {
        self.pass_to(offset(self.text, field));
        if self.fields.is_empty() {
            self.list = self.name;
        }
        self.fields.push(field);
        self.at += field.len();
    }

    /// Reads what stands between two fields.
    fn pass_to(&mut self, end: usize) {
        let mut in_comment = false;
        for (at, c) in self.text[self.at.min(end)..end].char_indices() {
            in_comment = c != '\n' && (in_comment || matches!(c, '#' | '%' | '/' | '`'));
            if c == '\n' && self.depth <= 1 {
                self.end_row();
            } else if OPENING.contains(&c) && !in_comment {
                if self.depth == 0 {
                    self.opening = &self.text[self.at + at..];
                }
                self.depth += 1;
            } else if CLOSING.contains(&c) && !in_comment && self.depth > 0 {
                self.depth -= 1;
                if self.depth == 1 || self.depth == 0 && self.is_series {
                    self.end_row();
                }
                if self.depth == 0 {
                    self.name = "";
                }
            }
        }
        self.at = self.at.max(end);
    }

    fn end_row(&mut self) {
        let fields = std::mem::take(&mut self.fields);
        let (Some(first), Some(last)) = (fields.first(), fields.last()) else { return };
        let start = self.text[..offset(self.text, first)].trim_end_matches(['"', '\'', '(']).len();
        let after = &self.text[offset(self.text, last) + last.len()..];
        let end = offset(self.text, after.trim_start_matches(['"', '\'', ')']));
        self.rows.push(Row { text: &self.text[start..end], fields, list: Some(self.list) });
    }
}

/// The name and the list, if the text starts like `w = [`, `w <- c(`, `array([` or `"edges": [[`.
fn named_list(text: &str) -> Option<(&str, &str)> {
    let is_word = |c: char| c.is_alphanumeric() || "_.!".contains(c);
    let head = &text[..text.find(['\n', ',', ';']).unwrap_or(text.len())];
    let signed = |sign: &str| Some((&head[..head.find(sign)?], text.split_once(sign)?.1));
    let opens = |text: &str| text.trim_start().starts_with(OPENING);
    let (name, list) = if let Some((name, rest)) = signed("=").or_else(|| signed("<-")) {
        (name, rest.trim_start_matches([' ', '\t']).trim_start_matches(is_word))
    } else if let Some((name, rest)) = signed(":") {
        // `a: [b, c]` is a list of neighbours.
        let list = rest.trim_start();
        (name, Some(list).filter(|list| list.strip_prefix(OPENING).is_some_and(opens))?)
    } else {
        let list = text.trim_start_matches(is_word);
        (&text[..offset(text, list)], Some(list).filter(|list| list.starts_with("(["))?)
    };
    // In `array([...])` the round bracket is the call's.
    let is_call = text[..offset(text, list)].ends_with(is_word);
    let list = list.strip_prefix('(').filter(|&rest| is_call && opens(rest)).unwrap_or(list);
    let name = name.trim_matches(|c: char| c.is_whitespace() || "\"':".contains(c));
    let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    (is_name && list.trim_start_matches(['\n', ' ']).starts_with(OPENING)).then_some((name, list))
}

/// Refuses data after a named list: to run `values` and `weights` together would misread both.
pub(crate) fn check_one_list<'a>(rows: &[Row<'a>]) -> Reading<'a, ()> {
    let mut rest = rows.iter().skip_while(|row| row.name().is_none());
    let Some(name) = rest.next().and_then(Row::name) else { return Ok(()) };
    match rest.find(|row| !row.name().is_some_and(|other| std::ptr::eq(name, other))) {
        Some(row) => {
            let cause = format!("there is more after the list {}: keep just one", quoted(name));
            refuse(row.name().unwrap_or(row.text), cause)
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use crate::read::rows;

    #[test]
    fn each_inner_list_is_a_row() {
        for text in [
            "[[0, 1], [2, 3], [4, 5]]",
            "m = [[0,1],\n  [2,3], # note (a\n  [4,5]]\n",
            "m = np.array([[0, 1], [2,\n 3], [4, 5]])",
            "array([[0, 1], [2, 3],\n [4, 5]])",
            "[[0 1] [2 3] [4 5]]",
            "int m[3][2] = {{0,1},{2,3},{4,5}};",
            "{\"m\": [\n [\n 0,\n 1\n ],\n [2, 3], [4, 5]\n]}",
            "m <- c(0, 1,\n 2, 3,\n 4, 5)",
            "(0,1), (2,3), (4,5)",
            "(0, 1)\n[2, 3]\n4 5",
        ] {
            let rows = Vec::from_iter(rows(text).unwrap().into_iter().map(|row| row.fields));
            assert_eq!(rows, [["0", "1"], ["2", "3"], ["4", "5"]], "{text:?}");
        }
    }

    #[test]
    fn a_list_that_is_cut_short_is_refused() {
        assert!(rows("w = (1, 2,\n3").is_err() && rows("[[1, 2], [3, 4]").is_err());
        assert_eq!(rows("(draft\n1 2\n3 4").unwrap().len(), 3);
    }
}
