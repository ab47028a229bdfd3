//! What each declared name stands for.
//!
//! Looking names up is most of the work of reading a large file, and its cost is cache misses. So
//! MiniZinc's numbered names index an array, and short names are compared without going back to
//! the text.

use super::value::Value;

/// A declaration takes more text than this, so a file of dense numbers stays within the array.
const BYTES_PER_NUMBER: usize = 12;

pub(super) struct Symbols<'t> {
    numbered: Vec<Option<Value>>,
    number_limit: usize,
    short: foldhash::HashMap<[u8; 16], Value>,
    long: foldhash::HashMap<&'t str, Value>,
}

enum Key {
    Number(usize),
    Short([u8; 16]),
    Long,
}

impl<'t> Symbols<'t> {
    pub(super) fn for_text(text: &str) -> Self {
        Self {
            numbered: Vec::new(),
            number_limit: text.len() / BYTES_PER_NUMBER,
            short: foldhash::HashMap::default(),
            long: foldhash::HashMap::default(),
        }
    }

    #[inline]
    fn key(&self, name: &str) -> Key {
        if let Some(number) = number(name).filter(|&number| number < self.number_limit) {
            return Key::Number(number);
        }
        // No name holds a zero byte, so the padding is unambiguous.
        let mut short = [0; 16];
        let Some(start) = short.get_mut(..name.len()) else { return Key::Long };
        start.copy_from_slice(name.as_bytes());
        Key::Short(short)
    }

    #[inline]
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        match self.key(name) {
            Key::Number(number) => self.numbered.get(number)?.as_ref(),
            Key::Short(short) => self.short.get(&short),
            Key::Long => self.long.get(name),
        }
    }

    /// Gives what the name stood for before, if anything.
    pub(super) fn insert(&mut self, name: &'t str, value: Value) -> Option<Value> {
        match self.key(name) {
            Key::Number(number) => {
                if self.numbered.len() <= number {
                    self.numbered.resize(number + 1, None);
                }
                self.numbered[number].replace(value)
            }
            Key::Short(short) => self.short.insert(short, value),
            Key::Long => self.long.insert(name, value),
        }
    }
}

/// The 7 of `X_INTRODUCED_7_`. With a leading zero it would be another name.
#[inline]
fn number(name: &str) -> Option<usize> {
    let digits = name.strip_prefix("X_INTRODUCED_")?.strip_suffix('_')?;
    if digits.len() > 1 && digits.starts_with('0') { None } else { digits.parse().ok() }
}
