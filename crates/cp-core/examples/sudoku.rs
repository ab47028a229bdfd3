//! Sudoku: solves a puzzle, and proves by counting that its solution is the only one.

use cp_core::{Grid, Model, all_distinct};

const PUZZLE: &str = "
    .6. ..7 .4.
    ... 1.2 .39
    ... ... 5..
    .4. ... ..6
    ..9 ... 8..
    2.8 ... .54
    8.3 ... ...
    ... 9.. ..8
    .5. 6.. .2.";

/// A board of boxes `side` cells wide. `clues` has a digit or a dot for each cell, row after row.
fn sudoku(side: usize, clues: &str) -> (Model, Grid) {
    let size = side * side;
    let mut model = Model::new();
    let grid = model.grid("Xs", size, size, 1..=size);
    for index in 0..size {
        let (top, left) = (index / side * side, index % side * side);
        model.post(all_distinct(grid.row(index)));
        model.post(all_distinct(grid.column(index)));
        model.post(all_distinct((0..size).map(|at| grid[(top + at / side, left + at % side)])));
    }
    for (cell, clue) in grid.cells().iter().zip(clues.chars().filter(|c| !c.is_whitespace())) {
        if let Some(digit) = clue.to_digit(10) {
            model.post(cell.eq(digit));
        }
    }
    (model, grid)
}

fn main() -> cp_core::Result<()> {
    let (model, grid) = sudoku(3, PUZZLE);
    if let Some(solution) = model.solutions()?.next().transpose()? {
        grid.rows().for_each(|row| println!("{:?}", solution.values(row)));
    }
    println!("solutions: {}", model.count()?);
    Ok(())
}

#[test]
fn the_puzzle_has_one_solution() -> cp_core::Result<()> {
    let (model, grid) = sudoku(3, PUZZLE);
    assert_eq!(model.count()?, 1);
    let solution = model.solutions()?.next().unwrap()?;
    assert_eq!(solution.values(grid.row(0)), [3, 6, 5, 8, 9, 7, 2, 4, 1]);
    Ok(())
}

#[test]
fn there_are_288_boards_of_four_by_four() -> cp_core::Result<()> {
    assert_eq!(sudoku(2, "").0.count()?, 288);
    Ok(())
}
