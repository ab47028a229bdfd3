//! N queens, on a board with blocked cells, in one or more colours.

mod board;

use crate::recipe::bounded;
use crate::{
    Argument, ArgumentKind, Board, Error, Instance, Instances, Picture, Recipe, Request, Task,
};
use cp_core::{Model, Symmetry, Var, all_different, pairs};

const MOST_ROWS: usize = 2_000;
const MOST_COLOURS: usize = 1_000;
const MOST_CONSTRAINTS: u64 = 5_000_000;

pub(crate) const RECIPE: Recipe = Recipe {
    name: "queens",
    aliases: &[],
    about: "N queens on an N by N board, no two in a row, column or diagonal",
    examples: &[
        "count queens 8",
        "count queens 4..10",
        "count queens --colours 2 --board examples/board.txt",
        "solve queens 8 --format board",
    ],
    arguments: &[
        Argument::new(
            ArgumentKind::Positional,
            "size",
            "N",
            "The size of the board, or a range of sizes such as 4..10",
        ),
        Argument::new(
            ArgumentKind::Named,
            "board",
            "FILE",
            "A board in place of the size: rows of 1 (open) and 0 (blocked)",
        ),
        Argument::colours("Place K full sets of queens that share no cell [default: 1]"),
        Argument::new(
            ArgumentKind::Flag,
            "pairwise",
            "",
            "Post #\\= for each pair of rows in place of all_different",
        ),
    ],
    build,
};

fn build(request: &Request) -> Result<Instances, Error> {
    let colours = request.colours(MOST_COLOURS)?.unwrap_or(1);
    if colours == 0 {
        return Err(Error::new("--colours must be at least 1"));
    }
    let pairwise = request.get("pairwise").is_some();
    // The pairwise form prints as the textbook's Prolog and nothing more.
    let rules = Rules { colours, pairwise, symmetric: !pairwise || request.task == Task::Classes };
    let open = |size| Board { size, ..Board::default() };
    let size = request.get("size").map(|size| size.to_string_lossy());
    let read_size = |text: &str| bounded(text, "the size", MOST_ROWS);
    let board = match (size, request.get("board")) {
        (None, None) => return Err(Error::new("give a size, as in `queens 8`, or --board FILE")),
        (Some(size), None) => match size.split_once("..") {
            None => open(read_size(&size)?),
            Some((first, last)) => {
                let (first, last) = (read_size(first)?, read_size(last.trim_start_matches('='))?);
                if first > last {
                    return Err(Error::new(format!("{size} is empty: write {last}..{first}")));
                }
                rules.check_size(&open(last))?;
                return Ok(Instances::sweep(first..=last, move |size| rules.instance(open(size))));
            }
        },
        (size, Some(path)) => {
            let (board, _) = crate::read::load(path, |text, _| board::read(text))?;
            if let Some(size) = size.filter(|size| size.parse() != Ok(board.size)) {
                let cause =
                    format!("the board's size is {}, not {size}: give only --board", board.size);
                return Err(Error::new(cause));
            }
            board
        }
    };
    rules.check_size(&board)?;
    Ok(Instances::one(rules.instance(board)))
}

#[derive(Clone, Copy)]
struct Rules {
    colours: usize,
    pairwise: bool,
    /// Whether the symmetries are declared.
    symmetric: bool,
}

impl Rules {
    fn check_size(self, board: &Board) -> Result<(), Error> {
        let (n, colours) = (board.size as u64, self.colours as u64);
        let pairs = |count: u64| count * count.saturating_sub(1) / 2;
        let layer = pairs(n) * (1 + u64::from(self.pairwise)) + board.blocked.len() as u64;
        let constraints = colours * layer + n * pairs(colours);
        if constraints > MOST_CONSTRAINTS {
            return Err(Error::new(format!(
                "this board takes {constraints} constraints, past the limit of {MOST_CONSTRAINTS}"
            )));
        }
        Ok(())
    }

    fn instance(self, board: Board) -> Instance {
        let (mut model, n) = (Model::new(), board.size);
        let layers: Vec<_> =
            (0..self.colours).map(|colour| model.vars(&self.name(colour), n, 1..=n)).collect();
        for qs in &layers {
            if !self.pairwise {
                model.post(all_different(qs));
            }
            for (i, j) in pairs(n) {
                if self.pairwise {
                    model.post(qs[i].ne(qs[j]));
                }
                model.post((qs[i] - qs[j]).abs().ne(j - i));
            }
            for &(row, column) in &board.blocked {
                model.post(qs[row].ne(column + 1));
            }
            model.label(qs);
        }
        for (a, b) in pairs(self.colours) {
            layers[a].iter().zip(&layers[b]).for_each(|(one, other)| model.post(one.ne(other)));
        }
        if self.symmetric {
            declare_symmetries(&mut model, &layers);
        }

        Instance::new(model).with_picture(move |solution| {
            let cells = |qs: &Vec<Var>| {
                qs.iter().map(|&queen| solution.value(queen) as usize - 1).enumerate().collect()
            };
            Picture::Board(Board { layers: layers.iter().map(cells).collect(), ..board.clone() })
        })
    }

    fn name(self, colour: usize) -> String {
        match self.colours {
            1 => "Qs".into(),
            2 => ["Ws", "Bs"][colour].into(),
            _ => format!("Q{}s", colour + 1),
        }
    }
}

/// The symmetries of the open board. The engine keeps those that the blocked cells leave.
fn declare_symmetries(model: &mut Model, layers: &[Vec<Var>]) {
    let queens = layers.concat();
    // Turning the board upside down and transposing it generate the square's eight.
    model.symmetry(Symmetry::variables(&queens, layers.iter().flat_map(|qs| qs.iter().rev())));
    model.symmetry(Symmetry::inverse(layers));
    // A swap and a rotation generate every permutation of the colours.
    if let [first, second, rest @ ..] = layers {
        model.symmetry(Symmetry::variables(first.iter().chain(second), second.iter().chain(first)));
        if !rest.is_empty() {
            model.symmetry(Symmetry::variables(&queens, layers[1..].iter().flatten().chain(first)));
        }
    }
}
