//! Which variable to branch on next, and how.

use super::choice::{Choice, first_value};
use super::ranking::{ABSENT, Ranking};
use crate::engine::Engine;
use crate::store::{Store, VarId, View};
use crate::{Branching, Labeling, Model, Selection, ValueOrder, Var};
use foldhash::HashSet;

/// A longer goal is ranked instead of scanned.
const LONGEST_SCANNED: usize = 192;
/// A domain with more values is halved where [`Halving`] allows, so that bounds can cut it short.
const MOST_VALUES_STEPPED: u64 = 1 << 12;
/// A failure of a wider constraint says nothing of its variables, and would be slow to record.
const WIDEST_WEIGHED: usize = 1 << 10;
const NOWHERE: (u32, u32) = (u32::MAX, 0);

/// Some variables with the options to label them by.
#[derive(Clone)]
pub(crate) struct Stage<T> {
    pub(crate) items: Vec<T>,
    pub(crate) labeling: Labeling,
}

/// The model's labeling goals in order, and then the counted variables that they leave out.
pub(crate) fn stages_of(model: &Model, overriding: Labeling) -> Vec<Stage<Var>> {
    let goals = model.phases.iter();
    let mut stages: Vec<_> = goals
        .map(|phase| Stage { items: phase.vars.clone(), labeling: overriding.or(phase.labeling) })
        .collect();
    if !model.phases.iter().any(|phase| phase.counts) {
        stages.push(Stage { items: model.counted(), labeling: overriding });
    }
    stages
}

impl Stage<Var> {
    pub(crate) fn compiled(&self, engine: &Engine) -> Stage<View> {
        let items = self.items.iter().map(|var| engine.problem.views[var.id()]).collect();
        Stage { items, labeling: self.labeling }
    }
}

impl Stage<View> {
    /// Every free variable, in the order likeliest to find any solution soon.
    pub(crate) fn rest(store: &Store) -> Self {
        let free = store.variables().filter(|&var| !store.is_fixed(var));
        Self {
            items: free.map(View::from).collect(),
            labeling: Labeling::new().select(Selection::DomWdeg),
        }
    }
}

/// When a wide domain may be halved although the options say to try its values one by one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halving {
    Never,
    WhereOrderIsKept,
    Always,
}

#[derive(Clone)]
struct Goal {
    views: Vec<View>,
    selection: Selection,
    order: ValueOrder,
    branching: Branching,
    ranking: Option<Ranking>,
}

/// Everything before this place is fixed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    goal: u32,
    first_free: u32,
}

/// A variable to branch on.
#[derive(Clone, Copy)]
pub(crate) struct Pick {
    pub(crate) view: View,
    pub(crate) order: ValueOrder,
    pub(crate) branching: Branching,
    selection: Selection,
}

/// Must be told of every change to the store: see [`Brancher::notice`].
#[derive(Clone)]
pub(crate) struct Brancher {
    goals: Vec<Goal>,
    /// By variable: its ranked goal and its place there. Empty if no goal is ranked.
    places: Vec<(u32, u32)>,
    /// By variable: the failures of its constraints. Empty unless some goal uses them.
    failures: Vec<u32>,
    /// By variable: a value to try before any other. Empty if there is none.
    preferred: Vec<i64>,
    halving: Halving,
    pub(crate) rng: fastrand::Rng,
}

