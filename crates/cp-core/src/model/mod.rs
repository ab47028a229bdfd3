//! Models as plain data: variables, expressions and constraints, exactly as they were posted.

mod constraint;
mod custom;
pub(crate) mod evaluate;
mod expr;
mod globals;
mod graphs;
mod grid;
mod lists;
mod names;
pub(crate) mod narrow;
mod owners;
mod resolve;
mod sequence;
mod symmetry;
mod weights;

pub(crate) use constraint::{Connective, Goal, Junction};
pub use constraint::{Constraint, all, any};
pub use custom::{Domains, Propagator, Status, custom, predicate};
pub(crate) use custom::{Predicate, every_combination};
pub(crate) use evaluate::is_subcircuit;
pub(crate) use expr::{Definition, Sign, Term};
pub use expr::{Expr, MAX_NESTING, Var, element_of, max, max_of, min, min_of};
pub(crate) use globals::Global;
pub use globals::{
    Automaton, Task, all_different, all_distinct, automaton, chain, circuit, cumulative, element,
    global_cardinality, lex_chain, scalar_product, serialized, sum, tuples_in,
};
pub(crate) use graphs::{Demand, Subgraph};
pub use graphs::{connected, dag, dconnected, dreachable, path, subcircuit, tree};
pub use grid::Grid;
pub use lists::List;
pub(crate) use owners::Owners;
pub use sequence::sequence;
pub(crate) use symmetry::Mapping;
pub use symmetry::Symmetry;
pub(crate) use weights::Factor;

use crate::{Domain, Error, Labeling, Result};
use resolve::Standing;
use std::borrow::Borrow;
use std::sync::Arc;

/// Variables and the constraints on them. It prints as CLP(FD) text.
///
/// Building never fails: the first mistake is kept, and [`Model::validate`] and every way of
/// solving return it.
///
/// A name that is no Prolog variable is made one: its first letter is capitalised, anything but
/// letters, digits and `_` becomes `_`, and `V` goes in front if it starts with something else.
/// Two names that then collide are a mistake.
///
/// A clone shares the variables declared so far. One that is declared later belongs to just the
/// model that declared it.
#[derive(Debug, Clone, Default)]
pub struct Model {
    pub(crate) owners: Owners,
    pub(crate) variables: Vec<Variable>,
    pub(crate) declarations: Vec<Declaration>,
    pub(crate) constraints: Vec<Posted>,
    pub(crate) factors: Vec<Factor>,
    pub(crate) phases: Vec<Phase>,
    pub(crate) objectives: Vec<Objective>,
    pub(crate) symmetries: Vec<Symmetry>,
    pub(crate) suggestion: Vec<(Var, i64)>,
    pub(crate) names: foldhash::HashSet<Arc<str>>,
    /// The indices of each list that was declared with some, by its name.
    shapes: foldhash::HashMap<String, Vec<std::ops::RangeInclusive<i64>>>,
    /// How many names have been made from each stem, such as `_B`.
    auxiliaries: foldhash::HashMap<&'static str, usize>,
    mistake: Option<Error>,
}

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    /// Auxiliaries have none.
    pub(crate) name: Option<Arc<str>>,
    /// What an auxiliary prints as, if not as its number.
    pub(crate) alias: Option<Arc<str>>,
    /// Whether a goal `Alias #<==> ...` says that it is 0 or 1.
    pub(crate) is_truth: bool,
    pub(crate) domain: Domain,
}

