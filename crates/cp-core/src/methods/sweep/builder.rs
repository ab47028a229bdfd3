//! States each form as the variables and rules of a [`Network`].

use super::connectivity::{self, Item};
use super::extract::{MOST_POINTS, SMALL};
use super::field::MOST_RAW_STATES;
use super::linear::{Linear, System};
use super::marks::Mark;
use super::network::{Network, Point, Reader, Refusal, Rule, Source, Sum};
use crate::Relation;
use crate::algebra::{Question, Shape, Valuation};
use crate::engine::{self, Binary, Connectivity, Flat, Form, Memory, Reading, Worth};
use crate::store::{Store, VarId, View};
use crate::structure::conflicts::clashes;
use crate::structure::diagram::{self, Budget};
use crate::structure::graph::ConstraintGraph;
use crate::structure::images::Image;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// The most terms of all sums, over all options.
const MOST_WEIGHTS: usize = 1 << 24;
/// The most assignments that are tried to list the rows of an opaque constraint.
const MOST_ROWS: u64 = 1 << 20;

const TOO_WIDE: Refusal = "its variables have too many values";

pub(super) struct Builder<'e> {
    store: &'e Store,
    graph: &'e ConstraintGraph,
    pub(super) network: Network,
    /// By unknown: its variable, or its digits.
    own: Vec<std::ops::Range<u32>>,
    images: HashMap<u32, Image>,
    /// By member: the marks of a spared variable's values, until its graph takes them.
    spared: HashMap<u32, Vec<Mark>>,
    /// How many weights the sums have so far.
    weights: usize,
}

impl<'e> Builder<'e> {
    pub(super) fn new(
        store: &'e Store,
        graph: &'e ConstraintGraph,
        images: HashMap<u32, Image>,
    ) -> Self {
        let (network, own, spared) = Default::default();
        Self { store, graph, network, own, images, spared, weights: 0 }
    }

    pub(super) fn add_variables(&mut self, system: &System, widest: u64) -> Result<(), Refusal> {
        let mut room = MOST_POINTS;
        for (at, unknown) in system.unknowns.iter().enumerate() {
            let (var, first) = (self.graph.vars.get(at).copied(), self.network.vars.len() as u32);
            let (span, is_witness) = (unknown.max.abs_diff(unknown.min), unknown.is_witness);
            if unknown.is_gone {
            } else if unknown.is_plain && span >= widest {
                for place in 0..=span.ilog2() {
                    let digit = |var| Source::Digit { var, base: unknown.min, place };
                    self.network.add_variable(
                        var.map_or(Source::Auxiliary, digit),
                        vec![0, 1],
                        is_witness,
                    );
                }
            } else if let Some(var) = var {
                room = room.checked_sub(self.store.size(var)).ok_or(TOO_WIDE)?;
                self.network.add_variable(
                    Source::Whole(var),
                    self.store.values(var).collect(),
                    is_witness,
                );
            } else {
                let values = (unknown.min..=unknown.max).collect();
                self.network.add_variable(Source::Auxiliary, values, is_witness);
            }
            self.network.vars[first as usize..]
                .iter_mut()
                .for_each(|var| var.is_defined = unknown.is_defined);
            self.own.push(first..self.network.vars.len() as u32);
        }
        Ok(())
    }

    /// The worths of the options behind linear terms, and the total that digits leave out.
    fn spread(&self, terms: &[(u32, i128)], system: &System) -> (Vec<(u32, Vec<i128>)>, i128) {
        let (mut spread, mut base) = (Vec::new(), 0);
        for &(unknown, factor) in terms {
            if let Some(Image { of, values, .. }) = self.images.get(&unknown) {
                let worths = values.iter().map(|&value| factor * i128::from(value));
                spread.push((self.own[*of as usize].start, worths.collect()));
                continue;
            }
            let own = self.own[unknown as usize].clone();
            let has_digits = own.len() > 1;
            base += if has_digits {
                factor * i128::from(system.unknowns[unknown as usize].min)
            } else {
                0
            };
            for (var, place) in own.zip(0..) {
                let values = self.network.var(var).values.iter();
                spread.push((
                    var,
                    values.map(|&value| (factor * i128::from(value)) << place).collect(),
                ));
            }
        }
        (spread, base)
    }

    fn add_sum(
        &mut self,
        terms: Vec<(u32, Vec<i128>)>,
        range: (i128, i128),
    ) -> Result<(), Refusal> {
        self.weights += terms.iter().map(|term| term.1.len()).sum::<usize>();
        if self.weights > MOST_WEIGHTS { Err(TOO_WIDE) } else { self.network.add_sum(terms, range) }
    }

