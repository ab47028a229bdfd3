//! A fault in a file, with its place.

use unicode_width::UnicodeWidthStr;

/// How many characters of a long line are shown on each side of the caret.
const CONTEXT: usize = 60;

/// Why a text was refused, and where. It prints as `line 3, column 7: the cause`.
///
/// ```
/// use cp_formats::ReadError;
/// let source = "2\n1 x\n";
/// let error = ReadError::at(source, 4, "expected 0 or 1");
/// assert_eq!(error.render("b.txt", source), "b.txt:2:3: expected 0 or 1\n2 | 1 x\n  |   ^");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct ReadError {
    line: usize,
    column: usize,
    cause: String,
}

impl ReadError {
    /// A fault at a line and a column, both from 1. Columns count characters.
    pub fn new(line: usize, column: usize, cause: impl Into<String>) -> Self {
        Self { line: line.max(1), column: column.max(1), cause: cause.into() }
    }

    /// A fault at a byte offset into `source`. An offset past the end means the end.
    pub fn at(source: &str, offset: usize, cause: impl Into<String>) -> Self {
        let offset = (0..=offset.min(source.len())).rfind(|&at| source.is_char_boundary(at));
        let before = &source[..offset.unwrap_or(0)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
        Self::new(line, before[line_start..].chars().count() + 1, cause)
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// `path:line:column: cause`, then that line of `source`, if it has one, and a caret under the
    /// column. There is no newline at the end.
    pub fn render(&self, path: &str, source: &str) -> String {
        let Self { line, column, cause } = self;
        let cause: Vec<String> = cause.lines().map(|text| printable(text.chars())).collect();
        let heading = format!("{path}:{line}:{column}: {}", cause.join("\n"));
        let Some(text) = source.lines().nth(line - 1) else { return heading };
        let skipped = (column - 1).saturating_sub(CONTEXT);
        let mut chars = text.chars().skip(skipped);
        let opening = if skipped > 0 { "..." } else { "" };
        let before = printable(chars.by_ref().take(column - 1 - skipped));
        let after = printable(chars.by_ref().take(CONTEXT));
        let closing = if chars.next().is_some() { "..." } else { "" };
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat(opening.len() + before.width());
        format!("{heading}\n{line} | {opening}{before}{after}{closing}\n{margin} | {indent}^")
    }
}

/// A file's control characters must not reach the terminal.
fn printable(chars: impl Iterator<Item = char>) -> String {
    chars
        .map(|c| match c {
            '\t' => ' ',
            _ if c.is_control() => char::REPLACEMENT_CHARACTER,
            _ => c,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_allows_for_wide_characters_and_tabs() {
        let source = "a\n\t女王 ?\n";
        let error = ReadError::at(source, source.find('?').unwrap(), "bad");
        assert_eq!(error.render("f", source), "f:2:5: bad\n2 |  女王 ?\n  |       ^");
    }

    #[test]
    fn a_long_line_is_cut_around_the_fault() {
        let source = format!("{0}?{0}", "x".repeat(10_000));
        let rendered = ReadError::at(&source, 10_000, "bad").render("f", &source);
        let lines: Vec<_> = rendered.lines().collect();
        assert!(rendered.len() < 300);
        assert_eq!(lines[1].find('?'), lines[2].find('^'));
    }

    #[test]
    fn any_place_can_be_rendered() {
        assert_eq!(ReadError::at("é", 1, "bad").column(), 1);
        assert_eq!(ReadError::at("a\n", 99, "bad").render("f", "a\n"), "f:2:1: bad");
        assert!(!ReadError::new(1, 9, "\x1b[2J").render("f", "\x1b[2J").contains('\x1b'));
    }
}
