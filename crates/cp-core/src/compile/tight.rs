//! Reduced-cost filtering of automata, as in `cost-regular`.
//!
//! Automata on disjoint variables bound a long sum, or the sum or difference of two, by their longest
//! paths. If it must reach that bound, each of them keeps only its longest paths.

use crate::base::pairs;
use crate::engine::{Flat, Form, Parts, Reading, Sum};
use crate::store::{Store, VarId, View};
use crate::{Automaton, Relation, constraints};
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;
use std::sync::Arc;

/// The most sums that are tried. Each has terms for at least half of the variables that automata read.
const MOST_SUMS: usize = 4;
const MOST_VARIABLES: usize = 1 << 12;
const MOST_FAMILIES: usize = 8;
/// The most arcs of all the automata, unrolled, and the most values of a variable that is read.
const MOST_ARCS: usize = 1 << 16;
const MOST_VALUES: u64 = 64;
/// Worths stay below this, which leaves room to add them up.
const MOST_WORTH: i128 = 1 << 64;

/// What some values of variables are worth. The total of every solution is at least `floor`.
#[derive(Clone, Default)]
struct Objective {
    worths: HashMap<(VarId, i64), i128>,
    floor: i128,
}

/// An automaton unrolled over its items. State 0 is its start.
struct Unrolled {
    constraint: usize,
    items: Vec<View>,
    /// The variables that are not fixed.
    vars: Vec<VarId>,
    /// Item by item.
    arcs: Vec<Step>,
    states: usize,
    sinks: Vec<usize>,
    is_pruned: bool,
}

struct Step {
    from: usize,
    to: usize,
    item: View,
    /// The value of the item's variable.
    value: i64,
}

pub(super) fn tighten(parts: &mut Parts) {
    let is_global = |flat: &Flat| matches!(flat, Flat::Global(..));
    if parts.infeasible || !parts.constraints.iter().any(is_global) {
        return;
    }
    let store = Store::of_domains(&parts.domains);
    let (mut sums, mut readings) = (Vec::new(), Vec::new());
    for (at, flat) in parts.constraints.iter().enumerate().filter(|own| is_global(own.1)) {
        match flat.form(&store) {
            Form::Sums(own) => sums.extend(own),
            Form::Machines(own) if own.len() == 1 && suits(&own[0], &store) => {
                readings.push((at, own[0].clone()));
            }
            _ => {}
        }
    }
    let read: HashSet<_> =
        readings.iter().flat_map(|own| &own.1.items).map(|item| item.var).collect();
    if read.is_empty() || read.len() > MOST_VARIABLES {
        return;
    }
    for flat in parts.constraints.iter().filter(|flat| matches!(flat, Flat::Linear(_))) {
        if let Form::Sums(own) = flat.form(&store) {
            sums.extend(own);
        }
    }
    sums.retain(|sum| {
        (read.len() / 2..=2 * MOST_VARIABLES).contains(&sum.terms.len())
            && sum.guard.is_none()
            && sum.relation != Relation::Ne
    });
    sums.sort_by_key(|sum| Reverse(sum.terms.len()));
    sums.truncate(MOST_SUMS);
    let objectives = objectives(&sums, &parts.constraints, &store);
    if objectives.is_empty() {
        return;
    }
    readings.sort_by_key(|own| Reverse(own.1.items.len()));
    let mut room = MOST_ARCS;
    let unroll = |(at, reading): (usize, Reading)| Unrolled::new(at, reading, &store, &mut room);
    let mut automata: Vec<_> = readings.into_iter().map_while(unroll).collect();
    for family in families(&automata) {
        for objective in &objectives {
            if objective.bound(&automata, &family, &store) == Some(objective.floor) {
                family.iter().for_each(|&at| automata[at].keep_longest(objective));
            }
        }
    }
    for own in automata.iter().filter(|own| own.is_pruned) {
        parts.constraints[own.constraint] = own.to_flat();
    }
}

/// Whether the machine only tests a word of distinct small variables, and so could be any automaton.
fn suits(Reading { items, machine }: &Reading, store: &Store) -> bool {
    let mut seen = HashSet::default();
    !machine.commutes()
        && !machine.defines_first()
        && items.iter().all(|&item| {
            store.is_fixed(item) || store.size(item) <= MOST_VALUES && seen.insert(item.var)
        })
}

