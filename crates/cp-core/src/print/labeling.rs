//! The labeling goals, and the `%!` lines for the part of a search that Prolog has no goal for.

use super::Printer;
use super::objective::prolog_can_rank;
use crate::model::{Declaration, Objective, Phase};
use crate::{Labeling, Model, Var};

const PROLOG_OPTIONS: [&str; 10] =
    ["leftmost", "ff", "ffc", "min", "max", "up", "down", "step", "enum", "bisect"];

fn words(labeling: Labeling) -> Vec<String> {
    labeling.to_string().split_terminator(',').map(str::to_owned).collect()
}

fn is_prolog_option(word: &str) -> bool {
    // Prolog's random options are those with a seed.
    PROLOG_OPTIONS.contains(&word) || word.ends_with(')')
}

fn default_phase(vars: Vec<Var>) -> Phase {
    Phase { vars, labeling: Labeling::new(), counts: true }
}

/// For a model with no labeling goal: a phase for each array and each run of other variables.
fn implied_phases(model: &Model) -> Vec<Phase> {
    let (mut groups, mut singles) = (Vec::new(), Vec::new());
    for declaration in &model.declarations {
        match declaration {
            Declaration::Single(var) => singles.extend(model.name(*var).map(|_| *var)),
            Declaration::Array { members, .. } => {
                groups.extend([std::mem::take(&mut singles), members.clone()]);
            }
            Declaration::List { .. } => {}
        }
    }
    groups.retain(|group| !group.is_empty());
    if groups.is_empty() || !singles.is_empty() {
        groups.push(singles);
    }
    groups.into_iter().map(default_phase).collect()
}

impl Printer<'_> {
    /// Ends the goal. A reader puts the `%!` phases before those of the goal, so they list every
    /// phase up to the last one that the goal does not give exactly.
    pub(super) fn labeling(&mut self) {
        let model = self.model;
        let mut goals: Vec<_> = model.phases.iter().filter(|phase| phase.counts).cloned().collect();
        if goals.is_empty() {
            goals = implied_phases(model);
        }
        let ranked = model.has_objective() && prolog_can_rank(model);
        // Prolog ranks the solutions of one labeling goal only.
        let merged = ranked && goals.len() > 1;
        if merged {
            goals = vec![default_phase(model.counted())];
        }
        for phase in &goals {
            self.labeling_goal(phase, if ranked { &model.objectives } else { &[] });
        }
        self.full_stop();

        let exact = |phase: &Phase| {
            phase.counts
                && words(phase.labeling).iter().all(|word| !merged && is_prolog_option(word))
        };
        let listed = model.phases.iter().rposition(|phase| !exact(phase)).map_or(0, |at| at + 1);
        for phase in &model.phases[..listed] {
            self.put("%! branch_on(");
            self.bracketed(words(phase.labeling), Self::show);
            self.put(", ");
            self.var_list(&phase.vars);
            self.end_line(").");
        }
        for objective in model.objectives.iter().filter(|_| !ranked) {
            self.put(if objective.maximize { "%! maximize(" } else { "%! minimize(" });
            self.expr(&objective.expr);
            self.end_line(").");
        }
    }

    fn labeling_goal(&mut self, phase: &Phase, objectives: &[Objective]) {
        let mut options = words(phase.labeling);
        options.retain(|word| is_prolog_option(word));
        options.extend(objectives.iter().map(|Objective { expr, maximize }| {
            format!("{}({})", if *maximize { "max" } else { "min" }, self.model.expr_text(expr))
        }));
        if options.is_empty() {
            self.put("label(");
        } else {
            self.put("labeling(");
            self.bracketed(options, Self::show);
            self.put(", ");
        }
        self.var_list(&phase.vars);
        self.put(")");
        self.end_goal();
    }
}
