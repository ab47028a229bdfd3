//! Without their shortcuts, these models would take from minutes to centuries.

use super::system::{Affine, System};
use crate::base::Interval;
use crate::{Constraint, Model, Var, element, lex_chain, max, min, serialized};

fn count(post: impl Fn(Var, Var, Var) -> Vec<Constraint>) -> crate::Count {
    let mut model = Model::new();
    let vars = model.vars("Xs", 3, 0..=1_000_000_000_000_i64);
    post(vars[0], vars[1], vars[2]).into_iter().for_each(|constraint| model.post(constraint));
    model.count().unwrap()
}

#[test]
fn cycles_are_refuted() {
    assert_eq!(count(|x, y, z| vec![x.lt(y), y.lt(z), z.lt(x)]), 0);
    assert_eq!(count(|x, y, _| vec![x.le(y), y.le(x), x.ne(y)]), 0);
    assert_eq!(count(|x, y, z| vec![(x + y).lt(z), z.le(x)]), 0);
    assert_eq!(count(|x, y, _| vec![(2 * x).lt(3 * y), (3 * y).lt(2 * x)]), 0);
    assert_eq!(count(|x, y, z| vec![max(x, y).lt(z), z.le(y)]), 0);
    assert_eq!(count(|x, y, z| vec![max(x, y).eq(z), x.lt(z), y.lt(z)]), 0);
    assert_eq!(count(|x, y, z| vec![min(x, y).gt(z), z.ge(x)]), 0);
    assert_eq!(count(|x, y, _| vec![(x - 5).abs().lt(y - 5), y.lt(x)]), 0);
    assert_eq!(count(|x, y, _| vec![(x / 2).gt(y), x.le(2 * y)]), 0);
    assert_eq!(count(|x, y, z| vec![element(y, [x + 2, x + 1], z), z.lt(x)]), 0);
    assert_eq!(count(|x, y, _| vec![lex_chain([[x, x], [y, y]]), y.lt(x)]), 0);
    assert_eq!(count(|x, y, z| vec![serialized([x, y], [5, 5]), z.eq(1), x.lt(y), y.lt(x)]), 0);
}

#[test]
fn parities_are_refuted() {
    assert_eq!(count(|x, y, z| vec![x.eq(2 * y), x.eq(2 * z + 1)]), 0);
    assert_eq!(count(|x, _, _| vec![x.modulo(4).eq(1), x.modulo(6).eq(2)]), 0);
}

#[test]
fn a_cycle_that_a_choice_closes_is_refuted() {
    let mut model = Model::new();
    let closed = model.var("Closed", 0..=1);
    let [x, y] = [(); 2].map(|()| model.hidden(0..=1_000_000_000_000_i64));
    model.post(x.lt(y) & closed.is_true().iff(y.lt(x)));
    assert_eq!(model.count().unwrap(), 1);
}

#[test]
fn slow_convergence_jumps_to_its_end() {
    let line = |x: Var, y: Var| (100_000_000_003 * x - 100_000_000_000 * y).eq(1);
    assert_eq!(count(|x, y, z| vec![line(x, y), z.eq(0)]), 10);
}

#[test]
fn a_long_chain_is_crossed_in_a_few_passes() {
    let (mut model, length) = (Model::new(), 10_000);
    let xs = model.vars("Xs", length, 1..=length);
    let mut links: Vec<_> = xs.windows(2).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut links);
    links.into_iter().for_each(|pair| model.post(pair[0].lt(pair[1])));
    assert_eq!(model.count().unwrap(), 1);
}

#[test]
fn elimination_loses_no_integer_solution() {
    let (mut rng, mut refuted) = (fastrand::Rng::with_seed(1), 0);
    let points = || (0..729).map(|n: i128| [n % 9 - 4, n / 9 % 9 - 4, n / 81 - 4]);
    for _ in 0..2000 {
        let rows: Vec<([i128; 4], bool)> = (0..rng.usize(1..5))
            .map(|_| ([(); 4].map(|()| rng.i128(-6..=6)), rng.u8(..3) == 0))
            .collect();
        let facts = rows.iter().map(|(row, is_equation)| {
            (Affine::new((0..3).zip(*row).collect(), row[3]), *is_equation)
        });
        let ranges = [0, 1, 2].map(|unknown| (unknown, Interval::new(-4, 4)));
        let bounds = System::bounds(facts, &ranges, rng.usize(..300));
        refuted += usize::from(bounds.is_err());
        for point in points() {
            let solves = rows.iter().all(|(row, is_equation)| {
                let value = row[3] + (0..3).map(|i| row[i] * point[i]).sum::<i128>();
                value == 0 || value < 0 && !is_equation
            });
            let is_kept = bounds.as_ref().is_ok_and(|b| (0..3).all(|i| b[i].contains(point[i])));
            assert!(is_kept || !solves, "{rows:?} lost {point:?}");
        }
    }
    assert!(refuted > 200, "only {refuted} systems were refuted");
}
