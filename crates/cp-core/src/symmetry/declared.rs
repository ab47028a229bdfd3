//! The declared symmetries, as permutations of numbered (variable, value) pairs.

use super::chain::too_large;
use super::permutation::Permutation;
use crate::engine::Engine;
use crate::model::Mapping;
use crate::{Constraint, Model, Result, Var};
use foldhash::{HashMap, HashSet};

const MOST_PAIRS: usize = 1 << 20;
/// Of a wider domain, only the values that propagation leaves are numbered.
const WIDEST_DECLARED: u128 = 1 << 12;

/// A variable by its `id`, and a value.
pub(crate) type Pair = (usize, i64);

/// One generator of the declared group.
pub(crate) enum Move {
    Variables(HashMap<usize, usize>),
    Values(HashSet<usize>, HashMap<i64, i64>),
    Pairs(HashMap<Pair, Pair>),
    /// The lists, and where each variable stands in them.
    Inverse(Vec<Vec<Var>>, HashMap<usize, (usize, usize)>),
}

impl Move {
    pub(crate) fn generating(mapping: &Mapping) -> Result<Vec<Self>> {
        Ok(vec![match mapping {
            Mapping::Variables { from, to } => {
                Self::Variables(from.iter().zip(to).map(|(a, b)| (a.id(), b.id())).collect())
            }
            Mapping::Values { vars, moves } => Self::Values(
                vars.iter().map(|var| var.id()).collect(),
                moves.iter().copied().collect(),
            ),
            Mapping::Interchangeable { values, .. } if values.size() > MOST_PAIRS as u128 => {
                return Err(too_large());
            }
            Mapping::Interchangeable { vars, values } => {
                return Ok(Self::interchanging(vars, &values.values().collect::<Vec<_>>()));
            }
            Mapping::Pairs(moves) => {
                Self::Pairs(moves.iter().map(|(a, b)| ((a.0.id(), a.1), (b.0.id(), b.1))).collect())
            }
            Mapping::Inverse(lists) => {
                let places = lists.iter().enumerate().flat_map(|(list, vars)| {
                    vars.iter().enumerate().map(move |(place, var)| (var.id(), (list, place)))
                });
                Self::Inverse(lists.clone(), places.collect())
            }
        }])
    }

    /// A swap and a rotation, which generate every permutation of the values.
    pub(crate) fn interchanging(vars: &[Var], values: &[i64]) -> Vec<Self> {
        let rotation = |values: &[i64]| {
            let moves = values.iter().copied().zip(values.iter().copied().cycle().skip(1));
            Self::Values(vars.iter().map(|var| var.id()).collect(), moves.collect())
        };
        vec![rotation(&values[..values.len().min(2)]), rotation(values)]
    }

    fn apply(&self, (var, value): Pair) -> Pair {
        let moved = match self {
            Self::Variables(moves) => moves.get(&var).map(|&to| (to, value)),
            Self::Values(vars, moves) => {
                moves.get(&value).filter(|_| vars.contains(&var)).map(|&to| (var, to))
            }
            Self::Pairs(moves) => moves.get(&(var, value)).copied(),
            Self::Inverse(lists, places) => places.get(&var).and_then(|&(list, place)| {
                let to = lists[list].get(usize::try_from(value).ok()?.checked_sub(1)?)?;
                Some((to.id(), place as i64 + 1))
            }),
        };
        moved.unwrap_or((var, value))
    }
}

/// The pairs that matter to the declared symmetries. Those that a solution can hold come first, in
/// the order of the counted variables and then of values.
pub(crate) struct Universe {
    /// The counted variables that some symmetry mentions.
    pub(crate) vars: Vec<Var>,
    pub(crate) pairs: Vec<Pair>,
    numbers: HashMap<Pair, u32>,
    /// By pair: whether its variable is counted, and its domain and the constraints on it alone
    /// allow its value.
    pub(crate) allowed: Vec<bool>,
}

impl Universe {
    pub(crate) fn new(model: &Model, engine: &Engine, moves: &[Move]) -> Result<Self> {
        let mentioned: HashSet<_> = model
            .symmetries
            .iter()
            .flat_map(|symmetry| symmetry.mentioned())
            .map(Var::id)
            .collect();
        let vars: Vec<_> =
            model.counted().into_iter().filter(|var| mentioned.contains(&var.id())).collect();
        let mut universe = Self {
            vars: vars.clone(),
            pairs: Vec::new(),
            numbers: HashMap::default(),
            allowed: Vec::new(),
        };
        for var in &vars {
            let declared = &model.variables[var.id()].domain;
            let live = engine.store.domain(engine.problem.views[var.id()]);
            let domain = if declared.size() <= WIDEST_DECLARED { declared } else { &live };
            domain.values().try_for_each(|value| universe.add((var.id(), value)))?;
        }
        let mut next = 0;
        while let Some(&pair) = universe.pairs.get(next) {
            moves.iter().try_for_each(|step| universe.add(step.apply(pair)))?;
            next += 1;
        }
        let mut alone: HashMap<usize, Vec<&Constraint>> =
            vars.iter().map(|var| (var.id(), Vec::new())).collect();
        for posted in model.constraints.iter().filter(|posted| !posted.redundant) {
            if let [var] = posted.constraint.variables()[..] {
                alone
                    .entry(var.id())
                    .and_modify(|constraints| constraints.push(&posted.constraint));
            }
        }
        let mut values = vec![0; model.variables.len()];
        let is_allowed = |&(var, value): &Pair| {
            values[var] = value;
            model.variables[var].domain.contains(value)
                && alone
                    .get(&var)
                    .is_some_and(|all| all.iter().all(|one| one.holds(&values) != Some(false)))
        };
        universe.allowed = universe.pairs.iter().map(is_allowed).collect();
        Ok(universe)
    }

    fn add(&mut self, pair: Pair) -> Result<()> {
        self.numbers.entry(pair).or_insert_with(|| {
            self.pairs.push(pair);
            self.pairs.len() as u32 - 1
        });
        if self.pairs.len() > MOST_PAIRS { Err(too_large()) } else { Ok(()) }
    }

    /// The move must belong to the group that the universe was made for.
    pub(crate) fn permutation(&self, step: &Move) -> Permutation {
        self.pairs.iter().map(|&pair| self.numbers[&step.apply(pair)]).collect()
    }

    /// The pairs that a solution holds, ascending, given the value of each variable.
    pub(crate) fn held_by(&self, values: &[i64]) -> Vec<u32> {
        self.vars.iter().map(|var| self.numbers[&(var.id(), values[var.id()])]).collect()
    }
}
