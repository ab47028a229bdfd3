//! DIMACS CNF, with the projection and weights of the Model Counting Competition's format 1.1.

mod lines;
#[cfg(test)]
mod tests;
mod weights;

use crate::ReadError;
use cp_core::{Constraint, Fraction, Model, Var, any};
use lines::Formula;

/// The longest text that [`read`] takes: 1 GiB.
pub const MAX_BYTES: usize = 1 << 30;
/// The most variables that a header may announce.
pub const MAX_VARIABLES: usize = 10_000_000;

/// A formula as a model of 0/1 variables.
#[derive(Debug, Clone)]
pub struct Cnf {
    model: Model,
    kind: Kind,
    has_zero_weight: bool,
    warnings: Vec<String>,
}

/// Which of the competition's four problems a file poses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    /// Whether only some variables are counted.
    pub projected: bool,
    /// Whether literals have weights.
    pub weighted: bool,
}

impl Kind {
    /// `mc`, `wmc`, `pmc` or `pwmc`.
    pub fn name(self) -> &'static str {
        match (self.projected, self.weighted) {
            (false, false) => "mc",
            (false, true) => "wmc",
            (true, false) => "pmc",
            (true, true) => "pwmc",
        }
    }
}

impl Cnf {
    /// Its variables are `X1` to `Xn`, unless comments give them distinct names.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The model, to post further constraints on.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// What its `c t` line says, or else what its other lines imply.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether a solution may weigh nothing.
    pub fn has_zero_weight(&self) -> bool {
        self.has_zero_weight
    }

    /// What was assumed or ignored in reading it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Whether the text's first line, after DIMACS comments, is the header of a formula.
pub fn has_header(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('c')).unwrap_or("");
    first.split_whitespace().take(2).eq(["p", "cnf"])
}

/// The model that a formula states.
///
/// ```
/// let cnf = cp_formats::cnf::read("p cnf 3 2\n1 -2 0\n2 3 0\n")?;
/// assert_eq!(cnf.model().count()?, 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read(text: &str) -> Result<Cnf, ReadError> {
    if text.len() > MAX_BYTES {
        return Err(ReadError::new(1, 1, "the text is longer than the limit of 1 GiB"));
    }
    let mut formula = lines::parse(text)?;
    let (mut model, vars) = named_variables(&formula).unwrap_or_else(|| {
        let mut model = Model::new();
        let vars = model.vars("Xs", formula.variables, 0..=1);
        (model, vars)
    });
    let literal = |&literal: &i32| -> Constraint {
        let var = vars[literal.unsigned_abs() as usize - 1];
        if literal > 0 { var.into() } else { !var }
    };
    for clause in formula.literals.split_inclusive(|&literal| literal == 0) {
        model.post(any(clause[..clause.len() - 1].iter().map(literal)));
    }
    let counted = counted(&mut formula)?;
    if let Some(counted) = &counted {
        model.label(counted.iter().map(|&number| vars[number - 1]));
    }
    let weights = weights::complete(&mut formula)?;
    let has_zero_weight = weights.iter().flat_map(|own| &own.1).any(Fraction::is_zero);
    for (number, [negative, positive]) in weights {
        model.weight([vars[number - 1]], [([0], negative), ([1], positive)]);
    }
    let implied = Kind { projected: counted.is_some(), weighted: !formula.weights.is_empty() };
    Ok(Cnf {
        model,
        kind: formula.kind.unwrap_or(implied),
        has_zero_weight,
        warnings: formula.warnings,
    })
}

/// The variables under the names that comments give, if there are any and no two are the same.
fn named_variables(formula: &Formula) -> Option<(Model, Vec<Var>)> {
    let mut names = vec![None; formula.variables];
    let given = formula.names.iter().filter(|(number, _)| (1..=formula.variables).contains(number));
    // `c 12 nodes created` is prose, unless every variable has such a line.
    let numbers: foldhash::HashSet<_> = given.clone().map(|&(number, _)| number).collect();
    let is_name = |name: &str| numbers.len() == formula.variables || !name.contains([' ', '\t']);
    for &(number, name) in given.filter(|(_, name)| is_name(name)) {
        names[number - 1] = Some(name);
    }
    if names.iter().all(Option::is_none) {
        return None;
    }
    let mut model = Model::new();
    let declare = |(name, number): (Option<&str>, usize)| {
        model.var(name.unwrap_or(&format!("X{number}")), 0..=1)
    };
    let vars = names.into_iter().zip(1..).map(declare).collect();
    model.validate().is_ok().then_some((model, vars))
}

/// The numbers of the counted variables, ascending, if the count is projected.
fn counted(formula: &mut Formula) -> Result<Option<Vec<usize>>, ReadError> {
    let shown = formula.variable_set(&formula.shown)?;
    let independent = formula.variable_set(&formula.independent)?;
    let is_proper = |set: &Option<Vec<usize>>| {
        set.as_ref().is_some_and(|numbers| numbers.len() < formula.variables)
    };
    match formula.kind {
        Some(kind) if !kind.projected => {
            if is_proper(&shown) {
                let name = kind.name();
                let cause = format!("`c t {name}` counts every variable: for these, say p{name}");
                return Err(formula.fault(formula.shown[0], cause));
            }
            if is_proper(&independent) {
                let warning = format!("`c ind` is ignored, since the type is {}", kind.name());
                formula.warnings.push(warning);
            }
            Ok(None)
        }
        _ if shown.is_some() && independent.is_some() && shown != independent => {
            let cause = "`c ind` and `c p show` name different variables: keep one of them";
            Err(formula.fault(formula.independent[0], cause))
        }
        Some(_) => Ok(Some(shown.or(independent).unwrap_or_default())),
        None => Ok(shown.or(independent)),
    }
}
