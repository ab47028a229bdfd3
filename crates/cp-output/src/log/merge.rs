//! Adding up the logs of a count's shards.

use super::read::Log;
use super::record::{Header, Unit};
use super::{Error, MAX_BYTES, Result, Shard, identity, residues, version1};
use cp_core::{Cancel, Count, Fraction};
use cp_formats::file;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What some logs come to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merged {
    /// The count or the total weight, if every unit is there.
    pub total: Result<Fraction, Gaps>,
    /// What the user should know about that total.
    pub warnings: Vec<String>,
}

/// The shards, by number, that hold the units still to be counted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gaps {
    /// How many shards there are, or 0 if no log says.
    pub shards: usize,
    /// Those with no log, or with one that is empty.
    pub missing: Vec<usize>,
    /// Those whose log lacks some of its units.
    pub unfinished: Vec<usize>,
    /// How many units all the shards have.
    pub units: usize,
    /// How many of them are counted.
    pub units_done: usize,
}

/// Adds up the logs of one count. They may overlap, and may still be growing.
///
/// It needs no model. But releases 0.1 and 0.2 miscounted some MiniZinc models, so the model of
/// such a log is checked if its files are at hand. `cancel` stops that.
pub fn merge(paths: impl IntoIterator<Item: AsRef<Path>>, cancel: &Cancel) -> Result<Merged> {
    let (mut merger, mut oldest) = (Merger::default(), None);
    for path in paths {
        let path = path.as_ref();
        let bytes = file::read(path, MAX_BYTES).map_err(Error::Refused)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let log = Log::of_file(path, text.as_bytes())?;
        if let Some(header) = log.header.as_ref().filter(|header| header.version == 1) {
            oldest.get_or_insert((path.to_owned(), header.clone()));
        }
        merger.add(file::name(path), log).map_err(Error::Refused)?;
    }
    let total = merger.finish().map_err(Error::Refused)?;
    let warning = match oldest {
        Some((path, header)) if total.is_ok() => {
            version1::check_named_model(&path, &header, cancel)?
        }
        _ => None,
    };
    Ok(Merged { total, warnings: warning.into_iter().collect() })
}

#[derive(Default)]
struct Merger {
    /// The first log's header, which the others must match.
    header: Option<Header>,
    names: Vec<String>,
    shards: BTreeSet<Shard>,
    /// Each finished unit, its count, and its log's place in `names`.
    done: BTreeMap<usize, (Unit, Count, usize)>,
}

impl Merger {
    fn add(&mut self, name: String, log: Log) -> Result<(), String> {
        let Some(header) = &log.header else { return Ok(()) };
        let first = self.header.get_or_insert_with(|| header.clone());
        let difference =
            if (&first.model, &first.denominator) != (&header.model, &header.denominator) {
                let (one, other) = (first.about.escape_debug(), header.about.escape_debug());
                let (was, is) = (first.minizinc.as_deref(), header.minizinc.as_deref());
                let cause = match identity::upgrade(was, is) {
                    Some(upgrade) => format!("; {upgrade}"),
                    None if was != is && first.about == header.about => {
                        "; begin every shard with the same release".into()
                    }
                    None => String::new(),
                };
                Some(format!("they are logs of different models, {one} and {other}{cause}"))
            } else if first.optimal != header.optimal {
                Some("only one was counted with --optimal".into())
            } else if (&first.plan, first.units) != (&header.plan, header.units) {
                Some(
                    "they split the model into different units; begin every shard with the same \
                 release, and with `--without symmetry` for all or for none"
                        .into(),
                )
            } else {
                None
            };
        if let Some(difference) = difference {
            return Err(format!(
                "{} and {name} do not belong together: {difference}",
                self.names[0]
            ));
        }
        self.shards.insert(header.shard);
        for (own, count) in log.finished() {
            let unit = own.unit;
            let (_, known, source) = self
                .done
                .entry(unit)
                .or_insert_with(|| (own.clone(), count.clone(), self.names.len()));
            if known != count {
                let other = &self.names[*source];
                return Err(format!(
                    "{other} and {name} disagree on unit {unit}: {known} and {count}"
                ));
            }
        }
        self.names.push(name);
        Ok(())
    }

    fn finish(self) -> Result<Result<Fraction, Gaps>, String> {
        let Some(Header { units, denominator, .. }) = self.header else {
            return Ok(Err(Gaps::default()));
        };
        if self.done.len() == units {
            let sum = residues::total(self.done.values().map(|own| (&own.0, &own.1)))?;
            return Ok(Ok(Fraction::new(sum, denominator)));
        }
        // Logs may share the units out in different ways. The finest leaves the least to redo.
        let of = self.shards.iter().map(|shard| shard.of).max().unwrap_or(1);
        let (unfinished, missing) = (1..=of)
            .filter(|&number| {
                Shard { number, of }.units(units).any(|u| !self.done.contains_key(&u))
            })
            .partition(|&number| self.shards.contains(&Shard { number, of }));
        Ok(Err(Gaps { shards: of, missing, unfinished, units, units_done: self.done.len() }))
    }
}
