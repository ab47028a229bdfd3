//! Cuts a text into lines of fields, whether a person, a program or a spreadsheet wrote it.

use super::rows::is_failed_cell;
use super::{DELIMITERS, Decimal, Reading, Row, is_missing, offset, quoted, refuse};
use csv_core::ReadFieldResult;
use std::cell::OnceCell;
use std::collections::HashMap;

/// In characters, on each side of a mark that may be within it.
const LONGEST_NAME: usize = 200;

pub(super) fn is_separator(c: char) -> bool {
    // The narrow space groups a number's thousands.
    c.is_whitespace() && c != '\u{202f}'
        || matches!(c, ',' | ';' | '|' | '\u{200b}' | '\u{feff}')
        || is_bracket(c)
}

pub(super) fn is_bracket(c: char) -> bool {
    matches!(c, '[' | ']' | '(' | ')' | '{' | '}')
}

/// The lines of `text` that hold anything but separators and comments (`#`, `%`, `//`).
pub(crate) fn lines(text: &str) -> Reading<'_, Vec<Row<'_>>> {
    let mut lexer = Lexer { text, csv: csv_core::Reader::new(), table: OnceCell::new() };
    let (mut rows, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let mut line = lexer.line(rest, false)?;
        if line.has_decimal_commas() {
            line = lexer.line(rest, true)?;
        }
        rest = rest[line.text.len()..].split_once('\n').map_or("", |(_, below)| below);
        let row = Row::new(line.text, line.fields);
        if !row.fields.is_empty() && !row.text.starts_with("```") {
            rows.push(row);
        }
    }
    Ok(rows)
}

struct Line<'a> {
    /// Up to its comment.
    text: &'a str,
    fields: Vec<&'a str>,
}

impl Line<'_> {
    /// In `1,5;2,5` and `1,5 2,5` something else separates, so the commas belong to the numbers.
    fn has_decimal_commas(&self) -> bool {
        let gap =
            |a: &str, b: &str| &self.text[offset(self.text, a) + a.len()..offset(self.text, b)];
        let is_cut_otherwise = |(at, pair): (usize, &[&str])| {
            let gap = gap(pair[0], pair[1]);
            // `1,2,5 km` is three cells, and `1,5 km` is one.
            let is_unit = at > 1 && gap == " " && !Decimal::is_like(pair[1]);
            Decimal::is_like(pair[0])
                && !gap.contains(|c| c == ',' || is_bracket(c))
                && !is_unit
                && pair[1] != "="
        };
        self.text.contains(',') && self.fields.windows(2).enumerate().any(is_cut_otherwise)
    }
}

struct Lexer<'a> {
    text: &'a str,
    csv: csv_core::Reader,
    table: OnceCell<Table<'a>>,
}

/// What tells a `#` within a name from one that starts a comment.
struct Table<'a> {
    /// Whether most lines have a delimiter, and whether most have a colon.
    is_delimited: bool,
    has_colons: bool,
    /// For each cell's text up to its mark, up to three of the ways in which such cells go on.
    tags: HashMap<&'a str, Vec<&'a str>>,
}

fn ends_cell(c: char) -> bool {
    DELIMITERS.contains(&c) || matches!(c, ':' | '\n')
}

impl<'a> Table<'a> {
    fn of(text: &'a str) -> Self {
        let lines = || text.lines().map(str::trim).filter(|l| !l.is_empty() && mark(l).is_none());
        let most = |marks: &[char]| {
            2 * lines().filter(|line| line.contains(marks)).count() > lines().count()
        };
        let mut tags = HashMap::<_, Vec<_>>::new();
        for cell in text.split(ends_cell).map(|cell| cell.trim().trim_matches('"')) {
            let marks = cell.match_indices(char::is_whitespace).map(|(at, _)| cell.split_at(at));
            let mut marks = marks.filter(|(_, tag)| tag.get(1..).and_then(mark).is_some());
            let (stem, tag) = marks.next().unwrap_or((cell, ""));
            let known = tags.entry(stem.trim_end()).or_default();
            if known.len() < 3 && !known.contains(&tag) {
                known.push(tag);
            }
        }
        Self { is_delimited: most(&DELIMITERS), has_colons: most(&[':']), tags }
    }
}

