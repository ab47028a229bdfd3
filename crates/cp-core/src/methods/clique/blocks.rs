//! Finds blocks of variables such that no constraint is on more than two, and evaluates them.

use crate::base::{all_choices, pairs};
use crate::engine::{Engine, Form, Role};
use crate::store::{VarId, View, ones};
use crate::structure::graph::ConstraintGraph;

pub(super) const MOST_COUNTED: usize = 32;
const MOST_BLOCKS: usize = 8;
/// A row's number has 16 bits.
const MOST_ASSIGNMENTS: f64 = 65536.0;
pub(super) const NO_BLOCKS: &str =
    "its variables form no 3 to 8 small blocks that are constrained only in pairs";

#[derive(Clone, Copy)]
enum Check {
    /// A constraint gives an uncounted variable its value.
    Defines(u32, VarId),
    Holds(u32),
    Differ(View, View),
}

pub(super) struct Block {
    counted: Vec<VarId>,
    /// Those, and then the variables that they define.
    pub(super) vars: Vec<VarId>,
    /// How many assignments the counted ones have.
    pub(super) assignments: f64,
}

pub(super) struct Blocks {
    /// The largest is last.
    pub(super) all: Vec<Block>,
    /// By two blocks, which may be the same: the checks that need just them.
    checks: Vec<Vec<Vec<Check>>>,
}

/// The values of the engine's variables, as far as they have been worked out.
pub(super) struct Assignment<'e> {
    engine: &'e Engine,
    values: Vec<i64>,
}

impl Blocks {
    /// Two counted variables are in one block if the same largest checks need them.
    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph) -> Option<Self> {
        let is_counted = |var: &VarId| engine.problem.roles[var.index()] == Role::Counted;
        let counted: Vec<_> = graph.vars.iter().copied().filter(is_counted).collect();
        let checks = checks(engine, graph, &counted)?;
        let mut largest: Vec<_> = checks.iter().map(|check| check.1).collect();
        largest.sort_unstable();
        largest.dedup();
        let all = largest.clone();
        largest.retain(|&own| !all.iter().any(|&other| other != own && other & own == own));
        let block_of = |at: usize| {
            let sides = largest.iter().map(|&own| if own >> at & 1 == 1 { own } else { !own });
            sides.fold((1_u64 << counted.len()) - 1, |block, side| block & side)
        };
        let mut masks: Vec<_> = (0..counted.len()).map(block_of).collect();
        masks.sort_unstable();
        masks.dedup();
        let assignments = |mask: u64| -> f64 {
            ones(mask).map(|at| engine.store.size(counted[at]) as f64).product()
        };
        masks.sort_by(|&a, &b| assignments(a).total_cmp(&assignments(b)));
        let len = masks.len();
        if !(3..=MOST_BLOCKS).contains(&len) || assignments(masks[len - 1]) > MOST_ASSIGNMENTS {
            return None;
        }
        let block = |&mask: &u64| {
            let counted: Vec<_> = ones(mask).map(|at| counted[at]).collect();
            Block { vars: counted.clone(), counted, assignments: assignments(mask) }
        };
        let mut blocks = Self {
            all: masks.iter().map(block).collect(),
            checks: vec![vec![Vec::new(); len]; len],
        };
        for (check, needs) in checks {
            let met: Vec<_> = (0..len).filter(|&at| masks[at] & needs != 0).collect();
            let ([a @ b] | [a, b]) = met[..] else { return None };
            blocks.checks[a][b].push(check);
            if let (Check::Defines(_, var), true) = (check, a == b) {
                blocks.all[a].vars.push(var);
            }
        }
        Some(blocks)
    }

    /// How many checks a row of one block takes, or a row of each of two. The lower is first.
    pub(super) fn checks(&self, a: usize, b: usize) -> usize {
        self.checks[a][b].len()
    }

    /// The values of a block's variables in each assignment that passes its own checks.
    pub(super) fn rows(&self, at: usize, assignment: &mut Assignment) -> Vec<Vec<i64>> {
        let (Block { counted, vars, .. }, store) = (&self.all[at], &assignment.engine.store);
        let domains: Vec<Vec<_>> = counted.iter().map(|&var| store.values(var).collect()).collect();
        let mut rows = Vec::new();
        all_choices(&domains, |choice| {
            assignment.set(counted, choice);
            if self.pass(at, at, assignment) {
                rows.push(vars.iter().map(|var| assignment.values[var.index()]).collect());
            }
            true
        });
        rows
    }

    /// Whether the rows that are set for two blocks go together. The lower is first.
    pub(super) fn pass(&self, a: usize, b: usize, assignment: &mut Assignment) -> bool {
        self.checks[a][b].iter().all(|&check| assignment.passes(check))
    }
}

