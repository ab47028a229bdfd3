//! Why a model has no solution: a minimal conflict, by QuickXplain and model rotation.

mod quickxplain;
mod rotation;
#[cfg(test)]
mod tests;

use crate::{Domain, Error, Model, Result, Solver};
use quickxplain::{QuickXplain, is_satisfiable};
use std::fmt;

/// Posted constraints that the user wrote as one, such as those that a compiler made of it.
#[derive(Debug, Clone)]
pub struct Group {
    /// How a conflict prints it.
    pub text: String,
    /// The places of its constraints in posting order, from 0.
    pub constraints: Vec<usize>,
}

/// Posted constraints that cannot hold together, though any fewer of them can.
///
/// It prints as one CLP(FD) goal: the domains of their variables, and then the constraints. A
/// conflict of [groups](Group) prints the text of each, one a line.
#[derive(Debug, Clone)]
pub struct Conflict {
    text: String,
    constraints: Vec<usize>,
    goals: Vec<String>,
    minimal: bool,
}

impl Conflict {
    fn new(model: &Model, groups: Option<&[Group]>, constraints: Vec<usize>) -> Self {
        let goal =
            |&at: &usize| groups.map_or_else(|| model.goal_text(at), |all| all[at].text.clone());
        let goals: Vec<_> = constraints.iter().map(goal).collect();
        let text = match groups {
            Some(_) if goals.is_empty() => "The declarations alone have no solution.".into(),
            Some(_) => goals.join("\n"),
            None => model.excerpt(&constraints).trim_end().to_owned(),
        };
        Self { text, constraints, goals, minimal: false }
    }

    /// The places of the constraints in posting order, or of the groups, from 0. There are none if
    /// a domain is empty.
    pub fn constraints(&self) -> &[usize] {
        &self.constraints
    }

    /// Each constraint as CLP(FD) text, or the text of each group.
    pub fn goals(&self) -> &[String] {
        &self.goals
    }

    /// Whether each constraint was shown to be needed. One may be kept on suspicion, if without it
    /// a variable is unbounded and no solution was found.
    pub fn is_minimal(&self) -> bool {
        self.minimal
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Model {
    /// Why there is no solution: [`Solver::why`] with the default settings.
    pub fn why(&self) -> Result<Option<Conflict>> {
        self.solver().why()
    }
}

impl Solver<'_> {
    /// A minimal set of posted constraints that has no solution, or `None` if the model has one.
    /// Where there are several, it prefers the constraints that were posted first.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let (x, y) = (model.var("X", 1..=5), model.var("Y", 1..=5));
    /// model.post(x.lt(y));
    /// model.post(x.ne(3));
    /// model.post(y.lt(x));
    /// assert_eq!(model.why()?.unwrap().goals(), ["X #< Y", "Y #< X"]);
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn why(&self) -> Result<Option<Conflict>> {
        self.explain(None, |_| {})
    }

    /// As [`Solver::why`], but it tells `report` of each smaller conflict that it finds, so that a
    /// run that is stopped has something to show.
    ///
    /// With `groups`, the conflict is of those, and the constraints that are in none always hold.
    pub fn explain(
        &self,
        groups: Option<&[Group]>,
        mut report: impl FnMut(&Conflict),
    ) -> Result<Option<Conflict>> {
        let model = self.model();
        model.validate()?;
        let members = members(model, groups.unwrap_or_default())?;
        if let Some(empty) =
            model.variables().find(|var| model.variables[var.id()].domain.is_empty())
        {
            let text = format!("{} in {}.", model.var_text(empty), Domain::empty());
            let (constraints, goals) = (Vec::new(), Vec::new());
            return Ok(Some(Conflict { text, constraints, goals, minimal: true }));
        }
        if is_satisfiable(Solver::with(model, self.settings.clone()))? {
            return Ok(None);
        }
        let suspects = groups.map_or(members.len(), <[Group]>::len);
        let mut report = |places| report(&Conflict::new(model, groups, places));
        let mut search = QuickXplain::new(self, &members, suspects, &mut report);
        let minimal = search.shrink()?;
        Ok(Some(Conflict { minimal, ..Conflict::new(model, groups, search.conflict()) }))
    }
}

/// The constraints of each group, and then by itself each constraint that is in none.
fn members(model: &Model, groups: &[Group]) -> Result<Vec<Vec<usize>>> {
    let mut is_grouped = vec![false; model.constraints.len()];
    for &at in groups.iter().flat_map(|group| &group.constraints) {
        let missing =
            || Error::Invalid(format!("a group has constraint {at}, and the model has not"));
        *is_grouped.get_mut(at).ok_or_else(missing)? = true;
    }
    let others = (0..is_grouped.len()).filter(|&at| !is_grouped[at]).map(|at| vec![at]);
    Ok(groups.iter().map(|group| group.constraints.clone()).chain(others).collect())
}
