//! The global constraints that the solver library keeps whole.
//!
//! Each means what MiniZinc's own decomposition means, which at the edges is not always what
//! the CLP(FD) constraint of that name means.

use super::arguments::{Built, Call};
use super::value::Term;
use cp_core::{
    Automaton, Constraint, Domain, Expr, Relation, all_different, all_distinct, automaton, circuit,
    element, global_cardinality, lex_chain, subcircuit, sum, tuples_in,
};

/// An open cardinality constraint is closed if that adds no more values than this.
const MAX_OTHER_VALUES: usize = 32;

/// The longest permutations whose inverse is posted pair by pair, which compiles to masks.
const MAX_PAIRWISE_INVERSE: usize = 64;

impl Call<'_, '_> {
    /// Posts the global constraint called `name`, and says whether there is one.
    pub(super) fn global(&mut self, name: &str) -> Built<bool> {
        match name.strip_prefix("fzn_").unwrap_or(name) {
            "all_different_int" => {
                self.takes(1)?;
                let items = self.exprs(0)?;
                self.add(if self.strong { all_distinct(items) } else { all_different(items) });
            }
            "tallyfd_circuit" => self.circuit()?,
            "tallyfd_subcircuit" => {
                self.takes(2)?;
                self.add(subcircuit(self.indices(0, 1)?));
            }
            "tallyfd_inverse" => self.inverse()?,
            "tallyfd_regular" => self.regular(false)?,
            "tallyfd_regular_nfa" => self.regular(true)?,
            "lex_lesseq_int" | "lex_lesseq_bool" => self.lex(false)?,
            "lex_less_int" | "lex_less_bool" => self.lex(true)?,
            "count_eq" => self.count(Relation::Eq)?,
            "count_neq" => self.count(Relation::Ne)?,
            // These compare the last argument with the number of occurrences, in that order.
            "count_geq" => self.count(Relation::Le)?,
            "count_gt" => self.count(Relation::Lt)?,
            "count_leq" => self.count(Relation::Ge)?,
            "count_lt" => self.count(Relation::Gt)?,
            "global_cardinality" => self.cardinality(false)?,
            "global_cardinality_closed" => self.cardinality(true)?,
            "global_cardinality_low_up" => self.bounded_cardinality(false)?,
            "global_cardinality_low_up_closed" => self.bounded_cardinality(true)?,
            "cumulative" | "tallyfd_cumulative" => self.cumulative()?,
            "disjunctive" => self.disjunctive(false)?,
            "disjunctive_strict" => self.disjunctive(true)?,
            "tallyfd_weight" | "tallyfd_weight_int" => self.factor()?,
            _ => return self.on_graph(name),
        }
        Ok(true)
    }

    /// `(variables, rows one after another, weights)`
    fn factor(&mut self) -> Built<()> {
        self.takes(3)?;
        let (vars, values, weights) = (self.exprs(0)?, self.ints(1)?, self.weights(2)?);
        let width = vars.len();
        if values.len() != width * weights.len() {
            return Err(format!("{} needs a row of {width} values for each weight", self.name));
        }
        let rows = (0..).map(|row| &values[row * width..][..width]);
        self.variables.model.weight(vars, weights.into_iter().zip(rows).map(|(w, row)| (row, w)));
        Ok(())
    }

    /// `(items, rows)`, with the rows in one array.
    pub(super) fn table(&self) -> Built<Constraint> {
        self.takes(2)?;
        let (items, cells) = (self.exprs(0)?, self.ints(1)?);
        if items.is_empty() || !cells.len().is_multiple_of(items.len()) {
            let (name, cells, width) = (self.name, cells.len(), items.len());
            return Err(format!("the {cells} entries of {name} do not make rows of {width}"));
        }
        let rows = cells.chunks(items.len());
        Ok(tuples_in([items], rows))
    }

    /// The array at `at`, whose members are indices from the integer at `first_at`, as from 1.
    fn indices(&self, at: usize, first_at: usize) -> Built<Vec<Expr>> {
        let first = self.int(first_at)?;
        let from_one = |index: Expr| match first {
            1 => index,
            0 => index + 1,
            _ => index - first + 1,
        };
        Ok(self.exprs(at)?.into_iter().map(from_one).collect())
    }

    /// `(successors, first index)`. Unlike Prolog's, a lone node cannot follow itself.
    fn circuit(&mut self) -> Built<()> {
        self.takes(2)?;
        let successors = self.indices(0, 1)?;
        self.add(match successors.len() {
            0 => true.into(),
            1 => false.into(),
            _ => circuit(successors),
        });
        Ok(())
    }

    /// `(f, f's first index, g, g's first index)`
    fn inverse(&mut self) -> Built<()> {
        self.takes(4)?;
        let (f, g) = (self.indices(0, 3)?, self.indices(2, 1)?);
        let size = f.len();
        if g.len() != size {
            self.add(false.into());
            return Ok(());
        }
        self.budget.spend(size.saturating_mul(size).saturating_mul(2))?;
        f.iter().chain(&g).for_each(|index| self.add(index.clone().is_in(1..=size)));
        self.add(all_different(&f));
        self.add(all_different(&g));
        for i in 0..size {
            if size <= MAX_PAIRWISE_INVERSE {
                (0..size)
                    .for_each(|j| self.add(f[i].clone().eq(j + 1).iff(g[j].clone().eq(i + 1))));
            } else {
                self.add(element(&f[i], &g, i + 1));
                self.add(element(&g[i], &f, i + 1));
            }
        }
        Ok(())
    }

