//! `tallyfd show`, `tallyfd why` and `tallyfd tree`

use crate::args::{Common, Show, Tree, TreeFormat};
use crate::failure::{Failure, Result};
use crate::json::{self, Object};
use crate::output::{self, note};
use crate::session::Session;
use crate::source::{self, Purpose, Source};
use cp_core::{Alternatives, Conflict, Solution, Solver, TreeNode, TreeOptions};
use cp_formats::minizinc::MiniZinc;
use cp_models::Task;
use cp_output::draw;
use std::slice;

/// Loads the model, and prints the text or the JSON that `answer` makes of it. A stopped run's
/// JSON has the same `members`, all null.
fn inspect(
    common: &Common,
    purpose: Purpose,
    members: &[&str],
    session: &Session,
    configure: impl Fn(Solver<'static>) -> Solver<'static>,
    answer: impl FnOnce(&[Solver], &Source) -> Result<String>,
) -> Result<()> {
    if common.json {
        let unknown =
            members.iter().fold(Object::new(), |object, name| object.with_json(name, "null"));
        output::if_stopped(unknown.with("complete", false).line())?;
    }
    let purpose = Purpose { explains: true, ..purpose };
    let source = source::load_one(common, purpose, session)?;
    let solvers = source.models().iter().map(|model| configure(common.solver(model, session)));
    let all: Alternatives = solvers.collect();
    common.measured(&all, session.started, || output::conclude(&answer(&all, source)?))
}

fn complete(object: Object) -> String {
    object.with("complete", true).line()
}

fn ended(mut text: String) -> String {
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// The text of each alternative, under a heading if there are several.
fn headed(texts: Vec<String>, all: usize) -> String {
    let head = |(text, number)| match all {
        1 => ended(text),
        _ => format!("% alternative {number} of {all}\n{}", ended(text)),
    };
    texts.into_iter().zip(1..).map(head).collect::<Vec<_>>().join("\n")
}

pub(super) fn show(options: &Show, session: &Session) -> Result<()> {
    let answer = |all: &[Solver], _: &Source| {
        let text = |solver: &Solver| {
            Ok(if options.propagated { solver.propagated()? } else { solver.model().to_string() })
        };
        let text = headed(all.iter().map(text).collect::<Result<_>>()?, all.len());
        Ok(if options.common.json { complete(Object::new().with("text", text)) } else { text })
    };
    inspect(&options.common, Purpose::new(Task::Other), &["text"], session, |solver| solver, answer)
}

pub(super) fn why(options: &Common, session: &Session) -> Result<()> {
    let answer = |all: &[Solver], source: &Source| {
        let groups = source.minizinc().map(MiniZinc::groups);
        let mut conflicts = Vec::new();
        // A sum has no solution only if each alternative has a conflict.
        for (number, alternative) in (1..).zip(all) {
            let report = |so_far: &Conflict| {
                if number == all.len() {
                    let conflicts = [&conflicts[..], slice::from_ref(so_far)].concat();
                    session.advise("The constraints above conflict, but fewer of them may.");
                    // If standard output is closed, the conclusion will say so.
                    let _ = output::if_stopped(refutation(&conflicts, options.json, false));
                }
            };
            match alternative.explain(groups, report)? {
                Some(conflict) => conflicts.push(conflict),
                None if options.json => {
                    let verdict = Object::new().with("satisfiable", true);
                    return Ok(complete(verdict.with_json("conflict", "null")));
                }
                None => return Ok("The model has a solution.\n".into()),
            }
        }
        if !conflicts.iter().all(Conflict::is_minimal) {
            note(
                "warning: the set may not be minimal, since some of its subsets leave a variable unbounded",
            );
        }
        Ok(refutation(&conflicts, options.json, true))
    };
    let purpose = Purpose { prints_conflict: true, ..Purpose::new(Task::Other) };
    inspect(options, purpose, &["satisfiable", "conflict"], session, |solver| solver, answer)
}

/// The conflict of each alternative.
fn refutation(conflicts: &[Conflict], is_json: bool, is_complete: bool) -> String {
    let text = headed(conflicts.iter().map(Conflict::to_string).collect(), conflicts.len());
    if !is_json {
        return text;
    }
    let goals: Vec<_> = conflicts.iter().flat_map(Conflict::goals).collect();
    let verdict = Object::new().with("satisfiable", false).with("conflict", goals);
    let minimal = conflicts.iter().all(Conflict::is_minimal);
    verdict.with("minimal", minimal).with("text", text).with("complete", is_complete).line()
}

pub(super) fn tree(options: &Tree, session: &Session) -> Result<()> {
    let Tree { common, order, .. } = options;
    common.check_format(options.format == TreeFormat::Text)?;
    let answer = |all: &[Solver], source: &Source| {
        let plan = TreeOptions::new().plain(options.plain);
        if all.len() > 1 && options.format == TreeFormat::Text && !common.json {
            return forest(all, plan, options.limit as usize);
        }
        let [only] = all else {
            return Err(Failure::Input(format!(
                "a tree that is not text needs one model, and this goal has {} alternatives, which \
                 `show` prints",
                all.len()
            )));
        };
        let (plan, instance) = (plan.max_nodes(options.limit as usize), source.instance());
        let mut tree = match instance {
            Some(instance) => instance.tree(only, plan)?,
            None => only.tree(plan)?,
        };
        if let Some(minizinc) = source.minizinc() {
            minizinc.label(&mut tree);
        }
        let describe = |solution: &Solution| {
            if let Some(Ok(decoded)) = source.minizinc().map(|model| model.decode(solution)) {
                return decoded.to_string();
            }
            let details = instance.into_iter().flat_map(|instance| instance.details(solution));
            details.fold(solution.to_string(), |all, (name, it)| format!("{all}, {name} = {it}"))
        };
        if tree.truncated {
            warn_of_cut(options.limit as usize);
        }
        Ok(match options.format {
            _ if common.json => {
                let nodes = json::array(tree.nodes.iter().enumerate().map(node_json));
                complete(Object::new().with_json("nodes", nodes).with("truncated", tree.truncated))
            }
            TreeFormat::Text => draw::tree_text(&tree, &describe),
            TreeFormat::Dot => draw::tree_dot(&tree, &describe),
            TreeFormat::Svg => draw::tree_svg(&tree, &describe),
        })
    };
    let purpose = Purpose { prints_names: true, ..Purpose::new(Task::Other) };
    inspect(common, purpose, &["nodes", "truncated"], session, |solver| order.apply(solver), answer)
}

/// The tree of each alternative, while nodes are left.
fn forest(all: &[Solver], plan: TreeOptions, limit: usize) -> Result<String> {
    let (mut texts, mut left) = (Vec::new(), limit);
    for alternative in all {
        let tree = (left > 0).then(|| alternative.tree(plan.max_nodes(left))).transpose()?;
        texts.extend(tree.as_ref().map(|tree| draw::tree_text(tree, &Solution::to_string)));
        match tree {
            Some(tree) if !tree.truncated => left = left.saturating_sub(tree.nodes.len()),
            _ => {
                warn_of_cut(limit);
                break;
            }
        }
    }
    Ok(headed(texts, all.len()))
}

fn warn_of_cut(limit: usize) {
    note(format_args!("warning: the tree is cut off at {limit} nodes; --limit raises that"));
}

/// Nodes are numbered from 1, as they are drawn.
fn node_json((index, node): (usize, &TreeNode)) -> Object {
    Object::new()
        .with("node", index + 1)
        .with("parent", node.parent.map(|parent| parent + 1))
        .with("decision", node.decision.as_ref().map(ToString::to_string))
        .with("kind", node.kind.to_string())
        .with("bound", node.bound)
        .with("label", &node.label)
        .with("reason", &node.reason)
        .with_json(
            "totals",
            node.totals.iter().fold(Object::new(), |all, (name, it)| all.with(name, it)),
        )
}
