//! `tallyfd show`, `tallyfd why` and `tallyfd tree`

use crate::args::{Common, Show, Tree, TreeFormat};
use crate::draw;
use crate::failure::Result;
use crate::json::{self, Object};
use crate::minizinc::Flattening;
use crate::output::{self, note};
use crate::session::Session;
use crate::source::{self, Purpose};
use cp_core::{Model, Solver, TreeNode, TreeOptions};
use cp_models::Task;

/// Loads the model, and prints the text or the JSON that `answer` makes of it. A stopped run's
/// JSON has the same `members`, all null.
fn inspect(
    common: &Common,
    flattening: Flattening,
    members: &[&str],
    session: &Session,
    configure: impl FnOnce(Solver<'static>) -> Solver<'static>,
    answer: impl FnOnce(&Model, &Solver) -> Result<String>,
) -> Result<()> {
    if common.json {
        let unknown =
            members.iter().fold(Object::new(), |object, name| object.with_json(name, "null"));
        output::if_stopped(unknown.with("complete", false).line())?;
    }
    let purpose = Purpose { flattening, ..Purpose::new(Task::Other) };
    let model = source::load_one(&common.model, purpose, session)?.model();
    let solver = configure(common.solver(model, session));
    common
        .measured((model, &solver), session.started, || output::conclude(&answer(model, &solver)?))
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

pub(super) fn show(options: &Show, session: &Session) -> Result<()> {
    let answer = |model: &Model, solver: &Solver| {
        let text = ended(if options.propagated { solver.propagated()? } else { model.to_string() });
        Ok(if options.common.json { complete(Object::new().with("text", text)) } else { text })
    };
    inspect(&options.common, Flattening::Released, &["text"], session, |solver| solver, answer)
}

pub(super) fn why(options: &Common, session: &Session) -> Result<()> {
    let answer = |_: &Model, solver: &Solver| {
        let conflict = solver.why()?;
        if conflict.as_ref().is_some_and(|conflict| !conflict.is_minimal()) {
            note(
                "warning: the set may not be minimal, since some of its subsets leave a variable unbounded",
            );
        }
        let verdict = Object::new().with("satisfiable", conflict.is_none());
        Ok(match conflict {
            None if options.json => complete(verdict.with_json("conflict", "null")),
            None => "The model has a solution.\n".into(),
            Some(conflict) if options.json => complete(
                verdict
                    .with("conflict", conflict.goals())
                    .with("minimal", conflict.is_minimal())
                    .with("text", ended(conflict.to_string())),
            ),
            Some(conflict) => ended(conflict.to_string()),
        })
    };
    inspect(
        options,
        Flattening::Current,
        &["satisfiable", "conflict"],
        session,
        |solver| solver,
        answer,
    )
}

pub(super) fn tree(options: &Tree, session: &Session) -> Result<()> {
    let Tree { common, order, .. } = options;
    common.check_format(options.format == TreeFormat::Text)?;
    let answer = |_: &Model, solver: &Solver| {
        let tree = solver
            .tree(TreeOptions::new().plain(options.plain).max_nodes(options.limit as usize))?;
        if tree.truncated {
            note(format_args!(
                "warning: the tree is cut off at {} nodes; --limit raises that",
                options.limit
            ));
        }
        Ok(match options.format {
            _ if common.json => {
                let nodes = json::array(tree.nodes.iter().enumerate().map(node_json));
                complete(Object::new().with_json("nodes", nodes).with("truncated", tree.truncated))
            }
            TreeFormat::Text => draw::tree_text(&tree),
            TreeFormat::Dot => draw::tree_dot(&tree),
            TreeFormat::Svg => draw::tree_svg(&tree),
        })
    };
    inspect(
        common,
        Flattening::Current,
        &["nodes", "truncated"],
        session,
        |solver| order.apply(solver),
        answer,
    )
}

/// Nodes are numbered from 1, as they are drawn.
fn node_json((index, node): (usize, &TreeNode)) -> Object {
    Object::new()
        .with("node", index + 1)
        .with("parent", node.parent.map(|parent| parent + 1))
        .with("decision", node.decision.as_ref().map(ToString::to_string))
        .with("kind", node.kind.to_string())
        .with("bound", node.bound)
}