    /// `(items, number of states, symbols, transitions, start, accepting states)`. State 0 fails.
    fn regular(&mut self, nondeterministic: bool) -> Built<()> {
        self.takes(6)?;
        let (states, symbols) = (self.int(1)?, self.set(2)?);
        let targets: Vec<Domain> = if nondeterministic {
            self.sets(3)?.into_iter().cloned().collect()
        } else {
            self.ints(3)?.into_iter().map(|state| (state..=state).into()).collect()
        };
        let symbols: Vec<_> = symbols.values().take(targets.len() + 1).collect();
        if symbols.is_empty() || i128::from(states) * symbols.len() as i128 != targets.len() as i128
        {
            return Err(format!("{} needs a transition for each state and symbol", self.name));
        }
        let real = Domain::from(1..=states);
        let mut machine = Automaton::new().source(self.int(4)?);
        for state in self.set(5)?.intersection(&real).values() {
            machine = machine.sink(state);
        }
        for (from, row) in (1..).zip(targets.chunks(symbols.len())) {
            for (&symbol, targets) in symbols.iter().zip(row) {
                for to in targets.intersection(&real).values() {
                    self.budget.spend(1)?;
                    machine = machine.arc(from, symbol, to);
                }
            }
        }
        self.add(automaton(self.exprs(0)?, &machine));
        Ok(())
    }

    fn lex(&mut self, strict: bool) -> Built<()> {
        self.takes(2)?;
        let (mut left, mut right) = (self.exprs(0)?, self.exprs(1)?);
        let tie_holds = left.len() + usize::from(strict) <= right.len();
        left.truncate(right.len());
        right.truncate(left.len());
        if !tie_holds {
            left.push(1.into());
            right.push(0.into());
        }
        self.add(lex_chain([left, right]));
        Ok(())
    }

    fn count(&mut self, relation: Relation) -> Built<()> {
        self.takes(3)?;
        let matches = self.matches(&self.terms(0)?, self.term(1)?)?;
        self.add(sum(matches, relation, self.expr(2)?));
        Ok(())
    }

    /// A 0/1 term for each item that may equal `value`.
    fn matches(&mut self, items: &[Term], value: Term) -> Built<Vec<Expr>> {
        self.budget.spend(items.len())?;
        let variables = &mut *self.variables;
        let wanted = variables.fixed(value);
        let mut matches = Vec::new();
        for &item in items {
            match wanted {
                Some(wanted) if !variables.allows(item, wanted) => {}
                Some(_) if variables.fixed(item).is_some() => matches.push(1.into()),
                _ => matches.push(variables.equals(item, value).into()),
            }
        }
        Ok(matches)
    }

    fn cardinality(&mut self, closed: bool) -> Built<()> {
        self.takes(3)?;
        let (items, keys, counts) = (self.terms(0)?, self.ints(1)?, self.exprs(2)?);
        self.same_lengths(&[keys.len(), counts.len()])?;
        if !self.post_cardinality(&items, &keys, &counts, closed)? {
            self.add(sum(counts, Relation::Le, items.len()));
        }
        Ok(())
    }

    fn bounded_cardinality(&mut self, closed: bool) -> Built<()> {
        self.takes(4)?;
        let (items, keys) = (self.terms(0)?, self.ints(1)?);
        let (least, most) = (self.ints(2)?, self.ints(3)?);
        self.same_lengths(&[keys.len(), least.len(), most.len()])?;
        let model = &mut self.variables.model;
        let counts: Vec<Expr> = (least.iter().zip(&most))
            .map(|(&lo, &hi)| if lo == hi { lo.into() } else { model.hidden(lo..=hi).into() })
            .collect();
        if !self.post_cardinality(&items, &keys, &counts, closed)? && closed {
            self.add(sum(least, Relation::Le, items.len()));
            self.add(sum(most, Relation::Ge, items.len()));
        }
        Ok(())
    }

    /// Says whether it became one `global_cardinality`, which also bounds the total of the counts.
    fn post_cardinality(
        &mut self,
        items: &[Term],
        keys: &[i64],
        counts: &[Expr],
        closed: bool,
    ) -> Built<bool> {
        let cover = Domain::from(keys);
        let others = if closed { Some(Vec::new()) } else { self.other_values(items, &cover) };
        if let Some(others) = others.filter(|_| cover.values().count() == keys.len()) {
            let model = &mut self.variables.model;
            let mut counts: Vec<_> = keys.iter().copied().zip(counts.iter().cloned()).collect();
            counts
                .extend(others.into_iter().map(|key| (key, model.hidden(0..=items.len()).into())));
            self.add(global_cardinality(self.variables.exprs(items), counts));
            return Ok(true);
        }
        if closed {
            items.iter().for_each(|&item| self.variables.restrict(item, &cover));
        }
        for (&key, count) in keys.iter().zip(counts) {
            let matches = self.matches(items, Term::Fixed(key))?;
            self.add(sum(matches, Relation::Eq, count));
        }
        Ok(false)
    }

    /// The values outside `cover` that the items may take, if they are few.
    fn other_values(&self, items: &[Term], cover: &Domain) -> Option<Vec<i64>> {
        let (outside, mut others) = (cover.complement(), Domain::empty());
        for &item in items {
            others = others.union(&self.variables.domain(item).intersection(&outside));
            if !others.is_bounded() || others.values().nth(MAX_OTHER_VALUES).is_some() {
                return None;
            }
        }
        Some(others.values().collect())
    }
}
