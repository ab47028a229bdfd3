//! The solve item: the search order, the counted variables and the objective.

use super::annotations::Annotation;
use super::cursor::Parsed;
use super::output::Output;
use super::parser::Parser;
use super::symmetry::{Symmetries, is_symmetry};
use super::value::Value;
use cp_core::{Branching, Expr, Labeling, Relation, Selection, ValueOrder, Var};

/// An objective, and how a better value compares with a worse one.
pub(super) type Objective = (Expr, Relation);

impl Parser<'_> {
    /// Reads what follows `solve`.
    pub(super) fn solve(&mut self, outputs: &[Output]) -> Parsed<Option<Objective>> {
        let mut annotations = Vec::new();
        while self.cursor.eat("::") {
            annotations.push(self.annotation(0, true)?);
        }
        let (symmetries, others): (Vec<_>, Vec<_>) = annotations.into_iter().partition(is_symmetry);
        let is_annotated = !others.is_empty();
        others.iter().for_each(|annotation| self.follow(annotation));
        let mut counted = self.counted(outputs);
        match Symmetries::read(&symmetries, &self.variables, &counted) {
            Ok(all) => all.into_iter().for_each(|one| self.variables.model.symmetry(one)),
            Err(fault) => self.symmetry_fault = Some(fault),
        }
        let maximize = self.cursor.eat_keyword("maximize");
        if !maximize && !self.cursor.eat_keyword("minimize") {
            if !self.cursor.eat_keyword("satisfy") {
                return Err(self.cursor.expected("`satisfy`, `minimize` or `maximize`"));
            }
            self.variables.model.label(counted);
            return Ok(None);
        }
        let objective = self.objective()?;
        let objective = self.variables.expr(objective);
        let model = &mut self.variables.model;
        // Labelled first and upwards, an objective would improve by one step a solution.
        let last = objective.as_var().filter(|var| counted.iter().any(|x| x.id() == var.id()));
        counted.retain(|var| last.is_none_or(|last| last.id() != var.id()));
        // With no advice from the model, a fixed order can take forever over the proof.
        let learning = Labeling::new().select(Selection::DomWdeg);
        model.labeling(if is_annotated { Labeling::new() } else { learning }, counted);
        if let Some(last) = last {
            let order = if maximize { ValueOrder::Down } else { ValueOrder::Up };
            model.labeling(Labeling::new().order(order), [last]);
        }
        if maximize {
            model.maximize(&objective);
        } else {
            model.minimize(&objective);
        }
        Ok(Some((objective, if maximize { Relation::Gt } else { Relation::Lt })))
    }

    /// Branches as the annotation says, if it is about search.
    fn follow(&mut self, annotation: &Annotation<'_>) {
        let Annotation::Call(name, arguments) = annotation else { return };
        match (*name, arguments.as_slice()) {
            ("seq_search", [Annotation::List(steps)]) => {
                steps.iter().for_each(|step| self.follow(step));
            }
            ("int_search" | "bool_search", [vars, selection, choice, ..]) => {
                let vars = self.search_variables(vars);
                if !vars.is_empty() {
                    self.variables.model.branch_on(labeling(word(selection), word(choice)), vars);
                }
            }
            _ => {}
        }
    }

    fn search_variables(&self, annotation: &Annotation<'_>) -> Vec<Var> {
        let var = |value: &Value| self.variables.var(value.term()?);
        match annotation {
            Annotation::List(members) => {
                members.iter().flat_map(|member| self.search_variables(member)).collect()
            }
            Annotation::Name(_, Some(Value::Array(members))) => {
                members.iter().filter_map(var).collect()
            }
            Annotation::Name(_, Some(value)) => var(value).into_iter().collect(),
            _ => Vec::new(),
        }
    }
}

fn word<'t>(annotation: &Annotation<'t>) -> &'t str {
    if let Annotation::Name(name, _) = annotation { name } else { "" }
}

/// An unknown selection or choice leaves the default.
fn labeling(selection: &str, choice: &str) -> Labeling {
    let select = |selection| Labeling::new().select(selection);
    let labeling = match selection {
        "first_fail" => select(Selection::FirstFail),
        "anti_first_fail" => select(Selection::AntiFirstFail),
        "smallest" => select(Selection::Min),
        "largest" => select(Selection::Max),
        "occurrence" => select(Selection::Occurrence),
        "most_constrained" => select(Selection::FirstFailConstrained),
        "max_regret" => select(Selection::MaxRegret),
        "dom_w_deg" | "impact" => select(Selection::DomWdeg),
        _ => Labeling::new(),
    };
    match choice {
        "indomain" => labeling.branch(Branching::Enumerate),
        "indomain_max" | "outdomain_min" => labeling.order(ValueOrder::Down),
        "indomain_middle" => labeling.order(ValueOrder::Middle),
        "indomain_median" => labeling.order(ValueOrder::Median),
        "indomain_random" | "outdomain_random" => labeling.order(ValueOrder::Random),
        "indomain_split" | "indomain_interval" => labeling.branch(Branching::Bisect),
        "indomain_split_random" => labeling.order(ValueOrder::Random).branch(Branching::Bisect),
        "indomain_reverse_split" => labeling.order(ValueOrder::Down).branch(Branching::Bisect),
        _ => labeling,
    }
}
