//! Restates a constraint on auxiliaries as one on the one variable, or the two small ones, that they are
//! functions of, as in `X*Y mod 3 = 1 or X < Y`. The definitions stay, for `eliminate` to drop.

use super::presolver::{Presolver, ZERO};
use super::project::{is_cheap_already, relation};
use crate::Domain;
use crate::engine::Flat;
use crate::store::{Store, VarId};
use smallvec::SmallVec;

/// The work allowed, in evaluations, for functions of one variable and for those of two.
const BUDGETS: [usize; 2] = [1 << 23, 1 << 19];
/// The widest span of a variable whose functions are tabulated.
const MOST_SPAN: u64 = 1 << 12;
/// A variable behind more definitions than this stands for itself.
const MOST_DEPTH: usize = 24;

/// One variable, or two small ones, ascending.
type Bases = SmallVec<[VarId; 2]>;

#[derive(Clone)]
enum Origin {
    Itself,
    /// This constraint may define it. It has not been followed yet.
    Candidate(usize),
    /// Its definition is being followed. To meet it again, in a cycle, makes it stand for itself.
    Pending,
    /// This constraint defines it, in the end as a function of the bases.
    Function {
        definition: usize,
        bases: Bases,
        height: usize,
    },
}

struct Unfolder<'a> {
    presolver: &'a mut Presolver,
    constraints: &'a [Flat],
    origins: Vec<Origin>,
    /// A function's value for each assignment to its bases, once it is needed.
    tables: foldhash::HashMap<VarId, Vec<Option<i64>>>,
    budget: usize,
    most_bases: usize,
    /// The values that variables are left with. They wait until no table is needed.
    narrowed: Vec<(VarId, Domain)>,
}

/// The presolver must be frozen.
pub(super) fn unfold(presolver: &mut Presolver, is_kept: &[bool]) {
    unfold_to(presolver, is_kept, 1);
    unfold_to(presolver, is_kept, 2);
}

fn unfold_to(presolver: &mut Presolver, is_kept: &[bool], most_bases: usize) {
    let constraints = std::mem::take(&mut presolver.constraints);
    let mut origins = vec![Origin::Itself; is_kept.len()];
    for (index, flat) in constraints.iter().enumerate() {
        let is_open =
            |var: &VarId| !is_kept[var.index()] && matches!(origins[var.index()], Origin::Itself);
        if let Some(var) = flat.likely_output().filter(is_open).filter(|&var| flat.defines(var)) {
            origins[var.index()] = Origin::Candidate(index);
        }
    }
    let mut unfolder = Unfolder {
        presolver,
        constraints: &constraints,
        origins,
        tables: Default::default(),
        budget: BUDGETS[most_bases - 1],
        most_bases,
        narrowed: Vec::new(),
    };
    (0..is_kept.len() as u32).for_each(|var| unfolder.follow(VarId(var), 0));
    let is_restated: Vec<_> =
        (0..constraints.len()).map(|c| unfolder.restate(c).is_some()).collect();
    for (var, allowed) in unfolder.narrowed {
        presolver.set_domain(var, presolver.domain(var).intersection(&allowed));
    }
    let restated = std::mem::take(&mut presolver.constraints);
    let others = constraints.into_iter().zip(is_restated).filter(|(_, gone)| !gone);
    presolver.constraints = others.map(|(flat, _)| flat).chain(restated).collect();
}

