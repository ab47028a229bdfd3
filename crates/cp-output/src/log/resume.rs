//! Counting a log's unfinished units.

use super::file::LogFile;
use super::layer::LayerFiles;
use super::plan::{Job, Placed};
use super::read::Log;
use super::record::{Done, Header, Text, Unit};
use super::{Checkpoint, Error, Event, MAX_BYTES, Result, Shard, line, residues};
use crate::ticker;
use cp_core::{Count, Fraction, Solver};
use encoding_rs::{Encoding, UTF_8};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// At most this much recorded work is lost if the machine itself goes down.
const SYNC_INTERVAL: Duration = Duration::from_secs(2);

impl Checkpoint {
    /// Begins the log or resumes it, and gives the count of its shard. That is the sum of the
    /// solvers' [weighted counts](Solver::weighted_count): there is usually one solver, and a
    /// Prolog goal has one for each alternative.
    ///
    /// A shard leaves out a sweep of which it has only some residues: [`merge`](super::merge) puts
    /// those together.
    ///
    /// A solver that is stopped loses only the units in flight. If the log cannot be written, the
    /// solvers are cancelled.
    pub fn count<'a>(&self, solvers: impl IntoIterator<Item = &'a Solver<'a>>) -> Result<Fraction> {
        count(&Job::new(self, solvers.into_iter().collect()))
    }
}

fn count(job: &Job) -> Result<Fraction> {
    let Checkpoint { path, observer, .. } = job.checkpoint;
    let name = path.display();
    // A model that cannot be planned should leave no file behind.
    let early_plan = if path.exists() { None } else { Some(Opening::of(job)?) };
    let (file, bytes) = LogFile::open(path, observer)?;
    if Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8) {
        return Err(Error::Refused(format!(
            "{name} is in UTF-16, and a log is in UTF-8: convert it back if it is one"
        )));
    }
    let mut log = Log::of_file(path, &bytes)?;
    if let Some(mismatch) = job.mismatch(&log) {
        return Err(Error::Refused(format!("{name} {mismatch}")));
    }
    let header = match log.planned() {
        Some(header) => header.clone(),
        None => {
            let Opening { header, units, lines } =
                early_plan.map_or_else(|| Opening::of(job), Ok)?;
            file.keep(&[])?;
            file.append(&lines)?;
            log = Log { units, ..Log::default() };
            header
        }
    };

    let left: Vec<_> = log.units.iter().filter(|unit| !log.done.contains_key(&unit.unit)).collect();
    let units = job.resolve(&left).map_err(|variable| {
        Error::Refused(format!("{name} has a unit on {variable:?}, which the model lacks"))
    })?;
    if log.header.is_some() && !left.is_empty() {
        file.keep(&bytes[..log.sound_length])?;
    }

    let tally = Tally { done: log.done.clone(), failure: None };
    let recorder = Recorder { file, header, tally: Mutex::new(tally), job };
    observer(Event::Begun { done: log.done.len(), units: recorder.units() });
    let count_all = || -> cp_core::Result<()> {
        // The residues of one part are counted at once, modulo the product of their moduli.
        let all: Vec<_> = left.iter().zip(&units).collect();
        let runs = all.chunk_by(|(a, one), (b, other)| match (&a.modulus, &b.modulus) {
            (None, None) => one.alternative == other.alternative,
            (Some(_), Some(_)) => a.part() == b.part(),
            _ => false,
        });
        for run in runs {
            let (first, Placed { alternative, unit, .. }) = run[0];
            let modulus: Option<Count> = run.iter().map(|own| own.0.modulus.clone()).product();
            let own = match modulus {
                Some(modulus) => vec![unit.clone().modulo(modulus)],
                None => run.iter().map(|own| own.1.unit.clone()).collect(),
            };
            let (solver, scale) = (job.alternatives[*alternative], job.scale(*alternative));
            let record = |index: usize, count: &Count| {
                let count = scale.clone() * count;
                for (unit, _) in if first.modulus.is_some() { run } else { &run[index..=index] } {
                    recorder.record(unit.unit, residues::residue(unit, &count));
                }
            };
            let owner = format!("{} {} {}", job.fingerprint, recorder.header.plan, first.unit);
            let layer = Arc::new(LayerFiles::new(path, owner, observer.clone()));
            solver.count_units_with(&own, Some(layer.clone()), record)?;
            layer.remove();
        }
        Ok(())
    };
    let counted = ticker::every(SYNC_INTERVAL, || recorder.sync(), count_all);
    recorder.sync();
    let tally = recorder.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    tally.failure.map_or(Ok(()), Err)?;
    counted?;
    if tally.done.len() != log.units.len() {
        return Err(Error::Unrecorded(format!("{name}: some units were not counted")));
    }
    log.done = tally.done;
    let is_whole = job.checkpoint.shard == Shard::WHOLE;
    let total = residues::total(log.finished().filter(|own| is_whole || own.0.modulus.is_none()));
    let total = total.map_err(|cause| Error::Refused(format!("{name}: {cause}")))?;
    Ok(Fraction::new(total, &job.denominator))
}

/// All that a new log holds before its first unit is counted.
struct Opening {
    header: Header,
    units: Vec<Unit>,
    lines: String,
}

impl Opening {
    fn of(job: &Job) -> Result<Self> {
        let (header, units) = job.spell(&job.work_units()?)?;
        let mut lines = line::seal(&header);
        let text = |text: &String| Text { text: text.clone(), plan: header.plan.clone() };
        lines.extend(job.texts.iter().map(text).map(|text| line::seal(&text)));
        lines.extend(units.iter().map(line::seal));
        // The other half is for the finished units.
        if lines.len() as u64 > MAX_BYTES / 2 {
            return Err(Error::Refused(format!(
                "the model is too large for a log: its text and its units are past {} MiB",
                MAX_BYTES >> 21
            )));
        }
        Ok(Self { header, units, lines })
    }
}

/// What the log holds.
struct Tally {
    done: BTreeMap<usize, Count>,
    failure: Option<Error>,
}

/// Takes finished units from the counting threads.
struct Recorder<'a> {
    file: LogFile<'a>,
    header: Header,
    tally: Mutex<Tally>,
    job: &'a Job<'a>,
}

impl Recorder<'_> {
    fn record(&self, unit: usize, count: Count) {
        let plan = self.header.plan.clone();
        let line = line::seal(&Done { done: unit, count: count.clone(), plan });
        let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        if tally.failure.is_some() {
            return;
        }
        match self.file.append(&line) {
            Ok(()) => {
                tally.done.insert(unit, count);
                let recorded = Event::Recorded { done: tally.done.len(), units: self.units() };
                (self.job.checkpoint.observer)(recorded);
            }
            Err(failure) => self.fail(&mut tally, failure),
        }
    }

    fn sync(&self) {
        if let Err(failure) = self.file.sync() {
            self.fail(&mut self.tally.lock().unwrap_or_else(PoisonError::into_inner), failure);
        }
    }

    /// Work that cannot be recorded would be lost, so the count ends.
    fn fail(&self, tally: &mut Tally, failure: Error) {
        (self.job.checkpoint.observer)(Event::Failing(
            tally.failure.get_or_insert(failure).clone(),
        ));
        self.job.alternatives.iter().for_each(|solver| solver.cancel());
    }

    fn units(&self) -> usize {
        self.header.shard.units(self.header.units).len()
    }
}
