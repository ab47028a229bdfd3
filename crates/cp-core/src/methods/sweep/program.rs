//! A network and an order as steps on packed states.
//!
//! Binary rules and cliques become single bits, which an option tests and sets all at once: a flag
//! says that a later option is lost, and a clique's bit that it is taken. Other rules are fields.

use super::alike::{self, Classes};
use super::field::{Field, MOST_RAW_STATES};
use super::network::{Network, Point, Refusal, Rule, STOPPED, Sum};
use super::slots::{Lifetime, Slot, allocate};
use super::step::{Bits, SET, Step, TESTED, WANTED};
use super::width::{Outline, measure, positions};
use crate::algebra::{Shape, Weight};
use crate::base::Stop;
use crate::structure::diagram::Budget;
use foldhash::HashMap;
use smallvec::SmallVec;

/// A clique of at most so many points is stated by flags, which say more exactly what is left.
const MOST_FLAGGED_POINTS: usize = 5;
/// The transitions that all diagrams together may try.
const DIAGRAM_BUDGET: u64 = 1 << 28;
/// The most words that all the moves may take.
const MOST_MOVE_WORDS: usize = 1 << 24;

pub(super) struct Program {
    pub(super) shape: Shape,
    pub(super) words: usize,
    pub(super) steps: Vec<Step>,
    /// From this step on, every variable is a witness.
    pub(super) counted_end: usize,
    pub(super) nanos: f64,
}

pub(super) fn is_flagged(sum: &Sum) -> bool {
    sum.is_clique() && sum.slack.is_none() && sum.points.len() <= MOST_FLAGGED_POINTS
}

fn pool_size(rule: &Rule) -> Option<u64> {
    if let Rule::Sum(Sum { is_pool: true, most, .. }) = rule { Some(*most) } else { None }
}

/// How a rule is kept in the state.
enum Keeping {
    Flags,
    Bit,
    Field(Field),
}

impl Program {
    /// `may_sort` allows alike fields to be sorted, after which a path is no longer one solution.
    pub(super) fn new(
        network: &Network,
        outlines: &[Outline],
        order: &[u32],
        may_sort: bool,
        stop: &Stop,
    ) -> Result<Self, Refusal> {
        let positions = positions(order);
        let is_witness = |var: &u32| network.var(*var).is_witness;
        let counted_end = order.iter().rposition(|var| !is_witness(var)).map_or(0, |last| last + 1);
        // Members of one set of states share their counted variables, and cannot each permute them.
        let sets =
            order.iter().position(is_witness).unwrap_or(counted_end)..counted_end.saturating_sub(1);
        let Classes { sorts, savings } = match may_sort {
            true => alike::classes(
                network,
                outlines,
                (order, &positions),
                |sum| !is_flagged(sum),
                |at| !sets.contains(&at),
            ),
            false => Classes { sorts: vec![Vec::new(); order.len()], savings: Vec::new() },
        };
        let (keepings, mut lifetimes) = keepings(network, &positions, &sorts, stop)?;
        let flags = Flags::new(network, &positions, &mut lifetimes);
        let (slots, words) = allocate(&lifetimes)?;
        if 3 * words * network.vars.iter().map(|var| var.len()).sum::<usize>() > MOST_MOVE_WORDS {
            return Err("its states would be too long for so many values");
        }
        let (widths, nanos) = measure(network, outlines, order, &savings);
        let steps =
            order.iter().zip(widths).map(|(&var, width)| Step::new(network, var, words, width));
        let mut writer = Writer {
            steps: steps.collect(),
            positions: &positions,
            slots: &slots,
            lifetimes: &lifetimes,
            words,
            largest_pool: network.rules.iter().filter_map(pool_size).max().unwrap_or(0),
        };
        flags.write(network, &mut writer);
        for (at, (rule, keeping)) in network.rules.iter().zip(keepings).enumerate() {
            writer.rule(network, (at, rule), keeping);
        }
        writer.finish(sorts);
        let mut program =
            Self { shape: network.shape, words, steps: Vec::new(), counted_end: 0, nanos };
        for step in writer.steps {
            match program.steps.last_mut().and_then(|last| Some((last.joined(&step, words)?, last)))
            {
                Some((joined, last)) => *last = joined,
                None => program.steps.push(step),
            }
        }
        // A variable that the next one settles makes no layer of its own.
        for at in (1..program.steps.len()).rev() {
            if program.steps[at].is_functional {
                program.steps[at - 1].width =
                    program.steps[at - 1].width.min(program.steps[at].width);
            }
        }
        program.counted_end =
            program.steps.iter().rposition(|step| !step.is_witness).map_or(0, |last| last + 1);
        Ok(program)
    }
}

