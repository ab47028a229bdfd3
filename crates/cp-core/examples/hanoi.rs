//! The Tower of Hanoi as a plan: the peg of every disc after every move.

use cp_core::{Grid, Model, Relation, Result, all, sum};

/// The plans that take `discs` discs from peg 1 to peg 3 in exactly `moves` moves. Row t of the
/// grid has the pegs after t moves, the smallest disc's first.
fn plans(discs: usize, moves: usize) -> (Model, Grid) {
    let mut model = Model::new();
    let pegs = model.grid("Pegs", moves + 1, discs, 1..=3);
    model.post(all(pegs.row(0).iter().map(|peg| peg.eq(1))));
    model.post(all(pegs.row(moves).iter().map(|peg| peg.eq(3))));
    for time in 0..moves {
        let (before, after) = (pegs.row(time), pegs.row(time + 1));
        let moved: Vec<_> = (0..discs).map(|d| model.reify(before[d].ne(after[d]))).collect();
        model.post(sum(&moved, Relation::Eq, 1));
        // No smaller disc may be on the peg that a disc leaves, or on the one that it goes to.
        for disc in 1..discs {
            let clear = before[..disc].iter().map(|peg| peg.ne(before[disc]) & peg.ne(after[disc]));
            model.post(moved[disc].implies(all(clear)));
        }
    }
    (model, pegs)
}

/// The moves of a shortest plan, each as a disc, the peg that it leaves and the one it goes to.
fn shortest(discs: usize) -> Result<Vec<(usize, i64, i64)>> {
    let mut moves = 0;
    loop {
        let (model, pegs) = plans(discs, moves);
        if let Some(plan) = model.solutions()?.next().transpose()? {
            let peg = |time, disc| plan.value(pegs[(time, disc)]);
            let steps = (0..moves).flat_map(|time| (0..discs).map(move |disc| (time, disc)));
            let changes =
                steps.map(|(time, disc)| (disc + 1, peg(time, disc), peg(time + 1, disc)));
            return Ok(changes.filter(|(_, from, to)| from != to).collect());
        }
        moves += 1;
    }
}

fn main() -> Result<()> {
    for (disc, from, to) in shortest(3)? {
        println!("move disc {disc} from peg {from} to peg {to}");
    }
    println!("plans of 30 moves: {}", plans(3, 30).0.count()?);
    Ok(())
}

#[test]
fn three_discs_take_seven_moves_in_one_way() -> Result<()> {
    let plan = [(1, 1, 3), (2, 1, 2), (1, 3, 2), (3, 1, 3), (1, 2, 1), (2, 2, 3), (1, 1, 3)];
    assert_eq!(shortest(3)?, plan);
    assert_eq!(plans(3, 7).0.count()?, 1);
    Ok(())
}
