//! Between a model and its log: the header, and units spelled out by variable name.

use super::read::Log;
use super::record::{FORMAT, Header, Restriction, Unit, VERSION};
use super::{Checkpoint, Error, Inputs, RELEASE, Result, identity, residues};
use cp_core::{Count, Domain, Fraction, Model, Solver, Var, WorkUnit};
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::collections::HashMap;

/// In a sum, each unit's first restriction is this, to the number of its alternative.
const ALTERNATIVE: &str = "#alternative";
/// With more alternatives than this, each is one unit.
const MOST_DIVIDED: usize = 64;

/// A unit, the place of its alternative, and its modulus if it is for a residue.
#[derive(Clone)]
pub(super) struct Placed {
    pub(super) alternative: usize,
    pub(super) unit: WorkUnit,
    modulus: Option<Count>,
}

/// The variables that a unit may restrict. A counted auxiliary is known by its place: `#3`.
fn names(model: &Model) -> impl Iterator<Item = (Var, Cow<'_, str>)> {
    let named = model.variables().filter_map(|var| Some((var, model.name(var)?.into())));
    let counted = model.counted().into_iter().zip(1_usize..);
    let unnamed = counted.filter(|&(var, _)| model.name(var).is_none());
    named.chain(unnamed.map(|(var, place)| (var, format!("#{place}").into())))
}

/// What a log is to count.
pub(super) struct Job<'a> {
    pub(super) checkpoint: &'a Checkpoint,
    /// The solvers whose counts are added up.
    pub(super) alternatives: Vec<&'a Solver<'a>>,
    /// Their models, printed.
    pub(super) texts: Vec<String>,
    pub(super) fingerprint: String,
    /// It makes the weight of every solution an integer, in each alternative.
    pub(super) denominator: Count,
}

impl<'a> Job<'a> {
    pub(super) fn new(checkpoint: &'a Checkpoint, alternatives: Vec<&'a Solver<'a>>) -> Self {
        let texts: Vec<_> = alternatives.iter().map(|each| each.model().to_string()).collect();
        let denominators = alternatives.iter().map(|each| each.model().weight_denominator());
        let least_multiple = |all: Count, own| Fraction::new(&all, own).denominator() * all;
        let denominator = denominators.fold(Count::ONE, least_multiple);
        Self {
            checkpoint,
            alternatives,
            denominator,
            fingerprint: identity::fingerprint(&texts),
            texts,
        }
    }

    fn minizinc(&self) -> Option<String> {
        self.checkpoint.minizinc.as_ref().map(|_| cp_formats::minizinc::version())
    }

    fn is_optimal(&self) -> bool {
        self.alternatives.iter().any(|solver| solver.is_optimal())
    }

    /// What an alternative's counts are multiplied by, to be over the denominator of all.
    pub(super) fn scale(&self, place: usize) -> Count {
        let own = self.alternatives[place].model().weight_denominator();
        Fraction::new(&self.denominator, own).numerator()
    }

    /// The units of all the shards.
    pub(super) fn work_units(&self) -> Result<Vec<Placed>> {
        let mut all = Vec::new();
        for (place, alternative) in self.alternatives.iter().enumerate() {
            let units = match self.alternatives.len() {
                ..=MOST_DIVIDED => alternative.work_units()?,
                _ => vec![WorkUnit::new(Vec::new(), Count::ONE)],
            };
            for unit in units {
                let (bits, scale) =
                    (unit.most_bits(), self.scale(place).to_bytes_le().len() as u64 * 8);
                let placed = |modulus| Placed { alternative: place, unit: unit.clone(), modulus };
                match bits {
                    Some(bits) => {
                        all.extend(residues::moduli(bits + scale).into_iter().map(Some).map(placed))
                    }
                    None => all.push(placed(None)),
                }
            }
        }
        Ok(all)
    }

