//! Each kind of constraint as rules.

use super::super::formula::{Atom, Kind, Test, Variable, indices};
use super::{Atoms, Column, Extractor, Refusal, TOO_LARGE, of_value, weighing};
use crate::Relation;
use crate::engine::{Binary, Connectivity, Flat, Form, Guard, Law, Reading, Sum, Worth};
use crate::store::View;
use foldhash::HashSet;
use std::collections::BTreeMap;

/// The most assignments that are tried to list the rows of a constraint.
const MOST_ROWS: u64 = 1 << 14;
/// The most earlier maxima that one is compared with.
const MOST_MAXIMA: usize = 32;

impl Extractor<'_> {
    pub(super) fn add_distinct(&mut self, items: &[View]) -> Result<(), Refusal> {
        let mut takers = Atoms::new();
        for (atom, value) in items.iter().flat_map(|&item| self.values(item)) {
            takers.entry(value).or_default().push(atom);
        }
        let test = if takers.len() == items.len() { Test::Within(1, 1) } else { Test::at_most(1) };
        takers.values().try_for_each(|atoms| self.add_rule(&[], weighing(atoms, 1), test))
    }

    pub(super) fn add(&mut self, flat: &Flat, scope: &[u32]) -> Result<(), Refusal> {
        let mut vars: Vec<_> = scope.iter().map(|&at| self.columns[at as usize].var).collect();
        vars.sort_unstable();
        let form = flat.form(self.store);
        self.defines = self.literal(flat, &form, &vars).filter(|&var| self.defined.insert(var));
        vars.dedup();
        match (form, &vars[..]) {
            (_, &[var]) => {
                for (at, atom) in self.formula.vars[var as usize].atoms.clone().enumerate() {
                    self.is_live[atom as usize] &= self.holds(flat, |_| at);
                }
                Ok(())
            }
            (Form::Sums(sums), _) => sums.iter().try_for_each(|sum| self.add_sum(sum)),
            (Form::Binary(Binary::Gaps([x, y], gaps)), _) => {
                let (xs, ys) = (self.atoms(x.into()), self.atoms(y.into()));
                for (&value, atoms) in &xs {
                    for other in gaps.iter().filter_map(|&gap| value.checked_sub(gap)) {
                        self.add_clause(&[atoms, of_value(&ys, other)], &[])?;
                    }
                }
                Ok(())
            }
            (Form::Machines(all), _) if all.iter().all(|own| own.machine.law().is_some()) => {
                let is_unread = self.drop_selected(&all);
                all.iter().try_for_each(|reading| self.add_law(reading, is_unread))
            }
            (Form::Connectivity(form), _) if self.has_arcs(form) => match form {
                Connectivity::Subgraph(graph) => self.add_subgraph(graph),
                Connectivity::Circuit(items) | Connectivity::Subcircuit(items) => {
                    self.add_circuit(items)
                }
            },
            (_, &[x, y]) => self.add_relation(flat, [x, y]),
            (Form::Table(items, rows), _) => self.add_table(items, rows.to_vec()),
            _ => {
                let free: Vec<_> = scope.iter().map(|&at| self.graph.vars[at as usize]).collect();
                let rows = flat.rows(self.store, &free, MOST_ROWS).ok_or(TOO_LARGE)?;
                self.add_table(&free.into_iter().map(View::from).collect::<Vec<_>>(), rows)
            }
        }
    }

    /// The variable to which a constraint on these variables always gives exactly one value, if it is
    /// the truth of a comparison or a disjunction.
    fn literal(&self, flat: &Flat, form: &Form, vars: &[u32]) -> Option<u32> {
        let is_truth = |&item: &View| self.store.min(item) >= 0 && self.store.max(item) <= 1;
        let literal = match form {
            Form::Sums(sums) => match sums[..] {
                [Sum { guard: Some(Guard { literal, half: false }), .. }] => literal,
                _ => return None,
            },
            Form::Machines(all) => match &all[..] {
                [Reading { items, machine }]
                    if machine.law() == Some(Law::Greatest) && items.iter().all(is_truth) =>
                {
                    items[0]
                }
                _ => return None,
            },
            _ => return None,
        };
        let own = self.two_valued(literal)?;
        let is_witness = |var: &u32| self.formula.vars[*var as usize].kind == Kind::Witness;
        // A counted literal would tell apart what the witnesses that it reads do not.
        let suits = flat.defines(literal.var)
            && is_truth(&literal)
            && vars.iter().filter(|&&var| var == own).count() == 1
            && (is_witness(&own) || !vars.iter().any(is_witness));
        suits.then_some(own)
    }

    /// Whether a constraint holds if each of the formula's variables takes the atom at that place.
    fn holds(&self, flat: &Flat, place: impl Fn(u32) -> usize) -> bool {
        flat.holds(self.store, &|var| match self.graph.number(var) {
            Some(member) => {
                let Column { var, values } = &self.columns[member as usize];
                values[place(*var)]
            }
            None => self.store.min(var),
        })
    }

    /// For each atom of either variable: those of the other that it excludes, or needs if they are fewer.
    fn add_relation(&mut self, flat: &Flat, [x, y]: [u32; 2]) -> Result<(), Refusal> {
        for (own, other) in [(x, y), (y, x)] {
            let [atoms, others] =
                [own, other].map(|var| self.formula.vars[var as usize].atoms.clone());
            self.spend(atoms.len() * others.len())?;
            for (at, atom) in atoms.enumerate() {
                let place = |partner: u32| (partner - others.start) as usize;
                let (allowed, excluded): (Vec<u32>, Vec<u32>) =
                    others.clone().partition(|&partner| {
                        self.holds(flat, |var| if var == own { at } else { place(partner) })
                    });
                match allowed.len() < excluded.len() {
                    true => self.add_clause(&[&[atom]], &allowed)?,
                    false => self.add_clause(&[&[atom], &excluded], &[])?,
                }
            }
        }
        Ok(())
    }

    /// A new variable says which row is taken.
    fn add_table(&mut self, items: &[View], mut rows: Vec<Vec<i64>>) -> Result<(), Refusal> {
        self.spend(rows.len() * items.len())?;
        rows.retain(|row| {
            items.iter().zip(row).all(|(&item, &own)| self.store.contains(item, own))
        });
        rows.sort_unstable();
        rows.dedup();
        let is_witness = items.iter().any(|&item| self.is_witness(self.values(item)[0].0));
        let kind = if is_witness { Kind::Witness } else { Kind::Determined };
        let first = self.formula.atoms.len() as u32;
        self.formula.add_variable(std::iter::repeat_n(Atom::PLAIN, rows.len()), kind);
        self.is_live.resize(self.formula.atoms.len(), true);
        for (column, &item) in items.iter().enumerate() {
            let mut weights = BTreeMap::<i64, Vec<(u32, i32)>>::new();
            (first..)
                .zip(&rows)
                .for_each(|(atom, row)| weights.entry(row[column]).or_default().push((atom, 1)));
            for (atom, value) in self.values(item) {
                weights.entry(value).or_default().push((atom, -1));
            }
            for weights in weights.into_values() {
                self.add_rule(&[], weights.into_iter(), Test::Within(0, 0))?;
            }
        }
        Ok(())
    }

    /// Leaves one atom to the result of a selection, if only its domain matters, and says whether it did.
    /// Its value would remember what was selected.
    fn drop_selected(&mut self, all: &[Reading]) -> bool {
        let Some(Reading { items, machine }) = all.first() else { return false };
        let (Some(Law::EqualAt(_)), &[_, _, result]) = (machine.law(), &items[..]) else {
            return false;
        };
        let Some(member) = self.graph.number(result.var) else { return false };
        let var = self.columns[member as usize].var;
        let Variable { atoms, kind, .. } = &self.formula.vars[var as usize];
        let is_apart = |own: &Reading| own.items[..2].iter().all(|item| item.var != result.var);
        let is_unread = self.graph.incident[member as usize].len() == 1
            && *kind != Kind::Counted
            && all.iter().all(is_apart)
            && self.formula.atoms[indices(atoms)].iter().all(Atom::is_plain);
        if is_unread {
            self.is_live[indices(atoms)][1..].fill(false);
        }
        is_unread
    }

    fn add_law(
        &mut self,
        Reading { items, machine }: &Reading,
        is_unread: bool,
    ) -> Result<(), Refusal> {
        match (machine.law(), &items[..]) {
            (Some(Law::Odd), _) => {
                let odd = items.iter().flat_map(|&own| self.atoms_where(own, |value| value == 1));
                let test = Test::Congruent { residue: 1, modulus: 2 };
                self.add_rule(&[], weighing(&odd.collect::<Vec<_>>(), 1), test)
            }
            (Some(Law::Greatest), [result, items @ ..]) => self.add_maximum(items, *result),
            (Some(Law::EqualAt(position)), &[index, item, result]) => {
                let chosen = self.atoms_where(index, |value| value == position);
                if is_unread {
                    let outside =
                        self.atoms_where(item, |value| !self.store.contains(result, value));
                    return self.add_clause(&[&chosen, &outside], &[]);
                }
                let (values, results) = (self.atoms(item), self.atoms(result));
                self.spend(values.len() + results.len())?;
                match self.store.is_fixed(item) {
                    true => self.add_inclusion(&chosen, &values, &results),
                    false => self.add_inclusion(&chosen, &results, &values),
                }
            }
            _ => Err(TOO_LARGE),
        }
    }

    /// If one of the `guards` is taken, the second item has the value of the first.
    pub(super) fn add_inclusion(
        &mut self,
        guards: &[u32],
        from: &Atoms,
        to: &Atoms,
    ) -> Result<(), Refusal> {
        from.iter()
            .try_for_each(|(&value, atoms)| self.add_clause(&[guards, atoms], of_value(to, value)))
    }

    /// No item passes the result, and one reaches it. The longest known maximum of some of the items
    /// stands for those, so that running maxima form a chain.
    fn add_maximum(&mut self, all: &[View], result: View) -> Result<(), Refusal> {
        let (mut items, mut inner) = (all.to_vec(), None);
        let is_wide = self.store.size(result) > 2;
        if is_wide {
            let own = HashSet::from_iter(all.iter().copied());
            let mut lately = self.maxima.iter().rev().take(MOST_MAXIMA);
            if let Some((some, known)) = lately.find(|known| known.0.is_subset(&own)) {
                items.retain(|item| !some.contains(item));
                items.push(*inner.insert(*known));
            }
            self.maxima.push((own, result));
        }
        for &item in items.iter().filter(|_| is_wide) {
            let terms = [(item, Worth::Times(1)), (result, Worth::Times(-1))];
            self.add_sum(&Sum::new(terms, Relation::Le, 0))?;
        }
        for (level, reached) in self.atoms(result) {
            let mut enough = Vec::new();
            for &item in &items {
                self.spend(self.store.size(item) as usize)?;
                if !is_wide {
                    let low = self.atoms_where(result, |value| value <= level);
                    self.add_clause(&[&low, &self.atoms_where(item, |value| value > level)], &[])?;
                }
                // A level that the inner maximum has reached then leaves no rule behind.
                let is_enough = |value: i64| value == level || value > level && Some(item) == inner;
                enough.extend(self.atoms_where(item, is_enough));
            }
            self.add_clause(&[&reached], &enough)?;
        }
        Ok(())
    }
}
