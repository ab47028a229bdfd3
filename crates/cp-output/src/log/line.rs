//! One line of a log: a JSON object whose last member is a checksum of the text before it.

use serde::Serialize;

const SEAL: &str = r#","crc":""#;
/// The seal, eight hexadecimal digits, a quote and a brace.
const SEAL_LENGTH: usize = SEAL.len() + 10;

fn ending(body: &[u8]) -> String {
    format!("{SEAL}{:08x}\"}}", crc32fast::hash(body))
}

/// The record as a line, with its checksum and its newline.
pub(super) fn seal(record: &impl Serialize) -> String {
    let mut line = serde_json::to_string(record).expect("records are plain data");
    line.pop();
    line += &ending(line.as_bytes());
    line + "\n"
}

fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    line.split_at_checked(line.len().checked_sub(SEAL_LENGTH)?)
}

/// Whether the line was written to its end, rightly or not.
pub(super) fn is_whole(line: &[u8]) -> bool {
    split(line).is_some_and(|(_, end)| end.starts_with(SEAL.as_bytes()))
}

/// Whether the line is as it was written.
pub(super) fn is_intact(line: &[u8]) -> bool {
    split(line).is_some_and(|(body, end)| end == ending(body).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_is_the_crc_32_of_what_precedes_it() {
        // From Python: zlib.crc32(b'{"done":1').
        assert_eq!(seal(&serde_json::json!({"done": 1})), "{\"done\":1,\"crc\":\"ccb37b24\"}\n");
    }

    #[test]
    fn no_flipped_bit_and_no_cut_goes_unnoticed() {
        let line = seal(&serde_json::json!({"done": 1, "count": "92"})).trim_end().to_owned();
        assert!(is_intact(line.as_bytes()));
        for at in 0..line.len() {
            assert!(!is_whole(&line.as_bytes()[..at]));
            for bit in 0..8 {
                let mut changed = line.clone().into_bytes();
                changed[at] ^= 1 << bit;
                assert!(!is_intact(&changed));
            }
        }
    }
}
