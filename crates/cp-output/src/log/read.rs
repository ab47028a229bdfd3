//! Reading a log: what it holds, and how much of it a crash has torn.

use super::record::{Done, FORMAT, Header, OPENING, Text, Unit, VERSION};
use super::{Error, line};
use cp_core::Count;
use encoding_rs::Encoding;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Far longer than any header.
const OPENING_BYTES: u64 = 1 << 16;

const NO_LOG: &str = "this is not a tallyfd log";
const REWRITTEN: &str = "the log is corrupt, or another program has laid out its JSON anew";

#[derive(Debug, Default)]
pub(super) struct Log {
    /// `None` if the file is empty, or ends within its first line.
    pub(super) header: Option<Header>,
    pub(super) texts: Vec<String>,
    pub(super) units: Vec<Unit>,
    /// The count of each finished unit, by index.
    pub(super) done: BTreeMap<usize, Count>,
    /// How many bytes precede the torn line at the end: all of them if there is none.
    pub(super) sound_length: usize,
}

/// Why a log is refused.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Fault {
    pub(super) line: usize,
    pub(super) cause: String,
}

/// Whether a line ends at this byte. Logs that were copied between systems may have any ending.
fn ends_line(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
}

fn parse<T: DeserializeOwned>(text: &[u8], expected: &str) -> Result<T, String> {
    if !line::is_intact(text) {
        return Err("the line is corrupt: it does not match its checksum".into());
    }
    serde_json::from_slice(text).map_err(|error| {
        let error = error.to_string();
        format!("expected {expected}: {}", error.split(" at line ").next().unwrap_or(&error))
    })
}

fn parse_header(text: &[u8]) -> Result<Header, String> {
    let Some(rest) = text.strip_prefix(OPENING.as_bytes()) else {
        let named = text.windows(FORMAT.len()).any(|word| word == FORMAT.as_bytes());
        return Err(if named { REWRITTEN } else { NO_LOG }.into());
    };
    let digits = rest.iter().take(9).take_while(|byte| byte.is_ascii_digit());
    let version = digits.fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
    if version > VERSION {
        return Err(format!(
            "the log has format version {version}, and this release reads up to {VERSION}: \
             use a newer tallyfd"
        ));
    }
    let header: Header = parse(text, "a header")?;
    if header.denominator.is_zero() {
        return Err("the denominator is 0".into());
    }
    Ok(header)
}

impl Log {
    /// The log in `bytes`, which came from `path`.
    pub(super) fn of_file(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        Self::read(bytes).map_err(|Fault { line, cause }| {
            Error::Refused(format!("{}:{line}: {cause}", cp_formats::file::name(path)))
        })
    }

    /// The header alone. Whatever is wrong with the file is reported when it is read in earnest.
    pub(super) fn header_of(path: &Path) -> Option<Header> {
        if !path.is_file() {
            return None;
        }
        let mut opening = Vec::new();
        File::open(path).ok()?.take(OPENING_BYTES).read_to_end(&mut opening).ok()?;
        let mut lines = opening.split(|byte| b"\r\n".contains(byte));
        lines.find_map(|line| Self::read(line).ok()?.header)
    }

    pub(super) fn read(bytes: &[u8]) -> Result<Self, Fault> {
        let mut log = Self::default();
        let mut start = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
        for number in 1.. {
            let end = (start..bytes.len()).find(|&at| ends_line(bytes, at));
            let mut text = &bytes[start..end.unwrap_or(bytes.len())];
            if end.is_none() {
                // After a power cut, a file may end in zeros where its data was not yet stored.
                let stored = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                text = &text[..stored];
                if log.header.is_none() && stored == 0 && start < bytes.len() {
                    return Err(Fault { line: number, cause: NO_LOG.into() });
                }
                if log.is_torn(text.trim_ascii()) {
                    log.sound_length = start;
                    break;
                }
            }
            log.add(text.trim_ascii()).map_err(|cause| Fault { line: number, cause })?;
            log.sound_length = start + text.len();
            let Some(end) = end else { break };
            start = end + 1;
        }
        Ok(log)
    }

    /// Whether a last line, which has no line ending, is a write that was cut short.
    fn is_torn(&self, text: &[u8]) -> bool {
        if self.header.is_some() {
            return !line::is_whole(text);
        }
        // The whole file will be replaced, so it must be nothing but the start of a header.
        let opens = text.iter().zip(OPENING.as_bytes()).all(|(a, b)| a == b);
        opens && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_err_and(|e| e.is_eof())
    }

    fn add(&mut self, text: &[u8]) -> Result<(), String> {
        if text.is_empty() {
            return Ok(());
        }
        let Some(header) = &self.header else {
            self.header = Some(parse_header(text)?);
            return Ok(());
        };
        if text.starts_with(OPENING.as_bytes()) {
            return Err("a second log starts here: keep each log in a file of its own".into());
        }
        let same_plan = |plan: &str| {
            if plan == header.plan { Ok(()) } else { Err("the line belongs to another log") }
        };
        if self.texts.len() < header.texts {
            let Text { text, plan } = parse(text, "the model's text")?;
            same_plan(&plan)?;
            self.texts.push(text);
            return Ok(());
        }
        if let Some(next) = header.shard.units(header.units).nth(self.units.len()) {
            let unit: Unit = parse(text, &format!("unit {next}"))?;
            same_plan(&unit.plan)?;
            if unit.unit != next {
                return Err(format!("expected unit {next}, but this is unit {}", unit.unit));
            }
            self.units.push(unit);
            return Ok(());
        }
        let Done { done: index, count, plan } = parse(text, "a finished unit")?;
        same_plan(&plan)?;
        if self.units.binary_search_by_key(&index, |unit| unit.unit).is_err() {
            return Err(format!("unit {index} is not in this log's shard, {}", header.shard));
        }
        match self.done.entry(index).or_insert_with(|| count.clone()) {
            earlier if *earlier == count => Ok(()),
            earlier => {
                Err(format!("unit {index} has two counts that disagree: {earlier} and {count}"))
            }
        }
    }

