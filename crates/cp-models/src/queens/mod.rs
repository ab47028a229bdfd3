//! N queens, on a board with blocked cells, in one or more colours.

mod board;
mod param;

use crate::instance::model_of;
use crate::recipe::{Sizes, at_most};
use crate::{
    Argument, ArgumentKind, Board, Error, Instance, Instances, Picture, Recipe, Request, Task,
};
use cp_core::{Model, Symmetry, Var, all_different, pairs};
use std::collections::HashSet;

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
            "A board in place of the size: rows of 1 (open), 0 (blocked) and Q, or a CSPLib .param file",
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
    let (pairwise, task) = (request.get("pairwise").is_some(), request.task);
    let open = move |size| Queens::new(size).colours(colours).pairwise(pairwise);
    let size = request.get("size").map(|size| size.to_string_lossy());
    let board = match (size, request.get("board")) {
        (None, None) => return Err(Error::new("give a size, as in `queens 8`, or --board FILE")),
        (Some(size), None) => {
            let sizes = Sizes::read(&size, MOST_ROWS)?;
            open(sizes.last).check()?;
            return Ok(sizes.build(move |size| open(size).instance(task)));
        }
        (size, Some(path)) => {
            let (board, _) = crate::read::load(path, |text, _| {
                if param::is_like(text) { param::read(text) } else { board::read(text) }
            })?;
            if let Some(size) = size.filter(|size| size.parse() != Ok(board.size)) {
                let cause =
                    format!("the board's size is {}, not {size}: give only --board", board.size);
                return Err(Error::new(cause));
            }
            board.colours(colours).pairwise(pairwise)
        }
    };
    board.check()?;
    Ok(Instances::one(board.instance(task)))
}

/// N queens, no two in a row, column or diagonal. Cells are (row, column), from 0 at the top left.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Queens {
    size: usize,
    blocked: Vec<(usize, usize)>,
    placed: Vec<(usize, usize)>,
    colours: usize,
    pairwise: bool,
}

impl Queens {
    /// An open board with this many rows and columns.
    pub fn new(size: usize) -> Self {
        Self { size, blocked: Vec::new(), placed: Vec::new(), colours: 1, pairwise: false }
    }

    /// Lets no queen stand on this cell.
    pub fn block(mut self, row: usize, column: usize) -> Self {
        self.blocked.push((row, column));
        self
    }

    /// Puts a queen of the first colour on this cell.
    pub fn place(mut self, row: usize, column: usize) -> Self {
        self.placed.push((row, column));
        self
    }

    /// Places this many full sets of queens, which share no cell.
    pub fn colours(self, colours: usize) -> Self {
        Self { colours, ..self }
    }

    /// Posts `#\=` for each pair of rows in place of `all_different`, and declares no symmetry.
    pub fn pairwise(self, pairwise: bool) -> Self {
        Self { pairwise, ..self }
    }

    /// The model. Its variables are the column, from 1, of each row's queen, colour after colour.
    /// [`Model::vars_called`] finds them as `Qs`; two colours are `Ws` and `Bs`, and more are `Q1s`,
    /// `Q2s` and so on.
    pub fn model(&self) -> Model {
        model_of(self.check().map(|()| self.instance(Task::Other)))
    }

    fn check(&self) -> Result<(), Error> {
        at_most(self.size, "the size", MOST_ROWS)?;
        if at_most(self.colours, "the number of colours", MOST_COLOURS)? == 0 {
            return Err(Error::new("there must be at least one colour"));
        }
        let mut cells = self.blocked.iter().chain(&self.placed);
        if let Some(cell) = cells.find(|&&(row, column)| row.max(column) >= self.size) {
            let size = self.size;
            return Err(Error::new(format!(
                "the cell {cell:?} is off the board, whose {size} rows and columns are numbered from 0"
            )));
        }
        let (n, colours) = (self.size as u64, self.colours as u64);
        let pairs = |count: u64| count * count.saturating_sub(1) / 2;
        let layer = pairs(n) * (1 + u64::from(self.pairwise)) + self.blocked.len() as u64;
        let constraints = colours * layer + n * pairs(colours);
        if constraints > MOST_CONSTRAINTS {
            return Err(Error::new(format!(
                "this board takes {constraints} constraints, past the limit of {MOST_CONSTRAINTS}"
            )));
        }
        Ok(())
    }

    fn instance(&self, task: Task) -> Instance {
        let (mut model, n) = (Model::new(), self.size);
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
            for &(row, column) in &self.blocked {
                model.post(qs[row].ne(column + 1));
            }
            model.label(qs);
        }
        for &(row, column) in &self.placed {
            model.post(layers[0][row].eq(column + 1));
        }
        for (a, b) in pairs(self.colours) {
            layers[a].iter().zip(&layers[b]).for_each(|(one, other)| model.post(one.ne(other)));
        }
        // The pairwise form prints as the textbook's Prolog and nothing more.
        if !self.pairwise || task == Task::Classes {
            declare_symmetries(&mut model, &layers);
            // A placed queen closes its row. For a symmetry that turns rows into columns to be
            // kept, its column must be seen to be closed too.
            let can_turn = self.can_turn();
            for &(row, column) in self.placed.iter().filter(|_| can_turn) {
                let others = (0..n).filter(|&other| other != row);
                others.for_each(|other| model.post(layers[0][other].ne(column + 1)));
            }
        }

        let board = Board {
            size: n,
            blocked: self.blocked.clone(),
            layers: vec![Vec::new(); self.colours],
        };
        Instance::new(model).with_board(board.clone()).with_picture(move |solution| {
            let cells = |qs: &Vec<Var>| {
                qs.iter().map(|&queen| solution.value(queen) as usize - 1).enumerate().collect()
            };
            Picture::Board(Board { layers: layers.iter().map(cells).collect(), ..board.clone() })
        })
    }

    /// Whether a quarter turn, or a mirror in a diagonal, leaves the placed queens as they are.
    fn can_turn(&self) -> bool {
        let placed: HashSet<_> = self.placed.iter().copied().collect();
        let flip =
            |index: usize, flipped: bool| if flipped { self.size - 1 - index } else { index };
        [(false, false), (false, true), (true, true)].into_iter().any(|(across, down)| {
            placed
                .iter()
                .all(|&(row, column)| placed.contains(&(flip(column, across), flip(row, down))))
        })
    }

    fn name(&self, colour: usize) -> String {
        match self.colours {
            1 => "Qs".into(),
            2 => ["Ws", "Bs"][colour].into(),
            _ => format!("Q{}s", colour + 1),
        }
    }
}

/// The symmetries of the open board. The engine keeps those that blocked cells and placed queens leave.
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
