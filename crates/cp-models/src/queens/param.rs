//! Reads the Essence' parameter files of CSPLib: `letting n = 8`, and then `letting blocks` from 1
//! (problem 80, blocked queens) or `letting init` from 0 (problem 79, queens completion).

use super::{MOST_ROWS, Queens};
use crate::read::{Fault, Reading, quoted, refuse, whole};
use std::iter::Peekable;

/// Words, and each other character alone.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_alphanumeric() || "_.-".contains(c);
    let code = text.lines().filter_map(|line| line.split(['$', '#', '%']).next());
    let code = code.filter(|line| !line.trim_start().starts_with("language"));
    code.flat_map(str::split_whitespace).flat_map(move |mut rest| {
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let word = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            let token;
            (token, rest) = rest.split_at(word.max(first.len_utf8()));
            Some(token)
        })
    })
}

pub(super) fn is_like(text: &str) -> bool {
    text.lines().any(|line| {
        let start = Vec::from_iter(tokens(line).take(3));
        matches!(start[..], ["letting", _, "=" | "be"] | ["blocks" | "init" | "diags", "=", "["])
    })
}

struct Parser<'a, I: Iterator<Item = &'a str>> {
    text: &'a str,
    tokens: Peekable<I>,
}

impl<'a, I: Iterator<Item = &'a str>> Parser<'a, I> {
    fn next(&mut self) -> Reading<'a, &'a str> {
        self.tokens.next().ok_or_else(|| Fault::after(self.text, "the file is cut short"))
    }

    fn skip(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn expect(&mut self, expected: &str) -> Reading<'a, ()> {
        match self.next()? {
            found if found == expected => Ok(()),
            found => refuse(found, format!("expected `{expected}`, found {}", quoted(found))),
        }
    }

    /// `[[row, column], ...]`, which may end in a comma.
    fn pairs(&mut self) -> Reading<'a, Vec<[&'a str; 2]>> {
        let mut pairs = Vec::new();
        self.expect("[")?;
        while !self.skip("]") {
            self.expect("[")?;
            let row = self.next()?;
            self.expect(",")?;
            pairs.push([row, self.next()?]);
            self.expect("]")?;
            self.skip(",");
        }
        Ok(pairs)
    }
}

pub(super) fn read(text: &str) -> Reading<'_, Queens> {
    let mut parser = Parser { text, tokens: tokens(text).peekable() };
    let (mut size, mut blocks, mut init) = (None, None, None);
    while parser.tokens.peek().is_some() {
        parser.skip("letting");
        let name = parser.next()?;
        if !["n", "blocks", "init"].contains(&name) {
            let cause =
                format!("{} is not supported: a board has n, blocks and init", quoted(name));
            return refuse(name, cause);
        }
        if !parser.skip("be") {
            parser.expect("=")?;
        }
        let is_repeated = match name {
            "n" => size.replace(whole(parser.next()?, "the size", MOST_ROWS)?).is_some(),
            "blocks" => blocks.replace(parser.pairs()?).is_some(),
            _ => init.replace(parser.pairs()?).is_some(),
        };
        if is_repeated {
            return refuse(name, format!("{name} is given twice"));
        }
        parser.skip(";");
    }
    let size = size.ok_or_else(|| Fault::after(text, "there is no `letting n = SIZE`"))?;
    let blocked = cells(blocks.unwrap_or_default(), "blocks", 1, size)?;
    let placed = cells(init.unwrap_or_default(), "init", 0, size)?;
    Ok(Queens { blocked, placed, ..Queens::new(size) })
}

/// The cells from 0, each once, in the order that a drawn board has them.
fn cells<'a>(
    pairs: Vec<[&'a str; 2]>,
    name: &str,
    first: usize,
    size: usize,
) -> Reading<'a, Vec<(usize, usize)>> {
    let index = |field: &'a str| {
        let index = field.parse().ok().and_then(|number: usize| number.checked_sub(first));
        index.filter(|&index| index < size).ok_or_else(|| {
            let cause = format!(
                "{} is off the board: {name} numbers its {size} rows and columns from {first}",
                quoted(field)
            );
            Fault::new(field, cause)
        })
    };
    let cells = pairs.into_iter().map(|[row, column]| Ok((index(row)?, index(column)?)));
    let mut cells = cells.collect::<Reading<Vec<_>>>()?;
    cells.sort_unstable();
    cells.dedup();
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::assert_refusals;

    #[test]
    fn blocks_are_from_one_and_queens_from_zero() {
        for text in [
            "letting n = 4\nletting blocks = [[1,2],\n[4,4],\n]\nletting init =  [[1, 0]]",
            "language ESSENCE' 1.0\n$ note\nletting init be [[1,0]] letting n be 4\n\
             letting blocks be [[4,4],[1,2],[1,2]]",
            "n = 4;\nblocks = [[1,2],[4,4]];\ninit = [[1,0]];",
        ] {
            assert!(is_like(text));
            assert_eq!(read(text).unwrap(), Queens::new(4).block(0, 1).block(3, 3).place(1, 0));
        }
        assert_eq!(read("letting n = 3 letting blocks = []").unwrap(), Queens::new(3));
    }

    #[test]
    fn a_bad_file_gets_its_line_and_cause() {
        assert_refusals(
            |text, _| read(text),
            &[
                ("letting n = 4\nletting blocks = [[0,1]]", 2, "columns from 1"),
                ("letting n = 4\nletting init = [[1,4]]", 2, "columns from 0"),
                ("letting n = 4\nletting init = [[1,-1]]", 2, "`-1` is off the board"),
                ("letting n = 4\nletting init = [[1,2,3]]", 2, "expected `]`"),
                ("letting n = 4\nletting blocks = [[1,1],\n", 2, "cut short"),
                ("letting init = []", 1, "no `letting n"),
                ("letting n = 4\nletting n = 5", 2, "given twice"),
                ("letting n = 99999", 1, "past the limit"),
                ("n = 4\ndiags = [[1, 0]]", 2, "`diags` is not supported"),
            ],
        );
    }
}
