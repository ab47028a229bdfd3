//! Declarations of parameters and variables.

use super::annotations::Marks;
use super::cursor::Parsed;
use super::parser::{Parser, Shown};
use super::value::{NO_FLOATS, NO_SET_VARIABLES, Term, Value};
use super::variables::OutputArray;
use cp_core::Domain;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// Variables that one array may declare without listing them.
const MAX_UNLISTED: usize = 10_000_000;

pub(super) enum BaseType {
    Bool,
    Int(Domain),
    Float,
    Set,
}

struct Declaration<'t> {
    name: &'t str,
    place: usize,
    is_var: bool,
    base: BaseType,
    marks: Marks<'t>,
}

impl Declaration<'_> {
    fn accepts(&self, value: &Value) -> bool {
        match (&self.base, value) {
            (BaseType::Bool, Value::Bool(_))
            | (BaseType::Int(_) | BaseType::Float, Value::Int(_))
            | (BaseType::Float | BaseType::Set, Value::Float(_))
            | (BaseType::Set, Value::Set(_)) => true,
            (BaseType::Bool, Value::BoolVar(_)) | (BaseType::Int(_), Value::IntVar(_)) => {
                self.is_var
            }
            _ => false,
        }
    }
}

impl<'t> Parser<'t> {
    pub(super) fn declaration(&mut self) -> Parsed<()> {
        let start = self.cursor.place();
        let length = if self.cursor.eat_keyword("array") { Some(self.length()?) } else { None };
        let is_var = self.cursor.eat_keyword("var");
        let base = self.base_type()?;
        match base {
            BaseType::Float if is_var => return Err(self.cursor.fault(start, NO_FLOATS)),
            BaseType::Set if is_var && length != Some(0) => {
                return Err(self.cursor.fault(start, NO_SET_VARIABLES));
            }
            _ => {}
        }
        self.cursor.expect(":")?;
        let place = self.cursor.place();
        let name = self.cursor.name("a name")?;
        let declaration = Declaration { name, place, is_var, base, marks: self.annotations()? };
        let given = if self.cursor.eat("=") {
            Some(self.expression()?)
        } else if is_var {
            None
        } else {
            return Err(self.cursor.expected("`=` and the parameter's value"));
        };
        if self.cursor.peek() != Some(b';') {
            return Err(self.cursor.expected("`;`"));
        }
        let value = match length {
            Some(length) => self.array(declaration, length, given)?,
            None => self.single(declaration, given)?,
        };
        if matches!(name, "true" | "false") || self.symbols.insert(name, value).is_some() {
            return Err(self.cursor.fault(place, format!("the name `{name}` is in use already")));
        }
        Ok(())
    }

    /// Reads `[1..n] of`.
    fn length(&mut self) -> Parsed<usize> {
        self.cursor.expect("[")?;
        let start = self.cursor.place();
        let first = self.cursor.int()?;
        self.cursor.expect("..")?;
        let last = self.cursor.int()?;
        self.cursor.expect("]")?;
        self.cursor.expect_keyword("of")?;
        (usize::try_from(last).ok().filter(|_| first == 1))
            .ok_or_else(|| self.cursor.fault(start, "a FlatZinc array's indices must be 1..n"))
    }

    pub(super) fn base_type(&mut self) -> Parsed<BaseType> {
        if self.cursor.eat_keyword("bool") {
            return Ok(BaseType::Bool);
        }
        let is_set = self.cursor.eat_keyword("set");
        if is_set {
            self.cursor.expect_keyword("of")?;
        }
        let base = if self.cursor.eat_keyword("int") {
            BaseType::Int(Domain::all())
        } else if self.cursor.eat_keyword("float") {
            BaseType::Float
        } else if self.cursor.at_number() || self.cursor.peek() == Some(b'{') {
            match self.literal()? {
                Value::Set(domain) => BaseType::Int(Rc::unwrap_or_clone(domain)),
                Value::Float(_) => BaseType::Float,
                _ => return Err(self.cursor.expected("`..`")),
            }
        } else {
            return Err(self.cursor.expected("a FlatZinc item or type"));
        };
        Ok(if is_set { BaseType::Set } else { base })
    }

