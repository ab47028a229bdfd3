//! A file's items and expressions.

use super::annotations::Marks;
use super::arguments::Call;
use super::budget::Budget;
use super::counted;
use super::cursor::{Cursor, Number, Parsed};
use super::output::Output;
use super::symbols::Symbols;
use super::symmetry::Fault;
use super::value::{NO_FLOATS, Term, Value};
use super::variables::{OutputArray, Variables};
use super::{FlatZinc, Origin};
use cp_core::Domain;
use std::rc::Rc;

pub(super) struct Parser<'t> {
    pub(super) cursor: Cursor<'t>,
    pub(super) symbols: Symbols<'t>,
    pub(super) variables: Variables<'t>,
    pub(super) outputs: Vec<Shown<'t>>,
    /// What is counted, if not the outputs.
    pub(super) counted: Vec<OutputArray<'t>>,
    origins: Vec<Origin>,
    pub(super) symmetry_fault: Option<Fault>,
    budget: Budget,
    /// Reused, so that an array literal costs one allocation.
    members: Vec<Value>,
}

/// An output variable or array.
pub(super) enum Shown<'t> {
    Single(&'t str, Value),
    Array(OutputArray<'t>),
}

impl<'t> Parser<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self {
            cursor: Cursor::new(text),
            symbols: Symbols::for_text(text),
            variables: Variables::default(),
            outputs: Vec::new(),
            counted: Vec::new(),
            origins: Vec::new(),
            symmetry_fault: None,
            budget: Budget::for_text(text),
            members: Vec::new(),
        }
    }

    pub(super) fn file(mut self) -> Parsed<FlatZinc> {
        if self.cursor.peek() == Some(b'{') {
            let cause = "this looks like FlatZinc JSON: flatten with `--fzn-format fzn` instead";
            return Err(self.cursor.fault(self.cursor.place(), cause));
        }
        let mut arguments = Vec::new();
        while !self.cursor.eat_keyword("solve") {
            if self.cursor.eat_keyword("constraint") {
                self.constraint(&mut arguments)?;
            } else if self.cursor.eat_keyword("predicate") {
                self.predicate()?;
            } else if self.cursor.peek().is_none() {
                return Err(self.cursor.expected("a `solve` item"));
            } else {
                self.declaration()?;
            }
            self.cursor.expect(";")?;
        }
        self.variables.settle();
        let outputs: Vec<_> =
            self.outputs.iter().map(|shown| Output::new(shown, &self.variables)).collect();
        let objective = self.solve(&outputs)?;
        // The specification's own examples leave out the last `;`.
        self.cursor.eat(";");
        if self.cursor.peek().is_some() {
            return Err(self.cursor.expected("the end of the file after the `solve` item"));
        }
        let (cells, unbounded) = (self.cells(), self.variables.unbounded());
        let model = self.variables.model;
        let end = self.cursor.place();
        model.validate().map_err(|error| self.cursor.fault(end, error.to_string()))?;
        Ok(FlatZinc {
            model,
            outputs,
            cells,
            origins: self.origins,
            unbounded,
            objective,
            symmetry_fault: self.symmetry_fault,
        })
    }

    /// A predicate's declaration says nothing that its uses do not, so it is only checked.
    fn predicate(&mut self) -> Parsed<()> {
        self.cursor.name("the predicate's name")?;
        self.cursor.expect("(")?;
        let mut first = true;
        while self.cursor.another(&mut first, ")")? {
            if self.cursor.eat_keyword("array") {
                self.cursor.expect("[")?;
                let mut first = true;
                while self.cursor.another(&mut first, "]")? {
                    self.base_type()?;
                }
                self.cursor.expect_keyword("of")?;
            }
            self.cursor.eat_keyword("var");
            if !self.cursor.eat_keyword("string") {
                self.base_type()?;
            }
            self.cursor.expect(":")?;
            self.cursor.name("the parameter's name")?;
            self.annotations()?;
        }
        Ok(())
    }

    fn constraint(&mut self, arguments: &mut Vec<Value>) -> Parsed<()> {
        let start = self.cursor.place();
        let name = self.cursor.name("a predicate's name")?;
        self.cursor.expect("(")?;
        if counted::PREDICATES.contains(&name) {
            return self.count_over();
        }
        self.variables.settle();
        arguments.clear();
        let mut first = true;
        while self.cursor.another(&mut first, ")")? {
            arguments.push(self.expression()?);
        }
        let Marks { domain_propagation: strong, path, label, .. } = self.annotations()?;
        let first = self.variables.model.constraint_count();
        Call { name, arguments, strong, variables: &mut self.variables, budget: &mut self.budget }
            .post()
            .map_err(|cause| self.cursor.fault(start, cause))?;
        if let Some(path) = path {
            let constraints = first..self.variables.model.constraint_count();
            self.origins.push(Origin {
                path: path.into(),
                name: label.map(Into::into),
                constraints,
            });
            self.variables.forget_equalities();
        }
        Ok(())
    }

    pub(super) fn expression(&mut self) -> Parsed<Value> {
        if !self.cursor.eat("[") {
            let start = self.cursor.place();
            let value = self.basic_expression()?;
            if let Value::Array(members) = &value {
                self.copy(members.len(), start)?;
            }
            return Ok(value);
        }
        let mut first = true;
        while self.cursor.another(&mut first, "]")? {
            let start = self.cursor.place();
            match self.basic_expression()? {
                Value::Array(_) => return Err(self.cursor.fault(start, "arrays cannot nest")),
                member => self.members.push(member),
            }
        }
        Ok(Value::Array(self.members.drain(..).collect()))
    }

    /// Accounts for array members that the text at `place` does not spell out.
    pub(super) fn copy(&mut self, members: usize, place: usize) -> Parsed<()> {
        self.budget.spend(members).map_err(|cause| self.cursor.fault(place, cause))
    }

    /// Anything but an array literal.
    #[inline]
    pub(super) fn basic_expression(&mut self) -> Parsed<Value> {
        if !self.cursor.at_name() {
            return self.literal();
        }
        let start = self.cursor.place();
        let name = self.cursor.name("a value")?;
        let Some(value) = self.named(name, start)? else {
            return Err(self.cursor.fault(start, format!("`{name}` is not declared")));
        };
        if let Value::Set(set) = &value {
            self.copy(set.ranges().count(), start)?;
        }
        Ok(value)
    }

    /// What the name just read stands for, with the index after it that older FlatZinc allows.
    #[inline]
    pub(super) fn named(&mut self, name: &str, start: usize) -> Parsed<Option<Value>> {
        let value = match name {
            "true" => return Ok(Some(Value::Bool(true))),
            "false" => return Ok(Some(Value::Bool(false))),
            _ => self.symbols.get(name),
        };
        let Some(Value::Array(members)) = value.filter(|_| self.cursor.peek() == Some(b'[')) else {
            return Ok(value.cloned());
        };
        self.cursor.expect("[")?;
        let index = self.cursor.int()?;
        self.cursor.expect("]")?;
        let member = usize::try_from(index).ok().and_then(|at| members.get(at.checked_sub(1)?));
        member.cloned().map(Some).ok_or_else(|| {
            let cause = format!("`{name}` has the indices 1..{}, not {index}", members.len());
            self.cursor.fault(start, cause)
        })
    }

    /// A number or a set.
    pub(super) fn literal(&mut self) -> Parsed<Value> {
        if self.cursor.eat("{") {
            let (mut members, mut floats, mut first) = (Vec::new(), false, true);
            while self.cursor.another(&mut first, "}")? {
                match self.cursor.number()? {
                    Number::Int(member) => members.push(member),
                    Number::Float(_) => floats = true,
                }
            }
            return Ok(if floats {
                Value::Float(None)
            } else {
                Value::Set(Rc::new(members.into()))
            });
        }
        if !self.cursor.at_number() {
            return Err(self.cursor.expected("a value"));
        }
        Ok(match self.cursor.number()? {
            Number::Int(lo) if self.cursor.eat("..") => {
                Value::Set(Rc::new(Domain::from(lo..=self.cursor.int()?)))
            }
            Number::Int(value) => Value::Int(value),
            Number::Float(_) if self.cursor.eat("..") => {
                if !self.cursor.eat_keyword("infinity") {
                    self.cursor.number()?;
                }
                Value::Float(None)
            }
            Number::Float(value) => Value::Float(value),
        })
    }

    /// The objective of the solve item.
    pub(super) fn objective(&mut self) -> Parsed<Term> {
        let start = self.cursor.place();
        let value = self.basic_expression()?;
        value.term().ok_or_else(|| {
            let cause = match value {
                Value::Float(_) => NO_FLOATS.to_owned(),
                _ => format!("the objective must be an integer, not {}", value.kind()),
            };
            self.cursor.fault(start, cause)
        })
    }
}