impl Brancher {
    pub(crate) fn new(
        stages: Vec<Stage<View>>,
        store: &Store,
        halving: Halving,
        seed: u64,
    ) -> Self {
        let (mut goals, mut places, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        let mut labelled = vec![false; store.variable_count()];
        let own_seeds = stages.iter().filter_map(|stage| stage.labeling.seed);
        let mut rng = fastrand::Rng::with_seed(own_seeds.fold(seed, u64::wrapping_add_signed));
        for Stage { items: mut views, labeling } in stages {
            let mut selection = labeling.selection.unwrap_or_default();
            if selection == Selection::Random {
                rng.shuffle(&mut views);
                selection = Selection::Leftmost;
            }
            views.retain(|view| !labelled[view.var.index()] && !store.is_fixed(*view));
            let ranked = selection != Selection::Leftmost && views.len() > LONGEST_SCANNED;
            views.retain(|view| {
                !std::mem::replace(&mut labelled[view.var.index()], true) || !ranked
            });
            if ranked {
                places.resize(labelled.len(), NOWHERE);
                for (place, view) in views.iter().enumerate() {
                    places[view.var.index()] = (goals.len() as u32, place as u32);
                }
            }
            if selection == Selection::DomWdeg && !views.is_empty() {
                failures.resize(labelled.len(), 0);
            }
            goals.push(Goal {
                ranking: ranked.then(|| Ranking::new(views.len())),
                views,
                selection,
                order: labeling.order.unwrap_or_default(),
                branching: labeling.branching.unwrap_or_default(),
            });
        }
        Self { goals, places, failures, preferred: Vec::new(), halving, rng }
    }

    /// Whether starting over would search differently.
    pub(crate) fn varies(&self) -> bool {
        !self.failures.is_empty() || self.goals.iter().any(|goal| goal.order == ValueOrder::Random)
    }

    /// Views whose ascending lexicographic order is that of the solutions, as far as `counted` goes.
    /// `None` if the order depends on the search.
    pub(crate) fn fixed_order(&self, counted: &[VarId], store: &Store) -> Option<Vec<View>> {
        let mut awaited: HashSet<_> = counted.iter().filter(|&&var| !store.is_fixed(var)).collect();
        let (mut order, mut seen) = (Vec::new(), HashSet::default());
        for goal in &self.goals {
            for &view in goal.views.iter().filter(|view| seen.insert(view.var)) {
                if awaited.is_empty() {
                    return Some(order);
                }
                order.push(match (goal.selection, goal.order) {
                    (Selection::Leftmost, ValueOrder::Up) => view,
                    (Selection::Leftmost, ValueOrder::Down) => {
                        View { negated: !view.negated, ..view.var.into() }
                    }
                    _ => return None,
                });
                awaited.remove(&view.var);
            }
        }
        Some(order)
    }

    pub(crate) fn is_ranked(&self) -> bool {
        !self.places.is_empty()
    }

    /// From now on, tries each variable's value in this solution first.
    pub(crate) fn prefer(&mut self, solved: &Store) {
        self.preferred.clear();
        self.preferred.extend(solved.variables().map(|var| solved.min(var)));
    }

    /// Takes note of the changes made while at least `depth` levels were open.
    #[inline]
    pub(crate) fn notice(&mut self, store: &Store, depth: usize) {
        if self.is_ranked() {
            store.changed_from(depth).for_each(|var| self.touch(var));
        }
    }

    /// Closes levels until `depth` are open.
    #[inline]
    pub(crate) fn pop_to(&mut self, store: &mut Store, depth: usize) {
        self.notice(store, depth + 1);
        store.pop_to(depth);
    }

    /// Weighs the constraint that has just failed.
    #[inline]
    pub(crate) fn learn(&mut self, engine: &mut Engine) {
        if let Some(culprit) = engine.last_failed.take().filter(|_| !self.failures.is_empty()) {
            let scope = &engine.problem.scopes[culprit as usize];
            for &var in scope.iter().take_while(|_| scope.len() <= WIDEST_WEIGHED) {
                self.failures[var.index()] = self.failures[var.index()].saturating_add(1);
                self.touch(var);
            }
        }
    }

    #[inline]
    fn touch(&mut self, var: VarId) {
        let (goal, place) = self.places.get(var.index()).copied().unwrap_or(NOWHERE);
        if let Some(Goal { ranking: Some(ranking), .. }) = self.goals.get_mut(goal as usize) {
            ranking.touch(place);
        }
    }

    /// The next variable, or `None` if all are fixed.
    #[inline]
    pub(crate) fn pick(&mut self, engine: &Engine, cursor: &mut Cursor) -> Option<Pick> {
        loop {
            let goal = self.goals.get_mut(cursor.goal as usize)?;
            let Goal { views, selection, order, branching, ranking } = goal;
            let mut unseen = views[cursor.first_free as usize..].iter();
            let Some(skipped) = unseen.position(|&view| !engine.store.is_fixed(view)) else {
                *cursor = Cursor { goal: cursor.goal + 1, first_free: 0 };
                continue;
            };
            cursor.first_free += skipped as u32;
            let first = cursor.first_free as usize;
            let key = |place: usize| rank(*selection, engine, &self.failures, views[place]);
            let place = match ranking {
                Some(ranking) => ranking.least(key),
                None if *selection == Selection::Leftmost => first,
                None => (first..views.len()).min_by_key(|&place| key(place)).unwrap_or(first),
            };
            let (order, branching, selection) = (*order, *branching, *selection);
            return Some(Pick { view: views[place], order, branching, selection });
        }
    }

    /// The first branch on a free variable. The second is its opposite.
    #[inline]
    pub(crate) fn choose(&mut self, store: &Store, pick: Pick) -> Choice {
        let Pick { view, order, branching, selection } = pick;
        let preferred = self.preferred.get(view.var.index()).map(|&value| view.of(value));
        if let Some(value) = preferred.filter(|&value| store.contains(view, value)) {
            return Choice { view, relation: crate::Relation::Eq, value };
        }
        let may_halve = match self.halving {
            Halving::Never => false,
            Halving::WhereOrderIsKept => {
                selection == Selection::Leftmost
                    && matches!(order, ValueOrder::Up | ValueOrder::Down)
            }
            Halving::Always => true,
        };
        if branching == Branching::Bisect || (may_halve && store.size(view) > MOST_VALUES_STEPPED) {
            Choice::half(store, view, first_value(store, view, order, &mut self.rng))
        } else {
            Choice::step(store, view, order, &mut self.rng)
        }
    }
}

/// The lower, the sooner a variable is labelled.
#[inline]
fn rank(selection: Selection, engine: &Engine, failures: &[u32], view: View) -> u64 {
    let store = &engine.store;
    if store.is_fixed(view) {
        return ABSENT;
    }
    let degree = || engine.problem.constraints_of[view.var.index()].len() as u64;
    let key = match selection {
        Selection::Leftmost | Selection::Random => 0,
        Selection::FirstFail => store.size(view),
        Selection::AntiFirstFail => !store.size(view),
        Selection::FirstFailConstrained => {
            const DEGREES: u64 = 1 << 24;
            store.size(view).saturating_mul(DEGREES).saturating_sub(degree().min(DEGREES - 1))
        }
        Selection::Min => store.min(view).abs_diff(i64::MIN),
        Selection::Max => store.max(view).abs_diff(i64::MAX),
        Selection::Occurrence => !(degree() + 1),
        Selection::MaxRegret => {
            let min = store.min(view);
            !store.next_value(view, min).map_or(0, |second| second.abs_diff(min))
        }
        Selection::DomWdeg => {
            let weight = degree() + u64::from(failures[view.var.index()]);
            // Positive floats are ordered as their bits are.
            (store.size(view) as f64 / weight as f64).to_bits()
        }
    };
    key.min(ABSENT - 1)
}