    /// Its finished units, with their counts.
    pub(super) fn finished(&self) -> impl Iterator<Item = (&Unit, &Count)> {
        self.units.iter().filter_map(|unit| Some((unit, self.done.get(&unit.unit)?)))
    }

    /// The header, if it and all its texts and units were written.
    pub(super) fn planned(&self) -> Option<&Header> {
        self.header.as_ref().filter(|header| {
            header.texts == self.texts.len()
                && header.shard.units(header.units).len() == self.units.len()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn done(index: usize, count: u32, plan: &str) -> String {
        line::seal(&Done { done: index, count: count.into(), plan: plan.into() })
    }

    /// Shard 2/2 of five units: a header, a text, units 1 and 3, and their counts, 10 and 7.
    fn sample() -> String {
        let mut text = line::seal(&Header {
            format: FORMAT.into(),
            version: VERSION,
            about: "süß \"x\".pl".into(),
            model: "00".into(),
            inputs: None,
            release: None,
            interpreter: None,
            minizinc: None,
            denominator: Count::ONE,
            texts: 1,
            optimal: false,
            shard: "2/2".parse().unwrap(),
            units: 5,
            plan: "p".into(),
        });
        text += &line::seal(&Text { text: "X in -1..3.\n".into(), plan: "p".into() });
        for unit in [1, 3] {
            let restrictions = vec![("X".into(), vec![(-1, unit as i64)])];
            text += &line::seal(&Unit {
                unit,
                weight: Count::ONE,
                restrictions,
                modulus: None,
                plan: "p".into(),
            });
        }
        text + &done(3, 7, "p") + &done(1, 10, "p")
    }

    fn total(text: impl AsRef<[u8]>) -> Count {
        Log::read(text.as_ref()).unwrap().done.into_values().sum()
    }

    fn fault(text: impl AsRef<[u8]>) -> String {
        let Fault { line, cause } = Log::read(text.as_ref()).unwrap_err();
        format!("{line}: {cause}")
    }

    #[test]
    fn a_log_cut_anywhere_keeps_its_whole_lines() {
        let text = sample().into_bytes();
        for cut in 1..=text.len() {
            let ends = (0..text.len()).filter(|&at| text[at] == b'\n' && at <= cut);
            let ends: Vec<_> = ends.collect();
            for zeros in [0, 100] {
                let log = Log::read(&[&text[..cut], &vec![0; zeros]].concat()).unwrap();
                assert_eq!(log.planned().is_some(), ends.len() >= 4);
                assert_eq!(log.done.len(), ends.len().saturating_sub(4));
                assert_eq!(log.sound_length, ends.last().map_or(0, |end| cut.min(end + 1)));
            }
        }
    }

    #[test]
    fn a_changed_byte_is_refused_or_loses_only_the_last_line() {
        let text = sample().into_bytes();
        let mut rng = fastrand::Rng::with_seed(1);
        for at in 0..text.len() {
            for _ in 0..8 {
                let mut changed = text.clone();
                changed[at] ^= rng.u8(1..);
                let harmless = text[at] == b'\n' && changed[at] == b'\r';
                if let Ok(log) = Log::read(&changed) {
                    assert!(harmless || at == text.len() - 1, "byte {at} went unnoticed");
                    assert_eq!(log.done[&3], 7);
                }
            }
        }
    }

    #[test]
    fn copies_from_other_systems_read_alike() {
        let text = sample();
        for ending in ["\r\n", "\r", "\n\n", " \t\n"] {
            assert_eq!(total(text.replace('\n', ending)), 17);
        }
        assert_eq!(total(format!("\u{feff}{text}")), 17);
    }

    #[test]
    fn a_repeated_unit_counts_once_unless_it_disagrees() {
        assert_eq!(total(sample() + &done(3, 7, "p")), 17);
        assert_eq!(
            fault(sample() + &done(3, 8, "p")),
            "7: unit 3 has two counts that disagree: 7 and 8"
        );
    }

    #[test]
    fn stray_and_lost_lines_are_refused() {
        assert_eq!(fault(sample() + &done(3, 7, "q")), "7: the line belongs to another log");
        assert_eq!(fault(sample() + &done(2, 7, "p")), "7: unit 2 is not in this log's shard, 2/2");
        assert!(fault(sample().repeat(2)).starts_with("7: a second log"));
        let text = sample();
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        lines.remove(2);
        assert_eq!(fault(lines.concat()), "3: expected unit 1, but this is unit 3");
        lines.remove(1);
        assert!(fault(lines.concat()).starts_with("2: expected the model's text"));
    }

    #[test]
    fn other_files_are_never_taken_for_a_torn_header() {
        for text in ["hello", "hello\n", "{}", "{\"form\":1", "\0\0\0\0", "\n4\n"] {
            assert!(fault(text).ends_with(NO_LOG), "{text:?}");
        }
        assert!(fault(sample().replace("\":", "\": ")).ends_with(REWRITTEN));
        assert!(fault(sample().replace('\n', " ")).contains("corrupt"));
        assert!(fault(sample().replace("\"version\":2", "\"version\":3")).contains("newer"));
    }
}