/// Each sum, and each two together, with every sign that bounds them from below.
fn objectives(sums: &[Sum], flats: &[Flat], store: &Store) -> Vec<Objective> {
    let mut memberships = HashMap::default();
    for flat in flats {
        if let Flat::Member { item, domain, literal } = flat {
            memberships.insert(literal.var, (*item, domain, *literal));
        }
    }
    // The truth of a membership is read off its item.
    let signed = |sum: &Sum, sign: i128| {
        let mut objective = Objective { floor: sign * sum.rhs, ..Objective::default() };
        for (item, worth) in &sum.terms {
            let membership = memberships.get(&item.var);
            let source = membership.map_or(item.var, |own| own.0.var);
            if store.size(source) > MOST_VALUES {
                return None;
            }
            for value in store.values(source) {
                let own = membership.map_or(value, |(of, domain, literal)| {
                    literal.inverse(domain.contains(of.of(value)).into())
                });
                let worth = sign * worth.of(item.of(own));
                if store.is_fixed(source) {
                    objective.floor -= worth;
                } else {
                    *objective.worths.entry((source, value)).or_default() += worth;
                }
            }
        }
        let is_small = |number: &i128| number.abs() < MOST_WORTH;
        (is_small(&objective.floor) && objective.worths.values().all(is_small)).then_some(objective)
    };
    let signs = |sum: &Sum| if sum.relation == Relation::Eq { &[-1, 1][..] } else { &[-1] };
    let singles: Vec<Vec<_>> = sums
        .iter()
        .map(|sum| signs(sum).iter().filter_map(|&sign| signed(sum, sign)).collect())
        .collect();
    let mut all = singles.concat();
    for (a, b) in pairs(singles.len()) {
        for first in &singles[a] {
            all.extend(singles[b].iter().map(|second| first.plus(second)));
        }
    }
    all
}

/// Lists of automata with no variable in common. Each begins with one that no earlier list has.
fn families(automata: &[Unrolled]) -> Vec<Vec<usize>> {
    let (mut families, mut is_listed) = (Vec::new(), vec![false; automata.len()]);
    while let Some(first) = is_listed.iter().position(|&is_listed| !is_listed)
        && families.len() < MOST_FAMILIES
    {
        let (mut family, mut used) = (Vec::new(), HashSet::default());
        for at in [first].into_iter().chain((0..automata.len()).filter(|&at| at != first)) {
            if automata[at].vars.iter().all(|var| !used.contains(var)) {
                used.extend(automata[at].vars.iter().copied());
                family.push(at);
                is_listed[at] = true;
            }
        }
        families.push(family);
    }
    families
}

impl Objective {
    fn worth(&self, var: VarId, value: i64) -> i128 {
        self.worths.get(&(var, value)).copied().unwrap_or(0)
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = Self { floor: self.floor + other.floor, ..self.clone() };
        other.worths.iter().for_each(|(&key, worth)| *sum.worths.entry(key).or_default() += worth);
        sum
    }

    /// The greatest total that a family of automata allows, unless one of them accepts nothing.
    fn bound(&self, automata: &[Unrolled], family: &[usize], store: &Store) -> Option<i128> {
        let mut unread: HashSet<_> = self.worths.keys().map(|key| key.0).collect();
        let mut bound = 0;
        for automaton in family.iter().map(|&at| &automata[at]) {
            bound += automaton.longest_to_sinks(self)[0]?;
            automaton.vars.iter().for_each(|var| _ = unread.remove(var));
        }
        let best = |&var: &VarId| store.values(var).map(|value| self.worth(var, value)).max();
        Some(bound + unread.iter().filter_map(best).sum::<i128>())
    }
}

impl Unrolled {
    /// `None` if it has more arcs than there is room for.
    fn new(constraint: usize, reading: Reading, store: &Store, room: &mut usize) -> Option<Self> {
        let Reading { items, machine } = reading;
        let (mut layer, mut states, mut arcs) = (vec![(machine.start(), 0)], 1, Vec::new());
        for (at, &item) in items.iter().enumerate() {
            *room = room.checked_sub(layer.len() * store.size(item) as usize)?;
            let mut numbers = HashMap::default();
            for (memory, from) in std::mem::take(&mut layer) {
                for value in store.values(item.var) {
                    let Some(next) = machine.read(memory, at, item.of(value)) else { continue };
                    let to = *numbers.entry(next).or_insert_with(|| {
                        layer.push((next, states));
                        states += 1;
                        states - 1
                    });
                    arcs.push(Step { from, to, item, value });
                }
            }
        }
        let sinks = layer.iter().filter(|own| machine.accepts(own.0)).map(|own| own.1).collect();
        let vars = items.iter().map(|item| item.var).filter(|&var| !store.is_fixed(var)).collect();
        Some(Self { constraint, items, vars, arcs, states, sinks, is_pruned: false })
    }

