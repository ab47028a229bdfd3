//! From the bytes of a file, however it was saved, to plain text.

use crate::ReadError;
use std::borrow::Cow;

/// What Windows-1252 has at 0x80 to 0x9F. Elsewhere it agrees with Latin-1.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

/// The text of a file, with every line ending in `\n`.
///
/// It takes UTF-8 and UTF-16, with or without a byte-order mark; CR, CRLF and LF; and a final
/// Ctrl-Z. Bytes that are no UTF-8 are read as Latin-1 (Windows-1252). Binary files are refused.
///
/// ```
/// assert_eq!(cp_formats::decode(b"\xEF\xBB\xBF1 0\r\n")?, "1 0\n");
/// # Ok::<(), cp_formats::ReadError>(())
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let text = match bytes {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            return Err(ReadError::new(1, 1, "this is a compressed file, not text: unpack it"));
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(ReadError::new(1, 1, "this file is in UTF-32: save it as UTF-8"));
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, _, 0, ..] | [1..=0x7f, 0] => {
            utf16(bytes, u16::from_le_bytes)?.into()
        }
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, ..] | [0, 1..=0x7f] => {
            utf16(bytes, u16::from_be_bytes)?.into()
        }
        _ => utf8(bytes),
    };
    let text = unix_lines(match text {
        Cow::Borrowed(text) => trimmed(text).into(),
        Cow::Owned(text) => trimmed(&text).to_owned().into(),
    });
    match text.find('\0') {
        Some(at) => Err(ReadError::at(&text, at, "there is a NUL byte: this is not a text file")),
        None => Ok(text),
    }
}

fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches('\x1a')
}

fn utf8(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| match byte {
            0x80..=0x9f => WINDOWS_1252[usize::from(byte - 0x80)],
            _ => char::from(byte),
        }));
    }
    text.into()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, ReadError> {
    let (units, rest) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    let fault = |text: &str, cause| {
        let text = unix_lines(trimmed(text).into());
        ReadError::at(&text, text.len(), cause)
    };
    for decoded in char::decode_utf16(units.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| fault(&text, "this is not valid UTF-16"))?);
    }
    if !rest.is_empty() {
        return Err(fault(&text, "this UTF-16 file ends in the middle of a character"));
    }
    Ok(text)
}

fn unix_lines(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.as_bytes().contains(&b'\r') {
        return text;
    }
    // CR CR LF is what writing CRLF in Windows' text mode leaves.
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "% café\n1 0\n\n0 1\n";
        for newline in ["\n", "\r\n", "\r", "\r\r\n"] {
            for mark in ["", "\u{feff}"] {
                let text = format!("{mark}{}", clean.replace('\n', newline));
                let little: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
                let big: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
                for bytes in [text.as_bytes(), &little, &big] {
                    assert_eq!(decode(bytes).unwrap(), clean);
                }
            }
        }
        assert_eq!(decode(b"caf\xe9 \x93a\x94\n\x1a").unwrap(), "café “a”\n");
    }

    #[test]
    fn clean_text_is_not_copied() {
        assert!(matches!(decode(b"\xEF\xBB\xBFX in 1..3.\n"), Ok(Cow::Borrowed("X in 1..3.\n"))));
    }

    #[test]
    fn what_is_no_text_is_refused_with_its_line() {
        assert_eq!(decode(b"ab\ncd\0").unwrap_err().line(), 2);
        assert_eq!(decode(b"\xff\xfea\0\r\0b").unwrap_err().line(), 2);
        assert!(decode(b"\xff\xfe\x00\xd8a\0").is_err());
        assert!(decode(b"\x1f\x8b\x08").unwrap_err().cause().contains("compressed"));
    }
}