impl Unfolder<'_> {
    /// Decides whether a candidate is a function of few enough variables.
    fn follow(&mut self, var: VarId, depth: usize) {
        let Origin::Candidate(index) = self.origins[var.index()] else {
            if let Origin::Pending = self.origins[var.index()] {
                self.origins[var.index()] = Origin::Itself;
            }
            return;
        };
        let flat = &self.constraints[index];
        self.origins[var.index()] = Origin::Pending;
        if depth < MOST_DEPTH {
            flat.for_each_var(|input| {
                if input != var {
                    self.follow(input, depth + 1);
                }
            });
        }
        let is_acyclic = depth < MOST_DEPTH && matches!(self.origins[var.index()], Origin::Pending);
        let bases = self.bases(flat, var).filter(|_| is_acyclic);
        let height = self.height(flat) + 1;
        self.origins[var.index()] = match bases {
            Some(bases) if height <= MOST_DEPTH => {
                Origin::Function { definition: index, bases, height }
            }
            _ => Origin::Itself,
        };
    }

    /// The longest chain of definitions behind a variable of the constraint.
    fn height(&self, flat: &Flat) -> usize {
        let mut most = 0;
        flat.for_each_var(|var| {
            if let Origin::Function { height, .. } = self.origins[var.index()] {
                most = height.max(most);
            }
        });
        most
    }

    /// What the constraint's variables other than `except` come down to, if that is small.
    fn bases(&self, flat: &Flat, except: VarId) -> Option<Bases> {
        let mut found = SmallVec::<[VarId; 4]>::new();
        flat.for_each_var(|var| {
            if var != except && var != ZERO && found.len() <= 2 {
                match &self.origins[var.index()] {
                    Origin::Function { bases, .. } => found.extend_from_slice(bases),
                    _ => found.push(var),
                }
                found.sort_unstable();
                found.dedup();
            }
        });
        let suits = |&var: &VarId| match self.presolver.span(var) {
            (min, max) if self.most_bases == 1 => max.abs_diff(min) < MOST_SPAN,
            _ => self.presolver.is_small(var),
        };
        let fits = (1..=self.most_bases).contains(&found.len()) && found.iter().all(suits);
        fits.then(|| found[..].into())
    }

    /// Where the table of a function of `own` has the cell for these values of `bases`.
    fn cell(&self, own: &Bases, bases: &Bases, values: [i64; 2]) -> usize {
        own.iter().fold(0, |cell, var| {
            let value = values[usize::from(*var != bases[0])];
            cell * 64 + (value - self.presolver.span(*var).0) as usize
        })
    }

    /// The value of each variable of `flat` but `except`, given those of the bases.
    fn inputs(
        &self,
        flat: &Flat,
        except: VarId,
        bases: &Bases,
        values: [i64; 2],
    ) -> Option<SmallVec<[(VarId, i64); 4]>> {
        let mut inputs = Some(SmallVec::new());
        flat.for_each_var(|var| {
            let value = match &self.origins[var.index()] {
                _ if var == except || var == ZERO => Some(0),
                Origin::Function { bases: own, .. } => {
                    self.tables[&var].get(self.cell(own, bases, values)).copied().flatten()
                }
                _ => Some(values[usize::from(var != bases[0])]),
            };
            match (value, &mut inputs) {
                (Some(value), Some(list)) => list.push((var, value)),
                _ => inputs = None,
            }
        });
        inputs
    }

    fn spend(&mut self, flat: &Flat, bases: &Bases) -> Option<()> {
        let cells: u128 = bases.iter().map(|&var| self.presolver.domain(var).size()).product();
        let work = flat.evaluation_cost()?.saturating_mul(cells as usize);
        self.budget = self.budget.checked_sub(work)?;
        Some(())
    }

    fn tabulate_inputs(&mut self, flat: &Flat, except: VarId) -> Option<()> {
        flat.scope().into_iter().filter(|&var| var != except).try_for_each(|var| self.tabulate(var))
    }

    fn tabulate(&mut self, var: VarId) -> Option<()> {
        let Origin::Function { definition: index, bases, .. } = self.origins[var.index()].clone()
        else {
            return Some(());
        };
        if self.tables.contains_key(&var) {
            return Some(());
        }
        let flat = &self.constraints[index];
        self.spend(flat, &bases)?;
        self.tabulate_inputs(flat, var)?;
        let mut table = Vec::new();
        let seconds: Vec<_> =
            bases.get(1).map_or(vec![0], |&y| self.presolver.domain(y).values().collect());
        for values in self
            .presolver
            .domain(bases[0])
            .values()
            .flat_map(|a| seconds.iter().map(move |&b| [a, b]))
        {
            let value = self.inputs(flat, var, &bases, values).and_then(|inputs| {
                let own = flat.output(var, &|other| value_in(&inputs, other))?;
                self.presolver.domain(var).contains(own).then_some(own)
            });
            table.resize(self.cell(&bases, &bases, values), None);
            table.push(value);
        }
        self.tables.insert(var, table);
        Some(())
    }

    /// Posts a constraint as a relation on its bases. `None` leaves the constraint as it is.
    fn restate(&mut self, index: usize) -> Option<()> {
        let (flat, mut is_definition) = (&self.constraints[index], false);
        let mut involved = SmallVec::<[_; 4]>::from_slice(&[flat]);
        flat.for_each_var(|var| {
            if let Origin::Function { definition, .. } = self.origins[var.index()] {
                involved.push(&self.constraints[definition]);
                is_definition |= definition == index;
            }
        });
        if involved.len() == 1 || is_definition {
            return None;
        }
        let bases = self.bases(flat, ZERO)?;
        if is_cheap_already(self.presolver, &involved, &bases) {
            return None;
        }
        self.spend(flat, &bases)?;
        self.tabulate_inputs(flat, ZERO)?;
        let store = Store::default();
        let allows = |values| {
            let inputs = self.inputs(flat, ZERO, &bases, values);
            inputs.is_some_and(|inputs| flat.holds(&store, &|var| value_in(&inputs, var)))
        };
        if let [x, y] = bases[..] {
            let restated = relation(self.presolver, [x, y], allows);
            self.presolver.constraints.extend(restated);
        } else {
            let values = self.presolver.domain(bases[0]).values();
            let allowed = values.filter(|&value| allows([value, 0])).collect();
            self.narrowed.push((bases[0], allowed));
        }
        Some(())
    }
}

fn value_in(inputs: &[(VarId, i64)], var: VarId) -> i64 {
    inputs.iter().find(|input| input.0 == var).map_or(0, |input| input.1)
}