    /// By state: the length of the longest path to a sink, if there is a path.
    fn longest_to_sinks(&self, objective: &Objective) -> Vec<Option<i128>> {
        let mut longest = vec![None; self.states];
        self.sinks.iter().for_each(|&sink| longest[sink] = Some(0));
        for arc in self.arcs.iter().rev() {
            longest[arc.from] = longest[arc.from].max(arc.length(objective, &longest));
        }
        longest
    }

    fn keep_longest(&mut self, objective: &Objective) {
        let longest = self.longest_to_sinks(objective);
        self.arcs.retain(|arc| longest[arc.to].is_some());
        let before = self.arcs.len();
        self.arcs.retain(|arc| arc.length(objective, &longest) == longest[arc.from]);
        self.is_pruned |= self.arcs.len() < before;
    }

    fn to_flat(&self) -> Flat {
        let mut automaton = Automaton::new().source(0);
        for arc in &self.arcs {
            automaton = automaton.arc(arc.from, arc.item.of(arc.value), arc.to);
        }
        let automaton = self.sinks.iter().fold(automaton, |automaton, &sink| automaton.sink(sink));
        constraints::automaton(self.items.clone(), Arc::new(automaton))
    }
}

impl Step {
    /// The length of the longest path that begins with this arc.
    fn length(&self, objective: &Objective, longest: &[Option<i128>]) -> Option<i128> {
        Some(objective.worth(self.item.var, self.value) + longest[self.to]?)
    }
}

#[cfg(test)]
mod tests {
    use crate::base::Stop;
    use crate::compile::{Purpose, compile};
    use crate::engine::Engine;
    use crate::testing::brute_force;
    use crate::{Automaton, Expr, Model, Relation, Var, automaton};

    fn tally(vars: &[Var], value: i64) -> Expr {
        vars.iter().map(|var| Expr::from(var.eq(value))).sum()
    }

    /// No two ones without a two between them.
    fn separated() -> Automaton {
        let start = Automaton::new().source(0).sink(0).sink(1);
        start.arc(0, 0, 0).arc(0, 1, 1).arc(0, 2, 0).arc(1, 0, 1).arc(1, 2, 0)
    }

    #[test]
    fn sums_at_and_near_their_bounds_keep_their_solutions() {
        for seed in 0..120 {
            let (rng, mut model) = (&mut fastrand::Rng::with_seed(seed), Model::new());
            let xs = model.vars("Xs", 8, 0..=2);
            let other = separated().arc(rng.u8(..2), rng.i64(0..3), rng.u8(..3));
            for (line, reader) in [(&xs[..4], &separated()), (&xs[4..rng.usize(7..9)], &other)] {
                model.post(automaton(line, reader));
            }
            model.post(automaton([xs[0], xs[2], xs[5]], &separated()));
            model.post(xs[rng.usize(..8)].ne(rng.i64(0..6)));
            model.post_all(rng.bool().then(|| xs[rng.usize(..8)].eq(rng.i64(0..3))));
            let (twos, relation) = (rng.i64(0..3), [Relation::Eq, Relation::Le][rng.usize(..2)]);
            model.post(relation.between(tally(&xs, 2), twos));
            model.post(tally(&xs, 1).ge(twos + rng.i64(1..4)));
            assert_eq!(model.count().unwrap(), brute_force(&model).len(), "seed {seed}:\n{model}");
        }
    }

    #[test]
    fn a_difference_at_its_bound_narrows_the_ends_of_each_word() {
        let (mut model, stop) = (Model::new(), Stop::default());
        let xs = model.vars("Xs", 15, 0..=2);
        xs.chunks(5).for_each(|line| model.post(automaton(line, &separated())));
        model.post_all([tally(&xs, 1).eq(5), tally(&xs, 2).eq(2)]);
        let problem = compile(&model, Purpose::COUNT, &stop).unwrap();
        let Ok(engine) = Engine::new(problem.into(), &stop) else { panic!("it has solutions") };
        let may_be_two = |x: &Var| engine.store.contains(engine.problem.views[x.id()], 2);
        let found: Vec<_> = xs.iter().map(may_be_two).collect();
        assert_eq!(found, [false, true, true, true, false].repeat(3));
    }
}
