//! Reads a board: an optional title, an optional size, then the cells.

use super::{MOST_ROWS, Queens};
use crate::read::{
    Decimal, Fault, Kind, Reading, Row, check_one_list, quoted, refuse, rows, several,
    split_titles, titled_size, whole,
};

const SIZE_KEYS: [&str; 5] = ["n", "size", "board size", "dimension", "rows"];

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Open,
    Blocked,
    Queen,
}

fn cell(symbol: char) -> Option<Cell> {
    match symbol {
        '1' | '.' => Some(Cell::Open),
        '0' | 'x' | 'X' => Some(Cell::Blocked),
        'Q' | 'q' | '♛' | '♕' => Some(Cell::Queen),
        _ => None,
    }
}

fn is_cells(field: &str) -> bool {
    field.chars().all(|symbol| cell(symbol).is_some() || symbol == ',')
}

pub(super) fn read(text: &str) -> Reading<'_, Queens> {
    refuse_hashes(text)?;
    let all = rows(text)?;
    let width = all.last().map_or(0, |row| row.fields.len());
    let (titles, rows) = split_titles(&all, |_, row| match is_drawn(row) {
        true => Kind::Data,
        false => Kind::doubtful_if(row.longest_run() >= width.max(3)),
    })?;
    check_one_list(rows)?;
    let mut rows = rows.to_vec();
    if rows.is_empty() {
        return Err(Fault::after(
            text,
            "there is no board: expected rows of 1 (open) and 0 (blocked)",
        ));
    }
    rows.iter().try_for_each(Row::check_filled)?;
    let stated = titled_size(titles, &SIZE_KEYS, take_size(&mut rows)?, "the size", MOST_ROWS)?;
    let lines = rows.iter().map(cells).collect::<Reading<Vec<_>>>()?;
    let size = match &lines[..] {
        [line] => one_line_size(&rows[0], line.len(), stated)?,
        _ if stated.is_some_and(|n| lines.len() == n * n && lines.iter().all(|l| l.len() == 1)) => {
            lines.len().isqrt()
        }
        _ => square_size(text, &rows, &lines, stated)?,
    };
    if size > MOST_ROWS {
        return refuse(rows[0].text, format!("the size is {size}, past the limit of {MOST_ROWS}"));
    }
    let holding = |wanted: Cell| {
        let cells = lines.iter().flatten().enumerate().filter(|(_, cell)| **cell == wanted);
        cells.map(|(at, _)| (at / size, at % size)).collect()
    };
    Ok(Queens {
        blocked: holding(Cell::Blocked),
        placed: holding(Cell::Queen),
        ..Queens::new(size)
    })
}

/// Whether it is mostly cells, so a row of the board even if `x` makes it look like words.
fn is_drawn(row: &Row) -> bool {
    let symbols = || row.fields.iter().flat_map(|field| field.chars());
    let strangers = symbols().filter(|&symbol| cell(symbol).is_none()).count();
    strangers == 0 || strangers == 1 && symbols().count() > 2
}

/// A board drawn with `#` must not lose the rest of each row as a comment.
fn refuse_hashes(text: &str) -> Reading<'_, ()> {
    let is_drawing = |line: &&str| {
        line.contains(|c| cell(c).is_some())
            && line.chars().all(|c| cell(c).is_some() || c.is_whitespace() || "#,;".contains(c))
    };
    match text.lines().filter(is_drawing).find_map(|line| line.matches('#').next()) {
        Some(hash) => Err(no_cell(hash)),
        None => Ok(()),
    }
}

fn no_cell(place: &str) -> Fault<'_> {
    let cause = format!(
        "{} is no cell: write 1 or . for open, 0 or x for blocked, Q for a queen",
        quoted(place)
    );
    Fault::new(place, cause)
}

fn cells<'a>(row: &Row<'a>) -> Reading<'a, Vec<Cell>> {
    let mut cells = Vec::new();
    for &field in &row.fields {
        // Beside other fields, `1.0` is what a spreadsheet makes of 1, and not three cells.
        let is_number =
            matches!(field.as_bytes(), [_, b'.', b'0'..=b'9', ..] | [_, b'e' | b'E', ..]);
        if is_number && Decimal::is_like(field) && row.fields.len() > 1 {
            match Decimal::read(field)?.integer() {
                Some(0) => cells.push(Cell::Blocked),
                Some(1) => cells.push(Cell::Open),
                _ => return Err(no_cell(field)),
            }
            continue;
        }
        for (at, symbol) in field.char_indices().filter(|&(_, symbol)| symbol != ',') {
            let place = &field[at..at + symbol.len_utf8()];
            let place = if row.fields.len() > 1 { field } else { place };
            cells.push(cell(symbol).ok_or_else(|| no_cell(place))?);
        }
    }
    Ok(cells)
}

