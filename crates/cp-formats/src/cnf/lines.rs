//! The lines of a CNF file, sorted by what they say.

use super::{Kind, MAX_VARIABLES};
use crate::ReadError;

/// Every `&str` is a part of `text`, which gives a fault its place.
#[derive(Default)]
pub(super) struct Formula<'t> {
    text: &'t str,
    pub(super) variables: usize,
    /// The clauses, each ending in 0.
    pub(super) literals: Vec<i32>,
    pub(super) kind: Option<Kind>,
    pub(super) names: Vec<(usize, &'t str)>,
    /// What follows each `c p show`, `c ind` and `c p weight`. They may precede the header.
    pub(super) shown: Vec<&'t str>,
    pub(super) independent: Vec<&'t str>,
    pub(super) weights: Vec<&'t str>,
    pub(super) warnings: Vec<String>,
}

/// The first word, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    (word, rest.trim_start())
}

pub(super) fn parse(text: &str) -> Result<Formula<'_>, ReadError> {
    let mut formula = Formula { text, ..Formula::default() };
    let (mut announced, mut clauses) = (None, 0);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    while let Some(line) = lines.next() {
        match (line.as_bytes()[0], announced) {
            (b'c', _) => formula.comment(line)?,
            (b'p', None) => announced = Some(formula.header(line)?),
            (b'p', Some(_)) => return Err(formula.fault(line, "there is a second `p` line")),
            (b'w', _) => {
                let cause = "Cachet's `w` lines are not read, since they give other defaults: \
                             write `c p weight LITERAL WEIGHT 0`";
                return Err(formula.fault(line, cause));
            }
            (b'x', Some(_)) => return Err(formula.fault(line, "XOR clauses are not read")),
            (_, None) => {
                return Err(formula.fault(line, "expected the header, `p cnf VARIABLES CLAUSES`"));
            }
            // SATLIB's files end in `%` and `0`.
            (b'%', _) if line == "%" => {
                if let Some(more) = lines.find(|&line| line != "0") {
                    return Err(formula.fault(more, "there is more after the closing `%`"));
                }
            }
            (_, Some(announced)) => {
                for word in line.split_whitespace() {
                    let literal = formula.literal(word)?;
                    if clauses == announced {
                        let cause = format!("there are more clauses than the header's {announced}");
                        return Err(formula.fault(word, cause));
                    }
                    formula.literals.push(literal);
                    clauses += usize::from(literal == 0);
                }
            }
        }
    }
    let cause = match announced {
        None => "there is no header, `p cnf VARIABLES CLAUSES`".into(),
        Some(_) if formula.literals.last().is_some_and(|&literal| literal != 0) => {
            "the last clause does not end in 0: is the file cut short?".into()
        }
        Some(announced) if clauses < announced => format!(
            "the header announces {announced} clauses, but there are {clauses}: is the file cut \
             short, or is a 0 missing?"
        ),
        Some(_) => return Ok(formula),
    };
    Err(ReadError::at(text, text.trim_end().len(), cause))
}

impl<'t> Formula<'t> {
    pub(super) fn fault(&self, part: &str, cause: impl Into<String>) -> ReadError {
        ReadError::at(self.text, part.as_ptr().addr() - self.text.as_ptr().addr(), cause)
    }

    /// Notes the number of variables, and gives that of the clauses.
    fn header(&mut self, line: &str) -> Result<usize, ReadError> {
        let words: Vec<_> = line.split_whitespace().collect();
        // A third number, of the shown variables, only repeats what their lines say.
        let (["p", "cnf", variables, clauses] | ["p", "cnf", variables, clauses, _]) = words[..]
        else {
            return Err(self.fault(line, "expected the header, `p cnf VARIABLES CLAUSES`"));
        };
        let number = |word: &str| {
            let cause = "expected a number of variables or clauses";
            word.parse::<usize>().map_err(|_| self.fault(word, cause))
        };
        words.get(4).copied().map(number).transpose()?;
        let (count, clauses) = (number(variables)?, number(clauses)?);
        if count > MAX_VARIABLES {
            return Err(self.fault(variables, "the limit is 10,000,000 variables"));
        }
        self.variables = count;
        Ok(clauses)
    }

    fn comment(&mut self, line: &'t str) -> Result<(), ReadError> {
        let ("c", rest) = split_word(line) else { return Ok(()) };
        let (first, rest) = split_word(rest);
        match (first, split_word(rest)) {
            ("p", ("show", numbers)) => self.shown.push(numbers),
            ("p", ("weight", weight)) => self.weights.push(weight),
            // A header that was commented out, and Ganak's hint, change no count.
            ("p", ("cnf" | "optshow", _)) => {}
            ("p", (word, _)) => return Err(self.fault(word, "expected `show` or `weight`")),
            ("ind", (word, _)) if !word.starts_with(char::is_alphabetic) => {
                self.independent.push(rest);
            }
            ("t", (name, "")) if name.ends_with("mc") => {
                let kind = Kind { projected: name.contains('p'), weighted: name.contains('w') };
                if kind.name() != name {
                    return Err(self.fault(name, "the types are mc, wmc, pmc and pwmc"));
                }
                if self.kind.replace(kind).is_some_and(|earlier| earlier != kind) {
                    return Err(self.fault(name, "an earlier line gives another type"));
                }
            }
            (_, ("", _)) => {}
            _ => self.names.extend(first.parse().ok().map(|number| (number, rest))),
        }
        Ok(())
    }

    /// A variable's number, its negation, or 0.
    pub(super) fn literal(&self, word: &str) -> Result<i32, ReadError> {
        let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
        let cause = match word.parse::<i32>() {
            Ok(0) if word.starts_with('-') => "there is no variable 0 to negate".into(),
            Ok(literal) if literal.unsigned_abs() as usize <= self.variables => return Ok(literal),
            _ if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                format!("this is beyond the header's {} variables", self.variables)
            }
            _ => "expected a literal, such as 3 or -3, or the closing 0".into(),
        };
        Err(self.fault(word, cause))
    }

    /// The variables that some lines list, ascending, if there is such a line.
    pub(super) fn variable_set(&self, lines: &[&str]) -> Result<Option<Vec<usize>>, ReadError> {
        let mut numbers = Vec::new();
        for line in lines {
            let mut words = line.split_whitespace().peekable();
            while let Some(word) = words.next() {
                match self.literal(word)? {
                    0 if words.peek().is_none() => {}
                    ..=0 => return Err(self.fault(word, "expected a variable, from 1")),
                    number => numbers.push(number as usize),
                }
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        Ok((!lines.is_empty()).then_some(numbers))
    }
}
