//! Counting variables that only have to differ. That is the permanent of the 0/1 matrix of their
//! values, and Ryser's formula gives it in one pass over the sets of values, with no memory.

use crate::algebra::Answer;
use crate::base::costs::PERMANENT_ENTRY_NANOS;
use crate::engine::{Engine, Form};
use crate::methods::bid::{
    Bid, Context, Forecast, ONLY_COUNTS, Parts, Plan, Refusal, Unfinished, Work, Worker,
};
use crate::store::{Store, VarId, View};
use crate::structure::graph::ConstraintGraph;
use crate::{Count, Method, Stats};
use std::collections::BTreeMap;

/// The count is at most this number's factorial, so arithmetic modulo 2^128 gives it exactly.
const MOST_VALUES: usize = 32;
/// This many factors of at most `MOST_VALUES` fit 64 bits.
const FACTORS_PER_WORD: usize = 8;
const POLL_INTERVAL: u64 = 1 << 16;

/// For each item, how many of its values lie in some set.
type Hits = [u8; MOST_VALUES];

struct Permanent {
    items: Vec<View>,
    vars: Vec<VarId>,
    /// The nanoseconds that a whole count is expected to take.
    cost: f64,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    if !context.question.is_count() {
        return Err(ONLY_COUNTS.into());
    }
    let permanent = Permanent::new(context.engine, context.graph)
        .ok_or("it needs one all-different over at most 32 values, and nothing else")?;
    let forecast = Forecast::Firm(permanent.cost);
    Ok(Bid::new(permanent, forecast))
}

impl Plan for Permanent {
    /// Fixing a variable only halves the work.
    fn parts(&self) -> Parts {
        Parts::Sharing(0)
    }

    fn order(&self) -> &[VarId] {
        &self.vars
    }

    fn worker<'p>(&'p self, _: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(self)
    }
}

impl Worker for &Permanent {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        Ok(self.total(&engine.store).into())
    }

    fn stats(&self) -> Stats {
        Stats::of(Method::Permanent)
    }
}

impl Permanent {
    /// `None` unless the graph is one all-different over distinct, counted variables.
    fn new(engine: &Engine, graph: &ConstraintGraph) -> Option<Self> {
        let (&[constraint], store) = (&graph.constraints[..], &engine.store) else { return None };
        let Form::AllDifferent(items) = engine.form(constraint) else {
            return None;
        };
        let items: Vec<View> = items.iter().copied().filter(|&x| !store.is_fixed(x)).collect();
        let suits =
            |x: &View| store.size(*x) <= MOST_VALUES as u64 && !engine.problem.is_witness(x.var);
        let are_distinct = items.len() == graph.scopes[0].len();
        if !are_distinct
            || items.len() != graph.len()
            || items.len() > MOST_VALUES
            || !items.iter().all(suits)
        {
            return None;
        }
        let values = columns(store, &items).len();
        let cost = (values as f64).exp2() * items.len() as f64 * PERMANENT_ENTRY_NANOS;
        (values <= MOST_VALUES).then_some(Self { items, vars: graph.vars.clone(), cost })
    }

    /// The count at a fixpoint, where no free item still has a fixed one's value.
    fn total(&self, store: &Store) -> Count {
        let free: Vec<View> = self.items.iter().copied().filter(|&x| !store.is_fixed(x)).collect();
        let columns = columns(store, &free);
        let weights = weights(free.len(), columns.len());
        // The places past the last item hold a factor of 1.
        let mut hits: Hits = std::array::from_fn(|item| u8::from(item >= free.len()));
        let used = free.len().next_multiple_of(FACTORS_PER_WORD);
        let (mut total, mut size) = (u128::from(free.is_empty()), 0);
        // In Gray code, each set is the one before with one value added or taken away.
        for step in 1..1_u64 << columns.len() {
            if step.is_multiple_of(POLL_INTERVAL) && store.stop.poll() {
                break;
            }
            let value = step.trailing_zeros();
            let change: i8 = if step >> value & 2 == 0 { 1 } else { -1 };
            for (hit, &has) in hits.iter_mut().zip(&columns[value as usize]) {
                *hit = hit.wrapping_add(has & change as u8);
            }
            size = usize::wrapping_add_signed(size, change.into());
            let words = hits[..used].chunks_exact(FACTORS_PER_WORD);
            let words = words.map(|hits| hits.iter().map(|&hit| u64::from(hit)).product::<u64>());
            let term = words.fold(weights[size], |term, word| term.wrapping_mul(word.into()));
            total = total.wrapping_add(term);
        }
        total.into()
    }
}

/// For each value, a byte of all ones for each item that has it.
fn columns(store: &Store, items: &[View]) -> Vec<Hits> {
    let mut columns = BTreeMap::<i64, Hits>::new();
    for (at, &item) in items.iter().enumerate() {
        store.values(item).for_each(|value| columns.entry(value).or_default()[at] = u8::MAX);
    }
    columns.into_values().collect()
}

/// By the size of a set of values: the ways to fill it up to one value for each item, negated if
/// that adds an odd number.
fn weights(items: usize, values: usize) -> Vec<u128> {
    let weight = |size: usize| match items.checked_sub(size) {
        Some(added) => {
            let ways = num_integer::binomial((values - size) as u128, added as u128);
            if added % 2 == 1 { ways.wrapping_neg() } else { ways }
        }
        None => 0,
    };
    (0..=values).map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at_root, brute_force};
    use crate::{Domain, Model, all_different};

    fn permanent_of(engine: &Engine) -> Option<Permanent> {
        let free = engine.store.variables().filter(|&var| !engine.store.is_fixed(var));
        Permanent::new(engine, &ConstraintGraph::new(engine, free.collect()))
    }

    fn differ(items: Vec<View>) -> crate::engine::Flat {
        crate::constraints::all_different(items, false)
    }

    #[test]
    fn agrees_with_brute_force_at_and_below_the_root() {
        let (mut rng, mut counted) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..300 {
            let (len, values, stretch) = (rng.usize(2..7), rng.i64(2..9), [1, 50][rng.usize(..2)]);
            let mut domain = || (0..5).map(|_| rng.i64(0..values) * stretch).collect();
            let mut domains: Vec<Domain> = (0..len).map(|_| domain()).collect();
            let Ok(mut engine) = at_root(&domains, differ) else { continue };
            let Some(permanent) = permanent_of(&engine) else { continue };
            for var in engine.store.variables() {
                let mut model = Model::new();
                let xs = domains.iter().zip(0..).map(|(d, at)| model.var(&format!("X{at}"), d));
                let xs: Vec<_> = xs.collect();
                model.post(all_different(xs));
                assert_eq!(permanent.total(&engine.store), brute_force(&model).len(), "{model}");
                counted += 1;
                let value = engine.store.min(var);
                domains[var.index()] = [value].into();
                if !engine.descend(|store| store.fix(var, value)) {
                    break;
                }
            }
        }
        assert!(counted > 300);
    }

    #[test]
    fn a_count_may_pass_64_bits() {
        let engine = at_root(vec![1..=21; 21], differ).unwrap();
        let count = permanent_of(&engine).unwrap().total(&engine.store);
        assert_eq!(count, Count::from((1..=21).product::<u128>()));
    }

    #[test]
    fn items_that_share_a_variable_are_left_to_other_methods() {
        let shifted = |x: Vec<View>| differ(vec![x[0], x[1], View { offset: 1, ..x[1] }]);
        assert!(permanent_of(&at_root([1..=5, 1..=5], shifted).unwrap()).is_none());
    }
}
