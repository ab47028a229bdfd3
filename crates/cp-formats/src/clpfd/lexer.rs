//! Prolog's tokens.

use super::{Fault, Reading, fault, operators};
use std::borrow::Cow;

/// No operator is nearly this long, and looking no further keeps a run of symbols linear.
const LONGEST_SYMBOL: usize = 16;
const TOO_LARGE: &str = "this integer needs more than 64 bits";

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token<'s> {
    Variable(&'s str),
    /// A name or a run of symbols, which may be an operator.
    Atom(&'s str),
    Quoted(Cow<'s, str>),
    Magnitude(u64),
    /// A decimal, or an integer past 64 bits, as it is written.
    Numeral(&'s str),
    /// One of `( ) [ ] { } , | ;`.
    Punctuation(u8),
    FullStop,
    End,
}

pub(super) struct Lexer<'s> {
    text: &'s str,
    /// The offset of the first byte not yet read.
    position: usize,
    /// The `%!` comments passed so far, each without its mark.
    pub(super) marked: Vec<std::ops::Range<usize>>,
}

/// Why a numeral is no value.
pub(super) fn no_value(numeral: &str) -> &'static str {
    if numeral.contains(['.', 'e', 'E']) {
        return "only integers are supported, except as weights, and this is a float";
    }
    TOO_LARGE
}

pub(super) fn is_name_char(c: char) -> bool {
    c == '_' || c.is_ascii_digit() || c.is_alphabetic()
}

fn is_symbol(byte: &u8) -> bool {
    b"#-+\\=<>*/^.:?@&$~".contains(byte)
}

impl<'s> Lexer<'s> {
    /// Reads `text` from `position` to its end.
    pub(super) fn new(text: &'s str, position: usize) -> Self {
        Self { text, position, marked: Vec::new() }
    }

    fn rest(&self) -> &'s str {
        &self.text[self.position..]
    }

    /// The byte directly after the last token.
    pub(super) fn touching(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    /// The offset just after the last token.
    pub(super) fn offset(&self) -> u32 {
        self.position as u32
    }

    /// Goes back to an offset where a token starts.
    pub(super) fn rewind(&mut self, at: u32) {
        self.position = at as usize;
    }

    fn take(&mut self, length: usize) -> &'s str {
        self.position += length;
        &self.text[self.position - length..self.position]
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'s str {
        self.take(self.rest().find(|c| !keep(c)).unwrap_or(self.rest().len()))
    }

    /// Skips spaces and comments, and returns the character that follows.
    pub(super) fn upcoming(&mut self) -> Reading<Option<char>> {
        loop {
            self.take_while(|c| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
            match self.rest().as_bytes() {
                [b'%', ..] => {
                    let start = self.position;
                    if self.take_while(|c| c != '\n' && c != '\r').starts_with("%!") {
                        self.marked.push(start + 2..self.position);
                    }
                }
                [b'/', b'*', ..] => match self.rest()[2..].find("*/") {
                    Some(length) => self.position += length + 4,
                    None => return fault(self.offset(), "this comment is never closed"),
                },
                // The colour codes in a captured terminal session.
                [0x1b, b'[', code @ ..] => {
                    let length = code.iter().take_while(|c| b"0123456789;".contains(c)).count();
                    if code.get(length) != Some(&b'm') {
                        return Ok(Some('\x1b'));
                    }
                    self.position += length + 3;
                }
                _ => return Ok(self.rest().chars().next()),
            }
        }
    }

    /// The next token and its offset.
    pub(super) fn next(&mut self) -> Reading<(u32, Token<'s>)> {
        let after_last = self.offset();
        let Some(first) = self.upcoming()? else { return Ok((after_last, Token::End)) };
        let at = self.offset();
        let token = match first {
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | '|' | ';' => {
                Token::Punctuation(self.take(1).as_bytes()[0])
            }
            '0'..='9' => self.numeral().map_err(|cause| Fault::new(at, cause))?,
            '\'' | '"' => Token::Quoted(self.quoted(first).map_err(|cause| Fault::new(at, cause))?),
            '!' => Token::Atom(self.take(1)),
            _ if is_name_char(first) => {
                let name = self.take_while(is_name_char);
                let is_variable = first == '_' || first.is_uppercase();
                if is_variable { Token::Variable(name) } else { Token::Atom(name) }
            }
            _ if first.is_ascii() && is_symbol(&(first as u8)) => self.symbol(),
            _ => {
                let code = u32::from(first);
                return fault(at, format!("unexpected character {first:?} (U+{code:04X})"));
            }
        };
        Ok((at, token))
    }

    fn symbol(&mut self) -> Token<'s> {
        let rest = self.rest();
        let run = &rest[..rest.bytes().take(LONGEST_SYMBOL).take_while(is_symbol).count()];
        let ends_goal = |c: char| c.is_whitespace() || c.is_control() || c == '%';
        if run == "." && rest[1..].chars().next().is_none_or(ends_goal) {
            self.position += 1;
            return Token::FullStop;
        }
        // Prolog reads `#=-` as one unknown symbol. People mean two.
        let splits = |&length: &usize| {
            let (head, tail) = run.split_at(length);
            (operators::infix(head).is_some() || operators::prefix(head).is_some())
                && (matches!(tail, "" | "#" | "?" | "\\")
                    || tail.starts_with("#\\")
                    || tail.starts_with('-') && !run.ends_with('>') && head != ":")
        };
        Token::Atom(self.take((1..=run.len()).rfind(splits).unwrap_or(run.len())))
    }

    fn numeral(&mut self) -> Result<Token<'s>, &'static str> {
        let rest = self.rest().as_bytes();
        let digits_end =
            |start: usize| start + rest[start..].iter().take_while(|c| c.is_ascii_digit()).count();
        let whole = digits_end(0);
        let mut end = whole;
        if let [b'.', b'0'..=b'9', ..] = rest[end..] {
            end = digits_end(end + 1);
        }
        match rest[end..] {
            [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                end = digits_end(end + 2);
            }
            _ => {}
        }
        if end > whole || whole > 19 && self.rest()[..whole].parse::<u64>().is_err() {
            return Ok(Token::Numeral(self.take(end)));
        }
        self.number().map(Token::Magnitude)
    }

    fn number(&mut self) -> Result<u64, &'static str> {
        let radix = match self.rest().as_bytes() {
            [b'0', b'\'', ..] => return self.character_code(),
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => 16,
            [b'0', b'o', b'0'..=b'7', ..] => 8,
            [b'0', b'b', b'0' | b'1', ..] => 2,
            _ => 10,
        };
        self.position += if radix == 10 { 0 } else { 2 };
        let value = self.digits(radix)?;
        match self.rest().as_bytes() {
            [b'\'', digit, ..]
                if (2..=36).contains(&value) && char::from(*digit).is_digit(value as u32) =>
            {
                self.position += 1;
                self.digits(value as u32)
            }
            _ => Ok(value),
        }
    }

    fn digits(&mut self, radix: u32) -> Result<u64, &'static str> {
        let digit = |byte: &u8| char::from(*byte).to_digit(radix);
        let mut value = 0u64;
        loop {
            let rest = self.rest().as_bytes();
            let skip = usize::from(rest.first() == Some(&b'_'));
            let Some(next) = rest.get(skip).and_then(digit) else { return Ok(value) };
            let shifted = value.checked_mul(radix.into());
            value = shifted.and_then(|value| value.checked_add(next.into())).ok_or(TOO_LARGE)?;
            self.position += skip + 1;
        }
    }

    fn next_char(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.position += c.len_utf8())
    }

    fn character_code(&mut self) -> Result<u64, &'static str> {
        self.position += if self.rest().starts_with("0'''") { 3 } else { 2 };
        match self.next_char().ok_or("expected a character after 0'")? {
            '\\' => self.escape().map(u64::from),
            c => Ok(c.into()),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<Cow<'s, str>, &'static str> {
        self.position += 1;
        let mut text = Cow::Borrowed("");
        loop {
            text += self.take_while(|c| c != quote && c != '\\' && c != '\n');
            match self.next_char() {
                Some('\\') => text.to_mut().push(self.escape()?),
                Some(c) if c == quote && self.rest().starts_with(quote) => {
                    self.position += 1;
                    text.to_mut().push(quote);
                }
                Some(c) if c == quote => return Ok(text),
                _ => return Err("this quote is not closed on its line"),
            }
        }
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<char, &'static str> {
        const UNKNOWN: &str = "unknown escape sequence after a backslash";
        match self.next_char().ok_or(UNKNOWN)? {
            c @ ('\\' | '\'' | '"' | '`') => Ok(c),
            'n' => Ok('\n'),
            'r' => Ok('\r'),
            't' => Ok('\t'),
            's' => Ok(' '),
            'x' => {
                let code = u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16);
                self.position += usize::from(self.rest().starts_with('\\'));
                code.ok().and_then(char::from_u32).ok_or(UNKNOWN)
            }
            _ => Err(UNKNOWN),
        }
    }
}