/// What follows the comment mark that the text starts with.
fn mark(text: &str) -> Option<&str> {
    text.strip_prefix(['#', '%']).or_else(|| text.strip_prefix("//"))
}

impl<'a> Lexer<'a> {
    /// The line at the start of `text`. Only a quoted cell can take it past a line break.
    fn line(&mut self, text: &'a str, keep_commas: bool) -> Reading<'a, Line<'a>> {
        let (mut fields, mut rest) = (Vec::new(), text);
        loop {
            rest = rest.trim_start_matches(|c| c != '\n' && is_separator(c));
            let before = &text[..offset(text, rest)];
            if rest.is_empty() || rest.starts_with('\n') || self.is_comment(before, rest)? {
                return Ok(Line { text: before, fields });
            }
            let (mut field, after) = match self.quoted_length(rest) {
                Some(length) => (rest[1..length - 1].trim(), &rest[length..]),
                None => rest.split_at(field_length(rest, keep_commas)),
            };
            if before.ends_with('(') && after.starts_with(')') && Decimal::is_like(field) {
                // An accountant's negative number must not lose its brackets and pass as positive.
                field = &text[before.len() - 1..=offset(text, after)];
            }
            fields.extend(Some(field).filter(|field| !field.is_empty()));
            rest = after;
        }
    }

    /// The length, with its quotes, of the quoted cell that `text` starts with.
    fn quoted_length(&mut self, text: &str) -> Option<usize> {
        let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
        // An apostrophe may well be unpaired.
        let mut chars = text.char_indices();
        self.csv.reset();
        let end = loop {
            // The CSV reader knows one quote and one delimiter, which stand for all of ours.
            let (at, byte) = match chars.next() {
                None => break text.len(),
                Some((at, '\n')) if quote == '\'' => break at,
                Some((at, c)) if c == quote => (at, b'"'),
                Some((at, c)) if is_separator(c) || c == ':' => (at, b','),
                Some((at, _)) => (at, b'.'),
            };
            if let ReadFieldResult::Field { .. } = self.csv.read_field(&[byte], &mut [0; 2]).0 {
                break at;
            }
        };
        (end > 1 && text[..end].ends_with(quote)).then_some(end)
    }

    /// Whether a comment starts at `rest`. In a table, `Room #1` is a name. Any other mark after a
    /// name is refused if the two readings could tell different cells apart.
    fn is_comment(&self, before: &'a str, rest: &'a str) -> Reading<'a, bool> {
        let Some(after) = mark(rest) else { return Ok(false) };
        if !before.chars().next_back().is_none_or(char::is_whitespace)
            || rest.split(is_separator).next().is_some_and(is_failed_cell)
        {
            return Ok(false);
        }
        // Only what is near matters, and a line full of marks must not take quadratic time.
        let before =
            &before[before.char_indices().nth_back(LONGEST_NAME).map_or(0, |(at, _)| at)..];
        let after =
            &after[..after.char_indices().nth(LONGEST_NAME).map_or(after.len(), |(at, _)| at)];
        let stem = before.rsplit(ends_cell).next().unwrap_or(before).trim();
        let word = stem.rsplit(' ').next().unwrap_or(stem);
        if !word.ends_with(char::is_alphanumeric)
            || !stem.contains(char::is_alphabetic)
            || Decimal::is_like(stem)
            || is_missing(word)
            || word == "Q"
        {
            return Ok(true);
        }
        let (tag, more) = after.split_at(after.find(ends_cell).unwrap_or(after.len()));
        let is_number =
            tag.starts_with(|c: char| c.is_ascii_digit()) || Decimal::is_like(tag.trim());
        let table = self.table.get_or_init(|| Table::of(self.text));
        if !(table.is_delimited || table.has_colons && is_number) {
            return Ok(true);
        }
        let tags = table.tags.get(stem).map_or(&[][..], Vec::as_slice);
        let is_bare = tags.contains(&"");
        let is_only = tags.len() <= 1 + usize::from(is_bare);
        let is_set_off = tag.starts_with(' ') && !is_number;
        let is_first_cell = !before.contains(ends_cell) && more.starts_with(DELIMITERS);
        if is_set_off && is_only && !is_first_cell {
            return Ok(true);
        } else if !is_set_off && !is_bare && (is_number || is_only) {
            return Ok(false);
        }
        let cause = format!(
            "this may be a comment or a part of the name {}: put the whole name in quotes, or the \
             comment on a line of its own",
            quoted(stem)
        );
        refuse(rest, cause)
    }
}

