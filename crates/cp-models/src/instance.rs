//! A built model, with what is needed to present its solutions.

use crate::{Board, Error, Picture};
use cp_core::{Model, Outlook, Solution, Solver, Tree, TreeNode, TreeOptions};
use std::fmt;

type Details = Vec<(&'static str, Value)>;
type View<T> = Box<dyn Fn(&Solution) -> T + Send + Sync>;
type Guide = Box<dyn Fn(&[Option<i64>]) -> Outlook + Send + Sync>;
type Wording = Box<dyn Fn(&mut TreeNode) + Send + Sync>;

/// The instance's model, or else one that holds the mistake.
pub(crate) fn model_of(instance: Result<Instance, Error>) -> Model {
    instance.map(|instance| instance.model).unwrap_or_else(|mistake| {
        let mut model = Model::new();
        model.refuse(mistake.to_string());
        model
    })
}

/// One model that a [`Recipe`](crate::Recipe) built.
pub struct Instance {
    model: Model,
    size: Option<usize>,
    warnings: Vec<String>,
    /// The objective is the true one times ten to this power.
    decimals: u32,
    details: Option<View<Details>>,
    picture: Option<View<Picture>>,
    board: Option<Board>,
    guide: Option<Guide>,
    wording: Option<Wording>,
}

impl From<Model> for Instance {
    fn from(model: Model) -> Self {
        Self::new(model)
    }
}

impl Instance {
    pub(crate) fn new(model: Model) -> Self {
        Self {
            model,
            size: None,
            warnings: Vec::new(),
            decimals: 0,
            details: None,
            picture: None,
            board: None,
            guide: None,
            wording: None,
        }
    }

    /// Sets its [warnings](Self::warnings).
    pub fn with_warnings(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    pub(crate) fn with_decimals(self, decimals: u32) -> Self {
        Self { decimals, ..self }
    }

    /// Sets the [details](Self::details) that are printed after each solution.
    pub fn with_details(
        self,
        details: impl Fn(&Solution) -> Details + Send + Sync + 'static,
    ) -> Self {
        Self { details: Some(Box::new(details)), ..self }
    }

    /// Sets its [picture](Self::picture), in place of the one that any model has.
    pub fn with_picture(
        self,
        picture: impl Fn(&Solution) -> Picture + Send + Sync + 'static,
    ) -> Self {
        Self { picture: Some(Box::new(picture)), ..self }
    }

    pub(crate) fn with_board(self, board: Board) -> Self {
        Self { board: Some(board), ..self }
    }

    /// Shapes the tree as a textbook does. The guide is given each variable's value, if fixed.
    pub fn with_guide(
        self,
        guide: impl Fn(&[Option<i64>]) -> Outlook + Send + Sync + 'static,
    ) -> Self {
        Self { guide: Some(Box::new(guide)), ..self }
    }

    /// Puts each node of the tree in the problem's own words.
    pub(crate) fn with_wording(
        self,
        wording: impl Fn(&mut TreeNode) + Send + Sync + 'static,
    ) -> Self {
        Self { wording: Some(Box::new(wording)), ..self }
    }

    /// The variables and constraints.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The model, to post further constraints on.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// Which size of a range this is. `None` outside a range.
    pub fn size(&self) -> Option<usize> {
        self.size
    }

    /// What was odd about the input, and what was done about it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A solution of [`Self::model`] in the problem's own terms, such as the order of a tour.
    pub fn details(&self, solution: &Solution) -> Vec<(&'static str, Value)> {
        self.details.as_ref().map_or_else(Vec::new, |details| details(solution))
    }

    /// A value of the model's objective in the input's units, whose decimals the model scales away.
    pub fn objective(&self, value: i64) -> Value {
        Value::scaled(value, self.decimals)
    }

    /// [`Solver::tree`] as a textbook draws it for this problem: a tour grows as a path, a knapsack
    /// shows its weight, and vertices go by their names. The solver must be of [`Self::model`].
    pub fn tree(&self, solver: &Solver<'_>, options: TreeOptions) -> cp_core::Result<Tree> {
        let mut tree =
            solver.guided_tree(options, self.guide.as_deref().map(|guide| guide as _))?;
        self.wording.iter().for_each(|wording| tree.nodes.iter_mut().for_each(wording));
        Ok(tree)
    }

    /// For queens, the board with an empty layer for each colour.
    pub fn board(&self) -> Option<&Board> {
        self.board.as_ref()
    }

    /// Whether [`Self::picture`] gives any.
    pub fn has_pictures(&self) -> bool {
        self.picture.is_some()
    }

    /// What to draw for a solution of [`Self::model`].
    pub fn picture(&self, solution: &Solution) -> Option<Picture> {
        self.picture.as_ref().map(|picture| picture(solution))
    }
}

/// The instances that a request asks for: one, or one for each size of a range, built in turn.
pub struct Instances {
    rest: Box<dyn Iterator<Item = Instance> + Send>,
    is_range: bool,
}

impl Instances {
    /// Just this [`Instance`] or [`Model`].
    pub fn one(instance: impl Into<Instance>) -> Self {
        Self { rest: Box::new(std::iter::once(instance.into())), is_range: false }
    }

    pub(crate) fn range(
        sizes: std::ops::RangeInclusive<usize>,
        build: impl Fn(usize) -> Instance + Send + 'static,
    ) -> Self {
        let rest = sizes.map(move |size| Instance { size: Some(size), ..build(size) });
        Self { rest: Box::new(rest), is_range: true }
    }

    /// Whether a range of sizes was asked for, even a range of one.
    pub fn is_range(&self) -> bool {
        self.is_range
    }
}

impl Iterator for Instances {
    type Item = Instance;

    fn next(&mut self) -> Option<Instance> {
        self.rest.next()
    }
}

/// Something to report about a solution. It prints as a Prolog term.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// A whole number.
    Integer(i64),
    /// An exact decimal fraction, such as `-0.25`.
    Decimal(String),
    /// A name from the input.
    Name(String),
    /// A sequence.
    List(Vec<Value>),
}

impl Value {
    /// `value` divided by ten to the power `decimals`.
    pub(crate) fn scaled(mut value: i64, mut decimals: u32) -> Self {
        while decimals > 0 && value % 10 == 0 {
            (value, decimals) = (value / 10, decimals - 1);
        }
        if decimals == 0 {
            return Self::Integer(value);
        }
        let digits = format!("{:0>1$}", value.unsigned_abs(), decimals as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - decimals as usize);
        Self::Decimal(format!("{}{whole}.{fraction}", if value < 0 { "-" } else { "" }))
    }

    /// A name from a file, which may be a number.
    pub(crate) fn named(name: &str) -> Self {
        let number = name.parse().ok().filter(|number: &i64| number.to_string() == name);
        number.map_or_else(|| Self::Name(name.into()), Self::Integer)
    }

    /// A place in a list, which users count from 1.
    pub(crate) fn position(index: usize) -> Self {
        Self::Integer(index as i64 + 1)
    }

    /// The text to draw, which unlike a Prolog atom needs no quotes.
    pub(crate) fn label(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(out, "{value}"),
            Self::Decimal(digits) => out.write_str(digits),
            Self::Name(name) => {
                out.write_str("'")?;
                name.chars().try_for_each(|c| match c {
                    '\'' | '\\' => write!(out, "\\{c}"),
                    _ if c.is_control() => write!(out, "\\x{:x}\\", u32::from(c)),
                    _ => write!(out, "{c}"),
                })?;
                out.write_str("'")
            }
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(out, "[{}]", items.join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaled_values_print_exactly() {
        let cases = [(1250, 2, "12.5"), (-5, 3, "-0.005"), (1200, 2, "12"), (0, 4, "0")];
        for (value, decimals, text) in cases {
            assert_eq!(Value::scaled(value, decimals).to_string(), text);
        }
    }

    #[test]
    fn names_print_as_quoted_atoms() {
        let names = ["Bonn", "O'Hare\\\x1b"].map(|name| Value::Name(name.into()));
        assert_eq!(Value::List(names.into()).to_string(), r"['Bonn', 'O\'Hare\\\x1b\']");
    }
}
