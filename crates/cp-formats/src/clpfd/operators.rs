//! SWI-Prolog's operators, with those of `library(clpfd)`.

/// An operator's priority, and the highest that each operand may have.
#[derive(Debug, Clone, Copy)]
pub(super) struct Operator {
    pub(super) priority: u16,
    /// `None` for a prefix operator.
    pub(super) left: Option<u16>,
    pub(super) right: u16,
}

const fn xfx(priority: u16) -> Operator {
    Operator { priority, left: Some(priority - 1), right: priority - 1 }
}

const fn xfy(priority: u16) -> Operator {
    Operator { right: priority, ..xfx(priority) }
}

const fn yfx(priority: u16) -> Operator {
    Operator { left: Some(priority), ..xfx(priority) }
}

/// Prolog groups a conjunction to the right, but this way a long one does not nest.
pub(super) const COMMA: Operator = yfx(1000);

/// Those that are no constraints are here so that they can be refused with advice.
pub(super) fn infix(name: &str) -> Option<Operator> {
    Some(match name {
        "#<==>" => yfx(760),
        "#==>" => xfy(750),
        "#<==" => yfx(750),
        "#\\/" => yfx(740),
        "#\\" => yfx(730),
        "#/\\" => yfx(720),
        "#=" | "#\\=" | "#<" | "#>" | "#=<" | "#>=" | "in" | "ins" | "in_set" | "=" => xfx(700),
        "\\=" | "==" | "\\==" | "=:=" | "=\\=" | "<" | ">" | "=<" | ">=" | "is" => xfx(700),
        "+" | "-" | "\\/" | "/\\" => yfx(500),
        ".." => xfx(450),
        "*" | "//" | "div" | "mod" | "rem" | "/" | "rdiv" | "xor" | "<<" | ">>" => yfx(400),
        "**" => xfx(200),
        "^" | ":" => xfy(200),
        _ => return None,
    })
}

pub(super) fn prefix(name: &str) -> Option<Operator> {
    let priority = match name {
        "#\\" => 710,
        "-" | "+" | "\\" => 200,
        "#" => 150,
        _ => return None,
    };
    Some(Operator { priority, left: None, right: priority })
}
