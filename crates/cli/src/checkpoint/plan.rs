//! Between a model and its log: the fingerprint, and units spelled out by variable name.

use super::record::{FORMAT, Header, Restriction, Unit, VERSION};
use super::{Shard, origin};
use crate::failure::{Failure, Result};
use crate::minizinc::{self, Flattening};
use cp_core::{Domain, Model, Var, WorkUnit};
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::collections::HashMap;

/// The SHA-256 of the model's text, which no release changes, less the comment lines that cannot
/// change a count: symmetries, search options and redundant bounds.
pub(super) fn fingerprint(model: &Model) -> String {
    let mut hash = Sha256::new();
    let text = model.to_string();
    let is_objective =
        |line: &str| line.starts_with("%! minimize(") || line.starts_with("%! maximize(");
    for line in text.split_inclusive('\n') {
        if !line.starts_with('%') || is_objective(line) {
            hash.update(line);
        }
    }
    format!("{:x}", hash.finalize())
}

/// The variables that a unit may restrict. A counted auxiliary is known by its place: `#3`.
fn names(model: &Model) -> impl Iterator<Item = (Var, Cow<'_, str>)> {
    let named = model.variables().filter_map(|var| Some((var, model.name(var)?.into())));
    let counted = model.counted().into_iter().zip(1_usize..);
    let unnamed = counted.filter(|&(var, _)| model.name(var).is_none());
    named.chain(unnamed.map(|(var, place)| (var, format!("#{place}").into())))
}

/// What a log is to count.
pub(crate) struct Job<'a> {
    pub(crate) model: &'a Model,
    pub(crate) about: &'a str,
    /// How the model was flattened, if it is in MiniZinc.
    pub(crate) flattening: Option<Flattening>,
    pub(crate) optimal: bool,
    pub(crate) shard: Shard,
}

impl Job<'_> {
    /// The opening of a new log, given the units of all the shards.
    pub(super) fn spell(&self, model: String, all: &[WorkUnit]) -> Result<(Header, Vec<Unit>)> {
        let names: HashMap<_, _> = names(self.model).map(|(var, name)| (var.id(), name)).collect();
        let spell = |(var, domain): &(Var, Domain)| -> Result<Restriction> {
            let name = names.get(&var.id()).ok_or_else(|| {
                Failure::Other("a work unit restricts a variable that has no name".into())
            })?;
            Ok((name.to_string(), domain.ranges().map(|range| range.into_inner()).collect()))
        };
        let mut digest = Sha256::new_with_prefix(format!("{model} {}", self.optimal));
        let mut own = self.shard.units(all.len()).peekable();
        let mut units = Vec::new();
        for (index, unit) in all.iter().enumerate() {
            let unit = Unit {
                unit: index,
                weight: unit.weight().clone(),
                restrictions: unit.restrictions().iter().map(spell).collect::<Result<_>>()?,
                plan: String::new(),
            };
            digest.update(serde_json::to_vec(&unit).expect("a unit is plain data"));
            if own.next_if_eq(&index).is_some() {
                units.push(unit);
            }
        }
        let plan = format!("{:.16x}", digest.finalize());
        units.iter_mut().for_each(|unit| unit.plan.clone_from(&plan));
        let header = Header {
            format: FORMAT.into(),
            version: VERSION,
            about: self.about.into(),
            model,
            minizinc: self.minizinc(),
            optimal: self.optimal,
            shard: self.shard,
            units: all.len(),
            plan,
        };
        Ok((header, units))
    }

    fn minizinc(&self) -> Option<String> {
        (self.flattening == Some(Flattening::Current)).then(minizinc::version)
    }

    /// Why a log with this header is not this job's, if it is not.
    pub(super) fn mismatch(&self, fingerprint: &str, header: &Header) -> Option<String> {
        if header.model != fingerprint {
            let (about, is_namesake) = (header.about.escape_debug(), header.about == self.about);
            let changed = if is_namesake { " has changed since it was begun" } else { "" };
            let cause =
                match origin::upgrade(header.minizinc.as_deref(), self.minizinc().as_deref()) {
                    Some(upgrade) => {
                        format!(", or else {upgrade}: finish it with the earlier MiniZinc")
                    }
                    None if is_namesake && self.flattening == Some(Flattening::Released) => {
                        ", or else MiniZinc has been upgraded or flattens it differently each time"
                            .into()
                    }
                    None => String::new(),
                };
            Some(format!("is the log of another model: {about}{changed}{cause}"))
        } else if header.optimal != self.optimal {
            let with = if header.optimal { "with" } else { "without" };
            Some(format!("is the log of a count {with} --optimal"))
        } else if header.shard != self.shard {
            Some(format!("is the log of shard {}, not of shard {}", header.shard, self.shard))
        } else {
            None
        }
    }

    /// A log's units, for the solver. The error is a name that the model lacks.
    pub(super) fn resolve<'u>(&self, units: &[&'u Unit]) -> Result<Vec<WorkUnit>, &'u str> {
        let vars: HashMap<_, _> = names(self.model).map(|(var, name)| (name, var)).collect();
        let resolve = |(name, ranges): &'u Restriction| -> Result<_, &'u str> {
            let var = *vars.get(name.as_str()).ok_or(name.as_str())?;
            Ok((var, Domain::from_ranges(ranges.iter().map(|&(lo, hi)| lo..=hi))))
        };
        let units = units.iter().map(|&unit| {
            let restrictions = unit.restrictions.iter().map(resolve).collect::<Result<_, _>>()?;
            Ok(WorkUnit::new(restrictions, unit.weight.clone()))
        });
        units.collect()
    }
}
