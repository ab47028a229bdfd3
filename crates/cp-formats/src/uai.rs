//! Markov and Bayesian networks in the format of the UAI inference competitions, and their evidence.
//!
//! Each table becomes a [factor](Model::weight), so the weighted count is the partition function,
//! or the chance of the evidence.

use crate::ReadError;
use cp_core::{Fraction, Model, Var};
use std::str::SplitWhitespace;

/// The longest file that is read.
pub const MAX_BYTES: usize = 256 << 20;
const MOST_VALUES: usize = 1 << 20;
/// The most that the tables hold together, when an entry counts once for each of its variables.
const MOST_CELLS: usize = 100_000_000;

/// A network, with the variables `X0`, `X1` and so on, whose values count from 0.
pub struct Network {
    model: Model,
    /// Each variable, and how many values it has.
    variables: Vec<(Var, usize)>,
}

/// Reads a network.
///
/// ```
/// let mut network = cp_formats::uai::read("BAYES 1 2 1 1 0  2 0.25 0.75")?;
/// network.observe("1 0 1")?;
/// assert_eq!(network.model().weighted_count().unwrap().to_string(), "3/4");
/// # Ok::<(), cp_formats::ReadError>(())
/// ```
pub fn read(text: &str) -> Result<Network, ReadError> {
    let mut words = Words::new(text)?;
    let kind = words.next("MARKOV or BAYES")?;
    if !["MARKOV", "BAYES"].iter().any(|known| known.eq_ignore_ascii_case(kind)) {
        return Err(words.fault("a UAI network begins with MARKOV or BAYES"));
    }
    let mut network = Network { model: Model::new(), variables: Vec::new() };
    for index in 0..words.natural("the number of variables")? {
        let size = words.natural("a variable's number of values")?;
        if !(1..=MOST_VALUES).contains(&size) {
            return Err(words.fault(format!("X{index} must have from 1 to {MOST_VALUES} values")));
        }
        network.variables.push((network.model.var(&format!("X{index}"), 0..size as i64), size));
    }
    let (mut scopes, mut cells) = (Vec::new(), 0_usize);
    for _ in 0..words.natural("the number of tables")? {
        let scope = network.scope(&mut words)?;
        cells = cells.saturating_add(network.entries(&scope).saturating_mul(scope.len()));
        if cells > MOST_CELLS {
            return Err(words.fault(format!(
                "the tables' entries, times their variables, pass the limit of {MOST_CELLS}"
            )));
        }
        scopes.push(scope);
    }
    for (number, scope) in (1..).zip(&scopes) {
        network.table(number, scope, &mut words)?;
    }
    words.end(|| format!("there is more after the last of the {} tables", scopes.len()))?;
    Ok(network)
}

impl Network {
    /// Its variables and factors, and what has been observed.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The same, to add to.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// Fixes the variables that an evidence file lists: their number, then each with its value.
    /// Older files have the number of samples first, which must be 1.
    pub fn observe(&mut self, evidence: &str) -> Result<(), ReadError> {
        let mut words = Words::new(evidence)?;
        let mut count = words.natural("the number of observed variables")?;
        if count == 1 && words.rest.clone().count() % 2 == 1 {
            count = words.natural("the number of observed variables")?;
        }
        let mut seen = vec![None; self.variables.len()];
        for _ in 0..count {
            let index = self.variable(&mut words)?;
            let (value, size) = (words.natural("an observed value")?, self.variables[index].1);
            if value >= size {
                return Err(words.fault(format!("X{index} has the values 0 to {}", size - 1)));
            }
            if let Some(other) = seen[index].replace(value).filter(|&other| other != value) {
                return Err(words.fault(format!("X{index} was already observed as {other}")));
            }
        }
        words.end(|| format!("there is more after the {count} observations: give one sample"))?;
        for (&(var, _), value) in self.variables.iter().zip(seen) {
            self.model.post_all(value.map(|value| var.eq(value as i64)));
        }
        Ok(())
    }

    fn variable(&self, words: &mut Words) -> Result<usize, ReadError> {
        let (index, len) = (words.natural("a variable's index")?, self.variables.len());
        if index >= len {
            let cause = format!("there is no variable {index}: the network's {len} count from 0");
            return Err(words.fault(cause));
        }
        Ok(index)
    }

    fn scope(&self, words: &mut Words) -> Result<Vec<usize>, ReadError> {
        let (mut scope, mut seen) = (Vec::new(), foldhash::HashSet::default());
        for _ in 0..words.natural("a table's number of variables")? {
            let index = self.variable(words)?;
            if !seen.insert(index) {
                return Err(words.fault(format!("this table has the variable {index} twice")));
            }
            scope.push(index);
        }
        Ok(scope)
    }

    fn entries(&self, scope: &[usize]) -> usize {
        scope.iter().map(|&index| self.variables[index].1).fold(1, usize::saturating_mul)
    }

    fn table(
        &mut self,
        number: usize,
        scope: &[usize],
        words: &mut Words,
    ) -> Result<(), ReadError> {
        let entries = self.entries(scope);
        if words.natural("a table's number of entries")? != entries {
            return Err(words.fault(format!(
                "table {number} must have {entries} entries, one for each choice of its variables"
            )));
        }
        let (mut rows, mut values) = (Vec::new(), vec![0; scope.len()]);
        for _ in 0..entries {
            rows.push((values.clone(), words.weight()?));
            // The last variable is the least significant.
            for (value, &index) in values.iter_mut().zip(scope).rev() {
                *value = (*value + 1) % self.variables[index].1 as i64;
                if *value > 0 {
                    break;
                }
            }
        }
        self.model.weight(scope.iter().map(|&index| self.variables[index].0), rows);
        Ok(())
    }
}

