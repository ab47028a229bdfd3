//! `tallyfd_counted_int` and `tallyfd_counted_bool`, which name the variables that a count is
//! over. In a file that has them, the other outputs are only printed.

use super::cells::Cells;
use super::cursor::Parsed;
use super::declarations::fit;
use super::output::Output;
use super::parser::{Parser, Shown};
use super::value::Value;
use super::variables::OutputArray;
use cp_core::Var;

pub(super) const PREDICATES: [&str; 2] = ["tallyfd_counted_int", "tallyfd_counted_bool"];

impl Parser<'_> {
    /// Reads the arguments: a name, the index sets if it is an array's, and the variables.
    pub(super) fn count_over(&mut self) -> Parsed<()> {
        let start = self.cursor.place();
        let name = match self.cursor.peek() {
            Some(b'"') => self.cursor.string()?,
            _ => return Err(self.cursor.expected("a name in quotes")),
        };
        self.cursor.expect(",")?;
        let index_sets = self.expression()?.index_sets();
        self.cursor.expect(",")?;
        let members = self.expression()?;
        self.cursor.expect(")")?;
        self.annotations()?;
        match (index_sets, members) {
            (Some(index_sets), Value::Array(members))
                if fit(&index_sets, members.len())
                    && members.iter().all(|member| member.term().is_some())
                    && !name.starts_with(|first: char| first.is_ascii_digit())
                    && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
            {
                let array = OutputArray { name, index_sets, members };
                self.variables.name(array.clone());
                self.counted.push(array);
                Ok(())
            }
            _ => Err(self.cursor.fault(start, "expected a name, index sets, and variables to fit")),
        }
    }

    /// The variables and arrays that are counted.
    pub(super) fn cells(&self) -> Vec<Cells> {
        if !self.counted.is_empty() {
            return self.counted.iter().map(|array| self.variables.cells(array)).collect();
        }
        let cells = |shown: &Shown<'_>| match shown {
            Shown::Array(array) => self.variables.cells(array),
            Shown::Single(name, value) => {
                let members = [value.clone()].into();
                self.variables.cells(&OutputArray { name, index_sets: Vec::new(), members })
            }
        };
        self.outputs.iter().map(cells).collect()
    }

    /// The counted variables, the outputs among them first.
    pub(super) fn counted(&self, outputs: &[Output]) -> Vec<Var> {
        let outputs = outputs.iter().flat_map(Output::variables);
        if self.counted.is_empty() {
            return outputs.collect();
        }
        let members = self.counted.iter().flat_map(|array| array.members.iter());
        let counted = members.filter_map(|member| self.variables.var(member.term()?));
        let mut left: foldhash::HashSet<_> = counted.clone().map(Var::id).collect();
        outputs.chain(counted).filter(|var| left.remove(&var.id())).collect()
    }
}