    /// The opening of a new log, given the units of all the shards.
    pub(super) fn spell(&self, all: &[Placed]) -> Result<(Header, Vec<Unit>)> {
        let (model, inputs) = (self.fingerprint.clone(), self.checkpoint.inputs.as_ref());
        let names: HashMap<_, _> =
            self.names().map(|(place, var, name)| ((place, var.id()), name)).collect();
        let spell = |place, (var, domain): &(Var, Domain)| -> Result<Restriction> {
            let name = names.get(&(place, var.id())).ok_or_else(|| {
                Error::Unrecorded("a work unit restricts a variable that has no name".into())
            })?;
            Ok((name.to_string(), domain.ranges().map(|range| range.into_inner()).collect()))
        };
        let mut digest = Sha256::new_with_prefix(format!("{model} {}", self.is_optimal()));
        let mut own = self.checkpoint.shard.units(all.len()).peekable();
        let mut units = Vec::new();
        for (index, Placed { alternative: place, unit, modulus }) in all.iter().enumerate() {
            let number = *place as i64 + 1;
            let which = (self.alternatives.len() > 1)
                .then(|| Ok((ALTERNATIVE.into(), vec![(number, number)])));
            let spelled = unit.restrictions().iter().map(|restriction| spell(*place, restriction));
            let unit = Unit {
                unit: index,
                weight: unit.weight().clone(),
                restrictions: which.into_iter().chain(spelled).collect::<Result<_>>()?,
                modulus: modulus.clone(),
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
            about: self.checkpoint.about.clone(),
            model,
            inputs: inputs.and_then(Inputs::digest),
            release: Some(RELEASE.into()),
            interpreter: inputs.and_then(|inputs| inputs.interpreter.clone()),
            minizinc: self.minizinc(),
            optimal: self.is_optimal(),
            denominator: self.denominator.clone(),
            shard: self.checkpoint.shard,
            texts: self.texts.len(),
            units: all.len(),
            plan,
        };
        Ok((header, units))
    }

    fn names(&self) -> impl Iterator<Item = (usize, Var, Cow<'_, str>)> {
        let all = self.alternatives.iter().enumerate();
        all.flat_map(|(place, each)| names(each.model()).map(move |(var, name)| (place, var, name)))
    }

    /// Why the log is not this job's, if it is not.
    pub(super) fn mismatch(&self, log: &Log) -> Option<String> {
        let header = log.header.as_ref()?;
        if !log.is_of(&self.fingerprint) {
            let about = header.about.escape_debug();
            Some(format!("is the log of another model: {about}{}", self.change(header)))
        } else if header.optimal != self.is_optimal() {
            let with = if header.optimal { "with" } else { "without" };
            Some(format!("is the log of a count {with} --optimal"))
        } else if header.denominator != self.denominator {
            Some("has a denominator that the model's weights do not give".into())
        } else if header.shard != self.checkpoint.shard {
            Some(format!(
                "is the log of shard {}, not of shard {}",
                header.shard, self.checkpoint.shard
            ))
        } else {
            None
        }
    }

    /// What may have made the log's model another than this one.
    fn change(&self, header: &Header) -> String {
        if header.about != self.checkpoint.about {
            return String::new();
        }
        let upgrade = identity::upgrade(header.minizinc.as_deref(), self.minizinc().as_deref());
        let other_cause = match upgrade {
            _ if header.inputs.is_some() => String::new(),
            Some(upgrade) => format!(", or else {upgrade}: finish it with the earlier MiniZinc"),
            None if header.version > 1 => String::new(),
            None if self.checkpoint.minizinc.is_some() => {
                ", or else MiniZinc has been upgraded or flattens it differently each time".into()
            }
            None => ", or else the release that began it misread the model".into(),
        };
        format!(" has changed since it was begun{other_cause}")
    }

    /// A log's units, for the solver. The error is a name that the model lacks.
    pub(super) fn resolve<'u>(&self, units: &[&'u Unit]) -> Result<Vec<Placed>, &'u str> {
        let vars: HashMap<_, _> =
            self.names().map(|(place, var, name)| ((place, name), var)).collect();
        let resolve = |place, (name, ranges): &'u Restriction| -> Result<_, &'u str> {
            let var = *vars.get(&(place, name.into())).ok_or(name.as_str())?;
            Ok((var, Domain::from_ranges(ranges.iter().map(|&(lo, hi)| lo..=hi))))
        };
        let units = units.iter().map(|&unit| {
            let (place, spelled) = self.place(&unit.restrictions).ok_or(ALTERNATIVE)?;
            let restrictions = spelled.iter().map(|restriction| resolve(place, restriction));
            let own = WorkUnit::new(restrictions.collect::<Result<_, _>>()?, unit.weight.clone());
            Ok(Placed { alternative: place, unit: own, modulus: unit.modulus.clone() })
        });
        units.collect()
    }

    /// The place of a unit's alternative, and its restrictions within that.
    fn place<'u>(&self, restrictions: &'u [Restriction]) -> Option<(usize, &'u [Restriction])> {
        if self.alternatives.len() == 1 {
            return Some((0, restrictions));
        }
        let ((name, ranges), rest) = restrictions.split_first()?;
        let place = usize::try_from(ranges.first()?.0).ok()?.checked_sub(1)?;
        (name == ALTERNATIVE && place < self.alternatives.len()).then_some((place, rest))
    }
}
