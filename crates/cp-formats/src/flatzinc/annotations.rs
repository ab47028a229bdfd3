//! Annotations. Those that mean nothing here are checked and dropped.

use super::cursor::Parsed;
use super::parser::Parser;
use super::value::Value;
use std::ops::RangeInclusive;

const MAX_DEPTH: usize = 100;

/// What the annotations of a declaration or a constraint ask for.
#[derive(Default)]
pub(super) struct Marks<'t> {
    pub(super) output_var: bool,
    pub(super) output_array: Option<Vec<RangeInclusive<i64>>>,
    pub(super) domain_propagation: bool,
    /// Where in the MiniZinc model it comes from.
    pub(super) path: Option<&'t str>,
    /// The name that the model gives it. An expression's is nearer than its constraint's.
    pub(super) label: Option<&'t str>,
}

/// An annotation of the solve item, or an argument of one.
pub(super) enum Annotation<'t> {
    Call(&'t str, Vec<Annotation<'t>>),
    List(Vec<Annotation<'t>>),
    /// A variable may be called `smallest`, so a name keeps both meanings.
    Name(&'t str, Option<Value>),
    Literal(Value),
    Text(&'t str),
}

impl Annotation<'_> {
    pub(super) fn value(&self) -> Option<&Value> {
        match self {
            Self::Name(_, value) => value.as_ref(),
            Self::Literal(value) => Some(value),
            Self::Call(..) | Self::List(_) | Self::Text(_) => None,
        }
    }
}

impl<'t> Parser<'t> {
    #[inline]
    pub(super) fn annotations(&mut self) -> Parsed<Marks<'t>> {
        let mut marks = Marks::default();
        while self.cursor.eat("::") {
            if self.cursor.peek() == Some(b'"') {
                self.cursor.string()?;
                continue;
            }
            match self.cursor.name("an annotation")? {
                "output_var" => marks.output_var = true,
                "output_array" => marks.output_array = Some(self.index_sets()?),
                "domain" | "domain_propagation" => marks.domain_propagation = true,
                "mzn_path" => marks.path = self.string_argument()?,
                "mzn_expression_name" => marks.label = self.string_argument()?,
                "mzn_constraint_name" => marks.label = marks.label.or(self.string_argument()?),
                _ if self.cursor.eat("(") => drop(self.annotation_list(")", 1, false)?),
                _ => {}
            }
        }
        Ok(marks)
    }

    /// Reads any arguments, and gives the first if it is a string.
    fn string_argument(&mut self) -> Parsed<Option<&'t str>> {
        if !self.cursor.eat("(") {
            return Ok(None);
        }
        match self.annotation_list(")", 1, true)?.first() {
            Some(&Annotation::Text(text)) => Ok(Some(text)),
            _ => Ok(None),
        }
    }

    fn index_sets(&mut self) -> Parsed<Vec<RangeInclusive<i64>>> {
        self.cursor.expect("(")?;
        let start = self.cursor.place();
        let sets = self.expression()?.index_sets().filter(|sets| !sets.is_empty());
        self.cursor.expect(")")?;
        sets.ok_or_else(|| self.cursor.fault(start, "output_array takes a list of index ranges"))
    }

    /// Reads one annotation or argument. Unless `keep` is set, it builds nothing.
    pub(super) fn annotation(&mut self, depth: usize, keep: bool) -> Parsed<Annotation<'t>> {
        let start = self.cursor.place();
        if depth > MAX_DEPTH {
            let cause = format!("annotations may nest at most {MAX_DEPTH} levels deep");
            return Err(self.cursor.fault(start, cause));
        }
        if self.cursor.at_name() {
            let name = self.cursor.name("an annotation")?;
            if self.cursor.eat("(") {
                return Ok(Annotation::Call(name, self.annotation_list(")", depth + 1, keep)?));
            }
            let look_up = keep || self.cursor.peek() == Some(b'[');
            let value = if look_up { self.named(name, start)? } else { None };
            if let Some(Value::Array(members)) = &value {
                self.copy(members.len(), start)?;
            }
            return Ok(Annotation::Name(name, value));
        }
        if self.cursor.eat("[") {
            return Ok(Annotation::List(self.annotation_list("]", depth + 1, keep)?));
        }
        if self.cursor.peek() == Some(b'"') {
            return self.cursor.string().map(Annotation::Text);
        }
        Ok(Annotation::Literal(self.literal()?))
    }

    fn annotation_list(
        &mut self,
        close: &str,
        depth: usize,
        keep: bool,
    ) -> Parsed<Vec<Annotation<'t>>> {
        let (mut list, mut first) = (Vec::new(), true);
        while self.cursor.another(&mut first, close)? {
            let member = self.annotation(depth, keep)?;
            if keep {
                list.push(member);
            }
        }
        Ok(list)
    }
}
