//! Lines cut into fields, whether a person, a program or a spreadsheet wrote them.

use super::{Decimal, Fault};

/// A line that holds at least one field.
#[derive(Debug, Clone)]
pub(crate) struct Row<'a> {
    /// The line without its comment and the separators at its ends.
    pub(crate) text: &'a str,
    pub(crate) fields: Vec<&'a str>,
}

impl<'a> Row<'a> {
    /// The text from the first of some of its fields to the last.
    pub(crate) fn span(&self, fields: &[&'a str]) -> &'a str {
        let offset = |field: &str| field.as_ptr().addr() - self.text.as_ptr().addr();
        match (fields.first(), fields.last()) {
            (Some(first), Some(last)) => &self.text[offset(first)..offset(last) + last.len()],
            _ => "",
        }
    }

    /// Whether it reads as a title or as column headings, and not as numbers with a slip in them.
    pub(crate) fn is_title(&self) -> bool {
        let numbers = self.fields.iter().filter(|field| Decimal::is_like(field)).count();
        let is_word = |field: &&str| field.chars().filter(|c| c.is_alphabetic()).count() > 1;
        let has_digit = |field: &&str| field.contains(char::is_numeric);
        if self.fields.iter().any(|field| is_failed_cell(field)) {
            false
        } else if Decimal::is_like(self.fields[0]) {
            self.fields.iter().any(is_word)
        } else {
            self.fields.iter().any(is_word)
                || !self.fields.iter().any(has_digit)
                || numbers == 0 && self.fields.iter().all(|f| f.starts_with(char::is_alphabetic))
                || self.text.contains(['=', ':'])
        }
    }
}

/// The rows after those that `is_title` accepts. Where nothing else checks how many rows there
/// are, a title that holds a number could be lost data, so it gets a warning.
pub(crate) fn after_titles<'r, 'a>(
    rows: &'r [Row<'a>],
    is_title: impl Fn(&Row<'a>) -> bool,
    warnings: &mut Vec<Fault<'a>>,
) -> &'r [Row<'a>] {
    let (titles, rest) = rows.split_at(rows.iter().take_while(|row| is_title(row)).count());
    let doubtful =
        titles.iter().rfind(|row| row.fields.iter().any(|field| Decimal::is_like(field)));
    warnings.extend(doubtful.map(|row| Fault::new(row.text, "this line is skipped as a title")));
    rest
}

/// What spreadsheets and programs write where a value should be.
fn is_failed_cell(field: &str) -> bool {
    let words =
        ["nan", "n/a", "#n/a", "na", "null", "none", "inf", "-inf", "infinity", "-infinity"];
    words.iter().any(|word| field.eq_ignore_ascii_case(word))
        || field.starts_with('#') && field.len() > 2 && field.ends_with(['!', '?'])
}

fn is_separator(c: char) -> bool {
    // The narrow space groups a number's thousands.
    c.is_whitespace() && c != '\u{202f}'
        || matches!(c, ',' | ';' | '|' | '[' | ']' | '(' | ')' | '{' | '}')
        || matches!(c, '\u{200b}' | '\u{feff}')
}

/// The lines of `text` that hold anything but separators and comments (`#`, `%`, `//`).
pub(crate) fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    text.lines().filter_map(|line| {
        let text = without_comment(line).trim_matches(|c| is_separator(c) && c != '(' && c != ')');
        let fields = fields(text);
        (!fields.is_empty() && !text.starts_with("```")).then_some(Row { text, fields })
    })
}

fn without_comment(line: &str) -> &str {
    let mut starts = line.match_indices(['#', '%', '/']).map(|(at, _)| at);
    let start = starts.find(|&at| {
        let (before, rest) = line.split_at(at);
        (!rest.starts_with('/') || rest.starts_with("//"))
            && before.chars().next_back().is_none_or(char::is_whitespace)
            && !rest.split(is_separator).next().is_some_and(is_failed_cell)
    });
    &line[..start.unwrap_or(line.len())]
}

fn fields(text: &str) -> Vec<&str> {
    let (fields, has_other_separator) = split(text, false);
    // In `1,5;2,5` and `1,5 2,5` something else separates, so the commas belong to the numbers.
    if has_other_separator && text.contains(',') { split(text, true).0 } else { fields }
}

/// The fields, and whether any two of them have no comma between them.
fn split(text: &str, keep_commas: bool) -> (Vec<&str>, bool) {
    let (mut fields, mut has_other_separator, mut rest) = (Vec::new(), false, text);
    while let Some(first) = rest.chars().next() {
        let closing = match first {
            '"' | '\'' => rest[1..].find(first),
            _ => None,
        };
        let (field, after) = match closing {
            Some(length) => (rest[1..=length].trim(), &rest[length + 2..]),
            None => rest.split_at(field_length(rest, keep_commas)),
        };
        let start = text.len() - rest.len();
        if text[..start].ends_with('(') && after.starts_with(')') && Decimal::is_like(field) {
            // An accountant's negative number must not lose its brackets and pass as positive.
            fields.push(&text[start - 1..=text.len() - after.len()]);
        } else if !field.is_empty() {
            fields.push(field);
        }
        rest = after.trim_start_matches(is_separator);
        let gap = &after[..after.len() - rest.len()];
        has_other_separator |= !rest.is_empty() && !gap.contains(',') && Decimal::is_like(field);
    }
    (fields, has_other_separator)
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
        let cases: [(&str, &[&str]); 9] = [
            ("(3.5) 2", &["(3.5)", "2"]),
            ("1,2, 3,,", &["1", "2", "3"]),
            ("1,5;2,5;", &["1,5", "2,5"]),
            ("\t1\u{a0} 2 # two", &["1", "2"]),
            ("[(1, 2)],", &["1", "2"]),
            (r#""New York","1,5","""#, &["New York", "1,5"]),
            ("New York,1,5", &["New", "York", "1", "5"]),
            ("3 #N/A #DIV/0!", &["3", "#N/A", "#DIV/0!"]),
            ("50% 1/2 \"a", &["50%", "1/2", "\"a"]),
        ];
        for (line, fields) in cases {
            assert_eq!(rows(line).next().unwrap().fields, fields);
        }
        assert_eq!(rows("\n;;\n% note\n// note\n\"\",\"\"\n").count(), 0);
    }

    #[test]
    fn a_slip_in_a_number_is_no_title() {
        let is_title = |line| rows(line).next().unwrap().is_title();
        assert!(
            ["value,weight", "Week 12", "2024 orders", "v w", "x1 x2", "n = 4"].map(is_title)
                == [true; 6]
        );
        assert!(
            ["1O 20", "10 2O", "l0 20", "1 2", "NaN 2", "#REF!", "１２"].map(is_title)
                == [false; 7]
        );
    }
}