/// Each check, after those that define what it reads, with a bit for each counted variable that it
/// needs. `None` unless constraints define all the other variables.
fn checks(
    engine: &Engine,
    graph: &ConstraintGraph,
    counted: &[VarId],
) -> Option<Vec<(Check, u64)>> {
    let bit = |var: &VarId| Some(1_u64 << counted.iter().position(|other| other == var)?);
    let mut needs: Vec<_> = graph.vars.iter().map(bit).collect();
    let (mut checks, mut open) = (Vec::new(), Vec::from_iter(0..graph.constraints.len()));
    while !open.is_empty() {
        let before = open.len();
        open.retain(|&at| {
            let (constraint, scope) = (graph.constraints[at], &graph.scopes[at]);
            let known = scope.iter().filter_map(|&member| needs[member as usize]);
            let known = known.fold(0, |all, own| all | own);
            let mut unknown = scope.iter().filter(|&&member| needs[member as usize].is_none());
            match (unknown.next(), unknown.next()) {
                (None, _) => {}
                (Some(&member), None) => {
                    let var = graph.vars[member as usize];
                    if !engine.problem.constraints[constraint as usize].defines(var) {
                        return true;
                    }
                    needs[member as usize] = Some(known);
                    checks.push((Check::Defines(constraint, var), known));
                    return false;
                }
                _ => return true,
            }
            let Form::AllDifferent(items) = engine.form(constraint) else {
                checks.push((Check::Holds(constraint), known));
                return false;
            };
            let of = |item: View| graph.number(item.var).and_then(|member| needs[member as usize]);
            for (x, y) in pairs(items.len()).map(|(a, b)| (items[a], items[b])) {
                let both = of(x).unwrap_or(0) | of(y).unwrap_or(0);
                checks.extend((both != 0).then_some((Check::Differ(x, y), both)));
            }
            false
        });
        if open.len() == before {
            return None;
        }
    }
    // One that needs less is sooner done, and reads nothing that a later one defines.
    checks.sort_by_key(|check| check.1.count_ones());
    needs.iter().all(Option::is_some).then_some(checks)
}

impl<'e> Assignment<'e> {
    pub(super) fn new(engine: &'e Engine) -> Self {
        Self { engine, values: engine.store.variables().map(|var| engine.store.min(var)).collect() }
    }

    pub(super) fn set(&mut self, vars: &[VarId], values: &[i64]) {
        vars.iter().zip(values).for_each(|(var, &value)| self.values[var.index()] = value);
    }

    fn passes(&mut self, check: Check) -> bool {
        let (store, flats) = (&self.engine.store, &self.engine.problem.constraints);
        let value = |var: VarId| self.values[var.index()];
        match check {
            Check::Holds(constraint) => flats[constraint as usize].holds(store, &value),
            Check::Differ(x, y) => x.of(value(x.var)) != y.of(value(y.var)),
            Check::Defines(constraint, var) => match flats[constraint as usize].output(var, &value)
            {
                Some(own) if store.contains(var, own) => {
                    self.values[var.index()] = own;
                    true
                }
                _ => false,
            },
        }
    }
}