/// How each rule is kept, and for how long.
fn keepings(
    network: &Network,
    positions: &[u32],
    sorts: &[Vec<Vec<u32>>],
    stop: &Stop,
) -> Result<(Vec<Keeping>, Vec<Lifetime>), Refusal> {
    let mut is_compared = vec![false; network.rules.len()];
    sorts.iter().flatten().flatten().for_each(|&rule| is_compared[rule as usize] = true);
    let (mut keepings, mut lifetimes) = (Vec::new(), Vec::new());
    let mut budget = Budget { states: MOST_RAW_STATES, arcs: DIAGRAM_BUDGET };
    for (rule, &is_compared) in network.rules.iter().zip(&is_compared) {
        stop.check().or(Err(STOPPED))?;
        let places = rule.scope().into_iter().map(|var| positions[var as usize]);
        let (start, end) =
            places.fold((u32::MAX, 0), |(start, end), at| (start.min(at), end.max(at)));
        let keeping = match rule {
            Rule::Sum(sum) if is_flagged(sum) => Keeping::Flags,
            Rule::Sum(sum) if sum.is_clique() && start < end => Keeping::Bit,
            Rule::Sum(sum) => Keeping::Field(Field::of_sum(network, sum, positions, is_compared)),
            Rule::Pair(..) | Rule::Before(..) | Rule::Node(..) => Keeping::Flags,
            Rule::Graph(graph) => Keeping::Field(graph.field(network, positions)?),
            Rule::Table(vars, rows) => {
                Keeping::Field(Field::of_table(network, (vars, rows), positions, &mut budget)?)
            }
            Rule::Machine(reader) => {
                Keeping::Field(Field::of_reader(network, reader, positions, &mut budget)?)
            }
        };
        let width = match &keeping {
            Keeping::Flags => 0,
            Keeping::Bit => 1,
            Keeping::Field(field) => field.width,
        };
        keepings.push(keeping);
        lifetimes.push(Lifetime { start, end, width });
    }
    // Sorting moves values between fields, so all that may come to hold one must be wide enough.
    let mut sets = crate::base::UnionFind::new(lifetimes.len());
    sorts
        .iter()
        .flatten()
        .for_each(|class| class.iter().for_each(|&rule| _ = sets.union(rule, class[0])));
    let mut widest = vec![0; lifetimes.len()];
    let roots: Vec<_> = (0..lifetimes.len() as u32).map(|rule| sets.find(rule) as usize).collect();
    lifetimes
        .iter()
        .zip(&roots)
        .for_each(|(life, &root)| widest[root] = life.width.max(widest[root]));
    lifetimes.iter_mut().zip(&roots).for_each(|(life, &root)| life.width = widest[root]);
    Ok((keepings, lifetimes))
}

/// The points that earlier ones can exclude. Those with the same excluders share a flag.
struct Flags {
    /// Each such point, ascending, with the place of its flag's lifetime.
    testers: Vec<(Point, usize)>,
    setters: Vec<(Point, usize)>,
}

impl Flags {
    fn new(network: &Network, positions: &[u32], lifetimes: &mut Vec<Lifetime>) -> Self {
        let position = |point: Point| positions[point.0 as usize];
        let mut clashes = Vec::new();
        let mut clash = |p: Point, q: Point| {
            clashes.push(if position(p) < position(q) { (q, p) } else { (p, q) })
        };
        for rule in &network.rules {
            match rule {
                Rule::Pair([a, b], pairs) => {
                    pairs.iter().for_each(|&(i, j)| clash((*a, i), (*b, j)))
                }
                Rule::Sum(sum) if is_flagged(sum) => {
                    let pairs = crate::pairs(sum.points.len())
                        .map(|(i, j)| (sum.points[i].0, sum.points[j].0));
                    pairs.filter(|(p, q)| p.0 != q.0).for_each(|(p, q)| clash(p, q));
                }
                _ => {}
            }
        }
        clashes.sort_unstable();
        clashes.dedup();
        let (mut known, mut flags) =
            (HashMap::default(), Self { testers: Vec::new(), setters: Vec::new() });
        for own in clashes.chunk_by(|a, b| a.0 == b.0) {
            let setters: SmallVec<[Point; 4]> = own.iter().map(|clash| clash.1).collect();
            let flag = *known.entry(setters).or_insert_with_key(|setters| {
                flags.setters.extend(setters.iter().map(|&setter| (setter, lifetimes.len())));
                let start = setters.iter().map(|&setter| position(setter)).min().unwrap_or(0);
                lifetimes.push(Lifetime { start, end: start, width: 1 });
                lifetimes.len() - 1
            });
            lifetimes[flag].end = lifetimes[flag].end.max(position(own[0].0));
            flags.testers.push((own[0].0, flag));
        }
        flags
    }

