//! Adding up the logs of a count's shards.

use super::read::{Log, MAX_BYTES};
use super::record::Header;
use super::{Error, Result, Shard, version1};
use cp_core::Count;
use cp_formats::file;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What some logs come to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged {
    /// The count, since every unit is there.
    Total(Count),
    /// Some units are still to be counted.
    Incomplete(Gaps),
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
pub fn merge(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Merged> {
    let mut merger = Merger::default();
    for path in paths {
        let path = path.as_ref();
        let bytes = file::read(path, MAX_BYTES).map_err(Error::Refused)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let log = Log::of_file(path, text.as_bytes())?;
        merger.add(file::name(path), log).map_err(Error::Refused)?;
    }
    Ok(merger.finish())
}

#[derive(Default)]
struct Merger {
    /// The first log's header, which the others must match.
    header: Option<Header>,
    names: Vec<String>,
    shards: BTreeSet<Shard>,
    /// Each finished unit's count, and its log's place in `names`.
    done: BTreeMap<usize, (Count, usize)>,
}

impl Merger {
    fn add(&mut self, name: String, log: Log) -> Result<(), String> {
        let Some(header) = log.header else { return Ok(()) };
        let first = self.header.get_or_insert_with(|| header.clone());
        let difference = if first.model != header.model {
            let (one, other) = (first.about.escape_debug(), header.about.escape_debug());
            let (was, is) = (first.minizinc.as_deref(), header.minizinc.as_deref());
            let cause = match version1::upgrade(was, is) {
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
        for (unit, count) in log.done {
            let (known, source) =
                self.done.entry(unit).or_insert((count.clone(), self.names.len()));
            if *known != count {
                let other = &self.names[*source];
                return Err(format!(
                    "{other} and {name} disagree on unit {unit}: {known} and {count}"
                ));
            }
        }
        self.names.push(name);
        Ok(())
    }

    fn finish(self) -> Merged {
        let Some(Header { units, .. }) = self.header else {
            return Merged::Incomplete(Gaps::default());
        };
        if self.done.len() == units {
            return Merged::Total(self.done.into_values().map(|(count, _)| count).sum());
        }
        // Logs may share the units out in different ways. The finest leaves the least to redo.
        let of = self.shards.iter().map(|shard| shard.of).max().unwrap_or(1);
        let (unfinished, missing) = (1..=of)
            .filter(|&number| {
                Shard { number, of }.units(units).any(|u| !self.done.contains_key(&u))
            })
            .partition(|&number| self.shards.contains(&Shard { number, of }));
        Merged::Incomplete(Gaps {
            shards: of,
            missing,
            unfinished,
            units,
            units_done: self.done.len(),
        })
    }
}
