//! Turns a graph into a program: drops what nothing needs, and carries a row from level to level
//! only while something deeper reads it.

use super::graph::{Graph, Row};
use crate::kernel::simd::{Input, Instruction, Level, Op, Place, Program, SHUFFLE_ENTRIES};
use foldhash::HashSet;

/// A column of a large program takes 576 bytes, so this keeps each thread's queues to 25 MB.
pub(super) const MAX_ROWS: usize = 44_000;

/// What the last level does with each child.
pub(super) enum Finish {
    /// Counts it so many times.
    Tally(Row),
    /// Passes these rows on.
    List(Vec<Row>),
}

/// The last reader of a row: its level, and its node, or `u32::MAX` for the end of the level.
type LastUse = Option<(usize, u32)>;

/// `None` if it would take too much memory.
pub(super) fn lay_out(graph: Graph, finish: &Finish) -> Option<Program> {
    let last_use = last_uses(&graph, finish);
    let lasts_beyond =
        |row: &Row, level| last_use[row.0 as usize].is_some_and(|last| last.0 > level);
    let mut program = Program::default();
    let mut places = vec![Place(0); graph.nodes.len()];
    let mut carried = Vec::new();
    for &(row, slot, plane) in graph.roots.iter().filter(|root| lasts_beyond(&root.0, 0)) {
        carried.push(row);
        program.roots.push((slot, plane));
    }
    let needed = (0..graph.nodes.len() as u32).map(Row).filter(|row| lasts_beyond(row, 0));
    let mut needed = needed.filter(|&row| graph.node(row).level > 0).peekable();
    let mut total_columns = 0;
    for (number, stage) in (1..).zip(&graph.stages) {
        let (branch_planes, columns) = (stage.branch.len(), stage.branch.len() + carried.len());
        let mut level = Level { columns, temporaries: 1, branch_planes, ..Level::default() };
        for (column, row) in (branch_planes..).zip(&carried) {
            places[row.0 as usize] = Place(column as u16);
        }
        let mut spare = Vec::new();
        while let Some(row) = needed.next_if(|&row| graph.node(row).level == number) {
            let node = graph.node(row);
            carried.push(row);
            if node.op == Op::Choice {
                places[row.0 as usize] = Place(columns as u16);
                continue;
            }
            let args = node.args.iter().map(|arg| places[arg.0 as usize]).collect();
            for arg in node.args.iter().map(|arg| arg.0 as usize) {
                let is_scratch = usize::from(places[arg].0) > columns;
                if is_scratch
                    && last_use[arg] == Some((number, row.0))
                    && !spare.contains(&places[arg])
                {
                    spare.push(places[arg]);
                }
            }
            let out = spare.pop().unwrap_or_else(|| {
                level.temporaries += 1;
                Place((columns + level.temporaries - 1) as u16)
            });
            places[row.0 as usize] = out;
            level.instructions.push(Instruction { op: node.op, args, out });
        }
        carried.retain(|row| lasts_beyond(row, number));
        let place = |row: &Row| places[row.0 as usize];
        for check in &stage.checks {
            for (at, pair) in (1..).zip(check.chunks(2)) {
                let is_last = 2 * at >= check.len();
                level.checks.push(([place(&pair[0]), place(&pair[pair.len() - 1])], is_last));
            }
        }
        match (graph.stages.get(number), finish) {
            (Some(next), _) => {
                level.passed = next.branch.iter().chain(&carried).map(place).collect()
            }
            (None, Finish::List(rows)) => level.passed = rows.iter().map(place).collect(),
            (None, Finish::Tally(row)) => level.tally = Some(place(row)),
        }
        total_columns += columns;
        if total_columns + level.temporaries > MAX_ROWS {
            return None;
        }
        program.levels.push(level);
    }
    let instructions = program.levels.iter().flat_map(|level| &level.instructions);
    let given = |each: &Instruction| match each.op {
        Op::Given(table) | Op::LookupGiven(table) => Some(table),
        _ => None,
    };
    let read: HashSet<_> = instructions.filter_map(given).collect();
    let is_read =
        |(Input::Plane { table, .. } | Input::Meets { table, .. }): &Input| read.contains(table);
    program.inputs = graph.inputs.into_iter().filter(is_read).collect();
    program.tables = graph.tables;
    program.tables.extend([0; SHUFFLE_ENTRIES]);
    Some(program)
}

fn last_uses(graph: &Graph, finish: &Finish) -> Vec<LastUse> {
    let mut last_use: Vec<LastUse> = vec![None; graph.nodes.len()];
    let mut read_at_end = |rows: &[Row], level: usize| {
        rows.iter().for_each(|row| last_use[row.0 as usize] = Some((level, u32::MAX)));
    };
    for (number, stage) in (1..).zip(&graph.stages) {
        read_at_end(&stage.branch, number - 1);
        stage.checks.iter().for_each(|check| read_at_end(check, number));
    }
    match finish {
        Finish::Tally(row) => read_at_end(&[*row], graph.stages.len()),
        Finish::List(rows) => read_at_end(rows, graph.stages.len()),
    }
    for (at, node) in graph.nodes.iter().enumerate().rev() {
        if last_use[at].is_some() {
            for arg in node.args.iter().map(|arg| arg.0 as usize) {
                last_use[arg] = last_use[arg].max(Some((node.level, at as u32)));
            }
        }
    }
    last_use
}