/// Removes the size from the start of the rows, if that is what stands there.
fn take_size<'a>(rows: &mut Vec<Row<'a>>) -> Reading<'a, Option<usize>> {
    let head = &rows[0];
    let width = |row: &Row| cells(row).map_or(row.fields.len(), |cells| cells.len());
    // `8 8` and `8x8`.
    let sides: Vec<_> = head
        .text
        .split(|c: char| " \t,;xX×".contains(c))
        .filter(|s| !s.is_empty())
        .take(3)
        .collect();
    if let [height, length] = sides[..]
        && let (Ok(side @ 2..), Ok(2..)) = (height.parse::<usize>(), length.parse::<usize>())
        && (!is_cells(height) || rows.get(1).is_some_and(|next| width(next) >= side))
        && (height == length || !is_cells(length))
    {
        if height != length {
            return refuse(height, format!("a board is square, and not {height} by {length}"));
        }
        rows.remove(0);
        return whole(height, "the size", MOST_ROWS).map(Some);
    }

    let field = head.fields[0].split(',').next().unwrap_or_default();
    let alone = head.fields.len() == 1;
    if field == "0" && alone && rows.len() == 1 {
        return refuse(
            field,
            "a lone 0 is ambiguous: for one blocked cell put the size, 1, above it; \
                              for size 0 use `queens 0`",
        );
    }
    let fits_as_row = alone && rows.get(1).is_some_and(|next| width(next) == field.len());
    let is_size = if is_cells(field) {
        // 1, 10 and 11 are sizes as well as cells.
        let rest = || rows.iter().map(width).sum::<usize>().saturating_sub(field.len());
        field.starts_with('1')
            && field.parse::<u16>().map(usize::from).is_ok_and(|size| {
                size * size == rest()
                    || field.len() < 4
                        && alone
                        && rows.get(1).is_some_and(|next| width(next) >= size)
                    || field.len() > 1 && head.fields.get(1).is_some_and(|next| next.len() == 1)
            })
    } else {
        let among_cells = !alone && rows.len() > 1 && width(&rows[1]) == head.fields.concat().len();
        cells(head).is_err()
            && Decimal::is_like(field)
            && !among_cells
            && !(fits_as_row && field.len() > 2)
    };
    if !is_size {
        return Ok(None);
    }
    let size = whole(field, "the size", MOST_ROWS)?;
    let head = &mut rows[0];
    head.fields[0] = &head.fields[0][field.len()..];
    head.fields.retain(|field| !field.is_empty());
    if head.fields.is_empty() {
        rows.remove(0);
    }
    Ok(Some(size))
}

fn one_line_size<'a>(row: &Row<'a>, count: usize, stated: Option<usize>) -> Reading<'a, usize> {
    let size = stated.unwrap_or(count.isqrt());
    if size * size != count {
        let found = several(count, "cell");
        return refuse(
            row.text,
            match stated {
                Some(_) => format!(
                    "a board of size {size} has {} cells, but there are {found}",
                    size * size
                ),
                None => format!("{found} do not make a square board"),
            },
        );
    }
    // Cells written together are whole rows.
    let is_odd = |field: &&&str| {
        let length = field.chars().filter(|&symbol| symbol != ',').count();
        length > 1 && length % size != 0 && !field.starts_with("1.0") && !field.starts_with("0.0")
    };
    match row.fields.iter().find(is_odd) {
        Some(field) => {
            refuse(field, format!("{} is neither a cell nor a row of {size}", quoted(field)))
        }
        None => Ok(size),
    }
}

