//! Pictures of solutions, marginals and search trees, as text, DOT and SVG. All end in a newline.

mod board;
mod canvas;
mod heat;
mod layout;
mod network;
#[cfg(test)]
mod tests;
mod tree;
mod tree_svg;

pub use heat::{HeatMap, Row, heat_svg, heat_text};
pub use tree::{Describe, tree_dot, tree_text};
pub use tree_svg::tree_svg;

use canvas::Canvas;
use cp_models::Picture;

const UNKNOWN: &str = "this version cannot draw that kind of picture";

/// A solution for the terminal.
pub fn text(picture: &Picture) -> String {
    match picture {
        Picture::Board(board) => board::text(board),
        Picture::Network(network) => network::text(network),
        _ => format!("{UNKNOWN}\n"),
    }
}

/// One document that shows every solution, side by side in rows.
pub fn svg(pictures: &[Picture]) -> String {
    // The solutions of one instance share their graph, so its layout is worked out once.
    let mut places = None;
    let panel = |picture: &Picture| match picture {
        Picture::Board(board) => board::panel(board),
        Picture::Network(network) => {
            network::panel(network, places.get_or_insert_with(|| layout::place(network)))
        }
        _ => Canvas::note(UNKNOWN),
    };
    let panels: Vec<_> = pictures.iter().map(panel).collect();
    let sheet =
        if panels.is_empty() { Canvas::note("no solution") } else { Canvas::tiled(&panels) };
    let has_boards = pictures.iter().any(|picture| matches!(picture, Picture::Board(_)));
    sheet.document(if has_boards { board::DEFINITIONS } else { "" })
}
