//! Each kind of constraint as rules.

use super::super::formula::{Atom, Entry, LAST_TURN, Test, UNMARKED};
use super::super::graph::Graph;
use super::{Atoms, Column, Extractor, Refusal, TOO_LARGE, TRUE, of_value, weighing};
use crate::engine::{Binary, Connectivity, Flat, Form, Subgraph, Topology};
use crate::store::View;
use foldhash::HashSet;
use std::collections::BTreeMap;

/// The most assignments that are tried to list the rows of a constraint.
const MOST_ROWS: u64 = 1 << 14;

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
        self.defines = self.literal(flat, &vars).filter(|&var| self.defined.insert(var));
        vars.dedup();
        if let Form::Connectivity(Connectivity::Subgraph(graph)) = flat.form(self.store)
            && let Some(graph) = self.graph(graph)
        {
            graph.write(&mut self.formula);
            self.has_graph = true;
            return Ok(());
        }
        match (flat, flat.form(self.store), &vars[..]) {
            (.., &[var]) => {
                for (at, atom) in self.formula.vars[var as usize].atoms.clone().enumerate() {
                    self.is_live[atom as usize] &= self.holds(flat, |_| at);
                }
                Ok(())
            }
            (_, Form::Sums(sums), _) => sums.iter().try_for_each(|sum| self.add_sum(sum)),
            (_, Form::Binary(Binary::Gaps([x, y], gaps)), _) => {
                let (xs, ys) = (self.atoms(x.into()), self.atoms(y.into()));
                for (&value, atoms) in &xs {
                    for other in gaps.iter().filter_map(|&gap| value.checked_sub(gap)) {
                        self.add_clause(&[atoms, of_value(&ys, other)], &[])?;
                    }
                }
                Ok(())
            }
            (Flat::Parity(literals), ..) => {
                let odd =
                    literals.iter().flat_map(|&own| self.atoms_where(own, |value| value == 1));
                let test = Test::Congruent { residue: 1, modulus: 2 };
                self.add_rule(&[], weighing(&odd.collect::<Vec<_>>(), 1), test)
            }
            (Flat::Element { index, items, value }, ..) => self.add_element(*index, items, *value),
            (
                Flat::Disjunction { literals: items, result } | Flat::Maximum { items, result },
                ..,
            ) => self.add_maximum(items, *result),
            (.., &[x, y]) => self.add_relation(flat, [x, y]),
            (_, Form::Table(items, rows), _) => self.add_table(items, rows.to_vec()),
            _ => {
                let free: Vec<_> = scope.iter().map(|&at| self.graph.vars[at as usize]).collect();
                let rows = flat.rows(self.store, &free, MOST_ROWS).ok_or(TOO_LARGE)?;
                self.add_table(&free.into_iter().map(View::from).collect::<Vec<_>>(), rows)
            }
        }
    }

    /// The variable to which a constraint on these variables always gives exactly one value, if it is
    /// the truth of a comparison or a disjunction.
    fn literal(&self, flat: &Flat, vars: &[u32]) -> Option<u32> {
        let (Flat::Reified { literal, half: false, .. }
        | Flat::Disjunction { result: literal, .. }) = flat
        else {
            return None;
        };
        let [(atom, a), (_, b)] = self.values(*literal)[..] else { return None };
        let own = self.formula.atoms[atom as usize].var;
        let is_hidden = |var: &u32| self.formula.vars[*var as usize].is_hidden;
        // A counted literal would tell apart what its hidden inputs do not.
        let suits = flat.defines(literal.var)
            && matches!((a, b), (0, 1) | (1, 0))
            && vars.iter().filter(|&&var| var == own).count() == 1
            && (is_hidden(&own) || !vars.iter().any(is_hidden));
        suits.then_some(own)
    }

    /// `None` unless it is the first graph, spans its nodes, and has an atom of its own for each edge.
    fn graph(&self, form: Subgraph) -> Option<Graph> {
        let is_chosen = |&item: &View| self.store.value(item) == Some(1);
        let is_known = matches!(form.topology, Topology::Connected | Topology::Tree);
        if self.has_graph || !is_known || !form.nodes.iter().all(is_chosen) {
            return None;
        }
        let (mut edges, mut used) = (Vec::new(), HashSet::default());
        for (&edge, &ends) in form.edges.iter().zip(form.ends) {
            let atom = match self.atoms_where(edge, |value| value == 1)[..] {
                [] => continue,
                [atom] if atom == TRUE || used.insert(atom) => atom,
                _ => return None,
            };
            let var = self.formula.atoms[atom as usize].var;
            edges.push((Entry { atom, var, weight: 1 }, ends));
        }
        let has_hidden = edges.iter().any(|edge| self.formula.is_hidden(&edge.0));
        let mut graph = Graph::new(form.topology == Topology::Tree, form.nodes.len(), edges);
        let loops = graph.contract(|edge| (edge.atom == TRUE).then_some(true))?;
        (!has_hidden && (loops.is_empty() || !graph.is_tree)).then_some(graph)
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
        let columns = items.iter().filter_map(|item| self.graph.number(item.var));
        let mut vars = columns.map(|member| self.columns[member as usize].var);
        let is_hidden = vars.any(|var| self.formula.vars[var as usize].is_hidden);
        let (first, atom) =
            (self.formula.atoms.len() as u32, Atom { var: 0, mark: UNMARKED, turn: LAST_TURN });
        self.formula.add_variable(std::iter::repeat_n(atom, rows.len()), is_hidden);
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

    fn add_element(&mut self, index: View, items: &[View], result: View) -> Result<(), Refusal> {
        let results = self.atoms(result);
        for (position, chosen) in self.atoms(index) {
            let place = usize::try_from(position).ok().and_then(|place| place.checked_sub(1));
            let Some(&item) = place.and_then(|place| items.get(place)) else {
                self.add_clause(&[&chosen], &[])?;
                continue;
            };
            let values = self.atoms(item);
            self.spend(values.len())?;
            match self.store.is_fixed(item) {
                true => self.add_inclusion(&chosen, &values, &results)?,
                false => self.add_inclusion(&chosen, &results, &values)?,
            }
        }
        Ok(())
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

    /// The result reaches a level exactly if some item does.
    fn add_maximum(&mut self, items: &[View], result: View) -> Result<(), Refusal> {
        let results = self.atoms(result);
        for (&level, reached) in &results {
            let mut equal = Vec::new();
            for &item in items {
                self.spend(self.store.size(item) as usize)?;
                let low = self.atoms_where(result, |value| value <= level);
                self.add_clause(&[&low, &self.atoms_where(item, |value| value > level)], &[])?;
                equal.extend(self.atoms_where(item, |value| value == level));
            }
            self.add_clause(&[reached], &equal)?;
        }
        Ok(())
    }
}
