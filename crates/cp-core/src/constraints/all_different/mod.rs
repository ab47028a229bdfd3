//! No two items are equal.

mod elimination;
mod matching;
mod word_matching;

pub(super) use elimination::Elimination;

use super::support::{Window, state_at_rest};
use crate::base::Stop;
use crate::engine::{Cost, Filter, Flat, Form, Global, Known, Outcome, Presolve, Setup, State};
use crate::store::{Event, Failed, Scratch, Store, VarId, View, ones};

/// What is done beyond elimination.
enum Reasoning {
    None,
    /// Where values are as scarce as items, each needs a place.
    Places,
    Matching(Scratch),
}

struct AllDifferent {
    elimination: Elimination,
    reasoning: Reasoning,
    at_rest: State,
}

/// `strong` asks for filtering by matching.
pub(crate) fn all_different(items: Vec<View>, strong: bool) -> Flat {
    Flat::global(items, Distinct { strong })
}

struct Distinct {
    strong: bool,
}

impl Global for Distinct {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        let mut values = smallvec::SmallVec::<[_; 8]>::from_slice(values);
        values.sort_unstable();
        values.windows(2).all(|pair| pair[0] != pair[1])
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(1 + items / 4)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        build(items, self.strong, setup)
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::AllDifferent(items)
    }

    fn determined(&self, items: &[View], known: &Known) -> Vec<VarId> {
        let last = known.last_unknown(items);
        let is_permutation = || known.values(items).size() == items.len() as u128;
        if !last.is_empty() && is_permutation() { last } else { Vec::new() }
    }

    fn presolve(&self) -> Presolve {
        Presolve::DropFixed
    }
}

fn build(items: &[View], strong: bool, setup: &mut Setup) -> Box<dyn Filter> {
    let elimination = Elimination::new(items, Window::covering(setup.store, items), setup);
    let has_few_values = elimination.windows.as_ref().is_some_and(|windows| {
        let values = windows.iter().fold(0, |values, window| values | window.bits(setup.store));
        values.count_ones() as usize <= items.len()
    });
    let reasoning = if strong {
        Reasoning::Matching(setup.store.add_scratch())
    } else if has_few_values {
        Reasoning::Places
    } else {
        Reasoning::None
    };
    if !matches!(reasoning, Reasoning::None) {
        setup.watch_all(items, Event::Any);
    }
    let at_rest = state_at_rest(setup.store, items.iter().copied());
    Box::new(AllDifferent { elimination, reasoning, at_rest })
}

/// Fails if the open items have too few values between them. If they have just enough, gives each
/// value that only one item can take to that item.
#[inline]
fn place_values(store: &mut Store, windows: &[Window], open: u64) -> Outcome {
    let (mut once, mut twice) = (0, 0);
    for item in ones(open) {
        let values = windows[item].bits(store);
        twice |= once & values;
        once |= values;
    }
    if twice == 0 {
        return Ok(State::Entailed);
    }
    let (values, items) = (once.count_ones(), open.count_ones());
    if values < items {
        return Err(Failed);
    }
    let lonely = once & !twice;
    if values > items || lonely == 0 {
        return Ok(State::Stable);
    }
    for item in ones(open) {
        match windows[item].bits(store) & lonely {
            0 => {}
            own if own & (own - 1) == 0 => windows[item].keep(store, own)?,
            _ => return Err(Failed),
        }
    }
    Ok(State::Active)
}

impl Filter for AllDifferent {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let Elimination { items, windows, open, .. } = &self.elimination;
        match (&self.reasoning, windows) {
            _ if items.len() < 2 => return Ok(State::Entailed),
            (Reasoning::Places, Some(windows)) => {
                return place_values(store, windows, open.word(store, 0));
            }
            (&Reasoning::Matching(scratch), Some(windows)) => {
                store.with_scratch(scratch, |store, matching: &mut word_matching::Matching| {
                    matching.prune(store, windows, open.word(store, 0))
                })?;
            }
            (&Reasoning::Matching(scratch), None) => {
                store.with_scratch(scratch, |store, matching: &mut matching::Matching| {
                    matching.prune(store, items, *open)
                })?;
            }
            _ => {}
        }
        Ok(self.at_rest)
    }

    fn fixed(&self, store: &mut Store, item: u32) -> Outcome {
        let has_rivals = self.elimination.close(store, item as usize)?;
        Ok(if has_rivals { State::Active } else { State::Entailed })
    }

    fn cost(&self) -> Cost {
        if matches!(self.reasoning, Reasoning::Matching(_)) { Cost::Heavy } else { Cost::Linear }
    }

    fn is_absorbed(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::Domain;
    use crate::engine::Flat;
    use crate::testing::{Sketch, at_root, check_flats};

    fn random(sketch: &mut Sketch, strong: bool) -> Flat {
        let count = sketch.rng.usize(0..=5);
        let lo = sketch.rng.choice([-2, 1, 60, i64::MAX - 9, i64::MIN]).unwrap();
        let hi = lo + (count as i64 + sketch.rng.i64(-2..=1)).max(0);
        super::all_different(sketch.views(count, lo, hi), strong)
    }

    #[test]
    fn elimination_keeps_the_contract() {
        check_flats(400, |sketch| random(sketch, false));
    }

    #[test]
    fn matching_leaves_only_supported_values() {
        check_flats(400, |sketch| {
            sketch.expect_domain_consistency();
            random(sketch, true)
        });
    }

    #[test]
    fn a_value_with_one_place_goes_there() {
        let post = |items| super::all_different(items, false);
        let engine = at_root([1..=3, 1..=3, 1..=3, 1..=4], post).unwrap();
        assert_eq!(engine.store.value(crate::store::VarId(3)), Some(4));
        assert!(at_root(vec![1..=3; 4], post).is_err());
    }

    #[test]
    fn matching_copes_with_many_items_and_huge_domains() {
        let post = |items| super::all_different(items, true);
        let domains = (0..100).map(|_| 1..=100).chain([0..=i64::MAX]);
        let left = at_root(domains, post).unwrap().store.domain(crate::store::VarId(100));
        assert_eq!(left, Domain::from_ranges([0..=0, 101..=i64::MAX]));
        assert!(at_root(vec![1..=100; 101], post).is_err());
    }
}
