//! What to draw for a solution, as plain data.

/// A solution as something to look at.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Picture {
    /// Queens on a square board.
    Board(Board),
    /// A graph, coloured or with a tour through it.
    Network(Network),
}

/// Queens on a square board. Cells are (row, column), from 0 at the top left.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Board {
    /// The number of rows and of columns.
    pub size: usize,
    /// The cells where no queen may stand.
    pub blocked: Vec<(usize, usize)>,
    /// For each colour, the cells of its queens.
    pub layers: Vec<Vec<(usize, usize)>>,
}

/// A graph whose vertices are numbered from 0.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// The name of each vertex, as the input spells it.
    pub labels: Vec<String>,
    /// The edges, each once. Empty for a tour that may go anywhere.
    pub edges: Vec<(usize, usize)>,
    /// Where each vertex lies, with y upwards. Empty if the input does not say.
    pub positions: Vec<(f64, f64)>,
    /// The distance between each two vertices, row after row, to place them by. May be empty.
    pub distances: Vec<f64>,
    /// The colour of each vertex, from 0. Empty if it is no colouring.
    pub colours: Vec<usize>,
    /// The vertices of a closed tour, in order. Empty if there is none.
    pub tour: Vec<usize>,
    /// Whether the tour's direction matters.
    pub directed: bool,
}
