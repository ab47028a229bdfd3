//! Lines cut into fields, whether a person, a program or a spreadsheet wrote them.

use super::{Decimal, Fault, Reading, refuse, whole};

/// What separates cells that may hold spaces. Each may also hold those after it.
pub(crate) const DELIMITERS: [char; 3] = ['\t', ';', ','];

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

    pub(crate) fn has_number(&self) -> bool {
        self.fields.iter().any(|field| Decimal::is_like(field))
    }

    /// What stands between each field and the next.
    fn gaps(&self) -> impl Iterator<Item = &'a str> {
        self.fields.windows(2).map(|pair| {
            let both = self.span(pair);
            &both[pair[0].len()..both.len() - pair[1].len()]
        })
    }

    pub(crate) fn is_cut_by(&self, delimiter: char) -> bool {
        self.gaps().any(|gap| gap.contains(delimiter))
    }

    pub(crate) fn delimiter(&self) -> Option<char> {
        DELIMITERS.into_iter().find(|&delimiter| self.is_cut_by(delimiter))
    }

    /// The row cut at `delimiter` alone, so that `New York` is one cell. With none, its fields.
    pub(crate) fn cells(&self, delimiter: Option<char>) -> Vec<&'a str> {
        let Some(delimiter) = delimiter else { return self.fields.clone() };
        let cuts = (1..).zip(self.gaps()).filter(|(_, gap)| gap.contains(delimiter));
        let mut start = 0;
        let cell = |end| {
            let cell = self.span(&self.fields[std::mem::replace(&mut start, end)..end]);
            let rest = &self.text[cell.as_ptr().addr() - self.text.as_ptr().addr()..];
            let is_open = cell.matches('(').count() > cell.matches(')').count();
            &rest[..cell.len() + usize::from(is_open && rest[cell.len()..].starts_with(')'))]
        };
        cuts.map(|(end, _)| end).chain([self.fields.len()]).map(cell).collect()
    }

    /// Refuses an empty cell between two values: to drop it would shift those after it.
    pub(crate) fn check_filled(&self) -> Reading<'a, ()> {
        let stretches = self.gaps().flat_map(|gap| gap.split(['[', ']', '(', ')', '{', '}']));
        let second = |gap: &'a str| [',', ';', '|'].iter().find_map(|&c| gap.matches(c).nth(1));
        match stretches.filter_map(second).next() {
            Some(place) => refuse(place, "this cell is empty: fill it, or remove its separator"),
            None => Ok(()),
        }
    }

    /// The number in a line such as `n=5` or `Size: 5`, whose name is one of `keys`.
    pub(crate) fn setting(&self, keys: &[&str]) -> Option<&'a str> {
        let is_padding = |c: char| is_separator(c) || matches!(c, '=' | ':' | '"');
        let (name, rest) =
            self.text.split_at(self.text.find(|c: char| c.is_ascii_digit() || c == '-')?);
        let number = rest.split(|c| is_padding(c) || matches!(c, 'x' | '×')).next()?;
        let key = name.trim_matches(is_padding);
        let is_whole_line = rest.trim_end_matches(is_padding) == number;
        (keys.iter().any(|known| key.eq_ignore_ascii_case(known))
            && Decimal::is_like(number)
            && (name.contains(['=', ':']) || is_whole_line && name.ends_with(is_padding)))
        .then_some(number)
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

/// The rows after the first `count`, which are titles. Where nothing else checks how many rows
/// there are, a title that `may_be_data` gets a warning.
pub(crate) fn after_titles<'r, 'a>(
    rows: &'r [Row<'a>],
    count: usize,
    may_be_data: impl Fn(&Row<'a>) -> bool,
    warnings: &mut Vec<Fault<'a>>,
) -> &'r [Row<'a>] {
    let mut doubtful = rows[..count].iter().filter(|row| may_be_data(row));
    if let Some(row) = doubtful.next_back() {
        let more = match doubtful.count() {
            0 => String::new(),
            more => format!(", with {more} more above it"),
        };
        warnings.push(Fault::new(row.text, format!("this line is skipped as a title{more}")));
    }
    &rows[count..]
}

/// The size that a title such as `n=5` gives, which must agree with any that is `stated` below it.
pub(crate) fn titled_size<'a>(
    titles: &[Row<'a>],
    keys: &[&str],
    mut stated: Option<usize>,
    what: &str,
    most: usize,
) -> Reading<'a, Option<usize>> {
    for field in titles.iter().filter_map(|row| row.setting(keys)) {
        let size = whole(field, what, most)?;
        if let Some(other) = stated.replace(size).filter(|&other| other != size) {
            return refuse(field, format!("{what} is {size} here, but {other} on another line"));
        }
    }
    Ok(stated)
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