    pub(super) fn add_linears(&mut self, system: &System) -> Result<(), Refusal> {
        let vars = self.network.vars.len();
        for Linear { terms, lo, hi } in &system.linears {
            let (spread, base) = self.spread(terms, system);
            // Digits reach further than their variables, so a bound that held is no bound.
            let (least, most) = system.bounds(terms);
            let lo = if *lo <= least { i128::MIN } else { lo - base };
            let hi = if *hi >= most { i128::MAX } else { hi - base };
            if lo < hi && terms.iter().any(|term| self.own[term.0 as usize].len() > 1) {
                // One bound at a time, the digits that are left can round it.
                self.add_sum(spread.clone(), (lo, i128::MAX))?;
                self.add_sum(spread, (i128::MIN, hi))?;
            } else {
                self.add_sum(spread, (lo, hi))?;
            }
        }
        // By variable: the greatest multiple of its second option that some sum has room for.
        let mut room = vec![u64::MAX; self.network.vars.len()];
        // Sums that were split at a carry no longer weigh all of a variable's digits.
        let are_whole = self.network.vars.len() == vars;
        for rule in self.network.rules.iter().filter(|_| are_whole) {
            let Rule::Sum(sum) = rule else { continue };
            let shortfall = sum.slack.map(|slack| sum.span() + slack - sum.most);
            for &((var, option), weight) in &sum.points {
                let bound = if option == 1 { Some(sum.most) } else { shortfall };
                room[var as usize] =
                    bound.map_or(u64::MAX, |bound| bound / weight).min(room[var as usize]);
            }
        }
        for (unknown, at) in system.unknowns.iter().zip(0..) {
            let (digits, span) = (&self.own[at as usize], unknown.max.abs_diff(unknown.min));
            if digits.len() > 1 && (!are_whole || room[digits.start as usize] > span) {
                self.add_sum(self.spread(&[(at, 1)], system).0, (0, span.into()))?;
            }
        }
        Ok(())
    }

    /// A marked variable is whole, spared, an image, or by digits if it only scores more as it grows.
    pub(super) fn add_marks(&mut self, valuation: &Valuation) -> Result<(), Refusal> {
        self.network.shape = Shape::new(valuation);
        let mut marks = BTreeMap::<u32, Vec<Mark>>::new();
        for (member, &var) in (0..).zip(&self.graph.vars).filter(|own| valuation.is_marked(*own.1))
        {
            let own = self.own[member as usize].clone();
            if !own.is_empty()
                && let Source::Digit { base, .. } = self.network.var(own.start).source
            {
                let least = valuation.score(var, base);
                let slope = valuation.score(var, base + 1) - least;
                for (digit, place) in own.zip(0..) {
                    self.network
                        .mark(digit, &[Mark::NONE, Mark { score: slope << place, ..Mark::NONE }])?;
                }
                self.network.base_score += least;
                continue;
            }
            let (source, values) = match self.images.get(&member) {
                Some(image) => (image.of, image.values.clone()),
                None => (member, self.store.values(var).collect()),
            };
            let marks = marks.entry(source).or_insert_with(|| vec![Mark::NONE; values.len()]);
            for (mark, value) in marks.iter_mut().zip(values) {
                *mark = mark.and(&Mark::of(valuation, var, value));
            }
        }
        for (member, marks) in marks {
            match self.own[member as usize].clone().next() {
                Some(var) => self.network.mark(var, &marks)?,
                None => _ = self.spared.insert(member, marks),
            }
        }
        Ok(())
    }

    /// Lets a sample set the images, since a propagator need not fix its last variable.
    pub(super) fn add_images(&mut self) {
        for (&member, Image { of, values, .. }) in &self.images {
            let [var, of] = [member, *of].map(|member| self.graph.vars[member as usize]);
            for (given, &value) in self.store.values(of).zip(values) {
                self.network.images.entry((of, given)).or_default().push((var, value));
            }
        }
    }

    /// The variable of an item that is not fixed.
    fn var_of(&self, item: View) -> Option<u32> {
        self.graph.number(item.var).map(|member| self.own[member as usize].start)
    }

    /// The item's value for each option of its variable.
    fn values(&self, var: u32, item: View) -> impl Iterator<Item = i64> {
        self.network.var(var).values.iter().map(move |&value| item.of(value))
    }

