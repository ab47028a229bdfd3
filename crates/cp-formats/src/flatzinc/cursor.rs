//! The tokens of FlatZinc, read on demand.

use crate::ReadError;

pub(super) type Parsed<T> = Result<T, ReadError>;

/// A place in the text, which is always the start of a token or the end.
pub(super) struct Cursor<'t> {
    text: &'t str,
    at: usize,
    /// Where the last token ended.
    token_end: usize,
}

pub(super) enum Number {
    Int(i64),
    /// It has no value if it is written as `infinity`.
    Float(Option<f64>),
}

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        let mut cursor = Self { text, at: 0, token_end: 0 };
        cursor.advance(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
        cursor
    }

    pub(super) fn place(&self) -> usize {
        self.at
    }

    #[inline]
    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn advance(&mut self, length: usize) {
        self.at += length;
        self.token_end = self.at;
        if self.peek().is_some_and(|byte| byte <= b' ' || matches!(byte, b'%' | b'/' | 0x80..)) {
            self.skip_blanks();
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = self.rest();
            self.at += match rest {
                [b' ' | b'\t'..=b'\r', ..] => 1,
                [b'%', ..] => span(rest, |byte| !matches!(byte, b'\n' | b'\r')),
                [b'/', b'*', inside @ ..] => match inside.windows(2).position(|end| end == b"*/") {
                    Some(length) => length + 4,
                    None => return,
                },
                // Text pasted from a web page has no-break spaces.
                [0x80..=0xff, ..] => match self.text[self.at..].chars().next() {
                    Some(blank) if blank.is_whitespace() => blank.len_utf8(),
                    _ => return,
                },
                _ => return,
            };
        }
    }

    #[cold]
    pub(super) fn fault(&self, place: usize, cause: impl Into<String>) -> ReadError {
        ReadError::at(self.text, place, cause)
    }

    /// The error for finding the next token in place of `wanted`.
    #[cold]
    pub(super) fn expected(&self, wanted: &str) -> ReadError {
        let Some(first) = self.text[self.at..].chars().next() else {
            let cause = format!("the file ends where {wanted} should follow: is it cut short?");
            return self.fault(self.token_end, cause);
        };
        let length = span(self.rest(), in_word).clamp(first.len_utf8(), 60);
        let found = self.text[self.at..self.at + length].escape_debug();
        if self.rest().starts_with(b"/*") {
            return self.fault(self.at, "this comment is never closed");
        }
        // A missing `;` belongs to the line before the token that shows it.
        let place = if wanted == "`;`" { self.token_end } else { self.at };
        self.fault(place, format!("expected {wanted}, found `{found}`"))
    }

    #[inline]
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol.as_bytes());
        if found {
            self.advance(symbol.len());
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    #[inline]
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        !self.rest().get(keyword.len()).is_some_and(|&byte| in_word(byte)) && self.eat(keyword)
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    #[inline]
    pub(super) fn at_name(&self) -> bool {
        matches!(self.peek(), Some(b'a'..=b'z' | b'A'..=b'Z' | b'_'))
    }

    #[inline]
    pub(super) fn at_number(&self) -> bool {
        matches!(self.peek(), Some(b'0'..=b'9' | b'-' | b'+'))
    }

    /// An identifier. Since `;` ends every item, one that ends the file may have been cut.
    #[inline]
    pub(super) fn name(&mut self, wanted: &str) -> Parsed<&'t str> {
        if !self.at_name() {
            return Err(self.expected(wanted));
        }
        let name = &self.text[self.at..self.at + span(self.rest(), in_word)];
        self.advance(name.len());
        if self.peek().is_none() {
            return Err(self.expected("the rest of the item"));
        }
        Ok(name)
    }

    pub(super) fn number(&mut self) -> Parsed<Number> {
        let (start, rest) = (self.at, self.rest());
        let sign = usize::from(matches!(rest.first(), Some(b'-' | b'+')));
        let (radix, prefix) = match rest[sign..] {
            [b'0', b'x', ..] => (16, sign + 2),
            [b'0', b'o', ..] => (8, sign + 2),
            _ => (10, sign),
        };
        let (mut end, mut magnitude) = (prefix, 0u64);
        while let Some(digit) = rest.get(end).and_then(|&byte| char::from(byte).to_digit(radix)) {
            magnitude = magnitude.saturating_mul(radix.into()).saturating_add(digit.into());
            end += 1;
        }
        if end == prefix {
            if rest[sign..].starts_with(b"infinity") {
                self.advance(sign + "infinity".len());
                return Ok(Number::Float(None));
            }
            self.at += prefix;
            self.token_end = self.at;
            return Err(self.expected("a number"));
        }
        let fraction = if radix == 10 { float_tail(&rest[end..]) } else { 0 };
        if rest.get(end + fraction).is_some_and(|&byte| in_word(byte)) {
            return Err(self.fault(start, "this is neither a number nor a name"));
        }
        self.advance(end + fraction);
        if fraction > 0 {
            return Ok(Number::Float(self.text[start..start + end + fraction].parse().ok()));
        }
        let value = i128::from(magnitude) * if rest[0] == b'-' { -1 } else { 1 };
        i64::try_from(value)
            .map(Number::Int)
            .map_err(|_| self.fault(start, "this integer needs more than 64 bits"))
    }

    pub(super) fn int(&mut self) -> Parsed<i64> {
        let start = self.at;
        match self.number()? {
            Number::Int(value) => Ok(value),
            Number::Float(_) => Err(self.fault(start, "expected an integer, found a float")),
        }
    }

    /// Skips the string that starts here.
    pub(super) fn string(&mut self) -> Parsed<&'t str> {
        let (rest, mut end) = (self.rest(), 1);
        loop {
            match rest.get(end) {
                Some(b'"') => break,
                Some(b'\\') => end += 2,
                Some(b'\n') | None => {
                    return Err(self.fault(self.at, "this string is never closed"));
                }
                Some(_) => end += 1,
            }
        }
        let inside = &self.text[self.at + 1..self.at + end];
        self.advance(end + 1);
        Ok(inside)
    }

    /// Whether another member follows in a list that ends with `close`, which is consumed.
    #[inline]
    pub(super) fn another(&mut self, first: &mut bool, close: &str) -> Parsed<bool> {
        let separated = std::mem::take(first) || self.eat(",");
        if self.eat(close) {
            Ok(false)
        } else if separated {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{close}`")))
        }
    }
}

#[inline]
fn in_word(byte: u8) -> bool {
    IN_WORD[usize::from(byte)]
}

#[inline]
fn span(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !test(byte)).unwrap_or(bytes.len())
}

/// The length of the fraction and the exponent that `bytes` starts with.
fn float_tail(bytes: &[u8]) -> usize {
    let digits_end = |from: usize| from + span(&bytes[from..], |byte| byte.is_ascii_digit());
    let end = if let [b'.', b'0'..=b'9', ..] = bytes { digits_end(1) } else { 0 };
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_end(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(end + 2),
        _ => end,
    }
}