fn square_size<'a>(
    text: &'a str,
    rows: &[Row<'a>],
    lines: &[Vec<Cell>],
    stated: Option<usize>,
) -> Reading<'a, usize> {
    let size = stated.unwrap_or_else(|| {
        let is_square = lines.iter().any(|line| line.len() == lines.len());
        if is_square { lines.len() } else { lines[0].len() }
    });
    for (index, (row, line)) in rows.iter().zip(lines).enumerate() {
        if index == size {
            return refuse(row.text, format!("too many rows: a board of size {size} has {size}"));
        }
        if line.len() != size {
            let found = several(line.len(), "cell");
            return refuse(row.text, format!("row {} has {found}, and needs {size}", index + 1));
        }
    }
    if lines.len() < size {
        let found = several(lines.len(), "row");
        return Err(Fault::after(
            text,
            format!("too few rows: the board ends after {found} of {size}"),
        ));
    }
    Ok(size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::assert_refusals;

    /// The cells as `symbols`, with `within` between cells and `between` between rows.
    fn written(board: &Queens, symbols: [&str; 2], within: &str, between: &str) -> String {
        let cell = |row, column| symbols[usize::from(board.blocked.contains(&(row, column)))];
        let row =
            |row| Vec::from_iter((0..board.size).map(|column| cell(row, column))).join(within);
        Vec::from_iter((0..board.size).map(row)).join(between)
    }

    #[test]
    fn every_way_of_writing_a_board_gives_that_board() {
        let mut rng = fastrand::Rng::with_seed(1);
        for size in [2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8, 10, 10, 11, 11] {
            let cells = (0..size * size).map(|at| (at / size, at % size));
            let blocked = cells.filter(|_| rng.u8(..3) == 0).collect();
            let board = Queens { blocked, ..Queens::new(size) };
            let heads =
                ["", "N\n", "N ", "N;;\n\n", "My board 7\nN\n", "Board\n", "N N\n", "n = N\n"];
            for head in heads.map(|head| head.replace('N', &size.to_string())) {
                for symbols in [["1", "0"], [".", "x"], [".", "X"]] {
                    for within in [" ", "", ",", ", ", ";", "\t"] {
                        for between in ["\n", "\n\n", ";;\n", " ", ",\n,,,\n"] {
                            let text = head.clone() + &written(&board, symbols, within, between);
                            assert_eq!(read(&text).ok().as_ref(), Some(&board), "{text:?}");
                        }
                    }
                }
                let text = head + &written(&board, ["1.0", "0.0"], ", ", "\n");
                assert_eq!(read(&text).ok().as_ref(), Some(&board), "{text:?}");
            }
        }
    }

    #[test]
    fn a_drawn_queen_is_placed() {
        for text in [". Q .\nx . .\n. . .", "Q3 board\n1q1\n011\n111", "b = ['.Q.', 'x..', '...']"]
        {
            assert_eq!(read(text).unwrap(), Queens::new(3).place(0, 1).block(1, 0), "{text:?}");
        }
    }

    #[test]
    fn cells_may_be_in_scientific_notation() {
        let board = read("1.000e+00 0.000e+00\n1E+00 1E+00\n").unwrap();
        assert_eq!((board.size, board.blocked), (2, vec![(0, 1)]));
    }

    #[test]
    fn the_smallest_boards_are_read() {
        for (text, blocked) in [("1\n1\n", 0), ("1\n0\n", 1), ("1 0", 1), ("1", 0), ("x", 1)] {
            let board = read(text).unwrap();
            assert_eq!((board.size, board.blocked.len()), (1, blocked), "{text:?}");
        }
    }

    #[test]
    fn a_bad_board_gets_its_line_and_cause() {
        let short_ten = format!("10{}", " 1".repeat(98));
        assert_refusals(
            |text, _| read(text),
            &[
                ("", 1, "there is no board"),
                ("Just a title\n", 1, "there is no board"),
                ("0\n", 1, "ambiguous"),
                ("3\n111\n11\n111\n", 3, "row 2 has 2 cells, and needs 3"),
                ("11\n111\n111\n", 1, "row 1 has 2 cells, and needs 3"),
                ("3\n1111\n11\n111\n", 2, "row 1 has 4 cells"),
                ("3\n111\n111\n", 3, "too few rows"),
                ("n=5\n1111\n1111\n1111\n1111", 2, "row 1 has 4 cells, and needs 5"),
                ("Mine\nSize: 3x3\n11\n11", 3, "needs 3"),
                ("n=3\n2\n11\n11", 1, "the size is 3 here, but 2"),
                ("1,1\n1,,1", 2, "this cell is empty"),
                ("1;\"\";1\n1;1", 1, "this cell is empty"),
                ("3\n", 1, "too few rows"),
                ("2\n11\n11\n11\n", 4, "too many rows"),
                ("2\n1 1\n1 2\n", 3, "`2` is no cell"),
                ("121\n111\n111\n", 1, "`2` is no cell"),
                ("1?1\n111\n111\n", 1, "`?` is no cell"),
                ("2 1\n1 1\n", 1, "`2` is no cell"),
                ("2\n1 0.5\n1 1\n", 2, "`0.5` is no cell"),
                (".\t#\n# .\n", 1, "`#` is no cell"),
                ("3 1 1 1 1", 1, "has 9 cells, but there are 4"),
                ("1 1 1 1 1 1", 1, "do not make a square"),
                ("1111 11 111", 1, "neither a cell nor a row"),
                (&short_ten, 1, "has 100 cells, but there are 98"),
                ("3 4\n1111\n1111\n1111\n", 1, "square"),
                ("-4\n1111\n", 1, "whole number"),
                ("2000000000\n11\n", 1, "past the limit"),
            ],
        );
    }
}
