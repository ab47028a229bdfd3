//! What the lines of a log say. Later releases must go on reading all of it.

use super::Shard;
use cp_core::Count;
use serde::{Deserialize, Serialize};

pub(super) const FORMAT: &str = "tallyfd-log";
pub(super) const VERSION: u64 = 2;

/// How the first line of every version starts.
pub(super) const OPENING: &str = r#"{"format":"tallyfd-log","version":"#;

/// The first line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) format: String,
    pub(super) version: u64,
    /// The model as the command named it, for people to read.
    pub(super) about: String,
    /// The fingerprint of the model.
    pub(super) model: String,
    /// The digest of the model's [inputs](super::Inputs), if they are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) inputs: Option<String>,
    /// The release that began the log, by which a later one can tell if it had a fault.
    #[serde(default)]
    pub(super) release: Option<String>,
    /// The version of the interpreter that ran the model's program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) interpreter: Option<String>,
    /// The version of the MiniZinc that flattened the model. Release 0.1 left it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) minizinc: Option<String>,
    pub(super) optimal: bool,
    /// What the sum of all the units' counts is divided by.
    #[serde(with = "decimal", default = "one")]
    pub(super) denominator: Count,
    pub(super) shard: Shard,
    /// How many [`Text`] lines follow. Version 1 has none.
    #[serde(default)]
    pub(super) texts: usize,
    /// How many units all the shards have together.
    pub(super) units: usize,
    /// A digest of the model and all its units. Every line has it, so that none can stray.
    pub(super) plan: String,
}

fn one() -> Count {
    Count::ONE
}

/// The model, or one of its alternatives, as `show` prints it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Text {
    pub(super) text: String,
    pub(super) plan: String,
}

/// A variable's name, and the ranges of values that a unit leaves it.
pub(super) type Restriction = (String, Vec<(i64, i64)>);

/// A unit of this log's shard. These lines follow the texts, in order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) unit: usize,
    #[serde(with = "decimal")]
    pub(super) weight: Count,
    #[serde(rename = "where")]
    pub(super) restrictions: Vec<Restriction>,
    /// If given, its count is a residue, and the other units of its [part](Self::part) have the others.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "modulus")]
    pub(super) modulus: Option<Count>,
    pub(super) plan: String,
}

impl Unit {
    /// The solutions that it counts, and how often.
    pub(super) fn part(&self) -> (&[Restriction], &Count) {
        (&self.restrictions, &self.weight)
    }
}

/// A finished unit. Its count includes its weight.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Done {
    pub(super) done: usize,
    #[serde(with = "decimal")]
    pub(super) count: Count,
    pub(super) plan: String,
}

mod modulus {
    use cp_core::Count;
    use serde::{Deserializer, Serialize, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(own: &Option<Count>, out: S) -> Result<S::Ok, S::Error> {
        own.as_ref().map(Count::to_string).serialize(out)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        source: D,
    ) -> Result<Option<Count>, D::Error> {
        let own = super::decimal::deserialize(source)?;
        if own > 1 { Ok(Some(own)) } else { Err(D::Error::custom("a modulus must be at least 2")) }
    }
}

/// Counts are strings, because most JSON readers round large numbers.
mod decimal {
    use cp_core::Count;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(count: &Count, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(count)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Count, D::Error> {
        String::deserialize(source)?.parse().map_err(D::Error::custom)
    }
}
