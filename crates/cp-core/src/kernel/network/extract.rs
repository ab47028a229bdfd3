//! From the engine's active constraints to a [`Network`].

use super::fold::Operand;
use super::numbering::number;
use super::{EFFORT_PER_MENTION, MAX_EFFORT, MAX_SLOTS, Network, Rule};
use crate::engine::{Binary, Connectivity, Engine, Flat, Form};
use crate::store::{Store, VarId, View};
use foldhash::HashMap;

/// What to do with an all-different that has free variables outside the subproblem.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outsiders {
    Refuse,
    Skip,
}

impl Network {
    /// The constraints on `vars` that are neither entailed nor ignored. `None` if they do not fit.
    pub(crate) fn extract(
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
        let forms: Vec<Form> = flats().map(|flat| flat.form(store)).collect();
        let kin: Vec<Vec<usize>> =
            forms.iter().filter_map(|form| compared(form, &slot_of)).collect();
        let network = Self {
            slots: number(engine, vars, &kin)?,
            links: vars.iter().map(|_| Vec::new()).collect(),
            rules: Vec::new(),
            rules_of: vec![Vec::new(); vars.len()],
            effort: 0,
            infeasible: false,
        };
        let mut extractor = Extractor { store, slot_of, network };
        // Domains are final before any rule is derived from them.
        let mut later = Vec::new();
        for ((&constraint, flat), form) in active.iter().zip(flats()).zip(forms) {
            let scope = &problem.scopes[constraint as usize];
            let skips = outsiders == Outsiders::Skip && matches!(form, Form::AllDifferent(_));
            if !skips && scope.iter().any(|&var| extractor.operand(var.into()).is_none()) {
                return None;
            }
            let free: Vec<usize> =
                scope.iter().filter_map(|var| extractor.slot_of.get(var).copied()).collect();
            extractor.prune(flat, &form, &free);
            later.push((flat, form, free));
        }
        extractor.network.infeasible |= extractor.network.slots.iter().any(|slot| slot.domain == 0);
        for (done, (flat, form, free)) in later.into_iter().enumerate() {
            if extractor.network.infeasible {
                break;
            }
            if extractor.network.effort > MAX_EFFORT || done % 64 == 63 && store.stop.poll() {
                return None;
            }
            extractor.add(flat, form, &free)?;
        }
        extractor.add_permutations();
        Some(extractor.network).filter(|network| network.effort <= MAX_EFFORT)
    }
}

/// The slots whose values the constraint compares for equality, unshifted.
fn compared(form: &Form, slot_of: &HashMap<VarId, usize>) -> Option<Vec<usize>> {
    match form {
        Form::AllDifferent(items) | Form::Connectivity(Connectivity::Circuit(items)) => {
            let free = || items.iter().filter(|item| slot_of.contains_key(&item.var));
            let first = free().next()?;
            let alike =
                free().all(|item| (item.negated, item.offset) == (first.negated, first.offset));
            alike.then(|| free().map(|item| slot_of[&item.var]).collect())
        }
        Form::Binary(Binary::Gaps([x, y], gaps)) if gaps.contains(&0) => {
            Some(vec![*slot_of.get(x)?, *slot_of.get(y)?])
        }
        _ => None,
    }
}

pub(super) struct Extractor<'a> {
    pub(super) store: &'a Store,
    pub(super) slot_of: HashMap<VarId, usize>,
    pub(super) network: Network,
}

impl Extractor<'_> {
    /// `None` for a free variable outside the subproblem.
    pub(super) fn operand(&self, view: View) -> Option<Operand> {
        match self.slot_of.get(&view.var) {
            Some(&slot) => Some(Operand::Free(slot, view)),
            None => self.store.value(view).map(Operand::Fixed),
        }
    }

    /// The items in the subproblem, with their slots.
    pub(super) fn free_items(&self, items: &[View]) -> Vec<(usize, View)> {
        items.iter().filter_map(|&item| Some((*self.slot_of.get(&item.var)?, item))).collect()
    }

    /// The value of each variable when the `free` slots take these indexes.
    pub(super) fn assignment(&self, free: &[usize], indexes: &[usize]) -> impl Fn(VarId) -> i64 {
        let slots = &self.network.slots;
        move |var| match free.iter().position(|&slot| slots[slot].var == var) {
            Some(at) => slots[free[at]].values[indexes[at]],
            None => self.store.min(var),
        }
    }

    fn holds(&self, flat: &Flat, free: &[usize], indexes: &[usize]) -> bool {
        flat.holds(self.store, &self.assignment(free, indexes))
    }

    fn keep(&mut self, slot: usize, test: impl Fn(&Self, usize, i64) -> bool) {
        let known = &self.network.slots[slot];
        self.network.slots[slot].domain =
            known.filter(|index| test(self, index, known.values[index]));
    }

    /// Removes the values that the constraint forbids outright. Its filter need not have done so.
    fn prune(&mut self, flat: &Flat, form: &Form, free: &[usize]) {
        match form {
            Form::AllDifferent(items) | Form::Connectivity(Connectivity::Circuit(items)) => {
                let fixed = |item: &View| match self.operand(*item)? {
                    Operand::Fixed(value) => Some(value),
                    Operand::Free(..) => None,
                };
                let mut taken: Vec<i64> = items.iter().filter_map(fixed).collect();
                taken.sort_unstable();
                self.network.infeasible |= taken.windows(2).any(|pair| pair[0] == pair[1]);
                let is_circuit = matches!(form, Form::Connectivity(_));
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
            _ => {}
        }
    }

    /// If it gives up on a form half way, the rules that it has added still follow from it.
    fn add(&mut self, flat: &Flat, form: Form, free: &[usize]) -> Option<()> {
        match (form, free) {
            (Form::AllDifferent(items), _) => self.distinct(&self.free_items(items)),
            (Form::Connectivity(Connectivity::Circuit(items)), _) => self.circuit(items)?,
            (_, [] | [_]) => {}
            (Form::Binary(Binary::Gaps([x, y], gaps)), _) => {
                self.differ(self.slot_of[&x], self.slot_of[&y], gaps);
            }
            (Form::Binary(Binary::Masks(masks)), _) => self.masks(masks),
            (Form::Table(items, rows), _) => self.table(items, rows.iter(), free)?,
            (_, &[x, y]) => self.link_if(x, y, |this, a, b| this.holds(flat, free, &[a, b])),
            (Form::Sums(sums), _) => sums
                .iter()
                .try_for_each(|sum| self.add_sum(sum))
                .or_else(|| self.tabulate(flat, free))?,
            (Form::Machines(all), _) => all
                .into_iter()
                .try_for_each(|one| self.add_reading(one))
                .or_else(|| self.tabulate(flat, free))?,
            (Form::Connectivity(_) | Form::Opaque(..), _) => self.tabulate(flat, free)?,
        }
        Some(())
    }

    pub(super) fn push(&mut self, rule: Rule) {
        for slot in rule.scope() {
            self.network.effort += EFFORT_PER_MENTION;
            self.network.rules_of[slot].push(self.network.rules.len());
        }
        self.network.rules.push(rule);
    }
}
