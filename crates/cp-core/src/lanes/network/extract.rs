//! From the engine's active constraints to a [`Network`].

use super::fold::{Kind, Operand};
use super::numbering::number;
use super::{Circuit, Distinct, Fold, Link, Network, Rule, Slot, Sum};
use crate::compile::{Flat, Linear, Masks};
use crate::engine::Engine;
use crate::store::{Store, VarId, View, ones};
use crate::{Relation, pairs};
use foldhash::{HashMap, HashMapExt};

/// Successors and path numbers must fit in a lane, and planning is quadratic.
const MAX_SLOTS: usize = 256;
/// The most assignments that are tried to tabulate a constraint, and the most rows of a table.
const MAX_ROWS: usize = 1 << 14;

/// What to do with an all-different that has free variables outside the subproblem.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lanes) enum Outsiders {
    Refuse,
    Skip,
}

impl Network {
    /// The constraints on `vars` that are neither entailed nor ignored. `None` if they do not fit.
    pub(in crate::lanes) fn extract(
        engine: &Engine,
        vars: &[VarId],
        ignore: &dyn Fn(u32) -> bool,
        outsiders: Outsiders,
    ) -> Option<Self> {
        let (problem, store) = (&engine.problem, &engine.store);
        if vars.len() > MAX_SLOTS
            || vars.iter().any(|&var| store.size(var) > super::MAX_VALUES as u64)
        {
            return None;
        }
        let slot_of: HashMap<VarId, usize> = vars.iter().copied().zip(0..).collect();
        let mut active: Vec<u32> =
            vars.iter().flat_map(|var| &problem.constraints_of[var.index()]).copied().collect();
        active.retain(|&constraint| !engine.is_entailed(constraint) && !ignore(constraint));
        active.sort_unstable();
        active.dedup();
        let flats = || active.iter().map(|&constraint| &problem.constraints[constraint as usize]);
        let kin: Vec<Vec<usize>> = flats().filter_map(|flat| compared(flat, &slot_of)).collect();
        let network = Self {
            slots: number(engine, vars, &kin)?,
            links: vars.iter().map(|_| Vec::new()).collect(),
            rules: Vec::new(),
            rules_of: vec![Vec::new(); vars.len()],
            infeasible: false,
        };
        let mut extractor = Extractor { store, slot_of, network };
        // Domains are final before any rule is derived from them.
        let mut later = Vec::new();
        for (&constraint, flat) in active.iter().zip(flats()) {
            let scope = &problem.scopes[constraint as usize];
            let skips = outsiders == Outsiders::Skip && matches!(flat, Flat::AllDifferent { .. });
            if !skips && scope.iter().any(|&var| extractor.operand(var.into()).is_none()) {
                return None;
            }
            let free: Vec<usize> =
                scope.iter().filter_map(|var| extractor.slot_of.get(var).copied()).collect();
            extractor.prune(flat, &free);
            later.push((flat, free));
        }
        extractor.network.infeasible |= extractor.network.slots.iter().any(|slot| slot.domain == 0);
        for (flat, free) in later {
            if extractor.network.infeasible {
                break;
            }
            if store.stop.result().is_err() {
                return None;
            }
            extractor.add(flat, &free)?;
        }
        extractor.find_cliques(&kin);
        Some(extractor.network)
    }
}

/// The slots whose values the constraint compares for equality, unshifted.
fn compared(flat: &Flat, slot_of: &HashMap<VarId, usize>) -> Option<Vec<usize>> {
    match flat {
        Flat::AllDifferent { items, .. } | Flat::Circuit(items) => {
            let free = || items.iter().filter(|item| slot_of.contains_key(&item.var));
            let first = free().next()?;
            let alike =
                free().all(|item| (item.negated, item.offset) == (first.negated, first.offset));
            alike.then(|| free().map(|item| slot_of[&item.var]).collect())
        }
        Flat::Differ { x, y, gaps } if gaps.contains(&0) => {
            Some(vec![*slot_of.get(x)?, *slot_of.get(y)?])
        }
        _ => None,
    }
}

/// The view's value for any value of the numbering, which may lie outside its variable's domain.
fn widely(view: View, value: i64) -> i128 {
    i128::from(view.offset) + if view.negated { -i128::from(value) } else { i128::from(value) }
}

struct Extractor<'a> {
    store: &'a Store,
    slot_of: HashMap<VarId, usize>,
    network: Network,
}