#[derive(Debug, Clone)]
pub(crate) enum Declaration {
    Single(Var),
    /// New named variables, which need not share a domain.
    Array {
        name: Arc<str>,
        members: Vec<Var>,
    },
    /// A name for earlier variables and integers.
    List {
        name: Arc<str>,
        members: Vec<Expr>,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Posted {
    pub(crate) constraint: Constraint,
    pub(crate) redundant: bool,
    /// Whether it only says that an objective is defined, which the objective prints for it.
    pub(crate) of_objective: bool,
}

/// One labeling goal.
#[derive(Debug, Clone)]
pub(crate) struct Phase {
    pub(crate) vars: Vec<Var>,
    pub(crate) labeling: Labeling,
    /// Whether it also names counted variables, or only guides the search.
    pub(crate) counts: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Objective {
    pub(crate) expr: Expr,
    pub(crate) maximize: bool,
}

fn handles(vars: impl IntoIterator<Item: Borrow<Var>>) -> Vec<Var> {
    vars.into_iter().map(|var| *var.borrow()).collect()
}

impl Model {
    /// A model with no variables, which has one solution.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares a variable. With the domain `..`, constraints must bound it.
    pub fn var(&mut self, name: &str, domain: impl Into<Domain>) -> Var {
        let name = self.claim(name);
        let var = self.add_variable(Some(name), domain.into());
        self.declarations.push(Declaration::Single(var));
        var
    }

    /// Declares a list of variables. The members of `Qs` are called `Q1`, `Q2` and so on.
    pub fn vars(&mut self, name: &str, len: usize, domain: impl Into<Domain>) -> Vec<Var> {
        self.add_array(name, (1..=len).map(|index| index.to_string()), &domain.into())
    }

    /// Declares a grid of variables, which prints as one flat list with members like `X2_3`.
    pub fn grid(
        &mut self,
        name: &str,
        height: usize,
        width: usize,
        domain: impl Into<Domain>,
    ) -> Grid {
        let places =
            (1..=height).flat_map(|row| (1..=width).map(move |column| format!("{row}_{column}")));
        self.set_shape(name, vec![1..=height as i64, 1..=width as i64]);
        Grid { cells: self.add_array(name, places, &domain.into()), height, width }
    }

    /// Declares an auxiliary variable: it needs a value in every solution, but is not counted.
    pub fn hidden(&mut self, domain: impl Into<Domain>) -> Var {
        let var = self.add_variable(None, domain.into());
        self.declarations.push(Declaration::Single(var));
        var
    }

    /// An auxiliary variable that is 1 when `constraint` holds and 0 when it does not.
    pub fn reify(&mut self, constraint: Constraint) -> Var {
        let truth = self.hidden(0..=1);
        self.post(truth.iff(constraint));
        truth
    }

    /// As [`Model::reify`], but the variable prints under this name and not as its number, which
    /// changes when an earlier variable is added.
    pub fn reify_as(&mut self, name: &str, constraint: Constraint) -> Var {
        let truth = self.hidden_as(name, Domain::from([0, 1]));
        self.variables[truth.id()].is_truth = true;
        self.post(truth.iff(constraint));
        truth
    }

    /// Names a list of variables and integers, as `Vs = [A, B, 3]` does. Solutions print it.
    pub fn list(&mut self, name: &str, members: impl IntoIterator<Item: Into<Expr>>) {
        let (name, members) = (self.claim(name), expr::exprs(members));
        if members.iter().any(|member| member.as_var().is_none() && member.as_int().is_none()) {
            return self.refuse(format!("the list {name} may hold only variables and integers"));
        }
        if !self.owns(members.iter().filter_map(Expr::as_var), &name) {
            return;
        }
        let declaration = match self.just_declared(&members) {
            Some(members) => {
                self.declarations.truncate(self.declarations.len() - members.len());
                Declaration::Array { name, members }
            }
            None => Declaration::List { name, members },
        };
        self.declarations.push(declaration);
    }

    /// Adds a constraint.
    pub fn post(&mut self, constraint: impl Into<Constraint>) {
        self.add_constraint(constraint.into(), false);
    }

    /// Adds each of the constraints.
    pub fn post_all(&mut self, constraints: impl IntoIterator<Item: Into<Constraint>>) {
        constraints.into_iter().for_each(|constraint| self.post(constraint));
    }

    /// Adds a constraint that the others already imply, such as a bound on an objective. The
    /// engine uses it where it helps, and it prints as a comment.
    pub fn post_redundant(&mut self, constraint: impl Into<Constraint>) {
        self.add_constraint(constraint.into(), true);
    }

    /// `label(Vars)`. Once a model has labeling goals, only their variables are counted, and the
    /// rest need only a witness. Without any, every named variable is counted.
    pub fn label(&mut self, vars: impl IntoIterator<Item: Borrow<Var>>) {
        self.labeling(Labeling::new(), vars);
    }

    /// `labeling(Options, Vars)`: as [`Model::label`], with options.
    pub fn labeling(&mut self, labeling: Labeling, vars: impl IntoIterator<Item: Borrow<Var>>) {
        self.add_phase(Phase { vars: handles(vars), labeling, counts: true });
    }

    /// Guides the search as a labeling goal does, but leaves the counted variables as they are.
    pub fn branch_on(&mut self, labeling: Labeling, vars: impl IntoIterator<Item: Borrow<Var>>) {
        self.add_phase(Phase { vars: handles(vars), labeling, counts: false });
    }

    /// Prefers solutions with a lower `expr`. Several objectives rank in the order given. An
    /// assignment under which one is undefined is no solution.
    pub fn minimize(&mut self, expr: impl Into<Expr>) {
        self.add_objective(Objective { expr: expr.into(), maximize: false });
    }

    /// Prefers solutions with a higher `expr`. Several objectives rank in the order given.
    pub fn maximize(&mut self, expr: impl Into<Expr>) {
        self.add_objective(Objective { expr: expr.into(), maximize: true });
    }

    /// Suggests values for a good solution, in place of any earlier suggestion. If they extend to
    /// one, optimisation starts from it. They change no count and no list, and do not print.
    pub fn suggest(&mut self, values: impl IntoIterator<Item = (Var, i64)>) {
        let values: Vec<_> = values.into_iter().collect();
        if self.owns(values.iter().map(|pair| pair.0), "the suggestion") {
            self.suggestion = values;
        }
    }

    /// Declares a symmetry.
    pub fn symmetry(&mut self, symmetry: Symmetry) {
        let place = format!("symmetry {}", self.symmetries.len() + 1);
        if let Some(flaw) = symmetry.flaw() {
            self.refuse(format!("{place}: {flaw}"));
        } else if self.owns(symmetry.mentioned(), &place) {
            self.symmetries.push(symmetry);
        }
    }

    /// The first mistake made in building the model, if there was one.
    pub fn validate(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    /// The variable's name, unless it is an auxiliary.
    pub fn name(&self, var: Var) -> Option<&str> {
        self.variables.get(var.id()).filter(|_| self.is_own(var))?.name.as_deref()
    }

    /// Every variable, auxiliaries too, in order of declaration.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = Var> + use<> {
        let owners = self.owners.clone();
        (0..self.variables.len() as u32).map(move |index| owners.var(index))
    }

    /// The variables that tell solutions apart, each once, in labeling order.
    pub fn counted(&self) -> Vec<Var> {
        if !self.phases.iter().any(|phase| phase.counts) {
            return self.variables().filter(|&var| self.name(var).is_some()).collect();
        }
        let mut seen = vec![false; self.variables.len()];
        let labelled =
            self.phases.iter().filter(|phase| phase.counts).flat_map(|phase| &phase.vars);
        labelled.copied().filter(|var| !std::mem::replace(&mut seen[var.id()], true)).collect()
    }

    /// By `Var::id`: whether the variable is [counted](Model::counted).
    pub(crate) fn counted_flags(&self) -> Vec<bool> {
        let mut is_counted = vec![false; self.variables.len()];
        self.counted().iter().for_each(|var| is_counted[var.id()] = true);
        is_counted
    }

    /// Refuses a model that would count as 1 or 0 only because all its variables are hidden.
    pub(crate) fn check_counted(&self) -> Result<()> {
        let is_said = self.phases.iter().any(|phase| phase.counts);
        if is_said || self.variables.is_empty() || self.variables.iter().any(|v| v.name.is_some()) {
            return Ok(());
        }
        Err(Error::Invalid(
            "the model has variables, but none is counted, since all are hidden: label those that \
             tell solutions apart, or label none to ask only whether there is a solution"
                .into(),
        ))
    }

    /// How many constraints have been posted, which is the place of the next one.
    pub fn constraint_count(&self) -> usize {
        self.constraints.len()
    }

    /// Whether the model minimises or maximises anything.
    pub fn has_objective(&self) -> bool {
        !self.objectives.is_empty()
    }

    /// The model as it was when it had this many constraints, with all of its variables.
    pub(crate) fn with_first_constraints(&self, count: usize) -> Self {
        Self {
            owners: self.owners.clone(),
            variables: self.variables.clone(),
            constraints: self.constraints[..count].to_vec(),
            phases: self.phases.clone(),
            ..Self::new()
        }
    }

    /// Records a mistake, unless there is one already. [`Model::validate`] and every question then
    /// give it as their error, so code that builds a model from bad input need return no `Result`.
    pub fn refuse(&mut self, message: String) {
        self.mistake.get_or_insert(Error::Invalid(message));
    }

    fn claim(&mut self, name: &str) -> Arc<str> {
        let variable: Arc<str> = names::prolog_variable(name).into();
        if !self.names.insert(variable.clone()) {
            let origin =
                if *variable == *name { String::new() } else { format!(" (from {name:?})") };
            self.refuse(format!("the name {variable}{origin} is used twice"));
        }
        variable
    }

    pub(crate) fn is_own(&self, var: Var) -> bool {
        self.owners.owns(var)
    }

    fn owns(&mut self, vars: impl IntoIterator<Item = Var>, place: &str) -> bool {
        let owned = vars.into_iter().all(|var| self.is_own(var));
        if !owned {
            self.refuse(format!("{place}: {FOREIGN}"));
        }
        owned
    }

    fn flaw_of(&self, term: &Term) -> Option<&'static str> {
        match *term {
            Term::Invalid(cause) => Some(cause),
            Term::Var(var) if !self.is_own(var) => Some(FOREIGN),
            _ => None,
        }
    }

    /// The members, if they are the named variables that were declared last, in that order.
    fn just_declared(&self, members: &[Expr]) -> Option<Vec<Var>> {
        let last = &self.declarations[self.declarations.len().checked_sub(members.len())?..];
        let declared = |(declaration, member): (&Declaration, &Expr)| {
            member.as_var().filter(|&var| {
                matches!(declaration, Declaration::Single(single) if single.index == var.index)
                    && self.name(var).is_some()
            })
        };
        last.iter().zip(members).map(declared).collect()
    }

    fn add_variable(&mut self, name: Option<Arc<str>>, domain: Domain) -> Var {
        self.variables.push(Variable { name, alias: None, is_truth: false, domain });
        self.owners.declare()
    }

    fn hidden_as(&mut self, name: &str, domain: Domain) -> Var {
        let var = self.hidden(domain);
        self.variables[var.id()].alias = Some(self.claim(name));
        var
    }

    fn add_array(
        &mut self,
        name: &str,
        places: impl Iterator<Item = String>,
        domain: &Domain,
    ) -> Vec<Var> {
        let name = self.claim(name);
        let stem = names::member_stem(&name);
        let members: Vec<_> = places
            .map(|place| {
                let member = self.claim(&format!("{stem}{place}"));
                self.add_variable(Some(member), domain.clone())
            })
            .collect();
        self.declarations.push(Declaration::Array { name, members: members.clone() });
        members
    }

    fn add_constraint(&mut self, mut constraint: Constraint, redundant: bool) {
        if constraint.needs_goal()
            && let Goal::Chain(_, parts) = constraint.goal
        {
            return parts.into_iter().for_each(|part| self.add_constraint(part, redundant));
        }
        self.resolve(&mut constraint, Standing { is_alone: true, must_hold: !redundant });
        let mut flaw = None;
        let shape = constraint.walk(&mut |term| flaw = flaw.or_else(|| self.flaw_of(term)));
        match shape.err().or(flaw) {
            Some(cause) => {
                self.refuse(format!("constraint {}: {cause}", self.constraints.len() + 1))
            }
            None => self.constraints.push(Posted { constraint, redundant, of_objective: false }),
        }
    }

    fn add_phase(&mut self, phase: Phase) {
        if self.owns(phase.vars.iter().copied(), "labeling") {
            self.phases.push(phase);
        }
    }

    fn add_objective(&mut self, mut objective: Objective) {
        self.resolve_expr(&mut objective.expr, false);
        let mut flaw = None;
        objective.expr.walk(&mut |term| flaw = flaw.or_else(|| self.flaw_of(term)));
        match flaw {
            Some(cause) => self.refuse(format!("objective {}: {cause}", self.objectives.len() + 1)),
            None => {
                for constraint in self.conditions_of(&objective.expr) {
                    let posted = Posted { constraint, redundant: false, of_objective: true };
                    self.constraints.push(posted);
                }
                self.objectives.push(objective);
            }
        }
    }
}

const FOREIGN: &str = "it uses a variable of another model";
