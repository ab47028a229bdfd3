//! Random models with what the sweep makes use of, and near misses.

use crate::*;
use fastrand::Rng;

/// Line sums, quotas, degrees and different values, each alike but for a few random flaws.
pub(super) fn nearly_symmetric(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let relation = [Relation::Eq, Relation::Eq, Relation::Le, Relation::Ge][rng.usize(..4)];
    let total = |rng: &mut Rng, usual: i64| usual + i64::from(rng.u8(..5) == 0);
    let xs: Vec<Var> = match rng.u8(..5) {
        0 => {
            let (rows, columns, top) = [(3, 4, 1), (4, 3, 1), (2, 3, 3), (2, 4, 2)][rng.usize(..4)];
            let grid = model.grid("X", rows, columns, 0..=top);
            grid.rows().for_each(|row| model.post(sum(row, relation, total(rng, 2))));
            grid.columns().for_each(|column| model.post(sum(column, Relation::Le, total(rng, 2))));
            grid.rows().flatten().copied().collect()
        }
        1 => {
            let (xs, degrees) = (model.vars("Es", 10, 0..=1), model.vars("Ds", 2, 1..=2));
            for vertex in 0..5 {
                let edges = pairs(5).zip(&xs).filter(|((a, b), _)| [*a, *b].contains(&vertex));
                let degree = degrees.get(vertex).map_or(total(rng, 2).into(), Expr::from);
                model.post(sum(edges.map(|edge| edge.1), relation, degree));
            }
            [xs, degrees].concat()
        }
        2 => {
            let (xs, counts) = (model.vars("Xs", 6, 1..=3), model.vars("Ns", 3, 1..=rng.i64(2..4)));
            if rng.bool() {
                model.post(global_cardinality(&xs, (1..).zip(&counts)));
            } else {
                for (value, count) in (1..).zip(&counts) {
                    let takers: Vec<_> = xs.iter().map(|x| model.reify(x.eq(value))).collect();
                    model.post(sum(takers, relation, count));
                }
                model.label(xs.iter().chain(&counts));
            }
            [xs, counts].concat()
        }
        3 => {
            let xs = model.vars("Xs", 4, 0..=rng.i64(3..8));
            model.post(all_different(&xs));
            for (x, at) in xs.iter().zip(0..).filter(|_| rng.bool()) {
                model.post(!x.is_in(at / 2 * 2..=at / 2 * 2 + 1));
            }
            xs
        }
        _ => {
            let xs = model.vars("Xs", 5, 1..=rng.i64(5..7));
            pairs(5).for_each(|(a, b)| model.post(xs[a].ne(xs[b])));
            for (a, b) in pairs(5).filter(|_| rng.u8(..4) == 0).collect::<Vec<_>>() {
                model.post(
                    [xs[a].lt(xs[b]), xs[a].ge(xs[b] + 2), (xs[a] - xs[b]).abs().ne(1)]
                        [rng.usize(..3)]
                    .clone(),
                );
            }
            xs
        }
    };
    let mut any = || xs[rng.usize(..xs.len())];
    let flaws = [any().le(any()), (any() + 2 * any() - any()).le(2), (any() * any()).ne(any() + 1)];
    flaws.into_iter().filter(|_| rng.u8(..5) == 0).for_each(|flaw| model.post(flaw));
    if rng.u8(..3) == 0 {
        model.label(xs.iter().filter(|_| rng.u8(..3) > 0));
    }
    model
}

/// A sum of functions of one variable each. Some of the variables are also read elsewhere.
pub(super) fn terms(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let (len, span) = [(3, 9), (4, 5), (2, 70)][rng.usize(..3)];
    let mut total = Expr::from(0);
    let mut xs = Vec::new();
    for at in 0..len {
        let x = model.var(&format!("X{at}"), rng.i64(-span..0)..=rng.i64(1..span));
        let shift = rng.i64(-1..2);
        let terms =
            [x.abs(), (x + shift).abs(), (shift - x).abs(), x * x, (x * x).abs() % 3, x.into()];
        total += rng.i64(1..3) * terms[rng.usize(..terms.len())].clone();
        xs.push(x);
    }
    model.post([Relation::Le, Relation::Eq][rng.usize(..2)].between(total, rng.i64(0..3 * span)));
    if rng.u8(..4) == 0 {
        model.post(xs[0].le(xs[1]));
    }
    model.label(xs.iter().skip(usize::from(rng.u8(..4) == 0)));
    model
}

/// Running totals and other sums over a few wider variables, with negative terms and slack.
pub(super) fn linear(rng: &mut Rng) -> Model {
    let mut model = Model::new();
    let (len, span) = [(3, 17), (4, 7), (7, 2), (2, 80)][rng.usize(..4)];
    let domain = |rng: &mut Rng| (rng.i64(-3..3), rng.i64(span / 2..=span));
    let domains = (0..len).map(|at| (at, domain(rng))).collect::<Vec<_>>();
    let xs: Vec<_> = domains
        .into_iter()
        .map(|(at, (min, span))| model.var(&format!("X{at}"), min..=min + span))
        .collect();
    let weights: Vec<_> = xs.iter().map(|_| [1, 1, 2, 3, -1, -2, 4][rng.usize(..7)]).collect();
    for _ in 0..rng.usize(1..5) {
        let (end, sign) = (rng.usize(2..=len), [1, -1][rng.usize(..2)]);
        let weights = weights[..end].iter().map(|weight| weight * sign);
        let low = rng.i64(-span..2 * span);
        match rng.u8(..5) {
            0 => model.post(scalar_product(weights, &xs[..end], Relation::Eq, low)),
            1 => model.post(scalar_product(weights, &xs[..end], Relation::Le, low)),
            2 => model.post(scalar_product(weights, &xs[..end], Relation::Eq, xs[len - 1])),
            _ => {
                let total: Expr = weights.zip(&xs).map(|(weight, &x)| weight * x).sum();
                model.post(total.is_in(low..=low + rng.i64(1..=span + 2)));
            }
        }
    }
    if rng.u8(..3) == 0 {
        model.label(xs.iter().filter(|_| rng.u8(..3) > 0));
    }
    model
}
