//! Draws a solution of any model.

use super::canvas::{Canvas, Point, shortened};
use super::planes::planes;
use super::table::{Cell, Table};
use super::{Names, TooLarge, board, layout, network};
use cp_core::{Binding, Domain, Expr, List, Model, Solution, Var};
use cp_models::{Board, Picture};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Past this many values, a chart has columns only for those that the solution takes.
const MOST_DECLARED_VALUES: usize = 40;
const BOARD_SIZES: std::ops::RangeInclusive<usize> = 3..=2_000;
const LONGEST_CAPTION: usize = 80;
const UNKNOWN: &str = "this version cannot draw that kind of picture";

/// One solution, ready to be drawn as [text](Drawing::text) or as [SVG](super::svg).
#[derive(Debug, Clone)]
pub struct Drawing {
    /// From the top down, each with its name.
    parts: Vec<(String, Part)>,
    /// The values that no part shows, as in `Total = 7`.
    captions: Vec<String>,
}

#[derive(Debug, Clone)]
enum Part {
    Picture(Picture),
    Table(Table),
}

/// A built-in model's own picture, from [`Instance::picture`](cp_models::Instance::picture).
impl From<Picture> for Drawing {
    fn from(picture: Picture) -> Self {
        Self { parts: vec![(String::new(), Part::Picture(picture))], captions: Vec::new() }
    }
}

impl Drawing {
    /// Draws each two-dimensional array as a grid, and each list of N variables over N values as a
    /// board of queens. A model that has neither is drawn as its variables against their values.
    ///
    /// # Panics
    /// If the solution is of another model.
    pub fn of(model: &Model, solution: &Solution) -> Result<Self, TooLarge> {
        Self::with_names(model, solution, &Names::default())
    }

    /// As [`Drawing::of`], with names for some of the values.
    pub fn with_names(model: &Model, solution: &Solution, names: &Names) -> Result<Self, TooLarge> {
        let value = |member: &Expr| match member.as_var() {
            Some(var) => solution[var],
            None => member.as_int().unwrap_or_default(),
        };
        let counted: HashSet<_> = model.counted().into_iter().map(Var::id).collect();
        let (mut parts, mut drawn, mut shown) = (Vec::new(), HashSet::new(), HashSet::new());
        for plane in planes(model, |var| counted.contains(&var.id())) {
            let is_boolean = plane.cells.iter().all(|cell| matches!(value(cell), 0 | 1));
            let cell = |member: &Expr| match (value(member), names.of(&plane.array)) {
                (value, Some(naming)) => Cell::Value(naming.text(value)),
                (1, None) if is_boolean => Cell::One,
                (value, None) => Cell::Value(value.to_string()),
            };
            drawn.extend(plane.vars().map(Var::id));
            let table = plane.table(String::new(), plane.cells.iter().map(cell));
            parts.push((plane.name, Part::Table(table)));
        }

        let printed: HashSet<_> = solution.bindings().map(|binding| binding.0).collect();
        let lists: Vec<_> = model.lists().filter(|list| printed.contains(list.name)).collect();
        for list in &lists {
            let ids: Vec<_> = list.members.iter().filter_map(Expr::as_var).map(Var::id).collect();
            let is_repeat = !ids.is_empty() && ids.iter().all(|id| drawn.contains(id));
            if list.index_sets.len() > 1 || is_repeat {
                shown.insert(list.name);
            } else if names.of(list.name).is_none()
                && let Some(board) = as_board(model, list, value)
            {
                drawn.extend(ids);
                shown.insert(list.name);
                parts.push((list.name.to_owned(), Part::Picture(Picture::Board(board))));
            }
        }
        let bindings = solution.bindings().filter(|(name, _)| !name.starts_with('_'));
        let rest = bindings.filter(|(name, _)| !shown.contains(name));
        if parts.is_empty() {
            let rows = chart_rows(model, &lists, rest.map(|binding| binding.0));
            if rows.is_empty() {
                return Ok(Self { parts, captions: vec![solution.to_string()] });
            }
            let chart = Part::Table(chart(model, &rows, names, value)?);
            return Ok(Self { parts: vec![(String::new(), chart)], captions: Vec::new() });
        }
        if let [(only, _)] = &mut parts[..] {
            only.clear();
        }
        Ok(Self {
            parts,
            captions: rest.map(|(name, value)| caption(name, &value, names)).collect(),
        })
    }

