//! Draws a board of queens.

use super::canvas::{Canvas, INK, colour};
use cp_models::Board;

const CELL: usize = 44;
const MARGIN: usize = 26;

/// The squares, a blocked cell and a queen, each drawn in a cell at the origin.
pub(super) const DEFINITIONS: &str = r##"<defs>
<pattern id="squares" x="26" y="26" width="88" height="88" patternUnits="userSpaceOnUse"><path d="M0 0h88v88H0z" fill="#f0dfc0"/><path d="M44 0h44v44H0v44h44z" fill="#c49a6c"/></pattern>
<g id="blocked"><path d="M0 0h44v44H0z" fill="#59636e"/><path d="M14 14l16 16m0-16L14 30" stroke="#aeb7c0" stroke-width="3"/></g>
<g id="queen" stroke-width="1.3"><path d="M12.5 32L7.5 15l7.3 9 .2-13 4.8 12L22 9l2.2 14L29 11l.2 13 7.3-9-5 17z"/><rect x="11" y="32" width="22" height="5.5" rx="2"/><circle cx="7.5" cy="14" r="2.3"/><circle cx="14.8" cy="10" r="2.3"/><circle cx="22" cy="8" r="2.3"/><circle cx="29.2" cy="10" r="2.3"/><circle cx="36.5" cy="14" r="2.3"/></g>
</defs>
"##;

/// `Q` for a queen, `W` and `B` for two colours and numbers for more; `x` for a blocked cell.
pub(super) fn text(board: &Board) -> String {
    let symbols: Vec<String> = match board.layers.len() {
        1 => vec!["Q".into()],
        2 => vec!["W".into(), "B".into()],
        count => (1..=count).map(|layer| layer.to_string()).collect(),
    };
    let mut cells = vec![vec!["."; board.size]; board.size];
    board.blocked.iter().for_each(|&(row, column)| cells[row][column] = "x");
    for (queens, symbol) in board.layers.iter().zip(&symbols) {
        queens.iter().for_each(|&(row, column)| cells[row][column] = symbol);
    }
    let width = symbols.last().map_or(1, String::len);
    let line = |row: &Vec<&str>| {
        Vec::from_iter(row.iter().map(|cell| format!("{cell:>width$}"))).join(" ")
    };
    Vec::from_iter(cells.iter().map(line)).join("\n") + "\n"
}

pub(super) fn panel(board: &Board) -> Canvas {
    let side = board.size * CELL;
    let mut canvas = Canvas::new((side + 2 * MARGIN) as f64, (side + 2 * MARGIN) as f64);
    let square = format!(r#"x="{MARGIN}" y="{MARGIN}" width="{side}" height="{side}""#);
    canvas.add(format_args!(r#"<rect {square} fill="url(#squares)"/>"#));
    for index in 0..board.size {
        let (along, beside) = ((MARGIN + index * CELL + CELL / 2) as f64, MARGIN as f64 / 2.0);
        for place in [(along, beside), (beside, along)] {
            canvas.text(place, 12.0, "#616e7c", &(index + 1).to_string());
        }
    }
    let mut put = |shape: &str, &(row, column): &(usize, usize), style: &str| {
        let (x, y) = (MARGIN + column * CELL, MARGIN + row * CELL);
        canvas.add(format_args!(r##"<use xlink:href="#{shape}" x="{x}" y="{y}"{style}/>"##));
    };
    board.blocked.iter().for_each(|cell| put("blocked", cell, ""));
    for (layer, queens) in board.layers.iter().enumerate() {
        let fill = match (board.layers.len(), layer) {
            (1, _) | (_, 1) => INK.into(),
            (_, 0) => "#fff".into(),
            // The palette starts with an orange too like the squares.
            _ => colour(layer - 1).0,
        };
        let style = format!(r#" fill="{fill}" stroke="{INK}""#);
        queens.iter().for_each(|cell| put("queen", cell, &style));
    }
    canvas.add(format_args!(r#"<rect {square} stroke="{INK}" stroke-width="1.5"/>"#));
    canvas
}
