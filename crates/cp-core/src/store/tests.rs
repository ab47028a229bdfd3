use super::*;
use std::collections::BTreeSet;

fn assert_holds(store: &Store, view: View, expected: &BTreeSet<i64>) {
    assert!(store.values(view).eq(expected.iter().copied()));
    assert_eq!(store.size(view), expected.len() as u64);
    assert_eq!(store.domain(view), expected.iter().copied().collect());
    for value in -160..160 {
        assert_eq!(store.contains(view, value), expected.contains(&value));
        assert_eq!(store.previous_value(view, value), expected.range(..value).next_back().copied());
    }
}

#[test]
fn pruning_and_backtracking_agree_with_a_plain_set() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..120 {
        let reach = [5, 32, 33, 150][round % 4];
        let domain: Domain =
            (-reach..reach).filter(|&value| value == 0 || rng.u8(..8) > 0).collect();
        let domain = if round % 8 == 7 { domain.union(&[5000].into()) } else { domain };
        let mut store = Store::default();
        let view =
            View { var: store.add_variable(&domain), negated: rng.bool(), offset: rng.i64(-3..3) };
        let mut set: BTreeSet<_> = domain.values().map(|value| view.of(value)).collect();
        let mut saved = Vec::new();
        for _ in 0..40 {
            saved.push(set.clone());
            store.push();
            let lo = rng.i64(-reach..reach);
            let hi = lo + rng.i64(0..reach);
            let (outcome, keep): (_, &dyn Fn(i64) -> bool) = match rng.u8(..6) {
                0 => (store.set_bounds(view, lo - reach, hi), &|v| (lo - reach..=hi).contains(&v)),
                1 => (store.remove_range(view, lo, hi), &|v| !(lo..=hi).contains(&v)),
                2 => (store.retain(view, |_, v| v % 5 != lo % 5), &|v| v % 5 != lo % 5),
                _ => (store.remove(view, lo), &|v| v != lo),
            };
            set.retain(|&value| keep(value));
            assert_eq!(outcome.is_err(), set.is_empty());
            while (set.is_empty() || rng.u8(..4) == 0)
                && let Some(earlier) = saved.pop()
            {
                store.pop();
                set = earlier;
            }
            assert_holds(&store, view, &set);
        }
    }
}

#[test]
fn the_whole_64_bit_range_is_a_domain() {
    let mut store = Store::default();
    let var = store.add_variable(&(i64::MIN..=i64::MAX).into());
    store.remove_range(var, i64::MIN + 1, i64::MAX - 1).unwrap();
    assert_eq!(store.values(var).collect::<Vec<_>>(), [i64::MIN, i64::MAX]);
    store.remove(var, i64::MIN).unwrap();
    assert_eq!(store.value(var), Some(i64::MAX));
}
