//! A state-space tree as SVG.

use super::canvas::{Canvas, Escaped, FAINT, INK, Point, text_width};
use super::tree::{self, Describe, children, colours, figures, truncation};
use cp_core::{NodeKind, Tree, TreeNode};
use std::collections::HashMap;

const FONT: f64 = 12.0;
const SMALL_FONT: f64 = 11.0;
const RADIUS: f64 = 13.0;
const GAP: f64 = 10.0;
const MARGIN: f64 = 16.0;
/// From a node's centre up to the decision on its edge, and up to where its siblings' edges meet.
const TO_DECISION: f64 = 28.0;
const TO_FORK: f64 = 44.0;
const TO_FIGURE: f64 = 23.0;
const LINE: f64 = 14.0;
const NOTE_INK: &str = "#616e7c";

const MARKED: [NodeKind; 4] =
    [NodeKind::Solution, NodeKind::DeadEnd, NodeKind::Cut, NodeKind::Unexplored];

fn decision(node: &TreeNode) -> String {
    let text = tree::decision(node).unwrap_or_default();
    text.replace(" \\= ", " ≠ ").replace(" =< ", " ≤ ").replace(" >= ", " ≥ ")
}

fn node_width(number: &str) -> f64 {
    (text_width(number, FONT) + 8.0).max(2.0 * RADIUS)
}

/// `a` to `z`, then `a2` and so on.
fn key(number: usize) -> String {
    let letter = char::from(b'a' + (number % 26) as u8);
    if number < 26 { letter.into() } else { format!("{letter}{}", number / 26 + 1) }
}

/// The lines under each node, and the footnotes. A reason in full would make the tree too wide.
fn notes(tree: &Tree) -> (Vec<Vec<String>>, Vec<String>) {
    let (mut numbers, mut footnotes, mut all) = (HashMap::new(), Vec::new(), Vec::new());
    for node in &tree.nodes {
        let mark = node.reason.as_ref().map(|reason| {
            let number = *numbers.entry(reason).or_insert_with(|| {
                footnotes.push(format!("({}) {reason}", key(footnotes.len())));
                footnotes.len() - 1
            });
            format!("({})", key(number))
        });
        all.push(figures(node).into_iter().chain(mark).collect());
    }
    (all, footnotes)
}

