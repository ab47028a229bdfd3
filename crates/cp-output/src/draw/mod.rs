//! Pictures of solutions, marginals and search trees, as text, DOT and SVG. All end in a newline.
//!
//! ```
//! use cp_output::draw::{Drawing, HeatMap, svg};
//!
//! let mut model = cp_core::Model::new();
//! let grid = model.grid("Xs", 2, 2, 0..=1);
//! model.post(grid[(0, 0)].lt(grid[(1, 1)]));
//! let solution = model.solutions()?.next().unwrap()?;
//! let drawing = Drawing::of(&model, &solution)?;
//! assert_eq!(drawing.text(), "0 0\n0 1\n");
//! assert!(svg(&[drawing]).starts_with("<svg"));
//! assert_eq!(HeatMap::of(&model, &model.marginals()?)?.text(), "  .  50\n 50 100\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod board;
mod canvas;
mod heat;
mod layout;
mod names;
mod network;
mod planes;
mod solution;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod tree_svg;

pub use heat::{HeatMap, Row};
pub use names::Names;
pub use solution::Drawing;
pub use tree::{Describe, tree_dot, tree_text};
pub use tree_svg::tree_svg;

use canvas::Canvas;

/// A picture would have more cells than the limit, which its message gives.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TooLarge(String);

/// One document that shows every solution, side by side in rows.
pub fn svg(drawings: &[Drawing]) -> String {
    let mut places = None;
    let panels: Vec<_> = drawings.iter().map(|drawing| drawing.panel(&mut places)).collect();
    let sheet =
        if panels.is_empty() { Canvas::note("no solution") } else { Canvas::tiled(&panels) };
    sheet.document(if drawings.iter().any(Drawing::has_board) { board::DEFINITIONS } else { "" })
}
