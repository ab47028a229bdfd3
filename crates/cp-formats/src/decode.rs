//! From the bytes of a file, however it was saved, to plain text.

use crate::ReadError;
use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::borrow::Cow;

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
    let (text, is_malformed) = match bytes {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            return Err(ReadError::new(1, 1, "this is a compressed file, not text: unpack it"));
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(ReadError::new(1, 1, "this file is in UTF-32: save it as UTF-8"));
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, _, 0, ..] | [1..=0x7f, 0] => {
            UTF_16LE.decode_without_bom_handling(bytes)
        }
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, ..] | [0, 1..=0x7f] => {
            UTF_16BE.decode_without_bom_handling(bytes)
        }
        _ => (bytes.utf8_chunks().map(chunk_text).fold(Cow::default(), |a, b| a + b), false),
    };
    let text = unix_lines(match text {
        Cow::Borrowed(text) => trimmed(text).into(),
        Cow::Owned(text) => trimmed(&text).to_owned().into(),
    });
    match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        Some(at) => Err(ReadError::at(&text, at, "this is not valid UTF-16, or is cut short")),
        None => match text.find('\0') {
            Some(at) => {
                Err(ReadError::at(&text, at, "there is a NUL byte: this is not a text file"))
            }
            None => Ok(text),
        },
    }
}

fn chunk_text(chunk: std::str::Utf8Chunk<'_>) -> Cow<'_, str> {
    Cow::from(chunk.valid()) + WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0
}

fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches('\x1a')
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
        assert_eq!(decode(b"K\xf6ln K\xc3\xb6ln \x81").unwrap(), "Köln Köln \u{81}");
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