impl Extractor<'_> {
    /// `None` for a free variable outside the subproblem.
    fn operand(&self, view: View) -> Option<Operand> {
        match self.slot_of.get(&view.var) {
            Some(&slot) => Some(Operand::Free(slot, view)),
            None => self.store.value(view).map(Operand::Fixed),
        }
    }

    /// The items in the subproblem, with their slots.
    fn free_items(&self, items: &[View]) -> Vec<(usize, View)> {
        items.iter().filter_map(|&item| Some((*self.slot_of.get(&item.var)?, item))).collect()
    }

    /// Whether the constraint holds when the `free` slots take these indexes.
    fn holds(&self, flat: &Flat, free: &[usize], indexes: &[usize]) -> bool {
        let slots = &self.network.slots;
        flat.holds(self.store, &|var| match free.iter().position(|&slot| slots[slot].var == var) {
            Some(at) => slots[free[at]].values[indexes[at]],
            None => self.store.min(var),
        })
    }

    fn keep(&mut self, slot: usize, test: impl Fn(&Self, usize, i64) -> bool) {
        let known = &self.network.slots[slot];
        self.network.slots[slot].domain =
            known.filter(|index| test(self, index, known.values[index]));
    }

    /// Removes the values that the constraint forbids outright. Its filter need not have done so.
    fn prune(&mut self, flat: &Flat, free: &[usize]) {
        match flat {
            Flat::Circuit(items) | Flat::AllDifferent { items, .. } => {
                let fixed = |item: &View| match self.operand(*item)? {
                    Operand::Fixed(value) => Some(value),
                    Operand::Free(..) => None,
                };
                let mut taken: Vec<i64> = items.iter().filter_map(fixed).collect();
                taken.sort_unstable();
                self.network.infeasible |= taken.windows(2).any(|pair| pair[0] == pair[1]);
                let is_circuit = matches!(flat, Flat::Circuit(_));
                let range = if is_circuit { 1..=items.len() as i64 } else { i64::MIN..=i64::MAX };
                let inside = self.free_items(items);
                for (at, &(slot, item)) in inside.iter().enumerate() {
                    self.keep(slot, |_, _, value| {
                        range.contains(&item.of(value))
                            && taken.binary_search(&item.of(value)).is_err()
                    });
                    for &(_, twin) in inside[..at].iter().filter(|other| other.0 == slot) {
                        self.keep(slot, |_, _, value| item.of(value) != twin.of(value));
                    }
                }
            }
            _ if free.len() == 1 => {
                self.keep(free[0], |this, index, _| this.holds(flat, free, &[index]))
            }
            Flat::Element { index, items, .. } => {
                if let Some(&slot) = self.slot_of.get(&index.var) {
                    self.keep(slot, |_, _, value| {
                        (1..=items.len() as i64).contains(&index.of(value))
                    });
                }
            }
            Flat::Cardinality { items, counts } => {
                for (slot, item) in self.free_items(items) {
                    self.keep(slot, |_, _, value| {
                        counts.iter().any(|count| count.0 == item.of(value))
                    });
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, flat: &Flat, free: &[usize]) -> Option<()> {
        match (flat, free) {
            (Flat::AllDifferent { items, .. }, _) => self.distinct(&self.free_items(items)),
            (Flat::Circuit(items), _) => self.circuit(items)?,
            (_, [] | [_]) => {}
            (Flat::Differ { x, y, gaps }, _) => self.differ(self.slot_of[x], self.slot_of[y], gaps),
            (Flat::Masks(masks), _) => self.masks(masks),
            (Flat::Table { items, rows }, _) => self.table(items, rows.iter(), free)?,
            (_, &[x, y]) => self.link_if(x, y, |this, a, b| this.holds(flat, free, &[a, b])),
            _ => self.decompose(flat, free).or_else(|| self.tabulate(flat, free))?,
        }
        Some(())
    }

    /// Adds rules for a constraint on three or more slots. If it gives up half way, those added
    /// still follow from the constraint.
    fn decompose(&mut self, flat: &Flat, free: &[usize]) -> Option<()> {
        let split = |linear: &Linear| -> (Vec<i64>, Vec<View>) {
            linear.terms.iter().map(|&(weight, var)| (weight, View::from(var))).unzip()
        };
        match flat {
            Flat::Linear(linear) => {
                let (weights, items) = split(linear);
                if linear.relation == Relation::Ne {
                    return self.fold(Kind::Unequal { weights, rhs: linear.rhs }, items);
                }
                let cost = |at: usize, value: i64| i128::from(weights[at]) * i128::from(value);
                self.sum(&items, cost, linear.relation == Relation::Eq, linear.rhs)
            }
            Flat::Clause(literals) => self.sum(literals, |_, value| -i128::from(value), false, -1),
            Flat::Cardinality { items, counts } => counts
                .iter()
                .try_for_each(|&(key, count)| {
                    let cost = |at, value: i64| {
                        if at == 0 { -i128::from(value) } else { i128::from(value == key) }
                    };
                    self.sum(&[&[count], &items[..]].concat(), cost, true, 0)
                })
                .and_then(|()| {
                    let stray = |_, value| i128::from(counts.iter().all(|count| count.0 != value));
                    self.sum(items, stray, true, 0)
                }),
            Flat::Reified { linear, literal, half } => {
                let ((weights, items), Linear { relation, rhs, .. }) = (split(linear), linear);
                let kind = Kind::Reified { weights, relation: *relation, rhs: *rhs, half: *half };
                self.fold(kind, [*literal].into_iter().chain(items))
            }
            Flat::Disjunction { literals: items, result } | Flat::Maximum { items, result } => {
                self.fold(Kind::Greatest, [result].into_iter().chain(items).copied())
            }
            Flat::Parity(literals) => self.fold(Kind::Odd, literals.iter().copied()),
            Flat::Element { index, items, value } => {
                let positions: Vec<i64> = self.store.values(*index).collect();
                for position in positions {
                    if let Some(&item) =
                        position.checked_sub(1).and_then(|at| items.get(usize::try_from(at).ok()?))
                    {
                        self.fold(Kind::Selected { position }, [*index, item, *value])?;
                    } else if !self.slot_of.contains_key(&index.var) {
                        self.network.infeasible = true;
                    }
                }
                Some(())
            }
            Flat::Lex { left, right } => {
                self.fold(Kind::Lex, left.iter().zip(right).flat_map(|(&a, &b)| [a, b]))
            }
            Flat::Automaton { items, automaton } if automaton.states.len() < 128 => {
                self.fold(Kind::Automaton(automaton.clone()), items.iter().copied())
            }
            Flat::Arithmetic { operator, x, y, result } => {
                let store = self.store;
                let row = |a, b| Some(vec![a, b, operator.apply(a, b)?]);
                let rows =
                    store.values(*x).flat_map(|a| store.values(*y).filter_map(move |b| row(a, b)));
                self.table(&[*x, *y, *result], rows, free)
            }
            Flat::Serialized(tasks) => pairs(tasks.len()).try_for_each(|(a, b)| {
                let pair = Flat::Serialized(vec![tasks[a], tasks[b]]);
                let free: Vec<usize> =
                    pair.scope().iter().filter_map(|var| self.slot_of.get(var).copied()).collect();
                match free[..] {
                    [_, _] => self.add(&pair, &free),
                    _ => self.tabulate(&pair, &free),
                }
            }),
            _ => None,
        }
    }

    fn push(&mut self, rule: Rule) {
        for slot in rule.scope() {
            self.network.rules_of[slot].push(self.network.rules.len());
        }
        self.network.rules.push(rule);
    }

    /// Ties two different slots. `supports` has a set of `y`'s indexes for each index of `x`.
    fn link(&mut self, x: usize, y: usize, mut supports: Vec<u64>) {
        let slots = &self.network.slots;
        let mut reverse = vec![slots[x].domain; slots[y].values.len()];
        for a in ones(slots[x].domain) {
            ones(slots[y].domain & !supports[a]).for_each(|b| reverse[b] &= !(1 << a));
            supports[a] &= slots[y].domain;
        }
        for (slot, other, supports) in [(x, y, supports), (y, x, reverse)] {
            let links = &mut self.network.links[slot];
            match links.iter_mut().find(|link| link.other == other) {
                Some(link) => {
                    link.supports.iter_mut().zip(supports).for_each(|(old, new)| *old &= new)
                }
                None => links.push(Link { other, supports }),
            }
        }
    }

    fn link_by(&mut self, x: usize, y: usize, support: impl Fn(&Self, &Slot, usize) -> u64) {
        let slots = &self.network.slots;
        let mut supports = vec![0; slots[x].values.len()];
        ones(slots[x].domain).for_each(|a| supports[a] = support(self, &slots[y], a));
        self.link(x, y, supports);
    }

    fn link_if(&mut self, x: usize, y: usize, test: impl Fn(&Self, usize, usize) -> bool) {
        self.link_by(x, y, |this, other, a| other.filter(|b| test(this, a, b)));
    }

    fn differ(&mut self, x: usize, y: usize, gaps: &[i64]) {
        self.link_by(x, y, |this, other, a| {
            let value = this.network.slots[x].values[a];
            let banned = gaps.iter().filter_map(|&gap| value.checked_sub(gap));
            banned.fold(u64::MAX, |set, value| set & !other.bit_of(value))
        });
    }

    fn masks(&mut self, masks: &Masks) {
        let [x, y] = masks.vars.map(|var| self.slot_of[&var]);
        let [x_base, y_base] = masks.vars.map(|var| self.store.base(var));
        self.link_by(x, y, |this, other, a| {
            let bits = masks.supports[0][(this.network.slots[x].values[a] - x_base) as usize];
            other.filter(|b| bits >> (other.values[b] - y_base) & 1 == 1)
        });
    }

    fn distinct(&mut self, items: &[(usize, View)]) {
        if items.iter().any(|item| item.0 != items[0].0) {
            let slots = &self.network.slots;
            let values = |&(slot, item): &(usize, View)| {
                (slot, slots[slot].values.iter().map(|&value| widely(item, value)).collect())
            };
            self.push(Rule::Distinct(Distinct::new(items.iter().map(values).collect(), slots)));
        }
    }

    /// Adds an all-different for each family that pairwise constraints make a permutation.
    fn find_cliques(&mut self, kin: &[Vec<usize>]) {
        let pairs: Vec<Vec<usize>> = kin.iter().filter(|group| group.len() == 2).cloned().collect();
        for family in super::numbering::families(self.network.slots.len(), &pairs) {
            let Network { slots, links, infeasible, .. } = &self.network;
            let values = &slots[family[0]].values;
            let differs_from_all = |&slot: &usize| {
                let differs =
                    |link: &&Link| ones(slots[slot].domain).all(|a| link.supports[a] >> a & 1 == 0);
                let within = links[slot].iter().filter(|link| family.contains(&link.other));
                slots[slot].values == *values && within.filter(differs).count() + 1 == family.len()
            };
            if !infeasible && family.len() == values.len() && family.iter().all(differs_from_all) {
                self.distinct(
                    &family.iter().map(|&slot| (slot, slots[slot].var.into())).collect::<Vec<_>>(),
                );
            }
        }
    }

    fn circuit(&mut self, items: &[View]) -> Option<()> {
        let operands: Vec<Operand> =
            items.iter().map(|&item| self.operand(item)).collect::<Option<_>>()?;
        let mut path_of = vec![None; items.len()];
        let mut entered = vec![false; items.len()];
        let mut ends = Vec::new();
        for (node, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Free(slot, view) => {
                    path_of[node] = Some(u8::try_from(ends.len()).ok()?);
                    ends.push((slot, view));
                }
                Operand::Fixed(next) => {
                    let next = entered.get_mut(usize::try_from(next).ok()?.checked_sub(1)?)?;
                    self.network.infeasible |= std::mem::replace(next, true);
                }
            }
        }
        if self.network.infeasible {
            return Some(());
        }
        let mut on_paths = 0;
        for start in (0..items.len()).filter(|&node| !entered[node]) {
            let mut node = start;
            while let Operand::Fixed(next) = operands[node] {
                (node, on_paths) = (next as usize - 1, on_paths + 1);
            }
            (path_of[start], on_paths) = (path_of[node], on_paths + 1);
        }
        // The other nodes already form cycles.
        self.network.infeasible |= on_paths < items.len();
        self.distinct(&ends);
        let targets = |&(slot, view): &(usize, View)| {
            let known = &self.network.slots[slot];
            (
                slot,
                known
                    .table(|index| path_of[view.of(known.values[index]) as usize - 1].unwrap_or(0)),
            )
        };
        self.push(Rule::Circuit(Circuit { ends: ends.iter().map(targets).collect() }));
        Some(())
    }

    /// Bounds the total of `cost(position, value)` over the items.
    fn sum(
        &mut self,
        items: &[View],
        cost: impl Fn(usize, i64) -> i128,
        exact: bool,
        mut rhs: i128,
    ) -> Option<()> {
        let slots = &self.network.slots;
        let mut terms: Vec<(usize, Vec<i128>)> = Vec::new();
        for (at, &item) in items.iter().enumerate() {
            match self.operand(item)? {
                Operand::Fixed(value) => rhs = rhs.checked_sub(cost(at, value))?,
                Operand::Free(slot, view) => {
                    let costs =
                        slots[slot].table(|index| cost(at, view.of(slots[slot].values[index])));
                    match terms.iter_mut().find(|term| term.0 == slot) {
                        Some(term) => {
                            term.1.iter_mut().zip(costs).for_each(|(old, new)| *old += new)
                        }
                        None => terms.push((slot, costs)),
                    }
                }
            }
        }
        match Sum::normalise(&terms, exact, rhs, slots)? {
            Some(sums) => sums.into_iter().for_each(|sum| self.push(Rule::Sum(sum))),
            None => self.network.infeasible = true,
        }
        Some(())
    }

    fn fold(&mut self, kind: Kind, items: impl IntoIterator<Item = View>) -> Option<()> {
        let items: Vec<Operand> =
            items.into_iter().map(|item| self.operand(item)).collect::<Option<_>>()?;
        if items.iter().all(|item| matches!(item, Operand::Fixed(_))) {
            return None;
        }
        self.push(Rule::Fold(Fold::new(kind, items, &self.network.slots)?));
        Some(())
    }

    /// The items take one of the rows of values.
    fn table(
        &mut self,
        items: &[View],
        rows: impl Iterator<Item = impl AsRef<[i64]>>,
        free: &[usize],
    ) -> Option<()> {
        let slots = &self.network.slots;
        let columns: Vec<Option<usize>> = items
            .iter()
            .map(|item| free.iter().position(|&slot| slots[slot].var == item.var))
            .collect();
        let indexes = |row: &[i64]| {
            let mut sets: Vec<u64> = free.iter().map(|&slot| slots[slot].domain).collect();
            for ((&item, &value), &column) in items.iter().zip(row).zip(&columns) {
                if !self.store.contains(item, value) {
                    return None;
                }
                if let Some(at) = column {
                    sets[at] &= slots[free[at]].bit_of(item.inverse(value));
                }
            }
            sets.iter().map(|&set| (set != 0).then(|| set.trailing_zeros() as u8)).collect()
        };
        let rows: Vec<Vec<u8>> =
            rows.filter_map(|row| indexes(row.as_ref())).take(MAX_ROWS + 1).collect();
        (rows.len() <= MAX_ROWS).then(|| self.rows(rows, free))?
    }

    /// Lists the assignments that satisfy any constraint on few enough values.
    fn tabulate(&mut self, flat: &Flat, free: &[usize]) -> Option<()> {
        let choices: Vec<Vec<usize>> =
            free.iter().map(|&slot| ones(self.network.slots[slot].domain).collect()).collect();
        let total = choices.iter().try_fold(1, |total: usize, each| {
            Some(total * each.len()).filter(|&total| total <= MAX_ROWS)
        })?;
        let mut rows = Vec::new();
        let mut indexes = vec![0; free.len()];
        for mut code in 0..total {
            for (index, each) in indexes.iter_mut().zip(&choices) {
                (*index, code) = (each[code % each.len()], code / each.len());
            }
            if self.holds(flat, free, &indexes) {
                rows.push(indexes.iter().map(|&index| index as u8).collect());
            }
        }
        if rows.len() == total { Some(()) } else { self.rows(rows, free) }
    }

    /// The slots take one of the rows of indexes.
    fn rows(&mut self, rows: Vec<Vec<u8>>, free: &[usize]) -> Option<()> {
        if rows.is_empty() {
            self.network.infeasible = true;
        } else if let &[x, y] = free {
            let mut supports = vec![0; self.network.slots[x].values.len()];
            rows.iter().for_each(|row| supports[usize::from(row[0])] |= 1 << row[1]);
            self.link(x, y, supports);
        } else {
            let items: Vec<View> =
                free.iter().map(|&slot| self.network.slots[slot].var.into()).collect();
            self.fold(Kind::Rows(rows), items)?;
        }
        Some(())
    }
}