    /// A clique for each value that two items can take.
    pub(super) fn add_distinct(&mut self, items: &[View]) {
        let (mut taken, mut offers) = (HashSet::default(), Vec::<(i64, Point)>::new());
        for &item in items {
            match self.var_of(item) {
                Some(var) => offers
                    .extend(self.values(var, item).zip(0..).map(|(value, at)| (value, (var, at)))),
                None => self.network.infeasible |= !taken.insert(self.store.min(item)),
            }
        }
        offers.sort_unstable();
        let by_value = || offers.chunk_by(|a, b| a.0 == b.0);
        let free_values = by_value().filter(|rivals| !taken.contains(&rivals[0].0)).count();
        let is_permutation = free_values + taken.len() == items.len();
        for rivals in by_value() {
            let mut sum = Sum::clique(rivals.iter().map(|offer| offer.1), is_permutation);
            // Two items of one variable may have the same value.
            sum.points.dedup_by(|next, kept| {
                kept.1 += u64::from(next.0 == kept.0);
                next.0 == kept.0
            });
            if taken.contains(&rivals[0].0) {
                (sum.most, sum.slack) = (0, None);
            }
            if sum.slack.is_some() || sum.span() > sum.most {
                self.network.rules.push(Rule::Sum(sum));
            }
        }
    }

    pub(super) fn add(&mut self, flat: &Flat, scope: &[u32]) -> Result<(), Refusal> {
        let free: Vec<VarId> =
            scope.iter().map(|&member| self.graph.vars[member as usize]).collect();
        let vars: Vec<u32> = scope.iter().map(|&member| self.own[member as usize].start).collect();
        if let [a, b] = vars[..]
            && free.iter().all(|&var| self.store.size(var) <= SMALL)
        {
            let sides = [0, 1].map(|at| (free[at], &self.network.var(vars[at]).values[..]));
            self.network.rules.push(Rule::Pair([a, b], clashes(flat, self.store, sides)));
            return Ok(());
        }
        match flat.form(self.store) {
            Form::AllDifferent(items) => self.add_distinct(items),
            Form::Sums(sums) => sums.iter().try_for_each(|sum| self.add_form_of_sum(sum))?,
            Form::Table(items, rows) => self.add_table(items, rows),
            Form::Machines(readings) => readings.into_iter().try_for_each(|reading| {
                let bits = reading.machine.bits();
                self.add_reading(reading, bits)
            })?,
            // The rows of wide variables would take long to list, whether or not they are swept.
            Form::Binary(Binary::Gaps([x, y], &[gap])) => {
                let terms = [(x.into(), Worth::Times(1)), (y.into(), Worth::Times(-1))];
                self.add_form_of_sum(&engine::Sum::new(terms, Relation::Ne, gap.into()))?
            }
            Form::Binary(_) | Form::Opaque(..) | Form::Connectivity(_) => {
                let rows = flat.rows(self.store, &free, MOST_ROWS);
                let rows =
                    rows.ok_or("a constraint is opaque, and has too many assignments to list")?;
                self.add_table(&free.into_iter().map(View::from).collect::<Vec<_>>(), &rows);
            }
        }
        Ok(())
    }

    pub(super) fn add_graph(
        &mut self,
        form: Connectivity,
        question: &Question,
    ) -> Result<(), Refusal> {
        let Self { store, graph, network, own, spared, .. } = self;
        let item = |item: View| match graph.number(item.var) {
            None => Item::Fixed(store.min(item)),
            Some(member) if own[member as usize].is_empty() => {
                let marks = spared.get(&member).map_or(&[][..], Vec::as_slice);
                Item::Spared { marks, is_told: question.tells(item.var) }
            }
            Some(member) => Item::Var(own[member as usize].start),
        };
        connectivity::add(network, form, store, &item)
    }

    fn add_form_of_sum(&mut self, sum: &engine::Sum) -> Result<(), Refusal> {
        if sum.guard.is_some() || sum.relation == Relation::Ne {
            let bounds =
                sum.terms.iter().map(|(item, worth)| worth.bounds(self.store.bounds(*item)));
            let span: f64 = bounds.map(|(least, most)| (most - least) as f64).sum();
            return self.add_reading(sum.reading(), (span / 2.0 + 2.0).log2());
        }
        let (mut terms, mut rhs) = (Vec::new(), sum.rhs);
        for (item, worth) in &sum.terms {
            match self.var_of(*item) {
                Some(var) => terms
                    .push((var, self.values(var, *item).map(|value| worth.of(value)).collect())),
                None => rhs -= worth.of(self.store.min(*item)),
            }
        }
        self.add_sum(terms, (if sum.relation == Relation::Eq { rhs } else { i128::MIN }, rhs))
    }