    fn write(&self, network: &Network, writer: &mut Writer) {
        self.testers.iter().for_each(|&(point, flag)| writer.test(point, flag, false));
        let mut set_at = HashMap::<usize, SmallVec<[u32; 4]>>::default();
        for &(point, flag) in &self.setters {
            writer.set(point, flag);
            set_at.entry(flag).or_default().push(writer.positions[point.0 as usize]);
        }
        // A state dies as soon as a later variable has lost every option.
        for own in self
            .testers
            .chunk_by(|a, b| a.0.0 == b.0.0)
            .filter(|own| own.len() == network.var(own[0].0.0).len())
        {
            let mut all = Bits::from_elem(0, writer.words);
            own.iter().for_each(|tester| writer.slots[tester.1].fill(&mut all));
            let begun =
                own.iter().map(|tester| writer.lifetimes[tester.1].start).max().unwrap_or(0);
            let mut places: Vec<_> = own
                .iter()
                .flat_map(|tester| &set_at[&tester.1])
                .copied()
                .filter(|&at| at >= begun)
                .collect();
            places.sort_unstable();
            places.dedup();
            // One neighbour alone leaves it some option, or propagation would have seen that.
            let earliest = own.iter().map(|tester| writer.lifetimes[tester.1].start).min();
            places
                .iter()
                .filter(|&&at| Some(at) > earliest)
                .for_each(|&at| writer.steps[at as usize].fatal.push(all.clone()));
        }
    }
}

/// Fills in a step for each variable.
struct Writer<'a> {
    steps: Vec<Step>,
    positions: &'a [u32],
    /// By rule, and then by flag.
    slots: &'a [Slot],
    lifetimes: &'a [Lifetime],
    words: usize,
    /// Sorting may move what is left of any pool into the field of another.
    largest_pool: u64,
}

impl Writer<'_> {
    fn part(&mut self, (var, option): Point, part: usize) -> &mut [u64] {
        let step = &mut self.steps[self.positions[var as usize] as usize];
        &mut step.moves[(3 * option as usize + part) * self.words..][..self.words]
    }

    fn forbid(&mut self, point: Point) {
        let step = &mut self.steps[self.positions[point.0 as usize] as usize];
        step.labels[point.1 as usize].weight = Weight::ZERO;
    }

    fn test(&mut self, point: Point, owner: usize, wanted: bool) {
        let slot = self.slots[owner];
        slot.fill(self.part(point, TESTED));
        slot.write(self.part(point, WANTED), wanted.into());
    }

    fn set(&mut self, point: Point, owner: usize) {
        self.slots[owner].fill(self.part(point, SET));
    }

    fn rule(&mut self, network: &Network, (at, rule): (usize, &Rule), keeping: Keeping) {
        let Lifetime { start, end, .. } = self.lifetimes[at];
        match (keeping, rule) {
            (Keeping::Field(field), _) => {
                for (var, transition) in field.transitions {
                    let position = self.positions[var as usize];
                    let slot =
                        |is_stored: bool| if is_stored { self.slots[at] } else { Slot::default() };
                    let step = &mut self.steps[position as usize];
                    step.is_functional |= transition.is_functional();
                    if pool_size(rule).is_some() {
                        step.largest_pool = self.largest_pool;
                    }
                    step.fields.push((slot(position > start), slot(position < end), transition));
                }
            }
            (Keeping::Bit, Rule::Sum(sum)) => {
                for term in sum.terms() {
                    let (var, is_in) = (term[0].0.0, |option| {
                        term.binary_search_by_key(&option, |point| point.0.1).is_ok()
                    });
                    let position = self.positions[var as usize];
                    for &(point, _) in term {
                        (position > start).then(|| self.test(point, at, false));
                        (position < end).then(|| self.set(point, at));
                    }
                    let others =
                        (0..network.var(var).len() as u32).filter(|&option| !is_in(option));
                    if position == end && sum.slack.is_some() {
                        others.for_each(|option| self.test((var, option), at, true));
                    }
                }
            }
            (_, &Rule::Before(first, then)) => {
                let (Lifetime { start, end, .. }, Rule::Sum(then)) =
                    (self.lifetimes[first], &network.rules[then])
                else {
                    return;
                };
                for &(point, _) in &then.points {
                    match self.positions[point.0 as usize] {
                        position if position <= start => self.forbid(point),
                        position if position <= end => self.test(point, first, true),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, sorts: Vec<Vec<Vec<u32>>>) {
        self.steps.iter_mut().for_each(|step| step.live.resize(self.words, 0));
        for (slot, life) in
            self.slots.iter().zip(self.lifetimes).filter(|each| each.1.start < each.1.end)
        {
            slot.fill(&mut self.steps[life.end as usize].cleared);
            slot.fill(&mut self.steps[life.start as usize].live);
        }
        let mut live = Bits::from_elem(0, self.words);
        for (step, sorts) in self.steps.iter_mut().zip(sorts) {
            for (word, live) in live.iter_mut().enumerate() {
                *live = *live & !step.cleared[word] | step.live[word];
            }
            step.live.clone_from(&live);
            step.sorts = sorts
                .iter()
                .map(|class| class.iter().map(|&rule| self.slots[rule as usize]).collect())
                .collect();
            step.finish(self.words);
        }
    }
}
