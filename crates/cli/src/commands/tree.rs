//! `tallyfd tree`

use super::inspect::{complete, headed, inspect};
use crate::args::{Tree, TreeFormat};
use crate::failure::{Failure, Result};
use crate::json::{self, Object};
use crate::loading::Purpose;
use crate::messages::note;
use crate::session::Session;
use crate::source::Source;
use cp_core::{Solution, Solver, TreeNode, TreeOptions};
use cp_models::Task;
use cp_output::draw;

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
