//! A maze: finds the shortest path from `S` to `G`, and counts the paths of that length.

use cp_core::{Model, Result, Var, all_different, tuples_in};

const MAZE: [&str; 5] = [
    "S..#...", //
    ".#.#.#.", //
    ".......", //
    "#.##.#.", //
    "...#..G", //
];
const WIDTH: usize = MAZE[0].len();

/// Cells are numbered row after row, from 0.
fn cells() -> Vec<char> {
    MAZE.concat().chars().collect()
}

/// Every pair of open cells that touch.
fn steps() -> Vec<[i64; 2]> {
    let cells = cells();
    let open: Vec<_> = (0..cells.len()).filter(|&cell| cells[cell] != '#').collect();
    let touch =
        |a: usize, b: usize| (a / WIDTH).abs_diff(b / WIDTH) + (a % WIDTH).abs_diff(b % WIDTH) == 1;
    let pairs = open.iter().flat_map(|&from| open.iter().map(move |&to| (from, to)));
    pairs.filter(|&(from, to)| touch(from, to)).map(|(from, to)| [from as i64, to as i64]).collect()
}

/// The paths of exactly `length` steps that never return to a cell.
fn paths(length: usize) -> (Model, Vec<Var>) {
    let cells = cells();
    let marked = |mark| (0..).zip(&cells).filter(move |cell| *cell.1 == mark).map(|cell| cell.0);
    let mut model = Model::new();
    let path = model.vars("Cells", length + 1, 0..cells.len());
    model.post(path[0].is_in(Vec::from_iter(marked('S'))));
    model.post(path[length].is_in(Vec::from_iter(marked('G'))));
    model.post(tuples_in(path.windows(2), steps()));
    model.post(all_different(&path));
    (model, path)
}

/// The cells of a shortest path, if the goal can be reached.
fn shortest() -> Result<Option<Vec<i64>>> {
    for length in 0..cells().len() {
        let (model, path) = paths(length);
        if let Some(solution) = model.solutions()?.next() {
            return Ok(Some(solution?.values(path)));
        }
    }
    Ok(None)
}

fn main() -> Result<()> {
    let Some(path) = shortest()? else {
        println!("there is no way through");
        return Ok(());
    };
    let mut picture = cells();
    path.iter().for_each(|&cell| picture[cell as usize] = '*');
    picture.chunks(WIDTH).for_each(|row| println!("{}", String::from_iter(row)));
    let length = path.len() - 1;
    println!("paths of {length} steps: {}", paths(length).0.count()?);
    Ok(())
}

#[test]
fn four_paths_take_ten_steps() -> Result<()> {
    assert_eq!(shortest()?.unwrap(), [0, 1, 2, 9, 16, 17, 18, 19, 20, 27, 34]);
    assert_eq!(paths(10).0.count()?, 4);
    Ok(())
}
