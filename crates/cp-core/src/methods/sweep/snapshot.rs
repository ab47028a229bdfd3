//! A pass for an exact total as bytes, from which the same build can go on with any memory.

use super::candidate::Recipe;
use super::layer::{Shard, read_array, read_list, write_list};
use super::pass::Pass;
use super::program::Program;
use crate::Count;
use crate::base::Settings;
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;
use std::hash::BuildHasher;
use std::io::{self, Read, Write};

/// The most states that are written as one shard.
const MOST_STATES: usize = 1 << 16;

/// What a pass is a pass of, within one compiled model: its variables, their domains and their
/// constraints, in the order that numbers them. These decide its networks. Its tallies also
/// depend on the modulus.
pub(super) fn subject(engine: &Engine, graph: &ConstraintGraph, settings: &Settings) -> Vec<u64> {
    let mut words = vec![graph.len() as u64, graph.constraints.len() as u64];
    words.extend(graph.vars.iter().map(|var| u64::from(var.0)));
    words.extend(graph.constraints.iter().copied().map(u64::from));
    // A fixed variable bears on the constraints that it is in.
    for var in engine.store.variables() {
        words.push(engine.store.size(var));
        engine.store.for_each_range(var, |lo, hi| words.extend([lo as u64, hi as u64]));
    }
    words.extend(settings.modulus.iter().flat_map(Count::to_bytes_le).map(u64::from));
    words
}

/// What a subject's snapshot is kept under.
pub(super) fn key(subject: &[u64]) -> u64 {
    foldhash::quality::FixedState::with_seed(0).hash_one(subject)
}

/// Each shard follows a list of the place of its next step, and an empty list ends them.
pub(super) fn write(
    subject: &[u64],
    recipe: &Recipe,
    (program, pass): &(Program, Pass),
    out: &mut dyn Write,
) -> io::Result<()> {
    write_list(out, subject)?;
    write_list(out, &[recipe.network, pass.stepper.widest])?;
    write_list(out, &recipe.order)?;
    write_list(out, &[pass.stepper.spent, pass.expected, pass.states])?;
    write_list(out, &pass.total.count().to_bytes_le())?;
    if let Some(part) = &pass.part {
        for shard in &part.layer {
            // A reader with less memory takes a piece at a time.
            for first in (0..shard.len).step_by(MOST_STATES) {
                let states: Vec<_> =
                    (first as u32..).take(MOST_STATES.min(shard.len - first)).collect();
                write_list(out, &[part.at])?;
                shard.selection(&states, program.words).write(out)?;
            }
        }
    }
    for (&at, spill) in &pass.spills {
        for chunk in spill.chunks() {
            write_list(out, &[at])?;
            out.write_all(&chunk.raw()?)?;
        }
    }
    write_list::<usize>(out, &[])
}

/// A pass without its states, unless the bytes are of another subject.
pub(super) fn read_head(from: &mut dyn Read, subject: &[u64]) -> io::Result<(Recipe, Pass)> {
    if read_list::<u64>(from)? != subject {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let ([network, widest], order, mut pass) =
        (read_array(from)?, read_list(from)?, Pass::default());
    [pass.stepper.spent, pass.expected, pass.states] = read_array(from)?;
    (pass.stepper.widest, pass.total) = (widest, Count::from_bytes_le(&read_list(from)?).into());
    Ok((Recipe { network, order }, pass))
}

/// Gives the pass the states that follow its head. They go back into memory when they fit.
pub(super) fn read_states(
    from: &mut dyn Read,
    pass: &mut Pass,
    program: &Program,
    settings: &Settings,
) -> io::Result<()> {
    let (mut place, mut layer) = (0, Vec::new());
    loop {
        let next = read_list(from)?.first().copied();
        if !layer.is_empty()
            && (next != Some(place) || super::layer::bytes(&layer) > settings.memory / 8)
        {
            pass.spill(program, settings, place, &std::mem::take(&mut layer), usize::MAX)?;
        }
        let Some(at) = next else { return Ok(()) };
        place = at;
        layer.push(Shard::read(from, program.shape)?);
    }
}