    fn single(&mut self, declaration: Declaration<'t>, given: Option<Value>) -> Parsed<Value> {
        let Declaration { name, place, ref marks, .. } = declaration;
        if marks.output_array.is_some() {
            return Err(self.cursor.fault(place, format!("`{name}` is no array to output")));
        }
        let output = marks.output_var && declaration.is_var;
        if let Some(given) = &given {
            self.assign(&declaration, given)?;
            if !output {
                return Ok(given.clone());
            }
        }
        // An output needs a variable of its own, which gives it a name in solutions.
        let Some(term) = given.as_ref().and_then(Value::term) else {
            return Ok(self.variable(name, &declaration.base, None, output));
        };
        self.copy(self.variables.domain(term).ranges().count(), place)?;
        let value = self.variable(name, &declaration.base, Some(term), output);
        if let (Term::Var(_), Some(alias)) = (term, value.term()) {
            self.variables.declare_equal(alias, term);
        }
        Ok(value)
    }

    fn variable(&mut self, name: &'t str, base: &BaseType, like: Option<Term>, out: bool) -> Value {
        let domain = match (like, base) {
            (Some(term), _) => self.variables.domain(term),
            (None, BaseType::Int(domain)) => domain.clone(),
            (None, _) => (0..=1).into(),
        };
        let index = self.variables.declare(name, domain, out);
        let is_boolean = matches!(base, BaseType::Bool);
        let value = if is_boolean { Value::BoolVar(index) } else { Value::IntVar(index) };
        if out {
            self.outputs.push(Shown::Single(name, value.clone()));
        }
        value
    }

    /// Checks a value's type, and keeps it within the declared domain.
    fn assign(&mut self, declaration: &Declaration<'t>, value: &Value) -> Parsed<()> {
        if !declaration.accepts(value) {
            let cause = format!("the type of `{}` cannot hold {}", declaration.name, value.kind());
            return Err(self.cursor.fault(declaration.place, cause));
        }
        if let (BaseType::Int(domain), Some(term)) = (&declaration.base, value.term())
            && (domain.is_bounded() || domain.is_empty())
        {
            self.variables.restrict(term, domain);
        }
        Ok(())
    }

    fn array(
        &mut self,
        declaration: Declaration<'t>,
        length: usize,
        given: Option<Value>,
    ) -> Parsed<Value> {
        let Declaration { name, place, .. } = declaration;
        let refuse = |this: &Self, cause: String| Err(this.cursor.fault(place, cause));
        if let BaseType::Int(domain) = &declaration.base {
            self.copy(length.saturating_mul(domain.ranges().count().saturating_sub(1)), place)?;
        }
        let members = match given {
            Some(Value::Array(members)) if members.len() == length => {
                members.iter().try_for_each(|member| self.assign(&declaration, member))?;
                members
            }
            Some(Value::Array(members)) => {
                let found = members.len();
                return refuse(self, format!("`{name}` should have {length} members, not {found}"));
            }
            Some(other) => {
                return refuse(self, format!("`{name}` must be an array, not {}", other.kind()));
            }
            None if length > MAX_UNLISTED => {
                return refuse(
                    self,
                    format!("`{name}` passes the limit of {MAX_UNLISTED} variables"),
                );
            }
            None => {
                // A variable takes the memory of several copied members.
                self.copy(length * 4, place)?;
                (0..length).map(|_| self.variable("", &declaration.base, None, false)).collect()
            }
        };
        if declaration.marks.output_var {
            return refuse(self, format!("`{name}` is an array, so it needs `output_array`"));
        }
        if let Some(index_sets) = declaration.marks.output_array {
            if !fit(&index_sets, length) {
                let cause = format!("the index sets of `{name}` do not fit its {length} members");
                return refuse(self, cause);
            }
            if members.iter().any(|member| member.term().is_none()) {
                return refuse(
                    self,
                    format!("`{name}` must hold integers or Booleans to be output"),
                );
            }
            let array = OutputArray { name, index_sets, members: members.clone() };
            self.variables.declare_output(array.clone());
            self.outputs.push(Shown::Array(array));
        }
        Ok(Value::Array(members))
    }
}

/// Whether an array with these index sets has this length.
pub(super) fn fit(index_sets: &[RangeInclusive<i64>], length: usize) -> bool {
    let size = |set: &RangeInclusive<i64>| i128::from(*set.end()) - i128::from(*set.start()) + 1;
    index_sets.iter().map(|set| size(set).max(0)).try_fold(1, i128::checked_mul)
        == Some(length as i128)
}
