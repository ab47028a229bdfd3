//! SEND + MORE = MONEY, where each letter is a different digit.

use cp_core::{Expr, Model, Var, all_different};

fn number(digits: &[Var]) -> Expr {
    let weights = (0..digits.len() as u32).rev().map(|place| 10i64.pow(place));
    weights.zip(digits).map(|(weight, digit)| weight * digit).sum()
}

fn puzzle() -> Model {
    let mut model = Model::new();
    let letters = ["S", "E", "N", "D", "M", "O", "R", "Y"].map(|name| model.var(name, 0..=9));
    let [s, e, n, d, m, o, r, y] = letters;
    model.post(all_different(letters));
    model.post(s.ne(0) & m.ne(0));
    model.post((number(&[s, e, n, d]) + number(&[m, o, r, e])).eq(number(&[m, o, n, e, y])));
    model
}

fn main() -> cp_core::Result<()> {
    let model = puzzle();
    println!("{model}");
    for solution in model.solutions()? {
        println!("{}", solution?);
    }
    Ok(())
}

#[test]
fn the_only_answer_is_9567_plus_1085() -> cp_core::Result<()> {
    let solutions: Vec<_> = puzzle().solutions()?.collect::<Result<_, _>>()?;
    assert_eq!(solutions.len(), 1);
    assert_eq!(solutions[0].to_string(), "S = 9, E = 5, N = 6, D = 7, M = 1, O = 0, R = 8, Y = 2");
    Ok(())
}