/// A tree as an SVG document.
pub fn tree_svg(tree: &Tree, describe: Describe) -> String {
    let (notes, footnotes) = notes(tree);
    let width_of = |(index, node): (usize, &TreeNode)| {
        let texts = notes[index].iter().cloned().chain([decision(node)]);
        let widths = texts.map(|text| text_width(&text, SMALL_FONT));
        widths.fold(node_width(&(index + 1).to_string()), f64::max)
    };
    let widths: Vec<_> = tree.nodes.iter().enumerate().map(width_of).collect();
    let below = match notes.iter().map(Vec::len).max() {
        Some(lines @ 1..) => TO_FIGURE + 6.0 + (lines - 1) as f64 * LINE,
        _ => RADIUS,
    };
    let mut points: Vec<Point> = Vec::new();
    for (node, offset) in tree.nodes.iter().zip(offsets(&children(tree), &widths)) {
        let under = |(x, y): Point| (x + offset, y + below + 12.0 + TO_FORK);
        points.push(node.parent.map_or((0.0, MARGIN + RADIUS), |parent| under(points[parent])));
    }
    let edges = || {
        points
            .iter()
            .zip(&widths)
            .map(|(point, width)| (point.0 - width / 2.0, point.0 + width / 2.0))
    };
    let (left, right) = edges().fold((0.0, 0.0), |all, one| (one.0.min(all.0), one.1.max(all.1)));
    let bottom = points.iter().map(|point| point.1).fold(0.0, f64::max) + below;

    let legend = Legend::of(tree);
    let key_width = footnotes.iter().map(|note| text_width(note, FONT)).fold(0.0, f64::max);
    let width = (right - left).max(legend.width()).max(key_width) + 2.0 * MARGIN;
    points.iter_mut().for_each(|point| point.0 += (width - left - right) / 2.0);
    let mut canvas =
        Canvas::new(width, bottom + 34.0 + footnotes.len() as f64 * (LINE + 4.0) + MARGIN);
    for (node, &(x, y)) in tree.nodes.iter().zip(&points) {
        if let Some(from) = node.parent.map(|parent| points[parent]) {
            let route = [from, (from.0, y - TO_FORK), (x, y - TO_FORK), (x, y)];
            canvas.line(&route, &format!(r#"stroke="{FAINT}" stroke-width="1.2""#));
        }
    }
    for (index, (node, &point)) in tree.nodes.iter().zip(&points).enumerate() {
        draw_node(&mut canvas, node, &(index + 1).to_string(), point, &notes[index], describe);
    }
    legend.draw(&mut canvas, ((width - legend.width()) / 2.0, bottom + 26.0));
    canvas.add(format_args!(r#"<g text-anchor="start">"#));
    for (line, note) in (0..).map(f64::from).zip(&footnotes) {
        let place = ((width - key_width) / 2.0, bottom + 50.0 + line * (LINE + 4.0));
        canvas.text(place, FONT, NOTE_INK, note);
    }
    canvas.add(format_args!("</g>"));
    canvas.document("")
}

fn draw_node(
    canvas: &mut Canvas,
    node: &TreeNode,
    number: &str,
    (x, y): Point,
    notes: &[String],
    describe: Describe,
) {
    let below = (0..).map(|line| y + TO_FIGURE + f64::from(line) * LINE);
    let notes = notes.iter().cloned().zip(below).map(|(note, y)| (note, y, NOTE_INK));
    let edge = [(decision(node), y - TO_DECISION, INK)];
    for (text, y, ink) in edge.into_iter().chain(notes).filter(|note| !note.0.is_empty()) {
        canvas.rectangle((x, y), (6.0, SMALL_FONT + 4.0), 0.0, r##"fill="#fff""##);
        canvas.text((x, y), SMALL_FONT, ink, &text);
    }
    if let Some(solution) = &node.solution {
        canvas.add(format_args!("<g><title>{}</title>", Escaped(&describe(solution))));
    }
    shape(canvas, node.kind, (x, y), (node_width(number), 2.0 * RADIUS));
    canvas.text((x, y), FONT, INK, number);
    if node.solution.is_some() {
        canvas.add(format_args!("</g>"));
    }
}

/// Each kind differs in shape or outline as well as in colour, so that it survives printing.
fn shape(canvas: &mut Canvas, kind: NodeKind, centre: Point, size: Point) {
    let (fill, outline) = colours(kind);
    let corner = if matches!(kind, NodeKind::DeadEnd | NodeKind::Cut) { 2.0 } else { size.1 / 2.0 };
    let line = match kind {
        NodeKind::Solution => r#"stroke-width="3""#,
        NodeKind::Cut | NodeKind::Unexplored => r#"stroke-width="1.2" stroke-dasharray="3 3""#,
        _ => r#"stroke-width="1.2""#,
    };
    canvas.rectangle(centre, size, corner, &format!(r#"fill="{fill}" stroke="{outline}" {line}"#));
}

/// The kinds of node that the tree has, and a note if it was cut short.
struct Legend(Vec<(Option<NodeKind>, String)>);

impl Legend {
    const SWATCH: f64 = 14.0;

    fn of(tree: &Tree) -> Self {
        let kinds =
            MARKED.into_iter().filter(|&kind| tree.nodes.iter().any(|node| node.kind == kind));
        let entries = kinds.map(|kind| (Some(kind), kind.to_string()));
        Self(entries.chain(truncation(tree).map(|note| (None, note))).collect())
    }

    fn entry_width(text: &str) -> f64 {
        Self::SWATCH + text_width(text, FONT) + 2.0 * GAP
    }

    fn width(&self) -> f64 {
        self.0.iter().map(|entry| Self::entry_width(&entry.1)).sum()
    }

    fn draw(&self, canvas: &mut Canvas, (mut x, y): Point) {
        canvas.add(format_args!(r#"<g text-anchor="start">"#));
        for (kind, text) in &self.0 {
            if let Some(kind) = *kind {
                shape(
                    canvas,
                    kind,
                    (x + GAP + Self::SWATCH / 2.0, y),
                    (Self::SWATCH, Self::SWATCH),
                );
            }
            canvas.text((x + GAP + Self::SWATCH + 6.0, y), FONT, INK, text);
            x += Self::entry_width(text);
        }
        canvas.add(format_args!("</g>"));
    }
}

/// The left and right edge of a subtree at each depth, deepest first, less `shift`.
#[derive(Default)]
struct Outline {
    edges: Vec<(f64, f64)>,
    shift: f64,
}

impl Outline {
    /// Puts `right` as close beside this outline as it goes, and returns how far it moved.
    fn join(&mut self, mut right: Self) -> f64 {
        let levels = self.edges.iter().rev().zip(right.edges.iter().rev());
        let overlaps =
            levels.map(|(ours, theirs)| ours.1 + self.shift + GAP - theirs.0 - right.shift);
        let moved = overlaps.reduce(f64::max).unwrap_or(0.0);
        right.shift += moved;
        // Keeping the deeper outline makes the whole layout linear in the number of nodes.
        if right.edges.len() > self.edges.len() {
            std::mem::swap(self, &mut right);
        }
        let gap = right.shift - self.shift;
        for (ours, theirs) in self.edges.iter_mut().rev().zip(right.edges.iter().rev()) {
            *ours = (ours.0.min(theirs.0 + gap), ours.1.max(theirs.1 + gap));
        }
        moved
    }
}

/// How far to the right of its parent each node goes, by Reingold and Tilford's method.
pub(super) fn offsets(children: &[Vec<usize>], widths: &[f64]) -> Vec<f64> {
    let mut outlines: Vec<_> = children.iter().map(|_| Outline::default()).collect();
    let mut offsets = vec![0.0; children.len()];
    for (node, below) in children.iter().enumerate().rev() {
        let mut outline = Outline::default();
        for &child in below {
            offsets[child] = outline.join(std::mem::take(&mut outlines[child]));
        }
        let middle = below.last().map_or(0.0, |&last| offsets[last] / 2.0);
        below.iter().for_each(|&child| offsets[child] -= middle);
        outline.shift -= middle;
        outline
            .edges
            .push((-widths[node] / 2.0 - outline.shift, widths[node] / 2.0 - outline.shift));
        outlines[node] = outline;
    }
    offsets
}
