//! A state-space tree as text and as DOT. Nodes are numbered from 1, in the order generated.

use super::canvas::{FAINT, INK, printable};
use cp_core::{NodeKind, Solution, Tree, TreeNode};
use std::fmt::Write;

/// The fill and the outline of a node.
pub(super) fn colours(kind: NodeKind) -> (&'static str, &'static str) {
    match kind {
        NodeKind::DeadEnd => ("#fde2dd", "#c2410c"),
        NodeKind::Cut => ("#fdf0c4", "#a16207"),
        NodeKind::Solution => ("#b7ebd3", "#047857"),
        NodeKind::Unexplored => ("#ffffff", FAINT),
        _ => ("#ffffff", INK),
    }
}

pub(super) fn children(tree: &Tree) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate() {
        node.parent.iter().for_each(|&parent| children[parent].push(index));
    }
    children
}

/// The node's totals; then its objective if it is a solution, and otherwise its bound.
pub(super) fn figures(node: &TreeNode) -> Vec<String> {
    let word = if node.kind == NodeKind::Solution { "objective" } else { "bound" };
    let figures = node.totals.iter().copied().chain(node.bound.map(|bound| (word, bound)));
    figures.map(|(name, value)| format!("{name} {value}")).collect()
}

/// What the edge to the node says.
pub(super) fn decision(node: &TreeNode) -> Option<String> {
    node.label.clone().or_else(|| node.decision.as_ref().map(ToString::to_string))
}

/// Writes a solution out.
pub type Describe<'d> = &'d dyn Fn(&Solution) -> String;

/// What to say under a tree that the cap cut short.
pub(super) fn truncation(tree: &Tree) -> Option<String> {
    tree.truncated.then(|| format!("stopped at the cap of {} nodes", tree.nodes.len()))
}

/// A tree for the terminal, a node a line.
pub fn tree_text(tree: &Tree, describe: Describe) -> String {
    let (children, mut text, mut indent) = (children(tree), String::new(), String::new());
    // Each waiting node, the length of its indent, and whether it is its parent's last child.
    let mut waiting = Vec::from_iter(tree.nodes.first().map(|_| (0, 0, true)));
    while let Some((index, depth, is_last)) = waiting.pop() {
        let node = &tree.nodes[index];
        indent.truncate(depth);
        let mut line = match decision(node) {
            Some(decision) => {
                let line = format!(
                    "{indent}{} {}: {decision}",
                    if is_last { "└─" } else { "├─" },
                    index + 1
                );
                indent.push_str(if is_last { "   " } else { "│  " });
                line
            }
            None => format!("{}: root", index + 1),
        };
        let kind = (node.kind != NodeKind::Branch).then(|| node.kind.to_string());
        let mut totals = figures(node);
        let notes: Vec<_> = kind.into_iter().chain(totals.split_off(node.totals.len())).collect();
        if !totals.is_empty() {
            line += &format!("  ({})", totals.join(", "));
        }
        if !notes.is_empty() {
            line += &format!("  [{}]", notes.join(", "));
        }
        if let Some(last) = node.solution.as_ref().map(describe).or(node.reason.clone()) {
            line += &format!("  {last}");
        }
        text.extend(line.chars().map(printable).chain(['\n']));
        let below = children[index].iter().rev().enumerate();
        waiting.extend(below.map(|(from_last, &child)| (child, indent.len(), from_last == 0)));
    }
    text.extend(truncation(tree).map(|note| format!("({note})\n")));
    text
}

/// Lines as one DOT string, in which nothing is an escape or an entity.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| {
        let line = String::from_iter(line.chars().map(printable));
        line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", Vec::from_iter(lines.into_iter().map(escape)).join(r"\n"))
}

/// A tree for Graphviz.
pub fn tree_dot(tree: &Tree, describe: Describe) -> String {
    let mut dot = String::from(
        "digraph tree {\n  ordering=out;\n  fontname=Helvetica;\n  \
         node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11, width=0.4, height=0.3];\n  \
         edge [fontname=Helvetica, fontsize=10, arrowhead=none];\n",
    );
    // Writing to a string cannot fail.
    for (number, node) in (1_usize..).zip(&tree.nodes) {
        let kind = (node.kind != NodeKind::Branch).then(|| node.kind.to_string());
        let label = quoted(
            [number.to_string()]
                .into_iter()
                .chain(kind)
                .chain(figures(node))
                .chain(node.reason.clone()),
        );
        let (fill, outline) = colours(node.kind);
        let _ = write!(dot, "  {number} [label={label}, fillcolor=\"{fill}\", color=\"{outline}\"");
        if let Some(solution) = &node.solution {
            let _ = write!(dot, ", tooltip={}", quoted([describe(solution)]));
        }
        dot += "];\n";
        if let (Some(parent), Some(decision)) = (node.parent, decision(node)) {
            let label = quoted([format!(" {decision}")]);
            let _ = writeln!(dot, "  {} -> {number} [label={label}];", parent + 1);
        }
    }
    dot.extend(truncation(tree).map(|note| format!("  label={};\n", quoted([note]))));
    dot + "}\n"
}