    /// For the terminal.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (name, part) in &self.parts {
            if !name.is_empty() {
                text.extend([name, "\n"]);
            }
            text += &match part {
                Part::Picture(Picture::Board(board)) => board::text(board),
                Part::Picture(Picture::Network(network)) => network::text(network),
                Part::Picture(_) => format!("{UNKNOWN}\n"),
                Part::Table(table) => table.text(),
            };
        }
        self.captions.iter().for_each(|caption| text.extend([caption, "\n"]));
        text
    }

    pub(super) fn has_board(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.1, Part::Picture(Picture::Board(_))))
    }

    /// The solutions of one instance share their graph, so `places` keeps its layout.
    pub(super) fn panel(&self, places: &mut Option<Vec<Point>>) -> Canvas {
        let mut panels = Vec::new();
        for (name, part) in &self.parts {
            let panel = match part {
                Part::Picture(Picture::Board(board)) => board::panel(board),
                Part::Picture(Picture::Network(network)) => {
                    network::panel(network, places.get_or_insert_with(|| layout::place(network)))
                }
                Part::Picture(_) => Canvas::note(UNKNOWN),
                Part::Table(table) => table.panel(1.0),
            };
            panels.push(panel.titled(name));
        }
        let captions =
            self.captions.iter().map(|caption| Canvas::note(&shortened(caption, LONGEST_CAPTION)));
        let parts = if panels.len() > 1 { vec![Canvas::tiled(&panels)] } else { panels };
        Canvas::stacked(parts.into_iter().chain(captions).collect())
    }
}

fn caption(name: &str, binding: &Binding, names: &Names) -> String {
    match (binding, names.of(name)) {
        (&Binding::Int(value), Some(naming)) => format!("{name} = {}", naming.text(value)),
        (Binding::List(values), Some(naming)) => {
            let values: Vec<_> = values.iter().map(|&value| naming.text(value)).collect();
            format!("{name} = [{}]", values.join(", "))
        }
        _ => format!("{name} = {binding}"),
    }
}

/// Every value that one of the members was declared with.
fn declared<'e>(model: &Model, members: impl Iterator<Item = &'e Expr>) -> Domain {
    let ranges = members.flat_map(|member| match member.as_var() {
        Some(var) => model.domain(var).into_iter().flat_map(Domain::ranges).collect(),
        None => Vec::from_iter(member.as_int().map(|value| value..=value)),
    });
    Domain::from_ranges(ranges)
}

/// A queen in each row, if the list is as long as its values are many, counted from 0 or 1.
fn as_board(model: &Model, list: &List, value: impl Fn(&Expr) -> i64) -> Option<Board> {
    let (size, values) = (list.members.len(), declared(model, list.members.iter()));
    let first = values.min().filter(|first| matches!(first, 0 | 1))?;
    if !BOARD_SIZES.contains(&size) || values.max() != Some(first + size as i64 - 1) {
        return None;
    }
    let queens = list.members.iter().map(|member| (value(member) - first) as usize).enumerate();
    let mut board = Board::default();
    (board.size, board.layers) = (size, vec![queens.collect()]);
    Some(board)
}

/// The variables with these names, and the members of the lists with them, each once.
fn chart_rows<'n>(
    model: &Model,
    lists: &[List],
    names: impl Iterator<Item = &'n str>,
) -> Vec<(String, Expr)> {
    let lists: HashMap<_, _> = lists.iter().map(|list| (list.name, list)).collect();
    let vars: HashMap<_, _> = model.variables().map(|var| (model.var_text(var), var)).collect();
    let mut rows = Vec::new();
    for name in names {
        let Some(list) = lists.get(name) else {
            rows.extend(vars.get(name).map(|&var| (name.to_owned(), var.into())));
            continue;
        };
        // Each place in a list has a row, even if it repeats a variable.
        let mut used = HashSet::new();
        for (index, member) in list.index_sets.iter().cloned().flatten().zip(&list.members) {
            let own = member.as_var().and_then(|var| model.name(var));
            let own = own.filter(|own| used.insert(*own));
            rows.push((
                own.map_or_else(|| format!("{name}[{index}]"), String::from),
                member.clone(),
            ));
        }
    }
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(row.0.clone()));
    rows
}

/// A row for each variable, with a mark under its value.
fn chart(
    model: &Model,
    rows: &[(String, Expr)],
    names: &Names,
    value: impl Fn(&Expr) -> i64,
) -> Result<Table, TooLarge> {
    let domain = declared(model, rows.iter().map(|row| &row.1));
    let values: BTreeSet<_> =
        if domain.is_bounded() && domain.values().nth(MOST_DECLARED_VALUES).is_none() {
            domain.values().collect()
        } else {
            rows.iter().map(|row| value(&row.1)).collect()
        };
    let labels = rows.iter().map(|row| row.0.clone()).collect();
    Table::against_values(labels, &values, names, |row, column| {
        if value(&rows[row].1) == column { Cell::Mark } else { Cell::Never }
    })
}