    fn add_table(&mut self, items: &[View], rows: &[Vec<i64>]) {
        let columns: Vec<_> = items.iter().map(|&item| self.var_of(item)).collect();
        let mut vars: Vec<_> = columns.iter().flatten().copied().collect();
        vars.sort_unstable();
        vars.dedup();
        let options = |row: &Vec<i64>| {
            let mut options = vec![None; vars.len()];
            for ((&item, &value), &var) in items.iter().zip(row).zip(&columns) {
                if !self.store.contains(item, value) {
                    return None;
                }
                let Some(var) = var else { continue };
                let option =
                    self.network.var(var).values.binary_search(&item.inverse(value)).ok()?;
                let known = &mut options[vars.partition_point(|&other| other < var)];
                if *known.get_or_insert(option as u32) != option as u32 {
                    return None;
                }
            }
            options.into_iter().collect()
        };
        let rows: Vec<Vec<u32>> = rows.iter().filter_map(options).collect();
        self.network.infeasible |= rows.is_empty();
        self.network.rules.push(Rule::Table(vars, rows));
    }

    fn add_reading(&mut self, reading: Reading, bits: f64) -> Result<(), Refusal> {
        let Reading { items, machine } = &reading;
        let free =
            items.iter().enumerate().filter_map(|(at, &item)| Some((self.var_of(item)?, at, item)));
        let mut reads: Vec<_> = free.collect();
        if reads.is_empty() {
            self.network.infeasible |= !reading.holds(|var| self.store.min(var));
        } else if machine.commutes() {
            let mut fixed = items.iter().enumerate().filter(|item| self.var_of(*item.1).is_none());
            let read = |memory, (at, &item)| machine.read(memory, at, self.store.min(item));
            reads.sort_unstable();
            match fixed.try_fold(machine.start(), read) {
                Some(start) => self.network.rules.push(Rule::Machine(Reader {
                    machine: machine.clone(),
                    start,
                    reads,
                    bits,
                })),
                None => self.network.infeasible = true,
            }
        } else {
            self.add_chain(&reading, &reads)?;
        }
        Ok(())
    }

    /// A machine that reads in one order becomes a chain of tables, with a variable for each of its
    /// states on the way. The sweep may then meet the items in any order.
    fn add_chain(
        &mut self,
        reading: &Reading,
        reads: &[(u32, usize, View)],
    ) -> Result<(), Refusal> {
        let Reading { items, machine } = reading;
        let read_fixed = |memory, from: usize, level: usize| {
            let to = reads.get(level).map_or(items.len(), |read| read.1);
            (from..to)
                .try_fold(memory, |memory, at| machine.read(memory, at, self.store.min(items[at])))
        };
        let step = |memory, level: usize, arcs: &mut Vec<(u32, Memory)>| {
            let (var, at, item) = reads[level];
            let next = |value| read_fixed(machine.read(memory, at, value)?, at + 1, level + 1);
            let is_live = |next: &Memory| level + 1 < reads.len() || machine.accepts(*next);
            arcs.extend(
                (0..)
                    .zip(self.values(var, item))
                    .filter_map(|(option, value)| Some((option, next(value).filter(is_live)?))),
            );
        };
        let sizes: Vec<_> = reads.iter().map(|read| self.network.var(read.0).len()).collect();
        let start = read_fixed(machine.start(), 0, 0);
        let mut budget = Budget { states: MOST_RAW_STATES, arcs: MOST_WEIGHTS as u64 };
        let levels = diagram::build(&sizes, start, step, &mut budget)?;
        let (mut before, mut is_witness) = (None, false);
        for (level, &(var, ..)) in levels.iter().zip(reads) {
            is_witness |= self.network.var(var).is_witness;
            let states = (0..i64::from(level.states_after)).collect();
            let after = (level.states_after > 1)
                .then(|| self.network.add_variable(Source::Auxiliary, states, is_witness));
            let columns = [before, Some(var), after];
            let row = |arc: [u32; 3]| {
                arc.iter().zip(columns).filter_map(|(&cell, var)| var.and(Some(cell))).collect()
            };
            let rows: Vec<Vec<u32>> = level.arcs().map(row).collect();
            self.network.infeasible |= rows.is_empty();
            self.network.rules.push(Rule::Table(columns.into_iter().flatten().collect(), rows));
            before = after;
        }
        Ok(())
    }
}