/// A line break is a space like any other.
struct Words<'t> {
    text: &'t str,
    rest: SplitWhitespace<'t>,
    /// The offset of the last word.
    at: usize,
}

impl<'t> Words<'t> {
    fn new(text: &'t str) -> Result<Self, ReadError> {
        if text.len() > MAX_BYTES {
            let cause = format!("the text is longer than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(ReadError::new(1, 1, cause));
        }
        Ok(Self { text, rest: text.split_whitespace(), at: 0 })
    }

    fn fault(&self, cause: impl Into<String>) -> ReadError {
        ReadError::at(self.text, self.at, cause)
    }

    fn next(&mut self, wanted: &str) -> Result<&'t str, ReadError> {
        let Some(word) = self.rest.next() else {
            self.at = self.text.trim_end().len();
            return Err(self.fault(format!("expected {wanted}, but the file ends")));
        };
        self.at = word.as_ptr().addr() - self.text.as_ptr().addr();
        Ok(word)
    }

    fn natural(&mut self, wanted: &str) -> Result<usize, ReadError> {
        let word = self.next(wanted)?;
        word.parse().map_err(|_| match word.bytes().all(|byte| byte.is_ascii_digit()) {
            true => self.fault(format!("this is too large for {wanted}")),
            false => self.fault(format!("expected {wanted}, in digits alone")),
        })
    }

    fn weight(&mut self) -> Result<Fraction, ReadError> {
        match self.next("a table's entry")?.parse::<Fraction>() {
            Ok(weight) if weight.is_negative() => {
                Err(self.fault("an entry is negative: tables hold weights, not their logarithms"))
            }
            Ok(weight) => Ok(weight),
            Err(error) => Err(self.fault(error.to_string())),
        }
    }

    fn end(&mut self, cause: impl Fn() -> String) -> Result<(), ReadError> {
        if self.next("").is_ok() { Err(self.fault(cause())) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its second table lists X2 before X0, and its third is a constant.
    const NETWORK: &str = "MARKOV\n3\n2 1 3\n3\n1 0\n2 2 0\n0\n\n2 .5 2e0\n6 1 2 3 0 5 6\n1 0.1\n";

    fn total(evidence: &str) -> Result<String, String> {
        let mut network = read(NETWORK).unwrap();
        network.observe(evidence).map_err(|error| error.to_string())?;
        Ok(network.model().weighted_count().unwrap().to_string())
    }

    #[test]
    fn the_first_variable_of_a_table_is_the_most_significant() {
        assert_eq!(total("0").unwrap(), "41/20");
        assert_eq!(total("2 0 1 2 0").unwrap(), "2/5");
        assert_eq!(total("2 0 0 2 1").unwrap(), "3/20");
        assert_eq!(total("2 0 1 2 1").unwrap(), "0");
    }

    #[test]
    fn evidence_may_begin_with_its_one_sample() {
        assert_eq!(total("1\n0\n"), total("0"));
        assert_eq!(total("1\n1 2 2\n"), total("1 2 2"));
        assert_eq!(total("1\n2 0 1 2 0\n").unwrap(), "2/5");
    }

    #[test]
    fn faults_have_a_place_and_a_cause() {
        for (text, message) in [
            ("", "column 1: expected MARKOV or BAYES, but the file ends"),
            ("2 0 1", "column 1: a UAI network begins with"),
            ("BAYES 1 0", "column 9: X0 must have from 1 to"),
            ("BAYES 99999999999999999999", "column 7: this is too large"),
            ("BAYES 1 2.0", "column 9: expected a variable's number of values"),
            ("BAYES 1 2 1 1 1", "column 15: there is no variable 1"),
            ("BAYES 1 2 1 2 0 0", "column 17: this table has the variable 0 twice"),
            ("BAYES 2 99999 99999 1 2 0 1", "column 27: the tables' entries"),
            ("BAYES 1 2 1 1 0 3 1 1 1", "column 17: table 1 must have 2 entries"),
            ("BAYES 1 2 1 1 0 2 1\n", "column 20: expected a table's entry, but the file ends"),
            ("BAYES 1 2 1 1 0 2 1 -1", "column 21: an entry is negative"),
            ("BAYES 1 2 1 1 0 2 1 0,5", "column 21: "),
            ("BAYES 1 2 1 1 0 2 1 1 1", "column 23: there is more after"),
        ] {
            let error = read(text).err().expect(text).to_string();
            assert!(error.contains(message), "{text}: {error}");
        }
        for (evidence, message) in [
            ("", "expected the number of observed variables"),
            ("2 0 1 2", "expected an observed value"),
            ("1 3 0", "column 3: there is no variable 3"),
            ("1 2 3", "column 5: X2 has the values 0 to 2"),
            ("2 0 1 0 0", "X0 was already observed as 1"),
            ("1 0 1 2 0", "column 7: there is more after"),
        ] {
            assert!(total(evidence).unwrap_err().contains(message), "{evidence}");
        }
    }
}