fn field_length(text: &str, keep_commas: bool) -> usize {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let in_number = |at: usize| keep_commas && is_digit(at.wrapping_sub(1)) && is_digit(at + 1);
    let mut ends = text.char_indices().filter(|&(_, c)| is_separator(c));
    ends.find(|&(at, c)| c != ',' || !in_number(at)).map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_cut_at_whatever_separates_them() {
        let cases: &[(&str, &[&str])] = &[
            ("(3.5) 2", &["(3.5)", "2"]),
            ("1,2, 3,,", &["1", "2", "3"]),
            ("1,5;2,5;", &["1,5", "2,5"]),
            ("1,5 kg", &["1,5", "kg"]),
            ("1,2,5 km", &["1", "2", "5", "km"]),
            ("\t1\u{a0} 2 # two", &["1", "2"]),
            ("[(1, 2)],", &["1", "2"]),
            (r#""New York","1,5","""#, &["New York", "1,5"]),
            (r#""a ""b"", c" 'd # e'"#, &[r#"a ""b"", c"#, "d # e"]),
            ("a,\"b\nc, d\"", &["a", "b\nc, d"]),
            ("'s-Hertogenbosch,'t Zand", &["'s-Hertogenbosch", "'t", "Zand"]),
            ("New York,1,5", &["New", "York", "1", "5"]),
            ("3 #N/A #DIV/0!", &["3", "#N/A", "#DIV/0!"]),
            ("50% 1/2 \"a", &["50%", "1/2", "\"a"]),
        ];
        for (line, fields) in cases {
            assert_eq!(lines(line).unwrap()[0].fields, *fields);
        }
        assert_eq!(lines("\n;;\n% note\n// note\n\"\",\"\"\n").unwrap().len(), 0);
    }

    #[test]
    fn a_mark_within_a_name_starts_no_comment() {
        for (text, first) in [
            ("Hall,Room #1", "Hall,Room #1"),
            ("Room # 1;Team #red", "Room # 1;Team #red"),
            ("Milk 2 %,Hall", "Milk 2 %,Hall"),
            ("Hall: Room #1", "Hall: Room #1"),
            ("Hall,Lab # main", "Hall,Lab"),
            ("Hall,Lab # main\nLab,Room", "Hall,Lab"),
            ("Hall Lab #1", "Hall Lab"),
            ("1,2 #1", "1,2"),
        ] {
            assert_eq!(lines(text).unwrap()[0].text, first);
        }
        for text in [
            "Hall,Room #1\nRoom,Lab",
            "Hall,Lab #main\nLab,Room",
            "Hall,Team # red\nHall,Team # blue",
            "Hall,Team #red\nHall,Team #blue",
            "Hall,Sale % off\nHall,Sale % on",
            "Team # red,Hall\nHall,Lab",
        ] {
            assert!(lines(text).unwrap_err().cause.contains("a comment or a part"), "{text:?}");
        }
    }
}
